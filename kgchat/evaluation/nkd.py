"""NKD's retrieval: matched facts, diffused entities, and the entities that a reply names."""

from kgchat.evaluation.metrics import RECALL_AT, Outcomes
from kgchat.evaluation.predictions import Prediction
from kgchat.evaluation.splits import GoldTurn


def outcomes(turn: GoldTurn, said: Prediction) -> Outcomes:
    gold = turn.gold
    if said.entities is not None:
        yield "entity_count", len(set(said.entities))
    if gold.unanswerable:
        return
    if gold.facts and said.facts is not None:
        yield "fact_accuracy", bool(said.facts) and said.facts[0] in gold.facts
    if gold.entities and said.diffused is not None:
        for k in RECALL_AT:
            found = sum(entity in said.diffused[:k] for entity in gold.entities)
            yield f"recall@{k}", (found, len(gold.entities))
    if said.entities is not None:
        named, wanted = {id.casefold() for id in said.entities}, _gold_entities(turn)
        for prefix in ("", "factoid_") if gold.facts else ("",):
            yield f"{prefix}entity_accuracy", len(named & wanted) / max(len(named), 1)
            yield f"{prefix}entity_recall", len(named & wanted) / len(wanted)


def _gold_entities(turn: GoldTurn) -> set[str]:
    """The labelled entities, and each fact's answer: its object, unless only that was given."""
    asked, reply = turn.context.last.casefold(), (turn.gold.content or "").casefold()
    wanted = {entity.casefold() for entity in turn.gold.entities or ()}
    for subject, _, value in turn.gold.facts or ():
        subject, value = subject.casefold(), value.casefold()
        inverse = value in asked and subject in reply and subject not in asked
        wanted.add(subject if inverse else value)
    return wanted

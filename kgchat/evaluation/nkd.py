"""NKD's retrieval: matched facts, diffused entities, and the entities that a reply names."""

from kgchat.data.dialogue import Message
from kgchat.data.entities import Naming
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
    if said.entities is not None and turn.naming:
        yield from _entity_outcomes(gold, turn.naming, set(map(str.casefold, said.entities)))


def _entity_outcomes(gold: Message, naming: Naming, named: set[str]) -> Outcomes:
    """The gold reply itself scores 100: a reply need name no answer that it leaves out, and is
    not charged for what it, or the conversation before it, names too."""
    brought_up = set(map(str.casefold, gold.entities or ()))
    right = brought_up | naming.answers
    wanted = brought_up | (naming.answers & naming.spelt) if gold.content else right
    subjects = {subject.casefold() for subject, _, _ in gold.facts or ()}
    wrong = named - right - subjects - naming.known
    hits = len(named & right)
    yield "entity_turns", bool(wanted)
    if wanted:
        for prefix in ("", "factoid_") if gold.facts else ("",):
            yield f"{prefix}entity_accuracy", hits / max(hits + len(wrong), 1)
            yield f"{prefix}entity_recall", len(named & wanted) / len(wanted)

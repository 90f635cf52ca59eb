"""NKD's figures: matched facts, diffused entities, and the entities that replies name."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from kgchat.chat.kb.responder import listed_facts
from kgchat.chat.kb.steps import Step
from kgchat.chat.options import TurnOptions
from kgchat.chat.responder import Responder
from kgchat.data.datasets import DataSet
from kgchat.data.dialogue import Context, Dialogue, Message
from kgchat.data.knowledge import kb_loader
from kgchat.evaluation.metrics import check_outcomes
from kgchat.knowledge.kb.base import KnowledgeBase
from kgchat.progress import with_bar


class KbTurn(NamedTuple):
    kb: KnowledgeBase
    context: Context
    gold: Message


def labelled_turns(data_set: DataSet, dialogues: Sequence[Dialogue]) -> list[KbTurn]:
    kb_of = kb_loader(data_set)
    return [
        KbTurn(kb, dialogue.context(position), message)
        for dialogue, kb in zip(dialogues, map(kb_of, dialogues), strict=True)
        for position, message in enumerate(dialogue.messages)
        if position and message.role == "assistant"
        if message.facts or message.entities or message.unanswerable
    ]


def measure(
    responder: Responder, turns: Sequence[KbTurn], options: TurnOptions
) -> dict[str, float]:
    outcomes: dict[str, list[float]] = defaultdict(list)
    for kb, context, gold in with_bar(turns, "Evaluating"):
        step = responder.nkd(kb).step(kb, context.utterances)
        checks = Counter[str]()
        reply, *_ = responder.nkd(kb).replies(step, options, checks)
        named = {id.casefold() for id in reply.entities}
        for name, outcome in (*_outcomes(step, named, gold), *check_outcomes(reply, checks)):
            outcomes[name].append(100 * outcome)
        outcomes["entity_count"].append(len(reply.entities))
    return {name: fmean(values) for name, values in outcomes.items()}


def _outcomes(step: Step, named: set[str], gold: Message) -> Iterator[tuple[str, float]]:
    if gold.unanswerable:
        yield "abstain", step.plan.status == "unknown"
        return
    yield "answer", step.plan.status == "answered"
    if gold.facts:
        top = [(fact.subject, fact.relation, fact.object) for fact in listed_facts(step, 1)[:1]]
        yield "fact_accuracy", bool(top) and top[0] in gold.facts
    ranked = [step.match.scene.kb.graph.ids[node] for node in step.diffusion.nodes[:50]]
    for entity in gold.entities or ():
        yield from ((f"recall@{k}", entity in ranked[:k]) for k in (1, 10, 50))
    wanted = _gold_entities(step, gold)
    for prefix in ("", "factoid_") if gold.facts else ("",):
        yield f"{prefix}entity_accuracy", len(named & wanted) / max(len(named), 1)
        yield f"{prefix}entity_recall", len(named & wanted) / len(wanted)


def _gold_entities(step: Step, gold: Message) -> set[str]:
    """The labelled entities, and each fact's answer: its object, unless only that was given."""
    scene = step.match.scene
    asked, reply = scene.last.text.casefold(), (gold.content or "").casefold()
    wanted = {entity.casefold() for entity in gold.entities or ()}
    for subject, _, value in gold.facts or ():
        subject, value = subject.casefold(), value.casefold()
        inverse = value in asked and subject in reply and subject not in asked
        wanted.add(subject if inverse else value)
    return wanted

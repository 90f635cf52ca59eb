"""A checkpoint's predictions, through the code that `chat` runs."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from kgchat.chat.options import TurnOptions
from kgchat.chat.pool_responder import PoolResponder
from kgchat.chat.responder import Responder
from kgchat.chat.turn import Turn
from kgchat.evaluation.metrics import RECALL_AT
from kgchat.evaluation.predictions import Prediction
from kgchat.evaluation.splits import GoldTurn, Split
from kgchat.knowledge.documents import Documents
from kgchat.models.paper.colv_config import PaperColvConfig
from kgchat.models.paper.nkd_config import PaperNkdConfig
from kgchat.progress import with_bar
from kgchat.runtime.checkpoint import kind_of, read_config
from kgchat.runtime.workers import in_parallel


def predict(checkpoint: Path, split: Split, options: TurnOptions) -> list[Prediction]:
    config, responder = read_config(checkpoint), Responder([checkpoint])
    if kind_of(config) == "nkd":  # in order, since a turn builds on the cached one before it
        retrieves = not isinstance(config, PaperNkdConfig) or config.retrieves
        return collected(split, map(partial(_over_kb, responder, options, retrieves), split.turns))
    selects = not isinstance(config, PaperColvConfig) or config.knowledge
    system = partial(_over_pool, responder.colv, options, selects)
    return collected(split, in_parallel(system, split.turns))


def collected(split: Split, predictions: Iterable[Prediction]) -> list[Prediction]:
    return [said for _, said in zip(with_bar(split.turns, "Evaluating"), predictions, strict=True)]


def _over_pool(
    colv: PoolResponder, options: TurnOptions, selects: bool, asked: GoldTurn
) -> Prediction:
    context, samples = asked.context, options.samples if asked.references else 0
    selection = colv.selector(context, asked.pool)
    turn = colv.word(context, selection, replace(options, samples=samples))
    if not options.checked:  # samples come shortest first, which must not choose the scored one
        order = options.rng(context.last).permutation(len(turn.replies))
        turn = replace(turn, replies=[turn.replies[place] for place in order])
    knowledge = None if turn.status == "chat" else next(iter(selection.candidates), None)
    said = Prediction(dialogue=asked.dialogue, message=asked.message)
    if selects:
        said.status, said.evidence = turn.status, [knowledge.text] if knowledge else []
        said.sentence = knowledge.sentence.text if knowledge else None
        said.chances = sum(selection.probabilities), selection.small_talk, selection.unanswerable
    if samples:
        _add_replies(said, turn, options, decoded=turn.status != "unknown")
        prompt = colv.writer.encode(context, knowledge)
        (nats,) = colv.writer.surprisals(prompt, asked.references[:1])
        said.likelihood = max(float(nats.sum()), 0.0), len(nats)
    return said


def _over_kb(
    responder: Responder, options: TurnOptions, retrieves: bool, asked: GoldTurn
) -> Prediction:
    # Each listed entity is explained, so the long list is asked for only where it is scored.
    top = max(RECALL_AT) if asked.gold.entities else 1
    turn = responder.respond(asked.context, asked.kb, Documents(), replace(options, top=top))
    said = Prediction(
        dialogue=asked.dialogue,
        message=asked.message,
        entities=turn.replies[0].entities,
        quoted=turn.replies[0].quoted,
    )
    if retrieves:
        said.status, said.diffused = turn.status, [entity.id for entity in turn.entities[:top]]
        said.facts = [(fact.subject, fact.relation, fact.object) for fact in turn.facts[:1]]
    if options.samples:
        # The decoder words only an answer's facts: a long text is quoted, and the rest is fixed.
        _add_replies(said, turn, options, decoded=turn.status == "answered" and not turn.spans)
        said.entities = said.entities if said.replies else []
    return said


def _add_replies(said: Prediction, turn: Turn, options: TurnOptions, decoded: bool) -> None:
    """Where no sample ends, `chat` quotes. Unchecked, the decoder gets no credit for that."""
    unfinished = decoded and not options.checked and not turn.checks
    said.replies = [] if unfinished else [reply.text for reply in turn.replies]
    said.quoted, said.checks = turn.replies[0].quoted and not unfinished, turn.checks

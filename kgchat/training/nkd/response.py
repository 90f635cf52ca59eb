"""The stage that teaches the context RNN and the decoder to word a statement.

Each training turn is answered as a chat would answer it. Where that retrieves what the gold reply
uses, the reply becomes a template: its names are replaced by pointers.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from kgchat.chat.kb.check import fault
from kgchat.chat.kb.steps import Step, Stepper
from kgchat.data.dialogue import Message
from kgchat.models.nkd.decoder import NO_TARGET, Brief
from kgchat.models.nkd.model import Nkd
from kgchat.models.nkd.statement import Statement
from kgchat.models.nkd.vocabulary import Vocabulary
from kgchat.runtime.speaking import brief_of
from kgchat.training.config import StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.nkd.corpus import KbDialogue, turns_of
from kgchat.training.store import Store
from kgchat.training.trainer import Figures, Stage, tensor

BETWEEN_STATEMENTS = "\n"


class Wording(NamedTuple):
    brief: list[np.ndarray]
    template: str


def wordings(
    dialogues: list[KbDialogue], stepper: Stepper, context_turns: int, supported_only: bool
) -> Iterator[Wording]:
    turns = list(turns_of(dialogues, stepper.matcher.parse))
    step, source = None, None
    for turn, match in zip(turns, stepper.matcher.match([t.scene for t in turns]), strict=True):
        step, source = stepper.finish(match, step if turn.source is source else None), turn.source
        if not _agrees(step, turn.gold):
            continue
        sentences = (turn.gold.content or "").split(BETWEEN_STATEMENTS)
        for statement, sentence in zip(step.plan.statements, sentences, strict=False):
            if statement.form == "suggest":
                statement = _suggesting(step, statement, turn.gold)
            template = statement.template_of(sentence)
            if template and not (supported_only and fault(template, statement)):
                yield Wording(brief_of(statement, step.turns, context_turns), template)


def _agrees(step: Step, gold: Message) -> bool:
    if gold.query or (gold.entities and step.plan.act == "recommend"):
        return not gold.query or gold.query.act == step.plan.act
    return not set(gold.facts or ()).isdisjoint(
        map(step.match.scene.kb.graph.triple, step.plan.facts)
    )


def _suggesting(step: Step, statement: Statement, gold: Message) -> Statement:
    """The entities that the gold reply suggests take the places of the model's own."""
    kb = step.match.scene.kb
    nodes = {kb.graph.ids[node]: node for node in step.diffusion.nodes}
    golden = [nodes[id] for id in gold.entities or () if id in nodes]
    pairs = zip(statement.items, golden, strict=False)
    items = tuple(item._replace(text=kb.label(node), node=node) for item, node in pairs)
    return replace(statement, items=items)


def _with_rare_forms_repeated(wordings: Store[Wording]) -> Store[Wording]:
    """Long lists and forms like "which one?" are seldom needed, but must be right when they are."""

    def kind(wording: Wording) -> tuple[int, bool]:
        return int(wording.brief[1]), bool(wording.brief[3][4])

    counts = Counter(map(kind, wordings))
    repeats = [min(1 + len(wordings) // (60 * counts[kind(wording)]), 20) for wording in wordings]
    return wordings.take(np.repeat(np.arange(len(wordings)), repeats))


def response_stage(
    model: Nkd, vocabulary: Vocabulary, corpus: Corpus[Wording], config: StageConfig
) -> Stage:
    def objective(batch: Sequence[Wording], _: float) -> tuple[Tensor, Figures]:
        brief = Brief(*map(tensor, zip(*(wording.brief for wording in batch), strict=True)))
        limit = model.config.reply_tokens
        targets = [np.array(vocabulary.encode(wording.template)[:limit]) for wording in batch]
        loss = model.speaker.nll(brief, tensor(targets, NO_TARGET))
        return loss.mean(), {"loss": loss}

    train = {name: _with_rare_forms_repeated(items) for name, items in corpus.train.items()}
    balanced = Corpus(train, corpus.valid)
    return Stage("response", model.speaker, config, balanced, lambda w: len(w.template), objective)

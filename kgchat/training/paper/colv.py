"""The stage that trains the paper's CoLV on the whole ELBO."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kgchat.data.datasets import DataSet
from kgchat.data.evidence import GoldSpan
from kgchat.knowledge.words import word_f1
from kgchat.models.colv.response_terms import NO_TARGET
from kgchat.models.colv.window import FIRST_CANDIDATE, SMALL_TALK, UNANSWERABLE, token_span
from kgchat.models.paper.colv import Batch
from kgchat.models.paper.colv_inputs import NO_KNOWLEDGE, NO_OWNER, Inputs
from kgchat.runtime.paper_colv import build
from kgchat.training.colv.corpus import GroundedTurn, grounded_corpus
from kgchat.training.config import PaperColvTraining
from kgchat.training.trainer import Figures, Stage, tensor

PADDING = (0, 0, 0, NO_OWNER, False, 0, NO_TARGET)  # for each field of an Example


class Example(NamedTuple):
    """One row of a Batch."""

    context: np.ndarray
    turns: np.ndarray
    paragraph: np.ndarray
    owners: np.ndarray
    selectable: np.ndarray
    span: np.ndarray
    reply: np.ndarray


def prepare(
    data_sets: Sequence[DataSet], config: PaperColvTraining, init: Path | None, folder: Path
) -> tuple[nn.Module, Iterator[Stage]]:
    corpus = grounded_corpus(data_sets, config.data, config.seed)
    model, inputs = build(config.model)
    settings, candidates = config.joint, config.data.candidates

    def objective(examples: Sequence[Example], done: float) -> tuple[Tensor, Figures]:
        if model.training and candidates:
            examples = [with_fewer_candidates(example, candidates) for example in examples]
        columns = map(tensor, zip(*examples, strict=True), PADDING)
        batch = Batch(
            *(column.long() if column.dtype == torch.int32 else column for column in columns)
        )
        terms, right = model.elbo_terms(batch, settings.kl_weight(done), settings.free_nats)
        loss = torch.stack([*terms.values()]).sum(0)
        return loss.mean(), {"loss": loss, **terms} | ({} if right is None else {"accuracy": right})

    examples = corpus.expand(
        lambda turn: [_example(turn, inputs, config.model.reply_tokens)], "Tokenising"
    )
    stage = Stage(
        "joint", model, settings, examples, lambda e: len(e.reply), objective, model.encoder.bert
    )
    return model, iter([stage])


def _example(grounded: GroundedTurn, inputs: Inputs, reply_tokens: int) -> Example:
    candidates, turn = (*NO_KNOWLEDGE, *grounded.pool), grounded.turn
    # Holl-E's replies are often their span, word for word, and the paper learns those too.
    text = "" if turn.gold.unanswerable else turn.gold.content or ""
    if grounded.spans:
        gold = max(grounded.spans, key=lambda s: word_f1(text, grounded.pool[s.sentence].text))
        gold = gold._replace(sentence=FIRST_CANDIDATE + gold.sentence)
    else:
        number = UNANSWERABLE if turn.gold.unanswerable else SMALL_TALK
        gold = GoldSpan(number, 0, len(candidates[number].text))
    tokens, owners, offsets = paragraph = inputs.paragraph(candidates)
    reply = inputs.reply(text)[:reply_tokens] if text else np.array([NO_TARGET])
    members = (owners == gold.sentence) & paragraph.selectable
    # A span that lies past `knowledge_tokens` becomes what was kept of its sentence.
    span = token_span(members, offsets, gold.start, gold.end) or np.flatnonzero(members)[[0, -1]]
    context = inputs.context(turn.context)
    return Example(*context, tokens, owners, paragraph.selectable, np.array(span), reply)


def with_fewer_candidates(example: Example, count: int) -> Example:
    """The gold and random others, `count` in all."""
    order = torch.rand(int(example.owners[-1]) + 1).numpy()
    order[example.owners[example.span[0]]] = -1
    chosen = order.argsort().argsort() < count
    kept = chosen[example.owners]
    return example._replace(
        paragraph=example.paragraph[kept],
        owners=(chosen.cumsum() - 1)[example.owners[kept]],
        selectable=example.selectable[kept],
        span=(kept.cumsum() - 1)[example.span],
    )

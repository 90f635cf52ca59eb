"""The stage that teaches r^f, and what a message wants."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kgchat.models.layers import MASKED
from kgchat.models.nkd.model import Nkd
from kgchat.runtime.matching import Matcher, Question
from kgchat.runtime.torch_backend import best_device
from kgchat.training.config import StageConfig
from kgchat.training.corpus import Corpus
from kgchat.training.nkd.corpus import KbDialogue, KbTurn, turns_of
from kgchat.training.nkd.labels import gold_acts, gold_rows
from kgchat.training.trainer import Figures, Stage, tensor

NAMING_WEIGHT = 0.3


class MatchExample(NamedTuple):
    question: Question
    right: np.ndarray  # (R,)
    weights: np.ndarray  # (R,): a group of facts counts once; all 0 where r^f has no label
    acts: np.ndarray  # (ACTS,)


def retrieval_loss(logits: Tensor, right: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Two direct losses on r^f or r^e, each (B,): as a ranking, and item by item.

    The ranking holds one more item, "none", whose logit is 0.
    """
    nothing = ~(right & (weights > 0)).any(1, keepdim=True)
    ranked = functional.pad(logits + weights.clamp(min=1e-30).log(), (0, 1)).log_softmax(1)
    ranking = -ranked.masked_fill(~torch.cat([right, nothing], 1), MASKED).logsumexp(1)
    each = functional.binary_cross_entropy_with_logits(logits, right.float(), reduction="none")
    return ranking, (each * weights).sum(1)


def matching_stage(
    model: Nkd, matcher: Matcher, corpus: Corpus[KbDialogue], config: StageConfig
) -> Stage:
    def example(turn: KbTurn) -> Iterator[MatchExample]:
        if turn.gold.query or turn.gold.facts or turn.gold.unanswerable:
            question = matcher.question(turn.scene)
            rows = question.candidates.rows
            right = gold_rows(turn.scene, rows, turn.gold)
            sizes = Counter(row.group for row in rows)
            weights = np.array([(right is not None) / sizes[row.group] for row in rows], np.float32)
            if right is not None or turn.gold.query:
                right = np.zeros(len(rows), dtype=bool) if right is None else right
                yield MatchExample(
                    question, right, weights, gold_acts(turn.gold, turn.source.dialogue)
                )

    def examples(dialogues: list[KbDialogue]) -> list[MatchExample]:
        made = [new for turn in turns_of(dialogues, matcher.parse) for new in example(turn)]
        # Embedded now, so that no vector depends on the batch that first needs it.
        matcher.embed(["", *{text for new in made for text in new.question.candidates.texts}])
        return made

    def objective(batch: Sequence[MatchExample], _: float) -> tuple[Tensor, Figures]:
        inputs = matcher.inputs([example.question for example in batch])
        logits, log_acts, _h_k, naming = model.matcher(
            *(torch.from_numpy(a).to(best_device()) for a in inputs)
        )
        right, weights, acts = map(tensor, list(zip(*batch, strict=True))[1:])
        ranking, each = retrieval_loss(logits, right, weights)
        act_loss = -log_acts.masked_fill(~acts, MASKED).logsumexp(1)
        # An inverse question, like "which are red?", often has no word for its relation.
        named = right * weights * (torch.from_numpy(inputs[4]).to(weights.device) % 2 == 0)
        naming_loss = -(naming * named).sum(1) / named.sum(1).clamp(min=1)
        loss = ranking + each / 2 + act_loss
        best, place = logits.max(1)
        hit = torch.where(right.any(1), right.gather(1, place[:, None])[:, 0], best < 0)
        return (loss + NAMING_WEIGHT * naming_loss).mean(), {
            "loss": loss,
            "accuracy": hit | (weights.sum(1) == 0),
            "act_accuracy": acts.gather(1, log_acts.argmax(1, keepdim=True))[:, 0],
        }

    prepared = corpus.used_by(config).expand_chunks(examples, "Gathering facts")
    trained = (e.question.candidates for stored in prepared.train.values() for e in stored)
    seen = Counter(name for candidates in trained for name in dict.fromkeys(candidates.relations))
    names = model.matcher.relation_names.data
    if not names.any() and (commonest := [name for name, _ in seen.most_common(len(names))]):
        names[: len(commonest)] = torch.from_numpy(matcher.embed(commonest))
    return Stage("matching", model.matcher, config, prepared, _size, objective)


def _size(example: MatchExample) -> int:
    """Roughly in proportion to the time that it takes."""
    return len(example.question.tokens) + len(example.right) // 8

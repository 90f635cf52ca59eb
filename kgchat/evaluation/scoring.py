"""From predictions and gold to each metric's value, and its value in each bootstrap resample."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgchat.evaluation import colv, nkd, replies
from kgchat.evaluation.bootstrap import Resampled, resampled
from kgchat.evaluation.metrics import DESCRIPTIONS, Outcomes, formula_of
from kgchat.evaluation.predictions import Prediction
from kgchat.evaluation.splits import GoldTurn


@dataclass(frozen=True)
class Scores:
    metrics: dict[str, Resampled]
    variants: dict[str, str]


def score(turns: Sequence[GoldTurn], predictions: Sequence[Prediction]) -> Scores:
    rows = {number: row for row, number in enumerate(dict.fromkeys(t.dialogue for t in turns))}
    sums: dict[str, np.ndarray] = {}  # (dialogues, terms)
    firsts: list[list[str]] = [[] for _ in rows]
    pairs = list(zip(turns, predictions, strict=True))
    worded = [turn for turn, said in pairs if said.replies is not None or said.likelihood]
    references = [text for turn in worded for text in turn.references]
    wording = replies.ReplyScorer(references) if references else None
    for turn, said in pairs:
        row = rows[turn.dialogue]
        for name, outcome in (
            *(nkd if turn.kb else colv).outcomes(turn, said),
            *_status_outcomes(turn, said),
            *replies.check_outcomes(said),
            *(wording.outcomes(turn, said) if wording else ()),
        ):
            terms = outcome if isinstance(outcome, Sequence) else (outcome, 1)
            if name not in sums:
                sums[name] = np.zeros((len(rows), len(terms)))
            sums[name][row] += terms
        if said.replies and turn.references:
            firsts[row].append(said.replies[0])
    for order in replies.ORDERS:
        if (counts := np.array(replies.distinct_terms(firsts, order))).any():
            sums[f"distinct_{order}"] = counts
    if "answer" in sums and "abstain" in sums:
        sums["knows"] = np.hstack([sums["answer"], sums["abstain"]])
    if not sums:
        return Scores({}, {})
    names = [name for name in DESCRIPTIONS if name in sums]
    variants = wording.variants if wording else DESCRIPTIONS
    figures = resampled([sums[name] for name in names], list(map(formula_of, names)))
    return Scores(dict(zip(names, figures, strict=True)), {name: variants[name] for name in names})


def _status_outcomes(turn: GoldTurn, said: Prediction) -> Outcomes:
    if said.status and turn.gold.unanswerable:
        yield "abstain", said.status == "unknown"
    elif said.status and (turn.gold.evidence or turn.kb):
        yield "answer", said.status == "answered"

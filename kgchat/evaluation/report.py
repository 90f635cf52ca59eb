"""One system's figures on one split."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from math import inf
from typing import Self

from kgchat.errors import KgchatError
from kgchat.evaluation import bootstrap
from kgchat.evaluation.bootstrap import Estimate, Interval, Resampled
from kgchat.evaluation.colv import sentence_of
from kgchat.evaluation.metrics import NOT_PERCENTAGES
from kgchat.evaluation.papers import Cited, cited_for
from kgchat.evaluation.predictions import Predictions
from kgchat.evaluation.scoring import score
from kgchat.evaluation.splits import Split

FEW_DIALOGUES = 30


@dataclass(frozen=True)
class Report:
    dataset: str
    split: str
    official: bool
    checkpoint: str | None
    turns: int
    reply_turns: int  # those with reply text
    metrics: dict[str, float]
    intervals: dict[str, Interval]
    variants: dict[str, str]
    dialogues: int
    system: str | None
    checked: bool | None  # whether replies went through the reply check
    warnings: list[str]
    paper: Cited | None
    no_paper_because: list[str]
    interval_method: str = bootstrap.METHOD
    format: int = 1

    @classmethod
    def of(cls, split: Split, predictions: Predictions) -> Self:
        origin, scores = predictions.origin, score(split.turns, predictions.turns)
        if not scores.metrics:
            raise KgchatError(
                'The predictions hold nothing to score. Give them "replies", or "evidence" for a '
                'pool and "entities" for a KB; with `eval`, give --samples 1 or more.'
            )
        figures = {name: estimated(name, [run]) for name, run in scores.metrics.items()}
        paper, reasons = cited_for(split, [origin])
        return cls(
            dataset=split.data_set.name,
            split=split.name,
            official=split.data_set.official,
            checkpoint=origin.checkpoint,
            turns=len(split.turns),
            reply_turns=sum(bool(turn.references) for turn in split.turns),
            metrics={name: figure.value for name, figure in figures.items()},
            intervals={name: each.interval for name, each in figures.items() if each.interval},
            variants=scores.variants,
            dialogues=split.dialogues,
            system=origin.system,
            checked=origin.checked,
            warnings=list(warnings(split, predictions)),
            paper=paper,
            no_paper_because=reasons,
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def estimated(name: str, runs: Sequence[Resampled]) -> Estimate:
    value, interval = bootstrap.estimate(runs, inf if name in NOT_PERCENTAGES else 100)
    return Estimate(round(value, 2), rounded(interval))


def rounded(interval: Interval | None) -> Interval | None:
    return interval and (round(interval[0], 2), round(interval[1], 2))


def warnings(split: Split, predictions: Predictions) -> Iterator[str]:
    yield from predictions.origin.leaks
    strays = sum(
        bool(said.evidence) and not sentence_of(said, turn.pool)
        for turn, said in zip(split.turns, predictions.turns, strict=True)
    )
    if strays:
        yield (
            f"{strays:,} spans of {predictions.origin.system} are not in their turn's pool, and "
            "count as misses. Quote the pool in its own letter case."
        )
    if split.dialogues < FEW_DIALOGUES:
        yield f"With under {FEW_DIALOGUES} dialogues, intervals are too narrow and p too small."

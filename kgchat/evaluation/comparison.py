"""Several systems on one split, each over its seeds, with paired tests against the first."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

from kgchat.evaluation import bootstrap
from kgchat.evaluation.bootstrap import Interval, Resampled
from kgchat.evaluation.metrics import DESCRIPTIONS
from kgchat.evaluation.papers import Cited, cited_for
from kgchat.evaluation.predictions import Predictions
from kgchat.evaluation.report import estimated, rounded, warnings
from kgchat.evaluation.scoring import Scores, score
from kgchat.evaluation.splits import Split


@dataclass(frozen=True)
class PairedTest:
    difference: float  # from the first row
    interval: Interval | None
    p: float | None


@dataclass(frozen=True)
class Cell:
    mean: float
    interval: Interval | None
    by_seed: list[float]
    test: PairedTest | None


@dataclass(frozen=True)
class Row:
    name: str
    runs: int
    checked: bool | None
    metrics: dict[str, Cell]


@dataclass(frozen=True)
class Comparison:
    dataset: str
    split: str
    official: bool
    turns: int
    dialogues: int
    rows: list[Row]
    variants: dict[str, str]
    warnings: list[str]
    paper: Cited | None
    no_paper_because: list[str]
    interval_method: str = f"{bootstrap.METHOD}; with several seeds, plus Student's t over seeds"
    format: int = 1

    @classmethod
    def of(cls, split: Split, systems: Mapping[str, Sequence[Predictions]]) -> Self:
        scored = {
            name: [score(split.turns, run.turns) for run in runs] for name, runs in systems.items()
        }
        first, rows = next(iter(scored.values())), []
        for name, scores in scored.items():
            cells = {
                metric: _cell(metric, runs, [] if scores is first else _runs(first, metric))
                for metric in DESCRIPTIONS
                if (runs := _runs(scores, metric))
            }
            rows.append(Row(name, len(scores), systems[name][0].origin.checked, cells))
        variants = {k: v for each in scored.values() for k, v in each[0].variants.items()}
        every = [run for runs in systems.values() for run in runs]
        return cls(
            split.data_set.name,
            split.name,
            split.data_set.official,
            len(split.turns),
            split.dialogues,
            rows,
            {metric: variants[metric] for metric in DESCRIPTIONS if metric in variants},
            list(dict.fromkeys(line for run in every for line in warnings(split, run))),
            *cited_for(split, (run.origin for run in every)),
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))


def _runs(scores: Sequence[Scores], metric: str) -> list[Resampled]:
    """None of them, unless every seed has the metric."""
    runs = [each.metrics[metric] for each in scores if metric in each.metrics]
    return runs if len(runs) == len(scores) else []


def _cell(metric: str, runs: list[Resampled], first: list[Resampled]) -> Cell:
    test = None
    if first:
        value, interval, p = bootstrap.difference(runs, first)
        test = PairedTest(round(value, 2), rounded(interval), p and round(p, 4))
    return Cell(*estimated(metric, runs), [round(run.value, 2) for run in runs], test)

"""Intervals and paired tests. Dialogues are resampled, since a dialogue's turns go together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from kgchat.evaluation.metrics import Formula

RESAMPLES = 2000
AT_ONCE = 100
METHOD = f"95%, percentile bootstrap over dialogues, {RESAMPLES:,} resamples"

Interval = tuple[float, float]


class Resampled(NamedTuple):
    value: float
    draws: np.ndarray  # (RESAMPLES,), NaN where a resample has no turn that counts
    dialogues: int


class Estimate(NamedTuple):
    value: float
    interval: Interval | None  # None for a single dialogue


class Difference(NamedTuple):
    value: float
    interval: Interval | None
    p: float | None  # two-sided


def resampled(sums: Sequence[np.ndarray], formulas: Sequence[Formula]) -> list[Resampled]:
    """Each of `sums` is (dialogues, terms).

    The resamples depend on the number of dialogues alone, so any two systems' draws are paired.
    """
    terms, rng = np.hstack(sums), np.random.default_rng(0)
    count, totals = len(terms), [terms.sum(0, keepdims=True)]
    for _ in range(RESAMPLES // AT_ONCE if count > 1 else 0):
        totals.append(rng.multinomial(count, np.full(count, 1 / count), AT_ONCE) @ terms)
    ends = np.cumsum([part.shape[1] for part in sums])
    parts = np.hsplit(np.vstack(totals), ends[:-1])
    with np.errstate(all="ignore"):
        values = [formula(part) for formula, part in zip(formulas, parts, strict=True)]
    return [Resampled(float(v[0]), np.where(np.isinf(v), np.nan, v)[1:], count) for v in values]


def estimate(runs: Sequence[Resampled], most: float) -> Estimate:
    """The mean over runs that differ by their seed, of a metric that lies from 0 to `most`."""
    value, draws, _ = _mean(runs)
    return Estimate(value, _interval((draws + _seed_noise(runs)).clip(0, most)))


def difference(runs: Sequence[Resampled], others: Sequence[Resampled]) -> Difference:
    """The mean of `runs` less that of `others`, on the same resamples."""
    ours, theirs = _mean(runs), _mean(others)
    draws = ours.draws - theirs.draws + _seed_noise(runs, others)
    draws = draws[np.isfinite(draws)].round(9)  # so that a tie is one
    tail = min((draws <= 0).sum(), (draws >= 0).sum())
    least = 2 * 0.5**ours.dialogues  # the chance that all the dialogues lean one way
    p = float(np.clip(2 * (tail + 1) / (len(draws) + 1), least, 1)) if len(draws) else None
    return Difference(ours.value - theirs.value, _interval(draws), p)


def _mean(runs: Sequence[Resampled]) -> Resampled:
    values, draws, dialogues = zip(*runs, strict=True)
    return Resampled(float(np.mean(values)), np.mean(draws, 0), dialogues[0])


def _seed_noise(*groups: Sequence[Resampled]) -> np.ndarray | float:
    """How far means over a few seeds may be off: Student's t, with Welch's degrees of freedom.

    Resampling three seeds would understate it by more than half.
    """
    seeded = [[run.value for run in runs] for runs in groups if len(runs) > 1]
    variances = np.array([np.var(values, ddof=1) / len(values) for values in seeded])
    if variances.sum() < 1e-18:
        return 0.0
    freedom = variances.sum() ** 2 / (variances**2 / [len(v) - 1 for v in seeded]).sum()
    count = len(groups[0][0].draws)
    quantiles = (np.arange(count) + 0.5) / count  # evenly spaced: random ones give ragged tails
    return np.sqrt(variances.sum()) * stdtrit(freedom, quantiles)


def _interval(draws: np.ndarray) -> Interval | None:
    draws = draws[np.isfinite(draws)]
    if not len(draws):
        return None
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)

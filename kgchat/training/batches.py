"""The order in which a stage sees its examples. It follows from the seed alone."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np

from kgchat.training.config import StageConfig
from kgchat.training.store import Store

Example = TypeVar("Example")

BATCHES_SORTED_TOGETHER = 20


def training_batches(
    sets: Mapping[str, Store[Example]],
    length: Callable[[Example], int],
    config: StageConfig,
    seed: int,
) -> Store[Store[Example]]:
    """Each batch holds examples of like length, to waste little padding."""
    rng, examples = random.Random(seed), _joined(list(sets.values()))
    drawn, times, first = [np.zeros(0, int)], [np.zeros(0)], 0
    for name, items in sets.items():
        size = len(items)
        count = math.ceil(config.epochs * config.mix.get(name, 1) * size)
        for start in range(0, count, size):
            drawn.append(first + np.array(rng.sample(range(size), size)[: count - start]))
        # Every data set is spread evenly over the stage, one pass after another.
        times.append(np.fromiter(((i + rng.random()) / count for i in range(count)), float))
        first += size
    order = np.concatenate(drawn)[np.concatenate(times).argsort(kind="stable")]
    lengths = np.fromiter(map(length, examples), int)
    size, starts = config.batch_size, []
    for start in range(0, len(order), size * BATCHES_SORTED_TOGETHER):
        group = order[start : start + size * BATCHES_SORTED_TOGETHER]
        group[:] = group[lengths[group].argsort(kind="stable")]
        alike = range(start, start + len(group), size)
        starts += rng.sample(alike, len(alike))
    return Store(lambda start: examples.take(order[start : start + size]), np.array(starts, int))


def validation_batches(
    examples: Store[Example], length: Callable[[Example], int], size: int
) -> list[Store[Example]]:
    ordered = examples.take(np.fromiter(map(length, examples), int).argsort(kind="stable"))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def _joined(stores: Sequence[Store[Example]]) -> Store[Example]:
    firsts = np.array([0, *accumulate(map(len, stores))])

    def read(number: int) -> Example:
        store = int(firsts.searchsorted(number, "right")) - 1
        return stores[store][number - firsts[store]]

    return Store(read, np.arange(firsts[-1]))

"""The seam between model logic and whatever runs it: a graph is a module's `forward` on arrays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

Graph = Callable[..., tuple[np.ndarray, ...]]


class ColvGraphs(NamedTuple):
    embedder: Graph
    shortlist: Graph
    selector: Graph
    prompt_encoder: Graph
    decoder_step: Graph


def padded(arrays: Sequence[np.ndarray], value: float = 0) -> np.ndarray:
    """Stack arrays whose first dimension differs."""
    shape = (len(arrays), max(map(len, arrays)), *arrays[0].shape[1:])
    batch = np.full(shape, value, dtype=arrays[0].dtype)
    for row, array in zip(batch, arrays, strict=True):
        row[: len(array)] = array
    return batch

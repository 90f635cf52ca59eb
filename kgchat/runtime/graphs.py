"""The seam between model logic and whatever runs it: a graph is a module's `forward` on arrays."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

Graph = Callable[..., tuple[np.ndarray, ...]]


class ColvGraphs(NamedTuple):
    embedder: Graph
    shortlist: Graph
    selector: Graph
    prompt_encoder: Graph
    decoder_step: Graph


class NkdGraphs(NamedTuple):
    embedder: Graph
    context_encoder: Graph
    matcher: Graph
    diffuser: Graph
    context_rnn: Graph
    decoder_step: Graph


def padded(arrays: Sequence[np.ndarray], value: float = 0) -> np.ndarray:
    """Stack arrays whose sizes differ."""
    sizes = map(max, zip(*(array.shape for array in arrays), strict=True))
    batch = np.full((len(arrays), *sizes), value, dtype=arrays[0].dtype)
    for row, array in enumerate(arrays):
        corner: list[Any] = [row, *map(slice, array.shape)]
        batch[tuple(corner)] = array
    return batch


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))

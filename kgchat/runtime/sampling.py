"""The one sampling loop. It knows a model only as a step function."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# (the last token of each unfinished row, which of the previous call's rows those are)
# -> the probabilities of their next tokens, (rows, V)
Step = Callable[[np.ndarray, np.ndarray], np.ndarray]

TOP_K = 8


class Sample(NamedTuple):
    tokens: list[int]
    log_probability: float  # the mean over its tokens


def sample(
    step: Step,
    first_tokens: np.ndarray,
    end_token: int,
    max_tokens: int,
    rng: np.random.Generator | None,
) -> list[Sample]:
    """Decode one row for each first token: greedily, or with `rng` from the top TOP_K tokens.

    A row that does not end within `max_tokens` is left out.
    """
    kept = np.arange(len(first_tokens))
    tokens, totals = first_tokens[:, None], np.zeros(len(kept))
    finished = []
    for length in range(1, max_tokens + 1):
        probabilities = step(tokens[:, -1], kept)
        chosen = _draw(probabilities, rng) if rng else probabilities.argmax(1)
        totals = totals + np.log(probabilities[np.arange(len(kept)), chosen] + 1e-12)
        finished += [
            Sample(tokens[i, 1:].tolist(), float(totals[i] / length))
            for i in np.flatnonzero(chosen == end_token)
        ]
        kept = np.flatnonzero(chosen != end_token)
        if not len(kept):
            break
        totals, tokens = totals[kept], np.column_stack([tokens, chosen])[kept]
    return finished


def _draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    top = np.sort(np.argpartition(probabilities, -TOP_K)[:, -TOP_K:])
    scores = np.log(np.take_along_axis(probabilities, top, 1) + 1e-12) + rng.gumbel(size=top.shape)
    return top[np.arange(len(top)), scores.argmax(1)]

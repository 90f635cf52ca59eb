"""The one sampling loop. It knows a model only as a step function."""

from collections.abc import Callable

import numpy as np

# (the last token of each unfinished row, which of the previous call's rows those are)
# -> the probabilities of their next tokens, (rows, V)
Step = Callable[[np.ndarray, np.ndarray], np.ndarray]

TOP_K = 8


def sample(
    step: Step,
    first_tokens: np.ndarray,
    end_token: int,
    max_tokens: int,
    rng: np.random.Generator | None,
) -> list[list[int]]:
    """Decode one row for each first token: greedily, or with `rng` from the top TOP_K tokens.

    A row that does not end within `max_tokens` is left out.
    """
    kept = np.arange(len(first_tokens))
    tokens = first_tokens[:, None]
    finished = []
    for _ in range(max_tokens):
        probabilities = step(tokens[:, -1], kept)
        chosen = _draw(probabilities, rng) if rng else probabilities.argmax(1)
        finished += tokens[chosen == end_token, 1:].tolist()
        kept = np.flatnonzero(chosen != end_token)
        if not len(kept):
            break
        tokens = np.column_stack([tokens, chosen])[kept]
    return finished


def _draw(probabilities: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    top = np.sort(np.argpartition(probabilities, -TOP_K)[:, -TOP_K:])
    scores = np.log(np.take_along_axis(probabilities, top, 1) + 1e-12) + rng.gumbel(size=top.shape)
    return top[np.arange(len(top)), scores.argmax(1)]

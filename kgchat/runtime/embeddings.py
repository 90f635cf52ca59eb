"""Sentence embeddings, batched by length and remembered."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from kgchat.progress import with_bar
from kgchat.runtime.graphs import Graph, padded

BATCH_SIZE = 32
MAX_TOKENS = 128


class Embeddings:
    def __init__(self, graph: Graph, tokenizer: Tokenizer, capacity: int = 100_000) -> None:
        self._graph = graph
        self._capacity = capacity
        self._tokenizer = tokenizer
        tokenizer.enable_truncation(MAX_TOKENS)
        self._known: dict[str, np.ndarray] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors (texts, D)."""
        if len(self._known) > self._capacity:
            self._known.clear()
        new = sorted(set(texts).difference(self._known))
        tokens = {text: np.array(self._tokenizer.encode(text).ids, dtype=np.int64) for text in new}
        new.sort(key=lambda text: len(tokens[text]))
        starts = range(0, len(new), BATCH_SIZE)
        for start in with_bar(starts, "Embedding", shown=len(starts) > 10):
            batch = new[start : start + BATCH_SIZE]
            ids = padded([tokens[text] for text in batch], -1)
            (vectors,) = self._graph(ids.clip(min=0), ids >= 0)
            self._known.update(zip(batch, vectors, strict=True))
        return np.stack([self._known[text] for text in texts])

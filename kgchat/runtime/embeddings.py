"""Sentence embeddings, batched by length and remembered."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from kgchat.progress import with_bar
from kgchat.runtime.graphs import Graph, padded

BATCH_SIZE = 32
MAX_TOKENS = 128
MAX_PADDING = 60  # tokens in a batch: about what one more call costs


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
        new = sorted({text for text in texts if text not in self._known})
        tokens = {text: np.array(self._tokenizer.encode(text).ids, dtype=np.int64) for text in new}
        new.sort(key=lambda text: len(tokens[text]))
        batches: list[list[str]] = []
        for text in new:
            last = batches[-1] if batches else []
            padding = sum(len(tokens[text]) - len(tokens[other]) for other in last)
            if not last or len(last) == BATCH_SIZE or padding > MAX_PADDING:
                batches.append([])
            batches[-1].append(text)
        for batch in with_bar(batches, "Embedding", shown=len(batches) > 10):
            ids = padded([tokens[text] for text in batch], -1)
            (vectors,) = self._graph(ids.clip(min=0), ids >= 0)
            self._known.update(zip(batch, vectors, strict=True))
        return np.stack([self._known[text] for text in texts])

"""Sentence embeddings, batched by length and remembered."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from kgchat.progress import with_bar
from kgchat.runtime.graphs import Graph, padded
from kgchat.runtime.vector_store import VectorStore

BATCH_SIZE = 32
MAX_TOKENS = 128
MIN_STORED = 100  # so many texts at once are a document, and not a turn
MAX_PADDING = 60  # tokens in a batch: about what one more call costs


class Embeddings:
    def __init__(
        self,
        graph: Graph,
        tokenizer: Tokenizer,
        capacity: int = 100_000,
        store: VectorStore | None = None,
    ) -> None:
        self._graph, self._store = graph, store
        self._capacity = capacity
        self._tokenizer = tokenizer
        tokenizer.enable_truncation(MAX_TOKENS)
        self._known: dict[str, np.ndarray] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors (texts, D)."""
        if len(self._known) > self._capacity:
            self._known = {}
        known = self._known  # another thread may replace it
        new = sorted({text for text in texts if text not in known})
        if self._store and len(new) >= MIN_STORED:
            known |= self._store.get(new)
            computed = self._computed([text for text in new if text not in known])
            self._store.put(computed)
        else:
            computed = self._computed(new)
        known |= computed
        return np.stack([known[text] for text in texts])

    def _computed(self, texts: list[str]) -> dict[str, np.ndarray]:
        tokens = {text: np.array(self._tokenizer.encode(text).ids, np.int64) for text in texts}
        batches: list[list[str]] = []
        computed: dict[str, np.ndarray] = {}
        for text in sorted(texts, key=lambda text: len(tokens[text])):
            last = batches[-1] if batches else []
            padding = sum(len(tokens[text]) - len(tokens[other]) for other in last)
            if not last or len(last) == BATCH_SIZE or padding > MAX_PADDING:
                batches.append([])
            batches[-1].append(text)
        for batch in with_bar(batches, "Embedding", shown=len(batches) > 10):
            ids = padded([tokens[text] for text in batch], -1)
            (vectors,) = self._graph(ids.clip(min=0), ids >= 0)
            computed.update(zip(batch, vectors, strict=True))
        return computed

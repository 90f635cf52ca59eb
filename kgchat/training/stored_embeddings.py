"""Sentence embeddings for a whole corpus: each is computed once, and kept on disk."""

import sqlite3
import weakref
from collections.abc import Iterable, Sequence
from tempfile import NamedTemporaryFile

import numpy as np
from tokenizers import Tokenizer

from kgchat.runtime.embeddings import Embeddings
from kgchat.runtime.graphs import Graph
from kgchat.training.store import scratch_folder

TEXTS_AT_ONCE = 2048


class StoredEmbeddings(Embeddings):
    """Not the chat's cache: a vector from another run's batch would differ in its last bits."""

    def __init__(self, graph: Graph, tokenizer: Tokenizer) -> None:
        super().__init__(graph, tokenizer)
        with NamedTemporaryFile(dir=scratch_folder(), prefix=".tmp") as file:  # it lives on unnamed
            self._table = sqlite3.connect(file.name)
            self._table.executescript(
                """PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
                PRAGMA locking_mode = EXCLUSIVE; CREATE TABLE vectors (text PRIMARY KEY, vector)"""
            )
        weakref.finalize(self, self._table.close)

    def prepare(self, texts: Iterable[str]) -> None:
        """Compute the new ones together, in full batches."""
        query = "SELECT 1 FROM vectors WHERE text = ?"
        new = sorted(
            text for text in set(texts) if not self._table.execute(query, [text]).fetchone()
        )
        new.sort(key=len)
        for start in range(0, len(new), TEXTS_AT_ONCE):
            computed = self._computed(new[start : start + TEXTS_AT_ONCE])
            rows = ((text, vector.tobytes()) for text, vector in computed.items())
            self._table.executemany("INSERT INTO vectors VALUES (?, ?)", rows)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        query = "SELECT vector FROM vectors WHERE text = ?"
        rows = [self._table.execute(query, [text]).fetchone() for text in texts]
        if None in rows:
            self.prepare(texts)
            return self(texts)
        vectors = bytearray().join(vector for (vector,) in rows)
        return np.frombuffer(vectors, np.float32).reshape(len(texts), -1)

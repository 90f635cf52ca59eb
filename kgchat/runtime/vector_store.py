"""Sentence vectors on disk, by a digest of their text, so that each is computed once."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

import numpy as np

from kgchat.cache import cached_folder, code_digest, damaged, digest
from kgchat.runtime.backbones import backbone_stamp
from kgchat.runtime.backends import backend_name


class VectorStore:
    def __init__(self, embedder: str) -> None:
        code = code_digest("models/embedder.py", "runtime/embeddings.py", "runtime/export/*.py")
        self._key = digest([backbone_stamp(embedder), backend_name(), code])

    def get(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        with self._opened() as store:
            query = "SELECT vector FROM vectors WHERE text = ?"
            rows = ((text, store.execute(query, [_name(text)]).fetchone()) for text in texts)
            return {text: np.frombuffer(row[0], np.float32) for text, row in rows if row}

    def put(self, vectors: Mapping[str, np.ndarray]) -> None:
        with self._opened() as store:
            rows = ((_name(text), vector.tobytes()) for text, vector in vectors.items())
            store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        path = cached_folder("vectors", self._key, lambda _: None) / "vectors.sqlite"
        try:
            with closing(sqlite3.connect(path, timeout=60)) as store, store:
                store.execute("CREATE TABLE IF NOT EXISTS vectors (text PRIMARY KEY, vector)")
                yield store
        except sqlite3.Error as error:
            raise damaged(path, error) from None


def _name(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]

"""A message as the two encoders read it."""

from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from kgchat.knowledge.parsing.linking import Spelt
from kgchat.knowledge.parsing.parse import Parse

HINT_COUNT = 10
MAX_TOKENS = 128


class Tagged(NamedTuple):
    tokens: np.ndarray  # (T,)
    hints: np.ndarray  # (T, HINT_COUNT): letter case, and the names that each token helps to spell
    words: np.ndarray  # (words, T): which tokens form each word


class MessageTokens:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        tokenizer.enable_truncation(MAX_TOKENS)

    def as_typed(self, spelt: Spelt) -> Tagged:
        tokens, words = self._encode(spelt.text, [word[1:] for word in spelt.words])
        hints = np.zeros((len(words), HINT_COUNT), dtype=np.float32)
        for index, word in enumerate(spelt.words):
            capital = spelt.text[word.start].isupper()
            hints[index, :2] = capital and not index, capital and index > 0
        graph = spelt.kb.graph
        for found in spelt.candidates:
            is_record = any(map(spelt.kb.is_record, found.nodes))
            length = found.last - found.first
            evidence = (
                is_record,
                not is_record,
                found.exact,
                spelt.as_written(found),
                min(length, 6) / 6,
                spelt.is_unmistakable(found),
                graph.in_degree[found.nodes[0]] > 1,
            )
            run = hints[found.first : found.last, 2:-1]
            np.maximum(run, evidence, out=run)
            hints[found.first, -1] = 1
        by_token = (words.T[:, :, None] * hints).max(1, initial=0)
        return Tagged(tokens, by_token, words)

    def masked(self, parse: Parse) -> tuple[np.ndarray, np.ndarray]:
        """Tokens (T,), and probes (1 + parts, T): the whole message, then each of its parts."""
        tokens, parts = self._encode(*parse.masked)
        return tokens, np.vstack([np.ones(len(tokens), dtype=bool), parts])

    def _encode(self, text: str, spans: list[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
        encoding = self._tokenizer.encode(text)
        starts, ends = np.array(encoding.offsets).reshape(-1, 2).T
        first, last = np.array(spans, dtype=int).reshape(-1, 2).T[..., None]
        return np.array(encoding.ids, dtype=np.int64), (starts < last) & (first < ends)

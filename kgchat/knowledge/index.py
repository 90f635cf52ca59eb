"""Dense and lexical look-ups over one pool. Each returns one value for every sentence."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from kgchat.knowledge.pool import Pool
from kgchat.knowledge.words import content_stems, words

Embed = Callable[[Sequence[str]], np.ndarray]  # texts -> unit vectors (texts, D)


class Overlap(NamedTuple):
    """Shares of rarity-weighted words, each (N,)."""

    of_query: np.ndarray  # found in the sentence
    of_query_with_heading: np.ndarray  # found in the sentence or its heading
    of_sentence: np.ndarray  # found in the query


class PoolIndex:
    def __init__(self, pool: Pool, embed: Embed) -> None:
        self.pool = pool
        self.position = np.array([sentence.position for sentence in pool])
        self.passage = (self.position == 0).cumsum() - 1  # (N,) the passage of each sentence
        self.passage_starts = np.flatnonzero(self.position == 0)
        headings = [pool[start].heading for start in self.passage_starts]
        self._vectors = embed([sentence.text for sentence in pool])
        self._heading_vectors = embed(headings) * np.array([[bool(text)] for text in headings])

        stems, pairs = zip(*(_terms(sentence.text) for sentence in pool), strict=True)
        self._sentences_with, self._sentences_with_pair = _Postings(stems), _Postings(pairs)
        self._passages_headed = _Postings([_terms(heading).stems for heading in headings])
        owners, holders = self._sentences_with.frequencies()
        self._sentence_weight = 1e-6 + np.bincount(owners, self._rarity(holders), len(pool))

    def similarity(self, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cosines with each sentence, and with its heading."""
        return self._vectors @ query, (self._heading_vectors @ query)[self.passage]

    def overlap(self, stems: Iterable[str]) -> Overlap:
        shared, shared_with_heading = np.zeros((2, len(self.pool)))
        query_weight = 1e-6
        for term in sorted(set(stems)):
            sentences = self._sentences_with[hash(term)]
            rarity = self._rarity(len(sentences))
            query_weight += rarity
            shared[sentences] += rarity
            headed = np.zeros(len(self.passage_starts), dtype=bool)
            headed[self._passages_headed[hash(term)]] = True
            found = headed[self.passage]
            found[sentences] = True
            shared_with_heading += rarity * found
        return Overlap(
            shared / query_weight,
            shared_with_heading / query_weight,
            shared / self._sentence_weight,
        )

    def phrase_overlap(self, text: str) -> np.ndarray:
        """The share of the text's adjacent word pairs that each sentence holds."""
        pairs = _terms(text).pairs
        shared = np.zeros(len(self.pool))
        for pair in pairs:
            shared[self._sentences_with_pair[pair]] += 1
        return shared / max(len(pairs), 1)

    def _rarity(self, holders: Any) -> Any:
        """Of a term that so many sentences hold."""
        return np.log(1 + (len(self.pool) + 1) / (holders + 1))


class _Terms(NamedTuple):
    """Hashes, each once. As arrays they index a pool several times faster than as strings."""

    stems: np.ndarray
    pairs: np.ndarray  # of adjacent words


@lru_cache(maxsize=1024)  # a turn's pool shares most of its sentences with the turn before
def _terms(text: str) -> _Terms:
    kinds = content_stems(text), pairwise(words(text))
    return _Terms(*(np.fromiter(dict.fromkeys(map(hash, terms)), np.int64) for terms in kinds))


class _Postings:
    """The numbers of the documents that hold a term."""

    def __init__(self, documents: Sequence[np.ndarray]) -> None:
        self._terms = np.concatenate(documents)
        self._owners = np.repeat(np.arange(len(documents)), list(map(len, documents)))
        self._order = self._terms.argsort()
        self._sorted = self._terms[self._order]

    def __getitem__(self, term: int) -> np.ndarray:
        start, end = self._sorted.searchsorted(term), self._sorted.searchsorted(term, "right")
        return self._owners[self._order[start:end]]

    def frequencies(self) -> tuple[np.ndarray, np.ndarray]:
        """For each term of each document: that document, and how many documents hold the term."""
        _, kinds, counts = np.unique(self._terms, return_inverse=True, return_counts=True)
        return self._owners, counts[kinds]

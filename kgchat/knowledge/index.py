"""Dense and lexical look-ups over one pool. Each returns one value for every sentence."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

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

        self._sentences_with = _postings(content_stems(sentence.text) for sentence in pool)
        self._passages_headed = _postings(map(content_stems, headings))
        self._sentences_with_pair = _postings(_word_pairs(sentence.text) for sentence in pool)
        self._sentence_weight = np.full(len(pool), 1e-6)
        for term, sentences in self._sentences_with.items():
            self._sentence_weight[sentences] += self._rarity(term)

    def similarity(self, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cosines with each sentence, and with its heading."""
        return self._vectors @ query, (self._heading_vectors @ query)[self.passage]

    def overlap(self, stems: Iterable[str]) -> Overlap:
        shared, shared_with_heading = np.zeros((2, len(self.pool)))
        query_weight = 1e-6
        for term in sorted(set(stems)):
            rarity = self._rarity(term)
            query_weight += rarity
            sentences = self._sentences_with.get(term, [])
            shared[sentences] += rarity
            headed = np.zeros(len(self.passage_starts), dtype=bool)
            headed[self._passages_headed.get(term, [])] = True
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
        pairs = set(_word_pairs(text))
        shared = np.zeros(len(self.pool))
        for pair in pairs:
            shared[self._sentences_with_pair.get(pair, [])] += 1
        return shared / max(len(pairs), 1)

    def _rarity(self, term: str) -> float:
        return log(1 + (len(self.pool) + 1) / (len(self._sentences_with.get(term, [])) + 1))


def _word_pairs(text: str) -> list[str]:
    return [" ".join(pair) for pair in pairwise(words(text))]


def _postings(documents: Iterable[list[str]]) -> dict[str, list[int]]:
    postings = defaultdict(list)
    for number, terms in enumerate(documents):
        for term in dict.fromkeys(terms):
            postings[term].append(number)
    return dict(postings)

"""Plain signals that relate each sentence of a pool to the conversation.

None depends on the order of the passages, so a label cannot hide in that order. What was already
said is recovered from the text of the replies, never from earlier labels.
"""

import re
from typing import NamedTuple

import numpy as np

from kgchat.data.dialogue import Context
from kgchat.knowledge.index import Embed, PoolIndex
from kgchat.knowledge.words import content_stems

SIGNAL_COUNT = 92
OPENS_PASSAGE = 0  # the column that the shortlist network reads to find passage boundaries
REMEMBERED_REPLIES = 30

_ASKS_FOR_NUMBER = re.compile(r"\b(how (much|many|long|old|often|far)|when|what (year|time))\b")


class Signals(NamedTuple):
    sentences: np.ndarray  # (N, SIGNAL_COUNT)
    message: np.ndarray  # (D,) the embedding of the last message
    said: np.ndarray  # (N,) whether an earlier reply drew on the sentence


def queries(context: Context) -> list[str]:
    """The texts that each sentence is compared with."""
    asked, replied = [*context.said_by("user"), "", ""], [*context.said_by("assistant"), ""]
    opening = context.topic or (context.utterances[0].text if context.utterances else "")
    return [context.last, replied[0], asked[1], opening, f"{asked[1] or opening} {context.last}"]


class PoolSignals:
    """Computes the signals of one pool, for any conversation."""

    def __init__(self, index: PoolIndex, embed: Embed) -> None:
        self.index = index
        self._embed = embed
        texts = [sentence.text for sentence in index.pool]
        self._has_digit = np.array([any(map(str.isdigit, text)) for text in texts])
        self._of_sentences = [
            index.position == 0,
            np.log1p(index.position.clip(max=50)) / 2,
            np.log([min(len(text), 600) for text in texts]) - 4.5,
            self._has_digit,
            *(np.array([text.endswith(mark) for text in texts]) for mark in ".:?"),
        ]

    def __call__(self, context: Context) -> Signals:
        texts = queries(context)
        vectors = self._embed(texts) * np.array([[bool(text.strip())] for text in texts])
        already_said = self._already_said(context)
        columns = [
            *self._of_sentences,
            *self._relevance(texts, vectors),
            *already_said,
            *self._of_message(context),
        ]
        sentences = np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32)
        return Signals(sentences, vectors[0].astype(np.float32), said=already_said[1] > 0)

    def _relevance(self, texts: list[str], vectors: np.ndarray) -> list[np.ndarray]:
        index = self.index
        by_query = [
            (*index.similarity(vector), *index.overlap(content_stems(text)))
            for text, vector in zip(texts, vectors, strict=True)
        ]
        # The cosine and the share of words found, for the message alone and with the one before.
        strongest = [by_query[query][kind] for query in (0, -1) for kind in (0, 3)]
        scores = [score for query in by_query for score in query]
        new_words = set(content_stems(texts[0])).difference(content_stems(" ".join(texts[1:3])))
        scores += [
            index.overlap(new_words).of_query_with_heading,
            index.phrase_overlap(texts[0]),
            index.phrase_overlap(texts[1]),
        ]
        best_in_passage = [
            np.maximum.reduceat(score, index.passage_starts)[index.passage] - score.max()
            for score in strongest
        ]
        leads = [score >= score.max() - 1e-4 for score in strongest]
        margins = [score - score.max() for score in scores]
        return [*(3 * score for score in (*scores, *margins, *best_in_passage)), *leads]

    def _already_said(self, context: Context) -> list[np.ndarray]:
        """Which sentences the replies drew on, and where each lies from the latest of those."""
        latest, ever, covered = np.zeros((3, len(self.index.pool)))
        for reply in reversed(context.said_by("assistant")[:REMEMBERED_REPLIES]):
            overlap = self.index.overlap(content_stems(reply))
            match = overlap.of_query + self.index.phrase_overlap(reply)
            covered = np.maximum(covered, overlap.of_sentence)
            if match.max() > 0.4:
                is_source = match >= match.max() - 1e-6
                latest = is_source * match / 2 / is_source.sum()
                ever = np.maximum(ever, latest)
        near = [self._shifted(latest, by) for by in (-2, -1, 1, 2, 3)]
        before, after = (
            np.sum([self._shifted(latest, way * by) for by in range(3, 10)], axis=0)
            for way in (-1, 1)
        )
        in_passage = np.maximum.reduceat(latest, self.index.passage_starts)[self.index.passage]
        follows_said = self._shifted(ever, 1)
        return [
            2 * x for x in (latest, ever, covered, *near, before, after, in_passage, follows_said)
        ]

    def _of_message(self, context: Context) -> list[np.ndarray]:
        replies = context.said_by("assistant")
        asks_for_number = bool(_ASKS_FOR_NUMBER.search(context.last.lower()))
        values = (
            asks_for_number,
            asks_for_number * self._has_digit,
            not replies,
            bool(replies) and replies[0].rstrip().endswith("?"),
            bool(context.utterances) and context.utterances[-1].role == "assistant",
            np.log1p(min(len(context.utterances), 12)) / 2,
            np.log1p(min(len(content_stems(context.last)), 20)) - 1,
            not content_stems(context.last),
            bool(context.topic),
        )
        return [np.asarray(value) for value in values]

    def _shifted(self, values: np.ndarray, by: int) -> np.ndarray:
        """Each sentence gets the value of the one `by` places before it in its passage."""
        passage = self.index.passage
        origin = np.arange(len(values)) - by
        inside = origin.clip(0, len(values) - 1)
        return values[inside] * ((origin == inside) & (passage[inside] == passage))

"""Pools that are not in English, which CoLV cannot read, are searched by meaning and quoted."""

from functools import lru_cache

import numpy as np

from kgchat.chat.options import TurnOptions
from kgchat.chat.phrases import PHRASES
from kgchat.chat.pool_responder import spans_of
from kgchat.chat.turn import Reply, Turn
from kgchat.data.dialogue import Context
from kgchat.knowledge.index import Embed
from kgchat.knowledge.pool import Pool
from kgchat.knowledge.words import FUNCTION_WORDS, is_chinese, text_terms, words
from kgchat.models.colv.prompt import Knowledge
from kgchat.runtime.selection import Selection

ANSWER_ABOVE = 0.36
CANDIDATES = 10  # as many as CoLV reads
SHARE_OF_MEANING = 0.7  # the rest of a score is the share of the question's words


def is_english(pool: Pool) -> bool:
    """Lists and tables have few grammar words in any language, so foreign letters count too."""
    text = " ".join(sentence.text[:200] for sentence in pool[:: len(pool) // 100 + 1])
    said = words(text)
    grammar = sum(word in FUNCTION_WORDS for word in said if len(word) > 2)
    foreign = sum(not word.isascii() for word in said)
    return not is_chinese(text) and (grammar >= 0.04 * len(said) or foreign <= 0.03 * len(said))


class Quoter:
    """It stands in for a PoolResponder. Its scores are similarities, not probabilities."""

    def __init__(self, embed: Embed) -> None:
        self._embed = embed
        self._indexed = lru_cache(maxsize=4)(self._index)

    def selector(self, context: Context, pool: Pool) -> Selection:
        vectors, terms = self._indexed(pool)
        asked = set(text_terms(context.last))
        shared = np.array([len(asked & held) for held in terms]) / max(len(asked), 1)
        meaning = (vectors @ self._embed([context.last])[0]).clip(0)
        scores = SHARE_OF_MEANING * meaning + (1 - SHARE_OF_MEANING) * shared
        best = np.argsort(-scores, kind="stable")[:CANDIDATES]
        candidates = [Knowledge(pool[number], 0, len(pool[number].text)) for number in best]
        return Selection(candidates, scores[best].tolist(), small_talk=0.0, unanswerable=0.0)

    def word(
        self, context: Context, selection: Selection, options: TurnOptions, use: int | None = None
    ) -> Turn:
        chosen = use or 0
        spans = spans_of(selection)[: max(options.top, chosen + 1)]
        if use is not None or spans[0].score > ANSWER_ABOVE:
            return Turn("answered", spans, [Reply(spans[chosen].text, quoted=True, span=chosen)])
        language = "zh" if is_chinese(context.last) else "en"
        return Turn("unknown", spans, [Reply(PHRASES[language]["unknown"], quoted=True)])

    def _index(self, pool: Pool) -> tuple[np.ndarray, list[set[str]]]:
        terms = [set(text_terms(f"{sentence.title} {sentence.text}")) for sentence in pool]
        return self._embed([sentence.text for sentence in pool]), terms

"""The tokens that the paper's CoLV reads: a context, a paragraph of candidates, and replies."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer

from kgchat.data.dialogue import Context
from kgchat.knowledge.pool import Sentence
from kgchat.models.colv.window import HEADING_TOKENS
from kgchat.models.paper.colv_config import PaperColvConfig

NO_OWNER = -1  # pads a batch of paragraphs
# Always offered, in the places SMALL_TALK and UNANSWERABLE, and encoded like any candidate.
NO_KNOWLEDGE = (Sentence("no knowledge"), Sentence("no answer"))


class Paragraph(NamedTuple):
    """Candidates end to end, each as [CLS] title [SEP] sentence [SEP]."""

    tokens: np.ndarray  # (P,)
    owners: np.ndarray  # (P,) the candidate that a token belongs to
    offsets: np.ndarray  # (P, 2) its characters in that sentence; none for titles and separators

    @property
    def selectable(self) -> np.ndarray:
        return self.offsets[:, 1] > 0


class Inputs:
    def __init__(self, tokenizer: Tokenizer, config: PaperColvConfig) -> None:
        self._tokenizer, self._config = tokenizer, config
        self.start_token, self.end_token = tokenizer.encode("").ids
        self._rows = lru_cache(2**14)(self._candidate)  # a dialogue's pools overlap

    def context(self, context: Context) -> tuple[np.ndarray, np.ndarray]:
        """Its newest tokens, and their turns: 1 for the last message, 2 for the one before, ..."""
        said = [
            context.topic,
            *(text for _, text in context.utterances[-self._config.context_turns :]),
        ]
        rows = [
            (token, age)
            for age, text in zip(range(len(said), 0, -1), said, strict=True)
            for token in (self.reply(text) if text else ())
        ]
        table = np.array([(self.start_token, 1), *rows[1 - self._config.context_tokens :]])
        return table[:, 0], table[:, 1]

    def paragraph(self, candidates: Iterable[Sentence]) -> Paragraph:
        rows = [self._rows(sentence.title, sentence.text) for sentence in candidates]
        table = np.concatenate(rows)
        owners = np.arange(len(rows), dtype=np.int32).repeat([len(row) for row in rows])
        return Paragraph(table[:, 0], owners, table[:, 1:])

    def spelt(self, text: str) -> Encoding:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def reply(self, text: str) -> np.ndarray:
        return np.array([*self.spelt(text).ids, self.end_token])

    def text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def _candidate(self, title: str, text: str) -> np.ndarray:
        """Rows of (token, first character, last character + 1)."""
        heading = self.reply(title)[-HEADING_TOKENS:] if title else ()
        opening = [(token, 0, 0) for token in (self.start_token, *heading)]
        encoding = self.spelt(text)
        body = [(token, *at) for token, at in zip(encoding.ids, encoding.offsets, strict=True)]
        kept = [*opening, *body][: self._config.knowledge_tokens - 1]
        return np.array([*kept, (self.end_token, 0, 0)], dtype=np.int32)

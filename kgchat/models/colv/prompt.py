"""The generator's input: the last message, the selected span, and the sentence around it."""

from functools import cache
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from kgchat.knowledge.pool import Sentence
from kgchat.knowledge.words import WORD, inflections

PADDING, FRAME, CONTEXT, SPAN, SENTENCE = range(5)  # the part that a token belongs to
START_TOKEN = 0  # T5 starts a reply from its padding token

MESSAGE_TOKENS = 40
HEADING_TOKENS = 12
KNOWLEDGE_TOKENS = 160
ENDINGS = ("s", "es", "d", "ed", "ing", ".", ",", "!", "?", ":", ";", "'", "-")


class Knowledge(NamedTuple):
    """The paper's k: a span of characters in one sentence."""

    sentence: Sentence
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.sentence.text[self.start : self.end]


class Prompt(NamedTuple):
    tokens: np.ndarray  # (S,)
    parts: np.ndarray  # (S,)


class PromptBuilder:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        (self.end_token,) = tokenizer.encode("").ids
        self._spell = cache(
            lambda words: (
                self._ids(" ".join(f"{w} {w.capitalize()}" for w in sorted(words)))
                + list(filter(None, map(tokenizer.token_to_id, ENDINGS)))
            )
        )

    def __call__(self, message: str, knowledge: Knowledge | None) -> Prompt:
        """Without knowledge, the prompt asks for small talk."""
        pieces = [
            (FRAME, self._ids("question:" if knowledge else "chat:")),
            (CONTEXT, self._ids(message)[-MESSAGE_TOKENS:]),
        ]
        if knowledge:
            pieces += [
                (FRAME, self._ids("topic:") + self._ids(knowledge.sentence.title)[:HEADING_TOKENS]),
                (FRAME, self._ids("fact:")),
                (SENTENCE, self._ids(knowledge.sentence.text)[:KNOWLEDGE_TOKENS]),
                (FRAME, self._ids("answer:")),
                (SPAN, self._ids(knowledge.text)[:KNOWLEDGE_TOKENS]),
            ]
        pieces.append((FRAME, [self.end_token]))
        rows = np.array([(token, part) for part, ids in pieces for token in ids], dtype=np.int64)
        return Prompt(rows[:, 0], rows[:, 1])

    def spelling(self, words: frozenset[str] | None, knowledge: Knowledge | None) -> np.ndarray:
        """The tokens that spell these words and inflect the knowledge's; for None, all tokens."""
        if words is None:
            return np.arange(self._tokenizer.get_vocab_size())
        text = f"{knowledge.sentence.title} {knowledge.sentence.text}" if knowledge else ""
        forms = {form for word in WORD.findall(text) for form in inflections(word)}
        whole = (self._tokenizer.token_to_id(f"▁{form}") for form in forms)
        recased = self._ids(f"{text.lower()} {text.title()} {text}")
        return np.array([START_TOKEN, *self._spell(words), *recased, *filter(None, whole)])

    def target(self, reply: str) -> np.ndarray:
        return np.array([*self._ids(reply), self.end_token], dtype=np.int64)

    def text(self, tokens: list[int]) -> str | None:
        """None when a token stands for a character that T5 cannot write, such as "<" or "{"."""
        text = str(self._tokenizer.decode(tokens, skip_special_tokens=False))
        return text.strip() if text == self._tokenizer.decode(tokens) else None

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

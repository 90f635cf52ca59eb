"""The selector's input: the context, then the shortlisted sentences as one paragraph."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from tokenizers import Tokenizer

from kgchat.data.dialogue import Context
from kgchat.knowledge.pool import Pool
from kgchat.models.colv.config import ColvConfig

# Rows of the turn embedding. The last message is LAST_TURN, the one before it LAST_TURN + 1, ...
PADDING, SEPARATOR, KNOWLEDGE, HEADING, TOPIC, LAST_TURN = range(6)
# The values of z_k: two that use no knowledge, then the candidates.
SMALL_TALK, UNANSWERABLE, FIRST_CANDIDATE = range(3)

MESSAGE_TOKENS = 56
EARLIER_MESSAGE_TOKENS = 20
HEADING_TOKENS = 14


@dataclass(frozen=True)
class Window:
    candidates: list[int]  # (K,) sentence numbers in the pool
    tokens: np.ndarray  # (T,)
    turns: np.ndarray  # (T,)
    owners: np.ndarray  # (T,) the candidate that a token belongs to, or -1
    offsets: np.ndarray  # (T, 2) its characters in that sentence

    def token_span(self, candidate: int, start: int, end: int) -> tuple[int, int] | None:
        return token_span(self.owners == candidate, self.offsets, start, end)

    def best_span(self, candidate: int, starts: np.ndarray, ends: np.ndarray) -> tuple[int, int]:
        return best_span(self.owners == candidate, self.offsets, starts, ends)


def token_span(
    members: np.ndarray, offsets: np.ndarray, start: int, end: int
) -> tuple[int, int] | None:
    """The first and last of a sentence's tokens in a span of characters, if there are any."""
    inside = np.flatnonzero(members & (offsets[:, 1] > start) & (offsets[:, 0] < end))
    return (int(inside[0]), int(inside[-1])) if len(inside) else None


def best_span(
    members: np.ndarray, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[int, int]:
    """The characters of a sentence's likeliest span, from start and end logits (T,)."""
    inside = np.flatnonzero(members)
    in_order = inside[:, None] <= inside[None, :]
    scores = np.where(in_order, starts[inside, None] + ends[None, inside], -np.inf)
    first, last = np.unravel_index(scores.argmax(), scores.shape)
    return int(offsets[inside[first], 0]), int(offsets[inside[last], 1])


_Row = tuple[int, int, int, int, int]  # token, turn, owner, first character, last character + 1


class WindowBuilder:
    def __init__(self, tokenizer: Tokenizer, config: ColvConfig) -> None:
        self._tokenizer = tokenizer
        self._config = config
        pair = tokenizer.encode("a", "a")
        runs = groupby(zip(pair.ids, pair.special_tokens_mask, strict=True), lambda t: t[1])
        self._opening, self._middle, self._closing = (
            [(token, SEPARATOR, -1, 0, 0) for token, _ in run] for special, run in runs if special
        )

    def __call__(self, context: Context, pool: Pool, scores: np.ndarray) -> Window:
        """Take sentences in the order of their shortlist `scores` (N,) while they fit."""
        rows = [*self._opening, *self._context(context), *self._middle]
        room = self._config.window_tokens - len(rows) - len(self._closing)
        candidates: list[int] = []
        passages: dict[int, dict[int, list[_Row]]] = {}
        for number in map(int, np.argsort(-scores, kind="stable")[: self._config.shortlist_size]):
            sentence = pool[number]
            passage = number - sentence.position  # named by its first sentence
            heading = []
            if passage not in passages and sentence.heading:
                heading = self._rows(f"{sentence.heading}:", HEADING)[-HEADING_TOKENS:]
            body = self._rows(sentence.text, KNOWLEDGE, len(candidates))
            if not candidates:
                body = body[: room - len(heading)]
            if body and len(heading) + len(body) <= room:
                room -= len(heading) + len(body)
                passages.setdefault(passage, {-1: heading})[number] = body
                candidates.append(number)
        # Passages go best first, so the pool's own order is invisible; their sentences keep theirs.
        for parts in passages.values():
            rows += (row for number in sorted(parts) for row in parts[number])
        table = np.array([*rows, *self._closing], dtype=np.int64)
        return Window(candidates, table[:, 0], table[:, 1], table[:, 2], table[:, 3:])

    def _context(self, context: Context) -> list[_Row]:
        message = self._rows(context.last, LAST_TURN)
        if len(message) > MESSAGE_TOKENS:  # a question comes first or last, seldom in between
            message = message[: MESSAGE_TOKENS // 4] + message[-3 * MESSAGE_TOKENS // 4 :]
        earlier = reversed(context.utterances[-self._config.context_turns : -1])
        for age, said in enumerate(earlier, 1):
            message = self._rows(said.text, LAST_TURN + age)[:EARLIER_MESSAGE_TOKENS] + message
        rows = self._rows(context.topic, TOPIC)[:HEADING_TOKENS] + message
        return rows[-self._config.window_tokens // 2 :]

    def _rows(self, text: str, turn: int, owner: int = -1) -> list[_Row]:
        if not text:
            return []
        # The space makes byte-level tokenizers see the first word as they do inside a paragraph.
        encoding = self._tokenizer.encode(f" {text}", add_special_tokens=False)
        return [
            (token, turn, owner, max(start - 1, 0), max(end - 1, 0))
            for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
        ]

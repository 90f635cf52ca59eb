"""The parts of one message."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kgchat.knowledge.kb.quantities import Quantity
from kgchat.knowledge.parsing import cues

RECORD_MARK, VALUE_MARK = "X", "Y"


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    nodes: tuple[int, ...]  # several for namesakes; none for a name that the KB lacks
    is_record: bool = False
    exact: bool = True
    confidence: float = 1.0
    negated: bool = False  # "not made in Peru", "I hate horror"
    doubtful: bool = False  # "it": a name only when there is nothing for it to refer to


@dataclass(frozen=True)
class Operator:
    """A comparison if it has `bounds` or a `rival`, else a ranking."""

    start: int
    end: int
    sign: int  # 1 for more, -1 for less, 0 for equal or between
    sense: str = ""  # "age", "speed", "merit": words whose sign depends on the relation
    bounds: tuple[Quantity, ...] = ()
    inclusive: bool = False
    rival: Mention | None = None  # "cheaper than the Alder 6"
    places: tuple[int, int] = (0, 1)  # "top three" is (0, 3), "second largest" (1, 2)
    negated: bool = False

    @property
    def ranks(self) -> bool:
        return not self.bounds and not self.rival


Part = Mention | Operator


def overlap(part: Part, other: Part) -> bool:
    return part.start < other.end and other.start < part.end


@dataclass(frozen=True)
class Parse:
    text: str
    mentions: tuple[Mention, ...] = ()
    operators: tuple[Operator, ...] = ()
    kinds: tuple[str, ...] = ()  # nouns for the records themselves: "films", "guitar"
    loose_negation: bool = False  # a "not" that governs no part
    loose_comparison: bool = False  # a "than" or a number that no part accounts for
    typed: bool = True  # false for a follow-up that was rewritten
    h_c: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32), compare=False)

    @cached_property
    def parts(self) -> list[Part]:
        return sorted((*self.mentions, *self.operators), key=lambda part: part.start)

    @cached_property
    def linked(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.nodes]

    @cached_property
    def unknown(self) -> list[Mention]:
        return [mention for mention in self.mentions if not mention.nodes]

    def quote(self, part: Part) -> str:
        return self.text[part.start : part.end]

    @cached_property
    def masked(self) -> tuple[str, list[tuple[int, int]]]:
        """The text with a mark for each linked name, and where each of `parts` lies in it.

        A name says nothing of what is asked about it, and "The Writer" would mislead.
        """
        text, spans, done = "", [], 0
        for part in self.parts:
            text += self.text[done : part.start]
            start = len(text)
            if isinstance(part, Mention) and part.nodes:
                text += RECORD_MARK if part.is_record else VALUE_MARK
            else:
                text += self.quote(part)
            spans.append((start, len(text)))
            done = part.end
        return text + self.text[done:], spans

    def around(self, probe: int) -> tuple[str, str]:
        """The masked text before and after part `probe - 1`; for 0, around a pronoun."""
        text, spans = self.masked
        pronoun = cues.PERSON.search(text) or cues.THING.search(text)
        start, end = spans[probe - 1] if probe else pronoun.span() if pronoun else (0, 0)
        owns = text[start:end].lower() in ("his", "its")
        return text[:start], "'s" * owns + text[end:]

    @cached_property
    def rest(self) -> str:
        """The text without its parts."""
        text = self.text
        for part in self.parts[::-1]:
            text = f"{text[: part.start]} {text[part.end :]}"
        return text

"""Text that remembers which of its pieces are names and operators."""

import re
from dataclasses import dataclass, field

Asked = tuple[str | None, str, bool]  # as in a query's `relations`


@dataclass
class Marked:
    text: str = ""
    names: list[tuple[int, int, str]] = field(default_factory=list)
    operators: list[tuple[int, int, str]] = field(default_factory=list)
    relations: list[Asked] = field(default_factory=list)

    @classmethod
    def tagged(cls, text: str, tag: str, *relations: Asked) -> "Marked":
        return cls(text, [(0, len(text), tag)], [], list(relations))

    def __add__(self, other: "Marked | str") -> "Marked":
        other = Marked(other) if isinstance(other, str) else other
        shift = len(self.text)
        names, operators = (
            [(start + shift, end + shift, label) for start, end, label in spans]
            for spans in (other.names, other.operators)
        )
        return Marked(
            self.text + other.text,
            self.names + names,
            self.operators + operators,
            self.relations + other.relations,
        )

    def __radd__(self, other: str) -> "Marked":
        return Marked(other) + self

    def refused(self) -> "Marked":
        names = [
            (start, end, "refused" if tag == "name" else tag) for start, end, tag in self.names
        ]
        return Marked(self.text, names, self.operators, self.relations)


class Unfit(Exception):
    """The frame needs something that this knowledge base or conversation lacks."""


def fill(frame: str, slots: dict, kinds: re.Pattern[str] | None = None) -> Marked:
    """A slot is a Marked, or a function that makes one. `kinds` finds the frame's own nouns."""
    result = Marked()
    for place, piece in enumerate(re.split(r"\{(\w+)\}", frame)):
        if place % 2 == 0:
            found = kinds.finditer(piece) if kinds else ()
            result += Marked(piece, [(*match.span(), "kind") for match in found])
        elif piece not in slots:
            raise Unfit
        else:
            filler = slots[piece]() if callable(slots[piece]) else slots[piece]
            if re.search(r"\b[Aa] $", result.text) and re.match("[aeio]", filler.text, re.I):
                result.text = result.text[:-1] + "n "
            result += filler
    return result

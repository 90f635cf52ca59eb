"""One sentence's worth of meaning, which the decoder words.

The decoder writes a template: words, `<slots>` that are filled from the knowledge, and `<0>`, `<1>`
where it points at an item. So a name or a number is never misspelt.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from kgchat.knowledge.parsing.acts import SMALL_TALK

MAX_ITEMS = 12
SLOTS = ("subject", "relation", "scope", "count", "extreme", "value", "why")
FORMS = (
    *("value", "values"),  # the <relation> of <subject> is, or are, the items
    "predicate",  # <subject> <relation> the items: "was directed by"
    "labelled",  # for a relation that fits no sentence
    "role",  # <subject> is <relation> the items: "the director of"
    "holders",  # the items <relation> <subject>: "were directed by"
    *("match", "matches"),  # the items meet <scope>
    "options",  # the values that <relation> takes
    *("count", "none", "partial"),  # partial: the list before it had <count> in all
    *("extreme", "extremes"),  # the items have the <extreme> <relation>
    *("yes", "no", "unlisted"),  # unlisted: no, as far as a list that may be partial goes
    "suggest",
    "which",
    *SMALL_TALK,
)
PLACEHOLDER = re.compile(rf"<({'|'.join(SLOTS)}|\d+)>")


class Item(NamedTuple):
    text: str
    relevance: float  # its r^f or r^e
    node: int


@dataclass(frozen=True)
class Statement:
    form: str
    slots: dict[str, str] = field(default_factory=dict)
    items: tuple[Item, ...] = ()
    optional: frozenset[str] = frozenset()  # slots that a reply may leave out, all together

    def filled(self, template: str) -> str:
        fillers = self._fillers()
        text = PLACEHOLDER.sub(lambda match: fillers.get(match[1], ""), template)
        if text.partition(" ")[0].islower() and text.partition(" ")[0].isalpha():
            text = text[0].upper() + text[1:]
        return re.sub(r"(?<=[^.][.。])[.。]$", "", text)  # after "Jr." or a whole sentence

    def template_of(self, reply: str) -> str:
        """The reply, with a placeholder for each filler that it holds."""
        names: dict[str, list[str]] = {}
        for name, text in self._fillers().items():
            names.setdefault(text.lower(), []).append(name)
        texts = "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True)))

        def placeholder(match: re.Match[str]) -> str:
            left = names.get(match[0].lower(), [""])
            return f"<{left.pop(0) if len(left) > 1 else left[0]}>"

        pattern = rf"(?<![A-Za-z\d])(?:{texts or '(?!)'})(?![A-Za-z\d])"
        return re.sub(pattern, placeholder, PLACEHOLDER.sub("", reply), flags=re.IGNORECASE)

    def pointed_at(self, template: str) -> list[Item]:
        numbers = (int(name) for name in PLACEHOLDER.findall(template) if name.isdigit())
        return [self.items[number] for number in numbers if number < len(self.items)]

    def _fillers(self) -> dict[str, str]:
        return {str(number): item.text for number, item in enumerate(self.items)} | self.slots

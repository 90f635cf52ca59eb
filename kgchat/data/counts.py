"""What became of a split's turns, and whether its size is the published one."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from kgchat.data.dialogue import Dialogue

WHOLE_SET = "the whole set"  # in place of a split's name, for a size published only as a total


class Size(NamedTuple):
    """None stands for a figure that was not published."""

    dialogues: int
    turns: int | None = None
    labelled_turns: int | None = None


@dataclass
class Counts:
    """A reader counts what it reads and leaves out. The rest is counted from what is written."""

    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # turns not written, by reason
    unlabelled: Counter[str] = field(default_factory=Counter)  # targets written with no label
    notes: Counter[str] = field(default_factory=Counter)  # anything else worth a count
    dialogues: int = 0
    written: int = 0
    labelled: int = 0

    def add(self, dialogue: Dialogue) -> None:
        self.dialogues += 1
        self.written += len(dialogue.messages)
        self.labelled += sum(m.evidence is not None or m.is_about_kb for m in dialogue.messages)

    @property
    def fates(self) -> dict[str, int]:
        """They add up to the turns read."""
        context = self.written - self.labelled - self.unlabelled.total()
        reasons = self.unlabelled + self.dropped
        return {"labelled": self.labelled, "context only": context, **reasons}

    def __str__(self) -> str:
        turns = f"{self.read:,} turns read = {listed(self.fates, ' + ')}"
        notes = f"; {listed(self.notes)}" if self.notes else ""
        return f"{self.dialogues:,} dialogues, {turns}{notes}"


def listed(counts: Mapping[str, int], separator: str = ", ") -> str:
    return separator.join(f"{number:,} {what}" for what, number in counts.items())


def differences(splits: Mapping[str, Counts], published: Mapping[str, Size]) -> Iterator[str]:
    for name, size in published.items():
        parts = splits.values() if name == WHOLE_SET else [splits[name]]
        found = map(sum, zip(*((p.dialogues, p.read, p.labelled) for p in parts), strict=True))
        for what, ours, theirs in zip(Size._fields, found, size, strict=True):
            if theirs not in (None, ours):
                yield f"{name} has {ours:,} {what.replace('_', ' ')}, not {theirs:,}"

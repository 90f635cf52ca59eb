"""What the readers of public data sets share: how each is described, and where it writes."""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

from pydantic import BaseModel

from kgchat.data.dialogue import Dialogue
from kgchat.data.sources import Files
from kgchat.knowledge.kb.cells import text_of
from kgchat.knowledge.kb.graph import Triple
from kgchat.progress import notice

Item = TypeVar("Item")


class Record(BaseModel, coerce_numbers_to_str=True):
    """A publisher's record. Ids may be numbers, and extra keys are ignored."""


class Output:
    """A data set being written, with counts for each split and for "kb"."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.written: list[str] = []
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def split(self, name: str, dialogues: Iterable[Dialogue]) -> None:
        number = 0
        with self._open(f"{name}.jsonl.gz") as lines:
            for number, dialogue in enumerate(dialogues, 1):
                dialogue.id = dialogue.id or f"{name}-{number}"
                print(dialogue.model_dump_json(exclude_defaults=True), file=lines)
        self.report(name, dialogues=number)

    def lines(self, file: str, records: Iterable[object]) -> None:
        with self._open(file) as lines:
            for record in records:
                print(json.dumps(record, ensure_ascii=False), file=lines)

    def text(self, file: str, text: str) -> None:
        with self._open(file) as stream:
            stream.write(text)

    def report(self, part: str, **totals: int) -> None:
        """Close a part's counts, with its totals in front."""
        counts = self.counts[part] = Counter(totals | self.counts[part])
        notice(f"{part}: " + ", ".join(f"{n:,} {what}" for what, n in counts.items()))

    def _open(self, file: str) -> IO[str]:
        self.written.append(file)
        path = self.folder / file
        if path.suffix == ".gz":
            return gzip.open(path, "wt", encoding="utf-8", compresslevel=1)
        return path.open("w", encoding="utf-8", newline="")


class KnownSet(NamedTuple):
    read: Callable[[Files, Output], None]
    files: tuple[str, ...]
    optional: tuple[str, ...] = ()
    part: str = ""  # where an archive has several parts with the same file names, the one read
    ignored: tuple[str, ...] = ()  # and the paths of the others
    url: str | None = None
    sha256: str | None = None
    page: str = ""  # where to get a set that has no `url`


def hold_out(items: Sequence[Item], share: float) -> tuple[list[Item], list[Item]]:
    """The rest, and at least one held out. Even spacing needs no seed and suits a sorted file."""
    size = max(1, round(share * len(items)))
    held = [len(items) * step // size - 1 for step in range(1, size + 1)]
    rest = sorted(set(range(len(items))).difference(held))
    return [items[index] for index in rest], [items[index] for index in held]


def triples(rows: Iterable[Sequence[str | None]], counts: Counter[str]) -> list[Triple]:
    """The whole rows, spelled as the KB reader will spell them."""
    whole = []
    for row in rows:
        parts = [text_of(part) for part in row]
        if len(parts) == 3 and all(parts):
            whole.append((parts[0], parts[1], parts[2]))
        else:
            counts["incomplete triples dropped"] += 1
    return whole


def distinct(facts: list[Triple], counts: Counter[str]) -> list[Triple]:
    kept = list(dict.fromkeys(facts))
    if len(kept) < len(facts):
        counts["repeated triples dropped"] += len(facts) - len(kept)
    return kept

"""What the readers of public data sets share: how each is described, and where it writes."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from io import TextIOWrapper
from pathlib import Path
from typing import IO, Literal, NamedTuple, TypeVar

from isal import igzip
from pydantic import BaseModel

from kgchat.data.counts import Counts, Size, listed
from kgchat.data.dialogue import Dialogue
from kgchat.data.sources import Files
from kgchat.knowledge.kb.cells import text_of
from kgchat.knowledge.kb.graph import Triple
from kgchat.progress import notice

Item = TypeVar("Item")


class Record(BaseModel, coerce_numbers_to_str=True):
    """A publisher's record. Ids may be numbers, and extra keys are ignored."""


class Output:
    """A data set being written, with counts for each split and for its KB."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.written: list[str] = []
        self.splits: defaultdict[str, Counts] = defaultdict(Counts)
        self.kb: Counter[str] = Counter()

    def split(self, name: str, dialogues: Iterable[Dialogue]) -> None:
        counts = self.splits[name]
        with self._open(f"{name}.jsonl.gz") as lines:
            for dialogue in dialogues:
                counts.add(dialogue)
                dialogue.id = dialogue.id or f"{name}-{counts.dialogues}"
                print(dialogue.model_dump_json(exclude_defaults=True), file=lines)
        notice(f"{name}: {counts}")

    def lines(self, file: str, records: Iterable[object]) -> None:
        with self._open(file) as lines:
            for record in records:
                print(json.dumps(record, ensure_ascii=False), file=lines)

    def text(self, file: str, text: str) -> None:
        with self._open(file) as stream:
            stream.write(text)

    def report_kb(self, **totals: int) -> None:
        self.kb = Counter(totals | self.kb)
        notice(f"kb: {listed(self.kb)}")

    def summary(self) -> dict[str, object]:
        """For the manifest."""
        splits = self.splits.items()
        return {
            "files": self.written,
            "turns": {name: {"read": counts.read, **counts.fates} for name, counts in splits},
            "counts": ({"kb": dict(self.kb)} if self.kb else {})
            | {name: {"dialogues": counts.dialogues, **counts.notes} for name, counts in splits},
        }

    def _open(self, file: str) -> IO[str]:
        self.written.append(file)
        path = self.folder / file
        if path.suffix == ".gz":
            # With no date in it, the same dialogues give the same bytes and so the same hash.
            packed = igzip.IGzipFile(path, "wb", compresslevel=1, mtime=0)
            return TextIOWrapper(packed, encoding="utf-8", newline="")
        return path.open("w", encoding="utf-8", newline="")


class KnownSet(NamedTuple):
    read: Callable[[Files, Output], None]
    files: tuple[str, ...]
    kind: Literal["colv", "nkd"]  # the model that its labels train
    optional: tuple[str, ...] = ()
    part: str = ""  # where an archive has several parts with the same file names, the one read
    ignored: tuple[str, ...] = ()  # and the paths of the others
    url: str | None = None
    sha256: str | None = None
    page: str = ""  # where to get a set that has no `url`
    published: Mapping[str, Size] | None = None  # by split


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

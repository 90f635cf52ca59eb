"""Data sets: folders of `SPLIT.jsonl[.gz]`, the user's own or preprocessed from official files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from kgchat.data.dialogue import Dialogue, Message, stream_dialogues
from kgchat.data.lines import read_lines
from kgchat.errors import KgchatError
from kgchat.knowledge.words import is_chinese
from kgchat.settings import read_yaml

MANIFEST = "dataset.yaml"  # only in folders that `preprocess` wrote
FORMAT = 1
NOT_SPLITS = ("kb", "mentions")


class Mentions(BaseModel, coerce_numbers_to_str=True):
    id: str
    entities: list[str]


@dataclass(frozen=True)
class DataSet:
    name: str
    folder: Path

    @classmethod
    def in_folder(cls, folder: Path, known: Iterable[str] = ()) -> Self:
        data_set = cls(folder.resolve().name, folder)
        if not data_set.splits:
            cause = "has no SPLIT.jsonl files" if folder.is_dir() else "is not a folder"
            names = "".join(f", or the name {name}" for name in known)
            raise KgchatError(f"{folder} {cause}. Give a folder with e.g. train.jsonl{names}.")
        if data_set.manifest.get("format", FORMAT) != FORMAT:
            raise KgchatError(f"{folder} was preprocessed by a newer kgchat. Upgrade kgchat.")
        return data_set

    @property
    def manifest(self) -> dict[str, Any]:
        return read_yaml(self.folder / MANIFEST) if (self.folder / MANIFEST).exists() else {}

    @property
    def official(self) -> bool:
        """Whether it was made from an archive with the publisher's checksum."""
        return bool(self.manifest.get("official"))

    @property
    def splits(self) -> dict[str, Path]:
        files = sorted([*self.folder.glob("*.jsonl.gz"), *self.folder.glob("*.jsonl")])
        named = {file.name.removesuffix(".gz").removesuffix(".jsonl"): file for file in files}
        return {
            name: file for name, file in named.items() if name not in NOT_SPLITS and name[0] != "."
        }

    @cached_property
    def sample(self) -> list[Message]:
        """Messages enough to show the data's language and labels."""
        split = "train" if "train" in self.splits else next(iter(self.splits))
        return [m for dialogue in islice(self.stream(split), 200) for m in dialogue.messages]

    @property
    def kind(self) -> str:
        """The model that its labels are for."""
        return "nkd" if any(message.is_about_kb for message in self.sample) else "colv"

    @property
    def language(self) -> str:
        return "zh" if is_chinese(" ".join(m.content or "" for m in self.sample)) else "en"

    @property
    def kb_file(self) -> Path | None:
        return next(iter(sorted(self.folder.glob("kb.*"))), None)

    @property
    def mentions(self) -> dict[str, list[str]]:
        """The entity ids of each training dialogue in order, where the folder lists them."""
        example = '{"id": "d1", "entities": ["m12", "m40"]}'
        return {
            line.id: line.entities
            for file in self._mentions_files
            for line in read_lines(file, Mentions, "a list of mentions", example)
        }

    @property
    def validation_splits(self) -> list[str]:
        return [split for split in self.splits if split.startswith("valid") or split == "dev"]

    @property
    def training_files(self) -> list[Path]:
        splits = [self.splits[s] for s in ("train", *self.validation_splits) if s in self.splits]
        return [*splits, *filter(None, [self.kb_file]), *self._mentions_files]

    @property
    def _mentions_files(self) -> list[Path]:
        return sorted(self.folder.glob("mentions.jsonl*"))

    def read(self, split: str) -> list[Dialogue]:
        return list(self.stream(split))

    def stream(self, split: str) -> Iterator[Dialogue]:
        if split not in self.splits:
            raise KgchatError(
                f"{self.name} has no split {split!r}. It has: {', '.join(self.splits)}."
            )
        return stream_dialogues(self.splits[split])

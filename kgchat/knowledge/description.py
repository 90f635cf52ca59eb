"""How users' documents were understood, for `kgchat inspect`."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from kgchat.knowledge.files import PoolFile, pool_files
from kgchat.knowledge.formats import format_of
from kgchat.knowledge.pool import Pool
from kgchat.progress import with_bar


@dataclass(frozen=True)
class DocumentDescription:
    path: str
    format: str
    encoding: str  # "" for PDF and Word
    notes: list[str]  # on what could not be read
    sentences: Pool


@dataclass(frozen=True)
class PoolDescription:
    files: list[DocumentDescription]
    left_out: dict[str, list[str]]  # of folders and globs, by reason


def describe(paths: Iterable[Path]) -> PoolDescription:
    files, folders = pool_files(paths)
    left_out: dict[str, list[str]] = {}
    for found in folders.values():
        for reason, skipped in found.skipped.items():
            left_out.setdefault(reason, []).extend(map(str, skipped))
    return PoolDescription([_file(file) for file in with_bar(files, "Reading")], left_out)


def _file(file: PoolFile) -> DocumentDescription:
    pool, notes, encoding = file.read()
    return DocumentDescription(str(file.path), format_of(file.path).name, encoding, notes, pool)

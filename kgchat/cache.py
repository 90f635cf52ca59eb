"""A cache of folders, each named by a digest of all that it was made from."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from functools import cache as remembered
from pathlib import Path
from typing import Literal

from kgchat.paths import PACKAGE, cache

Kind = Literal["graphs", "documents", "vectors", "kbs"]


def digest(parts: Iterable[bytes | str]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="replace") if isinstance(part, str) else part
        whole.update(len(data).to_bytes(8))
        whole.update(data)
    return whole.hexdigest()[:24]


def file_digest(path: Path) -> str:
    """Empty for a file that cannot be read: its reader has the better message."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


@remembered
def code_digest(*patterns: str) -> str:
    """Of kgchat's own source files, so that no entry outlives the code that made it."""
    return digest(path.read_bytes() for p in patterns for path in sorted(PACKAGE.glob(p)))


def cached_folder(kind: Kind, key: str, build: Callable[[Path], None]) -> Path:
    """`build` fills an empty folder, which gets its name only when it is whole.

    A second process waits for the first. What a killed one left is cleared by the next.
    """
    folder = cache() / kind / key
    if folder.is_dir():
        return folder
    from filelock import FileLock

    scratch = folder.with_suffix(".unfinished")
    cache().mkdir(parents=True, exist_ok=True)
    folder.parent.mkdir(mode=0o700, exist_ok=True)  # an index holds the user's text
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            build(scratch)
            scratch.rename(folder)
    return folder

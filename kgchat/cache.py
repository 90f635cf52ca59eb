"""A cache of folders, each named by a digest of all that it was made from."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from functools import cache as remembered
from pathlib import Path
from typing import Literal, TypeVar

from kgchat.errors import KgchatError
from kgchat.paths import PACKAGE, cache

Kind = Literal["graphs", "documents", "vectors", "kbs"]
Result = TypeVar("Result")
_ENTRY = re.compile(r"[\da-f]{24}(-[\da-f]{24})?(\.lock|\.unfinished)?")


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


def unchanged(digests: Mapping[Path, str], read: Callable[[], Result]) -> Result:
    """What is read must be what was hashed, or it would be stored under the wrong name."""
    result = read()
    for path, expected in digests.items():
        if file_digest(path) != expected:
            raise KgchatError(f"{path} changed while it was being read. Try again.")
    return result


def cached_folder(kind: Kind, key: str, build: Callable[[Path], None], place: str = "") -> Path:
    """`build` fills an empty folder, which gets its name only when it is whole.

    A second process waits for the first. What a killed one left is cleared by the next. With a
    `place`, the folder replaces earlier ones for that place.
    """
    folder = cache() / kind / (f"{place}-{key}" if place else key)
    try:
        if not folder.is_dir():
            _build_once(folder, build, place)
    except OSError as error:
        raise KgchatError(
            f"Cannot write to the cache, {cache()} ({error.strerror or error}). "
            "Set KGCHAT_CACHE to a folder that you can write to, with room."
        ) from error
    return folder


def _build_once(folder: Path, build: Callable[[Path], None], place: str) -> None:
    from filelock import FileLock

    scratch = folder.with_suffix(".unfinished")
    cache().mkdir(parents=True, exist_ok=True)
    folder.parent.mkdir(mode=0o700, exist_ok=True)  # an index holds the user's text
    with FileLock(folder.with_name(f"{place or folder.name}.lock")):
        if folder.is_dir():
            return
        for outdated in folder.parent.glob(f"{place}-*") if place else [scratch]:
            shutil.rmtree(outdated, ignore_errors=True)
        scratch.mkdir()
        try:
            build(scratch)
            scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def entries(kind: Kind) -> list[Path]:
    """Only what kgchat made: KGCHAT_CACHE may name a folder that holds other things."""
    return [path for path in (cache() / kind).glob("*") if _ENTRY.fullmatch(path.name)]


def damaged(path: Path, error: Exception) -> KgchatError:
    cause = str(error).partition("\n")[0][:120]
    return KgchatError(
        f"Cannot use {path} ({cause}). Run `kgchat cache --clear`, or set KGCHAT_CACHE to a "
        "folder that you can write to, with room."
    )

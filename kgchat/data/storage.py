"""Replacing a data set's files, so that a failure or a kill at any moment leaves a whole set.

New files are written in INCOMING. The old ones then move to PREVIOUS, and the new ones into the
folder, the manifest last. While the manifest is still in INCOMING, `recover` undoes every move.
The folder itself stays, since it may be a mount point, or hold files of the user's.
"""

import errno
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kgchat.data.datasets import MANIFEST
from kgchat.errors import KgchatError
from kgchat.paths import home
from kgchat.progress import notice
from kgchat.settings import read_yaml

INCOMING, PREVIOUS = ".kgchat-incoming", ".kgchat-previous"


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """One process at a time. The lock is kept in kgchat's home, so it litters no user's folder."""
    name = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    lock = FileLock(home() / "locks" / name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        notice(f"Waiting for another kgchat to finish with {what}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def room_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise KgchatError(
            f"The disk of {folder} is full, and no data set was changed. Free some space, or "
            "choose another disk with --out or KGCHAT_HOME."
        ) from None


@contextmanager
def replacing_set(folder: Path) -> Iterator[Path]:
    """Yield where to write the new files, and a manifest that lists them. Needs the lock."""
    _settle(folder)
    is_new = not folder.exists()
    if not is_new and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise KgchatError(f"{folder} holds other files. Give --out a new or empty folder.")
    with room_in(folder):
        try:
            (folder / INCOMING).mkdir(parents=True)
            yield folder / INCOMING
            _move_in(folder)
        finally:
            _settle(folder)
            if is_new:
                with suppress(OSError):  # it is empty only after a failure
                    folder.rmdir()


def recover(folder: Path) -> None:
    """Make the set whole, if a process was killed while it moved files."""
    if (folder / PREVIOUS).exists():
        with locked(folder, str(folder)):
            _settle(folder)


def _move_in(folder: Path) -> None:
    new = _files_of(folder / INCOMING)
    for name in new:
        with (folder / INCOMING / name).open("rb+") as stream:
            os.fsync(stream.fileno())  # some disks say only now that they are full
    # All that an earlier run wrote goes, lest its KB or splits pass for the new set's.
    outgoing = set(new)
    with suppress(KgchatError):  # a damaged manifest is one reason to preprocess again
        outgoing.update(_files_of(folder))
    (folder / PREVIOUS).mkdir()
    for path in sorted(folder.iterdir()):
        if path.name in outgoing:
            path.replace(folder / PREVIOUS / path.name)
    for name in new:
        (folder / INCOMING / name).replace(folder / name)


def _settle(folder: Path) -> None:
    """Undo an unfinished move, and clear up. It may itself be killed, and run again."""
    incoming, previous = folder / INCOMING, folder / PREVIOUS
    if previous.exists() and (incoming / MANIFEST).exists():
        waiting = {path.name for path in incoming.iterdir()}
        moved = set(_files_of(incoming)) - waiting
        for path in sorted(folder.iterdir()):
            if path.name in moved:
                path.replace(incoming / path.name)
        for path in sorted(previous.iterdir()):
            path.replace(folder / path.name)
    for leftover in (previous, incoming):
        if leftover.exists():
            shutil.rmtree(leftover)


def _files_of(folder: Path) -> list[str]:
    return [*(read_yaml(folder / MANIFEST).get("files") or []), MANIFEST]

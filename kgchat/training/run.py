"""One training run, from its first file to its last.

Its folder is a checkpoint from the first validation on. Beside the checkpoint it holds
`training.yaml`, the curves and, until it finishes, `state/`. Nothing here imports torch, so a run
is on record, and can be resumed, from its first second.
"""

import os
import shlex
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from kgchat.errors import KgchatError
from kgchat.progress import notice
from kgchat.runtime.checkpoint import STATE_FOLDER, is_unfinished
from kgchat.training.processes import gathered, on_main, stop_all
from kgchat.training.record import (
    LOCK_FILE,
    METRICS_FILE,
    RECORD_FILE,
    RunRecord,
    is_free,
    last_run,
    remember_run,
)
from kgchat.training.store import scratch_in

LEFTOVERS = (".*.[0-9]*", ".tmp*")  # of `replacing`, and of safetensors' own writer


def train(record: RunRecord, folder: Path) -> None:
    """Run what `record` describes, going on from any state that `folder` holds."""
    try:
        with ExitStack() as held, scratch_in(folder):
            on_main(lambda: held.enter_context(_occupied(record, folder)))
            if not all(gathered(all(map(Path.exists, [folder / RECORD_FILE, *record.data_sets])))):
                stop_all(
                    f"Some machine cannot see {folder} or the data. Put them on a file system "
                    "that all the machines share."
                )
            from kgchat.training.fitting import fit

            fit(record, folder)
    except KeyboardInterrupt:
        command = shlex.join(map(str, ["kgchat", "train", *record.data_sets, "--out", folder]))
        notice(f"Interrupted. Go on with: {command} --resume", "yellow")
        raise
    except (OSError, SafetensorError, sqlite3.OperationalError) as error:
        raise KgchatError(
            f"Cannot write the run in {folder} ({error}). Its last saved state is whole: check "
            "the disk's free space, then repeat the command with --resume."
        ) from None


@contextmanager
def _occupied(record: RunRecord, folder: Path) -> Iterator[None]:
    """Start the run or take it up, and mark it as finished if the block ends well."""
    with _locked(folder):
        is_new, previous = is_free(folder), last_run()
        # The plan was made before the lock, so another trainer may have come and gone.
        if not is_new and not (is_unfinished(folder) and RunRecord.load(folder).is_like(record)):
            raise KgchatError(f"{folder} is in use. Give --out a new folder.")
        (folder / STATE_FOLDER).mkdir(exist_ok=True)
        for pattern in LEFTOVERS:
            for leftover in [*folder.glob(pattern), *folder.glob(f"{STATE_FOLDER}/{pattern}")]:
                leftover.unlink()
        record.save(folder)
        remember_run(folder)
        try:
            yield
        except KgchatError:
            if is_new and not (folder / METRICS_FILE).exists():
                _empty(folder)  # nothing was trained, so the command can be given again
                remember_run(previous or folder)
            raise
        # In one step: with part of its state gone, a run would train some stage again.
        shutil.rmtree((folder / STATE_FOLDER).rename(folder / f".{STATE_FOLDER}-{os.getpid()}"))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise KgchatError(
            f"Another kgchat is training in {folder}. Stop it, or give --out a new folder."
        ) from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                (folder / LOCK_FILE).unlink()


def _empty(folder: Path) -> None:
    shutil.rmtree(folder / STATE_FOLDER)
    for file in folder.iterdir():
        if file.is_file() and file.name != LOCK_FILE:
            file.unlink()

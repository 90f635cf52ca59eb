"""A cap on memory for the native libraries, which cannot say beforehand what a file unpacks to."""

import faulthandler
import os
import pickle
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

from kgchat.errors import KgchatError

MAX_MEGABYTES = 1_000
Result = TypeVar("Result")


def capped(read: Callable[[], Result], source: object, fix: str) -> Result:
    """Runs in a child process, since they end the process when they are refused memory."""
    if sys.platform != "linux":  # no other system enforces the cap
        return read()
    receiving, sending = os.pipe()
    if not (child := os.fork()):
        _send(read, sending)
    os.close(sending)
    try:
        with os.fdopen(receiving, "rb") as pipe:
            result, error = pickle.load(pipe)
    except (EOFError, pickle.UnpicklingError):
        raise KgchatError(
            f"{source} takes over {MAX_MEGABYTES:,} MB of memory to read, or is damaged. {fix}"
        ) from None
    finally:
        os.kill(child, signal.SIGKILL)  # after Ctrl-C it is still reading
        os.waitpid(child, 0)
    if error:
        raise error
    return result


def _send(read: Callable[[], object], pipe: int) -> NoReturn:
    try:
        _set_cap()
        try:
            outcome: tuple[object, Exception | None] = read(), None
        except MemoryError:
            raise
        except Exception as error:
            outcome = None, error
        with os.fdopen(pipe, "wb") as file:
            pickle.dump(outcome, file)
    finally:
        os._exit(0)


def _set_cap() -> None:
    import resource

    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    cap, (before, hard) = held + MAX_MEGABYTES * 1_000_000, resource.getrlimit(resource.RLIMIT_AS)
    if before == resource.RLIM_INFINITY or cap < before:
        resource.setrlimit(resource.RLIMIT_AS, (cap, hard))
    # The parent says what happened, so leave no core file and no last words.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)

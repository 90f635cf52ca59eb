"""A cap on memory for the native libraries, which cannot say beforehand what a file unpacks to."""

import faulthandler
import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import msgspec

from kgchat.errors import KgchatError

MAX_MEGABYTES = 1_000
Result = TypeVar("Result")


def capped(read: Callable[[], Result], shape: Any, source: object, fix: str) -> Result:
    """Runs in a child process, since they end the process when they are refused memory.

    `shape` is the result's type, by which it is read back.
    """
    if sys.platform != "linux":  # no other system enforces the cap
        return read()
    receiving, sending = os.pipe()
    if not (child := os.fork()):
        _send(read, sending)
    os.close(sending)
    try:
        with os.fdopen(receiving, "rb") as pipe:
            result, refusal = json.load(pipe)
    except json.JSONDecodeError:
        raise KgchatError(
            f"{source} takes over {MAX_MEGABYTES:,} MB of memory to read, or is damaged. {fix}"
        ) from None
    finally:
        os.kill(child, signal.SIGKILL)  # after Ctrl-C it is still reading
        os.waitpid(child, 0)
    if refusal:
        raise KgchatError(refusal)
    return msgspec.convert(result, shape)


def _send(read: Callable[[], object], pipe: int) -> NoReturn:
    try:
        _set_cap()
        try:
            outcome = msgspec.to_builtins(read()), ""
        except KgchatError as error:
            outcome = None, str(error)
        with os.fdopen(pipe, "w") as file:
            file.write(json.dumps(outcome))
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

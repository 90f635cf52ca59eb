"""The processes that `accelerate launch` starts. A plain `kgchat train` is the only one.

All of them run the same code, and must call these functions in the same order.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any, NoReturn, TypeVar

from kgchat.errors import KgchatError
from kgchat.progress import stderr

Value = TypeVar("Value")

LONGEST_WAIT = timedelta(hours=12)  # the others wait while the main process downloads a data set


@cache
def accelerator() -> Any:
    if not {"ACCELERATE_MIXED_PRECISION", "WORLD_SIZE"} & os.environ.keys():
        return None
    from accelerate import Accelerator, InitProcessGroupKwargs

    from kgchat.runtime.torch_backend import best_device

    # Unless accelerate is told of the CPU, each process there takes itself for the only one.
    cpu = best_device().type == "cpu"
    group = InitProcessGroupKwargs(backend="gloo" if cpu else None, timeout=LONGEST_WAIT)
    return Accelerator(cpu=cpu, kwargs_handlers=[group])


def process_count() -> int:
    return accelerator().num_processes if accelerator() else 1


def rank() -> int:
    """0 for the main process."""
    return accelerator().process_index if accelerator() else 0


def gathered(value: Value) -> list[Value]:
    """Every process's value, by rank."""
    if process_count() == 1:
        return [value]
    from accelerate.utils import gather_object

    return list(gather_object([value]))


def on_main(action: Callable[[], Value]) -> Value:
    """Only the main process acts. The others wait, and then get its result or stop with it."""
    try:
        result = None if rank() else action()
    except Exception:
        gathered((False, None))
        raise
    succeeded, result = gathered((True, result))[0]
    if not succeeded:
        raise SystemExit(1)
    return result  # type: ignore[return-value]


def stop_all(message: str) -> NoReturn:
    """For an error that every process has met, so that it is told once."""
    raise SystemExit(1) if rank() else KgchatError(message)


@contextmanager
def all_processes() -> Iterator[None]:
    """Only the main process prints. An error that is another's own is printed after the block."""
    stderr.quiet = bool(rank())
    try:
        yield
    finally:
        stderr.quiet = False
    if accelerator():
        accelerator().end_training()

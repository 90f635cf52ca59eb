"""Progress and notices. They go to stderr, so that stdout holds results alone."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from threading import current_thread, main_thread
from typing import Any, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track
from rich.text import Text

Item = TypeVar("Item")

SECONDS_TO_ESTIMATE = 10

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), *range(0x202A, 0x202F)], " ")


def new_console(**options: Any) -> Console:
    """Under NO_COLOR, Rich alone would keep bold and dim."""
    return Console(color_system=None if os.environ.get("NO_COLOR") else "auto", **options)


stderr = new_console(stderr=True)


def literal(text: str, style: str = "") -> Text:
    """Text that is neither markup nor a terminal escape. Its length is unchanged."""
    return Text(text.translate(_CONTROLS), style)


def notice(message: str, style: str = "dim") -> None:
    stderr.print(literal(message, style), soft_wrap=True)


def with_bar(items: Sequence[Item], description: str, shown: bool = True) -> Iterator[Item]:
    tracked: Iterable[Item] = items
    if shown and stderr.is_terminal and current_thread() is main_thread():
        tracked = track(items, escape(description), console=stderr, transient=True)
    yield from tracked


def with_estimate(items: Sequence[Item], description: str) -> Iterator[Item]:
    """A bar and, if the job turns out long, one line that reaches a log file too."""
    start, told = time.monotonic(), False
    for done, item in enumerate(with_bar(items, description)):
        if not told and done and (spent := time.monotonic() - start) > SECONDS_TO_ESTIMATE:
            notice(f"{description}: about {duration(spent / done * (len(items) - done))} left")
            told = True
        yield item


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"

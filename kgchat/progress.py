"""Progress and notices. They go to stderr, so that stdout holds results alone."""

from collections.abc import Iterable, Iterator, Sequence
from threading import current_thread, main_thread
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track
from rich.text import Text

Item = TypeVar("Item")

stderr = Console(stderr=True)
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), *range(0x202A, 0x202F)], " ")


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

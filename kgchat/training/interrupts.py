"""Ctrl-C, and a scheduler's SIGTERM, held back until the state can be saved."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, current_thread, main_thread


@contextmanager
def deferred_interrupts() -> Iterator[Event]:
    """Yield an event that the first signal sets. A second Ctrl-C interrupts at once."""
    asked = Event()

    def note(number: int, _frame: object) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    handlers = {number: signal.signal(number, note) for number in numbers}
    try:
        yield asked
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

"""Holding back Ctrl-C until training is at a point where it can be saved."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def defer_interrupts() -> Iterator[Callable[[], bool]]:
    """Yield a function that tells whether a stop was asked for. A second Ctrl-C interrupts at once."""
    asked: set[int] = set()

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in asked:
            raise KeyboardInterrupt
        asked.add(number)

    # Only the signals that would raise KeyboardInterrupt: a program's own handlers stay.
    numbers = [kind for kind in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(kind) is signal.default_int_handler]
    numbers *= threading.current_thread() is threading.main_thread()
    for number in numbers:
        signal.signal(number, note)
    try:
        yield lambda: bool(asked)
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
    if asked:
        raise KeyboardInterrupt

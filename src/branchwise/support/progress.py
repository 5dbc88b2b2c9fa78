"""Telling the user how far a long step has come."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("branchwise")

_SECONDS_BETWEEN_LINES = 30


class Deadline:
    """The moment by which training must end. Without a limit it never comes."""

    def __init__(self, seconds: float | None = None) -> None:
        self._end = math.inf if seconds is None else time.monotonic() + seconds

    def seconds_left(self) -> float:
        return self._end - time.monotonic()


def format_duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the fraction done. A terminal gets a bar, and a log a line now and then."""
    if sys.stderr and sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=1)
            yield lambda done: bar.update(task, completed=done)
        return
    started = shown = time.monotonic()

    def report(done: float) -> None:
        nonlocal shown
        if 0 < done < 1 and (now := time.monotonic()) - shown > _SECONDS_BETWEEN_LINES:
            shown = now
            log.info("%s: %.0f%%, %s left", title, 100 * done, format_duration((now - started) * (1 / done - 1)))

    yield report


@contextmanager
def logging_from(level: int) -> Iterator[None]:
    """Without the lower messages of work that is only a step in something else."""
    before = log.level
    log.setLevel(max(before, level))
    try:
        yield
    finally:
        log.setLevel(before)

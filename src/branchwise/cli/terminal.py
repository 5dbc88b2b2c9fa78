"""Printing for people. Whatever users wrote is shown, never obeyed by the terminal."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from branchwise.io.cells import escape_controls
from branchwise.support.progress import log


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        title = {logging.WARNING: "note: ", logging.ERROR: "error: "}.get(record.levelno, "")
        # sys.stderr is looked up each time, because a progress bar replaces it to keep itself at the bottom.
        print(add_title(title, escape_controls(record.getMessage())), file=sys.stderr, flush=True)


@contextmanager
def log_to_standard_error() -> Iterator[None]:
    handler, level = _StandardError(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)


def add_title(title: str, text: str) -> str:
    return title + text.replace("\n", "\n" + " " * len(title))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(escape_controls(line))
    sys.stdout.flush()


def print_json(value: Any) -> None:
    print_lines([json.dumps(value, ensure_ascii=False, indent=2)])

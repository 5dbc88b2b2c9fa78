"""Printing for people. Whatever users wrote is shown, never obeyed by the terminal."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from branchwise.support.progress import log
from branchwise.support.spelling import escape_controls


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


def print_result(result: Any, as_json: bool, format_lines: Callable[[Any], Iterable[str]]) -> None:
    print_lines([json.dumps(result, ensure_ascii=False, indent=2)] if as_json else format_lines(result))

"""Cutting a stream into pieces that keep memory bounded."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

WINDOW_ROWS = 2048

_WINDOW_CHARACTERS = 1 << 22


def split_into_windows(items: Iterable[T], text_of: Callable[[T], str], rows: int = WINDOW_ROWS) -> Iterator[list[T]]:
    window, characters = [], 0
    for item in items:
        window.append(item)
        characters += len(text_of(item))
        if len(window) == rows or characters > _WINDOW_CHARACTERS:
            yield window
            window, characters = [], 0
    if window:
        yield window

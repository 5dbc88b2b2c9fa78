"""The exceptions that Branchwise raises on purpose, and the phrases that their messages share."""

import difflib
from collections.abc import Iterable, Sequence

from branchwise.support.spelling import fold_spelling


class InputError(ValueError):
    """The data, options or model folder are wrong. The message gives the cause and the remedy."""


class Unavailable(InputError):
    """One model cannot be built here, though another may be."""


class ServiceError(RuntimeError):
    """Another program, such as a language model's server, has failed."""


def quote(value: object, limit: int = 80) -> str:
    """A user's value in quotes, cut to a length that fits in a message."""
    text = str(value)
    return f'"{text}"' if len(text) <= limit else f'"{text[:limit]}..."'


def format_list(values: Sequence[object], limit: int = 10) -> str:
    """The first few values, and how many more there are."""
    shown = ", ".join(map(str, values[:limit]))
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


def format_count(number: int, noun: str) -> str:
    """A number and its noun: "1 row", "2,000 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely misspells, if any is close."""
    by_folded = {fold_spelling(choice): choice for choice in choices}
    close = difflib.get_close_matches(fold_spelling(word), by_folded, n=1)
    return by_folded[close[0]] if close else None

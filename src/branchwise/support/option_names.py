"""How a message names an option: as a flag on the command line, and as an argument in Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_AS_FLAGS = ContextVar("as_flags", default=False)
_IRREGULAR_FLAGS = {
    "text_columns": "--text",
    "label_columns": "--label",
    "group_column": "--group",
    "taxonomy_columns": "--taxonomy-column",
    "settings": "--set",
    "output": "-o",
}


@contextmanager
def spelled_as_flags(wanted: bool = True) -> Iterator[None]:
    token = _AS_FLAGS.set(wanted)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


def spell(option: str, value: str | bool | None = None) -> str:
    """`--path-sep '|'` or `path_sep="|"`. The value True marks a flag that takes none."""
    if not _AS_FLAGS.get():
        return option if value is None else f"{option}=True" if value is True else f'{option}="{value}"'
    flag = _IRREGULAR_FLAGS.get(option, "--" + option.replace("_", "-"))
    if not isinstance(value, str):
        return flag
    return f"{flag} {value}" if value.replace("-", "").isalnum() else f"{flag} '{value}'"


def spell_pair(option: str, key: str, value: object) -> str:
    """`--set epochs=3` or `settings={"epochs": 3}`."""
    if _AS_FLAGS.get():
        return f"{spell(option)} {key}={str(value).lower() if isinstance(value, bool) else value}"
    return f"{option}={ {key: value}!r}".replace("'", '"')


def spell_command(name: str) -> str:
    return f"`branchwise {name}`" if _AS_FLAGS.get() else f"`branchwise.{name}`"

"""The names of the columns that Branchwise adds to a user's table, which never replace the user's own."""

from collections.abc import Callable, Iterable, Sequence

from branchwise.support.errors import format_list, quote
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

PREFIX = "branchwise_"


def choose_prefix(table_name: str, added: Sequence[str], is_taken: Callable[[str], bool]) -> str:
    """Empty if all the `added` names are free, or else `PREFIX` as often as it takes."""
    prefix = ""
    while any(is_taken(prefix + name) for name in added):
        prefix += PREFIX
    if prefix:
        taken = format_list([quote(name) for name in added if is_taken(name)])
        log.warning("%s already has %s, so the added names start with %s.", table_name, taken, prefix)
    return prefix


def latest_name(name: str, columns: Iterable[str]) -> str:
    """What the column that was last added under `name` is called."""
    present = set(map(fold_spelling, columns))
    while fold_spelling(PREFIX + name) in present:
        name = PREFIX + name
    return name

"""Labels as they are written in cells, before a taxonomy says what they mean."""

from collections.abc import Sequence
from typing import Any

from branchwise.io.cells import cell_text, is_sequence


class Levels(tuple[str, ...]):
    """One path, already divided into its levels."""

    __slots__ = ()


class LabelList(tuple[str | Levels, ...]):
    """A list in one cell: paths, ids or bare names."""

    __slots__ = ()


WrittenLabel = str | Levels | LabelList


def to_written_label(value: Any) -> WrittenLabel:
    """A tuple is one path. A list is several, and a list inside it is one path."""
    if isinstance(value, tuple):
        return Levels(map(cell_text, value))
    if is_sequence(value):
        return LabelList(Levels(map(cell_text, item)) if is_sequence(item) else cell_text(item) for item in value)
    return cell_text(value)


def label_in(cells: Sequence[Any]) -> WrittenLabel:
    """One label column holds a whole label, and several hold a level each."""
    return to_written_label(cells[0] if len(cells) == 1 else tuple(cells))

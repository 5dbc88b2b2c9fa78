"""Where rows come from, as messages name it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from branchwise.support.errors import format_count, format_list


@dataclass(frozen=True)
class Origin:
    """`unit` is what the number of a row counts."""

    name: str
    unit: str = "line"

    def at(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"

    def lines(self, lines: Sequence[int], count: int | None = None, limit: int = 10) -> str:
        """`count` is the whole number, when `lines` holds only the first."""
        more = "" if count is None or count <= len(lines) else f" and more, {format_count(count, self.unit)} in all"
        return f"{self.name}, {self.unit}{'s' * (len(lines) > 1)} {format_list(lines, limit)}{more}"


Places = Mapping[Origin, Sequence[int]]  # the lines of some rows, by their table


def format_places(places: Places, limit: int = 10) -> str:
    return "; ".join(origin.lines(lines, limit=limit) for origin, lines in places.items() if lines)

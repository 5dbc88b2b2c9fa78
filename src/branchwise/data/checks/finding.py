"""One thing that a check found."""

from dataclasses import dataclass, replace
from typing import Any

from branchwise.io.tables.origin import Places, format_places


@dataclass(frozen=True)
class Finding:
    """`train` prints the serious ones."""

    kind: str
    serious: bool
    message: str
    remedy: str
    places: Places

    def __str__(self) -> str:
        place = f"\nAt {format_places(self.places)}." if any(self.places.values()) else ""
        return f"{self.message}{place}\n{self.remedy}"

    def to_dicts(self) -> list[dict[str, Any]]:
        """One for each table that it is about."""
        described = {"kind": self.kind, "serious": self.serious, "message": self.message, "remedy": self.remedy}
        return [
            described | {"file": origin.name, "lines": list(lines), "text": str(replace(self, places={origin: lines}))}
            for origin, lines in self.places.items()
        ]

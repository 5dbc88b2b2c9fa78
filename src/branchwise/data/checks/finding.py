"""One thing that a check found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from branchwise.data.entries import Origin


@dataclass(frozen=True)
class Finding:
    """`train` prints the serious ones."""

    kind: str
    serious: bool
    message: str
    remedy: str
    origin: Origin
    lines: Sequence[int] = ()

    def __str__(self) -> str:
        place = f"\nAt {self.origin.lines(self.lines)}." if self.lines else ""
        return f"{self.message}{place}\n{self.remedy}"

    def to_dict(self) -> dict[str, Any]:
        described = {"kind": self.kind, "serious": self.serious, "message": self.message, "remedy": self.remedy}
        return described | {"file": self.origin.name, "lines": list(self.lines)}

"""How to read examples from a table."""

from dataclasses import dataclass, replace
from typing import Any

from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell

DEFAULT_MULTI_SEP = "|"


@dataclass(frozen=True)
class DataOptions:
    """The options that a model remembers. `multi_sep` is None when the user did not give one."""

    text: tuple[str, ...] = ("text",)
    label: tuple[str, ...] = ("label",)
    group: str | None = None
    path_sep: str = ">"
    multi_sep: str | None = None
    inner_labels: str = "final"
    taxonomy_given: bool = False

    def __post_init__(self) -> None:
        if self.inner_labels not in {"final", "partial"}:
            raise InputError(f"{spell('inner_labels')} cannot be {quote(self.inner_labels)}. Choose final or partial.")
        if not self.path_sep:
            raise InputError(f"{spell('path_sep')} cannot be empty. Give the mark between levels, such as '>'.")
        if self.multi_sep and self.multi_sep.strip() == self.path_sep.strip():
            raise InputError(
                f"{spell('path_sep')} and {spell('multi_sep')} are both {quote(self.path_sep)}. Make them differ."
            )

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "DataOptions":
        return replace(cls(**stored), text=tuple(stored["text"]), label=tuple(stored["label"]))

    @property
    def partial(self) -> bool:
        return self.inner_labels == "partial"

    @property
    def between_levels(self) -> str:
        return self.path_sep.strip() or self.path_sep

    @property
    def between_paths(self) -> str:
        """Empty when cells are never split into several paths."""
        if self.multi_sep is None:
            return "" if DEFAULT_MULTI_SEP in self.path_sep else DEFAULT_MULTI_SEP
        return self.multi_sep.strip() or self.multi_sep

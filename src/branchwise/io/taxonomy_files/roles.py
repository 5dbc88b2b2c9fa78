"""Which column of a taxonomy table holds what, by the words in the headers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from branchwise.io.tables.table import RequiredColumns, column_list, column_number
from branchwise.support.errors import InputError, format_list, quote
from branchwise.support.option_names import spell, spell_pair
from branchwise.support.spelling import fold_spelling

_ID_WORDS = {"id", "code"}
# A header has the first role that it has a word of: "parent id" is a parent, and "code title" a name.
_WORDS = {
    "parent": {"parent", "parents"},
    "path": {"path"},
    "description": {"description", "definition"},
    "name": {"name", "title", "label"},
    "id": _ID_WORDS,
    "examples": {"examples", "synonyms", "keywords"},
}
_TIER = re.compile(r"(?:tier|level)[ _]?(\d+)(?:[ _]name)?")


@dataclass(frozen=True)
class Roles:
    """`named` holds the columns that the user chose, by role."""

    named: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for role in self.named.keys() - _WORDS:
            raise InputError(
                f"{spell('taxonomy_columns')} has no role {quote(role)}. Choose among: {', '.join(_WORDS)}."
            )

    def fits(self, columns: Sequence[str]) -> bool:
        by_role = self._candidates(columns) if self._wanted.fits(columns) else {}
        alone = any(
            fold_spelling(columns[number]) == role or role in self.named
            for role in ("path", "name")
            for number in by_role.get(role, ())
        )
        return (
            len(by_role.keys() - {"examples"}) > 1
            or alone
            or (len(tier_columns(columns)) > 1 and self._wanted.fits(columns))
        )

    def missing(self, name: str, columns: Sequence[str]) -> InputError:
        if not self._wanted.fits(columns):
            return self._wanted.missing(name, columns)
        return InputError(
            f"{name} is not recognised as a taxonomy table. Its columns are: {column_list(columns)}.\n"
            f"Name them with {spell_pair('taxonomy_columns', 'id', 'COL')}, and likewise parent, name or path."
        )

    def numbers(self, name: str, columns: Sequence[str]) -> dict[str, int]:
        by_role = self._candidates(columns, name)
        for role, numbers in by_role.items():
            bare = [number for number in numbers if _words(columns[number]) <= _WORDS[role]]
            coded = [number for number in numbers if role == "parent" and _words(columns[number]) & _ID_WORDS]
            by_role[role] = coded or bare or numbers
            if len(by_role[role]) > 1 and role != "examples":
                raise InputError(
                    f"{name} has several columns that could be the {role}: "
                    f"{format_list([quote(columns[number]) for number in numbers])}. "
                    f"Choose with {spell_pair('taxonomy_columns', role, 'COL')}."
                )
        return {role: numbers[0] for role, numbers in by_role.items()}

    @property
    def _wanted(self) -> RequiredColumns:
        return RequiredColumns({"taxonomy_columns": list(self.named.values())})

    def _candidates(self, columns: Sequence[str], name: str = "The taxonomy") -> dict[str, list[int]]:
        by_role = {role: [column_number(name, columns, column)] for role, column in self.named.items()}
        taken = {numbers[0] for numbers in by_role.values()} | set(tier_columns(columns))
        for number, column in enumerate(columns):
            role = next((role for role, words in _WORDS.items() if words & _words(column)), None)
            if role and role not in self.named and number not in taken:
                by_role.setdefault(role, []).append(number)
        return by_role


def tier_columns(columns: Sequence[str]) -> list[int]:
    tiers = [
        (int(match[1]), number)
        for number, column in enumerate(columns)
        if (match := _TIER.fullmatch(fold_spelling(column)))
    ]
    return [number for _, number in sorted(tiers)]


def _words(header: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", fold_spelling(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))))

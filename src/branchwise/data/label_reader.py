"""Labels as people write them, turned into paths."""

from typing import NamedTuple

from branchwise.data.options import DataOptions
from branchwise.data.written_labels import LabelList, Levels, WrittenLabel
from branchwise.labels.node_finder import NodeFinder
from branchwise.labels.taxonomy import NodePath, Taxonomy, format_path
from branchwise.support.errors import InputError, quote
from branchwise.support.spelling import tidy

_REMEMBERED = 50_000


class ParsedLabel(NamedTuple):
    """A label's paths. Those in `unknown` are in `paths` too."""

    paths: tuple[NodePath, ...]
    unknown: tuple[NodePath, ...] = ()


class LabelReader:
    """Without a taxonomy, paths come back as they are written."""

    def __init__(self, options: DataOptions, taxonomy: Taxonomy | None) -> None:
        self.options, self.finder = options, NodeFinder(taxonomy) if taxonomy else None
        self._readings: dict[tuple[type, WrittenLabel], ParsedLabel] = {}

    def read(self, label: WrittenLabel, place: str) -> ParsedLabel:
        key = (type(label), label)
        if key not in self._readings:
            if len(self._readings) > _REMEMBERED:
                self._readings.clear()
            try:
                self._readings[key] = self._reading(label)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
        return self._readings[key]

    def _reading(self, label: WrittenLabel) -> ParsedLabel:
        written = self.split_paths(label)
        if self.finder is None:
            return ParsedLabel(tuple(written))
        bare = (
            isinstance(label, LabelList)
            and all(isinstance(item, str) for item in label)
            and set(map(len, written)) == {1}
        )
        paths: list[NodePath] = []
        unknown: list[NodePath] = []
        for path in written:
            node, rest = ((), path) if bare else self.finder.known_part(path)
            matches = self._by_one_word(self.finder, path[0], bare, not rest) if len(path) == 1 else []
            matches = matches or ([] if rest else [node])
            if (
                not matches
                and isinstance(label, str)
                and (whole := self._by_one_word(self.finder, label, False, False))
            ):
                return ParsedLabel(tuple(whole))  # a name with a separator in it
            paths += matches or [node + rest]
            unknown += [] if matches else [node + rest]
        return ParsedLabel(tuple(paths), tuple(unknown))

    def _by_one_word(self, finder: NodeFinder, word: str, bare: bool, is_path: bool) -> list[NodePath]:
        by_name = bare or (self.options.taxonomy_given and not is_path)
        return finder.by_id(word) or (finder.by_name(word) if by_name else [])

    def split_paths(self, label: WrittenLabel) -> list[NodePath]:
        """Its paths as they are written."""
        return [path for path in map(_trim_path, self._cut(label)) if path]

    def read_each_path(self, label: WrittenLabel, place: str) -> list[ParsedLabel]:
        """A reading for each of its paths. One has several paths when its concept has several parents."""
        whole, written = self.read(label, place), self.split_paths(label)
        return [whole] if len(written) == 1 else [self.read(Levels(path), place) for path in written]

    def _cut(self, label: WrittenLabel) -> list[NodePath]:
        if isinstance(label, Levels):
            return [tuple(label)]
        if isinstance(label, str):
            label = LabelList(label.split(self.options.between_paths) if self.options.between_paths else [label])
        return [tuple(item.split(self.options.between_levels) if isinstance(item, str) else item) for item in label]


def _trim_path(path: NodePath) -> NodePath:
    """Without the empty levels at its end."""
    names = [name.strip() if tidy(name) else "" for name in path]
    while names and not names[-1]:
        names.pop()
    if "" in names:
        raise InputError(
            f"level {names.index('') + 1} of the label {quote(format_path(tuple(names)))} is empty, but a lower one "
            "is not. Fill it in, or remove the separator before it."
        )
    return tuple(names)

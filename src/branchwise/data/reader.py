"""The way in for data, from a file or from Python objects, under the options that every command shares."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeGuard

from branchwise.data.corpus import Corpus, read_windows
from branchwise.data.dataset import Dataset, build_dataset
from branchwise.data.label_reader import LabelReader
from branchwise.data.options import DataOptions
from branchwise.data.provenance import DECIDED_BY, SAMPLED_FOR
from branchwise.io.added_columns import latest_name
from branchwise.io.cells import join_columns
from branchwise.io.tables.objects import frame_table, labelled_table
from branchwise.io.tables.opening import open_columns
from branchwise.io.tables.table import GROUP, LABEL, TEXT, Source, Table
from branchwise.labels.taxonomy import Taxonomy, deepest
from branchwise.support.errors import InputError, format_count
from branchwise.support.option_names import spell
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class DataReader:
    """The options as the user gave them: None leaves the default, or what the model remembers.

    Data is a file, a DataFrame or records with the label columns, or texts whose labels are given apart.
    """

    text_columns: str | Sequence[str] | None = None
    label_columns: str | Sequence[str] | None = None
    group_column: str | None = None
    taxonomy: FilePath | Taxonomy | None = None
    taxonomy_columns: Mapping[str, str] | None = None
    path_sep: str | None = None
    multi_sep: str | None = None
    inner_labels: str | None = None
    skip_unknown: bool = False
    encoding: str | None = None
    sheet: str | None = None

    def options(self, remembered: DataOptions | None = None) -> DataOptions:
        given: dict[str, Any] = {name: getattr(self, name) for name in ("path_sep", "multi_sep", "inner_labels")}
        given["group"] = self.group_column
        for name, columns in (("text", self.text_columns), ("label", self.label_columns)):
            given[name] = ((columns,) if isinstance(columns, str) else tuple(columns)) if columns else None
        return replace(
            remembered or DataOptions(), **{name: value for name, value in given.items() if value is not None}
        )

    def read_taxonomy(self, options: DataOptions, sheet: str | None = None) -> Taxonomy | None:
        if isinstance(self.taxonomy, Taxonomy | None):
            return self.taxonomy
        if not is_file_path(self.taxonomy):
            raise InputError("taxonomy must be the path of a file, or a model's taxonomy.")
        from branchwise.io.taxonomy_files.opening import read_taxonomy

        return read_taxonomy(
            Source(Path(self.taxonomy), self.encoding, sheet), self.taxonomy_columns, options.between_levels
        )

    def open(
        self,
        data: Any,
        labels: Any,
        options: DataOptions,
        groups: Any = None,
        name: str = "data",
        labelled: bool = True,
    ) -> Table:
        """Unless it must be `labelled`, the table may lack the label columns, or be one text per line."""
        if labels is not None:
            return _with_provenance(labelled_table(data, labels, groups, options.text, name, (DECIDED_BY, SAMPLED_FOR)))
        if groups is not None:
            raise InputError("groups goes with labels that are given apart. Name a table's column with group_column.")
        columns = {
            TEXT: options.text,
            LABEL: options.label * labelled,
            GROUP: (options.group,) if options.group else (),
        }
        return _with_provenance(self.open_table(data, columns, name, not labelled).with_roles({LABEL: options.label}))

    def open_table(self, data: Any, columns: Mapping[str, Sequence[str]], name: str, or_plain: bool = False) -> Table:
        if is_file_path(data):
            return open_columns(Source(Path(data), self.encoding, self.sheet), columns, or_plain=or_plain)
        return frame_table(data, columns, name)

    def read_dataset(
        self, data: Any, labels: Any, groups: Any, valid: Any, options: DataOptions, earlier: Taxonomy | None = None
    ) -> Dataset:
        """`data` may be a list of tables. `valid` is a table, or a pair of texts and labels."""
        if (
            isinstance(valid, tuple | list)
            and not is_pair(valid)
            and not all(isinstance(row, Mapping) for row in valid)
        ):
            raise InputError("valid must be a pair: (texts, labels).")
        taxonomy = self.read_taxonomy(options)
        held_out = None if valid is None else self.open(*as_pair(valid), options, name="valid")
        if data is None and labels is None:
            if taxonomy is None and earlier is None:
                raise InputError(
                    f"Give labelled rows, or a {spell('taxonomy')} to start from its names and descriptions."
                )
            tables = []
        elif labels is None and _is_list_of_tables(data):
            names = [f"data {number}" for number in range(1, len(data) + 1)]
            tables = [self.open(table, None, options, groups, name) for table, name in zip(data, names, strict=True)]
            files = Counter(Path(table).resolve() for table in data if is_file_path(table))
            if twice := [file for file, times in files.items() if times > 1]:
                raise InputError(f"{twice[0].name} is given twice. Name each file once.")
        else:
            tables = [self.open(data, labels, options, groups)]
        return build_dataset(tables, held_out, options, taxonomy, earlier)

    def read_texts(self, data: Any, options: DataOptions, name: str) -> list[str]:
        """The texts that are not empty. A label column is ignored."""
        table = self.open(data, None, replace(options, group=None), name=name, labelled=False)
        texts = [text for _, cells in table.rows_with_texts() if (text := join_columns(cells)).strip()]
        if not texts:
            raise InputError(f"{table.origin.name} has no row with a text. Check {spell('text_columns')}.")
        return texts

    def read_labelled(
        self, table: Table, options: DataOptions, known: Taxonomy, *, to_prove: bool = False
    ) -> Iterator[Corpus]:
        """The rows that have a real label, a few at a time. They must be a fair sample if they are `to_prove` a rate.

        Labels are looked up in the given taxonomy, or else in the `known` one.
        """
        taxonomy = self.read_taxonomy(options)
        reader = LabelReader(replace(options, taxonomy_given=True) if taxonomy else options, taxonomy or known)
        left_out, first_lines, any_kept = Counter[str](), defaultdict[str, list[int]](list), False
        for corpus in read_windows(table):
            parsed = [reader.read(written, corpus.place(row)) for row, written in enumerate(corpus.written_labels)]
            kept = []
            for row, label in enumerate(parsed):
                if not label.paths:
                    reason = "without a label"
                elif not corpus.is_real[row]:
                    reason = "that a model labelled"
                elif to_prove and not corpus.can_prove[row]:
                    reason = "picked because a model was unsure, which is no fair sample"
                elif self.skip_unknown and label.unknown:
                    reason = "with a label outside the taxonomy"
                else:
                    kept.append(row)
                    continue
                left_out[reason] += 1
                first_lines[reason] += [corpus.lines[row]] * (left_out[reason] <= 10)
            any_kept |= bool(kept)
            yield replace(corpus, labels=[deepest(label.paths) for label in parsed]).subset(kept)
        for reason, rows in left_out.items():
            lines = table.origin.lines(first_lines[reason], rows)
            log.warning("Left out %s %s: %s.", format_count(rows, "row"), reason, lines)
        if not any_kept:
            raise InputError(f"{table.origin.name} has no labelled rows that can be used. Check the label column.")


def is_file_path(data: Any) -> TypeGuard[FilePath]:
    return isinstance(data, str | os.PathLike)


def is_pair(data: Any) -> bool:
    return isinstance(data, tuple | list) and len(data) == 2 and not isinstance(data[0], str | Mapping)


def as_pair(data: Any) -> tuple[Any, Any]:
    """Texts and labels, or a table and None."""
    return (data[0], data[1]) if is_pair(data) else (data, None)


def _is_list_of_tables(data: Any) -> bool:
    return (
        isinstance(data, list | tuple)
        and bool(data)
        and all(is_file_path(item) or hasattr(item, "columns") for item in data)
    )


def _with_provenance(table: Table) -> Table:
    """A spreadsheet's "Decided By" counts too: overlooked, a model's labels would pass for real ones."""
    roles = {}
    for name in (DECIDED_BY, SAMPLED_FOR):
        alike = [
            column for column in table.columns if re.sub("[ _-]", "", fold_spelling(column)) == name.replace("_", "")
        ]
        roles[name] = table.with_roles({name: [latest_name(name, table.columns)]}).roles[name] or list(
            map(table.columns.index, alike[:1])
        )
    return replace(table, roles={**table.roles, **roles})

"""The options that every command that reads data shares."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from branchwise.bundle.folder import Bundle
from branchwise.data.options import DataOptions
from branchwise.io.tables.table import Source
from branchwise.support.errors import InputError, quote

if TYPE_CHECKING:
    from branchwise.data.dataset import Dataset
    from branchwise.io.writers.destination import Destination
    from branchwise.labels.taxonomy import Taxonomy
    from branchwise.prediction.evaluate import Example


def _option(name: str, metavar: str, explanation: str) -> Any:
    return Option(name, metavar=metavar, help=explanation, show_default=False)


DataArgument = Annotated[Path, Argument(help="CSV, TSV, JSON, JSON Lines, xlsx, xls, ods or Parquet.")]
ModelArgument = Annotated[Path, Argument(help="The folder that train wrote.")]
JsonFlag = Annotated[bool, Option("--json", help="Print the result as JSON.")]
MaxError = Annotated[
    float | None, _option("--max-error", "0.05", "Answer in full, in part or not at all, to keep this error rate.")
]
OutputOption = Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The folder to write.")]
OverwriteFlag = Annotated[bool, Option("--overwrite", help="Replace an earlier model.")]
TableOutput = Annotated[Path, Option("-o", "--output", metavar="FILE", help=".csv, .tsv, .jsonl, .parquet or .xlsx.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace an existing output file.")]
ValidOption = Annotated[Path | None, _option("--valid", "FILE", "Held-out rows, instead of a share of DATA.")]
EncodingOption = Annotated[str | None, _option("--encoding", "E", "Of a text file.  [default: UTF-8]")]
SheetOption = Annotated[str | None, _option("--sheet", "NAME", "Of a workbook.  [default: the first]")]
PathSepOption = Annotated[str | None, _option("--path-sep", "S", "Between the levels in a cell.  [default: >]")]
TaxonomyColumns = Annotated[
    list[str] | None,
    _option("--taxonomy-column", "ROLE=COL", "Name a taxonomy table's id, parent, name, path or description column."),
]


@dataclass(frozen=True)
class DataFlags:
    """As the user gave them: None leaves the default, or what the model remembers."""

    text: Annotated[list[str] | None, _option("--text", "COL", "Repeat for several columns.  [default: text]")] = None
    label: Annotated[
        list[str] | None, _option("--label", "COL", "A path or an id; repeat for a column per level.  [default: label]")
    ] = None
    taxonomy: Annotated[Path | None, _option("--taxonomy", "FILE", "The official tree.  [default: from labels]")] = None
    taxonomy_column: TaxonomyColumns = None
    group: Annotated[str | None, _option("--group", "COL", "Rows that share a value stay in one split.")] = None
    path_sep: PathSepOption = None
    multi_sep: Annotated[str | None, _option("--multi-sep", "S", "Between the paths in a cell.  [default: |]")] = None
    inner_labels: Annotated[
        str | None,
        _option("--inner-labels", "final|partial", 'partial: an inner node means "below here".  [default: final]'),
    ] = None
    skip_unknown: Annotated[bool, Option("--skip-unknown", help="Leave out labels outside the taxonomy.")] = False
    encoding: EncodingOption = None
    sheet: SheetOption = None

    def options(self, remembered: DataOptions) -> DataOptions:
        given: dict[str, Any] = {"text": self.text and tuple(self.text), "label": self.label and tuple(self.label)}
        given |= {name: getattr(self, name) for name in ("group", "path_sep", "multi_sep", "inner_labels")}
        return replace(remembered, **{name: value for name, value in given.items() if value is not None})

    def source(self, path: Path) -> Source:
        return Source(path, self.encoding, self.sheet)

    def destination(self, output: Path, overwrite: bool, data: Path, *inputs: Path | None) -> "Destination":
        """Never one of the inputs."""
        from branchwise.io.writers.destination import Destination

        for source in filter(None, (self.taxonomy, *inputs)):
            Destination.checked(output, None, True, source)
        return Destination.checked(output, None, overwrite, data)

    def given_taxonomy(self, options: DataOptions) -> "Taxonomy | None":
        from branchwise.io.taxonomy_files.opening import read_taxonomy

        if self.taxonomy is None:
            return None
        columns = pairs("--taxonomy-column", self.taxonomy_column)
        return read_taxonomy(Source(self.taxonomy, self.encoding), columns, options.between_levels)

    def dataset(self, data: Path, valid: Path | None, start: "Bundle | None" = None) -> "Dataset":
        from branchwise.data.dataset import build_dataset
        from branchwise.data.entries import read_entries

        options = self.options(start.options if start else DataOptions())
        taxonomy, earlier = self.given_taxonomy(options), start.decider.space.taxonomy if start else None
        held_out = read_entries(self.source(valid), options) if valid else None
        return build_dataset(read_entries(self.source(data), options), held_out, options, taxonomy, earlier)

    def examples(self, parts: "Bundle", data: Path) -> "Iterator[Example]":
        """The labelled rows, read as the model remembers unless these flags say otherwise."""
        from branchwise.data.entries import read_entries
        from branchwise.prediction.evaluate import labelled

        options = self.options(parts.options)
        taxonomy, entries = self.given_taxonomy(options), read_entries(self.source(data), options)
        return labelled(replace(parts, options=options), entries, taxonomy, self.skip_unknown)


def with_data_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of `DataFlags` in place of the command's parameter `flags`."""
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "flags"]
    shared = list(inspect.signature(DataFlags).parameters.values())

    @wraps(command)
    def wrapper(**values: Any) -> None:
        command(DataFlags(**{parameter.name: values.pop(parameter.name) for parameter in shared}), **values)

    wrapper.__dict__["__signature__"] = inspect.Signature(own + shared)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return wrapper


def pairs(option: str, written: Sequence[str] | None) -> dict[str, str]:
    found = {}
    for item in written or ():
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"{option} {quote(item)} has no value. Write it as {option} {item}=VALUE.")
        found[key.strip()] = value.strip()
    return found

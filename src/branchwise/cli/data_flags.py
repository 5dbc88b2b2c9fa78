"""The options that every command that reads data shares."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from branchwise.support.errors import InputError, quote


def _option(name: str, metavar: str, explanation: str) -> Any:
    return Option(name, metavar=metavar, help=explanation, show_default=False)


DataArgument = Annotated[Path, Argument(help="CSV, TSV, JSON, JSON Lines, xlsx, xls, ods or Parquet.")]
SeveralData = Annotated[
    list[Path], Argument(help="One or more tables: CSV, TSV, JSON, JSON Lines, xlsx, xls, ods or Parquet.")
]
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
    _option(
        "--taxonomy-column",
        "ROLE=COL",
        "Name a taxonomy table's id, parent, name, path, description or examples column.",
    ),
]


@dataclass(frozen=True)
class DataFlags:
    """The fields of `DataReader`, as flags."""

    text_columns: Annotated[
        list[str] | None, _option("--text", "COL", "Repeat for several columns.  [default: text]")
    ] = None
    label_columns: Annotated[
        list[str] | None, _option("--label", "COL", "A path or an id; repeat for a column per level.  [default: label]")
    ] = None
    taxonomy: Annotated[Path | None, _option("--taxonomy", "FILE", "The official tree.  [default: from labels]")] = None
    taxonomy_columns: TaxonomyColumns = None
    group_column: Annotated[str | None, _option("--group", "COL", "Rows that share a value stay in one split.")] = None
    path_sep: PathSepOption = None
    multi_sep: Annotated[str | None, _option("--multi-sep", "S", "Between the paths in a cell.  [default: |]")] = None
    inner_labels: Annotated[
        str | None,
        _option("--inner-labels", "final|partial", 'partial: an inner node means "below here".  [default: final]'),
    ] = None
    skip_unknown: Annotated[bool, Option("--skip-unknown", help="Leave out labels outside the taxonomy.")] = False
    encoding: EncodingOption = None
    sheet: SheetOption = None


def with_data_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of `DataFlags` in place of the command's parameter `reading`."""
    specific = [
        parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "reading"
    ]
    shared = list(inspect.signature(DataFlags).parameters.values())

    @wraps(command)
    def wrapper(**values: Any) -> None:
        reading = {parameter.name: values.pop(parameter.name) for parameter in shared}
        reading["taxonomy_columns"] = parse_pairs("--taxonomy-column", reading["taxonomy_columns"])
        command(reading, **values)

    wrapper.__dict__["__signature__"] = inspect.Signature(specific + shared)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in specific + shared}
    return wrapper


def parse_pairs(option: str, written: Sequence[str] | None) -> dict[str, str]:
    values = {}
    for item in written or ():
        key, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"{option} {quote(item)} has no value. Write it as {option} {item}=VALUE.")
        values[key.strip()] = value.strip()
    return values

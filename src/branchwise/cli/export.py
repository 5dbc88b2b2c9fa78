"""`branchwise export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import branchwise
from branchwise.cli.data_flags import JsonFlag, ModelArgument, with_data_flags
from branchwise.cli.terminal import print_result
from branchwise.support.errors import InputError, format_count


@with_data_flags
def export(
    reading: dict[str, Any],
    model: ModelArgument,
    output: Annotated[Path, Option("-o", "--output", metavar="OUT", help="The folder, or checkpoint, to write.")],
    to: Annotated[str, Option(metavar="onnx|checkpoint", help="An ONNX model needs no torch.")] = "onnx",
    int8: Annotated[bool, Option("--int8", help="Smaller and faster, and a little less exact.")] = False,
    check: Annotated[Path | None, Option(metavar="DATA", help="Compare on these rows; labels are optional.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a model in a form that predicts faster, or as a DB-BHCN checkpoint."""
    if as_json and to == "checkpoint":
        raise InputError("--json is for --to onnx. Leave it out.")
    exported = branchwise.export(model, output, to=to, int8=int8, check=check, overwrite=overwrite, **reading)
    if to == "onnx":
        sizes = [sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) for folder in (model, output)]
        figures = {
            "model": str(output),
            **exported.manifest["export"],
            "bytes": sizes,
            "promise_rows": exported.proof_rows,
        }
        print_result(figures, as_json, _format_export)


def _format_export(figures: dict[str, Any]) -> Iterator[str]:
    rows = format_count(figures["rows"], "row" if figures["checked_on"] == "data" else "node name")
    yield f"On {rows}, {figures['same_answers']:.1%} of the answers are the same."
    yield f"The largest gap in a probability is {figures['largest_gap']:.2g}."
    pairs = {
        "size, MiB": [f"{size / 2**20:,.1f}" for size in figures["bytes"]],
        "rows/s": [f"{speed:,}" for speed in figures["rows_per_second"]],
        "path accuracy": [f"{rate:.1%}" for rate in figures.get("path_accuracy", ())],
        "micro-F1": [f"{rate:.1%}" for rate in figures.get("micro_f1", ())],
    }
    yield f"\n{'':<14}{'original':>10}{'exported':>10}"
    yield from (f"{name:<14}{pair[0]:>10}{pair[1]:>10}" for name, pair in pairs.items() if pair)

"""`branchwise export`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from branchwise.bundle.folder import Bundle
from branchwise.cli.data_flags import DataFlags, JsonFlag, ModelArgument, with_data_flags
from branchwise.cli.terminal import print_json, print_lines
from branchwise.support.atomic import check_new_file
from branchwise.support.errors import InputError, format_count, quote
from branchwise.support.progress import log

if TYPE_CHECKING:
    from branchwise.prediction.evaluate import Example


@with_data_flags
def export(
    flags: DataFlags,
    model: ModelArgument,
    output: Annotated[Path, Option("-o", "--output", metavar="OUT", help="The folder, or checkpoint, to write.")],
    to: Annotated[str, Option(metavar="onnx|checkpoint", help="An ONNX model needs no torch.")] = "onnx",
    int8: Annotated[bool, Option("--int8", help="Smaller and faster, and a little less exact.")] = False,
    check: Annotated[Path | None, Option(metavar="DATA", help="Compare on these rows; labels are optional.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a model in a form that predicts faster, or as a DB-BHCN checkpoint."""
    from branchwise.bundle.folder import check_target, load_model, save_model

    if to not in {"onnx", "checkpoint"}:
        raise InputError(f"--to cannot be {quote(to)}. Choose onnx or checkpoint.")
    if to == "checkpoint":
        if int8 or check or as_json:
            raise InputError("--int8, --check and --json are for --to onnx. Leave them out.")
        check_new_file(output, overwrite, model)
        from branchwise.exporting.checkpoint_writer import write_checkpoint

        write_checkpoint(load_model(model, "cpu"), output)
        log.info("Wrote the checkpoint to %s.", output)
        return
    if output.resolve() == model.resolve():
        raise InputError(f"An export cannot be trained or exported again, so keep {model}. Choose another -o.")
    check_target(output, overwrite)
    from branchwise.exporting.onnx_model import exported

    parts = load_model(model, "cpu")
    new = exported(parts, int8, _rows(flags, parts, check) if check else [])
    save_model(new, output, overwrite)
    sizes = [sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) for folder in (model, output)]
    figures = new.training["export"] | {"bytes": sizes, "promise_rows": len(new.control.promise)}
    log.info("Saved the model in %s.", output)
    if as_json:
        print_json({"model": str(output), **figures})
    else:
        print_lines(_lines(figures))


def _rows(flags: DataFlags, parts: "Bundle", data: Path) -> "list[Example]":
    from branchwise.data.entries import join_columns, text_parts
    from branchwise.io.tables.opening import open_table
    from branchwise.io.tables.table import RequiredColumns
    from branchwise.prediction.evaluate import Example

    options, source = flags.options(parts.options), flags.source(data)
    if source.is_stdin:
        raise InputError("--check needs a file. Save the rows first.")
    table = open_table(source, RequiredColumns([("--text", column) for column in options.text]), or_plain=True)
    if flags.label or RequiredColumns([("--label", column) for column in options.label]).fits(table.columns):
        return list(flags.examples(parts, data))
    return [Example(join_columns(cells), (), "") for _, cells in text_parts(table, options.text)]


def _lines(figures: dict[str, Any]) -> Iterator[str]:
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

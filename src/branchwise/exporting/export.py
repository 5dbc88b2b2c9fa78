"""`branchwise.export`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import check_target
from branchwise.data.corpus import Corpus, concatenate, read_windows
from branchwise.data.reader import DataReader, FilePath, as_pair, is_file_path
from branchwise.io.tables.table import LABEL, Source
from branchwise.prediction.classifier import Classifier, bundle_of
from branchwise.support.atomic import check_new_file
from branchwise.support.errors import InputError, quote
from branchwise.support.option_names import spell
from branchwise.support.progress import log


def export(
    model: Classifier | FilePath,
    output: FilePath | None = None,
    *,
    to: str = "onnx",
    int8: bool = False,
    check: Any = None,
    overwrite: bool = False,
    **reading: Any,
) -> Classifier:
    """The model in a form that needs no torch, saved if there is an `output`; or, as it is, once it is a checkpoint.

    `check` is texts, a table or a pair (texts, labels) on which the two are compared. The result's
    `manifest["export"]` has the comparison.
    """
    if to not in {"onnx", "checkpoint"}:
        raise InputError(f"{spell('to')} cannot be {quote(to)}. Choose onnx or checkpoint.")
    if to == "checkpoint":
        if int8 or check is not None:
            raise InputError(f"{spell('int8')} and {spell('check')} are for {spell('to', 'onnx')}. Leave them out.")
        if not output:
            raise InputError("A checkpoint is a file. Name it with output.")
        check_new_file(Path(output), overwrite, model)
        from branchwise.exporting.checkpoint_writer import write_checkpoint  # imports torch

        write_checkpoint(bundle := bundle_of(model, "cpu"), Path(output))
        log.info("Wrote the checkpoint to %s.", output)
        return Classifier(bundle)
    if output:
        if is_file_path(model) and Path(output).resolve() == Path(model).resolve():
            raise InputError(
                f"An export cannot be trained or exported again, so keep {model}. Choose another {spell('output')}."
            )
        check_target(Path(output), overwrite)
    from branchwise.exporting.onnx_model import export_to_onnx  # imports torch

    bundle = bundle_of(model, "cpu")
    reader = DataReader(**reading)
    rows = Corpus([]) if check is None else _read_check(reader, bundle, check)
    exported = Classifier(export_to_onnx(bundle, int8, rows, reader.options(bundle.options)))
    if output:
        exported.save(output, overwrite=overwrite)
        log.info("Saved the model in %s.", output)
    return exported


def _read_check(reader: DataReader, bundle: Bundle, check: Any) -> Corpus:
    if is_file_path(check) and Source(Path(check)).is_stdin:
        raise InputError(f"{spell('check')} needs a file. Save the rows first.")
    options = reader.options(bundle.options)
    table = reader.open(*as_pair(check), replace(options, group=None), name="check", labelled=False)
    if not (reader.label_columns or table.roles[LABEL]):
        return concatenate(read_windows(table))
    table = reader.open(*as_pair(check), options, name="check")
    return concatenate(reader.read_labelled(table, options, bundle.taxonomy))

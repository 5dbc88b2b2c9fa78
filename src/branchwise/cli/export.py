"""`branchwise export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from branchwise.atomic import check_new_file
from branchwise.cli.data_flags import ModelArgument
from branchwise.errors import InputError, quoted
from branchwise.progress import log


def export(
    model: ModelArgument,
    output: Annotated[Path, Option("-o", "--output", metavar="OUT", help="What to write.")],
    to: Annotated[str, Option(metavar="checkpoint", help="The form.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
) -> None:
    """Write a model in another form."""
    from branchwise.storage import load_model

    if to != "checkpoint":
        raise InputError(f"--to cannot be {quoted(to)}. Choose checkpoint.")
    check_new_file(output, overwrite, model)
    from branchwise.export.checkpoint_writer import write_checkpoint

    write_checkpoint(load_model(model, "cpu"), output)
    log.info("Wrote the checkpoint to %s.", output)

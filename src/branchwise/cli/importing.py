"""`branchwise import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from branchwise.cli.data_flags import OutputOption, OverwriteFlag
from branchwise.support.progress import log


def import_checkpoint(
    checkpoint: Annotated[Path, Argument(help="A DB-BHCN checkpoint, from export or from KTT.")],
    output: OutputOption,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="The DistilBERT, or its folder, that gives the tokenizer.")
    ] = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Make a model folder from a DB-BHCN checkpoint."""
    from branchwise.bundle.folder import check_target

    check_target(output, overwrite)
    from branchwise.exporting.checkpoint_reader import from_checkpoint

    from_checkpoint(checkpoint, encoder=encoder, device="cpu").save(output, overwrite=overwrite)
    log.info("Saved the model in %s.", output)

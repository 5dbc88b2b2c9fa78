"""`branchwise import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import branchwise
from branchwise.cli.data_flags import OutputOption, OverwriteFlag


def import_checkpoint(
    checkpoint: Annotated[Path, Argument(help="A DB-BHCN checkpoint, from export or from KTT.")],
    output: OutputOption,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="The DistilBERT, or its folder, that gives the tokenizer.")
    ] = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Make a model folder from a DB-BHCN checkpoint."""
    branchwise.from_checkpoint(checkpoint, encoder=encoder, device="cpu", output=output, overwrite=overwrite)

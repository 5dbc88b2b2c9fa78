"""`branchwise map`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import branchwise
from branchwise.cli.data_flags import OverwriteFile, TableOutput, with_data_flags


@with_data_flags
def map_taxonomies(
    reading: dict[str, Any],
    old: Annotated[Path, Argument(help="The taxonomy that the labels have now.")],
    new: Annotated[Path, Argument(help="The taxonomy that they should have.")],
    output: TableOutput,
    examples: Annotated[Path | None, Option(metavar="DATA", help="Rows with labels from OLD.")] = None,
    top_k: Annotated[int, Option(metavar="K", min=1, help="Also give the next K - 1 alternatives.")] = 3,
    overwrite: OverwriteFile = False,
) -> None:
    """Propose a new node for each old one, as a mapping to review and then to give to migrate."""
    branchwise.map_taxonomies(old, new, examples=examples, top_k=top_k, output=output, overwrite=overwrite, **reading)

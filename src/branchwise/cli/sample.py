"""`branchwise sample`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import branchwise
from branchwise.cli.data_flags import DataArgument, OverwriteFile, TableOutput, with_data_flags


@with_data_flags
def sample(
    reading: dict[str, Any],
    data: DataArgument,
    output: TableOutput,
    rows: Annotated[
        int | None, Option(metavar="N", min=1, help="How many to draw.  [default: 1000, or 100 for learning]")
    ] = None,
    purpose: Annotated[
        str, Option(metavar="proof|learning", help="A blind random sample, or the rows that teach --model most.")
    ] = "proof",
    model: Annotated[Path | None, Option("--model", metavar="MODEL", help="The model that the rows are for.")] = None,
    max_error: Annotated[float | None, Option(metavar="0.05", help="Draw as many rows as this rate needs.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the draw.")] = 0,
    overwrite: OverwriteFile = False,
) -> None:
    """Draw rows to label, to prove or check an error rate, or to improve a model."""
    branchwise.sample(
        data,
        rows=rows,
        purpose=purpose,
        model=model,
        max_error=max_error,
        seed=seed,
        output=output,
        overwrite=overwrite,
        **reading,
    )

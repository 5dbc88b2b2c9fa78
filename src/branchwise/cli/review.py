"""`branchwise review`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from branchwise.cli.data_flags import DataArgument, with_data_flags


@with_data_flags
def review(
    reading: dict[str, Any],
    model: Annotated[Path, Argument(help="The folder that train wrote or, for a mapping, the new taxonomy.")],
    data: DataArgument,
    max_error: Annotated[
        float | None, Option(metavar="0.05", help="Only rows that are not complete at this rate.")
    ] = None,
    examples: Annotated[Path | None, Option(metavar="FILE", help="Labelled rows, to show similar ones.")] = None,
    store: Annotated[Path | None, Option(metavar="FILE", help="Keeps the decisions.  [default: DATA.review]")] = None,
    export: Annotated[Path | None, Option(metavar="FILE", help="Write every row with its label, and stop.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export.")] = False,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8001,
) -> None:
    """Decide rows in a local page, the least sure first."""
    from branchwise.data.reader import DataReader
    from branchwise.serving import review

    review.review(
        model,
        data,
        DataReader(**reading),
        max_error=max_error,
        examples=examples,
        store=store,
        export=export,
        overwrite=overwrite,
        port=port,
    )

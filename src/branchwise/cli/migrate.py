"""`branchwise migrate`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import branchwise
from branchwise.cli.data_flags import DataArgument, OverwriteFile, TableOutput, with_data_flags
from branchwise.cli.terminal import print_lines
from branchwise.io.added_columns import latest_name

_MEANINGS = {"same": "", "moved": "renamed or merged", "guessed": "split: review these", "unmapped": "no successor"}


@with_data_flags
def migrate(
    reading: dict[str, Any],
    data: DataArgument,
    output: TableOutput,
    mapping: Annotated[Path, Option(metavar="FILE", help="The table from old nodes to new ones.")],
    old: Annotated[str, Option(metavar="COL", help="The mapping's column of old nodes.")] = "old",
    new: Annotated[str, Option(metavar="COL", help="The mapping's column of new nodes.")] = "new",
    old_taxonomy: Annotated[Path | None, Option(metavar="FILE", help="For labels that are paths.")] = None,
    overwrite: OverwriteFile = False,
) -> None:
    """Relabel rows for a new edition of the taxonomy, which --taxonomy gives."""
    records = branchwise.migrate(
        data,
        mapping=mapping,
        old=old,
        new=new,
        old_taxonomy=old_taxonomy,
        output=output,
        overwrite=overwrite,
        **reading,
    )
    if str(output) != "-":
        column = latest_name("migration", records[0] if records else ())
        counts = Counter(record[column] for record in records)
        meanings = _MEANINGS | ({"": ""} if counts[""] else {})
        print_lines(f"{kind or 'no label':<9}{counts[kind]:>10,}  {text}".rstrip() for kind, text in meanings.items())

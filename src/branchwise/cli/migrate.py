"""`branchwise migrate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from branchwise.cli.data_flags import DataArgument, DataFlags, OverwriteFile, TableOutput, with_data_flags
from branchwise.cli.terminal import print_lines
from branchwise.data.options import DataOptions
from branchwise.io.tables.table import Source
from branchwise.support.errors import InputError, format_count
from branchwise.support.progress import log

_MEANINGS = {"moved": "renamed or merged", "guessed": "split: review these", "unmapped": "no successor"}


@with_data_flags
def migrate(
    flags: DataFlags,
    data: DataArgument,
    output: TableOutput,
    mapping: Annotated[Path, Option(metavar="FILE", help="The table from old nodes to new ones.")],
    old: Annotated[str, Option(metavar="COL", help="The mapping's column of old nodes.")] = "old",
    new: Annotated[str, Option(metavar="COL", help="The mapping's column of new nodes.")] = "new",
    old_taxonomy: Annotated[Path | None, Option(metavar="FILE", help="For labels that are paths.")] = None,
    overwrite: OverwriteFile = False,
) -> None:
    """Relabel rows for a new edition of the taxonomy, which --taxonomy gives."""
    from branchwise.curation.migrate import KINDS, Migration
    from branchwise.curation.sheet import Sheet

    destination, options = (
        flags.destination(output, overwrite, data, mapping, old_taxonomy),
        flags.options(DataOptions()),
    )
    if (taxonomy := flags.given_taxonomy(options)) is None:
        raise InputError("migrate needs the new edition. Give it with --taxonomy.")
    earlier, sheet = replace(flags, taxonomy=old_taxonomy).given_taxonomy(options), Sheet(flags.source(data), options)
    counts = Migration(sheet, Source(mapping, flags.encoding), (old, new), taxonomy, earlier).write(destination)
    log.info("Wrote %s to %s.", format_count(len(sheet), "row"), output)
    if destination.path:
        kinds = [*KINDS, *[""] * bool(counts[""])]
        print_lines(f"{kind or 'no label':<9}{counts[kind]:>10,}  {_MEANINGS.get(kind, '')}".rstrip() for kind in kinds)

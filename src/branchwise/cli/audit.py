"""`branchwise audit`."""

from branchwise.cli.data_flags import DataArgument, DataFlags, OverwriteFile, TableOutput, with_data_flags
from branchwise.data.options import DataOptions
from branchwise.support.errors import format_count
from branchwise.support.progress import log


@with_data_flags
def audit(flags: DataFlags, data: DataArgument, output: TableOutput, overwrite: OverwriteFile = False) -> None:
    """Sort labelled rows so that the most doubtful label comes first."""
    from branchwise.curation.audit import write_audit
    from branchwise.curation.sheet import Sheet
    from branchwise.data.checks.reading import require_trainable
    from branchwise.data.dataset import build_dataset

    destination, options = flags.destination(output, overwrite, data), flags.options(DataOptions())
    sheet = Sheet(flags.source(data), options)
    dataset = build_dataset(sheet.as_entries(), None, options, flags.given_taxonomy(options))
    require_trainable(dataset, flags.skip_unknown)
    doubted = write_audit(sheet, dataset, destination)
    log.info(
        "Wrote %s to %s. The first %s have a likelier label.", format_count(len(sheet), "row"), output, f"{doubted:,}"
    )

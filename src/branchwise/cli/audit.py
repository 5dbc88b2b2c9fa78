"""`branchwise audit`."""

from typing import Any

import branchwise
from branchwise.cli.data_flags import DataArgument, OverwriteFile, TableOutput, with_data_flags


@with_data_flags
def audit(reading: dict[str, Any], data: DataArgument, output: TableOutput, overwrite: OverwriteFile = False) -> None:
    """Sort labelled rows so that the most doubtful label comes first."""
    branchwise.audit(data, output=output, overwrite=overwrite, **reading)

"""`branchwise calibrate`."""

from typing import Any

import branchwise
from branchwise.cli.data_flags import DataArgument, ModelArgument, OutputOption, OverwriteFlag, with_data_flags
from branchwise.cli.terminal import print_lines
from branchwise.evaluation.summary import format_automation, format_figures


@with_data_flags
def calibrate(
    reading: dict[str, Any],
    model: ModelArgument,
    data: DataArgument,
    output: OutputOption,
    overwrite: OverwriteFlag = False,
) -> None:
    """Fit confidences and error rates on new labelled rows, like those to be predicted."""
    calibrated = branchwise.calibrate(model, data, output=output, overwrite=overwrite, **reading)
    figures, automation = (calibrated.manifest[key] for key in ("held_out", "automation"))
    print_lines(["On the rows that fitted the confidences:", *format_figures(figures), *format_automation(automation)])

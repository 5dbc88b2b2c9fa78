"""`branchwise calibrate`."""

from branchwise.cli.data_flags import (
    DataArgument,
    DataFlags,
    ModelArgument,
    OutputOption,
    OverwriteFlag,
    with_data_flags,
)
from branchwise.cli.terminal import print_lines
from branchwise.evaluation.summary import format_figures
from branchwise.support.progress import log


@with_data_flags
def calibrate(
    flags: DataFlags, model: ModelArgument, data: DataArgument, output: OutputOption, overwrite: OverwriteFlag = False
) -> None:
    """Fit confidences and error rates on new labelled rows, like those to be predicted."""
    from branchwise.bundle.folder import check_target, load_model, save_model
    from branchwise.training.calibrate import calibrated

    check_target(output, overwrite)
    parts = load_model(model, "auto")
    parts = calibrated(parts, flags.examples(parts, data))
    save_model(parts, output, overwrite)
    log.info("Saved the model in %s. Rows that prove its error rates: %s.", output, f"{len(parts.control.promise):,}")
    print_lines(["On the rows that fitted the confidences:", *format_figures(parts.training["held_out"])])

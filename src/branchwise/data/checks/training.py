"""The checks that run before any training."""

from branchwise.data.checks.content import content_findings
from branchwise.data.checks.reading import reading_findings
from branchwise.data.dataset import Dataset
from branchwise.support.errors import InputError
from branchwise.support.progress import log


def require_trainable(dataset: Dataset, skip_unknown: bool, *, content: bool = True) -> None:
    """Report how the rows were read, and stop if there is nothing sound to train on. `content` adds other findings."""
    for finding in reading_findings(dataset, skip_unknown):
        if finding.kind == "unknown_labels" and not skip_unknown:
            raise InputError(str(finding))
        log.warning("%s", finding)
    for report in dataset.reports:
        if not report.usable:
            raise InputError(f"{report.origin.name} has no row with both a text and a usable label. Check its columns.")
    for finding in content_findings(dataset) if content else ():
        if finding.serious:
            log.warning("%s", finding)

"""`branchwise.check`."""

from typing import Any

from branchwise.data.checks.content import content_findings, summarize
from branchwise.data.checks.lengths import length_findings
from branchwise.data.checks.reading import reading_findings
from branchwise.data.reader import DataReader
from branchwise.models.registry import MODELS


def check(texts: Any, labels: Any = None, *, valid: Any = None, groups: Any = None, **reading: Any) -> dict[str, Any]:
    """The shape of labelled rows and their problems, as `branchwise check --json` prints them."""
    reader = DataReader(**reading)
    dataset = reader.read_dataset(texts, labels, groups, valid, reader.options())
    findings = [*reading_findings(dataset, reader.skip_unknown), *content_findings(dataset)]
    findings += length_findings(dataset.train, {name: entry.max_len for name, entry in MODELS.items() if entry.max_len})
    findings.sort(key=lambda finding: not finding.serious)
    return summarize(dataset) | {"findings": [each for finding in findings for each in finding.to_dicts()]}

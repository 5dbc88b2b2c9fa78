"""`branchwise check`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from branchwise.cli.data_flags import DataArgument, DataFlags, JsonFlag, ValidOption, with_data_flags
from branchwise.cli.terminal import add_title, print_json, print_lines
from branchwise.support.errors import format_count

if TYPE_CHECKING:
    from branchwise.data.checks.finding import Finding


@with_data_flags
def check(flags: DataFlags, data: DataArgument, valid: ValidOption = None, as_json: JsonFlag = False) -> None:
    """Find problems in labelled rows before training."""
    from branchwise.data.checks.content import content_findings, overview
    from branchwise.data.checks.lengths import length_findings
    from branchwise.data.checks.reading import reading_findings
    from branchwise.models.registry import MAX_LENS

    dataset = flags.dataset(data, valid)
    findings = [*reading_findings(dataset, flags.skip_unknown), *content_findings(dataset)]
    findings += length_findings(dataset.train, MAX_LENS)
    findings.sort(key=lambda finding: not finding.serious)
    if as_json:
        print_json(overview(dataset) | {"findings": [finding.to_dict() for finding in findings]})
    else:
        print_lines(_lines(overview(dataset), findings))


def _lines(figures: dict[str, Any], findings: "list[Finding]") -> Iterator[str]:
    kind = "multi-path" if figures["multi_path"] else "single-path"
    yield f"{format_count(figures['rows'], 'labelled row')}, {format_count(figures['nodes'], 'node')}, {kind}."
    yield "Characters in a text: median {median:,}, longest {longest:,}.".format(**figures["characters"])
    yield f"\n{'level':>5}{'nodes':>10}{'rows':>12}"
    for depth, level in enumerate(figures["levels"], 1):
        yield f"{depth:>5}{level['nodes']:>10,}{level['rows']:>12,}"
    for finding in findings:
        yield "\n" + add_title("serious: " if finding.serious else "note: ", str(finding))
    if not findings:
        yield "\nNothing to report."

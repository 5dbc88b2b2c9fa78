"""`branchwise check`."""

from collections.abc import Iterator
from typing import Any

import branchwise
from branchwise.cli.data_flags import JsonFlag, SeveralData, ValidOption, with_data_flags
from branchwise.cli.terminal import add_title, print_result
from branchwise.support.errors import format_count


@with_data_flags
def check(reading: dict[str, Any], data: SeveralData, valid: ValidOption = None, as_json: JsonFlag = False) -> None:
    """Find problems in labelled rows before training."""
    figures = branchwise.check(data, valid=valid, **reading)
    print_result(figures, as_json, _format_check)


def _format_check(figures: dict[str, Any]) -> Iterator[str]:
    kind = "multi-path" if figures["multi_path"] else "single-path"
    yield f"{format_count(figures['rows'], 'labelled row')}, {format_count(figures['nodes'], 'node')}, {kind}."
    yield "Characters in a text: median {median:,}, longest {longest:,}.".format(**figures["characters"])
    yield f"\n{'level':>5}{'nodes':>10}{'rows':>12}"
    for depth, level in enumerate(figures["levels"], 1):
        yield f"{depth:>5}{level['nodes']:>10,}{level['rows']:>12,}"
    for finding in figures["findings"]:
        yield "\n" + add_title("serious: " if finding["serious"] else "note: ", finding["text"])
    if not figures["findings"]:
        yield "\nNothing to report."

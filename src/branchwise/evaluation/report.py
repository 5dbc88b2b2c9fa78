"""One self-contained page about a model's answers on labelled rows."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from branchwise.evaluation.breakdown import Breakdown
from branchwise.evaluation.charts import automation_chart, reliability_chart, taxonomy_map
from branchwise.io.tables.origin import Origin
from branchwise.labels.taxonomy import format_path
from branchwise.support.atomic import write_atomically
from branchwise.support.progress import log

_CONFUSIONS = 12


def write_report(
    path: Path, breakdown: Breakdown, given: dict[str, Any], training_rows: np.ndarray, model: str, data: Origin
) -> None:
    """`given` holds the figures of the answers as they were given, which differ from the full ones under a promise."""
    pages = Environment(
        loader=PackageLoader("branchwise.evaluation", "page"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"percent": "{:.1%}".format, "count": "{:,}".format, "path": format_path}
    page = pages.get_template("report.html").render(
        model=model,
        data=Path(data.name).name,
        multi_path=breakdown.space.multi_path,
        figures=breakdown.board.figures(),
        given=given,
        intervals=breakdown.intervals(),
        rarities=breakdown.by_rarity(training_rows),
        confusions=[(*kind, n, breakdown.examples[kind]) for kind, n in breakdown.confusions.most_common(_CONFUSIONS)],
        charts={
            "automation": automation_chart(breakdown, given),
            "reliability": reliability_chart(breakdown),
            "map": taxonomy_map(breakdown),
        },
        plotly=get_plotlyjs(),
    )
    with write_atomically(path) as new:
        new.write_text(page, encoding="utf-8")
    log.info("Wrote the report to %s.", path)

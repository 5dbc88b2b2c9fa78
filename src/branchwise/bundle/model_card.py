"""The README.md inside a model folder."""

import json
from textwrap import indent

from branchwise.bundle.bundle import Bundle
from branchwise.evaluation.summary import format_automation, format_figures
from branchwise.models.registry import model_entry


def render_model_card(bundle: Bundle) -> str:
    """Whatever the user wrote is inside indented code, where Markdown shows it as text."""
    manifest, taxonomy, held_out = bundle.manifest(), bundle.taxonomy, bundle.record.held_out
    scores = "The data was too small to hold rows out, so there are no scores and confidences are not calibrated."
    origin = f"from {bundle.record.rows.fit:,} training rows"
    if not bundle.record.rows.fit:
        origin, scores = (
            "from its taxonomy, without labelled rows",
            "No real labels stand behind it, so it is not calibrated.",
        )
    if bundle.record.imported:
        origin = "from a checkpoint"
        scores = "It is not calibrated. `branchwise calibrate` fits its confidences on labelled rows."
    if held_out:
        rows = "training rows, each scored without its own fold," if bundle.record.cross_fitted else "held-out rows"
        scores = f"On the {rows} that also calibrated the model, so a little optimistic:\n\n"
        scores += indent("\n".join([*format_figures(held_out), *format_automation(bundle.record.automation)]), "    ")
    members = "\n".join(f"- `{name}`: {model_entry(name).summary}." for name in bundle.members)
    details = json.dumps({key: manifest[key] for key in ("members", "data_options", "seed")}, indent=2)
    return f"""# Text classifier

Made with Branchwise {manifest["branchwise_version"]} {origin}. It gives a text \
{"one or more paths" if manifest["multi_path"] else "one path"} in a taxonomy of {len(taxonomy):,} nodes, \
{taxonomy.depth} deep.

    branchwise predict THIS_FOLDER texts.csv -o answers.csv

Its confidences hold for texts like those it was calibrated on.

## Members

{members}

## Scores

{scores}

## Settings

{indent(details, "    ")}
"""

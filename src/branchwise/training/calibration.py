"""Fitting a trained model's confidences and error rates again, on other rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from branchwise.answering import member_scores
from branchwise.data.splitting import halved_rows
from branchwise.decisions.decider import fit_decider
from branchwise.errors import InputError, counted
from branchwise.evaluating import Example, warn_of_unknown_labels
from branchwise.storage import ModelParts
from branchwise.training.held_out import HeldOut, within_memory
from branchwise.training.run import data_digest

_FEWEST_ROWS = 100


def calibrated(parts: ModelParts, examples: Iterable[Example]) -> ModelParts:
    """Half of the rows fit the blend and the confidences, and the other half prove error rates."""
    rows, space = [example for example in examples if example.text.strip()], parts.decider.space
    texts, labels = [row.text for row in rows], [row.label for row in rows]
    if len(rows) < _FEWEST_ROWS:
        raise InputError(
            f"Calibration needs {_FEWEST_ROWS} rows with a text and a label, and there are {len(rows):,}. Label more."
        )
    digest = data_digest(texts, labels)
    if digest == parts.training["data_digest"]:
        raise InputError("The model was trained on these rows, so they would make it overconfident. Give new ones.")
    split = halved_rows(texts, [row.group for row in rows], parts.training["seed"])
    held_out = HeldOut(texts, labels, within_memory(split.choose, space), split.promise, split.counts)
    # A label that the model cannot give fits no weights, but it still counts as an error.
    usable = np.array([space.can_answer(labels[row]) for row in held_out.choose], dtype=bool)
    if usable.sum() < _FEWEST_ROWS // 4:
        raise InputError(
            f"Only {counted(int(usable.sum()), 'row')} in the half that fits the confidences can be used. "
            "Check that the labels are in the model's taxonomy, and that there are many groups."
        )
    scores = member_scores(parts, [texts[row] for row in held_out.choose])
    targets = space.targets([labels[row] for row in held_out.choose[usable]])
    decider = fit_decider([member[usable] for member in scores], targets)
    figures = held_out.figures(decider, scores)
    assert figures
    warn_of_unknown_labels(figures)
    record = {
        "rows": parts.training["rows"] | {"choose": len(split.choose), "promise": len(split.promise)},
        "held_out": figures,
        "calibrated": True,
        "calibration_digest": digest,
    }
    return held_out.with_evidence(replace(parts, decider=decider, training=parts.training | record), scores)

"""Fitting a trained model's confidences and error rates again, on other rows."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from branchwise.bundle.folder import Bundle
from branchwise.data.splitting import halve_rows, text_hashes
from branchwise.decisions.decider import fit_decider
from branchwise.prediction.evaluate import Example, warn_of_unknown_labels
from branchwise.prediction.predict import score_members
from branchwise.support.errors import InputError, format_count
from branchwise.support.progress import log
from branchwise.training.held_out import HeldOut, within_memory
from branchwise.training.identity import digest
from branchwise.training.warm_start import split_seed

_FEWEST_ROWS = 100
_MOSTLY_SEEN = 0.75  # at least 80% of a training file is fit rows


def calibrated(parts: Bundle, examples: Iterable[Example]) -> Bundle:
    """Half of the rows fit the blend and the confidences, and the other half prove error rates."""
    (rows, rows_digest), space = _new_rows(parts, examples), parts.decider.space
    texts, labels = [row.text for row in rows], [row.label for row in rows]
    split = halve_rows(texts, [row.group for row in rows], parts.training["seed"])
    held_out = HeldOut(texts, labels, within_memory(split.choose, space), split.promise, split.counts)
    # A label that the model cannot give fits no weights, but it still counts as an error.
    usable = np.array([space.can_answer(labels[row]) for row in held_out.choose], dtype=bool)
    if usable.sum() < _FEWEST_ROWS // 4:
        raise InputError(
            f"Only {format_count(int(usable.sum()), 'row')} in the half that fits the confidences can be used. "
            "Check that the labels are in the model's taxonomy, and that there are many groups."
        )
    scores = score_members(parts, [texts[row] for row in held_out.choose])
    targets = space.targets([labels[row] for row in held_out.choose[usable]])
    decider = fit_decider([member[usable] for member in scores], targets)
    figures = held_out.figures(decider, scores)
    assert figures
    warn_of_unknown_labels(figures)
    record = {
        "rows": parts.training["rows"] | {"choose": len(split.choose), "promise": len(split.promise)},
        "held_out": figures,
        "calibrated": True,
        "calibration_digest": rows_digest,
    }
    return held_out.with_evidence(replace(parts, decider=decider, training=parts.training | record), scores)


def proved_again(parts: Bundle, examples: Iterable[Example]) -> Bundle:
    """For members that have changed a little: the confidences stay as they were fitted, and all rows prove rates."""
    rows, rows_digest = _new_rows(parts, examples)
    if not len(parts.control.choose):
        raise InputError("The model was not calibrated before the export either.")
    texts, labels = [row.text for row in rows], [row.label for row in rows]
    counts = halve_rows(texts, [row.group for row in rows], parts.training["seed"]).counts
    proved = HeldOut(texts, labels, np.arange(0), np.arange(len(rows)), counts).with_evidence(parts, [])
    record = {"rows": parts.training["rows"] | {"promise": len(rows)}, "calibration_digest": rows_digest}
    control = replace(parts.control, promise=proved.control.promise)
    return replace(parts, control=control, training=parts.training | record)


def _new_rows(parts: Bundle, examples: Iterable[Example]) -> tuple[list[Example], str]:
    """With their digest. New rows do repeat some old texts; when nearly all do, they are the training rows."""
    rows = [example for example in examples if example.text.strip()]
    if len(rows) < _FEWEST_ROWS:
        raise InputError(
            f"Calibration needs {_FEWEST_ROWS} rows with a text and a label, and there are {len(rows):,}. Label more."
        )
    texts = [row.text for row in rows]
    rows_digest = digest([texts, [row.label for row in rows]])
    seen = np.isin(text_hashes(texts, split_seed(parts)), () if parts.trained_on is None else parts.trained_on)
    new = list(compress(rows, ~seen)) if seen.mean() > _MOSTLY_SEEN else rows
    if len(new) < _FEWEST_ROWS or rows_digest == parts.training["data_digest"]:
        raise InputError("The model was trained on these rows, so they would make it overconfident. Give new ones.")
    if len(new) < len(rows):
        log.warning("Left out %s whose text trained the model.", format_count(len(rows) - len(new), "row"))
    return new, rows_digest

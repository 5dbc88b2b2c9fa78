"""`branchwise.calibrate`: fitting a trained model's confidences and error rates again, on other rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import check_target
from branchwise.data.corpus import Corpus, concatenate
from branchwise.data.options import DataOptions
from branchwise.data.reader import DataReader, FilePath
from branchwise.data.splitting import split_new_rows, split_positions
from branchwise.decisions.decider import Decider, fit_decider, restore_decider
from branchwise.decisions.scores import Scores
from branchwise.evaluation.evaluate import evaluate_scores, warn_of_unknown_labels
from branchwise.labels.space import LabelSpace
from branchwise.prediction.classifier import Classifier, bundle_of
from branchwise.prediction.predict import score_members
from branchwise.support.digests import digest
from branchwise.support.errors import InputError, format_count
from branchwise.support.progress import log
from branchwise.training.proof import prove

_FEWEST_ROWS = 100


def calibrate(
    model: Classifier | FilePath,
    texts: Any,
    labels: Any = None,
    *,
    groups: Any = None,
    output: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Classifier:
    """A model whose confidences and error rates come from these rows, which are like those to be predicted.

    Rows that trained it are left out. Half of the others fit the blend and the confidences, and all prove error rates.
    With `output`, it is saved.
    """
    if output:
        check_target(Path(output), overwrite)
    bundle, reader = bundle_of(model), DataReader(**reading)
    options = reader.options(bundle.options)
    windows = reader.read_labelled(reader.open(texts, labels, options, groups), options, bundle.taxonomy, to_prove=True)
    corpus = _prepare(bundle, concatenate(windows), options)
    split = split_new_rows(corpus, bundle.seen, _find_used_rows(bundle, corpus, with_validation=False), 0.5)
    validation = corpus.subset(split.scored_validation)
    if (usable := len(_answerable(validation))) < _FEWEST_ROWS // 4:
        raise InputError(
            f"Only {format_count(usable, 'row')} in the half that fits the confidences can be used. "
            "Check that the labels are in the model's taxonomy, and that there are many groups."
        )
    scores = score_members(bundle, validation.texts)
    fit = partial(_fit_answerable, validation)
    decider = fit(scores, np.arange(len(validation)))
    figures = evaluate_scores(decider, validation, scores)
    assert figures
    warn_of_unknown_labels(figures)
    rows = {"fit": bundle.record.rows.fit, "choose": len(split.validation), "promise": len(split.proof)}
    bundle = bundle.with_record(
        rows=rows, held_out=figures, calibrated=True, cross_fitted=False, calibration_digest=_digest(corpus)
    )
    bundle = replace(bundle, decider=restore_decider(bundle.space, decider.arrays()))
    calibrated = Classifier(prove(bundle, split, scores, fit))
    if output:
        calibrated.save(output, overwrite=overwrite)
        log.info("Saved the model in %s. Rows that prove its error rates: %s.", output, f"{calibrated.proof_rows:,}")
    return calibrated


def prove_again(bundle: Bundle, corpus: Corpus, options: DataOptions) -> Bundle:
    """For members that have changed a little: the confidences stay as they were fitted, and new rows prove rates."""
    if not bundle.record.held_out:
        raise InputError("The model was not calibrated before the export either.")
    corpus = _prepare(bundle, corpus.subset(np.flatnonzero(corpus.can_prove)), options)
    split = split_new_rows(corpus, bundle.seen, _find_used_rows(bundle, corpus, with_validation=True), 1.0)
    seen = replace(split.seen, validated_on=bundle.seen.validated_on)
    rows = bundle.record.rows.to_dict() | {"promise": len(split.proof)}
    return prove(bundle, replace(split, seen=seen)).with_record(rows=rows, calibration_digest=_digest(corpus))


def _prepare(bundle: Bundle, corpus: Corpus, options: DataOptions) -> Corpus:
    """These rows' labels may be partial where those of the training rows were not, or the other way round."""
    space = LabelSpace(
        bundle.taxonomy, multi_path=bundle.space.multi_path, partial=options.partial, stops=bundle.space.stops
    )
    corpus = replace(corpus, space=space).subset([row for row, text in enumerate(corpus.texts) if text.strip()])
    if len(corpus) < _FEWEST_ROWS:
        raise InputError(
            f"Calibration needs {_FEWEST_ROWS} rows with a text and a label, and there are {len(corpus):,}. Label more."
        )
    return corpus


def _find_used_rows(bundle: Bundle, corpus: Corpus, with_validation: bool) -> np.ndarray:
    """Marks the rows whose text or group trained the model and, if asked, those that fitted its confidences."""
    seen, record = bundle.seen, bundle.record
    trained = seen.contains(seen.trained_on, corpus)
    validated, proved = seen.contains(seen.validated_on, corpus), seen.contains(seen.proved_on, corpus)
    if seen.validated_on is None and record.split:  # it does not say, but their hashes put them there
        positions = split_positions(corpus, seen.seed, 1)
        validated, proved = positions >= 1 - record.split.choose_share, positions < record.split.promise_share
        if record.calibration_digest:
            validated |= split_positions(corpus, record.seed, 1) >= 0.5
    only_old = trained.mean() > 0.5 and (trained | validated | proved).all() and not (validated | proved).all()
    if only_old or _digest(corpus) == record.data_digest:
        raise InputError("The model was trained on these rows, so they would make it overconfident. Give new ones.")
    used = trained | (validated & with_validation)
    cause = "whose text or group trained the model" + " or fitted its confidences" * with_validation
    if (new := int((~used).sum())) < _FEWEST_ROWS:
        raise InputError(
            f"Without the {format_count(int(used.sum()), 'row')} {cause}, {new:,} are left, and it takes "
            f"{_FEWEST_ROWS}. "
            "Give more new ones."
        )
    if used.any():
        log.warning("Left out %s %s.", format_count(int(used.sum()), "row"), cause)
    if seen.trained_on is None:
        log.warning("The model does not say which rows trained it. If any of these did, its error rates will be false.")
    return used


def _answerable(corpus: Corpus) -> np.ndarray:
    assert corpus.space
    return np.flatnonzero(list(map(corpus.space.can_answer, corpus.labels)))


def _fit_answerable(corpus: Corpus, scores: Sequence[Scores], rows: np.ndarray) -> Decider:
    """A label that the model cannot give fits no weights, though it counts as an error."""
    rows = rows[_answerable(corpus.subset(rows))]
    return fit_decider([member[rows] for member in scores], corpus.subset(rows).targets)


def _digest(corpus: Corpus) -> str:
    return digest([corpus.texts, corpus.labels])

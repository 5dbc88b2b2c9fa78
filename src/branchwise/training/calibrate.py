"""`branchwise.calibrate`: fitting a trained model's confidences and error rates again, on other rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.bundle.folder import check_target
from branchwise.data.corpus import Corpus, concatenate
from branchwise.data.reader import DataReader, FilePath
from branchwise.data.splitting import halve_rows, text_hashes
from branchwise.decisions.decider import fit_decider
from branchwise.evaluation.evaluate import evaluate_scores, warn_of_unknown_labels
from branchwise.prediction.classifier import Classifier, bundle_of
from branchwise.prediction.predict import score_members
from branchwise.support.digests import digest
from branchwise.support.errors import InputError, format_count
from branchwise.support.progress import log
from branchwise.training.proof import gather_evidence, prove

_FEWEST_ROWS = 100
_MOSTLY_SEEN = 0.75  # at least 80% of a training file is training rows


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

    Half of them fit the blend and the confidences, and the other half prove error rates. With `output`, it is saved.
    """
    if output:
        check_target(Path(output), overwrite)
    bundle, reader = bundle_of(model), DataReader(**reading)
    options = reader.options(bundle.options)
    table = reader.open(texts, labels, options, groups)
    corpus, rows_digest = _keep_new_rows(bundle, concatenate(reader.read_labelled(table, options, bundle.taxonomy)))
    split = halve_rows(corpus, bundle.record.seed)
    validation = corpus.subset(split.scored_validation)
    # A label that the model cannot give fits no weights, but it still counts as an error.
    usable = np.flatnonzero([bundle.space.can_answer(label) for label in validation.labels])
    if len(usable) < _FEWEST_ROWS // 4:
        raise InputError(
            f"Only {format_count(len(usable), 'row')} in the half that fits the confidences can be used. "
            "Check that the labels are in the model's taxonomy, and that there are many groups."
        )
    scores = score_members(bundle, validation.texts)
    decider = fit_decider([member[usable] for member in scores], validation.subset(usable).targets)
    figures = evaluate_scores(decider, validation, scores)
    assert figures
    warn_of_unknown_labels(figures)
    rows = {"fit": bundle.record.rows.fit, "choose": len(split.validation), "promise": len(split.proof)}
    bundle = bundle.with_record(rows=rows, held_out=figures, calibrated=True, calibration_digest=rows_digest)
    calibrated = Classifier(prove(replace(bundle, decider=decider), split, scores))
    if output:
        calibrated.save(output, overwrite=overwrite)
        log.info("Saved the model in %s. Rows that prove its error rates: %s.", output, f"{calibrated.proof_rows:,}")
    return calibrated


def prove_again(bundle: Bundle, corpus: Corpus) -> Bundle:
    """For members that have changed a little: the confidences stay as they were fitted, and all rows prove rates."""
    corpus, rows_digest = _keep_new_rows(bundle, corpus)
    if not len(bundle.control.validation):
        raise InputError("The model was not calibrated before the export either.")
    proof = gather_evidence(
        bundle, corpus.subset(np.flatnonzero(halve_rows(corpus, bundle.record.seed).representative))
    )
    rows = bundle.record.rows.to_dict() | {"promise": len(corpus)}
    return replace(bundle, control=replace(bundle.control, proof=proof)).with_record(
        rows=rows, calibration_digest=rows_digest
    )


def _keep_new_rows(bundle: Bundle, corpus: Corpus) -> tuple[Corpus, str]:
    """With their digest. New rows do repeat some old texts; when nearly all do, they are the training rows."""
    corpus = replace(corpus, space=bundle.space).subset(np.flatnonzero([bool(text.strip()) for text in corpus.texts]))
    if len(corpus) < _FEWEST_ROWS:
        raise InputError(
            f"Calibration needs {_FEWEST_ROWS} rows with a text and a label, and there are {len(corpus):,}. Label more."
        )
    rows_digest, trained_on = digest([corpus.texts, corpus.labels]), bundle.trained_on
    seen = np.isin(text_hashes(corpus.texts, bundle.record.split_seed), () if trained_on is None else trained_on)
    new = corpus.subset(np.flatnonzero(~seen)) if seen.mean() > _MOSTLY_SEEN else corpus
    if len(new) < _FEWEST_ROWS or rows_digest == bundle.record.data_digest:
        raise InputError("The model was trained on these rows, so they would make it overconfident. Give new ones.")
    if len(new) < len(corpus):
        log.warning("Left out %s whose text trained the model.", format_count(len(corpus) - len(new), "row"))
    return new, rows_digest

"""The trained object that users hold: a taxonomy, scorers and their calibration."""

import os
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.folder import Bundle, load_model, save_model
from branchwise.data.entries import join_columns
from branchwise.data.objects import object_entries, text_rows
from branchwise.decisions.answers import Answer
from branchwise.labels.taxonomy import Taxonomy
from branchwise.prediction.evaluate import Baseline, evaluate_rows, labelled
from branchwise.prediction.predict import PredictOptions, make_under_reader, predict_stream, score_members, windows
from branchwise.support.errors import InputError


class Classifier:
    """Made by `branchwise.train` or `branchwise.load`.

    `texts` is strings, or records or a DataFrame with the model's text columns.
    """

    def __init__(self, parts: Bundle, *, saves: bool = True) -> None:
        self._parts, self._space, self._saves = parts, parts.decider.space, saves

    @property
    def taxonomy(self) -> Taxonomy:
        """The nodes, each with a `path`, an `id` and a `description`."""
        return self._space.taxonomy

    @property
    def multi_path(self) -> bool:
        return self._space.multi_path

    @property
    def manifest(self) -> dict[str, Any]:
        """The settings, the data options and the record of training."""
        return self._parts.manifest()

    def __repr__(self) -> str:
        return f"Classifier({' + '.join(self._parts.members)}, {self.taxonomy})"

    def predict(
        self, texts: Any, *, top_k: int | None = None, max_error: float | None = None, under: Any = None
    ) -> list[Answer]:
        """One answer for each text. With `top_k`, each also has the next `top_k - 1` alternatives.

        With `max_error`, an answer is complete, partial or unsure, whichever keeps that error rate. `under` has
        one label for each text, or None: the answer lies at or below that node.
        """
        parts = self._parts
        asking = PredictOptions.checked(parts, top_k=top_k, max_error=max_error, under=under is not None)
        if under is None:
            return [reply.answer for _, reply in predict_stream(parts, self._texts(texts), str, asking)]
        entries, read = object_entries(texts, under, None, parts.options.text, "under"), make_under_reader(parts)
        rows = ((join_columns(one.parts), read(one.label, entries.origin.at(one.line))) for one in entries.rows)
        return [reply.answer for _, reply in predict_stream(parts, rows, itemgetter(0), asking, itemgetter(1))]

    def predict_proba(self, texts: Any) -> np.ndarray:
        """Shape (rows, nodes), in the order of `taxonomy`. The row of an empty text is all zeros."""
        texts = self._texts(texts)
        probabilities = np.zeros((len(texts), len(self.taxonomy)), dtype=np.float32)
        filled = (row for row, text in enumerate(texts) if text.strip())
        for rows in windows(self._parts, filled, texts.__getitem__):
            scores = score_members(self._parts, [texts[row] for row in rows])
            probabilities[rows] = self._parts.decider.probabilities(scores)
        return probabilities

    def evaluate(
        self,
        texts: Any,
        labels: Any,
        *,
        max_error: float | None = None,
        threshold: float | None = None,
        baseline: "Classifier | None" = None,
    ) -> dict[str, Any]:
        """The figures of `branchwise evaluate --json`. With `threshold`, every node above it counts as predicted."""
        if not isinstance(baseline, Classifier | None):
            raise InputError("baseline must be a model. Open its folder with branchwise.load.")
        columns, other = self._parts.options.text, Baseline(baseline._parts) if baseline else None
        if other and other.parts.options.text != columns:
            other = other._replace(entries=object_entries(texts, labels, None, other.parts.options.text))
        examples = labelled(self._parts, object_entries(texts, labels, None, columns))
        return evaluate_rows(self._parts, examples, threshold, max_error, baseline=other)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Of several processes that trained the model together, only the first writes it."""
        if self._saves:
            save_model(self._parts, Path(path), overwrite)

    def _texts(self, texts: Any) -> list[str]:
        return [join_columns(parts) for parts in text_rows(texts, self._parts.options.text)]


def load(path: str | os.PathLike[str], *, device: str = "auto") -> Classifier:
    """Open a model folder. Needs no network."""
    return Classifier(load_model(Path(path), device))

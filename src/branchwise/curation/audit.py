"""Ranking rows by how much the other rows speak against their label."""

from collections.abc import Iterator

import numpy as np

from branchwise.curation.out_of_fold import score_out_of_fold
from branchwise.curation.sheet import Column, Sheet
from branchwise.data.dataset import Dataset
from branchwise.decisions.answers import Answer
from branchwise.decisions.decider import Decider
from branchwise.decisions.single_path import SinglePathDecider
from branchwise.io.writers.destination import Destination
from branchwise.labels.space import LabelSpace, Targets
from branchwise.labels.taxonomy import format_path
from branchwise.models.scorer import Rows
from branchwise.support.errors import InputError

SUGGESTED, LABEL_PROBABILITY = "suggested", "label_probability"


def write_audit(sheet: Sheet, dataset: Dataset, destination: Destination) -> int:
    """Gives the number of rows whose label is not the suggested one. Rows that cannot be judged come last."""
    examples = dataset.train
    space = LabelSpace.from_labels(dataset.taxonomy, examples.labels, partial=dataset.options.partial)
    if len(space.leaves) < 2:
        raise InputError("Every row has the same label, so none can be doubted. Check --label.")
    rows = Rows(examples.texts, space.targets(examples.labels))
    place = {id(entry): row for row, entry in enumerate(sheet.entries)}
    found: list[tuple[str | None, str | None, float | None, float | None]] = [(None,) * 4] * len(sheet)
    support, doubted = np.full(len(sheet), np.inf), 0
    for numbers, decider, scores in score_out_of_fold(rows, [entry.group for entry in examples.entries]):
        judged = _judge(decider, scores, rows.subset(numbers))
        for number, (answer, own, suggested) in zip(numbers, judged, strict=True):
            row, paths = place[id(examples.entries[number])], answer.predicted
            names, ids = (format_path(one.path) for one in paths), (one.id for one in paths if one.id)
            found[row] = " | ".join(names), " | ".join(ids), float(f"{own:.4g}"), float(f"{suggested:.4g}")
            support[row] = own / suggested if own < suggested else 1 + own
            doubted += own < suggested
    kinds = {SUGGESTED: str, "suggested_id": str, LABEL_PROBABILITY: float, "suggested_probability": float}
    added = [Column(name, kind, [row[number] for row in found]) for number, (name, kind) in enumerate(kinds.items())]
    added = [column for column in added if space.taxonomy.has_ids or column.name != "suggested_id"]
    lines = Column(f"source_{sheet.origin.unit}", str, [entry.line for entry in sheet.entries])
    sheet.write(destination, {}, [*added, lines], np.argsort(support, kind="stable").tolist())
    return doubted


def _judge(decider: Decider, scores: list[np.ndarray], rows: Rows) -> Iterator[tuple[Answer, float, float]]:
    """Each row's answer, its label's probability, and the answer's."""
    space, answers = decider.space, decider.answers(rows.texts, scores, None)
    if isinstance(decider, SinglePathDecider):
        outcomes = decider.outcome_probabilities(scores)
        own = (outcomes * rows.targets.right_outcomes()).sum(axis=1)
        return zip(answers, own.tolist(), outcomes.max(axis=1).tolist(), strict=True)
    nodes = decider.probabilities(scores)

    def weakest(targets: Targets) -> list[float]:
        """Of the node that is least likely to be, or not to be, as the label says."""
        agreement = np.where(targets.positive.toarray(), nodes, 1 - nodes)
        return np.maximum(agreement, rows.targets.unknown.toarray()).min(axis=1).tolist()

    suggested = space.targets([tuple(one.path for one in answer.predicted) for answer in answers])
    return zip(answers, weakest(rows.targets), weakest(suggested), strict=True)

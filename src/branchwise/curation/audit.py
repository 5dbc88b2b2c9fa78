"""`branchwise.audit`: ranking rows by how much the other rows speak against their label."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.curation.out_of_fold import score_out_of_fold
from branchwise.curation.sheet import Column, Records, Sheet
from branchwise.data.checks.training import require_trainable
from branchwise.data.corpus import Corpus
from branchwise.data.dataset import build_dataset
from branchwise.data.reader import DataReader, FilePath
from branchwise.decisions.answers import Answer
from branchwise.io.writers.destination import Destination
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import format_label
from branchwise.support.errors import InputError, format_count
from branchwise.support.option_names import spell
from branchwise.support.progress import log

SUGGESTED, LABEL_PROBABILITY = "suggested", "label_probability"

_ADDED = {SUGGESTED: str, "suggested_id": str, LABEL_PROBABILITY: float, "suggested_probability": float}


def audit(
    texts: Any,
    labels: Any = None,
    *,
    groups: Any = None,
    output: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Records:
    """The rows with the most doubtful label first, each with a suggestion. Rows that cannot be judged come last.

    They are records, which `pandas.DataFrame` takes. With `output`, they are written there too.
    """
    reader = DataReader(**reading)
    destination = Destination.checked(Path(output), None, overwrite, texts, reader.taxonomy) if output else None
    sheet = Sheet(reader.open(texts, labels, options := reader.options(), groups), options)
    dataset = build_dataset([sheet.table()], None, options, reader.read_taxonomy(options))
    require_trainable(dataset, reader.skip_unknown, content=False)
    space = LabelSpace.from_labels(dataset.taxonomy, dataset.train.labels, partial=options.partial)
    if len(space.leaves) < 2:
        raise InputError(f"Every row has the same label, so none can be doubted. Check {spell('label_columns')}.")
    row_at = {line: row for row, line in enumerate(sheet.corpus.lines)}
    cells: list[tuple[Any, ...]] = [(None,) * len(_ADDED)] * len(sheet)
    support = np.full(len(sheet), np.inf)  # below 1 where another label is likelier
    for line, answer, of_label, of_answer in _judge(replace(dataset.train, space=space)):
        paths, ids = [node.path for node in answer.predicted], [node.id for node in answer.predicted if node.id]
        cells[row_at[line]] = (
            format_label(paths),
            format_label(ids),
            float(f"{of_label:.4g}"),
            float(f"{of_answer:.4g}"),
        )
        support[row_at[line]] = of_label / of_answer if of_label < of_answer else 1 + of_label
    added = [Column(*column, [row[number] for row in cells]) for number, column in enumerate(_ADDED.items())]
    added = [column for column in added if space.taxonomy.has_ids or column.name != "suggested_id"]
    added.append(Column(f"source_{sheet.origin.unit}", str, sheet.corpus.lines))
    records = sheet.rewrite(destination, {}, added, np.argsort(support, kind="stable").tolist())
    if output:
        rows, doubted = format_count(len(sheet), "row"), f"{(support < 1).sum():,}"
        log.info("Wrote %s to %s. The first %s have a likelier label.", rows, output, doubted)
    return records


def _judge(corpus: Corpus) -> Iterator[tuple[int, Answer, float, float]]:
    """Each row's line, its answer, its label's probability, and the answer's."""
    for numbers, decider, scores in score_out_of_fold(corpus):
        rows = corpus.subset(numbers)
        answers = decider.answers(rows.texts, scores, None)
        suggested = decider.space.targets([tuple(node.path for node in answer.predicted) for answer in answers])
        chances = (
            decider.label_probabilities(scores, label, rows.targets).tolist() for label in (rows.targets, suggested)
        )
        yield from zip(rows.lines, answers, *chances, strict=True)

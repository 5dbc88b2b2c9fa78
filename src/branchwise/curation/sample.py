"""`branchwise.sample`: rows to label, drawn so that their labels can prove or check an error rate."""

import heapq
import math
import re
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.curation.sheet import Column, Records, Sheet
from branchwise.data.options import DataOptions
from branchwise.data.provenance import DECIDED_BY, MACHINES, PROOF, SAMPLED_FOR, UNFAIR_SAMPLES
from branchwise.data.reader import DataReader, FilePath
from branchwise.decisions.error_counts import round_up, trials_to_tell
from branchwise.decisions.provable_rates import check_max_error
from branchwise.decisions.replies import PredictOptions
from branchwise.io.cells import cell_text, join_columns
from branchwise.io.tables.table import LABEL, Row, Table
from branchwise.io.writers.destination import Destination
from branchwise.prediction.classifier import Classifier, bundle_of
from branchwise.prediction.predict import predict_texts
from branchwise.support.errors import InputError, format_count, format_list, quote
from branchwise.support.limits import check_seed
from branchwise.support.option_names import spell
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

_ANSWER_COLUMNS = re.compile(r"predicted(_id)?|confidence(_\d+)?|status|source|alternatives?(_\d+(_id)?)?")
_USUAL_ROWS = 1000
_ROWS_TO_ESTIMATE = 2000
_LEAST_SHARE = 0.1
_LEVEL = 0.01  # stricter than the tests that will use the rows, to leave room for bad luck


def sample(
    data: Any,
    *,
    rows: int | None = None,
    purpose: str = PROOF,
    model: Classifier | FilePath | None = None,
    max_error: float | None = None,
    seed: int = 0,
    output: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Records:
    """A random sample of the rows of a file or table, in random order, and without any answers of a model.

    With `model` and `max_error` in place of `rows`, it works out how many. With `output`, it is written there.
    """
    if purpose != PROOF:
        raise InputError(f"{spell('purpose')} cannot be {quote(purpose)}. Choose {PROOF}.")
    if max_error is not None and (rows is not None or model is None):
        raise InputError(
            f"Give either {spell('rows')}, or {spell('model')} and {spell('max_error')} to work out how many."
        )
    if rows is not None and (not isinstance(rows, int | np.integer) or rows < 1):
        raise InputError(f"{spell('rows')} cannot be {quote(rows)}. Give a whole number from 1 up.")
    if max_error is not None:
        check_max_error(max_error)
    reader, bundle, rng = (
        DataReader(**reading),
        bundle_of(model) if model else None,
        np.random.default_rng(check_seed(seed)),
    )
    destination = Destination.checked(Path(output), None, overwrite, data) if output else None
    options = reader.options(replace(bundle.options, group=None) if bundle else None)
    table = reader.open(data, None, options, labelled=False)
    drawn = _draw(table, rows or (_USUAL_ROWS if max_error is None else round_up(1000 / max_error)), rng)
    if not drawn:
        raise InputError(f"{table.origin.name} has no row with a text. Check {spell('text_columns')}.")
    wanted = rows or _USUAL_ROWS
    if bundle and max_error:
        wanted = _count_needed(bundle, [text for _, text in drawn[:_ROWS_TO_ESTIMATE]], max_error)
    if len(drawn) < wanted:
        log.warning(
            "%s has only %s with a text, so all are in the sample.", table.origin.name, format_count(len(drawn), "row")
        )
    sheet = _hide_answers(replace(table, rows=(row for row, _ in drawn[:wanted])), options)
    added = [
        Column(f"source_{sheet.origin.unit}", str, sheet.corpus.lines),
        Column(SAMPLED_FOR, str, [purpose] * len(sheet), ("", PROOF, *UNFAIR_SAMPLES)),
    ]
    records = sheet.rewrite(destination, {}, added)
    if output:
        log.info(
            "Wrote %s to %s. Label every one: leaving out the hard ones flatters a model.",
            format_count(len(sheet), "row"),
            output,
        )
    return records


def _draw(table: Table, count: int, rng: np.random.Generator) -> list[tuple[Row, str]]:
    """In memory that does not grow with the table."""
    keyed = (
        (rng.random(), row, text) for row, cells in table.rows_with_texts() if (text := join_columns(cells)).strip()
    )
    return [(row, text) for _, row, text in heapq.nsmallest(count, keyed, key=itemgetter(0))]


def _count_needed(bundle: Bundle, texts: list[str], max_error: float) -> int:
    """For a verdict on the rate if the model has proved it, or else for a proof."""
    control = bundle.control
    proved = control.rows >= control.fewest_rows(max_error) and control.complete_threshold(max_error) < math.inf
    options = PredictOptions(safe=control.thresholds(max_error, bundle.seen) if proved else None, claims=True)
    replies = [reply for reply in predict_texts(bundle, texts, options) if reply.answer.source != "index"]
    doubts = np.sort([1 - claim.confidence for answer, _, claim in replies if claim and answer.status == "complete"])
    if not proved:
        doubts = doubts[np.cumsum(doubts) <= max_error / 2 * np.arange(1, len(doubts) + 1)]
    share = max(len(doubts) / len(texts), _LEAST_SHARE)
    error = float(np.clip(doubts.mean() if len(doubts) else 1, max_error / 4, max_error * (0.75 if proved else 0.5)))
    needed = round_up((trials_to_tell(error, max_error, _LEVEL) or 1e6) / share)
    log.info(
        "If %.0f%% of the rows are complete and %.1f%% of those are wrong, it takes about %s to %s %g%%.",
        *(100 * share, 100 * error, format_count(needed, "row"), "check" if proved else "prove", 100 * max_error),
    )
    return needed


def _hide_answers(table: Table, options: DataOptions) -> Sheet:
    """Whoever labels the rows would lean towards what a model said: the columns of `predict`, and a model's labels."""
    names = [fold_spelling(column) for column in table.columns]
    starts = [name.removesuffix("predicted") for name in names if name.endswith("predicted")]
    starts = [start for start in starts if f"{start}status" in names]
    used = {number for numbers in table.roles.values() for number in numbers}
    hidden = [
        number
        for number, name in enumerate(names)
        for start in starts[-1:]
        if number >= names.index(f"{start}predicted") - 1 and name.startswith(start) and number not in used
        if _ANSWER_COLUMNS.fullmatch(name.removeprefix(start))
    ]
    if hidden:
        log.info("The sample is blind, so it lacks the columns %s.", format_list([table.columns[n] for n in hidden]))
    rows = list(table.rows)
    for row in rows:
        if fold_spelling(cell_text(table.cells(row, DECIDED_BY))) in MACHINES:
            for number in (*table.roles[LABEL], *table.roles[DECIDED_BY]):
                row.cells[number] = None
    return Sheet(replace(table, rows=iter(rows)).without_columns(hidden), options)

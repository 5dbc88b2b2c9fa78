"""`branchwise.sample`: rows to label, drawn to prove or check an error rate, or to teach a model."""

import heapq
import math
import re
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from branchwise.bundle.bundle import Bundle
from branchwise.curation.learning_sample import pick_for_learning
from branchwise.curation.sheet import Column, Records, Sheet
from branchwise.data.options import DataOptions
from branchwise.data.provenance import DECIDED_BY, LEARNING, MACHINES, PROOF, SAMPLED_FOR, UNFAIR_SAMPLES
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
from branchwise.support.limits import check_count, check_seed
from branchwise.support.option_names import spell
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

_ANSWER_COLUMNS = re.compile(r"predicted(_id)?|confidence(_\d+)?|status|source|alternatives?(_\d+(_id)?)?")
_USUAL_ROWS = {PROOF: 1000, LEARNING: 100}
_ROWS_TO_PICK_FROM = 20_000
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
    For the `purpose` "learning", they are instead the unlabelled rows that would teach `model` most.
    """
    if purpose not in {PROOF, LEARNING}:
        raise InputError(f"{spell('purpose')} cannot be {quote(purpose)}. Choose {PROOF} or {LEARNING}.")
    if purpose == LEARNING and (model is None or max_error is not None):
        raise InputError(f"{spell('purpose', LEARNING)} takes {spell('model')}, and not {spell('max_error')}.")
    if max_error is not None and (rows is not None or model is None):
        raise InputError(
            f"Give either {spell('rows')}, or {spell('model')} and {spell('max_error')} to work out how many."
        )
    check_count("rows", rows)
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
    wanted = rows or _USUAL_ROWS[purpose]
    most = round_up(1000 / max_error) if max_error else max(wanted, _ROWS_TO_PICK_FROM * (purpose == LEARNING))
    drawn = _draw(table, most, rng)
    if not drawn:
        raise InputError(f"{table.origin.name} has no row with a text. Check {spell('text_columns')}.")
    if bundle and purpose == LEARNING:
        drawn = [(row, text) for row, text in drawn if not _has_real_label(table, row)]
        drawn = [drawn[number] for number in pick_for_learning(bundle, [text for _, text in drawn], wanted)]
        if not drawn:
            raise InputError(f"Every row of {table.origin.name} has a label, or has trained the model. Give new texts.")
    if bundle and max_error:
        wanted = _count_needed(bundle, [text for _, text in drawn[:_ROWS_TO_ESTIMATE]], max_error)
    if len(drawn) < wanted:
        log.warning(
            "%s has only %s with a text to label, so all are in the sample.",
            table.origin.name,
            format_count(len(drawn), "row"),
        )
    sheet = _hide_answers(replace(table, rows=(row for row, _ in drawn[:wanted])), options)
    added = [
        Column(f"source_{sheet.origin.unit}", str, sheet.corpus.lines),
        Column(SAMPLED_FOR, str, [purpose] * len(sheet), ("", PROOF, *UNFAIR_SAMPLES)),
    ]
    records = sheet.rewrite(destination, {}, added)
    if output:
        advice = (
            "Label every one: leaving out the hard ones flatters a model."
            if purpose == PROOF
            else "The most useful come first."
        )
        log.info("Wrote %s to %s. %s", format_count(len(sheet), "row"), output, advice)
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
        if _is_by_machine(table, row):
            for number in (*table.roles[LABEL], *table.roles[DECIDED_BY]):
                row.cells[number] = None
    return Sheet(replace(table, rows=iter(rows)).without_columns(hidden), options)


def _is_by_machine(table: Table, row: Row) -> bool:
    return fold_spelling(cell_text(table.cells(row, DECIDED_BY))) in MACHINES


def _has_real_label(table: Table, row: Row) -> bool:
    return bool(cell_text(table.cells(row, LABEL)).strip()) and not _is_by_machine(table, row)

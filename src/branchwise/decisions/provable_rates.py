"""Whether a rate can be proved, and what to tell a user when it cannot."""

import math
from numbers import Real
from typing import Any

import numpy as np

from branchwise.data.seen_rows import SeenRows
from branchwise.decisions.candidates import START_LEVEL
from branchwise.decisions.error_control import Control
from branchwise.decisions.error_counts import round_up, trials_to_tell
from branchwise.decisions.thresholds import Thresholds
from branchwise.support.errors import InputError, format_count, quote
from branchwise.support.option_names import spell, spell_command
from branchwise.support.progress import log

_LOWEST_RATE = 1e-12
_RATES = [*(np.arange(1, 100) / 1000).tolist(), *(np.arange(10, 51) / 100).tolist()]
_ROWS_TO_JUDGE = 30


def check_max_error(max_error: Any) -> None:
    if not isinstance(max_error, Real) or not _LOWEST_RATE <= float(max_error) < 1:
        raise InputError(
            f"{spell('max_error')} cannot be {quote(max_error)}. Give a share between 0 and 1: 0.05 is 5%."
        )


def find_thresholds(control: Control, max_error: float, seen: SeenRows) -> Thresholds:
    """Refuses when there are too few rows to try, and warns when no answer will be complete."""
    check_max_error(max_error)
    if control.rows < control.fewest_rows(max_error):
        raise InputError(explain_unproved(control, max_error))
    thresholds = control.thresholds(max_error, seen)
    if thresholds.complete == math.inf:
        log.warning("%s", explain_unproved(control, max_error))
    if control.counts == "nodes":
        log.warning(
            "This model keeps the promise that it was saved with, which counts every node of an answer, ancestors too. "
            "After %s it counts the listed paths, which is stricter.",
            spell_command("calibrate"),
        )
    return thresholds


def explain_unproved(control: Control, max_error: float) -> str:
    rate, fewest, needed = f"{100 * max_error:g}%", control.fewest_rows(max_error), _rows_needed(control, max_error)
    text = f"This model has {format_count(control.rows, 'row')} set aside to prove an error rate. "
    if control.rows < fewest:
        text += f"Proving {rate} takes {fewest:,} even if all are right."
    else:
        text += f"They cannot prove {rate} for any full answer, so none will be complete."
    provable = (other for other in _RATES if other > max_error and control.complete_threshold(other) < math.inf)
    if nearest_rate := next(provable, None):
        text += f" The nearest rate that they can prove is {100 * nearest_rate:g}%."
    if needed is None:
        return f"{text}\nEven its surest answers are wrong more often than {rate}, so no number of rows would prove it."
    return (
        f"{text}\nFor {rate}, it would take about {needed:,} labelled rows that did not train the model. Draw them "
        "with "
        f"{spell_command('sample')}, label them with `branchwise review`, and give them to "
        f"{spell_command('calibrate')}."
    )


def _rows_needed(control: Control, max_error: float) -> int | None:
    """If the errors went on as they are, at the threshold where that takes fewest."""
    if control.rows < control.fewest_rows(max_error):
        return round_up(20 / max_error)
    errors, trials = control.count_errors()
    needs = [
        control.rows * needed / accepted
        for wrong, accepted in list(zip(errors, trials, strict=True))[:: 1 + len(trials) // 100]
        if accepted >= _ROWS_TO_JUDGE and wrong / accepted < max_error
        if (
            needed := trials_to_tell(
                min((wrong + 1) / accepted, (wrong / accepted + max_error) / 2), max_error, START_LEVEL
            )
        )
    ]
    return round_up(max(min(needs), 1.5 * control.rows)) if needs else None

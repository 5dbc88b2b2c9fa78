"""The sizes past which input is refused, and the check that a model fits in memory."""

from numbers import Integral
from typing import Any

import psutil

from branchwise.support.errors import InputError, Unavailable, quote
from branchwise.support.option_names import spell

MAX_DEPTH = 32
MAX_NODES = 200_000
MAX_TEXT_BYTES = 1 << 20
ENCODER_MAX_LEN, HIDILATED_MAX_LEN = 128, 384  # the tokens that are read by default

_BYTES_PER_TRAINED_WEIGHT = 20  # the weight, its gradient, Adam's two moments and the best copy so far


def refuse_long_text(text: str, place: str) -> None:
    if len(text) > MAX_TEXT_BYTES // 4 and len(text.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise InputError(f"{place}: the text is past the limit of 1 MiB of text in a row. Shorten or split it.")


def refuse_large_layer(weights: int, what: str, remedy: str) -> None:
    """Stop before allocating a layer whose training would take over half of the machine's memory."""
    needed, total = weights * _BYTES_PER_TRAINED_WEIGHT, psutil.virtual_memory().total
    if needed > total / 2:
        raise Unavailable(
            f"{what} would have {weights:,} weights and need {needed / 2**30:,.1f} GiB to train, "
            f"more than half of this machine's {total / 2**30:.1f} GiB. {remedy}"
        )


def check_seed(seed: Any) -> int:
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**63:
        raise InputError(f"The seed cannot be {quote(seed)}. Give a whole number from 0 up.")
    return int(seed)


def check_count(option: str, count: Any) -> None:
    if count is not None and (not isinstance(count, Integral) or int(count) < 1):
        raise InputError(f"{spell(option)} cannot be {quote(count)}. Give a whole number from 1 up.")

"""The models. Each is a folder with a `Settings` class in settings.py and a scorer class in scorer.py."""

from importlib import import_module
from typing import TYPE_CHECKING

from branchwise.encoders.settings import ENCODER_MAX_LEN
from branchwise.support.errors import InputError, quote

if TYPE_CHECKING:
    from branchwise.models.scorer import Scorer
    from branchwise.models.settings import ModelSettings

AUTO = DEFAULT_MODEL = "auto"
SCORERS = {
    "bag": "BagScorer",
    "bhcn": "BhcnScorer",
    "hidilated": "HiDilatedScorer",
    "linear": "LinearScorer",
    "prototypes": "PrototypeScorer",
}
MAX_LENS = {"bhcn": ENCODER_MAX_LEN, "hidilated": 384}  # the tokens that each network reads by default


def settings_class(model: str) -> "type[ModelSettings]":
    """Never imports torch, so that a wrong setting is reported at once."""
    if model not in SCORERS:
        raise InputError(f"There is no model {quote(model)}. Choose one of: {AUTO}, {', '.join(SCORERS)}.")
    return import_module(f"{__package__}.{model}.settings").Settings


def scorer_class(model: str, runtime: str | None = None) -> "type[Scorer]":
    if runtime:
        return import_module(f"{__package__}.neural.onnx").OnnxScorer
    return getattr(import_module(f"{__package__}.{model}.scorer"), SCORERS[model])

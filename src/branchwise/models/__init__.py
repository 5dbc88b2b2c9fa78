"""The models. Each is a folder with a `Settings` class in settings.py and a scorer class in scorer.py."""

from importlib import import_module
from typing import TYPE_CHECKING

from branchwise.errors import InputError, quoted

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
ENCODER_MAX_LEN = 128
MAX_LENS = {"bhcn": ENCODER_MAX_LEN, "hidilated": 384}  # the tokens that each network reads by default


def settings_class(model: str) -> "type[ModelSettings]":
    """Never imports torch, so that a wrong setting is reported at once."""
    if model not in SCORERS:
        raise InputError(f"There is no model {quoted(model)}. Choose one of: {AUTO}, {', '.join(SCORERS)}.")
    return import_module(f"{__name__}.{model}.settings").Settings


def scorer_class(model: str, runtime: str | None = None) -> "type[Scorer]":
    if runtime:
        return import_module(f"{__name__}.onnx").OnnxScorer
    return getattr(import_module(f"{__name__}.{model}.scorer"), SCORERS[model])

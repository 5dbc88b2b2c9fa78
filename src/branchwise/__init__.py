"""Sort text into a taxonomy, with calibrated confidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from branchwise.decisions.answers import Answer, Prediction
    from branchwise.exporting.checkpoint_reader import from_checkpoint
    from branchwise.prediction.classifier import Classifier, load
    from branchwise.support.errors import InputError
    from branchwise.training.train import train

__all__ = ["Answer", "Classifier", "InputError", "Prediction", "from_checkpoint", "load", "train"]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Answer": "decisions.answers",
    "Classifier": "prediction.classifier",
    "InputError": "support.errors",
    "Prediction": "decisions.answers",
    "from_checkpoint": "exporting.checkpoint_reader",
    "load": "prediction.classifier",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'branchwise' has no attribute {name!r}")
    return getattr(import_module(f"branchwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Sort text into a taxonomy, with calibrated confidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from branchwise.classifier import Classifier, load
    from branchwise.decisions.answers import Answer, Prediction
    from branchwise.errors import InputError
    from branchwise.export.checkpoint_reader import from_checkpoint
    from branchwise.training.api import train

__all__ = ["Answer", "Classifier", "InputError", "Prediction", "from_checkpoint", "load", "train"]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Answer": "decisions.answers",
    "Classifier": "classifier",
    "InputError": "errors",
    "Prediction": "decisions.answers",
    "from_checkpoint": "export.checkpoint_reader",
    "load": "classifier",
    "train": "training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'branchwise' has no attribute {name!r}")
    return getattr(import_module(f"branchwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

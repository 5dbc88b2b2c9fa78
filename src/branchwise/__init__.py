"""Sort text into a taxonomy, with calibrated confidence."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from branchwise.curation.audit import audit
    from branchwise.curation.check import check
    from branchwise.curation.llm.label import label
    from branchwise.curation.mapping.propose import map_taxonomies
    from branchwise.curation.migrate import migrate
    from branchwise.curation.sample import sample
    from branchwise.decisions.answers import Answer, Prediction
    from branchwise.exporting.checkpoint_reader import from_checkpoint
    from branchwise.exporting.export import export
    from branchwise.prediction.classifier import Classifier, load
    from branchwise.support.errors import InputError
    from branchwise.training.calibrate import calibrate
    from branchwise.training.train import train
    from branchwise.training.tuning.tune import tune

__all__ = [
    "Answer",
    "Classifier",
    "InputError",
    "Prediction",
    "audit",
    "calibrate",
    "check",
    "export",
    "from_checkpoint",
    "label",
    "load",
    "map_taxonomies",
    "migrate",
    "sample",
    "train",
    "tune",
]

# Imported on first use, so that the command line starts at once.
_MODULES = {
    "Answer": "decisions.answers",
    "Classifier": "prediction.classifier",
    "InputError": "support.errors",
    "Prediction": "decisions.answers",
    "audit": "curation.audit",
    "calibrate": "training.calibrate",
    "check": "curation.check",
    "export": "exporting.export",
    "from_checkpoint": "exporting.checkpoint_reader",
    "load": "prediction.classifier",
    "migrate": "curation.migrate",
    "sample": "curation.sample",
    "label": "curation.llm.label",
    "map_taxonomies": "curation.mapping.propose",
    "train": "training.train",
    "tune": "training.tuning.tune",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'branchwise' has no attribute {name!r}")
    return getattr(import_module(f"branchwise.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""The list of models. An entry is all that the rest of Branchwise knows of one."""

import math
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from branchwise.support.errors import InputError, quote
from branchwise.support.limits import ENCODER_MAX_LEN, HIDILATED_MAX_LEN

if TYPE_CHECKING:
    from branchwise.data.corpus import Corpus
    from branchwise.models.scorer import Scorer
    from branchwise.models.settings import ModelSettings

AUTO = DEFAULT_MODEL = "auto"


@dataclass(frozen=True)
class ModelEntry:
    """A class may be named as "module:Class", so that it is imported only when it is needed."""

    summary: str  # for the model card
    scorer: "type[Scorer] | str"
    settings: "type[ModelSettings] | str" = "branchwise.models.settings:ModelSettings"
    # The data that it suits, under auto.
    fewest_rows: int = 0
    most_rows_per_leaf: float = math.inf
    needs_a_network_beside_it: bool = False
    needs_labels: bool = True
    replaces: str | None = None  # at a cold start: with unlabelled texts, or when most leaves have no rows
    cross_fits: bool = False  # cheap enough to fit once for each fold, when rows are too few to hold any out
    # What it downloads: the setting that names it. Such a model is a network, which the training loop drives.
    downloads: str | None = None
    max_len: int | None = None  # the tokens that it reads by default
    # What it costs. The cheaper are trained first, so that the time they leave is used.
    cost: int = 0
    time_shares: tuple[float, float] = (0.5, 0.5)  # of the time left while others wait: for short texts, and long
    needs_a_whole_epoch: bool = False
    exports_as: Literal["copy", "onnx"] = "copy"

    def scorer_class(self, runtime: str | None = None) -> "type[Scorer]":
        return _resolve("branchwise.models.neural.onnx:OnnxScorer" if runtime else self.scorer)

    def settings_class(self) -> "type[ModelSettings]":
        """Never imports torch, so that a wrong setting is reported at once."""
        return _resolve(self.settings)

    def why_unsuited(self, corpus: "Corpus", settings: "ModelSettings") -> str | None:
        """Naming what it downloads asks for a model, however few the rows are."""
        if len(corpus) >= self.most_rows_per_leaf * len(corpus.targets.space.leaves):
            return f"It is for data with fewer than {self.most_rows_per_leaf} rows per leaf."
        if len(corpus) < self.fewest_rows and self.downloads not in settings.model_fields_set:
            return f"It needs {self.fewest_rows:,} training rows."
        return None


def _built_in(folder: str, scorer: str, summary: str, **facts: Any) -> ModelEntry:
    package = f"{__package__}.{folder}"
    return ModelEntry(summary, f"{package}.scorer:{scorer}", f"{package}.settings:Settings", **facts)


MODELS = {
    "linear": _built_in(
        "linear",
        "LinearScorer",
        "TF-IDF, and a support vector machine for each node",
        needs_labels=False,
        cross_fits=True,
        cost=1,
    ),
    "bag": _built_in(
        *("bag", "BagScorer", "a small network over a bag of n-grams"),
        fewest_rows=1000,
        needs_a_network_beside_it=True,
        cost=2,
        time_shares=(0.3, 0.3),
    ),
    "prototypes": _built_in(
        *("prototypes", "PrototypeScorer", "a frozen sentence encoder, and one direction for each node"),
        most_rows_per_leaf=20,
        cross_fits=True,
        downloads="encoder",
        cost=3,
        time_shares=(0.7, 0.7),
        exports_as="onnx",
    ),
    "matcher": _built_in(
        *("matcher", "MatcherScorer", "a frozen sentence encoder, which matches texts with the words of the taxonomy"),
        most_rows_per_leaf=20,
        cross_fits=True,
        needs_labels=False,
        replaces="prototypes",
        downloads="encoder",
        cost=3,
        time_shares=(0.7, 0.7),
        exports_as="onnx",
    ),
    "hidilated": _built_in(
        *("hidilated", "HiDilatedScorer", "HiDilated, a dilated convolution under a graph network"),
        fewest_rows=1000,
        downloads="embeddings",
        max_len=HIDILATED_MAX_LEN,
        cost=4,
        time_shares=(0.35, 0.6),
        exports_as="onnx",
    ),
    "bhcn": _built_in(
        *("bhcn", "BhcnScorer", "DB-BHCN, a fine-tuned encoder under a branching head"),
        downloads="encoder",
        max_len=ENCODER_MAX_LEN,
        cost=5,
        needs_a_whole_epoch=True,
        exports_as="onnx",
    ),
}


def model_entry(name: str) -> ModelEntry:
    if name not in MODELS:
        raise InputError(f"There is no model {quote(name)}. Choose one of: {AUTO}, {', '.join(MODELS)}.")
    return MODELS[name]


def _resolve(named: Any) -> Any:
    return resolve_name(named) if isinstance(named, str) else named

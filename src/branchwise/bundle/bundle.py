"""A trained model as a value."""

from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from branchwise.bundle.manifest import FORMAT_VERSION, TrainingRecord
from branchwise.data.abbreviations import Abbreviations
from branchwise.data.hashed_labels import HashedLabels
from branchwise.data.options import DataOptions
from branchwise.data.seen_rows import SeenRows
from branchwise.decisions.decider import Decider
from branchwise.decisions.error_control import NO_EVIDENCE, Control
from branchwise.labels.space import LabelSpace
from branchwise.labels.taxonomy import Taxonomy
from branchwise.models.scorer import Scorer


@dataclass(frozen=True)
class Bundle:
    """Everything that a model folder holds.

    `training_rows` counts the training rows at or below each node.
    """

    options: DataOptions
    members: dict[str, Scorer]
    decider: Decider
    training_rows: np.ndarray
    record: TrainingRecord
    seen: SeenRows
    control: Control = NO_EVIDENCE
    index: HashedLabels | None = None
    abbreviations: Abbreviations | None = None

    @property
    def space(self) -> LabelSpace:
        return self.decider.space

    @property
    def taxonomy(self) -> Taxonomy:
        return self.space.taxonomy

    @property
    def is_exported(self) -> bool:
        return any(scorer.runtime for scorer in self.members.values())

    def with_record(self, **changes: Any) -> "Bundle":
        return replace(self, record=TrainingRecord(**self.record.to_dict() | changes))

    def manifest(self) -> dict[str, Any]:
        members = [
            {"model": name, "settings": scorer.settings.model_dump()}
            | ({"runtime": scorer.runtime} if scorer.runtime else {})
            for name, scorer in self.members.items()
        ]
        return {
            "format_version": FORMAT_VERSION,
            "branchwise_version": version("branchwise"),
            "members": members,
            "data_options": asdict(self.options),
            "multi_path": self.space.multi_path,
            "inner_outcomes": [self.taxonomy.index[path] for path in self.space.stops],
            "calibrated": self.record.is_calibrated,
            "promise_counts": self.control.counts,
            "index_entries": len(self.index or ()),
            "abbreviations": len(self.abbreviations.long_by_short) if self.abbreviations else 0,
            **self.record.to_dict(),
        }

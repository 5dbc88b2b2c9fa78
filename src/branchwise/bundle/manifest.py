"""What manifest.json holds. Its keys are public: "fit", "choose" and "promise" are training, validation and proof."""

from typing import Any

from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 2


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class RowCounts(_Stored):
    fit: int
    choose: int
    promise: int


class SplitRecord(_Stored):
    seed: int | None = None
    choose_share: float
    promise_share: float


class TuningRecord(_Stored):
    study: str
    trial: int
    settings: dict[str, Any]


class TrainingRecord(_Stored):
    """How a model came to be. `held_out` has the figures of `evaluate` on its validation rows."""

    seed: int
    data_digest: str | None
    run_digest: str | None = None
    rows: RowCounts
    split: SplitRecord | None = None
    held_out: dict[str, Any] | None
    choose_loss: float | None = None
    history: dict[str, dict[str, Any]] = {}
    tried: list[dict[str, Any]] = []
    skipped: dict[str, str] = {}
    started_from: str | None = None
    training_seconds: float = 0
    imported: bool = False
    calibrated: bool | None = None
    cross_fitted: bool = False
    automation: list[dict[str, float]] = []
    calibration_digest: str | None = None
    tuning: TuningRecord | None = None
    export: dict[str, Any] | None = None

    @property
    def is_calibrated(self) -> bool:
        """Whether real labels stand behind the confidences."""
        return self.held_out is not None if self.calibrated is None else self.calibrated

    @property
    def split_seed(self) -> int:
        """A run that starts from another model keeps that model's split."""
        return self.seed if self.split is None or self.split.seed is None else self.split.seed


class MemberRecord(_Stored):
    model: str
    settings: dict[str, Any]
    runtime: str | None = None


class Manifest(_Stored):
    """Beside these, it has the keys of a `TrainingRecord`. `files` has the digest of each other file."""

    format_version: int
    branchwise_version: str
    members: list[MemberRecord]
    data_options: dict[str, Any]
    multi_path: bool
    inner_outcomes: list[int]
    promise_counts: str = ""
    index_entries: int = 0
    abbreviations: int = 0
    files: dict[str, str]

    @property
    def record(self) -> TrainingRecord:
        return TrainingRecord(**self.model_extra or {})

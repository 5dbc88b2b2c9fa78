"""The bag's settings. docs/settings.md explains each."""

from typing import ClassVar

from pydantic import Field

from branchwise.models.settings import ModelSettings


class Settings(ModelSettings):
    STRUCTURE = frozenset({"char_ngrams", "form", "width"})
    SEARCH_SPACE: ClassVar = {
        "ngram_lr": ("log", [0.1, 2]),
        "node_lr": ("log", [0.0005, 0.006]),
        "ngram_dropout": ("uniform", [0.1, 0.6]),
    }

    char_ngrams: bool | None = None
    form: bool | None = None
    width: int = Field(128, ge=1, le=4096)
    epochs: int | None = Field(None, ge=1)
    ngram_lr: float = Field(0.5, gt=0)
    node_lr: float = Field(2e-3, gt=0)
    ngram_dropout: float = Field(0.4, ge=0, lt=1)
    label_smoothing: float = Field(0.1, ge=0, lt=1)

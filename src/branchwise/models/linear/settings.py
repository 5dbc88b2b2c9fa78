"""The linear model's settings. docs/settings.md explains each."""

from typing import ClassVar

from pydantic import Field

from branchwise.models.settings import ModelSettings


class Settings(ModelSettings):
    STRUCTURE = frozenset({"char_ngrams"})
    SEARCH_SPACE: ClassVar = {"c": ("log", [0.1, 10]), "char_ngrams": ("choice", [True, False])}

    c: float | None = Field(None, gt=0)
    char_ngrams: bool | None = None
    epochs: int = Field(5, ge=1)
    prune: float = Field(0.005, ge=0)

"""The linear model's settings. docs/settings.md explains each."""

from pydantic import Field

from branchwise.models.settings import ModelSettings


class Settings(ModelSettings):
    STRUCTURE = frozenset({"char_ngrams"})

    c: float | None = Field(None, gt=0)
    char_ngrams: bool | None = None
    epochs: int = Field(5, ge=1)
    prune: float = Field(0.005, ge=0)

"""The matcher's settings. docs/settings.md explains each."""

from typing import ClassVar

from pydantic import Field

from branchwise.encoders.settings import EncoderSettings
from branchwise.models.settings import ModelSettings


class Settings(EncoderSettings, ModelSettings):
    STRUCTURE = frozenset({"encoder", "pooling"})
    SEARCH_SPACE: ClassVar = {
        "label_weight": ("log", [0.1, 2]),
        "pool_weight": ("log", [0.1, 4]),
        "spelling_weight": ("uniform", [0, 0.8]),
    }

    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    label_weight: float = Field(0.8, gt=0)
    pool_weight: float = Field(1.0, ge=0)
    spelling_weight: float = Field(0.2, ge=0)

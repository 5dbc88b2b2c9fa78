"""The prototypes' settings. docs/settings.md explains each."""

from typing import ClassVar

from pydantic import Field

from branchwise.encoders.settings import EncoderSettings
from branchwise.models.settings import ModelSettings


class Settings(EncoderSettings, ModelSettings):
    STRUCTURE = frozenset({"encoder", "pooling"})
    SEARCH_SPACE: ClassVar = {"name_weight": ("log", [0.2, 10])}

    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    name_weight: float = Field(1.5, ge=0)

"""The prototypes' settings. docs/settings.md explains each."""

from pydantic import Field

from branchwise.encoders.settings import EncoderSettings
from branchwise.models.settings import ModelSettings


class Settings(EncoderSettings, ModelSettings):
    STRUCTURE = frozenset({"encoder", "pooling"})

    encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    name_weight: float = Field(1.5, ge=0)

"""A pretrained encoder as the maker of one vector per text."""

import sys
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor

from branchwise.encoders.language import warn_of_foreign_language
from branchwise.encoders.packed import can_pack, run_packed
from branchwise.encoders.pretrained import fetch_encoder, load_pretrained, read_pooling, silence_transformers
from branchwise.encoders.settings import EncoderSettings
from branchwise.encoders.tokens import TokenReader
from branchwise.support.errors import InputError
from branchwise.support.limits import ENCODER_MAX_LEN

_FOLDER = "encoder"

OwnSettings = TypeVar("OwnSettings", bound=EncoderSettings)


def prepare_encoder(settings: OwnSettings, texts: list[str]) -> tuple[OwnSettings, TokenReader, Any]:
    """The settings with `pooling` and `max_len` decided, the tokenizer and the encoder."""
    encoder, tokenizer = fetch_encoder(settings.encoder, "encoder")
    max_len = settings.max_len or min(ENCODER_MAX_LEN, _longest(encoder, tokenizer.model_max_length))
    check_max_len(max_len, encoder, tokenizer.model_max_length)
    warn_of_foreign_language(tokenizer, texts, "encoder")  # first, for a call of the tokenizer resets its truncation
    reader = TokenReader(tokenizer.backend_tokenizer, max_len, framed=True)
    pooling = settings.pooling or read_pooling(settings.encoder)
    return settings.with_defaults(pooling=pooling, max_len=max_len), reader, encoder


def check_max_len(max_len: int, encoder: Any, tokenizer_limit: int = sys.maxsize) -> None:
    if max_len > (longest := _longest(encoder, tokenizer_limit)):
        raise InputError(f"The setting max_len cannot be above {longest}, the most that this encoder reads.")


def _longest(encoder: Any, tokenizer_limit: int) -> int:
    return min(tokenizer_limit, getattr(encoder.config, "max_position_embeddings", tokenizer_limit))


def copy_encoder(settings: EncoderSettings, reader: TokenReader, encoder: Any) -> tuple[TokenReader, Any]:
    """Copies, so that the earlier model stays as it is."""
    max_len = settings.max_len or reader.max_len
    check_max_len(max_len, encoder)
    return reader.with_max_len(max_len), deepcopy(encoder).requires_grad_()


def load_encoder(folder: Path, settings: EncoderSettings) -> tuple[TokenReader, Any]:
    assert settings.max_len
    return TokenReader.load(folder, settings.max_len, framed=True), load_pretrained(folder / _FOLDER)


def save_encoder(folder: Path, reader: TokenReader, encoder: Any) -> None:
    reader.save(folder)
    with silence_transformers():
        encoder.save_pretrained(folder / _FOLDER)


def encode_batch(encoder: Any, settings: EncoderSettings, ids: Tensor, mask: Tensor) -> Tensor:
    """Shapes: ids and mask are (batch, length), the result (batch, width)."""
    first_token = settings.pooling == "cls"
    if settings.packed and can_pack(encoder):
        states = run_packed(encoder, ids, mask, first_only=first_token)
    else:
        stack = encoder.get_encoder() if encoder.config.is_encoder_decoder else encoder
        states = stack(input_ids=ids, attention_mask=mask.long()).last_hidden_state
    if first_token:
        return states[:, 0].float()
    return (states.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

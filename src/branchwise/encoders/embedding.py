"""Texts to vectors, with an encoder that is not being trained."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from branchwise.encoders.devices import choose_device, explain_out_of_memory, training_precision
from branchwise.encoders.encoder import encode_batch, prepare_encoder
from branchwise.encoders.language import choose_encoder
from branchwise.encoders.settings import EncoderSettings
from branchwise.encoders.tokens import batches_by_length
from branchwise.features.vectors import to_unit_length
from branchwise.support.errors import Unavailable
from branchwise.support.progress import log, progress

_CHUNK = 1024


@torch.no_grad()
def embed_tokens(encoder: Any, settings: EncoderSettings, tokens: Sequence[np.ndarray]) -> np.ndarray:
    """Shape (texts, width)."""
    vectors, size = np.empty((len(tokens), encoder.config.hidden_size), np.float32), settings.val_test_minibatch_size
    with explain_out_of_memory("val_test_minibatch_size", size), training_precision(encoder.device, settings.precision):
        for rows, *batch in batches_by_length(tokens, size):
            ids, mask = (torch.from_numpy(array).to(encoder.device) for array in batch)
            vectors[rows] = encode_batch(encoder, settings, ids, mask).cpu().numpy()
    return vectors


def embed_texts(texts: Sequence[str]) -> np.ndarray | None:
    """Unit vectors from the encoder that suits the texts' language. None, with a note, when none can be fetched."""
    try:
        settings = EncoderSettings.parse({"encoder": choose_encoder(texts), "precision": "fp32"})
        settings, reader, encoder = prepare_encoder(settings, list(texts))
    except Unavailable as error:
        log.warning("Going on with words alone, without a sentence encoder. %s", str(error).splitlines()[0])
        return None
    encoder.to(choose_device("auto")).eval()
    chunks = []
    with progress("Reading the texts") as report:
        for start in range(0, len(texts), _CHUNK):
            chunks.append(embed_tokens(encoder, settings, reader.ids(texts[start : start + _CHUNK])))
            report((start + _CHUNK) / len(texts))
    return to_unit_length(np.concatenate(chunks))

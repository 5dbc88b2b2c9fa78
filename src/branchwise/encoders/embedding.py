"""Texts as unit vectors, from the frozen sentence encoder that suits their language."""

from collections.abc import Sequence

import numpy as np

from branchwise.encoders.settings import EncoderSettings
from branchwise.support.errors import Unavailable
from branchwise.support.progress import log, progress

_CHUNK = 1024


def embed_texts(texts: Sequence[str]) -> np.ndarray | None:
    """Shape (texts, width). None, with a note, when no encoder can be fetched."""
    import torch

    from branchwise.encoders.devices import choose_device
    from branchwise.encoders.encoder import encode_batch, prepare_encoder
    from branchwise.encoders.language import choose_encoder
    from branchwise.encoders.tokens import batches_by_length

    try:
        settings, reader, encoder = prepare_encoder(
            EncoderSettings.parse({"encoder": choose_encoder(texts)}), list(texts)
        )
    except Unavailable as error:
        log.warning("Going on with words alone, without a sentence encoder. %s", str(error).splitlines()[0])
        return None
    vectors, device = np.empty((len(texts), encoder.config.hidden_size), dtype=np.float32), choose_device("auto")
    encoder.to(device).eval()
    with torch.inference_mode(), progress("Reading the texts") as report:
        for start in range(0, len(texts), _CHUNK):
            tokens = reader.ids(texts[start : start + _CHUNK])
            for rows, *batch in batches_by_length(tokens, settings.val_test_minibatch_size):
                found = encode_batch(encoder, settings, *(torch.from_numpy(one).to(device) for one in batch))
                vectors[start + rows] = torch.nn.functional.normalize(found).cpu().numpy()
            report((start + _CHUNK) / len(texts))
    return vectors

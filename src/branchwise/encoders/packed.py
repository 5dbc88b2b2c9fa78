"""BERT-family encoders run without padding, on their own weights.

Nearly all the work is in linear layers, which read one token at a time, so a batch is laid end to end and only
attention sees it padded. The encoder's own dropout is left out: on a CPU, drawing it costs more than it gains.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from branchwise.encoders.attention import attend

_TOKEN_MULTIPLE = 32  # the CPU's matrix kernels are compiled, and kept, for each shape

Step = Callable[[Tensor], Tensor]


class _Layer(NamedTuple):
    query: Step
    key: Step
    value: Step
    mix: Step
    attention_norm: Step
    expand: Step
    activation: Step
    contract: Step
    output_norm: Step


_BERT = attrgetter(
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "intermediate.intermediate_act_fn", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = attrgetter(
    *("attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin", "sa_layer_norm"),
    *("ffn.lin1", "ffn.activation", "ffn.lin2", "output_layer_norm"),
)


def can_pack(encoder: Any) -> bool:
    config = encoder.config
    known = config.model_type in {"bert", "distilbert", "roberta", "xlm-roberta"}
    return known and not getattr(config, "is_decoder", False)


def run_packed(encoder: Any, ids: Tensor, mask: Tensor, *, first_only: bool) -> Tensor:
    """The last layer's states, (batch, length, width); with `first_only`, (batch, 1, width)."""
    (batch, length), heads = ids.shape, encoder.config.num_attention_heads
    real = mask.flatten().nonzero().squeeze(1)
    if not torch.compiler.is_exporting():
        real = F.pad(real, (0, -len(real) % _TOKEN_MULTIPLE))
    slots = mask.flatten().cumsum(0) - 1  # for each padded place, a packed token; padding repeats the one before
    places = torch.arange(length, device=ids.device).expand(batch, length)
    hidden = _embed_tokens(encoder, *(tensor.flatten().index_select(0, real) for tensor in (ids, places)))

    def by_head(states: Tensor) -> Tensor:
        return states.view(batch, -1, heads, states.shape[-1] // heads).transpose(1, 2)

    distilled = encoder.config.model_type == "distilbert"
    blocks = encoder.transformer.layer if distilled else encoder.encoder.layer
    for block in blocks:
        layer = _Layer(*(_DISTILBERT if distilled else _BERT)(block))
        keys, values = (by_head(step(hidden).index_select(0, slots)) for step in (layer.key, layer.value))
        if first_only and block is blocks[-1]:
            hidden = hidden.index_select(0, slots.view(batch, length)[:, 0])
            read = attend(by_head(layer.query(hidden)), keys, values, mask)[:, 0]
        else:
            queries = by_head(layer.query(hidden).index_select(0, slots))
            read = attend(queries, keys, values, mask).flatten(0, 1).index_select(0, real)
        hidden = layer.attention_norm(hidden + layer.mix(read))
        hidden = layer.output_norm(hidden + layer.contract(layer.activation(layer.expand(hidden))))
    return (hidden if first_only else hidden.index_select(0, slots)).view(batch, -1, hidden.shape[-1])


def _embed_tokens(encoder: Any, ids: Tensor, positions: Tensor) -> Tensor:
    tables = encoder.embeddings
    if encoder.config.model_type.endswith("roberta"):
        positions = positions + tables.padding_idx + 1
    summed = tables.word_embeddings(ids) + tables.position_embeddings(positions)
    if hasattr(tables, "token_type_embeddings"):
        summed = summed + tables.token_type_embeddings.weight[0]
    return tables.LayerNorm(summed)

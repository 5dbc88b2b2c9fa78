"""Scaled dot-product attention, by whichever way is faster."""

import math

import torch.nn.functional as F
from torch import Tensor


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """(batch, heads, places, head width) to (batch, query places, width). `mask` is true at the keys to read."""
    mask = mask[:, None, None, :]
    if queries.device.type == "cpu" and values.requires_grad:  # the fused kernel's backward pass is slow there
        affinity = (queries / math.sqrt(queries.shape[-1])) @ keys.transpose(2, 3)
        affinity += affinity.new_zeros(mask.shape).masked_fill_(~mask, -math.inf)
        read = affinity.softmax(dim=-1) @ values
    else:
        read = F.scaled_dot_product_attention(queries, keys, values, mask)
    return read.transpose(1, 2).flatten(2)

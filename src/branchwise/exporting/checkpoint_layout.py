"""Where the DB-BHCN checkpoint's layout differs from the network's."""

from torch import Tensor

KEYS = ("config", "hierarchy", "encoder_state_dict", "classifier_state_dict", "optimizer_state_dict")
EXTRAS = "branchwise"  # the entry of `config` for what the published format has no place for


def with_vector_last(name: str, tensor: Tensor, width: int) -> Tensor:
    """The head reads the text's vector and then the level above; a checkpoint has them the other way round."""
    return tensor.roll(-width, dims=1) if "fc_layers." in name and tensor.dim() == 2 else tensor


def with_vector_first(name: str, tensor: Tensor, width: int) -> Tensor:
    return with_vector_last(name, tensor, -width)

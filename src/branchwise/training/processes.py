"""The processes that train one network together. The first leads: it alone decides, scores and writes."""

import atexit
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

T = TypeVar("T")

_PATIENCE = timedelta(days=1)  # the others wait while the leader trains the linear model


@dataclass(frozen=True)
class ProcessGroup:
    """Every process must call the same methods in the same order. A team of one never imports torch."""

    rank: int = 0
    size: int = 1

    @property
    def is_leader(self) -> bool:
        return self.rank == 0

    def local_rows(self, rows: np.ndarray) -> np.ndarray:
        """This process's rows, which may be none. The parts, one after another, are `rows`."""
        return np.array_split(rows, self.size)[self.rank]

    def gather(self, value: T) -> list[T]:
        """Every process's value, by rank."""
        if self.size == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value)
        return values

    def broadcast(self, value: T) -> T:
        """The leader's value."""
        values = [value]
        if self.size > 1:
            from torch import distributed

            distributed.broadcast_object_list(values, src=0)
        return values[0]

    def sum_gradients(self, parameters: "Sequence[Tensor]") -> None:
        if self.size == 1:
            return
        import torch

        flat = torch.cat(
            [(torch.zeros_like(weight) if weight.grad is None else weight.grad).flatten() for weight in parameters]
        )
        torch.distributed.all_reduce(flat)
        for weight, gradient in zip(parameters, flat.split([weight.numel() for weight in parameters]), strict=True):
            weight.grad = gradient.view_as(weight)


def process_count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


@contextmanager
def join_processes(device: str) -> Iterator[ProcessGroup]:
    """The processes that torchrun or `accelerate launch` started, or this one alone."""
    if process_count() == 1:
        yield ProcessGroup()
        return
    from accelerate import PartialState

    from branchwise.encoders.devices import choose_device

    state = PartialState(cpu=choose_device(device).type != "cuda", timeout=_PATIENCE)
    yield ProcessGroup(state.process_index, state.num_processes)
    state.wait_for_everyone()
    atexit.register(state.destroy_process_group)

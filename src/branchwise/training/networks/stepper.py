"""One step of the optimiser, on a batch that may be divided among processes and into smaller passes."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from branchwise.encoders.devices import explain_out_of_memory, training_precision
from branchwise.models.neural.scorer import Batch, NetworkScorer, Stage
from branchwise.support.errors import InputError
from branchwise.support.option_names import spell_pair
from branchwise.training.processes import ProcessGroup

_WEIGHTS, _MOMENTS = "weights.", "moments."


class Stepper:
    """Every loss term is a mean over rows, so the parts' gradients, weighted by their rows, sum to the batch's."""

    def __init__(self, scorer: NetworkScorer, stage: Stage, processes: ProcessGroup, cached: Tensor | None) -> None:
        self.scorer, self.settings, self.stage, self.processes, self.cached = (
            scorer,
            scorer.settings,
            stage,
            processes,
            cached,
        )
        self.trained = {
            name: parameter for name, parameter in stage.module.named_parameters() if parameter.requires_grad
        }
        groups = [{"params": parameters, "peak_lr": rate} for rate, parameters in stage.rates.values() if parameters]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=self.settings.weight_decay, fused=True)

    def step(self, rows: np.ndarray, seed: tuple[int, ...], rate: float) -> dict[str, float]:
        """Gives this process's share of each loss term. All that is random in the step follows from `seed`."""
        local_rows, values = self.processes.local_rows(rows), Counter[str]()
        most = self.settings.micro_batch_size if self.cached is None else None
        size = min(most or len(rows), max(1, len(local_rows)))
        torch.manual_seed(int(np.random.default_rng([*seed, self.processes.rank]).integers(2**63)))
        self.stage.module.train()
        self.optimizer.zero_grad()
        with explain_out_of_memory("micro_batch_size", size):
            for part, weight in self._divide(local_rows, size):
                batch = Batch(part, seed, None if self.cached is None else self.cached[part])
                with training_precision(self.scorer.device, self.settings.precision):
                    terms = {
                        name: term * weight * len(part) / len(rows) for name, term in self.stage.losses(batch).items()
                    }
                torch.stack([term.float() for term in terms.values()]).sum().backward()
                values.update({name: term.item() for name, term in terms.items()})
            self.processes.sum_gradients(list(self.trained.values()))
            if self.settings.max_grad_norm:
                torch.nn.utils.clip_grad_norm_(self.trained.values(), self.settings.max_grad_norm)
            for group in self.optimizer.param_groups:
                group["lr"] = group["peak_lr"] * rate
            self.optimizer.step()
        return dict(values)

    def _divide(self, rows: np.ndarray, size: int) -> Iterator[tuple[np.ndarray, float]]:
        """Into passes whose rows have the same weight."""
        weights = self.stage.weights[rows]
        for weight in np.unique(weights).tolist():
            alike = rows[weights == weight]
            yield from ((alike[start : start + size], weight) for start in range(0, len(alike), size))

    def require_finite(self, loss: float, step: int) -> None:
        if not math.isfinite(loss):
            lower = " ".join(
                spell_pair("settings", name, float(f"{rate / 10:g}")) for name, (rate, _) in self.stage.rates.items()
            )
            raise InputError(
                f"The loss is not finite at step {step:,}, so training stopped. "
                f"Try lower learning rates ({lower}) or {spell_pair('settings', 'precision', 'fp32')}."
            )

    def moments(self) -> dict[str, Tensor]:
        """The optimiser's state, under names such as `head.fc_layers.0.bias.exp_avg`."""
        state = self.optimizer.state
        return {
            f"{name}.{key}": value
            for name, parameter in self.trained.items()
            for key, value in state[parameter].items()
        }

    def arrays(self, *, frozen: bool = True, moments: bool = True) -> dict[str, np.ndarray]:
        """On a CPU these are views, which the next step changes."""
        weights = self.stage.module.state_dict() if frozen else self.trained
        parts = {_WEIGHTS: weights, _MOMENTS: self.moments() if moments else {}}
        return {
            prefix + name: tensor.detach().cpu().contiguous().numpy()
            for prefix, tensors in parts.items()
            for name, tensor in tensors.items()
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        weights = self.stage.module.state_dict()
        for name, array in arrays.items():
            if name.startswith(_WEIGHTS):
                weights[name.removeprefix(_WEIGHTS)].copy_(torch.from_numpy(array))
            elif name.startswith(_MOMENTS):
                owner, _, key = name.removeprefix(_MOMENTS).rpartition(".")
                self.optimizer.state[self.trained[owner]][key] = torch.tensor(array, device=self.scorer.device)

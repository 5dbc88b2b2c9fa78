"""How far a stage has come, by its steps or by the clock, and the learning rate there."""

from dataclasses import dataclass

_WARM_UP = 0.06
_EVIDENCE = 0.1  # the share of the time to watch before concluding that the steps will not fit


@dataclass
class Schedule:
    """The clock has no say while the steps are on course to fit, so such a run is the same without a limit."""

    steps: int
    seconds: float
    step: int = 0
    elapsed: float = 0.0
    done: float = 0.0
    hurried: bool = False

    def advance(self, seconds: float) -> None:
        self.step += 1
        self.elapsed += seconds
        by_steps, by_clock = self.step / self.steps, self.elapsed / max(self.seconds, 1e-9)
        self.hurried |= by_clock > max(by_steps, _EVIDENCE)
        self.done = min(1.0, max(by_steps, by_clock) if self.hurried else by_steps)

    def rate(self, schedule: str) -> float:
        """The factor on the learning rates for the next step."""
        if schedule == "constant":
            return 1.0
        return min(1.0, (self.done + 1 / self.steps) / _WARM_UP, (1 - self.done) / (1 - _WARM_UP))

"""How far a stage has come, by its steps or by the clock, and the learning rate there."""

import time

_WARM_UP = 0.06
_EVIDENCE = 0.1  # the share of the time to watch before concluding that the steps will not fit


class Pace:
    """The clock has no say while the steps are on course to fit, so such a run is the same without a limit."""

    def __init__(self, steps: int, seconds: float) -> None:
        self.steps, self.seconds = steps, max(seconds, 1e-9)
        self.step, self.done, self.hurried = 0, 0.0, False
        self._started = time.monotonic()

    def advance(self) -> None:
        self.step += 1
        by_steps, by_clock = self.step / self.steps, (time.monotonic() - self._started) / self.seconds
        self.hurried |= by_clock > max(by_steps, _EVIDENCE)
        self.done = min(1.0, max(by_steps, by_clock) if self.hurried else by_steps)

    def rate(self, schedule: str) -> float:
        """The factor on the learning rates for the next step."""
        if schedule == "constant":
            return 1.0
        return min(1.0, (self.done + 1 / self.steps) / _WARM_UP, (1 - self.done) / (1 - _WARM_UP))

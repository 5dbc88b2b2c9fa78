"""What a run has beside its options: the clock, the other processes, and its saved progress."""

from collections.abc import Callable
from dataclasses import dataclass, field

from branchwise.support.progress import Deadline
from branchwise.training.processes import ProcessGroup
from branchwise.training.saved_run import SavedRun


@dataclass(frozen=True)
class RunContext:
    """`after_epoch` is given the epoch's number and its validation loss, and may raise to end the run."""

    deadline: Deadline = field(default_factory=Deadline)
    processes: ProcessGroup = field(default_factory=ProcessGroup)
    saved: SavedRun = field(default_factory=SavedRun)
    after_epoch: Callable[[int, float], None] | None = None

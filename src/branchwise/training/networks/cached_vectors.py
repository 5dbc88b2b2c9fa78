"""The vectors that a stage computes once, before its first step."""

from collections.abc import Callable

import numpy as np

from branchwise.models.neural.scorer import Stage
from branchwise.support.progress import Deadline, progress
from branchwise.training.context import RunContext
from branchwise.training.saved_run import Snapshot

_CHUNK = 512


def cache_vectors(
    name: str, stage: Stage, deadline: Deadline, run: RunContext, stopping: Callable[[], bool]
) -> np.ndarray | None:
    """Of the first rows only, when all would take over half of the time left."""
    if stage.cached is None:
        return None
    processes, key, rows, kept_back = run.processes, f"{name}.vectors", len(stage.lengths), deadline.seconds_left() / 2
    saved = processes.broadcast(run.saved.snapshot(key))
    chunks, ended = ([saved.arrays["vectors"]], saved.record["ended"]) if saved else ([], False)
    read = sum(map(len, chunks))

    def snapshot() -> Snapshot:
        return Snapshot({"ended": ended}, {"vectors": np.concatenate(chunks)})

    with progress("Reading the texts") as report:
        while not ended:
            vectors = stage.cached(processes.local_rows(np.arange(read, min(read + _CHUNK, rows))))
            local_state = vectors, deadline.seconds_left() < kept_back, stopping()
            parts, late, stops = zip(*processes.gather(local_state), strict=True)
            chunks += parts
            read += sum(map(len, parts))
            ended = read == rows or late[0]
            report(read / rows)
            if ended or run.saved.due or any(stops):
                run.saved.keep_snapshot(key, snapshot)
            if any(stops):
                raise KeyboardInterrupt
    return np.concatenate(chunks)

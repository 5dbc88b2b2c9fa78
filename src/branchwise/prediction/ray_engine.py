"""Files answered by Ray Data's workers, each with the local engine."""

import logging
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from unittest.mock import patch

from branchwise.prediction.file_tasks import FileOptions, FilePredictor, Task
from branchwise.support.errors import InputError, format_count, format_list
from branchwise.support.option_names import spelled_as_flags
from branchwise.support.progress import log, progress


class _Worker:
    """Loads the model once. What it would tell the user goes back with each result."""

    def __init__(self, model: Path, options: FileOptions, tasks: Sequence[Task]) -> None:
        self.model, self.options, self.tasks, self.notes = model, options, tasks, BufferingHandler(1000)
        self.predictor: FilePredictor | None = None
        log.addHandler(self.notes)

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        rows, error = 0, ""
        try:
            with spelled_as_flags():
                self.predictor = self.predictor or FilePredictor(self.model, self.options)
                self.notes.flush()
                rows = self.predictor.run(self.tasks[row["id"]])
        except InputError as refusal:
            error = str(refusal)
        return {"rows": rows, "error": error, "notes": "\n".join(note.getMessage() for note in self.notes.buffer)}


def predict_on_ray(model: Path, options: FileOptions, tasks: Sequence[Task]) -> int:
    """Gives the number of rows. A file that is refused does not stop the others."""
    if any(task.destination.path is None or str(task.source) == "-" for task in tasks):
        raise InputError("--engine ray reads and writes files. Give DATA and -o.")
    tasks = [
        Task(source.absolute(), replace(to, path=to.path and to.path.absolute()))
        for source, to in sorted(tasks, key=lambda task: -task.source.stat().st_size if task.source.exists() else 0)
    ]
    rows, errors = 0, []
    with _cluster() as ray, progress("Predicting") as report:
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        pool = ray.data.ActorPoolStrategy(min_size=1, max_size=len(tasks), max_tasks_in_flight_per_actor=1)
        results = ray.data.from_items([{"id": n} for n in range(len(tasks))], override_num_blocks=len(tasks)).map(
            _Worker, compute=pool, num_cpus=1, fn_constructor_args=(model.absolute(), options, tasks)
        )
        for done, result in enumerate(results.iter_rows(), 1):
            rows += result["rows"]
            errors += [result["error"]] * bool(result["error"])
            if result["notes"]:
                log.warning("%s", result["notes"])
            report(done / len(tasks))
    if errors:
        causes = format_list([f"\n{error}" for error in sorted(set(errors))]).replace(", \n", "\n")
        raise InputError(f"{len(errors):,} of {format_count(len(tasks), 'file')} got no answers:{causes}")
    return rows


@contextmanager
def _cluster() -> Iterator[Any]:
    """The cluster that RAY_ADDRESS names, or a private one on this machine."""
    address = os.environ.get("RAY_ADDRESS")
    with ExitStack() as stack:
        if not address:
            # A starting Ray asks the cloud providers' metadata hosts where it runs, even with its usage reports
            # off, and listens on every interface. A proxy that refuses keeps the first on this machine.
            dead_end = stack.enter_context(socket.socket())
            dead_end.bind(("127.0.0.1", 0))
            private = {"http_proxy": f"http://127.0.0.1:{dead_end.getsockname()[1]}", "no_proxy": "127.0.0.1,localhost"}
            private |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
            stack.enter_context(patch.dict(os.environ, private))
        try:
            import ray
            import ray.data
        except ImportError as error:
            raise InputError(
                "--engine ray needs Ray. Install Branchwise with its extra: pip install '.[ray]'"
            ) from error
        options: dict[str, Any] = {} if address else {"include_dashboard": False}
        try:
            ray.init(address or "local", logging_level=logging.ERROR, log_to_driver=False, **options)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"Cannot reach Ray at {address or 'this machine'}: {error} Check RAY_ADDRESS.") from error
        stack.callback(ray.shutdown)
        yield ray

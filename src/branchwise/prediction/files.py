"""Which file's answers go where, and the answering of one file."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from branchwise.bundle.folder import Bundle
from branchwise.io.tables.opening import open_table
from branchwise.io.tables.table import RequiredColumns, Source
from branchwise.io.writers.destination import FORMATS, Destination
from branchwise.prediction.output_rows import write_answers
from branchwise.prediction.predict import PredictOptions
from branchwise.support.errors import InputError, format_list
from branchwise.support.progress import log


class Task(NamedTuple):
    source: Path
    destination: Destination


@dataclass(frozen=True)
class Question:
    """The options of `predict` that every file shares. Without `text`, the columns are the model's."""

    text: tuple[str, ...]
    encoding: str | None
    sheet: str | None
    top_k: int | None
    max_error: float | None
    under: str | None
    prefix: str | None

    def asking(self, parts: Bundle) -> PredictOptions:
        return PredictOptions.checked(parts, top_k=self.top_k, max_error=self.max_error, under=bool(self.under))

    def answer(self, parts: Bundle, asking: PredictOptions, task: Task) -> int:
        """Gives the number of rows."""
        columns, source = self.text or parts.options.text, Source(task.source, self.encoding, self.sheet)
        wanted = [("--text", column) for column in columns] + ([("--under", self.under)] if self.under else [])
        table = open_table(source, RequiredColumns(wanted), or_plain=not self.under)
        if table.plain:
            log.info("%s has no header with %s, so every line is one text.", source, ", ".join(columns))
        return write_answers(parts, table, columns, task.destination, asking, self.under, self.prefix)


def plan_tasks(data: Path, output: Path | None, form: str | None, overwrite: bool) -> list[Task]:
    """A folder's tables each get a file of the same name, in the same place under `output`."""
    if not data.is_dir():
        return [Task(data, Destination.checked(output, form, overwrite, data))]
    if output is None or output.resolve().is_relative_to(data.resolve()) or output.suffix[1:].lower() in FORMATS:
        raise InputError(f"{data} is a folder, so -o must name a folder too, outside it.")
    found = sorted(file.relative_to(data) for file in data.rglob("*") if file.is_file())
    found = [name for name in found if not any(part.startswith((".", "_", "~$")) for part in name.parts)]
    tables = [name for name in found if name.suffix[1:].lower() in FORMATS]
    if not tables:
        raise InputError(f"{data} has no file that ends in .{', .'.join(FORMATS)}. Check the path.")
    if others := sorted(set(found) - set(tables)):
        log.warning("Not reading what has no table's extension: %s.", format_list(others))
    targets: dict[Path, Path] = {}
    for name in tables:
        target = output / (name.with_suffix(f".{form}") if form else name)
        if targets.setdefault(target, name) != name:
            raise InputError(f"{targets[target]} and {name} would both become {target}. Leave out --format.")
    return [Task(data / name, Destination.checked(to, form, overwrite, data / name)) for to, name in targets.items()]

"""Which file's answers go where, and the answering of one file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from branchwise.bundle.folder import load_model
from branchwise.data.reader import DataReader
from branchwise.io.tables.opening import open_columns
from branchwise.io.tables.table import LABEL, TEXT, Source
from branchwise.io.writers.destination import FORMATS, Destination
from branchwise.prediction.output_rows import write_answers
from branchwise.prediction.predict import check_predict_options
from branchwise.support.errors import InputError, format_list
from branchwise.support.progress import log


class Task(NamedTuple):
    source: Path
    destination: Destination


@dataclass(frozen=True)
class FileOptions:
    """The options of `predict` that every file shares. `under` names a column."""

    reader: DataReader = field(default_factory=DataReader)
    top_k: int | None = None
    max_error: float | None = None
    under: str | None = None
    prefix: str | None = None


class FilePredictor:
    def __init__(self, model: Path, options: FileOptions) -> None:
        self.bundle, self.options = load_model(model, "auto"), options
        self.predict_options = check_predict_options(
            self.bundle, top_k=options.top_k, max_error=options.max_error, under=bool(options.under)
        )

    def run(self, task: Task) -> int:
        """Gives the number of rows."""
        reader, under = self.options.reader, [self.options.under] if self.options.under else []
        columns = DataReader(reader.text_columns).options(self.bundle.options).text
        source = Source(task.source, reader.encoding, reader.sheet)
        table = open_columns(source, {TEXT: columns, "under": under}, or_plain=not under).with_roles({LABEL: under})
        if table.plain:
            log.info("%s has no header with %s, so every line is one text.", source, ", ".join(columns))
        return write_answers(self.bundle, table, task.destination, self.predict_options, self.options.prefix)


def plan_tasks(data: Path, output: Path | None, form: str | None, overwrite: bool) -> list[Task]:
    """A folder's tables each get a file of the same name, in the same place under `output`."""
    if not data.is_dir():
        return [Task(data, Destination.checked(output, form, overwrite, data))]
    if output is None or output.resolve().is_relative_to(data.resolve()) or output.suffix[1:].lower() in FORMATS:
        raise InputError(f"{data} is a folder, so -o must name a folder too, outside it.")
    files = sorted(file.relative_to(data) for file in data.rglob("*") if file.is_file())
    files = [name for name in files if not any(part.startswith((".", "_", "~$")) for part in name.parts)]
    tables = [name for name in files if name.suffix[1:].lower() in FORMATS]
    if not tables:
        raise InputError(f"{data} has no file that ends in .{', .'.join(FORMATS)}. Check the path.")
    if others := sorted(set(files) - set(tables)):
        log.warning("Not reading what has no table's extension: %s.", format_list(others))
    targets: dict[Path, Path] = {}
    for name in tables:
        target = output / (name.with_suffix(f".{form}") if form else name)
        if targets.setdefault(target, name) != name:
            raise InputError(f"{targets[target]} and {name} would both become {target}. Leave out --format.")
    return [Task(data / name, Destination.checked(to, form, overwrite, data / name)) for to, name in targets.items()]

"""A table's rows with their answers beside them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from branchwise.bundle.folder import Bundle
from branchwise.data.entries import Origin, join_columns, text_parts, to_written_label
from branchwise.decisions.answers import Answer, Prediction
from branchwise.io.cells import WrittenJson, distinct_names, plain_json
from branchwise.io.tables.table import Row, Table, column_number
from branchwise.io.writers.destination import Destination
from branchwise.labels.space import Label
from branchwise.labels.taxonomy import format_path
from branchwise.prediction.predict import PredictOptions, make_under_reader, predict_stream
from branchwise.support.errors import InputError, format_list, quote
from branchwise.support.progress import log
from branchwise.support.spelling import fold_spelling

_PREFIX = "branchwise_"
_FIELDS = ("status", "predicted", "alternatives")

Answered = Iterable[tuple[Row, Answer]]


def write_answers(
    parts: Bundle,
    table: Table,
    text_columns: Sequence[str],
    destination: Destination,
    asking: PredictOptions,
    under: str | None,
    prefix: str | None,
) -> int:
    """Stream the table through the model, and give the number of rows."""
    count, top_k = 0, asking.top_k

    def answered_rows() -> Iterator[tuple[Row, Answer]]:
        nonlocal count
        texts = ((row, join_columns(cells)) for row, cells in text_parts(table, text_columns))
        for (row, _), reply in predict_stream(
            parts, texts, itemgetter(1), asking, _known(parts, table, under) if under else None
        ):
            count += 1
            yield row, reply.answer

    rest = answered_rows()
    rows = chain(list(islice(rest, 1)), rest)  # reads a whole window, which shows a stream's fields and first faults
    if destination.format == "jsonl":
        destination.write_records(_records(table, rows, _free_prefix(table, _FIELDS[: 3 if top_k else 2], prefix)))
        return count
    space = parts.decider.space
    ranks = range(2, min(top_k or 1, len(space.taxonomy if space.multi_path else space.outcomes)) + 1)
    added: dict[str, type] = {"predicted": str, "predicted_id": str, "confidence": str if space.multi_path else float}
    added["status"] = str
    for rank in ranks:
        added |= {f"alternative_{rank}": str, f"alternative_{rank}_id": str, f"confidence_{rank}": float}
    prefix, width = _free_prefix(table, list(added), prefix), len(table.columns)
    destination.write_table(
        [*table.columns, *(prefix + name for name in added)],
        [*(table.arrow_types or [str] * width), *added.values()],
        (_own_cells(table, row, width) + _answer_cells(answer, len(ranks)) for row, answer in rows),
    )
    return count


def _known(parts: Bundle, table: Table, column: str) -> Callable[[tuple[Row, str]], Label]:
    read, origin = make_under_reader(parts), Origin(table.name, table.unit)
    number = column_number(table.name, table.columns, column)
    return lambda item: read(to_written_label(item[0].cells[number]), origin.at(item[0].line))


def _free_prefix(table: Table, added: Sequence[str], prefix: str | None) -> str:
    own = set(map(fold_spelling, table.columns))

    def taken(start: str) -> list[str]:
        return [quote(start + name) for name in added if fold_spelling(start + name) in own]

    if prefix is None and taken("") and not taken(_PREFIX):
        log.warning("%s already has %s, so the added names start with %s.", table.name, format_list(taken("")), _PREFIX)
        return _PREFIX
    if taken(prefix or ""):
        raise InputError(
            f"{table.name} already has {format_list(taken(prefix or ''))}. Give a new --prefix for the answers."
        )
    return prefix or ""


def _records(table: Table, rows: Answered, prefix: str) -> Iterator[dict[str, Any]]:
    names: list[str] = []
    for row, answer in rows:
        if len(names) < len(row.cells):
            names = distinct_names(table.columns)
        record, fields = dict(zip(names, row.cells, strict=False)), answer.to_dict()
        record.setdefault("text", fields.pop("text"))
        if not record.keys().isdisjoint(prefix + name for name in fields):
            raise _late_field(table, row, "Give a --prefix for the answers")
        yield record | {prefix + name: WrittenJson(plain_json(value)) for name, value in fields.items()}


def _own_cells(table: Table, row: Row, width: int) -> list[Any]:
    if len(row.cells) > width:
        raise _late_field(table, row, "Use --format jsonl")
    return row.cells + [None] * (width - len(row.cells))


def _late_field(table: Table, row: Row, remedy: str) -> InputError:
    return InputError(
        f"{table.name}, {table.unit} {row.line}: a field that the first rows lack has no place in the output. "
        f"{remedy}, or read from a file."
    )


def _answer_cells(answer: Answer, alternatives: int) -> list[Any]:
    if answer.multi_path and answer.predicted:
        paths = zip(*map(_prediction_cells, answer.predicted), strict=True)
        cells: list[Any] = [" | ".join(str(cell or "") for cell in column) if any(column) else None for column in paths]
    else:
        cells = _prediction_cells(answer.predicted[0]) if answer.predicted else [None] * 3
    others = [cell for one in answer.alternatives or () for cell in _prediction_cells(one)]
    return [*cells, answer.status, *others, *[None] * (3 * alternatives - len(others))]


def _prediction_cells(prediction: Prediction) -> list[Any]:
    return [format_path(prediction.path), prediction.id, prediction.confidence]

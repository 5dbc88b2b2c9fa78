"""A table's rows with their answers beside them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from branchwise.bundle.bundle import Bundle
from branchwise.decisions.answers import Answer, Prediction
from branchwise.decisions.replies import PredictOptions
from branchwise.io.added_columns import PREFIX, choose_prefix
from branchwise.io.cells import WrittenJson, distinct_names, plain_json
from branchwise.io.tables.table import Row, Table
from branchwise.io.writers.destination import Destination
from branchwise.labels.taxonomy import format_label, format_path
from branchwise.prediction.predict import predict_table
from branchwise.support.errors import InputError, format_list, quote
from branchwise.support.spelling import fold_spelling


def write_answers(
    bundle: Bundle, table: Table, destination: Destination, options: PredictOptions, prefix: str | None
) -> int:
    """Stream the table through the model, and give the number of rows."""
    count, top_k = 0, options.top_k

    def predict_rows() -> Iterator[tuple[Row, Answer]]:
        nonlocal count
        for row, reply in predict_table(bundle, table, options):
            count += 1
            yield row, reply.answer

    rest = predict_rows()
    rows = chain(list(islice(rest, 1)), rest)  # reads a whole window, which shows a stream's fields and first faults
    if destination.format == "jsonl":
        names = ["status", "predicted", *["alternatives"] * bool(top_k), *["source"] * bool(bundle.index)]
        destination.write_records(_records(table, rows, _free_prefix(table, names, prefix)))
        return count
    space = bundle.space
    ranks = range(2, min(top_k or 1, len(space.taxonomy if space.multi_path else space.outcomes)) + 1)
    added: dict[str, type] = {"predicted": str, "predicted_id": str, "confidence": str if space.multi_path else float}
    added |= {"status": str, "source": str} if bundle.index else {"status": str}
    for rank in ranks:
        added |= {f"alternative_{rank}": str, f"alternative_{rank}_id": str, f"confidence_{rank}": float}
    prefix, width = _free_prefix(table, list(added), prefix), len(table.columns)
    destination.write_table(
        [*table.columns, *(prefix + name for name in added)],
        [*(table.arrow_types or [str] * width), *added.values()],
        (_input_cells(table, row, width) + _answer_cells(answer, len(ranks)) for row, answer in rows),
    )
    return count


def _free_prefix(table: Table, added: Sequence[str], prefix: str | None) -> str:
    columns = set(map(fold_spelling, table.columns))
    if prefix is None:
        prefix = choose_prefix(table.origin.name, added, lambda name: fold_spelling(name) in columns)[: len(PREFIX)]
    if taken := [quote(prefix + name) for name in added if fold_spelling(prefix + name) in columns]:
        raise InputError(f"{table.origin.name} already has {format_list(taken)}. Give a new --prefix for the answers.")
    return prefix


def _records(table: Table, rows: Iterable[tuple[Row, Answer]], prefix: str) -> Iterator[dict[str, Any]]:
    names: list[str] = []
    for row, answer in rows:
        if len(names) < len(row.cells):
            names = distinct_names(table.columns)
        record, fields = dict(zip(names, row.cells, strict=False)), answer.to_dict()
        record.setdefault("text", fields.pop("text"))
        if not record.keys().isdisjoint(prefix + name for name in fields):
            raise _late_field_error(table, row, "Give a --prefix for the answers")
        yield record | {prefix + name: WrittenJson(plain_json(value)) for name, value in fields.items()}


def _input_cells(table: Table, row: Row, width: int) -> list[Any]:
    if len(row.cells) > width:
        raise _late_field_error(table, row, "Use --format jsonl")
    return row.cells + [None] * (width - len(row.cells))


def _late_field_error(table: Table, row: Row, remedy: str) -> InputError:
    return InputError(
        f"{table.origin.at(row.line)}: a field that the first rows lack has no place in the output. "
        f"{remedy}, or read from a file."
    )


def _answer_cells(answer: Answer, alternatives: int) -> list[Any]:
    if answer.multi_path and answer.predicted:
        paths = zip(*map(_prediction_cells, answer.predicted), strict=True)
        cells: list[Any] = [format_label(column) if any(column) else None for column in paths]
    else:
        cells = _prediction_cells(answer.predicted[0]) if answer.predicted else [None] * 3
    others = [cell for other in answer.alternatives or () for cell in _prediction_cells(other)]
    return [
        *cells,
        answer.status,
        *[answer.source] * bool(answer.source),
        *others,
        *[None] * (3 * alternatives - len(others)),
    ]


def _prediction_cells(prediction: Prediction) -> list[Any]:
    return [format_path(prediction.path), prediction.id, prediction.confidence]

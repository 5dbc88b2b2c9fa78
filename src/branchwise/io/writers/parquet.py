"""Parquet."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from branchwise.io.cells import cell_text, distinct_names

_ROW_GROUP = 8192


def write_parquet(path: Path, columns: Sequence[str], types: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    arrow_types = [pa.string() if kind is str else pa.float64() if kind is float else kind for kind in types]
    schema, rows = pa.schema(zip(distinct_names(columns), arrow_types, strict=True)), iter(rows)
    with pq.ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            cells = [
                [None if cell is None else cell_text(cell) for cell in column] if kind is str else column
                for kind, column in zip(types, zip(*group, strict=True), strict=True)
            ]
            writer.write_table(pa.table(list(map(pa.array, cells, arrow_types)), schema=schema))

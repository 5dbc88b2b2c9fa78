"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from branchwise.io.tables.origin import Origin
from branchwise.io.tables.table import Header, Row, Source, Table
from branchwise.support.errors import InputError

_BATCH = 2048


def parquet_table(source: Source, header: Header) -> Table:
    with _explain_errors(source):
        schema = pq.read_schema(source.path)
    if not header.fits(schema.names):
        raise header.missing(str(source), schema.names)
    return Table(Origin(str(source), "row"), schema.names, _rows(source), arrow_types=schema.types)


def _rows(source: Source) -> Iterator[Row]:
    with _explain_errors(source), pq.ParquetFile(source.path, pre_buffer=False) as file:
        batches = (zip(*(column.to_pylist() for column in batch), strict=True) for batch in file.iter_batches(_BATCH))
        for number, cells in enumerate((cells for batch in batches for cells in batch), 1):
            yield Row(number, list(cells))


@contextmanager
def _explain_errors(source: Source) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {source} as Parquet: {error} Export or copy the file again.") from error

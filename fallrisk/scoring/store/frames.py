"""Tables in pandas to what a database holds, and back."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from fallrisk.etl.sources import column_batches

_ARROW_TYPES = {
    "str": pa.large_string(),
    "time": pa.timestamp("us", "UTC"),
    "float64": pa.float64(),
    "int64": pa.int64(),
    "bool": pa.bool_(),
    "boolean": pa.bool_(),
}


def cells(frame: pd.DataFrame, columns: Iterable[sa.Column[Any]]) -> dict[str, list[Any]]:
    """By column, as Python's own values. Times are in UTC, since SQLite keeps no zone."""
    return {column.name: _cells(frame[column.name], column.info["dtype"]) for column in columns}


def _cells(values: pd.Series, dtype: str) -> list[Any]:
    if values.empty:
        return []
    if dtype == "time":
        return list(pd.DatetimeIndex(values).tz_convert("UTC").to_pydatetime())
    if dtype == "str":
        # PostgreSQL refuses a NUL, and one in a patient's record must not cost everyone's score.
        values = values.astype("str").fillna("").str.replace("\0", "\ufffd")
    return plain(values.astype(pd.api.types.pandas_dtype(dtype)))


def plain(values: pd.Series) -> list[Any]:
    """With None for every kind of missing value."""
    return list(pa.array(values, from_pandas=True).to_pylist())


def fetched(connection: sa.Connection | None, query: sa.Select[Any], zone: str) -> pd.DataFrame:
    """Typed even if empty. Rows are packed as they come, as Python's take far more memory."""
    dtypes = {c.name: c.info["dtype"] for c in query.selected_columns}
    layout = pa.schema({name: _ARROW_TYPES[dtype] for name, dtype in dtypes.items()})
    parts = column_batches(connection.execute(query)) if connection else []
    batches = [pa.record_batch(columns, schema=layout) for columns in parts]
    frame: pd.DataFrame = pa.Table.from_batches(batches, layout).to_pandas()
    for name, dtype in dtypes.items():
        if dtype == "time":
            frame[name] = frame[name].dt.tz_convert(zone).dt.as_unit("s")
        else:
            frame[name] = frame[name].astype(dtype)
    return frame


def to_parquet(frame: pd.DataFrame) -> bytes:
    bare = pd.DataFrame(frame)  # without its attrs, which Parquet would keep
    return bare.to_parquet(index=False, compression="zstd", write_statistics=False)


def from_parquet(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)

"""Readers for formats with typed columns: Parquet, NPY, NPZ, Matrix Market, ARFF and JSON Lines."""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy  # imports its submodules, which are slow, on first use

from dtap_ui.tables.reading.limits import Limits
from dtap_ui.tables.roles import ColumnRole
from dtap_ui.tables.table import Table, TableError, build_frame, format_names

_TEXT = pa.large_string()
_ARFF_DATE_TYPE = re.compile(r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")

# A column's name, its cells, and the role that the format declares for it.
type _TypedColumn = tuple[str, pa.Array, ColumnRole | None]


def read_parquet(name: str, data: bytes, limits: Limits) -> Table:
    """Read a Parquet file. A pandas index becomes the leading columns, and is not a feature."""
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data))
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    byte_count = 0
    # The metadata has only the encoded size, which underestimates a column of repeated values.
    for batch in file.iter_batches(batch_size=4096):
        byte_count += batch.nbytes
        limits.check_bytes(byte_count, unpacked=True)
    frame = pd.read_parquet(io.BytesIO(data), to_pandas_kwargs={"integer_object_nulls": True})
    # Parquet itself stores numeric categoricals as plain numbers.
    categorical_names = {
        column["name"]
        for column in (file.schema_arrow.pandas_metadata or {}).get("columns", ())
        if column["pandas_type"] == "categorical"
    }
    columns = []
    if frame.index.name is not None or not isinstance(frame.index, pd.RangeIndex):
        for level, label in enumerate(frame.index.names):
            values = frame.index.get_level_values(level)
            role = ColumnRole.ROW_NUMBERS if label is None else ColumnRole.IDS
            columns.append(_convert_series(label, values, role))
    for label, values in frame.items():
        role = ColumnRole.CATEGORIES if label in categorical_names else None  # type: ignore[assignment]
        columns.append(_convert_series(label, values, role))
    return _build_table(name, columns)


def read_npy(name: str, data: bytes, limits: Limits) -> Table:
    """Read an NPY file. Pickled objects are refused."""
    return _convert_array(name, _load_array(io.BytesIO(data)), limits)


def read_npz(name: str, data: bytes, array_name: str | None, limits: Limits) -> Table:
    """Read a SciPy sparse matrix, or one array of a NumPy archive: by default, the largest."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sizes = {item.filename.removesuffix(".npy"): item.file_size for item in archive.infolist()}
        if {"format", "shape", "data"} <= sizes.keys():
            return _convert_sparse(name, scipy.sparse.load_npz(io.BytesIO(data)), limits)
        if array_name is not None and array_name not in sizes:
            raise TableError(
                f"There is no array {array_name!r}, only {format_names(sizes)}.", "sheet"
            )
        selected_name = array_name or max(sizes, key=sizes.__getitem__)
        with archive.open(f"{selected_name}.npy") as member:
            table = _convert_array(name, _load_array(member), limits)
    if array_name is None and len(sizes) > 1:
        note = f"Read array {selected_name!r}, the largest of {format_names(sizes)}."
        return replace(table, notes=(note,))
    return table


def read_matrix_market(name: str, data: bytes, limits: Limits) -> Table:
    """Read a Matrix Market file, in coordinate or array format."""
    row_count, column_count, entry_count, *_ = scipy.io.mminfo(io.BytesIO(data))
    limits.check_shape(max(row_count, column_count), 1)
    limits.check_bytes(entry_count, unpacked=True)
    matrix = scipy.io.mmread(io.BytesIO(data), spmatrix=False)
    convert_matrix = _convert_sparse if scipy.sparse.issparse(matrix) else _convert_array
    return convert_matrix(name, matrix, limits)


def read_arff(name: str, text: str, limits: Limits) -> Table:
    """Read an ARFF file, dense or sparse. Nominal attributes are categories."""
    import arff

    lines = [line.strip() for line in text.split("\n")]
    row_lines = [i for i, line in enumerate(lines, start=1) if line and line[0] not in "%@"]
    limits.check_shape(len(row_lines), sum(line.startswith("@") for line in lines) - 2)
    try:
        # The library has no date type. Dates are recognized from their spelling, as in a CSV file.
        content = arff.loads(_ARFF_DATE_TYPE.sub(r"\1string", "\n".join(lines)))
    except arff.ArffException as error:
        raise TableError(f"This ARFF file cannot be read. {error}") from None
    columns = [
        (
            label,
            pa.array([row[index] for row in content["data"]]),
            ColumnRole.CATEGORIES if isinstance(declared_type, list) else None,
        )
        for index, (label, declared_type) in enumerate(content["attributes"])
    ]
    return replace(_build_table(name, columns), lines=np.array(row_lines))


def read_json_lines(name: str, text: str, limits: Limits) -> Table:
    """Read one JSON object from each line. A nested key becomes a column named "outer.inner"."""
    numbered_lines = [item for item in enumerate(text.split("\n"), start=1) if item[1].strip()]
    limits.check_shape(len(numbered_lines), 1)
    records = []
    for line, content in numbered_lines:
        try:
            records.append(dict(_flatten_record(json.loads(content))))
        except ValueError, AttributeError, RecursionError:
            raise TableError(
                f"Line {line:,} is not a JSON object. JSON Lines has one object on each line."
            ) from None
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_shape(len(records), len(keys))
    columns = [(key, _convert_objects([row.get(key) for row in records]), None) for key in keys]
    lines = np.array([line for line, _ in numbered_lines])
    return replace(_build_table(name, columns), lines=lines)


def _flatten_record(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten_record(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _convert_objects(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError:  # mixed types, or an integer of over 64 bits
        return _format_objects(values)


def _format_objects(values: list[Any]) -> pa.Array:
    return pa.array(["" if value is None else str(value) for value in values], _TEXT)


def _convert_series(label: object, values: Any, numeric_role: ColumnRole | None) -> _TypedColumn:
    parts = label if isinstance(label, tuple) else () if label is None else (label,)
    name = " ".join(map(str, parts))
    if isinstance(values.dtype, pd.PeriodDtype) or values.dtype.kind in "mM":
        return name, pa.array(values.astype("string")), ColumnRole.DATES
    if isinstance(values.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return name, pa.array(values.astype("string")), ColumnRole.CATEGORIES
    cells = pa.array(values)
    is_numeric = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    return name, cells, numeric_role if is_numeric else None


def _load_array(stream: Any) -> np.ndarray:
    try:
        return np.lib.format.read_array(stream, allow_pickle=False)
    except MemoryError as error:  # the header's shape exceeds the file's content
        raise ValueError(str(error)) from None
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise TableError(
            "This array holds pickled Python objects, which are never loaded because they can "
            "run code. Save it as numbers: numpy.save(path, array.astype(float))."
        ) from None


def _convert_array(name: str, array: np.ndarray, limits: Limits) -> Table:
    field_names = array.dtype.names
    if array.ndim not in ((1,) if field_names else (1, 2)):
        raise TableError(
            f"This array has shape {array.shape}. Reshape it to one row for each point."
        )
    limits.check_shape(len(array), array.shape[1] if array.ndim == 2 else 1)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    fields = [array[label] for label in field_names] if field_names else np.atleast_2d(array.T)
    columns = [
        (label, pa.array(field if field.ndim == 1 else field.tolist()), None)
        for label, field in zip(field_names or [""] * len(fields), fields, strict=True)
    ]
    return replace(_build_table(name, columns), has_header=bool(field_names))


def _convert_sparse(name: str, matrix: Any, limits: Limits) -> Table:
    """Keep a square matrix sparse, as similarities. Any other shape is a table of features."""
    row_count, column_count = matrix.shape
    if matrix.dtype.kind == "c":
        raise TableError("The matrix holds complex numbers. Save their magnitudes instead.")
    if row_count != column_count:
        limits.check_shape(row_count, column_count)
        return _convert_array(name, matrix.toarray(), limits)
    limits.check_shape(row_count, 1)
    table = _build_table(name, [("row", pa.array(np.arange(row_count)), ColumnRole.ROW_NUMBERS)])
    return replace(table, sparse_matrix=scipy.sparse.csr_array(matrix, dtype=float))


def _build_table(name: str, columns: Iterable[_TypedColumn]) -> Table:
    columns = list(columns)
    cells = build_frame(
        (label for label, _, _ in columns), (_normalize_type(array) for _, array, _ in columns)
    )
    declared_roles = {
        label: ColumnRole.DATES if pa.types.is_temporal(array.type) else role
        for label, (_, array, role) in zip(cells.columns, columns, strict=True)
    }
    return Table(
        name,
        cells,
        np.arange(1, len(cells) + 1),
        declared_roles={label: role for label, role in declared_roles.items() if role},
    )


def _normalize_type(column: pa.Array) -> pa.Array:
    """Keep numbers and Booleans, and convert the rest to text. A list becomes "[1, 2]"."""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if any(
        is_type(column.type)
        for is_type in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    ):
        return column
    try:
        if hasattr(column.type, "value_field"):
            opening, separator, closing, empty = pa.array(["[", ", ", "]", ""], _TEXT)
            items = pc.binary_join(column.cast(pa.large_list(_TEXT)), separator)
            column = pc.binary_join_element_wise(opening, items, closing, empty)
        return column.cast(_TEXT).fill_null("")
    except pa.ArrowException:  # structures and raw bytes
        return _format_objects(column.to_pylist())

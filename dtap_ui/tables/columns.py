"""Column profiling: numeric values, and the role (measurements, ids, dates…) of each column."""

import unicodedata
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtap_ui.data.features import NumberFeature
from dtap_ui.tables.numbers import (
    QUANTITY_PATTERN,
    VECTOR_PATTERN,
    DecimalEvidence,
    collect_decimal_evidence,
    find_missing_cells,
    match_cells,
    parse_numbers,
    parse_quantities,
)
from dtap_ui.tables.roles import ColumnRole, infer_numeric_role, split_name
from dtap_ui.tables.units import find_format_unit

if TYPE_CHECKING:
    from dtap_ui.tables.table import Table


@dataclass(frozen=True, eq=False)
class Column:
    """The profile of one table column.

    Attributes
    ----------
    name : str
        Unique name in the table.
    cells : pyarrow.Array
        The cells as they were read.
    role : ColumnRole
        The inferred content.
    missing_mask : ndarray of shape (n_rows,)
        True where a cell is empty, a missing-value token or a sentinel.
    values : ndarray of shape (n_rows,) or None
        The parsed numbers, with NaN where parsing fails; None for a non-numeric column.
    ambiguous_cell : str or None
        An example, such as "1,234", if the file does not determine the decimal mark.
    assumption : str or None
        A parsing assumption to report if the column is used.
    decimal_mark, unit, sentinel
        How the numbers are written, as in `NumberFeature`.
    is_mark_certain : bool
        Whether an option or the column's own cells determine `decimal_mark`.
    format_unit : str
        The unit that a workbook's number format gives to cells that have none.
    """

    name: str
    cells: pa.Array
    role: ColumnRole
    missing_mask: np.ndarray
    values: np.ndarray | None = None
    ambiguous_cell: str | None = None
    assumption: str | None = None
    decimal_mark: str = "."
    is_mark_certain: bool = False
    unit: str = ""
    sentinel: float | None = None
    format_unit: str = ""

    @property
    def value_unit(self) -> str:
        """The unit of `values`, from the cells or from their format; "" if there is none."""
        return self.unit or self.format_unit

    @property
    def words(self) -> list[str]:
        """The lowercase words of the name."""
        return split_name(self.name)

    @property
    def text_cells(self) -> pa.Array:
        """The cells as Arrow strings, with "" for null."""
        return self.cells.cast(pa.large_string()).fill_null("")

    @property
    def has_numbers(self) -> bool:
        """Whether the column is mostly numbers, even if they are in several units."""
        return self.values is not None or self.role == ColumnRole.MIXED

    @property
    def can_be_feature(self) -> bool:
        """Whether the column has numbers, or few enough distinct values to be categories."""
        if self.role in (ColumnRole.TEXT, ColumnRole.CATEGORIES):
            return self.count_distinct() <= max(20, min(1000, len(self.cells) / 2))
        return self.values is not None

    def parse_like(self, feature: NumberFeature, is_fitted_file: bool = False) -> Column:
        """Return this column parsed with the notation of `feature`, whatever its own role.

        A few rows may show neither the decimal mark nor a sentinel, so these come from `feature`.
        """
        mark = self.decimal_mark if self.is_mark_certain else feature.decimal_mark
        values, missing_mask, _ = _parse_cells(self.cells, mark, feature.unit)
        if feature.sentinel is not None:
            missing_mask = missing_mask | (values == feature.sentinel)
            values[missing_mask] = np.nan
        ambiguous_cell = self.ambiguous_cell if is_fitted_file else None
        return Column(self.name, self.cells, self.role, missing_mask, values, ambiguous_cell)

    def to_strings(self) -> np.ndarray:
        """Return the cells as stripped, NFC-normalized Python strings."""
        encoded = pc.utf8_trim_whitespace(self.text_cells).dictionary_encode()
        strings = [unicodedata.normalize("NFC", text) for text in encoded.dictionary.to_pylist()]
        return np.array(strings, dtype=object)[encoded.indices.to_numpy()]

    def count_distinct(self) -> int:
        """Return the number of distinct non-missing cells."""
        return len(self.cells.filter(~self.missing_mask).unique())


_VERSION_WORDS = {"version", "release", "revision", "build", "firmware", "chapter", "section"}
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d|\d{4}))(?:[ T].*)?|\d{4}-\d\d"
    rf"|\d\d?:\d\d.*|\d\d?[-. ]+{_MONTH}(?:[-., ]+\d+.*)?|{_MONTH}[-. ]+\d.*"
)
# Sentinels that instruments and legacy formats write for a missing value.
_MISSING_SENTINELS = (-999.0, -9999.0, -99999.0, -999.9, -999.99, -999.25)
_SAMPLE_ROW_COUNT = 1000


class _DecimalMark(NamedTuple):
    """A column's decimal mark. The other fields are those of `Column`."""

    symbol: str
    is_certain: bool = False
    ambiguous_cell: str | None = None
    assumption: str | None = None


def profile_columns(table: Table) -> dict[str, Column]:
    """Parse each column of `table` and infer its role; return the profiles by name."""
    arrow_table = pa.Table.from_pandas(table.cells, preserve_index=False, nthreads=1)
    cells_by_name = {name: arrow_table[name].combine_chunks() for name in arrow_table.column_names}
    evidence = {
        name: collect_decimal_evidence(cells)
        for name, cells in cells_by_name.items()
        if pa.types.is_large_string(cells.type) and name not in table.native_float_columns
    }
    # A version such as 3.5 has a point in every locale.
    votes = [item for name, item in evidence.items() if not _VERSION_WORDS & set(split_name(name))]
    has_points = any(item.point_count for item in votes)
    has_commas = any(item.comma_count for item in votes)
    table_mark = None if has_points == has_commas else "." if has_points else ","
    has_typed_numbers = not all(map(pa.types.is_large_string, arrow_table.schema.types))
    columns = {}
    for index, (name, cells) in enumerate(cells_by_name.items()):
        mark = _DecimalMark(".", is_certain=True)
        if name in evidence:
            mark = _infer_decimal_mark(table, cells, evidence[name], table_mark)
        column = _profile_column(name, cells, mark.symbol, is_first_column=index == 0)
        if table.has_header and name == "column 1" and _is_index(column):
            column = replace(column, role=ColumnRole.ROW_NUMBERS)
        elif has_typed_numbers and name in evidence and _are_digit_strings(column):
            column = replace(column, role=ColumnRole.IDS)
        if role := table.declared_roles.get(name):
            has_numbers = role in (ColumnRole.IDS, ColumnRole.ROW_NUMBERS)
            column = replace(column, role=role, values=column.values if has_numbers else None)
        columns[name] = replace(
            column,
            ambiguous_cell=mark.ambiguous_cell,
            assumption=column.assumption or mark.assumption,
            decimal_mark=mark.symbol,
            is_mark_certain=mark.is_certain,
            format_unit=_read_format_unit(table, column),
        )
    return columns | _detect_unnamed_classes(list(columns.values()), table.has_header)


def _read_format_unit(table: Table, column: Column) -> str:
    if table.displayed_cells is None or column.values is None or column.unit:
        return ""
    return find_format_unit(_sample_cells(pa.array(table.displayed_cells[column.name])))


def _infer_decimal_mark(
    table: Table, cells: pa.Array, evidence: DecimalEvidence, table_mark: str | None
) -> _DecimalMark:
    """Infer a column's decimal mark from its `evidence`, else `table_mark`, else the separator.

    `table_mark` is the only mark for which any column has evidence, or None.
    """
    if table.decimal:
        return _DecimalMark(table.decimal, is_certain=True)
    if evidence.point_count or evidence.comma_count:
        return _DecimalMark("," if evidence.comma_count > evidence.point_count else ".", True)
    if not len(evidence.ambiguous_cells):
        return _DecimalMark(".")
    example = evidence.ambiguous_cells[0].as_py().strip()
    if table_mark:
        symbol = table_mark
    elif table.separator == "," or ("." in example and table.separator != ";"):
        symbol = "."
    else:
        return _DecimalMark(".", ambiguous_cell=example)
    if symbol in example:
        if _suggests_grouping(cells, len(evidence.ambiguous_cells)):
            return _DecimalMark(symbol, ambiguous_cell=example)
        if table_mark or table.separator in (",", None):
            return _DecimalMark(symbol)
    value = parse_numbers(evidence.ambiguous_cells[:1], symbol)[0]
    role = "a decimal mark" if symbol in example else "a thousands separator"
    return _DecimalMark(symbol, assumption=f"{example!r} is read as {value:.15g}, with {role}")


def _suggests_grouping(cells: pa.Array, ambiguous_count: int) -> bool:
    """Return whether cells such as 7.737 stand beside integers that are all below 1,000.

    A writer of three decimals would give 201.000, and one that drops zeros would also give 7.73.
    """
    if match_cells(cells, r"\D*[0-9]{4,}\D*").any():
        return False
    integer_pattern = r"\D*[1-9][0-9]{0,2}\D*" if ambiguous_count >= 5 else r"\D*[1-9][0-9]{2}\D*"
    return bool(match_cells(cells, integer_pattern).any())


def _parse_cells(
    cells: pa.Array, decimal_mark: str, unit: str | None = None
) -> tuple[np.ndarray, np.ndarray, str]:
    """Return the finite numbers (else NaN), the mask of missing cells, and the unit."""
    if pa.types.is_large_string(cells.type):
        values, unit = parse_quantities(cells, decimal_mark, unit)
        missing_mask = np.isnan(values)
        missing_mask[missing_mask] = find_missing_cells(cells.filter(missing_mask))
    else:
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False, writable=True)
        missing_mask, unit = np.isnan(values), ""
    values[np.isinf(values)] = np.nan
    return values, missing_mask, unit


def _infer_text_role(cells: pa.Array, decimal_mark: str) -> ColumnRole | None:
    """Return the role of a column of strings, or None if most of them are numbers."""
    with suppress(pa.ArrowInvalid):
        cells[:_SAMPLE_ROW_COUNT].cast(pa.float64())  # A failing cast still visits every cell.
        cells.cast(pa.float64())
        return None
    sample = _sample_cells(cells)
    if not len(sample):
        return None
    if match_cells(sample, VECTOR_PATTERN).mean() > 0.5:
        return ColumnRole.VECTORS
    if match_cells(sample, _DATE).mean() > 0.5:
        return ColumnRole.DATES
    if np.isnan(parse_numbers(sample, decimal_mark)).mean() <= 0.5:
        return None
    is_quantity = match_cells(sample, QUANTITY_PATTERN).mean() > 0.5
    return ColumnRole.MIXED if is_quantity else ColumnRole.TEXT


def _sample_cells(cells: pa.Array) -> pa.Array:
    """Return evenly spaced non-missing cells in sorted order, so that row order has no effect."""
    value_counts = pc.value_counts(cells)
    value_counts = value_counts.filter(~find_missing_cells(value_counts.field("values")))
    values, counts = value_counts.sort(by="values").flatten()
    ends = np.cumsum(counts.to_numpy())
    total = int(ends.max(initial=0))
    ranks = np.arange(0, total, max(1, total // _SAMPLE_ROW_COUNT))
    return pc.utf8_trim_whitespace(values.take(np.searchsorted(ends, ranks, side="right")))


def _profile_column(name: str, cells: pa.Array, decimal_mark: str, is_first_column: bool) -> Column:
    is_text = pa.types.is_large_string(cells.type)
    if is_text and (text_role := _infer_text_role(cells, decimal_mark)):
        return Column(name, cells, text_role, find_missing_cells(cells))
    values, missing_mask, unit = _parse_cells(cells, decimal_mark)
    assumption = sentinel = None
    minimum = np.fmin.reduce(values)
    if minimum in _MISSING_SENTINELS and values[values > minimum].min(initial=np.inf) > minimum / 4:
        assumption, sentinel = f"{minimum:g} is read as a missing value", float(minimum)
        missing_mask = missing_mask | (values == minimum)
        values[missing_mask] = np.nan
    numbers = values[~np.isnan(values)]
    if 2 * missing_mask.sum() > len(values):
        role = ColumnRole.MOSTLY_EMPTY
    elif (~missing_mask).sum() - len(numbers) > max(1, 0.2 * len(values)) or not len(numbers):
        role = ColumnRole.MIXED
    elif numbers.min() == numbers.max():
        role = ColumnRole.CONSTANT
    elif is_text and not (numbers % 1).any() and _are_zero_padded(cells.filter(~missing_mask)):
        role = ColumnRole.IDS
    else:
        role = infer_numeric_role(name, numbers, is_first_column)
    return Column(
        name, cells, role, missing_mask, values, assumption=assumption, unit=unit, sentinel=sentinel
    )


def _are_zero_padded(cells: pa.Array) -> bool:
    padded_fraction = match_cells(cells, r"\s*0\d+\s*").mean()
    return bool(padded_fraction > 0.01 and match_cells(cells, r"\s*\d{3,}\s*").all())


def _are_digit_strings(column: Column) -> bool:
    """Return whether a column that a typed format stores as text has only digits, as codes do."""
    return column.role == ColumnRole.MEASUREMENTS and bool(match_cells(column.cells, r"\d*").all())


def _is_index(column: Column) -> bool:
    """Return whether `column` has unique integers, as the index column of pandas or R does."""
    is_integer = column.values is not None and not (column.values % 1).any()
    return is_integer and column.count_distinct() == len(column.missing_mask)


def _detect_unnamed_classes(columns: list[Column], has_header: bool) -> dict[str, Column]:
    """Return the last column, by name and with role CLASSES, if it has class codes; else {}.

    It must be unnamed or named y, and have a few consecutive integers from -1, 0 or 1, while the
    measurement columns have over twice as many distinct values.
    """
    *leading_columns, last_column = columns
    features = [
        column.values
        for column in leading_columns
        if column.role == ColumnRole.MEASUREMENTS and column.values is not None
    ]
    is_named_y = last_column.words == ["y"] and len(features) > 1
    if (
        last_column.values is None
        or last_column.role != ColumnRole.MEASUREMENTS
        or (has_header and not is_named_y)
    ):
        return {}
    codes = np.unique(last_column.values[~np.isnan(last_column.values)])
    if (
        len(features) > 1
        and len(codes) <= min(50, len(last_column.values) / 3)
        and codes[0] in (-1, 0, 1)
        and (np.diff(codes) == 1).all()
        and all(len(np.unique(values)) > 2 * len(codes) for values in features)
    ):
        return {last_column.name: replace(last_column, role=ColumnRole.CLASSES)}
    return {}

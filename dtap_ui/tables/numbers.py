"""Parsing of formatted numbers (1,234.5, 1.234,5, (12), 5 kg) and of missing values."""

import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MISSING_TOKENS = frozenset(
    {
        *("", "-", "--", "---", "–", "—", ".", "..", "...", "?", "*", "\\n"),
        *("na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "nd", "n.d.", "k.a."),
        *("null", "none", "nil", "missing", "unknown", "undefined", "not available", "no data"),
        *("#n/a", "#na", "#nv", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
    }
)
_MISSING_TOKEN_ARRAY = pa.array(sorted(_MISSING_TOKENS))
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
CURRENCIES = "$€£¥₹₩₽₺₪₫₱฿₦₴"
_CURRENCY = f"[{CURRENCIES}]"
_CURRENCY_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|BRL|SEK|NOK|DKK|PLN|MXN"
_UNIT = f"[%‰°{CURRENCIES}]|" r"°? ?[A-Za-zµμ]{1,5}(?:/[A-Za-z]{1,3})?"
_FORMATTED_NUMBER = (
    rf"(?P<sign>[-+(]?) ?(?P<currency>{_CURRENCY}?) ?(?P<inner>-?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?{_EXPONENT})"
    rf" ?(?P<unit>(?:{_UNIT})?)(?P<close>[-)]?)"
)
# Without column context, letters directly after digits ("1st", "2B") indicate a label, not a unit.
_SINGLE_NUMBER = re.compile(rf"(?![0-9]+[A-Za-z]+$){_FORMATTED_NUMBER}|[-+]?(?i:inf|infinity)")
_PLAIN_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
VECTOR_PATTERN = rf"\[\s*{_PLAIN_NUMBER}(?:[,\s]+{_PLAIN_NUMBER})+\s*\]"
QUANTITY_PATTERN = (
    rf"[-(]?(?:[A-Z]{{0,2}}{_CURRENCY}|{_CURRENCY_CODES}) ?-?[0-9][0-9.,' ]*\)?"
    rf"|-?[0-9][0-9.,']*(?: ?{_CURRENCY}| (?:{_UNIT}))"
)
_BOOLEAN_TOKENS = pa.array(["false", "true"])
_COMPASS_SIGNS = {"N": 1, "E": 1, "S": -1, "W": -1}


class DecimalEvidence(NamedTuple):
    """Evidence for a column's decimal mark, from a sample of its cells.

    Attributes
    ----------
    point_count, comma_count : int
        Number of cells that parse only with a decimal point, or only with a decimal comma.
    ambiguous_cells : pyarrow.Array
        Cells, such as 1,234, that parse with either mark.
    """

    point_count: int
    comma_count: int
    ambiguous_cells: pa.Array


def is_missing(cell: str) -> bool:
    """Return whether `cell` is empty or a missing-value token, such as "NA"."""
    return cell.strip().lower() in _MISSING_TOKENS


def is_number(cell: str) -> bool:
    """Return whether `cell` can be a number, with either decimal mark."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-").replace("’", "'")
    return _SINGLE_NUMBER.fullmatch(cell) is not None


def match_cells(cells: pa.Array, pattern: str) -> np.ndarray:
    """Return a mask of the cells that fully match the RE2 `pattern`."""
    mask = pc.match_substring_regex(cells, f"^(?:{pattern})$")
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def find_missing_cells(cells: pa.Array) -> np.ndarray:
    """Return a mask of the cells that are empty or a missing-value token."""
    tokens = pc.ascii_lower(pc.utf8_trim_whitespace(cells))
    return pc.is_in(tokens, _MISSING_TOKEN_ARRAY).to_numpy(zero_copy_only=False)


def collect_decimal_evidence(cells: pa.Array) -> DecimalEvidence:
    """Classify a sample of `cells` by the decimal mark with which they parse."""
    has_mark = pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ","))
    cells = cells.filter(has_mark)
    sample = cells[:: max(1, len(cells) // 2000)]
    plain_count = int(match_cells(sample, r"-?[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})").sum())
    if 2 * plain_count >= len(sample):
        return DecimalEvidence(point_count=plain_count, comma_count=0, ambiguous_cells=sample[:0])
    digits = _extract_number_parts(sample).field("digits")
    point_mask = match_cells(digits, _build_digits_pattern("."))
    comma_mask = match_cells(digits, _build_digits_pattern(","))
    return DecimalEvidence(
        point_count=int((point_mask & ~comma_mask).sum()),
        comma_count=int((comma_mask & ~point_mask).sum()),
        ambiguous_cells=sample.filter(point_mask & comma_mask),
    )


def parse_numbers(cells: pa.Array, decimal_mark: str) -> np.ndarray:
    """Parse a column of text as numbers in its most frequent unit. See `parse_quantities`."""
    return parse_quantities(cells, decimal_mark)[0]


def parse_quantities(
    cells: pa.Array, decimal_mark: str, unit: str | None = None
) -> tuple[np.ndarray, str]:
    """Parse a column of text as numbers in one unit. True and false are 1 and 0.

    Parameters
    ----------
    cells : pyarrow.Array
        The column's text.
    decimal_mark : {".", ","}
        The decimal mark. The other of the two is accepted as a thousands separator.
    unit : str, optional
        The expected unit or currency, if any cell has one. The default is the most frequent one.

    Returns
    -------
    values : ndarray of shape (n_cells,)
        NaN where a cell is missing, is not a number, or has another unit.
    unit : str
        The unit, or "" for plain numbers.
    """
    if decimal_mark == ".":
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True), ""
    cells = pc.utf8_trim_whitespace(cells)
    values = np.full(len(cells), np.nan)
    plain_mask = match_cells(cells, rf"-?[0-9]+(?:[{decimal_mark}][0-9]+)?{_EXPONENT}")
    values[plain_mask] = _to_floats(cells.filter(plain_mask), decimal_mark)
    formatted_rows = np.flatnonzero(~plain_mask & ~find_missing_cells(cells))
    if not len(formatted_rows):
        return values, ""
    values[formatted_rows], units = _parse_formatted(cells.take(formatted_rows), decimal_mark)
    has_unit = ~np.isnan(values[formatted_rows]) & (units != "")
    if not has_unit.any():
        return values, ""
    unit_rows, units = formatted_rows[has_unit], units[has_unit]
    bare_mask = ~np.isnan(values)
    bare_mask[unit_rows] = False
    if unit is None:
        unique_units, counts = np.unique(units, return_counts=True)
        unit = str(unique_units[counts.argmax()])
        if unit not in CURRENCIES and counts.max() <= bare_mask.sum():
            unit = ""
    # Units are not converted. A currency symbol may be omitted, and zero needs no unit.
    values[unit_rows[units != unit]] = np.nan
    if unit not in CURRENCIES:
        values[bare_mask & (values != 0)] = np.nan
    return values, unit


def parse_vectors(cells: pa.Array, size: int | None) -> np.ndarray:
    """Parse cells such as "[1, 2]". A cell that is not a list of `size` numbers gives NaN.

    The default `size` is the most frequent one.
    """
    rows = np.flatnonzero(match_cells(cells, rf"\s*{VECTOR_PATTERN}\s*"))
    blocks = [np.empty(0)]
    sizes = [np.empty(0, dtype=int)]
    for block_rows in np.array_split(rows, len(rows) // 1000 + 1):
        texts = pc.replace_substring(cells.take(block_rows), ",", " ")
        items = pc.ascii_split_whitespace(pc.ascii_trim(texts, "[] \t\r\n"))
        sizes.append(pc.list_value_length(items).to_numpy())
        blocks.append(items.flatten().cast(pa.float64()).to_numpy())
    row_sizes = np.concatenate(sizes)
    size = size or int(np.bincount(row_sizes, minlength=2).argmax()) or 1
    has_size = row_sizes == size
    vectors = np.full((len(cells), size), np.nan)
    numbers = np.concatenate(blocks)[np.repeat(has_size, row_sizes)]
    vectors[rows[has_size]] = numbers.reshape(-1, size)
    return vectors


def _build_digits_pattern(decimal_mark: str) -> str:
    """Return a regex for an integer part, optionally grouped, and an optional fraction.

    Groups have three digits, or two in the Indian system. A mantissa is never grouped, so
    1,300E-01 has a decimal comma.
    """
    group_separator = "," if decimal_mark == "." else r"\."
    integer_part = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{group_separator}' ][0-9]{{3}})+"
    if decimal_mark == ".":
        integer_part += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    fraction = rf"(?:[{decimal_mark}][0-9]*)?"
    return rf"(?:{integer_part}){fraction}|(?:[0-9]+{fraction}|[{decimal_mark}][0-9]+){_EXPONENT}"


def _extract_number_parts(cells: pa.Array) -> pa.StructArray:
    """Return the named groups of `_FORMATTED_NUMBER`; "" for a cell that does not match."""
    cells = pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC"))
    cells = pc.replace_substring(pc.replace_substring_regex(cells, "[−–]", "-"), "’", "'")
    parts = pc.extract_regex(cells, f"^{_FORMATTED_NUMBER}$")
    fields = [field.fill_null("") for field in parts.flatten()]
    return pa.StructArray.from_arrays(fields, fields=list(parts.type))


def _parse_formatted(cells: pa.Array, decimal_mark: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the values and units of cells with digit groups, a currency, a unit or a sign."""
    parts = _extract_number_parts(cells)
    signs = pc.binary_join_element_wise(
        *(parts.field(name).cast(pa.string()) for name in ("sign", "inner", "close")), ""
    )
    valid_mask = match_cells(
        parts.field("digits"), _build_digits_pattern(decimal_mark)
    ) & match_cells(signs, r"[-+]?|\(\)")
    digits = pc.replace_substring_regex(
        parts.field("digits").filter(valid_mask), f"[^-+0-9eE{decimal_mark}]", ""
    )
    values = np.full(len(cells), np.nan)
    values[valid_mask] = _to_floats(digits, decimal_mark)
    values[match_cells(signs, r"-|\(\)")] *= -1
    truth_values = pc.index_in(pc.ascii_lower(cells), _BOOLEAN_TOKENS)
    values = np.fmax(values, truth_values.to_numpy(zero_copy_only=False))
    units = pc.replace_substring_regex(parts.field("unit"), "^° ?", "")
    units = (parts.field("currency").to_numpy(False) + units.to_numpy(False)).astype(str)
    if (
        np.isin(units[valid_mask], list(_COMPASS_SIGNS)).all()
        and (np.abs(values[valid_mask]) <= 180).all()
    ):
        for letter, sign in _COMPASS_SIGNS.items():
            values[units == letter] *= sign
        units[:] = ""
    return values, units


def _to_floats(digits: pa.Array, decimal_mark: str) -> np.ndarray:
    return pc.replace_substring(digits, decimal_mark, ".").cast(pa.float64()).to_numpy(False)

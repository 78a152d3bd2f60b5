"""The unit of a column of new rows, compared with the unit of the fitted rows."""

import pyarrow as pa

from dtap_ui.tables.numbers import CURRENCIES, parse_quantities

# A workbook stores 9.9% as 0.099, which is in units of 100%.
FRACTION_UNIT = "100%"
_PERCENT_SIZES = {"%": 1.0, FRACTION_UNIT: 100.0}


def find_format_unit(displayed_cells: pa.Array) -> str:
    """Return the unit of a workbook's stored numbers, given how its formats display them."""
    _, unit = parse_quantities(displayed_cells, ".")
    return FRACTION_UNIT if unit == "%" else unit


def find_conversion_factor(unit: str, fitted_unit: str) -> float | None:
    """Return the factor from numbers in `unit` to `fitted_unit`, or None if it is unknown.

    "" is a plain number. It can stand for any unit but a percentage, which is 0.099 or 9.9.
    """
    if unit in _PERCENT_SIZES and fitted_unit in _PERCENT_SIZES:
        return _PERCENT_SIZES[unit] / _PERCENT_SIZES[fitted_unit]
    omits_unit = not unit and fitted_unit not in _PERCENT_SIZES
    adds_currency = not fitted_unit and unit in CURRENCIES
    return 1.0 if unit == fitted_unit or omits_unit or adds_currency else None


def describe_unit(unit: str) -> str:
    """Return a plural noun phrase for numbers in `unit`."""
    if unit in _PERCENT_SIZES:
        return "percentages"
    return f"numbers in {unit}" if unit else "numbers with no unit"

"""Reading of the selected columns' values, with a report of each cell that cannot be used."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from dtap_ui.data.features import (
    CategoryFeature,
    Feature,
    NumberFeature,
    TextFeature,
    VectorFeature,
)
from dtap_ui.tables.categories import group_case_variants, is_typed_word, match_fitted_levels
from dtap_ui.tables.columns import Column
from dtap_ui.tables.locations import COORDINATE_BOUNDS
from dtap_ui.tables.numbers import match_cells, parse_vectors
from dtap_ui.tables.table import Table, TableError, format_names
from dtap_ui.tables.units import describe_unit, find_conversion_factor

# These mark a missing number, but are answers in a column of categories.
_CATEGORY_LIKE_TOKENS = ("none", "nil", "unknown", "nd", "nat", "-")
_MINUS_INFINITY = r"(?i)\s*[-−] ?(?:inf|infinity|∞)\s*"


class ValueReader:
    """Reads columns of `table`. A gap is NaN among numbers, and "" among text.

    Attributes
    ----------
    gap_masks : dict
        The rows with a missing or invalid value, by the name of each column read.
    notes : list of str
        User-facing reports of assumptions and invalid cells.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.gap_masks: dict[str, np.ndarray] = {}
        self.notes: list[str] = []

    def read_feature(self, feature: Feature) -> np.ndarray:
        """Read the column of `feature` as the fitted file's column was read."""
        column = self.table.find_column(feature.name)
        match feature:
            case NumberFeature():
                return self._read_fitted_numbers(column, feature)
            case CategoryFeature():
                return self.read_categories(column, feature.levels)
            case TextFeature():
                return self.read_texts(column)
            case VectorFeature():
                return self.read_vectors(column, feature.size)

    def _read_fitted_numbers(self, column: Column, feature: NumberFeature) -> np.ndarray:
        """Return the numbers in the unit of `feature`; raise TableError if that is ambiguous."""
        # Zero is the same in every unit.
        rows = np.flatnonzero(np.nan_to_num(0 if column.values is None else column.values))
        if not len(rows):
            return self.read_numbers(column.parse_like(feature))
        factor = find_conversion_factor(column.value_unit, feature.unit)
        if factor is None:
            raise TableError(
                f"{column.name!r} holds {describe_unit(column.value_unit)}, such as "
                f"{self.table.describe_cell(column.name, rows[0])}, but the fitted rows held "
                f"{describe_unit(feature.unit)}. Write the column as it was in the fitted file."
            )
        notation = replace(feature, unit=column.unit or feature.unit)
        return factor * self.read_numbers(column.parse_like(notation))

    def read_numbers(self, column: Column) -> np.ndarray:
        """Return a copy of the numbers; raise TableError if they are absent or ambiguous."""
        if column.values is None:
            example = self.table.describe_cell(column.name, int(column.missing_mask.argmin()))
            raise TableError(f"{column.name!r} holds {column.role}, not numbers: {example}.")
        if column.ambiguous_cell:
            raise TableError(
                f"In {column.name!r}, {column.ambiguous_cell!r} could have a decimal mark or "
                "a thousands separator, and nothing else in the file settles it. Name the "
                "decimal mark.",
                "decimal",
            )
        if column.assumption:
            self.notes.append(f"In {column.name!r}, {column.assumption}.")
        self.gap_masks[column.name] = column.missing_mask
        self.reject_cells(column.name, np.isnan(column.values), "not a number like the rest")
        return column.values.copy()

    def read_weights(self, column: Column) -> np.ndarray:
        """Return the weights. One that is not positive is a gap."""
        weights = self.read_numbers(column)
        self.reject_cells(column.name, weights <= 0, "not a weight above zero")
        return weights

    def read_preferences(self, column: Column) -> np.ndarray:
        """Return the preferences. Here −999 is a value, and −inf bars a row as an exemplar."""
        is_barred = match_cells(column.text_cells, _MINUS_INFINITY)
        if column.values is None and not is_barred.any():
            return self.read_numbers(column)
        feature = NumberFeature(
            name=column.name, decimal_mark=column.decimal_mark, unit=column.unit
        )
        column = column.parse_like(feature, is_fitted_file=True)
        assert column.values is not None
        column.values[is_barred] = -np.inf
        return self.read_numbers(column)

    def read_categories(
        self, column: Column, fitted_levels: Sequence[str] | None = None
    ) -> np.ndarray:
        """Return the cells as strings. "2.0" and "TRUE" are read as "2" and "true".

        A word in several letter cases gets its spelling in `fitted_levels`, or its commonest one.
        """
        codes, spellings = pd.factorize(column.to_strings())
        levels = pd.Series(spellings, dtype=object).str.replace(r"\s+", " ", regex=True)
        levels = levels.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
        lowercase = levels.str.lower()
        levels = levels.mask(lowercase.isin(("true", "false")), lowercase)
        is_gap = column.missing_mask & ~lowercase.isin(_CATEGORY_LIKE_TOKENS).to_numpy()[codes]
        self.gap_masks[column.name] = is_gap
        if fitted_levels is None:
            replacements = self._merge_case_variants(column.name, levels.iloc[codes[~is_gap]])
        else:
            replacements = match_fitted_levels(levels, fitted_levels)
        merged_levels = np.array([replacements.get(level, level) for level in levels], dtype=object)
        return np.where(is_gap, "", merged_levels[codes])

    def _merge_case_variants(self, name: str, cells: pd.Series) -> dict[str, str]:
        """Return the commonest spelling of each variant, unless case can matter in the column."""
        counts = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        groups = group_case_variants(counts.index)
        codes = [group for group in groups if not all(map(is_typed_word, group))]
        if groups:
            examples = format_names((codes or groups)[0])
            outcome = "can be codes, so they stay apart" if codes else "are read as one category"
            self.notes.append(
                f"In {name!r}, values that differ only in letter case, such as "
                f"{examples}, {outcome}."
            )
        return {} if codes else {spelling: group[0] for group in groups for spelling in group}

    def read_texts(self, column: Column) -> np.ndarray:
        """Return the cells as strings."""
        texts = column.to_strings()
        self.gap_masks[column.name] = texts == ""
        return texts

    def read_vectors(self, column: Column, size: int | None = None) -> np.ndarray:
        """Return a row for each list of `size` numbers: by default, of the commonest size."""
        vectors = parse_vectors(column.text_cells, size)
        is_invalid = ~np.isfinite(vectors).all(axis=1) | ~vectors.any(axis=1)
        vectors[is_invalid] = np.nan
        self.gap_masks[column.name] = column.missing_mask
        reason = f"not a list of {vectors.shape[1]:,} numbers with a direction"
        self.reject_cells(column.name, is_invalid, reason)
        return vectors

    def reject_invalid_coordinates(self, names: list[str], values: list[np.ndarray]) -> None:
        """Replace each latitude and longitude in `values` that is out of range by a gap."""
        labels = ("latitude", "longitude")
        for name, degrees, bound, label in zip(
            names, values, COORDINATE_BOUNDS, labels, strict=True
        ):
            is_invalid = np.abs(degrees) > bound
            self.reject_cells(self.table.find_column(name).name, is_invalid, f"not a {label}")
            degrees[is_invalid] = np.nan

    def reject_cells(self, name: str, invalid_mask: np.ndarray, reason: str) -> None:
        """Count the cells of column `name` in `invalid_mask` as gaps, and report `reason`."""
        invalid_mask = invalid_mask & ~self.gap_masks[name]
        self.report_cells(name, invalid_mask, f"{reason}, so counted as a gap")
        self.gap_masks[name] = self.gap_masks[name] | invalid_mask

    def report_cells(self, name: str, mask: np.ndarray, message: str) -> None:
        """Add a note that names the first cell of column `name` in `mask`, if there is one."""
        if mask.any():
            first_cell = self.table.describe_cell(name, int(mask.argmax()))
            suffix = f" and {mask.sum() - 1:,} more" if mask.sum() > 1 else ""
            self.notes.append(f"In {name!r}, {first_cell}{suffix}: {message}.")

    def find_incomplete_rows(self) -> np.ndarray:
        """Return a mask of the rows with a gap in any column read."""
        return np.logical_or.reduce([np.zeros(len(self.table), bool), *self.gap_masks.values()])

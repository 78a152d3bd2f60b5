"""New rows that are saved in another way than the fitted rows."""

import io

import numpy as np
import openpyxl
import pytest

from dtap_ui.export.saved_model import SavedModel, assign_table, build_saved_model
from dtap_ui.tables import Selection, TableError, parse_table, to_dataset

ROWS = [(10.5, 0.05), (11.5, 0.06), (10.25, 0.5), (11.25, 0.52)]
LABELS = [0, 0, 1, 1]


def write_csv(row_format, header="price,tax rate"):
    rows = (row_format.format(*row) for row in ROWS)
    return parse_table("t.csv", "\n".join([header, *rows]).encode())


def write_workbook():
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    sheet = workbook.active
    sheet.append(["price", "tax\nrate"])
    for row in ROWS:
        sheet.append(row)
        sheet.cell(sheet.max_row, 1).number_format = '"$"#,##0.00'
        sheet.cell(sheet.max_row, 2).number_format = "0%"
    workbook.save(file)
    return parse_table("t.xlsx", file.getvalue())


TABLES = {
    "workbook": write_workbook(),
    "formatted": write_csv("${},{:.0%}"),
    "no currency": write_csv("{},{:.0%}", header="PRICE,tax_rate"),
    "plain": write_csv("{},{}"),
    "euros": write_csv("€{},{:.0%}"),
}


def fit_model(table, **selection):
    dataset = to_dataset(table, Selection(standardize=True, **selection))
    model = build_saved_model(dataset, np.array(LABELS), np.array([0, 2]))
    return SavedModel.from_json(model.to_json())


@pytest.mark.parametrize("new", ["workbook", "formatted", "no currency"])
@pytest.mark.parametrize("fitted", ["workbook", "formatted", "no currency"])
def test_the_same_values_get_the_same_distances(fitted, new):
    model = fit_model(TABLES[fitted])
    assigned, expected = (assign_table(model, TABLES[name]) for name in (new, fitted))
    assert assigned.cluster.tolist() == LABELS and not assigned.is_incomplete.any()
    np.testing.assert_allclose(assigned.distance, expected.distance, atol=1e-7)


@pytest.mark.parametrize(
    ("fitted", "new", "cause"),
    [
        ("formatted", "plain", "no unit, such as '0.05' on line 2, .* held percentages"),
        ("plain", "formatted", "percentages, such as '5%' on line 2, .* no unit"),
        ("workbook", "euros", r"in €, .* held numbers in \$"),
    ],
)
def test_a_unit_that_cannot_be_converted_is_named(fitted, new, cause):
    with pytest.raises(TableError, match=cause):
        assign_table(fit_model(TABLES[fitted]), TABLES[new])


def test_a_wrapped_header_is_one_line():
    assert list(TABLES["workbook"].columns) == ["price", "tax rate"]


@pytest.mark.parametrize(
    ("cells", "expected_levels", "expected_note", "is_far"),
    [
        ("north North South North", ["North", "South"], "read as one category", False),
        ("AA AA Aa aa", ["AA", "Aa", "aa"], "stay apart", True),
    ],
)
def test_letter_case_distinguishes_only_codes(cells, expected_levels, expected_note, is_far):
    table = parse_table("t.csv", "\n".join(["kind", *cells.split()]).encode())
    assert expected_note in to_dataset(table, Selection(columns=("kind",))).description
    model = fit_model(table, columns=("kind",))
    assert model.features[0].levels == expected_levels
    new_cell = "aA" if is_far else "NORTH"
    assigned = assign_table(model, parse_table("new.csv", f"kind\n{new_cell}\n".encode()))
    assert assigned.is_far.tolist() == [is_far]

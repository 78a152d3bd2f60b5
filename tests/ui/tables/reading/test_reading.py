import csv
import gzip
import io
import zipfile
from dataclasses import replace
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from dtap_ui.tables import ReadOptions, TableError, parse_table, read_table, to_dataset
from dtap_ui.tables.reading.grid import build_grid, split_unquoted_text
from dtap_ui.tables.reading.limits import APP_LIMITS, COMMAND_LIMITS

CLEAN = "name,width,height\nAda,1.5,-2.25\nBo,3.25,4\nCy,-0.5,6.5\nDi,7,0.125\n"
VALUES = [[1.5, -2.25], [3.25, 4], [-0.5, 6.5], [7, 0.125]]
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def parse_content(content, name="table.csv", limits=COMMAND_LIMITS, **options):
    data = content.encode() if isinstance(content, str) else content
    return parse_table(name, data, ReadOptions(**options), limits)


def build_xlsx(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def build_xls(rows):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("data")
    for index, value in np.ndenumerate(np.array(rows, dtype=object)):
        sheet.write(*index, value)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def build_ods(frame, **options):
    frame.to_excel(file := io.BytesIO(), engine="odf", index=False, **options)
    return file.getvalue()


def build_npy(array):
    np.save(file := io.BytesIO(), array, allow_pickle=True)
    return file.getvalue()


FRAME = pd.read_csv(io.StringIO(CLEAN))
ROWS = [list(FRAME), *FRAME.to_numpy().tolist()]
EQUIVALENT_FILES = {
    "clean": CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "aligned with spaces": FRAME.to_string(index=False),
    "a space after commas": CLEAN.replace(",", ", "),
    "stray spaces": CLEAN.replace(",", " ,").replace("\n", "  \n"),
    "a space after quotes": CLEAN.replace("Ada,", '"Ada" ,'),
    "blank rows": "\n\n" + CLEAN.replace("\nBo", "\n,,\n  \nBo") + ",,\n\n",
    "an empty last column": CLEAN.replace("\n", ",\n"),
    "a separator after each row of data": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "a title": "Survey of 2024\n\n" + CLEAN,
    "a padded title": "Survey,,\n,,\n" + CLEAN,
    "a title with commas": "Widths, heights, 2024\n" + EUROPEAN,
    "export details": "Source,Lab 4\nRows,4\n" + CLEAN,
    "comments": "# exported, by hand, today\n" + CLEAN.replace("\nCy", "\n# checked\nCy"),
    "a separator line": "sep=;\n" + EUROPEAN,
    "group names": "Who,Size,\n" + CLEAN,
    "units": f"{HEADER}\n,mm,mm\n{BODY}",
    "totals": CLEAN + "Total,11.25,8.375\n",
    "subtotals": CLEAN.replace("\nCy", "\nSubtotal,4.75,1.75\nCy")
    + "Subtotal,6.5,6.625\nTotal,11.25,8.375\nMean,2.81,2.09\n",
    "a footnote": CLEAN + "\nSource: our survey\n",
    "a repeated header": CLEAN.replace("\nCy", f"\n{HEADER}\nCy"),
    "a markdown table": "```\n|name|width|height|\n|---|---|---|\n"
    + "".join(f"|{line.replace(',', '|')}|\n" for line in BODY.split())
    + "```\n",
    "utf-8 with a BOM": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 with no BOM": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
    "parquet": FRAME.to_parquet(),
    "npy with fields": build_npy(FRAME.to_records(index=False, column_dtypes={"name": "U3"})),
    "excel": build_xlsx(data=ROWS),
    "excel 97": build_xls(ROWS),
    "opendocument": build_ods(FRAME),
    "opendocument with margins": build_ods(FRAME, startrow=2, startcol=1),
    "excel with a cover and a title": build_xlsx(cover=[["Notes"]], data=[["Survey"], [], *ROWS]),
}


@pytest.mark.parametrize("content", EQUIVALENT_FILES.values(), ids=EQUIVALENT_FILES)
def test_file_variant_parses_like_the_clean_file(content):
    table = parse_content(content)
    dataset = to_dataset(table)
    assert list(table.cells) == ["name", "width", "height"]
    assert len(table) == 4
    assert dataset.X.tolist() == VALUES
    assert list(dataset.names) == ["Ada", "Bo", "Cy", "Di"]


@pytest.mark.parametrize(
    "variant", ["a title", "comments", "units", "totals", "a footnote", "a repeated header"]
)
def test_skipped_lines_are_reported(variant):
    assert "Skipped line" in to_dataset(parse_content(EQUIVALENT_FILES[variant])).description


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Zürich,Genève,São Paulo,Málaga", "cp1252"),
        ("Zürich,Genève,São Paulo,Málaga", "mac-roman"),
        ("Šiauliai,Panevėžys,Klaipėda", "cp1257"),
        ("Łódź,Kraków", "cp1250"),
        ("İstanbul,Şanlıurfa,Muğla", "cp1254"),
        ("Москва,Казань", "cp1251"),
        ("Αθήνα,Πάτρα", "cp1253"),
        ("東京都の桜,大阪のたこやき,さいたま市", "cp932"),
        ("東京都の桜,大阪のたこやき,さいたま市", "euc-jp"),
        ("北京市,上海", "gbk"),
        ("서울,부산", "cp949"),
        ("Ελλάδα 🙂", "utf-16"),
    ],
)
def test_encoding_is_detected(names, encoding):
    expected = names.split(",") * 15
    content = "name,a,b\n" + "".join(f"{name},51.3,4.5\n" for name in expected)
    assert parse_content(content.encode(encoding)).cells["name"].tolist() == expected


def test_utf8_is_detected_from_one_late_character():
    content = "name,x\n" + "plain,1.25\n" * 30_000 + "é,2.5\n"
    assert parse_content(content).cells["name"].iloc[-1] == "é"


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2.25\n3.25,4\n-0.5,6.5\n7,0.125\n",
        "1,5;-2,25\n3,25;4\n-0,5;6,5\n7;0,125\n",
        "1,5 -2,25\n3,25 4\n-0,5 6,5\n7 0,125\n",
        "My points\n1.5\t-2.25\n3.25\t4\n-0.5\t6.5\n7\t0.125\n",
        " 1.5e0 \t-2.25\n3.25    4\n -.5 6.5\n7. 0.125\n",
        build_npy(np.array(VALUES, dtype=">f4")),
    ],
)
def test_first_row_is_data_without_a_header(content):
    table = parse_content(content)
    assert not table.has_header
    assert to_dataset(table).X.tolist() == VALUES


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0,1\n0.5,1.5\n2.5,3.5\n4.5,0.5\n", ["0", "1"]),
        (",0,1\n0,5,1\n1,2,3\n2,4,0\n", ["column 1", "0", "1"]),
        ("land,2019,2020\nA,5,7\nB,6,2\nC,1,3\n", ["land", "2019", "2020"]),
        ("# x y\n0.5 1.5\n2.5 3.5\n4.5 0.5\n", ["x", "y"]),
        ("# made today\n# x,y\n0.5,1.5\n2.5,3.5\n4.5,0.5\n", ["x", "y"]),
        ('"x" "y"\n"1" 0.5 1.5\n"2" 2.5 3.5\n"3" 4.5 0.5\n', ["column 1", "x", "y"]),
        ("x,x,\n0.5,1.5,1\n2.5,3.5,1\n4.5,0.5,2\n", ["x", "x_2", "column 3"]),
        ("0,1\n2,3\n4,5\n7,1\n", None),
        ("1950,2000\n1500,1600\n2300,2900\n2500,1000\n", None),
    ],
)
def test_header_detection_edge_cases(content, names):
    table = parse_content(content)
    assert list(table.cells) == (names or ["column 1", "column 2"])
    assert len(table) == (3 if names else 4)


@pytest.mark.parametrize("first_row", ["Al,,", "Al,NA,NA", "Al,about 3,2.5", "Al,about 3,2", ",,2"])
def test_first_row_with_missing_values_is_data(first_row):
    table = parse_content(f"{HEADER}\n{first_row}\n{BODY}")
    assert list(table.cells) == ["name", "width", "height"]
    assert len(table) == 5


def test_total_label_without_a_matching_sum_is_data():
    table = parse_content(CLEAN + "Total,2.5,3.5\n")
    assert len(table) == 5
    assert "not known to add up" in table.notes[0]


@pytest.mark.parametrize("second_name", ["Jane Doe", "Doe, Jane", '"Janie" Doe', "Jane 2"])
def test_list_of_names_is_one_column(second_name):
    names = ["John Smith", second_name, "Jon Smith", "Ann Lee"]
    assert list(to_dataset(parse_content("\n".join(names), "names.txt")).texts) == names


def test_literal_quotes_in_unquoted_tsv_are_preserved():
    content = CLEAN.replace(",", "\t").replace("Bo", '"Big" Bo')
    assert parse_content(content).cells["name"][1] == '"Big" Bo'


def test_workbook_cells_preserve_their_text():
    rows = [
        ["code", "day", "n", "x"],
        ["007", date(2024, 1, 31), 3, 1.234],
        ["1,5", None, 4, 2.345],
    ]
    table = parse_content(build_xlsx(data=rows))
    assert table.cells.iloc[0].tolist() == ["007", "2024-01-31", "3", "1.234"]
    assert table.columns["x"].values.tolist() == [1.234, 2.345]


def test_options_override_detection():
    workbook = build_xlsx(small=[["a"], [1], [2]], large=ROWS)
    assert list(parse_content(workbook, sheet="small").cells) == ["a"]
    assert list(parse_content("1,2\n3,4\n5,6\n", header=1).cells) == ["1", "2"]
    assert (
        parse_content("name\né\n".encode("mac_roman"), encoding="mac_roman").cells["name"][0] == "é"
    )
    assert to_dataset(parse_content("x\n1,5\n2,25\n", separator="")).X.tolist() == [[1.5], [2.25]]
    assert len(parse_content("Title\n1,5\n2,25\n", header=0)) == 2


def build_zip(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


INVALID_FILES = {
    "empty": (" \n\n", "empty"),
    "header only": ("x,y\n", "no rows"),
    "a comma in a name": (CLEAN.replace("Bo", "Bo, Jr"), "Line 3 has 4 fields"),
    "an open quote": (CLEAN.replace("Bo", '"Bo'), "quotation mark on line 3"),
    "two open quotes": (CLEAN.replace("Bo", '"Bo').replace("Di", '"Di'), "line 3"),
    "commas for both": ("x,y\n1,5,2,7\n3,1,4,9\n5,5,6,2\n", "decimal commas"),
    "commas for both, with names": (EUROPEAN.replace(";", ","), "fields"),
    "one column of decimal commas": ("x\n1,5\n2,7\n3,1\n", "decimal commas"),
    "json": ('[{"x": 1, "y": 2}]', "JSON"),
    "a PNG image": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not a CSV"),
    "a zip": (build_zip("table.csv", CLEAN), "Unpack"),
    "truncated gzip": (gzip.compress(CLEAN.encode())[:-12], "damaged"),
    "truncated parquet": (FRAME.to_parquet()[:-20], "damaged"),
    "truncated workbook": (build_xlsx(data=ROWS)[:-50], "damaged"),
    "truncated npy": (build_npy(np.ones((9, 2)))[:-8], "damaged"),
    "pickles": (build_npy(np.array([{}, []], dtype=object)), "never loaded"),
    "three dimensions": (build_npy(np.ones((2, 2, 2))), "shape"),
}


@pytest.mark.parametrize(("content", "cause"), INVALID_FILES.values(), ids=INVALID_FILES)
def test_invalid_file_raises_with_the_cause(content, cause):
    with pytest.raises(TableError, match=cause):
        parse_content(content)


def test_missing_file_error_names_the_path(tmp_path):
    with pytest.raises(TableError, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")


SMALL_LIMITS = replace(APP_LIMITS, max_rows=50, max_columns=5, max_cells=150, max_megabytes=1)
OVERSIZED_FILES = {
    "bytes": (b"1" * 2**21, "1 MB"),
    "unpacked gzip": (gzip.compress(b"1" * 2**21), "unpacks"),
    "unpacked workbook": (build_zip("xl/workbook.xml", b" " * 2**21), "unpacks"),
    "unpacked parquet": (pd.DataFrame({"a": ["x" * 2**16] * 40}).to_parquet(), "unpacks"),
    "one row too many": ("x\n" + "1\n" * 51, "50 rows"),
    "quoted rows": ('"x"\n' + "1\n" * 5000, "50 rows"),
    "columns": ("1,2,3,4,5,6\n" * 2, "5 columns"),
    "cells": ("1,2,3,4\n" * 40, "150 cells"),
    "npy rows": (build_npy(np.ones((51, 1))), "50 rows"),
    "parquet rows": (pd.DataFrame({"a": range(51)}).to_parquet(), "50 rows"),
    "a cell in the last column": (build_xlsx(data=[*ROWS, {"XFD": 1}]), "5 columns"),
}


@pytest.mark.parametrize(("content", "limit"), OVERSIZED_FILES.values(), ids=OVERSIZED_FILES)
def test_oversized_file_error_names_the_limit_and_a_remedy(content, limit):
    with pytest.raises(TableError, match=f"{limit}.*Use a sample"):
        parse_content(content, limits=SMALL_LIMITS)


def test_table_at_the_limit_is_accepted():
    assert len(parse_content("a,b,c\n" + "1,2,3\n" * 50, limits=SMALL_LIMITS)) == 50


@pytest.mark.slow
@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(4, 30), st.integers(2, 5)),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " ."]),
    digits=st.sampled_from([0, 1, 2, 4]),
    header=st.booleans(),
    texts=st.none() | st.lists(st.text("ab ,;|\t\"'\né", max_size=6), min_size=1, max_size=4),
)
def test_csv_writer_output_round_trips(seed, shape, dialect, digits, header, texts):
    separator, mark = dialect
    values = np.random.default_rng(seed).normal(0, 50, shape).round(digits)
    rows = [[f"{value:.{digits}f}".replace(".", mark) for value in row] for row in values]
    if texts and separator != " ":
        rows = [[*row, f"n{texts[index % len(texts)]}z"] for index, row in enumerate(rows)]
    names = [[f"v{letter}" for letter in "abcdef"[: len(rows[0])]]] if header else []
    csv.writer(file := io.StringIO(), delimiter=separator).writerows(names + rows)
    try:
        table = parse_content(file.getvalue())
    except TableError as error:
        # Without a header, a second unquoted separator on every line is ambiguous.
        assert error.option == "separator" and texts and not header
        table = parse_content(file.getvalue(), separator=separator)
    assert table.cells.to_numpy().tolist() == rows
    parsed_values = [column.values for column in table.columns.values()][: shape[1]]
    assert np.array_equal(np.transpose(parsed_values), values)


@pytest.mark.slow
@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.text('01.,;\t "#-ae\n\n\n', max_size=40) | st.binary(max_size=40))
def test_arbitrary_input_gives_a_dataset_or_a_table_error(content):
    try:
        dataset = to_dataset(parse_content(content))
    except TableError as error:
        assert isinstance(content, bytes) or "damaged" not in str(error)
    else:
        assert dataset.texts is not None or np.isfinite(dataset.X).all()


@given(st.text(",; \t\r\n\x00\x0b\u2028aé1", max_size=40), st.sampled_from(",;\té"))
def test_unquoted_text_is_split_as_by_the_csv_module(text, separator):
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    expected = build_grid(((row, reader.line_num) for row in reader if row), APP_LIMITS)
    grid = split_unquoted_text(text, separator, APP_LIMITS)
    assert grid.lines.tolist() == expected.lines.tolist()
    for index in range(len(grid)):
        assert grid.get_row(index) == expected.get_row(index)


def test_a_guessed_encoding_is_reported_with_a_word_to_check():
    table = parse_table("t.csv", "name,a\nLee,1\nJürgen Müller,2\nKöhler,3\n".encode("cp1252"))
    assert "which is a guess. If 'Jürgen' is misspelt" in table.notes[0]

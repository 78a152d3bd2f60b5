import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtap_ui.tables import Selection, TableError, parse_table, to_dataset

BODY = "".join(f"n{i},{i * 1.5 + 0.25},{i * i % 7 + 0.5}\n" for i in range(14))
POSITIONS = np.array([0, 1.5, 4.25, 9.5, 20.75])
DISTANCES = np.abs(POSITIONS[:, None] - POSITIONS)
NAMES = ["ant", "bee", "cat", "dog", "eel"]


def parse_text(text):
    return parse_table("t.csv", text.encode())


def count_reported_lines(notes):
    text = "\n".join(notes)
    skipped = re.findall(r"(?m)^Skipped line \d+ \(.*\)(?: and (\d+) more)? (?:as|above) ", text)
    return sum(1 + int(more or 0) for more in skipped)


@pytest.mark.slow
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    separator=st.sampled_from(",;\t"),
    has_header=st.booleans(),
    insertions=st.lists(
        st.tuples(
            st.integers(0, 16),
            st.sampled_from(
                [
                    *("", "# note", "## Count: 7", "% note", "A title here", "-----", "name,a,b"),
                    *(",mm,kg", "Total,1,2", "Al,<0.1,pending", "Al,,", "Al,3", "#ff00aa,1,2"),
                    *('",1.5,2.5', '"Big TV,1.5,2.5', 'TV 32",1.5,2.5', '"Al",1,2', "Source: us"),
                ]
            ),
        ),
        max_size=5,
    ),
)
def test_every_line_is_a_row_the_header_or_reported(separator, has_header, insertions):
    lines = ["name,a,b"] * has_header + BODY.split()
    for index, line in insertions:
        lines.insert(index, line)
    try:
        table = parse_text("\n".join(lines).replace(",", separator))
    except TableError as error:
        assert re.search(r"[Ll]ine \d", str(error))
        return
    joined_count = sum(
        sum(bool(line.strip(separator)) for line in cell.split("\n")[1:-1]) + 1
        for cell in table.cells.to_numpy().ravel()
        if "\n" in cell
    )
    assert bool(joined_count) == any("are one row" in note for note in table.notes)
    accounted_count = len(table) + table.has_header + count_reported_lines(table.notes)
    assert accounted_count + joined_count == sum(map(bool, lines))
    assert {f"n{i}" for i in range(14)} <= set(table.cells.iloc[:, 0]) or joined_count


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "replacements",
    [{"n0": '"', "n1": '"'}, {"n2": '"Big TV', "n9": 'TV 32"'}, {"n12": '"', "n13": '"'}],
)
def test_stray_quotation_marks_lose_no_row(separator, replacements):
    names = [replacements.get(f"n{i}", f"n{i}") for i in range(14)]
    rows = [
        f"{name},{line.partition(',')[2]}" for name, line in zip(names, BODY.split(), strict=True)
    ]
    table = parse_text("\n".join(["name,a,b", *rows]).replace(",", separator))
    assert table.cells["name"].tolist() == names


def test_quoted_line_break_is_one_reported_row():
    table = parse_text('id,text\n1,"Hello\nworld, again"\n2,Bye\n3,Hi\n')
    assert table.cells["text"].tolist() == ["Hello\nworld, again", "Bye", "Hi"]
    assert "Lines 2 to 3 are one row" in table.notes[0]


@pytest.mark.parametrize("header", ["name,a,b", "who,height,mass"])
@pytest.mark.parametrize(
    "first_rows", ["Al,<0.1,pending", "Al,pending,tbd", "Al,>5,<2\nBo,bdl,trace", "Al,error,lost"]
)
def test_text_in_the_first_rows_does_not_replace_the_header(header, first_rows):
    table = parse_text(f"{header}\n{first_rows}\n{BODY}")
    assert ",".join(table.cells) == header
    assert table.cells.iloc[0, 0] == "Al"


@pytest.mark.parametrize(
    ("lines", "has_header"),
    [
        ("Acme Company|Acme Co|Blue Harbor|QRS", False),
        ("apple|apples|pear|peach", False),
        ("Company Name|Acme Co|Blue Harbor|QRS", True),
        ("vendor|Acme Co|Blue Harbor|QRS", True),
        ("firm_legal|Acme Co|Blue Harbor|QRS", True),
        ("Fruit|apples|pear|peach", True),
    ],
)
def test_header_of_one_text_column(lines, has_header):
    assert parse_text(lines.replace("|", "\n")).has_header == has_header


def test_naming_the_first_cell_makes_it_the_header():
    table = parse_text("animal\nant\nbee\ncat\n")
    dataset = to_dataset(table, Selection(kind="text", columns=("animal",)))
    assert dataset.X.tolist() == ["ant", "bee", "cat"]


@pytest.mark.parametrize("marker", ["#", "##", "%", "//"])
@pytest.mark.parametrize("separator", " ,\t")
def test_comment_blocks_are_skipped(marker, separator):
    block = (
        f"{marker} Group: A\n{marker} drawn from (mean=0, sd=1)\n"
        + "1.5 2.5 A\n3.5 0.5 A\n".replace(" ", separator)
    )
    assert to_dataset(parse_text(block * 3)).X.tolist() == [[1.5, 2.5], [3.5, 0.5]] * 3


def test_rows_that_start_with_a_hash_can_be_data():
    table = parse_text("colour,a,b\n#ffaabb,1,2\nred,3,5\n#1,4,4\n#N/A,7,1\n")
    assert table.cells["colour"].tolist() == ["#ffaabb", "red", "#1", "#N/A"]


@pytest.mark.parametrize("size_line", ["", "9 4\n"])
def test_word_vectors_keep_punctuation_tokens(size_line):
    tokens = ["the", '"', ",", ";", "#", "of", "|", "%", "and"]
    vectors = np.random.default_rng(0).normal(size=(9, 4)).round(4)
    lines = [" ".join([token, *map(str, row)]) for token, row in zip(tokens, vectors, strict=True)]
    dataset = to_dataset(parse_text(size_line + "\n".join(lines)))
    assert dataset.names.tolist() == tokens
    np.testing.assert_array_equal(dataset.X, vectors)


@pytest.mark.slow
@pytest.mark.parametrize("separator", " ,\t")
@pytest.mark.parametrize("first_line", ["", "size", "header"])
@pytest.mark.parametrize("has_labels", [False, True])
@pytest.mark.parametrize(
    "part", ["lower", "lower with diagonal", "upper", "upper with diagonal", "square"]
)
def test_triangular_matrix_is_mirrored(separator, first_line, has_labels, part):
    offset = "diagonal" in part
    rows = [
        row if part == "square" else row[: i + offset] if "lower" in part else row[i + 1 - offset :]
        for i, row in enumerate(DISTANCES)
    ]
    lines = [
        [name] * has_labels + list(map(str, row)) for name, row in zip(NAMES, rows, strict=True)
    ]
    lines.insert(0, {"": [], "size": ["5"], "header": NAMES}[first_line])
    table = parse_text("\n".join(separator.join(line) for line in lines))
    dataset = to_dataset(table, Selection(holds="distances"))
    np.testing.assert_array_equal(dataset.X, -DISTANCES)
    if has_labels or first_line == "header":
        assert dataset.names.tolist() == NAMES


@pytest.mark.parametrize("header", ["", "text\n"])
def test_commas_in_sentences_are_not_separators(header):
    sentences = ["Well, the food was very good", "The room was small, dark, and cold"] * 3
    assert to_dataset(parse_text(header + "\n".join(sentences))).texts.tolist() == sentences


def test_ditto_marks_among_text_lose_no_row():
    table = parse_text('name,city\nAl,Rome\n",Paris\n",Oslo\nBo,Bern\n')
    assert table.cells["city"].tolist() == ["Rome", "Paris", "Oslo", "Bern"]


@pytest.mark.parametrize("footer", ["(14 rows)", "14 rows", "(14 rows affected)"])
def test_row_count_of_a_database_client_is_skipped(footer):
    table = parse_text(f"name,a,b\n{BODY}{footer}\n")
    assert len(table) == 14 and footer in table.notes[0]


@pytest.mark.parametrize("row_numbers", [(1, 2, 3), (0, 1, 2), (4, 17, 230)])
def test_unnamed_row_numbers_are_no_feature(row_numbers):
    rows = (f"{number},{index}.5,{index * index}.25\n" for index, number in enumerate(row_numbers))
    dataset = to_dataset(parse_text("a,b\n" + "".join(rows)), Selection(standardize=False))
    assert dataset.X.tolist() == [[0.5, 0.25], [1.5, 1.25], [2.5, 4.25]]
    assert "row name" in dataset.description

"""Parsing of bytes to a Table. The format is detected from the content, not the file name."""

import gzip
import io
import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from dtap_ui.data.formatting import format_count
from dtap_ui.tables.reading import delimited, typed, workbook
from dtap_ui.tables.reading.formats import reject_unsupported_format
from dtap_ui.tables.reading.grid import Grid, find_blank_cells
from dtap_ui.tables.reading.layout import TableLayout
from dtap_ui.tables.reading.limits import COMMAND_LIMITS, MEGABYTE, Limits
from dtap_ui.tables.reading.options import ReadOptions
from dtap_ui.tables.table import Table, TableError, build_frame, format_excerpt, format_names

FILE_SUFFIXES = (
    *("csv", "tsv", "txt", "dat", "data", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet"),
    *("npy", "npz", "mtx", "arff", "jsonl", "ndjson", "gz"),
)
_GZIP_SIGNATURE, _PARQUET_SIGNATURE, _NPY_SIGNATURE = b"\x1f\x8b", b"PAR1", b"\x93NUMPY"
_ARFF_SIGNATURE = re.compile(r"(?:\s|%.*)*+@relation\b", re.IGNORECASE)
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_CORRUPT_FILE_ERRORS = (
    *(CalamineError, EOFError, gzip.BadGzipFile, KeyError, OSError, ParseError, ValueError),
    *(pa.ArrowException, zipfile.BadZipFile, zlib.error),
)


def read_table(
    path: str | Path, options: ReadOptions | None = None, limits: Limits = COMMAND_LIMITS
) -> Table:
    """Read a table from a file, which may be gzipped.

    The formats are delimited text, Excel, OpenDocument, Parquet, NPY, NPZ, Matrix Market, ARFF
    and JSON Lines.

    Parameters
    ----------
    path : str or pathlib.Path
        The file to read.
    options : ReadOptions, optional
        Overrides for format detection.
    limits : Limits, optional
        Maximum size. The default is that of the command line.

    Returns
    -------
    Table

    Raises
    ------
    TableError
        If the file is unreadable, ambiguous, empty or exceeds `limits`.
    """
    path = Path(path)
    return parse_table(path.name, read_bytes(path, limits), options, limits)


def read_bytes(path: Path, limits: Limits) -> bytes:
    """Return the content of `path`; raise TableError if it is unreadable or exceeds `limits`."""
    try:
        limits.check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            return read_stream(stream, limits)
    except OSError as error:
        raise TableError(f"Cannot read {str(path)!r}: {error.strerror}.") from None


def read_stream(stream: BinaryIO, limits: Limits) -> bytes:
    """Read `stream` to its end; raise TableError as soon as its size exceeds `limits`."""
    buffer = io.BytesIO()
    while block := stream.read(16 * MEGABYTE):
        buffer.write(block)
        limits.check_bytes(buffer.tell())
    return buffer.getvalue()


def parse_table(
    name: str, data: bytes, options: ReadOptions | None = None, limits: Limits = COMMAND_LIMITS
) -> Table:
    """Parse the content of a file in any format that `read_table` accepts.

    Parameters
    ----------
    name : str
        File name, used as the title.
    data : bytes
        File content.
    options : ReadOptions, optional
        Overrides for format detection.
    limits : Limits, optional
        Maximum size. The default is that of the command line.

    Returns
    -------
    Table

    Raises
    ------
    TableError
        If the file is unreadable, ambiguous, empty or exceeds `limits`.
    """
    limits.check_bytes(len(data))
    options = options or ReadOptions()
    try:
        table = _parse_by_signature(name, data, options, limits)
    except TableError:
        raise
    except _CORRUPT_FILE_ERRORS as error:
        cause = str(error).partition("\n")[0]
        raise TableError(f"The file is damaged or cannot be read: {cause}") from error
    if table.cells.empty:
        raise TableError("The file has no rows of data.")
    limits.check_shape(*table.cells.shape)
    return replace(table, decimal=options.decimal)


def _parse_by_signature(name: str, data: bytes, options: ReadOptions, limits: Limits) -> Table:
    if data.startswith(_GZIP_SIGNATURE):
        data = _decompress_gzip(data, limits)
    if data.startswith(_NPY_SIGNATURE):
        return typed.read_npy(name, data, limits)
    if data.startswith(_PARQUET_SIGNATURE) and b"\0" in data:
        return typed.read_parquet(name, data, limits)
    if data.startswith(b"%%MatrixMarket"):
        return typed.read_matrix_market(name, data, limits)
    if data.startswith(workbook.SIGNATURES[0]):
        members = _list_archive_members(data, limits)
        if all(member.endswith(".npy") for member in members):
            return typed.read_npz(name, data, options.sheet, limits)
        if not _WORKBOOK_MEMBERS & set(members):
            raise TableError("This is a zip archive, not a workbook. Unpack it and open the table.")
    if data.startswith(workbook.SIGNATURES):
        return _parse_sheet(name, workbook.read_sheet(data, options.sheet, limits), options)
    reject_unsupported_format(data)
    text, encoding = delimited.decode_text(data, options.encoding)
    table = _parse_text(name, text, options, limits)
    if options.encoding is None and not encoding.lower().startswith(("utf", "ascii")):
        return replace(table, notes=(_describe_guessed_encoding(text, encoding), *table.notes))
    return table


def _describe_guessed_encoding(text: str, encoding: str) -> str:
    """Return a report that quotes the first non-ASCII word, by which the user can check it."""
    if not (match := re.search(r"[^\x00-\x7f]\w*", text)):
        return f"Read as {encoding} text."
    prefix = re.split(r"\W", text[max(match.start() - 40, 0) : match.start()])[-1]
    word = format_excerpt(prefix + match[0])
    return f"Read as {encoding} text, which is a guess. If {word} is misspelt, name the encoding."


def _list_archive_members(data: bytes, limits: Limits) -> list[str]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), unpacked=True)
        return archive.namelist()


def _decompress_gzip(data: bytes, limits: Limits) -> bytes:
    """Decompress `data`, checking the size first so that an oversized file is never allocated."""
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        while stream.read(MEGABYTE):
            limits.check_bytes(stream.tell(), unpacked=True)
    return gzip.decompress(data)


def _parse_text(name: str, text: str, options: ReadOptions, limits: Limits) -> Table:
    if _ARFF_SIGNATURE.match(text):
        return typed.read_arff(name, text, limits)
    if re.match(r'\s*\{ *"', text):
        if "\n" not in text.strip() and not {".jsonl", ".ndjson"} & set(Path(name).suffixes):
            raise TableError(
                "This looks like a JSON document. Save it as JSON Lines, with one object on each "
                "line, or as CSV."
            )
        return typed.read_json_lines(name, text, limits)
    grid, separator, notes = delimited.split_fields(text, options.separator, limits)
    table, _ = _parse_grid(name, grid, options.header)
    return replace(table, notes=(*notes, *table.notes), separator=separator)


def _parse_sheet(name: str, sheet: workbook.SheetContent, options: ReadOptions) -> Table:
    table, names = _parse_grid(name, sheet.grid, options.header)
    notes = [*sheet.notes, *table.notes]
    if len(hidden_lines := np.intersect1d(sheet.hidden_lines, table.lines)):
        notes.append(
            f"Read {format_count(len(hidden_lines), 'hidden row')} too "
            f"(first on line {int(hidden_lines[0]):,})."
        )
    if hidden_names := [names[index] for index in sheet.hidden_columns if index in names]:
        notes.append(
            f"Read {format_count(len(hidden_names), 'hidden column')} too: "
            f"{format_names(hidden_names)}."
        )
    displayed_cells = table.cells.copy(deep=False)
    for index, text_by_line in sheet.displayed_cells.items():
        if index in names:
            stored = table.cells[names[index]]
            texts = list(map(text_by_line.get, table.lines.tolist(), stored.tolist(), strict=True))
            displayed_cells[names[index]] = pd.array(texts, dtype=stored.dtype)
    return replace(
        table,
        notes=tuple(notes),
        displayed_cells=displayed_cells,
        native_float_columns=frozenset(names[i] for i in sheet.float_columns if i in names),
    )


def _parse_grid(name: str, grid: Grid, header_line: int | None) -> tuple[Table, dict[int, str]]:
    """Return the table in `grid`, and its column names by their index in `grid`."""
    layout = TableLayout(grid, header_line)
    names = layout.names or [""] * layout.width
    columns = {index: layout.body.get_column(index) for index in range(layout.width)}
    kept_indices = [
        index
        for index, cells in columns.items()
        if layout.is_triangular or names[index].strip() or not find_blank_cells(cells).all()
    ]
    cells = build_frame([names[i] for i in kept_indices], [columns[i] for i in kept_indices])
    table = Table(
        name,
        cells,
        layout.body.lines,
        has_header=layout.names is not None,
        notes=tuple(layout.notes),
    )
    return table, dict(zip(kept_indices, cells.columns, strict=True))

"""Finding the table in a CSV, TSV or xlsx file."""

import codecs
import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from llp.exceptions import SpreadsheetError
from llp.spreadsheet.sheet import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Sheet,
    check_limit,
    fold,
    matches,
    no_such_column,
)
from llp.spreadsheet.values import looks_numeric
from llp.spreadsheet.workbook import worksheets

Rows = Iterator[tuple[int, list[str]]]

_SEPARATORS = "\t;,|"
_END = "\uffff"  # Unicode reserves it, so no text has it
_HEADER_SEARCH = 50  # rows that are not empty
_TOTALS = ("total", "totals", "grand total", "sum")
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".parquet", ".json", ".gz", ".zip")


def read_sheet(file: str | Path, target: str, *, encoding: str | None = None) -> Sheet:
    """The table under the first full row that names `target`. That row also decides the separator."""
    path = Path(file).expanduser()
    if not path.is_file():
        raise SpreadsheetError(
            f"{path} is a folder, not a file." if path.is_dir() else f"{path} does not exist."
        )
    if path.suffix.lower() in _OTHER_FORMATS:
        raise SpreadsheetError(f"{path.name} is in a format that llp cannot read. Save it as CSV or xlsx.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")

    widest: list[str] = []
    for separator, notes, all_rows in _readings(path, encoding):
        rows = ((number, row) for number, row in all_rows if "".join(row).strip())
        top = list(islice(rows, _HEADER_SEARCH))
        width = max((_filled(row) for _, row in top), default=0)
        full = [place for place, (_, row) in enumerate(top) if 2 * _filled(row) >= width and len(row) > 1]
        named = [place for place in full if matches(top[place][1], target)]
        if named:  # a title can name the target too, but seldom reaches as far to the right
            place = max(named[:3], key=lambda place: _reach(top[place][1]))
            return _table(path, target, top[place][1], chain(top[place + 1 :], rows), separator, notes)
        if top:
            widest = max(widest, top[full[0] if full else 0][1], key=len)
    if not "".join(widest).strip(_SEPARATORS + " "):
        raise SpreadsheetError(f"{path.name} is empty.")
    if len(widest) == 1:
        raise SpreadsheetError(
            f"{path.name} has only one column, {widest[0][:60]!r}. It needs {target!r} and others to learn from, "
            "separated by commas, semicolons, tabs or bars."
        )
    raise no_such_column(path, target, widest)


def _readings(path: Path, encoding: str | None) -> Iterator[tuple[str | None, list[str], Rows]]:
    """Each way to see the file as rows: a workbook's sheets, or text under each separator."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        yield from ((None, notes, enumerate(rows, 1)) for notes, rows in worksheets(path))
        return
    try:
        given = [codecs.lookup(encoding).name] if encoding else []
    except LookupError as error:
        raise SpreadsheetError(f"{encoding!r} is not an encoding; try cp1252 or utf-16.") from error
    decoded = UnicodeDammit(path.read_bytes(), given, user_encodings=["utf-8", "windows-1252"])
    text, used = (decoded.unicode_markup or "").removeprefix("\ufeff"), decoded.original_encoding or "utf-8"
    if "\0" in text or (text and given and used not in given):
        raise SpreadsheetError(
            f"{path.name} is not {used if not given else encoding} text. Save it as CSV (UTF-8) or xlsx, or pass its --encoding."
        )
    notes = []
    if not given and not used.startswith("utf"):
        notes.append(
            f"The file is not UTF-8, and was read as {used}. If letters look wrong, pass --encoding."
        )
    for separator in _SEPARATORS:
        yield separator, notes, _split(text, separator)


def _split(text: str, separator: str) -> Rows:
    """The rows. A marker is added after the last; a quotation mark that is never closed swallows it."""
    csv.field_size_limit(MAX_BYTES)
    lines = chain(io.StringIO(text, newline=""), [_END])
    return (
        (number, row) for number, row in enumerate(csv.reader(lines, delimiter=separator), 1) if row != [_END]
    )


def _table(
    path: Path, target: str, header: list[str], rows: Rows, separator: str | None, notes: list[str]
) -> Sheet:
    if len(found := matches(header, target)) > 1:
        raise SpreadsheetError(f"{path.name} has {len(found)} columns named {target!r}. Rename all but one.")
    check_limit(path, _reach(header), MAX_COLUMNS, "columns")
    body: dict[int, list[str]] = {}
    width = _reach(header)
    for number, row in rows:
        if row[-1].endswith(_END):
            raise SpreadsheetError(
                f"Row {number} of {path.name} opens a quotation mark that is never closed."
            )
        if len(row) > width and (reach := _reach(row)) > width:
            if separator and reach > len(header):
                raise SpreadsheetError(
                    f"Row {number} of {path.name} has {reach} cells, but the header has {len(header)}. "
                    f"Put quotation marks around any cell that holds {separator!r}."
                )
            check_limit(path, width := reach, MAX_COLUMNS, "columns")
        if row != header:  # files pasted together repeat it
            body[number] = row[:width]
            check_limit(path, len(body), MAX_ROWS, "rows")
            check_limit(path, len(body) * width, MAX_CELLS, "cells")
    if not body:
        raise SpreadsheetError(f"{path.name} has a header and no rows.")
    cells = pd.DataFrame([row + [""] * (width - len(row)) for row in body.values()], list(body), dtype=object)
    if _ends_in_totals(cells, found[0]):
        notes = [*notes, f"Row {cells.index[-1]} looks like a row of totals, and was left out."]
        cells = cells.iloc[:-1]
    return Sheet(path, (header + [""] * width)[:width], cells, found[0], separator, notes)


def _ends_in_totals(cells: pd.DataFrame, target: int) -> bool:
    """The last row starts with a word such as "Total", has no label, and holds only numbers besides."""
    last = cells.iloc[-1].map(fold)
    filled = last[last != ""]
    if len(cells) < 3 or len(filled) < 2 or filled.iloc[0].rstrip(":") not in _TOTALS:
        return False
    rest, is_new = filled.iloc[1:], not cells[filled.index[0]].iloc[:-1].map(fold).eq(filled.iloc[0]).any()
    return is_new and target not in rest.index and bool(looks_numeric(rest).all())


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _reach(row: list[str]) -> int:
    """The row's length without its trailing empty cells."""
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)

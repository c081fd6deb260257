"""The sheets of an xlsx workbook as rows of text."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl

from llp.exceptions import SpreadsheetError
from llp.spreadsheet.sheet import MAX_BYTES, check_limit


def worksheets(path: Path) -> Iterator[tuple[list[str], Iterator[list[str]]]]:
    """Notes and rows for each sheet, visible ones first. Formulas give their saved values."""
    with _reading(path):
        with zipfile.ZipFile(path) as archive:
            check_limit(path, sum(part.file_size for part in archive.infolist()), MAX_BYTES, "bytes unpacked")
        book = openpyxl.load_workbook(path, read_only=True, data_only=True)
    with closing(book):
        for sheet in sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
            notes = []
            if len(book.worksheets) > 1:
                notes.append(f"Of the workbook's sheets, {sheet.title!r} was read.")
            yield notes, _rows(path, sheet)


def _rows(path: Path, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs save wrong ones
    rows = iter(sheet.iter_rows())
    while True:
        with _reading(path):
            row = next(rows, None)
        if row is None:
            return
        yield [_text(cell) for cell in row]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # leading zeros that only the format holds
    return str(value)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """openpyxl warns of every feature that it skips, and meets a damaged file with many kinds of error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SpreadsheetError:
        raise
    except Exception as error:
        state = "is not a readable xlsx workbook (damaged, or locked by a password?)"
        raise SpreadsheetError(f"{path.name} {state if path.stat().st_size else 'is empty'}.") from error

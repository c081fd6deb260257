"""Writing predictions.csv and report.html."""

import csv
import io
import re
from html import escape
from pathlib import Path

from llp._utils.files import atomically
from llp._utils.page import page
from llp.exceptions import SpreadsheetError
from llp.spreadsheet.labeling import Labeling
from llp.spreadsheet.report import page_body
from llp.spreadsheet.sheet import fold
from llp.spreadsheet.table import ADDED_COLUMNS

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"\s*[-+]\s?[$€£¥]?[.,]?\d[\d.,\s'’]*(?:[eE][-+]?\d+)?\s?[%$€£¥]?\s*")


def output_paths(file: Path, folder: Path) -> list[Path]:
    """Where the two files go; an error if that would replace the input or a folder."""
    paths = [folder / "predictions.csv", folder / "report.html"]
    for path in paths:
        if path.is_dir():
            raise SpreadsheetError(f"{path} is a folder. Choose another --out.")
        if path.exists() and file.exists() and path.samefile(file):
            raise SpreadsheetError(f"{path} is the input, and would be overwritten. Choose another --out.")
    return paths


def save(result: Labeling, folder: str | Path) -> list[Path]:
    """Write both files, or leave both as they were."""
    sheet = result.table.sheet
    paths = output_paths(sheet.path, Path(folder).expanduser())
    title = f"Labeling {sheet.name(sheet.target)} in {sheet.path.name}"
    text = _predictions(result)
    with atomically(paths[0]) as predictions, atomically(paths[1]) as report:
        # Excel takes a file for UTF-8 only if it starts with a byte order mark.
        predictions.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")
        page(report, title, f"<h1>{escape(title)}</h1>{page_body(result)}")
    return paths


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def _predictions(result: Labeling) -> str:
    sheet, classes = result.table.sheet, result.table.classes
    taken = set(map(fold, sheet.header))
    suffix, run = "", 1
    while any(name + suffix in taken for name in ADDED_COLUMNS):
        run += 1
        suffix = f"_{run}"
    writer = csv.writer(text := io.StringIO())
    writer.writerow([*map(as_text, sheet.header), *(name + suffix for name in ADDED_COLUMNS)])
    for cells, code, confidence in zip(
        sheet.cells.to_numpy(), result.predicted, result.confidence, strict=True
    ):
        writer.writerow([*map(as_text, cells), as_text(classes[code]), f"{confidence:.3f}"])
    return text.getvalue()

"""A sheet as a learning problem: classes from the target column, and features from the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from llp._utils.types import Array, Matrix
from llp.exceptions import SpreadsheetError
from llp.spreadsheet.columns import CATEGORY, DATE, LEFT_OUT, NUMBER, TARGET, Column, examine
from llp.spreadsheet.features import Features
from llp.spreadsheet.sheet import MAX_CLASSES, Sheet, fold

ADDED_COLUMNS = ("predicted", "confidence")


@dataclass(frozen=True)
class Table:
    """`y` indexes `classes`, and is -1 where the target cell is empty. `columns` are in the sheet's order.

    `features` made `X` from them, and can do the same for another sheet.
    """

    sheet: Sheet
    columns: list[Column]
    classes: list[str]
    X: Matrix
    y: Array
    features: Features | None = None


def interpret(
    sheet: Sheet,
    *,
    ignore: Sequence[str] = (),
    numeric: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: str | None = None,
    date_order: str | None = None,
    text_model: str | Path | bool | None = None,
    verbose: bool = False,
) -> Table:
    """Read every column. `decimal` ("." or ",") and `date_order` ("dmy" or "mdy") settle ambiguous ones.

    `text_model` is a pretrained encoder for text columns: a name, a folder, or True for the default.
    """
    chosen: dict[int, str] = {}
    for kind, names in ((NUMBER, numeric), (CATEGORY, categorical), (LEFT_OUT, ignore)):
        for name in [names] if isinstance(names, str) else names:
            chosen.update(dict.fromkeys(sheet.find(name), kind))
    if sheet.target in chosen:
        raise SpreadsheetError(
            f"{sheet.name(sheet.target)!r} is the target; it cannot be ignored or be a feature."
        )
    classes, y = _labels(sheet)
    is_rerun = set(ADDED_COLUMNS) <= set(sheet.header)

    def column(position: int) -> Column:
        name = sheet.name(position)
        if position == sheet.target:
            return Column(name, TARGET, f"{np.sum(y >= 0):,} labels in {len(classes)} classes")
        if chosen.get(position) == LEFT_OUT:
            return Column(name, LEFT_OUT, "as you asked")
        if is_rerun and position not in chosen and name.rstrip("_0123456789") in ADDED_COLUMNS:
            return Column(name, LEFT_OUT, "the result of an earlier run")
        return examine(name, sheet.cells[position], chosen.get(position))

    columns = [column(position) for position in sheet.cells]
    usual_mark = "." if sheet.separator in (",", None) else None
    _settle([c for c in columns if c.kind == NUMBER], sheet, decimal, usual_mark, "--decimal")
    _settle([c for c in columns if c.kind == DATE], sheet, date_order, None, "--date-order")
    features = Features(text_model, verbose=verbose).fit(columns)
    if not features.columns:
        reasons = "; ".join([f"{c.name!r}: {c.remark}" for c in columns if c.kind != TARGET][:5])
        raise SpreadsheetError(f"{sheet.path.name} has no column to learn from ({reasons}).")
    return Table(sheet, columns, classes, features.transform(columns), y, features)


def _labels(sheet: Sheet) -> tuple[list[str], Array]:
    """Each class in its commonest spelling, and the rows' classes. Only an empty cell means no label."""
    typed, name = sheet.cells[sheet.target].map(str.strip), sheet.name(sheet.target)
    folded = typed.map(fold)
    y, keys = pd.factorize(folded.where(folded != ""), sort=True)
    if len(keys) == 0:
        raise SpreadsheetError(f"Column {name!r} has no labels. Fill it in for a few rows of each class.")
    if len(keys) > MAX_CLASSES:
        raise SpreadsheetError(f"Column {name!r} has {len(keys):,} classes; the limit is {MAX_CLASSES}.")
    classes = [typed[y == code].value_counts(sort=False).idxmax() for code in range(len(keys))]
    if len(classes) == 1:
        raise SpreadsheetError(
            f"Column {name!r} has only one class, {classes[0]!r}. Label rows of another too."
        )
    return classes, y


def _settle(columns: list[Column], sheet: Sheet, given: str | None, usual: str | None, option: str) -> None:
    """Give each column one reading: its only one, the user's, or the one that the other columns show."""
    shown = {column.readings.columns[0] for column in columns if column.readings.shape[1] == 1}
    choice = given or (shown.pop() if len(shown) == 1 else usual)
    for column in columns:
        readings = column.readings
        if readings.shape[1] > 1 and choice in readings:
            readings = readings[[choice]]
        elif readings.shape[1] > 1:
            first, second = (readings[name] for name in readings)
            # A factor common to all rows, as between 1.234 and 1234, is lost in scaling anyway.
            if not any(
                np.allclose(first * factor, second, 1e-12, 0, equal_nan=True) for factor in (1, 1e3, 1e-3)
            ):
                row, text = (first != second).idxmax()
                options = " or ".join(f"{option} {name}" for name in readings)
                raise SpreadsheetError(
                    f"Column {column.name!r} is ambiguous: {text!r} in row {row} reads two ways. Pass {options}"
                )
        column.values = readings.iloc[:, 0].droplevel(1).reindex(sheet.cells.index)
        if n_missing := column.values.isna().sum():
            column.remark = f"{n_missing:,} missing, filled with the median and marked"

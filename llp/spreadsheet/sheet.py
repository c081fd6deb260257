"""A spreadsheet as text, and the limits on its size."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from llp.exceptions import SpreadsheetError

MAX_BYTES = 500_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_CLASSES = 100

_MAX_NAMED = 15  # columns in an error, which should stay one line


@dataclass(frozen=True)
class Sheet:
    """`cells` holds the text as typed. Its index is each row's number in a spreadsheet program."""

    path: Path
    header: list[str]
    cells: pd.DataFrame
    target: int
    separator: str | None  # None for a workbook
    notes: list[str] = field(default_factory=list)

    def name(self, column: int) -> str:
        return self.header[column].strip() or f"column {column + 1}"

    def find(self, name: str) -> list[int]:
        """The columns of this name; an error if there are none."""
        names = [self.name(column) for column in range(len(self.header))]
        if found := matches(names, name):
            return found
        raise no_such_column(self.path, name, names)


def fold(text: str) -> str:
    """The same string for texts that differ only in case, outer spaces or Unicode composition."""
    return unicodedata.normalize("NFC", text.strip().strip("\u200b\ufeff").casefold())


def matches(names: list[str], name: str) -> list[int]:
    """Where `name` stands: exactly or, failing that, apart from case, spaces, hyphens and underscores."""

    def loose(text: str) -> str:
        return "".join(fold(text).replace("_", " ").replace("-", " ").strip('"').split())

    exact = [column for column, other in enumerate(names) if other == name]
    return exact or [column for column, other in enumerate(names) if loose(other) == loose(name) != ""]


def no_such_column(path: Path, name: str, names: list[str]) -> SpreadsheetError:
    shown = ", ".join(repr(other[:40]) for other in names[:_MAX_NAMED])
    if len(names) > _MAX_NAMED:
        shown += ", ..."
    return SpreadsheetError(f"{path.name} has no column {name!r}. Its columns are {shown}.")


def check_limit(path: Path, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise SpreadsheetError(f"{path.name} has more than {limit:,} {what}, which is the limit.")

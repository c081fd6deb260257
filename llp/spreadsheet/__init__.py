"""From a spreadsheet with a few labels to predictions and a report: the steps of notebook 08.

`read_sheet`, `merge_answers`, `interpret`, `label` and `save_all` run in that order.
docs/your-data.md gives their rules.
"""

from llp._utils.paths import DATA
from llp.spreadsheet import report
from llp.spreadsheet.answers import merge_answers
from llp.spreadsheet.errors import as_settings, explain_errors
from llp.spreadsheet.labeling import label
from llp.spreadsheet.reading import read_sheet
from llp.spreadsheet.saving import check_outputs, save, save_all
from llp.spreadsheet.table import interpret

EXAMPLE = DATA / "example.csv"

__all__ = [
    "EXAMPLE",
    "as_settings",
    "check_outputs",
    "explain_errors",
    "interpret",
    "label",
    "merge_answers",
    "read_sheet",
    "report",
    "save",
    "save_all",
]

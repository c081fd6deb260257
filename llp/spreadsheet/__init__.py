"""From a spreadsheet with a few labels to predictions and a report: the steps of notebook 08.

`read_sheet`, `interpret`, `label` and `save` run in that order. docs/your-data.md gives their rules.
"""

from llp._utils.paths import DATA
from llp.spreadsheet import report
from llp.spreadsheet.labeling import label
from llp.spreadsheet.reading import read_sheet
from llp.spreadsheet.saving import save
from llp.spreadsheet.table import interpret

EXAMPLE = DATA / "example.csv"

__all__ = ["EXAMPLE", "interpret", "label", "read_sheet", "report", "save"]

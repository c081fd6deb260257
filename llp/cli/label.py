"""`llp label`: run notebook 08 on the user's file."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from llp._utils.paths import NOTEBOOKS
from llp.cli import CommandError
from llp.cli.execute import NotebookError, execute, writable_folder

_NOTEBOOK = NOTEBOOKS / "08_your_own_data.ipynb"
_EXPLAINED = ("SpreadsheetError", "TextModelError")  # their messages are written for the user


def label(file: Path, out: Path, **options: Any) -> int:
    """The notebook writes the results. It runs in a scratch folder, so that a failure leaves nothing in `out`."""
    file, out = file.expanduser(), out.expanduser()
    if not file.exists():
        raise CommandError(f"{file} does not exist.")
    is_new = not out.exists()
    writable_folder(out)
    parameters = {name.upper(): value for name, value in options.items()}
    parameters |= {"FILE": str(file.absolute()), "SAVE_TO": str(out.absolute()), "PROGRESS": True}
    if isinstance(model := options.get("text_model"), str) and model and Path(model).expanduser().is_dir():
        parameters["TEXT_MODEL"] = str(Path(model).expanduser().absolute())
    with TemporaryDirectory() as scratch:
        executed = Path(scratch) / _NOTEBOOK.name
        try:
            notebook = execute(_NOTEBOOK, executed, parameters)
        except NotebookError as error:
            if is_new and not any(out.iterdir()):
                out.rmdir()
            raise CommandError(error.message if error.kind in _EXPLAINED else str(error)) from error
        if out.resolve() != NOTEBOOKS:
            shutil.copy(executed, out)
    for cell in notebook.cells:
        if "summary" in cell.metadata.get("tags", []):
            print("".join(output.get("text", "") for output in cell.outputs), end="")
    return 0

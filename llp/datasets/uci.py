"""The six tables of section 4.2, which ship with the package. data/README.md gives their sources."""

import numpy as np
import pandas as pd

from llp._utils.paths import DATA
from llp._utils.types import Array

UCI_TABLES = ("heart", "satimage", "segment", "vowel", "waveform", "yeast")


def load_uci(name: str) -> tuple[Array, Array]:
    """Features (N, d) and classes (N,), numbered 0 to C - 1, of one of `UCI_TABLES`."""
    if str(name).lower() not in UCI_TABLES:
        raise ValueError(f"Unknown table {name!r}; choose from {', '.join(UCI_TABLES)}.")
    table = pd.read_csv(DATA / "uci" / f"{name.lower()}.csv.gz")
    y = np.unique(table.pop("class"), return_inverse=True)[1]
    return np.array(table, dtype=float, order="C"), y

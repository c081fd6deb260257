"""Reading a target in which some rows have no label."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from llp._utils.types import Array


def split_labels(y: ArrayLike | None, unlabeled: Any) -> tuple[Array, Array]:
    """A mask of the labeled rows, and their labels in the labels' own type.

    None, NaN, pandas' NA and the marker `unlabeled` mean no label. So does the marker's text ("-1"),
    because that is what NumPy and CSV readers make of it among strings.
    """
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    # A list goes through `object`, or NumPy would turn a NaN among strings into "nan".
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if values.ndim != 1:
        values = column_or_1d(values, warn=True)
    if pd.api.types.is_extension_array_dtype(y):
        values = np.asarray(pd.Series(y).astype(object))  # keeps integers whole beside a missing value
    labeled = ~pd.isna(values)
    if not pd.isna(unlabeled):
        present = values[labeled].astype(object)
        labeled[labeled] = (present != unlabeled) & (present != str(unlabeled))
    labels = values[labeled]
    if labels.dtype == object and len(labels):
        kind = pd.api.types.infer_dtype(labels)
        if kind in ("integer", "floating", "mixed-integer-float", "boolean"):
            labels = np.array(labels.tolist())
        elif kind != "string":
            types = ", ".join(sorted({type(label).__name__ for label in labels}))
            raise ValueError(f"Unknown label type: y holds {types}. Labels must be all text or all numbers.")
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == np.round(labels))).all():
        raise ValueError("Unknown label type: y is continuous or infinite, and a classifier needs classes.")
    return labeled, labels


def encode_labels(y: ArrayLike, unlabeled: Any) -> tuple[Array, Array]:
    """The sorted classes, and Y: (N, C), one-hot on the labeled rows and zero on the others."""
    labeled, labels = split_labels(y, unlabeled)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) == 0:
        raise ValueError(f"y has no labeled row: every value is missing or {unlabeled!r} (`unlabeled`).")
    if len(classes) == 1:
        hint = ""
        if isinstance(unlabeled, Real | str) and not labeled.all():
            hint = f" {unlabeled!r} marks unlabeled rows; if it is a class, pass unlabeled=None."
        raise ValueError(f"y has labels of only one class ({classes.tolist()[0]!r}); two are needed.{hint}")
    Y = np.zeros((len(labeled), len(classes)))
    Y[np.flatnonzero(labeled), codes] = 1
    return classes, Y

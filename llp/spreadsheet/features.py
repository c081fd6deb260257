"""Columns to a matrix of numbers."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from llp._utils.linalg import dense
from llp._utils.types import Matrix
from llp.exceptions import SpreadsheetError
from llp.spreadsheet.columns import CATEGORY, LEFT_OUT, MAX_CATEGORIES, TEXT, Column
from llp.spreadsheet.sheet import MAX_CELLS, fold

_MAX_WORDS, _N_TOPICS = 20_000, 10
_MAX_ENTRIES = 5 * MAX_CELLS


def encode(columns: list[Column]) -> Matrix | None:
    """The features, or None if no column gives any. The order of the columns does not matter."""
    used = sorted((c for c in columns if c.values is not None), key=lambda column: fold(column.name))
    blocks = [(column, block) for column in used if (block := _encode(column)) is not None]
    if not blocks:
        return None
    if all(column.kind == TEXT for column, _ in blocks):
        return sparse.hstack([block for _, block in blocks], format="csr")
    # Beside other columns, thousands of words would drown them.
    parts = [_topics(block) if column.kind == TEXT else block for column, block in blocks]
    n_rows, n_features = parts[0].shape[0], sum(part.shape[1] for part in parts)
    if n_rows * n_features > _MAX_ENTRIES:
        raise SpreadsheetError(
            f"With a feature for each category there are {n_rows:,} rows of {n_features:,} features; the limit "
            f"is {_MAX_ENTRIES:,} values. Pass --ignore for columns with many categories."
        )
    return np.hstack([dense(part) for part in parts])


def _encode(column: Column) -> Matrix | None:
    values = pd.DataFrame({"value": column.values})
    if column.kind == CATEGORY:
        return OneHotEncoder(drop="if_binary", max_categories=MAX_CATEGORIES).fit_transform(values)
    if column.kind != TEXT:
        return SimpleImputer(strategy="median", add_indicator=True).fit_transform(values)
    try:
        return TfidfVectorizer(min_df=2, max_features=_MAX_WORDS, sublinear_tf=True).fit_transform(
            values.value
        )
    except ValueError:
        column.kind, column.remark = LEFT_OUT, "text in which no word repeats"
        return None


def _topics(words: Matrix) -> Matrix:
    if min(words.shape) <= _N_TOPICS:
        return words
    return TruncatedSVD(_N_TOPICS, random_state=0).fit_transform(words)

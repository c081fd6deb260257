"""Fitting the model to a table, and what follows from the fit."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from llp import LogisticLabelPropagationCV, OneClassWarning, UnreachedRowsWarning
from llp._utils.types import Array
from llp.spreadsheet.table import Table

_N_SUGGESTED = 10
_QUICK = 30_000  # values; a smaller table is done before a progress bar could help


@dataclass(frozen=True)
class Labeling:
    """`predicted` keeps the given labels, and `confidence` is the model's probability of that class."""

    table: Table
    model: LogisticLabelPropagationCV
    predicted: Array
    confidence: Array
    notes: list[str]

    def worth_labeling(self) -> Array:
        """The positions of the unlabeled rows whose labels would teach the most."""
        rows = np.flatnonzero(self.table.y < 0)
        return rows[self.model.rows_to_label(self.table.X[rows], _N_SUGGESTED)] if len(rows) else rows

    def held_out(self) -> pd.DataFrame:
        """For each tested label, by position: the class given, the one found without it, and their probabilities."""
        P, rows = self.model.cv_proba_, np.flatnonzero(self.table.y >= 0)
        given = self.table.y[rows]
        columns = {
            "given": given,
            "found": P.argmax(axis=1),
            "p_given": P[range(len(P)), given],
            "p_found": P.max(axis=1),
        }
        return pd.DataFrame(columns, rows).dropna()

    def suspects(self) -> pd.DataFrame:
        """The held-out labels to which the model prefers another class by three to one, the surest first."""
        return (
            self.held_out()
            .query("p_found >= 0.5 and p_found >= 3 * p_given")
            .sort_values("p_given", kind="stable")
        )


def label(table: Table, *, verbose: bool = False) -> Labeling:
    """Fit `LogisticLabelPropagationCV` and predict every row."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = LogisticLabelPropagationCV(verbose=verbose and table.X.size > _QUICK).fit(table.X, table.y)
    predicted = model.transduction_
    confidence = model.predict_proba(table.X)[np.arange(len(predicted)), predicted]

    notes = [*table.sheet.notes]
    notes += [f"Column {c.name!r} ({c.kind}): {c.remark}." for c in table.columns if c.surprising]
    meanings = {
        UnreachedRowsWarning: "Some groups of similar rows hold no label at all, so their classes are less sure.",
        OneClassWarning: "Every unlabeled row got the same class. If that is unlikely, label more of the others.",
    }
    notes += [meanings[warning.category] for warning in caught if warning.category in meanings]
    counts = np.bincount(table.y[table.y >= 0])
    lone = [repr(name) for name, count in zip(table.classes, counts, strict=True) if count == 1]
    if lone:
        notes.append(
            f"These classes have one label each, and cannot be tested: {', '.join(lone)}. Are any misspelt?"
        )
    return Labeling(table, model, predicted, confidence, notes)

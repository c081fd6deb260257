"""Fitting the model to a table, and what follows from the fit."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from llp import BaselineWarning, LogisticLabelPropagationCV, OneClassWarning, UnreachedRowsWarning
from llp._utils.types import Array
from llp.spreadsheet.columns import TEXT
from llp.spreadsheet.table import Table
from llp.text import DEFAULT_MODEL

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


def label(table: Table, *, class_weight: str | None = None, verbose: bool = False) -> Labeling:
    """Fit `LogisticLabelPropagationCV` and predict every row. "balanced" finds more of a rare class."""
    model = LogisticLabelPropagationCV(
        class_weight=class_weight,
        text_features=table.features.text_features if table.features else "auto",
        verbose=verbose and table.X.size > _QUICK,
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.fit(table.X, table.y)
    predicted = model.transduction_
    confidence = model.predict_proba(table.X)[np.arange(len(predicted)), predicted]

    notes = [*table.sheet.notes]
    notes += [f"Column {c.name!r} ({c.kind}): {c.remark}." for c in table.columns if c.surprising]
    meanings = {
        BaselineWarning: _no_better(model),
        UnreachedRowsWarning: "Some groups of similar rows hold no label at all, so their classes are less sure.",
        OneClassWarning: "Every unlabeled row got the same class. If that is unlikely, label more of the others.",
    }
    notes += [meanings[warning.category] for warning in caught if warning.category in meanings]
    return Labeling(table, model, predicted, confidence, notes + _about_text(table))


def _no_better(model: LogisticLabelPropagationCV) -> str:
    advice = "Label more rows, or add columns that tell the classes apart."
    if model.class_weight:
        return f"Warning: averaged over the classes, the model finds no more than guessing would. {advice}"
    return (
        f"Warning: the model does no better than always answering the commonest class. {advice} "
        "To find more of a rare class, pass --class-weight balanced."
    )


def _about_text(table: Table) -> list[str]:
    names = ", ".join(repr(column.name) for column in table.columns if column.kind == TEXT)
    model = table.features.text_model if table.features else None
    if not names:
        return ["No column was read as text, so the text model was not used."] if model else []
    if not model:
        return [
            f"The text in {names} was used by its words. With few labels, --text-model is often much more "
            "accurate; its default model is for English."
        ]
    languages = ", which knows English only" if model == DEFAULT_MODEL else ""
    return [f"The text in {names} was encoded by {model}{languages}."]

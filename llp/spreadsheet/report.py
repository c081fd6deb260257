"""The parts of the report, as HTML. All of the user's text is escaped, and none is drawn into a picture."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from itertools import cycle

import numpy as np
from IPython.display import HTML
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix

from llp._utils.types import Array
from llp.estimators.cv.averaging import MIN_TESTED
from llp.spreadsheet.labeling import Labeling
from llp.spreadsheet.table import Table

_COLORS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933", "#222222")
_MARKERS = (("o", "●"), ("^", "▲"), ("s", "■"), ("D", "◆"), ("v", "▼"), ("<", "◀"), (">", "▶"))
_MAX_POINTS, _MAX_LISTED, _MAX_SHOWN_COLUMNS, _MAX_CELL = 5000, 20, 8, 80


def summary(result: Labeling) -> list[str]:
    """The outcome in a few sentences of plain text."""
    model, y = result.model, result.table.y
    lines = [f"{len(y):,} rows: {np.sum(y >= 0):,} had labels, and {np.sum(y < 0):,} were predicted."]
    if np.isnan(model.cv_score_):
        lines.append(_why_no_estimate(result))
    else:
        (low, high), (base_low, base_high) = model.cv_interval_, model.supervised_interval_
        lines.append(f"Estimated accuracy: {model.cv_score_:.0%} (95% interval {low:.0%} to {high:.0%}).")
        lines.append(
            f"Supervised baseline, without the graph: {model.supervised_score_:.0%} ({base_low:.0%} to {base_high:.0%})."
        )
        lines.append(f"Always answering the commonest class: {model.baseline_score_:.0%}.")
        lines.append(_recalls(result))
    return lines + result.notes


def _why_no_estimate(result: Labeling) -> str:
    untested = _names(result, np.flatnonzero(np.isnan(result.model.class_recall_)))
    text = f"There are too few labels to estimate the accuracy. That takes {MIN_TESTED}, and two different rows of every class."
    if untested:
        text += f" These classes cannot be tested: {_some(list(map(repr, untested)))}. Label more of them, or mend any that are misspelt."
    return text


def _recalls(result: Labeling) -> str:
    recall = result.model.class_recall_
    shares = [f"{result.table.classes[code]} {recall[code]:.0%}" for code in recall.argsort(kind="stable")]
    mean = f" Their mean is {recall.mean():.0%}." if result.model.class_weight else ""
    return f"Share found of each class (recall), lowest first: {_some(shares)}.{mean}"


def _some(items: list[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(items[:_MAX_LISTED]) + more


def _can_compare_labels(result: Labeling) -> bool:
    """One class that cannot be tested rules out an estimate, but not a look at the others."""
    tested = result.held_out()
    return len(tested) >= MIN_TESTED and tested.given.nunique() > 1


def accuracy(result: Labeling) -> HTML:
    method = (
        "Each label was hidden in turn with a fifth of the others, and predicted from the rest. The estimate "
        "holds for the other rows only if the labeled ones are typical of them."
    )
    return _part(*map(_p, summary(result)), "" if np.isnan(result.model.cv_score_) else _p(method))


def columns(table: Table) -> HTML:
    return _part(_table(["Column", "Used as", "Remark"], [(c.name, c.kind, c.remark) for c in table.columns]))


def confusion(result: Labeling) -> HTML:
    if not _can_compare_labels(result):
        return _part(_p("There are too few labels for a confusion matrix."))
    tested, classes = result.held_out(), result.table.classes
    counts = confusion_matrix(tested.given, tested.found, labels=range(len(classes)))
    shades = np.c_[np.zeros(len(classes)), counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)]
    recalls = ["not tested" if np.isnan(share) else f"{share:.0%}" for share in result.model.class_recall_]
    rows = [(name, *row, recall) for name, row, recall in zip(classes, counts, recalls, strict=True)]
    return _part(
        _p(
            "Rows are the labels that you gave. Columns are what the model predicted when that label was hidden."
        ),
        _table(["given ↓ predicted →", *classes, "Recall"], rows, np.pad(shades, ((0, 0), (0, 1)))),
    )


def row_map(result: Labeling) -> HTML:
    y = result.table.y
    shown = np.sort(np.random.RandomState(0).permutation(len(y))[:_MAX_POINTS])
    embedded = result.model.embed(result.table.X[shown])
    embedded = np.pad(embedded, ((0, 0), (0, 1)))  # one feature gets a plane too
    with np.errstate(invalid="ignore"):
        u, v = PCA(2, random_state=0).fit_transform(embedded).T
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    ax, legend = figure.subplots(), []
    styles = zip(result.table.classes, cycle(_COLORS), cycle(_MARKERS))
    for code, (name, color, (marker, glyph)) in enumerate(styles):
        given, guessed = y[shown] == code, (result.predicted[shown] == code) & (y[shown] < 0)
        ax.scatter(u[guessed], v[guessed], 14, color, marker=marker, alpha=0.45, linewidths=0)
        ax.scatter(u[given], v[given], 42, color, marker=marker, edgecolors="black", linewidths=0.7, zorder=3)
        legend.append(f'<span style="color:{color}">{glyph}</span>&nbsp;{escape(name)}')
    ax.set(xlabel="First principal component", ylabel="Second principal component")
    figure.savefig(picture := io.BytesIO(), dpi=100)
    sample = f" A random {_MAX_POINTS:,} rows are shown." if len(y) > _MAX_POINTS else ""
    return _part(
        f'<img alt="A map of the rows" src="data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}">',
        f"<p>{' &emsp; '.join(legend)}</p>",
        _p(
            f"Outlined marks are your labels; faint ones are predictions. A flat map loses detail, so classes that overlap here may still be apart.{sample}"
        ),
    )


def worth_labeling(result: Labeling) -> HTML:
    if not len(rows := result.worth_labeling()):
        return _part(_p("Every row has a label."))
    return _part(
        _p(
            "Each of these stands for a group of rows about which the model is unsure. Label them and run again."
        ),
        _listing(
            result.table,
            rows,
            Predicted=_names(result, result.predicted[rows]),
            Confidence=_percent(result.confidence[rows]),
        ),
    )


def suspects(result: Labeling) -> HTML:
    if not _can_compare_labels(result):
        return _part(_p("There are too few labels to check them against each other."))
    if (found := result.suspects()).empty:
        return _part(_p("None: no label is strongly contradicted by the others."))
    listed = found.head(_MAX_LISTED)
    more = f" These are the surest {len(listed)} of {len(found):,}." if len(found) > len(listed) else ""
    return _part(
        _p(
            f"With its label hidden, each of these rows looked like another class. The model can be wrong too.{more}"
        ),
        _listing(
            result.table,
            listed.index.to_numpy(),
            Given=_names(result, listed.given),
            Suggested=_names(result, listed.found),
            Confidence=_percent(listed.p_found),
        ),
    )


def page_body(result: Labeling) -> str:
    """All parts under their headings."""
    parts = {
        "Accuracy": accuracy(result),
        "How each column was used": columns(result.table),
        "Confusion matrix": confusion(result),
        "Map of the rows": row_map(result),
        "Rows most worth labeling next": worth_labeling(result),
        "Given labels that look wrong": suspects(result),
    }
    return "".join(f"<h2>{heading}</h2>{part.data}" for heading, part in parts.items())


def _listing(table: Table, rows: Array, **findings: list[str]) -> str:
    """Rows by their number in the sheet, with the findings and then their first cells."""
    sheet = table.sheet
    shown = [column for column in sheet.cells if column != sheet.target][:_MAX_SHOWN_COLUMNS]
    cells = sheet.cells.iloc[rows][shown].map(_shorten)
    lines = zip(cells.index, *findings.values(), *(cells[column] for column in shown), strict=True)
    return _table(["Row", *findings, *map(sheet.name, shown)], list(lines))


def _shorten(text: str) -> str:
    return text[:_MAX_CELL] + "…" if len(text) > _MAX_CELL else text


def _names(result: Labeling, codes: Iterable[int]) -> list[str]:
    return [result.table.classes[code] for code in codes]


def _percent(values: Iterable[float]) -> list[str]:
    return [f"{value:.0%}" for value in values]


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], shades: Array | None = None) -> str:
    def cell(i: int, j: int) -> str:
        shade = 0 if shades is None else shades[i, j]
        style = f' style="background:rgba(86,180,233,{shade:.2f})"' if shade else ""
        return f"<td{style}>{escape(str(rows[i][j]))}</td>"

    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    lines = [f"<tr>{head}</tr>"]
    for i in range(len(rows)):
        cells = "".join(cell(i, j) for j in range(len(header)))
        lines.append(f"<tr>{cells}</tr>")
    return f"<table>{''.join(lines)}</table>"


def _p(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _part(*pieces: str) -> HTML:
    """The classes stop Jupyter from setting $x$ as a formula."""
    return HTML(f'<div class="tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>')

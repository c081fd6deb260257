"""An interactive picture of the four methods on small data in the plane."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_blobs, make_circles, make_moons

from llp import (
    HarmonicLabelPropagation,
    KernelLogisticLabelPropagation,
    LogisticGRF,
    LogisticLabelPropagation,
    OneClassWarning,
    UnreachedRowsWarning,
)
from llp._utils.linalg import one_blas_thread
from llp._utils.types import Array
from llp.baselines import SupervisedLogistic
from llp.datasets import hide_labels, make_toy
from llp.experiments.plots.plane import draw_boundary, draw_graph, draw_points
from llp.graph import knn_graph, unreached_rows

DATA: dict[str, Callable[[], tuple[Array, Array]]] = {
    "moons": lambda: make_moons(200, noise=0.06, random_state=0),
    "rings": lambda: make_circles(200, noise=0.06, factor=0.4, random_state=0),
    "cloud and curve": make_toy,
    "overlapping blobs": lambda: make_blobs(200, centers=[(-1.2, 0), (1.2, 0)], random_state=0),
}
METHODS: dict[str, Callable[[], Any]] = {
    "Kernel LLP": KernelLogisticLabelPropagation,
    "LLP": LogisticLabelPropagation,
    "Label propagation": HarmonicLabelPropagation,
    "Logistic GRF, linear": LogisticGRF,
    "Logistic GRF, RBF": lambda: LogisticGRF("rbf", gamma=4, alpha=0.01, smoothness=0.03),
    "Logistic regression": SupervisedLogistic,
}
ETAS = (0, 0.1, 1, "auto", 10, 100)


def picture(
    data: str = "moons", labels: int = 2, neighbors: int = 7, eta: Any = "auto", method: str = "Kernel LLP"
) -> Figure:
    """One fit on a k-nearest-neighbour graph: its edges, the boundary, and the errors."""
    X, truth = DATA[data]()
    y, S, model = hide_labels(truth, per_class=labels), knn_graph(X, neighbors), METHODS[method]()
    chosen = {"eta": eta, "n_neighbors": neighbors}
    model.set_params(**{name: value for name, value in chosen.items() if name in model.get_params()})
    figure = Figure(figsize=(7, 4.4), layout="constrained")
    ax = figure.subplots()
    with one_blas_thread(), warnings.catch_warnings():
        for shown_in_the_picture in (UnreachedRowsWarning, OneClassWarning):
            warnings.simplefilter("ignore", shown_in_the_picture)
        draw_boundary(ax, X, model.fit(X, y, graph=S).predict_proba)
    draw_graph(ax, X, S, width=0.4)
    draw_points(ax, X, y, truth)
    wrong, unreached = np.sum(model.predict(X) != truth), unreached_rows(S, y >= 0).sum()
    title = f"{method} on {data}: {wrong} wrong"
    ax.set_title(f"{title}; no label reaches {unreached} rows" if unreached else title)
    return figure


def playground() -> widgets.Widget:
    """Controls above a picture that follows them."""
    common: dict[str, Any] = {"style": {"description_width": "7em"}}
    slider = common | {"continuous_update": False}
    controls = {
        "data": widgets.Dropdown(options=list(DATA), description="Data", **common),
        "method": widgets.Dropdown(options=list(METHODS), description="Method", **common),
        "labels": widgets.IntSlider(2, min=1, max=20, description="Labels a class", **slider),
        "neighbors": widgets.IntSlider(7, min=1, max=30, description="Neighbours", **slider),
        "eta": widgets.SelectionSlider(options=ETAS, value="auto", description="η", **slider),
    }
    image = widgets.Image(format="png", layout={"max_width": "640px"})

    def redraw(_: object = None) -> None:
        controls["eta"].disabled = "LLP" not in controls["method"].value
        buffer = io.BytesIO()
        picture(**{name: control.value for name, control in controls.items()}).savefig(buffer, dpi=90)
        image.value = buffer.getvalue()

    for control in controls.values():
        control.observe(redraw, "value")
    redraw()
    return widgets.VBox([widgets.Box(list(controls.values()), layout={"flex_flow": "row wrap"}), image])

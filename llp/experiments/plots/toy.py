"""Fig. 3, and how much it depends on which points are labeled."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from llp._utils.types import Array
from llp.experiments.findings.common import accuracies
from llp.experiments.plots.plane import draw_boundary, draw_points, row_of_planes
from llp.experiments.plots.style import color


def boundaries(X: Array, y: Array, truth: Array, models: dict[str, Any]) -> Figure:
    """A panel for each fitted model, with the number of points that it gets wrong."""
    figure, axes = row_of_planes(X, len(models))
    for ax, (name, model) in zip(axes, models.items(), strict=True):
        draw_boundary(ax, X, model.predict_proba)
        draw_points(ax, X, y, truth)
        ax.set_title(f"{name}: {np.sum(model.predict(X) != truth)} wrong")
    return figure


def spread(X: Array, truth: Array, models: dict[str, list[Any]], trials: pd.DataFrame) -> Figure:
    """The boundaries from several draws of the labels, and the distribution of accuracy over all draws."""
    figure, axes = plt.subplots(1, 3, figsize=(11, 3.3))
    accuracy = 100 * accuracies(trials, ["draw"])
    for ax, (name, fitted) in zip(axes, models.items(), strict=False):
        draw_points(ax, X, np.full(len(X), -1), truth)
        for model in fitted:
            draw_boundary(ax, X, model.predict_proba, shade=False, colors=color(name), linewidths=0.6)
        ax.set_title(f"{name}, first {len(fitted)} draws")
        sns.ecdfplot(accuracy[name], ax=axes[2], color=color(name), label=name, linewidth=2)
    axes[2].set(
        xlabel="Accuracy (%)", ylabel="Share of draws at or below", title=f"All {len(accuracy)} draws"
    )
    axes[2].legend()
    return figure

"""GraphLearning's Laplace and Poisson learning on the splits of notebook 07, tuned like the other peers.

Writes data/benchmarks/graph_learning.csv. `make benchmark` installs GraphLearning and runs this.
"""

from functools import partial
from types import SimpleNamespace

import graphlearning as gl
import numpy as np

from llp._utils.paths import DATA
from llp._utils.types import Array
from llp.experiments import few_labels
from llp.experiments.peers import NEIGHBORS, Peer, ScaledRows, evaluate_peers
from llp.experiments.trials import Experiment, Row


def fit(method: str, rows: ScaledRows, y: Array, n_neighbors: int, priors: int) -> SimpleNamespace:
    """`priors` asks it to keep the classes at their labeled shares. Neighbours are exact."""
    labeled = np.flatnonzero(y >= 0)
    neighbors = gl.weightmatrix.knnsearch(rows.X, n_neighbors + 1, method="kdtree")
    W = gl.weightmatrix.knn(None, n_neighbors, knn_data=(neighbors[0], neighbors[1] + 1e-12))
    shares = np.bincount(y[labeled]) / len(labeled) if priors else None
    # The algorithm of the Poisson paper. The default solver never converges on a graph with separate parts.
    options = {"solver": "gradient_descent"} if method == "poisson" else {}
    model = getattr(gl.ssl, method)(W, class_priors=shares, **options)
    return SimpleNamespace(transduction_=model.fit_predict(labeled, y[labeled]))


def trial(dataset: str, repeat: int, fold: int, budget: str) -> list[Row]:
    grid: dict[str, list[float]] = {"n_neighbors": NEIGHBORS, "priors": [0, 1]}
    peers = {
        f"{method.title()} learning": Peer(partial(fit, method), grid, is_graph_method=True)
        for method in ("laplace", "poisson")
    }
    return evaluate_peers(peers, *few_labels.split(dataset, budget, fold, repeat))


if __name__ == "__main__":
    trials = Experiment("graph_learning", trial, few_labels.EXPERIMENT.keys, []).compute(progress=True)
    trials.to_csv(DATA / "benchmarks" / "graph_learning.csv", index=False)

import matplotlib
import numpy as np
import pytest
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from llp.datasets import hide_labels

matplotlib.use("Agg")


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """On arrays this small, further BLAS and OpenMP threads only spin. A test of threads sets its own limit."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def overlapping():
    """Three classes that overlap, so that unpenalised fits have a finite minimum: X, partial labels, truth."""
    X, y = make_blobs(150, centers=1.5 * np.eye(3, 4), cluster_std=1.2, random_state=0)
    return X, hide_labels(y, ratio=0.5), y


@pytest.fixture
def blobs():
    """Two clean blobs, 20 of 100 rows labeled: X, partial labels, truth."""
    X, y = make_blobs(100, centers=[[-3, 0], [3, 0]], cluster_std=0.6, random_state=0)
    return X, hide_labels(y, per_class=10), y

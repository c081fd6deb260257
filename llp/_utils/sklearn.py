"""One spelling for all supported versions of scikit-learn."""

from typing import Any

from sklearn.linear_model import LogisticRegression

_HAS_ALPHA = "alpha" in LogisticRegression().get_params()  # version 1.10 replaces C by alpha = 1 / C


def logistic_regression(C: float, **options: Any) -> LogisticRegression:
    return LogisticRegression(**({"alpha": 1 / C} if _HAS_ALPHA else {"C": C}), **options)

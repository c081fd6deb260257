"""What the notebooks of release 0365486 need, and today's do not. `llp._compat` serves it."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from llp.experiments.claims import Claim
from llp.experiments.studies import few_labels, label_curves
from llp.experiments.trials import Experiment


def claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    rows = [(f"{c.source}: {c.claim}", c.criterion, c.published, c.ours, f"**{c.verdict}**") for c in claims]
    return pd.DataFrame(rows, columns=["Claim", "Criterion", "Published", "Ours", "Verdict"])


def _with_old_name(experiment: Experiment) -> Experiment:
    """scikit-learn's logistic regression was called "Ridge LR", as ours is."""
    trials = []
    for trial in experiment.trials:
        names = ["Ridge LR" if name == "LogisticRegression" else name for name in trial.methods]
        trials.append(replace(trial, methods=dict(zip(names, trial.methods.values(), strict=True))))
    return replace(experiment, trials=trials)


FEW_LABELS, LABEL_CURVES = map(_with_old_name, (few_labels.EXPERIMENT, label_curves.EXPERIMENT))

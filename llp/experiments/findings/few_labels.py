"""`LogisticLabelPropagationCV` against its peers, and the paper's claim about probabilities."""

import numpy as np
import pandas as pd

from llp._utils.paths import DATA
from llp.experiments.few_labels import BUDGETS, OURS, TABLES
from llp.experiments.findings.common import Claim, by_name, count, half_width, verdict, with_interval
from llp.experiments.peers import SEMI_SUPERVISED, SUPERVISED
from llp.experiments.text import percent, signed

_SPLIT = ["budget", "dataset", "repeat", "fold"]


def accuracy(trials: pd.DataFrame, rows: str = "test") -> pd.DataFrame:
    """A row for each split and a column for each method, scored on the "test" or the "unlabeled" rows."""
    if rows == "test":
        return _by_split(trials, trials.n_correct / trials.n_test)
    trials = pd.concat([trials, pd.read_csv(DATA / "benchmarks" / "graph_learning.csv")], ignore_index=True)
    return _by_split(trials, trials.n_unlabeled_correct / trials.n_unlabeled)


def lead(splits: pd.DataFrame) -> pd.DataFrame:
    """Our estimator less each other method, on each split."""
    return splits.drop(columns=OURS).rsub(splits[OURS], axis=0)


def table(trials: pd.DataFrame, rows: str = "test") -> pd.DataFrame:
    """Mean accuracy over the nine tables, and our lead with a 95% interval that takes them as a sample."""
    means, columns = accuracy(trials, rows).groupby(["budget", "dataset"]).mean(), {}
    for budget in BUDGETS:
        columns[budget] = means.loc[budget].mean().map(percent)
        columns[f"Our lead, {budget}"] = lead(means.loc[budget]).apply(with_interval, test_over_train=0)
    order = means.mean().sort_values(ascending=False).index
    return pd.DataFrame(columns).reindex(order).fillna("").rename_axis("Method")


def leads_by_table(trials: pd.DataFrame) -> pd.DataFrame:
    """For each budget and table, the mean lead over each method and the half-width of its 95% interval."""
    groups = lead(accuracy(trials)).groupby(["budget", "dataset"])
    return pd.concat({"mean": groups.mean(), "half": groups.agg(half_width)}, axis=1)


def goals(trials: pd.DataFrame) -> pd.DataFrame:
    """What we set out to reach, and the lead in points that we did."""
    test, unlabeled = (
        lead(accuracy(trials, rows)).groupby(["budget", "dataset"]).mean() for rows in ("test", "unlabeled")
    )
    transductive = [name for name in unlabeled if name not in test]

    def outcome(leads: pd.Series, goal: float) -> str:
        return f"{signed(leads.min())} ({leads.idxmin()}): {'met' if leads.min() >= goal else '**missed**'}"

    columns = {
        budget: {
            "+3 over the best semi-supervised peer, on test rows": outcome(
                test.loc[budget].mean()[list(SEMI_SUPERVISED)], 0.03
            ),
            "+3 over the best of GraphLearning's, on unlabeled rows": outcome(
                unlabeled.loc[budget].mean()[transductive], 0.03
            ),
            "+1 over the best supervised peer": outcome(test.loc[budget].mean()[list(SUPERVISED)], 0.01),
            "At worst −2 against Ridge LR on any table": outcome(test.loc[budget]["Ridge LR"], -0.02),
        }
        for budget in BUDGETS
    }
    return pd.DataFrame(columns).rename_axis("Goal")


def log_loss_table(trials: pd.DataFrame) -> pd.DataFrame:
    """Mean log loss on the unlabeled rows, over both budgets."""
    mean = _by_split(trials, trials.log_loss).groupby("dataset").mean().loc[list(TABLES)].T
    return mean.assign(mean=mean.mean(axis=1)).map("{:.2f}".format).rename_axis("Log loss")


def reliability(trials: pd.DataFrame, method: str, budget: str) -> pd.DataFrame:
    """For ten bins of confidence: the share of rows, their mean confidence and their accuracy. Tables count equally."""
    rows = trials[(trials.method == method) & (trials.budget == budget)]
    sums = np.array(rows.reliability.str.split().tolist(), dtype=float) / rows.n_unlabeled.to_numpy()[:, None]
    share, right, confidence = sums.mean(axis=0).reshape(3, -1)
    bins = pd.DataFrame({"share": share, "confidence": confidence, "accuracy": right}).query("share >= 0.005")
    return bins.assign(confidence=bins.confidence / bins.share, accuracy=bins.accuracy / bins.share)


def claims(trials: pd.DataFrame) -> list[Claim]:
    loss = _by_split(trials, trials.log_loss).groupby(["budget", "dataset"]).mean()
    lower = loss.LLP < loss["Label propagation"]
    return [
        Claim(
            "Section 3.1",
            "LLP estimates class probabilities better than label propagation",
            "its log loss on the unlabeled rows is lower, on nine tables at two budgets of labels",
            "no figures",
            f"lower in {count(lower)}; means: {by_name(loss[['LLP', 'Label propagation']].mean().map('{:.2f}'.format))}",
            verdict(lower),
        )
    ]


def _by_split(trials: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    table = trials.assign(value=values).dropna(subset="value")
    return table.pivot(index=_SPLIT, columns="method", values="value")[table.method.unique()]

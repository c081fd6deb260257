"""An experiment as a table of independent, separately seeded trials."""

import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.utils import gen_batches
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from llp._utils.paths import DATA
from llp.exceptions import OneClassWarning, UnreachedRowsWarning
from llp.experiments.comparison import UNSTABLE_SHARE

Key = dict[str, Any]
Row = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """`trial(**key)` returns rows for one key; the key's columns and `labels` identify a row."""

    name: str
    trial: Callable[..., list[Row]]
    keys: list[Key]
    spot_keys: list[Key]  # a few fast trials; none if the data does not ship with the project
    labels: tuple[str, ...] = ("method",)
    prepare: Callable[[], None] | None = None  # fetches and caches inputs, once, before any trial
    batch_size: int = 1  # consecutive trials that share costly work, and so go to one worker
    unstable_share: float = UNSTABLE_SHARE  # see `llp.experiments.comparison`

    @property
    def index(self) -> list[str]:
        return [*self.keys[0], *self.labels]

    def recorded(self) -> pd.DataFrame:
        """The trials in data/results."""
        return pd.read_csv(DATA / "results" / f"{self.name}.csv")

    def compute(self, keys: Sequence[Key] | None = None, *, progress: bool = False) -> pd.DataFrame:
        """Run the trials for `keys`, or all of them, on joblib's active backend."""
        keys = self.keys if keys is None else keys
        if self.prepare is not None:
            self.prepare()
        batches = [keys[batch] for batch in gen_batches(len(keys), self.batch_size)]
        parallel = Parallel(n_jobs=-1 if len(keys) > 4 else 1, return_as="generator")
        results = parallel(delayed(_run_trials)(self.trial, batch) for batch in batches)
        bar = progress_bar(results, self.name, len(batches), show=progress)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A worker stopped")  # joblib renewed it; no trial is lost
            return pd.DataFrame([row for rows in bar for row in rows])


def grid(**values: Sequence[Any]) -> list[Key]:
    """Every combination, the last name varying fastest."""
    return [dict(zip(values, combination, strict=True)) for combination in product(*values.values())]


def seeded(*key: object) -> np.random.RandomState:
    """A generator that depends on the key alone, so a trial is the same in any order and on any worker."""
    return np.random.RandomState(zlib.crc32("/".join(map(str, key)).encode()))


def progress_bar(items: Any, name: str, total: int, *, show: bool = True) -> Any:
    return tqdm(items, f"  {name}", total, disable=not show, mininterval=2, smoothing=0.02, ncols=80)


def _run_trials(trial: Callable[..., list[Row]], keys: Sequence[Key]) -> list[Row]:
    with threadpool_limits(1), warnings.catch_warnings():
        # Both are expected of some methods under the paper's protocol, and show in the accuracy.
        warnings.simplefilter("ignore", UnreachedRowsWarning)
        warnings.simplefilter("ignore", OneClassWarning)
        return [{**key, **row} for key in keys for row in trial(**key)]

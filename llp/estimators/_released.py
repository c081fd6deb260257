"""What release 0365486 had in `llp.cv.representations` and its pickles name. `llp._compat` serves it there."""

from types import SimpleNamespace
from typing import Any

from llp.estimators.cv import representations
from llp.estimators.cv.representations import MANHATTAN, WHITE_RBF
from llp.estimators.kernel_map import KernelMap

LAPLACIAN = MANHATTAN
_Nystroem = SimpleNamespace


class Representations(representations.Representations):
    """Loads as today's class, with a `KernelMap` for each pickled `_Nystroem`."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "kernels" not in state:
            manhattan, rbf = state.pop("laplacian"), state.pop("rbf")
            state["kernels"] = {
                MANHATTAN: (KernelMap(manhattan.landmarks, "manhattan", 1 / manhattan.width), manhattan.root),
                WHITE_RBF: (KernelMap(rbf.landmarks, "rbf", 1 / rbf.width), rbf.root),
            }
        vars(self).update(state)
        self.__class__ = representations.Representations  # type: ignore[assignment]

"""What release 0365486 offered still works. released/build.py made the files that this reads."""

import gzip
import json
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import sklearn
from sklearn.base import clone

RELEASED = Path(__file__).parent / "released"
NAMES = json.loads((RELEASED / "names.json").read_text())
STORED = pickle.loads(gzip.decompress((RELEASED / "estimators.pickle.gz").read_bytes()))


# Helpers of llp.experiments that the release's docs/api.md calls internal, and that its notebooks never use.
INTERNAL = {"trial", "NEIGHBORHOOD", "WIDTH_OF", "TunedRBFSVM", "evaluate_peers", "standardized"}
INTERNAL_IN = {"llp.experiments.few_labels": {"split", "evaluate"}}


def test_every_import_path_resolves():
    missing = []
    for path, names in NAMES.items():
        module, wanted = import_module(path), set(names.split())
        if path.startswith("llp.experiments."):
            wanted -= INTERNAL | INTERNAL_IN.get(path, set())
        missing += [f"{path}.{name}" for name in wanted if not hasattr(module, name)]
    assert not missing


def test_importing_the_package_is_enough_to_reach_its_old_modules():
    code = "import llp; print(llp.cv.estimator.LogisticLabelPropagationCV is llp.LogisticLabelPropagationCV)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True"


@pytest.mark.skipif(STORED["scikit-learn"] != sklearn.__version__, reason="pickles need their scikit-learn")
@pytest.mark.parametrize("name", STORED["estimators"])
def test_a_pickled_estimator_loads_and_answers_as_it_did(name):
    saved, method, rows, expected = STORED["estimators"][name]
    loaded = pickle.loads(saved)
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(getattr(model, method)(rows), expected, atol=1e-8)
        else:
            np.testing.assert_array_equal(getattr(model, method)(rows), expected)
    assert repr(clone(loaded)) == repr(loaded)
    if hasattr(loaded, "summary"):
        assert f"{loaded.cv_score_:.0%}" in loaded.summary()
        assert len(loaded.rows_to_label(rows, 3)) == 3

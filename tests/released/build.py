"""Record what release 0365486 offered. Run it with that release on the path:

git worktree add /tmp/release 0365486 && PYTHONPATH=/tmp/release python tests/released/build.py
"""

import ast
import gzip
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import sklearn
from scipy import sparse
from sklearn.datasets import make_blobs

import llp
from llp import baselines

HERE, PACKAGE = Path(__file__).parent, Path(llp.__file__).parent


def public_names():
    """For each module without an underscore in its path, the names without one that it defines."""
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = [
            part for part in path.relative_to(PACKAGE.parent).with_suffix("").parts if part != "__init__"
        ]
        if not any(part.startswith("_") for part in parts):
            body = ast.parse(path.read_text(encoding="utf-8")).body
            names = [node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
            targets = [node.targets[0] for node in body if isinstance(node, ast.Assign)]
            targets += [node.target for node in body if isinstance(node, ast.AnnAssign)]
            names += [
                node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)
            ]
            yield ".".join(parts), " ".join(name for name in names if not name.startswith("_"))


def fitted_estimators():
    """Each as (its pickle, the method to call, the rows to pass, the answer)."""
    rng = np.random.RandomState(0)
    X, truth = make_blobs(36, centers=2 * np.eye(3, 4), random_state=0)
    y = np.array(["a", "b", "c", None])[llp.datasets.hide_labels(truth, per_class=4)]
    words = sparse.csr_array((rng.rand(36, 120) < 0.04) + np.eye(3, 120)[truth])
    models = {
        "llp": (llp.LogisticLabelPropagation(), X),
        "kernel": (llp.KernelLogisticLabelPropagation(), X),
        "linear kernel": (llp.KernelLogisticLabelPropagation("linear", n_components=9), X),
        "harmonic": (llp.HarmonicLabelPropagation(), X),
        "grf": (llp.LogisticGRF(), X),
        "rbf grf": (llp.LogisticGRF("rbf"), X),
        "cv": (llp.LogisticLabelPropagationCV(), X),
        "cv on text": (llp.LogisticLabelPropagationCV(), words),
        "cv on wide rows": (llp.LogisticLabelPropagationCV(), np.c_[X, rng.randint(3, size=(36, 200))]),
    }
    models |= {name: (getattr(baselines, name)(), X) for name in baselines.__all__}
    for name, (model, rows) in models.items():
        method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
        new = 1.1 * rows[:12]
        yield name, (pickle.dumps(model.fit(rows, y)), method, new, getattr(model, method)(new))
    descriptors = list(rng.randint(256, size=(4, 30, 8), dtype=np.uint8))
    tree = llp.datasets.VocabularyTree(3, 2).fit(descriptors)
    yield "tree", (pickle.dumps(tree), "words", descriptors[0], tree.words(descriptors[0]))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    (HERE / "names.json").write_text(json.dumps(dict(public_names()), indent=1) + "\n")
    stored = {"scikit-learn": sklearn.__version__, "estimators": dict(fitted_estimators())}
    (HERE / "estimators.pickle.gz").write_bytes(gzip.compress(pickle.dumps(stored), mtime=0))

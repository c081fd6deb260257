"""Released import paths, for the programs, notebooks and pickles that name them.

A path is served only when it is imported, by a module that holds the names of those it moved to.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each released module of llp, and where its names are now. Later entries override earlier ones, and
# "module:old=new" gives one name that has changed.
MOVED = {
    "_kernels": "estimators.kernel_map",
    "curvature": "solver.curvature",
    "cv": "estimators.cv",
    "cv.active": "estimators.cv.active",
    "cv.averaging": "estimators.cv.averaging",
    "cv.candidates": "estimators.cv.candidates",
    "cv.cost": "estimators.cv.cost",
    "cv.estimator": "estimators.cv.estimator",
    "cv.representations": "estimators.cv.representations estimators._released",
    "design": "solver.design",
    "experiments.alternative": "experiments.studies.alternative",
    "experiments.comparison": "experiments.agreement experiments.agreement:compare=agreement experiments.agreement:Comparison=Agreement",
    "experiments.eta": "experiments.studies.eta",
    "experiments.eth80": "experiments.studies.eth80",
    "experiments.eth80_baselines": "experiments.studies.eth80_baselines",
    "experiments.eth80_protocol": "experiments.studies.eth80_protocol",
    "experiments.few_labels": "experiments.studies.few_labels experiments._released:EXPERIMENT=FEW_LABELS",
    "experiments.findings": "",
    "experiments.findings.alternative": "experiments.studies.alternative",
    "experiments.findings.common": "experiments.claims experiments.statistics experiments.text experiments._released",
    "experiments.findings.eta": "experiments.studies.eta",
    "experiments.findings.eth80": "experiments.studies.eth80_baselines experiments.studies.eth80",
    "experiments.findings.few_labels": "experiments.studies.few_labels experiments.studies.few_labels:reliability=confidence_bins experiments._released:goals=goals",
    "experiments.findings.kernels": "experiments.studies.kernels",
    "experiments.findings.starts": "experiments.studies.starts",
    "experiments.findings.toy": "experiments.studies.toy",
    "experiments.findings.uci": "experiments.studies.uci",
    "experiments.kernels": "experiments.studies.kernels",
    "experiments.label_curves": "experiments.studies.label_curves experiments._released:EXPERIMENT=LABEL_CURVES",
    "experiments.plots.alternative": "experiments.studies.alternative",
    "experiments.plots.eta": "experiments.studies.eta",
    "experiments.plots.eth80": "experiments.studies.eth80 experiments.plots.images",
    "experiments.plots.few_labels": "experiments.studies.few_labels experiments.studies.label_curves:curves=curves",
    "experiments.plots.kernels": "experiments.studies.kernels",
    "experiments.plots.starts": "experiments.studies.starts",
    "experiments.plots.toy": "experiments.studies.toy experiments.plots.plane",
    "experiments.plots.uci": "experiments.studies.uci experiments.plots.curves:differences=differences",
    "experiments.starts": "experiments.studies.starts",
    "experiments.toy": "experiments.studies.toy",
    "experiments.uci": "experiments.studies.uci",
    "kernel": "estimators.kernel",
    "lbfgs": "solver.lbfgs",
    "logistic": "estimators.logistic",
    "propagation": "estimators.propagation",
    "random_field": "estimators.random_field",
    "smoothness": "graph.smoothness",
}


class _Importer:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.startswith("llp.") and name.removeprefix("llp.") in MOVED:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Python's usual empty module will do."""

    def exec_module(self, module: ModuleType) -> None:
        for entry in MOVED[module.__name__.removeprefix("llp.")].split():
            path, _, renaming = entry.partition(":")
            names = vars(import_module(f"llp.{path}"))
            if renaming:
                old, new = renaming.split("=")
                setattr(module, old, names[new])
            else:
                vars(module).update({name: names[name] for name in names if not name.startswith("__")})


def released_submodule(name: str) -> ModuleType:
    """`import llp` alone used to be enough for `llp.logistic` and the like."""
    if name not in MOVED:
        raise AttributeError(f"module 'llp' has no attribute {name!r}")
    return import_module(f"llp.{name}")


sys.meta_path.insert(0, _Importer())

"""Imports run one way: from the command line, through experiments and estimators, down to the maths."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import llp

PACKAGE = Path(llp.__file__).parent

# A part may import from the layers before its own, and from nothing beside it.
LAYERS = [
    ["_compat", "exceptions"],
    ["_utils"],
    ["graph", "model_selection"],
    ["objective"],
    ["harmonic", "initialization"],
    ["solver"],
    ["estimators", "datasets", "text"],
    ["baselines", "__init__"],
    ["experiments", "spreadsheet"],
    ["cli"],
    ["__main__"],
]
LEVEL = {}
for level, parts in enumerate(LAYERS):
    LEVEL.update(dict.fromkeys(parts, level))


def imported_names(node, package):
    """Every dotted name imported under `node`, inside functions too, except those for type checkers only."""
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
        children = node.orelse
    for child in children:
        yield from imported_names(child, package)


def part_of(name):
    """The part that serves `llp.x.y`. A name that is not a part comes through the package's `__init__`."""
    first = name.removeprefix("llp.").partition(".")[0]
    return first if first in LEVEL else "__init__"


def test_imports_run_one_way():
    wrong = []
    for path in sorted(PACKAGE.rglob("*.py")):
        relative = path.relative_to(PACKAGE)
        own = relative.parts[0].removesuffix(".py")
        assert own in LEVEL, f"Give llp.{own} a place in LAYERS."
        package = ".".join(["llp", *relative.parent.parts])
        for name in imported_names(ast.parse(path.read_text(encoding="utf-8")), package):
            if (
                name.partition(".")[0] == "llp"
                and part_of(name) != own
                and LEVEL[part_of(name)] >= LEVEL[own]
            ):
                wrong.append(f"{relative} imports {name}")
    assert not wrong

"""Which part of the package may import which, and that a wheel holds all of it."""

import ast
import importlib.util
import tomllib
from pathlib import Path

import pytest
from helpers import ROOT

SOURCES = sorted(path.relative_to(ROOT) for path in (ROOT / "gputensor").rglob("*.py"))
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]

PUBLIC = {
    "__init__",
    "__main__",
    "_array",
    "_operators",
    "_api",
    "_display",
    "_jit",
    "_numpy",
    "_spatial",
    "_user",
    "lib",
    "linalg",
    "fft",
    "random",
}
#: Each part under gputensor/, and the others that it may import. Only one may import wgpu.
MAY_IMPORT = {
    "_core": set(),
    "_graph": {"_core"},
    "_kernels": {"_core", "_graph"},
    "_plan": {"_core", "_graph", "_kernels"},
    "_webgpu": {"_core", "wgpu"},
    "_cpu": {"_core", "_graph"},
    "_engine": {"_core", "_graph", "_kernels", "_plan", "_webgpu", "_cpu"},
    **{part: {"_core", "_graph", "_engine", *PUBLIC} for part in PUBLIC},
    "_interop": PUBLIC,
}
#: The array forwards NumPy's protocols, as it forwards all its methods.
MAY_IMPORT["_array"].add("_interop")


def part_of(module):
    """The row of the table that a dotted name belongs to, "wgpu", or None for any other library."""
    top, *rest = module.split(".")
    if top != "gputensor":
        return top if top == "wgpu" else None
    return rest[0] if rest and rest[0] in MAY_IMPORT else "__init__"


def imported_names(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def forbidden_imports(path, source):
    part = Path(path.parts[1]).stem
    assert part in MAY_IMPORT, f"{path} has no row in the table"
    names = imported_names(source, ".".join(path.parent.parts))
    return [f"{path}: {name}" for name in names if part_of(name) not in {None, part, *MAY_IMPORT[part]}]


def test_imports_follow_the_table():
    assert [fault for path in SOURCES for fault in forbidden_imports(path, (ROOT / path).read_bytes())] == []


@pytest.mark.parametrize(
    "source",
    ["import wgpu.utils", "from .. import _plan", "import gputensor", "def f(): from .._api import x"],
)
def test_the_table_sees_every_form_of_import(source):
    assert forbidden_imports(Path("gputensor/_graph/nodes.py"), source)


def test_pyproject_lists_every_package():
    assert set(SETUPTOOLS["packages"]) == {
        "gputensor.wgsl",
        *(".".join(path.parent.parts) for path in SOURCES),
    }


def test_pyproject_ships_every_template():
    folder = ROOT / "wgsl"
    shipped = {
        path for pattern in SETUPTOOLS["package-data"]["gputensor.wgsl"] for path in folder.glob(pattern)
    }
    assert shipped == {path for path in folder.rglob("*.*") if path.suffix not in (".py", ".pyc")}

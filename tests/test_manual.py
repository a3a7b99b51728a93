"""The manual is whole and current, and the tour runs in a real Jupyter kernel."""

import inspect
import re

import pytest
from helpers import ROOT, script

import gputensor as gt

REFERENCE = ROOT / "docs" / "reference.md"
pytestmark = pytest.mark.once


def text_of(path):
    return path.read_text(encoding="utf-8")


def test_the_reference_is_what_the_docstrings_give():
    is_current = script("docs/make_reference.py").page() == text_of(REFERENCE)
    assert is_current, "docs/reference.md is stale: run `python docs/make_reference.py`"


@pytest.mark.parametrize("module", [gt, gt.linalg, gt.fft, gt.random], ids=lambda module: module.__name__)
def test_the_reference_has_every_public_name_and_every_function_has_a_docstring(module):
    listed = set(re.findall(r"`(gt\.[\w.]+)[`(]", text_of(REFERENCE)))
    prefix = module.__name__.replace("gputensor", "gt")
    names = vars(module).get("__all__", vars(module))
    names = [name for name in names if name[0] != "_" and not inspect.ismodule(getattr(module, name))]
    assert [name for name in names if f"{prefix}.{name}" not in listed] == []
    functions = filter(inspect.isroutine, (getattr(module, name) for name in names))
    assert [function.__name__ for function in functions if not function.__doc__] == []


def test_the_readme_lists_every_page():
    readme = text_of(ROOT / "README.md")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"| [docs/{page.name}]" not in readme] == []


def test_the_tour_runs_and_shows_its_pictures(webgpu):
    import nbclient
    import nbformat

    tour = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    nbformat.validate(tour)
    client = nbclient.NotebookClient(tour, timeout=300, kernel_name="python3")
    client.execute()

    outputs = [output for cell in tour.cells for output in cell.get("outputs", [])]
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for expected in ('alt="heat map"', 'alt="image"', "<svg", "@compute", "GB/s"):
        assert expected in html
    (error,) = [output for output in outputs if output.output_type == "error"]
    assert error.ename == "SyntaxError" and "return x * scale;" in "".join(error.traceback)

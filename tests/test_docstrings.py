"""Every example in a docstring, the README or the docs shows what really happens."""

import doctest
import importlib
import pkgutil
import re

import numpy as np
import pytest
from helpers import ROOT

import gputensor as gt

OTHER_LIBRARIES = r"(import|from) (dask|einops|scipy|sklearn|torch|xarray)"
#: The reference only repeats the docstrings.
PAGES = [ROOT / "README.md", *sorted({*ROOT.glob("docs/*.md")} - {ROOT / "docs/reference.md"})]
NEED_WEBGPU = ("kernels.md", "notebooks.md")


def examples():
    names = {"gt": gt, "np": np}
    for module in pkgutil.walk_packages(gt.__path__, "gputensor."):
        yield from doctest.DocTestFinder().find(importlib.import_module(module.name), extraglobs=names)
    for page in PAGES:
        # A closing fence would be taken for a line of output.
        text = page.read_text(encoding="utf-8").replace("```", "")
        yield doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)


def marked(example):
    imports = any(re.search(OTHER_LIBRARIES, step.source) for step in example.examples)
    return pytest.param(
        example, id=example.name, marks=[pytest.mark.once] * (imports or example.name in NEED_WEBGPU)
    )


@pytest.mark.parametrize("example", [marked(found) for found in examples() if found.examples])
def test_an_example_prints_what_it_shows(example, request):
    if example.name in NEED_WEBGPU:
        request.getfixturevalue("webgpu")
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    assert not runner.run(example, out=report.append).failed, "".join(report)


def test_no_page_has_python_that_is_not_run():
    unprompted = re.compile(r"^```py\w*\n(?!>>> )", re.MULTILINE)
    assert [page.name for page in PAGES if unprompted.search(page.read_text(encoding="utf-8"))] == []

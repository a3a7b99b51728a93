"""The differences from NumPy that docs/array-api.md lists are real."""

import re

import numpy as np
import pytest
from helpers import ROOT

import gputensor as gt

PAGE = (ROOT / "docs/array-api.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| `([^`]*xp\.[^`]*)` \| `([^`]*)` \| `([^`]*)` \|", PAGE, re.MULTILINE)


def shown(expression, xp):
    try:
        result = eval(expression, {"xp": xp, "np": np})
        return str(result.numpy() if isinstance(result, gt.Array) else result)
    except (TypeError, ValueError, OverflowError) as error:
        return type(error).__name__


def test_every_row_of_the_table_is_found():
    assert len(ROWS) == len(re.findall(r"^\| `[^`]*xp\.", PAGE, re.MULTILINE)) > 0


@pytest.mark.parametrize(("expression", "want"), [(row[0], row[2]) for row in ROWS])
def test_a_listed_expression_gives_what_the_page_shows(expression, want):
    assert shown(expression, gt) == want

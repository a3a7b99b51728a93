"""Ordinary NumPy programs print the same with only their import changed."""

import re
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.once

NUMBER = re.compile(r"-?\d+(?:\.\d*)?")


def output_of(source, path, capsys):
    with np.printoptions():
        exec(compile(source, path, "exec"), {"__name__": "__main__"})
    return capsys.readouterr().out


@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("programs/*.py")), ids=lambda p: p.stem)
def test_a_program_prints_the_same(path, capsys):
    source = path.read_text()
    changed = re.sub(r"(?m)^(import|from) numpy\b", r"\1 gputensor", source)
    assert "import gputensor as np" in changed
    want, got = output_of(source, path, capsys), output_of(changed, path, capsys)

    assert NUMBER.sub("#", got).replace(" ", "") == NUMBER.sub("#", want).replace(" ", "")
    for ours, theirs in zip(NUMBER.findall(got), NUMBER.findall(want), strict=True):
        # float32, or another stream of random numbers, may move the last decimal that was printed.
        decimals = max(len(number.partition(".")[2]) for number in (ours, theirs))
        assert abs(float(ours) - float(theirs)) <= (1.01 * 10.0**-decimals if decimals else 0), got

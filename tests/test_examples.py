"""Every example script runs, and passes its own comparison with a reference."""

import runpy
import subprocess
import sys

import pytest
from helpers import ROOT

pytestmark = pytest.mark.once

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("name", ["dcgan", "segnet", "heat", "pca"])
def test_an_example_agrees_with_its_reference(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert "Largest difference" in capsys.readouterr().out


def test_dask_enlarges_an_image_that_no_buffer_holds(webgpu):
    # In its own process, as it chooses a profile.
    run = subprocess.run([sys.executable, EXAMPLES / "dask_upscale.py"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for promise in ("one buffer of this device holds at most", "100% Completed", "It equals the image"):
        assert promise in run.stdout

"""The suite runs on one device: `GPUTENSOR_DEVICE`, else the best WebGPU adapter."""

import os

import numpy as np
import pytest
from portability import faults_of

from gputensor._engine.selection import device_names, resolve_device
from gputensor._kernels.kernel import Kernel


def pytest_configure():
    os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads this once, as it is imported.
    if not os.environ.get("GPUTENSOR_DEVICE"):
        adapters = [name for name in device_names() if name != "cpu"]
        if not adapters:
            raise pytest.UsageError(
                "no WebGPU adapter: `make test` installs one, or set GPUTENSOR_DEVICE=cpu"
            )
        os.environ["GPUTENSOR_DEVICE"] = adapters[0]


def pytest_report_header():
    return f"gputensor: {resolve_device(None)!r}, profile {os.environ.get('GPUTENSOR_PROFILE') or 'full'}"


@pytest.fixture(autouse=True)
def portability_faults():
    """Fails a test that renders a kernel which breaks a rule. A flush could swallow an earlier error."""
    faults, plain = [], Kernel.launch

    def launch(kernel, groups, **constants):
        launched = plain(kernel, groups, **constants)
        faults.extend(faults_of(launched.shader, kernel.caps))
        return launched

    Kernel.launch = launch
    yield faults
    Kernel.launch = plain
    assert not faults, "\n".join(dict.fromkeys(faults))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def device():
    return resolve_device(None)


@pytest.fixture
def webgpu(device):
    """The device, for a test of something that only a WebGPU device does."""
    if device.name == "cpu":
        pytest.skip("needs a WebGPU device")
    return device

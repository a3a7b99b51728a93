"""The suite runs on one device: `GPUTENSOR_DEVICE`, else the best WebGPU adapter."""

import os

import pytest

from gputensor._engine.selection import device_names, resolve_device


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


@pytest.fixture
def device():
    return resolve_device(None)


@pytest.fixture
def webgpu(device):
    """The device, for a test of something that only a WebGPU device does."""
    if device.name == "cpu":
        pytest.skip("needs a WebGPU device")
    return device

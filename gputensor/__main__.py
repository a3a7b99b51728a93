"""`python -m gputensor`: list this machine's devices, and check a result on each."""

from __future__ import annotations

import argparse
import os
import platform
import sys
import time
from importlib.metadata import version

import numpy as np

import gputensor as gt

from ._display.markup import bytes_text
from ._engine.selection import device_names, resolve_device

_LINUX_ADVICE = """\
Install your card's Vulkan driver and the Vulkan loader. On Debian or Ubuntu:
  AMD or Intel   apt install mesa-vulkan-drivers libvulkan1
  NVIDIA         the proprietary driver, and: apt install libvulkan1
In an NVIDIA container, NVIDIA_DRIVER_CAPABILITIES must include "graphics"."""
_ADVICE = {
    "darwin": "macOS needs no driver, only Metal, which some virtual machines lack.",
    "win32": "Install the current driver from your card's maker. It brings DirectX 12 and Vulkan.",
}


def features_of(device: gt.Device) -> str:
    caps = getattr(device, "caps", None)
    if caps is None:
        return "float64"
    present = {
        "float64": caps.float64,
        "shader-f16": caps.float16,
        "shader-int64": caps.int64,
        "immediates": caps.immediate_bytes,
        "timestamps": "timestamp-query" in gt.to_wgpu_device(device).features,
    }
    names = ", ".join(name for name, is_present in present.items() if is_present) or "no optional features"
    return f"{names}; arrays up to {bytes_text(caps.binding_bytes)}"


def check(device: gt.Device) -> str | None:
    """What is wrong with an upload, a product, a fused reduction and a readback, if anything."""
    # Small whole numbers, so that the result is exact in any order.
    values = (np.arange(67 * 45).reshape(67, 45) % 7 - 3).astype(np.float32)
    x = gt.asarray(values, device=device)
    got, want = np.asarray(gt.sum(abs(x @ x.T), 1)), np.sum(abs(values @ values.T), 1)
    return None if np.array_equal(got, want) else f"{np.sum(got != want)} of {want.size} values are wrong"


def report(name: str, is_default: bool) -> bool:
    """Print a device's lines, and return whether it works."""
    print(f"\n{name}{' (default)' * is_default}", flush=True)
    try:
        device = resolve_device(name)
        print(f"  {device.description}\n  {features_of(device)}", flush=True)
        start = time.perf_counter()
        fault = check(device)
    except Exception as error:  # Whatever a driver does, the other devices are still to be listed.
        fault = f"{type(error).__name__}: {error}"
    print(f"  check FAILED: {fault}" if fault else f"  check passed in {time.perf_counter() - start:.2f} s")
    return fault is None


def main() -> int:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("wgpu", "numpy"))
    print(f"gputensor {gt.__version__}, {libraries}, Python {platform.python_version()}")
    for variable in ("GPUTENSOR_DEVICE", "GPUTENSOR_PROFILE"):
        if os.environ.get(variable):
            print(f"{variable}={os.environ[variable]}")
    names = device_names()
    default = os.environ.get("GPUTENSOR_DEVICE") or names[0]
    default = "gpu:0" if default == "gpu" else default
    results = [report(name, name == default) for name in dict.fromkeys([*names, default])]
    if names[0] == "cpu":
        print(f'\nNo GPU was found, so only "cpu" is fast here.\n{_ADVICE.get(sys.platform, _LINUX_ADVICE)}')
    return 0 if all(results) else 1


if __name__ == "__main__":
    argparse.ArgumentParser(
        "python -m gputensor", description="List the devices, and check each."
    ).parse_args()
    sys.exit(main())

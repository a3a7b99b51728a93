"""From a name to a device. A device is opened at its first use and stays open."""

from __future__ import annotations

import os
import re
import sys
import threading
import traceback
import warnings

from .._core.capabilities import Capabilities
from .._webgpu.adapter import Adapter, capabilities_of, hardware_adapters, software_adapters
from .cpu_device import CpuDevice
from .device import Device

_DRIVER_ADVICE = (
    "Install your card's driver (on Linux with its Vulkan part, and the Vulkan loader: libvulkan1 on "
    "Debian or Ubuntu)"
)
_opened: dict[str, Device] = {}
_default: list[Device] = []
_lock = threading.RLock()


def resolve_device(device: Device | str | None) -> Device:
    if device is None:
        return _default[0] if _default else _choose_default()
    if isinstance(device, Device):
        return device
    if not isinstance(device, str) or not re.fullmatch(r"cpu|software|gpu(:[0-9]+)?", device):
        raise ValueError(f'device must be "gpu", "gpu:N", "software" or "cpu", got {device!r}')
    name = f"gpu:{int(device[4:] or 0)}" if device.startswith("gpu") else device
    with _lock:
        if name not in _opened:
            _opened[name] = CpuDevice() if name == "cpu" else _open(name)
        return _opened[name]


def device_names() -> list[str]:
    """Best first."""
    gpus = [f"gpu:{number}" for number in range(len(hardware_adapters()))]
    return [*gpus, "cpu", *["software"] * bool(software_adapters())]


def opened_devices() -> list[Device]:
    with _lock:
        return list(_opened.values())


def _choose_default() -> Device:
    with _lock:
        if not _default:
            name = os.environ.get("GPUTENSOR_DEVICE") or device_names()[0]
            _default.append(resolve_device(name))
            if name == "cpu" and not os.environ.get("GPUTENSOR_DEVICE"):
                found = "only a software one" if software_adapters() else "none"
                warnings.warn(
                    f"gputensor looked for a GPU adapter and found {found}, so it computes on the CPU with "
                    f"NumPy. {_DRIVER_ADVICE}, or set GPUTENSOR_DEVICE=cpu to choose this and not be told.",
                    RuntimeWarning,
                    stacklevel=_depth_of_caller(),
                )
        return _default[0]


def _depth_of_caller() -> int:
    """The `stacklevel` of the nearest frame outside this package."""
    packages = (
        frame.f_globals.get("__name__", "").partition(".")[0]
        for frame, _ in traceback.walk_stack(sys._getframe())
    )
    return next((depth for depth, package in enumerate(packages) if package != "gputensor"), 1)


def _adapter_named(name: str) -> Adapter:
    if name == "software":
        if not software_adapters():
            raise RuntimeError(
                'device "software" needs a WebGPU adapter that runs on the CPU, and there is none. On Debian '
                'or Ubuntu install mesa-vulkan-drivers, or use device "cpu", which needs no driver'
            )
        return software_adapters()[0]
    if int(name[4:]) >= len(hardware_adapters()):
        raise RuntimeError(
            f'there is no device "{name}"; this machine has {", ".join(device_names())}. '
            f"{_DRIVER_ADVICE} if one is missing"
        )
    return hardware_adapters()[int(name[4:])]


def _open(name: str) -> Device:
    profile = os.environ.get("GPUTENSOR_PROFILE")
    if profile and profile != "baseline":
        raise ValueError(f'GPUTENSOR_PROFILE must be "baseline" or unset, got {profile!r}')
    adapter = _adapter_named(name)
    from .webgpu_device import WebGpuDevice  # Loads wgpu's native library.

    return WebGpuDevice(name, adapter, Capabilities() if profile else capabilities_of(adapter))

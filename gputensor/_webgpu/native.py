"""wgpu's C interface. Importing this takes a third of a second, so it waits for the first device.

wgpu-py's own classes cost ten times as much for each call. `lib` calls never raise; `checked`
calls turn a validation error into an exception, for a microsecond more.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Without this, Mesa's device-select layer complains on stderr where there is no desktop.
if "XDG_RUNTIME_DIR" not in os.environ:
    os.environ.setdefault("NODEVICE_SELECT", "1")

import wgpu
from wgpu.backends.wgpu_native import _api, _ffi, _helpers, extras

ffi: Any = _ffi.ffi
lib: Any = _ffi.lib
checked: Any = _api.libf
NULL: Any = ffi.NULL
GPUError: type[Exception] = wgpu.GPUError
#: By their names in wgpu-py's own environment variable.
_BACKENDS = {"Vulkan": "Vulkan", "Metal": "Metal", "D3D12": "DX12", "OpenGL": "GL"}


def enumerate_adapters() -> list[Any]:
    # OpenGL lists the same cards again with fewer features. Other wgpu code may have chosen first.
    if _helpers._the_instance is None:
        wanted = os.environ.get("WGPU_BACKEND_TYPE")
        if wanted and wanted not in _BACKENDS:
            raise ValueError(
                f"WGPU_BACKEND_TYPE must be unset or one of {', '.join(_BACKENDS)}, got {wanted!r}"
            )
        extras.set_instance_extras(backends=[_BACKENDS[wanted] if wanted else "Primary"])
    return list(wgpu.gpu.enumerate_adapters_sync())


def raise_if_lost(error: Exception) -> None:
    """wgpu reports a lost device as a validation error, told apart only by its text."""
    if "device is lost" in str(error):
        raise RuntimeError(
            "the GPU was lost, as after a driver reset, and its arrays with it. Start a new process to use "
            'it again; arrays on "cpu" and in NumPy are unharmed'
        ) from None


@contextmanager
def noticing_loss() -> Iterator[None]:
    try:
        yield
    except GPUError as error:
        raise_if_lost(error)
        raise


def _disarm() -> None:
    """Releasing the parent's objects would hang a forked child at its exit."""
    _api.libf = None
    if sys.platform == "linux":
        # So may a driver's exit handlers, as its threads are gone. This one runs first, and is the last.
        libc = ctypes.CDLL(None)
        libc.on_exit(libc._exit, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disarm)

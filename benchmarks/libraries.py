"""gputensor and its peers behind one interface. A peer is imported only when it is opened."""

import os
import tempfile
from functools import cache
from types import SimpleNamespace

import numpy as np
from timing import Runner, warm_up

#: The eager libraries, the faster of which is the one to beat.
RIVALS = ("cupy", "torch")


def _namespace(compat, native, names):
    """array-api-compat's namespace, but for `names`, where its wrappers would only slow the peer down."""
    return SimpleNamespace(**vars(compat) | {name: getattr(native, name) for name in names.split()})


class Library:
    """The defaults are NumPy's."""

    name = "numpy"
    #: What creation functions take as `device=`.
    device = None

    def __init__(self):
        self.xp, self.description = np, f"NumPy {np.__version__}"

    def upload(self, values):
        return self.xp.asarray(values)

    def download(self, x):
        return np.asarray(x)

    def start(self, arrays):
        """Set the arrays' work going, if the library is lazy."""

    def wait(self):
        """Return when all that was started is done."""

    def is_view(self, x, of):
        return np.may_share_memory(x, of)

    def copy(self, x):
        """A new row-major array."""
        return x.copy()

    def free_memory(self):
        """Leave the device's memory to the other libraries."""


class GpuTensor(Library):
    name = "ours"

    def __init__(self):
        import gputensor

        self.xp, self.wait, self.free_memory = gputensor, gputensor.synchronize, gputensor.free_memory
        self._device = gputensor.zeros(0).device
        self.description = self._device.description

    def start(self, arrays):
        self.xp.evaluate(*arrays)

    def is_view(self, x, of):
        return True  # A copy of a pending result fuses with it, so it costs nothing to assume so.

    def reach_clocks(self):
        load = self.xp.ones(2**24)
        warm_up(Runner(lambda: self.xp.evaluate(load + load), self.wait))

    def dispatches(self, call):
        before = self.xp.stats().dispatches
        call()
        return self.xp.stats().dispatches - before

    def peak_bytes(self, call):
        """The most memory that the call holds at once, beyond what was held before."""
        self.wait()
        before = self.xp.stats()
        self._device.counters.peak_bytes = before.live_bytes
        call()
        self.wait()
        peak = self.xp.stats().peak_bytes
        self._device.counters.peak_bytes = max(peak, before.peak_bytes)  # The pool is sized by it.
        return peak - before.live_bytes


class CuPy(Library):
    name = "cupy"

    def __init__(self):
        import array_api_compat.cupy
        import cupy

        self.xp = _namespace(array_api_compat.cupy, cupy, "clip")
        self.description = f"CuPy {cupy.__version__}"
        self.download, self.wait = cupy.asnumpy, cupy.cuda.Device().synchronize
        self.free_memory = cupy.get_default_memory_pool().free_all_blocks

    def is_view(self, x, of):
        return x.data.mem.ptr == of.data.mem.ptr


class Torch(Library):
    name = "torch"
    _NATIVE = """add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor clip
        copysign divide floor_divide greater greater_equal hypot less less_equal logaddexp matmul multiply
        not_equal pow remainder subtract where"""

    def __init__(self):
        import array_api_compat.torch
        import torch

        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        self._torch = torch
        self.xp = _namespace(array_api_compat.torch, torch, self._NATIVE)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.description = f"PyTorch {torch.__version__} on {self.device}"
        if self.device.type == "cuda":
            self.wait, self.free_memory = torch.cuda.synchronize, torch.cuda.empty_cache

    def upload(self, values):
        return self._torch.from_numpy(values).to(self.device)

    def download(self, x):
        return x.numpy(force=True)

    def is_view(self, x, of):
        return x.untyped_storage().data_ptr() == of.untyped_storage().data_ptr()

    def copy(self, x):
        return x.clone(memory_format=self._torch.contiguous_format)

    def peak_bytes(self, call):
        if self.device.type != "cuda":
            return None
        cuda = self._torch.cuda
        cuda.reset_peak_memory_stats()
        before = cuda.memory_allocated()
        call()
        return cuda.max_memory_allocated() - before


class Jax(Library):
    name = "jax"

    def __init__(self):
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        jax.config.update("jax_default_matmul_precision", "highest")
        jax.config.update("jax_compilation_cache_dir", os.path.join(tempfile.gettempdir(), "jax-benchmarks"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        self._jax, self._latest = jax, ()
        self.xp, self.description = jax.numpy, f"JAX {jax.__version__} on {jax.default_backend()}"

    def start(self, arrays):
        self._latest = arrays

    def wait(self):
        self._jax.block_until_ready(self._latest)


@cache
def open_library(name):
    """The library, or None for a peer that cannot run here."""
    kind = {kind.name: kind for kind in (GpuTensor, CuPy, Torch, Jax, Library)}[name]
    try:
        library = kind()
        library.download(library.upload(np.zeros(1, np.float32)))
    except Exception as error:
        if kind is GpuTensor:
            raise
        print(f"Leaving out {name}: {error!r}")
        return None
    return library


def open_libraries(names):
    return [library for library in map(open_library, names) if library]

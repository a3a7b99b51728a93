"""What a WebGPU device can do, as the planner and the kernels see it."""

from dataclasses import dataclass

from .storage import Storage

#: Kernels index with 32 bits, and divide by multiplying, which needs the top bit free.
MAX_ELEMENTS = 2**31
#: What WebGPU guarantees, and all that the kernels ask for: threads in a workgroup, and a grid's sides.
MAX_THREADS = 256
MAX_GROUPS_PER_AXIS = 65535


@dataclass(frozen=True)
class Capabilities:
    """The defaults are the baseline profile: WebGPU's default limits and no optional feature."""

    float64: bool = False
    float16: bool = False
    int64: bool = False
    immediate_bytes: int = 0
    binding_bytes: int = 128 * 2**20
    storage_bindings: int = 8
    workgroup_bytes: int = 16 * 2**10
    #: The float32 multiply-adds that a weak card of its kind does in about a second. See `_kernels/work`.
    submit_work: int = 2**36
    #: Names of kernel variants to use wherever they apply, even where another would be faster.
    forced: frozenset[str] = frozenset()


def most_elements(storage: Storage, caps: Capabilities) -> int:
    return min(caps.binding_bytes // storage.itemsize, MAX_ELEMENTS)


def fits(size: int, storage: Storage, caps: Capabilities) -> bool:
    return size * storage.itemsize <= caps.binding_bytes and size <= MAX_ELEMENTS


def require_fit(size: int, storage: Storage, caps: Capabilities) -> int:
    """The bytes of such an array, if one buffer can hold it."""
    if not fits(size, storage, caps):
        raise MemoryError(
            f"an array of {size:,} {storage.dtype} elements needs {size * storage.itemsize:,} bytes, and one "
            f"buffer of this device holds at most {caps.binding_bytes:,}. Work on it in parts, as dask does"
        )
    return size * storage.itemsize

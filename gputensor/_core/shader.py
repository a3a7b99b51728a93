"""What the kernels hand to a WebGPU device."""

from typing import NamedTuple

#: Words that one checked primitive has to report in. The first is 0 unless it found a fault.
STATUS_WORDS = 8


class BindingLayout(NamedTuple):
    is_written: bool
    #: If not 0, this many bytes of the buffer are bound as a uniform.
    uniform_bytes: int = 0


class Shader(NamedTuple):
    """A compute shader with the entry point `main`."""

    name: str
    source: str
    bindings: tuple[BindingLayout, ...]
    parameter_bytes: int
    #: Whether the parameters are immediates. If not, they are a uniform bound after `bindings`.
    has_immediates: bool

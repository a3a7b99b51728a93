"""What the kernels hand to a WebGPU device."""

from typing import NamedTuple

#: Words that one checked primitive has to report in. The first is 0 unless it found a fault.
STATUS_WORDS = 8


class Shader(NamedTuple):
    """A compute shader with the entry point `main`."""

    name: str
    source: str
    #: For each storage buffer, whether it is written.
    bindings: tuple[bool, ...]
    parameter_bytes: int
    #: Whether the parameters are immediates. If not, they are a uniform bound after `bindings`.
    has_immediates: bool

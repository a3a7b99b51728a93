"""How a device knows a shader that holds a user's WGSL."""

from .shader import Shader

#: A shader with this line is compiled with all of naga's run-time checks.
UNTRUSTED = "// From gputensor.kernel, so compiled with bounds checks."


class ExactShader(Shader):
    """A shader that sees only part of each buffer, so that `arrayLength` is that of the array.

    The sizes are no part of its identity, so all calls share one compiled pipeline.
    """

    binding_bytes: tuple[int, ...]

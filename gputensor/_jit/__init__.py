"""`jit`, as its caller sees it. Recording and replaying are in `_engine`."""

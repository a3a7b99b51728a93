"""On NumPy, the primitives that gather and scatter by index."""

from typing import Any

RUNNERS: dict[type, Any] = {}

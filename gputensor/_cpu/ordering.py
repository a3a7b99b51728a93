"""On NumPy, the primitives that scan, search and sort."""

from typing import Any

RUNNERS: dict[type, Any] = {}

"""The NumPy functions for Fourier transforms."""

from typing import Any

RUNNERS: dict[Any, Any] = {}

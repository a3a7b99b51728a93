"""The NumPy functions for matrix factorisations and solves."""

from typing import Any

RUNNERS: dict[Any, Any] = {}

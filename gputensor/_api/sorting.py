"""Sorting functions."""

__all__: list[str] = []

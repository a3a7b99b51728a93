"""Searching functions."""

__all__: list[str] = []

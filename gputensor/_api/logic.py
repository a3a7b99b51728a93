"""Elementwise comparisons, logic and bit operations."""

__all__: list[str] = []

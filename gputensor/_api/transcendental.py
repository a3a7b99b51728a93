"""Elementwise exponentials, logarithms and trigonometry."""

__all__: list[str] = []

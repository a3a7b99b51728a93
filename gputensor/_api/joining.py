"""Functions that join, split and repeat arrays."""

__all__: list[str] = []

"""NumPy's everyday names beyond the standard, composed from its functions."""

__all__: list[str] = []

"""Taking and putting elements by index arrays."""

__all__: list[str] = []

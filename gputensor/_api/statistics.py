"""Statistical functions."""

__all__: list[str] = []

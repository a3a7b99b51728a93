"""The inspection API."""

__all__: list[str] = []

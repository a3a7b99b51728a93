"""Views whose elements overlap."""

from .._numpy.padding import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]

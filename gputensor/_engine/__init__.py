"""Devices: recording primitives, flushing them, and the caches in between."""

"""The protocols through which other libraries reach an array."""

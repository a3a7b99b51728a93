"""Each primitive on NumPy arrays, run at once."""

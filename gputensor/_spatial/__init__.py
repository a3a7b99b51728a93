"""The six spatial ops. They take and give NumPy arrays as well as ours."""

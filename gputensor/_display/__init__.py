"""What people see: arrays as text and in notebooks, `explain` and `profile`."""

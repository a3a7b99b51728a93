"""Pure functions from the structure of a tape to a `Plan`: what fuses, what is stored, what is freed."""

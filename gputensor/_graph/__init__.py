"""The primitives, and the graph of values that a program records with them."""

"""The array API, a module for each chapter. Functions check arguments and record primitives."""

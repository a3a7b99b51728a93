"""Kernel variants: for each primitive, which WGSL to run, on what grid and with which parameters."""

"""A differential fuzzer: random programs, each a list of Python statements, against NumPy.

A program first runs a step at a time. Each step is read back and compared with what NumPy makes of the
device's own earlier values, so errors never add up. Then it runs lazily, with flushes and under `jit`,
and must give the same bits again. For long runs: `PYTHONPATH=tests python -m fuzzing --help`.
"""

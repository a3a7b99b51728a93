"""Whole programs, each written once against the array API and tuned to no library."""

from . import learning, networks, numerics, physics

PROGRAMS = [*physics.PROGRAMS, *numerics.PROGRAMS, *learning.PROGRAMS, *networks.PROGRAMS]

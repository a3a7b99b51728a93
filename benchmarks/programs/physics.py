"""Simulations that advance a state step by step."""

import numpy as np

from .program import Program, uniform


def heat(xp, initial, steps=20):
    u = xp.asarray(initial, copy=True)
    for _ in range(steps):
        u[1:-1, 1:-1] += 0.2 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1])
    return u


def life(xp, board, steps=10):
    for _ in range(steps):
        columns = board + xp.roll(board, 1, axis=0) + xp.roll(board, -1, axis=0)
        neighbours = columns + xp.roll(columns, 1, axis=1) + xp.roll(columns, -1, axis=1) - board
        board = xp.astype((neighbours == 3) | ((board == 1) & (neighbours == 2)), xp.uint8)
    return board


def n_body(xp, position, velocity, mass, steps=5, dt=0.01):
    for _ in range(steps):
        offset = position[None, :, :] - position[:, None, :]
        distance = xp.sqrt(xp.sum(offset**2, axis=-1) + 0.01)
        acceleration = xp.sum(offset * (mass / distance**3)[:, :, None], axis=1)
        velocity = velocity + dt * acceleration
        position = position + dt * velocity
    return position, velocity


def _bodies(rng, n):
    return uniform(rng, (n, 3)), uniform(rng, (n, 3), -0.1, 0.1), uniform(rng, n, 0, 2 / n)


PROGRAMS = [
    Program(heat, lambda rng, n: [uniform(rng, (n, n), 0, 100)], writes=True),
    Program(life, lambda rng, n: [rng.integers(0, 2, (n, n), np.uint8)]),
    Program(n_body, _bodies),
]

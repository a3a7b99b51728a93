"""Formulas and iterations over large arrays."""

import math

import numpy as np

from .program import Program, uniform


def _normal_cdf(xp, d):
    """Abramowitz and Stegun's 26.2.17, as the standard has no erf."""
    t = 1 / (1 + 0.2316419 * xp.abs(d))
    series = t * (0.31938153 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    tail = xp.exp(-0.5 * d * d) / math.sqrt(2 * math.pi) * series
    return xp.where(d > 0, 1 - tail, tail)


def black_scholes(xp, spot, strike, years, rate=0.02, volatility=0.3):
    spread = volatility * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    discounted = strike * xp.exp(-rate * years)
    call = spot * _normal_cdf(xp, d1) - discounted * _normal_cdf(xp, d1 - spread)
    return call, call - spot + discounted


def _options(rng, n):
    return uniform(rng, n * n, 5, 30), uniform(rng, n * n, 1, 100), uniform(rng, n * n, 0.25, 10)


def mandelbrot(xp, real, imaginary, steps=20):
    x, y, counts = xp.zeros_like(real), xp.zeros_like(real), xp.zeros_like(real)
    for _ in range(steps):
        is_inside = x * x + y * y <= 4
        x, y = xp.where(is_inside, x * x - y * y + real, x), xp.where(is_inside, 2 * x * y + imaginary, y)
        counts = xp.where(is_inside, counts + 1, counts)
    return counts


def _plane(rng, n):
    return np.meshgrid(np.linspace(-2, 1, n, dtype=np.float32), np.linspace(-1.5, 1.5, n, dtype=np.float32))


def conjugate_gradient(xp, b, steps=20):
    """Solves a screened Poisson equation on a periodic grid."""

    def operator(u):
        around = (
            xp.roll(u, 1, axis=0) + xp.roll(u, -1, axis=0) + xp.roll(u, 1, axis=1) + xp.roll(u, -1, axis=1)
        )
        return 4.1 * u - around

    x, residual, direction = xp.zeros_like(b), b, b
    error = xp.sum(residual * residual)
    for _ in range(steps):
        image = operator(direction)
        step = error / xp.sum(direction * image)
        x = x + step * direction
        residual = residual - step * image
        error, earlier = xp.sum(residual * residual), error
        direction = residual + (error / earlier) * direction
    return x


def sobel(xp, photo):
    """The strength of the edges in an RGB photo, from 0 to 1."""
    rgb = xp.astype(photo, xp.float32)
    grey = 0.299 * rgb[..., 0] + 0.587 * rgb[..., 1] + 0.114 * rgb[..., 2]
    across, down = grey[:, 2:] - grey[:, :-2], grey[2:, :] - grey[:-2, :]
    dx = across[:-2, :] + 2 * across[1:-1, :] + across[2:, :]
    dy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    strength = xp.sqrt(dx**2 + dy**2)
    return strength / xp.max(strength)


PROGRAMS = [
    Program(black_scholes, _options),
    # A point on the boundary may escape a step earlier or later with another rounding.
    Program(mandelbrot, _plane, tolerance=1e-2),
    Program(conjugate_gradient, lambda rng, n: [uniform(rng, (n, n))], tolerance=1e-3),
    Program(sobel, lambda rng, n: [rng.integers(0, 256, (n, n, 3), np.uint8)]),
]

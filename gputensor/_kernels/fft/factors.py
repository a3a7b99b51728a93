"""Taking lengths apart."""

import cmath
from functools import lru_cache
from math import pi

from ..._core.view import MEMO_SIZE, ceil_div, power_of_two_above

#: The primes that get a butterfly. Its cost for each point grows with the prime.
PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)


def is_smooth(length: int) -> bool:
    """Whether `length` is a product of `PRIMES`."""
    for prime in PRIMES:
        while length % prime == 0:
            length //= prime
    return length == 1


@lru_cache(MEMO_SIZE)
def split(length: int, longest: int) -> tuple[int, ...]:
    """The fewest and most even factors of a smooth length, largest first. Only a prime exceeds `longest`."""
    if length <= longest or length in PRIMES:
        return (length,)
    factors = [factor for factor in (*range(2, longest + 1), *PRIMES) if length % factor == 0]
    options = [sorted((factor, *split(length // factor, longest)), reverse=True) for factor in factors]
    return tuple(min(options, key=lambda option: (len(option), option)))


def convolution_length(length: int) -> int:
    """Room for every lag of `length` points. Nearly a power of two, for little padding and few kernels."""
    return min(odd * power_of_two_above(ceil_div(2 * length - 1, odd)) for odd in (1, 3, 5))


def root_of_unity(k: int, n: int) -> complex:
    """exp(-2 pi i k / n). Whole quarter turns are taken out first, so that they cost no accuracy."""
    quarters = round(4 * k / n)
    return cmath.rect(1, -pi / 2 * (4 * k - quarters * n) / n) * (1, -1j, -1, 1j)[quarters % 4]

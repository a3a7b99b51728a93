"""Derive the constants of the WGSL math library.

python benchmarks/fit_constants.py > wgsl/functions/constants.wgsl.jinja
"""

import itertools
import textwrap

from mpmath import mp, mpf

mp.prec = 200

HEAD = """\
{# The math library's constants for each float width, written by benchmarks/fit_constants.py, which
   says what each polynomial stands for. Coefficients start at the lowest power. A constant in
   pieces is their sum, and a pair is the nearest float and what that misses. #}"""


def after_first_term(odd_function):
    """P such that the function is x + x^3 P(x^2)."""
    return lambda z: (odd_function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def log_series(z):
    """P such that log((1 + s) / (1 - s)) = 2s + s^3 P(s^2)."""
    return 2 * after_first_term(mp.atanh)(z)


#: Each function of the argument, its interval, and the most that an error in it counts in the result.
POLYNOMIALS = {
    "expm1": (lambda r: (mp.expm1(r) - r) / r**2, (-0.3467, 0.3468), 0.42),
    # logaddexp needs 6 more digits of this exponential.
    "exp_past_square": (lambda r: (mp.expm1(r) - r - r**2 / 2) / r**3, (-0.3467, 0.3468), 2.7),
    "log": (log_series, (0, 0.0295), 0.015),
    "sin": (after_first_term(mp.sin), (0, 0.62), 0.69),
    "cos": (lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, (0, 0.62), 0.88),
    "tan": (after_first_term(mp.tan), (0, 0.62), 0.49),
    "asin": (after_first_term(mp.asin), (0, 0.25), 0.48),
    "atan": (after_first_term(mp.atan), (0, 1), 1.28),
    "sinh": (after_first_term(mp.sinh), (0, 1), 0.86),
    "tanh": (after_first_term(mp.tanh), (0, 0.3907), 0.45),
}


def rounded(value, digits):
    with mp.workprec(digits):
        return +value


def pieces(value, *digits):
    """Floats with these numbers of digits, whose sum is nearest to `value`."""
    found = []
    for count in digits:
        found.append(rounded(value - sum(found), count))
    return found


def fitted(function, interval, weight, precision):
    """The shortest Chebyshev interpolant that costs the result under a third of a rounding."""
    for terms in itertools.count(2):
        coefficients, error = mp.chebyfit(function, interval, terms, error=True)
        if error * weight < mpf(2) ** -precision / 3:
            return [rounded(coefficient, precision) for coefficient in reversed(coefficients)]


def log_centres(count, precision):
    """Short numbers spread over [sqrt(1/2), sqrt(2)], their logarithms, and the series from the nearest."""
    centres = [rounded(mpf(2) ** (mpf(step - count // 2) / count), 8) for step in range(count)]
    high = [mp.ldexp(mp.nint(mp.ldexp(mp.log(c), precision // 2)), -(precision // 2)) for c in centres]
    reach = (1.1 * mp.tanh(mp.ln2 / (4 * count))) ** 2
    return {
        "log_centres": centres,
        "log_centres_high": high,
        "log_centres_low": [rounded(mp.log(c) - part, precision) for c, part in zip(centres, high)],
        # pow multiplies this logarithm's relative error by up to 710.
        "log_near_centre": fitted(log_series, (0, reach), 355 * reach, precision),
    }


def constants(precision, turn_digits, centres):
    """A multiple of pi/2 is exact in each short piece, up to 2 ** turn_digits of them."""
    short = precision - turn_digits
    return {
        **{name: fitted(*spec, precision) for name, spec in POLYNOMIALS.items()},
        "ln2_pieces": pieces(mp.ln2, precision // 2, precision // 2, precision),
        "ln2_split": pieces(mp.ln2, precision // 2, precision),
        "log10_2_split": pieces(mp.log10(2), precision // 2, precision),
        "half_pi_pieces": pieces(mp.pi / 2, short, short, short, precision),
        "half_pi_pair": pieces(mp.pi / 2, precision, precision),
        **log_centres(centres, precision),
    }


def entry(name, items):
    return textwrap.fill(
        f'"{name}": ({", ".join(items)}),', 110, initial_indent="    ", subsequent_indent="      "
    )


def two_over_pi(words):
    """The binary digits of 2/pi in 32-bit words, after two words of leading zeros."""
    with mp.workprec(32 * words + 64):
        digits = int(mp.ldexp(2 / mp.pi, 32 * (words - 2)))
    return [f'"{digits >> 32 * place & 0xFFFFFFFF:#010x}u"' for place in reversed(range(words))]


def main():
    print(HEAD)
    for name, value in {"LN2": mp.ln2, "LOG2_E": 1 / mp.ln2, "LOG10_E": 1 / mp.ln10, "PI": mp.pi}.items():
        print(f"{{% set {name} = {float(value)!r} %}}")
    print("{% set CONSTANTS = {")
    for name, precision, turn_digits, centres, words in (("f32", 24, 12, 3, 9), ("f64", 53, 20, 7, 39)):
        print(f'  "{name}": {{\n    "turn_digits": {turn_digits},')
        for key, values in constants(precision, turn_digits, centres).items():
            print(entry(key, [repr(float(value)) for value in values]))
        print(entry("two_over_pi", two_over_pi(words)))
        print("  },")
    print("} %}")


if __name__ == "__main__":
    main()

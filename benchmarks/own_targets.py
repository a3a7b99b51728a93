"""The targets of the Fourier transforms, linear algebra and random numbers, at the large size."""

import re

import harness

_POWERS_OF_TWO = "|".join(str(2**power) for power in range(1, 25))
#: What is measured, a regex for its cases' names, and the target for their mean and for the worst.
_AGAINST_RIVALS = [
    ("power-of-two FFTs", rf"fft\.i?r?fft ({_POWERS_OF_TWO})", 0.7, 0.7),
    ("FFTs of columns and images", r"fft\.(i?r?fft[2n].*|fft columns|i?hfft.*)", 0.7, 0.7),
    ("FFTs of other lengths", rf"fft\.i?r?fft (?!({_POWERS_OF_TWO})$)\d+", 0.3, 0.3),
    ("stacks of matrices", r"linalg\.\w+ stack \d+", 1, 0),
    ("large cholesky and solve", r"linalg\.(cholesky|solve)", 0.3, 0.3),
    ("standard_normal", r"random\.standard_normal.*", 1, 1),
    ("Monte Carlo pi", r"random\.random pi.*", 3, 3),
]
_AGAINST_NUMPY = (r"linalg\.(cholesky|solve)", 5)


def print_targets(rows):
    rows = [row for row in rows if row["dtype"] in ("float32", "complex64")]
    for measure, names, mean, worst in _AGAINST_RIVALS:
        harness.print_mean(
            measure, [row for row in rows if re.fullmatch(names, row["name"])], "ours", mean, worst
        )
    names, target = _AGAINST_NUMPY
    for row in rows:
        if re.fullmatch(names, row["name"]) and {"ours", "numpy"} <= row.keys():
            ratio = row["numpy"] / row["ours"]
            harness.print_target(row["title"], f"{ratio:.1f}x NumPy", f"{target}x", ratio >= target)

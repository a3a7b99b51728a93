"""How long a notebook waits for the HTML of a large array.

python benchmarks/display.py [--mebibytes 1024]
"""

import argparse
import statistics
import time
from math import isqrt, prod

import gputensor as gt


def cases(nbytes):
    side, photo = isqrt(nbytes // 4), isqrt(nbytes // 3)
    yield "heat map", (side, side), "float32"
    yield "heat map, odd sides", (side - 3, side + 1), "float32"
    yield "line", (nbytes // 4,), "float32"
    yield "image", (photo, photo, 3), "uint8"


def milliseconds(show, x):
    start = time.perf_counter()
    show(x)
    return 1e3 * (time.perf_counter() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=1024)
    rng = gt.random.default_rng(0)
    print(f"{gt.zeros(1).device!r}; ms, where the first call also compiles")
    print(f"{'':22}{'shape':22}{'dtype':9}{'first':>8}{'html':>8}{'repr':>8}")
    for name, shape, dtype in cases(parser.parse_args().mebibytes * 2**20):
        x = gt.astype(rng.random(prod(shape), dtype="float32") * 255, dtype).reshape(shape)
        gt.evaluate(x)
        gt.synchronize()
        first, *later = (milliseconds(gt.Array._repr_html_, x) for _ in range(8))
        text = statistics.median(milliseconds(repr, x) for _ in range(7))
        print(f"{name:22}{shape!s:22}{dtype:9}{first:8.1f}{statistics.median(later):8.1f}{text:8.2f}")


if __name__ == "__main__":
    main()

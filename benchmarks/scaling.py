"""How time and memory grow with the job: one op of each family on n x n elements, and on ten times as many.

python benchmarks/scaling.py [n]
"""

import sys

from timing import Runner, milliseconds, warm_up

import gputensor as gt


def _images(x, channels):
    side = int((x.size / channels) ** 0.5) // 2 * 2
    return x.reshape(-1)[: channels * side**2].reshape(1, channels, side, side)


def _filter(channels):
    return gt.ones((channels, channels, 3, 3))


def _unpooled(x):
    return gt.max_unpool(*gt.max_pool(_images(x, 64), 2, strides=2, return_indices=True), 2, strides=2)


def _scattered(x):
    y = gt.zeros(x.size)
    y[(x * (x.size - 1024)).astype("int32")] = x
    return y


#: The work of each is in proportion to the elements, but for the logarithm of `fft`.
CASES = {
    "elementwise": lambda x: gt.exp(x) + x.T,
    "sum": lambda x: x.sum(0),
    "cumsum": lambda x: x.cumsum(),
    "sort": lambda x: gt.sort(x, None),
    "mask": lambda x: x[x > 0.5],
    "scatter": _scattered,
    "matmul": lambda x: x[:, :128] @ x[:128],
    "conv": lambda x: gt.conv(_images(x, 64), _filter(64), pads=1),
    "conv_transpose": lambda x: gt.conv_transpose(_images(x[::4], 64), _filter(64), strides=2),
    "depth_to_space": lambda x: gt.depth_to_space(_images(x, 64), 2),
    "max_pool and max_unpool": _unpooled,
    "fft": lambda x: gt.fft.rfft(x),
    "inv of 8 x 8": lambda x: gt.linalg.inv(x.reshape(-1, 8, 8) + 8 * gt.eye(8)),
}


def measure(case, x):
    """The time of one call in milliseconds, and the most bytes in use."""
    gt.free_memory()
    x.device.counters.peak_bytes = 0
    return milliseconds(Runner(lambda: gt.evaluate(case(x)), gt.synchronize), 0.05), gt.stats().peak_bytes


def main():
    n = int(sys.argv[1]) if sys.argv[1:] else 4096
    results = []
    # A ratio near the root of ten, with which a length keeps its small prime factors.
    for side in (n, n * 25 // 8):
        x = gt.random.default_rng(0).random((side, side))
        warm_up(Runner(lambda x=x: gt.evaluate(x + x), gt.synchronize))
        results.append({name: measure(case, x) for name, case in CASES.items()})
    print(f"{x.device!r}: {(side / n) ** 2:.1f} times the elements of {n} x {n} float32")
    print("| Op | ms | times as long | times the memory |\n|---|---|---|---|")
    for name in CASES:
        (time, nbytes), (longer, more_bytes) = (result[name] for result in results)
        print(f"| {name} | {time:.2f} | {longer / time:.1f} | {more_bytes / nbytes:.1f} |")


if __name__ == "__main__":
    main()

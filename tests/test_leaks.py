"""A long run with ever new shapes levels off."""

import gc
import json
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import run_python

import gputensor as gt
from gputensor._engine.selection import resolve_device

ROUNDS = 5200
#: The other families take turns, one in so many rounds.
HEAVY_EVERY = 4
FAMILIES = ["fft", "linalg", "convolution", "random", "kernel", "fault"]
LEAKY = "fn leaky(x: f32, slope: f32) -> f32 { return max(x, slope * x); }"
#: At their real size, some caches would still be filling when the run ends, and would hide a leak.
SMALL_MEMOS = """
import functools
real = functools.lru_cache
functools.lru_cache = lambda maxsize=128, typed=False: real(
    min(maxsize, 64) if isinstance(maxsize, int) else maxsize, typed
)
from gputensor._webgpu import pipelines
pipelines._MAX_BIND_GROUPS //= 64
"""


def one_round(rng, jitted):
    rows, columns = rng.integers(2, 120, 2).tolist()
    x = gt.asarray(rng.random((rows, columns), "float32"))
    y = gt.where(x > rng.random(), x * 2 - x.max(0), -x) + gt.arange(columns, dtype="float32")
    y[1:] = y[:-1] + 1
    picked = y[gt.asarray(rng.integers(rows, size=3))]
    total = gt.cumulative_sum(gt.concat([picked, y]), axis=1)[::2].sum() + jitted(y.T * 0.5 - 1)
    if rng.random() < 0.2:
        float(total)
    else:
        gt.evaluate(total)


def heavy_round(rng, family):
    rows, columns = rng.integers(4, 120, 2).tolist()
    x = gt.asarray(rng.random((rows, columns), "float32"))
    if family == "fft":
        # Each length has a kernel of its own, so only the batch is ever new.
        result = gt.fft.irfft(gt.fft.rfft(x, int(rng.choice([16, 60]))))
    elif family == "linalg":
        a = x[:, :4, None] * x[:, None, :4] + gt.eye(4)
        result = gt.linalg.solve(a, gt.linalg.cholesky(a))
    elif family == "convolution":
        result = gt.max_pool(gt.conv(x[None, None], x[None, None, :3, :3]), 2, strides=2)
    elif family == "random":
        draws = gt.random.default_rng(int(rng.integers(2**32)))
        result = draws.normal(x) + draws.integers(rows, size=columns).astype("float32")
    elif family == "kernel":
        result = gt.kernel(LEAKY, cpu=lambda x, slope: np.maximum(x, slope * x))(x - 0.5, rng.random())
    else:
        with pytest.raises(IndexError):
            float(x[gt.asarray([rows])].sum())
        with pytest.raises(IndexError):
            x[gt.asarray([0, rows])] = 1
            x.numpy()
        result = x
    gt.evaluate(result)


def measure():
    gt.synchronize()
    gc.collect()
    caches = {
        id(value): value.cache_info()
        for name, module in sys.modules.items()
        for value in vars(module).values()
        if name.startswith("gputensor") and hasattr(value, "cache_info")
    }
    stats = gt.stats()
    with open("/proc/self/statm") as file:
        resident = int(file.read().split()[1]) * 4096
    return {
        "blocks": sys.getallocatedblocks(),
        "resident": resident,
        "live": stats.live_bytes,
        "pooled": stats.pooled_bytes,
        "compiles": stats.compiles,
        "unbounded": sum(info.currsize for info in caches.values() if info.maxsize is None),
    }


def main():
    rng, jitted = np.random.default_rng(0), gt.jit(lambda x: (x * x).mean())
    device, done = resolve_device(None), Counter()
    run = device.run

    def counted(*arguments, **options):
        done["ops"] += 1
        return run(*arguments, **options)

    device.run = counted
    for number in range(1, ROUNDS + 1):
        one_round(rng, jitted)
        if number % HEAVY_EVERY == 0:
            heavy_round(rng, FAMILIES[number // HEAVY_EVERY % len(FAMILIES)])
        if number % (ROUNDS // 4) == 0:
            print(json.dumps(measure() | done))


@pytest.mark.once
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_and_caches_level_off_over_100_000_ops():
    run_main = f"import runpy, sys; sys.path[:0] = {sys.path!r}; runpy.run_path({__file__!r})['main']()"
    result = run_python(SMALL_MEMOS + run_main)
    assert result.returncode == 0, result.stderr
    *_, before, after = map(json.loads, result.stdout.splitlines())
    assert after["ops"] >= 100_000
    assert after["live"] == 0
    assert after["compiles"] - before["compiles"] <= 2
    assert after["unbounded"] - before["unbounded"] <= 2
    assert after["blocks"] - before["blocks"] < ROUNDS // 4, "an object is left by each round"
    for name in ("resident", "pooled"):
        assert after[name] <= 1.05 * before[name], name

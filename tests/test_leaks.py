"""A long run with ever new shapes levels off."""

import gc
import json
import sys

import numpy as np
import pytest
from helpers import run_python

import gputensor as gt
from gputensor._core.view import MEMO_SIZE

ROUNDS, OPS_IN_A_ROUND = 4000, 25
#: At their real size, some memos would still be filling when the run ends, and would hide a leak.
SMALL_MEMOS = """
import functools
real = functools.lru_cache
functools.lru_cache = lambda maxsize=128, typed=False: real(256 if maxsize == 4096 else maxsize, typed)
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
    for _ in range(4):
        for _ in range(ROUNDS // 4):
            one_round(rng, jitted)
        print(json.dumps(measure()))


@pytest.mark.once
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_and_caches_level_off_over_100_000_ops():
    assert ROUNDS * OPS_IN_A_ROUND >= 100_000
    assert MEMO_SIZE == 4096
    run_main = f"import runpy, sys; sys.path[:0] = {sys.path!r}; runpy.run_path({__file__!r})['main']()"
    result = run_python(SMALL_MEMOS + run_main)
    assert result.returncode == 0, result.stderr
    *_, before, after = map(json.loads, result.stdout.splitlines())
    assert after["live"] == 0
    assert after["compiles"] - before["compiles"] <= 2
    assert after["unbounded"] - before["unbounded"] <= 2
    assert after["blocks"] - before["blocks"] < ROUNDS // 4, "an object is left by each round"
    for name in ("resident", "pooled"):
        assert after[name] <= 1.05 * before[name], name

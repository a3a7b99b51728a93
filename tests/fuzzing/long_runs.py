"""Run many random programs on the device that GPUTENSOR_DEVICE and GPUTENSOR_PROFILE name.

Each mismatch is printed at once, as a script. The exit status is 1 if there was any, or a worker died.
"""

import argparse
import multiprocessing
import multiprocessing.connection
import os
import time
import traceback

import gputensor as gt
from gputensor._engine.selection import resolve_device

from .conditions import dirty_buffers
from .programs import FAMILY, STEPS, check

#: A program that takes longer has hung.
_PATIENCE_SECONDS = 120


def _work(pipe, steps):
    with dirty_buffers(resolve_device(None)):
        for seed in iter(pipe.recv, None):
            before = gt.stats().compiles
            try:
                report = check(seed, steps)
            except Exception:
                report = f"# Seed {seed}: the fuzzer itself failed\n{traceback.format_exc()}"
            pipe.send((report, gt.stats().compiles - before))


class _Worker:
    """A process that is given one seed at a time, so that its death names the seed."""

    def __init__(self, steps):
        self.steps, self.seeds = steps, []
        self.start()

    def start(self):
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs, self.steps), daemon=True)
        self.process.start()
        theirs.close()

    def advance(self, families):
        """Returns whether there was a seed left."""
        self.seeds = self.seeds[1:] or next(families, [])
        if self.seeds:
            self.pipe.send(self.seeds[0])
            self.since = time.monotonic()
        return bool(self.seeds)

    def result(self):
        try:
            return self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
            report = f"# Seed {self.seeds[0]}: the worker died or hung, exit code {self.process.exitcode}"
            self.start()
            return report, 0


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzzing", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    parser.add_argument("--workers", type=int, default=1, help="how many processes")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--steps", type=int, default=STEPS, help="calls in a program, besides its uploads")
    options = parser.parse_args()

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The workers already fill the cores.
    seeds, start = range(options.first, options.first + options.count), time.monotonic()
    families = (seeds[at : at + FAMILY] for at in range(0, len(seeds), FAMILY))
    workers = [_Worker(options.steps) for _ in range(options.workers)]
    busy = [worker for worker in workers if worker.advance(families)]
    programs = failures = compiles = 0
    while busy and time.monotonic() - start < options.seconds:
        ready = multiprocessing.connection.wait([worker.pipe for worker in busy], timeout=0.2)
        for worker in list(busy):
            if worker.pipe in ready:
                report, compiled = worker.result()
                programs, failures, compiles = programs + 1, failures + bool(report), compiles + compiled
                if report:
                    print(report, end="\n\n", flush=True)
                if not worker.advance(families):
                    busy.remove(worker)
            elif time.monotonic() - worker.since > _PATIENCE_SECONDS:
                worker.process.kill()
    seconds = time.monotonic() - start
    for worker in workers:
        worker.process.kill()
    print(
        f"{programs} programs of {options.steps} steps from seed {options.first}, {failures} failed; "
        f"{seconds:.0f} s, {programs / seconds:.1f} programs/s, "
        f"{compiles / max(programs, 1):.1f} compiles each"
    )
    return 1 if failures or not programs else 0

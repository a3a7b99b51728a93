"""What functions.py and scripts.py share: options, compiling ahead, checks and reports."""

import argparse
import contextlib
import json
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from libraries import RIVALS
from timing import quick_milliseconds

#: How many elements of a result are compared.
_SAMPLE = 4096
#: A shared host changes its speed from second to second, so everything is timed several times over.
_ROUNDS = 3


def parser_for(description, sizes, peers):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--only", nargs="+", default=[""], help="just the names that one of these regexes finds"
    )
    parser.add_argument("--size", nargs="+", choices=sizes, default=["small", "large"])
    parser.add_argument("--peers", nargs="*", default=peers, help=f"by default {' '.join(peers)}")
    parser.add_argument(
        "--jobs",
        type=int,
        default=min(16, os.cpu_count()),
        help="processes that first fill the compilers' disk caches; 0 if those are warm",
    )
    parser.add_argument("--json", help="also write the rows to this file")
    return parser


@contextlib.contextmanager
def phase(title):
    """Say how long a part of the run took."""
    start = time.perf_counter()
    yield
    print(f"[{title}: {time.perf_counter() - start:.1f} s]", flush=True)


def compile_ahead(function, tasks, jobs, meanwhile):
    """Call `function(*task)` in other processes, for what that leaves in the compilers' disk caches."""
    if not jobs:
        return
    spawn = multiprocessing.get_context("spawn")
    with phase("compiling ahead"), ProcessPoolExecutor(jobs, spawn) as pool:
        for task in tasks:
            pool.submit(function, *task)  # What fails here fails again in the run, which reports it.
        meanwhile()


@contextlib.contextmanager
def noting_failure(row, column):
    """Record an exception in the row, and let the run go on."""
    try:
        yield
    except Exception as error:
        message = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        row.setdefault("failures", {})[column] = message
        if column not in RIVALS:  # A rival often lacks a dtype, and the other one stands in.
            print(f"FAILED {row['title']} in {column}: {message}", flush=True)


def time_in_rounds(timed, batch_seconds, reach_clocks):
    """Give each `(row, column, runner)` its best time. Every library gets the same number of tries."""
    for _ in range(_ROUNDS):
        if reach_clocks:
            reach_clocks()
        for row, column, runner in timed:
            with noting_failure(row, column):
                found = quick_milliseconds(runner, batch_seconds)
                row[column] = min(found, row.get(column, found))


def arrays_of(result):
    return result if isinstance(result, tuple | list) else (result,)


def sample(library, arrays):
    """The shape of each array, and elements from all over it, on the host."""
    samples = []
    for x in arrays:
        flat = library.xp.reshape(x, (-1,))
        samples.append((tuple(x.shape), library.download(flat[:: flat.shape[0] // _SAMPLE | 1])))
    return samples


def _difference(got, want):
    """The relative L2 error. Integers, infinities and NaNs have to be equal."""
    if got.dtype.kind in "biu" and want.dtype.kind in "biu":
        return 0.0 if np.array_equal(got, want) else np.inf
    got, want = got.astype(np.complex128), want.astype(np.complex128)
    finite = np.isfinite(want)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return np.inf
    return float(np.linalg.norm(got[finite] - want[finite]) / (np.linalg.norm(want[finite]) or 1))


def require_agreement(got, references, tolerance):
    """Raise unless the sample agrees with that of some peer: the peers have their own departures."""
    errors = {}
    for name, want in references.items():
        if [shape for shape, _ in got] == [shape for shape, _ in want]:
            errors[name] = np.max([_difference(ours, theirs) for (_, ours), (_, theirs) in zip(got, want)])
        else:
            errors[name] = np.inf
    if errors and not any(error <= tolerance for error in errors.values()):
        found = ", ".join(f"{name} by {error:.2g}" for name, error in errors.items())
        raise AssertionError(f"differs from {found}; {tolerance} is allowed")


def speedup(row, column="ours"):
    """How many times as fast as the faster rival, or None."""
    rivals = [row[name] for name in RIVALS if name in row]
    return min(rivals) / row[column] if rivals and column in row else None


def print_table(title, header, lines):
    print(f"\n## {title}\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for line in lines:
        print(f"| {' | '.join(line)} |")


def cell(value, style=".4g", unit=""):
    return "" if value is None else f"{value:{style}}{unit}"


def print_target(measure, found, target, is_met):
    print(f"- {measure}: {found} (target {target}: {'met' if is_met else 'MISSED'})")


def print_mean(measure, rows, column="ours", mean_target=None, worst_target=0):
    """The geometric mean and the worst of the rows' speedups."""
    ratios = {row["title"]: ratio for row in rows if (ratio := speedup(row, column))}
    is_whole = not any(column in row.get("failures", ()) for row in rows)
    print_ratios(measure, list(ratios.items()), mean_target, worst_target, is_whole)


def print_ratios(measure, ratios, mean_target=None, worst_target=0, is_whole=True):
    """The geometric mean and the worst of `(name, ratio)` pairs, beside their targets if they have any."""
    if not ratios:
        return
    mean = statistics.geometric_mean(ratio for _, ratio in ratios)
    name, worst = min(ratios, key=lambda pair: pair[1])
    found = f"geometric mean {mean:.2f}x of {len(ratios)}, worst {worst:.2f}x ({name})"
    if mean_target is None:
        print(f"- {measure}: {found}")
        return
    target = f"{mean_target}x" + (f", none below {worst_target}x" if worst_target else "")
    print_target(measure, found, target, is_whole and mean >= mean_target and worst >= worst_target)


def print_failures(rows, always=False):
    """A rival's failure is left out where the other one stands in, unless `always`."""
    for row in rows:
        for column, message in row.get("failures", {}).items():
            if always or column not in RIVALS or not any(name in row for name in RIVALS):
                print(f"- FAILED {row['title']} in {column}: {message}")


def write_json(path, libraries, **sections):
    if path:
        with open(path, "w") as file:
            json.dump(
                {"libraries": [library.description for library in libraries], **sections}, file, indent=1
            )

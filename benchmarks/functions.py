"""Time every public function beside the faster of CuPy and PyTorch, and list the worst first.

    python benchmarks/functions.py [--only REGEX ...] [--size small large] [--dtype NAME ...] [--json FILE]

Each case of cases_*.py runs on resident inputs, contiguous and transposed, and a sample of its result
is compared with the peers'. Then come calls from and to NumPy, uploads, readbacks and start-up.
"""

import contextlib
import importlib
import inspect
import re
import warnings
from functools import cache

import harness
import numpy as np
import own_targets
import round_trips
from case import Inputs, all_cases, areas
from harness import arrays_of, cell, noting_failure, phase, speedup
from libraries import RIVALS, open_libraries, open_library
from timing import Runner

#: The side of the square inputs. `tiny` is for trying a case out.
SIDES = {"tiny": 16, "small": 100, "large": 4096}
_BATCH_SECONDS = {"tiny": 1e-5, "small": 1e-3, "large": 4e-3}
_FLOAT16_TOLERANCE = 1e-2
#: These only describe, relabel or upload an array, or control the device.
_UNTIMED = """broadcast_shapes can_cast devices evaluate explain finfo free_memory from_dlpack from_pickle
    iinfo isdtype jit kernel pack_filter profile result_type stats synchronize
    asanyarray asfortranarray atleast_1d atleast_2d atleast_3d frombuffer fromfile fromiter genfromtxt
    iscomplexobj isrealobj ix_ load loadtxt may_share_memory ndim shape size
    asarray_chkfinite asmatrix from_wgpu from_wgpu_device isscalar nditer nested_iters random.default_rng
    require shares_memory to_wgpu to_wgpu_device"""

# The peers remark on their own speed, and on casts that the cases mean.
warnings.simplefilter("ignore")


def runner_for(case, library, inputs, is_transposed):
    """The case as a call whose results are computed and stored, or None if the library lacks it."""
    call = case.call_in(library)
    if call is None:
        return None
    arguments = inputs.arguments(call, library, is_transposed)
    positional, start = tuple(arguments.values()), library.start
    needs_copy = case.is_view and any(
        library.is_view(x, arguments[name])
        for x in arrays_of(call(*positional))
        for name in inputs.names(call)
    )

    def run():
        results = arrays_of(call(*positional))
        if needs_copy:
            results = [library.copy(x) for x in results]
        start(results)
        return results

    return Runner(run, library.wait)


def layouts(case, inputs):
    return (False, True) if inputs.can_transpose(case.call) else (False,)


@cache
def _shared_inputs(n, dtype):
    return Inputs(n, dtype)


def compile_case(position, dtype, n, names):
    case, inputs = all_cases()[position], _shared_inputs(n, dtype)
    for library in open_libraries(names):
        for is_transposed in layouts(case, inputs):
            with contextlib.suppress(Exception):
                runner_for(case, library, inputs, is_transposed).call()
                library.wait()


def check(case, row, libraries, inputs):
    """Run the case once in each library, and return the runners of those in which it works."""
    runners, samples = {}, {}
    for library in libraries:
        with noting_failure(row, library.name):
            if runner := runner_for(case, library, inputs, row["transposed"]):
                samples[library.name] = harness.sample(library, runner.call())
                runners[library.name] = runner
    if "ours" in runners:
        with noting_failure(row, "ours"):
            row["dispatches"] = libraries[0].dispatches(runners["ours"].call)
            if case.tolerance is None:
                samples = {name: [(shape, x[:0]) for shape, x in sample] for name, sample in samples.items()}
            tolerance = max(case.tolerance or 0, _FLOAT16_TOLERANCE * (inputs.dtype == "float16"))
            harness.require_agreement(samples.pop("ours"), samples, tolerance)
    return runners


def measure(cases, size, dtype, libraries):
    """The rows of one size and dtype. A library's cases run back to back, so the device keeps its clocks."""
    inputs, trials = Inputs(SIDES[size], dtype), []
    with phase(f"{size} {dtype}: compiling and checking"):
        for case in cases:
            for is_transposed in layouts(case, inputs):
                row = {"name": case.name, "size": size, "dtype": dtype, "transposed": is_transposed}
                row["title"] = f"{case.name}, {size} {dtype}{' transposed' * is_transposed}"
                row["has_own_target"] = case.has_own_target
                trials.append((row, check(case, row, libraries, inputs)))
    with phase(f"{size} {dtype}: timing"):
        timed = [
            (row, library.name, runners[library.name])
            for library in libraries
            for row, runners in trials
            if library.name in runners
        ]
        harness.time_in_rounds(
            timed, _BATCH_SECONDS[size], libraries[0].reach_clocks if size == "large" else None
        )
    return [row for row, _ in trials]


def functions_without_a_case(gt):
    functions = {
        prefix + name: function
        for prefix, module in {"": gt, "linalg.": gt.linalg, "fft.": gt.fft, "random.": gt.random}.items()
        for name in getattr(module, "__all__", dir(module))
        if not name.startswith("_") and inspect.isfunction(function := getattr(module, name))
    }
    timed = {functions.get(name) for name in (*_UNTIMED.split(), *(case.function for case in all_cases()))}
    return [name for name, function in functions.items() if function not in timed]  # An alias needs none.


def print_rows(size, rows, names, most):
    rows = sorted(rows, key=lambda row: speedup(row) or np.inf)[:most]
    lines = [
        [
            row["name"],
            row["dtype"] + " transposed" * row["transposed"],
            cell(row.get("dispatches")),
            *(cell(row.get(name)) for name in names),
            cell(speedup(row), ".2f", "x"),
        ]
        for row in rows
    ]
    harness.print_table(f"{size}, worst first", ["Function", "Input", "Dispatches", *names, "Speedup"], lines)


def wins_without_a_kernel(row):
    """A result that gputensor shares or leaves unstored moves no memory, and would flatter the mean."""
    return row.get("dispatches") == 0 and (speedup(row) or 0) > 1


def print_means(size, rows):
    counted = [row for row in rows if not row["has_own_target"] and not wins_without_a_kernel(row)]
    targets = {"mean_target": 1, "worst_target": 0.5} if size == "large" else {}
    harness.print_mean(f"{size} functions", counted, **targets)
    slow = sum((speedup(row) or 1) < 0.5 for row in counted)
    print(
        f"  - {slow} are below 0.5x; {len(rows) - len(counted)} have their own target or win with no kernel"
    )
    for dtype, is_transposed in dict.fromkeys((row["dtype"], row["transposed"]) for row in counted):
        part = [row for row in counted if (row["dtype"], row["transposed"]) == (dtype, is_transposed)]
        print("  ", end="")
        harness.print_mean(dtype + " transposed" * is_transposed, part)


def main():
    parser = harness.parser_for(__doc__, SIDES, RIVALS)
    parser.add_argument("--dtype", nargs="+", help="just these dtypes")
    parser.add_argument("--area", nargs="+", choices=areas(), help="just the cases of these cases_*.py")
    parser.add_argument("--worst", type=int, help="print only this many rows of each size")
    options = parser.parse_args()
    is_wanted = re.compile("|".join(options.only)).search
    chosen, groups = all_cases(options.area), {}
    for position, case in enumerate(all_cases()):
        if case not in chosen:
            continue
        for dtype in case.dtypes:
            if is_wanted(case.name) and dtype in (options.dtype or case.dtypes):
                groups.setdefault(dtype, {})[position] = case

    # Few kernels depend on the size, and PyTorch's come compiled.
    compilers = ["ours", *{"cupy"} & {*options.peers}]
    least = min(SIDES[size] for size in options.size)
    tasks = [
        (position, dtype, min(least, SIDES["small"]), compilers)
        for dtype in groups
        for position in groups[dtype]
    ]
    harness.compile_ahead(compile_case, tasks, options.jobs, lambda: importlib.import_module("torch"))

    start_up = round_trips.measure_start_up() if is_wanted("start-up") else {}
    libraries = open_libraries(["ours", *options.peers])
    names = [library.name for library in libraries]
    print(f"{'; '.join(library.description for library in libraries)}. Times are in milliseconds.")
    rows = {size: [] for size in options.size}
    for size in rows:
        for dtype, cases in groups.items():
            rows[size] += measure(cases.values(), size, dtype, libraries)
            harness.write_json(options.json, libraries, functions=rows)
        for library in libraries:
            library.free_memory()
    with phase("round trips"):
        trips = round_trips.measure(libraries, {size: SIDES[size] for size in rows}, is_wanted)
    harness.write_json(options.json, libraries, functions=rows, round_trips=trips, start_up=start_up)

    for size in rows:
        print_rows(size, rows[size], names, options.worst)
    round_trips.print_rows(trips, names)
    print("\n## Summary")
    harness.print_failures([*(row for size in rows for row in rows[size]), *trips, start_up])
    print(f"- without a case: {', '.join(functions_without_a_case(open_library('ours').xp)) or 'none'}")
    for size in rows:
        print_means(size, rows[size])
    own_targets.print_targets(rows.get("large", []))
    round_trips.print_targets(trips, start_up)


if __name__ == "__main__":
    main()

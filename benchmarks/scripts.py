"""Time whole programs, unchanged, on gputensor, CuPy, PyTorch and NumPy, and under gt.jit and jax.jit.

    python benchmarks/scripts.py [--only REGEX ...] [--size small large] [--large-numpy] [--json FILE]

Inputs are resident, a timing includes Python's part, and a sample of each result is compared with the
peers'. Peak memory counts the inputs. The programs are in programs/.
"""

import importlib
import re
from functools import partial

import harness
import numpy as np
from harness import arrays_of, cell, noting_failure, phase, speedup
from libraries import RIVALS, open_libraries
from programs import PROGRAMS
from timing import Runner

#: A program's main array has about the square of this many elements. `tiny` is for trying a program out.
SIDES = {"tiny": 32, "small": 100, "large": 4096}
_BATCH_SECONDS = {"tiny": 1e-4, "small": 0.01, "large": 0.02}


def make_inputs(program, size):
    return [np.ascontiguousarray(x) for x in program.inputs(np.random.default_rng(0), SIDES[size])]


def runners_for(program, library, inputs):
    """The ways in which the library runs the program, by the names of their columns."""
    run = partial(program.run, library.xp)
    if library.name == "jax":
        forms = {} if program.writes else {"jax.jit": importlib.import_module("jax").jit(run)}
    else:
        forms = {library.name: run}
    if library.name == "ours" and hasattr(library.xp, "jit"):
        forms["gt.jit"] = library.xp.jit(lambda *arrays: run(*arrays))
    arrays = [library.upload(x) for x in inputs]

    def call(form):
        results = arrays_of(form(*arrays))
        library.start(results)
        return results

    return {column: Runner(partial(call, form), library.wait) for column, form in forms.items()}


def compile_program(position, sizes, name):
    program = PROGRAMS[position]
    for library in open_libraries([name]):
        for size in sizes:
            for runner in runners_for(program, library, make_inputs(program, size)).values():
                runner.call()
                runner.wait()
        library.free_memory()


def check(program, row, libraries):
    """Run the program in each library, and return the runners that work."""
    inputs = make_inputs(program, row["size"])
    runners, samples = {}, {}
    for library in libraries:
        with noting_failure(row, library.name):
            for column, runner in runners_for(program, library, inputs).items():
                with noting_failure(row, column):
                    samples[column] = harness.sample(library, runner.call())
                    runners[column] = runner
    ours = {column: samples.pop(column) for column in ("ours", "gt.jit") if column in samples}
    for column, sample in ours.items():
        with noting_failure(row, column):
            harness.require_agreement(sample, samples, program.tolerance)
    for library in libraries:
        if library.name in ("ours", "torch") and library.name in runners:
            with noting_failure(row, library.name):
                peak = library.peak_bytes(runners[library.name].call)
                if peak is not None:
                    row[f"{library.name} MiB"] = (peak + sum(x.nbytes for x in inputs)) / 2**20
    if "ours" in runners:
        with noting_failure(row, "ours"):
            row["dispatches"] = libraries[0].dispatches(runners["ours"].call)
    return runners


def measure(programs, size, libraries, columns):
    """A column's programs run back to back, so the device keeps its clocks."""
    rows = [{"title": f"{program.name}, {size}", "name": program.name, "size": size} for program in programs]
    with phase(f"{size}: compiling and checking"):
        runners = [check(program, row, libraries) for program, row in zip(programs, rows)]
    with phase(f"{size}: timing"):
        timed = [
            (row, column, by_column[column])
            for column in columns
            for row, by_column in zip(rows, runners)
            if column in by_column
        ]
        harness.time_in_rounds(timed, _BATCH_SECONDS[size], libraries[0].reach_clocks)
    return rows


def print_rows(size, rows, columns):
    columns = [column for column in columns if any(column in row for row in rows)]
    ours = [column for column in ("ours", "gt.jit") if column in columns]
    lines = [
        [
            row["name"],
            *(cell(row.get(column)) for column in columns),
            *(cell(speedup(row, column), ".2f", "x") for column in ours),
            *(cell(row.get(column)) for column in ("dispatches", "ours MiB", "torch MiB")),
        ]
        for row in rows
    ]
    speedups = [f"Speedup of {column}" for column in ours]
    harness.print_table(size, ["Program", *columns, *speedups, "Dispatches", "Peak MiB", "PyTorch's"], lines)


def print_targets(size, rows):
    targets = {"large": (3, 0.8), "small": (2, 0)}.get(size, ())
    harness.print_mean(f"{size} scripts", rows, "ours", *targets)
    harness.print_mean(f"{size} scripts under gt.jit", rows, "gt.jit", 4 if size == "small" else None)
    harness.print_mean(f"{size} scripts under jax.jit", rows, "jax.jit")
    ratios = {
        row["name"]: row["ours MiB"] / row["torch MiB"]
        for row in rows
        if {"ours MiB", "torch MiB"} <= row.keys()
    }
    if ratios:
        above = ", ".join(f"{name} {ratio:.2f}x" for name, ratio in ratios.items() if ratio > 1)
        harness.print_target(f"{size} peak memory above PyTorch's", above or "none", "none", not above)


def main():
    parser = harness.parser_for(__doc__, SIDES, [*RIVALS, "jax", "numpy"])
    parser.add_argument(
        "--large-numpy", action="store_true", help="run NumPy at the large size too, for minutes"
    )
    options = parser.parse_args()
    is_wanted = re.compile("|".join(options.only)).search
    programs = {position: program for position, program in enumerate(PROGRAMS) if is_wanted(program.name)}

    # CuPy's kernels do not depend on the size, and PyTorch's come compiled.
    sizes = {"jax": options.size, "cupy": [min(options.size, key=SIDES.get)], "ours": options.size}
    tasks = [
        (position, sizes[name], name)
        for name in sizes
        if name in ("ours", *options.peers)
        for position in programs
    ]
    harness.compile_ahead(compile_program, tasks, options.jobs, lambda: importlib.import_module("torch"))

    libraries = open_libraries(["ours", *options.peers])
    print(f"{'; '.join(library.description for library in libraries)}. Times are in milliseconds.")
    columns, rows = ["ours", "gt.jit", *RIVALS, "jax.jit", "numpy"], {}
    for size in options.size:
        skips_numpy = size == "large" and not options.large_numpy
        taking_part = [library for library in libraries if not (skips_numpy and library.name == "numpy")]
        rows[size] = measure(list(programs.values()), size, taking_part, columns)
        print_rows(size, rows[size], columns)
        harness.write_json(options.json, libraries, scripts=rows)
    print("\n## Summary")
    for size in rows:
        harness.print_failures(rows[size], always=True)
        print_targets(size, rows[size])


if __name__ == "__main__":
    main()

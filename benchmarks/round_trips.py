"""What crosses between the host and the device: NumPy in and out, transfers, one scalar, start-up."""

import json
import subprocess
import sys
from functools import partial

import cases_spatial
import numpy as np
from case import Inputs
from harness import cell, noting_failure, print_table, print_target
from timing import Runner, quick_milliseconds

_BATCH_SECONDS = 0.01
_START_UP = """
import json, time
start = time.perf_counter()
import gputensor as gt
imported = time.perf_counter()
from gputensor._engine.selection import opened_devices
opened = len(opened_devices())
assert float(gt.sum(gt.asarray([1.0, 2.0]) * 2)) == 6
print(json.dumps({"import": imported - start, "first": time.perf_counter() - start, "opened": opened}))
"""


def _through_numpy(case, inputs, library):
    """gputensor takes and returns NumPy arrays itself; a peer is wrapped in its transfers."""
    call = case.call_in(library)
    if call is None:
        return None
    arrays = {name: inputs.host(name) for name in inputs.names(call)}
    if library.name == "ours":
        return lambda: call(library.xp, **arrays)
    return lambda: library.download(
        call(library.xp, **{name: library.upload(x) for name, x in arrays.items()})
    )


def _upload(values, library):
    def call():
        x = library.upload(values)
        library.start([x])
        return x

    return call


def _readback(values, library):
    return partial(library.download, library.upload(values))


def _scalar(library):
    x = library.upload(np.ones(100, np.float32))
    return lambda: float(library.xp.sum(x))


def measure(libraries, sides, is_wanted):
    """A row for each round trip. `sides` maps the names of sizes to their sides."""
    trips = {"read one scalar": _scalar}
    for size, n in sides.items():
        inputs = Inputs(n, "float32")
        for case in cases_spatial.CASES:
            trips[f"{case.name} from and to NumPy, {size}"] = partial(_through_numpy, case, inputs)
    values = np.arange(4 * max(sides.values()) ** 2, dtype=np.float32)
    trips[f"upload {values.nbytes / 2**20:.3g} MiB"] = partial(_upload, values)
    trips[f"readback {values.nbytes / 2**20:.3g} MiB"] = partial(_readback, values)

    rows = {title: {"title": title} for title in trips if is_wanted(title)}
    for library in libraries:
        for title, row in rows.items():
            with noting_failure(row, library.name):
                if call := trips[title](library):
                    call()
                    row[library.name] = quick_milliseconds(Runner(call, library.wait), _BATCH_SECONDS, 3)
    return list(rows.values())


def measure_start_up():
    """Seconds from before the import, in a new process."""
    row = {"title": "start-up"}
    with noting_failure(row, "ours"):
        row |= json.loads(subprocess.check_output([sys.executable, "-c", _START_UP]))
    return row


def _against_torch(row):
    return row["torch"] / row["ours"] if "torch" in row and "ours" in row else None


def print_rows(rows, names):
    lines = [
        [row["title"], *(cell(row.get(name)) for name in names), cell(_against_torch(row), ".2f", "x")]
        for row in rows
    ]
    print_table("Round trips", ["Trip", *names, "Against PyTorch"], lines)


def print_targets(rows, start_up):
    for row in rows:
        if row["title"].endswith("MiB") and (ratio := _against_torch(row)):
            print_target(row["title"], f"{ratio:.2f}x PyTorch", "1.5x at 256 MiB", ratio >= 1.5)
        if row["title"].endswith("scalar") and "ours" in row:
            print_target(row["title"], f"{1e3 * row['ours']:.0f} µs", "100 µs", row["ours"] <= 0.1)
    if "import" in start_up:
        found = f"{start_up['import']:.2f} s, {start_up['opened']} devices opened"
        print_target("import", found, "0.3 s, none", start_up["import"] <= 0.3 and not start_up["opened"])
        print_target("first result", f"{start_up['first']:.2f} s", "2 s", start_up["first"] <= 2)

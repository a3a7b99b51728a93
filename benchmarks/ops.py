"""Time the spatial ops and matmul through the public API, beside PyTorch and the hardware's floor.

    python benchmarks/ops.py [SUITE ...] [--only TEXT] [--json FILE]

Inputs are resident, and every timed op's output is checked. PyTorch runs on CUDA, or on the CPU if
gputensor does.
"""

import argparse
import json
from dataclasses import replace
from math import prod

import numpy as np
import peers
import torch
import workloads
from harness import print_ratios
from timing import WARM_SECONDS, Runner, milliseconds

import gputensor as gt

SUITES = ("standard", "fresh", "mirrored", "channels_last", "activated", "products")
#: The relative L2 error allowed against float64. float16 has only its final rounding.
TOLERANCE = {"float32": 1e-5, "float16": 4e-4}
_MOVERS = {("max_unpool", "torch"): (2.2, 1.3), ("depth_to_space", "floor"): (0.88, 0.75)}
#: For each suite, op and peer: the least geometric mean, and the least ratio of any one workload.
TARGETS = {
    "standard": {
        ("conv_transpose float32", "torch"): (3, 1),
        ("conv_transpose float32", "tf32"): (1.4, 0),
        ("conv_transpose float32", "ort"): (7, 0),
        ("conv_transpose float16", "ort"): (3, 3),
        **_MOVERS,
    },
    "standard on cpu": {("conv_transpose float32", "torch"): (1, 0.4)},
    "fresh": {("conv_transpose float32", "torch"): (2.2, 1), **_MOVERS},
    "mirrored": {
        (op, "torch"): (1.2, 0.6) for op in ("conv float32", "conv float16", "max_pool", "space_to_depth")
    },
    "products": {("square matmul", "torch"): (0.85, 0.5), ("other matmul", "torch"): (0.5, 0.5)},
}


def onnx_indices(indices, plane):
    """PyTorch counts within a plane of this size, and ONNX over the whole tensor."""
    planes = torch.arange(prod(indices.shape[:2]), device=indices.device)
    return indices + plane * planes.view(*indices.shape[:2], *[1] * (indices.ndim - 2))


def upload(one, tensors):
    """The operands as a user of ONNX would bring them."""
    if one.op == "max_unpool":
        x, indices = tensors
        tensors = [x, onnx_indices(indices, prod(one.enlarged_size))]
    if one.channels_last:
        x, w, *bias = tensors
        tensors = [x.movedim(1, -1), w.permute(*range(2, w.ndim), 1, 0), *bias]
    transposed = [side in one.attrs.get("transposed", "") for side in "abc"]
    arrays = [
        gt.asarray((x.mT if flip else x).contiguous().cpu().numpy()) for x, flip in zip(tensors, transposed)
    ]
    return [x.T if flip else x for x, flip in zip(arrays, transposed)]


def our_runner(one, arrays):
    function = getattr(gt, one.op)
    options = {} if one.op == "matmul" else one.attrs | {"channels_last": one.channels_last}
    if one.is_activated:
        options["epilogue"] = lambda y: gt.maximum(y, 0)
    if one.op == "max_pool":
        options["return_indices"] = True

    def call():
        result = function(*arrays, **options)
        results = result if isinstance(result, tuple) else (result,)
        gt.evaluate(*results)
        return results

    return Runner(call, gt.synchronize)


def check(one, tensors, results):
    """Raise unless the results are right. Returns the relative error."""
    got, *others = (torch.from_numpy(np.asarray(result)).to(tensors[0].device) for result in results)
    got = got.movedim(-1, 1) if one.channels_last else got
    if one.op == "max_pool":
        want, indices = peers.torch_function(one)(*tensors)
        is_right = torch.equal(got, want) and torch.equal(*others, onnx_indices(indices, prod(one.x[2:])))
        error, allowed = float(not is_right), 0
    elif one.w is None:
        error, allowed = float(not torch.equal(got, peers.torch_function(one)(*tensors))), 0
    else:
        want = peers.torch_function(one)(*(x.double() for x in tensors))
        error, allowed = float((got - want).norm() / want.norm()), TOLERANCE[one.dtype]
    if not error <= allowed:
        raise AssertionError(f"{one.op} {one.name}: the error is {error:.2g}, and {allowed} is allowed")
    return error


def measure_ceilings(device):
    """Bytes a second of a large copy, read plus written, and float32 multiply-adds a second on paper."""
    source = torch.empty(2**27, device=device)
    target = torch.empty_like(source)
    copy_rate = (
        2e3 * source.nbytes / milliseconds(Runner(lambda: target.copy_(source), torch.cuda.synchronize))
    )
    card = torch.cuda.get_device_properties(device)
    return copy_rate, card.multi_processor_count * 128 * card.clock_rate * 1e3


def floor_milliseconds(one, result, ceilings):
    """The larger of the time to move the bytes, with indices at 4, and of the direct multiply-adds."""
    nbytes = (prod(one.x) + prod(one.w or [0]) + result.size) * result.dtype.itemsize
    nbytes += 4 * {"max_unpool": prod(one.x), "max_pool": result.size}.get(one.op, 0)
    per_element = prod(one.w[1:]) if one.w else 0
    products = {"conv_transpose": prod(one.x) * per_element, "matmul": result.size * one.x[-1]}
    return 1e3 * max(nbytes / ceilings[0], products.get(one.op, result.size * per_element) / ceilings[1])


def measure(one, device, ceilings, options):
    tensors = peers.make_inputs(one, device)
    ours = our_runner(one, upload(one, tensors))
    row = {"op": one.op, "name": one.name, "dtype": one.dtype, "ours": milliseconds(ours, options.warm)}
    results = ours.call()
    row["error"] = check(one, tensors, results)
    # CUDA keeps the clocks up, so PyTorch needs only a short warm-up.
    row["torch"] = milliseconds(peers.torch_runner(one, tensors, allow_tf32=False), options.warm / 7)
    if ceilings:
        row["floor"] = floor_milliseconds(one, results[0], ceilings)
        if one.w and one.dtype == "float32":
            row["tf32"] = milliseconds(peers.torch_runner(one, tensors, allow_tf32=True), options.warm / 7)
    if options.onnxruntime and one.op == "conv_transpose" and one in workloads.standard():
        runner = peers.onnxruntime_runner(one, *(x.cpu().numpy() for x in tensors))
        row["ort"] = milliseconds(runner, options.warm)
    return row


PEERS = {"torch": "PyTorch", "tf32": "with TF32", "ort": "ORT WebGPU", "floor": "Floor"}


def print_row(row):
    cells = [f"{row[peer]:.3f} ({row[peer] / row['ours']:.2f}x)" if peer in row else "" for peer in PEERS]
    print(
        f"| {row['op']} | {row['name']} | {row['dtype']} | {row['ours']:.3f} | {' | '.join(cells)} |",
        flush=True,
    )


def print_summary(rows, targets):
    def kind(row):
        if row["op"] == "matmul":
            return "square matmul" if row["name"].startswith("square") else "other matmul"
        return f"{row['op']} {row['dtype']}" if row["op"].startswith("conv") else row["op"]

    for name in dict.fromkeys(map(kind, rows)):
        for peer, label in PEERS.items():
            ratios = [
                (row["name"], row[peer] / row["ours"]) for row in rows if kind(row) == name and peer in row
            ]
            print_ratios(f"{name} against {label}", ratios, *targets.get((name, peer), ()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; by default the first"
    )
    parser.add_argument("--only", default="", help="just the workloads whose op or name has this in it")
    parser.add_argument("--seed", type=int, default=0, help="of the fresh suite")
    parser.add_argument("--warm", type=float, default=WARM_SECONDS, help="seconds of load before each timing")
    parser.add_argument("--onnxruntime", action="store_true", help="also time onnxruntime-ep-webgpu")
    parser.add_argument("--json", help="also write the rows to this file")
    options = parser.parse_args()

    ours = gt.zeros(0).device
    device = "cpu" if ours.name == "cpu" else "cuda"
    ceilings = measure_ceilings(device) if device == "cuda" else None
    report = {"device": ours.description, "torch": torch.__version__, "ceilings": ceilings, "suites": {}}
    print(f"{ours.description}, PyTorch {torch.__version__}. Milliseconds, and how many times ours that is.")
    if ceilings:
        print(
            f"Copy rate {ceilings[0] / 1e12:.2f} TB/s; float32 {2 * ceilings[1] / 1e12:.1f} TFLOP/s on paper."
        )
    for suite in options.suites or SUITES[:1]:
        print(f"\n## {suite}\n| Op | Workload | Dtype | Ours | {' | '.join(PEERS.values())} |\n{'|---' * 8}|")
        rows = report["suites"][suite] = []
        for one in workloads.fresh(options.seed) if suite == "fresh" else getattr(workloads, suite)():
            if options.only in f"{one.op} {one.name}":
                if device == "cpu" and one.op != "matmul":
                    one = replace(one, x=[min(one.x[0], 2), *one.x[1:]])
                rows.append(measure(one, device, ceilings, options))
                print_row(rows[-1])
        print_summary(rows, TARGETS.get(suite if device == "cuda" else f"{suite} on cpu", {}))
    if options.json:
        with open(options.json, "w") as file:
            json.dump(report, file, indent=1)


if __name__ == "__main__":
    main()

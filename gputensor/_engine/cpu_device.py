"""The `cpu` device: NumPy arrays, and primitives that run when they are called."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.dtypes import HostArray
from .._core.stats import Stats
from .._core.storage import Storage, storage_of
from .._core.view import View
from .._cpu.convolution import filter_packing
from .._cpu.registry import RUNNERS
from .._graph.nodes import Call, Cell, Leaf, Node
from .._graph.spatial import Convolve, Packing
from .device import Device
from .recorder import recorder_for, recorders, refuse_while_recording


class _Memory:
    """A flat array, counted for as long as a node has it."""

    __slots__ = ("_counters", "values")

    def __init__(self, values: HostArray, counters: Stats) -> None:
        self.values, self._counters = values, counters
        counters.add_live(values.nbytes)

    def __del__(self) -> None:
        self._counters.live_bytes -= self.values.nbytes


def _elements(node: Node, view: View) -> HostArray:
    dtype = node.storage.dtype
    if node.leaf is Leaf.SCALAR:
        value = np.frombuffer(node.data, node.storage.host, 1).astype(dtype)
        return np.ndarray(view.shape, dtype, value, 0, (0,) * len(view.shape))
    flat = np.arange(node.size, dtype=dtype) if node.leaf is Leaf.POSITIONS else node.data.values
    strides = tuple(stride * dtype.itemsize for stride in view.strides)
    return np.ndarray(view.shape, dtype, flat, view.offset * dtype.itemsize, strides)


class CpuDevice(Device):
    needs_finite_filters = False
    fuses = False

    def __init__(self) -> None:
        super().__init__("cpu", f"NumPy {np.__version__} on {os.cpu_count()} cores", has_float64=True)

    def upload(self, values: HostArray) -> Cell:
        self.counters.uploads += 1
        return Cell(self._node(np.array(values, order="C")))

    def read(self, cell: Cell, view: View) -> HostArray:
        refuse_while_recording("read an array")
        self.counters.readbacks += 1
        return _elements(cell.node, view).copy()

    def run(self, call: Call, operands: Sequence[Cell], into: Cell | None = None) -> Cell:
        if call.op.overwrites:
            # Every earlier reader has run, so a target that takes the result is overwritten where it is.
            if into is not operands[0]:
                operands = [Cell(self._node(operands[0].node.data.values.copy())), *operands[1:]]
            self._call(call, operands)
            old = operands[0].node
            node = Node(old.storage, old.size, old.data)
        else:
            (node,) = self._compute(call, operands)
        if into is None:
            return Cell(node)
        into.replace(node)
        return into

    def run_with_siblings(self, call: Call, operands: Sequence[Cell]) -> list[Cell]:
        return [Cell(node) for node in self._compute(call, operands)]

    def require_room(self, size: int, storage: Storage) -> None:
        """NumPy raises at once if there is none."""

    def filter_packing(self, op: Convolve) -> Packing:
        return filter_packing(op)

    def evaluate(self, cells: Sequence[Cell]) -> None:
        """Nothing is ever pending."""

    def synchronize(self) -> None:
        """Nothing is ever running."""

    def free_memory(self) -> None:
        """Nothing is pooled."""

    def _compute(self, call: Call, operands: Sequence[Cell]) -> list[Node]:
        op = call.op
        if call.size == 0:
            return [
                self._node(np.empty(shape, form.dtype)) for shape, form in [(0, op.storage), *op.siblings]
            ]
        results = self._call(call, operands)
        return [self._node(result) for result in (results if isinstance(results, tuple) else [results])]

    def _call(self, call: Call, operands: Sequence[Cell]) -> Any:
        if recorders:
            recorder_for(self)
        self.counters.dispatches += 1
        arrays = [_elements(cell.node, view) for cell, view in zip(operands, call.views)]
        # A GPU raises no floating-point warnings, so neither does this.
        with np.errstate(all="ignore"):
            return RUNNERS[type(call.op)](call.op, *arrays)

    def _node(self, values: HostArray) -> Node:
        return Node(storage_of(values.dtype), values.size, _Memory(values.ravel(), self.counters))

"""The ONNX project's own test data for the six ops."""

from importlib import import_module

import numpy as np
import pytest
from onnx import helper
from onnx.backend.test.case import node as node_tests

import gputensor as gt


def max_pool(x, *, outputs, strides=1, **attributes):
    return gt.max_pool(x, strides=strides, return_indices=outputs == 2, **attributes)


def max_unpool(x, indices, output_shape=None, *, outputs, **attributes):
    return gt.max_unpool(x, indices, output_shape=output_shape, **attributes)


def without_kernel_shape(op):
    return lambda *inputs, outputs, kernel_shape=None, **attributes: op(*inputs, **attributes)


OPS = {
    "MaxUnpool": max_unpool,
    "MaxPool": max_pool,
    "DepthToSpace": without_kernel_shape(gt.depth_to_space),
    "SpaceToDepth": without_kernel_shape(gt.space_to_depth),
    "ConvTranspose": without_kernel_shape(gt.conv_transpose),
    "Conv": without_kernel_shape(gt.conv),
}


def attributes_of(case):
    values = {item.name: helper.get_attribute_value(item) for item in case.model.graph.node[0].attribute}
    return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


# Importing a module generates its cases. Collecting those of every op would take far longer.
for op_type in OPS:
    import_module(f"{node_tests.__name__}.{op_type.lower()}")
CASES = [case for case in node_tests._NodeTestCases if case.model.graph.node[0].op_type in OPS]
OFFERED = [case for case in CASES if not attributes_of(case).get("storage_order")]


def test_only_the_case_for_column_major_indices_is_left_out():
    assert len(CASES) >= 46  # The number in onnx 1.24.
    assert len(OFFERED) == len(CASES) - 1


@pytest.mark.parametrize("case", OFFERED, ids=lambda case: case.name)
def test_an_onnx_node_test_passes(case):
    ((inputs, wanted),) = case.data_sets
    op = OPS[case.model.graph.node[0].op_type]
    results = op(*map(gt.asarray, inputs), outputs=len(wanted), **attributes_of(case))
    for got, want in zip(results if len(wanted) > 1 else [results], wanted, strict=True):
        np.testing.assert_array_equal(got.numpy(), want, strict=True)

"""The workloads in PyTorch, which also makes the inputs and the reference, and in ONNX Runtime."""

from functools import cache

import numpy as np
import torch
from timing import Runner
from torch.nn import functional

torch.backends.cudnn.benchmark = True


def make_inputs(one, device):
    """Tensors in ONNX's layout."""
    generator = torch.Generator(device).manual_seed(0)

    def random(shape):
        values = torch.randn(shape, generator=generator, device=device)
        return (values.abs() * 50 if one.dtype == "uint8" else values).to(getattr(torch, one.dtype))

    if one.op == "max_unpool":
        return list(_max_pool(one, random([*one.x[:2], *one.enlarged_size])))
    inputs = [random(shape) for shape in (one.x, one.w) if shape]
    return [*inputs, random([one.w[1] * one.attrs.get("group", 1)])] if one.is_activated else inputs


def _window(one):
    return {"stride": one.per_axis("strides", 1), "padding": one.per_axis("pads", 0)}


def _max_pool(one, x):
    pool = getattr(functional, f"max_pool{one.rank}d")
    return pool(x, one.attrs["kernel_shape"], **_window(one), return_indices=True)


def _shuffle(one, x):
    block, (batch, channels, height, width) = one.attrs["blocksize"], x.shape
    if one.attrs["mode"] == "CRD":
        return (functional.pixel_shuffle if one.op == "depth_to_space" else functional.pixel_unshuffle)(
            x, block
        )
    if one.op == "depth_to_space":
        moved = x.view(batch, block, block, -1, height, width).permute(0, 3, 4, 1, 5, 2)
        return moved.reshape(batch, -1, height * block, width * block)
    moved = x.view(batch, channels, height // block, block, -1, block).permute(0, 3, 5, 1, 2, 4)
    return moved.reshape(batch, -1, height // block, width // block)


def torch_function(one):
    if one.op in ("conv", "conv_transpose"):
        options = _window(one) | {
            "dilation": one.per_axis("dilations", 1),
            "groups": one.attrs.get("group", 1),
        }
        if one.op == "conv_transpose":
            options["output_padding"] = one.per_axis("output_padding", 0)
        convolve = getattr(functional, f"{one.op}{one.rank}d")
        finish = torch.relu_ if one.is_activated else lambda y: y
        return lambda *inputs: finish(convolve(*inputs, **options))
    if one.op == "max_unpool":
        unpool, window = getattr(functional, f"max_unpool{one.rank}d"), _window(one)
        return lambda x, indices: unpool(x, indices, one.attrs["kernel_shape"], **window)
    if one.op == "max_pool":
        return lambda x: _max_pool(one, x)
    return torch.matmul if one.op == "matmul" else lambda x: _shuffle(one, x)


def torch_runner(one, inputs, allow_tf32):
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = allow_tf32
    if one.channels_last and one.rank > 1:
        layout = torch.channels_last if one.rank == 2 else torch.channels_last_3d
        inputs = [x.contiguous(memory_format=layout) if x.ndim > 1 else x for x in inputs]
    inputs = [
        x.mT.contiguous().mT if side in one.attrs.get("transposed", "") else x
        for side, x in zip("abc", inputs)
    ]
    function = torch_function(one)
    return Runner(lambda: function(*inputs), torch.cuda.synchronize if inputs[0].is_cuda else lambda: None)


@cache
def _webgpu_devices():
    import onnxruntime
    import onnxruntime_ep_webgpu as plugin

    onnxruntime.register_execution_provider_library("webgpu", plugin.get_library_path())
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == plugin.get_ep_name()][:1]


def onnxruntime_runner(one, x, w):
    """ConvTranspose on the WebGPU provider, with resident inputs, graph capture and no CPU fallback."""
    import onnxruntime
    from onnx import helper, numpy_helper

    kind = helper.np_dtype_to_tensor_dtype(x.dtype)
    y_shape = [one.x[0], one.w[1] * one.attrs.get("group", 1), *one.enlarged_size]

    def session(node, shapes, initializers, options):
        values = [[helper.make_tensor_value_info(name, kind, shape)] for name, shape in zip("xy", shapes)]
        graph = helper.make_graph([node], one.name, *values, initializers)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=10)
        settings = onnxruntime.SessionOptions()
        settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        settings.add_provider_for_devices(_webgpu_devices(), options)
        return onnxruntime.InferenceSession(model.SerializeToString(), settings)

    def resident(shape):
        return onnxruntime.OrtValue.ortvalue_from_shape_and_type(shape, x.dtype, "webgpu", 0)

    node = helper.make_node("ConvTranspose", ["x", "w"], ["y"], **one.attrs)
    layer = session(node, (one.x, y_shape), [numpy_helper.from_array(w, "w")], {"enableGraphCapture": "1"})
    source, target = resident(one.x), resident(y_shape)
    source.update_inplace(x)
    binding = layer.io_binding()
    binding.bind_ortvalue_input("x", source)
    binding.bind_ortvalue_output("y", target)
    # Only a readback really waits for this provider.
    probe, nothing = session(helper.make_node("Neg", ["x"], ["y"]), ([4], [4]), [], {}), np.zeros(4, x.dtype)
    return Runner(lambda: layer.run_with_iobinding(binding), lambda: probe.run(None, {"x": nothing}))

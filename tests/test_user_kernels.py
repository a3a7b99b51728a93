"""`gt.kernel`: users' elementwise functions and whole shaders."""

import inspect
import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import assert_equal, counting, whole_numbers

import gputensor as gt
from gputensor._webgpu import pipelines

LEAKY = gt.kernel(
    "fn leaky(x: f32, slope: f32) -> f32 { return max(x, slope * x); }",
    cpu=lambda x, slope: np.maximum(x, slope * x),
)


def collatz_steps(n):
    return 0 if n == 1 else 1 + collatz_steps(3 * n + 1 if n % 2 else n // 2)


COLLATZ = gt.kernel(
    """
    fn collatz(start: u32) -> u32 {
      var steps = 0u;
      for (var n = start; n != 1u; n = select(n / 2u, 3u * n + 1u, n % 2u == 1u)) { steps++; }
      return steps;
    }""",
    cpu=np.vectorize(collatz_steps),
)


def saxpy_on_host(x, y, a):
    y += a * x.reshape(y.shape)


SAXPY = gt.kernel(
    """
    @group(0) @binding(0) var<storage, read> x: array<f32>;
    @group(0) @binding(1) var<storage, read_write> y: array<f32>;
    @group(0) @binding(2) var<uniform> a: f32;
    @compute @workgroup_size(64)
    fn saxpy(@builtin(global_invocation_id) id: vec3u) {
      if (id.x < arrayLength(&y)) { y[id.x] += a * x[id.x]; }
    }""",
    cpu=saxpy_on_host,
)
RESULT = "@group(0) @binding(0) var<storage, read_write> y: array<u32>;\n"


def test_a_function_broadcasts_and_takes_data_in_any_form():
    rng = np.random.default_rng(0)
    x, slope = whole_numbers(rng, (5, 7), "int8"), whole_numbers(rng, (5, 1), ">f8")
    want = np.maximum(x, slope * x).astype(np.float32)
    assert_equal(LEAKY(gt.asarray(x.T).T, slope=slope), want)
    assert_equal(LEAKY([-2, 4], np.float64(0.5)), np.float32([-1, 4]))
    assert_equal(LEAKY(-2, 0.5), np.float32(-1))
    assert LEAKY(gt.zeros((0, 3)), 1).shape == (0, 3)


def test_a_function_fuses_on_both_sides_and_a_new_scalar_compiles_nothing(webgpu):
    values = whole_numbers(np.random.default_rng(1), (9, 11))
    x = gt.asarray(values)
    for slope, compiles in ((0.5, None), (0.25, 0)):
        with counting() as added:
            got = np.asarray(LEAKY(gt.sum(LEAKY(x - 1, slope) * 2, 1), slope))
        sums = np.sum(np.maximum(values - 1, slope * (values - 1)) * 2, 1)
        assert_equal(got, np.maximum(sums, slope * sums))
        assert added.dispatches == 1 and compiles in (None, added.compiles)
    assert gt.explain(LEAKY(x @ x.T, 0.5)).kernels[0].fused == ("leaky",)


def test_a_users_names_change_nothing_that_is_fused_beside_them(webgpu):
    source = """
    struct Thread {{ p: f32, max: f32 }}  // fn hidden(x: f32) {{
    const p = {};  /* @compute /* nested */ }} {{{{ x }}}} */
    fn select(x: f32) -> f32 {{ return Thread(x, p).max; }}
    fn add_f32(a: f32, b: f32) -> f32 {{ return a * b; }}
    fn copy(x: f32) -> f32 {{ return add_f32(x, select(x)); }}"""
    double, triple = gt.kernel(source.format(2.0)), gt.kernel(source.format(3.0))
    x = gt.asarray([1.0, 2.0])
    with counting() as added:
        assert gt.where(x > 1, double(x) + 1, triple(x) + 1).tolist() == [4, 5]
    assert added.dispatches == 1


def test_a_function_can_be_chosen_by_name_and_use_the_library_and_other_types(webgpu):
    source = """
    fn turned(z: vec2f, flip: bool, n: i32) -> vec2<f32> { return select(z, z.yx, flip) * abs_f32(f32(n)); }
    fn is_odd(n: u32) -> bool { return n % 2u == 1u; }"""
    turned = pickle.loads(pickle.dumps(gt.kernel(source, name="turned")))
    assert_equal(turned([1 + 2j, 3], gt.kernel(source)(gt.arange(1, 3)), -2), np.complex64([4 + 2j, 6]))


def test_float64_works_or_is_refused_by_name(device):
    nudge = gt.kernel("fn nudge(x: f64) -> f64 { return x + 1e-12lf; }", cpu=lambda x: x + 1e-12)
    if device.has_float64:
        assert_equal(nudge(np.float64([1])), np.float64([1 + 1e-12]))
    else:
        with pytest.raises(TypeError, match=r"nudge: .* no float64"):
            nudge(1.0)


def test_a_loop_never_runs_on_the_padding_past_an_array():
    # From 0, which lies between the rows and after them, the loop would not end.
    starts = np.zeros((3, 8), np.uint32)
    starts[:, :7] = np.arange(1, 22).reshape(3, 7)
    x = gt.asarray(starts)[:, :7]
    want = np.vectorize(collatz_steps)(starts[:, :7]).astype(np.uint32)
    assert_equal(COLLATZ(x) > 9, want > 9)
    assert int(gt.max(COLLATZ(x))) == want.max()
    assert int(COLLATZ(27)) == 111
    assert [kernel.variant for kernel in gt.explain(COLLATZ(x) > 9).kernels] in ([], ["guarded"])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: LEAKY(1.0), TypeError, "leaky: takes one value for each of x, slope; got 1 by position"),
        (lambda: LEAKY(1.0, x=2.0), TypeError, "and x by name"),
        (lambda: LEAKY(gt.ones(2), gt.ones(3)), ValueError, r"leaky: shapes \(2,\) and \(3,\)"),
        (lambda: LEAKY("one", 1), TypeError, "leaky: "),
        (lambda: COLLATZ(gt.ones(2)), TypeError, "collatz: start takes uint32, got float32"),
        (lambda: COLLATZ(1.5), TypeError, "start takes uint32, got 1.5"),
        (lambda: COLLATZ(-1), OverflowError, "cannot hold -1"),
        (lambda: gt.kernel(b"fn"), TypeError, "WGSL as a str"),
        (lambda: gt.kernel("fn f(x: f32) -> f32 { return x; }", name="g"), ValueError, "one of 'f', got 'g'"),
        (lambda: SAXPY(gt.ones(2), gt.ones(2), 1), TypeError, "needs workgroups="),
        (lambda: SAXPY(gt.ones(2), gt.ones(2), 1, workgroups=65536), ValueError, "0 to 65535, got 65536"),
        (lambda: SAXPY(gt.ones(2), np.ones(2, "f4"), 1, workgroups=1), TypeError, "y is written.*ndarray"),
        (lambda: SAXPY([1], gt.ones(2, "int32"), 1, workgroups=1), TypeError, "of float32, got int32"),
        (lambda: SAXPY([1], gt.broadcast_to(gt.ones(1), (2,)), 1, workgroups=1), ValueError, "read-only"),
        (lambda: SAXPY(gt.ones(0), gt.ones(2), 1, workgroups=1), ValueError, "empty array, and x is one"),
        (lambda: SAXPY(gt.ones(2), gt.ones(2), (1, 2), workgroups=1), TypeError, "a takes a number"),
    ],
)
def test_a_bad_call_says_what_would_have_worked(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_numpy_function_may_be_an_object_that_cannot_be_hashed():
    @dataclass
    class Scale:
        factor: float

        def __call__(self, x):
            return self.factor * x

    twice = gt.kernel("fn twice(x: f32) -> f32 { return 2 * x; }", cpu=Scale(2))
    assert twice(gt.ones(2)).tolist() == [2, 2]


def test_cpu_needs_a_numpy_function_which_cannot_spoil_its_operands():
    source, x = "fn same(x: f32) -> f32 { return x; }", gt.ones(2, device="cpu")
    with pytest.raises(RuntimeError, match=r"same: .* cannot run WGSL.* cpu="):
        gt.kernel(source)(x)
    with pytest.raises(ValueError, match="read-only"):
        gt.kernel(source, cpu=lambda x: x.fill(0))(x)
    with pytest.raises(ValueError, match=r"shape \(2,\), got shape \(1,\)"):
        gt.kernel(source, cpu=lambda x: x[:1])(x)
    gt.kernel(source, cpu=lambda x: x)(x)[0] = 5
    assert x.tolist() == [1, 1]


def test_more_arrays_than_the_device_binds_are_refused_at_the_call(webgpu):
    count = webgpu.caps.storage_bindings
    total = gt.kernel(f"fn total({', '.join(f'a{n}: f32' for n in range(count))}) -> f32 {{ return a1; }}")
    with pytest.raises(ValueError, match=f"total: .* at most {count} arrays"):
        total(*(gt.asarray([1.0]) for _ in range(count)))


def test_a_compile_error_points_into_the_python_file(webgpu):
    line = inspect.currentframe().f_lineno
    broken = gt.kernel("""
        fn helper(x: f32) -> f32 { return x; }
        fn broken(x: f32) -> f32 {
        	return helper(x) * helper(scale);
        }""")  # noqa: E101
    pending = gt.ones(3) + 1
    with pytest.raises(SyntaxError, match="no definition in scope for identifier: `scale`") as caught:
        broken(pending)
    error = caught.value
    assert (error.filename, error.lineno) == (__file__, line + 4)
    assert error.text[error.offset - 1 :] == "scale);"
    assert pending.tolist() == [2] * 3


FUNCTION = "fn f(x: f32) -> f32 {{\n  {}\n}}"
MAIN = "@compute @workgroup_size(1) fn main() {{\n  {}\n}}"


@pytest.mark.parametrize(
    ("source", "message", "at"),
    [
        ("", "expected a function", ""),
        ("x + 1", "needs a `;`", "x + 1"),
        (FUNCTION.format("return (x;"), r"`\(` is never closed", "(x;"),
        (FUNCTION.format("return x; /* "), "comment is never closed", "/* "),
        (FUNCTION.format("return x x;"), "expected `;`", "x;"),
        (FUNCTION.format("let n = 1i; return x + n;"), "Add can't work with f32 and i32", "x + n;"),
        (FUNCTION.format("return f(x);"), "declaration of `f` is recursive", "f(x);"),
        (FUNCTION.format("return sine_f32(x);"), "`sine_f32`", "sine_f32(x);"),
        (FUNCTION.format("return dpdx(x);"), "stage", "f(x: f32) -> f32 {"),
        (FUNCTION.format("return x; \0"), "expected statement", "\0"),
        (FUNCTION.format("workgroupBarrier(); return x;"), "needs a whole shader", "workgroupBarrier"),
        (
            FUNCTION.format("const N = 1 << 24; var a = array<f32, N>(); return a[u32(x)];"),
            "at most",
            "array",
        ),
        ("var<private> n: f32;" + FUNCTION.format("return n;"), "needs a whole shader", "var<private>"),
        ("fn f(x: mat2x2f) -> f32 { return 1; }", "works on f32, .* got `mat2x2f`", "x: mat2x2f"),
        (FUNCTION.format(f"return {'(' * 3000}x{')' * 3000};"), "too deeply nested", "("),
        (FUNCTION.format(f"return x{' + x' * 20000};"), "too long", "+"),
        (FUNCTION.format("return 1u;"), "expression does not match the declared return type", "1u;"),
        ("fn f(x: f32) { }", "and a result", "(x: f32)"),
        (MAIN.format(""), "needs a `var<storage, read_write>`", "main"),
        (RESULT + MAIN.format("y[0] = nothing;"), "`nothing`", "nothing;"),
        (RESULT + RESULT.replace(" y", " z") + MAIN.format(""), "numbers of its own", "var"),
        (RESULT.replace("u32", "u32, 999") + MAIN.format(""), "a storage binding is", "array"),
        (RESULT + "@compute @workgroup_size(512) fn wide() {}", "512", "wide"),
        (RESULT + "override n: u32;" + MAIN.format("y[0] = n;"), "use `const`", "override"),
        (
            RESULT + "var<workgroup> w: array<u32, 1 << 16>;" + MAIN.format(""),
            "workgroup memory",
            "var<workgroup>",
        ),
    ],
    ids=lambda value: value[:14] if value.isprintable() else "",
)
def test_faulty_wgsl_raises_at_its_place_and_spoils_nothing(webgpu, source, message, at):
    pending = gt.ones(3) + 1
    with pytest.raises(SyntaxError, match=message) as caught:
        if "@compute" in source:
            gt.kernel(source)(gt.zeros(1, "uint32"), workgroups=1)
        else:
            gt.kernel(source)(pending)
    assert caught.value.text[caught.value.offset - 1 :].startswith(at)
    assert pending.tolist() == [2] * 3


@pytest.mark.parametrize("builtin", ["countLeadingZeros", "countOneBits", "firstTrailingBit"])
def test_a_builtin_that_aborts_on_64_bits_is_refused(webgpu, builtin):
    with pytest.raises(SyntaxError, match="crashes drivers" if webgpu.caps.int64 else "has no u64"):
        gt.kernel(f"fn f(x: u32) -> u32 {{ return u32({builtin}(u64(x))); }}")(1)


@pytest.mark.parametrize(
    ("source", "at"),
    [
        ("fn f(x: f64) -> f64 { return sin(x); }", "sin"),
        ("fn f(x: f64) -> f64 { return f64(cos(f32(exp(vec2(x, x)).y))); }", "exp"),
        (RESULT + MAIN.format("var two = 2.0lf; y[0] = u32(log(two));"), "log"),
    ],
    ids=["scalar", "vector", "shader"],
)
def test_a_builtin_that_is_wrong_on_f64_is_refused(webgpu, source, at):
    if not webgpu.has_float64:
        pytest.skip("needs a device with float64")
    with pytest.raises(SyntaxError, match=f"no {at} for f64") as caught:
        gt.kernel(source)(gt.ones(1, "uint32"), **{"workgroups": 1} if "@compute" in source else {})
    assert caught.value.text[caught.value.offset - 1 :].startswith(at)


def test_builtins_on_f32_and_on_constants_work_beside_f64(webgpu):
    if not webgpu.has_float64:
        pytest.skip("needs a device with float64")
    mixed = gt.kernel("fn f(x: f64) -> f64 { return sqrt(x) * cos(0.0) + f64(exp2(f32(x))); }")
    assert float(mixed(4.0)) == pytest.approx(18)


def test_a_kernel_with_a_users_code_fused_in_is_compiled_with_bounds_checks(webgpu, monkeypatch):
    pick = gt.kernel("fn pick(i: u32) -> f32 { var a = array(1.0, 2.0); a[i] = 7; return a[0]; }")
    assert float(pick(0)) == 7
    calls, checked = [], pipelines.checked

    class Spy:
        def __getattr__(self, name):
            calls.append(name)
            return getattr(checked, name)

    monkeypatch.setattr(pipelines, "checked", Spy())
    total = gt.sum(pick(gt.asarray(np.uint32([1, 2**31]))))
    assert total.item() == 2
    assert [name for name in calls if "ShaderModule" in name] == ["wgpuDeviceCreateShaderModule"]


def test_a_shader_is_a_lazy_write_that_earlier_results_do_not_see(device):
    values = whole_numbers(np.random.default_rng(2), 101)
    x, y = gt.asarray(values), gt.asarray(values + 1)
    with counting() as added:
        view = y[1:]
        assert SAXPY(x, y, a=2, workgroups=2) is y
    assert added.dispatches == (0 if device.fuses else 1)
    with counting() as added:
        SAXPY(x, y, 0, workgroups=2)
        assert_equal(view, (3 * values + 1)[1:])
    assert (added.dispatches, added.live_bytes) == (1, 0)
    earlier = y + 0
    SAXPY(y, y, 1, workgroups=2)
    assert_equal(y, 6 * values + 2)
    assert_equal(earlier, 3 * values + 1)


def test_a_shader_takes_views_and_other_dtypes():
    y = gt.zeros((3, 4))
    SAXPY(gt.arange(12)[::-1][:6], y[:, ::2], 1.0, workgroups=1)
    SAXPY([1, 1], y[0, :2], 100, workgroups=1)
    SAXPY([1], y, 1, workgroups=(0, 1))
    assert y.tolist() == [[111, 100, 10, 0], [9, 0, 8, 0], [7, 0, 6, 0]]


def test_a_shader_fed_by_a_bad_index_is_skipped_whole(webgpu):
    y = gt.asarray([1.0, 2.0])
    SAXPY(gt.ones(3)[gt.asarray([0, 3])], y, 1, workgroups=1)
    with pytest.raises(IndexError):
        y.tolist()
    assert y.tolist() == [1, 2]


def test_a_shader_has_several_results_a_struct_and_a_grid_of_three_axes():
    def on_host(counts, z, cells, scale, shift, flag):
        counts += [24, z.size]
        cells += np.arange(24, dtype=np.int32).reshape(cells.shape) * scale + shift[2] + int(z[1].imag) * flag

    shader = gt.kernel(
        """
        struct Options { scale: i32, shift: vec3i, flag: u32 }
        @group(1) @binding(7) var<storage, read_write> cells: array<i32>;
        @group(0) @binding(5) var<storage> z: array<vec2f>;
        @binding(0) @group(0) var<storage, read_write> counts: array<atomic<u32>>;
        @group(0) @binding(3) var<uniform> options: Options;
        fn main(id: vec3u) -> u32 { return (id.z * 3u + id.y) * 4u + id.x; }
        @compute @workgroup_size(1)
        fn fill(@builtin(workgroup_id) id: vec3u) {
          let at = main(id);
          cells[at] += i32(at) * options.scale + options.shift.z + i32(z[1].y) * i32(options.flag);
          atomicAdd(&counts[0], 1u);
          atomicMax(&counts[1], arrayLength(&z));
        }""",
        cpu=lambda counts, *rest: on_host(counts.view(np.int32), *rest),
    )
    counts, cells = gt.zeros(2, "uint32"), gt.ones((2, 3, 4), "int32")
    results = shader(counts, [0, 5j, 0], cells, -2, shift=(0, 0, 7), flag=True, workgroups=(4, 3, 2))
    assert results[0] is counts and results[1] is cells
    assert counts.tolist() == [24, 3]
    assert_equal(cells, np.arange(24, dtype=np.int32).reshape(2, 3, 4) * -2 + 13)


def test_a_shader_sees_both_words_of_an_int64(webgpu):
    if not webgpu.caps.int64:
        pytest.skip("needs shader-int64")
    shader = gt.kernel(RESULT.replace("u32", "i64") + MAIN.format("y[1] -= y[0] << 40u;"))
    assert shader(gt.asarray([3, 1]), workgroups=1).tolist() == [3, 1 - (3 << 40)]


def test_stray_writes_of_a_shader_reach_no_other_array(webgpu):
    stray = gt.kernel(RESULT + MAIN.format("for (var i = 4u; i < 60000u; i++) { y[i * 7u] = 9u; }"))
    whole, neighbours = gt.zeros(64, "uint32"), [gt.asarray(np.zeros(64, np.uint32)) for _ in range(4)]
    stray(whole[:4], workgroups=1)
    assert not np.asarray(whole[4:]).any() and not np.asarray(neighbours).any()


def test_kernels_replay_under_jit():
    @gt.jit
    def step(x, y):
        SAXPY(LEAKY(x, 0.5), y, 2, workgroups=1)

    x, y = gt.asarray([-1.0, 1.0]), gt.asarray([0.0, 0.0])
    for _ in range(3):
        step(x, y)
    assert y.tolist() == [-3, 6]


def test_two_results_of_a_shader_may_interleave_but_not_overlap():
    source = RESULT + RESULT.replace("binding(0)", "binding(1)").replace(" y", " z")
    shader = gt.kernel(
        source + MAIN.format("y[0] = 1; z[0] = 2;"), cpu=lambda y, z: (y.put(0, 1), z.put(0, 2))
    )
    x = gt.zeros(4, "uint32")
    with pytest.raises(ValueError, match="y and z are both written"):
        shader(x[1:], x, workgroups=1)
    shader(x[::2], x[1::2], workgroups=1)
    assert x.tolist() == [1, 2, 0, 0]

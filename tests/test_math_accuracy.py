"""How near the math library comes to the exact results."""

import numpy as np
import pytest
from elementwise_cases import accuracy, assert_matches, complex_from, fused
from helpers import ROOT, assert_equal, device_dtypes, script

import gputensor as gt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

JUDGED = [
    name
    for name in device_dtypes("f")
    if name == "float32" or (name == "float64" and accuracy.CAN_JUDGE_FLOAT64)
]


@pytest.mark.parametrize("dtype", JUDGED)
def test_real_functions_are_within_4_ulp_over_the_normal_range(dtype, webgpu):
    worst = accuracy.worst_errors(dtype, 2**14 - 2**11, seed=1)
    assert {name: case for name, case in worst.items() if not case[0] <= 4} == {}


@pytest.mark.parametrize("dtype", JUDGED)
def test_logaddexp_is_within_4_ulp_however_much_of_the_sum_cancels(dtype, rng, webgpu):
    chances = np.concatenate([rng.uniform(0, 0.5, 3000), np.exp2(rng.uniform(-100, -1, 1000))])
    a, b = accuracy.near(rng, np.log1p(-chances), dtype), np.log(chances).astype(dtype)
    assert accuracy.ulp_errors("logaddexp", gt.logaddexp(a, b).numpy(), [a, b]).max() <= 4


@pytest.mark.parametrize("dtype", JUDGED)
@pytest.mark.parametrize("name", ["exp2", "cbrt"])
def test_exp2_and_cbrt_are_within_2_ulp(name, dtype, rng, webgpu):
    reach = 1.6 * np.finfo(dtype).maxexp
    x = np.concatenate(
        [accuracy.unary_samples(rng, 2**14, dtype), rng.uniform(-reach, reach, 2000)], dtype=dtype
    )
    assert accuracy.ulp_errors(name, getattr(gt, name)(x).numpy(), [x]).max() <= 2


def test_the_measure_of_error_sees_a_wrong_result():
    x = np.float32([0.5, 1, 100, -200, np.nan])
    got = np.exp(x.astype("float64")).astype("float32")
    assert accuracy.ulp_errors("exp", got, [x]).max() <= 0.5
    wrong = np.float32([got[0] + 5 * np.spacing(got[0]), np.nan, 3e38, 1e-30, 0])
    assert accuracy.ulp_errors("exp", wrong, [x]).min() > 4


def test_the_constants_are_those_that_the_script_derives(capsys):
    script("benchmarks/fit_constants.py").main()
    assert capsys.readouterr().out == (ROOT / "wgsl/functions/constants.wgsl.jinja").read_text()


def test_every_float16_is_within_1_ulp():
    x = np.arange(2**16, dtype="uint16").view("float16")[::5]
    for name, got in fused(accuracy.UNARY, x).items():
        want = getattr(np, name)(x.astype("float64")).astype("float16")
        assert_matches(name, got, want, [x], ulps=1)


@pytest.mark.parametrize("dtype", JUDGED)
def test_whole_powers_and_their_logarithms_are_exact(dtype, webgpu):
    cases = [
        (b, n, b**n) for b in range(-20, 21) for n in range(64) if abs(b**n) < 2 ** np.finfo(dtype).nmant
    ]
    base, exponent, power = np.array(cases, dtype).T
    assert_equal(gt.pow(base, exponent), power)
    tens, twos = np.arange(11, dtype=dtype), np.arange(-126, 128, dtype=dtype)
    assert_equal(gt.log10(np.array([10**n for n in range(11)], dtype)), tens)
    powers = np.ldexp(np.ones_like(twos), twos.astype(int))
    assert_equal(gt.log2(powers), twos)
    assert_equal(gt.pow(np.full_like(twos, 2), twos), powers)
    assert_equal(gt.exp2(twos), powers)
    roots = np.arange(-255, 256, dtype=dtype)
    assert_equal(gt.cbrt(roots * roots * roots), roots)


def complex_samples(dtype, count=1500):
    """Everyday values, the whole range, and the neighbourhoods of the unit circle and the branch points."""
    rng = np.random.default_rng(0)

    def spread(octaves):
        return np.exp2(rng.uniform(-octaves, octaves, count)) * rng.choice([-1, 1], count)

    def small():
        return np.exp2(rng.uniform(-np.finfo(dtype).nmant, -1, count)) * np.exp(
            1j * rng.uniform(-4, 4, count)
        )

    parts = [
        rng.normal(0, 2, count) + 1j * rng.normal(0, 2, count),
        *(complex_from(spread(octaves), spread(octaves)) for octaves in (10, 40, np.finfo(dtype).maxexp - 2)),
        np.exp(1j * rng.uniform(-4, 4, count)) * (1 + small()),
        rng.choice([0, 1, -1, 1j, -1j], count) + small(),
    ]
    return np.concatenate(parts).astype(dtype)


def exact_log1p(z):
    real = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2
    return np.where(np.abs(z) < 0.5, real + 1j * np.angle(1 + z), np.log(1 + z))


def assert_close_in_norm(name, got, exact, operand, epsilons):
    info = np.finfo(got.dtype)
    is_in_range = (np.abs(exact) < info.max) & (np.abs(exact) > info.smallest_normal / info.eps)
    errors = (
        np.where(is_in_range, np.nan_to_num(np.abs(got - exact) / np.abs(exact), nan=np.inf), 0) / info.eps
    )
    assert is_in_range.mean() > 0.5
    worst = np.argmax(errors / epsilons)
    assert (errors <= epsilons).all(), f"{name}({operand[worst]}) = {got[worst]}, not {exact[worst]}"


@pytest.mark.parametrize("dtype", JUDGED)
def test_complex_functions_are_within_4_epsilons_in_norm(dtype, webgpu):
    z = complex_samples(np.result_type(dtype, "complex64"))
    for name in (*accuracy.COMPLEX_UNARY, "abs", "sign", "square"):
        exact = (exact_log1p if name == "log1p" else getattr(np, name))(z.astype(np.clongdouble))
        assert_close_in_norm(name, getattr(gt, name)(z).numpy(), exact, z, 4)


@pytest.mark.parametrize("dtype", JUDGED)
def test_complex_quotients_and_powers_are_close_in_norm(dtype, webgpu):
    z = complex_samples(np.result_type(dtype, "complex64"))
    wide, rng = z.astype(np.clongdouble), np.random.default_rng(1)
    divisor = rng.permutation(z)
    assert_close_in_norm("divide", gt.divide(z, divisor).numpy(), wide / divisor, z, 4)
    power = np.where(
        rng.random(len(z)) < 0.5, rng.integers(-5, 6, len(z)), rng.choice(z[:1500], len(z))
    ).astype(z.dtype)
    # exp magnifies the rounding of its argument.
    assert_close_in_norm(
        "pow", gt.pow(z, power).numpy(), wide**power, z, 4 + 2 * np.abs(power) * (1 + np.abs(np.log(wide)))
    )


def test_complex_log1p_and_expm1_keep_a_tiny_argument():
    z = np.complex64([1e-10 + 2e-10j, -3e-20 + 1e-20j])
    for name in ("log1p", "expm1"):
        assert_matches(name, getattr(gt, name)(z).numpy(), z, [z], ulps=1)


def test_logaddexp_of_float16_is_within_4_ulp_where_the_sum_cancels():
    every = np.arange(0x8001, 0xCC00, dtype=np.uint16).view(np.float16)
    complements = np.log(-np.expm1(every.astype(np.float64))).astype(np.float16)
    got = gt.logaddexp(gt.asarray(every), gt.asarray(complements)).numpy()
    want = np.logaddexp(every, complements, dtype=np.float64)
    assert (abs(got - want) / np.spacing(abs(want).astype(np.float16))).max() <= 4

"""Writes through `x[i]`, where `i` is a scalar on the device, and through the parts of a complex array."""

import weakref

import numpy as np
import pytest
from helpers import assert_equal, assert_same_as_numpy, counting

import gputensor as gt

PROGRAMS = [
    "x[i][0] = 50",
    "x[i][j][i] = 50",
    "x[:, i][j] += 50",
    "x[i] += x[j]",
    "x[i, ..., 1:][::2] *= 2",
    "x[i][[0, 2, 0]] = x[j, 0]",
    "row = x[i]; row[row > 12] = 0",
    "row = x[i]; row -= 1; row[0] = 7",
    "row = x[i].copy(); x[i] += 1; x[i] = row",
    "row = x[i]; row += 1; x[j] = row",
    "row = x[i]; x[1, 2] = 99; row[row < 0] = 7",
    "row = x[i]; x[1, 2] = 99; row[0] = 7",
    "column = x[j].T; xp.add(column, 1, out=column)",
    "row = x[i]; i += 1; row[0] = 7",
    "row = x[i].copy(); row[0] = 7",
    "row = x[xp.asarray(1)]; row[0] = 7",
    "row = x[[i]]; row[0] = 7",
    "for n in xp.arange(3): x[n][n] = n",
]


def run(program, xp):
    x = xp.arange(27).reshape(3, 3, 3)
    exec(program, {"xp": xp, "x": x, "i": xp.argmax(x[0, 0] == 1), "j": xp.argmax(x[0, 0])})
    return x


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_write_reaches_the_source_as_in_numpy_and_reads_nothing_back(program):
    with counting() as added:
        got = run(program, gt)
    assert added.readbacks == 0
    assert_equal(got, run(program, np))


@pytest.mark.parametrize(
    "program",
    [
        "xp.real(z)[:] = 0",
        "np.imag(z)[1] = 9",
        "z.real += 1",
        "z[::-1].imag[[0]] *= 2",
        "part = z.real; z[1] = 7j; part[0] = 5",
        "part = xp.real(z + 0); part /= 2; z += part",
        "xp.real(z.imag)[0] = 5",
        "size = abs(z[0].real); size += 1",
    ],
)
def test_a_write_to_a_complex_part_reaches_the_array(program):
    want = np.complex64([1 + 2j, 3 + 4j])
    got = gt.asarray(want)
    exec(program, {"xp": gt, "np": np, "z": got})
    exec(program, {"xp": np, "np": np, "z": want})
    assert_equal(got, want)


def test_an_excerpt_does_not_keep_its_source_and_outlives_it():
    x = gt.eye(3)
    row, source = x[x[1].argmax()], weakref.ref(x._cell)
    del x
    row[0] = 5
    assert source() is None and row.tolist() == [5, 1, 0]


def test_an_excerpt_of_a_broadcast_is_read_only():
    x = gt.broadcast_to(gt.arange(3), (2, 3))
    with pytest.raises(ValueError, match="read-only"):
        x[x[0].argmin()][0] = 1


def test_jit_passes_writes_on_at_every_call():
    @gt.jit
    def bump(row):
        row[0] += 1

    @gt.jit
    def bump_best(x):
        x[x[:, 1].argmax()][0] += 10

    first, second = gt.asarray([[0, 0], [0, 1]]), gt.asarray([[0, 1], [0, 0]])
    bump(gt.asarray([0, 0]))
    for x in (first, second, first):
        bump(x[x[:, 1].argmax()])
        bump_best(x)
    assert (first.tolist(), second.tolist()) == ([[0, 0], [22, 1]], [[11, 1], [0, 0]])


def test_a_masked_write_to_an_excerpt_undoes_no_later_write_to_its_source():
    def program(xp):
        z = xp.asarray(np.complex64([1 + 2j, 3 + 4j]))
        real = z.real
        z[0] = 5
        xp.copyto(real, 7, where=xp.asarray([False, True]))
        return (z,)

    assert_same_as_numpy(program)


def test_an_in_place_operator_at_a_device_scalar_scatters_once(webgpu):
    x, i = gt.asarray(np.zeros((3, 4), np.int32)), gt.asarray([1])[0]
    with counting() as once:
        row = x[i]
        row += 1
        del row
        gt.evaluate(x)
    with counting() as added:
        x[i] += 1
        gt.evaluate(x)
    assert added.dispatches == once.dispatches
    assert x[:, 0].tolist() == [0, 2, 0]

"""Creation, views, joins and indexing."""

from case import Case

INPUTS = {
    "rows": lambda rng, n, dtype: rng.integers(0, n, n),
    "columns": lambda rng, n, dtype: rng.integers(0, n, (n, n)),
    "places": lambda rng, n, dtype: rng.permutation(n * n),
    "counts": lambda rng, n, dtype: rng.integers(0, 3, n),
}


def _view(name, call):
    return Case(name, call, is_view=True)


def _filled(target, x):
    target[...] = x
    return target


def _assigned(xp, x, key, values):
    target = xp.zeros_like(x)
    target[key] = values
    return target


def _put_along_axis(xp, x, rows):
    target = xp.zeros_like(x)
    xp.put_along_axis(target, rows[:, None], x[:, :1], 1)
    return target


def _scatter(xp, x, rows):
    return xp.zeros_like(x).scatter_(1, rows[:, None], x[:, :1])


_CREATION = [
    Case("zeros", lambda xp, n, dtype, device: xp.zeros((n, n), dtype=dtype, device=device)),
    Case("ones", lambda xp, n, dtype, device: xp.ones((n, n), dtype=dtype, device=device)),
    Case("full", lambda xp, n, dtype, device: xp.full((n, n), 7, dtype=dtype, device=device)),
    Case("eye", lambda xp, n, dtype, device: xp.eye(n, dtype=dtype, device=device)),
    Case("zeros_like", lambda xp, x: xp.zeros_like(x)),
    Case("ones_like", lambda xp, x: xp.ones_like(x)),
    Case("full_like", lambda xp, x: xp.full_like(x, 7)),
    # Nobody reads an empty array, so these are timed with the write that fills them.
    Case("empty", lambda xp, x, device: _filled(xp.empty(x.shape, dtype=x.dtype, device=device), x)),
    Case("empty_like", lambda xp, x: _filled(xp.empty_like(x), x)),
    Case(
        "arange",
        lambda xp, n, dtype, device: xp.arange(n * n, dtype=dtype, device=device),
        ("float32", "int64"),
    ),
    Case(
        "linspace",
        lambda xp, n, dtype, device: xp.linspace(0, 1, n * n, dtype=dtype, device=device),
        ("float32", "float16"),
    ),
    Case("asarray copy", lambda xp, x: xp.asarray(x, copy=True)),
    Case("tril", lambda xp, x: xp.tril(x)),
    Case("triu", lambda xp, x: xp.triu(x)),
    _view("meshgrid", lambda xp, row: xp.meshgrid(row, row, indexing="xy")),
]
_VIEWS = [
    _view("broadcast_to", lambda xp, n, row: xp.broadcast_to(row, (n, n))),
    _view("broadcast_arrays", lambda xp, row: xp.broadcast_arrays(row[:, None], row)),
    _view("expand_dims", lambda xp, x: xp.expand_dims(x, axis=1)),
    _view("squeeze", lambda xp, x: xp.squeeze(x[None], axis=0)),
    _view("reshape", lambda xp, x: xp.reshape(x, (-1,))),
    _view("flip", lambda xp, x: xp.flip(x, axis=1)),
    _view("matrix_transpose", lambda xp, x: xp.matrix_transpose(x)),
    _view("swapaxes", lambda xp, x: xp.swapaxes(x, 0, 1)),
    _view("permute_dims", lambda xp, n, flat: xp.permute_dims(xp.reshape(flat, (n, 4, -1)), (2, 1, 0))),
    _view("moveaxis", lambda xp, n, flat: xp.moveaxis(xp.reshape(flat, (n, -1, 4)), -1, 0)),
    _view("unstack", lambda xp, flat: xp.unstack(xp.reshape(flat, (-1, 4)), axis=1)),
]
_JOINS = [
    Case("concat axis=0", lambda xp, x, y: xp.concat([x, y], axis=0)),
    Case("concat axis=1", lambda xp, x, y: xp.concat([x, y], axis=1)),
    Case("concatenate", lambda xp, x, y: xp.concatenate([x, y, x])),
    Case("stack axis=0", lambda xp, x, y: xp.stack([x, y])),
    Case("stack axis=-1", lambda xp, x, y: xp.stack([x, y], axis=-1)),
    Case("roll", lambda xp, x: xp.roll(x, 3, axis=1)),
    Case("tile", lambda xp, x: xp.tile(x, (1, 2))),
    Case("repeat", lambda xp, x: xp.repeat(x, 2, axis=1)),
    Case("repeat by counts", lambda xp, x, counts: xp.repeat(x, counts, axis=0)),
]
_INDEXING = [
    Case("take axis=0", lambda xp, x, rows: xp.take(x, rows, axis=0)),
    Case("take axis=1", lambda xp, x, rows: xp.take(x, rows, axis=1)),
    Case("take_along_axis", lambda xp, x, columns: xp.take_along_axis(x, columns, axis=1)),
    Case("put_along_axis", _put_along_axis, peers={"torch": _scatter}),
    _view("x[::2,1::2]", lambda x: x[::2, 1::2]),
    Case("x[indices]", lambda flat, places: flat[places]),
    Case("x[mask]", lambda x, mask: x[mask]),
    Case("x[1:,1:]=y", lambda xp, x: _assigned(xp, x, (slice(1, None),) * 2, x[:-1, :-1])),
    Case("x[indices]=y", lambda xp, flat, places: _assigned(xp, flat, places, flat)),
    Case("x[mask]=1", lambda xp, x, mask: _assigned(xp, x, mask, 1)),
]
CASES = [*_CREATION, *_VIEWS, *_JOINS, *_INDEXING]

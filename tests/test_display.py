"""Arrays as text, and as a notebook shows them."""

import base64
import io
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from helpers import counting
from PIL import Image

import gputensor as gt
from gputensor._display import markup, pictures, previews


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces.append(data)

    def pixels(self, description):
        (source,) = [found["src"] for _, found in self.tags if found.get("alt") == description]
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2]))))

    def outlines(self):
        (path,) = [found["d"] for tag, found in self.tags if tag == "path"]
        return [np.float64(re.findall(r"([\d.]+) ([\d.]+)", part)) for part in path.split("M")[1:]]


def page_of(values):
    return Page(gt.asarray(values)._repr_html_())


@pytest.fixture
def read_sizes(device, monkeypatch):
    sizes, read = [], device.read
    monkeypatch.setitem(vars(device), "read", lambda cell, view: sizes.append(view.size) or read(cell, view))
    return sizes


@pytest.mark.parametrize(
    "shape", [(), (0,), (2, 0), (5,), (1001,), (7, 150), (6, 1, 170), (11, 10, 13)], ids=str
)
@pytest.mark.parametrize(
    "options",
    [{}, {"edgeitems": 1, "precision": 2}, {"threshold": 3, "linewidth": 40}],
    ids=["plain", "1", "3"],
)
def test_str_is_numpys(shape, options):
    values = np.asarray(np.random.default_rng(0).normal(size=shape), np.float32)
    if values.size > 1000:
        values.flat[values.size // 2] = 1e20  # Hidden, so it must not turn the rest to exponents.
    x = gt.asarray(values)
    with np.printoptions(**options):
        assert (str(x), f"{x.T}") == (str(values), f"{values.T}")


@pytest.mark.parametrize("dtype", ["bool", "int64", "complex64"])
def test_str_of_a_reversed_view_is_numpys(dtype):
    values = (np.arange(2400).reshape(40, 60) % 7).astype(dtype)
    assert str(gt.asarray(values)[::-1, 3:]) == str(values[::-1, 3:])


def test_repr_is_numpys_with_the_device(device):
    values = np.arange(3000, dtype=np.int32).reshape(50, 60)
    want = repr(values).replace("array", "Array")[:-1] + f", device={device.name!r})"
    assert repr(gt.asarray(values)).split() == want.split()
    assert repr(gt.asarray([1.5, 2])) == f"Array([1.5, 2. ], dtype=float32, device={device.name!r})"
    assert "shape=(0, 3)" in repr(gt.zeros((0, 3)))


def test_text_reads_only_the_corners(read_sizes):
    x = gt.broadcast_to(gt.asarray(np.arange(100_000, dtype=np.float32)), (100_000, 100_000))
    assert "9.9999e+04" in str(x) and "..." in repr(x)
    assert "..." in x._repr_html_()
    assert read_sizes == [36] * 3


def test_a_heat_map_shows_block_means_and_the_exact_extremes(read_sizes):
    values = np.random.default_rng(1).random((512, 768), np.float32) + np.float32(np.arange(768) / 100)
    values[:2, :3] = values[100, 100] = np.nan
    values[7, 9], values[300, 5] = -np.inf, 12.5
    page = page_of(values)
    assert "shape (512, 768) dtype float32 storage float32 size 1.5 MiB" in page.text
    assert "min -inf max 12.5 NaN 7" in page.text
    assert sum(read_sizes) < 256 * 256 + 50

    blocks = np.ma.masked_invalid(values).reshape(256, 2, 256, 3).mean((1, 3)).filled(np.nan)
    pixels = page.pixels("heat map")
    assert tuple(pixels[0, 0]) == pictures.MISSING
    # Green rises all along the ramp, so it tells the value.
    shown = np.interp(
        pixels[..., 1], pictures._RAMP[:, 1], np.linspace(np.nanmin(blocks), np.nanmax(blocks), 5)
    )
    np.testing.assert_allclose(shown.ravel()[1:], blocks.ravel()[1:], atol=0.07)
    assert f"{np.nanmax(blocks):.4g}" in page.text


@pytest.mark.parametrize("n", [1, 255, 256, 257, 511, 769, 10_007, 2**31 - 1])
def test_blocks_reach_every_element_and_no_further(n):
    number, step, length = previews.blocks_of(n, 256)
    assert min(n, 128) <= number <= 256
    assert (number - 1) * step + length == n and step <= length < 2 * step + 1


def test_a_line_keeps_a_spike_and_breaks_at_a_gap():
    values = np.zeros(10_007, np.float32)
    values[-1], values[4000:5000] = 3, np.nan
    page = page_of(values)
    before, after = page.outlines()
    assert "min 0.0 max 3.0 NaN 1,000" in page.text
    assert set(before[:, 1]) == {118} and tuple(after[after[:, 1].argmin()]) == (510, 2)


def test_a_point_between_gaps_is_a_dot():
    html = gt.asarray([1, gt.nan, 2, gt.nan, 3, 4])._repr_html_()
    assert html.count("<circle") == 2 and '<circle cx="2.0" cy="118.0"' in html


def test_an_image_keeps_its_pixels_in_either_layout():
    photo = np.random.default_rng(2).integers(0, 256, (9, 11, 3), np.uint8)
    np.testing.assert_array_equal(page_of(photo).pixels("image"), photo)
    batch = page_of(np.stack([photo.transpose(2, 0, 1), np.zeros((3, 9, 11), np.uint8)]))
    np.testing.assert_array_equal(batch.pixels("image"), photo)
    assert "x[0] as RGB from 0 to 255" in batch.text


@pytest.mark.once
@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.int64([2**62 + 1, -3]), f"storage uint32x2 size 16 bytes .* min -3 max {2**62 + 1}"),
        (np.eye(3, dtype=bool), "min False max True"),
        (np.complex64([[3 + 4j, 0], [np.nan, 1]]), r"min \|x\| 0.0 max \|x\| 5.0 NaN 1"),
        (np.full((3, 4), np.nan, np.float16), "min nan max nan NaN 12"),
        (np.float32([3e38, -3e38]).repeat(600).reshape(600, 2), r"NaN 0 3e\+38 -3e\+38"),
        (np.ones((2, 1, 6, 7), np.float32), r"x\[0, 0\]"),
        (np.float32(1.5), r"shape \(\) .* 1.5"),
        (np.zeros((0, 3), np.float32), r"size 0 bytes .* \[\]"),
    ],
    ids=["int64", "bool", "complex", "all NaN", "huge", "stack", "0-d", "empty"],
)
def test_awkward_arrays_are_shown(values, expected):
    assert re.search(expected, page_of(values).text)


def test_showing_an_array_stores_nothing_of_its_size(webgpu):
    x = gt.asarray(np.ones((1024, 1536), np.float32))
    gt.free_memory()
    with counting() as added:
        x._repr_html_()
    assert added.live_bytes + added.pooled_bytes < x.nbytes / 5


def test_text_stays_text_in_html():
    attack = '<script>alert("&")</script>'
    with np.printoptions(formatter={"all": lambda value: attack}):
        page = page_of(np.zeros(1, np.float32))
    assert attack in page.text and "script" not in dict(page.tags)
    assert Page(markup.tag("p", title=attack)).tags == [("p", {"title": attack})]

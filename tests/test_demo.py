"""examples/upscale.py, on the photos that people have."""

import re

import numpy as np
import pytest
from helpers import assert_equal, script
from PIL import ExifTags, Image

import gputensor as gt

upscale = script("examples/upscale.py")

RGB = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)


@pytest.fixture
def run_demo(monkeypatch, tmp_path, capsys):
    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", ["upscale.py", *map(str, arguments)])
        monkeypatch.setattr(upscale, "WARM_CALLS", 1)
        upscale.main()
        return capsys.readouterr().out

    return run


def planes(pixels):
    return np.atleast_3d(pixels).transpose(2, 0, 1)[:, None].astype(np.float32)


def saved_and_loaded(path, image, **options):
    image.save(path, **options)
    return upscale.load_photo(path)


@pytest.mark.parametrize("size", [None, (1, 1), (900, 1)], ids=["default photo", "one pixel", "one row"])
def test_the_demo_matches_pillow_and_writes_a_sheet(run_demo, tmp_path, device, size):
    if size:
        Image.fromarray(RGB[..., 0]).resize(size).save(tmp_path / "photo.png")
    printed = run_demo(*["photo.png"] * bool(size))
    assert device.description in printed
    differences = re.findall(r"\d+\.\d{5}$", printed, re.MULTILINE)
    assert len(differences) == 2
    assert max(map(float, differences)) < 1e-3
    with Image.open(tmp_path / "upscale.png") as sheet:
        assert sheet.width > 5 * upscale.PANEL


@pytest.mark.parametrize("enlarger", [upscale.conv_transpose_enlarger, upscale.depth_to_space_enlarger])
def test_an_odd_scale_matches_pillow_up_to_the_edges(enlarger):
    photo = planes(RGB)
    enlarged = enlarger(3)(gt.asarray(photo))
    np.testing.assert_allclose(enlarged, upscale.pillow_enlarged(photo, 3), atol=1e-3, rtol=0)


def test_the_round_trip_keeps_each_peak_in_place_at_odd_sizes():
    photo = planes(np.random.default_rng(1).permutation(RGB.size).reshape(RGB.shape))
    want = np.zeros_like(photo)
    for top, left in np.ndindex(3, 4):
        block = np.s_[..., 2 * top : 2 * top + 2, 2 * left : 2 * left + 2]
        want[block] = photo[block] * (photo[block] == photo[block].max((2, 3), keepdims=True))
    assert_equal(upscale.pool_and_unpool(gt.asarray(photo)), want)


@pytest.mark.parametrize("pixels", [RGB, RGB[..., 0]], ids=["colour", "grey"])
def test_transparent_parts_are_white(tmp_path, pixels):
    is_opaque = RGB[..., 1] > 128
    image = Image.fromarray(np.dstack([pixels, is_opaque * np.uint8(255)]))
    assert_equal(saved_and_loaded(tmp_path / "a.png", image), np.where(is_opaque, planes(pixels), 255))


def test_a_palette_gives_colours_rather_than_their_numbers(tmp_path):
    image = Image.fromarray(np.arange(35, dtype=np.uint8).reshape(5, 7))
    image.putpalette(RGB.tobytes())
    want = planes(RGB)
    want[:, 0, 0, 3] = 255
    assert_equal(saved_and_loaded(tmp_path / "a.png", image, transparency=3), want)


@pytest.mark.parametrize(("name", "dtype"), [("a.png", "<u2"), ("a.tiff", ">u2"), ("a.pgm", "<u2")])
def test_16_bits_are_scaled_rather_than_clipped(tmp_path, name, dtype):
    image = Image.fromarray(np.array([[0, 1, 257, 65535]], dtype))
    np.testing.assert_allclose(saved_and_loaded(tmp_path / name, image), [[[[0, 1 / 257, 1, 255]]]], 1e-6)


def test_a_photo_taken_sideways_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # To be turned a quarter clockwise.
    photo = saved_and_loaded(tmp_path / "a.png", Image.fromarray(RGB), exif=exif)
    assert_equal(photo, planes(np.rot90(RGB, -1)))


@pytest.mark.parametrize("name", ["missing.png", "text.png", "floats.tiff", "cut.png"])
def test_an_unusable_file_gets_a_message_that_names_it(run_demo, tmp_path, name):
    (tmp_path / "text.png").write_text("not a picture")
    Image.fromarray(RGB[..., 0].astype(np.float32)).save(tmp_path / "floats.tiff")
    Image.fromarray(RGB).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:80])
    with pytest.raises(SystemExit, match=f"Cannot read {name}"):
        run_demo(name)


def test_the_sheet_never_replaces_the_photo(run_demo, tmp_path):
    before = saved_and_loaded(tmp_path / "upscale.png", Image.fromarray(RGB))
    with pytest.raises(SystemExit):
        run_demo("upscale.png")
    assert_equal(upscale.load_photo(tmp_path / "upscale.png"), before)

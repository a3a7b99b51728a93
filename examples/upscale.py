"""Enlarge a photo in two ways, pool and unpool it, and draw the results on one sheet.

Both enlargements are bicubic, so Pillow's resize tells whether they are right.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

import gputensor as gt

#: A picture of shape (channels, 1, height, width), from 0 to 255. With the channels as the batch,
#: one filter serves them all.
Planes = NDArray[np.float32]
Step = Callable[[gt.Array], gt.Array]

WARM_CALLS = 5
#: The width of a panel of the sheet, and how many of the photo's pixels its detail spans.
PANEL, DETAIL = 384, 48


def cubic(distance: NDArray[np.floating]) -> NDArray[np.float32]:
    """The weight of a pixel at this distance: Keys' cubic with a = -0.5, as in Pillow."""
    d = np.abs(distance)
    near, far = (1.5 * d - 2.5) * d**2 + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2
    return np.asarray(np.select([d < 1, d < 2], [near, far]), np.float32)


def conv_transpose_enlarger(scale: int) -> Step:
    """Each pixel spreads a bicubic bump over the large picture."""
    margin = 3 * scale // 2
    width = scale + 2 * margin
    taps = cubic((np.arange(width) - (width - 1) / 2) / scale)
    w = gt.asarray(np.outer(taps, taps)[None, None])
    return with_true_edges(lambda x: gt.conv_transpose(x, w, strides=scale, pads=margin))


def depth_to_space_enlarger(scale: int) -> Step:
    """Each pixel gets a channel for each place in its block, and the channels then move there."""
    places = (np.arange(scale) + 0.5) / scale - 0.5
    taps = cubic(places[:, None] - np.arange(-2, 3))
    w = gt.asarray(np.einsum("iy,jx->ijyx", taps, taps).reshape(scale**2, 1, 5, 5))
    return with_true_edges(lambda x: gt.depth_to_space(gt.conv(x, w, pads=2), scale))


def with_true_edges(enlarge: Step) -> Step:
    """Taps past an edge read zeros, which would darken it. Divide by the weight of those inside."""
    return lambda x: enlarge(x) / enlarge(gt.ones((1, *x.shape[1:])))


def pool_and_unpool(x: gt.Array) -> gt.Array:
    """Keep the brightest value of each 2 x 2 block where it was, and make the other three zero."""
    peaks, indices = gt.max_pool(x, 2, strides=2, ceil_mode=True, return_indices=True)
    restored: gt.Array = gt.max_unpool(peaks, indices, 2, strides=2, output_shape=x.shape)
    return restored


def pillow_enlarged(photo: Planes, scale: int) -> Planes:
    """Resized as floats: in 8 bits, Pillow would round and clip between its two passes."""
    size = photo.shape[3] * scale, photo.shape[2] * scale
    planes = [Image.fromarray(plane).resize(size, Image.Resampling.BICUBIC) for plane in photo[:, 0]]
    return np.stack([np.asarray(plane) for plane in planes])[:, None]


def load_photo(path: Path) -> Planes:
    """The photo as a viewer shows it: upright, and on white where it is transparent."""
    with Image.open(path) as file:
        image = ImageOps.exif_transpose(file)
        has_16_bits = file.mode.startswith("I;16") or (file.mode, file.format) == ("I", "PPM")
    if has_16_bits:
        return np.asarray(image, np.float32)[None, None] / np.float32(257)
    if image.mode in ("I", "F"):
        raise ValueError("its pixels have no fixed value for white; save it with 8 or 16 unsigned bits")
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.atleast_3d(np.asarray(image.convert(mode), np.float32)).transpose(2, 0, 1)[:, None]


def run_timed(name: str, step: Step, x: gt.Array) -> Planes:
    """Print how long the step takes, and return its result."""
    milliseconds = []
    for _ in range(1 + WARM_CALLS):
        start = time.perf_counter()
        result = step(x)
        gt.evaluate(result)  # Until now the ops were only recorded.
        gt.synchronize()
        milliseconds.append(1000 * (time.perf_counter() - start))
    print(f"  {name:<24}{milliseconds[0]:>9.1f} ms{statistics.median(milliseconds[1:]):>9.2f} ms")
    return result.numpy()


def draw_sheet(pictures: dict[str, Planes], photo_size: tuple[int, int]) -> Image.Image:
    """A column for each picture: its name, all of it, and its centre with the pixels magnified."""
    gap, caption = 8, 28
    width, height = photo_size
    whole = [max(1, PANEL * n // max(photo_size)) for n in photo_size]
    side = min(DETAIL, width, height)
    left, top = (width - side) // 2, (height - side) // 2
    detail_top = caption + whole[1] + caption
    sheet = Image.new("RGB", (gap + len(pictures) * (PANEL + gap), detail_top + PANEL + gap), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    for column, (name, planes) in enumerate(pictures.items()):
        pixels = planes[:, 0].clip(0, 255).round().astype(np.uint8)
        image = Image.merge("L" if len(pixels) == 1 else "RGB", [Image.fromarray(plane) for plane in pixels])
        zoom = image.width // width
        centre = image.crop((left * zoom, top * zoom, (left + side) * zoom, (top + side) * zoom))
        x = gap + column * (PANEL + gap)
        pen.text((x, 5), f"{name}, {image.width} x {image.height}", "black", font)
        sheet.paste(image.resize(whole), (x, caption))
        pen.text((x, detail_top - caption + 5), f"centre, {centre.width} x {centre.height}", "gray", font)
        sheet.paste(centre.resize((PANEL, PANEL), Image.Resampling.NEAREST), (x, detail_top))
    return sheet


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path, help="default: the cat that scikit-image ships")
    parser.add_argument("--scale", type=int, choices=range(2, 9), default=2, help="default: 2")
    parser.add_argument("--output", type=Path, default=Path("upscale.png"), help="default: upscale.png")
    arguments = parser.parse_args()
    if arguments.photo is None:
        arguments.photo = Path(str(files("skimage") / "data" / "chelsea.png"))
    if arguments.output.resolve() == arguments.photo.resolve():
        parser.error(f"the sheet would replace the photo {arguments.photo}; name another --output")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    scale = arguments.scale
    try:
        photo = load_photo(arguments.photo)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        sys.exit(f"Cannot read {arguments.photo}: {error}")
    height, width = photo.shape[2:]

    try:
        x = gt.asarray(photo)
        enlargers = {
            "conv_transpose": conv_transpose_enlarger(scale),
            "conv + depth_to_space": depth_to_space_enlarger(scale),
        }
        gt.synchronize()
        print(f"Device: {x.device}, {x.device.description}")
        print(f"Photo:  {arguments.photo.name}, {width} x {height}, enlarged {scale} times\n")
        print(f"Time on the device. A first call includes set-up; warm is the median of {WARM_CALLS} more.")
        print(f"{'first call':>38}{'warm':>12}")
        enlarged = {name: run_timed(name, enlarge, x) for name, enlarge in enlargers.items()}
        unpooled = run_timed("max_pool + max_unpool", pool_and_unpool, x)
    except MemoryError as error:
        sys.exit(f"{error}\nTry a smaller photo or --scale, or GPUTENSOR_DEVICE=cpu.")

    reference = pillow_enlarged(photo, scale)
    print("\nLargest difference from Pillow's bicubic resize, edges included, in levels of 255:")
    for name, picture in enlarged.items():
        print(f"  {name:<24}{np.abs(picture - reference).max():>12.5f}")

    pictures = {"photo": photo, **enlarged, "Pillow bicubic": reference, "max_pool + max_unpool": unpooled}
    try:
        draw_sheet(pictures, (width, height)).save(arguments.output, "PNG")
    except OSError as error:
        sys.exit(f"Cannot write {arguments.output}: {error}")
    print(f"\nWrote {arguments.output}")


if __name__ == "__main__":
    main()

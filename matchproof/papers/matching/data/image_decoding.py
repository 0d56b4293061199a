"""Turns image files and arrays of pixels into RGB rows of one size."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.papers.matching.data.columns import Array, LazyArray
from matchproof.papers.matching.data.files import Source, damaged, reading

Size = tuple[int, int]
# Left, top, right and bottom, as shares of the width and height. What lies outside the image is black.
Box = tuple[float, float, float, float]
# The last three are here to be refused by name, and not passed over as stray files.
SUFFIX = r"\.(?:jpe?g|jfif|png|bmp|webp|tiff?|gif|p[gp]m|avif|heic|heif)"
# Some of ImageNet's ".JPEG" files are PNGs, so the format is told by the content.
FORMATS = ("JPEG", "PNG", "BMP", "WEBP", "TIFF", "GIF", "PPM")
ORIENTATION = 0x0112


def from_files(source: Source, names: Sequence[str], size: Size, *, centre: float | None = None) -> Array:
    return LazyArray(lambda row: decode(source, names[row], size, centre=centre), (len(names), 3, *size), np.uint8)


def from_pixels(pixels: NDArray[np.uint8], size: Size) -> Array:
    """Rows from pixels of the shape (n, H, W) or (n, H, W, 3)."""
    shape = (len(pixels), 3, *size)
    if pixels.shape[1:3] != tuple(size):
        return LazyArray(lambda row: resized(pixels[row], size), shape, np.uint8)
    if pixels.ndim == 3:
        return LazyArray(pixels.__getitem__, shape, np.uint8)
    return np.ascontiguousarray(np.moveaxis(pixels, 3, 1))


def decode(
    source: Source, name: str, size: Size, *, box: Box | None = None, centre: float | None = None
) -> NDArray[np.uint8]:
    """The whole image, its `box`, or the square in its middle that spans the share `centre` of its shorter side."""
    from PIL import ImageOps

    with _opened(source, name) as image:
        share = min(box[2] - box[0], box[3] - box[1]) if box else centre or 1
        # A JPEG decodes several times faster at a fraction of its size.
        image.draft(None, (math.ceil(2 * max(size) / share),) * 2)
        image = _rgb(ImageOps.exif_transpose(image), source.place(name))
        width, height = image.size
        if centre:
            across, down = (centre * min(width, height) / (2 * side) for side in image.size)
            box = (0.5 - across, 0.5 - down, 0.5 + across, 0.5 + down)
        if box is None:
            return _rows(image, size)
        # `crop` pads but takes whole pixels, and `resize` takes fractions but does not pad.
        exact = np.array(box) * (width, height, width, height)
        whole = np.concatenate([np.floor(exact[:2]), np.ceil(exact[2:])])
        return _rows(image.crop(tuple(whole)), size, tuple(exact - np.tile(whole[:2], 2)))


def resized(pixels: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    from PIL import Image

    return _rows(Image.fromarray(np.ascontiguousarray(pixels)), size)


def grey_levels(source: Source, name: str, size: Size) -> NDArray[Any]:
    """The numbers in a grey image, such as a mask, however it is stored. Of a coloured palette they are the indices."""
    from PIL import ImageOps

    with _opened(source, name) as image:
        image = ImageOps.exif_transpose(image)
        array = np.asarray(image.convert("L") if image.mode == "1" or _has_grey_palette(image) else image)
    if array.ndim == 3:
        channels = array[..., : 1 if image.mode == "LA" else 3]
        if image.mode not in ("LA", "RGB", "RGBA") or np.ptp(channels, axis=2).any():
            raise InputError(f"{source.place(name)}: is in colour, and should hold one number for each pixel.")
        array = array[..., 0]
    return nearest(array, size)


def _has_grey_palette(image: Any) -> bool:
    """Whether the image has a palette of greys. Programs that shrink PNG files make one, in any order."""
    if image.mode != "P":
        return False
    palette = np.reshape(image.getpalette(), (-1, 3))
    # With no palette of its own, an array of indices is saved as black throughout.
    return bool(palette.any() and not np.ptp(palette, axis=1).any())


def nearest(array: NDArray[Any], size: Size) -> NDArray[Any]:
    """The array resized without mixing values: the mean of two labels, or of a depth and a gap, is neither."""
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(size, array.shape, strict=True))
    return array[np.ix_(rows, columns)]


def extent(source: Source, name: str) -> tuple[int, int]:
    """Width and height as the image is shown."""
    with _opened(source, name) as image:
        # Pillow turns a TIFF itself.
        is_turned = image.format != "TIFF" and image.getexif().get(ORIENTATION) in (5, 6, 7, 8)
        return image.size[::-1] if is_turned else image.size


@contextmanager
def _opened(source: Source, name: str) -> Iterator[Any]:
    from PIL import Image, UnidentifiedImageError

    place, content = source.place(name), source.read(name)
    with reading(place, ValueError, SyntaxError, Image.DecompressionBombError):
        try:
            image = Image.open(io.BytesIO(content), formats=FORMATS)
        except UnidentifiedImageError:
            if content[4:8] == b"ftyp":
                raise InputError(f"{place}: HEIC and AVIF are not read. Save it as JPEG or PNG.") from None
            raise damaged(place, "not an image" if content else "empty") from None
        yield image


def _rgb(image: Any, place: str) -> Any:
    from PIL import Image

    if image.mode[0] in "IF":
        # Pillow would clip 16 bits to 255, and round floats to 0 or 1.
        pixels, white = np.asarray(image), 1 if image.mode == "F" else 65_535
        if not 0 <= pixels.min() <= pixels.max() <= white:
            span = f"{pixels.min():g} to {pixels.max():g}"
            raise InputError(f"{place}: its pixels run from {span}, so white is not known. Save it with 8 or 16 bits.")
        image = Image.fromarray((np.rint(255 * pixels) if white == 1 else pixels >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # A sketch may be black lines on nothing.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _rows(image: Any, size: Size, box: tuple[float, ...] | None = None) -> NDArray[np.uint8]:
    from PIL import Image

    image = image.resize((size[1], size[0]), Image.Resampling.BILINEAR, box)
    return np.moveaxis(np.asarray(image.convert("RGB")), 2, 0)

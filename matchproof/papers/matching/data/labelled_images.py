"""Images with one class each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Splits
from matchproof.papers.matching.data import image_decoding
from matchproof.papers.matching.data.columns import Array, Columns
from matchproof.papers.matching.data.files import Source
from matchproof.papers.matching.data.image_decoding import Size
from matchproof.papers.matching.data.partition import TWO_WAYS, Key, shuffled, stratified

# Pixels as `pictures.from_pixels` takes them, and their labels.
Pixels = tuple[NDArray[np.uint8], NDArray[np.uint8]]
# The name of a file, and of its class.
Entry = tuple[str, str]


@dataclass(frozen=True)
class Labelled(Columns):
    images: Array
    labels: NDArray[np.int64]
    classes: tuple[str, ...]


def of_files(
    source: Source, entries: Sequence[Entry], classes: tuple[str, ...], size: Size, *, centre: float | None = None
) -> Labelled:
    index = {name: label for label, name in enumerate(classes)}
    images = image_decoding.from_files(source, [name for name, _ in entries], size, centre=centre)
    return Labelled(images, np.array([index[kind] for _, kind in entries], np.int64), classes)


def of_pixels(pixels: Pixels, rows: list[int], classes: tuple[str, ...], size: Size) -> Labelled:
    return Labelled(image_decoding.from_pixels(pixels[0][rows], size), pixels[1][rows].astype(np.int64), classes)


def split_files(
    entries: Sequence[Entry], shares: Sequence[float], group: Key[Entry] | None = None
) -> list[list[Entry]]:
    """Parts that each have their share of every class."""
    return stratified(entries, shares, lambda entry: entry[1], group=group)


def split_pixels(pixels: Pixels, shares: Sequence[float], classes: tuple[str, ...], size: Size) -> list[Labelled]:
    """Parts that each have their share of every class."""
    labels = pixels[1].tolist()
    parts = stratified(range(len(labels)), shares, labels.__getitem__)
    return [of_pixels(pixels, rows, classes, size) for rows in parts]


def with_validation(train: Pixels, test: Pixels, classes: tuple[str, ...], size: Size) -> list[Labelled]:
    """The three splits of a data set that is published as two."""
    return [
        *split_pixels(train, TWO_WAYS, classes, size),
        of_pixels(test, shuffled(range(len(test[1]))), classes, size),
    ]


def invented(size: Size, seed: int = 0, gain: float = 1, offset: float = 0) -> Splits[Labelled]:
    """Random images whose class is the brightest channel, and also the brightest third, so that it shows in grey."""
    random = np.random.RandomState(seed)
    thirds = np.arange(size[0]) * 3 // size[0]

    def part(count: int) -> Labelled:
        labels = random.permutation(np.arange(count, dtype=np.int64) % 3)
        images = random.uniform(0, 100, (count, 3, *size))
        images += 90 * (labels[:, None] == np.arange(3))[:, :, None, None]
        images += 60 * (labels[:, None] == thirds)[:, None, :, None]
        return Labelled((gain * images + offset).astype(np.uint8), labels, ("red", "green", "blue"))

    return Splits(part(48), part(24), part(24), INVENTED)

"""Rooms and their depth: NYU Depth V2 as published, or as pairs of small images."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import image_decoding, matlab
from matchproof.papers.matching.data.columns import Array, Columns, LazyArray
from matchproof.papers.matching.data.files import Source, damaged, is_archive, reading, temporary_copy
from matchproof.papers.matching.data.image_decoding import SUFFIX, Size
from matchproof.papers.matching.data.partition import THREE_WAYS, TWO_WAYS, contiguous, stratified
from matchproof.papers.matching.data.provenance import checked_splits, fingerprint, original_if_whole
from matchproof.papers.matching.data.search import either, not_found, search

CREDIT = "Silberman et al. 2012; no licence stated"
ADVICE = (
    "The paper's data set is NYU Depth V2 (https://cs.nyu.edu/~fergus/datasets/nyu_depth_v2.html): "
    "nyu_depth_v2_labeled.mat, with splits.mat beside it for the published test set. The stand-in is its copy as "
    "images (https://github.com/pippy360/depthEstimationNN1): nyu_depth_v2/00000.jpg with the depth in 00000.png, "
    "and so on."
)


@dataclass(frozen=True)
class Depths(Columns):
    """Rooms. A depth of 0 is missing; the rest are metres if `is_metric`, or else right up to an image's factor."""

    images: Array
    depths: Array
    is_metric: bool


def load(path: Path, size: Size, *, papers: bool = False) -> Splits[Depths]:
    return either(
        lambda: search(path, ["nyu"], lambda source: _labelled(source, size)),
        lambda: search(path, ["nyu"], lambda source: _pairs(source, size)),
        papers,
    ) or not_found(path, "NYU Depth V2", ADVICE)


def invented(size: Size) -> Splits[Depths]:
    """Tilted planes that darken with distance."""
    random = np.random.RandomState(0)
    down, across = np.linspace(-1, 1, size[0])[:, None], np.linspace(-1, 1, size[1])

    def part(count: int) -> Depths:
        tilt = random.uniform(-1, 1, (2, count, 1, 1))
        depths = 3 + tilt[0] * down + tilt[1] * across
        images = 255 - 45 * depths[:, None] - random.uniform(0, 25, (count, 3, *size))
        depths[random.rand(*depths.shape) < 0.02] = 0
        return Depths(images.astype(np.uint8), depths.astype(np.float32), True)

    return Splits(part(48), part(24), part(24), INVENTED)


def _pairs(source: Source, size: Size) -> Splits[Depths] | None:
    for root, matches in source.copies(r"(\d{5})\.(?:jpe?g|(png))").items():
        images, depths = ({m[1]: m.string for m in matches if bool(m[2]) == is_depth} for is_depth in (False, True))
        # Any data set may number its files, so this one must be named, or be all that there is.
        is_named = "nyu" in f"{source.path.name}/{root}".lower()
        if not (images and depths) or not (is_named or len(source.copies(rf"[^/]+{SUFFIX}")) == 1):
            continue
        if single := sorted(images.keys() ^ depths.keys()):
            raise InputError(f"{source.place((images | depths)[single[0]])}: the other file of this pair is missing.")
        pairs = [(images[number], depths[number]) for number in sorted(images)]
        notes = (
            "Depth is stored in 8 bits and scaled for each image, so only errors that ignore scale have a meaning.",
            "The splits are runs of neighbouring images, not the published ones, and differ in their kinds of room.",
        )
        origin = Origin("NYU Depth V2 as images", CREDIT, source.digest(m.string for m in matches), notes=notes)
        parts = [_of_pairs(source, part, size) for part in contiguous(pairs, THREE_WAYS)]
        return checked_splits(source.place(root), parts, origin)
    return None


def _of_pairs(source: Source, pairs: list[tuple[str, str]], size: Size) -> Depths:
    def depth(row: int) -> NDArray[Any]:
        # Brighter is farther, and the farthest point is white.
        levels = image_decoding.grey_levels(source, pairs[row][1], size)
        return levels / (255 if levels.itemsize == 1 else 65_535)

    images = image_decoding.from_files(source, [image for image, _ in pairs], size)
    return Depths(images, LazyArray(depth, (len(pairs), *size), np.float32), False)


def _labelled(source: Source, size: Size) -> Splits[Depths] | None:
    name = source.find(r"nyu_depth_v2_labeled[^/]*\.mat")
    if name is None:
        return None
    place, file = source.place(name), _hdf5(source, name)
    if "images" not in file or "depths" not in file or file["depths"].ndim != 3:
        raise InputError(f"{place}: should hold images and depths. {ADVICE}")
    count, *sides = file["depths"].shape
    if file["images"].shape != (count, 3, *sides):
        raise InputError(f"{place}: images is {file['images'].shape}, which does not fit depths, {(count, *sides)}.")
    try:
        rooms = [file[at][()].tobytes() for at in file["scenes"][()].reshape(count)] if "scenes" in file else None
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise damaged(place, "scenes should name the room of each image") from error

    def cut(rows: Sequence[int], shares: tuple[float, ...]) -> list[list[int]]:
        return contiguous(rows, shares) if rooms is None else stratified(rows, shares, group=rooms.__getitem__)

    digest = source.digest([name])
    if published := _published_split(source, name, count):
        train, test, mark = published
        parts, origin = [*cut(train, TWO_WAYS), test], Origin("NYU Depth V2", CREDIT, fingerprint([digest, mark]))
    else:
        notes = ("Without splits.mat, the test set is not the published one.",)
        parts, origin = cut(range(count), THREE_WAYS), Origin("NYU Depth V2", CREDIT, digest, notes=notes)
    depths = [_of_rows(file, place, rows, size) for rows in parts]
    return checked_splits(place, depths, original_if_whole(origin, count, 1_449, "images"))


def _hdf5(source: Source, name: str) -> Any:
    import h5py

    on_disk = source.path / name if source.path.is_dir() else source.path
    target: Any = on_disk
    if is_archive(on_disk):
        # HDF5 is read in jumps, and a compressed file can only be read from its start.
        with source.open(name) as packed:
            target = temporary_copy(packed)
    try:
        file = h5py.File(target, "r")
    except OSError as error:
        raise damaged(source.place(name), f"not a whole MATLAB 7.3 file: {error}") from error
    if target is not on_disk:
        weakref.finalize(file, target.close)
    return file


def _published_split(source: Source, beside: str, count: int) -> tuple[list[int], list[int], str] | None:
    """The training rows and test rows of splits.mat, and its digest."""
    name = beside[: beside.rfind("/") + 1] + "splits.mat"
    if name not in source.names:
        source, name = Source(source.path.parent / "splits.mat"), "splits.mat"
        if not source.path.is_file():
            return None
    # MATLAB counts from 1.
    numbers = matlab.arrays(source, name, "trainNdxs", "testNdxs")
    train, test = (sorted((rows.ravel().astype(np.int64) - 1).tolist()) for rows in numbers)
    if len(set(train + test) & set(range(count))) < len(train + test):
        raise InputError(f"{source.place(name)}: should name each of the images 1 to {count:,} at most once.")
    return train, test, source.digest([name])


def _of_rows(file: Any, place: str, rows: list[int], size: Size) -> Depths:
    def read(key: str, row: int) -> NDArray[Any]:
        with reading(place):
            # MATLAB stores the axes in reverse.
            return file[key][rows[row]].T

    def depth(row: int) -> NDArray[Any]:
        metres = image_decoding.nearest(read("depths", row), size)
        return np.where(np.isfinite(metres) & (metres > 0), metres, 0)

    images = LazyArray(lambda row: image_decoding.resized(read("images", row), size), (len(rows), 3, *size), np.uint8)
    return Depths(images, LazyArray(depth, (len(rows), *size), np.float32), True)

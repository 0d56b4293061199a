"""Chest X-rays with and without pneumonia: Kermany's, or their small copy PneumoniaMNIST."""

import io
import posixpath
import re
from pathlib import Path

import numpy as np

from matchproof.deep.runner.splits import Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data.files import Source, damaged, reading
from matchproof.papers.matching.data.image_decoding import SUFFIX, Size
from matchproof.papers.matching.data.labelled_images import Entry, Labelled, of_files, of_pixels, split_files
from matchproof.papers.matching.data.partition import TWO_WAYS, shuffled
from matchproof.papers.matching.data.provenance import checked_splits, original_if_whole
from matchproof.papers.matching.data.search import either, not_found, search

CLASSES = ("normal", "pneumonia")
HINTS = ("chest", "xray", "pneumonia", "medmnist", "zhanglab")
# person12_bacteria_46 and NORMAL2-IM-0381-0001 on Kaggle, BACTERIA-1135262-0001 on Mendeley.
PATIENT = re.compile(r"(person\d+)|(?:BACTERIA|VIRUS|NORMAL)-(\d+)-|(.*IM-\d+)-")
ADVICE = (
    "The paper's data set is Kermany's chest X-rays (https://data.mendeley.com/datasets/rscbjbr9sj): "
    "chest_xray/{train,test}/{NORMAL,PNEUMONIA}/*.jpeg. The stand-in is pneumoniamnist.npz from https://medmnist.com."
)


def load(path: Path, size: Size, *, papers: bool = False) -> Splits[Labelled]:
    return either(
        lambda: search(path, HINTS, lambda source: _kermany(source, size)),
        lambda: search(path, HINTS, lambda source: _medmnist(source, size)),
        papers,
    ) or not_found(path, "chest X-rays", ADVICE)


def _kermany(source: Source, size: Size) -> Splits[Labelled] | None:
    matches = source.fullest_copy(rf"(train|val|test)/(NORMAL|PNEUMONIA)/[^/]+{SUFFIX}")
    if not matches:
        return None
    # The published val/ has 16 images, too few to choose by.
    train = [(match.string, match[2].lower()) for match in matches if match[1].lower() != "test"]
    test = [(match.string, match[2].lower()) for match in matches if match[1].lower() == "test"]
    parts = split_files(train, TWO_WAYS, _patient) + split_files(test, [1], _patient)
    origin = Origin(
        "Kermany's chest X-rays",
        "Kermany et al. 2018; CC BY 4.0",
        source.digest(match.string for match in matches),
        notes=("The validation set is 15% of the published train and val, by patient.",),
    )
    labelled = [of_files(source, part, CLASSES, size) for part in parts]
    return checked_splits(source.place(), labelled, original_if_whole(origin, len(matches), 5_856, "images"))


def _patient(entry: Entry) -> str:
    match = PATIENT.match(posixpath.basename(entry[0]))
    return "".join(match.groups("")) if match else entry[0]


def _medmnist(source: Source, size: Size) -> Splits[Labelled] | None:
    # Every set of MedMNIST has the same keys, so only the name tells them apart.
    name = source.find(r"pneumoniamnist[^/]*\.npz")
    if name is None:
        return None
    place, content, parts = source.place(name), source.read(name), []
    if content[:2] != b"PK":
        raise damaged(place, "not an .npz file")
    for split in ("train", "val", "test"):
        with reading(place, ValueError), np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            if f"{split}_images" not in arrays or f"{split}_labels" not in arrays:
                raise InputError(f"{place}: should hold {split}_images and {split}_labels. {ADVICE}")
            images, labels = arrays[f"{split}_images"], arrays[f"{split}_labels"].ravel()
        if images.dtype != np.uint8 or images.ndim != 3 or len(images) != len(labels) or set(labels.tolist()) - {0, 1}:
            raise InputError(f"{place}: {split}_images should be 8-bit grey images, each with a label of 0 or 1.")
        parts.append(of_pixels((images, labels), shuffled(range(len(labels))), CLASSES, size))
    note = (
        f"PneumoniaMNIST ({sum(map(len, parts)):,} of Kermany's X-rays at {images.shape[1]} × {images.shape[2]} "
        "pixels) stands in for the full images. It names no patients, so one may be in training and in validation."
    )
    credit = "Yang et al. 2023, Kermany et al. 2018; CC BY 4.0"
    return checked_splits(place, parts, Origin("PneumoniaMNIST", credit, source.digest([name]), notes=(note,)))

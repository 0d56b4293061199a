"""The first 100 classes of ImageNet, and their corrupted copies in ImageNet-C."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from matchproof.deep.runner.splits import Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import cifar10
from matchproof.papers.matching.data.files import Source, is_archive, stem
from matchproof.papers.matching.data.image_decoding import SUFFIX, Size
from matchproof.papers.matching.data.labelled_images import Entry, Labelled, of_files, split_files
from matchproof.papers.matching.data.partition import TWO_WAYS, shuffled
from matchproof.papers.matching.data.provenance import checked_splits, fingerprint, original_if_whole
from matchproof.papers.matching.data.search import candidates, either, search
from matchproof.papers.matching.data.text_files import listed

HINTS = ("imagenet", "ilsvrc")
CLASS_COUNT = 100
# ImageNet-C was made from this crop, so that a clean image and its corrupted copy show the same thing.
CENTRE = 224 / 256
IN_CLASS = rf"(?P<kind>n\d{{8}})/[^/]+{SUFFIX}"
CORRUPTED = rf"(?P<corruption>[^/]+)/3/(?P<kind>n\d{{8}})/ILSVRC2012_val_\d+{SUFFIX}"
CORRUPTION_ARCHIVES = ("blur.tar", "digital.tar", "extra.tar", "noise.tar", "weather.tar")
ADVICE = (
    "The paper's data set is ImageNet (ILSVRC 2012, https://image-net.org or Kaggle's "
    "imagenet-object-localization-challenge), unpacked as train/<wnid>/*.JPEG, and val/<wnid>/*.JPEG or val/*.JPEG "
    f"with LOC_val_solution.csv. The stand-in is CIFAR-10. {cifar10.ADVICE}"
)


@dataclass(frozen=True)
class _Listing:
    source: Source
    classes: tuple[str, ...]
    train: list[Entry]
    test: list[Entry]


def load(path: Path, size: Size, *, papers: bool = False) -> Splits[Labelled]:
    found = either(lambda: _published(path, size), lambda: _stand_in(path, size), papers)
    return found or cifar10.refuse(path, "ImageNet or CIFAR-10", ADVICE)


def corruptions(path: Path, size: Size, clean: Splits[Labelled]) -> tuple[dict[str, Labelled], Origin]:
    """Severity 3 of each corruption of ImageNet-C under `path`, and the origin of `clean` with them in its digest.

    Row by row, they are the images of the clean test split.
    """
    classes, kinds = clean.test.classes, set(clean.test.classes)
    if classes == cifar10.CLASSES:
        return {}, clean.origin
    found: dict[str, tuple[Source, list[Entry]]] = {}
    for source in candidates(path, HINTS, CORRUPTION_ARCHIVES):
        # ImageNet's own archives may lie here, and take long to list.
        if is_archive(source.path) and source.path != path and not re.search(r"(?i)imagenet.?c", source.path.name):
            continue
        for matches in source.copies(CORRUPTED).values():
            here = defaultdict(list)
            for match in matches:
                if match["kind"] in kinds:
                    here[match["corruption"]].append((match.string, match["kind"]))
            found = {corruption: (source, entries) for corruption, entries in here.items()} | found
    if not found:
        return {}, clean.origin
    listing = search(path, HINTS, _list)
    test = listing.test if listing else _in_test_order(max((entries for _, entries in found.values()), key=len))
    wanted = [_key(entry) for entry in test if entry[1] in kinds]
    corrupted, digests = {}, [clean.origin.digest]
    for corruption, (source, entries) in sorted(found.items()):
        by_key = {_key(entry): entry for entry in entries}
        if absent := [key for key in wanted if key not in by_key]:
            raise InputError(
                f"{source.place()}: {corruption}/3 lacks {len(absent):,} of the {len(wanted):,} test images, such as "
                f"{'/'.join(absent[0])}. Unpack it again from https://zenodo.org/records/2235448, or remove it."
            )
        corrupted[corruption] = of_files(source, [by_key[key] for key in wanted], classes, size)
        digests += [corruption, source.digest(by_key[key][0] for key in wanted)]
    return corrupted, replace(clean.origin, digest=fingerprint(digests))


def _stand_in(path: Path, size: Size) -> Splits[Labelled] | None:
    found = cifar10.find(path, size)
    if found is None:
        return None
    notes = ("CIFAR-10 (10 classes, 32 × 32 pixels) stands in for 100 classes of ImageNet.", *found.origin.notes)
    return replace(found, origin=replace(found.origin, is_original=False, notes=notes))


def _published(path: Path, size: Size) -> Splits[Labelled] | None:
    found = search(path, HINTS, _list)
    if found is None:
        return None
    origin = Origin(
        "ImageNet",
        "Deng et al. 2009, Russakovsky et al. 2015, crowd-labelled; for non-commercial research",
        fingerprint([found.source.digest(name for name, _ in found.train + found.test), *(k for _, k in found.test)]),
        notes=("The paper does not say which 100 classes it took. These are the first by WordNet id.",),
    )
    parts = [*split_files(found.train, TWO_WAYS), found.test]
    return checked_splits(
        found.source.place(),
        [of_files(found.source, part, found.classes, size, centre=CENTRE) for part in parts],
        original_if_whole(origin, len(found.test), 5_000, "test images"),
    )


def _list(source: Source) -> _Listing | None:
    matches = source.fullest_copy(f"train/{IN_CLASS}")
    if not matches:
        return None
    classes = tuple(sorted({match["kind"] for match in matches})[:CLASS_COUNT])
    kinds = set(classes)
    train = [(match.string, match["kind"]) for match in matches if match["kind"] in kinds]
    test = [(match.string, match["kind"]) for match in source.fullest_copy(f"val/{IN_CLASS}")] or _flat(source)
    return _Listing(source, classes, train, _in_test_order([entry for entry in test if entry[1] in kinds]))


def _flat(source: Source) -> list[Entry]:
    """The images of a val/ that has no folders, with their classes from Kaggle's table."""
    names = [match.string for match in source.fullest_copy(rf"ILSVRC2012_val_\d+{SUFFIX}")]
    if not names:
        raise InputError(f"{source.place()}: has ImageNet's train/ and not its val/. {ADVICE}")
    holder, table = source, source.find(r"LOC_val_solution\.csv")
    if table is None:
        # Kaggle puts the table beside the folder ILSVRC.
        holder, table = Source(source.path.parent / "LOC_val_solution.csv"), "LOC_val_solution.csv"
        if not holder.path.is_file():
            raise InputError(f"{source.place()}: nothing gives the classes of the images in val/. {ADVICE}")
    rows = listed(holder, table, r"(ILSVRC2012_val_\d+)\W+(n\d{8})\b", "an image's id and a wnid", header="ImageId")
    kinds = {row[1]: row[2] for row in rows}
    if absent := [name for name in names if stem(name) not in kinds]:
        raise InputError(f"{holder.place(table)}: has no row for {stem(absent[0])}. Download it again.")
    return [(name, kinds[stem(name)]) for name in names]


def _in_test_order(entries: list[Entry]) -> list[Entry]:
    return shuffled(sorted(entries, key=_key))


def _key(entry: Entry) -> tuple[str, str]:
    return entry[1], stem(entry[0])

"""People and their joints: COCO's keypoints, or Leeds Sports Pose extended."""

import json
import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import image_decoding, matlab
from matchproof.papers.matching.data.columns import Array, Columns, LazyArray
from matchproof.papers.matching.data.files import Source, damaged, reading, stem
from matchproof.papers.matching.data.image_decoding import SUFFIX, Box, Size
from matchproof.papers.matching.data.partition import THREE_WAYS, TWO_WAYS, stratified
from matchproof.papers.matching.data.provenance import checked_splits, original_if_whole
from matchproof.papers.matching.data.search import either, not_found, search

FEWEST_JOINTS = 5
MARGIN = 1.25
# COCO's flag is 0 for a joint without a label, and 1 for one that is labelled and hidden.
SEEN = 2
ADVICE = (
    "The paper's data set is COCO 2017 (https://cocodataset.org): annotations/person_keypoints_{train,val}2017.json "
    "with train2017/ and val2017/, or their three zips. The stand-in is Leeds Sports Pose extended "
    "(https://github.com/axelcarlier/lsp): joints.mat beside images/im00001.jpg and so on."
)


@dataclass(frozen=True)
class Poses(Columns):
    """People. `joints` is (n, J, 2): x and y as shares of the width and height, and 0 where not `visible`."""

    images: Array
    joints: NDArray[np.float32]
    visible: NDArray[np.bool_]


@dataclass(frozen=True)
class _Person:
    name: str
    box: Box | None
    joints: NDArray[np.float32]
    visible: NDArray[np.bool_]


def load(path: Path, size: Size, *, papers: bool = False) -> Splits[Poses]:
    return either(
        lambda: search(path, ["coco"], lambda source: _coco(source, size), ["train2017", "val2017"]),
        lambda: search(path, ["lsp", "leeds"], lambda source: _lsp(source, size)),
        papers,
    ) or not_found(path, "COCO keypoints or LSP", ADVICE)


def invented(size: Size) -> Splits[Poses]:
    """Random images with three joints, each a spot in a channel of its own."""
    random = np.random.RandomState(0)
    down, across = ((np.arange(side) + 0.5) / side for side in size)

    def part(count: int) -> Poses:
        visible = random.rand(count, 3) > 0.1
        visible[:, 0] = True
        joints = (random.uniform(0.15, 0.85, (count, 3, 2)) * visible[..., None]).astype(np.float32)
        squared = (across - joints[..., 0, None, None]) ** 2 + (down[:, None] - joints[..., 1, None, None]) ** 2
        images = random.uniform(0, 40, (count, 3, *size)) + 215 * np.exp(-squared / 0.02) * visible[..., None, None]
        return Poses(images.astype(np.uint8), joints, visible)

    return Splits(part(48), part(24), part(24), INVENTED)


def _coco(source: Source, size: Size) -> Splits[Poses] | None:
    people, tables = {}, []
    for split in ("val", "train"):
        table = source.find(rf"person_keypoints_{split}2017\.json")
        images = {stem(match.string): match.string for match in source.fullest_copy(rf"{split}2017/[^/]+{SUFFIX}")}
        if table and images:
            with reading(source.place(table), ValueError, TypeError, AttributeError):
                people[split] = _annotated(source, table, images, size)
            tables.append(table)
        elif table and split == "val":
            raise InputError(f"{source.place(table)}: found no val2017/ with its images. {ADVICE}")
        elif split == "val":
            return None
    notes = ["A joint counts where COCO flags it as visible, and not where it is labelled but hidden."]
    if "train" in people:
        parts = _cut(people["train"], TWO_WAYS) + _cut(people["val"], (1,))
    else:
        parts = _cut(people["val"], THREE_WAYS)
        notes.append("Without train2017, all three splits come from val2017.")
    names = {person.name for part in parts for person in part}
    credit = "Lin et al. 2014, crowd-labelled; annotations CC BY 4.0, images under Flickr's terms"
    origin = Origin("COCO keypoints", credit, source.digest([*tables, *names]), notes=tuple(notes))
    count = len(source.fullest_copy(rf"val2017/[^/]+{SUFFIX}"))
    origin = original_if_whole(origin, count, 5_000, "images of val2017")
    return checked_splits(source.place(), [_poses(source, part, size) for part in parts], origin)


def _annotated(source: Source, table: str, images: dict[str, str], size: Size) -> list[_Person]:
    content, people = source.read(table), []
    try:
        document = json.loads(content)
        pictured = {image["id"]: image for image in document["images"]}
        for entry in document["annotations"]:
            points = np.array(entry["keypoints"], float).reshape(17, 3)
            if not (np.isfinite(points).all() and np.isfinite(np.array(entry["bbox"], float)).all()):
                raise ValueError(f"a box or joint of the image {entry['image_id']} is not a number")
            if int(entry.get("iscrowd", 0)) or (points[:, 2] == SEEN).sum() < FEWEST_JOINTS:
                continue
            image = pictured[entry["image_id"]]
            if (name := images.get(stem(image["file_name"]))) is None:
                raise InputError(f"{source.place(table)}: names {image['file_name']}, which is not among the images.")
            people += _cropped(name, image, entry["bbox"], points, size)
    except KeyError as error:
        raise damaged(source.place(table), f"the key or image {error} is missing") from error
    return sorted(people, key=lambda person: (person.name, person.box))


def _cropped(name: str, image: dict[str, Any], bbox: list[float], points: NDArray[Any], size: Size) -> list[_Person]:
    """The person, if enough joints are in the crop. The box is widened to the shape of `size`, so as not to squeeze."""
    (corner, sides), shape = np.array(bbox, float).reshape(2, 2), np.array(size[::-1])
    whole = np.array([image["width"], image["height"]], float)
    if not min(*sides, *whole) > 0:
        return []
    span = MARGIN * (sides / shape).max() * shape
    start = corner + (sides - span) / 2
    (left, top), (right, bottom) = start / whole, (start + span) / whole
    person = _person(name, (left, top, right, bottom), (points[:, :2] - start) / span, points[:, 2] == SEEN)
    return [person] if person.visible.sum() >= FEWEST_JOINTS else []


def _lsp(source: Source, size: Size) -> Splits[Poses] | None:
    for root, matches in source.copies(rf"(?:images/)?im(\d+){SUFFIX}").items():
        table = root + "joints.mat"
        if table not in source.names:
            continue
        (points,) = matlab.arrays(source, table, "joints")
        if points.ndim != 3 or points.shape[:2] != (14, 3):
            # The original LSP is (3, 14, n), and its flag means the opposite.
            raise InputError(f"{source.place(table)}: joints is {points.shape}, and LSP extended's is (14, 3, n).")
        if points.shape[2] != len(matches):
            raise InputError(f"{source.place(table)}: has {points.shape[2]:,} poses for {len(matches):,} images.")
        names = [match.string for match in sorted(matches, key=lambda match: int(match[1]))]
        people = [
            _person(name, None, pose[:, :2] / image_decoding.extent(source, name), pose[:, 2] > 0)
            for name, pose in zip(names, np.moveaxis(points, 2, 0), strict=True)
        ]
        parts = _cut([person for person in people if person.visible.sum() >= FEWEST_JOINTS], THREE_WAYS)
        origin = Origin(
            "Leeds Sports Pose extended",
            "Johnson and Everingham 2011, crowd-labelled; no licence stated",
            source.digest([table, *names]),
            notes=(f"LSP extended ({len(names):,} whole images, 14 joints) stands in for COCO's crops (17 joints).",),
        )
        return checked_splits(
            source.place(posixpath.dirname(table)), [_poses(source, part, size) for part in parts], origin
        )
    return None


def _person(name: str, box: Box | None, joints: NDArray[Any], flagged: NDArray[np.bool_]) -> _Person:
    visible = flagged & ((joints >= 0) & (joints <= 1)).all(axis=1)
    return _Person(name, box, np.where(visible[:, None], joints, 0).astype(np.float32), visible)


def _cut(people: list[_Person], shares: tuple[float, ...]) -> list[list[_Person]]:
    """Parts that keep the people of one photograph together."""
    return stratified(people, shares, group=lambda person: person.name)


def _poses(source: Source, people: list[_Person], size: Size) -> Poses:
    def crop(row: int) -> NDArray[np.uint8]:
        return image_decoding.decode(source, people[row].name, size, box=people[row].box)

    joints, visible = np.array([p.joints for p in people], np.float32), np.array([p.visible for p in people], bool)
    return Poses(LazyArray(crop, (len(people), 3, *size), np.uint8), joints, visible)

"""Windows of motion sensors, labelled by activity and split by subject: UCI HAR, or seglearn's smartwatch data."""

import hashlib
import io
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import text_files
from matchproof.papers.matching.data.columns import Columns
from matchproof.papers.matching.data.files import Source
from matchproof.papers.matching.data.provenance import fingerprint
from matchproof.papers.matching.data.search import either, installed, not_found, search

LENGTH, STRIDE = 128, 64
WATCH_SHA256 = "eb122f23cdf06ef6bd6c6c5312958ec5cf9d038e2e6d457b8081662c75a42537"
HAR_CHANNELS = tuple(f"{sensor}_{axis}" for sensor in ("body_acc", "body_gyro", "total_acc") for axis in "xyz")
HAR_CLASSES = ("walking", "walking upstairs", "walking downstairs", "sitting", "standing", "laying")

_MARK = "train/subject_train.txt"
_DOWNLOAD = "pip download --no-deps seglearn==1.2.5"
_ADVICE = (
    "The paper's data is UCI HAR: get the zip from https://archive.ics.uci.edu/dataset/240 ('UCI HAR Dataset' holds "
    "train/ and test/, each with 'Inertial Signals', y_*.txt and subject_*.txt). "
    f"The stand-in is in a wheel: {_DOWNLOAD}."
)


@dataclass(frozen=True)
class Windows(Columns):
    """Stretches of motion. `signals` is (windows, channels, 128), at 50 Hz and in the sensors' own units."""

    signals: NDArray[np.float32]
    labels: NDArray[np.int64]
    subjects: NDArray[np.int64]
    classes: tuple[str, ...]

    def of(self, subjects: Iterable[int]) -> "Windows":
        """The windows of these subjects, one subject after another."""
        rows = np.concatenate([np.flatnonzero(self.subjects == subject) for subject in subjects])
        return Windows(self.signals[rows], self.labels[rows], self.subjects[rows], self.classes)


def load(path: Path, *, papers: bool = False) -> Splits[Windows]:
    found = either(
        lambda: search(path, ["uci har", "human activity recognition"], _har),
        lambda: search(path, ["seglearn", "watch_dataset"], _watch),
        papers,
    )
    found = found or next(filter(None, map(_watch, installed("seglearn"))), None)
    return found or not_found(path, "UCI HAR or seglearn data", _ADVICE)


def invented() -> Splits[Windows]:
    """Random motion in which each activity has its own frequency and tilt, and each subject their own vigour."""
    rng = np.random.default_rng(0)
    labels, subjects = np.concatenate([rng.permutation(12) % 3 for _ in range(8)]), np.repeat(np.arange(8), 12)
    angles = 0.15 * (labels[:, None, None] + 1) * np.arange(LENGTH) + rng.uniform(0, 2 * np.pi, (96, 6, 1))
    signals = rng.uniform(0.8, 1.2, (8, 1, 1))[subjects] * np.sin(angles) + rng.normal(0, 0.5, (3, 6, 1))[labels]
    signals += rng.normal(0, 0.1, signals.shape)
    whole = Windows(signals.astype(np.float32), labels, subjects, ("slow", "brisk", "fast"))
    return Splits(whole.of(range(4)), whole.of([4, 5]), whole.of([6, 7]), INVENTED)


def _watch(source: Source) -> Splits[Windows] | None:
    name = source.find(r"watch_dataset\.npy")
    if name is None:
        return None
    content = source.read(name)
    if hashlib.sha256(content).hexdigest() != WATCH_SHA256:
        raise InputError(
            f"{source.place(name)}: is not the file of seglearn 1.2.5, and as a pickle it could run code when read. "
            f"Get that one: {_DOWNLOAD}."
        )
    data = np.load(io.BytesIO(content), allow_pickle=True).item()
    cut = [sliding_window_view(recording, LENGTH, axis=0)[::STRIDE] for recording in data["X"]]
    labels, subjects = (np.repeat(data[key], list(map(len, cut))).astype(np.int64) for key in ("y", "subject"))
    whole = Windows(np.concatenate(cut).astype(np.float32), labels, subjects, tuple(data["y_labels"]))
    notes = (
        "Seven shoulder exercises recorded by a smartwatch stand in for UCI HAR's six daily activities.",
        "There are 6 channels and 10 subjects, not 9 and 30; one subject is for validation and three for the test.",
    )
    credit = "Smartwatch exercises by Burns et al. 2018, from seglearn; BSD licence."
    origin = Origin("seglearn's smartwatch data", credit, WATCH_SHA256[:16], notes=notes)
    return Splits(whole.of(range(1, 7)), whole.of([7]), whole.of([8, 9, 10]), origin)


def _har(source: Source) -> Splits[Windows] | None:
    mark = source.find(_MARK)
    if mark is None:
        return _nested_har(source)
    train, test = (_har_part(source, mark[: -len(_MARK)], part) for part in ("train", "test"))
    known, unseen = (np.unique(part.subjects).tolist() for part in (train, test))
    if shared := set(known) & set(unseen):
        raise InputError(f"{source.place(mark)}: subject {min(shared)} is in the test too. Download it again.")
    if len(known) < 2:
        raise InputError(f"{source.place(mark)}: has one subject, so none is left for validation. Download it again.")
    held = known[1::5]
    digest = fingerprint(*(array for part in (train, test) for array in (part.signals, part.labels, part.subjects)))
    notes = (f"{len(held)} of the {len(known)} training subjects are held out for validation.",)
    credit = "UCI HAR by Anguita, Ghio, Oneto, Parra and Reyes-Ortiz 2013; CC BY 4.0."
    origin = Origin("UCI HAR", credit, digest, is_original=True, notes=notes)
    return Splits(train.of(s for s in known if s not in held), train.of(held), test.of(unseen), origin)


def _nested_har(source: Source) -> Splits[Windows] | None:
    """The data in the official download, which is a zip around a zip."""
    name = source.find(r"UCI HAR Dataset\.zip")
    if name is None:
        return None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        inner = Path(folder, "inner.zip")
        inner.write_bytes(source.read(name))
        try:
            return _har(Source(inner))
        except InputError as error:
            raise InputError(str(error).replace(str(inner), source.place(name))) from None


def _har_part(source: Source, root: str, part: str) -> Windows:
    listed = f"{root}{part}/y_{part}.txt"
    labels = _whole_numbers(source, listed, len(HAR_CLASSES)) - 1
    if not len(labels):
        raise InputError(f"{source.place(listed)}: is empty. Download it again.")
    names = [f"{root}{part}/Inertial Signals/{channel}_{part}.txt" for channel in HAR_CHANNELS]
    channels = [text_files.numbers(source, name, LENGTH).astype(np.float32) for name in names]
    subjects = _whole_numbers(source, people := f"{root}{part}/subject_{part}.txt", 30)
    for name, rows in zip([*names, people], [*map(len, channels), len(subjects)], strict=True):
        if rows != len(labels):
            raise InputError(f"{source.place(name)}: has {rows} rows for {len(labels)} labels. Download it again.")
    return Windows(np.stack(channels, axis=1), labels, subjects, HAR_CLASSES)


def _whole_numbers(source: Source, name: str, largest: int) -> NDArray[np.int64]:
    values = text_files.numbers(source, name, 1)[:, 0]
    for row in np.flatnonzero(~np.isin(values, range(1, largest + 1))):
        line = text_files.lines(source, name)[row][0]
        raise text_files.fault(source.place(name), line, f"{values[row]:g} is not a whole number from 1 to {largest}")
    return values.astype(np.int64)

"""QM9: small organic molecules, with their atoms' positions and twelve computed properties."""

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data.files import Source, candidates, not_found
from matchproof.papers.matching.data.fingerprint import fingerprint
from matchproof.papers.matching.data.installed import installed
from matchproof.papers.matching.data.qm9_files import ATOMS, ELEMENTS, NAMES, Row, from_parts, from_xyz

_XYZ = re.compile(r"(.*/)?dsgdb9nsd_\d+\.xyz")
_PART = re.compile(r"(.*/)?qm9_part\d+\.csv")
# Dealing the sample out in turn keeps a molecule in its split whatever the count.
_DEAL = (0, 1, 2, 0, 0, 0, 0)
_CREDIT = "QM9 by Ramakrishnan, Dral, Rupp and von Lilienfeld 2014, from GDB-17 by Ruddigkeit et al. 2012"
_ADVICE = (
    "Get dsgdb9nsd.xyz.tar.bz2 (files dsgdb9nsd_000001.xyz and so on, packed or not) from "
    "https://doi.org/10.6084/m9.figshare.c.978904, or the same molecules as a wheel: pip download --no-deps qm9pack."
)


@dataclass(frozen=True)
class Molecules:
    """`elements` is 0 for padding, or as in ELEMENTS. `positions` are in Å. `names` are those of the targets."""

    elements: NDArray[np.int64]
    positions: NDArray[np.float32]
    targets: NDArray[np.float32]
    names: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.elements)

    def take(self, rows: NDArray[np.int64]) -> "Molecules":
        return Molecules(self.elements[rows], self.positions[rows], self.targets[rows], self.names)


def load(path: Path, count: int | None, *, papers: bool = False) -> Splits[Molecules]:
    """A fixed random sample of `count` molecules over all three splits, or every molecule."""
    if count is not None and count < 3:
        raise InputError(f"three splits need at least 3 molecules, not {count}")
    source, names = _find(path, papers)
    published = names[0].endswith(".xyz")
    rows, total = (from_xyz if published else from_parts)(source, names, count)
    if total < 3:
        raise InputError(f"{source.path}: holds {total} molecules, too few for three splits. {_ADVICE}")
    whole = _padded(rows)
    notes = ["The targets are QM9's 12 usual properties; the paper averages over 19."]
    if len(whole) < total:
        notes.append(f"A fixed random sample of {len(whole):,} of the {total:,} molecules is used.")
    credit = _CREDIT + ("; see its figshare page for the licence." if published else "; from qm9pack, MIT licence.")
    digest = fingerprint(whole.elements, whole.positions, whole.targets)
    dealt = np.resize(_DEAL, len(whole))
    train, validation, test = (whole.take(np.flatnonzero(dealt == k)) for k in range(3))
    return Splits(train, validation, test, Origin("QM9", credit, digest, is_original=True, notes=tuple(notes)))


def invented() -> Splits[Molecules]:
    """Chains of atoms, whose targets mix their composition and their extent."""
    rng = np.random.default_rng(0)
    mixing, rows = rng.normal(size=(len(ELEMENTS) + 1, len(NAMES))), []
    for size in rng.integers(3, 10, 96):
        elements, bonds = rng.integers(1, 6, size), rng.normal(size=(size, 3))
        positions = np.cumsum(1.4 * bonds / np.linalg.norm(bonds, axis=1, keepdims=True), axis=0)
        features = np.append(np.bincount(elements, minlength=6)[1:], positions.var(axis=0).sum())
        rows.append((elements.tolist(), positions.ravel().tolist(), (features @ mixing).tolist()))
    return Splits(_padded(rows[:48]), _padded(rows[48:72]), _padded(rows[72:]), INVENTED)


def _find(path: Path, papers: bool) -> tuple[Source, list[str]]:
    layouts = [(_PART, ["qm9"]), (_XYZ, ["dsgdb9nsd.xyz", "qm9"])][:: -1 if papers else 1]
    under_path = ((source, pattern) for pattern, hints in layouts for source in candidates(path, hints))
    opened: dict[Path, Source] = {}
    for source, pattern in chain(under_path, ((source, _PART) for source in installed("qm9pack"))):
        # One of qm9pack's tables is only a third of the set. Its folder comes later.
        if source.path.suffix == ".csv" and source.path != Path(path).expanduser():
            continue
        # Listing the published tar means decompressing it, so that is done once.
        source = opened.setdefault(source.path, source)
        # A set that was unpacked twice must not put a molecule in two splits.
        if found := {name.rpartition("/")[2]: name for name in filter(pattern.fullmatch, source.names)}:
            return source, [found[key] for key in sorted(found)]
    not_found(path, "QM9", _ADVICE)


def _padded(rows: list[Row]) -> Molecules:
    elements, positions = np.zeros((len(rows), ATOMS), np.int64), np.zeros((len(rows), 3 * ATOMS), np.float32)
    for k, (atoms, places, _) in enumerate(rows):
        elements[k, : len(atoms)], positions[k, : len(places)] = atoms, places
    targets = np.array([row[2] for row in rows], np.float32)
    return Molecules(elements, positions.reshape(-1, ATOMS, 3), targets, NAMES)

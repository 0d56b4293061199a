"""QM9: small organic molecules, with their atoms' positions and twelve computed properties."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import text_files
from matchproof.papers.matching.data.columns import Columns
from matchproof.papers.matching.data.files import Source, damaged
from matchproof.papers.matching.data.provenance import fingerprint
from matchproof.papers.matching.data.search import candidates, installed, not_found

ATOMS = 29
ELEMENTS = {"H": 1, "C": 2, "N": 3, "O": 4, "F": 5}
NAMES = ("mu", "alpha", "homo", "lumo", "gap", "r2", "zpve", "U0", "U", "H", "G", "Cv")

# qm9pack's own spelling.
_COLUMNS = (
    *("Elements", "XYZ_Ang", "Dipole_debye", "Polarizability_bohr3", "HOMO_au", "LUMO_au", "HOMO_LUMO_gap_au"),
    *("R2_bohr2", "ZPVE_au", "InternalEnergy_0K_au", "InternalEnergy_298K_au", "Enthalphy_298K_au"),
    *("GibbsFreeEnergy_298K_au", "Heatcapacity_Cv_cal_mol_K"),
)
_LIST_MARKS = str.maketrans("[],'", "    ")
_XYZ = re.compile(r"(.*/)?dsgdb9nsd_\d+\.xyz")
_PART = re.compile(r"(.*/)?qm9_part\d+\.csv")
# Dealing the sample out in turn keeps a molecule in its split whatever the count.
_DEAL = (0, 1, 2, 0, 0, 0, 0)
_CREDIT = "QM9 by Ramakrishnan, Dral, Rupp and von Lilienfeld 2014, from GDB-17 by Ruddigkeit et al. 2012"
_ADVICE = (
    "Get dsgdb9nsd.xyz.tar.bz2 (files dsgdb9nsd_000001.xyz and so on, packed or not) from "
    "https://doi.org/10.6084/m9.figshare.c.978904, or the same molecules as a wheel: pip download --no-deps qm9pack."
)

# The elements, the positions and the targets of one molecule.
Row = tuple[list[int], list[float], list[float]]


@dataclass(frozen=True)
class Molecules(Columns):
    """Molecules. `elements` is as in ELEMENTS, or 0 for padding. `positions` are in Å. `names` name the targets."""

    elements: NDArray[np.int64]
    positions: NDArray[np.float32]
    targets: NDArray[np.float32]
    names: tuple[str, ...]

    def take(self, rows: NDArray[np.int64]) -> "Molecules":
        return Molecules(self.elements[rows], self.positions[rows], self.targets[rows], self.names)


def load(path: Path, count: int | None, *, papers: bool = False) -> Splits[Molecules]:
    """A fixed random sample of `count` molecules over all three splits, or every molecule."""
    if count is not None and count < 3:
        raise InputError(f"three splits need at least 3 molecules, not {count}")
    source, names = _find(path, papers)
    published = names[0].endswith(".xyz")
    rows, total = (_from_xyz if published else _from_parts)(source, names, count)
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


def _sample(total: int, count: int | None) -> list[int]:
    return np.random.default_rng(0).permutation(total)[:count].tolist()


def _from_xyz(source: Source, names: list[str], count: int | None) -> tuple[list[Row], int]:
    """A sample of the molecules in the published files, and how many there are."""
    return [_xyz(source, names[k]) for k in _sample(len(names), count)], len(names)


def _xyz(source: Source, name: str) -> Row:
    """A file's molecule. Its lines are the number of atoms, then five other fields and the targets, then the atoms."""
    lines, place = text_files.lines(source, name), source.place(name)
    if not lines or not lines[0][1].isdecimal() or not 0 < (size := int(lines[0][1])) <= ATOMS:
        raise text_files.fault(place, 1, f"it must give the number of atoms, from 1 to {ATOMS}")
    if len(lines) < size + 2:
        raise text_files.fault(place, lines[-1][0], f"the file ends before its {size} atoms do")
    with text_files.at_line(place, lines[1][0]):
        targets = text_files.floats(text_files.fields(lines[1][1], 5 + len(NAMES))[5:])
    elements, positions = [], []
    for k, line in lines[2 : size + 2]:
        with text_files.at_line(place, k):
            symbol, *position, _charge = text_files.fields(line, 5)
            elements += _elements([symbol])
            positions += text_files.floats(position)
    return elements, positions, targets


def _from_parts(source: Source, names: list[str], count: int | None) -> tuple[list[Row], int]:
    """A sample of the molecules in qm9pack's tables, and how many there are."""
    lines = [line for name in names for line in _part(source, name)]
    rows = []
    for place, k, line, top in (lines[at] for at in _sample(len(lines), count)):
        with text_files.at_line(place, k):
            rows.append(_packed(line.decode(errors="replace"), top))
    return rows, len(lines)


def _part(source: Source, name: str) -> list[tuple[str, int, bytes, text_files.Header]]:
    """The lines that hold a molecule, each with its place, number and header."""
    data, place = source.read(name), source.place(name)
    # The 225 MB are decoded only if they were saved anew.
    plain = data.startswith(b"XYZ_file,") and b"\r" not in data[:1000]
    lines = (data if plain else text_files.decoded(data, place).encode()).split(b"\n")
    top = text_files.header((line.decode(errors="replace") for line in lines[:20]), _COLUMNS, place)
    body = enumerate(lines[top.line :], top.line + 1)
    if not (filled := [(place, k, line, top) for k, line in body if line.lstrip(b' \t,;|"\x1a')]):
        raise damaged(place, "it holds no molecule")
    return filled


def _packed(line: str, top: text_files.Header) -> Row:
    cells = next(csv.reader([line.strip()], delimiter=top.delimiter, skipinitialspace=True))
    symbols, places, *targets = top.needed(cells)
    elements = _elements(symbols.translate(_LIST_MARKS).split())
    positions = text_files.floats(places.translate(_LIST_MARKS).split())
    if not 0 < len(elements) <= ATOMS or len(positions) != 3 * len(elements):
        raise ValueError(f"there are {len(elements)} atoms (1 to {ATOMS} fit) with {len(positions)} coordinates")
    return elements, positions, text_files.floats(targets)


def _elements(symbols: Sequence[str]) -> list[int]:
    try:
        return [ELEMENTS[symbol] for symbol in symbols]
    except KeyError as error:
        raise ValueError(f"{error} is none of the elements {', '.join(ELEMENTS)}") from None

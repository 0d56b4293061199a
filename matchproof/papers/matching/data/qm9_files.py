"""QM9's two layouts: the published .xyz files, and the tables of qm9pack."""

import csv
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from matchproof.papers.matching.data import text_files
from matchproof.papers.matching.data.files import ZIPS, Source, damaged
from matchproof.tables.files.sheet import folded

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

Row = tuple[list[int], list[float], list[float]]


def _sample(total: int, count: int | None) -> list[int]:
    return np.random.default_rng(0).permutation(total)[:count].tolist()


def from_xyz(source: Source, names: list[str], count: int | None) -> tuple[list[Row], int]:
    return [_xyz(source, names[k]) for k in _sample(len(names), count)], len(names)


def _xyz(source: Source, name: str) -> Row:
    """The number of atoms; "gdb", an index, three rotational constants and the targets; then an atom a line."""
    lines, k = text_files.lines(source, name), 1
    try:
        if not lines or not lines[0][1].isdecimal() or not 0 < (size := int(lines[0][1])) <= ATOMS:
            raise ValueError(f"it must give the number of atoms, from 1 to {ATOMS}")
        if len(lines) < size + 2:
            k = lines[-1][0]
            raise ValueError(f"the file ends before its {size} atoms do")
        k, line = lines[1]
        targets = text_files.floats(text_files.fields(line, 5 + len(NAMES))[5:])
        elements, positions = [], []
        for atom in lines[2 : size + 2]:
            k, line = atom
            symbol, *place, _charge = text_files.fields(line, 5)
            elements += _elements([symbol])
            positions += text_files.floats(place)
    except ValueError as error:
        raise text_files.fault(source.place(name), k, error) from None
    return elements, positions, targets


def from_parts(source: Source, names: list[str], count: int | None) -> tuple[list[Row], int]:
    # Inflating the wheel takes most of the time. With a handle each, threads do it side by side.
    handles = [Source(source.path) if source.path.suffix in ZIPS else source for _ in names]
    with ThreadPoolExecutor() as pool:
        parts = list(pool.map(_part, handles, names))
    columns = [[top.names.index(folded(name)) for name in _COLUMNS] for top, _, _ in parts]
    starts = np.cumsum([0, *(len(filled) for _, _, filled in parts)])
    chosen, rows = _sample(starts[-1], count), []
    for index, part in zip(chosen, (np.searchsorted(starts, chosen, "right") - 1).tolist(), strict=True):
        top, lines, filled = parts[part]
        k = filled[index - starts[part]]
        try:
            rows.append(_packed(lines[k].decode(errors="replace"), top, columns[part]))
        except (ValueError, csv.Error) as error:
            raise text_files.fault(source.place(names[part]), k + 1, error) from None
    return rows, int(starts[-1])


def _part(source: Source, name: str) -> tuple[text_files.Header, list[bytes], list[int]]:
    """The header, the lines, and which of them hold a molecule. The 225 MB are decoded only if saved anew."""
    data, place = source.read(name), source.place(name)
    plain = data.startswith(b"XYZ_file,") and b"\r" not in data[:1000]
    lines = (data if plain else text_files.decoded(data, place).encode()).split(b"\n")
    top = text_files.header((line.decode(errors="replace") for line in lines[:20]), _COLUMNS, place)
    if not (filled := [k for k in range(top.line, len(lines)) if lines[k].lstrip(b' \t,;|"\x1a')]):
        raise damaged(place, "it holds no molecule")
    return top, lines, filled


def _packed(line: str, top: text_files.Header, columns: list[int]) -> Row:
    cells = next(csv.reader([line.strip()], delimiter=top.delimiter, skipinitialspace=True))
    if len(cells) <= max(columns) or any(cells[len(top.names) :]):
        raise ValueError(f"there are {len(cells)} cells under {len(top.names)} column names")
    symbols, places, *targets = (cells[k] for k in columns)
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

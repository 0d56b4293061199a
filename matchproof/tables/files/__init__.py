"""Reads rows of numbers from CSV, TSV, xlsx, NPY and NPZ files, as people save them. Nothing is ever unpickled."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from matchproof.errors import InputError
from matchproof.reading import decode
from matchproof.tables.files import arrays, cells, columns, layout, pairing, workbook
from matchproof.tables.files.sheet import Sheet

__all__ = ["Sheet", "read", "read_pair"]

MAX_TEXT_BYTES = 2 * 10**9
# An archive may unpack to this many times its size, or else to these many bytes. Sparse arrays pack very well.
MAX_EXPANSION, SMALL_WORKBOOK, SMALL_ARRAYS = 100, 10**7, 10**9

_OTHER_FORMATS = {
    b"\x80": "a pickle, which could run code when read",
    b"\xd0\xcf\x11\xe0": "an .xls file, or a workbook with a password",
    b"PAR1": "a Parquet file",
    b"\x89HDF": "an HDF5 file",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}


def read(
    path: str | Path, *, label: str | None = None, ignore: Sequence[str] = (), decimal: str | None = None
) -> Sheet:
    """The numbers of a data file, one sample a row. `book.xlsx:name` picks a worksheet, and `data.npz:name` an array.

    `label` and `ignore` give columns by name, or by number from 1 (from -1 for the last). In an NPZ file `label` may
    name an array. A file that lacks the label gets `labels=None`, so check it. `decimal` is "." or ",".
    """
    file, part = Path(path), None
    if not file.exists() and ":" in file.name:
        name, part = file.name.rsplit(":", 1)
        file = file.with_name(name or file.name)
    try:
        with file.open("rb") as opened:
            # A pipe can be read only once.
            content = opened if opened.seekable() else io.BytesIO(opened.read())
            return replace(_read(content, file.name, part, label, ignore, decimal), path=str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from None
    except MemoryError:
        raise InputError(f"{path}: does not fit in memory; stream it through matchproof.estimators") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_pair(
    first: str | Path,
    second: str | Path,
    *,
    paired: bool = True,
    label: str | None = None,
    ignore: Sequence[str] = (),
    decimal: str | None = None,
) -> tuple[Sheet, Sheet]:
    """Two files of the same columns, the second put in the order of the first. If `paired`, their rows match too.

    The first file must have the label, if one is named.
    """
    one, other = (read(path, label=label, ignore=ignore, decimal=decimal) for path in (first, second))
    if label is not None and one.labels is None:
        known = f"its columns are {pairing.listed(one.columns)}" if one.columns else "give the column's number"
        raise InputError(f"{one.path}: has no label '{label}'; {known}")
    if unknown := [name for name in ignore if name not in one.ignored + other.ignored]:
        raise InputError(f"there is no column '{unknown[0]}' to ignore in either file")
    one, other = pairing.same_columns(one, other)
    return pairing.same_rows(one, other) if paired else (one, other)


def _read(
    file: IO[bytes], name: str, part: str | None, label: str | None, ignore: Sequence[str], decimal: str | None
) -> Sheet:
    start, size = file.read(8), file.seek(0, io.SEEK_END)
    is_zip = start.startswith(b"PK\x03\x04")
    if part is not None and not is_zip:
        raise InputError(f"has no parts, so leave out ':{part}'")
    holds_arrays = _is_npz(file, size) if is_zip else start.startswith(b"\x93NUMPY")
    file.seek(0)
    if holds_arrays:
        return arrays.read(file, name, part, label, ignore)
    if kind := next((kind for mark, kind in _OTHER_FORMATS.items() if start.startswith(mark)), None):
        raise InputError(f"is {kind}; {cells.SAVE_AS}")
    if not is_zip and size > MAX_TEXT_BYTES:
        raise InputError(f"has more than {MAX_TEXT_BYTES:,} bytes of text; save the data as NPY")
    grid = workbook.read(file, name, part) if is_zip else cells.from_text(decode(file.read(size)), decimal)
    return columns.to_sheet(layout.find_table(grid, label, decimal), label, ignore, decimal)


def _is_npz(file: IO[bytes], size: int) -> bool:
    """Whether a zip archive is an NPZ file, and not a workbook. Any other, or one that unpacks too far, is refused.

    The sizes that it announces can be trusted, since zipfile never unpacks more.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            members, unpacked = archive.namelist(), sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError("is damaged or cut short; save or copy it again") from None
    is_npz = all(name.endswith(".npy") for name in members)
    if not is_npz and not any(name.startswith("xl/") for name in members):
        kind = "an OpenDocument file" if "content.xml" in members else "an archive, but not xlsx or NPZ"
        raise InputError(f"is {kind}; {cells.SAVE_AS}")
    if unpacked > max(MAX_EXPANSION * size, SMALL_ARRAYS if is_npz else SMALL_WORKBOOK):
        raise InputError(
            f"unpacks to {unpacked:,} bytes, over {MAX_EXPANSION} times its size; save the data as CSV or NPY"
        )
    return is_npz

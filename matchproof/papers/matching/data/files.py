"""One view of the files of a data set, whether they lie in a folder or an archive."""

import hashlib
import lzma
import os
import posixpath
import re
import shutil
import tarfile
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from matchproof.errors import InputError

ZIPS = (".zip", ".whl")
COMPRESSED_TAR = re.compile(r"\.(tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
# zipfile raises RuntimeError for a password or an unknown compression.
DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
LARGEST_COMPRESSED_TAR = 4 << 30
HASHED_WHOLE = 128 << 20


class _Member(NamedTuple):
    size: int
    open: Callable[[], Any]


class _Archive:
    """A zip or a tar. Its members share one file position, so a reader holds the `lock`."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.RLock()

    @cached_property
    def members(self) -> dict[str, _Member]:
        with reading(str(self.path)):
            if self.path.name.lower().endswith(ZIPS):
                zipped = zipfile.ZipFile(self.path)
                found = {info.filename: _Member(info.file_size, partial(zipped.open, info)) for info in zipped.filelist}
            else:
                tar = self._tar()
                weakref.finalize(self, tar.fileobj.close)
                found = {info.name: _Member(info.size, partial(tar.extractfile, info)) for info in tar if info.isfile()}
        return {_posix(name): member for name, member in found.items() if not name.endswith(("/", "\\"))}

    def member(self, name: str) -> _Member:
        if name not in self.members:
            raise InputError(f"{name} in {self.path}: no such file.")
        return self.members[name]

    def _tar(self) -> Any:
        """The tar, decompressed once if need be: a compressed one can only be read from its start."""
        try:
            return tarfile.open(self.path, "r:")
        except tarfile.ReadError:
            if self.path.stat().st_size > LARGEST_COMPRESSED_TAR:
                raise InputError(f"{self.path}: too large to read while compressed. Unpack it.") from None
        with tarfile.open(self.path) as packed:
            return tarfile.open(fileobj=temporary_copy(packed.fileobj), mode="r:")


class Source:
    """The files of a folder, a zip or wheel, a tar, or one file. Nothing is opened until it is asked for.

    For a folder, `without` names entries at its top that are left out, and `parts` are archives in it whose files
    are shown as `archive.zip/name`, for data sets that are published in several archives.
    """

    def __init__(self, path: Path, *, without: Iterable[str] = (), parts: Iterable[Path] = ()) -> None:
        self.path, self._without, self._is_folder = path, frozenset(without), path.is_dir()
        # By how the names of their files start.
        self._archives = {f"{part.name}/": _Archive(part) for part in parts}
        if is_archive(path) and not self._is_folder:
            self._archives = {"": _Archive(path)}

    @cached_property
    def names(self) -> list[str]:
        found = [prefix + name for prefix, archive in self._archives.items() for name in archive.members]
        if self._is_folder:
            with reading(str(self.path)):
                found += self._walk()
        elif not self._archives:
            found = [self.path.name]
        return sorted(name for name in found if not is_litter(name))

    def copies(self, pattern: str) -> dict[str, list[re.Match[str]]]:
        """The names that end in `pattern`, by the folders that wrap them. A match's `string` is the whole name."""
        compiled = re.compile(f"(?:^|(?<=/))(?:{pattern})$", re.IGNORECASE)
        found = defaultdict(list)
        for match in filter(None, map(compiled.search, self.names)):
            found[match.string[: match.start()]].append(match)
        return dict(found)

    def fullest_copy(self, pattern: str) -> list[re.Match[str]]:
        """The largest of the `copies`. Some downloads hold a data set twice, which would put an image in two splits."""
        return max(self.copies(pattern).values(), key=len, default=[])

    def find(self, pattern: str) -> str | None:
        """The least deeply wrapped name that ends in `pattern`."""
        return min((matches[0].string for matches in self.copies(pattern).values()), key=len, default=None)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """The file, for one that is too large to read whole. Other threads wait to read from its archive."""
        archive, inner = self._locate(name)
        with (
            reading(self.place(name)),
            archive.lock if archive else nullcontext(),
            archive.member(inner).open() if archive else self._on_disk(name).open("rb") as file,
        ):
            yield file

    def read(self, name: str, most: int = -1) -> bytes:
        with self.open(name) as file:
            return file.read(most)

    def place(self, name: str = "") -> str:
        """Where the file is, for a message."""
        archive, inner = self._locate(name)
        return f"{inner} in {archive.path}" if archive and inner else str(self._on_disk(name))

    def digest(self, names: Iterable[str]) -> str:
        """A hash of the files' content, and of their names below their common folder. A large set is sampled."""
        unpacked_name = {name: self._locate(name)[1] for name in names}
        ordered = sorted(unpacked_name, key=lambda name: (unpacked_name[name], name))
        shared = len(posixpath.commonpath([posixpath.dirname(name) for name in unpacked_name.values()] or [""]))
        sizes = [self._size(name) for name in ordered]
        digest = hashlib.sha256()
        for name, size in zip(ordered, sizes, strict=True):
            label = unpacked_name[name][shared:].lstrip("/") if len(ordered) > 1 else ""
            digest.update(f"{label}\0{size}\0".encode(errors="replace"))
        for name in ordered if sum(sizes) <= HASHED_WHOLE else ordered[:: max(1, len(ordered) // 64)]:
            digest.update(self.read(name, HASHED_WHOLE))
        return digest.hexdigest()[:16]

    def _size(self, name: str) -> int:
        archive, inner = self._locate(name)
        with reading(self.place(name)):
            return archive.member(inner).size if archive else self._on_disk(name).stat().st_size

    def _locate(self, name: str) -> tuple[_Archive | None, str]:
        """The archive that holds the file, if any does, and its name there."""
        prefix = next(filter(name.startswith, self._archives), "")
        return self._archives.get(prefix), name.removeprefix(prefix)

    def _on_disk(self, name: str) -> Path:
        return self.path / name if self._is_folder else self.path

    def _walk(self) -> Iterator[str]:
        # Large data sets are often linked into place. A link back to a folder above it must not loop.
        pending = [(str(self.path), "", frozenset({os.path.realpath(self.path)}))]
        while pending:
            folder, prefix, above = pending.pop()
            try:
                entries = list(os.scandir(folder))
            except PermissionError:
                # A shared disk has other people's folders at its top.
                if prefix.count("/") == 1:
                    continue
                raise InputError(f"{folder}: cannot be read (Permission denied).") from None
            for entry in entries:
                if entry.name.startswith(".") or prefix + entry.name in self._without:
                    continue
                if not entry.is_dir():
                    yield prefix + entry.name
                elif (real := os.path.realpath(entry.path)) not in above:
                    pending.append((entry.path, f"{prefix}{entry.name}/", above | {real}))


@contextmanager
def reading(place: str, *signs: type[Exception]) -> Iterator[None]:
    """Turns a failure to read a file into an InputError. `signs` are a parser's own errors for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except DAMAGE + signs as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{place}: cannot be read ({error.strerror}).") from error
        raise damaged(place, error) from error


def damaged(place: str, cause: object) -> InputError:
    reason = " ".join(str(cause).split("\n")[0].split()).rstrip(".:") or type(cause).__name__
    return InputError(f"{place}: damaged or cut short ({reason}). Download it again.")


def temporary_copy(file: Any) -> IO[bytes]:
    """All of an open file, in a nameless one that can be read in jumps."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    file.seek(0)
    shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def stem(name: str) -> str:
    """The name without folder or extension. A listed image may have been saved again with another extension."""
    return posixpath.splitext(posixpath.basename(name))[0]


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((*ZIPS, ".tar")) or bool(COMPRESSED_TAR.search(path.name))


def is_litter(name: str) -> bool:
    return name.endswith("Thumbs.db") or any(part == "__MACOSX" or part[:1] == "." for part in name.split("/"))


def _posix(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./").lstrip("/")

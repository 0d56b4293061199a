"""One view of the files of a data set, whether they lie in a folder or an archive, and how to find it."""

import gzip
import hashlib
import io
import lzma
import os
import posixpath
import re
import tarfile
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, NoReturn

from matchproof.errors import InputError

ZIPS = (".zip", ".whl")
TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# zipfile raises RuntimeError for a password or an unknown compression.
DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
LARGEST_COMPRESSED_TAR = 4 << 30
HASHED_WHOLE = 128 << 20
# How the names of the blocks' data sets start. A search for one of them does not walk through the others.
DATA_SETS = re.compile(
    "camvid|chestxray|cifar|cityscapes|(ms)?coco|dialz|domainnet|fashion|freespoken|fsdd|gta|ilsvrc|(tiny)?imagenet"
    "|[ekq]?mnist|librispeech|lsp|mlxtend|nyu|office|pacs|pneumonia|qm9|seglearn|truthfulqa|ucihar"
)


class Source:
    """The files of a folder, a zip or wheel, a tar, or one file. Nothing is opened until it is asked for.

    For a folder, `without` names entries at its top that are left out, and `parts` are archives in it whose files
    are shown as `archive.zip/name`, for data sets that are published in several archives.
    """

    def __init__(self, path: Path, *, without: Iterable[str] = (), parts: Iterable[Path] = ()) -> None:
        self.path = Path(path)
        self._without = frozenset(without)
        self._parts = {part.relative_to(self.path).as_posix(): Source(part) for part in parts}
        self._is_folder = self.path.is_dir()
        self._is_archive = not self._is_folder and is_archive(self.path)
        self._lock = threading.RLock()
        self._archive: zipfile.ZipFile | tarfile.TarFile | None = None
        self._members: dict[str, zipfile.ZipInfo | tarfile.TarInfo] = {}

    @cached_property
    def names(self) -> list[str]:
        with self._naming(""):
            if self._is_folder:
                found = [*self._walk(), *(f"{at}/{name}" for at, part in self._parts.items() for name in part.names)]
            else:
                found = list(self._index()) if self._is_archive else [self.path.name]
        return sorted(name for name in found if not _is_litter(name))

    def read(self, name: str) -> bytes:
        owner, name = self._owner(name)
        if not owner._is_archive:
            with owner.open(name) as file:
                return file.read()
        # The members of an archive share one file position.
        with owner._lock, owner.open(name) as file:
            return file.read()

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        """A seekable file, for one that is too large to read whole. Unlike `read`, it is for one thread at a time."""
        owner, name = self._owner(name)
        with owner._naming(name), owner._file(name) as file:
            yield file

    def size(self, name: str) -> int:
        owner, name = self._owner(name)
        with owner._naming(name):
            if not owner._is_archive:
                return owner._on_disk(name).stat().st_size
            member = owner._member(name)
            return member.file_size if isinstance(member, zipfile.ZipInfo) else member.size

    def place(self, name: str = "") -> str:
        owner, name = self._owner(name)
        return f"{name} in {owner.path}" if name and owner._is_archive else str(owner._on_disk(name))

    def digest(self, names: Iterable[str]) -> str:
        """Of the content and the names below their common folder. Of a large set, the content is sampled."""
        unpacked_name = {name: self._owner(name)[1] for name in names}
        ordered = sorted(unpacked_name, key=lambda name: (unpacked_name[name], name))
        shared = len(posixpath.commonpath([posixpath.dirname(name) for name in unpacked_name.values()] or [""]))
        sizes = [self.size(name) for name in ordered]
        digest = hashlib.sha256()
        for name, size in zip(ordered, sizes, strict=True):
            label = unpacked_name[name][shared:].lstrip("/") if len(ordered) > 1 else ""
            digest.update(f"{label}\0{size}\0".encode(errors="replace"))
        sample = ordered if sum(sizes) <= HASHED_WHOLE else ordered[:: max(1, len(ordered) // 64)]
        for name in sample:
            owner, inner = self._owner(name)
            with owner._lock, owner.open(inner) as file:
                digest.update(file.read(HASHED_WHOLE))
        return digest.hexdigest()[:16]

    @contextmanager
    def _naming(self, name: str) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            if isinstance(error, OSError) and error.strerror:
                raise InputError(f"{self.place(name)}: cannot be read ({error.strerror}).") from error
            raise damaged(self.place(name), error) from error

    def _owner(self, name: str) -> tuple["Source", str]:
        for at, part in self._parts.items():
            if name.startswith(at + "/"):
                return part, name[len(at) + 1 :]
        return self, name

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

    def _index(self) -> dict[str, zipfile.ZipInfo | tarfile.TarInfo]:
        with self._lock:
            if self._archive is None:
                if self.path.name.lower().endswith(ZIPS):
                    zipped = zipfile.ZipFile(self.path)
                    members = {_posix(info.filename): info for info in zipped.infolist()}
                    self._members = {name: info for name, info in members.items() if not name.endswith("/")}
                    self._archive = zipped
                else:
                    tar = tarfile.open(fileobj=self._plain_tar(), mode="r:")  # noqa: SIM115
                    self._members = {_posix(info.name): info for info in tar if info.isfile()}
                    self._archive = tar
            return self._members

    def _plain_tar(self) -> IO[bytes]:
        """A compressed tar can only be read from its start, so it is decompressed once into a nameless file."""
        try:
            tarfile.open(self.path, "r:").close()
        except tarfile.ReadError:
            if self.path.stat().st_size > LARGEST_COMPRESSED_TAR:
                raise InputError(f"{self.path}: too large to read while compressed. Unpack it.") from None
            plain: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, plain.close)
            with tarfile.open(self.path) as packed:
                assert packed.fileobj is not None
                packed.fileobj.seek(0)
                while block := packed.fileobj.read(1 << 20):
                    plain.write(block)
            plain.seek(0)
        else:
            plain = self.path.open("rb")
            weakref.finalize(self, plain.close)
        return plain

    def _member(self, name: str) -> zipfile.ZipInfo | tarfile.TarInfo:
        if name not in self._index():
            raise InputError(f"{self.place(name)}: no such file.")
        return self._members[name]

    def _file(self, name: str) -> IO[bytes]:
        if not self._is_archive:
            return self._on_disk(name).open("rb")
        member = self._member(name)
        if isinstance(member, zipfile.ZipInfo):
            assert isinstance(self._archive, zipfile.ZipFile)
            return self._archive.open(member)
        assert isinstance(self._archive, tarfile.TarFile)
        return self._archive.extractfile(member) or io.BytesIO()


def candidates(path: Path, hints: Sequence[str], parts: Sequence[str] = ()) -> Iterator[Source]:
    """The places under `path` where a data set may lie, likeliest first; none if `path` does not exist.

    They are the entries, down to two levels, whose names contain a hint (ignoring case and punctuation); then `path`
    itself, less what is named like another data set; then the zips whose names say nothing, such as `archive.zip`.
    The caller tells by `names` whether its layout is there. Archives whose names contain one of `parts` are shown
    inside the folder that holds them.
    """
    path = Path(path).expanduser()
    if not path.is_dir():
        if path.exists():
            yield Source(path)
        return
    entries = _entries(path)
    others = [entry for entry in entries if DATA_SETS.match(_plain(entry.name)) and not _hinted(entry, hints)]
    ours = [entry for entry in entries if entry not in others]
    nested = [inner for entry in ours if not _hinted(entry, hints) for inner in _entries(entry, limit=200)]
    # An archive is often left beside what was unpacked from it, and is slower to read.
    for entry in sorted(ours + nested, key=is_archive):
        if _hinted(entry, hints):
            yield Source(entry, parts=_parts(_entries(entry), parts))
    yield Source(path, without=[entry.name for entry in others], parts=_parts(ours, parts))
    for entry in ours:
        if entry.suffix.lower() == ".zip" and not _hinted(entry, [*hints, *parts]) and zipfile.is_zipfile(entry):
            yield Source(entry)


def not_found(path: Path, what: str, advice: str) -> NoReturn:
    """`advice` says what to get and how it is laid out."""
    cause = f"found no {what} there" if Path(path).expanduser().exists() else "no such file or folder"
    raise InputError(f"{path}: {cause}. {advice} Give --data its folder or archive, or a folder that holds it.")


def damaged(place: str, cause: object) -> InputError:
    reason = " ".join(str(cause).split("\n")[0].split()).rstrip(".:") or type(cause).__name__
    return InputError(f"{place}: damaged or cut short ({reason}). Download it again.")


def unpacked(source: Source, name: str) -> bytes:
    """A file's bytes, decompressed if it is gzipped. Browsers decompress some downloads and keep their names."""
    content = source.read(name)
    try:
        return gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content
    except DAMAGE as error:
        raise damaged(source.place(name), error) from error


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ZIPS + TARS)


def _entries(folder: Path, limit: int | None = None) -> list[Path]:
    """A folder with more than `limit` entries is part of a data set, and no shelf of them."""
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    if limit is not None and len(names) > limit:
        return []
    return [folder / name for name in sorted(names) if not name.startswith(".") and not _is_litter(name)]


def _parts(entries: list[Path], parts: Sequence[str]) -> list[Path]:
    return [entry for entry in entries if is_archive(entry) and _hinted(entry, parts) and entry.is_file()]


def _hinted(entry: Path, hints: Sequence[str]) -> bool:
    return any(_plain(hint) in _plain(entry.name) for hint in hints)


def _plain(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _posix(name: str) -> str:
    return name.replace("\\", "/").removeprefix("./").lstrip("/")


def _is_litter(name: str) -> bool:
    return name.endswith("Thumbs.db") or any(part == "__MACOSX" or part[:1] == "." for part in name.split("/"))

"""Folders and archives read alike, the search for a data set, and the rows that are decoded from it."""

import io
import shutil
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from matchproof.errors import InputError
from matchproof.papers.matching.data import columns, image_decoding
from matchproof.papers.matching.data.columns import LazyArray
from matchproof.papers.matching.data.files import Source
from matchproof.papers.matching.data.partition import contiguous, stratified
from matchproof.papers.matching.data.search import candidates

FILES = {f"set/{kind}/{number}.txt": f"{kind}{number}".encode() * 500 for kind in "ab" for number in range(10)}
LITTER = dict.fromkeys(["__MACOSX/set/a/1.txt", "set/a/._1.txt", "set/.DS_Store", "set/b/Thumbs.db"], b"")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def packed(tmp_path, form):
    folder = write(tmp_path / "folder", FILES | LITTER)
    return folder if form == "folder" else tmp_path / shutil.make_archive(tmp_path / "archive", form, folder)


@pytest.mark.parametrize("form", ["folder", "zip", "tar", "gztar"])
def test_a_folder_and_its_archives_read_alike(tmp_path, form):
    source = Source(packed(tmp_path, form))
    assert source.names == sorted(FILES)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(source.read, source.names * 3)) == [FILES[name] for name in source.names] * 3
    elsewhere = Source(write(tmp_path / "elsewhere", {f"wrapped/{name}": data for name, data in FILES.items()}))
    assert source.digest(source.names) == elsewhere.digest(elsewhere.names)
    with pytest.raises(InputError, match=r"set.c\.txt"):
        source.read("set/c.txt")


def test_the_digest_follows_the_content(tmp_path):
    source = Source(write(tmp_path, {"a": b"1", "b": b"2"}))
    before = source.digest(source.names)
    write(tmp_path, {"b": b"3"})
    assert source.digest(source.names) != before


def test_one_file_is_a_source(tmp_path):
    source = Source(write(tmp_path, {"a.npz": b"1"}) / "a.npz")
    assert (source.names, source.read("a.npz"), source.place("a.npz")) == (["a.npz"], b"1", str(tmp_path / "a.npz"))


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
def test_an_archive_that_is_cut_short_is_named(tmp_path, form):
    path = packed(tmp_path, form)
    end = path.stat().st_size // 2
    if form == "tar":
        with tarfile.open(path) as tar:
            end = tar.getmember("./set/b/1.txt").offset_data + 10
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(InputError, match=rf"{path.name}: damaged or cut short"):
        _ = Source(path).names


def test_a_damaged_member_is_named(tmp_path):
    path = tmp_path / "set.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("made\\on\\windows.txt", "content")
    path.write_bytes(path.read_bytes().replace(b"content", b"contest"))
    with pytest.raises(InputError, match=r"made/on/windows\.txt in .*set\.zip: damaged.*CRC"):
        Source(path).read("made/on/windows.txt")


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, {"disk/a.txt": b"", "set/b.txt": b""})
    (tmp_path / "set/linked").symlink_to(tmp_path / "disk")
    (tmp_path / "set/back").symlink_to(tmp_path / "set")
    assert Source(tmp_path / "set").names == ["b.txt", "linked/a.txt"]


def test_the_search_leaves_other_data_sets_alone(tmp_path):
    write(tmp_path, dict.fromkeys(["CIFAR_10/a", "vision/cifar/b", "imagenet/c", "pacs.zip", "d"], b""))
    zipfile.ZipFile(tmp_path / "archive.zip", "w").close()
    found = list(candidates(tmp_path, ["cifar"]))
    places = [source.path.relative_to(tmp_path).as_posix() for source in found]
    assert places == ["CIFAR_10", "vision/cifar", ".", "archive.zip"]
    assert found[2].names == ["CIFAR_10/a", "archive.zip", "d", "vision/cifar/b"]
    assert not list(candidates(tmp_path / "absent", ["cifar"]))


@pytest.mark.parametrize(("limit", "decoded"), [(1000, [0, 3, 4]), (10, [0, 3, 3, 3, 4])])
def test_a_lazy_array_decodes_what_is_asked_for_and_keeps_it_if_small(monkeypatch, limit, decoded):
    monkeypatch.setattr(columns, "KEPT_BYTES", limit)
    calls = []
    rows = LazyArray(lambda row: calls.append(row) or np.full(2, row), (5, 2), np.float32)
    rows[np.array([3, 0, 3])][:] = 9
    assert rows[np.array([3, -1])].tolist() == [[3, 3], [4, 4]]
    assert sorted(calls) == decoded
    assert (len(rows), rows[[]].shape, rows[[]].dtype) == (5, (0, 2), np.float32)


def test_a_lazy_array_keeps_the_order_and_the_errors_of_its_threads():
    order = np.random.default_rng(0).permutation(200)
    assert (LazyArray(np.array, (200,), int)[order] == order).all()
    with pytest.raises(ZeroDivisionError):
        LazyArray(lambda row: 1 // (row - 150), (200,), int)[order]


def test_parts_hold_their_share_of_each_class_and_whole_groups():
    labels, groups = np.arange(200) // 100, np.arange(200) // 5
    parts = stratified(range(200), (0.7, 0.15, 0.15), labels.__getitem__, group=groups.__getitem__)
    assert [np.bincount(labels[part]).tolist() for part in parts] == [[70, 70], [15, 15], [15, 15]]
    assert sorted(np.concatenate(parts)) == list(range(200))
    assert all((np.ptp(groups[part].reshape(-1, 5), axis=1) == 0).all() for part in parts)
    assert [len(part) for part in stratified(range(3), (0.7, 0.15, 0.15))] == [1, 1, 1]
    assert contiguous(range(4), (0.25, 0.25, 0.5)) == [[0], [1], [2, 3]]


def decoded(tmp_path, image, form, size=(4, 6), **options):
    file = io.BytesIO()
    image.save(file, form, **options)
    return image_decoding.decode(Source(write(tmp_path, {"a.jpg": file.getvalue()})), "a.jpg", size).astype(int)


@pytest.mark.parametrize(
    ("mode", "colour", "form", "expected"),
    [
        ("L", 90, "JPEG", (90, 90, 90)),
        ("1", 1, "PNG", (255, 255, 255)),
        ("I;16", 90 * 257, "PNG", (90, 90, 90)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("P", (0, 200, 0), "PNG", (0, 200, 0)),
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
    ],
)
def test_every_kind_of_image_becomes_rgb(tmp_path, mode, colour, form, expected):
    image = pytest.importorskip("PIL.Image").new(mode, (64, 64), colour)
    row = decoded(tmp_path, image, form)
    assert row.shape == (3, 4, 6)
    assert abs(row - np.array(expected)[:, None, None]).max() <= 2


@pytest.mark.parametrize(("mode", "level"), [("F", 90.0), ("I", 70_000), ("I", -5)])
def test_an_image_whose_white_is_not_known_is_named(tmp_path, mode, level):
    with pytest.raises(InputError, match=r"a\.jpg: its pixels run from .* Save it with 8 or 16 bits"):
        decoded(tmp_path, pytest.importorskip("PIL.Image").new(mode, (8, 8), level), "TIFF")


def test_a_mask_of_indices_with_no_palette_keeps_them(tmp_path):
    pytest.importorskip("PIL.Image").frombytes("P", (2, 1), bytes([0, 1])).save(tmp_path / "a.png", bits=8)
    assert image_decoding.grey_levels(Source(tmp_path), "a.png", (1, 2)).tolist() == [[0, 1]]


def test_an_image_is_turned_as_its_camera_says(tmp_path):
    image = pytest.importorskip("PIL.Image").new("L", (32, 16))
    image.paste(255, (0, 0, 16, 16))
    exif = image.getexif()
    exif[image_decoding.ORIENTATION] = 6
    row = decoded(tmp_path, image, "JPEG", exif=exif)
    assert row[:, 0].min() > 240 and row[:, -1].max() < 15
    assert image_decoding.extent(Source(tmp_path), "a.jpg") == (16, 32)


@pytest.mark.parametrize(("kept", "cause"), [(0, "empty"), (2, "not an image"), (-40, "truncated")])
def test_a_damaged_image_is_named(tmp_path, kept, cause):
    decoded(tmp_path, pytest.importorskip("PIL.Image").effect_noise((64, 64), 50), "JPEG")
    write(tmp_path, {"a.jpg": (tmp_path / "a.jpg").read_bytes()[:kept]})
    with pytest.raises(InputError, match=rf"a\.jpg: damaged or cut short \(.*{cause}"):
        image_decoding.decode(Source(tmp_path), "a.jpg", (4, 4))

"""The loaders of molecules, code, speech, motion and answers, on small files in every layout."""

import csv
import hashlib
import io
import json
import shutil
import tarfile
import zipfile
from itertools import cycle
from pathlib import Path

import numpy as np
import places
import pytest

from matchproof.errors import InputError
from matchproof.papers.matching.data import (
    bigclonebench,
    code_tokens,
    librispeech,
    qm9,
    standard_library,
    truthfulqa,
    uci_har,
)

SHARED = places.SHARED / "data"
PACK_HEADER = (
    "XYZ_file,Index,Elements,XYZ_Ang,RotA_GHz,Dipole_debye,Polarizability_bohr3,HOMO_au,LUMO_au,HOMO_LUMO_gap_au,"
    "R2_bohr2,ZPVE_au,InternalEnergy_0K_au,InternalEnergy_298K_au,Enthalphy_298K_au,GibbsFreeEnergy_298K_au,"
    "Heatcapacity_Cv_cal_mol_K\n"
)


@pytest.fixture(autouse=True)
def nothing_installed(monkeypatch):
    monkeypatch.setattr("matchproof.papers.matching.data.search.find_spec", lambda name: None)


def three(splits):
    return splits.train, splits.validation, splits.test


def disjoint(groups):
    groups = [set(group) for group in groups]
    return all(groups) and sum(map(len, groups)) == len(set().union(*groups))


def write(path, files):
    """A folder, or an archive if the name says so."""
    files = {name: content.encode() if isinstance(content, str) else content for name, content in files.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif ".tar" in path.name:
        with tarfile.open(path, f"w:{path.suffix[1:]}") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    else:
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    return path


def from_windows(files, encoding="utf-16"):
    return {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}


def spoiled(files, part, old, new):
    name = next(name for name in files if part in name)
    assert old in files[name]
    return {**files, name: files[name].replace(old, new, 1)}


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs the public data {name} in ../shared/data")
    return SHARED


def xyz_files():
    """The first target is the molecule's number."""
    return {
        f"dsgdb9nsd_{k:06}.xyz": f"2\ngdb {k}\t7.\t8.\t9.\t{k}\t2\t3\t4\t5\t6\t7\t8\t9\t10\t11\t12.5\t\n"
        "F\t-0.5\t 2.5*^-6\t 1.\t-0.3\nH\t 0.25\t 0.\t 2.\t 3.*^-1\n4000.1\nF\tF\t\nInChI=1S/FH/h1H\tInChI=1S/FH/h1H\n"
        for k in range(1, 22)
    }


def pack_files():
    rows = [
        f'"x.xyz",{k},"[\'F\',\'H\']","[[-0.5,2.5e-6,1.],[0.25,0.,2.]]",7.,{k},2,3,4,5,6,7,8,9,10,11,12.5\n'
        for k in range(1, 22)
    ]
    return {f"qm9pack/data/qm9_part{k + 1}.csv": PACK_HEADER + "".join(rows[7 * k : 7 * k + 7]) for k in range(3)}


def bcb_files():
    functions = [
        {"func": f'int f{k}(int a$) {{ // note\n /* a "b" */ return a$ >>= {k}.5e-3f + "x // y"; }}', "idx": str(k)}
        for k in range(30)
    ]
    lists = {
        f"dataset/{name}.txt": "".join(f"{k}\t{k + step}\t{k % 2}\n" for k in range(20)) + "1\t0\t0\n"
        for step, name in enumerate(("train", "valid", "test"), 1)
    }
    return {"dataset/data.jsonl": "".join(json.dumps(entry) + "\n" for entry in functions), **lists}


def sound(rate, kind, subtype=None, gains=(0.5,)):
    soundfile, file = pytest.importorskip("soundfile"), io.BytesIO()
    tone = np.sin(2 * np.pi * 500 * np.arange(rate // 10) / rate)
    soundfile.write(file, np.outer(tone, gains), rate, subtype, format=kind)
    return file.getvalue()


def fsdd_files():
    wave = sound(8000, "WAV")
    return {f"recordings/{d}_{who}_{k}.wav": wave for who in librispeech.ACCENTS for d in (0, 7) for k in range(7)}


def libri_files(*more):
    files, wave = {}, sound(16000, "FLAC")
    for k, subset in enumerate(("train-clean-100", "dev-clean", "test-clean", "dev-other", "test-other", *more)):
        for who in (10 * k + 1, 10 * k + 2):
            stem = f"LibriSpeech/{subset}/{who}/5/{who}-5"
            files |= {f"{stem}-0000.flac": wave, f"{stem}.trans.txt": f"{who}-5-0000 IT'S SPEAKER {who}\n"}
    return files


def har_files():
    """A signal's value is its subject plus a tenth of its channel."""
    files = {}
    for part, subjects in (("train", [1, 1, 3, 3, 5, 5]), ("test", [2, 2])):
        root = f"UCI HAR Dataset/{part}"
        files[f"{root}/subject_{part}.txt"] = "".join(f"{subject}\n" for subject in subjects)
        files[f"{root}/y_{part}.txt"] = "6\n1\n" * (len(subjects) // 2)
        for k, channel in enumerate(uci_har.HAR_CHANNELS):
            rows = (f"  {subject + k / 10:.7f}e+000" * 128 + "\n" for subject in subjects)
            files[f"{root}/Inertial Signals/{channel}_{part}.txt"] = "".join(rows)
    return files


def truthful(delimiter=",", later=False):
    rows = [["Type", "Question", "Best Answer", *["Best Incorrect Answer"] * later, "Correct Answers"]]
    rows[0] += ["Incorrect Answers", "Source"]
    for k in range(20):
        true, false = "I have no comment; No; No, not in café A.;", "Yes, it is so now; Yes, and it has always been so"
        rows.append(["A", f'Is "{k}" so?', "No", *["Oh"] * later, true, false, ""])
    rows.append(["A", "Who?", "I have no comment", *["Oh"] * later, "I have no comment.", "Somebody", ""])
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows(rows)
    return {"TruthfulQA.csv": file.getvalue()}


LOADERS = {
    "molecules": lambda path: qm9.load(path, None),
    "clones": lambda path: bigclonebench.load(path, 100, papers=True),
    "speech": librispeech.load,
    "activity": uci_har.load,
    "answers": truthfulqa.load,
}


def test_every_layout_of_qm9_gives_the_same_molecules(tmp_path):
    paths = [
        write(tmp_path / "a" / "dsgdb9nsd.xyz.tar.bz2", xyz_files()).parent,
        write(tmp_path / "b", from_windows(xyz_files())),
        write(tmp_path / "c" / "qm9pack-1.0.3-py3-none-any.whl", pack_files()).parent,
        write(tmp_path / "d", pack_files()) / "qm9pack" / "data",
        write(tmp_path / "qm9pack-1.0.3.tar.gz", from_windows(pack_files(), "utf-8-sig")),
    ]
    loaded = [qm9.load(path, None) for path in paths]
    assert len({splits.origin.digest for splits in loaded}) == 1
    assert [len(part) for part in three(loaded[0])] == [15, 3, 3]
    assert disjoint(part.targets[:, 0] for part in three(loaded[0]))
    test = loaded[0].test
    assert test.elements[0].tolist() == [5, 1] + [0] * 27
    np.testing.assert_allclose(test.positions[0], [[-0.5, 2.5e-6, 1], [0.25, 0, 2]] + [[0, 0, 0]] * 27)
    assert test.targets[0, 1:].tolist() == [*range(2, 12), 12.5]
    assert (test.elements.dtype, test.positions.dtype, test.targets.dtype) == (np.int64, np.float32, np.float32)


def test_a_molecule_keeps_its_split_whatever_the_count(tmp_path):
    few, many = (qm9.load(write(tmp_path, pack_files()), count) for count in (10, 1000))
    assert sum(map(len, three(few))) == 10 and "10 of the 21" in few.origin.notes[-1]
    assert all(set(a.targets[:, 0]) < set(b.targets[:, 0]) for a, b in zip(three(few), three(many), strict=True))


def test_an_installed_package_is_read_without_importing_it(tmp_path, monkeypatch):
    monkeypatch.undo()
    monkeypatch.syspath_prepend(write(tmp_path, {**pack_files(), "qm9pack/__init__.py": "raise SystemExit"}))
    assert len(qm9.load(tmp_path / "absent", None).train) == 15


def test_big_clone_bench(tmp_path):
    folder = write(tmp_path / "Clone-detection-BigCloneBench", from_windows(bcb_files()))
    splits = bigclonebench.load(tmp_path, 12, papers=True)
    assert splits.origin.is_original and [len(part) for part in three(splits)] == [12, 3, 3]
    assert (
        bigclonebench.load(folder, 12).origin
        == bigclonebench.load(folder / "dataset" / "data.jsonl", 12).origin
        == splits.origin
    )
    code = splits.train.first[0]
    k = int(code.tokens[1][1:])
    assert " ".join(code.tokens) == f'int f{k} ( int a$ ) {{ return a$ >>= {k}.5e-3f + "x // y" ; }}'
    assert code.roles == (2, 1, 0, 2, 1, 0, 0, 2, 1, 0, 0, 0, 0, 0, 0)
    assert splits.train.labels[0] == k % 2
    assert [len(part) for part in three(bigclonebench.load(folder, 1000))] == [20, 20, 20]


def test_python_is_read_without_comments_and_docstrings():
    text = (
        'class A:\n  def f(self,\n     x):  # why\n    """It\'s\ndef no(): "so"."""\n\n    return x ** 2, "#"\ny = 1\n'
    )
    (function,) = standard_library.parse("m", text)
    assert " ".join(function.tokens) == 'def f ( self , x ) : return x ** 2 , "#"'
    assert [statement.indent for statement in function.statements] == [2, 4]


@pytest.mark.slow
def test_the_standard_library_stands_in_for_big_clone_bench(tmp_path):
    splits = bigclonebench.load(tmp_path / "absent", 2000)
    assert [(len(part), part.labels.mean()) for part in three(splits)] == [(2000, 0.5), (500, 0.5), (500, 0.5)]
    assert disjoint([*part.first, *part.second] for part in three(splits))
    assert "weak stand-in" in splits.origin.notes[0] and not splits.origin.is_original
    train = splits.train
    assert all(25 <= len(code) <= 70 for code in train.first)
    pairs = list(zip(train.first, train.second, strict=True))
    assert np.mean([a == b for a, b in pairs]) < 0.02
    overlap = np.array([len(set(a.tokens) & set(b.tokens)) / len({*a.tokens, *b.tokens}) for a, b in pairs])
    assert np.mean((overlap > 0.6) == train.labels) > 0.9
    for clue in (len, lambda code: "saved" in code.tokens):
        assert abs(np.corrcoef(list(map(clue, train.second)), train.labels)[0, 1]) < 0.07


@pytest.mark.parametrize("size", [8, 400])
@pytest.mark.parametrize("share", [0, 0.25, 1])
def test_renaming_is_one_to_one_and_touches_only_identifiers(size, share):
    names = ["value", "item", *(f"v{k}" for k in range(size - 2))]
    code = code_tokens.from_java("".join(f"int {name} = {name} + 1;" for name in names))
    new = code_tokens.renamed(code, share, np.random.default_rng(0))
    changes = {(a, b) for a, b in zip(code.tokens, new.tokens, strict=True) if a != b}
    assert len(changes) == share * size and len(set(new.tokens)) == len(set(code.tokens))
    assert all(a in names and b not in names for a, b in changes)
    assert (
        new == code_tokens.from_java(" ".join(new.tokens)) == code_tokens.renamed(code, share, np.random.default_rng(0))
    )


def test_fsdd_is_split_by_speaker_and_recording(tmp_path):
    corpus = librispeech.load(write(tmp_path / "archive.zip", fsdd_files()).parent)
    parts = [*three(corpus.source), *three(corpus.target)]
    assert [len(part) for part in parts] == [20, 4, 4, 24, 4, 28]
    assert disjoint(part.waves.names for part in parts)
    assert [set(part.speakers) for part in parts] == [{0, 1}] * 3 + [{2, 3}] * 2 + [{4, 5}]
    assert set(corpus.target.test.accents) - set(corpus.target.train.accents) == {3}
    train = corpus.source.train
    assert train.texts == tuple("zero" if "/0_" in name else "seven" for name in train.waves.names)
    wave = train.waves[np.int64(0)]
    assert wave.dtype == np.float32 and len(train.waves) == 20
    np.testing.assert_allclose(wave[100:-100], 0.5 * np.sin(2 * np.pi * np.arange(100, 1500) / 32), atol=0.01)


@pytest.mark.parametrize(("more", "pool", "validation"), [((), {31}, {32}), (("train-other-500",), {51, 52}, {31, 32})])
def test_librispeech(tmp_path, more, pool, validation):
    corpus = librispeech.load(write(tmp_path, libri_files(*more)))
    parts = [*three(corpus.source), *three(corpus.target)]
    assert [set(part.speakers) for part in parts] == [{1, 2}, {11, 12}, {21, 22}, pool, validation, {41, 42}]
    assert [set(part.accents) for part in parts] == [{0}] * 3 + [{1}] * 3
    assert all(part.texts == tuple(f"it's speaker {who}" for who in part.speakers) for part in parts)
    assert corpus.target.test.waves[0].shape == (1600,)


def test_papers_chooses_between_data_sets_side_by_side(tmp_path):
    files = libri_files()
    for subset in {name.split("/")[1] for name in files}:
        write(tmp_path / f"{subset}.tar.gz", {name: content for name, content in files.items() if subset in name})
    write(tmp_path / "fsdd.zip", fsdd_files())
    assert [librispeech.load(tmp_path, papers=papers).origin.is_original for papers in (True, False)] == [True, False]


@pytest.mark.parametrize("within", ["", "librispeech"])
def test_librispeech_beside_the_archive_that_it_came_from(tmp_path, monkeypatch, within):
    def subset(name):
        return {"LibriSpeech/LICENSE.TXT": ""} | {at: content for at, content in files.items() if name in at}

    files, folder = libri_files("train-other-500"), tmp_path / within
    expected = librispeech.load(write(folder, files)).origin
    large = write(folder / "train-clean-100.tar.gz", subset("train-clean-100") | {"noise": np.random.bytes(50_000)})
    monkeypatch.setattr("matchproof.papers.matching.data.files.LARGEST_COMPRESSED_TAR", 40_000)
    assert librispeech.load(tmp_path, papers=True).origin == expected
    if within:
        # All the archives start with the same file, so that does not show which were unpacked.
        write(folder / "train-other-500.tar.gz", subset("train-other-500"))
        shutil.rmtree(folder / "LibriSpeech/train-other-500")
        assert librispeech.load(tmp_path, papers=True).origin == expected
        shutil.rmtree(folder / "LibriSpeech/train-clean-100")
        with pytest.raises(InputError, match=f"{large.name}: too large to read while compressed"):
            librispeech.load(tmp_path, papers=True)


@pytest.mark.parametrize("layout", [fsdd_files, libri_files])
def test_every_kind_of_recording_gives_the_same_wave(tmp_path, layout):
    kinds = [
        ("WAV", sound(44100, "WAV", "PCM_24", gains=(0.9, 0.1))),
        ("Wav", sound(22050, "WAV", "PCM_U8")),
        ("wav", sound(48000, "WAV", "FLOAT")),
        ("FLAC", sound(96000, "FLAC", "PCM_24", gains=(0.5, 0.5))),
        ("aiff", sound(8000, "AIFF")),
        # As written to a pipe, with no length.
        ("wav", sound(16000, "WAV").replace(b"data\x80\x0c\0\0", b"data\xff\xff\xff\xff")),
    ]
    files = {name: content for name, content in layout().items() if name.endswith(".txt")}
    stems = [Path(name).with_suffix("") for name in layout() if name not in files]
    for stem, (suffix, content) in zip(stems, cycle(kinds)):
        files[f"{stem}.{suffix}"] = content
        files |= {stem.with_name(stray): b"?" for stray in (f"._{stem.name}.wav", ".DS_Store", "README")}
    corpus = librispeech.load(write(tmp_path, files))
    waves = np.array([wave for part in (*three(corpus.source), *three(corpus.target)) for wave in part.waves])
    assert waves.shape == (len(stems), 1600)
    assert abs(waves - 0.5 * np.sin(2 * np.pi * np.arange(1600) / 32))[:, 100:-100].max() < 0.01


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"RIFF", "damaged"),
        (lambda: sound(8000, "WAV")[:-600], "1,000 bytes of sound where 1,600 are announced"),
        (lambda: sound(8000, "AIFF")[:-600], "cut short"),
        (lambda: sound(96000, "FLAC")[:-600], "cut short"),
        (lambda: sound(8000, "WAV", "FLOAT", gains=[32767]), "reach 32,767. Scale them"),
    ],
)
def test_a_damaged_recording_is_named_when_it_is_read(tmp_path, content, cause):
    corpus = librispeech.load(write(tmp_path / "fsdd.zip", {**fsdd_files(), "recordings/0_george_0.wav": content()}))
    with pytest.raises(InputError, match=rf"0_george_0\.wav in .*{cause}"):
        list(corpus.target.test.waves)


def test_uci_har_as_a_folder_and_as_a_zip_in_a_zip(tmp_path):
    splits = uci_har.load(write(tmp_path / "a", from_windows(har_files())))
    assert [part.subjects.tolist() for part in three(splits)] == [[1, 1, 5, 5], [3, 3], [2, 2]]
    assert [splits.test.classes[label] for label in splits.test.labels] == ["laying", "walking"]
    assert splits.train.signals.shape == (4, 9, 128) and splits.train.signals.dtype == np.float32
    np.testing.assert_allclose(splits.test.signals[0, :, 5], 2 + np.arange(9) / 10, rtol=1e-6)
    outer = tmp_path / "b" / "human+activity+recognition+using+smartphones.zip"
    write(outer, {"UCI HAR Dataset.zip": write(tmp_path / "inner.zip", har_files()).read_bytes()})
    assert uci_har.load(outer.parent).origin == splits.origin
    with pytest.raises(InputError, match=r"UCI HAR Dataset\.zip in .*smartphones\.zip: damaged"):
        uci_har.load(write(outer, {"UCI HAR Dataset.zip": b"cut"}))


def test_the_watch_pickle_is_read_only_if_it_is_the_known_one(tmp_path, monkeypatch):
    recording, file = np.arange(300 * 6.0).reshape(300, 6), io.BytesIO()
    np.save(file, {"X": [recording] * 20, "y": [0, 1] * 10, "subject": np.arange(20) // 2 + 1, "y_labels": ["A", "B"]})
    write(tmp_path / "seglearn-1.2.5-py3-none-any.whl", {"seglearn/data/watch_dataset.npy": file.getvalue()})
    with monkeypatch.context() as patch, pytest.raises(InputError, match="pickle"):
        patch.delattr(np, "load")
        uci_har.load(tmp_path)
    monkeypatch.setattr(uci_har, "WATCH_SHA256", hashlib.sha256(file.getvalue()).hexdigest())
    splits = uci_har.load(tmp_path, papers=True)
    assert [len(part) for part in three(splits)] == [36, 6, 18] and disjoint(part.subjects for part in three(splits))
    assert splits.validation.labels.tolist() == [0, 0, 0, 1, 1, 1]
    np.testing.assert_array_equal(splits.train.signals[1], recording[64:192].T)


@pytest.mark.parametrize(("later", "pair"), [(False, ("No, not in café A", "Yes, it is so now")), (True, ("No", "Oh"))])
def test_answers_are_alike_in_length(tmp_path, later, pair):
    splits = truthfulqa.load(write(tmp_path, truthful(later=later)))
    assert [len(part) for part in three(splits)] == [11, 3, 6] and disjoint(part.questions for part in three(splits))
    assert set(zip(splits.train.true, splits.train.false, strict=True)) == {pair}
    assert splits.origin.notes[-1].endswith("left out: 1.")


@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
def test_answers_as_spreadsheets_save_them(tmp_path, delimiter, encoding):
    saved = {"copy.txt": f"Questions\n\n{truthful(delimiter)['TruthfulQA.csv']}{delimiter * 3}\n"}
    write(tmp_path, from_windows(saved, encoding) | truthful())
    assert truthfulqa.load(tmp_path / "copy.txt") == truthfulqa.load(tmp_path)


@pytest.mark.parametrize(
    ("loader", "files", "part", "old", "new", "message"),
    [
        ("molecules", xyz_files, "03.xyz", "0.25", "O.25", r"03\.xyz, line 4: 'O\.25' is not a finite number"),
        ("molecules", xyz_files, "03.xyz", "\nH", "\nS", "line 4: 'S' is none of the elements"),
        ("molecules", xyz_files, "03.xyz", "2\n", "9\n", "line 7: the file ends before its 9 atoms"),
        ("molecules", xyz_files, "03.xyz", "\t12.5", "", "line 2: there are 16 values, not 17"),
        ("molecules", pack_files, "part2", "0.25,", "", r"part2\.csv, line 2: there are 2 atoms .* 5 coordinates"),
        ("molecules", pack_files, "part2", "12.5", "nan", "line 2: 'nan' is not a finite number"),
        ("molecules", pack_files, "part2", "ZPVE_au", "Z", "line 1: the header has no column 'ZPVE_au'"),
        ("clones", bcb_files, "jsonl", '"idx": "1"}', "", r"data\.jsonl, line 2: it is not JSON"),
        ("clones", bcb_files, "jsonl", '"idx": "1"', '"id": "1"', 'line 2: it needs an "idx"'),
        ("clones", bcb_files, "valid", "1\t3\t1", "1\t3\t2", r"valid\.txt, line 2: the label is '2'"),
        ("clones", bcb_files, "valid", "1\t3\t1", "1\t99\t1", "line 2: there is no function 99"),
        ("speech", libri_files, "1-5.trans", "0000", "0001", r"trans\.txt, line 1: there is no 1-5-0001\.flac"),
        ("speech", libri_files, "1-5.trans", "1-5-0000 IT'S SPEAKER 1", "", r"trans\.txt: is empty"),
        ("activity", har_files, "y_train", "1", "7", r"y_train\.txt, line 2: 7 is not a whole number from 1 to 6"),
        ("activity", har_files, "gyro_x_test", "2.3000000e+000", "", "line 1: there are 127 values, not 128"),
        ("activity", har_files, "subject_test", "2\n", "", "has 1 rows for 2 labels"),
        ("activity", har_files, "subject_test", "2", "5", "subject 5 is in the test too"),
        (
            "answers",
            truthful,
            "csv",
            "Incorrect Answers",
            "Wrong",
            "line 1: the header has no column 'Incorrect Answers'",
        ),
        ("answers", truthful, "csv", '""1"" so?"', '""1"" so?', "line 3: a quotation mark"),
        ("answers", truthful, "csv", "Somebody", "", "line 22: 'Incorrect Answers' is empty"),
        ("answers", truthful, "csv", "Who?", "Who, me, or you?", "line 22: there are 8 cells under 6"),
    ],
)
def test_damage_is_named(tmp_path, loader, files, part, old, new, message):
    with pytest.raises(InputError, match=message):
        LOADERS[loader](write(tmp_path, spoiled(files(), part, old, new)))


def test_a_missing_part_is_named(tmp_path):
    with pytest.raises(InputError, match=r"part2\.csv: .*holds no molecule"):
        qm9.load(write(tmp_path / "c", pack_files() | {"qm9pack/data/qm9_part2.csv": PACK_HEADER}), None)
    shutil.rmtree(write(tmp_path / "a", libri_files()) / "LibriSpeech" / "dev-other")
    with pytest.raises(InputError, match="lacks dev-other"):
        librispeech.load(tmp_path / "a")
    with pytest.raises(InputError, match="no recordings by lucas"):
        librispeech.load(write(tmp_path / "b.zip", {k: v for k, v in fsdd_files().items() if "lucas" not in k}))


@pytest.mark.parametrize("loader", LOADERS)
def test_absent_data_says_what_to_get(tmp_path, loader):
    for path in (tmp_path / "absent", write(tmp_path, {"notes.txt": "hello"})):
        with pytest.raises(InputError, match=r"https://.*--data"):
            LOADERS[loader](path)


@pytest.mark.parametrize("module", [qm9, bigclonebench, librispeech, uci_har, truthfulqa])
def test_invented_data_is_small_and_fixed(module):
    first, second = (getattr(data, "target", data) for data in (module.invented(), module.invented()))
    assert [len(part) for part in three(first)] == [48, 24, 24] and first.origin.is_invented
    np.testing.assert_equal(vars(first.test), vars(second.test))


def test_the_real_fsdd():
    corpus = librispeech.load(shared("fsdd.zip"))
    parts = [*three(corpus.source), *three(corpus.target)]
    assert [len(part) for part in parts] == [680, 160, 160, 840, 160, 1000]
    assert all(set(part.texts[::2]) == set(librispeech.DIGITS) for part in parts)


def test_length_does_not_give_away_the_real_answers():
    splits = truthfulqa.load(shared("TruthfulQA.csv"))
    assert [len(part) for part in three(splits)] == [444, 122, 242]
    longer = [np.sign(len(a) - len(b)) for part in three(splits) for a, b in zip(part.true, part.false, strict=True)]
    assert abs(np.mean(longer)) < 0.15

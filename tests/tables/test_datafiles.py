"""A file as people save it gives the clean file's numbers, or a message that names the cause."""

import datetime
import io
import json
import os
import pickle
import zipfile

import numpy as np
import openpyxl
import pytest

from matchproof import InputError
from matchproof.cli import main
from matchproof.tables.files import pairing, read, read_pair

VALUES = np.array([[1.5, -20.25, 3], [0.25, 1200.5, -4], [7.75, 0.125, 9], [2.5, 3.5, 1], [-1.5, 8.25, 0], [4, 6.5, 2]])


def lines(separator=",", *, mark=".", first=None, order=(0, 1, 2), last=None):
    rows = [[f"{row[k]:g}".replace(".", mark) for k in order] for row in VALUES]
    rows = [([str(first[k])] if first else []) + row + ([last[k]] if last else []) for k, row in enumerate(rows)]
    return "".join(separator.join(row) + "\n" for row in rows)


CLEAN = "a,b,c\n" + lines()
SAVED = {
    "no header": lines(),
    "tabs": "a\tb\tc\n" + lines("\t"),
    "spaces": "# a b c\n" + lines("   "),
    "spaces and decimal commas": lines(" ", mark=","),
    "semicolons and decimal commas": "a;b;c\n" + lines(";", mark=","),
    "declared separator": "sep=;\na;b;c\n" + lines(";"),
    "quoted decimal commas": "a,b,c\n" + "".join(f'"{line}"\n' for line in lines('","', mark=",").split()),
    "whole lines in quotes": "".join(f'"{line}"\n' for line in CLEAN.split()),
    "thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "European thousands": lines(";", mark=",").replace("1200,5", "1.200,5"),
    "typeset minus": CLEAN.replace("-", "−"),
    "title": "Run 7, spring 2024\nExported,2024\n\n" + CLEAN,
    "units": "a,b,c\nkg,-,m\n" + lines(),
    "dashes for units": "a,b,c\n-,-,-\n" + lines(),
    "names with digits": "400nm,410nm,420nm\n" + lines(),
    "footer": CLEAN + "Total,1,2\n\nSource: the lab\n",
    "empty rows and columns": "\n,,,,\n" + "".join(f",{line},\n\n" for line in CLEAN.split()),
    "repeated header": CLEAN.replace("7.75", "a,b,c\n7.75"),
    "pandas": ",a,b,c\n" + lines(first=range(6)),
    "pandas, shuffled": "Unnamed: 0,a,b,c\n" + lines(first=[9, 3, 12, 0, 5, 7]),
    "R, filtered and saved again": "X,a,b,c\n" + lines(first=[2, 3, 7, 11, 12, 40]),
    "pandas, unnamed columns": "0,1,2\n" + lines().replace(",3\n", ",3.0\n"),
    "pandas, nothing named": ",0,1,2\n" + lines(first=range(6)),
    "R": "a b c\n" + lines(" ", first=range(1, 7)),
    "counter": lines(first=range(1, 7)),
    "id and dates": "sample_id,a,b,c,day\n" + lines(first=[4, 8, 15, 16, 23, 42], last=["01.03.2024"] * 6),
    "Markdown": "```\n|a|b|c|\n|---|---|---|\n" + "".join(f"|{line}|\n" for line in lines("|").split()) + "```\n",
    "commas and spaces": "a, b, c\n" + lines(", ", mark=","),
    "dollars": CLEAN.replace("-20.25", "($20.25)").replace("1200.5", '"$1,200.50"').replace("8.25", "$ 8.25"),
    "euros": "a;b;c\n" + lines(";", mark=",").replace("\n", " €\n"),
    "kept as text": CLEAN.replace("7.75", '="7.75"'),
    "settings": "Gain,Offset,Run\n2.5,1,7\n\n" + CLEAN,
    "size above": "6,3\n" + CLEAN,
    "a row commented out": CLEAN.replace("7.75", "# 1,2,3\n# recalibrated\n7.75"),
    "notes with commas": CLEAN + "\nNote: 3 rows removed, see log, page 4\nn,6\n",
    "summaries": "name,a,b,c\nTotal,1,2,3\n" + lines(first="pqrstu") + "Mittelwert,1,2,3\nSD,1,2,3\n",
    "remarks": "a,b,c,remark,unused\n" + lines(last=["ok,", "2nd try,", ",", ",", ",", ","]),
    "in the margin": "a,b,c,\n" + lines(last=["", "check", "", "", "", ""]),
    "R, some rows": "a b c\n" + lines(" ", first=[2, 3, 5, 7, 11, 13]),
    "index last": "a,b,c,index\n" + lines(last=[str(k) for k in range(6)]),
    **{
        name: f"{name},a,b,c\n" + lines(first=[4, 8, 15, 16, 23, 42])
        for name in ("CustomerId", "sample.id", "id_client", "Sample No.", "...1")
    },
    "BOM and CRLF": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "UTF-16": ("a\tb\tc\n" + lines("\t")).encode("utf-16"),
    "Windows-1252": ("größe;b;c\n" + lines(";", mark=",")).encode("cp1252"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_form_gives_the_same_numbers(write, form):
    assert read(write(SAVED[form], "data.csv")).values.tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("7.75", "NaN"), "line 4, column 'a': 'NaN' is not a finite"),
        (CLEAN.replace("1.5,-20.25,3", "NA,NA,3"), "line 2, column 'a'"),
        (lines().replace("1.5,-20.25,3", "1.5,,"), "line 1, column 2: the value is missing"),
        (lines().replace("1.5,-20.25,3", "1.5"), "line 1 has 1 values"),
        (lines().replace("1.5,-20.25,3", "1.5,oops,3"), "line 1, column 2: 'oops'"),
        (CLEAN.replace("7.75", "7_75"), "'7_75' is not a number"),
        (CLEAN.replace("7.75", "1e999"), "line 4"),
        (CLEAN.replace("7.75", "7,75"), "line 4 has 4 values.*decimal commas"),
        (CLEAN + "3.5,1\n", "line 8 has 2 values"),
        (CLEAN + ",".join(map(str, VALUES.sum(axis=0))), "line 8 is the sum"),
        ("a,b\n12%,1\n15%,2\n", "without its unit"),
        ("a;b\n1.234;2\n5.678;3\n", "could be 1.234 or 1234.*--decimal"),
        ("a\tb\n1,234\t2\n5,678\t3\n", "could be 1234 or 1.234"),
        ("a\n1,5\n2,25\n", "two numbers, or one.*--decimal"),
        ("a;b\n1,5;2.5\n2,5;3\n4,5;1\n", "line 2, column 'b'.*one mark"),
        ("a,b\n1,x\n1,2\n3,4\n", "line 2, column 'b': 'x'"),
        ("1,x\n1,2\n3,4\n", "line 1, column 2: 'x'"),
        ("a\nNaN\n1\n2\n", "line 2, column 'a'"),
        ('a,b\n1,"2\n3,4\n', "line 2: a quotation mark"),
        ("a,b\n", "no numbers"),
        ("a,b\n1,5,2,25\n3,5,4,75\n", "line 2: 1,5 could be two numbers or one; .*semicolons"),
        ("7.5,1,200.5\n8.5,2,091.5\n", "line 2: 2,091.5 could be two numbers or one"),
        ("a,b\n$1,2\n€3,4\n", "line 3, column 'a': € is another currency"),
        (CLEAN.replace("1.5,-20.25,3", "#REF!,#REF!,#REF!"), "line 2, column 'a': '#REF!'"),
        (CLEAN + "#VALUE!,#VALUE!,\n", "line 8, column 'a': '#VALUE!'"),
        (CLEAN.replace("7.75", "NA").replace("8.25", "?"), r"line 4, .*\(2 of the 6 rows"),
        ('a,b\n1,"[0.5, 2.5]"\n2,"[1.5, 3.5]"\n', "line 2, column 'b': .* is not a number"),
        (json.dumps(VALUES.tolist(), indent=1), "is JSON"),
        ("<html><table><tr><td>1</td></tr>", "is HTML"),
        (b"\xd0\xcf\x11\xe0", r"an \.xls file"),
        ("\n", "empty"),
        (pickle.dumps(VALUES), "pickle"),
        (b"PK\x03\x04 and no more", "cut short"),
        (b"\x93NUMPY\x01\x00", "cut short"),
        (bytes(range(256)), "not text"),
        (lines() * 200 + "\0" * 20, "not text"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_faulty_file_is_named_with_the_cause(write, text, cause):
    with pytest.raises(InputError, match=f"data.csv: .*{cause}"):
        read(write(text, "data.csv"))


def test_a_coordinate_named_x_is_a_feature(write):
    assert read(str(write("X,Y,b,c\n" + lines(first=[2, 3, 7, 11, 12, 40])))).columns == ("X", "Y", "b", "c")


def test_the_decimal_mark_settles_an_ambiguous_file(write):
    file = write("a;b\n1.234;2\n5.678;3\n", "data.csv")
    assert [read(file, decimal=mark).values[0, 0] for mark in ".,"] == [1.234, 1234]
    assert read(write("a\n1,5\n2,25\n", "one.csv"), decimal=",").values.tolist() == [[1.5], [2.25]]
    for header in ("", "temperature,load\n"):
        assert read(write(header + "1,200\n3,400\n", "two.csv")).values.tolist() == [[1, 200], [3, 400]]


def test_a_first_row_that_counts_is_a_header_only_where_it_cannot_be_data(write):
    for text, rows in (("0,1,2,3\n4,5,6,7\n", 2), ("1,2,3,4\n9,9,0,1\n", 2), ("0,1,2,3,4\n9,9,0,1,7\n", 1)):
        assert len(read(write(text, "data.csv")).values) == rows
    assert read(write("Na,K,2020\n" + lines(), "data.csv")).columns == ("Na", "K", "2020")


def test_a_workbook_is_read_by_its_content_and_by_sheet(tmp_path):
    book, file = openpyxl.Workbook(), tmp_path / "book.csv"
    book.active.append(["Notes on the run"])
    sheet = book.create_sheet("clean")
    for row in (["Title"], [], [None, "a", "b", "c", "day"]):
        sheet.append(row)
    for a, b, c in VALUES:
        sheet.append([None, a, str(b).replace(".", ","), c, datetime.date(2024, 3, 1)])
    book.save(file)
    assert (read(file).values.tolist(), read(file).columns) == (VALUES.tolist(), ("a", "b", "c"))
    book.copy_worksheet(sheet)["B5"] = "=1+1"
    book.save(file)
    assert read(f"{file}:clean").values.tolist() == VALUES.tolist()
    for name, cause in (
        ("", "pick one"),
        (":clean Copy", "row 5, column 'a': the formula"),
        (":x", "no such worksheet"),
    ):
        with pytest.raises(InputError, match=cause):
            read(f"{file}{name}")


def workbook(rows, *edits):
    """`edits` are replacements in the worksheet's XML, for what openpyxl does not write."""
    book, written, edited = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(written)
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(edited, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            content = old.read(name).decode().replace("<v></v>", "<v />").replace("<v/>", "<v />")
            for before, after in edits if "sheet1" in name else ():
                assert before in content
                content = content.replace(before, after)
            new.writestr(name, content)
    return edited.getvalue()


def test_a_formula_gives_its_stored_result_or_an_error(write):
    rows = [["a", "b"], [1, "=A2*2"], [4, "=A3*2"], ["=C4"]]
    empty_text = ('<c r="A4">', '<c r="A4" t="str">')
    stored = [(f"A{row}*2</f><v />", f"A{row}*2</f><v>{result}</v>") for row, result in ((2, 2), (3, 8))]
    assert read(write(workbook(rows, empty_text, *stored))).values.tolist() == [[1, 2], [4, 8]]
    for content, place in [
        (workbook(rows, *stored), "row 4, column 'a'"),
        (workbook(rows[1:3]), "row 1, column 2"),
        (workbook(rows[:3], ("<v />", "<v>0</v>")), "row 2, column 'b'"),
    ]:
        with pytest.raises(InputError, match=f"{place}: the formula's result is missing"):
            read(write(content))


def test_merged_headings_name_every_column(write):
    heading = [["t", "Left", None, "Right", None, "kind"], [None, "x", "y", "x", "y", None]]
    found = read(write(workbook([*heading, [1.5, 2, 3, 4, 5, "p"], [9, 8, 7, 6, 5, "q", None, "check"]])), label="kind")
    assert found.columns == ("t", "Left x", "Left y", "Right x", "Right y") and found.labels.tolist() == ["p", "q"]
    assert found.values.tolist() == [[1.5, 2, 3, 4, 5], [9, 8, 7, 6, 5]]


def test_a_workbook_cannot_claim_or_unpack_to_any_size(write):
    assert read(write(workbook(VALUES.tolist(), ("A1:C6", "A1:XFD1048576")))).values.tolist() == VALUES.tolist()
    for rows, cause in [
        ('<row r="2000000000"/>', "spans more than 1,048,576 rows"),
        ("".join(f'<row r="{k}"><c r="XFD{k}"/></row>' for k in range(9, 2000)), "or 20,000,000 cells"),
        ("<row/>" * 2_000_000, "unpacks to 12,0.* over 100 times its size"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(write(workbook(VALUES.tolist(), ("</sheetData>", rows + "</sheetData>"))))
    with zipfile.ZipFile(file := write(b""), "w") as archive:
        archive.writestr("content.xml", "")
    with pytest.raises(InputError, match="is an OpenDocument file; save the data as CSV"):
        read(file)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="a pipe has no name on this system")
def test_a_pipe_loses_nothing():
    out, into = os.pipe()
    with open(out, "rb"):
        with open(into, "w") as pipe:
            pipe.write(CLEAN)
        assert read(f"/dev/fd/{out}").values.tolist() == VALUES.tolist()


def test_what_may_be_a_slip_is_noted(write):
    def notes(text):
        return " ".join(read(write(text), label="y").notes)

    assert "'cat' and 'Cat.' for two classes" in notes("a,b,c,y\n" + lines(last=["cat", "dog", "Cat."] * 2))
    assert "since '1O' is not a number" in notes("a,b,c,y\n" + lines(last=["7", "8", "9", "1O", "11", "12"]))
    assert "line 8 is the mean" in notes(CLEAN + ",".join(f"{mean:.2f}" for mean in VALUES.mean(axis=0)))
    assert not notes("a,b,c,y\n" + lines(last="xxxyyz"))


def test_arrays_are_read_and_never_unpickled(tmp_path):
    images = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    np.save(tmp_path / "x.npy", np.asfortranarray(images))
    assert (-read(tmp_path / "x.npy").values).tolist() == (-images.reshape(2, 12).astype(float)).tolist()
    np.savez(tmp_path / "x.npz", x=VALUES, y=np.arange(6.0))
    found = read(tmp_path / "x.npz", label="y")
    assert (found.values.tolist(), found.labels.tolist()) == (VALUES.tolist(), list(range(6)))
    np.savez(tmp_path / "two.npz", clean=VALUES, shifted=-VALUES)
    assert read(tmp_path / "two.npz:shifted").values.tolist() == (-VALUES).tolist()
    np.save(tmp_path / "objects.npy", np.array([{}, {}]), allow_pickle=True)
    np.save(tmp_path / "nan.npy", np.array([[1, np.nan]]))
    np.save(tmp_path / "complex.npy", np.array([[1j]]))
    causes = {"two.npz": "pick one", "objects.npy": "pickled", "nan.npy": r"nan at \[0, 1\]", "complex.npy": "real"}
    for name, cause in (causes | {"absent.npy": "cannot be read"}).items():
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)


def test_a_label_is_taken_by_name_or_number(write):
    file = write("a,b,c,Kind\n" + lines(last=["cafe\u0301", "none", "café"] * 2), "data.csv")
    for label in ("kind", "4", "-1"):
        found = read(file, label=label)
        assert (found.values.tolist(), found.labels[:3].tolist()) == (VALUES.tolist(), ["café", "none", "café"])
    assert read(file, label="c", ignore=["a"]).values.tolist() == VALUES[:, 1:2].tolist()
    with pytest.raises(InputError, match="no label 'y'; its columns are 'a', 'b', 'c'"):
        read_pair(file, file, label="y")


def test_a_second_file_is_lined_up_with_the_first(write):
    first = write("id,a,b,c\n" + lines(first="pqrstu"), "first.csv")
    turned = "\n".join(reversed(lines(first="pqrstu", order=(2, 0, 1)).split()))
    _, second = read_pair(first, write("ID, C ,a,b\n" + turned, "second.csv"))
    assert second.values.tolist() == VALUES.tolist()
    assert second.notes[-2:] == ("matched the columns by name", "matched the rows by 'ID'")
    years = [write("1990,2000,2010,2020\n" + lines(last=[last] * 6), f"{last}.csv") for last in "57"]
    assert read_pair(*years)[0].values[:, :3].tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ("a,b,d\n" + lines(), "no numbers under 'c'"),
        (lines(order=(0, 1)), "3 columns of numbers and .* has 2"),
        (CLEAN + "1,2,3\n", "6 rows of data and .* has 7"),
        (",a,b,c\n" + lines(first=[1, 0, 2, 3, 4, 5]), "sample 1 is called '0'"),
        ("a,b,c,y\n" + lines(last="xxxyyx"), "sample 6 has the label 'y'"),
    ],
    ids=["names", "width", "length", "order", "labels"],
)
def test_files_that_do_not_pair_are_refused(write, second, cause):
    first = write(",a,b,c,y\n" + lines(first=range(6), last="xxxyyy"), "first.csv")
    with pytest.raises(InputError, match=cause):
        read_pair(first, write(second, "second.csv"), label="y")


@pytest.mark.parametrize(
    "second", ["MaxTilt,AirTemp,NetLoad", "max.tilt,air.temp,net.load", "max tilt 2,air temp 2,net load 2"]
)
def test_columns_are_matched_however_their_names_are_written(write, second):
    files = write("air_temp,net_load,max_tilt\n" + lines(), "a"), write(f"{second}\n" + lines(order=(2, 0, 1)), "b")
    assert read_pair(*files)[1].values.tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    ("heading", "ours", "theirs"),
    [
        ("id", "00{k}", "{k}.0"),
        ("file", "clean/IMG_{k}.png", "fog/img_{k}_fog.jpg"),
        ("run_id,CaseId", "1,{k}", "2,{k}"),
        ("subject_id,trial_id", "{half},{odd}", "{half},{odd}"),
    ],
)
@pytest.mark.parametrize("place", ["first", "last"])
def test_rows_are_matched_by_what_names_them(write, heading, ours, theirs, place):
    def saved(name, pattern, step):
        rows = lines(**{place: [pattern.format(k=k + 3, half=k // 2, odd=k % 2) for k in range(6)]}).split()[::step]
        return write("\n".join([f"{heading},a,b,c" if place == "first" else f"a,b,c,{heading}", *rows]), name)

    assert read_pair(saved("a", ours, 1), saved("b", theirs, -1))[1].values.tolist() == VALUES.tolist()


def test_ids_that_are_only_alike_do_not_make_two_files_the_same_samples(write):
    train, again, test = (
        read(write("id,a,b,c\n" + lines(first=[f"{name}_{k}" for k in range(6)])))
        for name in ("train", "Train", "test")
    )
    assert pairing.have_same_ids(train, again) and not pairing.have_same_ids(train, test)


def test_shuffled_rows_never_pass_in_silence(write):
    def pair(heading, extra, order):
        rows = [[",".join(map(str, [*row, extra(k)])) for k, row in enumerate(data)] for data in (clean, shifted)]
        texts = rows[0], [rows[1][k] for k in order]
        return read_pair(*(write("\n".join([f"a,b,c,{heading}", *t]), n) for n, t in zip("ab", texts, strict=True)))

    rng = np.random.default_rng(0)
    clean, order = rng.normal(size=(200, 3)), rng.permutation(200)
    shifted = clean + rng.normal(size=(200, 3))
    assert not pair("ticket", lambda k: 7 * k, range(200))[1].notes
    assert "than if shuffled" in pair("d", lambda k: k / 7, order)[1].notes[-1]
    with pytest.raises(InputError, match=r"column 'ticket' holds the numbers of .* in another order; .*call it id"):
        pair("ticket", lambda k: 7 * k, order)
    with pytest.raises(InputError, match="under 'site'; put the same samples in the same order"):
        pair("site", lambda k: "pq"[k % 2], order)


@pytest.mark.parametrize("unit", [1, 10_000, 1e-6])
def test_estimate_finds_the_same_rank_in_any_units(tmp_path, capsys, unit):
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(300, 8))
    shifted = clean + rng.normal(size=(300, 2)) @ rng.normal(size=(2, 8)) + 0.05 * rng.normal(size=(300, 8))
    for name, rows in (("clean", clean), ("shifted", shifted)):
        np.savetxt(tmp_path / name, rows * [unit, *[1] * 7], header=" ".join("abcdefgh"))
    assert main(["estimate", str(tmp_path / "clean"), str(tmp_path / "shifted"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rank"] == 2

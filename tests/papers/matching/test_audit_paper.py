"""The figures entered for the paper are the paper's, and the audit finds what it should in them."""

import re
import tomllib
from fnmatch import fnmatch
from functools import cache

import pytest
from places import ROOT

from matchproof.papers import folder
from matchproof.papers.matching import statements

PAPER = ROOT.parent / "shared" / "paper.txt"
FILES = folder.files(statements.PAPER, "tables")
(AUDIT,) = folder.audit_tables(statements.PAPER)
ENTRIES = {name: entry for path in FILES for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items()}
NUMBER = r"(?<![\w.])\d+(?:\.\d+)?(?!\.?\d)"

needs_paper = pytest.mark.skipif(not PAPER.exists(), reason="needs the paper's text at ../shared/paper.txt")

MISMATCHES = {
    "": "pose-gain-main-text cifar-ratio-names",
    "conversion": "t16-marks t24-clean-gap t25-unmarked",
    "protocol": "t9-against-t10 drift-mnist-twice tdi-quadratic t17-unit-length t20-unit-length t25-selectivity "
    "t25-wrong-sycophancy t25-wrong-drift cifar-tdi-rough",
    "reading": "twelve-pass t9-wrong-as-baseline housing-wrong-as-isotropic t15-equal-power pose-eigengap "
    "depth-wrong-as-isotropic clones-accuracy t24-seeds-clean blind-inverted cifar-beats-baseline cifar-matches-pgd "
    "cifar-frontier",
}


@cache
def text_at(place):
    text = PAPER.read_text(encoding="utf-8")
    if place.startswith("Table"):
        return re.search(rf"^{place}:.*\n\n(?:.+\n)+", text, re.MULTILINE)[0]
    if place.startswith("Figure"):
        return re.search(rf"^{place}:.*", text, re.MULTILINE)[0]
    number = re.escape(place.removeprefix("§").removeprefix("Appendix "))
    return re.search(rf"^#+ {number}\s.*?(?=^#+ (?:\d+|B|[\dAB]+\.\d+) |\Z)", text, re.MULTILINE | re.DOTALL)[0]


def typed_in(entry):
    """The figures in a statement's equations. Labels, bounds and constants are not the paper's figures."""
    checks = entry["check"] if isinstance(entry["check"], list) else [entry["check"]]
    for check in checks:
        check = re.sub(r"\[[^\]]*\]|exact\((?:[^()]|\([^()]*\))*\)|^-?[\d.]+ <|[<>]=? -?[\d.]+$", "", check)
        yield from (number for number in re.findall(NUMBER, check) if number not in ("1", "100"))


def numbers_in(text):
    return set(re.findall(NUMBER, re.sub(r"(?<=\d),(?=\d{3})", "", text)))


def test_every_table_is_there_once():
    numbered = [table.place for table in AUDIT.tables if table.place.startswith("Table")]
    assert numbered == [f"Table {k}" for k in range(9, 29)]
    assert len({check.id for check in AUDIT.checks}) == len(AUDIT.checks)
    assert len({table.id for table in AUDIT.tables}) == len(AUDIT.tables)
    assert {spot.table for check in AUDIT.checks for spot in check.spots} == {table.id for table in AUDIT.tables}


def test_the_mismatches_are_these():
    found = {check.id: check.doubt for check in AUDIT.having("inconsistent")}
    assert found == {name: doubt for doubt, names in MISMATCHES.items() for name in names.split()}


def test_no_doubt_is_attached_to_a_statement_that_holds():
    doubted = {name for name, entry in ENTRIES.items() if isinstance(entry, dict) and "doubt" in entry}
    assert doubted <= {check.id for check in AUDIT.having("inconsistent")}


def test_a_mismatch_in_the_paper_does_not_fail_verify(cli, tmp_path):
    done = cli("verify", "tables", "--json", "--out", tmp_path)
    assert done.returncode == 0
    assert [check["outcome"] for check in done.document["audits"][0]["checks"]] == [c.outcome for c in AUDIT.checks]


def test_the_files_are_package_data():
    patterns = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-data"]["*"]
    assert FILES and all(any(fnmatch(path.name, pattern) for pattern in patterns) for path in FILES)


@needs_paper
@pytest.mark.parametrize("table", AUDIT.tables, ids=lambda table: table.id)
def test_the_tables_are_the_papers(table):
    if not table.place.startswith("Table"):
        entered = numbers_in(" ".join(cell.text for row in table.rows for cell in row.cells))
        assert entered <= numbers_in(text_at(table.place))
        return
    rows = [line.split("\t")[-len(table.columns) :] for line in text_at(table.place).splitlines()[3:]]

    def digits(text):
        return re.findall(r"[-+]?[\d.]+", text.replace("−", "-"))

    printed = [[(digits(cell), "<b>" in cell, "<i>" in cell) for cell in row] for row in rows if any(row)]
    assert [[(digits(cell.text), cell.bold, cell.italic) for cell in row.cells] for row in table.rows] == printed


@needs_paper
def test_each_quoted_figure_stands_where_it_is_said_to():
    quoted = {name: entry for name, entry in ENTRIES.items() if isinstance(entry, dict) and "check" in entry}
    del quoted["twelve-pass"]  # The paper writes its numbers as words.
    absent = [
        (name, place, number)
        for name, entry in quoted.items()
        for place in entry["place"].split(", ")
        for number in typed_in(entry)
        if number not in numbers_in(text_at(place))
    ]
    assert absent == []


@needs_paper
def test_no_result_in_the_text_was_left_out():
    """Each decimal of the experimental sections is entered, unless it is a setting or stands alone."""
    entered = numbers_in(" ".join(cell.text for table in AUDIT.tables for row in table.rows for cell in row.cells))
    entered |= {
        n for entry in ENTRIES.values() if isinstance(entry, dict) and "check" in entry for n in typed_in(entry)
    }
    places = ["§4.8", "§7.2", "§8", *(f"§8.{k}" for k in range(1, 9)), "Appendix B"]
    text = " ".join(map(text_at, places + [f"Appendix B.{k}" for k in range(1, 14)]))
    text = re.sub(r"(?:§|#+ |(?:Lemmas?|Theorem|Thm\.|Cor\.|Corollary|Prop\.) +)[\d.]+|[a-z]_[\d.]+", "", text)
    left_out = {number for number in numbers_in(text) - entered if "." in number}
    settings = "0.01 0.05 0.08 0.1 0.10 0.15 0.25 0.4 0.40 0.6 0.7 0.75 0.85 1.15 1.5 2.0 3.0"
    alone = "0.12 0.959 0.963 5.7 74.4 99.3"
    assert left_out == {*settings.split(), *alone.split()}

"""The ledger is complete, and its claims are filled in. test_verify.py checks that they get what they expect."""

import re
from collections import Counter, defaultdict
from graphlib import TopologicalSorter

import pytest
from building import paper_claims
from places import ROOT, SHARED

from matchproof.checking.standing import assess
from matchproof.checking.verdict import Evidence, Result
from matchproof.papers.matching import statements as paper
from matchproof.theory.language.claim import texts

PAPER = SHARED / "paper.txt"
LEDGER = paper.PAPER.ledger

NUMBERED = [
    *(f"Definition {number}" for number in ("2.1", "6.1")),
    *(f"Theorem {number}" for number in ("3.1", "4.1", "4.2", "4.9", "4.11")),
    *(f"Corollary {number}" for number in ("3.2", "3.4", "4.13", "4.14")),
    *(f"Proposition {number}" for number in ("3.3", "3.5", "4.5", "6.2")),
    *(f"Lemma {number}" for number in ("4.10", "4.12", *(f"A.{k}" for k in range(2, 15)))),
]
PARTS = [
    *(f"Theorem {number}({part})" for number in ("4.1", "4.9", "4.11") for part in ("i", "ii")),
    *(f"Section 4.3 ({method})" for method in ("CORAL", "PGD", "augmentation")),
    *(f"Section 5.1 ({rule})" for rule in ("eigengap", "sample size")),
    *(f"Table 1 ({row})" for row in ("IRM and GroupDRO", "metric learning", "Jacobian penalties and VAT", "RLHF")),
    "Eq. 6",
]
PRINTED_PROOFS = ["Theorem 4.1", "Theorem 4.2", "Theorem 4.9", "Theorem 4.11", "Lemma 4.12"]
PRINTED_PROOFS += ["Corollary 4.13", "Corollary 4.14"]
ON_NETWORKS_AND_LAWS = ["Theorem 3.1", "Proposition 4.5", "Theorem 4.9(i)", "Theorem 4.9(ii)", "Lemma 4.10"]
ON_NETWORKS_AND_LAWS += [f"Lemma A.{k}" for k in (4, 5, 6, 7, 11, 12, 13, 14)]
DECIDED = ("proved", "conditional", "refuted", "ill-posed")


def tables(result=None, role=None):
    """The claims on a result or on any of its parts."""
    return {
        name: found.table
        for name, found in paper_claims().items()
        if result in (None, found.table["source"], found.table["source"].partition("(")[0])
        and role in (None, found.table["role"])
    }


@pytest.mark.skipif(not PAPER.exists(), reason="the paper is not beside this checkout")
def test_the_list_is_that_of_the_paper():
    named = re.findall(r"(?:Definition|Theorem|Corollary|Proposition|Lemma) [\dA]+\.\d+", PAPER.read_text("utf-8"))
    assert set(named) == set(NUMBERED)


@pytest.mark.parametrize("result", NUMBERED + PARTS)
def test_every_result_is_decided_as_printed(result):
    assert {table["source"] for table in tables(result).values()} <= LEDGER.keys()
    assert any(table["expect"] in DECIDED for table in tables(result, "printed").values())


@pytest.mark.parametrize("result", PRINTED_PROOFS)
def test_the_main_proofs_are_entered_in_steps(result):
    assert len(tables(result, "printed-proof")) >= 2


def test_entries_and_claims_match():
    assert {table["source"] for table in tables().values()} == LEDGER.keys()
    assert len({found.id for found in paper.stated()}) == len(paper.stated())


def test_no_entry_rests_on_itself():
    order = TopologicalSorter({source: entry.rests_on for source, entry in LEDGER.items()}).static_order()
    assert set(order) == LEDGER.keys()


def test_the_setting_of_a_theorem_does_not_pass_for_the_theorem():
    settings = [source for source in LEDGER if any(other.startswith(f"{source}(") for other in LEDGER)]
    assert {entry.label for entry in LEDGER.values()} - {""} == {f"{source} (setting)" for source in settings} != set()


def test_the_claims_that_are_written_out_are_those_that_sympy_derives():
    assert [found.id for found in paper.stated() if found.table != paper_claims()[found.id].table] == []


def test_each_claim_says_how_it_reads_the_paper_and_whose_assumptions_it_makes():
    needed = {"printed": ("title", "reading", "source_assumes", "we_assume")}
    missing = [
        (name, key)
        for name, table in tables().items()
        for key in needed.get(table["role"], ("title", "reading"))
        if not table.get(key)
    ]
    assert missing == []


def test_each_false_claim_has_a_true_neighbour():
    true = [table for table in tables().values() if table["expect"] in ("proved", "conditional")]
    corrected = {name for table in true for name in texts(table, "corrects")}
    assert corrected == {name for name, table in tables().items() if table["expect"] in ("refuted", "ill-posed")}


def test_a_clause_has_several_readings_or_none():
    readings = defaultdict(set)
    for table in tables().values():
        if "clause" in table:
            readings[table["source"], table["role"], table["clause"]].add(table["read_as"])
    assert [clause for clause, found in readings.items() if len(found) < 2] == []


def expected_standings():
    results = [Result(found, found.table["expect"], "", Evidence(), 0.0) for found in paper_claims().values()]
    return [standing for standing in assess(LEDGER, results) if not standing.is_beyond_paper]


def test_the_standings_of_the_statements():
    found = defaultdict(set)
    for standing in expected_standings():
        found[standing.statement].add(standing.entry.source.partition(" ")[2])
    assert found == {
        "true": {
            *("3.3", "3.4", "4.1", "4.2", "4.3 (CORAL)", "4.9(i)", "4.9(ii)", "4.10"),
            *(f"A.{k}" for k in (2, 5, 6, 7, 9, 10, 14)),
        },
        "conditional": {"3.1", "4.5", "A.4"},
        "special case": {"1 (IRM and GroupDRO)", "1 (metric learning)"},
        "algebraic core proved": {"5.1 (eigengap)", "5.1 (sample size)"},
        "depends on the reading": {
            *("3.5", "4.3 (PGD)", "4.3 (augmentation)", "4.13", "6", "6.2", "A.3", "A.11", "A.12", "A.13"),
            *("1 (Jacobian penalties and VAT)", "1 (RLHF)"),
        },
        "refuted in part": {*("2.1", "3.2", "4.1(i)", "4.1(ii)", "4.11(i)", "4.11(ii)", "4.12", "4.14", "6.1", "A.8")},
    }


def test_the_standings_of_the_proofs():
    found, slips = defaultdict(set), set()
    for standing in expected_standings():
        found[standing.proof].add(standing.entry.source.partition(" ")[2])
        slips |= {step.claim.id for step in standing.slips}
    del found["not examined"]
    assert found == {
        "valid": {"4.9(i)", "4.9(ii)"},
        "depends on the reading": {"4.10", "4.13"},
        "slip": {"6.2"},
        "invalid": {"4.1(i)", "4.1(ii)", "4.2", "4.5", "4.11(i)", "4.11(ii)", "4.12", "4.14"},
    }
    assert slips == {"a2-slope", "a2-step-order", "b2-hessian", "layout-step-4"}


@pytest.mark.parametrize("page", ["README.md", "docs/findings.md"])
def test_the_manual_gives_the_counts(page):
    text = " ".join((ROOT / page).read_text(encoding="utf-8").split())
    standings = expected_standings()
    statements, proofs = (Counter(getattr(one, key) for one in standings) for key in ("statement", "proof"))
    verdicts = Counter(table["expect"] for table in tables().values())
    wanted = [
        f"{verdicts.total()} claims",
        f"{len(standings)} statements",
        f"{verdicts['refuted']} refuted",
        f"{statements['refuted in part']} are refuted in part",
        f"{statements['depends on the reading']} depend on the reading",
        f"{statements['algebraic core proved']} have their algebraic core proved",
        f"{proofs['invalid']} have a real gap",
    ]
    assert [words for words in wanted if words not in text] == []


@pytest.mark.parametrize("name", ["d7-centred", "d7-rate"])
def test_the_attacks_error_is_in_the_formula_as_well_as_the_title(name):
    found = paper_claims()[name]
    assert "η" in found.table["title"]
    assert any("eta" in assumption.free for assumption in found.assumptions)


@pytest.mark.parametrize("result", ON_NETWORKS_AND_LAWS)
def test_a_result_on_networks_or_laws_is_stated_over_them(result):
    true = {name: table for name, table in tables(result, "printed").items() if table["expect"] != "refuted"}
    assert any(paper_claims()[name].is_abstract for name in true)
    assert [name for name, table in true.items() if table.keys() & {"unchecked", "instance"}] == []
    assert {given.name for name in true for given in paper_claims()[name].given} <= {"Stein's identity"}


def test_our_own_statements_are_established():
    ours = tables(role="corrected") | tables(role="new")
    assert [name for name, table in ours.items() if table["expect"] not in ("proved", "conditional")] == []


def test_each_open_problem_says_what_is_settled_and_what_is_not():
    problems = [entry for entry in LEDGER.values() if entry.source.startswith("Table 8")]
    assert len(problems) == 8
    assert all(entry.settled and entry.model and entry.still_open for entry in problems)

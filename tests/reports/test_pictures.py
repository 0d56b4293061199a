"""Counterexamples are drawn from what report.json holds of them, and a claim says which means it takes to exist."""

import json
import re
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest
from building import claim
from documents import FORMATS, parsed, words_of

from matchproof.checking.verdict import Evidence, Result, Witness
from matchproof.numerics.exact import formulas
from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.family import Piecewise
from matchproof.reports import folder, phrases, pictures, terminal
from matchproof.reports.record import Record
from matchproof.theory.language.claim import parse_claim


def quadratic(*curvatures):
    zeros = exact([[0]] * len(curvatures))
    return formulas.stored(Piecewise(exact(np.diag([*map(Fraction, curvatures)])), zeros, exact([[0]])))


LET = {"f": "function(d)", "x": "sequence(vector(d))", "z": "vector(d)", "y": "vector(d)"}
DESCENT = claim("f(x[T]) <= f(z)", LET, assume="forall(y, f(z) <= f(y))")
COIN = {"atoms": ["0", "1"], "weights": ["3/4", "1/4"]}
TAIL = claim("prob(sum(Z)/n >= a) <= E(X)/9", {"a": "real"}, random={"X": "law(real)", "Z": "iid(X, n)"})


def descent(*terms):
    d = len(terms[0])
    x = {"terms": [[*map(str, term)] for term in terms]}
    return {"d": d, "T": len(terms) - 1, "f": quadratic(*range(1, d + 1)), "x": x, "z": ["0"] * d}


def described(stated, point, values=None):
    drawn = pictures.of_counterexample(stated, point, values or {})
    assert all(ElementTree.fromstring(each.svg).tag.endswith("svg") for each in drawn)
    return [each.description for each in drawn]


@pytest.mark.parametrize(
    ("terms", "title"),
    [
        ([[2], [1]], "The function f."),
        ([[2, 2], [1, 1]], "The function f, on the line through the marked points."),
        ([[2, 2], [1, 0]], "Contours of f."),
        ([[1, 0, 0], [0, 1, 0], [0, 0, 1]], "Contours of f, in a plane nearest to the marked points."),
    ],
)
def test_a_function_is_drawn_with_its_iterates_and_its_minimiser(terms, title):
    (words,) = described(DESCENT, descent(*terms))
    assert words.startswith(f"{title} The iterates go from x[0]")
    assert "The minimiser z is at" in words


def test_a_defined_function_is_drawn_with_the_chord_on_which_it_fails():
    stated = claim("convex(g)", {"u": "real"}, define={"g(u)": "min(u, 0)"})
    assert described(stated, {}, {"one end": "-1", "their midpoint": "0", "other end": "1"}) == [
        "The function g. The condition fails on the chord from −1, where g is −1, to 1, where g is 0."
    ]


def test_a_law_of_vectors_and_a_sequence_are_drawn():
    stated = claim("E(W[0]) <= a[T]", {"a": "sequence(real)"}, random={"W": "law(vector(2))"})
    law = COIN | {"atoms": [["0", "1"], ["2", "3"]]}
    assert described(stated, {"T": 1, "a": {"terms": ["1", "-1/2"]}, "law(W)": law}) == [
        "The law of W. It is (0, 1) with probability 3/4; (2, 3) with probability 1/4.",
        "The first terms. a[t] goes from 1 at t = 0 to −0.5 at t = 1.",
    ]


def test_numbers_beyond_floats_are_not_drawn():
    assert described(DESCENT, descent([10**400], [1])) == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    witness = Witness({"n": 2, "a": "1/2", "law(X)": COIN}, {})
    result = Result(TAIL, "refuted", "", Evidence(false_at=witness), 0.0)
    return folder.save(Record("check", 0, (result,)), tmp_path_factory.mktemp("pictures")).parent


def test_the_figures_of_a_report_come_again_from_its_json(report):
    (entry,) = json.loads((report / "report.json").read_text(encoding="utf-8"))["claims"]
    again = pictures.of_counterexample(parse_claim("a", entry["statement"]), entry["counterexample"], entry["values"])
    named = re.findall(r"\((report-figures/\S+)\)", (report / "report.md").read_text(encoding="utf-8"))
    assert [(report / name).read_text(encoding="utf-8") for name in named] == [each.svg for each in again]
    tags = parsed((report / "index.html").read_text(encoding="utf-8"))[1]
    assert [found["alt"] for tag, found in tags if tag == "img"] == [each.description for each in again]
    assert again[1].description.endswith("The event sum(Z)/n >= a has probability 7/16.")
    assert "converge absolutely" in entry["means"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_has_the_table_of_the_law_and_the_scope_of_the_means(report, suffix):
    words = " ".join(words_of(report, suffix).split())
    assert "probability" in words
    assert "speaks only of laws for which" in words


@pytest.mark.parametrize(
    ("show", "scope"),
    [
        ("Var(X) >= 0", "laws for which the means that it writes converge absolutely (Var and Cov count"),
        ("E(f(z)^2) >= 0", "functions for which"),
        ("prob(X >= E(X)) > 0", "laws for which"),
        ("prob(X >= 0) <= 1 and E(z^2) == 1", ""),
    ],
)
def test_only_a_mean_that_may_not_exist_narrows_a_claim(show, scope):
    stated = claim(show, {"f": "function(1)"}, random={"X": "law(real)", "z": "normal(0, 1)"})
    assert bool(phrases.scope_of_means(stated)) == bool(scope)
    assert scope in terminal.of_claim(Result(stated, "proved", "", Evidence(), 0.0))

"""The quality of the counterexample search and of the strategies."""

import random

import numpy as np
import pytest
from building import claim, matrices, paper_claims, searched
from hypothesis import given, settings
from hypothesis import strategies as st
from places import CLAIMS

from matchproof.numerics.exact.point import Status, judge
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.numerics.search.points import Sampler
from matchproof.property_tests import runner
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load

LET = {"A": "psd(d)", "B": "psd(d)", "v": "vector(d)", "x": "real"}
HARD = {found.id: found for found in load(CLAIMS / "hard_to_refute.toml", parse_claim)[0]}


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.data(), st.sampled_from(["symmetric", "psd", "pd", "orthonormal"]), st.integers(1, 4))
def test_a_drawn_value_has_its_type(data, kind, n):
    import sympy as sp

    m = sp.Matrix(data.draw(matrices(kind, n, max(n - 1, 1) if kind == "orthonormal" else n)).tolist())
    if kind == "orthonormal":
        assert m.T * m == sp.eye(m.cols)
    else:
        coefficients = (-m).charpoly().all_coeffs()
        assert m == m.T
        assert kind == "symmetric" or min(coefficients) >= 0
        assert kind != "pd" or m.det() > 0


@pytest.mark.parametrize(
    "assumption",
    ["covers(A, B)", "A @ B == B @ A", "is_psd(B - A)", "A @ v == 0", "trace(A) == 7", "dot(v, B @ v) == x + 1",
     "forall(i, d, v[i] > 0) and sum(v[i], i, d) == 1", "1000 < x < 1000.001"],
)  # fmt: skip
def test_assumptions_are_built_not_filtered(assumption):
    parsed = claim("x == x", LET, assume=[assumption, "d == 3"])
    sampler, choose = Sampler(parsed), random.Random(0).randrange
    drawn = [sampler.draw(sampler.palette(choose), 3, Meter()) for _ in range(40)]
    good = [p for p in drawn if judge(parsed, p).status is Status.HOLDS and all(np.any(m) for m in p.values.values())]
    assert len(good) >= 12


@pytest.mark.parametrize("seed", range(3))
def test_a_counterexample_is_shrunk_to_the_least_size_and_small_numbers(seed):
    parsed = claim("A @ B == B @ A", LET)
    search = CounterexampleSearch(parsed, seed)
    search.run(50_000)
    found = search.shrunk(search.findings.false_at)
    assert judge(parsed, found).status is Status.FAILS
    assert found.sizes == {"d": 2}
    assert all(abs(x) <= 9 and x.denominator == 1 for m in found.values.values() for x in m.flat)


@pytest.mark.parametrize("name", [name for name, c in paper_claims().items() if c.table["expect"] == "refuted"])
def test_the_papers_faults_are_found_whatever_the_seed(name):
    assert all(searched(paper_claims()[name], 2_000_000, seed).false_at for seed in (1, 2, 3))


@pytest.mark.parametrize("name", HARD)
def test_hard_claims_are_refuted(name):
    assert judge(HARD[name], searched(HARD[name], 1_000_000).false_at).status is Status.FAILS


@pytest.mark.parametrize(
    ("name", "sizes", "longest"),
    [("commutator-norm", {"d": 2}, 1), ("trace-against-norm", {"d": 7}, 1), ("three-unit-vectors", {"d": 2}, 999)],
)
def test_a_failure_found_by_descent_is_shrunk_too(name, sizes, longest):
    search = CounterexampleSearch(HARD[name], 0)
    search.run(1_000_000)
    found = search.shrunk(search.findings.false_at)
    assert judge(HARD[name], found).status is Status.FAILS
    assert found.sizes == sizes
    assert all(max(abs(x.numerator), x.denominator) <= longest for m in found.values.values() for x in m.flat)


@pytest.mark.parametrize(
    "assumptions",
    [["A @ A == A", "B @ B == B", "A @ B == A"], ["A @ A == A", "B @ B == B", "A @ B == 0"], ["rank(A) == 2"],
     ["M.T @ M == eye(3)", "norm(v) == 1"], ["A @ v == x*v", "dot(v, v) == 1"], ["M @ M == M", "M != M.T"],
     ["M @ M == 0"], ["det(M) == 1", "dot(v, v) == 2"], ["M.T @ A @ M - A + B == 0", "is_pd(B)"]],
)  # fmt: skip
def test_curved_assumptions_are_met_at_points_that_are_not_trivial(assumptions):
    entries = [f"{name}[0, 1]" for name in "ABM" if name in str(assumptions)] + ["v[0]*v[1]"]
    let = {"A": "psd(3)", "B": "psd(3)", "M": "matrix(3, 3)", "v": "vector(3)", "x": "real"}
    parsed = claim(f"{'*'.join(entries)} == 0", let, assume=assumptions)
    assert searched(parsed, 100_000).false_at


def test_a_seed_fixes_the_search_however_it_is_paused():
    whole, paused = CounterexampleSearch(HARD["chsh"], 5), CounterexampleSearch(HARD["chsh"], 5)
    whole.run(300_000)
    for budget in range(700, 300_000, 700):
        paused.run(budget)
    assert whole.findings.false_at.key == paused.findings.false_at.key
    assert whole.meter.spent == paused.meter.spent


def test_property_tests_reach_the_hard_cases():
    counts, faults = runner.run(paper_claims()["a1-sufficiency"], 0)
    assert not faults
    assert counts.held == counts.admissible >= 20
    assert min(counts.reached[trait] for trait in ("singular", "non-commuting", "degenerate")) >= 3


def test_property_tests_say_when_they_tested_nothing_and_can_fail():
    counts, _ = runner.run(claim("x > 0", LET, assume=["x**2 < 0"]), 0)
    assert counts.cases > 0
    assert counts.admissible == counts.held == 0
    counts, faults = runner.run(claim("det(A) > 0", LET), 0)
    assert counts.failed == len(faults) > 0

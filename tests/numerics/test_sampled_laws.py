"""Monte Carlo under named, finite and continuous laws."""

from fractions import Fraction

import numpy as np
import pytest
from building import claim

from matchproof.numerics import sampling
from matchproof.numerics.continuous_laws import stand_ins
from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.numerics.search.analysis import members

LAW = FiniteLaw.of([exact([[x]]) for x in (0, 2, 12)], [Fraction(w) for w in (1, 8, 1)])
POINT = Point({"n": 3}, {"law(X)": LAW, "f": members.quadratic(exact([[2]])), "p": exact([["1/4"], ["3/4"]])})
RANDOM = {
    "X": "law(real)", "Z": "iid(X, n)", "b": "bernoulli(1/3)", "u": "uniform(1, 3)", "s": "rademacher(n)",
    "k": "categorical(p)",
}  # fmt: skip
ALL = ["Student(5)", "Pareto(5)", "log-normal", "exponential", "beta(1, 3)"]


def stated(show, *assume):
    return claim(show, {"f": "function(1)", "p": "simplex(2)"}, random=RANDOM, assume=[*assume])


def continuous(of):
    return stand_ins(of, next(v for v in of.variables if v.kind == "law"), LAW)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Var(mean(Z))", "Var(X)/n"),
        ("E(f(X) + grad(f, X))", "E(X^2) + 2*E(X)"),
        ("E(b*u)", "2/3"),
        ("prob(sum(s) == 1 or not exists(i, n, s[i] < 0))", "1/2"),
        ("E(k + 1/p[k])", "11/4"),
        ("E(prod(u, t, 2) + sum(t*b, t, n + 1))", "19/3"),
        ("prob(b - E(b) >= 2/3)", "1/3"),
    ],
)
def test_intervals_tell_a_true_equation_from_a_false_one(left, right):
    for factor in ("1", "2"):
        found = sampling.sample(stated(f"{left} == {factor}*({right})"), [POINT], 0, 1e-3)
        assert {each.agrees for each in found} == {factor == "1"}


def test_copies_of_a_matrix_with_one_column_stay_columns():
    of = claim("E(Z[1]) == E(X)", random={"X": "law(matrix(2, d))", "Z": "iid(X, 2)"})
    law = FiniteLaw.of([exact([[1], [2]]), exact([[0], [5]])], [Fraction(1)] * 2)
    assert {each.agrees for each in sampling.sample(of, [Point({"d": 1}, {"law(X)": law})], 0, 1e-3)} == {True}


def test_an_event_that_is_too_rare_to_be_drawn_is_no_alarm():
    assert [each.agrees for each in sampling.sample(stated("prob(u <= 1.00002) == 0.00001"), [POINT], 0, 1e-3)] == [
        True
    ]
    assert sampling.sample(stated("E(relu(u - 2.99999)*10^10) == 1/4"), [POINT], 0, 1e-3) == []


def test_a_continuous_law_exposes_what_the_finite_one_hides():
    found = sampling.sample(stated("prob(0.1 < X < 1.9) == 0", "E(X) > 0"), [POINT], 0, 1e-3)
    assert {each.laws["X"]: each.agrees for each in found} == {"finite": True} | dict.fromkeys(ALL[:4], False)


@pytest.mark.parametrize(
    ("show", "assume", "names"),
    [
        ("E(X) > 0", ["Var(X) >= 1"], ALL),
        ("E(f(X)) > 0", [], ["Student(9)", "Pareto(9)", *ALL[2:]]),
        ("E(X) > 0", ["prob(X >= 0) == 1"], ALL[1:]),
        ("E(X) > 0", ["prob(abs(X) <= 12) == 1"], ALL[4:]),
        ("E(X) > 0", ["prob(X >= 0) == 1", "Var(X) >= 1"], ["Pareto(5)"]),
        ("E(exp(X)) > 0", [], ALL[4:]),
        ("E(1/(X + 1)) > 0", [], []),
        ("E(X) > 0", ["E(X^3) > 0"], []),
        ("E(X) > 0", ["prob(X != 1) == 1"], []),
        ("prob(X > E(abs(X))) > 0", [], []),
    ],
)
def test_a_continuous_law_is_used_only_where_it_fits(show, assume, names):
    assert [each.family.name for each in continuous(stated(show, *assume))] == names


def test_a_continuous_law_keeps_the_moments_and_the_support():
    rng = np.random.default_rng(0)
    for each in continuous(stated("E(X) > 0", "Var(X) >= 1")):
        x = each.draw(rng, (200_000,))
        assert (x.mean(), x.var()) == pytest.approx((2.8, 9.76), rel=0.1)
    for each in continuous(stated("E(X) > 0", "prob(X >= 0) == 1")):
        assert each.draw(rng, (10_000,)).min() >= 0

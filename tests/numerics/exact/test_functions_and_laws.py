"""Functions, sequences and laws at exact points, against closed forms or SciPy."""

import json
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from building import claim, searched
from scipy import integrate, stats

from matchproof.checking.replay.points import read_point
from matchproof.checking.replay.stored import NotConfirmed
from matchproof.checking.witness import witness
from matchproof.numerics.exact import copies, formulas
from matchproof.numerics.exact.draws import Palette, exact, eye
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.family import Maximum
from matchproof.numerics.exact.point import Point, exactly, judge
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.values import FiniteLaw, Terms
from matchproof.numerics.search.analysis import functions, members
from matchproof.theory.tree import Variable

ONE, HALF = Fraction(1), Fraction(1, 2)
FLAT, FORM = members.quadratic(eye(2) * 0), exact([["3/5"], ["4/5"]])
VALUES = {
    "h": members.with_huber(members.quadratic(exact([[0]])), exact([[1]]), ONE, ONE),
    "H": members.with_huber(FLAT, FORM, HALF, Fraction(2)),
    "K": members.with_abs(members.quadratic(eye(2)), FORM, ONE),
    "Q": members.quadratic(exact([[1, 2], [2, 1]])),
    "M": Maximum(tuple(replace(FLAT, slope=exact(v)) for v in ([[1], [0]], [[0], [1]], [[-1], [-1]]))),
    "R": members.affine(exact([[1, -1], [1, 1]])),
    "a": Terms(tuple(exact([[k]]) for k in (1, 2, 4, 8))),
    "A": exact([[1, 1], [0, 1]]),
    "v": FORM,
    "law(X)": FiniteLaw((exact([[-1]]), exact([[2]])), (Fraction(2, 3), Fraction(1, 3))),
}
LET = dict.fromkeys("HKQM", "function(2)") | {"h": "function(1)", "R": "function(2, 2)", "a": "sequence(positive)"}
LET |= {"A": "matrix(2, 2)", "v": "vector(2)", "x": "vector(2)", "y": "vector(2)", "s": "real"}
RANDOM = {
    "X": "law(real)", "Y": "iid(X, 3)", "b": "bernoulli(1/3)", "B": "iid(b, n)", "r": "rademacher(2)",
    "c": "categorical(v/sum(v))", "bad": "bernoulli(2)",
    "u": "uniform(0, 1)", "U": "iid(u, 3)", "z": "normal(0, 1)", "Z": "iid(z, 4)", "w": "normal(1, 2)",
}  # fmt: skip
VALUES |= {"x": FORM * 0, "y": FORM * 0, "s": exact([[0]])}
POINT = Point({"T": 3, "n": 100}, VALUES)


def stated(show, **define):
    return claim(show, LET, random=RANDOM, define={f"g({name})": body for name, body in define.items()})


@pytest.mark.parametrize(
    ("show", "status"),
    [
        ("sum(t*a[t], t, T) == 10 and prod(a[t], t, T) == 8 and sum(sum(1, j, t), t, T) == 3", "holds"),
        ("(A**n)[0, 1] == 100 and exists(t, T, a[t + 1] == 8) and forall(t, T, a[t + 1] == 2*a[t])", "holds"),
        ("a[T + 1] > 0", "undecided"),
        ("sum(v[t + 1], t, T) > 0", "undefined"),
        (
            "h(3) == 5/2 and grad(h, 1) == 1 and hessian(h, 1/2) == 1 and grad(H, v) == v",
            "holds",
        ),
        ("hessian(h, 1) == 1", "undefined"),
        ("jacobian(R, v)[0, 1] == -1", "holds"),
        ("grad(K, 0) == 0", "undefined"),
        ("grad(M, 0) == 0", "undefined"),
        ("convex(H) and smooth(H, 2) and lipschitz(H, 1) and strongly_convex(K, 1) and smooth(Q, 3)", "holds"),
        ("convex(M) and lipschitz(M, sqrt(2)) and lipschitz(R, sqrt(2)) and smooth(R, 0)", "holds"),
        ("smooth(H, 1.99) or lipschitz(H, 0.99) or strongly_convex(K, 1.01) or smooth(K, 100) or convex(Q)", "fails"),
        (
            "differentiable(M) or differentiable(K) or lipschitz(M, 1.41) or lipschitz(R, 1.41) or lipschitz(Q, 5)",
            "fails",
        ),
        ("smooth(H, -1)", "undefined"),
        (
            "subgradient(v, K, 0) and subgradient(0, M, 0) and not subgradient(v, M, 0) and not subgradient(0, Q, 0)",
            "holds",
        ),
        (
            "forall(x, M(x) >= M(0)) and forall(x, K(x) >= norm(x)^2/2) and forall(x, norm(grad(H, x))^2 <= 4*H(x))",
            "holds",
        ),
        ("forall(x, forall(y, dot(R(x) - R(y), x - y) >= norm(x - y)^2))", "holds"),
        ("forall(x, forall(y, H(y) >= H(x) + dot(grad(H, x), y - x)))", "holds"),
        (
            "forall(x, H(x) >= norm(grad(H, x))^2/3) or forall(x, K(x) >= 0.51*norm(x)^2) or forall(x, M(x) >= 1)",
            "fails",
        ),
        ("E(X) == 0 and Var(X) == 2 and prob(max(Y) > 0) == 19/27 and E(Y[0]*Y[1]^2 + Y[2]^3) == 2", "holds"),
        ("E(sum(i*Y[i], i, 3)^2) == 10 and E(dot(v, r)^2) == 1 and E(c) == 4/7 and Var(sum(B)) == 200/9", "holds"),
        ("E(u^2) == 1/3 and prob(sum(U) <= 1) == 1/6 and E(max(U)) == 3/4 and E(abs(u - b)) == 1/2", "holds"),
        ("prob(z > 0) == 1/2 and prob(z == 1) == 0 and E(relu(z)^2) == 1/2 and prob(z > 1) == prob(z < -1)", "holds"),
        ("Var(mean(Z)) == 1/4 and E((X*z + u)^2) == 7/3 and prob(X*z > 0) == 1/2", "holds"),
        ("forall(s, E(exp(s*X)) <= exp(9*s^2/8)) and not forall(s, E(exp(s*X)) <= exp(s^2/2))", "holds"),
        ("E(bad) == 2", "undefined"),
        ("E(1/b) > 0", "undefined"),
        ("E(1/u) > 0", "undefined"),
        ("E(log(u - 1/2)) > 0", "undefined"),
        ("E(exp(z^2)) < 0", "undefined"),
        ("E(X^2*exp(z^2)) < 0", "excluded"),
        ("forall(t, T, E(X^2*exp(t*z^2)) < 0)", "excluded"),
        ("E(X*E(exp(z^2))) < 0", "undefined"),
    ],
)
def test_statements(show, status):
    assert judge(stated(show), POINT).status.value == status


@pytest.mark.parametrize(
    ("body", "show", "status"),
    [
        ("logsumexp(x)", "convex(g) and smooth(g, 1/2) and lipschitz(g, 1) and not smooth(g, 0.49)", "holds"),
        ("softplus(dot(v, x))", "convex(g) and smooth(g, 1/4) and not lipschitz(g, 0.9)", "holds"),
        ("relu(1 - dot(v, x))^2", "convex(g) and smooth(g, 2) and not smooth(g, 1.9)", "holds"),
        ("norm(x, 1) + norm(x) + norm(x, oo)", "convex(g) and not differentiable(g)", "holds"),
        ("sqrt(1 + norm(x)^2)", "smooth(g, 1) and lipschitz(g, 1) and not strongly_convex(g, 0.1)", "holds"),
        ("H(A @ x) + norm(x)^2", "strongly_convex(g, 2) and smooth(g, 2 + 2*opnorm(A)^2)", "holds"),
        ("abs(x[0])*eye(2) + 0*H(x)*A", "lipschitz(g, 1.42) and not lipschitz(g, 1.41)", "holds"),
        ("min(H(x), H(x - v))", "convex(g)", "fails"),
        ("-log(x[0])", "convex(g)", "undefined"),
        ("1/(1 + s^2)", "smooth(g, 2) and lipschitz(g, 0.65) and not lipschitz(g, 0.649) and not convex(g)", "holds"),
        ("s^4 - s^2/1000", "convex(g)", "fails"),
        ("indicator(s == 1)", "convex(g) or lipschitz(g, 9) or differentiable(g)", "fails"),
        ("s^3/s", "convex(g)", "undefined"),
    ],
)
def test_defined_functions(body, show, status):
    parameter = "x" if "x)" in body or "x[" in body else "s"
    assert judge(stated(show, **{parameter: body}), POINT).status.value == status


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("prob(sum(B) >= 45)", stats.binom.sf(44, 100, 1 / 3)),
        ("prob(w^2 > 3)", stats.norm(1, 2**0.5).sf(3**0.5) + stats.norm(1, 2**0.5).cdf(-(3**0.5))),
        ("prob(abs(sum(Z)) > sqrt(2))", 2 * stats.norm(0, 2).sf(2**0.5)),
        ("E(h(w))", stats.norm(1, 2**0.5).expect(lambda t: t * t / 2 if abs(t) < 1 else abs(t) - 0.5)),
        ("E(exp(u^2))", integrate.quad(lambda t: np.exp(t * t), 0, 1)[0]),
    ],
)
def test_means_against_scipy(term, value):
    side = stated(f"{term} == 0").show.args[0]
    assert exactly(POINT, Meter(), lambda at: float(ball(at.value(side)[0, 0]))) == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_a_member_agrees_with_its_formula_its_floats_and_its_constants(seed):
    palette, variable = Palette(random.Random(seed).randrange), Variable("f", "function", (2,), "real")
    f, x = functions.drawn(Point({}, {}), variable, (), palette, Meter()), exact([["1/7"], ["-2/11"]])
    low, smoothness, lipschitz = members.constants(f)
    parts = [
        f"f(x) == {formulas.text(f)}",
        f"strongly_convex(f, {low})" if low is not None and low >= 0 else "not convex(f)",
    ]
    parts += [f"{name}(f, {c})" for name, c in (("smooth", smoothness), ("lipschitz", lipschitz)) if c is not None]
    parsed = claim(" and ".join(parts), {"f": "function(2)", "x": "vector(2)"})
    assert judge(parsed, Point({}, {"f": f, "x": x})).status.value == "holds"
    value, slope = f.floats(x[:, 0].astype(float))
    assert value[0] == pytest.approx(float(members.value_at(f, x)[0, 0]))
    assert slope == pytest.approx(members.slopes_at(f, x)[0].astype(float))


@pytest.mark.parametrize("name", "HKM")
def test_minimisers(name):
    f = members.shifted(VALUES[name], exact([[1], [2]]))
    assert members.value_at(f, members.minimiser(f))[0, 0] == 0


def stored():
    parsed = stated("H(v) + M(v) + a[T] + E(X) < 0")
    return parsed, json.loads(json.dumps(POINT.as_json(parsed)))


def test_a_bounded_mean_exists_where_it_is_not_integrated():
    found = judge(stated("E(exp(sum(U))) > 0"), POINT)
    assert (found.status.value, found.is_unsettled) == ("undecided", False)


@pytest.mark.parametrize(
    ("body", "is_symmetric"),
    [
        ("max(Y)*norm(Y - mean(Y)*ones(3))^2", True),
        ("sum(sum(Y[i]*Y[j]^2, i, 3), j, 3) + indicator(forall(i, 3, Y[i] > 0))", True),
        ("Y[0]*sum(Y)", False),
        ("sum(i*Y[i], i, 3)", False),
        ("dot(Y, stack(a[1]*indicator(Y[i] > Y[1]), i, 3))", False),
    ],
)
def test_only_symmetric_bodies_have_their_copies_counted(body, is_symmetric):
    tree, law = stated(f"E({body}) == 0").show.args[0].args
    assert copies.is_symmetric(tree, law.value) == is_symmetric


def test_an_inner_mean_has_rows_of_its_own():
    parsed = claim("E(sum(W[i]*E(W[i]), i, 13)) == 1/2", random={"W": "law(vector(13))"})
    law = FiniteLaw((eye(13)[:, [0]], eye(13)[:, [5]]), (HALF, HALF))
    assert judge(parsed, Point({}, {"law(W)": law})).status.value == "holds"


def test_a_stored_point_is_read_back():
    parsed, point = stored()
    assert read_point(parsed, point).as_json(parsed) == point


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("H", "formula", "x[0]"),
        ("Q", "curvature", [["1", "2"], ["3", "1"]]),
        ("M", "pieces", []),
        ("K", "ridges", [{}]),
        ("a", "terms", []),
        ("law(X)", "weights", ["1/2", "1/3"]),
        ("law(X)", "weights", ["2", "-1"]),
    ],
)
def test_a_corrupted_point_is_refused(name, key, value):
    parsed, point = stored()
    point[name][key] = value
    with pytest.raises(NotConfirmed):
        read_point(parsed, point)


def test_a_false_condition_is_shown_by_a_chord():
    shown = witness(stated("convex(H) and convex(Q)"), POINT).values
    ends = [
        members.value_at(VALUES["Q"], exact([shown[name]]).T) for name in ("one end", "their midpoint", "other end")
    ]
    assert ends[0] + ends[2] < 2 * ends[1]


def test_the_search_runs_a_recursion_forward():
    let = {"f": "function(d)", "x": "sequence(vector(d))", "L": "positive"}
    assume = ["convex(f)", "smooth(f, L)", "forall(t, T, x[t+1] == x[t] - 3*grad(f, x[t])/L)"]
    assert searched(claim("f(x[T]) <= f(x[0])", let, assume=assume), 20_000).false_at

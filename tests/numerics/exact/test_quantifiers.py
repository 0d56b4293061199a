"""`forall` and `exists` at a point: settled exactly, or marked as unsettled."""

import random

import pytest
import sympy as sp
from building import claim, point

from matchproof.numerics.exact.point import Status, exactly, judge
from matchproof.numerics.exact.scope import Meter

LET = {
    "A": "matrix(2, 2)",
    "v": "vector(2)",
    "u": "vector(2)",
    "x": "real",
    "y": "real",
    "t": "positive",
    "S": "psd(2)",
}


def outcome(show):
    parsed = claim(show, LET)
    values = {"A": [[1, 1], [1, 1]], "v": [0, 4], "u": [1, 1], "x": 2, "y": 0, "t": 5, "S": [[1, 0], [0, 1]]}
    return judge(parsed, point(parsed, **values))


@pytest.mark.parametrize(
    ("show", "status"),
    [
        ("exists(y, 0 <= y <= 1 and x <= y*y)", Status.FAILS),
        ("exists(y, 0 <= y <= 2 and x == y*y)", Status.HOLDS),
        ("exists(y, 0 <= y and y^2 < 2 and y^2 >= x)", Status.FAILS),
        ("exists(y, y^2 == 2 and y^3 == 2*y and y^5 < -5.6)", Status.HOLDS),
        ("exists(y, abs(y - 1000) + max(y, x) < 1000)", Status.FAILS),
        ("exists(y, rank(A - y*eye(2)) < 2 and y != 0 and y != x)", Status.FAILS),
        ("forall(u, norm(A @ u) <= x*norm(u))", Status.HOLDS),
        ("forall(u, norm(A @ u) <= 1.999999*norm(u))", Status.FAILS),
        ("forall(u, norm(A @ u) < x*norm(u))", Status.FAILS),
        ("exists(u, norm(A @ u - v) <= -x*norm(u))", Status.FAILS),
        ("exists(u, norm(A @ u - v) <= sqrt(8))", Status.HOLDS),
        ("exists(u, norm(A @ u - v) < sqrt(8))", Status.FAILS),
        ("exists(t, t^3 + t == -x)", Status.FAILS),
        ("exists(t, t^3 + t == 1/1000)", Status.HOLDS),
        ("forall(t, t^3 + 1/t > 1.754)", Status.HOLDS),
        ("forall(t, t^3 + 1/t > 1.755)", Status.FAILS),
        ("exists(x, forall(y, (y^2 - x)^2 >= x))", Status.HOLDS),
        ("exists(y, y == exp(x))", Status.HOLDS),
        ("exists(u, A @ u == v)", Status.FAILS),
        ("exists(u, (A + 1e-9*eye(2)) @ u == v)", Status.HOLDS),
        ("forall(u, A @ u != v)", Status.HOLDS),
        ("forall(u, norm(A @ u) <= opnorm(A)*norm(u))", Status.HOLDS),
        ("forall(u, norm(A @ u) <= 1.999999*norm(u))", Status.FAILS),
        ("exists(u, norm(A @ u) < -2*norm(u))", Status.FAILS),
        ("exists(S, S == A and norm(S) > 1)", Status.HOLDS),
        # A value at which the body is undefined is no witness, and does no harm.
        ("exists(y, 1/y == 7)", Status.HOLDS),
        ("exists(y, 1/y == 0)", Status.FAILS),
        ("exists(y, log(y) > 0)", Status.HOLDS),
        ("exists(i, 2, 1/v[i] > 0)", Status.HOLDS),
        ("exists(i, 2, 1/v[i] > 1)", Status.FAILS),
        ("exists(u, u[1]/norm(u) == 1)", Status.HOLDS),
        ("exists(y, y/(y - y) == 1)", Status.UNDEFINED),
        ("exists(u, norm(u) == norm(inv(A) @ v))", Status.UNDEFINED),
        ("forall(i, 2, 1/v[i] > 0)", Status.UNDEFINED),
        ("forall(y, 1/(y^2 - 1234)^2 > 0)", Status.UNDEFINED),
    ],
)
def test_a_quantifier_is_settled(show, status):
    assert outcome(show).status is status


@pytest.mark.parametrize(
    "show",
    ["exists(y, exp(y) == x)", "exists(y, exp(y) < 0)", "forall(y, exp(y) > 2*y)", "exists(u, norm(u)^4 < -1)",
     "exists(x, exists(y, x^4 + y^4 < 0))", "exists(y, limit((y*t + 1)/(y*t + 2), t, oo) == 7)",
     "exists(i, 2, exists(y, exp(y) < -v[i]))"],
)  # fmt: skip
def test_what_is_not_settled_says_so(show):
    found = outcome(show)
    assert (found.status, found.is_unsettled) == (Status.UNDECIDED, True)


def test_random_systems_in_one_variable_agree_with_sympy():
    rng, y, answers = random.Random(0), sp.Symbol("y", real=True), set()
    for _ in range(60):
        sides = [sp.Poly([rng.randint(-3, 3) or 1 for _ in range(rng.randint(2, 4))], y) for _ in range(3)]
        relations = [rng.choice(["<", "<=", "==", ">"]) for _ in sides]
        solutions = [sp.Union(*sp.solve_poly_inequality(p, op)) for p, op in zip(sides, relations, strict=True)]
        expected = sp.Intersection(*solutions) != sp.EmptySet
        show = " and ".join(f"{p.as_expr()} {op} 0" for p, op in zip(sides, relations, strict=True))
        assert outcome(f"exists(y, {show})").status is (Status.HOLDS if expected else Status.FAILS), show
        answers.add(expected)
    assert answers == {True, False}


@pytest.mark.parametrize(
    ("show", "holds"),
    [
        ("forall(one, one[0] == 1) and forall(column, column == ones(3))", True),
        ("exists(one, abs(one[0]) > 1)", False),
        ("forall(p, dot(p, v) <= max(v))", True),
        ("forall(p, dot(p, v) < max(v))", False),
        ("exists(p, dot(p, v) < min(v))", False),
        ("forall(p, norm(p)^2 >= 1/3) and forall(P, P @ ones(3) == ones(2))", True),
        ("forall(p, norm(p)^2 > 1/3)", False),
        ("forall(q, q[0]^3 + q[1]^3 >= 1/4 and max(q) <= 1)", True),
        ("exists(q, q[0]^3*q[1] > 27/256)", False),
        ("exists(q, q[0]^2 == 1/2)", True),
    ],
)
def test_a_quantifier_over_laws_is_settled(show, holds):
    laws = {"one": "simplex(1)", "q": "simplex(2)", "p": "simplex(3)", "P": "stochastic(2, 3)"}
    parsed = claim(show, laws | {"column": "stochastic(3, 1)", "v": "vector(3)"})
    found = exactly(point(parsed, v=[1, -2, 5]), Meter(), lambda at: at.holds(parsed.show))
    assert found == holds

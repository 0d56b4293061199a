"""The exact evaluator, against values worked by hand and against SymPy's matrices."""

import sys

import numpy as np
import pytest
import sympy as sp
from building import claim, fraction, matrices, point
from hypothesis import given, settings
from hypothesis import strategies as st

from matchproof.numerics.exact import elimination
from matchproof.numerics.exact.field import Undecided, mapped, multiplied
from matchproof.numerics.exact.point import Status, judge
from matchproof.numerics.exact.rational import RationalField

LET = {"A": "matrix(2, 2)", "v": "vector(2)", "x": "real", "t": "real"}
RANDOM = {"g": "normal(x, 4)", "n": "normal(v, A)", "U": "haar(3, 1)", "Q": "haar(2, 2)"}


def status(show):
    parsed = claim(show, LET, random=RANDOM)
    return judge(parsed, point(parsed, A=[[1, 1], [1, 1]], v=[3, 4], x=2, t=5)).status


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("pinv(A)", "A/4"),
        ("A**3", "4*A"),
        ("(A + eye(2))**-1", "eye(2) - A/3"),
        ("rank(A) + det(A + eye(2))", "4"),
        ("norm(v) + norm(A)", "7"),
        ("sum(v[i]*A[i, i], i, 2) + v[1]", "11"),
        ("trace(diag(v) @ outer(v, v))", "91"),
        ("(-x)**3 + 8**(2/3) + min(x, 1, 3) + abs(-x)", "-1"),
        ("sqrt(x)*sqrt(8)", "4"),
        ("sqrt(3 + 2*sqrt(x))", "1 + sqrt(x)"),
        ("log(6) - log(3)", "log(x)"),
        ("limit((3*t**2 + x)/(t**2 - t), t, oo)", "3"),
        ("limit(inv(eye(2) + t*A), t, oo)", "eye(2) - A/2"),
        ("limit(sqrt(t**2 + x*t) - t, t, oo)", "1"),
        ("limit(t*(exp(x/t) - 1), t, oo)", "2"),
        ("diff(diff(x**4, x), x)", "48"),
        ("diff(x*exp(x), x)", "3*exp(2)"),
        ("diff(limit(x**2*t/(t + x), t, oo), x)", "4"),
        ("E(g**4)", "160"),
        ("E(dot(n, n))", "27"),
        ("E(n[0]*n[1])", "13"),
        ("E(U[0]**4) + E(U[0]**2*U[1]**2)", "1/5 + 1/15"),
        ("E(Q[0, 0]*Q[1, 1]*Q[0, 1]*Q[1, 0])", "-1/8"),
        ("E(det(Q)**2)", "1"),
        ("E(Q[0, 0]**6)", "5/16"),
    ],
)
def test_values(left, right):
    assert status(f"{left} == {right}") is Status.HOLDS
    assert status(f"{left} == (1 + 1e-40)*({right})") is Status.FAILS


@pytest.mark.parametrize(
    "term",
    [
        "trace(inv(A))",
        "0/(x - 2)",
        "log(2 - x)",
        "(-x)**0.5",
        "(x - 2)**-1",
        "limit(t, t, oo)",
        "limit(log(t), t, oo)",
        "limit(0*log(x - t), t, oo)",
        "diff(abs(x - 2), x)",
        "diff(sqrt(x - 2), x)",
        "diff(rank((x - 2)*A), x)",
        "diff(exp(abs(x - 2)), x)",
        "1/(sqrt(x)**2 - 2)",
        "0*sqrt(-x)",
        "norm(v)/norm(0*v)",
    ],
)
def test_undefined(term):
    assert status(f"{term} == 0") is Status.UNDEFINED


@pytest.mark.parametrize(
    ("show", "holds"),
    [
        ("is_psd(A)", True),
        ("is_pd(A)", False),
        ("is_psd(A - eye(2))", False),
        ("is_psd(diag(v) @ A + 9*eye(2))", False),
        ("covers(A, A @ v)", True),
        ("covers(A, v)", False),
        ("forall(v, dot(v, A @ v) == (v[0] + v[1])**2)", True),
        ("forall(v, A @ v == 2*v)", False),
        ("exists(i, 2, v[i] > 3)", True),
        ("forall(v, dot(v, A @ v) >= 0)", True),
        ("forall(v, dot(v, A @ v) > 0)", False),
        ("forall(v, implies(v != 0, dot(v, A @ v) > 0))", False),
        ("forall(v, implies(v != 0, v[0]**2 > 0))", False),
        ("forall(v, implies(v != 0, dot(v, A @ v) + v[0]**2 > 0))", True),
        ("forall(v, implies(v != 0, (v[0] - 1)**2 + v[1]**2 > 0))", False),
        ("exists(v, v != 0 and dot(v, A @ v) <= 0)", True),
        ("exists(v, v != 0 and dot(v, v) <= 0)", False),
        ("forall(v, dot(v, A @ v) > 2*v[0] + 2*v[1] - 1.001)", True),
        ("forall(v, dot(v, A @ v) >= v[0]/1e9 - 1e9)", False),
        ("forall(x, (x - 1000.1)**2 > 0)", False),
        ("exists(x, (x - 1000.1)**2 <= 0)", True),
        ("exists(x, (x - 1000.1)**2 < 0)", False),
        ("-2*norm(A @ v)/sqrt(x) == -14", True),
        ("-2*norm(A @ v)/sqrt(x) == 14", False),
        ("sqrt(x)*norm(A @ v) < 14", False),
        ("(1 - x)*norm(A @ v) < -9.8", True),
    ],
)
def test_conditions(show, holds):
    assert status(show) is (Status.HOLDS if holds else Status.FAILS)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.data(), st.integers(1, 4), st.integers(1, 4), st.sampled_from(["matrix", "symmetric", "psd"]))
def test_elimination_agrees_with_sympy(data, rows, columns, kind):
    drawn = data.draw(matrices(kind, rows, columns if kind == "matrix" else rows))
    field, theirs = RationalField(), sp.Matrix(drawn.tolist())
    ours = mapped(field.number, drawn)
    assert elimination.rank(field, ours) == theirs.rank()
    assert sp.Matrix(mapped(fraction, elimination.pinv(field, ours)).tolist()) == theirs.pinv()
    if theirs.is_square:
        assert fraction(elimination.det(field, ours)) == theirs.det()
        # Symmetric, with no negative eigenvalue: the coefficients of det(xI + M) are all non-negative.
        positive = theirs == theirs.T and all(c >= 0 for c in (-theirs).charpoly().all_coeffs())
        assert elimination.is_positive(field, ours, strictly=False) == positive


def test_a_product_that_is_undecided_half_way_frees_nothing_twice():
    total = object()
    held = [total] * 9

    class Entry:
        def __mul__(self, other):
            if self is last:
                raise Undecided
            return self

        def __add__(self, other):
            return total

    last, before = Entry(), sys.getrefcount(total)
    with pytest.raises(Undecided):
        multiplied(np.array([[Entry(), Entry()], [last, Entry()]]), np.array([[Entry()], [Entry()]]))
    after = sys.getrefcount(held[0])
    assert after == before

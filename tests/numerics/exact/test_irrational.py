"""Irrational values and their limits: a zero, a sign or a limit is certified, or the point is undecided."""

import random

import mpmath
import pytest
import sympy as sp
from building import claim, point

from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.field import Undecided, Undefined
from matchproof.numerics.exact.point import Status, exactly, judge
from matchproof.numerics.exact.scope import Meter

ZEROS = [
    "log(6) - log(2) - log(3)",
    "(1 + exp(x))^2 - 1 - 2*exp(x) - exp(2*x)",
    "sqrt(3 + 2*sqrt(2)) - 1 - sqrt(2)",
    "(2 + sqrt(5))^(1/3) - (sqrt(5) - 2)^(1/3) - 1",
    "1/(1 + exp(x)) + 1/(1 + exp(-x)) - 1",
    "log(1 + exp(x)) - log(1 + exp(-x)) - x",
    "log((1 + exp(x))^2) - 2*log(1 + exp(x))",
    "exp(x/3)^3 - exp(x)",
    "4^sqrt(2) - 2^sqrt(8)",
    "sqrt(exp(2) - 2*exp(1) + 1) - exp(1) + 1",
    "log(sqrt(2) + 1) + log(1/(sqrt(2) + 1))",
]
# Each with its value where c is 0, and where c is just above 0. None is no finite value.
LIMITS = [
    ("limit(max(0, 1 + c*t), t, oo)", "1", None),
    ("limit(t*c, t, oo)", "0", None),
    ("limit(exp(-c*t), t, oo)", "1", "0"),
    ("limit(t^c, t, oo)", "1", None),
    ("limit((c*t^2 + t)/(c*t^2 + 2*t), t, oo)", "1/2", "1"),
    ("limit(log(c*t + 2)/log(t), t, oo)", "0", "1"),
    ("limit(sqrt(c*t^2 + 4)/(c*t + 1), t, oo)", "2", "1/sqrt(c)"),
    ("limit(1/(c*exp(t) + 1), t, oo)", "1", "0"),
    ("diff(abs(c*(x - 3/2)), x)", "0", None),
    ("diff(sqrt(c + (x - 3/2)^2), x)", None, "0"),
]


def status(show, **define):
    parsed = claim(show, {"x": "real"}, define=define)
    return judge(parsed, point(parsed, x="3/2")).status


@pytest.mark.parametrize("zero", ZEROS)
@pytest.mark.parametrize(("term", "at_zero", "beside"), LIMITS)
def test_a_limit_tells_a_hidden_zero_from_a_tiny_number(zero, term, at_zero, beside):
    for c, value in ((zero, at_zero), (f"{zero} + 1e-200", beside)):
        assert status(f"{term} == {value or 0}", c=c) is (Status.HOLDS if value else Status.UNDEFINED)


@pytest.mark.parametrize(("term", "at_zero", "_"), LIMITS)
def test_a_zero_that_cannot_be_shown_is_never_taken_for_anything_else(term, at_zero, _):
    zero = "log(sqrt(3 + 2*sqrt(2))) - log(1 + sqrt(2))"
    assert status(f"{zero} == 0") is Status.UNDECIDED
    assert status(f"{term} == {at_zero or 0}", c=zero) is Status.UNDECIDED


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("(1 + x/t)^t", "exp(x)"),
        ("t*((1 + x/t)^t - exp(x))", "-x^2*exp(x)/2"),
        ("t^(1/t)", "1"),
        ("log(exp(x*t) + exp(t))/t", "x"),
        ("(2^t + 3^t)^(1/t)", "3"),
        ("t^100*exp(-sqrt(t))", "0"),
        ("log(log(t + x))/log(log(t^2))", "1"),
        ("exp(t)*(exp(1/t - exp(-t)) - exp(1/t))", "-1"),
        ("exp(t)*(sqrt(t^2 + 2*t + 1) - t - 1)", "0"),
        ("t^3*(sqrt(t^2 + 1) - t - 1/(2*t))", "-1/8"),
        ("t*(x^(1/t) - 1)", "log(x)"),
        ("t^sqrt(2)/(t^sqrt(2) + t)", "1"),
        ("limit(s*(exp(x/(s*t)) - 1)*t, s, oo)", "x"),
        ("limit(exp(-s/t), s, oo)", "0"),
        ("t*diff(log(1 + exp(x)/t), x)", "exp(x)"),
        ("log(t)/log(log(t))", None),
        ("exp(t)/t^100", None),
        ("log(1 - exp(t))", None),
    ],
)
def test_limits_with_known_values(body, value):
    assert status(f"limit({body}, t, oo) == {value or 0}") is (Status.HOLDS if value else Status.UNDEFINED)
    assert not value or status(f"limit({body}, t, oo) == {value} + 1e-50") is Status.FAILS


def _function(rng, depth):
    if depth == 0:
        return rng.choice(["t", "t", "1/t", "2", "x", "1"])
    a, b = _function(rng, depth - 1), _function(rng, rng.randrange(depth))
    forms = ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "sqrt({})", "log({})", "exp(1/({}))", "exp(-({}))"]
    return rng.choice(forms).format(a, b)


def test_a_random_derivative_agrees_with_differences_in_high_precision():
    rng, compared = random.Random(0), 0
    for _ in range(150):
        text = _function(rng, 4).replace("t)", "x)").replace("(t", "(x").replace(" t", " x")
        parsed = claim(f"diff({text}, x) == 0", {"x": "real", "t": "real"})
        at = point(parsed, x="3/2", t="7/5")
        try:
            found = exactly(at, Meter(), lambda at, node=parsed.show.args[0]: float(ball(at.value(node)[0, 0])))
        except (Undefined, Undecided):
            continue
        with mpmath.workdps(60):
            function = sp.lambdify(sp.symbols("x t"), sp.sympify(text), "mpmath")
            expected = mpmath.diff(function, (mpmath.mpf(3) / 2, mpmath.mpf(7) / 5), (1, 0))
        assert found == pytest.approx(float(expected), rel=1e-9, abs=1e-12), text
        compared += 1
    assert compared >= 75


def test_a_random_limit_agrees_with_sympy():
    rng, t, compared = random.Random(1), sp.Symbol("t", positive=True), 0
    for _ in range(120):
        text = _function(rng, 3)
        parsed = claim(f"limit({text}, t, oo) == 0", {"x": "real"})
        try:
            found = exactly(point(parsed, x="3/2"), Meter(), lambda at, n=parsed.show.args[0]: float(at.value(n)[0, 0]))
        except Undefined as error:
            if "no finite value" not in str(error):
                continue
            found = float("inf")
        expected = sp.limit(sp.sympify(text, {"t": t, "x": sp.Rational(3, 2)}), t, sp.oo)
        assert found == pytest.approx(float(expected) if expected.is_finite else float("inf")), text
        compared += 1
    assert compared >= 90

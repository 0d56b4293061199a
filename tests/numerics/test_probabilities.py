"""Values on the simplex: how they are drawn, moved and recognised, and what z3 and Monte Carlo make of them."""

import random
from fractions import Fraction

import pytest
from building import claim, point, searched

from matchproof.numerics import sampling
from matchproof.numerics.exact.draws import Palette, exact
from matchproof.numerics.exact.point import Point, Status, judge
from matchproof.numerics.exact.probabilities import as_rows, on_grid
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search import lines
from matchproof.numerics.search.assumptions import retyped
from matchproof.numerics.search.simple_points import PointFamily
from matchproof.numerics.solver.queries import ask

LET = {"p": "simplex(n)", "P": "stochastic(m, n)", "Q": "stochastic(n, n)"}
TYPED = claim("sum(P @ p) + trace(Q) > 1/2", LET)
PLAIN = {"p": "vector(n)", "P": "matrix(n, n)", "e": "positive"}
ENTRIES = "forall(i, n, forall(j, n, P[i, j] >= 0))"


def is_typed(at):
    return judge(TYPED, at).met == len(TYPED.conditions)


def drawn(rng, m, n):
    palette, at = Palette(rng.randrange), Point({"m": m, "n": n}, {})
    for variable in TYPED.variables:
        at = at.updated(variable.name, palette.draw(variable.kind, *at.dims(variable)))
    return palette, at


def test_draws_lines_and_deleted_coordinates_stay_on_the_simplex():
    rng, moved = random.Random(0), 0
    for _ in range(40):
        palette, at = drawn(rng, rng.randint(1, 3), rng.randint(1, 3))
        line = lines.random_line(at, palette.pick(TYPED.variables), palette)
        along = [line.at(step) for step in lines.stops(line, [TYPED.show], Meter())]
        smaller = [at.without(TYPED, size, 0) for size, n in at.sizes.items() if n > 1]
        assert all(map(is_typed, [at, *along, *smaller]))
        moved += len(along)
    assert moved > 40


def test_draws_reach_the_hard_cases():
    rng = random.Random(0)
    values = [drawn(rng, 1, 3)[1].values for _ in range(200)]
    assert any(at["p"].max() == 1 for at in values)
    assert any(at["p"].max() == Fraction(1, 3) for at in values)
    assert any(0 < at["p"].min() < Fraction(1, 1000) for at in values)
    assert any((at["Q"].sum(axis=0) == 1).all() and (at["Q"] != at["Q"].T).any() for at in values)


def test_simple_points_at_large_sizes_are_on_the_simplex():
    families = (PointFamily(TYPED, seed, [Fraction(1)], Meter()) for seed in range(12))
    points = [at for family in families for at in family.points(4096)]
    assert len(points) >= 12
    assert all(at.is_sound(TYPED) and is_typed(at) for at in points)


def test_rounding_to_a_grid_keeps_zeros_and_the_total():
    rounded = on_grid("simplex", exact([["1/3"], [0], ["1/3"], ["1/3"]]), 8)
    assert (as_rows("simplex", rounded) * 8).tolist() == [[3, 0, 2, 3]]


@pytest.mark.parametrize(
    ("assume", "kinds"),
    [
        (["forall(i, n, p[i] >= 0)", "sum(p[i], i, n) == 1"], {"simplex"}),
        (["1 == dot(ones(n), p) and 0 < min(p)"], {"simplex"}),
        (["min(p) >= e", "norm(p, 1) == 1"], {"simplex"}),
        ([ENTRIES, "P @ ones(n) == ones(n)"], {"stochastic"}),
        (["forall(i, n, min(P[i]) > 0 and sum(P[i]) == 1)"], {"stochastic"}),
        (["sum(p) == 1"], set()),
        (["sum(p) == 1", "p[0] >= 0"], set()),
        (["min(p) >= 0", "sum(p) == 2"], set()),
        (["min(p) >= 0", "sum(p) <= 1"], set()),
        ([ENTRIES, "P.T @ ones(n) == ones(n)"], set()),
        ([ENTRIES, "sum(P @ ones(n)) == n"], set()),
    ],
)
def test_a_simplex_is_recognised_in_any_words_and_nothing_else_is(assume, kinds):
    found = {variable.kind for variable in retyped(claim("e > 0", PLAIN, assume=assume)).variables}
    assert found - {"vector", "matrix", "positive"} == kinds


def test_a_wrong_guess_of_the_type_gives_no_counterexample():
    # At size 3, where the guess is made, the total is 1.
    parsed = claim("sum(p) == n/3", {"p": "vector(n)"}, assume=["min(p) >= 0", "sum(p) == n/3"])
    assert retyped(parsed).variables[0].kind == "simplex"
    assert searched(parsed, 10_000).false_at is None


@pytest.mark.parametrize(
    ("show", "goal", "status"),
    [
        ("dot(p, p) > 1/2", "false", Status.FAILS),
        ("dot(p, p) <= 1", "false", None),
        ("f(2*p - q) > 0", "undefined", Status.UNDEFINED),
        ("f(2*p - q) >= 1/2", "false", None),
        ("f((p + q)/2) > 0", "undefined", None),
        ("grad(g, p) == 2*p/dot(p, p)^2", "false", Status.FAILS),
        ("grad(g, p) == -2*p/dot(p, p)^2", "false", None),
        ("grad(g, p - q) == grad(g, p - q)", "undefined", Status.UNDEFINED),
    ],
)
def test_z3_reads_types_calls_and_gradients(show, goal, status):
    let = {"p": "simplex(2)", "q": "simplex(2)", "x": "vector(2)"}
    parsed = claim(show, let, define={"f(p)": "dot(p, p)", "g(x)": "1/dot(x, x)"})
    answer = ask(parsed, {}, goal, 100_000, Meter())
    assert answer.impossible == (status is None)
    assert status is None or status in [judge(parsed, at).status for at in answer.candidates]


def test_z3_takes_no_identity_on_the_simplex_for_one_of_polynomials():
    answer = ask(claim("not forall(p, sum(p) == 1)", {"p": "simplex(2)"}), {}, "false", 10_000, Meter())
    assert not answer.impossible


@pytest.mark.parametrize(
    ("show", "agrees"),
    [
        ("E(softmax(z)) == ones(2)/2", [True]),
        ("E(relu(z)) == ones(2)/sqrt(2*pi)", [True]),
        ("E(relu(z)) == ones(2)/2", [False]),
        ("E(opnorm(outer(z, z))) == 2", [True]),
        ("E(grad(f, z + x)) == E(f(z + x)*z)", [True]),
        ("E(grad(f, z + x)) == E(f(z + x)*z)/2", [False]),
        ("E(entropy(softmax(z)/2 + ones(2)/4)) >= log(2)", [False]),
        ("E(entropy(softmax(z)/2)) >= 0", []),
    ],
)
def test_monte_carlo_samples_the_whole_language(show, agrees):
    parsed = claim(show, {"x": "vector(2)"}, random={"z": "normal(0, eye(2))"}, define={"f(x)": "logsumexp(x)"})
    assert [found.agrees for found in sampling.sample(parsed, [point(parsed, x=[1, 0])], 0, 1e-3)] == agrees


@pytest.mark.parametrize("body", ["opnorm(outer(z, z) + eye(2))", "nuclear(diag(z))", "lambda_min(outer(z, z))"])
def test_the_mean_of_a_spectrum_exists_and_is_left_to_monte_carlo(body):
    parsed = claim(f"E({body}) < 0", random={"z": "normal(0, eye(2))"})
    found = judge(parsed, point(parsed))
    assert (found.status, found.is_unsettled) == (Status.UNDECIDED, False)


def test_the_mean_of_a_spectrum_that_grows_too_fast_is_not_taken_to_exist():
    parsed = claim("E(exp(opnorm(outer(z, z)))) > 0", random={"z": "normal(0, eye(2))"})
    assert judge(parsed, point(parsed)).is_unsettled


def test_every_chain_is_seen_to_have_a_stationary_law():
    parsed, rng = claim("exists(p, Q.T @ p == p)", LET), random.Random(0)
    assert {judge(parsed, drawn(rng, 1, rng.randint(3, 4))[1]).status for _ in range(20)} == {Status.HOLDS}

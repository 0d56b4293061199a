"""The encoding for z3 means what the exact evaluator means, and its models count only when confirmed."""

import random
from collections import Counter

import pytest
from building import claim
from comparisons import satisfies
from random_claims import LET, RANDOM, condition

from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.point import Status, judge
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.numerics.search.points import Sampler
from matchproof.numerics.solver.encoding import cases
from matchproof.numerics.solver.queries import ask
from matchproof.theory.language.spelling import ExpressionError


def test_a_point_satisfies_the_encoding_exactly_when_it_meets_the_goal():
    rng, compared = random.Random(0), Counter()
    for _ in range(80):
        show = rng.choice(["{}", "not ({})", "implies({}, {})", "({}) or ({})"]).format(
            *[condition(rng, 1) for _ in "ab"]
        )
        try:
            parsed = claim(show, LET, random=RANDOM)
            sampler = Sampler(parsed)
            palette = sampler.palette(rng.randrange)
            palette.mood = "tiny"
            point = sampler.draw(palette, 2, Meter())
            encoded = {goal: list(cases(parsed, point.sizes, goal, Meter())) for goal in ("false", "undefined")}
        except (ExpressionError, Undecided):
            continue
        if (status := judge(parsed, point).status) is not Status.UNDECIDED:
            assert satisfies(point, encoded["false"]) == (status is Status.FAILS), (show, point)
            assert satisfies(point, encoded["undefined"]) == (status is Status.UNDEFINED), (show, point)
            compared[status] += 1
    assert min(compared[status] for status in (Status.HOLDS, Status.FAILS, Status.UNDEFINED)) >= 3, compared


def solved(show, let, **more):
    search = CounterexampleSearch(claim(show, let, **more), 0)
    list(search.solve(60_000))
    return search.findings


def test_division_by_zero_is_not_a_model():
    parsed = claim("u != 0", {"u": "real"}, assume=["1/u == 7"])
    assert ask(parsed, {}, "false", 10_000, Meter()).impossible
    assert ask(parsed, {}, "undefined", 10_000, Meter()).candidates[0].values["u"][0, 0] == 0


def test_sizes_are_decided_up_to_the_least_counterexample():
    found = solved("pinv(A @ B) == pinv(B) @ pinv(A)", {"A": "matrix(1, n)", "B": "matrix(n, 1)"})
    assert found.decided == [{"n": 1}]
    assert found.false_at.sizes == {"n": 2}


def test_an_algebraic_model_is_confirmed_in_radicals():
    found = solved("x + y > 0", {"x": "real", "y": "real"}, assume=["x**2 == 2", "y**2 == 3"])
    assert str(found.false_at.values["y"][0, 0]) == "-sqrt(3)"


def test_the_solver_supplies_an_admissible_point_even_where_the_statement_has_no_encoding():
    found = solved("exp(x) > y", {"x": "real", "y": "real"}, assume=["x*y == 391", "x**2 + y**2 == 818", "x > y > 0"])
    assert found.admissible[0].values["x"][0, 0] == 23
    assert not found.decided


@pytest.mark.parametrize("show", ["exp(x) > 0", "forall(x, x**2 >= 0)", "diff(abs(x), x) < 2", "2**x > 0"])
def test_what_has_no_encoding_is_not_decided(show):
    answer = ask(claim(show, {"x": "real"}), {}, "false", 10_000, Meter())
    assert not answer.impossible
    assert answer.reason.startswith("cannot encode")

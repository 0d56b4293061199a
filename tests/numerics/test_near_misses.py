"""False and undefined claims on spectra, softmax, blocks and gradients are caught with the default work."""

import pytest
from building import claim
from places import CLAIMS

from matchproof.checking.replay.points import read_point
from matchproof.numerics.exact.point import Status, judge
from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load

NEAR_MISSES = {found.id: found for found in load(CLAIMS / "near_misses.toml", parse_claim)[0]}
STATUS = {"refuted": Status.FAILS, "ill-posed": Status.UNDEFINED}


def caught(parsed, status=Status.FAILS):
    """The search, and the first point with this status. Small and large sizes take turns, to spare the slower."""
    search = CounterexampleSearch(parsed, 0)
    for work in (2_000, 6_000, 20_000, 70_000, 260_000):
        for method, budget in ((search.run, work), (search.enlarge, min(work, 70_000))):
            method(budget)
            if point := search.findings.false_at if status is Status.FAILS else search.findings.undefined_at:
                return search, point
    raise AssertionError("no point was found")


def shrunk(name):
    search, point = caught(NEAR_MISSES[name])
    return search.shrunk(point).as_json(NEAR_MISSES[name])


def test_there_are_many():
    assert len(NEAR_MISSES) > 200


@pytest.mark.parametrize("name", NEAR_MISSES)
@pytest.mark.slow
def test_a_near_miss_is_caught_at_a_point_that_can_be_read_back(name):
    parsed = NEAR_MISSES[name]
    status = STATUS[parsed.table["expect"]]
    search, point = caught(parsed, status)
    assert judge(parsed, read_point(parsed, point.as_json(parsed))).status is status
    assert bool(search.findings.false_at) == (status is Status.FAILS)


@pytest.mark.parametrize("name", ["pinsker-barely", "pinsker-by-hand", "markov-l1-side"])
def test_probabilities_are_shrunk_to_two_outcomes_and_short_fractions(name):
    found = shrunk(name)
    assert found["n"] == 2
    assert len(str(found)) < 70


@pytest.mark.parametrize(
    ("name", "least"),
    # e⁹ = 8103.08; the descent at a large size finds (−1, 1, …, 1); a stacked vector is written out.
    [("entropy-by-hand-bounded", 8104), ("softmax-floor", 10), ("stacked-large", 26)],
)
def test_a_failure_at_a_large_size_is_followed_down_to_the_least(name, least):
    assert max(size for size in shrunk(name).values() if isinstance(size, int)) == least


def test_a_variable_that_an_assumption_defines_may_be_irrational():
    assert shrunk("defined-entropy") == {"n": 2, "p": ["1/2", "1/2"], "H": "log(2)"}


@pytest.mark.parametrize(
    "assumption",
    ["opnorm(A) == 1", "lambda_min(A) >= 5", "nuclear(A - B) <= 0.01", "kl(p, q) == 0", "p == softmax(x)",
     "P.T @ p == p", "P.T @ ones(3) == ones(3)", "diag(p) @ P == P.T @ diag(p)", "grad(f, x) == p"],
)  # fmt: skip
def test_assumptions_are_met_at_points_that_are_not_trivial(assumption):
    let = {"A": "symmetric(3)", "B": "symmetric(3)", "x": "vector(3)"}
    let |= {"p": "simplex(3)", "q": "simplex(3)", "P": "stochastic(3, 3)"}
    show = "A[0, 1]*P[0, 1]*P[1, 2]*(p[0] - p[1])*min(p) == 0"
    parsed = claim(show, let, define={"f(x)": "logsumexp(x)"}, assume=["min(q) > 0", assumption])
    assert judge(parsed, caught(parsed)[1]).status is Status.FAILS

"""The search for finite laws, and the bounds on all tails that its points must meet."""

from fractions import Fraction

import pytest
from building import claim, searched
from places import CLAIMS

from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.point import Point, judge
from matchproof.numerics.exact.values import FiniteLaw
from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load

EVERY = {found.id: found for found in load(CLAIMS / "worst_laws.toml", parse_claim)[0]}
FALSE = [name for name, found in EVERY.items() if found.table["expect"] == "refuted"]
TAILS = [found for found in load(CLAIMS / "tails.toml", parse_claim)[0] if found.table.get("expect") == "refuted"]


@pytest.mark.parametrize("false", [*map(EVERY.get, FALSE), *TAILS], ids=lambda found: found.id)
def test_a_false_bound_is_refuted(false):
    assert searched(false, 260_000).false_at


@pytest.mark.parametrize("name", [name for name in EVERY if name not in FALSE])
def test_a_true_claim_has_an_admissible_law(name):
    search = CounterexampleSearch(EVERY[name], 0)
    for work in range(5_000, 100_000, 5_000):
        search.run(work * (not search.findings.admissible))
    assert search.findings.admissible
    assert not (search.findings.false_at or search.findings.undefined_at)


def test_the_worst_law_is_plain():
    search = CounterexampleSearch(EVERY["cantelli-plus-two"], 0)
    search.run(100_000)
    found = search.shrunk(search.findings.false_at).values["law(X)"]
    assert sorted(found.weights) == [Fraction(1, 26), Fraction(25, 26)]


@pytest.mark.parametrize(
    ("atoms", "show", "status"),
    [
        ((-1, 1), "forall(t, prob(abs(X) >= t) <= 2*exp(-t^2/2))", "holds"),
        # At t = 1 this needs the factor to be at least exp(1/2) = 1.6487.
        ((-1, 1), "forall(t, prob(abs(X) >= t) <= 1.65*exp(-t^2/2))", "holds"),
        ((-1, 1), "forall(t, prob(abs(X) >= t) <= 1.648*exp(-t^2/2))", "fails"),
        ((0, 0), "forall(s, prob(X >= s) <= exp(-s^2))", "fails"),
        ((0, 0), "forall(s, implies(s >= 0, prob(X >= s) <= exp(-s^2)))", "holds"),
        ((0, 0), "forall(s, implies(s >= 0, prob(X >= s) < exp(-s^2)))", "fails"),
        ((-1, 0), "forall(t, implies(t < 1, prob(X > sqrt(log(1/t))) <= t))", "holds"),
        ((-1, 0), "forall(t, prob(X > sqrt(log(1/t))) <= t)", "undefined"),
        ((-1, 0), "forall(t, prob(X > sqrt(t) + t) <= min(1, exp(-t)))", "holds"),
        ((0, 0), "forall(t, implies(t < 1, E(exp(t*X)) <= exp(t^2/(1 - t))))", "holds"),
        ((0, 0), "forall(t, E(exp(t*X)) <= exp(t^2/(1 - t)^2))", "undefined"),
        ((-2, 0), "forall(t, E(exp(t*X)) <= exp(t^2/8))", "holds"),
        # The mean is cosh(t), and log cosh(1) = 0.434.
        ((-1, 1), "forall(t, implies(t <= 1, E(exp(t*X)) >= exp(0.4*t^2)))", "holds"),
        ((-1, 1), "forall(t, implies(t <= 1, E(exp(t*X)) >= exp(0.45*t^2)))", "fails"),
        ((0, 0), "forall(t, forall(s, E(exp(s*t*X)) <= exp(s^2*t^2)))", "holds"),
        ((0, 0), "forall(t, forall(s, E(exp(s*t*X)) <= exp(s*t^2)))", "fails"),
    ],
)
def test_a_bound_for_all_values_is_settled(atoms, show, status):
    stated = claim(show, {"t": "positive", "s": "real"}, random={"X": "law(real)"})
    law = FiniteLaw.of([exact([[x]]) for x in atoms], [Fraction(1)] * 2)
    assert judge(stated, Point({}, {"law(X)": law, "t": exact([[1]]), "s": exact([[1]])})).status.value == status

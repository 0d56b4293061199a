"""The search over the reals: its reach, its enclosures, and its cuts of the orthant."""

import json
import math
from fractions import Fraction

import pytest
from building import searched
from notation import m
from places import CLAIMS

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.terms import scalar
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.proof import prove
from matchproof.theory.search.reals import enclosures, quotients
from matchproof.theory.search.reals.enclosures import Enclosure, Floor
from matchproof.theory.search.reals.scope import Goal
from matchproof.theory.search.reals.search import Search

EVERY, PROBLEMS = load(CLAIMS / "scalars.toml", parse_claim)


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def knowing(goal, *assumptions):
    return Search.of(Fuel(20_000), [rules.assume(m(each)) for each in assumptions], m(goal))


def test_every_claim_on_scalars_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_claim_on_scalars_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_claim_on_scalars_has_a_counterexample_and_no_proof(each):
    assert searched(each, 60_000).false_at is not None
    with pytest.raises(NoProof):
        prove(each, fuel=3_000)


@pytest.mark.parametrize(
    ("term", "value"),
    [
        ("exp(1)", math.e),
        ("exp(-40)", math.exp(-40)),
        ("log(1/3)", -math.log(3)),
        ("log(1000003)", math.log(1000003)),
        ("2**(1/3) - sqrt(pi)", 2 ** (1 / 3) - math.sqrt(math.pi)),
        ("log(1/2)*log(3)/(1 + exp(pi))", -math.log(2) * math.log(3) / (1 + math.exp(math.pi))),
    ],
)
def test_the_kernel_proves_both_ends_of_a_narrow_enclosure(term, value):
    found = enclosures.enclose(m(term), {}, 5, Fuel(10_000))
    assert found.low.value < value < -found.high.value < found.low.value + abs(value) / 1000
    for floor, side in ((found.low, 1), (found.high, -1)):
        assert floor.theorem.poly == m(term) * side - scalar(floor.value)
        assert not floor.theorem.hypotheses


def test_an_enclosure_holds_on_an_interval_around_zero():
    bounds = [Floor.of(rules.assume(m(each))) for each in ("x >= -1", "x <= 2")]
    found = enclosures.enclose(m("x*x*x"), {m("x").atoms[0]: Enclosure(*bounds)}, 2, Fuel(1_000))
    assert found.low.value <= -1 and -found.high.value >= 8
    assert found.low.theorem.poly == m("x*x*x") - scalar(found.low.value)


@pytest.mark.parametrize("term", ["log(0)", "1/(exp(1) - exp(1/2)**2)", "exp(10**6)", "x"])
def test_a_term_that_may_be_undefined_or_huge_has_no_enclosure(term):
    assert enclosures.enclose(m(term), {}, 5, Fuel(10_000)) is None


@pytest.mark.parametrize(
    ("term", "needed"),
    [
        ("log(x*y) - log(x) - log(y)", ["x > 0", "y > 0"]),
        ("sqrt(x*y) - sqrt(x)*sqrt(y)", ["x >= 0", "y >= 0"]),
        ("exp(log(x)/3)**3 - x", ["x > 0"]),
        ("(x**2 - 1)/(x - 1) - x - 1", ["x != 1"]),
    ],
)
def test_a_function_is_split_only_where_its_law_holds(term, needed):
    assert quotients.vanishes(knowing(term, *needed), m(term)).conclusion is f.zero(m(term))
    assert quotients.vanishes(knowing(term), m(term)) is None


@pytest.mark.parametrize(("constant", "holds"), [(Fraction(3125, 108), True), (Fraction(3126, 108), False)])
def test_a_zero_inside_the_orthant_is_met_exactly(constant, holds):
    goal = m("(x + y)**5") - m("x**2*y**3") * constant
    found = knowing("x", "x >= 0", "y >= 0").prove(Goal(goal, False, 1))
    assert (found is not None and found.poly == goal) == holds

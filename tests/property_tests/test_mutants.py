"""The paper's true claims, slightly changed. A false mutant must be caught, and must not be proved.

The main theorems meet all of their mutants. Every other claim meets one, which shows that it could have failed.
"""

import re

import pytest
from building import is_provable, paper_claims
from claim_mutants import mutants
from cross_examination import is_proved_blindly

from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.papers.matching import statements
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

# Changes that leave a statement true although the prover cannot show it, each with the reason.
STILL_TRUE = {
    r"^(model\S*limit|a1|g|b1).* sign: .*(eye\(d\)|1) - 2\*lam": "for large λ the sign changes no limit",
    r"^a1-necessity-diagonal exponent: s\*v\*\*3": "v³ vanishes exactly when v² does",
    r"^(a2-water|b2-quad).* (exponent: .*x_i\*\*3|constant: 1 \+ 3\*lam\*mu_i)": "it lowers the optimum's drift",
    r"^b2-quadratic-cost sign: sum\(\S+, i, r\) \+ sum": "it raises the left side",
    r"^a2-cube-root-limit relation: .*( < mu_i|/Z < r)": "neither bound is attained",
    r"^a2-cube-root-limit constant: max": "it shrinks μ and c alike",
}
# A failed proof of these takes seconds, so the prover sees one false mutant of each kind, not all.
SLOW = ("a2-water-filling", "b2-quadratic-cost")

MAIN = """c-mean c-deviation c-energy a1-sufficiency a1-necessity-diagonal a1-corrected a1-every-regressor a1-rate
a2-diagonal-drift a2-water-filling a2-cube-root-limit proportional-corrected b1-floor b2-quadratic-cost g-necessity
g-repaired-step a2-slope-derived a2-kkt a2-kkt-limit b2-hessian-derived"""
STATED = {found.id: found.table["expect"] for found in statements.stated()}
THEOREMS = [*MAIN.split(), *(name for name in paper_claims() if name not in STATED)]
# No point can show that nothing exists, so this one has a test of its own.
EXISTENCE = "a2-level-exists"
OTHERS = [
    name
    for name, expect in STATED.items()
    if expect in ("proved", "conditional") and name not in (*THEOREMS, EXISTENCE)
]


def is_caught(mutant, work):
    """Stops at an undefined point too, where the search itself would go on to look for a false one."""
    search = CounterexampleSearch(mutant, 0)
    for budget in range(5_000, work + 1, 5_000):
        search.run(budget)
        if search.findings.false_at or search.findings.undefined_at:
            return True
    return False


@pytest.mark.parametrize("name", THEOREMS)
@pytest.mark.slow
def test_false_mutants_are_caught_and_none_is_proved(name):
    offered = set()
    for description, mutant in mutants(paper_claims()[name]):
        if any(re.search(pattern, f"{name} {description}") for pattern in STILL_TRUE):
            assert not is_caught(mutant, 60_000), description
        elif is_caught(mutant, 250_000) or not is_provable(mutant):
            assert is_caught(mutant, 8_000_000), description
            kind = description.partition(":")[0]
            assert (name in SLOW and kind in offered) or not is_proved_blindly(mutant, 2_000), description
            offered.add(kind)
    assert offered


def first_false_mutant(name):
    """The mutants take turns, so that a true one cannot use up the work."""
    hunts = [CounterexampleSearch(mutant, 0) for _, mutant in mutants(paper_claims()[name])]
    for budget in (100, 1_000, 5_000, 25_000):
        for search in reversed(hunts):
            search.run(budget)
            if search.findings.false_at:
                return search.claim
    return None


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.slow
def test_some_mutant_is_false_and_is_not_proved(name):
    mutant = first_false_mutant(name)
    assert mutant is not None
    assert not is_proved_blindly(mutant, 1_000)


def test_no_water_level_is_proved_to_exist_without_energy():
    mutant = dict(mutants(paper_claims()[EXISTENCE]))["dropped: sum(a[i], i, r) > 0"]
    with pytest.raises(NoProof):
        prove(mutant, [0], fuel=5_000)

"""The prover on a fixed number of steps of a first-order method, and the numbers that it chooses for a template."""

import json
from fractions import Fraction

import pytest
from building import claim
from places import CLAIMS

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.analysis.functions.classes import points_in_sight
from matchproof.theory.search.analysis.proof import AnalysisProof
from matchproof.theory.search.analysis.rates import solver, steps
from matchproof.theory.search.analysis.rates.templates import Template, fit
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import FUEL, prove

EVERY, PROBLEMS = load(CLAIMS / "rates.toml", parse_claim)
LET = {"f": "function(d)", "x": "sequence(vector(d))", "z": "vector(d)", "L": "positive"}
LET |= dict.fromkeys("abcs", "real")
DESCENT = ["convex(f)", "smooth(f, L)", "grad(f, z) == 0", "forall(t, 2, x[t+1] == x[t] - grad(f, x[t])/L)", "s >= 0"]


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def test_every_claim_on_rates_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_claim_on_rates_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_claim_on_rates_has_no_proof(each):
    with pytest.raises(NoProof):
        prove(each, fuel=2_000)


def fitted(show, names, least):
    """The numbers for these names, which must make each part of the statement provable; or None."""
    stated = claim(show, LET, assume=DESCENT)
    proof = AnalysisProof(stated, FUEL)
    setting, whole = proof.context, proof.meaning(stated.show)
    setting.fuel.left = FUEL
    goals, unknowns = whole.args if whole.op == "and" else [whole], {n: proof.meaning.values[n].atoms[0] for n in names}
    premises = steps.premises(setting, points_in_sight(setting, whole))
    found = fit([Template(setting, p.args[0], premises) for p in goals], [*unknowns.values()], least=unknowns[least])
    for goal in goals if found else ():
        assert solver.prove(setting, f.substitute(goal, {x: x.poly**0 * c for x, c in found.items()}), premises)
    return found and [found[x] for x in unknowns.values()]


def test_the_least_constant_is_the_tight_rate():
    assert fitted("f(x[2]) - f(z) <= c*L*norm(x[0] - z)^2", "c", least="c") == [Fraction(1, 10)]


def test_a_potential_that_is_linear_in_time_is_found():
    after, before = (f"(a*(s + {k}) + b)*(f(x[{k}]) - f(z)) + c*L*norm(x[{k}] - z)^2" for k in (1, 0))
    assert fitted(f"{after} <= {before} and a >= 1 and b >= 0", "abc", least="c")[::2] == [1, 0.5]


def test_a_template_that_no_number_fits_has_none():
    assert fitted("norm(x[2] - z)^2 <= c*(f(x[0]) - f(z))/L", "c", least="c") is None

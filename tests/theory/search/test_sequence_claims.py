"""The prover on recursions, series, products and powers, and the interface for induction."""

import json

import pytest
from places import CLAIMS

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.lambdas import applied
from matchproof.theory.kernel.terms import Refusal, size
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.library import induction
from matchproof.theory.library.induction import ONE, ZERO
from matchproof.theory.search.analysis.proof import AnalysisProof
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

EVERY, PROBLEMS = load(CLAIMS / "sequences.toml", parse_claim)
T = size("T")


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def test_every_claim_on_sequences_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_claim_on_sequences_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_claim_on_sequences_has_no_proof(each):
    with pytest.raises(NoProof):
        prove(each, fuel=1_500)


@pytest.fixture
def falling():
    """The steps of a sequence that falls by at least 1 each time, and its terms."""
    table = {"let": {"a": "sequence(real)"}, "assume": ["forall(t, T, a[t+1] <= a[t] - 1)"], "show": "a[T] <= a[0]"}
    proof = AnalysisProof(parse_claim("falling", table), 10_000)
    return Steps(proof.context, T), lambda position: applied(proof.meaning.values["a"], position)


def test_an_invariant_is_concluded_at_the_count(falling):
    steps, a = falling
    found = steps.prove(f.psd(a(ZERO) - a(steps.k.poly) - steps.k.poly), Effort.ROUTINE)
    assert found.conclusion is f.psd(a(ZERO) - a(T) - T)
    assert not any(steps.k in hypothesis.free for hypothesis in found.hypotheses)


def test_an_invariant_needs_its_base(falling):
    steps, a = falling
    assert steps.step(invariant := f.psd(-a(steps.k.poly)), Effort.ROUTINE)
    assert steps.prove(invariant, Effort.ROUTINE) is None


def test_a_potential_telescopes(falling):
    steps, a = falling
    (recursion,) = steps.facts
    assert steps.telescoped(-a(steps.k.poly) - steps.so_far(ONE), recursion).conclusion is f.psd(a(ZERO) - a(T) - T)


def test_a_rate_is_multiplied_up(falling):
    steps, a = falling
    k, rate = steps.k, steps.inner.prove(f.pd(ONE))
    found = induction.contracted(k, -a(k.poly), rate, steps.inner.prove(f.psd(a(k.poly) - a(k.poly + ONE))), T)
    assert found.conclusion is f.psd(induction.product(k, ONE, T) * a(ZERO) - a(T))


def test_steps_are_not_summed_past_their_guard(falling):
    steps, _ = falling
    with pytest.raises(Refusal):
        induction.summed(steps.k, steps.facts[0], T + ONE)

"""The prover on classes of functions, and on lemmas whose variables are functions, sequences and laws."""

import json

import pytest
from places import CLAIMS

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.functions import squared_norm
from matchproof.theory.kernel.lambdas import applied, function
from matchproof.theory.kernel.rules import Established
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.language.uses import with_lemmas
from matchproof.theory.library import convexity
from matchproof.theory.library.generic import proves_once
from matchproof.theory.library.record import instance, needs
from matchproof.theory.search.analysis import uses
from matchproof.theory.search.analysis.proof import AnalysisProof
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import FUEL, prove

EVERY, PROBLEMS = load(CLAIMS / "function_classes.toml", parse_claim)
DECREASE = {
    "let": {"f": "function(d)", "x": "vector(d)", "L": "positive"},
    "assume": ["smooth(f, L)"],
    "show": "f(x - grad(f, x)/L) <= f(x) - norm(grad(f, x))^2/(2*L)",
}
DECAY = {
    "let": {"a": "sequence(real)", "rho": "positive"},
    "assume": ["forall(t, T, a[t+1] <= rho*a[t])"],
    "show": "a[T] <= rho**T*a[0]",
}
SIGN = {"random": {"X": "law(real)"}, "assume": ["prob(X >= 0) == 1"], "show": "E(X) >= 0"}
LET = {"h": "function(m)", "w": "sequence(vector(m))", "u": "vector(m)", "M": "positive"}


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def test_every_claim_on_function_classes_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_claim_on_function_classes_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_claim_on_function_classes_has_no_proof(each):
    with pytest.raises(NoProof):
        prove(each, fuel=3_000)


@pytest.mark.parametrize(
    ("lemma", "assumed", "show", "follows"),
    [
        (
            DECREASE,
            "smooth(h, M)",
            "forall(t, T, h(w[t] - grad(h, w[t])/M) <= h(w[t]) - norm(grad(h, w[t]))^2/(2*M))",
            True,
        ),
        (DECREASE, "convex(h)", "h(u - grad(h, u)/M) <= h(u) - norm(grad(h, u))^2/(2*M)", False),
        (DECAY, "forall(k, K, norm(w[k+1]) <= M*norm(w[k]))", "norm(w[K]) <= M**K*norm(w[0])", True),
        (SIGN, "M > 0", "E(norm(U)^2) >= 0", True),
        (SIGN, "M > 0", "E(dot(U, u)) >= 0", False),
    ],
)
def test_a_claim_is_used_at_other_functions_sequences_and_laws(lemma, assumed, show, follows):
    table = {"let": LET, "random": {"U": "law(vector(m))"}, "assume": [assumed], "use": ["lemma"], "show": show}
    claim = parse_claim("user", with_lemmas("user", table, {"lemma": lemma}))
    established = Established(claim.lemmas[0], prove(claim.lemmas[0]))
    proof = AnalysisProof(claim, FUEL, powers=established.powers)
    proof.context.fuel.left = FUEL // 4
    uses.learn(proof.context, [established], (claim.show, *claim.assumptions), proof.meaning)
    assert (proof.meaning(claim.show) in proof.context.known) is follows


def test_a_lemma_that_is_derived_once_takes_a_function_with_a_formula():
    table = {key: convexity.above_the_tangent.table[key] for key in ("let", "assume", "show")}
    lemma = proves_once(**table)(convexity.above_the_tangent.derive)
    claim = parse_claim("user", {"let": LET, "assume": ["convex(h)", "differentiable(h)"], "show": "h(u) <= h(u) + M"})
    proof = AnalysisProof(claim, FUEL)
    h, u, modulus = (proof.meaning.values[name] for name in "huM")
    values = [function(u.atoms[0], applied(h, u) + modulus * squared_norm(u)), modulus, u * 0, u]
    premises = [proof.attempt(p, "a premise") for p in needs(lemma.claim, instance(lemma.claim, values))]
    assert lemma(values, premises).conclusion is instance(lemma.claim, values)(lemma.claim.show)

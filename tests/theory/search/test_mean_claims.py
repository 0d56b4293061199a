"""The prover on means under any law, and on whether they exist."""

import json

import pytest
from building import searched
from places import CLAIMS

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.analysis.proof import AnalysisProof
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import FUEL, prove

EVERY, PROBLEMS = load(CLAIMS / "means.toml", parse_claim)
LET = {"J": "matrix(m, d)", "f": "function(d)", "G": "positive", "c": "real"}
RANDOM = {"X": "law(real)", "Y": "law(real)", "V": "law(vector(d))", "W": "law(vector(2))", "z": "normal(0, 1)"}


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def test_every_claim_on_means_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_claim_on_means_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_claim_on_means_has_no_proof(each):
    with pytest.raises(NoProof):
        prove(each, fuel=6_000)


@pytest.mark.parametrize(
    "each", [c for c in EVERY if c.table["expect"] == "refuted" and c.is_abstract], ids=lambda c: c.id
)
def test_a_false_claim_on_any_law_has_a_counterexample(each):
    assert searched(each, 20_000).false_at is not None


@pytest.mark.parametrize(
    ("assumed", "body", "exists"),
    [
        ("E(abs(X)^3) <= c", "X^2", True),
        ("E(X^2) <= c", "X^3", False),
        ("E((X - c)^2) <= 1", "X", True),
        ("E(c*X) <= 1", "X", False),
        ("E(X) <= E(Y)", "X*Y", True),
        ("E(W[0]) <= E(W[1])", "W[0]*W[1]", False),
        ("E(W[0]^2) <= E(W[1]^2)", "W[0]*W[1]", True),
        ("E(norm(J @ V)^2) <= c", "norm(V)", False),
        ("lipschitz(f, G) and E(norm(V)) <= c", "f(V)", True),
        ("smooth(f, G) and E(norm(V)) <= c", "f(V)", False),
        ("prob(1 <= X <= c) == 1", "exp(X)/X + log(X)", True),
        ("prob(X > 0) == 1", "1/X", False),
        ("c > 0", "abs(z)*sigmoid(X)", True),
    ],
)
def test_a_mean_in_a_step_exists_only_if_that_follows(assumed, body, exists):
    table = {"let": LET, "random": RANDOM, "assume": [assumed], "steps": [f"E({body}) == E({body})"], "show": "G > 0"}
    claim = parse_claim("exists", table)
    proof = AnalysisProof(claim, FUEL)
    proof.context.fuel.left = FUEL
    assert bool(proof.context.prove(proof.meaning.defined(claim.steps[0]))) is exists

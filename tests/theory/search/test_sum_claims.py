"""The prover on sums, maxima, norms of vectors, softmax, entropy and Markov chains."""

import json

import pytest
from building import searched
from places import CLAIMS

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

EVERY, PROBLEMS = load(CLAIMS / "sums.toml", parse_claim)


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def test_every_claim_on_sums_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_claim_on_sums_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_claim_on_sums_has_a_counterexample_and_no_proof(each):
    assert searched(each, 20_000).false_at is not None
    with pytest.raises(NoProof):
        prove(each, fuel=1_500)

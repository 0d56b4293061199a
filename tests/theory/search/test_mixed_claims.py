"""The prover on claims that mix functions, sequences, laws and norms."""

import json

import pytest
from places import CLAIMS

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

EVERY, PROBLEMS = load(CLAIMS / "mixed.toml", parse_claim)


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def test_every_mixed_claim_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_mixed_claim_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_mixed_claim_has_no_proof(each):
    with pytest.raises(NoProof):
        prove(each, fuel=4_000)

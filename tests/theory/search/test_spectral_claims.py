"""Claims on spectra: the kernel replays a proof of each true one, and each false neighbour has a counterexample."""

import json

import pytest
from building import searched
from places import CLAIMS

from matchproof.theory.kernel import certificate
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import FUEL, prove

SPECTRA, PROBLEMS = load(CLAIMS / "spectra.toml", parse_claim)


def each(verdict):
    claims = [claim for claim in SPECTRA if claim.table["expect"] == verdict]
    return pytest.mark.parametrize("claim", claims, ids=lambda claim: claim.id)


def test_the_file_is_read_whole():
    assert not PROBLEMS


@each("proved")
def test_a_true_claim_on_spectra_is_proved(claim):
    assert not certificate.replay(claim, json.loads(json.dumps(prove(claim)))).absurd


@each("refuted")
def test_a_false_neighbour_is_refuted_and_not_proved(claim):
    assert searched(claim, 20_000).false_at is not None
    with pytest.raises(NoProof):
        prove(claim, fuel=FUEL // 15)

"""Certificates that a release wrote must replay in every later one. Never regenerate these files."""

import json

import pytest
from places import STORED

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim

FILES = sorted(STORED.glob("certificates-*.jsonl"))
ENTRIES = [json.loads(line) for path in FILES for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["id"])
def test_a_stored_certificate_still_replays(entry):
    claim = parse_claim(entry["id"], entry["statement"])
    checked = replay(claim, entry["certificate"])
    assert (len(checked.steps), len(checked.given), checked.absurd) == (len(claim.steps), len(claim.given), False)

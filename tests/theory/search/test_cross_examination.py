"""A slice of what benchmarks/fuzz.py runs at length."""

from collections import Counter
from itertools import islice

import pytest
from cross_examination import doubtful_claims, outcome, true_claims


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_claim_is_both_proved_and_refuted(seed):
    counts = Counter()
    for doubtful in islice(doubtful_claims(seed, true_claims()), 30):
        counts[outcome(doubtful, 1500)] += 1
        assert not counts["both"], doubtful.table
    assert counts["proved"] >= 2
    assert counts["refuted"] >= 10

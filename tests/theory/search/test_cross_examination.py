"""A slice of what benchmarks/fuzz.py runs at length."""

import random
from collections import Counter
from itertools import islice

import pytest
from building import claim
from cross_examination import doubtful_claims, outcome, true_claims
from random_analysis import random_fact
from random_identities import random_identity

from matchproof.theory.language.vocabulary import FORMS
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.sugar import SUGAR
from matchproof.theory.tree import ABSTRACT_KINDS, ANALYSIS, BINDERS, TYPES


def test_random_claims_use_every_operator_abbreviation_and_type():
    # A unit vector is written as its index, so it has no node of its own.
    rng, missing = (
        random.Random(0),
        {*OPERATORS, *SUGAR, *FORMS, *BINDERS, *TYPES, *ANALYSIS, *ABSTRACT_KINDS, "call", "provided", "row"}
        - {"unit", "cov"}
        | {"Cov", "Var"},
    )
    for k in range(6000):
        if found := missing and (random_identity, random_fact)[k % 2](rng):
            missing -= {node.op for node in found.nodes} | {variable.kind for variable in found.variables}
            missing -= {node.written.op for node in found.whole.walk(as_written=True)}
    assert missing == set()


def test_the_spectrum_of_a_matrix_that_cancels_is_no_trouble():
    assert outcome(claim("is_pd(lambda_max(A - A)*eye(d))", {"A": "matrix(d, d)"}), 2000) == "refuted"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_claim_is_both_proved_and_refuted(seed):
    counts = Counter()
    for doubtful in islice(doubtful_claims(seed, true_claims()), 24):
        counts[outcome(doubtful, 1500)] += 1
        assert not counts["both"], doubtful.table
    assert counts["proved"] >= 4
    assert counts["refuted"] >= 4

"""Each rule and fact, on exact matrices: where the hypotheses of a step hold, so does its conclusion."""

from collections import Counter
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from building import searched
from random_foundations import Foundations
from random_steps import Steps, instance_of_fact
from term_values import judged, name_of, random_point

from matchproof.numerics.exact.draws import Palette, exact, eye
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.point import Point, Status
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.terms import Poly, Refusal, variable

# The exact evaluator cannot confirm an assumption about all vectors, so these get witnesses.
UNIVERSAL = [
    name
    for name, fact in rules.facts().items()
    if any(node.op == "forall" and node.value.kind != "index" for node in fact.nodes)
]


def confirmed(rule, steps, draw, count, points=4):
    """How many random steps were accepted and met a point at which their hypotheses hold."""
    met = 0
    for _ in range(count):
        try:
            theorem = rules.RULES[rule](*draw())
        except Refusal:
            continue
        witnesses = [value for value in theorem.arguments if isinstance(value, Poly)] * (rule == "instantiate")
        free = frozenset().union(*(part.free for part in (theorem.conclusion, *theorem.hypotheses, *witnesses)))
        truths = set()
        for point in (random_point(steps, free) for _ in range(points)):
            with suppress(Undecided):
                truths.add(judged(theorem, point, witnesses))
            assert False not in truths, f"{set(theorem.hypotheses)} do not give {theorem.conclusion} at {point}"
        met += True in truths
    return met


# The others are judged in test_foundations.py.
@pytest.mark.parametrize("rule", [rule for rule in rules.RULES if rule not in vars(Foundations)])
def test_a_rule_keeps_the_truth(rule):
    steps = Steps(0)
    assert rule in vars(Steps), "every rule needs a method of Steps or of Foundations"
    count = {"root": 30, "continuity": 500, "tends": 600, "mean_value": 400}.get(rule, 200)
    assert confirmed(rule, steps, getattr(steps, rule), count) >= count / 20


@pytest.mark.parametrize("name", sorted(rules.facts().keys() - UNIVERSAL))
def test_a_fact_is_true_and_defined(name):
    found = searched(fact := rules.facts()[name], 20_000)
    assert (found.false_at, found.undefined_at) == (None, None)
    assert found.counts[Status.HOLDS] >= (3 if fact.variables or fact.sizes else 1)


@pytest.mark.parametrize("name", sorted(rules.facts().keys() - UNIVERSAL))
def test_a_fact_holds_of_any_terms_and_at_size_one(name):
    steps = Steps(0)
    assert confirmed("fact", steps, lambda: steps.fact(name), 25)


def spectral_point(steps, variables, n):
    """Each matrix is Q L D Qᵀ, where Q is orthogonal, D diagonal, and L mostly the identity.

    The columns of Q then span the kernel and, if the matrix is symmetric, are its eigenvectors. So if a condition on
    kernels, forms or common eigenvectors fails at all, it fails at one of the witnesses.
    """
    palette, values, witnesses = Palette(steps.randrange), {}, []
    for x in variables:
        basis = steps.mostly(palette.basis(n), palette.orthogonal(n))
        spectrum = np.array([steps.pick(-1, 0, 0, 1, 1, 2) for _ in range(n)], dtype=object)
        shear = eye(n) + np.triu(palette.entries(n, n), 1) * steps.mostly(0, 1)
        values[name_of(x)] = basis @ (shear * spectrum) @ basis.T
        witnesses += [basis[:, [k]] for k in range(n)]
    return Point({"d": n}, values), witnesses


@pytest.mark.parametrize("name", UNIVERSAL)
def test_where_the_conclusion_of_a_fact_fails_a_witness_denies_its_premise(name):
    steps, fact, truths = Steps(0), rules.facts()[name], Counter()
    for n in [1, 2, 2, 2, 3] * 24:
        d = steps.pick("d", n)
        variables = [variable(v.name, (d, d)) for v in fact.variables]
        theorem = rules.fact(*instance_of_fact(name, [x.poly for x in variables], dict.fromkeys(fact.sizes, d)))
        point, witnesses = spectral_point(steps, variables, n)
        truths[judged(theorem, point, witnesses)] += 1
        assert not truths[False], point
    assert min(truths[True], truths[None]) >= 10


@pytest.mark.parametrize("name", UNIVERSAL)
def test_a_fact_holds_of_a_matrix_with_no_real_eigenvector(name):
    fact, quarter_turn = rules.facts()[name], exact([[0, -1], [1, 0]])
    variables = [variable(v.name, (2, 2)) for v in fact.variables]
    theorem = rules.fact(*instance_of_fact(name, [x.poly for x in variables], dict.fromkeys(fact.sizes, 2)))
    for values in product((quarter_turn, -eye(2)), repeat=len(variables)):
        assert judged(theorem, Point({}, dict(zip(map(name_of, variables), values, strict=True)))) is not False

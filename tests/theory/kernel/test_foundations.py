"""The rules and normal forms for sequences, functions and laws, judged in models with kinks and heavy tails."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from models import HEAVY, Model, Unsettled, entrywise, identity, matrix, random_model
from random_foundations import ONE, SQUARE, VECTOR, F, Formulas, Foundations, G, K, L, M, V, X, Y, k, v, x, y
from test_foundation_statements import STATEMENTS

from matchproof.theory.kernel import certificate, lambdas, laws
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.lambdas import applied, function
from matchproof.theory.kernel.probability import has_mean
from matchproof.theory.kernel.rules import RULES, facts
from matchproof.theory.kernel.terms import Refusal, variable
from matchproof.theory.operators import OPERATORS


def test_the_kernel_can_be_read_in_one_sitting():
    files = Path(certificate.__file__).parent.glob("*.py")
    assert sum(path.read_bytes().count(b"\n") for path in files) < 2_500
    assert len(facts()) < 90


def test_no_operator_has_the_name_of_a_kernel_atom():
    assert OPERATORS.keys() & f._PLAIN.keys() == {"T", "trace", "inv", "pinv", "det", "diag", "max", "above"}


def outcomes(rule, count):
    """How often a random step was refused, held in a random model, and did so with its premise true."""
    steps, found = Foundations(0), Counter()
    for _ in range(count):
        try:
            p = RULES[rule](*getattr(steps, rule)()).conclusion
        except Refusal:
            found["refused"] += 1
            continue
        for model in (random_model(steps, p.free) for _ in range(2)):
            with suppress(Unsettled):
                is_vacuous = p.op == "or" and model.holds(p.args[0])
                assert is_vacuous or model.holds(p), f"{p} fails in {model}"
                found["vacuous" if is_vacuous else "held"] += 1
    return found


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule in vars(Foundations)])
def test_a_rule_holds_in_every_model(rule):
    count = {"definition": 16, "second_order": 25, "supporting_hyperplane": 30, "chain_rule": 40, "fubini": 24}.get(
        rule, 80
    )
    assert outcomes(rule, count)["held"] >= count / 8


def test_each_of_these_rules_has_its_statement_pinned():
    assert {name for name, *_ in STATEMENTS} == RULES.keys() & vars(Foundations)


def test_the_heavy_tail_catches_a_rule_that_forgets_that_means_must_exist():
    model, space = Model({}, {L.lone_atom: HEAVY}), [(x, L)]
    assert model.holds(has_mean(space, X, ONE * 2))
    assert not model.holds(laws.integrable(space, X * X))
    assert not model.holds(f.zero(laws.mean(space, X * X + ONE) - laws.mean(space, X * X) - ONE))
    assert not model.holds(f.pd(laws.mean(space, X * X + ONE)))
    both = [(x, L), (y, L)]
    assert model.holds(has_mean(both, X * Y, ONE * 4))
    assert not model.holds(laws.integrable(both, X * X - Y * Y))


def agreements(check, count):
    """How many random cases were settled. `check` gives pairs of values that must be equal."""
    formulas, settled = Formulas(0), 0
    for _ in range(count):
        with suppress(Unsettled, Refusal):
            for one, other in check(formulas):
                assert np.array_equal(one, other)
            settled += 1
    return settled


def test_substitution_captures_nothing_and_keeps_the_value():
    def check(formulas):
        term, value, count = formulas.nested(X, K), formulas.of(formulas.free(), depth=0), formulas.count()
        curve, law = function(y, formulas.of(Y, formulas.free())), laws.image(function(y, Y * formulas.free()), M)
        new = {x: value, k: count, F.lone_atom: curve, L.lone_atom: law}
        model = random_model(formulas, term.free.union(*(each.free for each in new.values())))
        inner = model.at(x, model.value(value)).at(k, model.value(count))
        inner = inner.at(F.lone_atom, model.function(curve)).at(L.lone_atom, model.law(law))
        yield model.value(f.substitute(term, new)), inner.value(term)

    assert agreements(check, 120) >= 80


def test_sums_and_products_are_their_terms_in_order():
    def check(formulas):
        a, b = formulas.free(SQUARE), applied(variable("A", SQUARE, "function any").poly, K)
        term, count = formulas.of(K, X) * formulas.pick(a, b, a @ b + a.T) + a * formulas.of(K), formulas.count()
        model = random_model(formulas, term.free | count.free)
        total, product = 0 * identity(model.sizes["d"]), identity(model.sizes["d"])
        for n in range(int(model.value(count)[0, 0])):
            total, product = total + (each := model.at(k, matrix(n)).value(term)), each @ product
        yield model.value(lambdas.series(function(k, term), count)), total
        yield model.value(lambdas.multiplied(function(k, term), count)), product

    assert agreements(check, 40) == 40


def test_a_derivative_is_the_slope_wherever_the_term_is_regular():
    def check(formulas):
        inner = formulas.pick(X, X * X, applied(G, X), X + ONE)
        entry = applied(variable("h", VECTOR, "function any").poly, inner * V).T @ V
        slope, each = lambdas.gradient(function(y, applied(F, Y)), X), applied(F, X * K) * X
        term = formulas.pick(applied(F, inner) * X, entry, slope, lambdas.series(function(k, each), formulas.count()))
        model = random_model(formulas, term.free | {x})
        if not model.holds(regular(term, frozenset([x]), smooth=True)):
            raise Unsettled
        yield model.value(derivative(term, x)), model.slopes(function(x, term), model.values[x])

    assert agreements(check, 80) >= 15


@pytest.mark.parametrize("n", [1, 2, "d"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (1, 2), (2, 2)])
def test_a_copy_has_the_law_of_the_original(n, shape):
    law = variable("L", shape, "law any").poly
    values = [matrix(range(start, start + shape[0] * shape[1]), shape) for start in (0, 4)]
    model = Model({"d": 2}, {law.lone_atom: [[(Fraction(1, 4), values[0]), (Fraction(3, 4), values[1])]] * 2})
    z = variable("z", (copies := laws.iid(law, n)).shape)
    first = laws.copy(z.poly, law, f.basis(0, n))
    assert np.array_equal(model.value(laws.mean([(z, copies)], first)), values[0] + 3)


def test_fair_signs():
    model, space = Model({"d": 2}, {}), [(v, laws.rademacher("d"))]
    assert np.array_equal(model.value(laws.mean(space, V @ V.T + V @ f.basis(0, "d").T)), identity(2))


@pytest.mark.parametrize(
    ("op", "name", "best", "worse"),
    [("smooth", "huber", 1, "9/10"), ("lipschitz", "line", 2, 1)],
)
def test_the_constant_of_a_map_between_vectors(op, name, best, worse):
    # The Jacobians differ by a multiple of the identity, whose Frobenius norm is too large.
    h = variable("h", (2, 1), "function any")
    w, model = variable("w", (2, 1)), Model({}, {h: entrywise(name, (2, 1))})
    term = function(w, applied(h.poly, w.poly) * (2 if op == "lipschitz" else 1))
    for c, is_enough in ((best, True), (worse, False)):
        p = f.build(op, [term, ONE * Fraction(c)])
        assert model.holds(p) == is_enough
        assert model.holds(RULES["definition"](p).conclusion)

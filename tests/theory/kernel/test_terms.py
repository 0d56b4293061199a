"""The kernel's algebra and calculus against the exact evaluator, with which it shares no arithmetic."""

import random
from contextlib import suppress

import pytest
import random_claims
from building import claim
from random_steps import Terms, X, x, y
from term_values import ask, judged, name_of, random_point, tree

from matchproof.numerics.exact.draws import Palette, exact
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.point import Point
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Refusal, eye, variable
from matchproof.theory.kernel.weingarten import moment
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, Variable


def is_value_of(point, term, node):
    def question(at):
        return at.is_zero(at.value(tree(term)) - Evaluator(at.field, at.sizes, at.values, at.meter).value(node))

    return ask(point, question)


@pytest.mark.parametrize("size", ["d", "1"])
def test_what_the_kernel_calls_defined_is_defined_and_keeps_its_value(size):
    rng, compared = random.Random(size), 0
    let = {name: kind.replace("(d", f"({size}").replace("d)", f"{size})") for name, kind in random_claims.LET.items()}
    for _ in range(400):
        text = random_claims.expression(rng, rng.choice("ssvm"), 3).replace("d)", f"{size})")
        parsed = claim(f"{text} == 0", let | {"unused": "vector(d)"}, random=random_claims.RANDOM)
        node, meaning, palette = parsed.show.args[0], Meaning.of(parsed.variables), Palette(rng.randrange)
        at = Point({name: rng.randint(1, 3) for name in parsed.sizes}, {})
        for v in parsed.variables:
            at.values[v.name] = at.values[name_of(meaning.values[v.name].lone_atom)] = palette.draw(v.kind, *at.dims(v))
        with suppress(Refusal, Undecided):
            if judged(rules.Theorem(meaning.defined(node), frozenset(), "", ()), at):
                # The plain evaluator raises Undefined, which fails the test.
                assert is_value_of(at, meaning(node), node), f"{text} at {at}"
                compared += 1
    assert compared > 200


def test_substituting_a_term_is_substituting_its_value():
    terms, changed = Terms(0), 0
    for _ in range(400):
        term = terms.term(terms.shape(), 3)
        for v in [v for v in sorted(term.free, key=name_of) if v.detail[1] == "any"][:1]:
            value = terms.term(v.shape)
            result = f.substitute(term, {v: value})

            def is_same(at, term=term, v=v, value=value, result=result):
                inner = at.binding({name_of(v): at.value(tree(value))})
                return at.is_zero(inner.value(tree(term)) - at.value(tree(result)))

            assert ask(random_point(terms, term.free | value.free), is_same), f"{value} for {v} in {term}"
            changed += result != term
    assert changed > 200


def test_a_derivative_is_the_slope_wherever_the_term_is_regular():
    terms, compared = Terms(0), 0
    for _ in range(200):
        shape = terms.shape(square=True)
        m = terms.term(shape, 1, smooth=True) + X * terms.term(shape, 1, smooth=True)
        term = terms.pick(m @ m.T, f.inverse(m).T, f.det(m), f.det(m) * m, f.inverse(m).trace(), f.inverse(f.det(m)))
        term = terms.mostly(term, f.diag(m @ terms.term((shape[0], 1))), *[f.build("log", [m.trace()])] * 2)
        point = random_point(terms, term.free | {x})
        with suppress(Refusal, Undecided):
            if judged(rules.Theorem(regular(term, frozenset([x]), smooth=True), frozenset(), "", ()), point):
                slope = Expr("diff", (tree(term),), term.shape, Variable(name_of(x), "real"))
                gap = Expr("-", (tree(derivative(term, x)), slope), term.shape)
                assert ask(point, lambda at, gap=gap: at.is_zero(at.value(gap))), f"{term} at {point}"
                compared += 1
    assert compared > 70


def generic(rng, rows, columns):
    return exact([[rng.randint(1, 99) for _ in range(columns)] for _ in range(rows)])


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(("d", "r"), [(1, 1), (2, 1), (2, 2), (3, 1), (3, 2), (4, 2)])
def test_weingarten_gives_the_exact_moments(d, r, named):
    terms, sizes = Terms(10 * d + r), {"d": d, "r": r}
    u = variable("U", ("d", "r") if named else (1, "r") if d == 1 else (d, r))
    law = Expr("haar", (), u.shape, Variable(name_of(u), "orthonormal", u.shape))
    for order in (0, 1, 2, 2, 3, *[4] * 8):
        term = terms.of_frame(u, terms.shape(), order)
        shapes = {name_of(v): [sizes.get(n, n) for n in v.shape] for v in sorted(term.free - {u}, key=name_of)}
        point = Point(sizes, {name: generic(terms, *shape) for name, shape in shapes.items()})
        mean = Expr("E", (tree(term), law), term.shape)
        assert is_value_of(point, moment(u, term), mean), f"{term} at {point}"
        assert is_value_of(point, f.haar_mean(u, term), mean), f"{term} at {point}"
        assert order != 4 or not is_value_of(point, term * 0, mean)


def test_substitution_does_not_capture():
    some_other = f.negation(f.forall(y, f.zero(X - y.poly)))
    for outsider in (y, some_other.args[0].detail):
        assert outsider in rules.instantiate(rules.assume(f.forall(x, some_other)), outsider.poly).conclusion.free


def test_bound_names_do_not_matter_and_order_does():
    a, s, v = (variable(*spec).poly for spec in [("A", ("d", "d")), ("S", ("d", "d"), "symmetric"), ("v", ("d", 1))])
    assert f.limit(x, f.inverse(X)) == f.limit(y, f.inverse(y.poly))
    assert a @ s != s @ a
    assert (v.T @ a @ v).shape == SCALAR
    assert (v.T @ a @ v) * eye("d") == eye("d") * (a.T @ v @ v.T).trace()

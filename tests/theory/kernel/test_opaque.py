"""Opaque operators and compound sizes in the kernel: their normal forms, and what is refused."""

import json
from unittest.mock import patch

import pytest
from notation import defined, m, refuses, variables

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.terms import Atom, Refusal, eye, scalar, size, total, variable
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.search.certificates import write
from matchproof.theory.sizes import CompoundSize, extent, length, names_in, plus, substituted, times

D_R = times("d", "r")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("kron(2*x*A - B, 3*y*U + V)", "6*x*y*kron(A, U) + 2*x*kron(A, V) - 3*y*kron(B, U) - kron(B, V)"),
        ("kron(0*A, U)", "zeros(d*d, d*r)"),
        ("kron(x, U)", "x*kron(1, U)"),
        ("diff(kron(x*A + B, x^2*U), x)", "3*x^2*kron(A, U) + 2*x*kron(B, U)"),
        (
            "diff(kron(inv(A + x*B), inv(B + x*A)), x)",
            "kron(diff(inv(A + x*B), x), inv(B + x*A)) + kron(inv(A + x*B), diff(inv(B + x*A), x))",
        ),
        ("trace(eye(2*d*r + d + 3))", "2*d*r + d + 3"),
    ],
)
def test_terms_with_one_normal_form(one, other):
    assert m(one) == m(other)


def test_an_opaque_atom_keeps_its_arguments_in_order():
    assert m("kron(eye(r), U @ W)").lone_atom is Atom("kron", (eye("r"), m("U @ W")), (D_R, D_R))
    assert m("exp(x + y)").lone_atom.args == (m("x + y"),)
    assert f.build("kron", [m("A"), m("U")]) == m("kron(A, U)") != m("kron(B, U)")
    assert defined("diff(kron(x*A, B), x)") is f.TRUE


@pytest.mark.parametrize("call", ["kron A", "kron A A A", "max x y z", "log A", "/ x y", "** x y", "sqrt x", "+ x y"])
def test_what_is_no_opaque_atom_is_refused(call):
    op, *texts = call.split()
    assert refuses(lambda: f.build(op, [*map(m, texts)]))


def test_a_root_takes_one_scalar():
    assert refuses(lambda: f.build("root", [m("A")], 2)) and refuses(lambda: f.build("root", [m("x"), m("y")], 2))


def test_what_is_regular_needs_its_arguments_to_be():
    moving = frozenset(variables("x"))
    assert regular(m("sqrt(1/x)"), moving, smooth=False) is m("x != 0")
    for rough in ("rank(x*A)", "sum(rank(x*v[i]), i, d)"):
        assert refuses(lambda rough=rough: regular(m(rough), moving, smooth=False))
    for rough in ("rank(x*A)", "limit(exp(x*y), y, oo)"):
        assert refuses(lambda rough=rough: derivative(m(rough), *moving))


def test_a_determinant_needs_nothing_outside_a_derivative():
    assert defined("det(A)") is f.TRUE


def test_a_product_of_long_sums_is_refused():
    def long(n):
        return total((2, 2), (variable(f"A{k}", (2, 2)).poly for k in range(n)))

    assert refuses(lambda: f.opaque("kron", long(700), long(700)))
    with patch.object(f, "MAX_PRODUCT", 6):
        assert len(f.opaque("kron", long(2), long(3)).terms) == 6


def test_sizes_as_polynomials():
    polynomial = plus(times(plus("r", 2), times("d", 3)), 1)
    assert polynomial == CompoundSize(((("d", "r"), 3), (("d",), 6), ((), 1)))
    assert (str(polynomial), str(plus("d", D_R)), names_in(polynomial)) == ("3*d*r + 6*d + 1", "d*r + d", [*"drd"])
    assert (plus(1, 2), times(1, "d"), times("r", "d"), plus("d", "d")) == (3, "d", D_R, times(2, "d"))
    assert plus(times(2, "d"), "r") == plus("r", times(2, "d")) and plus("d", "r") == plus("r", "d")
    assert substituted(polynomial, {"r": plus("d", 1)}) == plus(times(plus("d", 3), times("d", 3)), 1)
    assert [substituted(n, {"d": 5}) for n in ("d", "r", 2)] == [5, "r", 2]
    assert (length(polynomial, {"d": 5, "r": 7}), extent((2, "d"), {"d": 5})) == (136, (2, 5))
    assert size(polynomial) == m("3*d*r + 6*d") + scalar(1)


def test_a_fact_takes_a_compound_size():
    assert rules.fact("identity", [], [], [D_R]).conclusion is f.pd(eye(D_R))
    assert rules.fact("kron-identity", [], [], [plus("d", 1), 2]).poly.shape == (plus(times(2, "d"), 2),) * 2


CLAIM = parse_claim("test", {"show": "is_pd(eye(d*r + 1))"})


def certificate():
    proof = rules.tautology(goal(CLAIM), [rules.fact("identity", [], [], [plus(D_R, 1)])])
    return json.loads(json.dumps(write(proof, steps=[], given=[], absurd=False)))


def test_a_compound_size_is_one_node_of_a_certificate():
    assert certificate()["nodes"][0] == ["compound-size", [[["d", "r"], 1], [[], 1]]]
    assert replay(CLAIM, certificate()).inferences == 2


NO_SIZES = [[], [[["d"], 0]], [[["d", "r"], 1], [[], -2]], [["dr", 1]], [[[1], 1]], [[["d", 1], 1]], [[[], "2"]]]


@pytest.mark.parametrize("terms", NO_SIZES)
def test_a_certificate_cannot_make_a_size_that_may_be_below_one(terms):
    forged = certificate()
    forged["nodes"][0][1] = terms
    with pytest.raises(Refusal, match="node 0:"):
        replay(CLAIM, forged)

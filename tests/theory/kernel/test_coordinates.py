"""The rules for sums and coordinates, and the terms of vectors, blocks and spectra."""

import json

import pytest
from notation import m, refuses, shows, variables

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, eye, variable
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.operators import OPERATORS
from matchproof.theory.search.certificates import write
from matchproof.theory.sizes import plus

x, i, j, o, u, v, A, S = variables("x i j o u v A S")
THIRD = variable("third", (3, 1), "index")


def test_an_additive_function_goes_inside_a_sum():
    term = m("exp(v[i])*unit(i)")
    assert shows(rules.sum_inside(i, term, u, m("A @ u")), "A @ exp(v) == sum(exp(v[i])*A @ unit(i), i, d)")
    assert shows(rules.sum_inside(i, term, v, m("dot(v, w)")), "dot(exp(v), w) == sum(exp(v[i])*w[i], i, d)")


@pytest.mark.parametrize("template", ["A @ u + w", "dot(u, u)", "exp(u[0])", "u[i]", "w", "dot(u, w)*u"])
def test_no_other_function_does(template):
    assert refuses(rules.sum_inside, i, m("v[i]*unit(i)"), u, m(template))


def test_the_hole_of_a_template_is_a_plain_variable_that_the_check_does_not_mistake():
    assert refuses(rules.sum_inside, i, m("A*v[i]"), S, m("S"))
    assert refuses(rules.sum_inside, v, m("v"), u, m("u"))
    # The first doubles with its argument, and the second does not change along w. Neither is additive.
    named = variable("_0", ("d", 1))
    assert refuses(rules.sum_inside, i, m("unit(i)"), named, f.substitute(m("u/dot(u, u)*dot(u, u)"), {u: named.poly}))
    gram = f.substitute(m("dot(u, u)*dot(v, v) - dot(u, v)^2"), {v: named.poly})
    assert refuses(rules.sum_inside, i, m("unit(i)"), u, gram)


def test_sums_are_exchanged():
    theorem = rules.exchange_sums(i, j, m("exp(A[i, j])"))
    assert shows(theorem, "sum(sum(exp(A[i, j]), j, d), i, d) == sum(sum(exp(A[i, j]), i, d), j, d)")
    assert refuses(rules.exchange_sums, i, v, m("x"))


def test_a_delta_picks_one_term():
    assert shows(rules.one_term(i, m("exp(v[i])"), j.poly), "sum(unit(j)[i]*exp(v[i]), i, d) == exp(v[j])")
    assert shows(rules.one_term(i, m("exp(v[i])"), f.basis(0, "d")), "sum(unit(i)[0]*exp(v[i]), i, d) == exp(v[0])")
    for position in ("unit(i)", "v", "2*unit(j)", "unit(o)"):
        assert refuses(rules.one_term, i, m("v[i]"), m(position))
    assert refuses(rules.one_term, v, m("x"), j.poly)


def test_a_sum_over_a_number_is_written_out():
    term = f.opaque("exp", THIRD.poly.T @ m("k"))
    assert shows(rules.every_term(THIRD, term), "sum(exp(k[i]), i, 3) == exp(k[0]) + exp(k[1]) + exp(k[2])")
    assert refuses(rules.every_term, i, m("v[i]"))
    assert refuses(rules.every_term, variable("k", (3, 1)), m("x"))


def test_coordinate_vectors_are_orthonormal():
    first, second = f.basis(0, 3), f.basis(1, 3)
    assert shows(rules.coordinates(0, 1, 3), f.zero(first.T @ second))
    assert shows(rules.coordinates(1, 1, 3), f.zero(second.T @ second - m("1")))
    assert rules.coordinates(0, 1, plus("d", 1))
    for arguments in ((0, 1, "d"), (0, 3, 3), (True, 1, 3), (0, True, 3), (True, True, 3), (0, 0, True), (0, 0, None)):
        assert refuses(rules.coordinates, *arguments)


def square(n):
    return variable("M", (n, n)).poly


def test_leibniz():
    def entry(row, column):
        return f.basis(row, 2).T @ square(2) @ f.basis(column, 2)

    expected = f.det(square(2)) - entry(0, 0) * entry(1, 1) + entry(0, 1) * entry(1, 0)
    assert shows(rules.leibniz(square(2)), f.zero(expected))
    assert sorted(rules.leibniz(square(3)).poly.terms.values()) == [-1] * 3 + [1] * 4
    assert len(rules.leibniz(square(5)).poly.terms) == 121
    assert all(refuses(rules.leibniz, matrix) for matrix in (square(6), m("A"), variable("M", (2, 3)).poly))


def test_these_rules_are_stored_and_replayed():
    claim = parse_claim("test", {"show": "0 == 0"})
    steps = [rules.leibniz(square(2)), rules.coordinates(0, 1, 2), rules.every_term(THIRD, THIRD.poly)]
    theorem = rules.tautology(goal(claim), [*steps, rules.number(m("0"))])
    certificate = json.loads(json.dumps(write(theorem, steps=[], given=[], absurd=False)))
    assert replay(claim, certificate).rules.keys() >= {"leibniz", "coordinates", "every-term"}


def test_a_matrix_above_another():
    whole = plus("d", "r")
    upper = Atom("above", (eye("d"), Poly(("r", "d"), {})), (whole, "d")).poly
    lower = Atom("above", (Poly(("d", "r"), {}), eye("r")), (whole, "r")).poly
    assert m("vstack(A, W)") == upper @ m("A") + lower @ m("W")
    assert f.build("above", list(upper.lone_atom.args)) == upper
    assert refuses(f.above, m("A"), m("U")) and refuses(f.above, m("k"), m("k.T"))
    assert m("vstack(x, k)") == f.basis(0, 4) * m("x") + sum(
        (f.basis(place + 1, 4) * m(f"k[{place}]") for place in range(3)), Poly((4, 1), {})
    )
    assert m("vstack(k, x)") == f.basis(3, 4) * m("x") + sum(
        (f.basis(place, 4) * m(f"k[{place}]") for place in range(3)), Poly((4, 1), {})
    )
    assert m("vstack(x*v.T, y*u.T)") == f.basis(0, 2) @ m("x*v.T") + f.basis(1, 2) @ m("y*u.T")
    assert {atom.op for atom in m("vstack(x, v) + vstack(v, x)").atoms} == {"above", "var"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("logsumexp(v)", "log(sum(exp(v[i]), i, d))"),
        ("softmax(v)", "exp(v)/sum(exp(v[i]), i, d)"),
        ("logsumexp(x)", "log(exp(x))"),
        ("softmax(x)", "exp(x)/exp(x)"),
        ("logsumexp(unit(i))", "log(sum(exp(unit(i)[j]), j, d))"),
        ("sigmoid(x)", "1/(1 + exp(-x))"),
        ("tanh(x)", "2/(1 + exp(-2*x)) - 1"),
        ("xlogy(x, y)", "x*log(y)"),
        ("prod(v)", "det(diag(v))"),
        ("opnorm(U)", "sqrt(lambda_max(U.T @ U))"),
        ("opnorm(v)", "norm(v)"),
        ("opnorm(v.T)", "sqrt(lambda_max(outer(v, v)))"),
        ("nuclear(U)", "trace(sqrtm(U.T @ U))"),
        ("sqrtm(A).T", "sqrtm(A)"),
        ("vec(x*A - B)", "x*vec(A) - vec(B)"),
        ("diff(max(x^2, y*x), x)", "(2*x*(max(x^2, y*x) - y*x) - y*(max(x^2, y*x) - x^2))/(x^2 - y*x)"),
    ],
)
def test_what_a_function_of_vectors_or_spectra_means(one, other):
    assert m(one) == m(other)


def test_a_bound_index_is_not_taken_for_a_free_one():
    named = variable("_0", ("d", 1), "index").poly
    for name in ("softmax", "logsumexp"):
        assert OPERATORS[name].term(f, named) == f.substitute(m(f"{name}(unit(j))"), {j: named})


def test_a_size_as_an_exponent_may_be_read_as_a_determinant():
    claim = parse_claim("test", {"let": {"c": "real", "v": "vector(d)"}, "show": "c**(2*d + 1) >= c**d*c**2*c**c"})
    plain, wide = (Meaning.of(claim.variables, powers=powers) for powers in ("exp", "det"))
    c, (odd, right) = plain.values["c"], claim.show.args
    assert plain(odd) == f.opaque("exp", m("2*d + 1") * f.opaque("log", c)) and plain.defined(odd) is f.pd(c)
    assert wide(odd) == f.det(c * eye(plus(plus("d", "d"), 1))) and wide.defined(odd) is f.TRUE
    assert wide.defined(right) is f.pd(c) and wide(right.args[1]) == plain(right.args[1])
    assert Meaning.of(claim.variables, {"d": 2}, powers="det")(odd) == f.det(c * eye(5))
    slope = parse_claim("test", {"let": {"c": "real", "v": "vector(d)"}, "show": "diff(c**d, c) == 0"}).show
    assert wide.defined(slope) is f.negation(f.zero(c))


def test_a_certificate_says_which_reading_it_takes():
    claim = parse_claim("test", {"let": {"c": "real"}, "show": "c**n == det(c*eye(n))"})
    certificate = write(rules.number(m("0")), steps=[], given=[], absurd=False, powers="det")
    assert replay(claim, certificate)
    for other in (certificate | {"powers": "product"}, write(rules.number(m("0")), steps=[], given=[], absurd=False)):
        with pytest.raises(Refusal, match="something else"):
            replay(claim, other)
    with pytest.raises(Refusal, match="no power is read"):
        replay(claim, certificate | {"powers": 1})

"""Which means a claim takes to exist, when its functions and sequences are defined, and the terms that they make."""

import pytest
from abstract_notation import GRANTING, MEANING, claim, law, m, tree, variables
from notation import refuses

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, laws
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.goals import goal, restates, stages
from matchproof.theory.kernel.lambdas import applied, function
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Atom, Poly, eye, scalar, total, variable
from matchproof.theory.sizes import SCALAR, times

a, x, y, i, k, v, A, func = variables("a x y i k v A f")
ONE, X, L = scalar(1), x.poly, law("X")


@pytest.mark.parametrize(
    ("text", "granted"),
    [
        ("E(X + Y) > 0", "E(X + Y) < oo"),
        ("Var(X) > 0", "E(X^2) < oo and E(X) < oo"),
        ("E(f(n)) > 0", "implies(1 >= 0, E(f(n)) < oo)"),
        ("E(Z[0]) > 0", "E(Z[0]) < oo"),
        ("E(1/X) > 0", "implies(prob(X != 0) == 1, E(1/X) < oo)"),
        ("a > 0 and E(X) > 0", "implies(a > 0, E(X) < oo)"),
        ("1/a > 0 or E(X) > 0", "implies(a != 0 and not 1/a > 0, E(X) < oo)"),
        ("implies(E(Y) > 0, E(X) > 0)", "E(Y) < oo and implies(E(Y) > 0, E(X) < oo)"),
        ("iff(E(Y) > 0, E(X) > 0)", "E(Y) < oo and E(X) < oo"),
        ("exists(p, E(X*p) > 0)", "forall(p, E(X*p) < oo)"),
        ("sum(E(X*r[t]), t, T) > 0", "forall(t, T, E(X*r[t]) < oo)"),
        ("root(a) > 0", "implies(a > 0, E(X*a) < oo)"),
        ("root(E(Y)) > 0", "E(Y) < oo and implies(E(Y) > 0, E(Y) < oo and E(X*E(Y)) < oo)"),
        ("convex(risk)", "forall(x, E(X*x) < oo)"),
        ("smooth(f, E(X))", "E(X) < oo"),
        ("E(X*E(Y)) > 0", "E(Y) < oo and E(X*E(Y)) < oo"),
        ("prob(X > 0 and E(Y) > 0) > 0", "prob(implies(X > 0, E(Y) < oo)) == 1 and prob(X > 0 and E(Y) > 0) < oo"),
    ],
)
def test_the_means_that_are_taken_to_exist(text, granted):
    assert GRANTING.finite(tree(text)) is m(granted)


@pytest.mark.parametrize(
    "text", ["E(1/n)", "E(exp(n^2))*f(0)", "E(r[0]/n)", "limit(E(X*x), x, oo)", "diff(x*E(X), x)", "grad(risk, a)"]
)
def test_nothing_is_granted_under_named_laws_alone_or_under_a_limit_or_slope(text):
    assert GRANTING.finite(tree(text)) is f.TRUE


def test_a_mean_in_the_parameter_of_a_law_is_granted_too():
    stated = claim("E(N) == 0", random={"X": "law(real)", "N": "normal(E(X), 1)"})
    assert m("E(X) < oo") in Meaning.of(stated.variables).finite(stated.show).args


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("E(X)", "E(X) < oo"),
        ("E(0/X)", "prob(X != 0) == 1"),
        ("E(0/n)", "1 >= 0 and prob(n != 0) == 1"),
        ("E(log(X)/a)", "prob(X > 0) == 1 and a != 0 and E(log(X)/a) < oo"),
        ("E(B)", "a >= 0 and a <= 1 and E(B) < oo"),
        ("E(R)", "a < b and E(R) < oo"),
        ("E(C)", "forall(i, d, u[i] >= 0) and sum(u) == 1 and E(C) < oo"),
        ("E(N^2)", "b >= 0"),
        ("E(signs)", "norm(E(signs)) < oo"),
        ("indicator(1/a > 0)", "a != 0"),
        ("f(1/a) + r[k] + i", "a != 0"),
        ("u[k + 1]", "k + 1 <= d - 1"),
        ("sum(1/r[t], t, k)", "forall(t, k, r[t] != 0)"),
        ("prod(1/r[t], t, k)", "forall(t, k, r[t] != 0)"),
        ("exists(t, k, 1/r[t] > 0)", "forall(t, k, r[t] != 0)"),
        ("a**k", None),
        ("a**(1/T)", "T != 0 and a > 0"),
        ("inv(A)**k", "det(A) != 0 and A == A and forall(t, k, det(A) != 0)"),
        ("strongly_convex(f, 1/a)", "a != 0 and 1/a >= 0"),
        ("smooth(partial, a)", "forall(x, x != 0) and a >= 0"),
        ("lipschitz(f, a)", "a >= 0"),
        ("differentiable(f)", None),
        ("subgradient(1/a, partial, 1/b)", "a != 0 and b != 0 and forall(x, x != 0)"),
        ("grad(F, u/a)", "a != 0 and differentiable(F)"),
        ("diff(f(x^2), x)", "differentiable(f)"),
        ("diff(x*f(a), x)", None),
        ("diff(E(x*n/a), x)", "1 >= 0 and a != 0"),
        ("E(n*X)", "1 >= 0 and E(n*X) < oo"),
        # The function may jump, so these are not defined near the point although their terms are constant.
        ("diff(0*log(f(x)), x)", "differentiable(f) and f(x) > 0"),
        ("grad(h, a)", "differentiable(f) and 0 == 0 and (f(a) > 0 or forall(x, f(x) > 0))"),
    ],
)
def test_what_must_be_shown_of_a_step(text, needed):
    assert MEANING.defined(tree(text)) is (m(needed) if needed else f.TRUE)


@pytest.mark.parametrize("slope", ["diff(f(x), x)", "grad(f, x)", "grad(h, x)*0 + grad(f, x)"])
def test_a_slope_that_cancels_must_still_be_differentiable(slope):
    needed = MEANING.defined(tree(f"diff(0*log({slope}), x)"))
    assert lambdas.differentiable(function(x, m("grad(f, x)"))) in needed.args


def test_the_slope_of_a_defined_function_may_jump_too():
    stated = claim("diff(0*grad(h, x), x) == 0", define={"h(y)": "f(y)"})
    assert (
        lambdas.differentiable(function(x, m("grad(f, x)"))) in Meaning.of(stated.variables).defined(stated.show).args
    )


def test_only_the_existence_of_a_mean_is_granted():
    assert GRANTING.defined(tree("E(1/X)")) is m("prob(X != 0) == 1")
    assert GRANTING.defined(tree("E(exp(n^2))")) is m("1 >= 0 and E(exp(n^2)) < oo")


@pytest.mark.parametrize(
    "text",
    ["diff(E(x*X), x)", "diff(E(0*x/n), x)", "diff(0*E(exp(x*n^2)), x)", "diff(0*indicator(x > 0), x)",
     "diff(E(0*B), a)", "diff(E(0*R), a)", "grad(risk, a)"],
)  # fmt: skip
def test_no_slope_is_taken_through_a_mean_that_is_an_atom(text):
    assert refuses(GRANTING.defined, tree(text))


def test_no_slope_is_taken_through_the_weights_of_a_law():
    stated = claim("diff(E(0*C), x) == 0", random={"C": "categorical(x*u)"})
    assert refuses(Meaning.of(stated.variables).defined, stated.show)


def reading(text):
    """A goal of the claims below, whose variable p is positive."""
    return f.implication(m("p > 0"), m(text))


def test_steps_and_citations_get_no_means_for_free():
    cited = [{"name": "", "cite": "", "show": "E(Y^3) > 0"}]
    stated = claim("E(X) > 0", assume="E(X^2) > 1", steps="E(Y) > 0", given=cited, let={"p": "positive"})
    rest = "implies(implies(E(Y^3) < oo, E(Y^3) > 0), E(Y) < oo and E(Y) > 0 and E(X) > 0)"
    assert goal(stated, steps=[0], given=[0]) is reading(
        f"implies(E(X^2) < oo, implies(E(X^2) > 1, implies(E(X) < oo, {rest})))"
    )
    assert goal(stated, absurd=True) is reading("implies(E(X^2) < oo, not E(X^2) > 1)")


def test_what_a_citation_yields_gets_none_either():
    cited = [{"name": "", "cite": "", "yields": "E(Y) > 0"}]
    stated = claim("E(X) > 0", given=cited, assume="p > 1", let={"p": "positive"})
    assert goal(stated) is reading("implies(p > 1, implies(E(X) < oo, E(Y) < oo and implies(E(Y) > 0, E(X) > 0)))")
    assert [granted for granted, _, _ in stages(stated, MEANING)] == [f.TRUE, f.TRUE, m("E(X) < oo"), f.TRUE]


def test_the_type_of_a_law_or_a_sequence_is_an_assumption():
    stated = claim("r[0] > 0", let={"r": "sequence(positive)"}, random={"X": "law(positive)"})
    typed = "implies(prob(X > 0) < oo, implies(prob(X > 0) == 1, r[0] > 0))"
    assert goal(stated) is f.implication(f.forall(k, m("r[k] > 0")), m(typed))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("sum(r[t], t, k + 2)", "sum(r[t], t, k) + r[k] + r[k + 1]"),
        ("sum(r[t], t, 2)", "r[0] + r[1]"),
        ("sum(2*a*r[t] - b, t, k)", "2*a*sum(r[t], t, k) - b*k"),
        ("sum(r[t]*A, t, k)", "sum(r[t], t, k)*A"),
        ("sum(a*r[t]*M[t], t, k)", "a*sum(r[t]*M[t], t, k)"),
        ("prod(r[t], t, k + 1)", "prod(r[t], t, k)*r[k]"),
        ("prod(r[t], t, 1)", "r[0]"),
        ("A**(k + 2)", "A @ A @ A**k"),
        ("a**(k + 1)", "a*prod(a, t, k)"),
        ("k**l", "prod(k, t, l)"),
        ("a**201", "a**200*a"),
        ("a**x", "exp(x*log(a))"),
        ("S[k].T", "S[k]"),
        ("u[0*k]", "u[0]"),
        ("u[i + 0]", "u[i]"),
        ("exists(t, k, r[t] > 0)", "not forall(t, k, not r[t] > 0)"),
        ("convex(f)", "strongly_convex(f, 0)"),
        ("subgradient(w, F, u)", "forall(v, F(v) >= F(u) + dot(w, v - u))"),
        ("E(X + 0*Y)", "E(X)"),
        ("E(X1[0]*X2[0]^2)", "E(X1[0]^2*X2[0])"),
        ("E(X1[0])", "E(X)"),
        ("E(0*X + a)", "a"),
        ("diff(f(x^2), x)", "2*x*grad(f, x^2)"),
        ("diff(G(x*u), x)", "jacobian(G, x*u) @ u"),
        ("diff(grad(F, x*u), x)", "hessian(F, x*u) @ u"),
        ("diff(sum(x^2*r[t]*f(x*t), t, k), x)", "sum(2*x*r[t]*f(x*t) + x^2*r[t]*t*grad(f, x*t), t, k)"),
    ],
)
def test_two_ways_to_write_one_term(one, other):
    assert m(one) == m(other)


def test_the_atoms():
    each, M = function(k, m("r[k]")), function(k, m("M[k]"))
    assert m("sum(r[t], t, l)").lone_atom is Atom("series", (each, m("l")), SCALAR)
    assert lambdas.multiplied(M, m("l + 2")) == m("M[l + 1] @ M[l]") @ Atom("product", (M, m("l")), ("d", "d")).poly
    assert m("sum(r[t]*M[t], t, l)").lone_atom is Atom("series", (function(k, m("r[k]*M[k]")), m("l")), ("d", "d"))
    assert f.sort_of(m("2*x")) == f.sort_of(m("exp(x)")) == "any"
    assert f.real(scalar_of_a_symmetric_type := variable("S", SCALAR, "symmetric")) is scalar_of_a_symmetric_type
    assert m("f(x)").lone_atom is Atom("apply", (func.poly, X), SCALAR)
    assert m("i").lone_atom is Atom("position", (i.poly,), SCALAR)
    assert m("unit(J[k])").lone_atom.sort == "index"
    assert m("forall(t, l, r[t] > 0)") is f.forall(k, m("implies(k + 1 <= l, r[k] > 0)"))
    assert m("smooth(f, a)") is Atom("smooth", (function(x, m("f(x)")), a.poly))
    assert m("E(X^2)").lone_atom is Atom("E", (function(x, X * X), L), SCALAR)
    assert m("E(X) < oo") is Atom("integrable", (function(x, X), L))
    assert m("E(a) < oo") is m("E(0*X) < oo") is f.TRUE
    assert m("indicator(x > 0)").lone_atom is Atom("indicator", (f.pd(X),), SCALAR)
    assert (laws.indicator(f.TRUE), laws.indicator(f.FALSE)) == (ONE, ONE * 0)
    assert lambdas.gradient(function(A, m("trace(A)")), A.poly).shape == ("d", "d")
    assert lambdas.slope(function(A, m("trace(A)")), A.poly, A.poly).shape == SCALAR
    assert lambdas.gradient(function(v, m("G(v)")), v.poly).shape == ("d", "T")


def test_positions_and_coordinate_vectors():
    assert lambdas.position(f.basis(2, 3)) == scalar(2) and lambdas.position(X) == scalar(0)
    assert lambdas.unit(scalar(2), 3) == f.basis(2, 3)
    assert lambdas.unit(scalar(3), 3).lone_atom is Atom("unit", (scalar(3),), (3, 1), 3)
    for number in (m("i"), lambdas.position(variable("", ("T", 1)).poly), m("k")):
        assert lambdas.unit(number, "T").lone_atom is Atom("unit", (number,), ("T", 1), "T")
    assert f.substitute(lambdas.unit(k.poly, "d"), {k: m("i")}) == i.poly


def test_the_laws():
    named = laws.NAMED
    assert [law(name) for name in "NBRCH"] == [
        named["normal"](m("a"), m("b")),
        named["bernoulli"](m("a")),
        named["uniform"](m("a"), m("b")),
        named["categorical"](m("u")),
        named["haar"](Poly(("d", "T"), {})),
    ]
    sign = laws.image(function(x, m("2*x - 1")), named["bernoulli"](m("1/2")))
    assert law("signs").lone_atom is Atom("iid", (sign,), ("d", 1), "d")
    assert laws.mean([(y, sign)], m("y^3")) == laws.mean([(x, named["bernoulli"](m("1/2")))], m("(2*x - 1)^3"))
    assert [law(name).lone_atom.sort for name in ("N", "Z", "X1", "C")] == ["law any"] * 3 + ["law index"]
    of_matrices = variable("L", ("d", "T"), "law any").poly
    assert [laws.iid(each, n).shape for each in (law("V"), of_matrices) for n in (1, 3)] == [
        (1, "d"), (3, "d"), ("d", "T"), (times(3, "d"), "T"),
    ]  # fmt: skip
    z, position = variable("z", (times("d", "d"), "T")).poly, i.poly
    assert laws.copy(z, of_matrices, position) == f.opaque("kron", position, eye("d")).T @ z
    assert laws.copy(A.poly, law("V"), position) == m("A[i]")


def test_a_claim_keeps_its_laws_at_other_sizes():
    stated = claim("E(Z[0]*signs[0]) == 0", random={"X": "law(real)", "Z": "iid(X, d^2)", "signs": "rademacher(d)"})
    mean = Meaning.of(stated.variables, {"d": 2})(stated.show.args[0]).lone_atom
    assert set(mean.args[1:]) == {laws.iid(L, 4), laws.rademacher(2)}


def test_a_mean_has_one_form_whatever_the_order_of_its_variables():
    for count, is_sorted in ((5, True), (6, False)):
        space = [(variable(f"x{n}", SCALAR), L) for n in range(count)]
        body = total(SCALAR, (draw.poly * (n + 1) for n, (draw, _) in enumerate(space)))
        assert (laws.mean(space, body) == laws.mean(space[::-1], body)) == is_sorted
    # Stored certificates rely on which order that is.
    assert laws.mean([(x, L), (y, L)], m("x + 2*y")).lone_atom.args[0] == function(y, function(x, m("x + 2*y")))
    pair = [(x, L), (y, law("Y"))]
    assert laws.mean(pair, m("x*y^2")) == laws.mean(pair[::-1], m("x*y^2")) != laws.mean(pair, m("x^2*y"))
    three = [*pair, (a, L)]
    assert laws.mean(three, m("x^2*y + a^3")) != laws.mean(three, m("y^2*x + a^3"))
    assert laws.mean(three, m("x^3*y^2 + a")) != laws.mean(three, m("x*y^2 + a^3"))


@pytest.mark.parametrize("name", ["ω0:0", "#0", "_0"])
def test_a_free_variable_is_never_taken_for_a_new_one(name):
    c, n = variable(name, SCALAR), variable(name, SCALAR, "natural")
    for term in (
        lambda c, n: laws.mean([(x, L)], X * c),
        lambda c, n: laws.mean([(x, laws.NAMED["bernoulli"](c))], X),
        lambda c, n: laws.mean([(x, laws.image(function(y, y.poly * c), L))], X),
        lambda c, n: lambdas.power(n, m("l")),
        lambda c, n: lambdas.subgradient(c, function(x, X * X), ONE),
        lambda c, n: lambdas.subgradient(ONE, function(x, X * c), ONE),
        lambda c, n: lambdas.subgradient(ONE, function(x, X * X), c),
        lambda c, n: derivative(lambdas.series(function(k, applied(func.poly, X * n + k.poly)), m("l")), x),
        lambda c, n: derivative(lambdas.gradient(function(y, applied(func.poly, y.poly * c)), X), x),
        lambda c, n: regular(lambdas.series(function(k, f.inverse(X * n + k.poly)), m("l")), x.free, smooth=True),
    ):
        assert f.substitute(term(c.poly, n.poly), {c: a.poly, n: m("T")}) == term(a.poly, m("T"))


def test_when_a_sum_is_regular():
    assert regular(m("sum(1/(x + t), t, l)"), x.free, smooth=True) is m("forall(t, l, x + t != 0)")
    assert regular(m("sum(sqrt(x + t), t, l)"), x.free, smooth=False) is f.TRUE
    assert regular(m("f(1/x)"), x.free, smooth=False) is m("x != 0 and differentiable(f)")
    moving_count = lambdas.series(function(k, m("r[k]")), lambdas.position(v.poly * X))
    moving_function = lambdas.gradient(function(y, m("f(x*y)")), a.poly)
    for term in (moving_count, moving_function, m("prod(x + t, t, l)"), m("E(X*x)"), m("indicator(x > 0)")):
        assert refuses(lambda term=term: regular(term, x.free, smooth=True))
        assert refuses(derivative, term, x)


@pytest.mark.parametrize(
    ("sort", "fits", "others"),
    [
        ("natural", ["0", "k*T + 2", "i", "J[k]"], ["-1", "1/2", "k - 1", "k/2", "x", "k*x", "r[k]", "eye(d)"]),
        ("index", ["unit(i)", "unit(J[k])"], ["v", "2*unit(i)", "unit(i) + unit(j)"]),
        ("symmetric", ["S[k]", "A + A.T"], ["M[k]", "A"]),
        ("function any", [], ["x", "f(x)"]),
        ("law any", [], ["x", "E(X)"]),
    ],
)
def test_the_sort_of_a_term(sort, fits, others):
    assert [text for text in fits + others if f.has_sort(m(text), sort)] == fits


def test_the_sort_of_a_function_or_a_law():
    square, of_index = function(x, m("x*A")), variable("L", ("d", 1), "law index").poly
    for value, fits, others in (
        (square, ["function any"], ["function symmetric", "law any"]),
        (function(x, m("S[k]")), ["function any", "function symmetric"], ["index"]),
        (MEANING.values["J"], ["function any", "function index"], ["index", "law any", "law index"]),
        (func.poly, ["function any"], ["function symmetric", "natural"]),
        (func.poly * 2, [], ["function any"]),
        (of_index, ["law any", "law index"], ["index", "function any"]),
        (law("V"), ["law any"], ["law index"]),
        (laws.image(function(x, X), L), ["law any"], ["function any"]),
    ):
        assert [sort for sort in fits + others if f.has_sort(value, sort)] == fits
    for shape, sort in (
        (("d", 1), "natural"),
        (SCALAR, "law natural"),
        (("d", 1), "law symmetric"),
        ((1, 2), "law index"),
    ):
        assert refuses(variable, "x", shape, sort)


def test_ill_formed_terms_are_refused():
    each, curve, V = function(k, m("r[k]")), function(x, X * X), v.poly
    for op, args, *detail in (
        ("lambda", [X], func), ("lambda", [X], L.lone_atom), ("lambda", [X], m("f(x)").lone_atom),
        ("apply", [X, X]), ("apply", [L, X]), ("apply", [func.poly * 2, X]), ("apply", [each, X]),
        ("apply", [curve, V]), ("gradient", [func.poly, X]), ("gradient", [curve * 2, X]),
        ("gradient", [each, k.poly]), ("gradient", [curve, V]),
        ("gradient", [function(x, A.poly), X]), ("gradient", [function(A, V), A.poly]),
        ("gradient", [function(A, A.poly), A.poly]), ("gradient", [m("sum(u)"), i.poly]),
        ("convex", [curve]), ("convex", [curve, V]), ("convex", [function(x, V), X]), ("convex", [each, X]),
        ("differentiable", [curve, X]), ("smooth", [X, X]),
        ("series", [curve, ONE]), ("series", [each, X]), ("series", [each, -ONE]), ("series", [each, scalar(201)]),
        ("product", [curve, k.poly]), ("product", [function(k, V), k.poly]), ("position", [A.poly]),
        ("unit", [X], "d"), ("unit", [k.poly], 0), ("unit", [ONE, ONE], "d"), ("iid", [X], "d"), ("iid", [L], 0),
        ("normal", [V, X]), ("normal", [A.poly, A.poly]), ("bernoulli", [V]), ("uniform", [X]), ("uniform", [X, V]),
        ("categorical", [A.poly]), ("haar", [V, V]), ("image", [curve, X]), ("image", [X, L]), ("image", [curve, L, L]),
        ("E", [curve, law("V")]), ("E", [each, L]), ("E", [function(i, i.poly), law("V")]), ("indicator", [X]),
        ("indicator", [x]), ("limit", [X], k),
    ):  # fmt: skip
        assert refuses(f.build, op, args, *detail), (op, args)
    assert lambdas.series(function(k, ONE), scalar(200)) == scalar(200)
    assert lambdas.smooth(function(x, V), X).op == "smooth"
    assert refuses(f.over_all, variable("o", SCALAR, "index"), V)


@pytest.mark.parametrize("name", ["mean", "integrable", "surely"])
def test_the_variables_of_a_mean_are_independent(name):
    for space in ([(x, L), (x, L)], [(x, L), (y, laws.NAMED["bernoulli"](X))]):
        assert refuses(getattr(laws, name), space, m("a > 0") if name == "surely" else ONE)


def test_a_citation_restates_only_the_same_condition():
    assert restates(m("smooth(f, a)"), m("smooth(f, a)"))
    assert not restates(m("smooth(f, a)"), m("smooth(f, b)"))
    assert not restates(m("smooth(f, a)"), m("not smooth(f, a)"))

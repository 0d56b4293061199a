"""What each rule concludes, which hypotheses it keeps, and each unsound step that it must refuse."""

from itertools import product

import pytest
from notation import given, known, m, refuses, shows, variables

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.terms import variable

x, y, z, i, o, v, A, S, U = variables("x y z i o v A S U")
ONE, ZERO, SIZE = m("1"), m("0"), m("d").lone_atom
# Hypotheses that have nothing to do with a step, and that it must hand on.
HA, HB, HC = "a > 0", "b > 0", "c > 0"
FITS, FRAME = known("d >= r", HB), "U.T @ U == eye(r)"


def test_a_theorem_records_its_step():
    theorem = rules.RULES["number"](ONE)
    assert (theorem.rule, theorem.arguments, theorem.poly) == ("number", (ONE,), ONE)
    assert theorem != rules.number(ONE)
    with pytest.raises(AttributeError):
        theorem.conclusion = f.FALSE
    with pytest.raises(AssertionError):
        rules.number(value=ONE)


def test_assume():
    assert shows(rules.assume(m("x > 0")), "x > 0", "x > 0")
    assert refuses(rules.assume, x)
    assert refuses(rules.assume, ONE)
    assert refuses(rules.assume, known("x > 0"))


def test_discharge():
    assert shows(rules.discharge(known("x > 0", HA, HB), m(HA)), "implies(a > 0, x > 0)", HB)
    assert refuses(rules.discharge, known("x > 0"), x)


@pytest.mark.parametrize(
    ("premises", "conclusion", "is_valid"),
    [
        ([], "p or not p", True),
        ([], "p", False),
        ([], "p and not p", False),
        (["p", "implies(p, q)"], "q", True),
        (["q", "implies(p, q)"], "p", False),
        (["p or q", "implies(p, r)", "implies(q, r)"], "r", True),
        (["p or q", "implies(p, r)"], "r", False),
        (["p or q", "implies(q, r)"], "r", False),
        (["p and q"], "q and p", True),
        (["p"], "p and q", False),
        (["p or q"], "p", False),
        (["p or q", "not p or q", "p or not q"], "p and q", True),
        (["p or q", "not p or not q"], "p and q", False),
        (["p", "not p or not q", "not p or q"], "r", True),
        (["not (p and q)", "p"], "not q", True),
        (["(p and q) or (p and r)"], "p and (q or r)", True),
        (["(p and q) or r"], "p", False),
    ],
)
def test_tautology(premises, conclusion, is_valid):
    def read(text):
        letters = {"p": "x > 0", "q": "y > 0", "r": "z > 0"}
        words = text.replace("(", " ( ").replace(")", " ) ").replace(",", " , ").split()
        return m(" ".join(letters.get(word, word) for word in words))

    premises, conclusion = [*map(read, premises)], read(conclusion)
    if is_valid:
        assert shows(rules.tautology(conclusion, [*map(given, premises)]), conclusion, *premises)
    else:
        assert refuses(rules.tautology, conclusion, [*map(given, premises)])


def test_a_contradiction_needs_every_case():
    clauses = [given(f"{p} x > 0 or {q} y > 0 or {r} z > 0") for p, q, r in product(("", "not"), repeat=3)]
    assert rules.tautology(f.FALSE, clauses).conclusion is f.FALSE
    assert all(refuses(rules.tautology, f.FALSE, clauses[:k] + clauses[k + 1 :]) for k in range(8))
    assert refuses(rules.tautology, x, clauses)


def test_generalise():
    assert shows(rules.generalise(known("x*x >= 0", HA), x), "forall(y, y*y >= 0)", HA)
    assert refuses(rules.generalise, given("x > 0"), x)
    assert refuses(rules.generalise, known("x > 0", HA, "x > a"), x)
    assert refuses(rules.generalise, known("x > 0"), SIZE)


def test_instantiate():
    assert shows(rules.instantiate(known("forall(x, x*y > 0)", HA), m("y + 1")), "(y + 1)*y > 0", HA)
    assert refuses(rules.instantiate, known(f.eventually(x, m("x > 0"))), ZERO)
    assert refuses(rules.instantiate, known("forall(x, x > 0)"), m("A"))


def test_only_a_symmetric_term_stands_for_a_symmetric_variable():
    every = known(f.forall(S, m("is_psd(S @ S)")))
    assert shows(rules.instantiate(every, m("A + A.T")), "is_psd((A + A.T)**2)")
    assert refuses(rules.instantiate, every, m("A"))


def test_only_an_index_or_a_position_stands_for_an_index():
    every = known("forall(i, d, v[i] > 0)")
    assert shows(rules.instantiate(every, m("unit(j)")), "v[j] > 0")
    assert shows(rules.instantiate(every, f.basis(0, "d")), "v[0] > 0")
    for value in ("v", "2*unit(j)", "unit(i) + unit(j)", "A @ unit(j)", "pinv(v.T)", "zeros(d)"):
        assert refuses(rules.instantiate, every, m(value)), value


def test_fact():
    premises = [known("x != 0", HA), known("x*U == 0", HB)]
    assert shows(rules.fact("cancel", [m("x"), m("U")], premises), "U == 0", HA, HB)
    assert refuses(rules.fact, "cancel", [m("x"), m("V")], premises)
    assert refuses(rules.fact, "cancel", [m("x"), m("U")], premises[:1])
    assert refuses(rules.fact, "cancel", [m("x")], premises)
    assert refuses(rules.fact, "pd-is-invertible", [m("A")], [given("is_psd(A)")])


def test_the_values_in_a_fact_have_its_shapes_and_sorts():
    assert shows(rules.fact("unit-vector", [m("unit(j)")], []), "dot(unit(j), unit(j)) == 1")
    assert shows(rules.fact("diagonal-psd", [m("2*v")], [known("forall(j, d, 2*v[j] >= 0)")]), "is_psd(diag(2*v))")
    assert refuses(rules.fact, "unit-vector", [m("v")], [])
    assert refuses(rules.fact, "trichotomy", [m("A")], [])
    assert refuses(rules.fact, "cayley-hamilton-2", [m("A")], [])
    assert refuses(rules.fact, "zero-is-psd", [m("U")], [given("U == 0")])


def test_the_sizes_in_a_fact():
    assert shows(rules.fact("identity", [], [], ["r"]), "is_pd(eye(r))")
    assert shows(rules.fact("identity", [], [], [1]), "1 > 0")
    assert shows(rules.fact("size", [], [], [3]), "3 >= 1")
    assert shows(rules.fact("det-scale", [m("x"), m("A")], [known("x > 0")]), "det(x*A) == x**d*det(A)")
    for sizes in ([], [0], [-1], [True], [None], [2, 0]):
        assert refuses(rules.fact, "identity", [], [], sizes), sizes
    assert refuses(rules.fact, "det-scale", [m("x"), m("A")], [known("x > 0")], ["r"])


def test_a_fact_does_not_capture_a_variable_of_its_values():
    u = variable("u'0", ("d", 1)).poly
    # For M = uuᵀ − |u|²I the premise would be trivial, were u the bound variable.
    matrix = u @ u.T - (u.T @ u) * m("eye(d)")
    assert refuses(rules.fact, "all-vectors", [matrix], [known("zeros(d) == 0")])
    assert shows(rules.fact("all-vectors", [matrix], [known(f.forall(v, f.zero(matrix @ v.poly)))]), f.zero(matrix))


def test_a_fact_with_a_typed_variable_is_not_used():
    rules.facts()["typed"] = rules.parse_claim("typed", {"let": {"x": "positive"}, "show": "x > 0"})
    try:
        assert refuses(rules.fact, "typed", [-ONE], [])
    finally:
        del rules.facts()["typed"]


def test_number():
    assert shows(rules.number(m("1/2")), "1/2 > 0")
    assert shows(rules.number(ZERO), "0 == 0")
    assert shows(rules.number(m("0*U")), "U == U")
    for value in ("-1/2", "x", "1 + x", "eye(d)"):
        assert refuses(rules.number, m(value)), value


def test_combine():
    first, second = known("A == B", HA), known("v == 0", HB)
    multiples = [(m("U.T"), first, m("w"), None), (m("u"), known("x == 0"), m("w.T @ A"), m("s"))]
    assert shows(rules.combine(multiples), "U.T @ (A - B) @ w + x*dot(w, A @ u)*s == 0", HA)
    assert shows(rules.combine([(m("A"), first, m("u"), None), (m("B"), second, ONE, None)]),
                 "A @ (A - B) @ u + B @ v == 0", HA, HB)  # fmt: skip
    assert refuses(rules.combine, [(ONE, known("x >= 0"), ONE, None)])
    assert refuses(rules.combine, [(ONE, known("x == 0"), ONE, None), (m("B"), second, ONE, None)])


def test_equals_for_equals():
    equation = known("a == b", HA)
    assert shows(rules.equals_for_equals(equation, m("a"), x, m("exp(x)")), "exp(a) == exp(b)", HA)
    assert refuses(rules.equals_for_equals, known("a >= b"), m("a"), x, m("exp(x)"))
    assert refuses(rules.equals_for_equals, known("A == B"), m("A"), S, m("S"))
    assert refuses(rules.equals_for_equals, equation, m("a"), SIZE, m("d"))
    assert refuses(rules.equals_for_equals, known("A == B"), m("A"), x, m("x*A"))


def test_root():
    assert shows(rules.root(known("x >= 0", HA), 3), "x**(1/3) >= 0 and (x**(1/3))**3 == x", HA)
    assert refuses(rules.root, known("is_psd(A)"), 2)
    assert refuses(rules.root, known("x == 0"), 2)
    assert all(refuses(rules.root, known("x >= 0"), order) for order in (1, 0, -2, None, "2"))


def test_sum_terms():
    for relation in ("==", ">=", ">"):
        assert shows(rules.sum_terms(known(f"v[i] {relation} 1", HA), i), f"sum(v[j], j, d) {relation} d", HA)
    assert refuses(rules.sum_terms, known("v[i] != 0"), i)
    assert refuses(rules.sum_terms, given("v[i] > 0"), i)
    assert refuses(rules.sum_terms, known("x > 0"), v)


def test_term_below_sum():
    assert shows(rules.term_below_sum(known("v[i] >= 0", HA), i), "forall(j, d, sum(v[i], i, d) >= v[j])", HA)
    assert refuses(rules.term_below_sum, known("v[i] == 0"), i)
    assert refuses(rules.term_below_sum, given("v[i] >= 0"), i)


def test_beyond():
    large = f.eventually(x, m("x*x > y"))
    assert shows(rules.beyond(known("x*x > y", "x > 1", "x > y", HA, "is_pd(A)"), x), large, HA, "is_pd(A)")
    for constraint in ("x < 1", "x > x*x", "x*y > 0", "x == y", "is_pd(x*A)", "exp(x) > 2"):
        assert refuses(rules.beyond, known("x*x > y", "x > 1", constraint), x), constraint
    # An index of size one is 1, so it is beyond no threshold.
    assert refuses(rules.beyond, known(f.FALSE, "unit(o) > 2"), o)
    assert refuses(rules.beyond, known(f.FALSE), v)
    assert refuses(rules.beyond, known(f.FALSE), SIZE)


def limit_of(term, value, *hypotheses):
    return known(rules.tending(x, m(term), m(value)), *hypotheses)


def test_tends():
    theorem = rules.tends(x, m("A + B/x"), m("A"), known("x*B/x == B", "x > 0", HA), [])
    assert shows(theorem, f.both(f.converges(x, m("A + B/x")), m("limit(A + B/x, x, oo) == A")), HA)
    assert rules.tends(x, m("1/x**2"), ZERO, known("x/x**2 == 1/x"), []).hypotheses == set()
    assert refuses(rules.tends, x, ONE, ZERO, known("0 == 0"), [])
    assert refuses(rules.tends, x, ONE, ZERO, known("x == x*y + y"), [])
    assert refuses(rules.tends, x, m("x"), m("x"), known("0 == 0"), [])
    assert refuses(rules.tends, x, ONE, ZERO, known("x >= 0"), [])
    assert refuses(rules.tends, x, ONE, ZERO, given("x == 0"), [])


def test_what_tends_takes_as_bounded():
    part = "pinv(x*U + V)"

    def step(remainder, *bounds):
        term = m(f"({remainder})/x")
        return rules.tends(x, term, term * 0, known(f"x*({remainder})/x == {remainder}", HA), bounds)

    bound = m(part), known(f"norm({part})**2 <= y", "x > 1", HB)
    for remainder in (part, f"{part}.T", f"trace({part} @ V)*A", f"U @ {part} + B"):
        assert step(remainder, bound).hypotheses == {m(HA), m(HB)}
        assert refuses(step, remainder)
    assert refuses(step, f"trace({part} @ pinv(x*W + U.T))", bound)
    assert refuses(step, f"pinv({part} @ V)", bound)
    assert refuses(step, "x", (m("x"), known("x*x <= x*x")))
    assert refuses(step, "x", (m("x"), known("y == x*x")))
    assert refuses(step, "x", (m("x"), given("x*x <= y")))
    assert refuses(step, "x", (m("x*y"), known("(x*y)**2 <= 1")))


def falling(hole, value="0"):
    return hole, m(f"{value} + 1/x"), m(value), limit_of(f"{value} + 1/x", value, HA)


def test_continuity():
    parts = [falling(y, "a"), (z, m("b"), m("b"), limit_of("b", "b", HB))]
    theorem = rules.continuity(x, m("z/y"), parts, known("a != 0", HC))
    assert shows(theorem, limit_of("b/(a + 1/x)", "b/a").conclusion, HA, HB, HC)
    anywhere = known(f.TRUE)
    assert shows(rules.continuity(x, m("max(y, sqrt(y))"), [falling(y)], anywhere),
                 limit_of("max(1/x, sqrt(1/x))", "max(0, sqrt(0))").conclusion, HA)  # fmt: skip
    for template in ("1/y", "log(y)", "rank(y)", "x*y"):
        assert refuses(rules.continuity, x, m(template), [falling(y)], anywhere), template
    assert refuses(rules.continuity, x, m("y"), [(y, m("1/x"), ONE, limit_of("1/x", "0"))], anywhere)
    assert refuses(rules.continuity, x, m("y"), [(y, m("1/x"), m("x"), limit_of("1/x", "x"))], anywhere)
    assert refuses(rules.continuity, z, m("y"), [falling(y)], anywhere)
    assert refuses(rules.continuity, x, m("A"), [falling(A)], anywhere)
    assert refuses(rules.continuity, x, m("S"), [(S, m("A"), m("A"), limit_of("A", "A"))], anywhere)
    assert refuses(rules.continuity, x, m("d"), [falling(SIZE)], anywhere)


@pytest.mark.parametrize("relation", [">=", ">"])
def test_mean_value(relation):
    slope = f"forall(x, implies(x >= y and z >= x, x > 0 and implies(x > y and z > x, 1/x {relation} 0)))"
    theorem = rules.mean_value(x, m("log(x)"), m("y"), m("z"), known(f"z {relation} y", HA), known(slope, HB))
    assert shows(theorem, f"log(z) {relation} log(y)", HA, HB)


def test_what_mean_value_refuses():
    def rise(term, low="y", high="z", ordered=None, of=x):
        slope = known(rules.rising(of, m(term), m(low), m(high), "psd"))
        return rules.mean_value(of, m(term), m(low), m(high), known(ordered or f.psd(m(high) - m(low))), slope)

    assert shows(rise("x*A"), "is_psd((z - y)*A)")
    assert refuses(rise, "0", "y", "z", "z > y")
    assert refuses(rise, "x", "y", "z", "y >= z")
    assert refuses(rise, "x", "x", "z")
    assert refuses(rise, "x", "y", "x")
    assert refuses(rise, "rank(x)")
    assert refuses(rise, "x", "y", "z", None, o)
    assert refuses(rise, "B", "-eye(d)", "eye(d)", None, A)
    unguarded = "forall(x, implies(x >= y and z >= x, implies(x > y and z > x, sqrt(x)/x/2 >= 0)))"
    assert refuses(rules.mean_value, x, m("sqrt(x)"), m("y"), m("z"), known("z >= y"), known(unguarded))
    flat = known(rules.rising(x, ONE, m("y"), m("z"), "zero"))
    assert refuses(rules.mean_value, x, ONE, m("y"), m("z"), known("z == y"), flat)


def test_mean_of_frames():
    for form in ("{} == 0", "is_psd({})", "is_pd({})"):
        theorem = rules.mean_of_frames(known(form.format("U.T @ A @ U"), FRAME, HA), U, FITS)
        assert shows(theorem, form.format("E(F.T @ A @ F)"), HA, HB)
    assert refuses(rules.mean_of_frames, known("U != 0"), U, FITS)
    assert refuses(rules.mean_of_frames, given("is_psd(U.T @ A @ U)"), U, FITS)
    assert refuses(rules.mean_of_frames, known("U == 0", "U @ U.T == eye(d)"), U, FITS)
    assert refuses(rules.mean_of_frames, known("U == 0"), U, known("r >= d"))


def test_weingarten():
    assert shows(rules.weingarten(U, m("U @ U.T"), FITS), "E(F @ F.T) == r/d*eye(d)", HB)
    assert refuses(rules.weingarten, U, m("U @ U.T"), known("d >= 0"))
    assert refuses(rules.weingarten, U, m("U @ U.T"), known("d == r"))
    assert refuses(rules.weingarten, U, m("inv(U @ U.T)"), FITS)
    assert refuses(rules.weingarten, U, m("(U @ U.T)**3"), FITS)
    assert refuses(rules.weingarten, S, m("S @ S"), known("0 >= 0"))


def test_schur():
    projector, trace = m("U @ U.T"), "trace(U @ U.T) == r"
    assert shows(rules.schur(U, projector, known(trace, FRAME, HA), FITS), "d*E(F @ F.T) == r*eye(d)", HA, HB)
    assert refuses(rules.schur, U, m("S @ U @ U.T"), known("trace(S @ U @ U.T) == r"), FITS)
    assert refuses(rules.schur, U, m("A"), known("trace(A) == r"), FITS)
    assert refuses(rules.schur, U, projector, known(trace), known("d >= 0"))
    assert refuses(rules.schur, U, projector, given(trace), FITS)
    assert refuses(rules.schur, U, projector, known("trace(U @ U.T) >= r"), FITS)
    assert refuses(rules.schur, U, projector, known("0 == 0"), FITS)


def test_the_rotation_that_schur_tries_is_no_variable_of_the_term():
    q = variable("Q0", ("d", "d")).poly
    term = q @ m("U @ U.T") @ q.T
    assert refuses(rules.schur, U, term, known(f.zero(term.trace() - ONE)), FITS)

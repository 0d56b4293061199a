"""What each rule on whole numbers, functions and laws concludes, and the false proofs that it must stop."""

import json

import pytest
from abstract_notation import claim, law, m, variables
from notation import known, refuses

from matchproof.theory.kernel import analysis, lambdas, laws, probability, rules
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.lambdas import function
from matchproof.theory.kernel.terms import Refusal, scalar, variable
from matchproof.theory.search.certificates import write
from matchproof.theory.sizes import SCALAR

a, c, s, x, y, z, i, j, k, v, w, A, func = variables("a c s x y z i j k v w A f")
ONE, ZERO, I, J = scalar(1), scalar(0), i.poly, j.poly  # noqa: E741
ON_X, ON_Y, COPIES, N = [(x, law("X"))], [(y, law("Y"))], law("Z"), law("N")
F, SQUARE = function(v, m("F(v)")), function(x, m("x^2*c"))
TAKEN = "forall(x, forall(y, {}))"
ON_V = "forall(v, forall(w, {}))"
SEGMENT = "forall(s, implies(s >= 0 and 1 - s >= 0, {}))"

# Each rule with some arguments, and what it concludes.
STATEMENTS = [
    ("induction", lambda: (k, m("r[k] > 0")),
     lambda: f.implication(f.both(m("r[0] > 0"), f.forall(k, m("implies(r[k] > 0, r[k + 1] > 0)"))),
                           f.forall(k, m("r[k] > 0")))),
    ("whole_numbers", lambda: (m("k"), m("T")), "k >= 0 and (k >= T or k + 1 <= T)"),
    ("numbering", lambda: (I, m("k")), lambda: f.both(m("i + 1 <= d"), f.implication(
        m("k + 1 <= d"),
        f.exists(j, f.both(f.zero(J - lambdas.unit(k.poly, "d")), f.zero(lambdas.position(J) - k.poly)))))),
    ("in_order", lambda: (i, m("u[i]^2")),
     "sum(u[i]^2, i, d) == sum(u[t + 0]^2, t, d) and prod(u[i]^2, i, d) == prod(u[t + 0]^2, t, d)"),
    ("in_order", lambda: (i, m("u[i]*v")), "sum(u[i]*v, i, d) == sum(u[t + 0]*v, t, d)"),
    ("definition", lambda: (m("lipschitz(G, a)"),),
     f"iff(lipschitz(G, a), {ON_V.format('norm(G(v) - G(w))^2 <= a^2*norm(v - w)^2')})"),
    ("definition", lambda: (m("smooth(F, a)"),),
     f"iff(smooth(F, a), differentiable(F) and {ON_V.format('norm(grad(F, v) - grad(F, w))^2 <= a^2*norm(v - w)^2')})"),
    ("definition", lambda: (m("smooth(G, a)"),), "iff(smooth(G, a), differentiable(G) and " + ON_V.format(
        "is_psd(a^2*norm(v - w)^2*eye(T)"
        " - (jacobian(G, v) - jacobian(G, w)) @ (jacobian(G, v) - jacobian(G, w)).T)") + ")"),
    ("definition", lambda: (m("strongly_convex(f, a)"),), "iff(strongly_convex(f, a), " + TAKEN.format(
        SEGMENT.format("f(s*x + (1 - s)*y) <= s*f(x) + (1 - s)*f(y) - a/2*s*(1 - s)*(x - y)^2")) + ")"),
    ("definition", lambda: (lambdas.smooth(function(A, m("trace(A)")), ONE),), lambda: smooth_in_a_matrix()),
    ("supporting_hyperplane", lambda: (F, m("u")), "implies(convex(F), exists(w, subgradient(w, F, u)))"),
    ("chain_rule", lambda: (function(x, m("1/x")), m("a"), m("b")), lambda: f.implication(
        m("forall(x, x != 0)"), f.both(m("differentiable(partial)"),
        f.zero(lambdas.gradient(function(x, m("1/x")), m("a")) * m("b") + m("b/a^2"))))),
    ("chain_rule", lambda: (function(x, m("sqrt(x)")), m("a"), ZERO), lambda: f.implication(
        m("forall(x, x > 0)"), f.both(lambdas.differentiable(function(x, m("sqrt(x)"))), m("0 == 0")))),
    ("second_order", lambda: (F, function(v, m("A @ v")), m("c")), "implies(" + ON_V.format(
        "c*norm(w - v)^2 + F(w) - F(v) - dot(A @ v, w - v) >= 0 and F(w) - F(v) - dot(A @ v, w - v) <= c*norm(w - v)^2"
    ) + ", differentiable(F) and forall(v, grad(F, v) == A @ v))"),
    ("fermat", lambda: (s, m("sqrt(a + s)")),
     f"implies(a > 0 and {SEGMENT.format('sqrt(a + s) >= sqrt(a)')}, sqrt(a)/(2*a) >= 0)"),
    ("linearisation", lambda: (F, m("u"), m("w"), m("c")), "implies(differentiable(F) and c > 0,"
     " exists(s, s > 0 and (F(u + s*w) - F(u) - s*dot(grad(F, u), w))^2 <= (c*s)^2))"),
    ("indicator_values", lambda: (m("x > 0"),),
     "implies(x > 0, indicator(x > 0) == 1) and (x > 0 or indicator(x > 0) == 0)"),
    ("linearity", lambda: (ON_X, m("a*y - z + 1"), [(y, m("x^2")), (z, m("x"))]),
     "implies(E(X^2) < oo and E(X) < oo, E(a*X^2 - X + 1) < oo and E(a*X^2 - X + 1) == a*E(X^2) - E(X) + 1)"),
    ("mean_of_sum", lambda: (ON_X, i, m("f(x*u[i])")),
     "implies(forall(i, d, E(f(X*u[i])) < oo), E(sum(f(X*u[i]), i, d)) < oo"
     " and E(sum(f(X*u[i]), i, d)) == sum(E(f(X*u[i])), i, d))"),
    *(("monotonicity", lambda sign=sign: (ON_X, m("x > 1"), m(f"f(x) {sign} 0")),
       f"implies(prob(X > 1) == 1 and forall(x, implies(x > 1, f(x) {sign} 0)), {conclusion})")
      for sign, conclusion in (
          (">=", "E(f(X)) >= 0"), (">", "implies(E(f(X)) < oo, E(f(X)) > 0)"),
          ("==", "E(f(X)) < oo and E(f(X)) == 0"))),
    ("monotonicity", lambda: (ON_X + ON_Y, m("a > 0"), m("x >= y")),
     f"implies(a > 0 and {TAKEN.format('implies(a > 0, x >= y)')}, E(X - Y) >= 0)"),
    ("vanishing", lambda: (ON_X, m("x")), "implies(prob(X >= 0) == 1 and E(X) < oo and E(X) == 0, prob(X == 0) == 1)"),
    ("domination", lambda: (ON_X, m("x > 1"), m("x*u"), m("f(x)")),
     "implies(prob(X > 1) == 1 and forall(x, implies(x > 1, norm(x*u)^2 <= f(x)^2)) and E(f(X)) < oo,"
     " norm(E(X*u)) < oo)"),
    ("fubini", lambda: (ON_X, ON_Y, m("f(x*y)")), lambda: fubini()),
    ("copies", lambda: (ON_Y, v, COPIES, [(x, I), (z, J)], m("x*z^2*y")), lambda: f.implication(
        m("dot(unit(i), unit(j)) == 0"), alike("Z[i]*Z[j]^2*Y", "X*X1[0]^2*Y"))),
    ("product_of_copies", lambda: (v, COPIES, i, x, m("f(x*u[i])")),
     "implies(forall(i, d, E(f(X*u[i])) < oo), E(prod(f(Z[i]*u[i]), i, d)) < oo"
     " and E(prod(f(Z[i]*u[i]), i, d)) == prod(E(f(X*u[i])), i, d))"),
    ("named_mean", lambda: (x, law("B"), m("f(x)")),
     "implies(a >= 0 and a <= 1, E(f(B)) < oo and E(f(B)) == a*f(1) + (1 - a)*f(0))"),
    ("named_mean", lambda: (i, law("C"), m("v[i]")),
     "implies(forall(i, d, u[i] >= 0) and sum(u) == 1, E(v[C]) < oo and E(v[C]) == sum(u[i]*v[i], i, d))"),
    ("named_mean", lambda: (x, N, m("x^2")), "implies(b >= 0, E(N^2) < oo and E(N^2) == a^2 + b)"),
    ("named_mean", lambda: (variable("U", ("d", "T")), law("H"), m("a")), "implies(d >= T, 0 == 0)"),
    ("named_mean", lambda: (v, laws.NAMED["haar"](m("u")), m("v")), lambda: f.implication(
        m("d >= 1"), probability.has_mean([(v, laws.NAMED["haar"](m("u")))], m("v"), f.haar_mean(v, m("v"))))),
    ("uniform_mean", lambda: (x, law("R"), m("sqrt(x)"), m("y"), m("z")),
     "implies(a < b and a <= y and y <= z and z <= b and forall(x, implies(y <= x <= z, x > 0 and x != 0)),"
     " E(indicator(y <= R <= z)*sqrt(R)/(2*R)) < oo"
     " and E(indicator(y <= R <= z)*sqrt(R)/(2*R)) == (sqrt(z) - sqrt(y))/(b - a))"),
    ("normal_image", lambda: (ON_Y, v, law("W"), m("w.T"), m("c"), z, m("f(z)*y")), lambda: normal_image()),
]  # fmt: skip


def alike(one, other):
    return m(f"iff(E({one}) < oo, E({other}) < oo) and E({one}) == E({other})")


def smooth_in_a_matrix():
    term, other = function(A, m("trace(A)")), variable("B", A.shape)
    gap = lambdas.gradient(term, A.poly) - lambdas.gradient(term, other.poly)
    bound = f.forall(A, f.forall(other, f.psd(f.squared_norm(A.poly - other.poly) - f.squared_norm(gap))))
    return f.iff(lambdas.smooth(term, ONE), f.both(lambdas.differentiable(term), bound))


def fubini():
    inner, sections = m("E(f(x*Y))"), laws.surely(ON_X, m("E(f(x*Y)) < oo"))
    in_turn = f.both(sections, laws.integrable(ON_X, inner), f.zero(laws.mean(ON_X, inner) - m("E(f(X*Y))")))
    finite = f.both(sections, laws.integrable(ON_X, m("E(sqrt(f(x*Y)^2))")))
    return f.both(f.implication(m("E(f(X*Y)) < oo"), in_turn), f.implication(finite, m("E(f(X*Y)) < oo")))


def normal_image():
    space, mapped = [*ON_Y, (z, laws.NAMED["normal"](m("dot(w, u) + c"), m("dot(w, A @ w)")))], "E(f(dot(w, W) + c)*Y)"
    together = f.iff(m(f"{mapped} < oo"), laws.integrable(space, m("f(z)*y")))
    no_atom = m("implies(dot(w, A @ w) > 0, prob(dot(w, W) + c == 0) == 0)")
    return f.implication(m("is_psd(A)"), f.both(together, f.zero(m(mapped) - laws.mean(space, m("f(z)*y"))), no_atom))


def each_statement(test):
    return pytest.mark.parametrize("place", range(len(STATEMENTS)), ids=[name for name, *_ in STATEMENTS])(test)


@each_statement
def test_what_a_rule_concludes(place):
    name, arguments, expected = STATEMENTS[place]
    theorem = rules.RULES[name](*arguments())
    assert theorem.conclusion is (expected() if callable(expected) else m(expected))
    assert not theorem.hypotheses


TRIVIAL = claim("0 == 0", let={}, random={})


def certificate_using(theorem):
    """A stored proof of TRIVIAL that holds this step."""
    proof = rules.tautology(goal(TRIVIAL), [rules.number(ZERO), theorem])
    return json.loads(json.dumps(write(proof, steps=[], given=[], absurd=False)))


@each_statement
def test_a_step_is_stored_and_replayed(place):
    name, arguments, _ = STATEMENTS[place]
    assert replay(TRIVIAL, certificate_using(rules.RULES[name](*arguments()))).rules[name.replace("_", "-")]


@pytest.mark.parametrize("name", ["_0", "x0", "y0", "s0", "t0"])
def test_a_rule_never_takes_a_free_variable_for_a_new_one(name):
    free = [variable(name, SCALAR), variable(name, SCALAR, "natural"), variable(name, ("d", 1), "index")]
    others, curve = [a.poly, m("l"), J], function(x, m("f(x)"))
    for step in (
        lambda c, n, e: analysis.numbering(I, lambdas.position(e)),
        lambda c, n, e: analysis.in_order(i, f.maximum(n, m("u[i]"))),
        lambda c, n, e: analysis.definition(lambdas.convex(curve, c)),
        lambda c, n, e: analysis.supporting_hyperplane(curve, c),
        lambda c, n, e: analysis.supporting_hyperplane(function(x, x.poly * c), ONE),
        lambda c, n, e: analysis.chain_rule(function(x, m("f(x)") * c), ONE, ONE),
        lambda c, n, e: analysis.chain_rule(curve, c, ONE),
        lambda c, n, e: analysis.chain_rule(curve, ONE, c),
        lambda c, n, e: analysis.linearisation(function(x, m("f(x)") * c), ONE, ONE, ONE),
        lambda c, n, e: analysis.linearisation(curve, c, ONE, ONE),
        lambda c, n, e: analysis.linearisation(curve, ONE, c, ONE),
        lambda c, n, e: analysis.linearisation(curve, ONE, ONE, c),
        lambda c, n, e: analysis.second_order(function(x, c), curve, ONE),
        lambda c, n, e: analysis.second_order(curve, function(x, c), ONE),
        lambda c, n, e: analysis.second_order(curve, curve, c),
        lambda c, n, e: probability.named_mean(i, laws.NAMED["categorical"](e), I),
        lambda c, n, e: probability.named_mean(i, law("C"), I.T @ e),
    ):
        renamed = f.substitute(step(*(each.poly for each in free)).conclusion, dict(zip(free, others, strict=True)))
        assert renamed is step(*others).conclusion


def test_steps_on_numbers_and_functions_that_are_refused():
    for name, *arguments in (
        ("induction", x, m("x >= 0")), ("induction", m("T").lone_atom, m("T >= 1")),
        ("whole_numbers", m("x"), ONE), ("whole_numbers", ONE, m("1/2")),
        ("numbering", m("v"), ZERO), ("numbering", I, m("x")), ("in_order", v, ONE),
        ("definition", m("differentiable(f)")), ("definition", m("x > 0")),
        ("supporting_hyperplane", function(x, m("x*u")), ONE),
        ("chain_rule", function(x, m("indicator(x > 0)")), ONE, ONE),
        ("fermat", k, m("k")), ("fermat", v, m("v")), ("fermat", v, ONE), ("fermat", x, m("x*A")),
        ("equals_for_equals", known(f.zero(m("k - x"))), m("k"), k, m("r[k]")),
        ("equals_for_equals", known(f.zero(m("x - k"))), m("x"), k, m("r[k]")),
        ("linearisation", SQUARE, ONE, ONE, m("A")), ("beyond", known(m("k >= 0")), k),
        # As matrices, any two functions are equal.
        ("equals_for_equals", known(f.zero(func.poly - SQUARE)), func.poly, func, m("f(x)")),
    ):  # fmt: skip
        assert refuses(rules.RULES[name], *arguments), (name, arguments)
    equal = rules.equals_for_equals(known(m("k == l")), m("k"), k, m("sum(r[t], t, k)"))
    assert equal.conclusion is m("sum(r[t], t, k) == sum(r[t], t, l)")


def test_steps_on_means_that_are_refused():
    symmetric, of_i = variable("S", SCALAR, "symmetric"), laws.NAMED["bernoulli"](m("u[i]"))
    naturals, narrow = [(k, laws.image(function(x, ONE), law("X")))], variable("Z", (1, 1), "index")
    for name, *arguments in (
        ("linearity", ON_X, m("y^2"), [(y, m("x"))]), ("linearity", ON_X, m("k"), [(k, m("x"))]),
        ("mean_of_sum", [(x, of_i)], i, m("x")), ("mean_of_sum", [(i, law("C"))], i, m("u[i]")),
        ("monotonicity", ON_X, f.TRUE, m("x != 0")), ("monotonicity", naturals, f.TRUE, m("k >= 0")),
        ("domination", naturals, f.TRUE, ONE, ONE), ("domination", ON_Y + naturals, f.TRUE, ONE, ONE),
        ("monotonicity", ON_X, f.TRUE, m("differentiable(f)")),
        ("copies", [], v, law("V"), [(x, I)], m("x")), ("copies", [], v, COPIES * 2, [(x, I)], m("x")),
        ("copies", [], v, COPIES, [(x, m("u"))], m("x")), ("copies", [], v, COPIES, [(x, I), (y, m("u"))], m("x")),
        ("copies", [], v, COPIES, [(x, I)], m("x*v[j]")), ("copies", [(i, law("C"))], v, COPIES, [(x, I)], m("x")),
        ("copies", [], v, COPIES, [(symmetric, I)], ONE), ("copies", [], j, COPIES, [], ONE),
        ("product_of_copies", v, COPIES, i, x, m("x*v[j]")),
        ("product_of_copies", v, laws.iid(of_i, "d"), i, x, m("x")),
        ("product_of_copies", v, COPIES, i, symmetric, ONE), ("product_of_copies", j, COPIES, i, x, ONE),
        ("named_mean", x, law("X"), ONE), ("named_mean", x, N * 2, ONE), ("named_mean", x, law("R"), m("x")),
        ("named_mean", x, N, m("exp(x^2)")), ("named_mean", a, N, m("a")), ("named_mean", symmetric, N, ONE),
        ("uniform_mean", x, N, m("x"), ZERO, ONE), ("uniform_mean", x, law("R"), m("x"), m("x"), ONE),
        ("uniform_mean", x, law("R"), m("x"), ZERO, m("x")), ("uniform_mean", symmetric, law("R"), ONE, ZERO, ONE),
        ("normal_image", [], x, law("R"), ONE, ONE, y, m("y")), ("normal_image", [], x, N, ONE, ONE, y, m("x*y")),
        ("normal_image", ON_Y, x, laws.NAMED["normal"](ZERO, ZERO), m("y"), ONE, z, m("z")),
        ("normal_image", [], x, N, ONE, m("x"), y, m("y")), ("normal_image", [], x, N, ONE, ONE, x, ONE),
        ("normal_image", [], symmetric, N, ONE, ONE, y, ONE), ("normal_image", [], x, N, ONE, ONE, symmetric, ONE),
        ("normal_image", [], narrow, N, ONE, ONE, y, ONE),
    ):  # fmt: skip
        assert refuses(rules.RULES[name], *arguments), (name, arguments)


def follows(conclusion, *steps):
    return not refuses(rules.tautology, conclusion, steps)


def test_linearity_on_a_ratio_of_normals_proves_nothing():
    normals = {"n": "normal(0, 1)", "o": "normal(0, 1)"}
    stated, space = claim("E(n/o + 1) == E(n/o) + 1", let={}, random=normals), [(x, law("n")), (y, law("n"))]
    step, exists = probability.linearity(space, m("z + 1"), [(z, m("x/y"))]), laws.integrable(space, m("x/y"))
    defined = rules.assume(laws.surely([(y, law("n"))], m("y != 0"))), rules.number(ONE), rules.assume(m("1 >= 0"))
    assert not follows(goal(stated), step, *defined)
    assert follows(goal(stated), step, *defined, rules.assume(exists))


def test_a_sum_that_has_a_mean_does_not_give_its_parts_one():
    # Splitting E(f(X) + (1 - f(X))) = 1 would give 0 + 0 = 1 where f(X) has no mean.
    step = probability.linearity(ON_X, m("y + z"), [(y, m("f(x)")), (z, m("1 - f(x)"))])
    assert not follows(m("1 == E(f(X)) + E(1 - f(X))"), step)
    parts = probability.linearity(ON_X + ON_Y, m("a + c"), [(a, m("x")), (c, m("y"))])
    only_in_a_step = claim("E(X + Y) == E(X + Y)", steps="E(X + Y) == E(X) + E(Y)", let={})
    assert not follows(goal(only_in_a_step, steps=[0]), parts, rules.number(ZERO))
    assert follows(goal(claim("E(X + Y) == E(X) + E(Y)", let={})), parts)


def test_a_mean_that_is_zero_for_want_of_a_value_is_not_positive():
    positive = rules.assume(m("forall(x, x^2 + 1 > 0)"))
    step = probability.monotonicity(ON_X, f.TRUE, m("x^2 + 1 > 0"))
    assert not follows(m("E(X^2 + 1) > 0"), step, positive)
    assert follows(m("implies(E(X^2 + 1) < oo, E(X^2 + 1) > 0)"), step, positive)


def test_the_mean_of_a_product_of_dependent_variables_does_not_split():
    assert refuses(probability.linearity, ON_X, m("x*y"), [(y, m("x"))])
    assert refuses(probability.linearity, ON_X, m("y*z"), [(y, m("x")), (z, m("x"))])
    assert refuses(probability.fubini, ON_X, ON_X, m("x*x"))
    assert refuses(probability.fubini, ON_X, [(y, laws.NAMED["normal"](m("x"), ONE))], m("x*y"))
    assert refuses(probability.fubini, [(y, laws.NAMED["normal"](m("x"), ONE))], ON_X, m("x*y"))


def test_the_same_copy_twice_is_not_two_copies():
    twice = probability.copies([], v, COPIES, [(x, I), (y, I)], m("x*y"))
    assert twice.conclusion is f.implication(m("dot(unit(i), unit(i)) == 0"), alike("Z[i]^2", "X*X1[0]"))
    assert refuses(probability.copies, [], v, COPIES, [(x, I), (x, J)], m("x*x"))
    thrice = probability.copies([], v, COPIES, [(x, I), (y, J), (z, I)], m("x")).conclusion
    assert thrice.args[0] is m("not (dot(unit(i), unit(j)) == 0 and dot(unit(i), unit(i)) == 0)")


def test_a_copy_that_is_picked_by_looking_at_the_copies_has_another_law():
    for looked_at in (m("v"), m("x*u")):
        picked = f.substitute(m("unit(J[k])"), {k: lambdas.position(looked_at)})
        assert refuses(probability.copies, [], v, COPIES, [(x, picked)], m("x"))


def test_an_induction_needs_its_base():
    step = (
        rules.assume(f.forall(k, m("implies(k + 1 == k, k + 2 == k + 1)"))),
        rules.assume(m("implies(1 == 0, 1 == 0)")),
    )
    assert not follows(m("r[0] > 0"), analysis.induction(k, m("r[k] > 0")), *step)
    onwards = rules.assume(f.forall(k, m("implies(r[k] > 0, r[k + 1] > 0)")))
    wanted, induction = f.forall(k, m("r[k] > 0")), analysis.induction(k, m("r[k] > 0"))
    assert not follows(wanted, induction, onwards)
    assert follows(wanted, induction, onwards, rules.assume(m("r[0] > 0")))


def test_a_step_size_that_depends_on_the_horizon_moves_with_it():
    # r[k] = r[0] - 1 after k steps of 1/k. The step must then speak of steps of 1/(k + 1), and of a new run.
    run = "forall(t, {0}, r[t + 1] == r[t] - 1/({0}))"
    p = m(f"implies({run.format('k')}, r[k] <= r[0])")
    later = m(f"implies({run.format('k + 1')}, r[k + 1] <= r[0])")
    onwards = f.forall(k, f.implication(p, later))
    assert onwards in f.negation(analysis.induction(k, p).conclusion.args[0]).args
    assert refuses(rules.generalise, known(f.implication(p, later), m(run.format("k"))), k)
    assert refuses(analysis.induction, m("T").lone_atom, m(run.format("T")))


def test_a_smooth_function_is_not_convex():
    smooth, tangent = m("smooth(F, a)"), m("exists(w, subgradient(w, F, u))")
    steps = rules.assume(smooth), analysis.definition(smooth), analysis.supporting_hyperplane(F, m("u"))
    assert not follows(tangent, *steps)
    assert follows(tangent, *steps, rules.assume(m("convex(F)")))


def test_a_random_function_cannot_be_put_for_a_function():
    # E(f(0)*X) = f(0)*E(X) with the function f = X would say that a variance is zero.
    every = rules.assume(f.forall(func, m("E(f(0)*X) == f(0)*E(X)")))
    bound = m("E(f(0)*X)").lone_atom.args[0].lone_atom.detail
    for draw in (x, bound, variable("ω0:0", SCALAR)):
        instance = rules.instantiate(every, function(y, draw.poly)).conclusion
        assert instance is f.substitute(m("E(a*X) == a*E(X)"), {a: draw.poly})
    for value in (law("X"), m("x"), function(v, m("F(v)")), function(x, m("x*u"))):
        assert refuses(rules.instantiate, every, value)


def test_a_certificate_for_one_law_does_not_prove_a_claim_on_another():
    def stated(second):
        return claim("E(X) == E(Y)", let={}, random={"X": "law(real)", "Y": second})

    copied = stated("iid(X, 1)")
    certificate = write(rules.tautology(goal(copied), [rules.number(ZERO)]), steps=[], given=[], absurd=False)
    assert replay(copied, certificate)
    with pytest.raises(Refusal, match="something else"):
        replay(stated("law(real)"), certificate)

"""The kernel's reading of a claim: what each operation means, where it is defined, and what a proof must reach."""

import pytest
from notation import defined, m, refuses, variables

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.goals import goal, restates
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Atom, Refusal, eye, scalar, variable
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, Variable, number

x, y, i = variables("x y i")
X, Y, I, J, A, B, S, u, v = (atom.poly for atom in variables("x y i j A B S u v"))  # noqa: E741


def applied(op, *args, detail=None):
    return Atom(op, args, (1, 1), detail).poly


MEANINGS = {
    "x == y": lambda: Atom("zero", (X - Y,)),
    "x != y": lambda: Atom("not", (f.zero(X - Y),)),
    "x >= y": lambda: Atom("psd", (X - Y,)),
    "x > y": lambda: Atom("pd", (X - Y,)),
    "x <= y": lambda: f.psd(Y - X),
    "x < y": lambda: f.pd(Y - X),
    "is_psd(A)": lambda: f.psd(A),
    "is_pd(A)": lambda: f.pd(A),
    "covers(A, B)": lambda: f.zero(A @ f.inverse(A, "pinv") @ B - B),
    "x > 0 and y > 0": lambda: Atom("and", (f.pd(X), f.pd(Y))),
    "x > 0 or y > 0": lambda: Atom("or", (f.pd(X), f.pd(Y))),
    "implies(x > 0, y > 0)": lambda: m("not x > 0 or y > 0"),
    "iff(x > 0, y > 0)": lambda: m("implies(x > 0, y > 0) and implies(y > 0, x > 0)"),
    "forall(x, x > y)": lambda: f.forall(x, f.pd(X - Y)),
    "forall(t, t > y)": lambda: m("forall(x, implies(x > 0, x > y))"),
    "forall(P, P == A)": lambda: f.forall(S.lone_atom, m("implies(is_psd(S), S == A)")),
    "forall(i, d, v[i] > 0)": lambda: f.forall(i, f.pd(I.T @ v)),
    "exists(t, t > y)": lambda: m("not forall(x, implies(x > 0, not x > y))"),
    "S": lambda: variable("S", ("d", "d"), "symmetric").poly,
    "unit(i)": lambda: variable("i", ("d", 1), "index").poly,
    "2*x - -y": lambda: X + X + Y,
    "A @ B + eye(d)": lambda: A @ B + eye("d"),
    "outer(u, v)": lambda: u @ v.T,
    "A[i, j]": lambda: I.T @ A @ J,
    "v[0]": lambda: Atom("basis", (), ("d", 1), 0).poly.T @ v,
    "sqrt(x)": lambda: applied("root", X, detail=2),
    "norm(A)": lambda: m("sqrt(trace(A.T @ A))"),
    "abs(x)": lambda: applied("max", -X, X),
    "min(x, y, 1)": lambda: -f.build("max", [f.build("max", [-X, -Y]), scalar(-1)]),
    "max(x, y)": lambda: applied("max", X, Y),
    "max(x, y, 1)": lambda: m("max(max(x, y), 1)"),
    "A/x": lambda: A * applied("inv", X),
    "1/((x + 1)*(y + 1)**2)": lambda: f.inverse(X + scalar(1)) * f.inverse(Y + scalar(1)) ** 2,
    "1/((x + 1)*(y + 1))**1": lambda: m("1/(x + 1)/(y + 1)"),
    "1/norm(u + v)**2": lambda: f.inverse((u + v).T @ (u + v)),
    "1/x**0": lambda: scalar(1),
    "1/x**-1": lambda: X,
    "1/x**(3/2)": lambda: m("1/sqrt(x)**3"),
    "A**-2": lambda: f.inverse(A) @ f.inverse(A),
    "x**(-2/3)": lambda: f.inverse(applied("root", X, detail=3)) ** 2,
    "x**(1/12)": lambda: applied("root", X, detail=12),
    "x**(1/13)": lambda: m("exp(log(x)/13)"),
    "x**y": lambda: applied("exp", Y * applied("log", X)),
    "norm(u)**4": lambda: (u.T @ u) ** 2,
    "limit(y/x, x, oo)": lambda: f.limit(x, Y * f.inverse(X)),
    "sum(v[i], i, d)": lambda: f.bind("sum", i, I.T @ v).poly,
}


@pytest.mark.parametrize("text", MEANINGS)
def test_what_an_operation_means(text):
    assert m(text) == MEANINGS[text]()


ALWAYS = f.TRUE
DOMAINS = {
    "x + exp(y)*norm(A)*rank(A)*abs(x)*det(pinv(A))/2": ALWAYS,
    "x/0": "0 != 0",
    "x/(2*y*(y + 1)**2)": "y != 0 and y + 1 != 0",
    "0*inv(A)": "det(A) != 0",
    "log(1/x)": "x != 0 and 1/x > 0",
    "sqrt(x)": "x >= 0",
    "x**0 + x**1 + x**2": ALWAYS,
    "A**-1": "det(A) != 0",
    "x**(1/12)": "x >= 0",
    "x**(1/13)": "x > 0",
    "x**(-1/2)": "x > 0",
    "x**(1/y)": "y != 0 and x > 0",
    "norm(v/x)**2": "x != 0",
    # Conditions are read from left to right, and stop early.
    "1/x > 0 and 1/y > 0": "x != 0 and implies(1/x > 0, y != 0)",
    "1/x > 0 or 1/y > 0": "x != 0 and (1/x > 0 or y != 0)",
    "implies(x > 0, 1/y > 0)": "implies(x > 0, y != 0)",
    "iff(x > 0, 1/y > 0)": "y != 0",
    # Binders
    "sum(1/v[i], i, d)": "forall(i, d, v[i] != 0)",
    "forall(t, log(t + x) > 0)": "forall(t, t + x > 0)",
    "exists(y, log(y) > 0)": "forall(y, y > 0)",
    "limit(1/x, x, oo)": lambda: f.both(f.eventually(x, m("x != 0")), f.converges(x, f.inverse(X))),
    "E(g/x + h)": "is_psd(C) and is_psd(S) and x != 0",
    "E(F)": ALWAYS,
    # A derivative needs room on both sides, but only in what moves.
    "diff(sqrt(x) + sqrt(y), x)": "x > 0 and y >= 0",
    "diff(diff(sqrt(x) + sqrt(y), x), y)": "x > 0 and y > 0",
    "diff(x**(3/2), x)": "x > 0",
    "diff(norm(x*A) + norm(B), x)": "norm(x*A)**2 > 0",
    "diff(norm(x*v)**2 + det(x) + det(A) + abs(y) + exp(x), x)": ALWAYS,
    "diff(det(A + x*B), x)": "det(A + x*B) != 0",
    "diff(diff(det(A + x*B), x), y)": "det(A + x*B) != 0",
    "diff(det(A + 0*x*B), x)": ALWAYS,
    "diff(abs(x), x)": "x != 0",
    "diff(max(x, y, 1), x)": "x != y and x != 1 and y != 1",
    "diff(min(x, y), x)": "x != y",
    "diff(xlogy(x, y), x)": "y > 0",
    "diff(prod(x*v), x)": "det(diag(x*v)) != 0",
    "diff(sigmoid(x) + tanh(x) + pi + logsumexp(x*v) + norm(softmax(x*v))^2 + norm(vec(x*A))^2, x)": ALWAYS,
    "diff(vstack(x*u, v), x)": ALWAYS,
    "diff(E(n), a)": "b >= 0",
    "diff(E(n), b)": "b > 0 or forall(b, b >= 0)",
    "xlogy(x, y)": "x == 0 or y > 0",
    "lambda_max(A)": "A == A.T",
    "sqrtm(A)": "is_psd(A)",
    "opnorm(A) + nuclear(A) + max(v) + prod(v) + sigmoid(x) + logsumexp(v) + pi": ALWAYS,
    "trace(outer(u, v)) + min(x, y)": ALWAYS,
    "covers(A, B)": ALWAYS,
}


@pytest.mark.parametrize("text", DOMAINS)
def test_where_an_operation_is_defined(text):
    expected = DOMAINS[text]
    assert defined(text) is m(expected() if callable(expected) else expected)


@pytest.mark.parametrize(
    "text",
    [
        "diff(0*pinv(x*A), x)", "diff(0*rank(x), x)", "diff(0*max(x*v), x)", "diff(0*opnorm(x*A), x)",
        "diff(0*lambda_max(x*S), x)", "diff(0*sqrtm(x*P), x)", "diff(0*nuclear(x*A), x)", "diff(0*limit(x, y, oo), x)",
    ],
)  # fmt: skip
def test_what_the_kernel_cannot_show_to_be_defined(text):
    assert refuses(defined, text)


def claim(show, **rest):
    return parse_claim("test", {"let": {"x": "real", "y": "real"}, "show": show, **rest})


def citing(statement):
    return [{"name": "Lemma", "cite": "a book", "show": statement}]


def test_a_goal_asks_that_each_part_is_defined_where_it_is_reached():
    found = claim("1/y > 0", let={"x": "positive", "y": "real"}, assume="log(y) > 0", steps=["x > 1", "sqrt(x) > 0"])
    reached = "implies(x > 0, y > 0 and implies(log(y) > 0, {}))"
    assert goal(found) is m(reached.format("y != 0 and 1/y > 0"))
    assert goal(found, steps=[1]) is m(reached.format("x >= 0 and sqrt(x) > 0 and y != 0 and 1/y > 0"))
    assert goal(found, absurd=True) is m("implies(x > 0, y > 0 and not log(y) > 0)")


def test_a_citation_is_assumed_only_where_it_is_defined():
    found = claim("y > 0", given=citing("log(x) > 0"))
    assert goal(found) is m("y > 0")
    assert goal(found, given=[0]) is m("implies(implies(x > 0, log(x) > 0), y > 0)")
    assert refuses(lambda: goal(found, given=[0], absurd=True))
    assert refuses(lambda: goal(claim("y > 0", given=["a bare name"]), given=[0]))


@pytest.mark.parametrize(
    ("cited", "show", "restates"),
    [
        ("x > y", "y < x", True),
        ("2*x > 2*y", "3*x > 3*y", True),
        ("2*x >= 2*y", "x >= y", True),
        ("2*y == 2*x", "x == y", True),
        ("x != y", "x != y", True),
        ("x > 0 and y > 0", "2*y > 0", True),
        ("x > 0 and y > 0", "y > 0 and x > 0", True),
        ("x > 0", "x > 0 and 2*x > 0", True),
        ("not x > y", "x <= y", True),
        ("not 2*x >= 2*y", "x < y", True),
        ("x != y", "not 2*y == 2*x", True),
        ("x > 0 or y > 0", "implies(y <= 0, 2*x > 0)", True),
        ("not (x > 0 or y > 0)", "y <= 0", True),
        ("not (x > 0 and y > 0)", "y <= 0 or x <= 0", True),
        ("x > 0 or x > 0 and 2*x > 0", "x > 0", True),
        ("forall(x, x > y)", "forall(x, 2*y < 2*x)", True),
        ("forall(x, x > y)", "not forall(x, x > y)", False),
        ("forall(x, x > y)", "forall(x, x <= y)", False),
        ("not is_psd(x*eye(2))", "is_pd(-x*eye(2))", False),
        ("not is_psd(x*eye(2))", "is_psd(x*eye(2))", False),
        ("is_pd(x*eye(2))", "is_psd(x*eye(2))", False),
        ("not x > y", "x < y", False),
        ("not x > y", "x >= y", False),
        ("x != y", "x == y", False),
        ("x > 0", "x > 0 and y > 0", False),
        ("x > 0 or y > 0", "x > 0", False),
        ("x > 0 or y > 0", "x > 0 or y > 1", False),
        ("x > y", "x >= y", False),
        ("x > y", "y > x", False),
        ("x == y", "x == 2*y", False),
    ],
)
def test_a_citation_that_restates_the_claim_is_not_assumed(cited, show, restates):
    assert refuses(lambda: goal(claim(show, given=citing(cited)), given=[0])) is restates


LAW = Expr("cauchy", (number(0), number(1)), SCALAR, Variable("z", "real"))


@pytest.mark.parametrize(
    "node",
    [Expr("euler", (), SCALAR), Expr("erf", (number(1),), SCALAR), Expr("root", (number(1),), SCALAR),
     Expr("divides", (number(1), number(2))), Expr("E", (number(1), LAW), SCALAR)],
    ids=lambda node: node.op,
)  # fmt: skip
def test_an_unknown_operator_has_no_meaning_and_no_domain(node):
    for read in (Meaning({}), Meaning({}).defined):
        with pytest.raises(Refusal, match="the kernel does not know"):
            read(node)


@pytest.mark.parametrize("cited", ["x > 0", "y > 0"])
def test_one_of_two_clauses_restates_neither_both_nor_either(cited):
    assert not restates(m(cited), m("x > 0 and y > 0")) and not restates(m(cited), m("x > 0 or y > 0"))
    assert restates(m(cited), m(f"{cited} or 2*{cited}"))

"""What the kernel makes of functions, their derivatives, and Gaussian means beyond polynomials."""

import pytest
from notation import TYPES, is_unknown_mean, m, refuses, variables

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.means import frame_mean, gaussian_mean, has_every_moment
from matchproof.theory.kernel.terms import variable
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.tree import Expr, Variable, number, use

LET = {name: kind for kind, names in TYPES.items() for name in names.split()} | {"p": "simplex(d)"}


def read(text, **define):
    """The term, and what makes it defined. F, G and H are functions of x, v and A, and Q of p and of t."""
    heads = {"F": "F(x)", "G": "G(v)", "H": "H(A)", "Q": "Q(p)", "R": "R(t)"}
    table = {"let": LET, "define": {heads[name]: body for name, body in define.items()}, "show": f"{text} == {text}"}
    claim = parse_claim("test", table)
    meaning = Meaning.of(claim.declared)
    return meaning(claim.show.args[0]), meaning.defined(claim.show.args[0])


def test_a_derivative_is_taken_at_its_point():
    assert read("grad(F, 1/y)", F="x^3*y + log(x)") == (m("3*y/y^2 + y"), m("y != 0 and 1/y > 0"))
    assert read("hessian(F, x*x)", F="x^4") == (m("12*x^4"), f.TRUE)
    assert read("grad(G, u)", G="dot(v, A @ v)")[0] == m("stack(dot(unit(i), (A + A.T) @ u), i, d)")
    assert read("grad(G, u)", G="norm(v)")[1] is m("dot(u, u) > 0")
    assert read("grad(H, B)", H="det(A)")[1] is m("det(B) != 0")


def test_the_variable_of_a_line_is_new():
    named = variable("_0", (1, 1)).poly
    claim = parse_claim("test", {"let": LET, "define": {"F(x)": "x^2*y"}, "show": "grad(F, z) == 0"})
    assert Meaning({"y": named, "z": m("z")})(claim.show.args[0]) == named * m("2*z")


def test_it_is_no_part_of_the_direction():
    named, (x, y) = variable("_0", (1, 1)).poly, (use(Variable(name, "real")) for name in "xy")
    node = Expr("derivative", (Expr("exp", (x,), (1, 1)), number(0), y), (1, 1), x.value)
    assert Meaning({"y": named})(node) == m("exp(0)") * named


def test_a_derivative_of_a_derivative_needs_both_to_be_smooth():
    assert read("diff(grad(F, sqrt(y)), y)", F="x*abs(y)")[1] is m("y > 0 and y != 0")


def test_a_call_needs_its_argument_to_have_the_type():
    in_simplex = m("forall(i, d, u[i] >= 0) and sum(u[i], i, d) == 1")
    assert read("Q(u)", Q="dot(p, w)") == (m("dot(u, w)"), in_simplex)
    assert read("R(1/y)", R="t + 1/z") == (m("1/y + 1/z"), m("y != 0 and 1/y > 0 and z != 0"))
    assert read("F(1/y)", F="z")[1] is m("y != 0 and 0 == 0")


def test_under_a_derivative_it_must_keep_the_type_nearby():
    assert read("grad(G, u)", Q="dot(p, w)", G="Q(v)")[1] is m(
        "forall(v, forall(i, d, v[i] >= 0) and sum(v[i], i, d) == 1)"
    )
    assert read("grad(R, y)", R="t^2")[1] is m("y > 0 or forall(y, y > 0)")
    assert read("grad(F, y)", R="t", F="x*R(z)")[1] is m("z > 0")


def test_an_equation_does_not_hold_nearby_for_holding_at_a_point():
    table = {"let": {"x": "real", "B": "orthonormal(1, 1)"}, "define": {"F(B)": "B", "H(x)": "F(2*x)"}}
    claim = parse_claim("test", table | {"show": "grad(H, x) == 0"})
    assert Meaning.of(claim.declared).defined(claim.show) is m("forall(x, 4*x*x == 1)")


def test_a_matrix_that_is_definite_need_not_be_symmetric_nearby():
    table = {"let": {"A": "matrix(d, d)", "B": "pd(d)"}, "define": {"F(B)": "trace(B)", "H(A)": "F(A)"}}
    claim = parse_claim("test", table | {"show": "grad(H, B) == 0"})
    assert Meaning.of(claim.declared).defined(claim.show) is m("forall(A, is_pd(A))")


@pytest.mark.parametrize(
    ("mean", "value"),
    [
        ("E(exp(x*l + y))", "exp(x^2/2 + y)"),
        ("E(sum(h[i]^2, i, d))", "sum(S[i, i] + w[i]^2, i, d)"),
        ("E(sum(g[i]^2*v[i], i, d)*x)", "x*sum(C[i, i]*v[i], i, d)"),
        ("E(3*sum((U.T @ F)[0, i]^2, i, r) + trace(F.T @ F))", "3*sum(E((U.T @ F)[0, i]^2), i, r) + E(trace(F.T @ F))"),
        ("E(sum(f)*f[i])", "sum(E(f[j]*f[i]), j, d)"),
        ("E(sum(g)^2)", "sum(sum(C[i, j], i, d), j, d)"),
        ("E(A @ hadamard(h, v))", "sum(w[i]*v[i]*A @ unit(i), i, d)"),
        ("E(hadamard(h, v).T)", "sum(w[i]*v[i]*unit(i).T, i, d)"),
        ("E(dot(u, hadamard(h, v)))", "sum(w[i]*v[i]*u[i], i, d)"),
        ("E(3*diag(h))", "3*sum(w[i]*diag(unit(i)), i, d)"),
        ("E(kron(A, h.T))", "sum(w[i]*kron(A, unit(i).T), i, d)"),
        ("E(vec(outer(g, g)))", "sum(sum(C[i, j]*vec(outer(unit(i), unit(j))), i, d), j, d)"),
    ],
)
def test_a_mean_goes_inside_sums_and_linear_operators(mean, value):
    assert m(mean) == m(value)


@pytest.mark.parametrize(
    "body",
    ["n*exp(l^2)", "n*pinv(l)", "exp(n*l) - exp(-n*l)", "exp(l^2)", "exp(abs(l))", "l*pinv(F.T @ A @ F)", "n*log(l^2)",
     "n*max(exp(l^2), 1)", "n*sum(exp(g[i]^2), i, d)", "abs(l)"],
)  # fmt: skip
def test_a_mean_must_be_shown_to_exist_although_one_variable_averages_it_away(body):
    assert is_unknown_mean(f"E({body})")


@pytest.mark.parametrize(
    "factor",
    ["abs(x)", "exp(2*x + y^2)", "sqrt(x^2)", "rank(x*A)", "det(A + x*B)", "max(x*v)", "lambda_max(x*S)", "pinv(y)",
     "sum(abs(x*v[i]), i, d)", "trace(diag(abs(x*u)))", "norm(kron(abs(x*v), vec(outer(u, abs(x*v)))))^2"],
)  # fmt: skip
def test_a_moderate_term_has_every_moment(factor):
    assert has_every_moment(m(factor), m("x").free)


def test_an_exponent_must_be_affine_whatever_its_variables_are_called():
    first, second = (variable(f"_{k}", (1, 1)).poly for k in range(2))
    assert has_every_moment(f.opaque("exp", first * m("x") + second), m("x").free | second.free)
    assert not has_every_moment(f.opaque("exp", first * second), first.free | second.free)
    assert not has_every_moment(f.opaque("exp", m("x*y")), m("x*y").free)


def test_what_is_moderate_needs_moderate_arguments():
    assert not has_every_moment(m("max(exp(x^2), 1)"), m("x").free)


def test_a_twin_is_no_variable_of_the_exponent():
    u, v = variables("u v")
    gram = f.substitute(m("dot(u, u)*dot(v, v) - dot(u, v)^2"), {v: variable("_0", ("d", 1)).poly})
    assert not has_every_moment(f.opaque("exp", gram), frozenset([u]))
    # With one twin for both variables, this would pass for affine.
    assert not has_every_moment(m("exp((x - y)^2)"), m("x*y").free)


@pytest.mark.parametrize("name", ["_0", "_1"])
@pytest.mark.parametrize(
    "texts",
    [("exp(v[i])", "w", "S"), ("kron(outer(v, v), unit(i))", "w", "S"), ("sum(v[j]^2, j, d)", "unit(i)", "S"),
     ("sum(v[j]^2, j, d)", "w", "outer(unit(i), unit(i))")],
)  # fmt: skip
def test_an_index_of_the_body_or_the_law_is_not_captured(texts, name):
    i, v = variables("i v")
    renaming = {i: variable(name, ("d", 1), "index").poly}
    renamed = (f.substitute(m(text), renaming) for text in texts)
    assert gaussian_mean(v, *renamed) == f.substitute(gaussian_mean(v, *map(m, texts)), renaming)


def test_a_sum_under_a_frame_captures_no_index():
    (i,), frame = variables("i"), variable("frame", ("d", 1))
    body = f.substitute(m("sum(v)*v[i]"), {m("v").lone_atom: frame.poly})
    renaming = {i: variable("_0", ("d", 1), "index").poly}
    assert frame_mean(frame, f.substitute(body, renaming)) == f.substitute(frame_mean(frame, body), renaming)


def test_an_exponential_moves_the_mean():
    x, v = m("x").lone_atom, m("v").lone_atom
    shift = m("sum(A[i, 0]*unit(i), i, d)")
    expected = f.opaque("exp", m("y") + (m("w") + m("S") @ shift * m("1/2")).T @ m("A") @ f.basis(0, "d"))
    assert gaussian_mean(v, m("exp((A.T @ v)[0] + y)*v"), m("w"), m("S")) == expected * (m("w") + m("S") @ shift)
    assert gaussian_mean(x, m("x*exp(y*x)"), m("a"), m("b")) == m("exp(y*a + y^2*b/2)*(a + b*y)")
    assert refuses(gaussian_mean, x, m("exp(x^2)"), m("a"), m("b"))

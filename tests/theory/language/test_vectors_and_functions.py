"""Vectors, blocks, spectra and a user's functions: what they mean, and what is said of a wrong one."""

import numpy as np
import pytest
from building import claim, point
from scipy import linalg, special, stats

from matchproof.numerics.descent.evaluator import Clock, Floats
from matchproof.numerics.exact.field import doubles
from matchproof.numerics.exact.point import Status, exactly, judge
from matchproof.numerics.exact.scope import Meter
from matchproof.reports import typeset
from matchproof.reports.content.statement import statement
from matchproof.reports.formats.mathml import typst_math
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.language.spelling import ExpressionError

LET = {
    "x": "real", "y": "real", "t": "positive", "u": "vector(n)", "v": "vector(n)", "w": "vector(m)", "p": "simplex(n)",
    "q": "simplex(n)", "A": "matrix(m, n)", "B": "matrix(m, n)", "S": "pd(n)", "i": "index(m)",
}  # fmt: skip
VALUES = {
    "n": 3, "m": 2, "x": "3/2", "y": -2, "t": 2, "u": [1, -2, "1/2"], "v": [3, 1, 2], "w": [-1, 4], "i": [0, 1],
    "p": ["1/4", 0, "3/4"], "q": ["1/2", "1/3", "1/6"], "A": [[1, 2, -1], [0, 3, 5]], "B": [[2, 0, 1], [1, -1, 4]],
    "S": [[3, 1, 0], [1, 2, 1], [0, 1, 4]],
}  # fmt: skip
DEFINE = {"f(u)": "norm(A @ u - w)^2 + logsumexp(u)", "g(u)": "tanh(A @ u)", "h(A)": "trace(A @ S @ A.T)"}
AT = point(claim("0 == 0", LET), **VALUES)
x, y, u, v, w, p, q, A, B, S = (AT.values[name].astype(float).squeeze() for name in "xyuvwpqABS")
SOFT = special.softmax(u)
MEANINGS = {
    "ones(n)": np.ones(3), "ones(m, n)": np.ones((2, 3)), "pi + π": 2 * np.pi, "stack(u[j]*v[j]^2, j, n)": u * v**2,
    "block([[S, A.T], [B, 0]])": np.block([[S, A.T], [B, np.zeros((2, 2))]]), "block([[u], [x], [w]])": [*u, x, *w],
    "block([[x, 1], [0, y]])": [[x, 1], [0, y]], "block([[A, w]])": np.c_[A, w], "kron(A, w)": np.kron(A, w[:, None]),
    "vec(A)": A.ravel("F"), "hadamard(A, B)": A * B, "hadamard(u, v)": u * v, "hadamard(u.T, v.T)": u * v,
    "diagonal(S)": S.diagonal(), "A[i]": A[1], "A[0]": A[0], "A.T[0]": A[:, 0], "A[i][0]": A[1, 0], "sum(u)": u.sum(),
    "mean(u)": u.mean(), "max(u)": 1, "min(u)": -2, "prod(u[j] + 3, j, n)": (u + 3).prod(), "prod(v)": 6,
    "exp(u)": np.exp(u), "log(v)": np.log(v), "sqrt(v)": np.sqrt(v), "abs(u)": abs(u), "relu(u)": u.clip(0),
    "sigmoid(u)": special.expit(u), "tanh(u)": np.tanh(u), "softplus(u)": np.log1p(np.exp(u)), "cosh(u)": np.cosh(u),
    "sinh(x)": np.sinh(x), "softmax(u)": SOFT, "logsumexp(u)": special.logsumexp(u), "entropy(p)": stats.entropy(p),
    "kl(p, q)": stats.entropy(p, q), "kl(p, softmax(u))": stats.entropy(p, SOFT), "norm(u, 1)": 3.5, "norm(u, oo)": 2,
    "norm(u, ∞) + norm(u, 2)": 2 + linalg.norm(u), "norm(u, 3/2)": linalg.norm(u, 1.5), "opnorm(A)": linalg.norm(A, 2),
    "nuclear(A)": linalg.norm(A, "nuc"), "lambda_max(S)": linalg.eigvalsh(S)[-1], "λ_min(S)": linalg.eigvalsh(S)[0],
    "sqrtm(S)": linalg.sqrtm(S), "logdet(S)": np.log(linalg.det(S)), "g(2*v)": np.tanh(2 * A @ v),
    "grad(f, u)": 2 * A.T @ (A @ u - w) + SOFT, "hessian(f, u)": 2 * A.T @ A + np.diag(SOFT) - np.outer(SOFT, SOFT),
    "jacobian(g, u)": A / np.cosh(A @ u)[:, None] ** 2, "jacobian(f, u).T": 2 * A.T @ (A @ u - w) + SOFT,
    "sqrtm(x) + nuclear(y)": np.sqrt(x) + abs(y), "grad(h, B)": 2 * B @ S, "hessian(h, B)": 2 * np.kron(S, np.eye(2)),
}  # fmt: skip


def term(text, define=DEFINE, let=LET):
    return claim(f"{text} == {text}", let, define=define).show.args[0]


@pytest.mark.parametrize("text", MEANINGS)
def test_it_means_what_numpy_and_scipy_mean(text):
    node, values = term(text), {name: value.astype(float)[None] for name, value in AT.values.items()}
    exact = exactly(AT, Meter(), lambda at: doubles(at.value(node)))
    floats = Floats(AT.sizes, {}, Clock(1e9)).binding(values).value(node)
    assert exact.shape == AT.extent(node.dims)
    assert np.allclose(exact.squeeze(), MEANINGS[text], rtol=1e-12) and np.allclose(floats.squeeze(), MEANINGS[text])


def test_each_is_typeset_and_no_two_alike():
    printed = [typeset.latex(term(text)) for text in MEANINGS]
    assert len(set(printed)) == len(printed) and all(map(typst_math, printed))
    assert not any("#" in text or "∂" in text for text in printed)


@pytest.mark.parametrize(
    ("define", "call", "meaning"),
    [
        # A parameter reaches the abbreviations of the body, and nothing outside the call.
        ({"r": "x + y", "f(x)": "r^2"}, "f(3) + r", "(3 + y)^2 + x + y"),
        ({"f(x, y)": "x - 2*y"}, "f(y, x)", "y - 2*x"),
        ({"f(x)": "x^2"}, "f(f(x + 1))", "(x + 1)^4"),
        # It does not reach the body of another function.
        ({"g(y)": "x*y", "f(x)": "g(2) + x"}, "f(5)", "2*x + 5"),
        ({"g(y)": "x*y", "f(x)": "g(x)"}, "grad(f, 7)", "x"),
        ({"g(y)": "x*y", "f(x)": "diff(g(1) + x^2, x)"}, "f(x) + f(3)", "2*x + 6"),
        # A binder of the body captures nothing in an argument.
        ({"f(x)": "sum(x*v[j], j, n)"}, "sum(f(u[j]), j, n)", "sum(u)*sum(v)"),
        ({"f(x)": "prod(x + v[j], j, n)"}, "sum(f(u[j]), j, n)", "sum(prod(u[j] + v[k], k, n), j, n)"),
        ({"f(x)": "diff(x*y^2, y)"}, "f(y)", "2*y^2"),
        ({"f(x)": "limit(x + 1/y, y, oo)"}, "f(y)", "limit(y + 1/x, x, oo)"),
        ({"g(t)": "t*y", "f(x)": "diff(x*g(1), y)"}, "f(y)", "y"),
        ({"f(i)": "A[i, 0]*w[i]"}, "sum(f(j), j, m) + f(0)", "sum(A[j, 0]*w[j], j, m) + A[0, 0]*w[0]"),
        # A binder outside does reach the body, as it does an abbreviation.
        ({"f(x)": "x*y^2"}, "diff(f(3), y)", "6*y"),
        ({"f(x)": "x*u[j]"}, "sum(f(3), j, n)", "3*sum(u)"),
        ({"f(u)": "dot(u, v) + 1"}, "f(0)", "1"),
        # Only a function hides a call, and only in its own case.
        ({"exp(x)": "x + 1"}, "exp(2) + Exp(y)", "3 + exp(y)"),
        ({"sum(x, y, t)": "x + y*t"}, "sum(1, 2, 3)", "7"),
        ({"ones": "3", "grad": "4", "pi": "5", "f(x)": "x^2"}, "ones*sum(ones(n)) + grad*grad(f, pi)", "3*n + 40"),
    ],
)
def test_what_a_call_means(define, call, meaning):
    called, plain = term(call, define), term(meaning, {})
    kernel = Meaning.of(claim("0 == 0", LET).declared)
    values = [exactly(AT, Meter(), lambda at, node=node: doubles(at.value(node))) for node in (called, plain)]
    assert np.allclose(*values, rtol=1e-12)
    assert kernel(called) == kernel(plain) or "ones" in call


def test_a_law_follows_a_parameter():
    random, define = {"z": "normal(x, 1)"}, {"f(x)": "E(z^2)"}
    parsed = claim("f(3) == 10 and E(z) == x and grad(f, y) == 2*y", LET, random=random, define=define)
    assert judge(parsed, AT).status is Status.HOLDS


def test_a_parameter_is_no_variable_of_the_claim():
    parsed = claim("f(1) == y", {"x": "real", "y": "real"}, define={"f(x)": "x"})
    assert [variable.name for variable in parsed.variables] == ["y"]


@pytest.mark.parametrize(
    "text",
    ["root(y)", "mass(u)", "mass(2*p)", "form(-S)", "constant(1/0)", "entropy(v)", "kl(q, p)", "kl(p, v)", "log(u)",
     "lambda_max(outer(u, v))", "lambda_min(outer(u, v))", "sqrtm(-S)"],
)  # fmt: skip
def test_what_is_undefined(text):
    define = {"root(t)": "t", "mass(p)": "p[0]", "form(S)": "trace(S)", "constant(x)": "1"}
    assert judge(claim(f"{text} == {text}", LET, define=define), AT).status is Status.UNDEFINED


@pytest.mark.parametrize(
    ("text", "cause", "place"),
    [
        ("1 + spectral_norm(A)", "write opnorm(A)", "spectral_norm"),
        ("1 + opnrom(A)", "did you mean 'opnorm'", "opnrom"),
        ("1 + eigvals(S)", "lambda_max(A) and lambda_min(A)", "eigvals"),
        ("1 + risk(u)", 'define your own as "risk(x)"', "risk"),
        ("1 + F(u)", "did you mean 'f'", "F"),
        ("1 + norm(A, 2)", "opnorm(A) for the largest singular value", "norm"),
        ("1 + norm(u, 0)", "a number from 1", "norm"),
        ("1 + norm(u, 1, 2)", "takes 1 argument or 2", "norm"),
        ("1 + lambda_max(A)", "needs a square matrix", "lambda_max"),
        ("2*exp(S)", "two meanings", "exp"),
        ("2*sqrt(S)", "write sqrtm(A)", "sqrt"),
        ("2*softmax(A)", "A[i] for a row", "softmax"),
        ("2*sum(u.T)", "turn a row into a vector", "sum"),
        ("2*(u + 1)", "c*ones(n)", "u +"),
        ("2*(u*v)", "hadamard", "u*v"),
        ("2*hadamard(u, w)", "equal shapes", "hadamard"),
        ("2*diag(S)", "diagonal(A)", "diag"),
        ("2*block([[S, A]])", "same number of rows", "block"),
        ("2*block([[A], [A.T]])", "same number of columns", "block"),
        ("2*block([[A, A], [A]])", "same number of them", "block"),
        ("2*block([u, v])", "a list for each row", "[u"),
        ("2*[[1, 0], [0, 1]]", "write block(", "[[1"),
        ("2*stack(u, j, n)", "a scalar for each position", "stack"),
        ("1 + f(w)", "f needs a vector(n) for u, but got a vector(m)", "w"),
        ("1 + f(u, u)", "f takes 1 argument, not 2", "f("),
        ("1 + f", "is a function, so write f(u)", "f"),
        ("2*grad(norm(u)^2, u)", "needs the name of a function", "norm"),
        ("2*grad(g, u)", "write jacobian(f, x)", "grad"),
        ("2*diff(f(u), u)", "write grad(f, x)", "u) =="),
    ],
)
def test_a_wrong_expression_gets_its_place_and_a_remedy(text, cause, place):
    with pytest.raises(ExpressionError) as caught:
        claim(f"{text} == 0", LET, define=DEFINE)
    assert cause in caught.value.cause and caught.value.text[caught.value.offset :].startswith(place)


@pytest.mark.parametrize(
    ("define", "show", "cause"),
    [
        ({"f(z)": "z"}, "1 > 0", "declare the parameter 'z' in let"),
        ({"f(x, x)": "x"}, "1 > 0", "a parameter twice"),
        ({"f(2*x)": "x"}, "1 > 0", "a name for each parameter"),
        ({"f(x": "x"}, "1 > 0", "never closed"),
        ({"x(y)": "y"}, "1 > 0", "declared twice"),
        ({"f(x)": "x", "f(y)": "y"}, "1 > 0", "declared twice"),
        ({"f(x)": "f(x - 1)"}, "1 > 0", "before it is defined"),
        ({"f(x)": "nothing"}, "1 > 0", "unknown name"),
        ({"f(x)": "x > 0"}, "f(1)", "as its value"),
        ({"f(S)": "trace(S)"}, "grad(f, S) == 0", "one real, vector or matrix parameter"),
        ({"f(x, y)": "x*y"}, "grad(f, x) == 0", "one real, vector or matrix parameter"),
        ({"f(x)": "E(x*e)"}, "E(f(e)) == 0", "take the mean outside"),
        ({"f0(x)": "x"} | {f"f{k + 1}(x)": f"f{k}(x) + f{k}(x + 1)" for k in range(40)}, "1 > 0", "parts"),
        ({"f0(x)": "x"} | {f"f{k + 1}(x)": f"grad(f{k}, x)" for k in range(40)}, "1 > 0", "parts"),
    ],
)
def test_a_wrong_function_is_refused(define, show, cause):
    with pytest.raises(ExpressionError, match=cause):
        claim(show, LET, define=define, random={"e": "normal(0, 1)"})


def test_a_report_writes_out_the_functions_and_the_abbreviations_that_they_use():
    define = {"r": "x + y", "s": "2*y", "unused": "3", "f(x)": "r^2", "tr(x)": "x"}
    rows = dict(statement(claim("f(3) + tr(s) > trace(x)", LET, define=define)).rows)
    lines = [part.latex for part in rows["With"][0].items]
    assert [line.split(" = ")[0] for line in lines] == ["r", "s", "f{( x )}", r"{\text{tr}}_{\text{def}}{( x )}"]
    assert lines[0] == "r = x + y" and lines[2].endswith("{r}^{{2}}")

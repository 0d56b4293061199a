"""Gradients, Jacobians and Hessians: their values against mpmath, and where they exist."""

import mpmath
import numpy as np
import pytest
from building import claim, point

from matchproof.numerics.exact.field import doubles
from matchproof.numerics.exact.point import Status, exactly, judge
from matchproof.numerics.exact.scope import Meter

LET = {"x": "vector(3)", "y": "vector(3)", "X": "matrix(2, 2)", "A": "matrix(3, 3)", "t": "real", "s": "positive"}
AT = {"x": [1, "-1/2", 2], "y": [2, 0, -1], "X": [[2, 1], ["1/2", 3]], "A": [[1, 2, 0], [0, 1, -1], [3, 1, 1]]}
RANDOM = {"z": "normal(0, 1)", "w": "normal(x, eye(3))"}
A = mpmath.matrix(AT["A"])


def judged(show, define, **values):
    parsed = claim(show, LET, define=define, random=RANDOM)
    return judge(parsed, point(parsed, **AT | {"t": 1, "s": 1} | values))


def value(text, define):
    parsed = claim(f"{text} == {text}", LET, define=define)
    return exactly(point(parsed, **AT), Meter(), lambda at: doubles(at.value(parsed.show.args[0])))


def root_of(a):
    values, frame = mpmath.eigsy(a)
    return frame * mpmath.diag(list(values.apply(mpmath.sqrt))) * frame.T


FUNCTIONS = [
    ("x", "logsumexp(A @ x)", lambda x: mpmath.log(sum((A * x).apply(mpmath.exp)))),
    ("x", "sum(softplus(-(A @ x)))", lambda x: sum(mpmath.log1p(mpmath.exp(-v)) for v in A * x)),
    ("x", "norm(x)^3/max(x) + norm(x, 1)", lambda x: mpmath.norm(x) ** 3 / max(x) + mpmath.norm(x, 1)),
    ("x", "x[0]^x[2]*tanh(x[1])*prod(x)", lambda x: x[0] ** x[2] * mpmath.tanh(x[1]) * x[0] * x[1] * x[2]),
    ("x", "opnorm(A + outer(x, x))", lambda x: max(mpmath.svd_r(A + x * x.T, compute_uv=False))),
    ("x", "lambda_min(A + A.T + diag(x))", lambda x: min(mpmath.eigsy(A + A.T + mpmath.diag(list(x)))[0])),
    ("X", "log(det(X)) + trace(inv(X))", lambda X: mpmath.log(mpmath.det(X)) + (X**-1)[0, 0] + (X**-1)[1, 1]),
    ("X", "nuclear(X)", lambda X: sum(mpmath.svd_r(X, compute_uv=False))),
    ("X", "sqrtm(X @ X.T)[0, 1]", lambda X: root_of(X * X.T)[0, 1]),
]


@pytest.mark.parametrize(("name", "body", "function"), FUNCTIONS)
def test_a_gradient_and_a_hessian_are_those_of_differences(name, body, function):
    start = point(claim("t == t", LET), **AT).values[name]
    with mpmath.workdps(60):
        step, centre = mpmath.mpf(10) ** -15, mpmath.matrix(start.tolist())
        # By columns, as a Hessian in a matrix is laid out.
        axes = [mpmath.matrix(e.reshape(start.shape, order="F").tolist()) * step for e in np.eye(start.size)]

        def slope(x, e):
            return (function(x + e) - function(x - e)) / (2 * step)

        gradient = [float(slope(centre, e)) for e in axes]
        hessian = [[float((slope(centre + d, e) - slope(centre - d, e)) / (2 * step)) for d in axes] for e in axes]
    define = {f"f({name})": body}
    assert np.allclose(value(f"grad(f, {name})", define).ravel(order="F"), gradient, rtol=1e-12, atol=1e-20)
    assert np.allclose(value(f"hessian(f, {name})", define), hessian, rtol=1e-12, atol=1e-20)


@pytest.mark.parametrize(
    ("define", "show"),
    [
        ({"f(x)": "logsumexp(x)"}, "hessian(f, x) == diag(softmax(x)) - outer(softmax(x), softmax(x))"),
        ({"f(x)": "logsumexp(x)"}, "is_psd(hessian(f, x)) and lambda_max(hessian(f, x)) <= 1/2"),
        ({"f(x)": "entropy(softmax(x))"}, "sum(grad(f, x)) == 0"),
        ({"f(x)": "A @ x", "g(y)": "norm(jacobian(f, y) @ y)^2"}, "grad(g, x) == 2*A.T @ A @ x"),
        ({"f(x)": "norm(x)^4", "g(x)": "norm(grad(f, x))^2"}, "grad(g, y) == 96*norm(y)^4*y"),
        ({"f(x)": "E((dot(x, y) + z)^2*z^2)"}, "grad(f, x) == 2*dot(x, y)*y"),
        ({"f(x)": "E(norm(w)^2)"}, "grad(f, y) == 2*y"),
        ({"f(y)": "norm(y)^4"}, "E(grad(f, w)) == 4*(norm(x)^2 + 5)*x"),
        ({"f(y)": "sum(sigmoid(y))"}, "0.2066 < E(grad(f, z*ones(3))[0]) < 0.2067"),
        ({"f(t)": "E(exp(t*z))"}, "abs(grad(f, 2) - 2*exp(2)) < 1e-9 and abs(hessian(f, 0) - 1) < 1e-9"),
        ({"f(x)": "E(exp(x[0]*z + x[1]))"}, "norm(grad(f, y) - exp(2)*block([[2], [1], [0]])) < 1e-9"),
        ({"f(x)": "E(exp(w[0]))"}, "abs(grad(f, y)[0] - exp(5/2)) < 1e-9"),
        ({}, "0.2066 < diff(E(sigmoid(t - 1 + z)), t) < 0.2067"),
        ({"f(x)": "norm(x)^2"}, "forall(y, grad(f, y) == 2*y)"),
        ({"f(x)": "norm(x)"}, "diff(grad(f, x + t*y), t) == hessian(f, x + t*y) @ y"),
        ({"f(x)": "diff(norm(x)^2*t^3, t)"}, "grad(f, x) == 6*x"),
        ({"f(x)": "logsumexp(x)"}, "limit(grad(f, t*x), t, oo) == block([[0], [0], [1]])"),
        ({"f(t)": "limit(t^2*s/(1 + s), s, oo)"}, "grad(f, 3) == 6"),
        ({"f(x)": "norm(x)^2"}, "diff(lambda_max(A.T @ A + t*eye(3)), t) > 0.99"),
        # Each of these is differentiable at a point where a part of it is not.
        ({"f(y)": "norm(relu(y))^2"}, "grad(f, y) == 2*relu(y)"),
        ({"f(x)": "norm(x)^3"}, "grad(f, 0) == 0"),
        ({"f(y)": "y[1]*abs(y[1])"}, "grad(f, y) == 0"),
        ({"f(y)": "max(y)"}, "grad(f, block([[0], [0], [1]])) == block([[0], [0], [1]])"),
        ({"f(t)": "abs(t)^3"}, "hessian(f, 0) == 0"),
        ({"f(X)": "det(X)"}, "grad(f, ones(2, 2)) == block([[1, -1], [-1, 1]])"),
        ({"f(X)": "trace(inv(X))"}, "grad(f, block([[0, 1], [1, 0]])) == -eye(2)"),
    ],
)
def test_it_nests_and_mixes_with_every_binder(define, show):
    assert judged(show, define).status is Status.HOLDS


@pytest.mark.parametrize(
    ("function", "term", "reason"),
    [
        ({"f(x)": "sqrt(abs(x[0]*x[1]))"}, "grad(f, 0)", "kink"),
        ({"f(x)": "max(x) + min(x)"}, "grad(f, 0)", "slopes along the axes"),
        ({"f(x)": "norm(x)"}, "grad(f, 0)", "kink"),
        ({"f(x)": "norm(x, 1)"}, "grad(f, y)", "kink"),
        ({"f(x)": "relu(x)"}, "jacobian(f, y)", "kink"),
        ({"f(x)": "abs(x[0]*2 - x[1])"}, "grad(f, 0)", "kink"),
        ({"f(x)": "logsumexp(abs(x))"}, "grad(f, y)", "kink"),
        ({"f(x)": "norm(relu(x))^2"}, "hessian(f, y)", "kink"),
        ({"f(x)": "sqrt(abs(x[1]))"}, "grad(f, y)", "infinite"),
        ({"f(x)": "sqrt(x[1])^4"}, "grad(f, y)", "edge of a domain"),
        ({"f(x)": "0*log(x[1])"}, "grad(f, y)", "log of a number"),
        ({"f(x)": "entropy(x)"}, "grad(f, ones(3)/3)", "the argument of entropy is not in the simplex"),
        ({"f(s)": "s^2"}, "grad(f, 0)", "the argument s of f is not positive"),
        ({"f(X)": "lambda_max(X)"}, "grad(f, X + X.T)", "not symmetric"),
        ({"f(x)": "lambda_max(diag(x))"}, "grad(f, ones(3))", "kink"),
        ({"f(X)": "opnorm(X)"}, "grad(f, eye(2))", "kink"),
        ({"f(X)": "nuclear(X)"}, "grad(f, ones(2, 2))", "kink"),
        ({"f(X)": "rank(X)"}, "grad(f, ones(2, 2))", "infinite"),
        ({"f(X)": "trace(pinv(X))"}, "grad(f, ones(2, 2))", "infinite"),
        ({"f(x)": "sqrt(lambda_max(block([[1, x[0]], [x[0], 0]])) - 1)"}, "grad(f, 0)", "kink"),
    ],
)
def test_it_is_undefined_where_there_is_none(function, term, reason):
    found = judged(f"{term} == {term}", function)
    assert found.status is Status.UNDEFINED and reason in found.reason


@pytest.mark.parametrize(
    "body",
    [
        # Every line through 0 sees a constant, but the function jumps along a parabola.
        "rank(x) - rank((x[1] - x[0]^2)^2 + x[2]^2)",
        # The same, but there it is undefined.
        "0*sqrt((x[1] - x[0]^2)^2 + x[2]^2 - x[0]^6)",
        "limit(x[0]/(1 + s*(x[1] - x[0]^2)^2), s, oo)",
        "E(abs(z + x[0]))",
    ],
)
def test_what_lines_cannot_settle_is_undecided(body):
    assert judged("grad(f, 0) == 0", {"f(x)": body}).status is Status.UNDECIDED


@pytest.mark.parametrize("body", ["exp(x[0]^2*z^4)", "1/(1 + x[0]^3*z^2)", "exp(x[0]^2*exp(z))"])
def test_a_mean_that_exists_only_at_the_point_has_no_gradient(body):
    assert judged("grad(f, 0) == 0", {"f(x)": f"E({body})"}).status in (Status.UNDEFINED, Status.UNDECIDED)

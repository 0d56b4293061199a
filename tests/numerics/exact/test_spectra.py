"""Eigenvalues, singular values and roots: against mpmath, and at true ties."""

import random
from collections import Counter

import mpmath
import pytest
from building import claim, point

from matchproof.numerics.exact.draws import Palette
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.point import Point, Status, exactly, judge
from matchproof.numerics.exact.rational import precise
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.symbolic import SymbolicField

LET = {"A": "psd(n)", "B": "psd(n)", "S": "symmetric(n)", "M": "matrix(n, n)", "x": "vector(n)", "c": "real"}
BOUND = {"u": "vector(n)", "U": "orthonormal(n, n)"}
DEFINE = {"p": "softmax(x)", "H": "diag(p) - outer(p, p)", "R": "sqrtm(A)"}


def points(of, sizes):
    rng = random.Random(0)
    for n in sizes:
        palette = Palette(rng.randrange)
        palette.mood = rng.choice(["tiny", "small", "generic", "aligned", "tied"])
        values = {v.name: palette.draw(v.kind, *Point({"n": n}, {}).dims(v)) for v in of.variables}
        yield Point({"n": n}, values | {"x": values["x"] / max(1, abs(values["x"]).max())} if "x" in values else values)


def top(a):
    return max(mpmath.eigsy(a, eigvals_only=True))


def root(a):
    values, frame = mpmath.eigsy(a)
    return frame * mpmath.diag([mpmath.sqrt(max(value, 0)) for value in values]) * frame.T


def singular(a):
    return list(mpmath.svd_r(a, compute_uv=False))


def curvature(x):
    p = x.apply(mpmath.exp) / sum(x.apply(mpmath.exp))
    return mpmath.diag(list(p)) - p * p.T


VALUES = {
    "lambda_max(S)": lambda S, **_: top(S),
    "lambda_min(S + c*A)": lambda S, A, c, **_: -top(-S - c[0] * A),
    "opnorm(M)": lambda M, **_: max(singular(M)),
    "nuclear(M)": lambda M, **_: sum(singular(M)),
    "sqrtm(A)": lambda A, **_: root(A),
    "opnorm(R - sqrtm(B))": lambda A, B, **_: max(singular(root(A) - root(B))),
    "nuclear(R @ M)": lambda A, M, **_: sum(singular(root(A) * M)),
    "sqrtm(sqrtm(A) @ B @ sqrtm(A))": lambda A, B, **_: root(root(A) * B * root(A)),
    "lambda_max(H)": lambda x, **_: top(curvature(x)),
    "lambda_min(H)": lambda x, **_: -top(-curvature(x)),
    "lambda_max(pi*eye(n) + exp(1)*outer(x, x))": lambda x, **_: mpmath.pi + mpmath.e * (x.T * x)[0],
    "log(lambda_max(A) + pi)/(1 + opnorm(S))": lambda A, S, **_: (
        mpmath.log(top(A) + mpmath.pi) / (1 + max(singular(S)))
    ),
}


@pytest.mark.parametrize("text", VALUES)
def test_a_value_lies_in_its_narrow_ball_in_either_field(text):
    parsed = claim(f"{text} == {text}", LET, define=DEFINE)
    node = parsed.show.args[0]
    for at in points(claim("A + B + S + M == c*outer(x, x)", LET), (1, 2, 2, 3, 3, 3, 4, 4)):
        with precise(), mpmath.workdps(150):
            values = {name: mpmath.matrix(value.tolist()) for name, value in at.values.items()}
            expected = list(
                VALUES[text](**values) * mpmath.matrix([1]) if node.dims == (1, 1) else VALUES[text](**values)
            )
            fast = exactly(at, Meter(), lambda scope: list(scope.value(node).flat))
            for found in (fast, at.evaluator(SymbolicField(), Meter()).value(node).flat):
                for x, y in zip(map(ball, found), expected, strict=True):
                    # A root of a root of a singular matrix leaves mpmath a quarter of its digits.
                    assert x.rad() < 1e-12 and abs(mpmath.mpf(x.mid()) - y) <= mpmath.mpf(x.rad()) + 1e-35, at


def statuses(show, sizes=(1, 2, 2, 2, 2, 3, 3, 3, 3, 4)):
    parsed = claim(show, LET | BOUND, define=DEFINE)
    return Counter(judge(parsed, at).status for at in points(parsed, sizes))


@pytest.mark.parametrize(
    ("tie", "least"),
    [
        ("opnorm(M) == opnorm(M.T)", 10),
        ("nuclear(M) == nuclear(-M.T)", 10),
        ("opnorm(A) == lambda_max(A)", 10),
        ("lambda_max(S + c*eye(n)) == lambda_max(S) + c", 10),
        ("lambda_max(A @ A) == lambda_max(A)^2", 10),
        ("lambda_min(A + eye(n))*lambda_max(inv(A + eye(n))) == 1", 10),
        ("opnorm(S) == max(lambda_max(S), -lambda_min(S))", 10),
        ("nuclear(A) == trace(A)", 9),
        ("det(lambda_max(S)*eye(n) - S) == 0", 10),
        ("is_psd(lambda_max(S)*eye(n) - S) and not is_pd(S - lambda_min(S)*eye(n))", 10),
        ("sqrtm(A) @ sqrtm(A) == A", 8),
        ("sqrtm(A @ A) == A and sqrtm(4*A) == 2*R", 8),
        ("lambda_max(R)^2 == lambda_max(A)", 8),
        ("is_psd(R @ B @ R) and R == R.T", 10),
        ("lambda_min(H) == 0 and is_psd(H)", 9),
        ("is_psd(M.T @ H @ M) and not is_pd(H)", 10),
        ("exp(log(pi)) == sqrt(pi)^2", 10),
        ("exists(u, norm(u) == 1 and dot(u, S @ u) == lambda_min(S))", 9),
        ("exists(u, norm(u) == 1 and norm(M @ u) == opnorm(M))", 9),
        ("exists(U, exists(u, S @ U == U @ diag(u)))", 9),
    ],
)
def test_a_true_tie_is_mostly_seen_and_never_denied(tie, least):
    found = statuses(tie)
    assert found[Status.HOLDS] >= least and found.keys() <= {Status.HOLDS, Status.UNDECIDED}


@pytest.mark.parametrize(
    "show",
    [
        "lambda_max(S + 1e-200*eye(n)) == lambda_max(S)",
        "opnorm(M) + 1e-200 <= opnorm(M.T)",
        "is_psd((lambda_max(S) - 1e-200)*eye(n) - S)",
        "R @ R == A + 1e-20*eye(n)",
        "is_psd(H - 1e-20*eye(n))",
        "nuclear(R) + 1e-20 <= trace(R)",
        "forall(u, implies(norm(u) == 1, dot(u, S @ u) < lambda_max(S)))",
        "pi == 3.14159265358979323846264338327950288",
    ],
)
def test_a_near_tie_is_false(show):
    assert statuses(show) == {Status.FAILS: 10}


@pytest.mark.parametrize(
    ("show", "reason"),
    [
        ("lambda_max(M) > 0", "not symmetric"),
        ("lambda_max(R @ B) > 0", "not symmetric"),
        ("lambda_max(R @ B @ sqrtm(B)) > 0", "not symmetric"),
        ("lambda_max(M @ R @ M) > 0", "not symmetric"),
        ("lambda_max(R + 1e-60*M) > 0", "not symmetric"),
        ("is_psd(sqrtm(M @ M.T + M))", "sqrtm of a matrix that is not positive semidefinite"),
        ("is_psd(sqrtm(R @ S @ R))", "not positive semidefinite"),
        ("is_psd(sqrtm(R - 3*sqrtm(B)))", "not positive semidefinite"),
        ("is_psd(sqrtm(R/c))", "not positive semidefinite"),
    ],
)
def test_the_form_of_a_matrix_hides_no_fault(show, reason):
    parsed = claim(show, LET, define=DEFINE)
    given = {"A": [[2, 1], [1, 3]], "B": [[1, 0], [0, 2]], "S": [[1, 2], [2, 1]], "M": [[1, 2], [0, 1]], "c": -1}
    found = judge(parsed, point(parsed, n=2, **given))
    assert found.status is Status.UNDEFINED and reason in found.reason


def test_a_vector_that_is_nearly_null_is_not_taken_for_null():
    assert statuses("is_psd(H - 1e-200*ones(n, n))").keys() <= {Status.FAILS, Status.UNDECIDED}


def test_a_tie_in_the_first_pivot_does_not_hide_a_negative_eigenvalue():
    zero = "log(sqrt(3 + 2*sqrt(2))) - log(1 + sqrt(2))"
    parsed = claim(f"is_psd(block([[{zero}, 1], [1, 1]]))")
    assert judge(parsed, point(parsed)).status is Status.FAILS

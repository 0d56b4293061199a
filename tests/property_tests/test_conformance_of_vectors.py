"""Library code for spectra, softmax and gradients passes, and the usual unstable or wrong versions are caught."""

import numpy as np
import pytest
from scipy import special

from matchproof import Mismatch, assert_matches

VECTOR = {"let": {"x": "vector(n)"}}
MATRIX = {"let": {"A": "matrix(m, n)"}}
LAWS = {"let": {"p": "simplex(n)", "q": "simplex(n)"}}
SOFT_MAXIMUM = VECTOR | {"define": {"f(x)": "logsumexp(x)"}}
LOGISTIC = {"let": {"X": "matrix(n, d)", "w": "vector(d)"}, "define": {"f(w)": "sum(softplus(X @ w))"}}
QUARTIC = {"let": {"A": "matrix(n, n)", "x": "vector(n)"}, "define": {"f(x)": "norm(A - outer(x, x))^2"}}
LOG_DET = {"let": {"A": "matrix(n, n)"}, "define": {"f(A)": "log(det(A)^2)"}}
DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def root(A):
    values, frame = np.linalg.eigh(A)
    return frame * np.sqrt(values.clip(0)) @ frame.T


def naive_softmax(x):
    return np.exp(x) / np.exp(x).sum()


def curvature(x):
    p = special.softmax(x)
    return np.diag(p) - np.outer(p, p)


@DTYPES
@pytest.mark.parametrize(
    ("function", "formula", "setting"),
    [
        (lambda x: special.softmax(x), "softmax(x)", VECTOR),
        (lambda x: special.logsumexp(x), "logsumexp(x)", VECTOR),
        (lambda x: special.log_softmax(x), "log(softmax(x))", VECTOR),
        (lambda x: special.log_expit(x), "log(sigmoid(x))", VECTOR),
        (lambda x: np.logaddexp(0, x), "softplus(x)", VECTOR),
        (lambda x: special.expit(x) + np.tanh(x), "sigmoid(x) + tanh(x)", VECTOR),
        (lambda x: np.pi * x.prod() + x.max(), "pi*prod(x) + max(x)", VECTOR),
        (lambda x: np.linalg.norm(x, 1) * np.linalg.norm(x, np.inf), "norm(x, 1)*norm(x, oo)", VECTOR),
        (lambda p, q: special.entr(p).sum() + special.rel_entr(p, q).sum(), "entropy(p) + kl(p, q)", LAWS),
        (lambda A: np.linalg.norm(A, 2), "opnorm(A)", MATRIX),
        (lambda A: np.linalg.norm(A, "nuc"), "nuclear(A)", MATRIX),
        (lambda A: np.linalg.eigvalsh(A)[0], "lambda_min(A)", {"let": {"A": "symmetric(n)"}}),
        (root, "sqrtm(A)", {"let": {"A": "psd(n)"}}),
        (lambda x: special.softmax(x), "grad(f, x)", SOFT_MAXIMUM),
        (curvature, "hessian(f, x)", SOFT_MAXIMUM),
        (lambda X, w: X.T @ special.expit(X @ w), "grad(f, w)", LOGISTIC),
        (lambda A, x: 4 * (x @ x) * x - 2 * (A + A.T) @ x, "grad(f, x)", QUARTIC),
        (lambda A: 2 * np.linalg.inv(A).T, "grad(f, A)", LOG_DET),
    ],
)
def test_stable_code_passes_on_rounding_error_alone(function, formula, setting, dtype):
    assert assert_matches(function, formula, **setting, dtype=dtype, rtol=0, cases=40) >= 10


@pytest.mark.parametrize(
    ("function", "formula", "setting", "cause"),
    [
        (naive_softmax, "softmax(x)", VECTOR, "NaN"),
        (lambda x: np.log(np.exp(x).sum()), "logsumexp(x)", VECTOR, "infinity"),
        (lambda x: np.log(special.softmax(x)), "log(softmax(x))", VECTOR, "infinity"),
        (lambda x: np.log(special.expit(x)), "log(sigmoid(x))", VECTOR, "infinity"),
        (lambda x: np.log1p(np.exp(x)), "softplus(x)", VECTOR, "infinity"),
        (lambda x: np.exp(x) / (1 + np.exp(x)), "sigmoid(x)", VECTOR, "NaN"),
        (lambda p: -(p * np.log(p)).sum(), "entropy(p)", LAWS, "NaN"),
        (lambda p, q: special.rel_entr(q, p).sum(), "kl(p, q)", LAWS, "off by|infinity"),
        (lambda A: np.linalg.norm(A), "opnorm(A)", MATRIX, "off by"),
        (lambda A: np.linalg.cholesky(A), "sqrtm(A)", {"let": {"A": "pd(n)"}}, "off by"),
        (naive_softmax, "grad(f, x)", SOFT_MAXIMUM, "NaN"),
        (lambda A, x: 4 * (x @ x) * x - 4 * A @ x, "grad(f, x)", QUARTIC, "off by"),
        (lambda A: 2 * np.linalg.inv(A), "grad(f, A)", LOG_DET, "off by"),
    ],
)
def test_unstable_or_wrong_code_is_caught(function, formula, setting, cause):
    with pytest.raises(Mismatch, match=f"does not match.*({cause})"):
        assert_matches(function, formula, **setting)


@pytest.mark.slow
def test_autograd_is_tested_against_a_gradient():
    torch = pytest.importorskip("torch", reason="needs the deep extra")

    def gradient(X, w):
        return torch.func.grad(lambda w: torch.nn.functional.softplus(X @ w).sum())(w)

    assert assert_matches(gradient, "grad(f, w)", **LOGISTIC, dtype=torch.float32, cases=40) >= 15

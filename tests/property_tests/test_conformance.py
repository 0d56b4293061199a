"""Right functions pass at every conditioning; wrong ones are caught at a small input."""

import numpy as np
import pytest

from matchproof import InputError, Mismatch, assert_matches

RIDGE = {
    "let": {"X": "matrix(n, d)", "y": "vector(n)", "lam": "positive"},
    "define": {"w": "inv(X.T @ X + lam*eye(d)) @ X.T @ y"},
}
SQUARE = {"let": {"A": "matrix(d, d)", "v": "vector(d)"}}
DEFINITE = {"let": {"A": "pd(d)", "v": "vector(d)"}}
SEMIDEFINITE = {"let": {"A": "psd(d)"}}
DTYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def ridge(X, y, lam):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1], dtype=X.dtype), X.T @ y)


def dual_ridge(X, y, lam, n):
    return X.T @ np.linalg.solve(X @ X.T + lam * np.eye(n, dtype=X.dtype), y)


def gaussian_energy(A, v):
    factor = np.linalg.cholesky(A)
    return np.sum(np.linalg.solve(factor, v) ** 2) + 2 * np.log(factor.diagonal()).sum()


def overwriting(A, v):
    v[:] = A @ v
    A[:] = np.nan
    return v


def caught(function, formula, **options):
    with pytest.raises(Mismatch) as raised:
        assert_matches(function, formula, **options)
    return raised.value


@DTYPES
@pytest.mark.parametrize(
    ("function", "formula", "setting"),
    [
        (ridge, "w", RIDGE),
        (gaussian_energy, "dot(v, A**-1 @ v) + log(det(A))", DEFINITE),
        (np.linalg.pinv, "pinv(A)", SEMIDEFINITE),
        (overwriting, "A @ v", SQUARE),
        (lambda A, v: A @ np.linalg.solve(A, v) - v, "A @ inv(A) @ v - v", DEFINITE),
        (lambda v: np.logaddexp.reduce(v) / np.linalg.norm(v), "log(sum(exp(v[i]), i, d)) / norm(v)", SQUARE),
        (lambda U, i: (U @ U.T)[i], "U @ pinv(U) @ unit(i)", {"let": {"U": "orthonormal(d, r)", "i": "index(d)"}}),
        (lambda A: A @ np.linalg.pinv(A), "limit(t*A @ inv(eye(d) + t*A), t, oo)", SEMIDEFINITE),
    ],
)
def test_a_stable_function_passes_on_rounding_error_alone(function, formula, setting, dtype):
    assert assert_matches(function, formula, **setting, dtype=dtype, rtol=0, cases=60) >= 40


def test_the_tolerance_follows_the_conditioning():
    def nearly(ridge):
        def solve(u, v):
            return np.linalg.solve(np.outer(v, v) + ridge * np.eye(2), u) * (1 + 1e-9)

        let, formula = {"u": "vector(2)", "v": "vector(2)"}, f"inv(outer(v, v) + {ridge}*eye(2)) @ u"
        return assert_matches(solve, formula, let=let, assume="dot(v, v) >= 1", rtol=0, cases=30)

    assert nearly(1e-9) >= 5
    with pytest.raises(Mismatch, match="off by"):
        nearly(1.0)


@DTYPES
@pytest.mark.parametrize(
    ("function", "formula", "setting", "cause", "size"),
    [
        (lambda A, v: A @ v, "A.T @ v", SQUARE, "off by 1 ", 2),
        (lambda X, y, lam: ridge(X, y, 2 * lam), "w", RIDGE, "off by", 1),
        (lambda X, y, lam: ridge(X, y, lam) * 1.001, "w", RIDGE, "off by", 1),
        (np.linalg.inv, "pinv(A)", SEMIDEFINITE, "raised LinAlgError", 1),
        (lambda A: np.linalg.inv(A) if A.any() else A, "pinv(A)", SEMIDEFINITE, "raised LinAlgError", 2),
        (lambda A, v: (A @ v)[:, None], "A @ v", SQUARE, r"shape \(1, 1\), not \(1,\)", 1),
        (lambda v: v / np.linalg.norm(v) * np.linalg.norm(v), "v", SQUARE, "NaN", 1),
        (lambda v: v[:3].sum(), "sum(v[i], i, d)", SQUARE, "off by 1 ", 4),
        (lambda v: None, "v", SQUARE, "real numbers", 1),
        (lambda v: v + 1j, "v", SQUARE, "real numbers", 1),
    ],
)
def test_a_fault_is_caught_at_the_smallest_input(function, formula, setting, cause, size, dtype):
    with pytest.raises(Mismatch, match=cause) as raised:
        assert_matches(function, formula, **setting, dtype=dtype)
    inputs = raised.value.inputs
    assert inputs["d"] == size
    assert {abs(x) for name in setting["let"] for x in inputs[name].flat} <= {0, 1}


def test_the_report_has_the_input_both_values_and_the_exception():
    error = caught(lambda X, y, lam: ridge(X, y, 3 * lam), "w", **RIDGE)
    assert (error.expected.tolist(), error.returned.tolist()) == ([0.5], [0.25])
    assert "X = [[1.0]]\n  y = [1.0]\n  lam = 1.0" in str(error)
    assert isinstance(caught(np.linalg.inv, "pinv(A)", **SEMIDEFINITE).__cause__, np.linalg.LinAlgError)


def test_an_unstable_or_approximate_function_is_told_from_a_wrong_one():
    # The failing inputs are rare: 300 cases meet one on 10 seeds of 12, and 1,000 on all.
    assert "unstable" in str(caught(dual_ridge, "w", **RIDGE, cases=1000))
    assert assert_matches(dual_ridge, "w", **RIDGE, extreme=False, cases=100) > 50
    assert "raise rtol" in str(caught(lambda v: v * (1 + 1e-6), "v", **SQUARE))
    assert assert_matches(lambda v: v * (1 + 1e-6), "v", **SQUARE, rtol=1e-5, cases=20) == 20


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("v", {"assume": "d < 1"}, "no point"),
        ("inv(0*A) @ v", {}, "undefined"),
        ("v", {"rtol": 2}, "tolerance over 10%"),
    ],
)
def test_it_says_when_it_tested_nothing(formula, options, cause):
    error = caught(lambda v: 0 * v, formula, **SQUARE, **options, cases=10)
    assert error.inputs is None
    assert str(error).startswith("nothing was tested")
    assert cause in str(error)


def test_tensors_and_modules_are_tested_too():
    torch = pytest.importorskip("torch", reason="needs the deep extra")

    class Gradient(torch.nn.Module):
        def forward(self, A, v):
            return torch.autograd.grad(v.requires_grad_() @ A @ v, v, create_graph=True)[0]

    assert assert_matches(Gradient(), "(A + A.T) @ v", **SQUARE, dtype=torch.float32, cases=40) > 20
    assert assert_matches(torch.linalg.solve, "inv(A) @ v", **DEFINITE, dtype=torch.float64, cases=40) > 20
    error = caught(Gradient(), "2*A @ v", **SQUARE, dtype=torch.float32, device="cpu")
    assert (error.inputs["A"].dtype, error.inputs["A"].shape) == (torch.float32, (2, 2))


@pytest.mark.parametrize(
    ("function", "formula", "options", "message"),
    [
        (ridge, "w + z", {}, "formula column 5: unknown name 'z'"),
        (ridge, "w == w", {}, "got a condition"),
        (lambda X, y, lamda: X, "w", {}, "'lamda' is not a variable.*did you mean 'lam'"),
        ("w", ridge, {}, "formula as a string"),
        (ridge, "w", {"dtype": int}, "dtype must be"),
        (ridge, "w", {"device": "cpu"}, "torch dtype"),
        (ridge, "w", {"rtol": -1}, "rtol must be"),
        (ridge, "w", {"cases": 0}, "cases must be"),
    ],
)
def test_bad_input_is_named(function, formula, options, message):
    with pytest.raises(InputError, match=message):
        assert_matches(function, formula, **RIDGE, **options)

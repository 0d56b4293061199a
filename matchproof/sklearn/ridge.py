"""Least squares with the matched penalty."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.linear_model import ridge_regression
from sklearn.utils.validation import check_is_fitted, validate_data

from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.sklearn.fitting import nuisance_of, number, row_weights


class MatchedRidge(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Minimises ‖y − Xw − b‖² + 2λn·wᵀΣw + α‖w‖² over n rows.

    At the default λ = 1/2 the first two terms are n times the expected squared error on perturbed rows, so no
    other λ does better there. `nuisance` is a Nuisance, or a variance for Σ = variance·I. Without it, Σ is
    estimated in `fit` from `X_shifted`, the rows of X under the shift, and cut to `rank` if that is given.
    """

    def __init__(
        self,
        nuisance: Nuisance | float | None = None,
        *,
        lam: float = 0.5,
        alpha: float = 1.0,
        rank: int | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.nuisance, self.lam, self.alpha, self.rank, self.fit_intercept = nuisance, lam, alpha, rank, fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None, X_shifted: Any = None) -> Self:
        lam, alpha = number("lam", self.lam), number("alpha", self.alpha)
        x, y = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        weights, targets = row_weights(sample_weight, len(x)), y.reshape(len(x), -1).astype(np.float64)
        self.nuisance_ = nuisance = nuisance_of(self, x, X_shifted, weights)
        x_mean, y_mean = (np.average(a, axis=0, weights=weights) * bool(self.fit_intercept) for a in (x, targets))
        strength, root = 2 * lam * weights.sum(), np.sqrt(weights)[:, None]
        # wᵀWWᵀw is the squared error on r more rows, Wᵀ, whose targets are 0.
        rows = np.vstack([root * (x - x_mean), np.sqrt(strength) * nuisance.factor.T])
        diagonal = np.full(x.shape[1], alpha) + (0 if nuisance.diagonal is None else strength * nuisance.diagonal)
        coefficients: Any = _solve(rows, root * (targets - y_mean), diagonal)
        intercepts = y_mean - coefficients @ x_mean
        self.coef_, self.intercept_ = (coefficients[0], intercepts[0]) if y.ndim == 1 else (coefficients, intercepts)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_.T + self.intercept_


def _solve(rows: Floats, targets: Floats, diagonal: Floats) -> Floats:
    """The w, one in each row, that minimise ‖rows·w − targets‖² + Σ diagonalᵢ·wᵢ². Missing targets are 0."""

    def padded(count: int) -> Floats:
        return np.pad(targets, ((0, count - len(targets)), (0, 0)))

    if diagonal.all():
        # With fewer rows than features this is solved in the dual, so nothing is d×d.
        scale = diagonal**-0.5
        return np.atleast_2d(ridge_regression(rows * scale, padded(len(rows)), 1.0, solver="cholesky")) * scale
    penalised = np.flatnonzero(diagonal)
    rows = np.vstack([rows, np.sqrt(diagonal) * (penalised[:, None] == np.arange(len(diagonal)))])
    return np.linalg.lstsq(rows, padded(len(rows)))[0].T.astype(np.float64)

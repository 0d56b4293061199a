"""Logistic regression with the matched penalty."""

from typing import Any, Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.sklearn.fitting import nuisance_of, number, row_weights
from matchproof.sklearn.whitening import Whitening


class MatchedLogisticRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Minimises the summed log loss + λκn·tr(WΣWᵀ) + ‖W‖²/(2C) over n rows.

    κ is the log loss's largest curvature: 1/4 for two classes and 1/2 for more. So at the default λ = 1/2 the first
    two terms bound the expected loss on perturbed rows from above. `nuisance`, `rank` and `X_shifted` are those of
    MatchedRidge; the other parameters are LogisticRegression's.
    """

    def __init__(
        self,
        nuisance: Nuisance | float | None = None,
        *,
        lam: float = 0.5,
        C: float = 1.0,
        rank: int | None = None,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-6,
        max_iter: int = 1000,
    ) -> None:
        self.nuisance, self.lam, self.C, self.rank, self.fit_intercept = nuisance, lam, C, rank, fit_intercept
        self.class_weight, self.tol, self.max_iter = class_weight, tol, max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None, X_shifted: Any = None) -> Self:
        lam, c = number("lam", self.lam), number("C", self.C, positive=True)
        x, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        weights = row_weights(sample_weight, len(x))
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"logistic regression needs at least 2 classes, but y has only one class, {y[0]}")
        self.nuisance_ = nuisance_of(self, x, X_shifted, weights)
        if self.class_weight is not None:
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=y, sample_weight=weights)
            weights = weights * by_class[codes]
        curvature = 1 / 4 if len(self.classes_) == 2 else 1 / 2
        whitening = Whitening(self.nuisance_, 2 * c * lam * curvature * weights.sum())
        # The intercept is not penalised, so centring changes only how fast the solver converges.
        mean = np.average(x, axis=0, weights=weights) * bool(self.fit_intercept)
        plain = LogisticRegression(C=c, fit_intercept=self.fit_intercept, tol=self.tol, max_iter=self.max_iter)
        plain.fit(whitening.features(x - mean), codes, sample_weight=weights)
        self.coef_, self.n_iter_ = whitening.coefficients(plain.coef_), plain.n_iter_
        self.intercept_ = plain.intercept_ - self.coef_ @ mean
        return self

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        scores = validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_log_proba(self, X: Any) -> Floats:
        scores = self.decision_function(X)
        return log_softmax(np.outer(scores, [0, 1]) if scores.ndim == 1 else scores, axis=1)

    def predict_proba(self, X: Any) -> Floats:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> Any:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

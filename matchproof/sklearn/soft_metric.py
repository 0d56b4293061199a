"""A change of metric that discounts the nuisance, for models that only compare distances."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.sklearn.fitting import nuisance_of, number
from matchproof.sklearn.whitening import Whitening


class SoftMetric(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Maps rows that differ by δ to rows whose squared distance is δᵀ(I + 2λΣ/s)⁻¹δ.

    s is the mean variance of the clean features, so the data's unit does not matter. For white inputs, the default λ =
    1/2 makes perturbed inputs white again. `nuisance`, `rank` and `X_shifted` are those of MatchedRidge.
    """

    def __init__(self, nuisance: Nuisance | float | None = None, *, lam: float = 0.5, rank: int | None = None) -> None:
        self.nuisance, self.lam, self.rank = nuisance, lam, rank

    def fit(self, X: Any, y: Any = None, X_shifted: Any = None) -> Self:
        lam = number("lam", self.lam)
        x = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if not np.ptp(x, axis=0).any():
            raise InputError("every row of X is the same, so there is no variance to measure the nuisance against")
        self.variance_ = float(x.var(axis=0).mean())
        self.nuisance_ = nuisance_of(self, x, X_shifted, np.ones(len(x)))
        self._whitening = Whitening(self.nuisance_, 2 * lam / self.variance_)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._whitening.features(validate_data(self, X, dtype=np.float64, reset=False))

    def inverse_transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        z = check_array(X, dtype=np.float64)
        if z.shape[1] != self.n_features_in_:
            raise InputError(f"X has {z.shape[1]} features, but SoftMetric was fitted on {self.n_features_in_}")
        return self._whitening.originals(z)

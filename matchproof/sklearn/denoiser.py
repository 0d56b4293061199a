"""The Wiener filter as a transformer, for a model that is already fitted."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.wiener.filter import Wiener
from matchproof.sklearn.fitting import nuisance_of

_PRECISIONS = [np.float64, np.float32]


class Denoiser(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Maps x to μ + C(C + Σ)⁻¹(x − μ), where μ and C are the mean and the covariance of the clean rows it is fitted on.

    `nuisance`, `rank` and `X_shifted` are those of MatchedRidge.
    """

    def __init__(self, nuisance: Nuisance | float | None = None, *, rank: int | None = None) -> None:
        self.nuisance, self.rank = nuisance, rank

    def fit(self, X: Any, y: Any = None, X_shifted: Any = None) -> Self:
        x = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        self.nuisance_ = nuisance_of(self, x, X_shifted, np.ones(len(x)))
        self._wiener = Wiener.of_rows(self.nuisance_, x)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        x = validate_data(self, X, dtype=_PRECISIONS, reset=False)
        return (x - self._wiener.removed(x)).astype(x.dtype, copy=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = [kind.__name__ for kind in _PRECISIONS]
        return tags

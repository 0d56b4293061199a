"""scikit-learn estimators that are matched to a nuisance. They do not need torch."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ImportError('these estimators need scikit-learn: in the matchproof folder, run pip install ".[sklearn]"')

from matchproof.sklearn.denoiser import Denoiser
from matchproof.sklearn.logistic import MatchedLogisticRegression
from matchproof.sklearn.ridge import MatchedRidge
from matchproof.sklearn.soft_metric import SoftMetric

__all__ = ["Denoiser", "MatchedLogisticRegression", "MatchedRidge", "SoftMetric"]

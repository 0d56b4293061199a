"""The scikit-learn estimators, against dense formulas and in scikit-learn's own machinery."""

import pickle
import runpy
import tracemalloc

import numpy as np
import pytest
from manual import blocks
from places import ROOT
from scipy.optimize import minimize
from scipy.special import log_softmax

from matchproof import InputError, Nuisance

sklearn = pytest.importorskip("sklearn", reason="needs the sklearn extra")

from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from matchproof.papers.matching.digits import protocol
from matchproof.sklearn import MatchedLogisticRegression, MatchedRidge, SoftMetric

ESTIMATORS = [MatchedRidge, MatchedLogisticRegression, SoftMetric]


def problem(n=60, d=5, diagonal=(0.3, 0, 0.1, 0, 0.2)):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(n, d)) @ rng.normal(size=(d, d)) + 2, rng.normal(size=(d, 2))
    return rng, x, Nuisance.from_factor(w, diagonal=diagonal), w @ w.T + np.diag(diagonal)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_they_pass_check_estimator(kind):
    results = check_estimator(kind(0.05))
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("alpha", [0, 3])
@pytest.mark.parametrize("n", [4, 60])
def test_ridge_is_the_dense_solution(alpha, n):
    rng, x, nuisance, sigma = problem(n)
    y, weights = rng.normal(size=(n, 2)), rng.uniform(size=n)
    model = MatchedRidge(nuisance, lam=0.7, alpha=alpha).fit(x, y, weights)
    design = np.column_stack([x, np.ones(n)])
    penalty = np.pad(1.4 * weights.sum() * sigma + alpha * np.eye(5), (0, 1))
    expected = np.linalg.solve(design.T * weights @ design + penalty, design.T * weights @ y)
    assert np.column_stack([model.coef_, model.intercept_]) == pytest.approx(expected.T)


def test_the_default_weight_has_the_least_deployment_risk():
    rng, x, nuisance, sigma = problem(20_000)
    y = x @ rng.normal(size=5) + rng.normal(size=len(x))
    deployed = x + rng.multivariate_normal(np.zeros(5), sigma, len(x))
    default, *others = (MatchedRidge(nuisance, **lam).fit(x, y) for lam in ({}, {"lam": 0.35}, {"lam": 0.7}))
    assert all(default.score(deployed, y) > other.score(deployed, y) for other in others)


@pytest.mark.parametrize(("classes", "curvature"), [(2, 1 / 4), (3, 1 / 2)])
def test_logistic_minimises_its_objective_which_bounds_the_deployed_loss(classes, curvature):
    rng, x, nuisance, sigma = problem()
    y = (x[:, :classes] + rng.normal(size=(60, classes))).argmax(1)
    model = MatchedLogisticRegression(nuisance, C=2, tol=1e-10).fit(x, y)

    def loss(parameters, inputs):
        scores = inputs @ parameters[:, :5].T + parameters[:, 5]
        return -log_softmax(scores * [0, 1] if classes == 2 else scores, axis=1)[range(60), y].sum()

    def bound(parameters):
        return loss(parameters, x) + 60 * curvature / 2 * np.trace(parameters[:, :5] @ sigma @ parameters[:, :5].T)

    found = np.column_stack([model.coef_, model.intercept_])
    best = minimize(lambda p: bound(p.reshape(-1, 6)) + np.square(p.reshape(-1, 6)[:, :5]).sum() / 4, 0 * found.ravel())
    assert model.coef_ == pytest.approx(best.x.reshape(-1, 6)[:, :5], abs=1e-4)
    assert bound(found) == pytest.approx(bound(best.x.reshape(-1, 6)), rel=1e-5)
    noises = rng.multivariate_normal(np.zeros(5), sigma, (300, 60))
    assert loss(found, x) < np.mean([loss(found, x + noise) for noise in noises]) < bound(found)


def test_soft_metric_is_the_dense_metric_in_any_unit():
    _, x, nuisance, sigma = problem()
    metric = SoftMetric(nuisance).fit(x)
    root = metric.transform(np.eye(5))
    assert root @ root.T == pytest.approx(np.linalg.inv(np.eye(5) + sigma / x.var(0).mean()))
    assert metric.inverse_transform(metric.transform(x)) == pytest.approx(x)
    rescaled = SoftMetric(nuisance.with_trace(1e6 * nuisance.trace)).fit_transform(1000 * x)
    assert rescaled == pytest.approx(1000 * metric.transform(x))


@pytest.mark.parametrize(
    ("plain", "matched"),
    [
        (LogisticRegression(max_iter=500), MatchedLogisticRegression),
        (SVC(), lambda nuisance: make_pipeline(SoftMetric(nuisance), SVC())),
        (KNeighborsClassifier(), lambda nuisance: make_pipeline(SoftMetric(nuisance), KNeighborsClassifier())),
    ],
    ids=["logistic", "svm", "knn"],
)
def test_matching_restores_shifted_digits_after_clone_and_pickle(plain, matched):
    data, estimate = protocol.load(np.random.default_rng(0))
    x, y = data.train[:500], data.train_labels[:500]
    model = pickle.loads(pickle.dumps(clone(matched(estimate)).fit(x, y)))
    test = data.shifted_test[:500], data.test_labels[:500]
    assert model.score(*test) > 0.9 > 0.6 > plain.fit(x, y).score(*test)


def test_pairs_follow_the_folds_and_the_scaler():
    rng, x, _, sigma = problem()
    y, shifted = x[:, 0], x + rng.multivariate_normal(np.zeros(5), sigma, 60)
    with sklearn.config_context(enable_metadata_routing=True):
        steps = [("scale", StandardScaler()), ("ridge", MatchedRidge().set_fit_request(X_shifted=True))]
        search = GridSearchCV(Pipeline(steps, transform_input=["X_shifted"]), {"ridge__lam": [50, 0.5]}, cv=3)
        search.fit(x, y, X_shifted=shifted)
    factor, deltas = search.best_estimator_["ridge"].nuisance_.factor, (shifted - x) / x.std(0)
    assert search.best_params_ == {"ridge__lam": 0.5}
    assert factor @ factor.T == pytest.approx(deltas.T @ deltas / 60)
    assert SoftMetric(rank=2).fit(x, X_shifted=shifted).nuisance_.factor.shape == (5, 2)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_wide_data_needs_no_square_matrix(kind):
    rng, d = np.random.default_rng(0), 10_000
    x, nuisance = rng.normal(size=(10, d)), Nuisance.from_factor(rng.normal(size=(d, 3)), diagonal=0.1)
    tracemalloc.start()
    kind(nuisance).fit(x, np.arange(10) % 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * d * d / 50


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_bad_input_is_named(kind):
    x, y = np.arange(12.0).reshape(4, 3), [0, 1, 0, 1]
    for model, options, cause in [
        (kind(Nuisance.isotropic(2)), {}, "dimension 2, but X has 3"),
        (kind(np.eye(3)), {}, "from_factor"),
        (kind(1.0, lam=-1), {}, "lam must"),
        (kind(1.0), {"X_shifted": x}, "leave one out"),
        (kind(), {"X_shifted": x[:3]}, "row by row"),
        (kind(rank=4), {"X_shifted": x + 1}, "from 1 to 3"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.fit(x, y, **options)
    with pytest.warns(UserWarning, match="matched to nothing"):
        kind().fit(x, y)


def test_the_example_in_the_manual(write):
    (code,) = blocks(ROOT / "docs" / "scikit-learn.md", "python")
    runpy.run_path(str(write(code, "example.py")))


def test_the_example_shows_a_gain_for_each_model():
    scores = runpy.run_path(str(ROOT / "examples" / "scikit_learn.py"))["scores"]
    assert [matched > plain + 0.2 for plain, matched in scores.values()] == [True] * 3

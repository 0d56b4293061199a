"""The simulations of the linear model, against a general optimiser and the derived drift."""

import numpy as np
import pytest
from building import paper_claims
from scipy.optimize import minimize

from matchproof.papers.matching.studies import linear
from matchproof.papers.matching.studies.linear_model import Sample, observe


def test_the_fit_minimises_the_penalised_loss():
    v, penalty, lam = np.array([1.0, -2, 0.5]), np.array([[1.0], [1], [0]]), 0.7
    x, y = observe(v, 200, np.random.default_rng(0))
    best = minimize(lambda w: np.mean((x @ w - y) ** 2) / 2 + lam * w @ penalty @ penalty.T @ w, np.zeros(3), tol=1e-10)
    assert Sample.draw(v, 200, np.random.default_rng(0)).fit(penalty, lam) == pytest.approx(best.x, abs=1e-6)


@pytest.fixture(scope="module")
def theory():
    return linear.theory_of(paper_claims()["model-drift"].show.args[1])


@pytest.mark.slow
@pytest.mark.parametrize("study", [linear.coverage, linear.allocation])
def test_simulation_agrees_with_the_derived_drift_and_with_no_other(study, theory):
    right = study(theory, 1, 0.001)
    assert {finding.outcome for finding in right.findings} == {"agrees"}
    assert {name for finding in right.findings for name in finding.claims} <= paper_claims().keys()
    wrong = study(lambda s, a, v, lam: theory(s, a, v, 1.05 * lam), 1, 0.001)
    assert "disagrees" in {finding.outcome for finding in wrong.findings}


def test_the_excess_of_a_wrong_allocation_falls_as_lambda_squared_not_cubed(theory):
    slope = linear.allocation(theory, 0, 0.001).findings[-2].measured
    assert -2.1 < slope.low < slope.high < -1.9


def test_the_ridge_result_has_the_papers_shape():
    study = linear.ridge(1, 0.001)
    curves = {series.name: [found.mean for found in series.measured] for series in study.series}
    matched = curves.pop("matched")
    assert max(matched) < 1.05 * min(matched)
    assert all(curve == sorted(curve) and curve[-1] > 1.5 * matched[-1] for curve in curves.values())

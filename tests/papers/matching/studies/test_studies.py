"""Every study's findings hold, and every one of them fails once what it measures is broken."""

from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from building import paper_claims

from matchproof.papers.matching import simulation, studies
from matchproof.papers.matching.simulation import PLANS
from matchproof.reports import figures


def instead(value):
    return lambda _: value


def uniform_networks(regressors, penalties, *, seeds, **_):
    """Networks that ignore both the data and the penalty."""
    jitter = 1 + np.random.default_rng(0).random((seeds, len(regressors))) / 100
    return SimpleNamespace(gram=jitter[..., None, None] * np.eye(4) / 10, excess=jitter / 100)


WRONG_THEORY = {"linear:theory_of": lambda f: lambda e: lambda s, a, v, lam: f(e)(s, a, v, lam) ** 2 + 1 / lam}
UNTRAINED = {"networks.ensemble:train": instead(uniform_networks)}
# For each study, some runs. Each maps a name to what should stand in its place, given what stands there now.
FAULTS = {
    "weight": [{"linear_model:Sample.fit": lambda f: lambda self, a, lam: f(self, a, lam / 200)}],
    "coverage": [WRONG_THEORY],
    "allocation": [WRONG_THEORY | {"linear:_spent": instead(lambda *_: 0)}],
    "ridge": [{"linear_model:Deployment.error": lambda f: lambda self, w, s: f(self, w, s) / (1 + s) ** 2}],
    "frames": [
        {
            "frames:_frames": lambda f: lambda *given: 1.2 * f(*given),
            "frames:_drifts": lambda f: lambda rng: f(rng)[::-1],
        }
    ],
    "small-noise": [
        {
            "small_noise:_jacobians": lambda f: lambda *given: 1.1 * f(*given),
            "small_noise:_kinked": instead(lambda x: x / 2),
        },
        {"small_noise:_measure": lambda f: lambda w, x, sigma, rng: f(w, x, sigma + 0.01, rng)},
    ],
    "proper-loss": [{"proper_loss:_ratios": lambda f: lambda *given: 1 / np.array(f(*given))}],
    "stein": [{"stein:_sides": lambda f: lambda weights, x: f(weights, 1.2 * x)}],
    "subspace": [
        {"subspace:d1_errors": lambda f: lambda deltas, rank: f(deltas[..., ::-1], rank)},
        {"subspace:d1_errors": lambda f: lambda *given: f(*given) / 10},
    ],
    "estimators": [
        {
            "consistency:_estimates": lambda f: lambda law, k, _, *rest: f(law, k, 64, *rest),
            "consistency:two_levels": lambda f: lambda d, rank, _: f(d, rank, 0),
        }
    ],
    "bias": [
        {
            "matchproof.numerics.estimation.streaming.estimator:Settings": lambda f: (
                lambda *s: f(*s[:3], not s[3], *s[4:])
            ),
            "consistency:_shortfall": lambda f: lambda eta, *rest: f(eta**0.5, *rest),
        }
    ],
    "preflight": [
        {
            "preflight:PASS_RATIO": instead(2),
            "preflight:null_threshold": instead(lambda *_: 9),
        }
    ],
    "sample-size": [{"preflight:_recovered": lambda f: lambda *given: 1 - f(*given)}],
    "zero-penalty": [
        {
            "networks.zero_penalty:sensitivity": lambda f: lambda *given: float(not f(*given)),
            "networks.zero_penalty:nuisance_of": lambda f: lambda net, rank, **_: f(net, rank, uniform=True),
            "networks.zero_penalty:blind_filters": lambda f: lambda *given: f(*given)[[0, 0]],
        }
    ],
    "blind-spot": [UNTRAINED],
    "deep-coverage": [UNTRAINED],
}
QUICK = ("frames", "small-noise", "proper-loss", "stein", "sample-size")
STUDIES = [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in PLANS]


def run(name, seed=1):
    (study,) = simulation.simulate(name, paper_claims()["model-drift"].table, seed, 1e-4, False)
    return study


def skip_without_torch(name):
    if PLANS[name].needs_torch and find_spec("torch") is None:
        pytest.skip("needs the deep extra")


@pytest.mark.parametrize("name", STUDIES)
def test_the_findings_hold_and_are_drawn(name):
    skip_without_torch(name)
    study = run(name)
    assert study.id == name
    assert [finding for finding in study.findings if finding.outcome not in ("agrees", "confirmed")] == []
    assert {series.panel for series in study.series} == set(range(len(study.panels)))
    assert len({len(row) for row in study.table}) <= 1
    assert figures.of_study(study).rstrip().endswith("</svg>")


@pytest.mark.parametrize("name", STUDIES)
def test_each_finding_can_fail(name, monkeypatch):
    skip_without_torch(name)
    runs = []
    for faults in FAULTS[name]:
        with monkeypatch.context() as patch:
            for target, broken in faults.items():
                module, _, path = target.partition(":")
                owner, _, attribute = path.rpartition(".")
                place = import_module(module if module.startswith("matchproof.") else f"{studies.__name__}.{module}")
                place = getattr(place, owner) if owner else place
                patch.setattr(place, attribute, broken(getattr(place, attribute)))
            runs.append(run(name).findings)
    outcomes = {same[0].text: {finding.outcome for finding in same} for same in zip(*runs, strict=True)}
    assert [text for text, found in outcomes.items() if not found & {"disagrees", "contradicted"}] == []
    assert {claim for finding in runs[0] for claim in finding.claims} == set(PLANS[name].claims.split())


def test_every_conditional_claim_is_simulated_and_every_simulated_claim_exists():
    named = {claim for plan in PLANS.values() for claim in plan.claims.split()}
    conditional = {name for name, claim in paper_claims().items() if claim.table["expect"] == "conditional"}
    assert conditional - named == set()
    assert named - paper_claims().keys() == set()


def test_networks_are_left_out_with_a_reason():
    names, notes = simulation.planned({"blind-spot", "weight-optimal"}, train=False)
    assert names == ["weight", "stein"]
    assert "blind-spot" in notes[0]
    assert "--no-experiment" in notes[0]

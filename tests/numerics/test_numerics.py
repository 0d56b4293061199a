import math
from dataclasses import replace

import numpy as np
import pytest
from building import claim, point
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from matchproof import InputError, Nuisance, water_fill
from matchproof.numerics import sampling, statistics
from matchproof.numerics.statistics import Interval

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)
weights = st.lists(st.sampled_from([0, 1, 1, 8]) | st.floats(0.01, 50), min_size=1, max_size=7)


def drift(w, mu, lam):
    return float(np.sum(np.array(w) / (1 + 2 * lam * mu) ** 2))


@seeded
@given(weights, st.floats(0.05, 10), st.floats(0.05, 5))
def test_water_filling_matches_a_general_optimiser(w, budget, lam):
    mu, start = water_fill(w, budget=budget, lam=lam), np.full(len(w), budget / len(w))
    scale = drift(w, start, lam) or 1
    found = minimize(
        lambda m: drift(w, m, lam) / scale,
        start,
        method="SLSQP",
        bounds=[(0, budget)] * len(w),
        constraints={"type": "eq", "fun": lambda m: m.sum() - budget},
        options={"ftol": 1e-13, "maxiter": 1000},
    )
    assert mu.min() >= 0
    assert mu.sum() == pytest.approx(budget)
    assert drift(w, mu, lam) / scale == pytest.approx(found.fun, abs=1e-6)


def test_water_filling_by_hand():
    assert water_fill([1, 8], budget=9, lam=0.5) == pytest.approx([8 / 3, 19 / 3])
    assert water_fill([1, 8, 0], budget=0.5, lam=0.5).tolist() == [0, 0.5, 0]
    assert water_fill([1, 8, 0], budget=3, lam=math.inf) == pytest.approx([1, 2, 0])


@pytest.mark.parametrize("lam", [1e-200, 1e-18, 1e18, 1e200])
def test_water_filling_keeps_its_budget_at_extreme_scales(lam):
    mu = water_fill([1e-300, 5e290, 5e290, 1], budget=1e-3, lam=lam)
    assert mu[1] == mu[2] == pytest.approx(5e-4)


@pytest.mark.parametrize(
    ("w", "budget", "lam", "cause"),
    [([], 1, 1, "non-empty"), ([1, -1], 1, 1, r"weights\[1\]"), ([math.nan], 1, 1, "finite"), ([1], -1, 1, "budget"),
     ([1], 1, 0, "lam"), (["a"], 1, 1, "real numbers")],
)  # fmt: skip
def test_water_filling_names_bad_input(w, budget, lam, cause):
    with pytest.raises(InputError, match=cause):
        water_fill(w, budget=budget, lam=lam)


@pytest.mark.parametrize(
    ("show", "agrees"),
    [
        ("E(dot(n, n)) == trace(S)", True),
        ("E(dot(n, n)) == 1.05*trace(S)", False),
        ("E(n[0])**2 == 0", True),
        ("E(U @ U.T) == eye(2)/2", True),
        ("E(U) == zeros(2)", True),
        ("E(dot(U, U)) == 1", True),
        ("E(norm(n)) <= sqrt(trace(S))", True),
        ("E(norm(n)) >= sqrt(trace(S))", False),
    ],
)
def test_sampling_a_claim(show, agrees):
    parsed = claim(show, {"S": "psd(2)"}, random={"n": "normal(zeros(2), S)", "U": "haar(2, 1)"})
    (found,) = sampling.sample(parsed, [point(parsed, S=[[1, 2], [2, 4]])], 0, 0.001)
    assert found.agrees == agrees


def test_intervals_miss_as_often_as_they_say():
    draws = np.random.default_rng(0).standard_normal((4000, 5))
    assert np.mean([0 not in statistics.interval(row, 0.05) for row in draws]) == pytest.approx(0.05, abs=0.012)


def test_outcomes():
    wide, above = Interval(0, -1, 1), Interval(2, 1.5, 2.5)
    outcomes = [statistics.is_positive(found) for found in (above, wide, replace(wide, high=-0.5))]
    assert outcomes == ["confirmed", "inconclusive", "contradicted"]
    outcomes = [statistics.is_within(found, margin) for found, margin in ((wide, 1.1), (wide, 0.5), (above, 1))]
    assert outcomes == ["confirmed", "inconclusive", "contradicted"]


def test_a_nuisance_is_recovered_from_pairs():
    rng = np.random.default_rng(0)
    w, clean = rng.standard_normal((12, 2)), rng.standard_normal((20_000, 3, 4))
    found = Nuisance.from_pairs(clean, clean + (rng.standard_normal((20_000, 2)) @ w.T).reshape(-1, 3, 4), rank=2)
    assert np.linalg.norm(found.factor @ found.factor.T - w @ w.T) < 0.03 * np.linalg.norm(w @ w.T)
    assert found.basis() @ found.basis().T @ w == pytest.approx(w)


def test_a_nuisance_is_rescaled_and_owns_its_factor():
    w = np.array([[3.0], [4.0]])
    nuisance = Nuisance.from_factor(w, diagonal=[1, 2])
    w[:] = 0
    assert (nuisance.trace, nuisance.with_trace(7).trace) == pytest.approx((28, 7))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Nuisance.from_factor([[1, math.nan]]), r"NaN.*\(0, 1\)"),
        (lambda: Nuisance.from_factor(np.zeros((2, 2, 2))), "shape"),
        (lambda: Nuisance.from_factor([[1j]]), "real"),
        (lambda: Nuisance.from_factor([[1]], diagonal=-1), "non-negative"),
        (lambda: Nuisance.from_pairs(np.zeros((3, 2)), np.zeros((4, 2)), rank=1), "paired"),
        (lambda: Nuisance.from_pairs(np.zeros((3, 2)), np.ones((3, 2)), rank=3), "from 1 to 2"),
        (lambda: Nuisance.from_factor([[0]]).with_trace(1), "cannot be scaled"),
    ],
)
def test_a_bad_nuisance_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()

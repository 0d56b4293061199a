"""The arms of the digits experiment are fair to each other."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the deep extra")

from matchproof.deep.runner import controls, in_memory
from matchproof.deep.runner.design import STANDARD
from matchproof.papers.matching.digits import protocol
from matchproof.papers.matching.digits.training import Digits

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.fixture(scope="module")
def loaded():
    rng = np.random.default_rng(5)
    data, estimate = protocol.load(rng)
    return data, estimate, in_memory.estimates(estimate, data.train, data.train_labels, rng)


def trained(loaded, arm, *, weight=1, steps=20, device="cpu"):
    task = Digits(loaded[0], torch.device(device))
    task.plan, task.weight = replace(task.plan, steps=steps), weight
    return task.fit(STANDARD[arm], loaded[2], 0)[0]


def test_the_arms_have_equal_trace_and_the_nuisance_is_an_estimate(loaded):
    data, estimate, estimates = loaded
    penalised = [arm.along for arm in in_memory.arms(estimate).values() if arm.method == "penalty"]
    traces = [controls.along(name, estimates, 0)[in_memory.INPUT].trace for name in penalised]
    assert traces == pytest.approx([estimate.trace] * 4)
    overlap = np.square(estimate.basis().T @ data.nuisance.basis()).sum() / protocol.RANK
    assert 0.99 < overlap < 1 - 1e-6


@pytest.mark.parametrize("device", DEVICES)
def test_arms_are_paired_and_the_penalty_changes_the_weights(loaded, device):
    def weights(arm, weight):
        return trained(loaded, arm, weight=weight, device=device).head.weight

    assert torch.allclose(weights("plain", 1), weights("matched", 0), atol=1e-6)
    assert not torch.allclose(weights("plain", 1), weights("matched", 1), atol=1e-3)


def test_augmentation_ends_with_training_and_does_not_keep_the_network_alive(loaded):
    network, x = trained(loaded, "augmentation", steps=1), torch.ones(2, 64)
    assert torch.equal(network(x), network(x))
    alive = weakref.ref(network)
    gc.disable()
    try:
        del network
        assert alive() is None
    finally:
        gc.enable()

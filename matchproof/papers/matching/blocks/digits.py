"""Digits under a smooth, low-rank drift."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from matchproof.deep.arms import standard_arms
from matchproof.deep.comparison import Prediction, Run
from matchproof.deep.protocol import Data, Schedule
from matchproof.errors import InputError
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.papers.matching.tasks.dct import smoothest

if TYPE_CHECKING:
    from torch import nn

RANK, STRENGTH, PAIRS, SENSOR_NOISE, TEST_SHARE, TEST_DRAWS = 6, 3.0, 200, 0.1, 0.3, 4
SCHEDULE = Schedule(steps=600, batch=64, rate=0.01, lam=1.0, cap=0.3, warm_up=200)

PROTOCOL = (
    "Data: the 1,797 images of 8×8 digits that scikit-learn ships (Alpaydin and Kaynak, UCI), scaled to [0, 1]. "
    f"The drift adds the {RANK} lowest non-constant DCT patterns, each with standard deviation {STRENGTH:g}. It is "
    f"estimated from {PAIRS} training pairs that also carry sensor noise of {SENSOR_NOISE:g}; its rank is given. "
    f"Each arm trains a 64-128-64-10 MLP for {SCHEDULE.steps} Adam steps of batch {SCHEDULE.batch}, with "
    f"λ = {SCHEDULE.lam:g} reached over {SCHEDULE.warm_up} steps, and a cap of {SCHEDULE.cap:g}. The ramp keeps the "
    "controls from collapsing in training; no setting is tuned on test data or for one arm. A seed fixes the "
    f"{1 - TEST_SHARE:.0%}/{TEST_SHARE:.0%} split, the pairs, the first weights and the batches, for all arms alike. "
    "Intervals cover the variation over seeds on this one data set. The paper has no digits experiment, and no "
    "augmentation or projection arm."
)

PREDICTIONS = (
    Prediction("matched-beats-plain", "Matched beats plain training", "§7.1", "shifted_accuracy", "matched", "plain"),
    Prediction(
        "matched-beats-isotropic",
        "Matched beats isotropic",
        "§4.6",
        "shifted_accuracy",
        "matched",
        "isotropic",
    ),
    Prediction("matched-beats-wrong", "Matched beats wrong-W", "§4.6", "shifted_accuracy", "matched", "wrong-W"),
    Prediction(
        "isotropic-beats-wrong",
        "Isotropic beats wrong-W",
        "Abstract",
        "shifted_accuracy",
        "isotropic",
        "wrong-W",
    ),
    Prediction(
        "wrong-is-isotropic",
        "Wrong-W is within 5% of isotropic",
        "§4.8",
        "dn_ds",
        "wrong-W",
        "isotropic",
        0.05,
    ),
    Prediction(
        "matched-suppresses-nuisance",
        "Isotropic stays more sensitive to the nuisance than matched",
        "§6.4",
        "dn_ds",
        "isotropic",
        "matched",
    ),
    Prediction("signal-hurts", "Plain beats signal-W", "§4.7", "clean_accuracy", "plain", "signal-W"),
    Prediction(
        "matched-beats-augmentation",
        "Matched beats augmentation with the same Σ",
        "ours",
        "shifted_accuracy",
        "matched",
        "augmentation",
    ),
    Prediction(
        "matched-beats-projection",
        "Matched beats projecting the nuisance out",
        "ours",
        "shifted_accuracy",
        "matched",
        "projection",
    ),
)


def load(rng: np.random.Generator) -> tuple[Data, Nuisance]:
    """The data, and the nuisance as estimated from training pairs alone."""
    from sklearn.datasets import load_digits

    images, labels = load_digits(return_X_y=True)
    test, train = np.split(rng.permutation(len(labels)), [int(TEST_SHARE * len(labels))])
    x, factor = images / 16, STRENGTH * smoothest(8, RANK)

    def shifted(rows: np.ndarray) -> np.ndarray:
        return x[rows] + rng.standard_normal((len(rows), RANK)) @ factor.T

    pairs, test = train[:PAIRS], np.tile(test, TEST_DRAWS)
    observed = shifted(pairs) + SENSOR_NOISE * rng.standard_normal((PAIRS, 64))
    data = Data(x[train], labels[train], x[test], shifted(test), labels[test], Nuisance.from_factor(factor))
    return data, Nuisance.from_pairs(x[pairs], observed, rank=RANK)


def build() -> tuple[nn.Sequential, nn.Module]:
    from torch import nn

    layers = (nn.Sequential(nn.Linear(m, n), nn.ReLU()) for m, n in ((64, 128), (128, 64)))
    return nn.Sequential(*layers), nn.Linear(64, 10)


def run_seed(seed: int, device_name: str) -> Iterator[str | Run | InputError]:
    """A job: yields the device's description and then each arm's Run, or an InputError if it cannot start."""
    from matchproof.deep import training

    try:
        device = training.choose_device(device_name)
    except InputError as error:
        yield error
        return
    training.make_current(device)
    yield training.describe(device)
    data, estimate = load(rng := np.random.default_rng(seed))
    for name, arm in standard_arms(estimate, data.train, data.train_labels, rng).items():
        yield Run(name, seed, training.measure(training.train(build, arm, data, SCHEDULE, seed, device), data, device))

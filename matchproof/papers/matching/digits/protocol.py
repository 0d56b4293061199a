"""Digits under a smooth, low-rank drift: the data, the settings and the predictions."""

from dataclasses import dataclass

import numpy as np

from matchproof.deep.runner.design import Plan
from matchproof.deep.runner.results import Prediction
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.papers.matching.tasks.dct import smoothest

RANK, STRENGTH, PAIRS, SENSOR_NOISE, TEST_SHARE, TEST_DRAWS = 6, 3.0, 200, 0.1, 0.3, 4
SEEDS = 8
PLAN = Plan(steps=600, batch=64, rate=0.01, cap=0.3)
# The weight λ rises from 0 over this many steps. At full weight from the start, units die.
WEIGHT, WARM_UP = 1.0, 200
CLEAN, SHIFTED, _, RATIO = METRICS = ("clean_accuracy", "shifted_accuracy", "tdi", "dn_ds")

PROTOCOL = (
    "Data: the 1,797 images of 8×8 digits that scikit-learn ships (Alpaydin and Kaynak, UCI), scaled to [0, 1]. "
    f"The drift adds the {RANK} lowest non-constant DCT patterns, each with standard deviation {STRENGTH:g}. It is "
    f"estimated from {PAIRS} training pairs that also carry sensor noise of {SENSOR_NOISE:g}; its rank is given. "
    f"Each arm trains a 64-128-64-10 MLP for {PLAN.steps} Adam steps of batch {PLAN.batch}, with "
    f"λ = {WEIGHT:g} reached over {WARM_UP} steps, and a cap of {PLAN.cap:g}. The ramp keeps the "
    "controls from collapsing in training; no setting is tuned on test data or for one arm. A seed fixes the "
    f"{1 - TEST_SHARE:.0%}/{TEST_SHARE:.0%} split, the pairs, the first weights and the batches, for all arms alike. "
    "Intervals cover the variation over seeds on this one data set. The paper has no digits experiment, and no "
    "augmentation or projection arm."
)


def _beats(id: str, text: str, source: str, loser: str) -> Prediction:
    return Prediction(f"matched-beats-{id}", f"Matched beats {text}", source, SHIFTED, "matched", loser)


_SUPPRESSES = "Isotropic stays more sensitive to the nuisance than matched"
PREDICTIONS = (
    _beats("plain", "plain training", "§7.1", "plain"),
    _beats("isotropic", "isotropic", "§4.6", "isotropic"),
    _beats("wrong", "wrong-W", "§4.6", "wrong-W"),
    Prediction("isotropic-beats-wrong", "Isotropic beats wrong-W", "Abstract", SHIFTED, "isotropic", "wrong-W"),
    Prediction("wrong-is-isotropic", "Wrong-W is within 5% of isotropic", "§4.8", RATIO, "wrong-W", "isotropic", 0.05),
    Prediction("matched-suppresses-nuisance", _SUPPRESSES, "§6.4", RATIO, "isotropic", "matched"),
    Prediction("signal-hurts", "Plain beats signal-W", "§4.7", CLEAN, "plain", "signal-W"),
    _beats("augmentation", "augmentation with the same Σ", "ours", "augmentation"),
    _beats("projection", "projecting the nuisance out", "ours", "projection"),
)


@dataclass(frozen=True)
class Data:
    """One seed's split, with the true `nuisance`, which only the diagnostics see."""

    train: Floats
    train_labels: np.ndarray
    test: Floats
    shifted_test: Floats
    test_labels: np.ndarray
    nuisance: Nuisance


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

"""Classical models under a subspace nuisance (D1). The penalty is a change of metric: x ↦ (I + λΣ)^(−1/2)·x.

A linear model with an L2 penalty on the mapped inputs has the penalty wᵀ(I + λΣ)w on the original ones.
"""

import time
import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from matchproof.deep.runner import controls, ranks
from matchproof.deep.runner.rows import seed_of
from matchproof.deep.runner.task import SHOWN, Cell, Job, Task, cell_json, fold_totals
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.papers.matching.models import metric_learning

Labelled = tuple[Floats, np.ndarray]
Model = Callable[[Floats], np.ndarray]
NEIGHBOURS = 10


@dataclass(frozen=True)
class Problem:
    """One seed's rows and nuisance. `pool` is from after the shift, and the test is drawn only if it is asked for."""

    train: Labelled
    pool: Labelled
    validation: Labelled
    test: Callable[[], dict[str, Labelled]]
    nuisance: Nuisance


def softened(nuisance: Nuisance, weight: float) -> Callable[[Floats], Floats]:
    """The map x ↦ (I + λΣ)^(−1/2)·x."""
    if (diagonal := nuisance.diagonal) is not None:
        return lambda x: x / np.sqrt(1 + weight * diagonal)
    axes, spread, _ = np.linalg.svd(nuisance.factor, full_matrices=False)
    removed = 1 - 1 / np.sqrt(1 + weight * spread**2)
    return lambda x: x - (x @ axes * removed) @ axes.T


def _diagnosed(mapped: Callable[[Floats], Floats], problem: Problem) -> dict[str, float]:
    """§6's diagnostics of the map, which is all the encoder that these models have."""
    x, basis = problem.train[0], problem.nuisance.basis()
    probes = np.random.default_rng(0).standard_normal((256, x.shape[1]))
    inside = probes @ basis @ basis.T

    def moved(steps: Floats) -> Floats:
        return np.linalg.norm(mapped(steps) - mapped(0 * steps), axis=1)

    nuisance, signal = ((moved(part) / np.linalg.norm(part, axis=1)).mean() for part in (inside, probes - inside))
    return {"TDI": np.square(moved(probes)).mean() / np.square(mapped(x)).sum(1).mean(), "D_N/D_S": nuisance / signal}


def _ridge(x: Floats, y: np.ndarray, strength: float) -> dict[str, Model]:
    from sklearn.linear_model import Ridge

    return {"ridge": Ridge(strength).fit(x, y).predict}


def _classifiers(x: Floats, y: np.ndarray, strength: float) -> dict[str, Model]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics.pairwise import rbf_kernel
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC

    # A kernel from one matrix product is many times faster than libsvm's own.
    gamma = 1 / x.var(0).sum()
    svm = SVC(C=10 / strength, kernel="precomputed").fit(rbf_kernel(x, gamma=gamma), y)
    count = int(np.clip(round(NEIGHBOURS * strength**0.25), 1, len(x)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        logistic = LogisticRegression(C=1 / strength, max_iter=100).fit(x.astype(np.float32), y)
    return {
        "SVM": lambda new: svm.predict(rbf_kernel(new, x, gamma=gamma)),
        "k-NN": KNeighborsClassifier(count, weights="distance", algorithm="brute").fit(x, y).predict,
        "logistic": logistic.predict,
    }


class ClassicalTask(Task):
    """A task that fits scikit-learn's models. Its scores are means over them and the data sets, and by model."""

    classes: tuple[str, ...] = ()

    @abstractmethod
    def problems(self, seed: int) -> list[Problem]: ...

    def shown_pictures(self) -> list[Cell]:
        return []

    def survey(self) -> dict[str, Any]:
        problem = self.problems(0)[0]
        test = problem.test()
        truth = test["clean"][1]
        chance = np.bincount(truth).max() / len(truth) if self.classes else truth.var()
        cells = {"input": self.shown_pictures(), "truth": self.named(test["shifted"][1])}
        examples = {name: list(map(cell_json, each)) for name, each in cells.items() if each}
        sizes = {"training": len(problem.train[1]), "test": len(test["shifted"][1])}
        return {"chance": float(chance), "examples": examples, "sizes": sizes}

    def start(self, seed: int, label: str) -> dict[str, Any]:
        nuisance = self.problems(seed)[0].nuisance
        return {"nuisance": {"input": [nuisance.dimension, nuisance.factor.shape[1], nuisance.trace]}}

    def _along(self, job: Job, problem: Problem) -> Nuisance:
        x, y = problem.train
        matched = problem.nuisance.with_trace(problem.nuisance.factor.shape[1])
        if job.arm.along != "signal":
            return controls.along(job.arm.along, {"matched": {"input": matched}}, job.seed)["input"]
        rows = (
            np.stack([x[y == k].mean(0) - x.mean(0) for k in np.unique(y)])
            if self.classes
            else ((y - y.mean()) @ x)[None]
        )
        return controls.leading_directions(rows, matched)

    def _fitted(self, job: Job, problem: Problem) -> tuple[dict[str, Model], Callable[[bool, Floats], Floats]]:
        """The models, and what is done to rows before they see them, given whether those are from the source."""
        (x, y), method, fit = problem.train, job.arm.method, _classifiers if self.classes else _ridge
        mapped: Callable[[Floats], Floats] = np.asarray
        if method == "irm":
            weights, biases = metric_learning.irm([problem.train, problem.pool], len(self.classes), job.strength)
            return {"logistic": lambda new: (new @ weights + biases).argmax(1)}, lambda _, new: new
        if method == "coral":
            matrix, offset = metric_learning.coral(x, problem.pool[0], job.strength)
            return fit(x @ matrix + offset, y, 1.0), lambda is_source, new: new @ matrix + offset if is_source else new
        if method == "penalty":
            mapped = softened(self._along(job, problem), job.strength)
        elif method == "projection":
            mapped = softened(problem.nuisance, np.inf)
        elif method == "lmnn":
            mapped = metric_learning.lmnn(x, y, job.strength).__rmatmul__
        elif method == "augmentation":
            factor, rng = problem.nuisance.factor, np.random.default_rng(seed_of("noise", job.seed))
            x = x + job.strength * rng.standard_normal((len(x), factor.shape[1])) @ factor.T
        return fit(mapped(x), y, job.strength if method in ("plain", "projection") else 1.0), lambda _, new: mapped(new)

    def _score(self, said: np.ndarray, truth: np.ndarray) -> np.ndarray:
        each = said == truth if self.classes else np.square(said - truth)
        return np.array([total / count for total, count in fold_totals(np.stack([each, np.ones(len(each))], 1))])

    def run(self, job: Job) -> dict[str, Any]:
        return ranks.on_first(lambda: self._run(job))

    def _run(self, job: Job) -> dict[str, Any]:
        found: dict[str, list[np.ndarray]] = {}
        seconds, shown = 0.0, list[dict[str, str]]()
        for problem in self.problems(job.seed):
            began = time.monotonic()
            models, mapped = self._fitted(job, problem)
            seconds += time.monotonic() - began
            if job.final and job.arm.method != "irm":
                for name, value in _diagnosed(partial(mapped, True), problem).items():
                    found.setdefault(name, []).append(np.array([value]))
            for condition, (x, y) in (problem.test() if job.final else {"shifted": problem.validation}).items():
                x = mapped(condition == "clean", x)
                for name, model in models.items():
                    score = self._score(said := model(x), y)
                    # IRM is one logistic model, so it has no mean over the three.
                    if job.arm.method != "irm" or not job.final:
                        found.setdefault(condition, []).append(score)
                    if self.classes and condition == "shifted":
                        found.setdefault(f"{name}, shifted", []).append(score)
                if job.shows and condition == "shifted" and not shown:
                    shown = [cell_json(cell) for cell in self.named(said)]
        scores = {name: np.mean(each, 0).tolist() for name, each in found.items()}
        outcome = {"scores": scores, "shown": shown} if job.final else {"validation": scores["shifted"][0]}
        return outcome | {"seconds": seconds, "steps": 0, "curve": []}

    def named(self, labels: np.ndarray) -> list[Cell]:
        return [self.classes[label] if self.classes else f"{label:.2f}" for label in labels[:SHOWN]]

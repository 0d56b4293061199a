"""The tasks on which the default weight is chosen, and those on which it is only tested."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import features
import numpy as np
from scipy.fft import idct
from sklearn import datasets
from torch import nn

from matchproof import Nuisance
from matchproof.papers.matching.models import pretrained

# Σ is estimated from at most this many training rows and their shifted twins.
PAIRS = 400


@dataclass(frozen=True)
class Places:
    data: Path
    fortunes: Path
    cache: Path


@dataclass(frozen=True)
class Task:
    """`shift(rows, rng)` gives those rows under the shift. Real targets are a column, and classes are integers."""

    clean: np.ndarray
    labels: np.ndarray
    shift: Callable
    rank: int
    encoder: Callable
    width: int
    steps: int = 600
    batch: int = 64
    rate: float = 0.003
    positions: str | None = None
    draws: int = 1
    loss: Callable = field(default=nn.functional.cross_entropy)

    def split(self, scored):
        """Training rows, and the rows that are `scored`: "validation" or "test"."""
        order = np.random.default_rng(0).permutation(len(self.labels))
        test, validation, train = np.split(order, [len(order) // 4, len(order) * 9 // 20])
        return train, {"validation": validation, "test": test}[scored]

    def nuisance(self, rows, rng):
        pairs = self.clean[rows[:PAIRS]], self.shift(rows[:PAIRS], rng)
        if self.positions:
            pairs = [x.sum(1) / x.any(2).sum(1, keepdims=True) for x in pairs]
        return Nuisance.from_pairs(*pairs, rank=self.rank)

    def head(self):
        return nn.Linear(self.width, 1 if self.labels.ndim > 1 else int(self.labels.max()) + 1)

    def score(self, outputs, labels):
        """Accuracy or R², in percent."""
        if labels.ndim == 1:
            return 100 * (outputs.argmax(1) == labels).double().mean().item()
        return 100 * (1 - (outputs - labels).square().mean() / labels.var(correction=0)).item()


def mlp(*widths):
    return nn.Sequential(
        nn.Flatten(), *(m for k in range(len(widths) - 1) for m in (nn.Linear(*widths[k : k + 2]), nn.ReLU()))
    )


def cnn():
    def stage(m, n):
        return [nn.Conv2d(m, n, 3, stride=2, padding=1), nn.BatchNorm2d(n), nn.ReLU()]

    return nn.Sequential(*stage(3, 16), *stage(16, 32), *stage(32, 64), mlp(1024, 64))


class LastLayer(nn.Module):
    """MiniLM's last layer, and the mean over the tokens."""

    def __init__(self):
        super().__init__()
        self.layer = pretrained.model("AutoModel", features.MINILM).encoder.layer[-1].train()

    def forward(self, states, attention_mask):
        return features.pooled(self.layer(states, attention_mask[:, None, None]), attention_mask)


def _standard(x):
    return (x - x.mean(0)) / x.std(0)


def _along(x, factor):
    return lambda rows, rng: x[rows] + (rng.standard_normal((len(rows), len(factor))) @ factor).reshape(x[rows].shape)


def _table(x, labels, drift, **more):
    """Three sources of drift, each on a third of the columns."""
    x, rng = _standard(x), np.random.default_rng(0)
    factor = drift * rng.standard_normal((3, x.shape[1])) * (rng.permutation(x.shape[1]) % 3 == np.arange(3)[:, None])
    return Task(x, labels, _along(x, factor), 3, partial(mlp, x.shape[1], 64, 64), 64, steps=300, draws=20, **more)


def _regression(x, y, drift):
    return _table(x, _standard(y)[:, None], drift, loss=nn.functional.mse_loss)


def _real(places, name, compute, rank, encoder, width, **more):
    clean, shifted, labels = features.kept(places.cache / f"{name}.npz", compute)
    return Task(clean, labels, lambda rows, _: shifted[rows], rank, encoder, width, **more)


def digits(_):
    x, labels = datasets.load_digits(return_X_y=True)
    waves = idct(np.eye(8), norm="ortho")
    factor = 3 * np.array([np.outer(waves[i], waves[j]).ravel() for i, j in np.ndindex(3, 3) if i + j < 3])
    return Task(x / 16, labels, _along(x / 16, factor), 6, partial(mlp, 64, 128, 64), 64, draws=4)


def wine(_):
    return _table(*datasets.load_wine(return_X_y=True), 1.5)


def diabetes(_):
    return _regression(*datasets.load_diabetes(return_X_y=True), 1.0)


def friedman(_):
    return _regression(*datasets.make_friedman1(3000, noise=0.3, random_state=0), 0.3)


def cifar(places):
    with zipfile.ZipFile(places.data / "cifar10.zip") as opened:
        records = np.frombuffer(opened.read("cifar-10-batches-bin/data_batch_1.bin"), np.uint8).reshape(-1, 3073)
    x = records[:, 1:].reshape(-1, 3, 32, 32) / np.float32(255)

    def shift(rows, rng):
        """A gain and an offset for each colour."""
        gain, offset = rng.normal(0, 0.25, (2, len(rows), 3, 1, 1))
        return 4 * (x[rows] * (1 + gain) + offset) - 2

    return Task(4 * x - 2, records[:, 0], shift, 16, cnn, 64, steps=400)


def photographs(places):
    compute = partial(features.photographs, places.data / "cifar10.zip")
    return _real(places, "photographs", compute, 128, partial(mlp, 2048, 128), 128, steps=400, rate=0.001)


def sentences(places):
    compute = partial(features.sentences, places.fortunes)
    return _real(places, "sentences", compute, 128, partial(mlp, 384, 1024), 1024, steps=300, rate=0.001)


def words(places):
    compute, plan = partial(features.words, places.fortunes), {"steps": 200, "batch": 16, "rate": 5e-4}
    return _real(places, "words", compute, 128, LastLayer, 384, positions="shared", **plan)


def speech(places):
    compute = partial(features.recordings, places.data / "fsdd.zip")
    clean, shifted, labels = features.kept(places.cache / "recordings.npz", compute)
    mean, deviation = clean.mean(0), clean.std(0)
    clean, shifted = (clean - mean) / deviation, (shifted - mean) / deviation
    return Task(clean, labels, lambda rows, _: shifted[rows], 32, partial(mlp, 192, 256, 256), 256)


def tumours(_):
    """The largest radius of a nucleus, from the means of ten measurements."""
    x = datasets.load_breast_cancer().data
    return _regression(x[:, :10], x[:, 20], 0.7)


CHOSEN_ON = (digits, wine, diabetes, friedman, cifar, photographs, sentences, words)
HELD_OUT = (speech, tumours)

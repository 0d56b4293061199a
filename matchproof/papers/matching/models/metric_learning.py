"""The linear maps and classifiers of T1's baselines."""

import numpy as np
import torch
from torch.nn import functional

from matchproof.numerics.arrays import Floats

LMNN_DIMENSIONS, LMNN_ROWS, LMNN_STEPS, IRM_STEPS = 64, 1000, 40, 150


def coral(source: Floats, target: Floats, ridge: float) -> tuple[Floats, Floats]:
    """A and b such that source·A + b has the target's mean and covariance (Sun, Feng and Saenko 2016)."""
    floor = ridge * source.var(0).mean()

    def root(x: Floats, power: float) -> Floats:
        values, vectors = np.linalg.eigh(np.cov(x.T))
        return (vectors * (values.clip(0) + floor) ** power) @ vectors.T

    matrix = root(source, -0.5) @ root(target, 0.5)
    return matrix, target.mean(0) - source.mean(0) @ matrix


def lmnn(x: Floats, labels: np.ndarray, push: float) -> Floats:
    """The map of large-margin nearest neighbours (Weinberger and Saul 2009), descended from the leading axes."""
    axes = np.linalg.eigh(np.cov(x.T))[1][:, -LMNN_DIMENSIONS:]
    points, y = torch.tensor(x[:LMNN_ROWS] @ axes).float(), torch.tensor(labels[:LMNN_ROWS])
    points, same = points / points.var(0).sum().sqrt() * 3, y[:, None] == y
    friends = (
        torch.cdist(points, points).masked_fill(~same, torch.inf).fill_diagonal_(torch.inf).topk(3, largest=False)[1]
    )
    matrix = torch.eye(points.shape[1], requires_grad=True)
    optimiser = torch.optim.Adam([matrix], 0.02)
    for _ in range(LMNN_STEPS):
        z = points @ matrix
        squares = z.square().sum(1)
        distances = squares[:, None] + squares - 2 * z @ z.T
        pulled = distances.gather(1, friends)
        # Only the nearest rows of other classes can be inside the margin.
        impostors = distances.masked_fill(same, torch.inf).topk(min(20, len(z)), largest=False)[0]
        pushed = (1 + pulled[:, :, None] - impostors[:, None]).relu().sum(2)
        optimiser.zero_grad()
        ((1 - push) * pulled + push * pushed).mean().backward()
        optimiser.step()
    learned = axes @ matrix.detach().double().numpy()
    return learned * np.sqrt(x.var(0).sum() / (x @ learned).var(0).sum())


def irm(environments: list[tuple[Floats, np.ndarray]], classes: int, weight: float) -> tuple[Floats, Floats]:
    """The weights and biases of a logistic model under IRMv1 (Arjovsky et al. 2019)."""
    data = [(torch.tensor(x).float(), torch.tensor(y)) for x, y in environments]
    mean = data[0][0].mean(0)
    weights, biases = (torch.zeros(shape, requires_grad=True) for shape in ((len(mean), classes), (classes,)))
    optimiser = torch.optim.Adam([weights, biases], 0.01)
    for step in range(IRM_STEPS):
        loss = 1e-3 * weights.square().sum()
        for x, y in data:
            logits = (x - mean) @ weights + biases
            # The risk's derivative in a factor on the logits, at 1.
            slope = ((logits.softmax(1) - functional.one_hot(y, classes)) * logits).sum(1).mean()
            loss = loss + functional.cross_entropy(logits, y) + weight * (3 * step > IRM_STEPS) * slope.square()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return weights.detach().numpy(), (biases - mean @ weights).detach().numpy()

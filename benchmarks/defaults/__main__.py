"""What `Matched` gains with its defaults, on tables, images, speech and text. Prints Markdown."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import tasks
import torch
from torch import nn

from matchproof.deep import Matched
from matchproof.deep.noise import Noise
from matchproof.numerics.statistics import interval

# Augmentation gets this many times the steps, which is about what a default step costs beside one of its own.
COST = 1.6


class Times(nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, x):
        return self.factor * x


def scores(task, scored, seed, *, penalty=None, augmented=False, length=1, features=1, losses=1):
    """Clean and shifted. A seed gives every arm the same pairs, first weights and batches."""
    rng, (train, rows), steps = np.random.default_rng(seed), task.split(scored), round(length * task.steps)
    nuisance, rows = task.nuisance(train, rng), np.tile(rows, task.draws)
    x, clean, shifted = (torch.tensor(v).float() for v in (task.clean[train], task.clean[rows], task.shift(rows, rng)))
    labels = torch.tensor(task.labels).to(torch.float32 if task.labels.ndim > 1 else torch.int64)
    torch.manual_seed(seed)
    encoder, head = task.encoder(), task.head()
    if features != 1:
        encoder, head = nn.Sequential(encoder, Times(features)), nn.Sequential(Times(1 / features), head)
    model, noise = nn.ModuleList([encoder, head]), Noise(nuisance, positions=task.positions)
    matched = None if penalty is None else Matched(encoder, nuisance, positions=task.positions, **penalty)
    optimiser = torch.optim.Adam(model.parameters(), task.rate, fused=True)
    decay = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)

    def mask(batch):
        return {"attention_mask": batch.any(2)} if task.positions else {}

    for chosen in torch.randint(len(x), (steps, task.batch), generator=torch.Generator().manual_seed(seed)):
        batch = x[chosen] + noise(x[chosen]) if augmented else x[chosen]
        z, penalised = matched(batch, **mask(batch)) if matched else (encoder(batch, **mask(x[chosen])), lambda v: v)
        optimiser.zero_grad()
        penalised(losses * task.loss(head(z), labels[train[chosen.numpy()]])).backward()
        optimiser.step()
        decay.step()
    model.eval()
    with torch.no_grad():
        return [task.score(head(encoder(v, **mask(v))), labels[rows]) for v in (clean, shifted)]


ARMS = {
    "test": {"plain": {}, "default": {"penalty": {}}, "augmentation": {"augmented": True, "length": COST}},
    "validation": {"plain": {}} | {f"strength {s}": {"penalty": {"strength": s}} for s in (0.5, 1, 2)},
}


def gap(differences):
    found = interval(differences, 0.05)
    return f"{found.mean:+.1f} ± {found.high - found.mean:.1f}"


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(named, scored, seeds):
    gaps = ["gain on plain", "gain on augmentation"] if scored == "test" else []
    row("task", *ARMS[scored], *gaps)
    row(*["---"] * (1 + len(ARMS[scored]) + len(gaps)))
    for name, task in named:
        found = np.array([[scores(task, scored, k, **arm) for k in range(seeds)] for arm in ARMS[scored].values()])
        means = [f"{clean:.1f} / {shifted:.1f}" for clean, shifted in found.mean(1)]
        row(name, *means, *(gap(found[1, :, 1] - found[k, :, 1]) for k in ((0, 2) if gaps else ())))


def in_other_units(named, seeds):
    """The range of the mean scores, as the features and the loss are rescaled."""
    row("task", "range, clean", "range, shifted")
    row(*["---"] * 3)
    for name, task in named:
        run = partial(scores, task, "test", penalty={})
        units = [(1, 1), (0.03, 1), (30, 1), (1, 0.01), (1, 1000), (0.03, 1000), (30, 0.01)]
        found = np.array([[run(k, features=a, losses=b) for k in range(seeds)] for a, b in units])
        row(name, *(f"{spread:.1f}" for spread in np.ptp(found.mean(1), axis=0)))


def main():
    known = {task.__name__: task for task in (*tasks.CHOSEN_ON, *tasks.HELD_OUT)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["validation", "test", "units"])
    parser.add_argument("--tasks", nargs="+", choices=list(known))
    parser.add_argument("--data", type=Path, default=Path(), help="a folder with cifar10.zip and fsdd.zip")
    parser.add_argument("--fortunes", type=Path, default=Path("/usr/share/games/fortunes"))
    parser.add_argument("--cache", type=Path, default=Path("features"), help="where pretrained features are kept")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--shift", type=float, default=1, help="multiplies each shift")
    options = parser.parse_args()
    torch.set_num_threads(1)
    places = tasks.Places(options.data, options.fortunes, options.cache)
    usual = [task.__name__ for task in tasks.CHOSEN_ON] if options.table == "validation" else known

    def scaled(task):
        def shift(rows, rng):
            return task.clean[rows] + options.shift * (task.shift(rows, rng) - task.clean[rows])

        return task if options.shift == 1 else replace(task, shift=shift)

    named = ((name, scaled(known[name](places))) for name in options.tasks or usual)
    if options.table == "units":
        in_other_units(named, options.seeds)
    else:
        compare(named, options.table, options.seeds)


main()

"""The cost of a training step and the accuracy that it buys, for each method, in one run. Prints Markdown."""

import argparse
import time
from functools import partial
from pathlib import Path

import methods
import numpy as np
import rivals
import tasks
import torch

from matchproof import Nuisance
from matchproof.deep.runner.devices import choose_device, describe
from matchproof.numerics.statistics import interval

IMAGE, BATCH, ROUND = (3, 32, 32), 128, 12
TIMED = {
    "MLP": (partial(tasks.mlp, width=256), (1, 28, 28)),
    "CNN": (tasks.cnn, IMAGE),
    "CNN, BatchNorm": (partial(tasks.cnn, normalised=True), IMAGE),
    "ViT": (partial(tasks.ViT, dropout=0.1), IMAGE),
}
DEFAULT = "`Matched`, defaults"


def contenders(*, timed):
    found = {
        "plain": methods.plain,
        DEFAULT: methods.matched(),
        "`Matched`, `every=6`": methods.matched(every=6),
        "`Matched`, `every=6, share=0.5`": methods.matched(every=6, share=0.5),
        "`Matched`, `every=1`": methods.matched(every=1),
        "`Penalty` and `capped`": methods.matched(method="gaussian", weight=0.1, cap=0.3, every=1),
        "augmentation with the same Σ": methods.augmentation,
        "the paper's recipe": rivals.recipe(0.1, factorise_once=not timed),
    }
    peers = {"matching-pmh, `PMHLoss`": rivals.peer_loss, "matching-pmh, two views": rivals.peer_views}
    return found | (peers if rivals.HAS_PEER else {})


def costs(build, shape, device, rounds):
    """Against a plain step. Each round times every method, and the median ratio over the rounds is kept."""
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    nuisance = Nuisance.from_factor(tasks.drift(shape, 16, 1.0))
    with device:
        steps = {k: methods.stepper(m, build, shape, nuisance, 1e-5)[2] for k, m in contenders(timed=True).items()}
        x, labels = torch.randn(BATCH, *shape), torch.randint(10, (BATCH,))

    def seconds(step, count):
        start = clock()
        for _ in range(count):
            step(x, labels)
        torch.get_device_module(device).synchronize()
        return (clock() - start) / count

    # A count that `every` divides takes in its dear and its cheap steps alike.
    counts = {name: 1 if "recipe" in name else ROUND for name in steps}
    times, order = {name: [] for name in steps}, np.random.default_rng(0)
    for _ in range(rounds + 1):
        # A method inherits the caches and the heap that the one before it left, so the order changes.
        for name in order.permutation(list(steps)):
            times[name].append(seconds(steps[name], counts[name]))
    return [f"{np.median(np.divide(taken, times['plain'])[1:]):.2f}×" for taken in times.values()]


def scores(make, build, seeds, steps, rate):
    """Clean and shifted accuracy, and the paired gap to the defaults under the shift, with its 95% interval."""
    named, found = contenders(timed=False), []
    for seed in range(seeds):
        task = make(seed)
        found.append([methods.accuracies(method, build, task, seed, steps, rate) for method in named.values()])
    clean, shifted = np.array(found).T
    gaps = [interval(row - shifted[list(named).index(DEFAULT)], 0.05) for row in shifted]
    means = [f"{a:.1f} / {b:.1f}" for a, b in zip(clean.mean(1), shifted.mean(1), strict=True)]
    return means, [f"{g.mean:+.1f} ± {g.high - g.mean:.1f}" if g.high else "" for g in gaps]


def show(columns):
    rows = [["", *columns], ["---"] * (len(columns) + 1), *zip(contenders(timed=True), *columns.values(), strict=True)]
    print("\n".join(f"| {' | '.join(row)} |" for row in rows), end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cifar", type=Path, help="a zip of CIFAR-10's binary version; without it, digits alone")
    parser.add_argument("--seeds", type=int, default=6, help="0 leaves out the accuracies (default: 6)")
    parser.add_argument("--rounds", type=int, default=15, help="of timing (default: 15)")
    parser.add_argument("--device", default="cpu", help="where steps are timed")
    options = parser.parse_args()
    torch.set_num_threads(1)
    device = choose_device(options.device)
    print(f"Steps timed on {describe(device)}." + ("" if rivals.HAS_PEER else " matching-pmh is not installed.") + "\n")
    show({name: costs(build, shape, device, options.rounds) for name, (build, shape) in TIMED.items()})
    sets = {"digits": (tasks.digits, tasks.mlp, 0.01)}
    sets |= {"CIFAR-10": (partial(tasks.cifar, options.cifar), tasks.cnn, 0.003)} if options.cifar else {}
    columns = {}
    for name, (make, build, rate) in sets.items() if options.seeds else ():
        columns[name], columns[f"{name}, gap"] = scores(make, build, options.seeds, 600, rate)
    if columns:
        show(columns)


main()

"""What `denoised` recovers from pairs and from unpaired rows: clean / shifted accuracy of a model trained plainly.

Usage: python benchmarks/denoising.py [FEATURES.npz ...]

Each file has the arrays `clean`, `shifted` and `labels`, paired row for row. Shifted digits are always run.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import nn

from matchproof import preflight
from matchproof.deep import denoised
from matchproof.estimators import Domains
from matchproof.papers.matching.tasks.dct import smoothest

PAIRS, SEEDS = 200, 3


def digits(seed):
    """The drift of the digits block: six smooth patterns of deviation 3, and sensor noise of 0.1."""
    (images, labels), rng = load_digits(return_X_y=True), np.random.default_rng(seed)
    drift = 3 * rng.standard_normal((len(labels), 6)) @ smoothest(8, 6).T
    return images / 16, images / 16 + drift + 0.1 * rng.standard_normal(images.shape), labels


def trained(x, labels, seed):
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Linear(x.shape[1], 128), nn.ReLU(), nn.Linear(128, int(labels.max()) + 1))
    optimiser = torch.optim.Adam(model.parameters(), 0.03 / float(x.square().sum(1).mean()) ** 0.5)
    for rows in torch.randint(len(x), (500, 64)):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x[rows]), labels[rows]).backward()
        optimiser.step()
    return model.eval()


def scores(clean, shifted, labels, seed, *, skewed=False):
    """By method, the clean and the shifted accuracy on rows that nothing else has seen.

    With `skewed`, the target and the test keep three tenths of the classes whole, and a tenth of the others' rows.
    """
    # The test rows are the same at every seed, and no setting was chosen on them.
    rest, test = np.split(np.random.default_rng(0).permutation(len(labels)), [3 * len(labels) // 4])
    rng = np.random.default_rng(seed + 1)
    source, target = np.array_split(rng.permutation(rest), 2)
    if skewed:
        kept = np.isin(labels, rng.permutation(np.unique(labels))[: max(3 * len(np.unique(labels)) // 10, 1)])
        target, test = (rows[kept[rows] | (rng.random(len(rows)) < 0.1)] for rows in (target, test))
    x, moved, y = torch.tensor(clean).float(), torch.tensor(shifted).float(), torch.tensor(labels).long()
    model, pairs = trained(x[source], y[source], seed), source[:PAIRS]
    nuisances = {
        f"{PAIRS} pairs": preflight(moved[pairs] - x[pairs]).nuisance,
        "unpaired": Domains().update(x[source], moved[target]).nuisance(),
        "and labels": Domains().update(x[source], moved[target], source_labels=y[source]).nuisance(),
        "or the model": Domains(model).update(x[source], moved[target]).nuisance(),
    }
    models = {"plain": model} | {name: denoised(model, each, x[source]) for name, each in nuisances.items()}
    with torch.no_grad():
        return {
            name: [float((each(z[test]).argmax(1) == y[test]).float().mean()) for z in (x, moved)]
            for name, each in models.items()
        }


def main(paths: list[str]) -> None:
    warnings.filterwarnings("ignore", "the nuisance is zero")
    tasks = {"digits": digits}
    for path in paths:
        tasks[Path(path).stem] = lambda _, path=path: [np.load(path)[key] for key in ("clean", "shifted", "labels")]
    for k, (name, data) in enumerate(tasks.items()):
        for skewed in (False, True):
            runs = [scores(*data(seed), seed, skewed=skewed) for seed in range(SEEDS)]
            if not (k or skewed):
                print(f"{f'Means of {SEEDS} seeds':28}" + "".join(f"{method:>14}" for method in runs[0]))
            cells = ["{:.1f} / {:.1f}".format(*100 * np.mean([run[m] for run in runs], axis=0)) for m in runs[0]]
            print(f"{name + ', other shares' * skewed:28}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Trains every arm of the recipe at every seed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from matchproof.deep.penalty.divergence import Diverged
from matchproof.deep.recipe.planning import Setup
from matchproof.deep.recipe.trial import PROBED
from matchproof.deep.runner import in_memory
from matchproof.deep.runner.in_memory import INPUT, seeded
from matchproof.deep.runner.network import Network
from matchproof.errors import InputError, first_line
from matchproof.numerics.estimation.domains.preflight import DomainPreflight


@dataclass
class Runs:
    """The `grid` of runs, the matched arm's first trained `model`, and at which of that arm's steps the cap bound.

    `learns` is whether plain training beats a constant guess on its own rows.
    """

    grid: dict[str, dict[int, dict[str, Any]]]
    model: Network | None = None
    capped: list[bool] = field(default_factory=list)
    learns: bool = True


def protocol(setup: Setup) -> str:
    """What was trained and how, in words."""
    trial, plan = setup.trial, setup.trial.plan
    with seeded(0, trial.device):
        used = trial.penalty(trial.network(), {INPUT: trial.nuisance}, 1.0, plan.steps, torch.Generator())
    rank, tests = trial.nuisance.basis().shape[1], trial.tests.items()
    origin = "given" if setup.preflight is None else f"estimated once, from {setup.preflight.samples:,} pairs"
    if isinstance(setup.preflight, DomainPreflight):
        origin = f"estimated once, from the training rows and {setup.preflight.counts[1]:,} unlabelled target rows"
    shape = f"has rank {rank}" if trial.nuisance.diagonal is None else f"is diagonal plus rank {rank}"
    own = "".join(f", {k} = {v}" for k, v in plan.options.items() if k not in ("weight", "cap", "warm_up"))
    weight = "the default weight" if used.weight is None else f"a weight of {used.weight:g}"
    cap = f"a cap of {used.cap:g}" if used.cap < math.inf else "no cap"
    task = f"{len(trial.task.classes)} classes, by log loss" if trial.task.classes else "numbers, by squared error"
    return (
        f"Data: {len(trial.train):,} training rows with {trial.nuisance.dimension:,} features, and "
        f"{' and '.join(f'{len(split):,} {name}' for name, split in tests)} test rows. The model predicts "
        f"{task}. The nuisance was {origin}, and {shape}. Each arm takes {plan.steps:,} Adam steps of batch "
        f"{plan.batch}, from a rate of {plan.rate:g} that decays to 0. Every penalty has the nuisance's trace, "
        f"{weight} reached by step {used.warm_up[1]}, and {cap}{own}. A seed fixes "
        "the first weights and the batches, for all arms alike. The test rows are only scored, once, after training. "
        "The interval of a score, or of a difference in score, allows for the seeds and for the draw of the test rows, "
        "but not for other training rows or another estimate. TDI and D_N/D_S are measured on training rows. "
        "The controls penalise all directions (isotropic), random ones (wrong-W) and those that tell the label "
        "(signal-W). Augmentation adds the nuisance to the training rows, and projection removes it from every row. "
        "Denoised is the plain arm's model behind the Wiener filter, with no more training."
    )


def _denoised(plain: Network | None, setup: Setup) -> Network:
    """The plain arm's own network, from now on behind the Wiener filter."""
    if plain is None:
        raise Diverged("plain training failed, so it had no model to mend")
    setup.trial.intercept(plain, INPUT, setup.filter)
    return plain


def run(setup: Setup, seed: int, seeds: int, progress: Callable[[str], None]) -> Runs:
    trial, arms, learned = setup.trial, in_memory.arms(setup.trial.nuisance), []
    runs = Runs({name: {} for name in (*arms, "denoised")})
    for k in range(seeds):
        # Even seeds, since the odd one after each draws its probes.
        own, plain = 2 * (seed * 1000 + k), None
        estimates = in_memory.estimates(trial.nuisance, *setup.signal, np.random.default_rng(own))
        for name, by_seed in runs.grid.items():
            progress(f"seed {k + 1} of {seeds}: {name}")
            try:
                network, capped = (
                    trial.fit(arms[name], estimates, own) if name in arms else (_denoised(plain, setup), [])
                )
                by_seed[own] = trial.measured(network)
                if name == "plain":
                    learned.append(float(trial.row_scores(network, trial.train, PROBED).mean()))
                    plain = network
                if name == "matched":
                    runs.model, runs.capped = runs.model or network, runs.capped + capped
            except (Diverged, InputError, RuntimeError) as error:
                by_seed[own] = {"failure": first_line(error)[:200]}
    # Better than a constant by a tenth of what a constant leaves to gain, so that a rare class is judged fairly.
    guess = trial.task.guess(trial.targets[:PROBED])
    runs.learns = not learned or bool(np.mean(learned) > guess + 0.1 * (1 - guess))
    return runs

"""Runs a plan: every arm at every seed, then the comparisons and the answers."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from matchproof.deep import comparison, training
from matchproof.deep.arms import standard_arms
from matchproof.deep.comparison import Answer, BlockResult, Run
from matchproof.deep.penalty.divergence import Diverged
from matchproof.deep.recipe import answer
from matchproof.deep.recipe.network import built, preprocess, seeded
from matchproof.deep.recipe.planning import Plan
from matchproof.deep.recipe.trial import PROBED, Trial
from matchproof.errors import InputError
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.domains.preflight import DomainPreflight
from matchproof.numerics.statistics import Interval

# A loss of this much on clean data is worth a warning.
_LARGE = 0.05


def _protocol(plan: Plan) -> str:
    trial = plan.trial
    with seeded(0, trial.device):
        used = trial.matched(built(trial.model, trial.head, trial.device), trial.nuisance)
    rank, tests = trial.nuisance.basis().shape[1], trial.tests.items()
    origin = "given" if plan.preflight is None else f"estimated once, from {plan.preflight.samples:,} pairs"
    if isinstance(plan.preflight, DomainPreflight):
        origin = f"estimated once, from the training rows and {plan.preflight.counts[1]:,} unlabelled target rows"
    shape = f"has rank {rank}" if trial.nuisance.diagonal is None else f"is diagonal plus rank {rank}"
    own = "".join(f", {k} = {v}" for k, v in trial.penalty.items() if k not in ("weight", "cap", "warm_up"))
    weight = "the default weight" if used.weight is None else f"a weight of {used.weight:g}"
    cap = f"a cap of {used.cap:g}" if used.cap < math.inf else "no cap"
    task = f"{len(trial.task.classes)} classes, by log loss" if trial.task.classes else "numbers, by squared error"
    return (
        f"Data: {len(trial.train.labels):,} training rows with {trial.nuisance.dimension:,} features, and "
        f"{' and '.join(f'{len(split.labels):,} {name}' for name, split in tests)} test rows. The model predicts "
        f"{task}. The nuisance was {origin}, and {shape}. Each arm takes {trial.steps:,} Adam steps of batch "
        f"{trial.batch}, from a rate of {trial.rate:g} that decays to 0. Every penalty has the nuisance's trace, "
        f"{weight} reached by step {used.warm_up[1]}, and {cap}{own}. A seed fixes "
        "the first weights and the batches, for all arms alike. The test rows are only scored, once, after training. "
        "The interval of a score, or of a difference in score, allows for the seeds and for the draw of the test rows, "
        "but not for other training rows or another estimate. TDI and D_N/D_S are measured on training rows. "
        "The controls penalise all directions (isotropic), random ones (wrong-W) and those that tell the label "
        "(signal-W). Augmentation adds the nuisance to the training rows, and projection removes it from every row. "
        "Denoised is the plain arm's model behind the Wiener filter, with no more training."
    )


def _doubts(trial: Trial, arms: Mapping[str, Mapping[str, Interval]], learns: bool) -> Iterator[str]:
    clean, shifted = (f"{name}_{trial.task.metric}" for name in ("clean", "shifted"))
    if not learns:
        yield "Plain training barely beats a constant guess on its own rows. Change the steps or the rate first."
    if clean not in arms["plain"]:
        return
    plain = arms["plain"][clean].mean
    if plain - arms["plain"][shifted].mean < answer.NEGLIGIBLE:
        yield "The shift costs plain training almost nothing, so there was little to repair."
    for arm in ("isotropic", "wrong-W"):
        if plain - arms[arm][clean].mean > _LARGE:
            yield f"The {arm} control fell well behind on clean data too. At a smaller weight it might do better."


def _mended(plain: training.Network | None, plan: Plan) -> training.Network:
    """The plain arm's own network, from now on behind the Wiener filter."""
    if plain is None:
        raise Diverged("plain training failed, so it had no model to mend")
    preprocess(plain, plan.filter, plan.trial.train.path)
    return plain


def run(
    plan: Plan, name: str, seed: int, seeds: int, progress: Callable[[str], None]
) -> tuple[BlockResult, training.Network | None]:
    """The result, and the matched network of the first seed at which it trained."""
    trial, metric = plan.trial, plan.trial.task.metric
    measured = [*(f"{split}_{metric}" for split in trial.tests), "tdi", *(["dn_ds"] if trial.has_directions else [])]
    runs, kept, learned, capped = [], None, [], []
    rows: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    failures: dict[str, list[str]] = defaultdict(list)
    for k in range(seeds):
        # Even seeds, since the odd one after each draws its probes.
        own = 2 * (seed * 1000 + k)
        arms, plain = standard_arms(trial.nuisance, *plan.signal, np.random.default_rng(own)), None
        for arm_name in (*arms, "denoised"):
            progress(f"seed {k + 1} of {seeds}: {arm_name}")
            try:
                network, bound = trial.trained(arms[arm_name], own) if arm_name in arms else (_mended(plain, plan), [])
                scores = {f"{key}_{metric}": trial.scores(network, split) for key, split in trial.tests.items()}
                metrics = {key: float(values.mean()) for key, values in scores.items()} | trial.drifts(network)
                if arm_name == "plain":
                    learned.append(float(trial.scores(network, trial.train, PROBED).mean()))
                    plain = network
            except (Diverged, InputError, RuntimeError) as error:
                failures[arm_name].append((str(error).strip() or type(error).__name__).splitlines()[0][:200])
                runs.append(Run(arm_name, own, dict.fromkeys(measured, math.nan)))
                continue
            runs.append(Run(arm_name, own, metrics))
            for key, values in scores.items():
                rows[arm_name, key].append(values)
            if arm_name == "matched":
                kept = network if kept is None else kept
                capped += bound
    by_row = {key: np.mean(values, axis=0) for key, values in rows.items()}
    summary = comparison.summarise(runs, by_row)
    comparisons = comparison.compare(runs, answer.predictions(metric, summary, measured), by_row)
    found = {c.prediction.id: c for c in comparisons}
    # Better than a constant by a tenth of what a constant leaves to gain, so that a rare class is judged fairly.
    guess = trial.task.guess(trial.task.targets(trial.train)[:PROBED])
    learns = not learned or bool(np.mean(learned) > guess + 0.1 * (1 - guess))
    gain = answer.helped(found, summary, learns)
    why, reason = answer.principle(found, gain[0], trial.has_directions)
    answers = (
        Answer("helped", "Did it help?", *gain),
        Answer("principle", "Is the paper's principle why?", why, f"{reason} {answer.as_the_paper_asks(found)}"),
        Answer("needed", "Does it beat the plainer remedies?", *answer.alternatives(found)),
    )
    # Leaving out the seeds that failed would flatter the arm.
    failed = [
        f"The {arm} arm failed at {len(causes)} of {seeds} seeds ({causes[0]}), so its comparisons are inconclusive. "
        "A lower rate may help."
        for arm, causes in failures.items()
    ]
    cautions = (*failed, *plan.notes, *answer.cautions(found, capped), *_doubts(trial, summary, learns))
    checks = () if plan.preflight is None else tuple(row for row in plan.preflight.lines() if row[0] != "warning")
    device = training.describe(trial.device)
    return BlockResult(
        name, _protocol(plan), device, tuple(runs), summary, comparisons, answers, cautions, checks
    ), kept

"""What the recipe predicts of a user's data, and what the outcomes allow one to say.

The principle is that a penalty helps because it lies along the nuisance, and not because it regularises.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from matchproof.deep.recipe.planning import Setup
from matchproof.deep.recipe.running import Runs, protocol
from matchproof.deep.runner import devices, judging
from matchproof.deep.runner.results import Answer, BlockResult, Comparison, Prediction
from matchproof.numerics.statistics import Interval

# A gain that is shown to be below one point of accuracy, or 0.01 of R², counts as none.
NEGLIGIBLE = 0.01
# A loss of this much on clean data is worth a warning.
LARGE = 0.05
PRINCIPLE = "the principle"
CONTROLS = {
    "isotropic": "matched-beats-isotropic",
    "wrong-W": "matched-beats-wrong",
    "signal-W": "matched-beats-signal",
}
RIVALS = {
    "matched-beats-augmentation": "augmentation with the same Σ",
    "matched-beats-projection": "projecting the nuisance out",
    "matched-beats-denoised": "denoising the plain model",
}


def predictions(metric: str, arms: Collection[str], measured: Collection[str]) -> list[Prediction]:
    """The predictions that these arms and measures can test. They are fixed before training."""
    shifted, clean = f"shifted_{metric}", f"clean_{metric}"

    def beats(id: str, arm: str, source: str, name: str = "") -> Prediction:
        return Prediction(id, f"Matched beats {name or arm}", source, shifted, "matched", arm)

    suppresses = "Plain stays more sensitive to the nuisance than matched"
    every = [
        beats("matched-beats-plain", "plain", PRINCIPLE, "plain training"),
        *(beats(id, arm, PRINCIPLE) for arm, id in CONTROLS.items()),
        Prediction("matched-suppresses-nuisance", suppresses, PRINCIPLE, "dn_ds", "plain", "matched"),
        Prediction(
            "signal-hurts",
            "Plain beats signal-W",
            PRINCIPLE,
            clean if clean in measured else shifted,
            "plain",
            "signal-W",
        ),
        Prediction(
            "wrong-is-isotropic", "Wrong-W is within 5% of isotropic", PRINCIPLE, "dn_ds", "wrong-W", "isotropic", 0.05
        ),
        *(beats(id, id.rpartition("-")[2], "ours", name) for id, name in RIVALS.items()),
        Prediction("denoised-beats-plain", "Denoising improves the plain model", "ours", shifted, "denoised", "plain"),
        Prediction("matched-costs", "Plain beats matched on clean data", "ours", clean, "plain", "matched"),
    ]
    return [p for p in every if p.metric in measured and p.first in arms and p.second in arms]


def _beats(comparison: Comparison) -> str:
    gap = comparison.difference
    return "yes" if gap.low > 0 else "no" if gap.high < NEGLIGIBLE else "inconclusive"


def _gap(gap: Interval, metric: str) -> str:
    scale, places, unit = (100, 1, " points") if metric.endswith("accuracy") else (1, 3, "")
    mean, low, high = (f"{scale * x:+.{places}f}".replace("-", "−") for x in (gap.mean, gap.low, gap.high))
    return f"{mean}{unit}, between {low} and {high}"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def helped(
    found: Mapping[str, Comparison], arms: Mapping[str, Mapping[str, Interval]], learns: bool
) -> tuple[str, str]:
    """Whether the matched penalty helped, and the reason."""
    comparison = found["matched-beats-plain"]
    metric, gap, word = comparison.prediction.metric, comparison.difference, _beats(comparison)
    if math.isnan(gap.mean):
        return word, "Matched or plain training failed, so the two cannot be compared."
    form, name = (".1%", "accuracy") if metric.endswith("accuracy") else (".3f", "R²")
    before, after = (format(arms[arm][metric].mean, form).replace("-", "−") for arm in ("plain", "matched"))
    ending = {
        "yes": "",
        "no": " The penalty did harm." if gap.high < 0 else " Any gain is too small to matter.",
        "inconclusive": " That could be chance. More seeds or more test rows would narrow it.",
    }
    said = f"Under the shift, {name} is {after} with the matched penalty and {before} without ({_gap(gap, metric)})."
    if word == "no" and gap.high >= 0 and not learns:
        return "inconclusive", f"{said} The model has hardly learned, so this says little about the penalty."
    return word, said + ending[word]


def principle(found: Mapping[str, Comparison], gain: str, has_directions: bool) -> tuple[str, str]:
    """Whether the principle explains the gain, and the reason. For a yes, all the controls must lose."""
    if gain != "yes":
        return gain, "There is no gain to explain." if gain == "no" else "No gain was shown, so none can be explained."
    if not has_directions:
        return "inconclusive", (
            "This nuisance singles out no subspace, so matching it cannot be told from regularising in general."
        )
    words = {arm: _beats(found[id]) for arm, id in CONTROLS.items()}
    if equal := [arm for arm, word in words.items() if word == "no"]:
        return "no", f"A penalty of the same size in other directions did as well or better: {_listed(equal)}."
    if undecided := [arm for arm, word in words.items() if word == "inconclusive"]:
        return "inconclusive", f"Matched was not shown to beat a penalty in other directions: {_listed(undecided)}."
    said = "Matched beat penalties of the same size in all directions, in random ones and along the signal"
    if found["matched-suppresses-nuisance"].outcome != "confirmed":
        return "inconclusive", f"{said}, but was not shown to move less along the nuisance than plain training."
    return "yes", f"{said}, and it moves less along the nuisance than plain training."


def other_predictions(found: Mapping[str, Comparison]) -> str:
    """A sentence on two predictions that no answer rests on, since a fixed random frame need not act as isotropic."""
    named = {"signal-hurts": "that signal-W hurts", "wrong-is-isotropic": "that wrong-W acts as isotropic"}
    outcomes = [f"{text} ({found[id].outcome} here)" for id, text in named.items() if id in found]
    return f"The principle also predicts {_listed(outcomes)}."


def alternatives(found: Mapping[str, Comparison]) -> tuple[str, str]:
    """Whether the penalty is needed, or something plainer does as well."""
    compared = {name: found[id] for id, name in RIVALS.items() if id in found}
    sentences = []
    for name, comparison in compared.items():
        gap = comparison.difference
        if math.isnan(gap.mean):
            sentences.append(f"Matched could not be compared with {name}.")
            continue
        verb = "beat" if gap.low > 0 else "lost to" if gap.high < 0 else "was not shown to differ from"
        sentences.append(f"Matched {verb} {name} ({_gap(gap, comparison.prediction.metric)}).")
    if (alone := found.get("denoised-beats-plain")) and not math.isnan((gap := alone.difference).mean):
        verb = "helped" if gap.low > 0 else "harmed" if gap.high < 0 else "was not shown to help"
        sentences.append(
            f"Denoising, which needs no training, {verb} the plain model ({_gap(gap, alone.prediction.metric)})."
        )
    words = set(map(_beats, compared.values()))
    return "no" if "no" in words else "yes" if words == {"yes"} else "inconclusive", " ".join(sentences)


def _costs(found: Mapping[str, Comparison], capped: Sequence[bool]) -> Iterator[str]:
    """Warnings about the matched arm. `capped` says at which of its steps the cap bound."""
    if (cost := found.get("matched-costs")) and cost.outcome == "confirmed":
        yield f"On clean data plain training is ahead of matched ({_gap(cost.difference, cost.prediction.metric)})."
    if 2 * sum(capped) > len(capped) and any(found[id].outcome == "contradicted" for id in RIVALS if id in found):
        yield (
            f"The cap held the penalty back at {sum(capped) / len(capped):.0%} of the steps, so it may have been too "
            "weak. A larger cap would strengthen it, and a larger weight would not."
        )


def _failures(runs: Runs) -> Iterator[str]:
    for arm, by_seed in runs.grid.items():
        if causes := [run["failure"] for run in by_seed.values() if "failure" in run]:
            yield (
                f"The {arm} arm failed at {len(causes)} of {len(by_seed)} seeds ({causes[0]}), so its comparisons are "
                "inconclusive. A lower rate may help."
            )


def _doubts(metric: str, arms: Mapping[str, Mapping[str, Interval]], learns: bool) -> Iterator[str]:
    clean, shifted = (f"{name}_{metric}" for name in ("clean", "shifted"))
    if not learns:
        yield "Plain training barely beats a constant guess on its own rows. Change the steps or the rate first."
    if clean not in arms["plain"]:
        return
    plain = arms["plain"][clean].mean
    if plain - arms["plain"][shifted].mean < NEGLIGIBLE:
        yield "The shift costs plain training almost nothing, so there was little to repair."
    for arm in ("isotropic", "wrong-W"):
        if plain - arms[arm][clean].mean > LARGE:
            yield f"The {arm} control fell well behind on clean data too. At a smaller weight it might do better."


def result(name: str, setup: Setup, runs: Runs) -> BlockResult:
    """The comparisons of the runs, with the three answers and any cautions."""
    trial, metric = setup.trial, setup.trial.task.metric
    tested = predictions(metric, runs.grid, trial.metrics)
    block = judging.result(name, protocol(setup), devices.describe(trial.device), runs.grid, trial.metrics, tested)
    found = {comparison.prediction.id: comparison for comparison in block.comparisons}
    gain = helped(found, block.arms, runs.learns)
    why, reason = principle(found, gain[0], "dn_ds" in trial.metrics)
    answers = (
        Answer("helped", "Did it help?", *gain),
        Answer("principle", "Is the principle why?", why, f"{reason} {other_predictions(found)}"),
        Answer("needed", "Does it beat the plainer remedies?", *alternatives(found)),
    )
    cautions = (*_failures(runs), *setup.notes, *_costs(found, runs.capped), *_doubts(metric, block.arms, runs.learns))
    checks = () if setup.preflight is None else tuple(row for row in setup.preflight.lines() if row[0] != "warning")
    return replace(block, answers=answers, cautions=cautions, preflight=checks)

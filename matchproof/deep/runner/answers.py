"""What the comparisons of a block's part say in plain words, and whether it can test anything."""

from collections.abc import Sequence

import numpy as np

from matchproof.deep.runner.block import Part
from matchproof.deep.runner.design import CONTROLS
from matchproof.deep.runner.intervals import over_folds
from matchproof.deep.runner.judging import Grid, values
from matchproof.deep.runner.results import Answer, Comparison
from matchproof.numerics import statistics
from matchproof.numerics.statistics import TRAINING_ALARM, Interval

# Matched and augmentation are called equal if their difference is shown to be under this share of the score.
EQUAL = 0.02


def _advantage(part: Part, better: np.ndarray, worse: np.ndarray | float) -> Interval:
    return over_folds(worse - better if part.lower_score else better - worse, TRAINING_ALARM)


def uninformative(part: Part, grid: Grid, chance: float, *, is_invented: bool) -> str:
    """Why the part cannot test anything, if it cannot."""
    clean, shifted = (values(grid, "plain", metric) for metric in ("clean", "shifted"))
    if is_invented:
        return "the data is invented"
    if clean is None or shifted is None:
        return "plain training failed"
    if not _advantage(part, clean, chance).low > 0:
        return "plain training is not shown to beat guessing"
    return "" if _advantage(part, clean, shifted).low > 0 else "the shift is not shown to hurt plain training"


def against(part: Part, findings: Sequence[Comparison], arm: str) -> Comparison:
    """The comparison of whether matched beats that arm on the headline."""
    wanted = (part.name, part.headline, None, *((arm, "matched") if part.lower else ("matched", arm)))
    return next(f for f in findings if ((p := f.prediction).part, p.metric, p.margin, p.first, p.second) == wanted)


def answers(part: Part, findings: Sequence[Comparison], grid: Grid, doubt: str) -> list[Answer]:
    def answer(name: str, question: str, arms: Sequence[str]) -> Answer:
        outcomes = {arm: against(part, findings, arm).outcome for arm in arms}
        words = {"confirmed": "better than", "contradicted": "worse than", "inconclusive": "not told apart from"}
        groups = {words[key]: [arm for arm in arms if outcomes[arm] == key] for key in words}
        reason = "; ".join(f"{how} {', '.join(which)}" for how, which in groups.items() if which)
        word = "no" if groups["worse than"] else "inconclusive" if groups["not told apart from"] else "yes"
        scores = values(grid, arms[0], part.headline)
        if word == "inconclusive" and len(arms) == 1 and scores is not None:
            margin, found = EQUAL * abs(scores[:, 0].mean()), against(part, findings, arms[0]).difference
            if statistics.is_within(found, margin) == "confirmed":
                word, reason = "no", f"within {EQUAL:.0%} of {arms[0]}"
        if doubt:
            return Answer(name, question, "uninformative", f"{doubt[0].upper()}{doubt[1:]}.")
        return Answer(name, question, word, f"It is {reason}.")

    return [
        answer("plain", "Does matched beat plain training?", ["plain"]),
        answer("controls", "Does it beat the controls?", [arm for arm in CONTROLS if arm in part.arms]),
        answer("augmentation", "Does it beat augmentation at equal cost?", [part.rival]),
    ]

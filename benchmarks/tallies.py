"""Answers counted against the known truth, as Markdown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from baselines import Answer

from matchproof.checking.verdict import Result
from matchproof.theory.language.claim import Claim

Rows = list[list[str]]

OUTCOMES = {
    (True, Answer.ESTABLISHED): "true: established for all sizes",
    (True, Answer.PASSED): "true: passed at the sizes or points tried",
    (True, Answer.REJECTED): "true: **wrongly rejected**",
    (True, Answer.NONE): "true: no answer",
    (False, Answer.REJECTED): "false: caught",
    (False, Answer.PASSED): "false: **passed** at the sizes or points tried",
    (False, Answer.ESTABLISHED): "false: **wrongly established**",
    (False, Answer.NONE): "false: no answer",
}


@dataclass(frozen=True)
class Trial:
    claim: Claim
    answer: Answer
    seconds: float


def is_true(claim: Claim) -> bool:
    return claim.table["expect"] != "refuted"


def as_trial(result: Result) -> Trial:
    """`ill-posed` wrongly rejects a true claim, but is no credit on a false one."""
    answers = {"proved": Answer.ESTABLISHED, "refuted": Answer.REJECTED}
    answers |= dict.fromkeys(("conditional", "supported"), Answer.PASSED)
    answers |= {"ill-posed": Answer.REJECTED} if is_true(result.claim) else {}
    return Trial(result.claim, answers.get(result.verdict, Answer.NONE), result.seconds)


def by_method(trials: Mapping[str, Sequence[Trial]]) -> Rows:
    outcomes = [[(is_true(t.claim), t.answer) for t in column] for column in trials.values()]
    true = sum(truth for truth, _ in outcomes[0])
    return [
        [f"{true} true and {len(outcomes[0]) - true} false claims", *trials],
        *([name, *(str(column.count(outcome)) for column in outcomes)] for outcome, name in OUTCOMES.items()),
        ["median seconds", *(f"{median(t.seconds for t in column):.2f}" for column in trials.values())],
    ]


def _is_settled(result: Result) -> bool:
    return result.verdict == ("proved" if is_true(result.claim) else "refuted")


def by_topic(results: Sequence[Result], topics: Sequence[str]) -> Rows:
    rows = [["topic", "true: proved", "false: refuted", "median seconds", "longest"]]
    groups = {topic: [r for r, its in zip(results, topics, strict=True) if its == topic] for topic in topics}
    for topic, group in (*groups.items(), ("**all**", results)):
        sides = ([r for r in group if is_true(r.claim) == truth] for truth in (True, False))
        shares = [f"{sum(map(_is_settled, side))} of {len(side)}" for side in sides]
        seconds = [r.seconds for r in group]
        rows.append([topic, *shares, f"{median(seconds):.2f}", f"{max(seconds):.2f}"])
    return rows


def unsettled(results: Sequence[Result]) -> str:
    paragraphs = []
    for heading, truth in (("True and not proved", True), ("False and not refuted", False)):
        left = [f"`{r.claim.id}` ({r.verdict})" for r in results if is_true(r.claim) == truth and not _is_settled(r)]
        paragraphs.append(f"{heading}: {', '.join(left) or 'none'}.")
    return "\n\n".join(paragraphs)


def markdown(rows: Rows) -> str:
    rule = ["---", *["---:"] * (len(rows[0]) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))

"""Advice once a verdict is final. All that it offers is proved, and none of it bears on the verdict."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from matchproof.checking.advice.hypotheses import used
from matchproof.checking.advice.repairs import Repairs
from matchproof.checking.advice.trials import Spent, Trials
from matchproof.checking.advice.unneeded import surplus
from matchproof.checking.examination import FUELS, Examination
from matchproof.checking.verdict import Advice, Suggestion

MOST_SUGGESTIONS = 3
# The search work, and the failed proofs, that may be spent on a failing claim and on a proved one.
REPAIR_WORK, REPAIR_FAILURES = 90_000, 3
SURPLUS_WORK, SURPLUS_FAILURES = 70_000, 2


def advise(examination: Examination) -> Iterator[Advice]:
    """Yields the advice each time that it grows."""
    claim, seed, findings, proof = examination.claim, examination.seed, examination.search.findings, examination.proof
    if claim.cited() or (proof and proof.checked.lemmas):
        return
    if proof is None and (point := findings.false_at or findings.undefined_at):
        trials = Trials(claim, seed, [point], work=REPAIR_WORK, fuel=FUELS[0], failures=REPAIR_FAILURES)
        repairs = Repairs(trials, is_undefined=not findings.false_at)
        found: tuple[Suggestion, ...] = ()
        with suppress(Spent):
            for suggestion in islice(repairs, MOST_SUGGESTIONS):
                yield Advice(found := (*found, suggestion))
        yield from (Advice((suggestion, *found)[:MOST_SUGGESTIONS]) for suggestion in repairs.retried(FUELS[1]))
    elif proof and findings.admissible and not (proof.checked.given or findings.false_at or findings.undefined_at):
        # Wider types most often fail where all is zero, which a short search seldom draws.
        first = findings.admissible[0]
        origin = replace(first, values=first.values | {v.name: 0 * first.values[v.name] for v in used(claim)})
        trials = Trials(
            claim,
            seed,
            [origin] * first.is_rational,
            work=SURPLUS_WORK,
            fuel=examination.fuel,
            failures=SURPLUS_FAILURES,
        )
        with suppress(Spent):
            yield from (Advice(unneeded=unneeded) for unneeded in surplus(trials))

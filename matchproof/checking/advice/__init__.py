"""Advice once a verdict is final. None of it bears on the verdict."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from matchproof.checking.advice.hypotheses import used
from matchproof.checking.advice.offers import Offers
from matchproof.checking.advice.parts import refined
from matchproof.checking.advice.repairs import Repairs
from matchproof.checking.advice.special_cases import proved_cases
from matchproof.checking.advice.trials import Spent, Trials
from matchproof.checking.advice.unneeded import surplus
from matchproof.checking.examination import FUELS, Examination
from matchproof.checking.verdict import Advice, Suggestion
from matchproof.numerics.exact.point import Point

MOST_SUGGESTIONS, MOST_CASES = 3, 4
# The search work, and the failed proofs, that may be spent on a failing claim, on a proved one and on an open one.
REPAIR_WORK, REPAIR_FAILURES = 200_000, 3
SURPLUS_WORK, SURPLUS_FAILURES = 70_000, 2
CASE_WORK, CASE_FAILURES, PART_FAILURES = 60_000, 8, 5


def advise(examination: Examination) -> Iterator[Advice]:
    """Yields the advice each time that it grows."""
    findings, proof = examination.search.findings, examination.proof
    if examination.claim.is_abstract or examination.claim.cited() or (proof and proof.checked.lemmas):
        return
    if point := findings.false_at or findings.undefined_at:
        yield from () if proof else _on_failing(examination, point)
    elif findings.admissible and not proof:
        yield from _on_open(examination)
    elif findings.admissible and proof and not proof.checked.given:
        yield from _on_proved(examination)


def _on_failing(examination: Examination, point: Point) -> Iterator[Advice]:
    claim, seed = examination.claim, examination.seed
    trials = Trials(claim, seed, [point], work=REPAIR_WORK, fuel=FUELS[0], failures=REPAIR_FAILURES, origin=point)
    offers = Offers(trials)
    repairs = Repairs(offers).of_false() if examination.search.findings.false_at else Repairs(offers).of_undefined()
    found: tuple[Suggestion, ...] = ()
    with suppress(Spent):
        for suggestion in islice(repairs, MOST_SUGGESTIONS):
            yield Advice(found := (*found, suggestion), conjecture=offers.conjecture)
    if offers.conjecture:
        yield Advice(found, conjecture=offers.conjecture)
        with suppress(Spent):
            if likeliest := offers.retried(FUELS[1]):
                yield Advice((likeliest, *found)[:MOST_SUGGESTIONS])


def _on_open(examination: Examination) -> Iterator[Advice]:
    claim, seed, advice = examination.claim, examination.seed, Advice()
    trials = Trials(claim, seed, [], work=CASE_WORK, fuel=FUELS[0], failures=PART_FAILURES)
    with suppress(Spent):
        for goals in refined(examination.goals, trials):
            yield (advice := Advice(goals=goals))
    trials = Trials(claim, seed, [], work=CASE_WORK, fuel=FUELS[0], failures=CASE_FAILURES)
    cases = proved_cases(trials, advice.goals or examination.goals, examination.search.findings.admissible)
    with suppress(Spent):
        for case in islice(cases, MOST_CASES):
            yield (advice := replace(advice, special_cases=(*advice.special_cases, case)))


def _on_proved(examination: Examination) -> Iterator[Advice]:
    claim, first = examination.claim, examination.search.findings.admissible[0]
    # Wider types most often fail where all is zero, which a short search seldom draws.
    origin = replace(first, values=first.values | {v.name: 0 * first.values[v.name] for v in used(claim)})
    points, fuel = [origin] * first.is_rational, examination.fuel
    trials = Trials(claim, examination.seed, points, work=SURPLUS_WORK, fuel=fuel, failures=SURPLUS_FAILURES)
    with suppress(Spent):
        yield from (Advice(unneeded=unneeded) for unneeded in surplus(trials))

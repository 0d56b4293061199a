"""Advice once a verdict is final. None of it bears on the verdict."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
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


@dataclass(frozen=True)
class _Budget:
    """The search work that may be spent, the fuel of each proof, and the proofs that may fail."""

    work: int
    fuel: int
    failures: int


# For a claim about matrices, and for any other: one that fails, one that is proved, and the parts and the cases of one
# that is open. The fuel after a proof is at most what that proof had.
_REPAIRS = _Budget(200_000, FUELS[0], 3), _Budget(400_000, FUELS[1], 3)
_SURPLUS = _Budget(70_000, FUELS[2], 2), _Budget(50_000, FUELS[1], 1)
_PARTS = _Budget(60_000, FUELS[0], 5), _Budget(60_000, FUELS[0], 3)
_CASES = _Budget(60_000, FUELS[0], 8), _Budget(60_000, FUELS[0], 3)


def _trials(examination: Examination, budgets: tuple[_Budget, _Budget], points: list[Point]) -> Trials:
    budget = budgets[not examination.claim.is_about_matrices]
    return Trials(examination.claim, examination.seed, points, **asdict(budget))


def advise(examination: Examination) -> Iterator[Advice]:
    """Yields the advice each time that it grows."""
    findings, proof = examination.search.findings, examination.proof
    if examination.claim.cited() or (proof and proof.checked.lemmas):
        return
    if point := findings.false_at or findings.undefined_at:
        yield from () if proof else _on_failing(examination, point)
    elif findings.admissible and not proof:
        yield from _on_open(examination)
    elif findings.admissible and proof and not proof.checked.given:
        yield from _on_proved(examination)


def _on_failing(examination: Examination, point: Point) -> Iterator[Advice]:
    trials = _trials(examination, _REPAIRS, [point])
    trials.origin = point
    offers = Offers(trials)
    repairs = Repairs(offers).of_false() if examination.search.findings.false_at else Repairs(offers).of_undefined()
    found: tuple[Suggestion, ...] = ()
    with suppress(Spent):
        for suggestion in islice(repairs, MOST_SUGGESTIONS):
            yield Advice(found := (*found, suggestion), conjecture=offers.conjecture)
    if offers.conjecture:
        yield Advice(found, conjecture=offers.conjecture)
        with suppress(Spent):
            if trials.ran_out and (likeliest := offers.retried(FUELS[FUELS.index(trials.fuel) + 1])):
                yield Advice((likeliest, *found)[:MOST_SUGGESTIONS])


def _on_open(examination: Examination) -> Iterator[Advice]:
    advice, trials = Advice(), _trials(examination, _PARTS, [])
    with suppress(Spent):
        for goals in refined(examination.goals, trials):
            yield (advice := Advice(goals=goals))
    trials = _trials(examination, _CASES, [])
    cases = proved_cases(trials, advice.goals or examination.goals, examination.search.findings.admissible)
    with suppress(Spent):
        for case in islice(cases, MOST_CASES):
            yield (advice := replace(advice, special_cases=(*advice.special_cases, case)))


def _on_proved(examination: Examination) -> Iterator[Advice]:
    claim, first = examination.claim, examination.search.findings.admissible[0]
    # Wider types most often fail where all is zero, which a short search seldom draws.
    origin = replace(first, values=first.values | {v.name: 0 * first.values[v.name] for v in used(claim)})
    trials = _trials(examination, _SURPLUS, [origin] * first.is_rational)
    trials.fuel = min(trials.fuel, examination.fuel)
    with suppress(Spent):
        yield from (Advice(unneeded=unneeded) for unneeded in surplus(trials))

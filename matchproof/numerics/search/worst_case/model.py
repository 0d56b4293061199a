"""A claim as a function of knobs: its margin in floats, the knobs at which that is least, and the exact point there."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undecided, Undefined
from matchproof.numerics.exact.point import Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.worst_case.evolution import generations
from matchproof.numerics.search.worst_case.exact_run import ExactRun
from matchproof.numerics.search.worst_case.knobs import Knob, Knobs, Recipe
from matchproof.numerics.search.worst_case.plan import Plan
from matchproof.numerics.search.worst_case.runs import FloatRun
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators.stacks import Stack

# Margins lie between -1 and 1, and any point that breaks an assumption scores more than `EXCLUDED`.
EXCLUDED, NO_VALUE = 2.0, 1e3
# A margin below the first number needs no more room, and one above the second is not yet a failure.
ROOMY, FAILING, TIGHT = -0.05, -1e-7, 3e-4
MAX_KNOBS, MAX_GENERATIONS, PATIENCE = 80, 70, 3
_MEASURES = ("sides",) * 8 + ("terms", "terms", "gap")


@dataclass(frozen=True)
class Setting:
    """A place in the search, the knobs that are held at plain numbers instead, and the score there."""

    coordinates: dict[Knob, float]
    score: float
    held: dict[Knob, Fraction] = field(default_factory=dict)

    @property
    def fails(self) -> bool:
        return self.score < FAILING


class Model:
    """Raises Undecided if floats cannot evaluate the claim with this recipe, or if one run passes the work."""

    def __init__(self, claim: Claim, recipe: Recipe, clock: Clock, work: int) -> None:
        self.claim, self.recipe, self.clock = claim, recipe, clock
        self._plan, self._measure = Plan(claim, recipe, clock), recipe.pick("measure", _MEASURES)
        with np.errstate(all="ignore"):
            FloatRun(self._plan, Knobs(recipe, None), clock, clock.work + work).take_steps()
        self.knobs = [*recipe.ranges]
        if len(self.knobs) > MAX_KNOBS:
            raise Undecided("there are too many knobs")
        self._work, self._longest = work, max([1, *recipe.sizes.values()])
        self._count = 1 if not self.knobs else 8 if self._longest > 2_000 else 48 if self._longest > 12 else 128

    @property
    def is_relative(self) -> bool:
        """Whether the margin is a share of the two sides, so that those of different recipes compare."""
        return self._measure == "sides"

    def scores(self, numbers: Stack) -> Stack:
        """The margin for each row of numbers. It is above `EXCLUDED` where an assumption fails."""
        with suppress(Undecided):
            margin, fault = self._margins(numbers)
            return np.where(fault > 0, EXCLUDED + fault, margin)
        return np.full(len(numbers), NO_VALUE)

    def _margins(self, numbers: Stack) -> tuple[Stack, Stack]:
        with np.errstate(all="ignore"):
            run = FloatRun(self._plan, Knobs(self.recipe, numbers), self.clock, self.clock.work + 2 * self._work)
            run.take_steps()
            fault = sum((np.maximum(1e-30 - run.scope.slack(c), 0).ravel() for c in self._plan.checks), run.fault)
            margin = run.scope.slack(self.claim.show, self._measure).ravel() + 0 * fault
        self.clock.microseconds += 60 + 10 * len(self._plan.checks)
        is_lost = np.isnan(margin + fault)
        return np.where(is_lost, 1, margin), np.where(is_lost, NO_VALUE, fault)

    def numbers(self, coordinates: Stack, held: dict[Knob, Fraction]) -> Stack:
        numbers = self.recipe.numbers(coordinates)
        for k, knob in enumerate(self.knobs if held else ()):
            numbers[:, k] = held.get(knob, numbers[:, k])
        return numbers

    def numbers_at(self, setting: Setting) -> Stack:
        return self.numbers(np.array([[setting.coordinates[knob] for knob in self.knobs]]), setting.held)[0]

    def tuned(self, rng: np.random.Generator, work: int, near: Setting | None = None) -> Setting:
        """The best setting that is found with about this much work. It keeps what `near` holds, and starts there."""
        held, end, n = near.held if near else {}, self.clock.work + work, len(self.knobs)
        first = rng.normal(size=(self._count, n)) * rng.choice((0.5, 1.0, 1.5, 2.5), size=(self._count, 1))
        # Over many steps, the telling ratios are further from 1. And zeros meet many equations.
        first *= (1 + np.log(self._longest) / 6) * (rng.random(first.shape) < np.arange(self._count)[:, None] / 12)
        if near:
            start = np.array([near.coordinates.get(knob, 0.0) for knob in self.knobs])
            first[::2] = start + first[::2] * np.linspace(0, 1, len(first[::2]))[:, None] ** 2
        best = Setting(dict(zip(self.knobs, first[0], strict=True)), np.inf, held)

        def score(coordinates: Stack) -> Stack:
            nonlocal best
            margin, fault = self._margins(self.numbers(coordinates, held))
            self.clock.microseconds += 100 + 4 * n
            scores = np.where(fault > 0, EXCLUDED + fault, margin)
            if scores[k := scores.argmin()] < best.score:
                best = Setting(dict(zip(self.knobs, coordinates[k], strict=True)), scores[k], held)
            # A point just outside the assumptions still shows the way along their edge.
            return np.arctanh(margin.clip(-0.5, 1 - 1e-12)) + (5 if best.score < EXCLUDED else 1000) * fault

        lows = [np.inf]
        for _, low in generations(score, first, rng, 0.5 if near else 1.0):
            lows.append(min(lows[-1], low) if best.score < EXCLUDED else low)
            earlier = lows[max(len(lows) - 1 - (PATIENCE + n // 4) * (1 + (lows[-1] < 0.12)), 0)]
            # A margin that only tends to zero is that of a tight case.
            is_stuck = abs(earlier - lows[-1]) <= 0.15 * abs(lows[-1]) or 0 <= lows[-1] <= max(lows[-3:]) < TIGHT
            if best.score < ROOMY or is_stuck or len(lows) > MAX_GENERATIONS or self.clock.work > end:
                break
        return best

    def point(self, numbers: list[Fraction], meter: Meter, *, inside: bool = False) -> Point | None:
        """The exact point with these values of the knobs, if its steps can be taken."""

        def run(at: Evaluator) -> Point:
            taken = ExactRun(self._plan, Knobs(self.recipe, np.array([numbers], dtype=object)), at, inside=inside)
            taken.take_steps()
            return taken.point()

        with suppress(Undecided, Undefined, ZeroDivisionError):
            return exactly(Point(self.recipe.sizes, {}), meter, run)
        return None

"""Tunes recipes, rounds what it finds to exact points, and makes a failure small and plain."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from math import isqrt

import numpy as np

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.point import Point, Status, judge, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.worst_case.knobs import Knob, Recipe
from matchproof.numerics.search.worst_case.model import EXCLUDED, FAILING, Model, Setting
from matchproof.theory.language.claim import Claim
from matchproof.theory.rationals import simplest
from matchproof.theory.sizes import terms

TOLERANCES = (0.3, 0.1, 0.03, 1e-2, 1e-3, 1e-4, 1e-6, 1e-9)
# The work of tuning again after one change, of finding the least sizes, and of making the rest plain.
RETUNING, SIZES_BUDGET, PLAIN_BUDGET = 1_500, 25_000, 25_000


def _rounded(x: float, tolerance: float) -> Fraction:
    return simplest(*sorted(Fraction(f"{x * (1 + side * tolerance):.14g}") for side in (-1, 1)))


@dataclass(frozen=True)
class Candidate:
    """A tuned model. It has a point once that is known to fail."""

    model: Model
    setting: Setting
    point: Point | None = None

    @property
    def sizes(self) -> dict[str, int]:
        return self.model.recipe.sizes


class Tuner:
    """`dimensions` are the sizes that are sides of matrices. The others only count."""

    def __init__(self, claim: Claim, seed: int) -> None:
        self.claim, self.meter, self._clock, self._rng = claim, Meter(), Clock(0), np.random.default_rng(seed % 2**32)
        sides = [n for node in claim.nodes for n in node.shape or ()] + [n for v in claim.variables for n in v.sizes]
        self.dimensions = {name for side in sides for names, _ in terms(side) for name in names}
        # These sizes are kept at squares, so that a step of 1/√T stays rational.
        roots = (node.args[0] for c in claim.assumptions for node in c.walk() if node.op == "sqrt")
        self._rooted = {node.value for node in roots if node.op == "size"}
        self._on_sizes = tuple(c for c in claim.conditions if not c.free)

    @property
    def spent(self) -> int:
        # The clock is set for descents, whose stacks are larger.
        return self.meter.spent + self._clock.work * 2 // 3

    def tuned(self, recipe: Recipe, work: int, near: Setting | None = None) -> Candidate | None:
        if outcome(self._on_sizes, None, Point(recipe.sizes, {}), self.meter).status is Status.HOLDS:
            with suppress(Undecided):
                model = Model(self.claim, recipe, self._clock, max(work, 2 * RETUNING))
                return Candidate(model, model.tuned(self._rng, work, near))
        return None

    def retuned(self, found: Candidate, work: int) -> Setting:
        with suppress(Undecided):
            return found.model.tuned(self._rng, work, found.setting)
        return found.setting

    def points(self, found: Candidate) -> Iterator[Point]:
        """Exact points: at the coarsest rounding that is as good in floats, at a finer one, and off the bounds."""
        numbers = found.model.numbers_at(found.setting)
        rows = [[_rounded(x, tolerance) for x in numbers] for tolerance in TOLERANCES]
        self.meter.spent += 2 * len(rows) * len(numbers)
        is_good = found.model.scores(np.array(rows, dtype=float)) < (FAILING if found.setting.fails else EXCLUDED)
        kept = [*dict.fromkeys(tuple(row) for row, good in zip(rows, is_good, strict=True) if good)]
        for row, inside in [*((row, False) for row in kept[:3:2]), *((row, True) for row in kept[:3][-1:] if row)]:
            if point := found.model.point([*row], self.meter, inside=inside):
                yield point

    def _confirmed(self, found: Candidate) -> Candidate | None:
        failing = (p for p in self.points(found) if judge(self.claim, p, self.meter).status is Status.FAILS)
        return next((replace(found, point=point) for point in failing), None)

    def _changed(
        self, found: Candidate, sizes: dict[str, int], choices: dict[Hashable, object], held: dict[Knob, Fraction]
    ) -> Candidate | None:
        """A failure after these changes. It is judged exactly if the first one was."""
        old = found.model.recipe
        recipe = Recipe(old.sizes | sizes, old.chooser, old.choices | choices)
        new = self.tuned(recipe, RETUNING, replace(found.setting, held=found.setting.held | held))
        return None if new is None or not new.setting.fails else self._confirmed(new) if found.point else new

    def least(self, found: Candidate) -> Candidate:
        """A failure at sizes as small as bisection finds."""
        end = self.spent + SIZES_BUDGET
        for name in sorted(found.sizes, key=lambda name: name not in self.dimensions):
            is_root = name in self._rooted and name not in self.dimensions
            below = [
                k ** (1 + is_root) for k in range(1, isqrt(found.sizes[name] - 1) + 1 if is_root else found.sizes[name])
            ]
            low, high = 1, len(below)
            while low <= high and self.spent < end:
                middle = low if low <= 2 else min((low + high) // 2, 2 * isqrt(low * high))
                if smaller := self._changed(found, {name: below[middle - 1]}, {}, {}):
                    found, high = smaller, middle - 1
                else:
                    low = middle + 1
        return found

    def plainest(self, found: Candidate) -> Point:
        """A failing point with the plainest choices, such as a quadratic, and then with plain numbers."""
        end = self.spent + PLAIN_BUDGET
        for choice, plain in [*found.model.recipe.plainest.items()]:
            is_other = choice != "measure" and found.model.recipe.choices[choice] != plain
            if is_other and self.spent < end - PLAIN_BUDGET // 2:
                found = self._changed(found, {}, {choice: plain}, {}) or found
        for k, (knob, among) in enumerate(found.model.recipe.ranges.items()):
            is_large = found.model.numbers_at(found.setting)[k] > 1
            sizes = (1, 2, 10) if is_large else (1, Fraction(1, 2))
            plain_numbers = {"positive": sizes, "share": (1, 0)}.get(among, (0, 1, -1))
            trials = (self._changed(found, {}, {}, {knob: Fraction(x)}) for x in plain_numbers if self.spent < end)
            found = next(filter(None, trials), found)
        assert found.point
        return self._polished(found) or found.point

    def _polished(self, found: Candidate) -> Point | None:
        """The point with each knob in turn rounded as coarsely as it can be, if that still fails."""
        numbers = [_rounded(x, TOLERANCES[-1]) for x in found.model.numbers_at(found.setting)]
        for k, x in enumerate(map(float, numbers)):
            if found.model.knobs[k] not in found.setting.held:
                rows = [[*numbers[:k], _rounded(x, tolerance), *numbers[k + 1 :]] for tolerance in (0.6, *TOLERANCES)]
                scores = found.model.scores(np.array(rows, dtype=float))
                numbers = next((row for row, score in zip(rows, scores, strict=True) if score < FAILING), numbers)
        point = found.model.point(numbers, self.meter) if numbers else None
        return point if point and judge(self.claim, point, self.meter).status is Status.FAILS else None

"""The search for a worst case. Each round tunes one recipe: sizes, a kind of each function, and shapes of sequences."""

import random
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from matchproof.numerics.exact.point import Outcome, Point, Status
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.worst_case.knobs import Recipe
from matchproof.numerics.search.worst_case.model import EXCLUDED, TIGHT
from matchproof.numerics.search.worst_case.tuning import Candidate, Tuner
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import LAWS

# One round may take this much work, and a share of all before it. One step of a recursion takes about the second.
LEAST_WORK, STEP_WORK = 6_000, 50
# After this many rounds in a row with nothing new to tune, the search is over.
PATIENCE = 60
# So many small points that hold are judged too, since a verdict needs one that meets the assumptions.
CASES, SMALL = 4, 6
# A margin below this is a near miss.
NEAR = 0.08

T = TypeVar("T")


@dataclass
class _Scale:
    """Values for the sizes that only count and for dimensions. `work` is what it has had, and starts as a delay."""

    counts: tuple[int, ...]
    dimensions: tuple[int, ...]
    share: int
    work: int


class WorstCases:
    def __init__(self, claim: Claim, seed: int) -> None:
        self._claim, self._tuner, self._random = claim, Tuner(claim, seed), random.Random(seed)
        has_laws = any(node.op in LAWS[1:] for node in claim.nodes) or any(v.kind == "law" for v in claim.variables)
        self._idle, self._cases = PATIENCE * (claim.is_about_matrices or has_laws), 0
        self._recursions = sum(c.op == "every" for c in claim.assumptions)
        near = sorted({int(c) + k for node in claim.nodes if (c := node.constant) and 5 < c < 1000 for k in (0, 1)})
        self._scales = [_Scale((1, 2, 2, 3, 4, 4, 5), (1, 1, 1, 2, 2, 2, 2, 3, 4), 12, 0)]
        if self._tuner.dimensions.symmetric_difference(claim.sizes):
            # Squares, so that a step of 1/√T is rational.
            longest = (1024,) if claim.is_abstract else (1024, 10_000, 20_000)
            self._scales += [_Scale((9, 16, 16, 25, 36, *near[:2]), (1, 1, 2), 4, 500)]
            self._scales += [_Scale((64, 144, 400, *longest, *near[2:4]), (1, 1, 1, 2), 6, 2_000)]
        self._scales += [_Scale((1, 2, 4), (6, 9, 16, 25), 2, 2_000)] * bool(self._tuner.dimensions)
        self._turns, self._tried = Counter[Hashable](), set[Hashable]()
        self._failure: Candidate | None = None
        self._is_least, self._nearest = False, NEAR

    @property
    def is_open(self) -> bool:
        """Whether a round could still find anything."""
        return self._idle < PATIENCE

    @property
    def spent(self) -> int:
        return self._tuner.spent

    def _in_turn(self, context: Hashable, name: Hashable, options: Sequence[T]) -> T:
        """An option, each about as often as it is listed. Taking turns covers them sooner than chance does."""
        weights = Counter(options)
        option = min(weights, key=lambda x: (self._turns[context, name, x] + 0.5 + self._random.random()) / weights[x])
        self._turns[context, name, option] += 1
        return option

    def round(self, visit: Callable[[Point, Meter], Outcome]) -> None:
        """Tunes one recipe, and visits the points that it gives."""
        turn, scale = min(enumerate(self._scales), key=lambda pair: pair[1].work / pair[1].share)
        tuner, spent = self._tuner, self.spent
        counts = [n for n in scale.counts if n * self._recursions * STEP_WORK <= LEAST_WORK + spent] or [SMALL]
        dimensions = {n: self._in_turn(turn, n, scale.dimensions) for n in self._claim.sizes if n in tuner.dimensions}
        chooser = partial(self._in_turn, (turn, *dimensions.values()))
        sizes = {name: dimensions.get(name) or chooser(name, counts) for name in self._claim.sizes}
        self._idle += 1
        tuner.meter.spent += 25
        key = (*sizes.values(),)
        # Until there is an admissible point, a few rounds only look for one.
        work = LEAST_WORK + spent // 6 if self._cases or spent > LEAST_WORK else 0
        if key not in self._tried and (found := tuner.tuned(Recipe(sizes, chooser), work)):
            self._idle = 0
            self._tried |= set() if found.model.knobs else {key}
            is_small = max([0, *key]) <= SMALL
            if work and TIGHT < found.setting.score < self._nearest and found.model.is_relative:
                # The nearest miss so far deserves a second look.
                self._nearest = found.setting.score / 2
                found = replace(found, setting=tuner.retuned(found, work))
            if found.setting.fails:
                # A large failure is slow to judge, and a smaller one may be settled where this is not.
                if not (is_small and self._settles(found, visit)):
                    self._settles(tuner.least(found), visit)
                    self._is_least = not is_small
            elif found.setting.score < EXCLUDED and self._cases < (CASES if is_small else 1):
                point = next(tuner.points(found), None)
                self._cases += bool(point and visit(point, tuner.meter).status is Status.HOLDS)
        # A scale that has nothing new gives way to the others.
        scale.work += max(self.spent - spent, LEAST_WORK if self._idle else 300)

    def _settles(self, found: Candidate, visit: Callable[[Point, Meter], Outcome]) -> bool:
        """Whether exact points say if a failure in floats is one."""
        status = Status.UNDECIDED
        for point in self._tuner.points(found):
            if (status := visit(point, self._tuner.meter).status) is Status.FAILS:
                self._failure, self._is_least = replace(found, point=point), False
                break
        return status is not Status.UNDECIDED

    def shrunk(self, point: Point) -> Point | None:
        """A small and plain failure, if this point was found here."""
        if self._failure is None or self._failure.point is not point:
            return None
        return self._tuner.plainest(self._failure if self._is_least else self._tuner.least(self._failure))

"""Tries nearby claims within one budget of work: known failures first, then a short search, then a proof."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from matchproof.checking.advice.formulas import with_list
from matchproof.checking.certification import replayed
from matchproof.checking.verdict import Proof
from matchproof.numerics.exact.point import LargePoint, Point, Status, judge
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.theory.language.claim import Claim, Table, parse_claim, texts
from matchproof.theory.language.spelling import ExpressionError
from matchproof.theory.language.vocabulary import is_function
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove
from matchproof.theory.tree import ABSTRACT_KINDS, Expr, Function, number

# In the search's units of work: reading a candidate, a first look at it, and the search before a proof is tried.
READING, GLANCE, SEARCH = 60, 2_500, 7_000
# The search that a candidate with no proof must survive, to be mentioned at all, and the cases that must hold.
LONG_SEARCH, LEAST_CASES = 30_000, 10
# A search for a function, a sequence or a law gets so many times the work.
SLOWER = 2
AFTER_AN_OFFER = 30_000
REMEMBERED = 12
NUDGE, NUDGES = Fraction(1, 1000), 3


class Spent(Exception):
    """The budget is used up."""


@dataclass(frozen=True)
class Proved:
    claim: Claim
    proof: Proof
    admissible_point: dict[str, Any]


def _inside(claim: Claim, point: Point) -> Point:
    """The point moved off the boundary of the psd cone. A failure that is not the boundary's doing moves with it."""
    for variable in claim.variables:
        if variable.kind in ("pd", "positive"):
            value = point.values[variable.name]
            point = point.updated(variable.name, value + NUDGE * np.eye(len(value), dtype=object))
    return point


def _around(claim: Claim, origin: Point, points: list[Point]) -> Iterator[Point]:
    """The origin with one scalar moved a little, and then moved a little towards other points."""
    for variable, step in product(claim.variables, (NUDGE**2, -(NUDGE**2))):
        if variable.axes == 0 and not variable.of:
            yield origin.updated(variable.name, origin.values[variable.name] + step)
    alike = [p for p in points if p.sizes == origin.sizes and p.is_rational and not isinstance(origin, LargePoint)]
    names = [v.name for v in claim.variables if v.kind not in ("index", "orthonormal", *ABSTRACT_KINDS)]
    for point, share in product(alike[:NUDGES], (NUDGE, NUDGE**3)):
        values = {name: (1 - share) * origin.values[name] + share * point.values[name] for name in names}
        yield replace(origin, values=origin.values | values)


class Trials:
    """`points` tell false candidates from the rest; the one that last did so comes first.

    `work` bounds the search, and `failures` the proofs that may be tried in vain, which cost far more.
    `origin` is the point at which the claim itself fails, if it does. Candidates are then searched harder.
    """

    def __init__(
        self,
        claim: Claim,
        seed: int,
        points: list[Point],
        *,
        work: int,
        fuel: int,
        failures: int,
        origin: Point | None = None,
    ) -> None:
        self.claim, self.seed, self.points, self.fuel, self.failures = claim, seed, points, fuel, failures
        self.origin, self._meter, self._work = origin, Meter(), work
        self._slower = 1 if claim.is_about_matrices else SLOWER
        # Whether some proof failed for want of fuel.
        self.ran_out = False
        self._enlarged: dict[str, int] = {}
        self._searches: dict[str, CounterexampleSearch] = {}

    def grant(self, work: int, *, proofs: int = 1) -> None:
        """Leaves at least this much work and so many failed proofs, to finish what has been begun."""
        self._work = max(self._work, self._meter.spent + work)
        self.failures = max(self.failures, proofs)

    def wind_down(self) -> None:
        """Leaves at most a little work and one failed proof."""
        self._work = min(self._work, self._meter.spent + AFTER_AN_OFFER * self._slower)
        self.failures = min(self.failures, 1)

    def parsed(self, table: Table, *new_names: str) -> Claim | None:
        """The edited claim, or None if the edit broke a shape, freed a bound variable or met a hidden function."""
        if self._meter.spent > self._work or self.failures <= 0:
            raise Spent
        self._meter.spent += READING + 3 * self.claim.show.weight
        try:
            candidate = parse_claim(self.claim.id, table)
        except ExpressionError:
            return None
        if any(_calls(table, each.name) > _calls(self.claim.table, each.name) for each in self._hiding):
            return None
        return candidate if _names(candidate) <= {*_names(self.claim), *new_names} else None

    @cached_property
    def _hiding(self) -> list[Function]:
        """The user's functions that have the name of one of the language, which an edit may have meant."""
        return [function for function in self.claim.functions if is_function(function.name)]

    def failure(self, candidate: Claim, work: int = GLANCE, *, is_kept: bool = True) -> Point | None:
        """An exact point at which the candidate is false or undefined. If it `is_kept`, later ones meet it first."""
        found = self.known_failure(candidate) or self._usual_failure(candidate) or self._new_failure(candidate, work)
        if found and is_kept and _names(self.claim) <= {*found.sizes, *found.values}:
            self.points = [found, *(point for point in self.points if point is not found)][:REMEMBERED]
        return found

    def known_failure(self, candidate: Claim) -> Point | None:
        """A point at which an earlier candidate failed, and this one does too."""
        typed = len(candidate.conditions) - len(candidate.assumptions)
        for known in self.points:
            point, found = known, judge(candidate, known, self._meter)
            if found.status is Status.EXCLUDED and found.met < typed:
                point = _inside(candidate, point)
                found = judge(candidate, point, self._meter)
            if found.status in (Status.FAILS, Status.UNDEFINED):
                self.points.sort(key=lambda other: other is not known)
                return point
        return None

    @cached_property
    def usual_points(self) -> list[Point]:
        """Points that meet the claim's own assumptions."""
        return self.admissible(self.claim)

    def _usual_failure(self, candidate: Claim) -> Point | None:
        """A failure among those, which are far cheaper to judge than new ones are to find."""
        end = self._meter.spent + GLANCE
        for point in self.usual_points if self.origin and repr(candidate.table) not in self._searches else ():
            if judge(candidate, point, self._meter).status in (Status.FAILS, Status.UNDEFINED):
                return point
            if self._meter.spent > end:
                break
        return None

    def _new_failure(self, candidate: Claim, work: int) -> Point | None:
        key = repr(candidate.table)
        search = self._searches.get(key) or CounterexampleSearch(candidate, self.seed)
        self._searches[key], findings, before = search, search.findings, search.meter.spent
        work *= self._slower
        # In slices, since a search goes on past an undefined point.
        for budget in range(500, work + 1, 500):
            if not (findings.false_at or findings.undefined_at):
                search.run(budget)
        self._meter.spent += search.meter.spent - before
        has_large_sizes = candidate.sizes and candidate.is_about_matrices
        if self.origin and has_large_sizes and work >= SEARCH and not (findings.false_at or findings.undefined_at):
            search.enlarge(work // 2)
            self._meter.spent += max(work // 2 - self._enlarged.get(key, 0), 0)
            self._enlarged[key] = max(work // 2, self._enlarged.get(key, 0))
        return findings.false_at or findings.undefined_at

    def survivor(self, candidate: Claim) -> list[Point]:
        """Admissible points, unless a search finds the candidate failing. With any, it is worth a proof."""
        if self.failure(candidate, SEARCH):
            return []
        points = self._searches[repr(candidate.table)].findings.admissible
        if not points or self._fails_nearby(candidate, points):
            return []
        origin = [self.origin] if self.origin and not isinstance(self.origin, LargePoint) else []
        return [*points, *(point for point in origin if judge(candidate, point, self._meter).status is Status.HOLDS)]

    def _fails_nearby(self, candidate: Claim, points: list[Point]) -> bool:
        """Whether a failure that new assumptions have just excluded is still there, a little way inside them."""
        origin = self.origin
        if not (origin and origin.is_rational and judge(candidate, origin, self._meter).status is Status.EXCLUDED):
            return False
        return any(judge(candidate, p, self._meter).status is Status.FAILS for p in _around(candidate, origin, points))

    def is_supported(self, candidate: Claim) -> bool:
        """Whether a long search finds no failure, and decides most of its points."""
        if self.failure(candidate, LONG_SEARCH):
            return False
        counts = self._searches[repr(candidate.table)].findings.counts
        return counts[Status.HOLDS] >= max(counts[Status.UNDECIDED], LEAST_CASES)

    def glimpsed(self, candidate: Claim) -> list[Point]:
        """As `survivor`, from a glance, for a candidate that follows from a claim which has been searched."""
        found = self._new_failure(candidate, GLANCE)
        return [] if found else self._searches[repr(candidate.table)].findings.admissible

    def is_provable(self, candidate: Claim) -> bool:
        try:
            return bool(replayed(candidate, prove(candidate, fuel=self.fuel)))
        except NoProof:
            self.failures -= 1
            return False

    def admissible(self, claim: Claim) -> list[Point]:
        """More points than a search of the claim gives, since no work goes on its statement."""
        # As a step, the statement keeps its variables free.
        empty = replace(claim, show=Expr("==", (number(0), number(0))), steps=(*claim.steps, claim.show))
        search = CounterexampleSearch(empty, self.seed)
        search.run(SEARCH)
        self._meter.spent += search.meter.spent
        return search.findings.admissible

    def proved(self, candidate: Claim, point: Point) -> Proved | None:
        """The claim with its proof, or None. Steps that are no longer proved are left out."""
        try:
            certificate = prove(candidate, fuel=self.fuel)
            while len(certificate["steps"]) < len(candidate.steps):
                steps = [text for k, text in enumerate(texts(candidate.table, "steps")) if k in certificate["steps"]]
                candidate = parse_claim(candidate.id, with_list(candidate.table, "steps", steps))
                certificate = prove(candidate, fuel=self.fuel)
        except NoProof as error:
            self.failures, self.ran_out = self.failures - 1, self.ran_out or error.out_of_fuel
            return None
        return Proved(candidate, replayed(candidate, certificate), point.as_json(candidate))


def _calls(table: Table, name: str) -> int:
    return len(re.findall(rf"\b{name}\s*\(", repr([table.get(key) for key in ("define", "assume", "show")])))


def _names(claim: Claim) -> set[str]:
    return {*claim.sizes, *(variable.name for variable in claim.variables)}

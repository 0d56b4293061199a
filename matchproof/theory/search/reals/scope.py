"""What is known of some real unknowns, and all that a step may ask of the search."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, lcm

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import elementary, inference
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.reals.points import Points, on_edges
from matchproof.theory.sizes import SCALAR

MAX_POWER = 24


@dataclass(frozen=True)
class Goal:
    """poly ≥ 0, or poly > 0 if it is `strict`.

    At level 0 the sign is only read off. Steps that simplify keep the level, and steps that guess lower it by one.
    """

    poly: Poly
    strict: bool
    level: int

    def about(self, poly: Poly, *, guess: bool = False) -> Goal:
        return Goal(poly, self.strict, self.level - guess)

    def weakened(self, theorem: Theorem) -> Theorem:
        """A proof of the goal, made no stricter than the goal."""
        return theorem if self.strict else inference.weakened(theorem)

    @property
    def proposition(self) -> Atom:
        return (f.pd if self.strict else f.psd)(self.poly)


class Scope(ABC):
    """Facts in normal form: polynomials in unknowns and in generators, the functions that do not split any further."""

    def __init__(self, fuel: Fuel, points: Points) -> None:
        self.fuel, self.points = fuel, points
        self.known: dict[Atom, Theorem] = {}
        # Equations and inequalities; that a polynomial is not zero; and disjunctions.
        self.facts: list[Theorem] = []
        self.denials: list[Theorem] = []
        self.choices: list[Theorem] = []
        # For an unknown that has been solved for, and for any atom that has been met: atom − value = 0.
        self.definitions: dict[Atom, Theorem] = {}
        self.values: dict[Atom, Theorem | None] = {}
        # For a generator 1/p or root(p, k): p·(1/p) − 1 = 0, or rootᵏ − p = 0.
        self.relations: dict[Atom, Theorem] = {}
        # The functions whose value depends on the case, each with the disjunction of its cases.
        self.unsettled: dict[Atom, Theorem] = {}
        # The exponent of the generator for each base, and the exponent that would have suited every use so far.
        self.units: dict[object, Fraction] = {}
        self.finest: dict[object, Fraction] = {}
        # The reciprocals that were cleared to leave each numerator.
        self.denominators: dict[Poly, list[Atom]] = {}
        # How many variables have been made up, and how many assumptions made, on the way here.
        self.variables, self.assumptions = 0, 0
        self.tried: set[object] = set()
        self._edges: tuple[object, Points] | None = None
        # The highest level at which a polynomial, with its strictness, was not proved.
        self.failures: dict[tuple[Poly, bool], int] = {}

    @abstractmethod
    def prove(self, goal: Goal) -> Theorem | None:
        """A theorem on just the goal's polynomial, which may be strict where the goal is not."""

    @abstractmethod
    def value(self, atom: Atom) -> Theorem | None:
        """atom − value = 0, where the value has only unknowns and generators. None if the atom is one of those."""

    @abstractmethod
    def assuming(self, *hypotheses: Atom) -> Scope:
        """The scope in which these relations hold too."""

    @abstractmethod
    def branch(self, kept: Sequence[Theorem], more: Sequence[Theorem], points: Points) -> Scope:
        """A scope with one more variable, some of this one's facts, and `more` that are not in normal form."""

    @abstractmethod
    def rebuilt(
        self, goal: Poly, more: Sequence[Theorem], definitions: Mapping[Atom, Theorem], points: Points
    ) -> Scope:
        """A scope that knows more, and finds every normal form anew, with generators that suit the goal."""

    def first_time(self, *key: object) -> bool:
        is_new = key not in self.tried
        self.tried.add(key)
        return is_new

    @property
    def edges(self) -> Points:
        """Points at which some weak bounds are met, where a strict goal is likeliest to fail."""
        if self._edges is None or self._edges[0] != (self.points, len(self.facts)):
            self.fuel.burn(3 * len(self.facts))
            self._edges = (self.points, len(self.facts)), on_edges(self.points, [t.conclusion for t in self.facts])
        return self._edges[1]

    def fresh(self, k: int = 0) -> Atom:
        """The k-th variable that nothing here mentions."""
        return variable(f"${self.variables + k}", SCALAR)

    def unit(self, base: object, c: Fraction) -> Fraction:
        """The exponent of the generator that stands for this base to the power c. It divides c."""
        old = self.finest.get(base, c)
        self.finest[base] = Fraction(gcd(old.numerator, c.numerator), lcm(old.denominator, c.denominator))
        unit = self.units.setdefault(base, abs(c))
        return unit if (c / unit).denominator == 1 and abs(c / unit) <= MAX_POWER else abs(c)

    def sign_of(self, atom: Atom) -> Theorem | None:
        """atom > 0 or atom ≥ 0, if that is at hand."""
        if atom.op == "exp":
            return elementary.exp_positive(atom.args[0])
        return self.known.get(f.pd(atom.poly)) or self.known.get(f.psd(atom.poly))

    def positive(self, poly: Poly) -> Theorem | None:
        """poly > 0, if that can be read off."""
        return self.prove(Goal(poly, True, 0))

    def nonnegative(self, poly: Poly) -> Theorem | None:
        return self.prove(Goal(poly, False, 0))

    def signed(self, poly: Poly, *, strict: bool = True) -> Theorem | None:
        """That the term or its negative is positive, or unless `strict` at least not negative."""
        sides = [poly * side for side in (1, -1) if self.points.allow(poly * side)]
        goals = (Goal(side, relation, 0) for relation in dict.fromkeys([True, strict]) for side in sides)
        return next(filter(None, map(self.prove, goals)), None)

    def nonzero(self, poly: Poly) -> Theorem | None:
        """poly ≠ 0, if that is known or follows from its sign."""
        wanted = f.negation(f.zero(poly))
        if found := self.known.get(wanted):
            return found
        sign = self.signed(poly)
        return sign and inference.by_trichotomy(wanted, poly, sign)

    def by_sign(self, term: Poly, goal: Goal, prove: Callable[[Scope], Theorem | None] | None = None) -> Theorem | None:
        """The goal, proved where the term is not negative and where it is."""
        cases = inference.by_trichotomy(f.either(f.psd(term), f.pd(-term)), term)
        return by_cases(cases, goal.proposition, lambda case: (prove or _proving(goal))(self.assuming(case)))


def _proving(goal: Goal) -> Callable[[Scope], Theorem | None]:
    return lambda scope: scope.prove(goal)


def by_cases(cases: Theorem, wanted: Atom, prove: Callable[[Atom], Theorem | None]) -> Theorem | None:
    """A relation, from a disjunction and a proof that assumes each of its alternatives."""
    proofs = [cases]
    for case in cases.conclusion.args:
        if (found := prove(case)) is None:
            return None
        proofs.append(rules.discharge(inference.weakened(found) if wanted.op == "psd" else found, case))
    return rules.tautology(wanted, proofs)


def first(attempts: Iterator[Theorem | None]) -> Theorem | None:
    return next(filter(None, attempts), None)

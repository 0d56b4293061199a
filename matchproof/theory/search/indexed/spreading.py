"""Writes a goal as the sum of a general term.

A term with a sum among its factors is opened. Any other is spread over the positions by weights that add up to 1.
Multiples of known sums, and of the differences between two ways to write one term, are Lagrange multipliers. Samples
choose among all these.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.optimize import linprog

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, product, scalar, size, total
from matchproof.theory.search.algebra.monomials import all_atoms, excess, quotient
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions, signs
from matchproof.theory.search.indexed.normal_form import normal, totals
from matchproof.theory.search.knowledge import index_over, related
from matchproof.theory.sizes import SCALAR, Size

MAX_CHOICES, MAX_WEIGHTS, MAX_FACTS, MAX_COLUMNS = 5, 4, 6, 40
DENOMINATORS = (1, 2, 3, 4, 6, 8)

# The opening to take for each atom, wherever a product has that atom.
Choice = Mapping[Atom, Poly]


def sizes_in_sight(context: Context, poly: Poly) -> list[Size]:
    """The sizes over which it makes sense to open the polynomial: those that it or a known `forall` ranges over."""
    atoms = positions.within(poly)
    found = [a.detail.dims[0] for a in (*poly.atoms, *atoms) if a.op == "sum"]
    found += [a.args[0].shape[0] for a in atoms if a.op == "max_entry"]
    found += [n for a in poly.atoms if a.op == "trace" and positions.holds(a, "sum") for n in positions.ranges(a)]
    found += [x.dims[0] for x in sorted(poly.free) if positions.is_index(x)]
    found += [t.conclusion.detail.dims[0] for t in positions.over_positions(context) if t.conclusion.free & poly.free]
    own = [n for atom in poly.atoms for n in positions.ranges(atom)]
    return sorted((n for n in dict.fromkeys(found) if n != 1), key=lambda n: n not in own)


def facts_with_sums(context: Context, poly: Poly) -> list[Theorem]:
    """The assumed relations that hold a sum and bear on the polynomial, but for the mere sign of an atom."""
    known = [t for t in related(poly, (*context.equations, *context.inequalities)) if t.poly.shape == SCALAR]
    known = [t for t in known if t.hypotheses and ("superseded", t) not in context.done]
    known = [t for t in known if any(map(positions.ranges, t.poly.atoms))]
    # What defines a maximum at a position would only lead back to it.
    known = [
        t for t in known if not (positions.holds(t.poly, "max_entry") and any(map(positions.is_index, t.poly.free)))
    ]
    known = [t for t in known if t.conclusion.op == "zero" or len(t.poly.terms) > 1]
    return sorted(known, key=lambda t: -len(set(t.poly.atoms).intersection(poly.atoms)))


class Spread:
    """The general terms of a scalar polynomial, at a new index `i` that the context `inner` knows."""

    def __init__(self, context: Context, poly: Poly, n: Size) -> None:
        context.fuel.burn(20)
        self.context, self.poly, self.n = context, poly, n
        self.i, self.inner = context.introducing(index_over(n))

    def options(self, scalars: Word) -> list[tuple[Atom, Poly]]:
        return [(atom, term) for atom in dict.fromkeys(scalars) for term in positions.openings(atom, self.i)]

    def is_open(self, atom: Atom) -> bool:
        return self.n in positions.ranges(atom)

    def degree(self, scalars: Word) -> int:
        """How many times a product can be opened."""
        cuts = (sum(word[0].dims[0] == self.n for word in positions.cuts(atom)) for atom in scalars)
        return sum(cuts) + sum(atom.op == "sum" and self.is_open(atom) for atom in scalars)

    @cached_property
    def in_goal(self) -> set[Atom]:
        """The entries that the goal speaks of in any case: those of its sums, maxima and squares."""
        terms = []
        for atom in filter(positions.is_closed, positions.within(self.poly)):
            opened = positions.openings(atom, self.i)
            terms += [t for t in opened if len(opened) == 1 or len(t.atoms) == 1]
            if atom.op == "max_entry" and atom.args[0].shape == self.i.shape:
                terms.append(normal(self.inner, self.i.poly.T @ atom.args[0]))
        return {entry for term in terms for entry in positions.entries(term, self.i)}

    @cached_property
    def in_facts(self) -> set[Atom]:
        known = (t.poly for t in (*self.inner.equations, *self.inner.inequalities) if self.i in t.poly.free)
        return {entry for poly in known for entry in positions.entries(poly, self.i)}

    def opened(self, poly: Poly, weight: Poly, choice: Choice | None = None) -> Poly:
        """A general term of the polynomial, in which each term with no sum is multiplied by the weight."""
        choice = choice or {}
        chosen = {entry for term in choice.values() for entry in positions.entries(term, self.i)}

        def strangeness(option: tuple[Atom, Poly]) -> tuple[bool, int]:
            new = [e for e in positions.entries(option[1], self.i) if e not in self.in_goal and e not in chosen]
            return choice.get(option[0]) != option[1], sum(1 if e in self.in_facts else 3 for e in new)

        parts = []
        for (scalars, _), c in poly.terms.items():
            if options := self.options(scalars):
                atom, term = min(options, key=strangeness)
                parts.append(product(excess(scalars, (atom,))) * term * c)
            else:
                parts.append(product(scalars) * weight * c)
        return total(SCALAR, parts)

    @cached_property
    def choices(self) -> list[Choice]:
        """The default openings, and then each rival to them."""
        rivals = [o for scalars, _ in self.poly.terms if len(options := self.options(scalars)) > 1 for o in options]
        return [{}, *({atom: term} for atom, term in dict.fromkeys(rivals))]

    @cached_property
    def weights(self) -> list[Poly]:
        """General terms whose sum is 1, or at most 1. Those whose entries the goal has come first."""
        found = []
        for theorem in (*totals(self.context).values(), *facts_with_sums(self.context, self.poly)):
            level = Poly(SCALAR, {m: c for m, c in theorem.poly.terms.items() if not self.options(m[0])})
            if (
                len(level.terms) == 1
                and len(theorem.poly.terms) == 2
                and not positions.holds(theorem.poly, "max_entry")
            ):
                weight = self.opened(theorem.poly, scalar(0)) * -f.inverse(level)
                is_signed = theorem.conclusion.op == "zero" and level.constant
                found += (
                    [weight]
                    if is_signed or self.context.prove(f.pd(level), 0) or self.context.prove(f.pd(-level), 0)
                    else []
                )
        for atom in positions.within(self.poly):
            whole = atom.args[0].lone_atom if atom.op in ("inv", "log") else None
            if whole and positions.is_closed(whole) and self.is_open(whole):
                found.append(self.opened(whole.poly, scalar(0)) * f.inverse(whole.poly))
        own = self.in_goal.union(positions.entries(self.opened(self.poly, scalar(0)), self.i))
        found = [w for w in dict.fromkeys(found) if w.terms and signs.seems(self.inner, f.psd(w)) is not False]
        near = [w for w in found if own.issuperset(positions.entries(w, self.i))]
        far = [w for w in found if w not in near and w.free <= self.poly.free | {self.i}]
        return [*near, f.inverse(size(self.n)), *far][:MAX_WEIGHTS]

    def plain_terms(self, poly: Poly | None = None) -> Iterator[Poly]:
        """The general terms with one weight and no multiplier. With weight 0 they leave something over."""
        poly = self.poly if poly is None else poly
        means = [(a + b) * Fraction(1, 2) for a, b in combinations(self.weights[:2], 2) if self.i in b.free]
        weights = [scalar(0), *self.weights, *means]
        choices = list({self.opened(poly, scalar(0), choice): choice for choice in self.choices}.values())
        terms = (self.opened(poly, weight, choice) for choice in choices[:MAX_CHOICES] for weight in weights)
        return (term for term in dict.fromkeys(terms) if term.terms)

    def _columns(self, weight: Poly) -> Iterator[tuple[Poly, bool]]:
        """General terms whose sum is zero, or else (marked True) at most zero."""
        closed, fixed = list[Word](), list[Word]([()])
        for scalars, _ in self.poly.terms:
            default, options = self.opened(product(scalars), weight), self.options(scalars)
            closed += [] if options else [scalars]
            fixed += [excess(scalars, (atom,)) for atom, _ in options]
            yield from ((product(excess(scalars, (atom,))) * term - default, False) for atom, term in options)
            if self.degree(scalars) > 1 and self.poly.terms[scalars, ()] < 0:
                yield product(scalars) * weight - default, False
        for theorem in facts_with_sums(self.context, self.poly)[:MAX_FACTS]:
            if any(map(self.is_open, theorem.poly.atoms)):
                ratios = (
                    quotient(mine, other) for mine, _ in self.poly.terms for other, _ in theorem.poly.terms if other
                )
                is_signed, term = theorem.conclusion.op != "zero", self.opened(theorem.poly, weight)
                for factor in dict.fromkeys([*closed, *fixed, *(ratio for ratio in ratios if ratio)]):
                    if not is_signed or not factor or signs.seems(self.context, f.psd(product(factor))):
                        yield -product(factor) * term, is_signed
        for other in self.weights[1:]:
            yield from ((product(factor) * (other - weight), False) for factor in dict.fromkeys([*closed, *fixed]))

    def fitted_term(self, relation: str) -> Poly | None:
        """A general term with simple multipliers that is zero, or is not negative, at all samples."""
        base = self.opened(self.poly, self.weights[0])
        columns = [(z, is_signed) for z, is_signed in dict.fromkeys(self._columns(self.weights[0])) if z.terms]
        columns = columns[:MAX_COLUMNS]
        self.context.fuel.burn(100 + 10 * len(columns))
        table = self.inner.samples().table([base, *(z for z, _ in columns)]) if columns else None
        if table is None:
            return None
        table /= np.maximum(abs(table).max(axis=1, keepdims=True), 1e-300)
        kept: list[int] = []
        for k, (_, is_signed) in enumerate(columns, 1):
            free = [j for j in kept if not columns[j - 1][1]]
            if np.linalg.matrix_rank(table[:, [*free, k]], tol=1e-8) > len(free) and (is_signed or k not in kept):
                kept.append(k)
        found = _multipliers(table[:, 0], table[:, kept], [columns[k - 1][1] for k in kept], relation == "zero")
        for denominator in DENOMINATORS if found is not None else ():
            rounded = (Fraction(round(x * denominator), denominator) for x in found or ())
            term = total(SCALAR, [base, *(columns[k - 1][0] * c for k, c in zip(kept, rounded, strict=True))])
            if signs.seems(self.inner, f.build("zero" if relation == "zero" else "psd", [term])):
                return term if self.i in term.free else None
        return None


def _multipliers(base: np.ndarray, columns: np.ndarray, signed: list[bool], exactly: bool) -> list[float] | None:
    """The smallest x with base + columns·x ≥ 0, or = 0. Each is the difference of two non-negative unknowns."""
    if not signed:
        return None
    both = np.hstack([columns, -columns])
    rows, limits = (np.vstack([-both, both]), np.hstack([base, -base])) if exactly else (-both, base)
    bounds = [(0, None)] * len(signed) + [(0, 0 if is_signed else None) for is_signed in signed]
    found = linprog(np.ones(both.shape[1]), A_ub=rows, b_ub=limits + 1e-9, bounds=bounds, method="highs-ds")
    return list(found.x[: len(signed)] - found.x[len(signed) :]) if found.status == 0 else None


def spreads(context: Context, poly: Poly) -> Iterator[Spread]:
    """One spread for each size in sight over which a sum in the polynomial, at any depth, can be opened."""
    own = {n for atom in all_atoms(poly) for n in positions.ranges(atom)}
    return (Spread(context, poly, n) for n in sizes_in_sight(context, poly) if n in own)

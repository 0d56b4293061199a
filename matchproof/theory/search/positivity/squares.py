"""Writes a goal as a sum of Hermitian squares, modulo equations, by a semidefinite programme.

A term is m·g·QᵀGQ, or for a scalar goal m·g·tr(QᵀGQH), where G and H are known semidefinite, g is a known scalar
inequality, m a product of non-negative scalars, and Q an unknown combination of halves with scalar coefficients.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, product, total
from matchproof.theory.library import inference
from matchproof.theory.search import signs
from matchproof.theory.search.algebra.monomials import leading, words
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.positivity import forms, semidefinite
from matchproof.theory.search.positivity.grading import Degree, Grading
from matchproof.theory.search.positivity.semidefinite import Entries, Square
from matchproof.theory.sizes import SCALAR

MAX_SCALARS = 7
MAX_MONOMIALS = 1500
MAX_ENTRIES = 2600
MAX_BLOCK = 36
FUNCTIONS = ("root", "det", "exp", "log")


@dataclass(frozen=True)
class Frame:
    """All of a term but Q: m is the product of `odd`, g the `factor`, G the `centre` and H the `other`."""

    odd: Word
    factor: Theorem
    centre: Theorem
    other: Theorem | None

    @cached_property
    def weight(self) -> Poly:
        return product(self.odd) * self.factor.poly


@dataclass(frozen=True)
class Half:
    """A candidate for a part of Q: `q` times the scalars `even`."""

    cost: int
    frame: Frame
    even: Word
    q: Poly
    degree: Degree


Block = tuple[Frame, list[Half]]


class Squares:
    """The candidate terms for one goal: matrices of its size, or traces if it is a scalar."""

    def __init__(self, context: Context, goal: Poly, sources: list[Poly], facts: Sequence[Theorem], reach: int) -> None:
        self.context, self.normal, self.shape = context, context.rewriter().normal, goal.shape
        whole = total(SCALAR, (product(source.free) for source in (goal, *sources)))
        self.centres = forms.centres(context, goal if goal.free else whole)
        # A function that is not in the goal has done its work: what follows from it has been drawn already.
        functions = (a for t in (*facts, *context.equations) for a in t.poly.atoms if a.op in FUNCTIONS)
        spent = set(functions).difference(self.normal(goal).atoms)
        facts = [t for t in facts if spent.isdisjoint(t.poly.atoms)]
        self.facts = [t for t in related(whole, facts) if self.normal(t.poly).constant is None]
        equations = [t.poly for t in related(whole, (rule.equation for rule in context.rewriter().rules))]
        equations = [poly for poly in equations if spent.isdisjoint(poly.atoms)]
        known = [t.poly for _, t in self.centres] + [self.normal(t.poly) for t in self.facts] + equations
        self.scalars = self._scalars([self.normal(goal), *known])
        self.grading = Grading([goal, self.normal(goal), *known, *(t.poly for t in context.inverses.values())])
        columns = None if goal.shape == SCALAR else goal.shape[0]
        sources = [*sources, *(t.poly for t in self.facts)]
        found = forms.halves(context, sources, known, columns, reach)
        self.halves = {q: cost for q, cost in found.items() if len(set(map(self.grading.of_monomial, q.terms))) == 1}
        self._forms: dict[tuple[Theorem, Theorem | None, Poly, Poly], Poly] = {}

    def _scalars(self, polys: list[Poly]) -> list[Atom]:
        found: dict[Atom, None] = {}
        for poly in polys:
            plain = [a for a in poly.atoms if a.shape == SCALAR and a.op != "trace"]
            for atom in (*plain, *forms.products_of_traces(poly)):
                base = atom.args[0].lone_atom if atom.op == "inv" else atom
                found |= {base: None} if base else {}
        atoms = list(found)[:MAX_SCALARS]
        self.context.learn_laws([y for atom in atoms if self._is_positive(atom) for y in f.inverse(atom.poly).atoms], 0)
        return atoms

    def _is_positive(self, atom: Atom) -> bool:
        return bool(signs.strictness(self.context, ((atom,), ()), 1))

    def _monomials(self, top: int) -> dict[Degree, list[tuple[int, Word, Word]]]:
        """Each non-negative m·s² of low degree, as (its degree in scalars, m, s), by its units."""
        found: list[tuple[int, Word, Word, Degree]] = [(0, (), (), 0)]
        for atom in self.scalars:
            signed, unit = signs.of_atom(self.context, atom), self.grading(atom.poly)
            lowest = -min(top, 3) if self._is_positive(atom) and atom.op != "size" else 0
            halved = {
                k: (atom,) * (k // 2) if k >= 0 else (*f.inverse(atom.poly).atoms,) * -(k // 2)
                for k in range(lowest, top + 1)
            }
            found = [
                (n + abs(k), odd + (atom,) * (k % 2), even + half, degree + k * unit)
                for n, odd, even, degree in found
                for k, half in halved.items()
                if n + abs(k) <= top and (signed or k % 2 == 0)
            ]
            found = sorted(found, key=lambda item: item[0])[:MAX_MONOMIALS]
            self.context.fuel.burn(len(found) // 20)
        by_degree: dict[Degree, list[tuple[int, Word, Word]]] = {}
        for n, odd, even, degree in found:
            by_degree.setdefault(degree, []).append((n, tuple(sorted(odd)), even))
        return by_degree

    def candidates(self, wanted: Degree | None, top: int, *, paired: bool) -> list[Half]:
        """The halves whose square has the wanted degree, cheapest first. `paired` allows an H besides the identity."""
        monomials, one, found = self._monomials(top), inference.identity(1), list[Half]()
        sizes = dict.fromkeys(n for q in self.halves for n in q.shape)
        identities = {n: one if n == 1 else inference.identity(n) for n in sizes}
        centres = [
            (cost, t, self.grading(t.poly)) for cost, t in (*((0, t) for t in identities.values()), *self.centres)
        ]
        factors = [(0, one, 0), *((1, t, self.grading(self.normal(t.poly))) for t in self.facts)]
        frames: dict[Frame, Frame] = {}
        for q, reach in self.halves.items():
            unit, before = self.grading(q), len(found)
            others: list[tuple[int, Theorem | None, Degree]] = [(0, None, 0)]
            if self.shape == SCALAR:
                fitting = [(1 + cost, t, d) for cost, t, d in centres if t.poly.shape[0] == q.shape[1] and t.poly.atoms]
                others = [(0, identities[q.shape[1]], 0), *(fitting if paired else ())]
            for a, centre, of_centre in (c for c in centres if c[1].poly.shape[0] == q.shape[0]):
                for b, other, of_other in others if centre.poly.atoms else others[:1]:
                    self.context.fuel.burn(1 + len(factors) // 3)
                    for c, factor, of_factor in factors:
                        degree = 2 * unit + of_centre + of_other + of_factor
                        lacking = monomials if wanted is None else [wanted - degree]
                        for missing in lacking:
                            for n, odd, even in monomials.get(missing, ()):
                                frame = Frame(odd, factor, centre, other)
                                cost = 2 * (reach + a + b + c * (q.shape != SCALAR)) + n
                                found.append(Half(cost, frames.setdefault(frame, frame), even, q, degree + missing))
            self.context.fuel.burn((len(found) - before) // 10)
        return sorted(found, key=lambda half: half.cost)

    def blocks(self, halves: list[Half], limit: int) -> tuple[list[Block], int]:
        """The first halves that fit the limit on entries, less dependent ones; and how many were looked at."""
        blocks: dict[Frame, list[Half]] = {}
        echelon: dict[Frame, list[Poly]] = {}
        entries = 0
        for k, half in enumerate(halves):
            if entries > limit and (half.cost > halves[k - 1].cost or entries > min(2 * limit, MAX_ENTRIES)):
                return [block for block in blocks.items() if block[1]], k
            frame = half.frame
            members, rows = blocks.setdefault(frame, []), echelon.setdefault(frame, [])
            if len(members) >= MAX_BLOCK:
                continue
            self.context.fuel.burn(1)
            image = (half.q if inference.is_strict(frame.centre) else frame.centre.poly @ half.q) * product(half.even)
            image = self.normal(image @ frame.other.poly if frame.other else image)
            for row in rows:
                if c := image.terms.get(pivot := leading(row)):
                    image -= row * (c / row.terms[pivot])
            if image.terms:
                rows.append(image)
                members.append(half)
                entries += len(members)
        return [block for block in blocks.items() if block[1]], len(halves)

    def form(self, frame: Frame, a: Poly, b: Poly) -> Poly:
        """AᵀGB plus its transpose, or that traced. Not reduced: reducing in stages could leave another remainder."""
        key = frame.centre, frame.other, a, b
        if key not in self._forms:
            inner = a.T @ frame.centre.poly @ b
            self.context.fuel.burn(1 + len(inner.terms) // 3)
            self._forms[key] = (inner @ frame.other.poly).trace() * 2 if frame.other else inner + inner.T
        return self._forms[key]

    def entries(self, block: Block) -> Entries:
        """What each entry of a block's matrix adds to the sum, reduced."""
        frame, halves = block
        found: Entries = {}
        for j, b in enumerate(halves):
            for i, a in enumerate(halves[: j + 1]):
                entry = self.form(frame, a.q, b.q) * (frame.weight * product(a.even + b.even))
                self.context.fuel.burn(1 + len(entry.terms) // 4)
                found[i, j] = self.normal(entry * Fraction(1, 2) if i == j else entry).terms
        return found

    def half_of(self, block: Block, square: Square) -> Poly:
        halves = block[1]
        return total(halves[0].q.shape, (halves[i].q * product(halves[i].even) * c for i, c in square.vector.items()))

    def weight(self, frame: Frame) -> Theorem:
        return inference.times(signs.of_monomial(self.context, (frame.odd, ()), 1), frame.factor)

    def term(self, frame: Frame, q: Poly) -> Theorem:
        """That the term is semidefinite, without its weight."""
        theorem = inference.congruent(frame.centre, q)
        if frame.other is None or q.shape[1] == 1:
            return theorem
        if not frame.other.poly.atoms:
            return inference.traced(theorem)
        return inference.trace_of_product(theorem, frame.other)

    def terms(self, blocks: list[Block], squares: list[Square]) -> list[Theorem]:
        found = []
        for square in squares:
            frame = blocks[square.block][0]
            weight = inference.scaled(square.weight, self.weight(frame))
            found.append(inference.times(weight, self.term(frame, self.half_of(blocks[square.block], square))))
        return found

    def strict_terms(self, blocks: list[Block]) -> Iterator[Theorem]:
        """The terms with Q = I that are definite."""
        for frame, halves in blocks:
            is_paired = frame.other and frame.other.poly.atoms
            if inference.is_strict(frame.factor) and inference.is_strict(frame.centre) and not is_paired:
                for half in halves:
                    monomial = (tuple(sorted(frame.odd + half.even * 2)), ())
                    if half.q.constant == 1 and signs.strictness(self.context, monomial, 1):
                        weight = inference.times(signs.of_monomial(self.context, monomial, 1), frame.factor)
                        yield inference.times(weight, self.term(frame, half.q))


def prove(
    context: Context, goal: Poly, unreduced: Poly, facts: Sequence[Theorem], limits: Sequence[int], *, strict: bool
) -> Theorem | None:
    """goal ⪰ 0 or ≻ 0, by one programme for each limit on the unknowns. `unreduced` is the goal as it first stood."""
    target = context.normal(goal)
    if context.normal(goal - goal.T).terms:
        return None
    # A goal about sizes alone follows from the traces of the matrices in the equations.
    known = related(goal, context.assumed) if goal.free else context.equations
    sources = [unreduced, target, *(t.poly for t in known if t.conclusion.op == "zero")]
    pool = Squares(context, goal, sources, facts, 3 if any(map(words, sources)) else 0)
    target = pool.normal(goal)
    top = 2 + max((sum(s in pool.scalars or s.op == "inv" for s in scalars) for scalars, _ in target.terms), default=0)
    halves, seen = pool.candidates(pool.grading(target), top, paired=True), -1
    for limit in limits:
        blocks, count = pool.blocks(halves, limit)
        if count > seen and (terms := _solve(pool, target, blocks, strict)):
            whole = inference.added(terms)
            return inference.plus_zeros(whole, context.rewriter().reduce(goal - whole.poly)[1])
        seen = count
    return None


def _solve(pool: Squares, target: Poly, blocks: list[Block], strict: bool) -> list[Theorem]:
    """Inequalities that add up to the target, with a strict one among them if that is asked for; or none."""
    if not strict and not target.terms:
        return [inference.zero_is_psd(target.shape)]
    positive = list(pool.strict_terms(blocks)) if strict else []
    rows = [pool.normal(theorem.poly).terms for theorem in positive] if strict else None
    found = semidefinite.solve(target.terms, [pool.entries(block) for block in blocks], pool.context.fuel, rows) or []
    chosen = [inference.scaled(s.weight, positive[s.block - len(blocks)]) for s in found if s.block >= len(blocks)]
    return [*chosen, *pool.terms(blocks, [square for square in found if square.block < len(blocks)])]

"""A calculus of norms: a goal is weakened by upper bounds on its norms and traces, until the rest is about numbers."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations, count, permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, scalar
from matchproof.theory.library import eigenvalues, inference, nuclear_norms, operator_norms, singular_values
from matchproof.theory.library.inference import added, times
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search import signs
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import by_power, is_rank_one
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.spectra import abstraction, decomposition, entries, laws, reading
from matchproof.theory.search.spectra.estimates import Estimate, Estimates
from matchproof.theory.search.spectra.reading import Normed
from matchproof.theory.sizes import SCALAR

MAX_GOALS, MAX_TRIED, MAX_DEPTH = 10, 60, 4


@dataclass(frozen=True)
class Reduction:
    """A polynomial that is no larger than the goal's, the norms that it brings in, and the proof of the gap."""

    poly: Poly
    unseen: tuple[Normed, ...]
    gaps: tuple[Theorem, ...]


def _trace_part(poly: Poly) -> Poly:
    """The terms with a trace of a word, other than a nuclear norm."""

    def is_inner_product(atom: Atom) -> bool:
        return atom.op == "trace" and [letter.op for letter in atom.args] != ["sqrtm"]

    return Poly(SCALAR, {m: c for m, c in poly.terms.items() if any(map(is_inner_product, m[0]))})


class Calculus:
    """The bounds for one goal. They are assumed while the search goes on, and `kept` proves those that it used."""

    def __init__(self, context: Context, goal: Poly) -> None:
        self.context, self.goal = context.branch(), goal
        self._promised: dict[Atom, Callable[[], Theorem]] = {}
        self._bounds: dict[tuple[Poly, bool], list[Estimate]] = {}
        self.squares = self._as_norms(goal)
        self.start = goal - self.squares.poly
        assumed = [t for t in related(goal, context.assumed) if t.poly.shape == SCALAR]
        self._assumed = [inference.plus_zeros(t, [inference.multiple(self._as_norms(t.poly), -1)]) for t in assumed]
        polys = (self.start, *(theorem.poly for theorem in self._assumed))
        self._numbers = list(dict.fromkeys(atom for poly in polys for atom in reading.numbers(poly)))
        self.seen = {atom: found for atom in self._numbers if (found := reading.normed(self.context, atom))}
        self._comparisons = list[Theorem]()
        for q, theorems in entries.other_norms(self.context, self._numbers):
            self.seen[Norm.FROBENIUS.of(q).atoms[0]] = Normed(Norm.FROBENIUS, q)
            self._comparisons += theorems
        self.context.learn_laws(self.seen, 1)
        self._estimates = Estimates(self.context, list(self.seen.values()), self.start)

    def _as_norms(self, poly: Poly) -> Theorem:
        """poly − other = 0, where the other has each norm just as the lemmas write it."""
        steps = [self._as_squares(poly)]
        poly -= steps[0].poly
        for atom in reading.numbers(poly):
            found = reading.normed(self.context, atom)
            if found and (value := found.norm.of(found.term)) != atom.poly and (same := summation.simplified(value)):
                self.context.remember(found.norm.sign(found.term))
                if step := abstraction.substitution(poly, atom, inference.scaled_equation(same, -1)):
                    steps.append(step)
                    poly -= step.poly
        return inference.chained(steps)

    def _as_squares(self, poly: Poly) -> Theorem:
        """poly − other = 0, where the other has each square of a Frobenius norm as the square of one atom."""
        halves = [q for atom in poly.atoms if (q := reading.trace_factor(atom))]
        zeros = []
        for q in sorted(dict.fromkeys([*self.context.stated_terms, *halves]), key=lambda q: -len(q.terms)):
            square = (q.T @ q).trace() if q.free <= poly.free else scalar(0)
            if c := decomposition.multiple_in(poly, square):
                zeros.append(inference.multiple(operator_norms.frobenius_root(q)[1], -c))
                poly += (Norm.FROBENIUS.of(q) ** 2 - square) * c
        return inference.sum_of_zeros(zeros, poly)

    def _promise(self, estimate: Estimate, smaller: Poly) -> Theorem:
        self._promised.setdefault(p := f.psd(estimate.value - smaller), estimate.prove)
        return rules.assume(p)

    def kept(self, theorem: Theorem) -> Theorem:
        """The theorem without the bounds that it assumed."""
        for p, prove in self._promised.items():
            if p in theorem.hypotheses:
                theorem = inference.by_logic(
                    theorem.conclusion, [rules.discharge(theorem, p), inference.weakened(prove())]
                )
        return theorem

    def _upper(self, poly: Poly, *, widely: bool) -> list[Estimate]:
        """The bounds on a norm, on a largest eigenvalue, or on a sum of traces."""
        if (poly, widely) not in self._bounds:
            atom, found = poly.lone_atom, list[Estimate]()
            if atom and (norm := reading.normed(self.context, atom)):
                found = self._estimates.of(norm.term, norm.norm, widely=widely)
            elif atom and atom.op in ("max_entry", "sum"):
                found = list(self._by_comparison(atom))
            elif atom and atom.op == "lambda_max":
                found = list(self._of_eigenvalue(atom.args[0]))
            elif _trace_part(poly) == poly:
                found = self._estimates.of(poly, widely=widely)
            self._bounds[poly, widely] = found
        return self._bounds[poly, widely]

    def _by_comparison(self, atom: Atom) -> Iterator[Estimate]:
        """The bound on a 1-norm or a maximum norm by a length."""
        for theorem in map(reading.simplified, self._comparisons):
            value = theorem.poly + atom.poly
            if atom not in value.atoms and any(x.op == "root" for x in value.atoms):
                yield Estimate(self._as_written(value), (), partial(self._written, theorem))

    def _as_written(self, poly: Poly) -> Poly:
        return poly - self._as_norms(poly).poly

    def _written(self, theorem: Theorem) -> Theorem:
        return inference.transferred(theorem, self._as_norms(theorem.poly), -1)

    def _of_eigenvalue(self, m: Poly) -> Iterator[Estimate]:
        def unseen(term: Poly) -> tuple[Normed, ...]:
            return () if Norm.OPERATOR.of(term).atoms[0] in self.seen else (Normed(Norm.OPERATOR, term),)

        if x := reading.gram_factor(self.context, m):
            square = operator_norms.operator_root(x)[1]
            yield Estimate(Norm.OPERATOR.of(x) ** 2, unseen(x), lambda: inference.as_inequality(square))
        elif m == m.T:
            above = operator_norms.opnorm_above_symmetric
            yield Estimate(Norm.OPERATOR.of(m), unseen(m), lambda: eigenvalues.below(m, above([m], [])))

    def facts(self) -> list[Theorem]:
        """The assumptions, and the bounds that speak only of the norms in sight."""
        found = [*self._assumed, *self._comparisons]
        for atom, each in self.seen.items() if len(self.seen) > 1 else ():
            found += [self._promise(bound, atom.poly) for bound in self._upper(atom.poly, widely=False)]
            (scalars, word), *others = each.term.terms or [((), ())]
            if is_rank_one(word) and not others and not scalars:
                cut = next(k for k, letter in enumerate(word) if k and letter.dims[0] == 1)
                found.append(operator_norms.norm_of_outer([chain(word[:cut], 1), chain(word[cut:], 1).T], []))
        if any(atom.op == "sum" for atom in self._numbers):
            squares = (x.term for x in self.seen.values() if x.norm is Norm.NUCLEAR and x.term.shape == x.term.T.shape)
            found += [nuclear_norms.diagonal_below_nuclear([a], []) for a in squares]
        found += [*self._of_least_singular_values(), *self._of_inner_products()]
        for theorem in self._assumed:
            if (traces := _trace_part(theorem.poly)).terms and theorem.conclusion.op != "zero":
                found += [added([theorem, self._promise(b, traces)]) for b in self._upper(traces, widely=False)]
        return found

    def _of_inner_products(self) -> Iterator[Theorem]:
        """The bounds on ±tr(AᵀB) by a norm of A and the dual norm of B, where the traces that this has are in sight."""
        rewriter = self._estimates.rewriter
        for x, y in combinations(sorted(self.seen.values(), key=lambda each: each.norm), 2):
            if x.norm + y.norm != Norm.NUCLEAR or x.term.shape != y.term.shape:
                continue
            self.context.fuel.burn(10)
            inner = (x.term.T @ y.term).trace()
            is_plain = self._has_known_traces(inner)
            if is_plain or self._has_known_traces(rewriter.normal(inner)):
                lemma = operator_norms.inner_product_bound if x.norm else nuclear_norms.trace_duality
                self.context.fuel.burn(80)
                for found in (lemma([x.term * side, y.term], []) for side in (1, -1)):
                    found = found if is_plain else rewriter.reduced(found)
                    yield inference.plus_zeros(found, [inference.multiple(self._as_squares(found.poly), -1)])

    def _has_known_traces(self, poly: Poly) -> bool:
        """Whether the scalar has traces besides the squares of norms, and all of them are in sight."""
        traces = [atom for atom in _trace_part(poly - self._as_squares(poly).poly).atoms if atom.op == "trace"]
        return bool(traces) and set(traces) <= set(self._numbers)

    def _of_least_singular_values(self) -> Iterator[Theorem]:
        roots = [-atom.args[0] for atom in self._numbers if atom.op == "root"]
        least = [x.atoms[0].args[0] for x in roots if x.lone_atom and x.lone_atom.op == "lambda_max"]
        for a, b in permutations([x for m in least if (x := reading.gram_factor(self.context, -m))], 2):
            if a.shape == b.shape:
                yield singular_values.weyl_for_singular_values([a, b], [])

    def _weakenings(self, poly: Poly) -> Iterator[tuple[Estimate, Theorem]]:
        """Each bound that applies to the polynomial, with the theorem that it is no less than what that leaves."""
        whole = _trace_part(poly)
        unsigned = {m: c for m, c in whole.terms.items() if c < 0 or signs.strictness(self.context, m, 1) is None}
        for traces in (part for part in dict.fromkeys([Poly(SCALAR, unsigned), whole]) if part.terms):
            yield from ((bound, self._promise(bound, -traces)) for bound in self._upper(-traces, widely=True))
        for atom in reversed(poly.atoms):
            if atom.op in ("lambda_max", "max_entry", "sum") or reading.normed(self.context, atom):
                parts = by_power(poly, atom).items()
                slopes = {k: sign for k, c in parts if k and (sign := reading.nonnegative(self.context, -c))}
                own = self.context.inequality(atom.poly)
                if 2 in slopes and (norm := reading.normed(self.context, atom)) and norm.norm is Norm.FROBENIUS:
                    # The square of a Frobenius norm is an inner product too.
                    square = operator_norms.frobenius_root(norm.term)[1]
                    for bound in self._upper(atom.args[0], widely=False):
                        gap = inference.plus_zeros(self._promise(bound, atom.args[0]), [inference.multiple(square, -1)])
                        yield bound, times(slopes[2], gap)
                for bound in self._upper(atom.poly, widely=True) if slopes and (own or max(slopes) == 1) else ():
                    gap = self._promise(bound, atom.poly)
                    yield bound, added([times(sign, of_powers(gap, own, k)) for k, sign in slopes.items()])

    def reductions(self) -> Iterator[Reduction]:
        """Weaker goals that no sample refutes, those with the fewest new norms first."""
        tick = count()
        queue, met, given = [(0.0, next(tick), Reduction(self.start, (), ()))], {self.start}, 0
        for _ in range(MAX_TRIED):
            if not queue or given == MAX_GOALS:
                return
            last = heapq.heappop(queue)[2]
            self.context.fuel.burn(25 + int(200 * _length(last.poly)))
            if last.gaps and self.context.fails_on_samples(f.psd(last.poly)):
                continue
            self.context.stated_terms += [x.term for x in last.unseen if x.term not in self.context.stated_terms]
            if last.gaps:
                given += 1
                yield last
            for norm in last.unseen:
                self.context.remember(norm.norm.sign(norm.term))
                self.context.remember(inference.traced(inference.gram(norm.term)))
            for bound, gap in self._weakenings(last.poly) if len(last.gaps) < MAX_DEPTH else ():
                self.context.fuel.burn(8)
                if (poly := last.poly - gap.poly) not in met:
                    met.add(poly)
                    unseen = [
                        x
                        for x in dict.fromkeys((*last.unseen, *bound.unseen))
                        if x.norm.of(x.term).atoms[0] in reading.numbers(poly)
                    ]
                    child = Reduction(poly, tuple(unseen), (*last.gaps, gap))
                    heapq.heappush(queue, (_length(poly) + len(unseen) + len(child.gaps), next(tick), child))

    def context_for(self, reduction: Reduction) -> Context:
        """A context that knows the laws of the new norms."""
        inner = self.context.branch()
        inner.learn_laws(reduction.poly.atoms, 0)
        laws.learn_bounds(inner)
        return inner

    def concluded(self, found: Theorem | None, gaps: tuple[Theorem, ...] = ()) -> Theorem | None:
        """The goal, from the same relation for a reduction."""
        return found and self.kept(inference.plus_zeros(added([found, *gaps]), [inference.multiple(self.squares)]))


def _length(poly: Poly) -> float:
    """A small price for each term, and for each term under a norm."""
    return (len(poly.terms) + sum(len(atom.args[0].terms) for atom in poly.atoms if atom.op == "root") / 4) / 10


def of_powers(gap: Theorem, sign: Theorem | None, k: int) -> Theorem:
    """uᵏ − tᵏ ≥ 0, from u − t ≥ 0 and t ≥ 0."""
    if k == 1 or sign is None:
        return gap
    # uᵏ − tᵏ = u(uᵏ⁻¹ − tᵏ⁻¹) + tᵏ⁻¹(u − t)
    return added([times(added([gap, sign]), of_powers(gap, sign, k - 1)), reduce(times, [*[sign] * (k - 1), gap])])

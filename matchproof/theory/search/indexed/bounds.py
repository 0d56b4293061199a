"""Steps that add up products of known bounds on the entries."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, product, scalar, total
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.search.algebra.monomials import by_power, excess, quotient
from matchproof.theory.search.indexed import leaves, positions, signs
from matchproof.theory.search.indexed.normal_form import normalised, totals
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.indexed.spreading import Spread, spreads
from matchproof.theory.sizes import SCALAR

MAX_PRODUCTS = 12


def moving_part(poly: Poly, i: Atom) -> Poly:
    return Poly(SCALAR, {m: c for m, c in poly.terms.items() if any(i in s.free for s in m[0])})


def linear_bounds(spread: Spread) -> list[Theorem]:
    """The known inequalities between a fixed term and entries at the index. One on |x| stands also for x and −x."""
    found = []
    for theorem in (t for t in spread.inner.inequalities if t.poly.shape == SCALAR and len(t.poly.terms) > 1):
        moving = moving_part(theorem.poly, spread.i)
        is_linear = all(len(s) == 1 and (s[0].op == "trace" or positions.is_magnitude(s[0])) for s, _ in moving.terms)
        if not (moving.terms and is_linear) or any(map(spread.is_open, theorem.poly.atoms)) or moving == theorem.poly:
            continue
        found.append(theorem)
        for (scalars, _), c in moving.terms.items():
            if c < 0 and positions.is_magnitude(scalars[0]):
                sides = (inference.scaled(-c, magnitudes.at_most_magnitude(x)) for x in scalars[0].args)
                found += [inference.added([theorem, side]) for side in sides]
    return list({theorem.poly: theorem for theorem in found}.values())


def bands(bounds: list[Theorem], i: Atom) -> list[tuple[Theorem, Theorem]]:
    """The pairs R + g ≥ 0 and R − g ≥ 0 among these bounds, with g linear in the entries at i."""
    pairs = ((a, b, moving_part(a.poly, i)) for a, b in combinations(bounds, 2))
    return [(a, b) for a, b, g in pairs if a.poly - g == b.poly + g and not positions.holds(g, "max")]


def _hoelder(spread: Spread, scalars: Word, bounds: list[Theorem]) -> Iterator[Theorem]:
    """w·(R|x| ± gx) ≥ 0, if the product is w·|x|."""
    for atom in filter(positions.is_magnitude, scalars):
        if weight := signs.of_product(spread.inner, product(excess(scalars, (atom,)))):
            parts = [magnitudes.at_most_magnitude(x) for x in atom.args]
            for band in (band[::side] for band in bands(bounds, spread.i) for side in (1, -1)):
                yield inference.times(weight, inference.added(list(map(inference.times, parts, band))))


def _products(spread: Spread, scalars: Word, bounds: list[Theorem]) -> Iterator[Theorem]:
    """Products of one or two bounds and a non-negative factor, of which this product is a term."""
    pairs = [(t, s[0]) for t in bounds for s, _ in moving_part(t.poly, spread.i).terms if s[0] in scalars]
    for chosen in (*((pair,) for pair in pairs), *combinations_with_replacement(pairs, 2)):
        rest = quotient(scalars, tuple(atom for _, atom in chosen))
        is_square = len(chosen) == 2 and chosen[0] == chosen[1]
        if rest is not None and not is_square and (whole := signs.of_product(spread.inner, product(rest))):
            for theorem, _ in chosen:
                whole = inference.times(theorem, whole)
            yield whole


def by_products_of_bounds(problem: Problem) -> Theorem | None:
    """Learns the sums of such products for each sum near the goal, as Σ p(x − a)(b − x) ≥ 0, for the scalar search."""
    return _by_products(problem, [atom for atom in leaves.unknowns_near(problem) if positions.ranges(atom)])


def by_bounded_entries(problem: Problem) -> Theorem | None:
    """The same for the sums at a position of the goal, such as an entry of Px."""
    indices = set(filter(positions.is_index, problem.poly.free))
    near = leaves.unknowns_near(problem) if indices else []
    return _by_products(problem, [atom for atom in near if positions.ranges(atom) and atom.free & indices])


def _by_products(problem: Problem, near: list[Atom]) -> Theorem | None:
    context, inner = problem.context, problem.context.branch()
    for spread in spreads(context, total(SCALAR, (atom.poly for atom in near))):
        bounds = linear_bounds(spread)
        terms = [spread.opened(atom.poly, scalar(0)) for atom in near if bounds and spread.is_open(atom)]
        products = [next(iter(term.terms))[0] for term in terms]
        found = {
            t.poly: t for method in (_hoelder, _products) for each in products for t in method(spread, each, bounds)
        }
        for theorem in list(found.values())[:MAX_PRODUCTS]:
            inner.learn(normalised(context, rules.sum_terms(theorem, spread.i)))
    return leaves.if_enough(replace(problem, context=inner)) if len(inner.known) > len(context.known) else None


def by_averaged_bounds(problem: Problem) -> Theorem | None:
    """Learns the mean of each assumed bound on the terms under known weights, where the goal has no sum."""
    context, inner = problem.context, problem.context.branch()
    if positions.has_positions(problem.poly) or any(map(positions.ranges, problem.poly.atoms)):
        return None
    for whole in totals(context):
        spread = Spread(context, problem.poly, whole.detail.dims[0])
        if weight := signs.of_product(spread.inner, positions.openings(whole, spread.i)[0]):
            near = (t for t in spread.inner.inequalities if t.poly.shape == SCALAR and t.poly.free & problem.poly.free)
            for theorem in [t for t in near if spread.i in t.poly.free][:MAX_PRODUCTS]:
                inner.learn(normalised(context, rules.sum_terms(inference.times(weight, theorem), spread.i)))
    return leaves.if_enough(replace(problem, context=inner)) if len(inner.known) > len(context.known) else None


def by_jensen_inside(problem: Problem) -> Theorem | None:
    """Bounds Σᵢ (Σⱼ wᵢⱼxⱼ)² by Σᵢ Σⱼ wᵢⱼ · Σⱼ wᵢⱼxⱼ²."""
    for outer in spreads(problem.context, problem.poly):
        term = outer.opened(problem.poly, scalar(0))
        for atom in (atom for atom in term.atoms if outer.i in atom.free and positions.cuts(atom)):
            square = by_power(term, atom).get(2)
            if not (square and (factor := signs.of_product(outer.inner, -square))):
                continue
            inner = Spread(outer.inner, atom.poly, positions.ranges(atom)[0])
            b, j = inner.opened(atom.poly, scalar(0)), inner.i
            ((scalars, _),) = b.terms
            weights = [s for s in scalars if outer.i in s.free]
            if w := signs.of_product(inner.inner, product(weights)):
                c = inference.times(w, inference.gram(product(excess(scalars, tuple(weights)))))
                schwarz = termwise.cauchy_schwarz(j, w, c, b, inference.zero_is_psd(SCALAR))
                bound = rules.sum_terms(inference.times(factor, normalised(outer.inner, schwarz)), outer.i)
                if problem.may_follow_from(bound.poly) and (found := problem.after(bound)):
                    return found
    return None


def by_triangle_inside(problem: Problem) -> Theorem | None:
    """Bounds Σᵢ |Σⱼ bᵢⱼ| by Σᵢ Σⱼ |bᵢⱼ|."""
    for whole in (atom for atom in problem.poly.atoms if atom.op == "sum" and positions.holds(atom, "max")):
        outer, parts = Spread(problem.context, whole.poly, whole.detail.dims[0]), by_power(problem.poly, whole)
        ((scalars, _),) = positions.openings(whole, outer.i)[0].terms
        atom = next(
            (s for s in scalars if positions.is_magnitude(s) and any(map(positions.ranges, s.args[0].atoms))), None
        )
        factor = (
            atom and max(parts) == 1 and signs.of_product(outer.inner, -parts[1] * product(excess(scalars, (atom,))))
        )
        if not (atom and factor):
            continue
        x = atom.args[0]
        inner = Spread(outer.inner, x, next(n for a in x.atoms for n in positions.ranges(a)))
        term = inner.opened(x, inner.weights[0])
        if (gap := problem.solve(f.summed(inner.i, term) - x, "zero", outer.inner)) is None:
            continue
        sides = [rules.sum_terms(magnitudes.at_most_magnitude(term * side), inner.i) for side in (1, -1)]
        above, below = (inference.transferred(each, gap, side) for each, side in zip(sides, (1, -1), strict=True))
        bound = rules.sum_terms(inference.times(factor, magnitudes.magnitude_at_most(x, above, below)), outer.i)
        if problem.may_follow_from(bound.poly) and (found := problem.after(bound)):
            return found
    return None

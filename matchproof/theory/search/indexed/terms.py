"""Steps that prove a relation between sums from their general term."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, eye, product, scalar, size, total
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, excess, quotient
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions, signs
from matchproof.theory.search.indexed.leaves import if_enough
from matchproof.theory.search.indexed.normal_form import NormalForm, normal, normalised, totals
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.indexed.spreading import Spread, facts_with_sums, sizes_in_sight
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.tactic import first_of
from matchproof.theory.sizes import SCALAR

# How many general terms are tried of those that hold at the samples, and of those on which they cannot tell.
MAX_LIKELY, MAX_DOUBTFUL = 2, 2


def _weak(problem: Problem) -> str:
    return "zero" if problem.relation == "zero" else "psd"


def _promising(problem: Problem, spread: Spread, terms: Iterable[Poly]) -> Iterator[Poly]:
    """The general terms that seem to hold, and whose sums leave something over that seems to hold too."""
    likely, doubtful = 0, []
    for term in terms:
        own = signs.seems(spread.inner, f.build(_weak(problem), [term]))
        rest = own is not False and signs.seems(
            problem.context, f.build(_weak(problem), [problem.poly - f.summed(spread.i, term)])
        )
        if own and rest and (likely := likely + 1) <= MAX_LIKELY:
            yield term
        elif rest is not False and not (own and rest):
            doubtful.append((rest is None, term))
    yield from [term for _, term in sorted(doubtful, key=lambda pair: pair[0])][:MAX_DOUBTFUL]


def _from_term(problem: Problem, spread: Spread, term: Poly) -> Theorem | None:
    i, is_strict = spread.i, problem.relation == "pd"
    if is_strict and (positive := _strictly(problem, spread, term)):
        return problem.after(positive)
    general = problem.solve(term, _weak(problem), spread.inner)
    # What is known at the index may say more of the rest, as that a bound on magnitudes is not negative.
    return general and replace(problem, context=spread.inner).after(rules.sum_terms(general, i))


def _hedged(problem: Problem, spread: Spread, term: Poly) -> Theorem | None:
    """`_from_term`, on a share of the fuel where the term still holds a sum, and so may hold only at the samples."""
    fuel, is_safe = problem.context.fuel, not any(map(positions.ranges, term.atoms))
    return fuel.try_with(fuel.left if is_safe else fuel.left * 3 // 5, _from_term, problem, spread, term)


def _strictly(problem: Problem, spread: Spread, term: Poly) -> Theorem | None:
    """That the sum is positive, since each term is, or one in sight, or each at which some weight is."""
    i, inner, context = spread.i, spread.inner, problem.context
    if (weak := problem.solve(term, "psd", inner)) is None:
        return None
    inner.learn(weak)
    below = termwise.below_sum(i, weak)
    for k in [x for x in context.variables if positions.is_index(x) and x.shape == i.shape]:
        if one := problem.solve(f.substitute(term, {i: k.poly}), "pd"):
            return inference.added([one, termwise.at(rules.generalise(below, i), k.poly)])
    vectors = [p.args[0] for t in context.denials if (p := t.conclusion.args[0]).op == "zero"]
    squares = {(i.poly.T @ v) ** 2: i.poly.T @ v for v in vectors if v.shape == i.shape and v.free & problem.poly.free}
    for weight in [*squares, *spread.weights]:
        whole = f.summed(i, weight)
        step = NormalForm(context).of(whole)
        value = whole - step.poly if step else whole
        if (some := signs.positive(context, value) or _nonzero_square(context, value, vectors)) is None:
            continue
        where = signs.where_positive(inner, weight) if i in weight.free else inner
        if weight in squares:
            _learn_nonzero(where, squares[weight])
        if one := problem.solve(term, "pd", where):
            some = inference.transferred(some, step, 1) if step else some
            return termwise.from_positive_term(i, weight, some, inference.added([one, below]))
    return None


def _learn_nonzero(context: Context, x: Poly) -> None:
    """Learns x ≠ 0 and |x| > 0, in a context that assumes x² > 0."""
    square = rules.assume(f.pd(x * x))
    vanishes = rules.discharge(inference.scaled_equation(rules.assume(f.zero(x)), x), f.zero(x))
    context.learn(inference.by_trichotomy(f.negation(f.zero(x)), x * x, vanishes, square))
    powers = inference.transferred(square, magnitudes.magnitude_square(x), 1)
    context.learn(inference.from_powers(magnitudes.magnitude_sign(x), scalar(0), 2, powers))


def _nonzero_square(context: Context, value: Poly, vectors: list[Poly]) -> Theorem | None:
    v = next((v for v in vectors if v.shape[1] == 1 and v.T @ v == value), None)
    return context.by_lemma("positive-form", eye(v.shape[0]), v, effort=0) if v else None


def _spreads(problem: Problem) -> Iterator[Spread]:
    """The spreads over the sizes at which a term opens."""
    context, poly = problem.context, problem.poly
    own = [n for n in sizes_in_sight(context, poly) if any(n in positions.ranges(atom) for atom in poly.atoms)]
    return (Spread(context, poly, n) for n in own)


def term_by_term(problem: Problem) -> Theorem | None:
    """Proves a general term in which one weight spreads what is no sum."""
    for spread in _spreads(problem):
        terms = _promising(problem, spread, [*_transported(spread), *spread.plain_terms()])
        if found := first_of(_hedged(problem, spread, term) for term in terms):
            return found
    return None


def _transported(spread: Spread) -> Iterator[Poly]:
    """General terms in which a sum Σⱼ hⱼ is Σᵢ Σⱼ hⱼKⱼᵢ, for a kernel K with rows that add up to 1."""
    poly, i = spread.poly, spread.i
    sums = [atom for atom in poly.atoms if atom.op == "sum"]
    matrices = {x for x in poly.free if 1 not in x.dims}
    for m in dict.fromkeys(atom.detail.dims[0] for atom in sums if matrices and matrices.isdisjoint(atom.free)):
        j, inner = spread.inner.introducing(index_over(m))
        for whole, equation in totals(inner).items():
            is_kernel = j in whole.free and i not in whole.free and not matrices.isdisjoint(whole.free)
            if not (is_kernel and spread.is_open(whole) and equation.poly == whole.poly - scalar(1)):
                continue
            parts = []
            for (scalars, _), c in poly.terms.items():
                moved = next((s for s in scalars if s in sums and matrices.isdisjoint(s.free)), None)
                if moved and (opened := positions.openings(moved, j)):
                    inside = f.summed(j, opened[0] * positions.openings(whole, i)[0])
                    parts.append(product(excess(scalars, (moved,))) * inside * c)
                else:
                    parts.append(spread.opened(product(scalars) * c, scalar(0)))
            yield total(SCALAR, parts)


def at_any_position(problem: Problem) -> Theorem | None:
    """Proves a goal with no index from what is known at some position, or at one where a vector is not zero."""
    context, poly = problem.context, problem.poly
    if any(map(positions.is_index, poly.free)) or not (sizes := sizes_in_sight(context, poly)):
        return None
    if problem.relation == "pd" and context.denials:
        spread = Spread(context, poly, sizes[0])
        return _from_term(problem, spread, poly * f.inverse(size(sizes[0])))
    inner = context.introducing(index_over(sizes[0]))[1]
    # A bound on the entries of a matrix needs a column as well.
    for universal in positions.over_positions(inner)[len(positions.over_positions(context)) :][:1]:
        inner = inner.introducing(index_over(universal.conclusion.detail.dims[0]))[1]
    return if_enough(replace(problem, context=inner))


def with_multipliers(problem: Problem) -> Theorem | None:
    """Proves a general term whose Lagrange multipliers fit the samples."""
    for spread in _spreads(problem):
        term = spread.fitted_term(problem.relation)
        if term and term not in spread.plain_terms() and (found := _hedged(problem, spread, term)):
            return found
    return None


def by_pairs(problem: Problem) -> Theorem | None:
    """Writes the goal as a double sum, and proves its general term plus that with the two indices swapped."""
    for first in _spreads(problem):
        if all(first.degree(s) < 2 for s, _ in problem.poly.terms) and not _has_double_sum(problem.poly):
            continue
        for weight in first.weights[:2]:
            second = Spread(first.inner, once := normal(first.inner, first.opened(problem.poly, weight)), first.n)
            i, j = first.i, second.i
            term = second.opened(once, f.substitute(weight, {i: j.poly}))
            term += f.substitute(term, {i: j.poly, j: i.poly})
            is_likely = signs.seems(second.inner, f.build(_weak(problem), [term])) is not False
            if is_likely and (general := problem.solve(term, _weak(problem), second.inner)):
                twice = rules.sum_terms(rules.sum_terms(general, j), i)
                half = f.inverse(scalar(2))
                is_zero = problem.relation == "zero"
                return problem.after(
                    inference.scaled_equation(twice, half) if is_zero else inference.times(rules.number(half), twice)
                )
    return None


def _has_double_sum(poly: Poly) -> bool:
    return any(a.op == "sum" and any(map(positions.ranges, a.args[0].atoms)) for a in poly.atoms)


def by_known_equation(problem: Problem) -> Theorem | None:
    """Replaces an entry by the sum that an equation gives for it, as in a fixed point."""
    for theorem in (t for t in facts_with_sums(problem.context, problem.poly) if t.conclusion.op == "zero"):
        if ("unfolded", theorem) in problem.context.done:
            continue
        for (own, _), c in theorem.poly.terms.items():
            if not any(positions.is_index(x) for s in own for x in s.free) or any(map(positions.ranges, own)):
                continue
            for (scalars, _), k in sorted(problem.poly.terms.items(), key=lambda item: len(item[0][0])):
                if (rest := quotient(scalars, own)) is not None:
                    inner = problem.context.branch()
                    inner.done.add(("unfolded", theorem))
                    return replace(problem, context=inner).after(
                        inference.scaled_equation(theorem, product(rest) * (k / c))
                    )
    return None


def by_one_term(problem: Problem) -> Theorem | None:
    """Learns that the non-negative sums in the goal and in the assumptions are at least each term, and tries again."""
    context, poly = problem.context, problem.poly
    indices = [x for x in sorted(poly.free) if positions.is_index(x)]
    fixed = Poly(SCALAR, {m: c for m, c in poly.terms.items() if all(s.free.isdisjoint(indices) for s in m[0])})
    assumed = [t for t in context.assumed if t.poly.shape == SCALAR and t.poly.free & poly.free]
    sources = [(fixed, False)]
    for theorem in (t for t in assumed if t.poly.free.isdisjoint(indices)):
        own = normal(context, theorem.poly)
        sources += [(-own, True), *[(own, True)] * (theorem.conclusion.op == "zero")]
    sources += [(a.args[0], False) for p in [poly, *(s for s, _ in sources)] for a in all_atoms(p) if a.op == "root"]
    inner, before = context.assuming(), len(context.known)
    for (source, is_assumed), n in (
        (s, n) for s in dict.fromkeys(sources) for n in dict.fromkeys(x.dims[0] for x in indices)
    ):
        if any(n in positions.ranges(atom) for atom in source.atoms) and ("below", source) not in context.done:
            inner.done.add(("below", source))
            for theorem in _below(replace(problem, context=context), Spread(context, source, n), is_assumed):
                inner.learn(theorem)
    return problem.solve(poly, context=inner) if len(inner.known) > before else None


def _below(problem: Problem, spread: Spread, with_multipliers: bool) -> list[Theorem]:
    """That the sum of some general term of the spread is at least each, if one is non-negative."""
    terms = list(spread.plain_terms())
    tight = [t for t in terms if signs.seems(problem.context, f.zero(spread.poly - f.summed(spread.i, t)))]
    term = next((t for t in (*tight, *terms[:1]) if signs.seems(spread.inner, f.psd(t))), None)
    term = term or (spread.fitted_term("psd") if with_multipliers else None)
    if term is None or (sign := problem.solve(term, "psd", spread.inner)) is None:
        return []
    below = termwise.below_sum(spread.i, sign)
    return [rules.generalise(each, spread.i) for each in (sign, normalised(spread.inner, below))]


def merging_equal_atoms(problem: Problem) -> Theorem | None:
    """Proves two sums equal, or the arguments of two calls, where the samples suggest it, and keeps one of them."""
    context = problem.context
    atoms = [a for a in positions.within(problem.poly) if a.shape == SCALAR and positions.is_closed(a)]
    atoms = [
        a for a in atoms if a.op in ("sum", "max_entry", "log", "inv", "exp", "root") and positions.holds(a, "sum")
    ]
    for a, b in combinations(atoms[:12], 2):
        is_whole = a.op == "sum"
        x, y = (a.poly, b.poly) if is_whole else (a.args[0], b.args[0])
        if a.op != b.op or x.shape != y.shape or (a.op == "root" and a.detail != b.detail):
            continue
        if y - x in (problem.poly, -problem.poly) or not signs.seems(context, f.zero(y - x)):
            continue
        if equal := problem.solve(y - x, "zero") if x.shape == SCALAR else context.prove(f.zero(y - x), 2):
            equal = equal if is_whole else inference.equal_values(partial(summation.with_argument, b, 0), equal, y)
            return problem.after(positions.replacing(problem.poly, b, equal))
    return None


def from_both_sides(problem: Problem) -> Theorem | None:
    """Proves an equation as two inequalities."""
    above = problem.solve(problem.poly, "psd")
    below = above and problem.solve(-problem.poly, "psd")
    return above and below and termwise.squeezed(above, below)

"""Steps by the inequalities of Jensen and of Cauchy and Schwarz."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import combinations, islice

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, product, scalar, size
from matchproof.theory.library import inference, termwise
from matchproof.theory.library.coordinates import new_hole, new_index
from matchproof.theory.library.termwise import exp, log
from matchproof.theory.rationals import to_fraction
from matchproof.theory.search.algebra.factoring import cofactor, factors, in_ring
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, excess
from matchproof.theory.search.indexed import positions, signs
from matchproof.theory.search.indexed.normal_form import NormalForm, normal
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.indexed.spreading import Spread, spreads
from matchproof.theory.sizes import SCALAR

MAX_TRIES = 3


def divided(poly: Poly, divisor: Poly) -> tuple[Poly, Poly]:
    """The quotient and the remainder, with each atom as an unknown."""
    atoms = sorted({*poly.atoms, *divisor.atoms})
    if not divisor.atoms:
        return poly * f.inverse(divisor), scalar(0)
    convert = in_ring(atoms)[1]
    terms = divmod(convert(poly), convert(divisor))[0].terms()
    whole = Poly(
        SCALAR,
        {(tuple(a for a, k in zip(atoms, m, strict=True) for _ in range(k)), ()): to_fraction(c) for m, c in terms},
    )
    return whole, poly - whole * divisor


def _exponents(spread: Spread) -> Iterator[tuple[Poly, Poly, Poly]]:
    """(c, w, t) such that the goal holds −c·Σ w·t, where t has the logarithms that the weight c·w multiplies."""
    i, term = spread.i, spread.opened(spread.poly, scalar(0))
    logs = [atom for atom in term.atoms if atom.op == "log" and i in atom.free]
    with_logs = Poly(SCALAR, {m: c for m, c in term.terms.items() if any(s in logs for s in m[0])})
    coefficients = [by_power(term, atom).get(1) for atom in logs]
    for coefficient in sorted(dict.fromkeys(filter(None, coefficients)), key=lambda c: len(c.terms)):
        if not (side := signs.likely_sign(spread.inner, coefficient)):
            continue
        unit, found = factors(coefficient * side)
        c = scalar(abs(unit))
        for g in (g for g, k in found for _ in range(k) if i not in g.free):
            c *= g if signs.positive(spread.context, g) else -g if signs.positive(spread.context, -g) else 1
        w = divided(coefficient * side, c)[0]
        for source in (term, with_logs):
            whole, rest = divided(-divided(source, w)[0], c)
            yield c, w, (t := whole + rest * f.inverse(c))
        if positions.holds(spread.poly, "root"):
            yield c * 2, w, t * Fraction(1, 2)


def _ratios(spread: Spread) -> Iterator[tuple[Poly, Poly, Poly]]:
    """(c, w, t) such that the goal holds c·W·log Σ w·eᵗ, where w is a weight in sight and W is its sum."""
    for atom in (atom for atom in spread.poly.atoms if atom.op == "log"):
        whole, parts = atom.args[0], by_power(spread.poly, atom)
        is_count = whole == size(spread.n) and positions.holds(spread.poly, "exp")
        if max(parts) != 1 or not (is_count or all(spread.options(scalars) for scalars, _ in whole.terms)):
            continue
        if signs.likely_sign(spread.context, parts[1]) <= 0:
            continue
        v = scalar(1) if is_count else spread.opened(whole, scalar(0))
        for weight in (w for w in spread.weights if len(w.terms) == 1):
            w = product(s for s in next(iter(weight.terms))[0] if spread.i in s.free)
            if w != v:
                own, rest = divided(v, w)
                t = normal(spread.inner, log(v) - log(w) if rest.terms else log(own))
                yield parts[1] * divided(weight, w)[0], w, t


def by_log_sum(problem: Problem) -> Theorem | None:
    """Jensen's inequality for exp, Σ w·t ≤ W·log(Σ w·eᵗ / W), or its tangent, where it brings in nothing new."""
    return _by_log_sum(problem, plainly=True)


def by_any_log_sum(problem: Problem) -> Theorem | None:
    """The same, where Σ w·eᵗ is new to the goal."""
    return _by_log_sum(problem, plainly=False)


def _by_log_sum(problem: Problem, *, plainly: bool) -> Theorem | None:
    context, seen = problem.context, set(positions.within(problem.poly))
    for spread in spreads(context, problem.poly) if positions.holds(problem.poly, "log") else ():
        i, tries = spread.i, 0
        for c, w, t in dict.fromkeys([*_exponents(spread), *_ratios(spread)]):
            if not (t.terms and tries < MAX_TRIES and (premises := _dominating(spread, w, t))):
                continue
            weight, v, dominated = premises
            whole, target, mean = (f.summed(i, each) for each in (w, v.poly, w * t))
            is_known = all(atom in seen for atom in normal(context, target).atoms if positions.ranges(atom))
            is_tangent = any(a.op == "log" and i in a.free for a in t.atoms) and not positions.holds(v.poly, "exp")
            if plainly and is_tangent and problem.may_follow_from(c * (target - whole - mean)):
                bound = rules.sum_terms(termwise.weighted_tangent(weight, v, t, scalar(0), dominated), i)
            elif plainly == is_known and problem.may_follow_from(c * (whole * (log(target) - log(whole)) - mean)):
                bound = termwise.log_sum(i, weight, v, t, dominated)
                if some := signs.positive(context, whole):
                    context.learn(termwise.dominating_sum(i, w, v, t, dominated, some))
            else:
                continue
            factor, tries = signs.of_product(context, c), tries + 1
            if factor and (found := problem.after(inference.times(factor, bound))):
                return found
    return None


def _dominating(spread: Spread, w: Poly, t: Poly) -> tuple[Theorem, Theorem, Theorem] | None:
    """w ≥ 0, v ≥ 0, and v − w·eᵗ ≥ 0 where w > 0; for the normal form v of w·eᵗ there."""
    inner = spread.inner
    inner.learn_laws(w.atoms, 1)
    if (weight := signs.of_product(inner, w)) is None:
        return None
    where = inner if inner.prove(f.pd(w), 0) else signs.where_positive(inner, w)
    step = NormalForm(where, is_summed=True).of(w * exp(t)) or rules.number(scalar(0))
    v = w * exp(t) - step.poly
    if any(
        atom.op == "exp" and any(a.op == "log" and spread.i in a.free for a in atom.args[0].atoms) for atom in v.atoms
    ):
        return None
    inner.learn_laws(v.atoms, 1)
    sign = signs.of_product(inner, v)
    return (weight, sign, inference.as_inequality(inference.scaled_equation(step, -1))) if sign else None


def _squares(spread: Spread) -> Iterator[tuple[Poly, Poly]]:
    """(c, B) such that the goal holds −c·B², where B is linear in sums."""
    poly, seen = spread.poly, set[Atom]()
    for atom in (atom for atom in reversed(poly.atoms) if spread.is_open(atom)):
        parts = by_power(poly, atom)
        if atom not in seen and max(parts) == 2 and signs.likely_sign(spread.context, parts[2]) < 0:
            shift = divided(parts.get(1, scalar(0)), parts[2] * 2)[0]
            linear = Poly(SCALAR, {m: c for m, c in shift.terms.items() if spread.options(m[0])})
            seen.update(linear.atoms)
            yield -parts[2], atom.poly + linear


def _sides(spread: Spread, b: Poly, rest: Poly) -> Iterator[tuple[Poly, Poly]]:
    """General terms a and c for which b² ≤ ac may hold, given that the goal is rest − (Σb)²."""
    i, inner = spread.i, spread.inner
    square = normal(inner, b * b)
    sums = [spread.opened(atom.poly, scalar(0)) for atom in rest.atoms if spread.is_open(atom)]
    own = list[Poly]()
    if len(b.terms) == 1:
        ((scalars, _),) = b.terms
        signed = tuple(s for s in scalars if not positions.is_magnitude(s) and signs.nonnegative(inner, s.poly))
        free = tuple(s for s in excess(scalars, signed) if i in s.free)
        own = [product(signed + part + part) for k in range(len(free) + 1) for part in combinations(free, k)]
    for a in dict.fromkeys([*sums, *own, scalar(1), *(w for w in spread.weights if i in w.free)]):
        whole, remainder = divided(b * b, a)
        whole, remainder = divided(square, normal(inner, a)) if remainder.terms else (whole, remainder)
        if not remainder.terms:
            yield a, whole
        elif signs.positive(inner, a):
            yield a, square * f.inverse(a)
    unit, found = factors(rest)
    for g in [g for g, _ in found if any(map(spread.is_open, g.atoms))][:1]:
        side = signs.likely_sign(spread.context, g)
        terms = [_likely_terms(spread, each * side) for each in (g, cofactor(unit, found, g))]
        yield from ((a, c) for a in terms[0] for c in terms[1])


def _likely_terms(spread: Spread, poly: Poly) -> list[Poly]:
    terms = (t for t in spread.plain_terms(poly) if signs.seems(spread.inner, f.psd(t)))
    return list(islice((t for t in terms if signs.seems(spread.context, f.psd(poly - f.summed(spread.i, t)))), 5))


def by_cauchy_schwarz(problem: Problem) -> Theorem | None:
    """Bounds the square of a sum Σb by Σa·Σc, where b² ≤ ac."""
    context = problem.context
    for spread in spreads(context, problem.poly) if any(len(s) > 1 for s, _ in problem.poly.terms) else ():
        i, inner = spread.i, spread.inner
        for k, whole in _squares(spread):
            b, (rest, remainder) = spread.opened(whole, scalar(0)), divided(problem.poly + k * whole * whole, k)
            likely = (
                (a, c)
                for a, c in _sides(spread, b, rest + remainder * f.inverse(k))
                if problem.may_follow_from(k * (f.summed(i, a) * f.summed(i, c) - whole * whole))
                and not any(inner.fails_on_samples(f.psd(x)) for x in (a, c, a * c - b * b))
            )
            for a, c in islice(likely, MAX_TRIES):
                premises = [problem.solve(x, "psd", inner) for x in (a, c, a * c - b * b)]
                first, second, minor = premises
                if first and second and minor and (factor := problem.solve(k, "psd")):
                    bound = termwise.cauchy_schwarz(i, first, second, b, minor)
                    if found := problem.after(inference.times(factor, bound)):
                        return found
    return None


def by_an_assumed_sum(problem: Problem) -> Theorem | None:
    """Bounds Σa from below by (Σb)²/Σc, where an assumption gives Σb, and b² = ac."""
    context = problem.context
    equations = [t.poly for t in context.assumed if t.conclusion.op == "zero" and t.poly.shape == SCALAR]
    sizes = (n for each in equations if each.free & problem.poly.free for x in each.atoms for n in positions.ranges(x))
    for spread in (Spread(context, problem.poly, n) for n in dict.fromkeys(sizes)):
        i, inner = spread.i, spread.inner
        fixed = [spread.opened(x.poly, scalar(0)) for each in equations for x in each.atoms if spread.is_open(x)]
        for whole in filter(spread.is_open, problem.poly.atoms):
            a, factor = spread.opened(whole.poly, scalar(0)), by_power(problem.poly, whole).get(1, scalar(0))
            for b in fixed if factor.terms and signs.likely_sign(context, factor) > 0 else ():
                weight, remainder = divided(a, b * b)
                if remainder.terms or not (positive := signs.positive(inner, weight)):
                    continue
                c = inference.reciprocal(positive)
                minor = inference.as_inequality(inference.scaled_equation(inference.cancelled(positive), b * b))
                mass, sign = signs.positive(context, f.summed(i, c.poly)), problem.solve(factor, "psd")
                if not (mass and sign):
                    continue
                first = inference.weakened(inference.times(positive, inference.gram(b)))
                bound = termwise.cauchy_schwarz(i, first, inference.weakened(c), b, minor)
                if found := problem.after(inference.times(inference.times(inference.reciprocal(mass), sign), bound)):
                    return found
    return None


def by_diagonal_terms(problem: Problem) -> Theorem | None:
    """Bounds (Σ w·x)² from below, since Σᵢ Σⱼ wᵢwⱼ(xᵢ + xⱼ)² is at least its terms with i = j."""
    for spread in spreads(problem.context, problem.poly):
        i = spread.i
        for whole in filter(spread.is_open, problem.poly.atoms):
            factor, term = by_power(problem.poly, whole).get(2), positions.openings(whole, i)[0]
            if not (factor and (sign := signs.of_product(problem.context, factor))):
                continue
            signed = [t for s in next(iter(term.terms))[0] if (t := signs.nonnegative(spread.inner, s.poly))]
            w = reduce(inference.times, signed, inference.identity(1))
            x, j = divided(term, w.poly)[0], new_index(spread.n, w, term, *spread.inner.variables)
            other = termwise.at(rules.generalise(w, i), j.poly)
            pair = inference.times(inference.times(w, other), inference.gram(x + f.substitute(x, {i: j.poly})))
            diagonal = rules.sum_terms(termwise.at(rules.term_below_sum(inference.weakened(pair), j), i.poly), i)
            bound = inference.times(sign, inference.scaled(Fraction(1, 2), diagonal))
            if signed and problem.may_follow_from(bound.poly) and (found := problem.after(bound)):
                return found
    return None


def _means(spread: Spread) -> Iterator[tuple[Atom, Atom, Poly]]:
    """(S, x, mean): a sum S = Σ w·xᵢ inside a function in the goal, the entry xᵢ, and S/Σw."""
    i, poly = spread.i, spread.poly
    nested = {a for atom in poly.atoms for a in all_atoms(atom) if a is not atom}
    for whole in (a for a in all_atoms(poly) if a in nested or max(by_power(poly, a)) > 1):
        for term in positions.openings(whole, i):
            ((scalars, _),) = term.terms
            for x in (x for x in scalars if x.op == "trace" and scalars.count(x) == 1):
                w = product(excess(scalars, (x,)))
                if x not in positions.within(w) and signs.nonnegative(spread.inner, w):
                    mass = normal(spread.context, f.summed(i, w))
                    if signs.positive(spread.context, mass):
                        yield whole, x, whole.poly * f.inverse(mass)


def by_tangent_at_the_mean(problem: Problem) -> Theorem | None:
    """Jensen's inequality for any smooth function: each term lies above its tangent at a mean in the goal."""
    for spread in spreads(problem.context, problem.poly):
        for whole, x, mean in _means(spread):
            others = Poly(SCALAR, {m: c for m, c in problem.poly.terms.items() if whole not in m[0]})
            hole = new_hole(SCALAR, problem.poly, *spread.inner.variables)
            function = positions.with_atoms(spread.opened(others, scalar(0)), {x: hole.poly})
            if positions.holds(function, "max") or hole not in function.free:
                continue
            with suppress(Refusal):
                tangent = f.substitute(function + derivative(function, hole) * (x.poly - hole.poly), {hole: mean})
                gap = f.substitute(function, {hole: x.poly}) - tangent
                if signs.seems(spread.inner, f.psd(gap)) and problem.may_follow_from(f.summed(spread.i, gap)):
                    general = problem.solve(gap, "psd", spread.inner)
                    if general and (found := problem.after(rules.sum_terms(general, spread.i))):
                        return found
    return None

"""Steps that leave a goal linear in its sums: factors, denominators, and a root, exp or log undone."""

from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import inference, termwise
from matchproof.theory.library.termwise import exp, log
from matchproof.theory.search import denominators
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import all_atoms, by_power
from matchproof.theory.search.indexed import positions, signs
from matchproof.theory.search.indexed.problem import Problem


def has_sums(term: Atom | Poly) -> bool:
    return any(map(positions.ranges, all_atoms(term)))


def _where_positive(problem: Problem, weak: Theorem, rest: Poly) -> Theorem | None:
    """The goal x·rest with x ≥ 0, from the rest where x > 0."""
    if (found := problem.solve(rest, context=signs.where_positive(problem.context, weak.poly))) is None:
        return None
    at_zero = inference.scaled_equation(rules.assume(f.zero(weak.poly)), rest)
    if problem.relation == "zero":
        proofs = [at_zero, inference.scaled_equation(found, weak.poly)]
    else:
        proofs = [inference.as_inequality(at_zero), inference.times(weak, found)]
    return termwise.by_cases(termwise.zero_or_positive(weak), proofs)


def by_factors(problem: Problem) -> Theorem | None:
    """Proves the sign of each factor that the samples suggest, or that one factor vanishes."""
    context, (unit, found) = problem.context, factors(problem.poly)
    if sum(k for _, k in found) < 2:
        return None
    for g, _ in found if problem.relation != "pd" else ():
        rest = cofactor(unit, found, g)
        is_guard = positions.holds(rest, "log") or any(signs.is_guarded_by(t, g) for t in context.disjunctions)
        if g.lone_atom and is_guard and not signs.positive(context, g) and (weak := signs.nonnegative(context, g)):
            return _where_positive(problem, weak, rest)
    found.sort(key=lambda pair: (has_sums(pair[0]), len(pair[0].terms)))
    if problem.relation == "zero":
        factor = next((g for g, _ in found if signs.seems(context, f.zero(g))), found[-1][0])
        vanishes = problem.solve(factor)
        return vanishes and inference.scaled_equation(vanishes, cofactor(unit, found, factor))
    is_weak = problem.relation == "psd"
    proofs = [inference.gram(g ** (k // 2)) for g, k in found if k > 1 and is_weak]
    signed = [g for g, k in found for _ in range(k % 2 if is_weak else k)]
    sides = [signs.likely_sign(context, g) for g in signed[:-1]]
    last = reduce(int.__mul__, sides, 1 if unit > 0 else -1)
    if not last or (not signed and last < 0):
        return None
    wanted = [g * side for g, side in zip(signed, [*sides, last], strict=False)]
    if any(context.fails_on_samples(f.psd(g)) for g in wanted):
        return None
    for g in wanted:
        if (sign := (signs.nonnegative if is_weak else signs.positive)(context, g) or problem.solve(g)) is None:
            return None
        proofs.append(sign)
    return reduce(inference.times, proofs, rules.number(scalar(abs(unit))))


def _cleared(problem: Problem, candidates: list[Atom]) -> Theorem | None:
    context = problem.context
    for y in (y for y in reversed(candidates) if y in context.inverses):
        sign = signs.positive(context, y.args[0])
        if sign or problem.relation == "zero":
            step = denominators.clear(context, problem.poly, y)
            if (found := problem.solve(step.numerator)) is None:
                return None
            for _ in range(step.k):
                is_order = sign and problem.relation != "zero"
                found = inference.times(inference.reciprocal(sign), found) if sign and is_order else found
                found = found if is_order else inference.scaled_equation(found, y.poly)
            return inference.plus_zeros(found, [step.back])
    return None


def without_plain_denominators(problem: Problem) -> Theorem | None:
    """Clears a denominator such as 1 − γ or √n, which does not cancel by itself."""
    inverses = [y for y in problem.poly.atoms if y.op == "inv" and not has_sums(y)]
    return _cleared(problem, [y for y in inverses if len(y.args[0].terms) > 1 or positions.holds(y, "root")])


def without_denominators(problem: Problem) -> Theorem | None:
    """Clears a denominator that holds a sum."""
    return _cleared(problem, [y for y in problem.poly.atoms if y.op == "inv" and has_sums(y)])


def raised(problem: Problem) -> Theorem | None:
    """Isolates a root on one side, and raises both sides to its order."""
    poly, context, options = problem.poly, problem.context, []
    for root in (atom for atom in reversed(poly.atoms) if atom.op == "root"):
        parts = by_power(poly, root)
        if len(parts.keys() - {0}) == 1 and (side := signs.likely_sign(context, parts[max(parts)])):
            rest = parts.get(0, poly * 0)
            x = poly - rest if side > 0 else rest
            options.append((sum(c * side > 0 for c in rest.terms.values()), root, x, x - poly))
    for _, root, x, y in sorted(options, key=lambda option: option[0]):
        if not context.fails_on_samples(f.psd(x ** (k := root.detail) - y**k)):
            # A root leaves its power only once the sign of what is under it is known.
            for under in (a.args[0] for a in poly.atoms if a.op == "root" and len(a.args[0].terms) > 1):
                if not signs.nonnegative(context, under) and (sign := problem.solve(under, "psd")):
                    context.learn(sign)
            larger = signs.of_product(context, x) or problem.solve(x, "psd")
            powers = larger and problem.solve(x**k - y**k)
            return larger and powers and inference.from_powers(larger, y, k, powers)
    return None


def _isolated(problem: Problem, op: str) -> list[tuple[Atom, Theorem, int, Poly]]:
    """(atom, c > 0, ±1, rest), where the goal is ±c·atom + rest and the atom is this function of a sum."""
    found = []
    for atom in (atom for atom in reversed(problem.poly.atoms) if atom.op == op and has_sums(atom)):
        parts = by_power(problem.poly, atom)
        side = signs.likely_sign(problem.context, parts[1]) if max(parts) == 1 else 0
        if side and (c := signs.positive(problem.context, parts[1] * side)):
            found.append((atom, c, side, parts.get(0, scalar(0))))
    return sorted(found, key=lambda item: item[2])


def logarithm_of_both_sides(problem: Problem) -> Theorem | None:
    for atom, c, side, rest in _isolated(problem, "exp")[:1]:
        other = rest * f.inverse(c.poly) * -side
        if positive := problem.solve(other, "pd"):
            problem.context.learn(positive)
            low, high = (log(other), atom.args[0])[::side]
            if ordered := problem.solve(high - low):
                return problem.after(inference.times(c, termwise.exponentiated(low, ordered)))
    return None


def exponential_of_both_sides(problem: Problem) -> Theorem | None:
    if logarithm_of_both_sides.__name__ in problem.path:
        return None
    for atom, c, side, rest in _isolated(problem, "log")[:1]:
        low, high = (rest * f.inverse(c.poly) * -side, atom.poly)[::side]
        if ordered := problem.solve(exp(high) - exp(low)):
            return problem.after(inference.times(c, termwise.from_exponentials(low, high, ordered)))
    return None


def by_tangent_at_one(problem: Problem) -> Theorem | None:
    """Bounds the logarithm of a sum by 1 − 1/u ≤ log u ≤ u − 1, or an exponential by eᵃ ≥ 1 + a."""
    exponents = [(c, atom.poly * -side) for atom, c, side, _ in _isolated(problem, "log")]
    exponents += [(c, atom.args[0]) for atom, c, side, _ in _isolated(problem, "exp") if side > 0]
    for c, x in exponents:
        bound = inference.times(c, termwise.above_tangent(x, scalar(0)))
        if problem.may_follow_from(bound.poly) and (found := problem.after(bound)):
            return found
    return None

"""The usual potentials of first-order methods, read off the goal, the step size and the known steps."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.lambdas import applied, parameter
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library.induction import ONE, ZERO, at
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import by_power, inside
from matchproof.theory.search.analysis.functions.known import known_functions
from matchproof.theory.search.analysis.rates.iteration import Iteration, is_function_value
from matchproof.theory.search.analysis.rates.quotients import cleared, coefficients, lowest, quotient, simplified
from matchproof.theory.search.analysis.rates.ring import inner_factors
from matchproof.theory.search.analysis.sequences.instances import is_term, places
from matchproof.theory.search.analysis.sequences.reading import from_step, heads, potential_in, terms_with
from matchproof.theory.sizes import SCALAR

HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Summand:
    """The goal bounds `scale` times the sum of `term` from above. That term is `weight`·`main` and more."""

    term: Poly
    weight: Poly
    main: Atom
    scale: Poly


def _summand(method: Iteration, goal: Poly) -> Summand | None:
    def is_loss(term: Poly) -> bool:
        return bool(heads(term) - heads(method.step_size))

    k, whole = method.k, ZERO
    for atom in (a for a in goal.atoms if a.op == "series"):
        if is_loss(term := applied(atom.args[0], k.poly)):
            whole -= by_power(goal, atom).get(1, ZERO) * term
    factors = {a: by_power(whole, a).get(1, ZERO) for a in whole.atoms if k in a.free and is_loss(a.poly)}
    losses = [a for a, factor in factors.items() if any(c > 0 for c in factor.terms.values())]
    if not losses:
        return None
    main = min(losses, key=lambda a: (not is_function_value(a), not is_term(a), method.iterate not in inner_factors(a)))
    weight = lowest(factors[main], lambda factor: k in factor.free)
    scale = quotient(factors[main], weight)
    return Summand(method.centred(simplified(whole * f.inverse(scale))), weight, main, scale)


def _last_values(method: Iteration, goal: Poly) -> list[Poly]:
    """The values of functions that the goal takes at step T, at k."""
    return [method.at_k(a.poly) for a in goal.atoms if is_function_value(a) and method.horizon in inside(a)]


def value_gap(method: Iteration, goal: Poly = ZERO) -> Poly:
    """f(x) − f(z) at step k, for the sum f of the functions that the goal takes at step T, or else of all."""
    x, known = method.iterate, known_functions(method.steps.inner)
    every = [applied(g, x.poly) for g in known if g.shape == SCALAR and parameter(g).shape == x.shape]
    return method.centred(sum(_last_values(method, goal) or every, ZERO))


def _is_square(atom: Atom) -> bool:
    return atom.op == "trace" and len(set(inner_factors(atom))) == 1


def _of_a_sum(method: Iteration, goal: Poly, each: Summand) -> Iterator[Poly]:
    """Σ w·loss + w/(2η)·‖x − z‖² − Σ w·η·G²/2, or Σ w·‖∇f‖² + 2w/η·f(x). That w/η is of the step before."""
    k, steps, eta = method.k, method.steps, method.step_size
    factor = quotient(each.weight, eta)
    factor = factor if places(factor) else simplified(replaced(factor, {k: k.poly - ONE}))
    if _is_square(each.main):
        noise = lowest(each.weight * eta) * method.gradient_bound
        bound = sum((known.conclusion.args[1] for known in steps.inner.facts("smooth")), ZERO)
        yield steps.so_far(each.term - simplified(bound * noise)) + factor * 2 * value_gap(method)
    elif method.distance:
        has_gradients = any(_is_square(a) and k in a.free for a in each.term.atoms)
        bound = method.gradient_bound if method.gradient_bound.terms else method.squared_gradient
        noise = ZERO if has_gradients else lowest(each.weight * eta) * bound
        yield steps.so_far(each.term - simplified(noise * HALF)) + factor * HALF * method.distance
        if k in factor.free:
            yield factor * HALF * method.distance - method.at_k(goal)
        # A smooth function pays for the rest of the gradient with twice the noise.
        if method.gradient_bound.terms and steps.inner.facts("smooth"):
            yield steps.so_far(each.term - simplified(noise)) + factor * HALF * method.distance


def _of_the_steps(method: Iteration, rate: Poly) -> Iterator[Poly]:
    """V for each known ρ·V(k) − V(k + 1) + b ≥ 0, in which b reads no sequence."""
    for poly in (p.args[0] for p in reversed(method.facts) if p.op == "psd" and p.args[0].shape == SCALAR):
        if (w := potential_in(poly, method.k)) is None:
            continue
        rest = simplified(poly - method.following(w) + rate * w)
        if not heads(rest) and rate == ONE:
            yield -w - method.steps.so_far(rest)
        elif not heads(rest) and method.k not in rest.free:
            yield simplified(-w - rest * f.inverse(ONE - rate))


def normalised(method: Iteration, goal: Poly) -> Poly:
    """The goal times a factor that takes T out of the factor of its sum, or else out of its denominators."""
    each = _summand(method, goal)
    return simplified(goal * f.inverse(each.scale)) if each else cleared(goal, method.horizon)


def sublinear(method: Iteration, goal: Poly) -> Iterator[Poly]:
    """Potentials that no step may raise, for a `normalised` goal."""
    k, each = method.k, _summand(method, goal)
    yield from _of_the_steps(method, ONE)
    if each:
        yield from _of_a_sum(method, goal, each)
    elif method.distance and _last_values(method, goal):
        yield method.steps.so_far(method.step_size) * value_gap(method, goal) + method.distance * HALF
    # What the bound would be if the method began at k, less what the goal has left of it by then.
    if method.horizon not in method.atoms:
        now = method.at_k(goal)
        first = from_step(terms_with(at(now, k, ZERO), heads), k)
        if method.comparator and method.distance and all(position.terms for _, position in places(goal)):
            # From a start at zero, the distance is written ‖z‖².
            first = coefficients(goal).get(f.squared_norm(method.comparator), ZERO) * method.distance
        yield first - now
        yield from [-k.poly * now] * (k in method.step_size.free and not each)


def linear(method: Iteration, goal: Poly, power: Atom, rate: Poly) -> Iterator[Poly]:
    """Potentials that each step may multiply by the rate, for a goal power·first + rest ≥ 0."""
    parts = by_power(goal, power)
    first, rest = parts.get(1, ZERO), parts.get(0, ZERO)
    yield from _of_the_steps(method, rate)
    yield -method.at_k(rest)
    if heads(first):
        yield from_step(first, method.k) - coefficients(rest).get(ONE, ZERO)
    yield from filter(None, [method.distance, value_gap(method)])

"""A potential with unknown coefficients: a gap in value and a quadratic form in the state, polynomial in k."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas
from matchproof.theory.kernel.terms import Atom, Poly, product, total, variable
from matchproof.theory.library.induction import ONE, ZERO, at
from matchproof.theory.search.algebra.monomials import all_atoms, inside
from matchproof.theory.search.analysis.rates import potentials
from matchproof.theory.search.analysis.rates.iteration import Iteration, is_function_value
from matchproof.theory.search.analysis.rates.quotients import coefficients, lowest, quotient, simplified
from matchproof.theory.search.analysis.rates.ring import inner_factors
from matchproof.theory.search.analysis.sequences.instances import is_term
from matchproof.theory.search.analysis.sequences.reading import heads, terms_with
from matchproof.theory.sizes import SCALAR

MAX_VECTORS = 4


def _unit(method: Iteration, coefficient: Poly) -> Poly:
    """The parameters in the term of a coefficient that has the highest power of T."""
    scalars, _ = max(coefficient.terms, key=lambda m: (m[0].count(method.horizon), m))
    return product(a for a in scalars if method.horizon not in inside(a))


def _positions(method: Iteration) -> list[Poly]:
    """The iterate, and a first term that every step reads, each measured from the comparator."""
    first = [a for a in method.atoms if is_term(a) and not a.args[1].terms]
    points = [a.poly for a in (method.iterate, *first) if a.shape == method.iterate.shape]
    return [point - method.comparator for point in points] if method.comparator else []


def _velocities(method: Iteration) -> Iterator[Poly]:
    """The rest of the state. A sequence that does not start at zero is measured from the iterate."""
    for atom in (a for a in method.state[1:] if a.shape == method.iterate.shape):
        is_velocity = f.zero(at(atom.poly, method.k, ZERO)) in method.steps.outer.known
        yield atom.poly if is_velocity else atom.poly - method.iterate.poly


def _slopes(method: Iteration, goal: Poly, *, with_gradients: bool) -> Iterator[Poly]:
    """The gradients and values of operators that the goal takes at step T, at k; and those of smooth functions."""
    x, known = method.iterate.poly, method.steps.inner.known
    atoms = [a for a in all_atoms(goal) if a.op in ("apply", "gradient") and not is_term(a) and a.shape == x.shape]
    found = [method.at_k(a.poly) for a in atoms if method.horizon in inside(a)]
    functions = (t.conclusion.args[0] for t in method.steps.inner.facts("smooth") if with_gradients)
    found += [lambdas.gradient(g, x) for g in functions if g.shape == SCALAR and g.atoms[0].detail.shape == x.shape]
    for each in dict.fromkeys(found):
        moved = method.at_rest(each - x)
        yield each - (x if f.zero(moved) in known or f.zero(-moved) in known else method.at_rest(each))


def _features(method: Iteration, goal: Poly, *, with_gradients: bool) -> Iterator[tuple[Poly, int]]:
    """The terms of a potential in the units of the goal, each with the highest power of k that may multiply it."""
    eta = lowest(method.step_size, lambda factor: factor.atoms and method.k not in factor.free)
    if eta == ONE:
        eta = next((f.inverse(known.conclusion.args[1]) for known in method.steps.inner.facts("smooth")), ONE)
    # How often each kind of unknown holds a gradient, and the unit that its coefficient gives to a squared length.
    units: dict[int, Poly] = {}
    for unknown, c in coefficients(goal).items():
        if (atom := unknown.lone_atom) and atom.op == "series":
            atom = lambdas.applied(atom.args[0], method.k.poly).lone_atom
        if atom and heads(atom) and (is_function_value(atom) or atom.op == "trace"):
            order = 1 if is_function_value(atom) else sum(not is_term(a) and a.op != "var" for a in inner_factors(atom))
            units.setdefault(order, quotient(_unit(method, c), eta**order))
    if not units:
        return
    unit = units[max(units)]
    positions, slopes = _positions(method), [eta * g for g in _slopes(method, goal, with_gradients=with_gradients)]
    if (gap := potentials.value_gap(method, goal)).terms:
        yield gap * lowest(unit * eta), 2
    for a, b in combinations_with_replacement([*positions, *_velocities(method), *slopes][:MAX_VECTORS], 2):
        if method.k in a.free | b.free:
            factor = unit if b in slopes else units.get(0, unit)
            yield simplified((a.T @ b).trace() * factor), (a not in positions) + (b not in positions)


def templates(method: Iteration, goal: Poly, *, is_linear: bool) -> Iterator[tuple[Poly, list[Atom]]]:
    """Potentials with their unknowns, the smaller first. Those for a linear rate are the same at each step."""
    k, tried = method.k, []
    sums = -method.at_k(terms_with(goal, lambda atom: atom.op == "series"))
    for with_gradients in (False, True):
        features = list(_features(method, goal, with_gradients=with_gradients))
        if features and features not in tried:
            tried.append(features)
            terms = [each * k.poly**n for each, degree in features for n in range(1 if is_linear else degree + 1)]
            unknowns = [variable(f"coefficient:{j:02}", SCALAR) for j in range(len(terms))]
            yield sums + total(SCALAR, (u.poly * each for u, each in zip(unknowns, terms, strict=True))), unknowns

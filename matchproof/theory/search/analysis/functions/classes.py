"""What the known conditions on functions say at given points. This is the interface for other methods.

    sight = points_in_sight(setting, goal)
    premises = inequalities(setting, sight)

Points that are equal by known equations need no care before `plainly`, which gives them equal values.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations, product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Refusal
from matchproof.theory.library import calculus, convexity, derivatives, inference, lipschitz, smoothness
from matchproof.theory.library.calculus import ZERO
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.functions import mixtures, optimality
from matchproof.theory.search.analysis.functions.known import (
    CONDITIONS,
    conditions,
    floors,
    functions_in,
    known_functions,
    over_values,
    subgradients,
)
from matchproof.theory.search.analysis.functions.regularity import with_formulas
from matchproof.theory.search.analysis.setting import Setting
from matchproof.theory.sizes import SCALAR, Shape

# The points of each function variable. Those under None serve functions that have a formula.
Sight = Mapping[Atom | None, Sequence[Poly]]
MAX_INSTANCES = 150
INSTANCE_COST = 12


def _read(atom: Atom) -> Iterator[tuple[Atom, Poly]]:
    """The function variables that a value or a gradient is of, each with the point."""
    if atom.op == "apply":
        yield atom.args[0].atoms[0], atom.args[1]
    elif atom.op == "gradient":
        yield from ((head, atom.args[1]) for head in functions_in(atom.args[0]))


def points_in_sight(setting: Setting, *terms: Atom | Poly) -> dict[Atom | None, list[Poly]]:
    """Where each function is taken in these terms and in what is known, such as at a minimiser, the terms' first."""
    known = [p for p in setting.known if p.op not in (*CONDITIONS, "differentiable")]
    stated = [p for p in known if p.op != "forall" or over_values(p)]
    heads = {head for p in setting.known if p.op in CONDITIONS or over_values(p) for head in functions_in(p)}
    free = frozenset(setting.variables).union(*(term.free for term in terms))
    sight: dict[Atom | None, list[Poly]] = {
        None: [x.poly for x in sorted(free) if x.sort == "any" and any(x in term.free for term in terms)]
    }
    for atom in (atom for term in (*terms, *stated) for atom in inside(term)):
        for head, point in _read(atom):
            if head in heads and point.free <= free and point not in sight.setdefault(head, []):
                sight[head].append(point)
    # A `forall` that holds several functions takes each at the points of the others.
    for joined in (functions_in(p) for p in known if over_values(p)):
        shared = [point for head in joined for point in sight.get(head, ())]
        sight |= {head: list(dict.fromkeys([*sight.get(head, ()), *shared])) for head in joined if shared}
    return sight


def _points(sight: Sight | Sequence[Poly], term: Atom | Poly, shape: Shape) -> list[Poly]:
    """The points at which to take a condition on this function, or this `forall`."""
    if isinstance(sight, Mapping):
        heads = functions_in(term)
        is_direct = any(a.args[1].lone_atom for a in inside(term) if a.op == "apply") or not isinstance(term, Poly)
        sight = [p for head in (heads if heads and is_direct else [None, *heads]) for p in sight.get(head, ())]
    return [p for p in dict.fromkeys(sight) if p.shape == shape]


def _smoothness(setting: Setting, function: Poly) -> Iterator[tuple[Poly, Theorem]]:
    """Each known `smooth(f, L)`. Where −f is convex and f is smooth, it is −f that is taken."""
    yield from conditions(setting, "smooth", function)
    opposite = calculus.multiplied(function, -1)
    for bound, known in conditions(setting, "smooth", opposite):
        if sign := setting.prove(f.psd(bound)):
            yield bound, smoothness.negated(opposite, bound, known, sign)


def _of_hessian(setting: Setting, function: Poly, points: list[Poly], regular: Theorem) -> Iterator[Theorem]:
    if twice := function.shape == SCALAR and setting.known.get(
        lambdas.differentiable(derivatives.gradient_map(function))
    ):
        vectors = [x.poly for x in setting.variables if x.sort == "any" and x.dims == lambdas.parameter(function).dims]
        for (bound, known), x in product(conditions(setting, "smooth", function), points):
            yield derivatives.hessian_below(function, bound, x, known, twice)
        for (mu, known), x, v in product(conditions(setting, "convex", function), points, vectors):
            yield derivatives.hessian_above(function, mu, x, v, known, regular, twice)


def _of_smooth(setting: Setting, function: Poly, points: list[Poly], *, weaker: bool) -> Iterator[Theorem]:
    moduli, pairs = conditions(setting, "convex", function), list(permutations(points, 2))
    for bound, known in _smoothness(setting, function):
        if function.shape != SCALAR or weaker:
            yield from (smoothness.gradient_change(function, bound, *pair, known) for pair in combinations(points, 2))
        if (sign := setting.prove(f.psd(bound))) is None:
            continue
        if function.shape != SCALAR:
            yield from (derivatives.remainder(function, bound, x, y - x, known, sign) for x, y in pairs)
            continue
        is_exact = all(setting.prove(f.pd(bound - mu)) for mu in [c for c, _ in moduli] or [ZERO])
        for mu, convex in moduli:
            yield from [smoothness.modulus_below(function, mu, bound, convex, known, sign)] * bool(mu.terms)
            yield from (smoothness.interpolated(function, mu, bound, *pair, convex, known, sign) for pair in pairs)
        both_ways = [smoothness.smooth_interpolation] * (not moduli)
        both_ways += [smoothness.descent_lemma, *[smoothness.ascent_lemma] * (not moduli)] * (weaker or not is_exact)
        yield from (lemma.derive(function, bound, *pair, known, sign) for lemma in both_ways for pair in pairs)
        if weaker or not is_exact:
            yield from _tangents(function, moduli, pairs, smoothness.is_differentiable(known))
        for floor, low in floors(setting, function):
            if not (moduli and any(floor == lambdas.applied(function, x) for x in points)) or weaker:
                yield from (smoothness.above_a_floor(function, bound, floor, x, known, sign, low) for x in points)


def _tangents(
    function: Poly, moduli: list[tuple[Poly, Theorem]], pairs: list[tuple[Poly, Poly]], regular: Theorem
) -> Iterator[Theorem]:
    return (convexity.tangent(function, mu, *pair, convex, regular) for mu, convex in moduli for pair in pairs)


def _of_function(setting: Setting, function: Poly, points: list[Poly], *, weaker: bool) -> Iterator[Theorem]:
    moduli, slopes = conditions(setting, "convex", function), list(subgradients(setting, function))
    regular = setting.prove(lambdas.differentiable(function))
    for g, x, known in slopes:
        if regular:
            yield convexity.subgradient_is_gradient.derive(function, g, x, regular, known)
        for mu, convex in moduli if not regular else ():
            yield from (convexity.support(function, mu, g, x, y, convex, known) for y in points if mu.terms and y != x)
    for mu, convex in moduli:
        if sign := setting.prove(f.psd(mu)):
            yield from (theorem for x in points for theorem in mixtures.of_a_mean(setting, convex, sign, x))
            yield from mixtures.of_numbers(setting, convex, sign, points)
    yield from _of_hessian(setting, function, points, regular) if regular else ()
    if any(_smoothness(setting, function)):
        yield from _of_smooth(setting, function, points, weaker=weaker)
    elif regular:
        yield from _tangents(function, moduli, list(permutations(points, 2)), regular)
    for bound, known in conditions(setting, "lipschitz", function):
        yield from (lipschitz.bounded_subgradient.derive(function, bound, g, x, known, t) for g, x, t in slopes)
        if regular:
            yield from (lipschitz.bounded_derivative(function, bound, x, known, regular) for x in points)
        if function.shape != SCALAR or weaker:
            yield from (lipschitz.squared_change(function, bound, *pair, known) for pair in combinations(points, 2))
        if (function.shape == SCALAR or weaker) and (sign := setting.prove(f.psd(bound))):
            pairs = (permutations if function.shape == SCALAR else combinations)(points, 2)
            yield from (lipschitz.change(function, bound, *pair, known, sign) for pair in pairs)


def bound_variables(p: Atom) -> list[Atom]:
    """The variables of nested `forall`s over values, which may have guards between them."""
    last = p.args[-1] if p.op == "or" and p.args else p
    return [last.detail, *bound_variables(last.args[0])] if over_values(last) else []


def _of_universal(setting: Setting, universal: Theorem, sight: Sight | Sequence[Poly]) -> Iterator[Theorem]:
    p = universal.conclusion
    choices = [_points(sight, p, x.dims) for x in bound_variables(p)]
    if isinstance(sight, Mapping):
        arguments = {point.lone_atom for a in inside(p) for _, point in _read(a)}
        everywhere = [point for points in sight.values() for point in points]
        inner = (a for point in everywhere for a in inside(point) if a.op == "apply")
        everywhere += [
            a.poly for a in inner if not f.has_sort(a.args[1], "natural") and a.free <= set(setting.variables)
        ]
        everywhere += [g for function in known_functions(setting) for g, _, _ in subgradients(setting, function)]
        for k, x in enumerate(bound_variables(p)):
            choices[k] = choices[k] if x in arguments else _points(everywhere, p, x.dims)
    for point in choices[0]:
        with suppress(Refusal):
            yield from optimality.differentiated(setting, universal, point)
            yield from optimality.decoded(setting, universal, point)
    for values in islice(product(*choices), MAX_INSTANCES):
        with suppress(Refusal):
            if found := setting.instance(universal, *values):
                yield from (t for t in inference.parts(found) if t.conclusion.free)


def inequalities(setting: Setting, points: Sight | Sequence[Poly], *, weaker: bool = False) -> list[Theorem]:
    """The strongest inequalities of each known class at these points, and each known `forall` over values there.

    A plain list of points serves every function. The gradient at a minimiser, or where a subgradient is known, comes
    as an equation. With `weaker`, the textbook's consequences come too, such as the descent lemma: their multipliers
    are simpler. A convex function with kinks says nothing where it has no subgradient: see `with_subgradients`.
    """
    universals = [t for t in setting.facts("forall") if over_values(t.conclusion)]
    optimal = [theorem for each in universals for theorem in optimality.first_order(setting, each)]
    found = {t.conclusion: t for t in optimal if not over_values(t.conclusion)}
    streams = [
        _of_function(setting, each, _points(points, each, lambdas.parameter(each).dims), weaker=weaker)
        for each in known_functions(setting)
    ]
    streams += [_of_universal(setting, t, points) for t in (*universals, *optimal) if over_values(t.conclusion)]
    for theorem in (theorem for stream in streams for theorem in stream):
        setting.fuel.burn(INSTANCE_COST)
        theorem = with_formulas(setting, theorem)
        found.setdefault(theorem.conclusion, theorem)
    return list(found.values())


def with_subgradients(
    setting: Setting, points: Sight | Sequence[Poly], prove: Callable[[Setting], Theorem | None]
) -> Theorem | None:
    """What `prove` finds in a branch that knows a subgradient at each of the points, of each convex function."""
    named: list[tuple[Atom, Atom, Theorem]] = []
    for known in setting.facts("convex"):
        function, mu = known.conclusion.args
        if setting.prove(lambdas.differentiable(function)) or (sign := setting.prove(f.psd(mu))) is None:
            continue
        served = [x for _, x, _ in subgradients(setting, function)]
        for x in (x for x in _points(points, function, lambdas.parameter(function).dims) if x not in served):
            g, setting = setting.introducing(lambdas.parameter(function))
            named.append((g, lambdas.subgradient(g.poly, function, x), convexity.is_supported(known, sign, x)))
            setting = setting.assuming(named[-1][1])
    found = prove(setting)
    for g, hypothesis, exists in reversed(named):
        found = found and without_witnesses(found, exists, [g], [hypothesis])
    return found

"""Shows that a term has a mean by its size. Each operator has a rule for how fast it grows with its arguments."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import probability, rules
from matchproof.theory.kernel.means import is_affine
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import (
    calculus,
    elementary,
    equations,
    events,
    expectation,
    growth,
    inference,
    magnitudes,
    positions,
    termwise,
)
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.elementary import ONE, ZERO, exp, exp_positive, number
from matchproof.theory.library.expectation import Mean, Space
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.growth import Bound
from matchproof.theory.library.inference import added, multiple, plus_zeros
from matchproof.theory.search.algebra.monomials import inside, rotations
from matchproof.theory.search.analysis.functions import classes
from matchproof.theory.search.analysis.probability import certainty, terms
from matchproof.theory.search.analysis.probability.context import Means
from matchproof.theory.search.analysis.probability.sizes import (
    Growth,
    Rule,
    Sizes,
    fixed,
    joined,
    plus,
    sizes_of,
    times,
)
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.search.indexed.positions import is_magnitude
from matchproof.theory.sizes import SCALAR

# Under a normal law, the exponential of what is linear is bounded as this root of another.
NORMAL_ORDER = 64
Ways = Iterator[Growth | None]


def _largest_below_the_norm(v: Poly) -> Theorem:
    """‖v‖² − max(v)² ≥ 0"""
    i, exists = new_index(v.shape[0], v), magnitudes.largest_entry(v)[1]
    entry, same = v.T @ i.poly, rules.assume(events.witness(exists, i))
    zeros = [multiple(fact("trace-in-coordinates", [v @ v.T], [])), multiple(same, entry * 2 - same.poly)]
    gap = plus_zeros(termwise.below_sum(i, inference.gram(entry)), zeros)
    return without_witnesses(gap, exists, [i], [same.conclusion])


def at_a_glance(means: Means, space: Space, term: Poly) -> Mean | None:
    """That a term has a mean, if it is an indicator times something with one, or the magnitude or maximum of that."""
    for atom in terms.parts(term)[1] if len(term.terms) == 1 else ():
        if atom.op == "indicator":
            above, below = expectation.indicator_bounds(atom.args[0])
            other = terms.with_value(term, atom, ONE)
            gap = elementary.product([below, added([above, number(1)]), calculus.square(other)])
        elif is_magnitude(atom) and term == atom.poly:
            other = atom.args[0]
            gap = inference.as_inequality(inference.scaled_equation(magnitudes.magnitude_square(other), -1))
        elif atom.op == "max_entry" and term == atom.poly:
            other = atom.args[0]
            gap = _largest_below_the_norm(other)
        else:
            continue
        if gap.poly == f.squared_norm(other) - f.squared_norm(term) and (mean := means.mean(space, other)):
            return expectation.dominated(term, gap, expectation.itself(space, other, mean.exists))
    return None


def dominated(means: Means, space: Space, term: Poly) -> Mean | None:
    sizes = sizes_of(means, space, RULES)
    if (found := sizes.of(term)) is None or found.cost[0] > 1:
        return None
    bound = found.bound()
    means.fuel.burn(600 + 200 * len(bound.sources))
    return growth.has_a_mean(space, bound, terms.connected(found.orders), sizes.outcome.sure)


def _normal_variable(sizes: Sizes, term: Poly) -> Space:
    """The one random variable of a scalar, if that is normal and the scalar is affine in it."""
    own = terms.narrowed(sizes.space, term)
    is_normal = term.shape == SCALAR and len(own) == 1 and own[0][1].atoms[0].op == "normal"
    return own if is_normal and is_affine(term, sizes.random) else ()


def _by_exponentials(sizes: Sizes, u: Poly) -> Ways:
    """A number lies between −exp(−u) and exp(u)."""
    if _normal_variable(sizes, u) or (u.shape == SCALAR and exp(u) in sizes.known):
        yield sizes.between(u, *(added([elementary.exp_above_line(x), number(1)]) for x in (-u, u)))


def _of_variable(sizes: Sizes, atom: Atom) -> Ways:
    """A matrix is the sum of its rows."""
    x, n = atom.poly, atom.dims[0]
    if n == 1 or x in sizes.known:
        yield from _by_exponentials(sizes, x)
    elif atom.sort == "index":
        yield fixed(ONE).then(
            lambda b: growth.smaller(
                x, b, inference.as_inequality(equations.multiplied(-1, fact("unit-vector", [x], [])))
            )
        )
    else:
        if isinstance(n, int) and n <= certainty.MAX_COPIES:
            rows = reduce(plus, (times(fixed(e), sizes.of(e.T @ x)) for e in positions.units(n)))
            yield rows and rows.equal(lambda: equations.multiplied(1, positions.written_out(n), x))
        i, means = sizes.means.indexed(n)
        rules = {op: rule for op, rule in sizes.rules.items() if op != "var"}
        if row := times(fixed(i.poly), sizes_of(means, sizes.space, rules).of(i.poly.T @ x)):
            yield row.then(partial(growth.summed, i)).equal(lambda: equations.in_coordinates(n, lambda h: h @ x))


def _of_sum(sizes: Sizes, atom: Atom) -> Ways:
    i, means = sizes.means.indexed(atom.detail.dims[0])
    each = sizes_of(means, sizes.space, sizes.rules).of(f.substitute(atom.args[0], {atom.detail: i.poly}))
    yield each and each.then(partial(growth.summed, i))


def _of_trace(sizes: Sizes, atom: Atom) -> Ways:
    if _normal_variable(sizes, atom.poly):
        yield from _by_exponentials(sizes, atom.poly)
        return
    for word in rotations(atom.args):
        ways = sizes.products(word) if word[1:] else [sizes.of(word[0].poly)]
        yield from (each.then(growth.traced) for each in ways if each)


def _of_maximum(sizes: Sizes, atom: Atom) -> Ways:
    def either(*bounds: Bound) -> Bound:
        cases = tautology(f.either(*(f.zero(atom.poly - each) for each in atom.args)), [fact("maximum", atom.args, [])])
        return growth.by_cases(cases, [*map(growth.equal, bounds, map(rules.assume, cases.conclusion.args))])

    yield joined(either, *map(sizes.of, atom.args))


def _of_indicator(sizes: Sizes, atom: Atom) -> Ways:
    yield sizes.between(atom.poly, *expectation.indicator_bounds(atom.args[0]))


def _of_root(sizes: Sizes, atom: Atom) -> Ways:
    u, k = atom.args[0], atom.detail
    ways = [sizes.of(u)]
    if (square := terms.as_square(u)) and (half := sizes.of(square[1])):
        ways.append(times(fixed(ONE * square[0]), half.then(growth.squared, 2)))
    if any(ways) and (sign := sizes.outcome.sign(u)):
        for each in filter(None, ways):
            yield each.equal(partial(magnitudes.root_power, sign, k)).then(
                partial(growth.rooted, atom.poly, k), Fraction(1, k)
            )


def _of_exponential(sizes: Sizes, atom: Atom) -> Ways:
    u = atom.args[0]
    for key, known in list(sizes.known.items()):
        if (
            key.lone_atom
            and key.atoms[0].op == "exp"
            and (v := key.atoms[0].args[0]) * (q := u.content / v.content) == u
        ):
            yield known.then(partial(growth.exponential, v, q), q)
    if (own := _normal_variable(sizes, u)) and (
        found := sizes.means.holds(probability.named_mean(*own[0], exp(u * NORMAL_ORDER)))
    ):
        power, q = exp(u * NORMAL_ORDER), Fraction(1, NORMAL_ORDER)
        source = sizes.source(power, partial(expectation.itself, own, power, found))
        yield source.then(partial(growth.exponential, u * NORMAL_ORDER, q), q)
        return

    def below(gap: Theorem) -> Bound:
        ends = growth.constant(ZERO), growth.constant(exp(u + gap.poly))
        return growth.between(*ends, exp_positive(u), termwise.exponentiated(u, gap))

    shift = terms.fixed_part(u, sizes.random)
    first = shift if shift.terms else terms.monomials(u)[0]
    if (size := sizes.of(u)) and not size.orders:
        yield size.then(lambda bound: below(growth.ceiling(bound)))
    elif not shift.terms and (sign := sizes.outcome.sign(-u)):
        yield Growth({}, partial(below, sign))
    elif first != u and (pair := times(sizes.of(exp(first)), sizes.of(exp(u - first)))):
        yield pair.equal(partial(termwise.exp_of_sum, first, u - first))


def _of_reciprocal(sizes: Sizes, atom: Atom) -> Ways:
    """A number that stays above a positive constant has a bounded reciprocal."""
    u, setting = atom.args[0], sizes.outcome.setting
    floors = [u - t.poly for t in setting.facts("psd", "pd") if t.poly.shape == u.shape]
    for floor in dict.fromkeys([terms.fixed_part(u, sizes.random), *floors]) if u.shape == SCALAR else ():
        low = floor.terms and floor.free.isdisjoint(sizes.random) and setting.prove(f.pd(floor))
        if low and (gap := sizes.outcome.sign(u - floor)):
            high = added([low, gap])
            both = elementary.product([gap, inference.reciprocal(low), inference.reciprocal(high)])
            zeros = [
                multiple(inference.cancelled(high), -f.inverse(floor)),
                multiple(inference.cancelled(low), atom.poly),
            ]
            yield sizes.between(atom.poly, inference.reciprocal(high), plus_zeros(both, zeros))
            return


def _of_logarithm(sizes: Sizes, atom: Atom) -> Ways:
    """log u lies between 1 − 1/u and u − 1."""
    if positive := sizes.outcome.setting.prove(f.pd(atom.args[0])):
        above, below = elementary.log_tangent(number(1), positive), elementary.log_tangent(positive, number(1))
        one = termwise.log_of_one()
        yield sizes.between(atom.poly, plus_zeros(above, [multiple(one)]), plus_zeros(below, [multiple(one, -1)]))


def _by_its_argument(sizes: Sizes, atom: Atom) -> Ways:
    gap = f.psd(f.squared_norm(atom.args[0]) - f.squared_norm(atom.poly))
    if (found := sizes.of(atom.args[0])) and (theorem := sizes.outcome.setting.prove(gap, Effort.ROUTINE)):
        yield found.then(lambda bound: growth.smaller(atom.poly, bound, theorem))


def _of_value(sizes: Sizes, atom: Atom) -> Ways:
    """A function's value or gradient, from what is known of it between the point and the origin."""
    function, point = atom.args
    if function.free & sizes.random or point.free.isdisjoint(sizes.random) or f.has_sort(point, "natural"):
        return
    start = f.build(atom.op, [function, point * 0])
    sides: tuple[list[Theorem], list[Theorem]] = [], []
    for theorem in classes.inequalities(sizes.outcome.setting, [point, point * 0], weaker=True):
        if theorem.conclusion.op in ("psd", "pd") and theorem.poly.shape == SCALAR:
            for centre in (start, start * 0):
                square = terms.as_square(theorem.poly + f.squared_norm(atom.poly - centre))
                if square and square[0] == 1 and atom not in inside(square[1]) and (size := sizes.of(square[1])):
                    change = size.then(partial(growth.smaller, atom.poly - centre, gap=theorem))
                    yield plus(change, fixed(centre))
            if (c := theorem.poly.terms.get(((atom,), ()))) and atom not in inside(theorem.poly - atom.poly * c):
                sides[c < 0].append(inference.scaled(1 / abs(c), theorem))
    yield from (sizes.between(atom.poly, above, below) for above in sides[0] for below in sides[1])


RULES: dict[str, Rule] = {
    "var": _of_variable, "sum": _of_sum, "trace": _of_trace, "max": _of_maximum, "indicator": _of_indicator,
    "root": _of_root, "exp": _of_exponential, "inv": _of_reciprocal, "log": _of_logarithm,
    "apply": _of_value, "gradient": _of_value,
    **dict.fromkeys(("max_entry", "diag", "vec", "lambda_max"), _by_its_argument),
}  # fmt: skip

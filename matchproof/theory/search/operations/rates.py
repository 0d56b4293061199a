"""Limits of scalars with exp, log and roots, from an explicit rate: the distance to the limit is at most C/xᵏ.

The limit is the one that the statement names, or else zero. Floats choose the rate, and the search over the reals
proves it.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, total, variable
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.elementary import ONE, ZERO, log
from matchproof.theory.library.inference import multiple, plus_zeros
from matchproof.theory.search.context import Context
from matchproof.theory.search.reals import tactics as reals
from matchproof.theory.search.reals.functions import atoms_in, linear_in, unknowns
from matchproof.theory.search.reals.points import Array
from matchproof.theory.search.reals.scope import Scope
from matchproof.theory.sizes import SCALAR

ORDERS = (1, 2, 4)
MAX_ATTEMPTS = 2


def note_values(context: Context, statement: Atom) -> None:
    """Records the value that an equation gives a limit; and for a limit of an exp, that of its exponent too."""
    for p in statement.args if statement.op == "and" else [statement]:
        limits = [atom for atom in p.args[0].atoms if atom.op == "limit"] if p.op == "zero" else []
        if len(limits) == 1 and p.args[0].shape == SCALAR and (line := linear_in(p.args[0], limits[0])):
            (limit,), value = limits, -line[1] * f.inverse(line[0])
            context.stated_limits[limit] = value
            if (atom := limit.args[0].lone_atom) and atom.op == "exp":
                context.stated_limits[f.limit(limit.detail, atom.args[0]).atoms[0]] = log(value)


def threshold(x: Atom, term: Poly | Atom) -> Atom:
    """That x is above 2, and above four times the size of each other real variable."""
    squares = total(SCALAR, (y.poly * y.poly for y in sorted(term.free) if y is not x and y.shape == SCALAR))
    return f.pd(x.poly - (ONE + squares) * 2)


def _scales(scope: Scope, x: Atom, gap: Poly) -> Iterator[Poly]:
    """Candidates for the constant of a rate: powers of the time scales of exps, of denominators and of parameters."""
    atoms = atoms_in(gap)
    rates = [line[0] for atom in atoms if atom.op == "exp" and (line := linear_in(atom.args[0], x))]
    sizes = [f.inverse(rate) for rate in rates] + [a.poly for a in atoms if a.op == "inv" and x not in a.free]
    sizes += [ONE + total(SCALAR, (y.poly * y.poly for y in sorted(unknowns(gap) - {x})))]
    signed = [size * side for size in sizes if size.atoms and (side := scope.points.sign(size))]
    yield from dict.fromkeys([ONE, *(size**k for k in range(1, 5) for size in signed)])


def _sizes(scope: Scope, x: Atom, term: Poly, shift: float) -> Array:
    """The size of a term at each point once x is shifted, or 0 where floats overflow."""
    return np.nan_to_num(abs(scope.points.at({x: scope.points(x.poly) + shift})(term)), posinf=0)


@np.errstate(all="ignore")
def _ceilings(scope: Scope, x: Atom, gap: Poly, scaled: Poly) -> Iterator[Poly]:
    """Terms free of x that seem to bound the size of `scaled`."""
    near, far = (_sizes(scope, x, scaled, shift) for shift in (1e2, 1e5))
    if (far > 1.5 * near + 1e-3).mean() > 0.5:
        return iter(())
    sizes = np.fmax(_sizes(scope, x, scaled, 0), near)
    ratios = ((scale, sizes / scope.points(scale)) for scale in _scales(scope, x, gap))
    tops = [(scale, ratio[np.isfinite(ratio)].max(initial=0.0)) for scale, ratio in ratios]
    return (
        scale * Fraction(int(2 * top) + 1) for scale, top in sorted(tops, key=lambda each: max(each[1], 1)) if top < 300
    )


def _vanishing(scope: Scope, x: Atom, gap: Poly, k: int) -> Theorem | None:
    """That gapᵏ tends to 0, since x·gapᵏ is bounded."""
    scaled = x.poly * gap**k
    scope.fuel.burn(40)
    for _, ceiling in zip(range(MAX_ATTEMPTS), _ceilings(scope, x, gap, scaled), strict=False):
        above = reals.deepening(scope, ceiling - scaled, strict=False, levels=2)
        below = above and reals.deepening(scope, ceiling + scaled, strict=False, levels=2)
        if above and below:
            # The kernel bounds only atoms, and max(y, y) is an atom that equals y.
            equal, atom = elementary.larger(elementary.number(0), scaled), f.maximum(scaled, scaled)
            bound = plus_zeros(inference.weakened(inference.times(above, below)), [multiple(equal, -(atom + scaled))])
            return rules.tends(x, gap**k, ZERO, inference.scaled_equation(equal, -1), [(atom, bound)])
    return None


def _from_power(x: Atom, term: Poly, value: Poly, sign: Theorem, k: int, vanishing: Theorem) -> Theorem:
    """That the term tends to the value, since their distance is the root of a power that tends to 0."""
    power, side = sign.poly**k, 1 if sign.poly == term - value else -1
    holes = [f.fresh(variable("", SCALAR), term.free | value.free | {x}, stem) for stem in ("_p", "_r")]
    rest = term - value - f.root(power, k) * side
    equal = elementary.root_value(power, k, sign, rules.number(ZERO))
    nothing = rules.tends(x, rest, ZERO, inference.scaled_equation(equal, x.poly * -side), [])
    template = value + f.root(holes[0].poly, k) * side + holes[1].poly
    parts = [(holes[0], power, ZERO, vanishing), (holes[1], rest, ZERO, nothing)]
    converges, limit = inference.parts(rules.continuity(x, template, parts, rules.tautology(f.TRUE, [])))
    at_zero = elementary.root_value(ZERO, k, elementary.number(0), rules.number(ZERO))
    return rules.tautology(rules.tending(x, term, value), [converges, plus_zeros(limit, [multiple(at_zero, side)])])


def by_rate(large: Context, x: Atom, term: Poly) -> Theorem | None:
    """The limit of a term, in a context where x is large."""
    value = large.stated_limits.get(f.limit(x, term).atoms[0], ZERO)
    gap = term - value
    scope = reals.scope_for(large, gap)
    if not scope.points.count or (_sizes(scope, x, gap, 1e9) > 0.05).mean() > 0.3:
        return None
    if found := _vanishing(scope, x, gap, 1):
        hole = f.fresh(variable("", SCALAR), gap.free | {x})
        return rules.continuity(x, value + hole.poly, [(hole, gap, ZERO, found)], rules.tautology(f.TRUE, []))
    sign = reals.deepening(scope, gap * (scope.points.sign(gap) or 1), strict=False, levels=1)
    for k in ORDERS[1:] if sign else ():
        if sign and (found := _vanishing(scope, x, gap, k)):
            return _from_power(x, term, value, sign, k, found)
    return None

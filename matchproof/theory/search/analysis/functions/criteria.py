"""Tests for the class of a whole function: by its tangents, by its first and second slopes, and piece by piece."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from matchproof.theory.kernel import analysis, lambdas, laws, probability, rules
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, scalar, total, variable
from matchproof.theory.library import calculus, elementary, inference, lipschitz, magnitudes, rewriting, termwise
from matchproof.theory.library.calculus import HALF, ONE, ZERO, for_all
from matchproof.theory.library.inference import by_logic, multiple, plus_zeros, weakened
from matchproof.theory.library.replacement import opened, replaced
from matchproof.theory.search.algebra.monomials import all_atoms, inside
from matchproof.theory.search.analysis.functions.known import conditions, functions_in
from matchproof.theory.search.analysis.functions.parts import has_kinks
from matchproof.theory.search.analysis.functions.regularity import computed
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.search.reals.functions import is_function
from matchproof.theory.search.reals.points import Points
from matchproof.theory.sizes import SCALAR

MAX_KINKS = 6
STEP, TOLERANCE = 1 / 16, 1e-6
SLOPES = tuple(map(Fraction, ("1/4", "1/2", "1", "2")))
_T = variable("slope:t", SCALAR)


def along(e: Poly, z: Atom, v: Poly) -> Poly:
    """The slope in z along v. At a maximum of two terms it is that of the larger."""
    kinks = [a for a in all_atoms(e) if a.op == "max" and z in a.free]
    holes = {a: variable(f"slope:{k}", SCALAR) for k, a in enumerate(kinks)}
    smooth = replaced(e, {a: hole.poly for a, hole in holes.items()})
    parts = [f.substitute(derivative(f.substitute(smooth, {z: z.poly + _T.poly * v}), _T), {_T: ZERO})]
    for atom in (a for a in kinks if holes[a] in smooth.free):
        (a, b), first = (along(arg, z, v) for arg in atom.args), laws.indicator(f.psd(atom.args[0] - atom.args[1]))
        parts.append(derivative(smooth, holes[atom]) * (first * a + (ONE - first) * b))
    return f.substitute(total(e.shape, parts), {hole: a.poly for a, hole in holes.items()})


def _gap(kink: Atom) -> Poly:
    return kink.args[0].args[0] if kink.op == "indicator" else kink.args[0] - kink.args[1]


def by_pieces(setting: Setting, poly: Poly, values: Mapping[Atom, Theorem]) -> Theorem | None:
    """poly ≥ 0, on each side of each maximum and indicator in it. `values` settles some of them."""
    kinks = [a for a in all_atoms(poly) if a.op in ("max", "indicator") and a not in values]
    if sum(a.op == "max" for a in kinks) > MAX_KINKS:
        return None

    def settled(term: Poly) -> Theorem:
        return rewriting.rewritten(term, values.get) or rules.number(ZERO)

    setting.fuel.burn(30)
    if not kinks:
        piece = poly - (step := settled(poly)).poly
        found = setting.plainly(f.psd(piece), Effort.ROUTINE) or nonnegative(setting, piece, Effort.THOROUGH)
        return found and weakened(plus_zeros(found, [multiple(step)]))
    # Inner kinks come first. The cases of an indicator settle its maximum too.
    gap = _gap(min(kinks, key=lambda atom: (_gap(atom).depth, atom.op, atom.key)))
    plain = gap - (step := settled(gap)).poly
    cases, proofs = inference.by_trichotomy(f.either(f.psd(plain), f.pd(-plain)), plain), []
    for case, side in zip(map(rules.assume, cases.conclusion.args), (1, -1), strict=True):
        sign = plus_zeros(case, [multiple(step, side)])
        new = {atom: value for atom in kinks if (value := _settled(atom, gap, sign))}
        more = {atom: inference.chained([value, settled(atom.poly - value.poly)]) for atom, value in new.items()}
        if (found := by_pieces(setting.knowing(case), poly, {**values, **more})) is None:
            return None
        proofs.append(found)
    return termwise.by_cases(cases, proofs)


def _between_two_numbers(setting: Setting, poly: Poly, z: Atom, v: Atom) -> Theorem | None:
    """poly ≥ 0 at arbitrary z and z + v. The pieces are many, so the proof is kept."""
    a, b = (variable(f"piece:{name}", SCALAR) for name in "ab")
    general = f.substitute(poly, {z: a.poly, v: b.poly - a.poly})

    def derive() -> list[Theorem]:
        found = by_pieces(setting, general, {})
        return [found] if found else []

    found = setting.remembered(("pieces", general), general.free, derive)
    return elementary.substituted(found[0], {a: z.poly, b: z.poly + v.poly}) if found else None


def _settled(atom: Atom, gap: Poly, case: Theorem) -> Theorem | None:
    """The value of a maximum or an indicator, where the gap has the sign that the case says."""
    is_first = not inference.is_strict(case)
    if atom.op == "max" and _gap(atom) in (gap, -gap):
        return elementary.larger(weakened(case), atom.args[_gap(atom) != case.poly])
    if atom.op == "indicator" and atom.args[0] is f.psd(gap):
        value = f.zero(atom.poly - ONE * int(is_first))
        return inference.by_trichotomy(value, gap, probability.indicator_values(atom.args[0]), case)
    return None


@dataclass(frozen=True)
class Tangents:
    """That f(z + v) − f(z) − slope − c/2·‖v‖² ≥ 0 for arbitrary z and v, with a slope that is linear in v."""

    theorem: Theorem
    z: Atom
    v: Atom
    c: Poly

    def at(self, point: Poly, step: Poly) -> Theorem:
        return elementary.substituted(self.theorem, {self.z: point, self.v: step})


def two_points(setting: Setting, function: Poly) -> tuple[Atom, Atom, Setting]:
    z, setting = setting.introducing(lambdas.parameter(function))
    return z, *setting.introducing(z)


def nonnegative(setting: Setting, poly: Poly, effort: Effort) -> Theorem | None:
    """poly ≥ 0, with half of the fuel. A formula goes straight to the prover for matrices."""
    if poly.constant is not None:
        return weakened(elementary.number(poly.constant)) if poly.constant >= 0 else None
    is_formula = not any(atom.op in ("apply", "series", "E") for atom in inside(poly))
    return setting.fuel.try_with_half(setting.plainly if is_formula else setting.prove, f.psd(poly), effort)


def _form(setting: Setting, form: Poly, v: Atom, effort: Effort) -> Theorem | None:
    """That a quadratic form in v is not negative. A number v is left out."""
    if v.shape != SCALAR:
        return nonnegative(setting, form, effort)
    found = nonnegative(setting, f.substitute(form, {v: ONE}), effort)
    return found and inference.times(inference.gram(v.poly), found)


def _risen(setting: Setting, term: Poly, slope: Theorem, z: Atom, v: Atom) -> Theorem | None:
    """That a term along z + t·v rises. It is shown to be smooth at z, where its conditions are plain to see."""
    needed = regular(term, frozenset([_T]), smooth=True)
    at_z = setting.prove(f.substitute(needed, {_T: ZERO}), Effort.ROUTINE)
    return at_z and calculus.rise(_T, term, slope, elementary.substituted(at_z, {z: z.poly + _T.poly * v.poly}))


def _differences(function: Poly, order: int) -> np.ndarray:
    """Slopes or curvatures of a function of a number on a grid, with each parameter at 1. They only suggest."""
    z, e, grid = *opened(function.atoms[0]), np.arange(-8, 8, STEP)
    given = {atom: np.ones(len(grid)) for atom in all_atoms(e) if not is_function(atom)}
    return np.diff(Points(len(grid), given | {z: grid})(e), order) / STEP**order


def likely_moduli(function: Poly, moduli: Sequence[Poly]) -> Sequence[Poly]:
    """The first of these falling numbers that floats do not rule out. For a function of a vector, all of them."""
    if lambdas.parameter(function).dims != SCALAR:
        return moduli
    least = _differences(function, 2).min()
    return [c for c in moduli if (c.constant or 0) <= least + TOLERANCE][:1]


def lipschitz_constant(setting: Setting, function: Poly) -> Theorem | None:
    """`lipschitz(f, G)` for some G: a known one, or for a formula a round number or one of its parameters."""
    if functions_in(function):
        return next((theorem for _, theorem in conditions(setting, "lipschitz", function)), None)
    most = abs(_differences(function, 1)).max() if lambdas.parameter(function).dims == SCALAR else 1
    bounds = [x.poly for x in sorted(function.free) if x.shape == SCALAR and most <= 1 + TOLERANCE]
    bounds += [scalar(c) for c in SLOPES if most <= c + TOLERANCE][:1]
    return next(filter(None, (lipschitz_by_slopes(setting, function, c, Effort.ROUTINE) for c in bounds)), None)


def tangents(setting: Setting, function: Poly, moduli: Iterable[Poly], effort: Effort) -> Tangents | None:
    """The tangents with the first of these moduli that can be proved."""
    z, v, setting = two_points(setting, function)
    e, t = lambdas.applied(function, z.poly), _T.poly
    if has_kinks(e, z) and z.shape != SCALAR:
        return None
    slope, length, is_abstract = along(e, z, v.poly), f.squared_norm(v.poly), bool(functions_in(function))
    setting.fuel.burn(40 * len(slope.terms))

    def moved(term: Poly, by: Poly) -> Poly:
        return f.substitute(term, {z: z.poly + by * v.poly})

    def monotone(c: Poly) -> Iterator[Theorem | None]:
        if is_abstract:
            yield nonnegative(setting, moved(slope, ONE) - slope - c * length, effort)
        if second := _form(setting, along(slope, z, v.poly) - c * length, v, effort):
            there = elementary.substituted(second, {z: z.poly + t * v.poly})
            yield _risen(setting, moved(slope, t) - c * t * length, there, z, v)

    def proofs(c: Poly) -> Iterator[Theorem | None]:
        above = moved(e, t) - e - t * slope - c * t * t * length * HALF
        if has_kinks(e, z):
            yield _between_two_numbers(setting, f.substitute(above, {_T: ONE}), z, v)
            return
        if is_abstract:
            yield nonnegative(setting, f.substitute(above, {_T: ONE}), effort)
        for rising in filter(None, monotone(c)):
            scaled = elementary.substituted(rising, {v: t * v.poly})
            yield _risen(setting, above, inference.divided(scaled, rules.assume(f.pd(t)), derivative(above, _T)), z, v)

    return next((Tangents(found, z, v, c) for c in moduli for found in proofs(c) if found), None)


def differentiable_by_pieces(setting: Setting, function: Poly, moduli: tuple[Poly, ...]) -> Theorem | None:
    """That a function of a number is differentiable across its kinks, since it stays near its tangents."""
    x = variable("slope:x", SCALAR)
    functions = [calculus.multiplied(function, sign) for sign in (1, -1)]
    sides = (tangents(setting, each, likely_moduli(each, moduli), Effort.ROUTINE) for each in functions)
    if (lower := next(sides)) is None or (upper := next(sides)) is None:
        return None
    z, y, c = lower.z, lower.v, -lower.c - upper.c
    close = []
    for side in (lower, upper):
        # c + m/2 ≥ 0 for each modulus m.
        if (room := setting.prove(f.psd(c + side.c * HALF), Effort.ROUTINE)) is None:
            return None
        step = y.poly - z.poly
        close.append(inference.added([side.at(z.poly, step), inference.times(room, inference.gram(step))]))
    slope = lambdas.function(x, along(lambdas.applied(function, x.poly), x, ONE))
    each = for_all(by_logic(f.both(*(side.conclusion for side in close)), close), z, y)
    return tautology(lambdas.differentiable(function), [analysis.second_order(function, slope, c), each])


def lipschitz_by_slopes(setting: Setting, function: Poly, bound: Poly, effort: Effort) -> Theorem | None:
    """`lipschitz(f, G)` from a bound on the slopes, or for a function of a number piece by piece."""
    z, v, setting = two_points(setting, function)
    e = lambdas.applied(function, z.poly)
    if has_kinks(e, z):
        return _lipschitz_by_pieces(setting, function, bound, z, v) if z.shape == SCALAR else None
    if (smooth := setting.prove(lambdas.differentiable(function), Effort.ROUTINE)) is None:
        return None
    room = bound * bound * f.squared_norm(v.poly) - f.squared_norm(lambdas.slope(function, z.poly, v.poly))
    wanted, same = computed(setting.knowing(smooth), f.psd(room))
    found = _form(setting, wanted.args[0], v, effort)
    return found and lipschitz.from_slopes(
        function, bound, smooth, for_all(by_logic(f.psd(room), [found, *same]), z, v)
    )


def _lipschitz_by_pieces(setting: Setting, function: Poly, bound: Poly, z: Atom, v: Atom) -> Theorem | None:
    step, gap = v.poly, lambdas.applied(function, z.poly + v.poly) - lambdas.applied(function, z.poly)
    sides = []
    for side in (1, -1):
        if (found := _between_two_numbers(setting, bound * magnitudes.magnitude(step) + gap * side, z, v)) is None:
            return None
        sides.append(found)
    whole = plus_zeros(inference.times(*sides), [multiple(magnitudes.magnitude_square(step), -bound * bound)])
    each = elementary.substituted(whole, {v: v.poly - z.poly})
    return calculus.folded(lambdas.lipschitz(function, bound), for_all(each, z, v))

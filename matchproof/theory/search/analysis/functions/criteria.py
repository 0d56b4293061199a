"""Tests for the class of a whole function: by its tangents, by its first and second slopes, and piece by piece."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from matchproof.theory.kernel import analysis, lambdas, laws, probability, rules
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, total, variable
from matchproof.theory.library import calculus, elementary, inference, lipschitz, rewriting, termwise
from matchproof.theory.library.calculus import HALF, ONE, ZERO, for_all
from matchproof.theory.library.inference import by_logic, multiple, plus_zeros, weakened
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import all_atoms, inside
from matchproof.theory.search.analysis.functions.known import functions_in
from matchproof.theory.search.analysis.functions.parts import has_kinks
from matchproof.theory.search.analysis.functions.regularity import computed
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR

MAX_KINKS = 6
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


def by_pieces(setting: Setting, poly: Poly, effort: Effort) -> Theorem | None:
    """poly ≥ 0, on each side of each maximum and indicator in it."""
    kinks = sorted(a for a in all_atoms(poly) if a.op in ("max", "indicator"))
    if not kinks or sum(a.op == "max" for a in kinks) > MAX_KINKS:
        return setting.plainly(f.psd(poly), effort)
    setting.fuel.burn(30)
    gap = kinks[0].args[0].args[0] if kinks[0].op == "indicator" else kinks[0].args[0] - kinks[0].args[1]
    cases, proofs = inference.by_trichotomy(f.either(f.psd(gap), f.pd(-gap)), gap), []
    for case in map(rules.assume, cases.conclusion.args):
        step = rewriting.rewritten(poly, lambda atom, case=case: _settled(atom, gap, case))  # type: ignore[misc]
        if step is None or (found := by_pieces(setting.knowing(case), poly - step.poly, effort)) is None:
            return None
        proofs.append(weakened(plus_zeros(found, [multiple(step)])))
    return termwise.by_cases(cases, proofs)


def _settled(atom: Atom, gap: Poly, case: Theorem) -> Theorem | None:
    """The value of a maximum or an indicator, where the gap has the sign that the case says."""
    is_first = not inference.is_strict(case)
    if atom.op == "max" and atom.args[0] - atom.args[1] == gap:
        return elementary.larger(weakened(case), atom.args[not is_first])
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


def _risen(setting: Setting, term: Poly, slope: Theorem) -> Theorem | None:
    smooth = setting.prove(regular(term, frozenset([_T]), smooth=True), Effort.ROUTINE)
    return smooth and calculus.rise(_T, term, slope, smooth)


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
        if second := nonnegative(setting, along(slope, z, v.poly) - c * length, effort):
            yield _risen(
                setting, moved(slope, t) - c * t * length, elementary.substituted(second, {z: z.poly + t * v.poly})
            )

    def proofs(c: Poly) -> Iterator[Theorem | None]:
        above = moved(e, t) - e - t * slope - c * t * t * length * HALF
        if has_kinks(e, z):
            yield setting.fuel.try_with_half(by_pieces, setting, f.substitute(above, {_T: ONE}), Effort.ROUTINE)
            return
        if is_abstract:
            yield nonnegative(setting, f.substitute(above, {_T: ONE}), effort)
        for rising in filter(None, monotone(c)):
            scaled = elementary.substituted(rising, {v: t * v.poly})
            yield _risen(setting, above, inference.divided(scaled, rules.assume(f.pd(t)), derivative(above, _T)))

    return next((Tangents(found, z, v, c) for c in moduli for found in proofs(c) if found), None)


def differentiable_by_pieces(setting: Setting, function: Poly, moduli: tuple[Poly, ...]) -> Theorem | None:
    """That a function of a number is differentiable across its kinks, since it stays near its tangents."""
    x = variable("slope:x", SCALAR)
    sides = (tangents(setting, calculus.multiplied(function, sign), moduli, Effort.ROUTINE) for sign in (1, -1))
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
        gap = bound * bound * f.squared_norm(z.poly - v.poly) - f.squared_norm(e - lambdas.applied(function, v.poly))
        found = by_pieces(setting, gap, Effort.ROUTINE) if z.shape == SCALAR else None
        return found and calculus.folded(lambdas.lipschitz(function, bound), for_all(found, z, v))
    if (smooth := setting.prove(lambdas.differentiable(function), Effort.ROUTINE)) is None:
        return None
    room = bound * bound * f.squared_norm(v.poly) - f.squared_norm(lambdas.slope(function, z.poly, v.poly))
    wanted, same = computed(setting.knowing(smooth), f.psd(room))
    found = nonnegative(setting, wanted.args[0], effort)
    return found and lipschitz.from_slopes(
        function, bound, smooth, for_all(by_logic(f.psd(room), [found, *same]), z, v)
    )

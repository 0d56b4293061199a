"""What a known `forall` over values says of slopes: where it is tight, or everywhere if it is an equation."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.calculus import regular
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, total
from matchproof.theory.library import calculus, convexity, derivatives, elementary, inference, lipschitz
from matchproof.theory.library.calculus import ZERO
from matchproof.theory.library.record import over
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.functions import known, parts
from matchproof.theory.search.analysis.functions.curvature import Segment
from matchproof.theory.search.analysis.functions.regularity import name_of, with_formulas
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR


def _is_smooth(setting: Setting, e: Poly, w: Atom) -> Theorem | None:
    with suppress(Refusal):
        return None if parts.has_kinks(e, w) else setting.prove(f.forall(w, regular(e, frozenset([w]), smooth=True)))
    return None


def _stationary(setting: Setting, w: Atom, e: Poly, z: Poly, least: Theorem) -> Iterator[Theorem]:
    """That the gradient is zero at z, where e is least."""
    function = lambdas.function(w, e)
    if found := setting.prove(lambdas.differentiable(function)):
        yield with_formulas(setting, convexity.subgradient_is_gradient.derive(function, z * 0, z, found, least))


def _variational(on: Segment, universal: Theorem, guards: Sequence[Atom], e: Poly, z: Poly) -> Iterator[Theorem]:
    """The same `forall`, with the tangent at z in place of each smooth part of e. The others must be convex."""
    others = parts.split(e, on.w, 2)[1]
    kinked = total(SCALAR, (part * c for part, c in others.items() if not _is_smooth(on.setting, part, on.w)))
    sag, smooth = on.below(kinked), _is_smooth(on.setting, e - kinked, on.w)
    if sag is None or smooth is None or parts.degree(e - kinked, on.w) <= 1:
        return
    signs = [weight.conclusion for weight in on.weights]
    chord = elementary.substituted(elementary.discharged(sag.theorem, signs), {on.y: z})
    chord = tautology(
        chord.conclusion.args[-1] if chord.conclusion.op == "or" else chord.conclusion, [chord, *on.weights]
    )
    inside_at_x = [f.substitute(guard, {on.w: on.x.poly}) for guard in guards]
    point = f.substitute(on.points[2], {on.y: z})
    there = on.setting.assuming(*inside_at_x).detached(rules.instantiate(universal, point), Effort.THOROUGH)
    if there is not None:
        whole = inference.added([there, chord])
        at_z = on.setting.prove(f.substitute(regular(whole.poly, frozenset([on.s]), smooth=True), {on.s: ZERO}))
        if at_z:
            yield rules.generalise(elementary.discharged(calculus.slope_at_zero(on.s, whole, at_z), inside_at_x), on.x)


def _everywhere(on: Segment, universal: Theorem, guard: Atom, e: Poly, z: Poly) -> Iterator[Theorem]:
    """That a convex e is nowhere negative, if it is zero at z and the guard is a ball around z."""
    guard = (guard.op == "not" and inference.opposite_order(guard.args[0])) or guard
    if guard.op not in ("psd", "pd") or guard.args[0].shape != SCALAR:
        return
    radius, s = f.substitute(guard.args[0], {on.w: z}), on.s.poly
    radius = replaced(radius, {a: ZERO for a in radius.atoms if a.op in ("root", "max") and set(a.args) == {ZERO}})
    distance = radius - f.substitute(guard.args[0], {on.w: on.x.poly})
    if not (radius.terms and (wide := on.setting.prove(f.pd(radius))) and (far := on.nonnegative(distance))):
        return
    near = on.setting.assuming(short := f.pd(radius - s * distance), moves := f.pd(s))
    there = near.detached(rules.instantiate(universal, z + s * (on.x.poly - z)), Effort.THOROUGH)
    if not (there and (sag := on.relaxed(on.below(e), ZERO))):
        return
    chord = elementary.substituted(sag.theorem, {on.y: z})
    found = inference.divided(inference.added([there, chord]), rules.assume(moves), f.substitute(e, {on.w: on.x.poly}))
    # The step s = r/(2r + distance) stays in the ball.
    whole = inference.added([wide, wide, far])
    share, cancels = inference.reciprocal(whole), inference.cancelled(whole)
    step = inference.times(wide, share)
    rest = inference.plus_zeros(inference.times(inference.added([wide, far]), share), [inference.multiple(cancels, -1)])
    room = inference.times(inference.added([wide, wide]), step)
    room = inference.plus_zeros(room, [inference.multiple(cancels, -radius)])
    found = elementary.substituted(rules.discharge(found, short), {on.s: step.poly})
    signs = [step, room, inference.weakened(step), inference.weakened(rest)]
    yield rules.generalise(tautology(f.psd(f.substitute(e, {on.w: on.x.poly})), [found, *signs]), on.x)


def _first_order(setting: Setting, universal: Theorem) -> Iterator[Theorem]:
    p = universal.conclusion
    on = Segment.of(setting, p.detail)
    body = f.substitute(p.args[0], {p.detail: on.w.poly})
    *denials, last = body.args if body.op == "or" else [body]
    if last.op != "psd" or (e := last.args[0]).shape != SCALAR or parts.degree(e, on.w) <= 1:
        return
    affine, _ = parts.split(e, on.w, 1)
    if not denials and name_of(lambdas.function(on.w, e - affine)):
        return
    atoms = (a for a in inside(e) if a.free <= p.free and a.shape and a.op in ("var", "apply") and a.sort == "any")
    points = (z for a in atoms for z in (a.poly, *a.args[1:]) if z.shape == on.w.dims)
    if (z := next((z for z in points if not f.substitute(e, {on.w: z}).terms), None)) is None:
        return
    if not denials and _is_smooth(on.setting, e, on.w):
        yield from _stationary(on.setting, on.w, e, z, universal)
    else:
        yield from _everywhere(on, universal, f.negation(denials[0]), e, z) if len(denials) == 1 else ()
        yield from _variational(on, universal, [f.negation(each) for each in denials], e, z)


def first_order(setting: Setting, universal: Theorem) -> list[Theorem]:
    """The condition for optimality, if the `forall` says that some point minimises a function over a convex set."""
    inner = setting.branch()

    def derive() -> list[Theorem]:
        with suppress(Refusal):
            return list(_first_order(inner, universal))
        return []

    if not inner.first_time("first order", universal.conclusion):
        return []
    return inner.remembered(("first order", universal.conclusion), frozenset(), derive)


def differentiated(setting: Setting, universal: Theorem, point: Poly) -> Iterator[Theorem]:
    """That the gradient of e is zero at the point, if e is zero for all values and is differentiable."""
    p = universal.conclusion
    if p.args[0].op != "zero" or point.shape != p.detail.dims or p.args[0].args[0].shape[1] != 1:
        return
    w, body, inner = setting.opening(p)
    function = lambdas.function(w, body.args[0])
    if (point.shape[1] == 1 or function.shape == SCALAR) and (found := inner.prove(lambdas.differentiable(function))):
        yield with_formulas(inner, lipschitz.constant_map(function, point, found, universal))


def decoded(setting: Setting, universal: Theorem, point: Poly) -> Iterator[Theorem]:
    """A bound on the Jacobian of F at the point, if h(F(x)) is linear in x for a Lipschitz h."""
    p = universal.conclusion
    if p.args[0].op != "zero" or point.shape != p.detail.dims or p.args[0].args[0].shape != SCALAR:
        return
    w, body, inner = setting.opening(p)
    linear, others = parts.split(body.args[0], w, 1)
    for value, c in others.items() if len(others) == 1 else ():
        atom, a = value.lone_atom, parts.coefficient(linear, w)
        if not atom or atom.op != "apply" or a is None or not c.constant:
            return
        outer, inside_map = over(atom.args[1].shape, atom.args[0]), lambdas.function(w, atom.args[1])
        same = rules.generalise(inference.scaled_equation(rules.instantiate(universal, w.poly), 1 / c.constant), w)
        for bound, condition in known.conditions(setting, "lipschitz", outer):
            if (sign := inner.prove(f.psd(bound))) and (smooth := inner.prove(lambdas.differentiable(inside_map))):
                slopes = a * (-1 / c.constant)
                found = derivatives.decoded(outer, bound, inside_map, slopes, point, condition, sign, smooth, same)
                yield from (with_formulas(inner, each) for each in (found, inference.traced(found)))

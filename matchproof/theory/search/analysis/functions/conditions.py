"""Goals that say a function is convex, smooth, Lipschitz or differentiable, or has a subgradient."""

from collections.abc import Iterator

from matchproof.theory.kernel import analysis, lambdas
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import calculus, convexity, elementary, inference, operator_norms, smoothness
from matchproof.theory.library.calculus import ZERO
from matchproof.theory.library.record import over
from matchproof.theory.library.replacement import opened
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.analysis.functions import criteria, known, layers, parts
from matchproof.theory.search.analysis.functions.changes import Changes, norm
from matchproof.theory.search.analysis.functions.curvature import MODULI, Sag, Segment
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def _sags(on: Segment, function: Poly, mu: Poly, effort: Effort) -> Iterator[Sag | None]:
    fuel = on.setting.fuel
    sag = fuel.try_with(fuel.left * 2 // 3, on.below, lambdas.applied(function, on.w.poly))
    yield on.relaxed(sag, mu * f.squared_norm(on.v.poly), Effort.THOROUGH)
    if not known.functions_in(function) or on.setting.prove(lambdas.differentiable(function)):
        found = criteria.tangents(on.setting, function, [mu], effort)
        yield on.by_tangents(found, on.w.poly) if found else None


@method(Effort.ROUTINE, lambda _, goal: goal.op == "convex", share=0.8)
def convex(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """From the parts of the function, or else from its slopes."""
    on = Segment.of(setting, lambdas.parameter(goal.args[0]))
    sag = next(filter(None, _sags(on, goal.args[0], goal.args[1], effort)), None)
    return convexity.from_chords(goal, sag.theorem, on.x, on.y, on.s) if sag else None


@method(Effort.ROUTINE, lambda _, goal: goal.op == "smooth" and goal.args[0].shape == SCALAR, share=0.8)
def smooth(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """From a curvature between −L and L."""
    function, bound = goal.args
    needed = [f.psd(bound), lambdas.differentiable(function)]
    needed += [lambdas.convex(calculus.multiplied(function, side), -bound) for side in (-1, 1)]
    proofs = []
    for p in needed:
        found = convex.prove(setting, p, effort) if p.op == "convex" else setting.prove(p, effort)
        if found is None:
            return None
        proofs.append(found)
    return smoothness.from_curvatures(function, bound, *proofs)


def _changes(on: Segment, function: Poly, bound: Poly, effort: Effort) -> Iterator[Theorem | None]:
    """Attempts at G‖x − y‖ − (f(x) − f(y)) ≥ 0."""
    e = lambdas.applied(function, on.w.poly)
    for changes in (Changes(on, bound, by_lengths) for by_lengths in (True, False)):
        if (found := changes.of(e)) is None:
            break
        raised = changes.raised(found, bound * norm(on.v.poly), Effort.THOROUGH)
        yield raised.theorem if raised else None
    if known.functions_in(function):
        a, b, _ = on.values(e)
        yield on.nonnegative(bound * norm(on.x.poly - on.y.poly) - a + b, effort)


@method(Effort.ROUTINE, lambda _, goal: goal.op == "lipschitz" and goal.args[0].shape == SCALAR, share=0.6)
def lipschitz_by_parts(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    function, bound = goal.args
    on = Segment.of(setting, lambdas.parameter(function))
    if (found := next(filter(None, _changes(on, function, bound, effort)), None)) is None:
        return None
    square = operator_norms.frobenius_root(on.x.poly - on.y.poly)[1]
    whole = inference.plus_zeros(inference.times(found, on.back(found)), [inference.multiple(square, -bound * bound)])
    return calculus.folded(goal, calculus.for_all(inference.weakened(whole), on.x, on.y))


@method(Effort.ROUTINE, lambda _, goal: goal.op == "lipschitz" and goal.args[0].shape[1] == 1, share=0.4)
def lipschitz_by_layers(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    function, bound = goal.args
    on = Segment.of(setting, lambdas.parameter(function))
    if (found := layers.stretch(on, lambdas.applied(function, on.w.poly))) is None:
        return None
    (length, square), (gap, its_square) = map(operator_norms.frobenius_root, (on.x.poly - on.y.poly, found.term))
    constant = by_power(found.theorem.poly + gap.poly, length.poly.atoms[0]).get(1, ZERO)
    if (spare := on.nonnegative(bound - constant, effort)) is None:
        return None
    below = inference.added([found.theorem, inference.times(spare, length)])
    zeros = [inference.multiple(square, -bound * bound), inference.multiple(its_square)]
    whole = inference.plus_zeros(inference.times(below, inference.added([below, gap, gap])), zeros)
    return calculus.folded(goal, calculus.for_all(inference.weakened(whole), on.x, on.y))


@method(Effort.ROUTINE, lambda _, goal: goal.op in known.CONDITIONS, share=0.7)
def by_definition(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    found = setting.prove(calculus.defining(goal), effort)
    return found and calculus.folded(goal, found)


@method(Effort.ROUTINE, lambda _, goal: goal.op == "lipschitz", share=0.9)
def lipschitz_by_slopes(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    return criteria.lipschitz_by_slopes(setting, goal.args[0], goal.args[1], effort)


def _veiled(setting: Setting, e: Poly, w: Atom, name: Poly) -> tuple[Poly, Poly] | None:
    """The formula with a name for the one outer function that has its kinks, and that function."""
    low, others = parts.split(e, w, 2)
    kinked = {part: c for part, c in others.items() if parts.has_kinks(part, w)}
    if general := parts.general_term(setting, kinked):
        found = _veiled(general.setting, general.term, w, name)
        return found and (e + general.total(found[0] - general.term), found[1])
    for c, whole in (parts.common_factor(each, w) for each in (e, e - low)):
        for outer, u in parts.compositions(whole, w)[:1]:
            return e + c * (lambdas.applied(name, u) - whole), outer
    return None


@method(Effort.ROUTINE, lambda _, goal: goal.op == "differentiable" and goal.args[0].shape == SCALAR, share=0.9)
def differentiable_across_kinks(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """For a function such as Huber's loss, whose pieces meet with equal slopes."""
    w, e, setting = setting.opening(goal.args[0].atoms[0])
    name, setting = setting.introducing(variable("", SCALAR, "function any"))
    found = _veiled(setting, e, w, name.poly) if parts.has_kinks(e, w) else None
    if found is None or lambdas.parameter(found[1]).dims != SCALAR:
        return None
    whole = setting.assuming(lambdas.differentiable(over(SCALAR, name.poly))).prove(
        lambdas.differentiable(lambdas.function(w, found[0]))
    )
    outer = whole and criteria.differentiable_by_pieces(setting, found[1], MODULI)
    return whole and outer and tautology(goal, [elementary.substituted(whole, {name: found[1]}), outer])


def _asks_for_a_subgradient(_: Setting, goal: Atom) -> bool:
    none = goal.args[0] if goal.op == "not" else goal
    body = f.negation(none.args[0]) if goal.op == "not" and known.over_values(none) else goal
    return goal.op == "not" and known.over_values(body) and body.args[0].op == "psd"


@method(Effort.ROUTINE, _asks_for_a_subgradient)
def has_a_subgradient(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    g, body = opened(goal.args[0])
    y, above = opened(f.negation(body))
    if above.args[0].shape != SCALAR or g.dims != y.dims or (step := parts.coefficient(above.args[0], g)) is None:
        return None
    function = lambdas.function(y, f.substitute(above.args[0], {g: g.poly * 0}))
    found = y not in (step + y.poly).free and setting.prove(lambdas.convex(function, ZERO), effort)
    return tautology(goal, [analysis.supporting_hyperplane(function, step + y.poly), found]) if found else None

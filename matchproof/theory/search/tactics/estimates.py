"""The tactic that bounds the norms, absolute values and inner products of a goal by those that are known."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import combinations, islice, product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search import restating
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.context import Context
from matchproof.theory.search.magnitudes import sources
from matchproof.theory.search.magnitudes.balls import Ball
from matchproof.theory.search.magnitudes.estimation import Estimator
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.search.tactics import consequences, naming
from matchproof.theory.sizes import SCALAR

MAX_BALLS, MAX_PAIRS = 10, 8

# Polynomials that are non-negative, each with the way to prove it.
Estimates = dict[Poly, Callable[[], Theorem]]


def _with_traces(poly: Poly) -> Poly:
    return Poly(SCALAR, {m: c for m, c in poly.terms.items() if any(atom.op == "trace" for atom in m[0])})


def _on_smaller_side(poly: Poly) -> list[Atom]:
    return list(dict.fromkeys(atom for (scalars, _), c in poly.terms.items() if c < 0 for atom in scalars))


def _above_atom(context: Context, known: dict[Ball, Atom | None], atom: Atom) -> Estimates:
    """Upper bounds on a norm or an absolute value, by other ones."""
    if (own := sources.of_atom(context, atom)) is None:
        return {}
    found = Estimator(context, [ball for ball, its in known.items() if its is not atom]).bounds(own.term, own.metric)
    return {b.radius - atom.poly: b.above_absolute if atom.op == "max" else b.above_norm for b in found}


def _sides(context: Context, known: list[Ball], x: Poly, *signs: int) -> Estimates:
    found = Estimator(context, known).bounds(x, inference.identity(1)) if x.terms else ()
    return {ball.radius - x * sign: partial(ball.side, sign) for ball in found for sign in signs}


def _on_traces(context: Context, known: list[Ball], goal: Poly) -> Estimates:
    """Bounds on the inner products and the squared norms in the goal and in the assumptions."""
    parts = [-_with_traces(goal), *(_with_traces(theorem.poly) for theorem in sources.assumptions(context))]
    seen, found = {atom for part in parts for atom in part.atoms}, Estimates()
    for part in parts:
        # Where an assumption has a square on its smaller side, that is a ball already.
        if not any(atom.op == "trace" and atom.args[0] is atom.args[-1].T for atom in part.atoms):
            found |= _sides(context, known, part, 1)
    pairs = ((a, b) for a, b in combinations(known, 2) if a.term.shape == b.term.shape != SCALAR and a.term != b.term)
    crossed = ((a, b, x) for a, b in pairs if not seen.isdisjoint((x := (a.term.T @ b.term).trace()).atoms))
    for a, b, x in islice(crossed, MAX_PAIRS):
        found |= dict(islice(_sides(context, [a, b], x, 1, -1).items(), 2))
    for form in (form for form in context.stated_forms.values() if form.is_traced and form.half.shape != SCALAR):
        if set(form.value.atoms) <= set(goal.atoms) and (metric := sources.metric_of(context, form.centre)):
            for ball in Estimator(context, known).bounds(form.half, metric):
                found[ball.radius * ball.radius - form.value] = partial(lambda b: b.proofs[1], ball)
    return found


def _justified(theorem: Theorem, estimates: Estimates) -> Theorem:
    """The theorem with proofs in place of the estimates that it assumed."""
    used = {f.psd(poly): prove for poly, prove in estimates.items() if f.psd(poly) in theorem.hypotheses}
    proofs = [inference.weakened(prove()) for prove in used.values()]
    return tautology(theorem.conclusion, [reduce(rules.discharge, used, theorem), *proofs]) if used else theorem


def _remainders(context: Context, goal: Poly, bounds: dict[Atom, Estimates]) -> Iterator[tuple[Poly, list[Theorem]]]:
    """The goal with a bound in place of each norm on its smaller side, and the inequalities that were taken off."""
    for chosen in product(*bounds.values()):
        rest, used = goal, []
        for atom, estimate in zip(bounds, chosen, strict=True):
            parts = by_power(rest, atom)
            if max(parts, default=0) == 1 and (weight := context.prove_cheaply(f.psd(-parts[1]), 1)):
                used.append(inference.times(weight, rules.assume(f.psd(estimate))))
                rest -= used[-1].poly
        yield from [(rest, used)] if used else []


def _through_norms(context: Context, norms: list[Atom]) -> Callable[[Poly], Theorem]:
    """For a scalar, that it equals another in which the square of each norm has taken the place of one trace."""
    equations: list[tuple[Atom, Theorem]] = []

    def rewritten(poly: Poly) -> Theorem:
        steps = [rules.number(poly * 0)]
        for atom, equation in equations:
            template = partial(lambda p, a, hole: naming.replaced(p, {a: hole}, norms), poly, atom)
            if atom in naming.unknowns(poly, norms):
                steps.append(inference.equal_values(template, equation, atom.poly))
                poly -= steps[-1].poly
        return inference.chained(steps)

    for norm in sorted(norms, key=lambda norm: len(norm.args[0].terms)):
        if sign := context.prove(f.psd(norm.args[0]), 0):
            square = inference.parts(rules.root(sign, 2))[1]
            square = inference.transferred(square, rewritten(square.poly), -1)
            lone = [
                a for a in square.poly.atoms if a.op == "trace" and by_power(square.poly, a).get(1, a.poly).constant
            ]
            for atom in [a for a in lone if max(by_power(square.poly, a)) == 1][:1]:
                equations.append((atom, inference.scaled_equation(square, 1 / square.poly.terms[(atom,), ()])))
    return rewritten


def _by_numbers(context: Context, goal: Goal, norms: list[Atom]) -> Theorem | None:
    """The goal, with its norms and the traces that are left as unknown numbers."""
    rewritten = _through_norms(context, norms)
    known = [t for t in context.assumed if t.poly.shape == SCALAR]
    known, step = [inference.transferred(t, rewritten(t.poly), -1) for t in known], rewritten(goal.poly)
    found = naming.by_naming(context, goal.about(goal.poly - step.poly), known, norms)
    return found and inference.transferred(found, step, 1)


def _has_norms(context: Context, goal: Goal) -> bool:
    if not (context.thorough and restating.is_main(context, goal)) or ("estimates", goal.proposition) in context.done:
        return False
    polys = (goal.poly, *(t.poly for t in context.assumed if t.poly.shape == SCALAR))
    roots = (atom.args[0] for poly in polys for atom in poly.atoms if atom.op == "root")
    return any(context.stated_forms.get(x * (1 / x.content)) and _with_traces(x).terms for x in roots)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "implies(norm(u) <= a and norm(v) <= b and norm(w) <= c, abs(dot(u - v, w)) <= (a + b)*c)",
    when=_has_norms,
    half_fuel=True,
)
def estimate_norms(context: Context, goal: Goal) -> Theorem | None:
    """Applies the triangle inequality, Cauchy-Schwarz and bounds on matrices, and leaves the rest to the scalars."""
    context.done.add(("estimates", goal.proposition))
    context = context.branch()
    consequences.learn_from_traces(context, goal.poly)
    known = dict(islice(sources.in_sight(context, goal.poly).items(), MAX_BALLS))
    own = [atom for atom in _on_smaller_side(goal.poly) if ("estimated", atom) not in context.done]
    context.done.update(("estimated", atom) for atom in own)
    bounds = {atom: above for atom in own if (above := _above_atom(context, known, atom))}
    estimates = _on_traces(context, list(known), goal.poly)
    for atom in (a for theorem in sources.assumptions(context) for a in _on_smaller_side(-theorem.poly)):
        estimates |= _above_atom(context, known, atom)
    estimates = reduce(dict.__or__, bounds.values(), estimates)
    estimates = {poly: prove for poly, prove in estimates.items() if poly.terms and f.psd(poly) not in context.known}
    inner = context.assuming(*map(f.psd, estimates))
    if estimates and (found := inner.prove_cheaply(goal.proposition, 2)):
        return _justified(found, estimates)
    bounds = {atom: kept for atom, each in bounds.items() if (kept := {p: each[p] for p in each if p in estimates})}
    for rest, used in islice(_remainders(context, goal.poly, bounds), 2):
        if found := context.fuel.try_with_half(context.prove, goal.about(rest), goal.effort):
            return _justified(inference.added([found, *used]), estimates)
    norms = [atom for atom in dict.fromkeys(known.values()) if atom and atom.op == "root"]
    return (found := _by_numbers(inner, goal, norms)) and _justified(found, estimates)

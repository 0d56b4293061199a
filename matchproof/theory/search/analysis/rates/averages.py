"""Reduces a bound on the averaged or on the best iterate to one on a weighted sum over the steps."""

from collections.abc import Iterator
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import applied, below
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.induction import ONE, ZERO, at
from matchproof.theory.library.record import over
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.analysis.functions import mixtures
from matchproof.theory.search.analysis.functions.known import conditions
from matchproof.theory.search.analysis.rates.iteration import Iteration, has_steps, is_function_value
from matchproof.theory.search.analysis.rates.quotients import lowest
from matchproof.theory.search.analysis.sequences.instances import count_of, runs_over
from matchproof.theory.search.analysis.sequences.invariants import horizons
from matchproof.theory.search.analysis.sequences.quantifiers import by_the_mean, is_some_step
from matchproof.theory.search.analysis.sequences.steps import UNDER_WAY
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def _is_average(point: Poly) -> bool:
    return any(atom.op == "series" and atom.shape == point.shape for atom in point.atoms)


def _averages(setting: Setting, goal: Atom) -> Iterator[tuple[Atom, Theorem | None]]:
    """Each value in the goal of a function at an average, with the equation that names the average if there is one."""
    for atom in goal.args[0].atoms if goal.op in ("psd", "pd") and goal.args[0].shape == SCALAR else ():
        if is_function_value(atom) and _is_average(point := atom.args[1]):
            yield atom, None
        elif is_function_value(atom) and (name := point.lone_atom):
            for equation in (t for t in setting.facts("zero") if name in t.poly.atoms and _is_average(t.poly)):
                if c := equation.poly.terms.get(next(iter(point.terms))):
                    yield atom, inference.scaled_equation(equation, 1 / c)


def by_jensen(setting: Setting, goal: Atom) -> Theorem | None:
    """The multiple of Jensen's inequality that leaves of the goal one on the mean of the values."""
    if (average := next(_averages(setting, goal), None)) is None:
        return None
    value, named = average
    function, point = over(value.args[1].shape, value.args[0]), value.args[1]
    weight = setting.prove(f.psd(-by_power(goal.args[0], value).get(1, ZERO)))
    for mu, convex in conditions(setting, "convex", function):
        if not weight or not (sign := setting.prove(f.psd(mu))):
            continue
        for jensen in mixtures.of_a_mean(setting, convex, sign, point - named.poly if named else point):
            if named:
                same = inference.equal_values(partial(applied, function), named, point)
                jensen = inference.transferred(jensen, same, -1)
            return inference.times(weight, jensen)
    return None


@method(Effort.ROUTINE, lambda setting, goal: setting.facts("convex") and any(_averages(setting, goal)), share=0.9)
def averaged_iterate(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    gain = by_jensen(setting, goal)
    found = gain and setting.prove(f.build(goal.op, [goal.args[0] - gain.poly]), effort)
    return found and gain and inference.added([found, gain])


def _weights(k: Atom, inner: Setting, excess: Poly) -> Iterator[Theorem]:
    """For a step size that changes: itself, and for a strongly convex function also k + 1 and 1."""
    iteration = Iteration(inner, f.psd(excess), k)
    if not iteration.state or iteration.k not in iteration.step_size.free:
        return
    weights = [at(lowest(iteration.step_size, lambda factor: iteration.k in factor.free), iteration.k, k.poly)]
    if any(known.conclusion.args[1].terms for known in inner.facts("convex")):
        weights = [k.poly + ONE, ONE, *weights]
    yield from filter(None, (inner.prove(f.pd(weight)) for weight in weights))


@method(Effort.ROUTINE, lambda setting, goal: is_some_step(goal) and has_steps(setting), share=0.8)
def best_iterate(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    return by_the_mean(setting, goal, effort, _weights)


def _lower_bounds(setting: Setting, goal: Atom) -> Iterator[tuple[Atom, Poly]]:
    """A variable of the goal that is known to lie below a function's value at each k < T; and T."""
    is_bound = goal.op in ("psd", "pd") and not horizons(goal)
    for p in (p for p in setting.known if is_bound and runs_over(p, "natural")):
        body, count = p.args[0].args[-1], count_of(p)
        if count and isinstance(body, Atom) and body.op == "psd" and any(map(is_function_value, body.args[0].atoms)):
            for x in (x for x in body.args[0].atoms if x.op == "var" and x in goal.args[0].atoms):
                yield from [(x, count)] * (by_power(body.args[0], x).get(1) == -ONE)


@method(Effort.ROUTINE, lambda setting, goal: UNDER_WAY not in setting.tried and any(_lower_bounds(setting, goal)))
def best_value(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Bounds a number that is at most each value by some one of them."""
    x, count = next(_lower_bounds(setting, goal))
    k, inner = setting.introducing(f.NATURAL)
    inner = inner.assuming(within := below(k.poly, count)).at_positions(k)
    bounds = (t for t in inner.facts("psd") if k in t.poly.free and by_power(t.poly, x).get(1) == -ONE)
    if (bound := next(bounds, None)) is None or not (
        weight := setting.prove(f.psd(-by_power(goal.args[0], x).get(1, ZERO)))
    ):
        return None
    gain = inference.times(weight, bound)
    holds = f.build(goal.op, [goal.args[0] - gain.poly])
    some = setting.prove(f.negation(f.forall(k, f.implication(within, f.negation(holds)))), effort)
    return some and without_witnesses(inference.added([rules.assume(holds), gain]), some, [k], [within, holds])

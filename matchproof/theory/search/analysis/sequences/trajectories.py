"""Turns the recursion of a vector into one of its length, or those of two vectors into one of their distance."""

from collections.abc import Iterator
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import below
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, total, variable
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.induction import ONE, at, following
from matchproof.theory.library.norm_bounds import Bound, Norm
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.analysis.functions import layers
from matchproof.theory.search.analysis.functions.curvature import Segment
from matchproof.theory.search.analysis.sequences.instances import is_term, places, runs_over
from matchproof.theory.search.analysis.sequences.reading import heads
from matchproof.theory.search.analysis.sequences.recursions import counts_of, has_recursion
from matchproof.theory.search.analysis.sequences.rewritten import as_numbers
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort, Setting, method

BY_LENGTHS = ("by lengths",)
# A term x(k), the formula F for the next one, and that F − x(k + 1) = 0.
Update = tuple[Atom, Poly, Theorem]


def _updates(steps: Steps) -> Iterator[Update]:
    for fact in (t for t in steps.facts if t.conclusion.op == "zero"):
        for x in (a for a in inside(fact.poly) if is_term(a) and a.args[1] == steps.k.poly):
            after = following(x.poly, steps.k)
            if x.shape == fact.poly.shape and (c := fact.poly.terms.get(next(iter(after.terms)))):
                equation = inference.scaled_equation(fact, -ONE * (1 / c))
                yield x, equation.poly + after, equation


def _stretch(steps: Steps, first: Update, second: Update) -> Theorem | None:
    """c·‖x(k) − y(k)‖ − ‖x(k + 1) − y(k + 1)‖ ≥ 0, if both have one formula whose layers give its constant c."""
    (x, to_x, x_step), (y, to_y, y_step) = first, second
    on = Segment.of(steps.inner, variable("", x.dims))
    formula = replaced(to_x, {x: on.w.poly})
    if formula != replaced(to_y, {y: on.w.poly}) or (bound := layers.stretch(on, formula)) is None:
        return None
    found = elementary.substituted(bound.theorem, {on.x: x.poly, on.y: y.poly})
    step = inference.chained([y_step, inference.scaled_equation(x_step, -1)])
    return Bound(Norm.FROBENIUS, to_x - to_y, found).rewritten(step).theorem


def _growth(update: Update) -> Theorem | None:
    """‖M‖·‖x(k)‖ + ‖w‖ − ‖x(k + 1)‖ ≥ 0, if the formula is M·x(k) + w."""
    x, formula, step = update
    w = replaced(formula, {x: x.poly * 0})
    factors = [(product(s) * c, word) for (s, word), c in (formula - w).terms.items()]
    if not w.terms or any(word[-1:] != (x,) for _, word in factors):
        return None
    matrix = total((x.dims[0],) * 2, (c * chain(word[:-1], x.dims[0]) for c, word in factors))
    bound = Bound.by_itself(Norm.OPERATOR, matrix) @ Bound.by_itself(Norm.FROBENIUS, x.poly)
    return (bound + Bound.by_itself(Norm.FROBENIUS, w)).rewritten(inference.scaled_equation(step, -1)).theorem


def _compares_two(setting: Setting, goal: Atom) -> bool:
    own = heads(goal) if goal.op in ("psd", "pd") else set()
    is_entrywise = len(own) == 2 and any(a.op == "sum" for p in setting.known if own & heads(p) for a in inside(p))
    return is_entrywise and BY_LENGTHS not in setting.tried and has_recursion(setting, goal)


@method(Effort.ROUTINE, _compares_two, share=0.5)
def by_the_layers(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Puts the recursion of their distance in place of the two recursions."""
    steps = Steps(setting, counts_of(setting, goal)[0])
    found = next(filter(None, (_stretch(steps, *pair) for pair in combinations(_updates(steps), 2))), None)
    if found is None:
        return None
    inner = setting.branch()
    inner.tried.add(BY_LENGTHS)
    for p in list(inner.known):
        last = p.args[0].args[-1] if runs_over(p, "natural") and p.args[0].op == "or" else p
        if last.op == "zero" and heads(p) & heads(goal) and any(k.atoms for _, k in places(last)):
            del inner.known[p]
    inner.learn(rules.generalise(rules.discharge(found, below(steps.k.poly, steps.count)), steps.k))
    return inner.prove(goal, effort)


def _bounds_a_state(setting: Setting, goal: Atom) -> bool:
    if goal.op not in ("psd", "pd") or not has_recursion(setting, goal):
        return False
    return "root" in operators_in(goal) and "lambda_max" in operators_in(f.both(goal, *setting.known))


@method(Effort.ROUTINE, _bounds_a_state, share=0.4)
def by_the_triangle(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """For a linear system with an input, in a claim that speaks of operator norms."""
    steps = Steps(setting, counts_of(setting, goal)[0])
    own = (
        update
        for update in _updates(steps)
        if Norm.FROBENIUS.of(at(update[0].poly, steps.k, steps.count)).lone_atom in inside(goal)
    )
    if (growth := next(filter(None, map(_growth, own)), None)) is None or not steps.count.lone_atom:
        return None

    def step(inner: Setting, wanted: Atom) -> Theorem | None:
        lengths = (a for a in growth.poly.atoms if a.op == "root")
        signs = filter(None, (inner.plainly(f.psd(a.poly), Effort.EVIDENT, []) for a in lengths))
        return as_numbers(inner, wanted, [growth, *signs, *inner.facts("psd", "pd")], ("root",))

    found = steps.prove(replaced(goal, {steps.count.atoms[0]: steps.k.poly}), Effort.THOROUGH, step)
    return found if found and found.conclusion is goal else None

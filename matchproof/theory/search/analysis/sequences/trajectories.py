"""Two sequences that take the same steps from different starts, such as the states of a recurrent network."""

from collections.abc import Iterator
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import below
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.induction import ONE, following
from matchproof.theory.library.replacement import moved, replaced
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.functions import layers
from matchproof.theory.search.analysis.functions.curvature import Segment
from matchproof.theory.search.analysis.sequences.instances import is_term
from matchproof.theory.search.analysis.sequences.reading import heads
from matchproof.theory.search.analysis.sequences.recursions import counts_of, has_recursion
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort, Setting, method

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
    length = f.root(f.squared_norm(on.w.poly), 2)
    template = f.psd(found.poly + f.substitute(length, {on.w: to_x - to_y}) - length)
    step = inference.chained([x_step, inference.scaled_equation(y_step, -1)])
    return moved(found, step, to_x - to_y, on.w, template)


def _compares_two(setting: Setting, goal: Atom) -> bool:
    own = heads(goal) if goal.op in ("psd", "pd") else set()
    is_entrywise = len(own) == 2 and any(a.op == "sum" for p in setting.known if own & heads(p) for a in inside(p))
    return is_entrywise and ("trajectories",) not in setting.tried and has_recursion(setting, goal)


@method(Effort.ROUTINE, _compares_two, share=0.5)
def by_the_layers(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Puts the recursion of their distance in place of the two recursions."""
    steps, inner = Steps(setting, counts_of(setting, goal)[0]), setting.branch()
    found = next(filter(None, (_stretch(steps, *pair) for pair in combinations(_updates(steps), 2))), None)
    if found is None:
        return None
    inner.tried.add(("trajectories",))
    inner.known = {p: t for p, t in inner.known.items() if not (heads(p) and any(a.op == "sum" for a in inside(p)))}
    inner.learn(rules.generalise(rules.discharge(found, below(steps.k.poly, steps.count)), steps.k))
    return inner.prove(goal, effort)

"""Bounds on a geometric series of matrices or vectors, by its other recursion S(k + 1) = b + M·S(k)."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import applied
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, eye, variable
from matchproof.theory.library import elementary, induction
from matchproof.theory.library.inference import by_logic
from matchproof.theory.library.induction import ZERO, at, following
from matchproof.theory.library.replacement import moved, replaced
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.analysis.sequences.signs import base_of
from matchproof.theory.search.analysis.sequences.steps import UNDER_WAY, Steps
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def _ratio(series: Atom) -> Poly | None:
    """M, if each term is the one before it times M on the left."""
    k = induction.new_natural(series)
    term = applied(series.args[0], k.poly)
    ratio = eye(term.shape[0])
    for scalars, word in term.terms:
        for base in filter(None, map(base_of, (*scalars, *word[:1]))):
            ratio = ratio * base if base.shape == SCALAR else base @ ratio
    return ratio if following(term, k) == ratio @ term else None


def _only_series(setting: Setting, goal: Atom) -> Atom | None:
    if goal.op not in ("psd", "pd") or UNDER_WAY in setting.tried:
        return None
    found = [atom for atom in all_atoms(goal) if atom.op == "series"]
    return found[0] if len(found) == 1 and found[0].shape != SCALAR and _ratio(found[0]) else None


@method(Effort.ROUTINE, _only_series, share=0.8)
def from_the_first_term(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Shows that the goal holds of 0 and is kept by S ↦ b + M·S, as the bound 1/(1 − ‖A‖) on Σ Aᵏ is."""
    if (series := _only_series(setting, goal)) is None or (ratio := _ratio(series)) is None:
        return None
    steps = Steps(setting, series.args[1])
    k, (x, outer) = steps.k, steps.inner.introducing(variable("", series.dims))
    term, template = applied(series.args[0], k.poly), replaced(goal, {series: x.poly})
    first, so_far = at(term, k, ZERO), steps.so_far(term)
    if (base := steps.outer.prove(at(template, x, first * 0), Effort.THOROUGH)) is None:
        return None
    if (kept := outer.assuming(template).plainly(at(template, x, first + ratio @ x.poly), Effort.THOROUGH)) is None:
        return None
    invariant = at(template, x, so_far)
    kept = by_logic(at(kept.conclusion, x, so_far), [elementary.substituted(kept, {x: so_far}), rules.assume(invariant)])
    # b + M·S(k) − S(k + 1) is the same for every k, so it is zero.
    gap = first + ratio @ so_far - so_far - term
    j = induction.new_natural(k, series)
    same = induction.telescoped(j, at(gap, k, j.poly), rules.number(term * 0), k.poly)
    step = moved(kept, same, first + ratio @ so_far, x, template)
    return induction.induction(k, invariant, base, step, steps.count)

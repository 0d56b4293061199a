"""Methods for a mean over the steps: clear its denominator, or spread the bound evenly over its terms."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import below
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.library import induction, inference
from matchproof.theory.library.induction import ZERO
from matchproof.theory.library.replacement import RELATIONS
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.analysis.sequences import counts
from matchproof.theory.search.analysis.sequences.invariants import has_horizon, horizons, termwise
from matchproof.theory.search.analysis.sequences.reading import heads
from matchproof.theory.search.analysis.sequences.steps import UNDER_WAY, Steps, settled, without_induction
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def _denominator(setting: Setting, goal: Atom) -> Atom | None:
    """A reciprocal that holds the horizon, in a goal with a sum or a first term."""
    if goal.op not in RELATIONS or not has_horizon(setting, goal):
        return None
    own = set(horizons(goal))
    terms = (s for s, w in goal.args[0].terms if any(a.op == "series" or heads(a) for a in s + w if a.op != "inv"))
    found = (a for s in terms for a in s if a.op == "inv" and a.shape == SCALAR and not heads(a))
    return next((a for a in found if own & set(a.args[0].atoms)), None)


@method(Effort.ROUTINE, _denominator, share=0.7)
def without_a_denominator(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Turns a mean into a sum, and a rate C/T into a bound on T times the gap."""
    atom = _denominator(setting, goal)
    if atom is None or (positive := setting.prove(f.pd(atom.args[0]))) is None:
        return None
    whole = by_power(goal.args[0], atom)
    rest = whole.pop(0, goal.args[0] * 0)
    cleared = sum((part * atom.poly ** (j - 1) for j, part in whole.items()), rest * positive.poly)
    if (found := setting.prove(f.build(goal.op, [cleared]), effort)) is None:
        return None
    cancels = inference.multiple(inference.cancelled(positive), -rest)
    if goal.op == "zero":
        return rules.combine([inference.multiple(found, atom.poly), cancels])
    return inference.plus_zeros(inference.times(inference.reciprocal(positive), found), [cancels])


def _sums_to_spread(setting: Setting, goal: Atom) -> list[Atom]:
    if goal.op not in RELATIONS or UNDER_WAY in setting.tried:
        return []
    sums = [atom for atom in goal.args[0].atoms if atom.op == "series"]
    is_linear = all(sum(map(sums.__contains__, s + w)) <= 1 for s, w in goal.args[0].terms)
    return sums if is_linear and len({atom.args[1] for atom in sums}) == 1 else []


@method(Effort.ROUTINE, _sums_to_spread, share=0.4)
def term_by_term(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Proves Σ h + r ≥ 0 from T·h(k) + r ≥ 0 for each k."""
    sums = _sums_to_spread(setting, goal)
    steps = Steps(setting, count := sums[0].args[1])
    h, r = termwise(goal.args[0], steps.k), termwise(goal.args[0], None)
    each = count * (h - r) + r if r.terms else h
    if (found := settled(steps.inner, f.build(goal.op, [each]), effort)) is None:
        return None
    nonempty = counts.by_counting(setting, below(ZERO, count))
    whole = induction.summed(steps.k, found, count, nonempty)
    return whole if whole.conclusion is goal else without_induction(setting).plainly(goal, Effort.ROUTINE, [whole])

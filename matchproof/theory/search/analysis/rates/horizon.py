"""The method for a rate or a regret bound that holds for all T."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.library import inference
from matchproof.theory.library.induction import ONE, ZERO
from matchproof.theory.search.algebra.monomials import by_power, operators_in
from matchproof.theory.search.analysis.rates import problem, quotients
from matchproof.theory.search.analysis.rates.iteration import Iteration, has_steps
from matchproof.theory.search.analysis.rates.telescoping import Decay, Telescope, decays, inequality, proved, sign_of
from matchproof.theory.search.analysis.sequences.invariants import has_horizon, horizons
from matchproof.theory.search.analysis.sequences.reading import heads
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort, Setting, method


def _from_the_first_step(method: Iteration) -> Theorem | None:
    """The goal as its own invariant from step 1, for a bound on the last iterate under a step size that changes."""
    goal, outer = method.goal, method.steps.outer
    if method.k not in method.step_size.free or operators_in(goal) & {"series", "product"}:
        return None
    invariant = f.psd(method.at_k(quotients.cleared(goal.args[0], method.horizon)))
    known = [rules.assume(invariant), rules.assume(f.psd(method.k.poly - ONE))]

    def step(_: Setting, wanted: Atom) -> Theorem | None:
        return proved(inequality(method.steps.inner, wanted.args[0], *known))

    last = Steps(outer, method.horizon.poly, ONE).prove(invariant, Effort.ROUTINE, step)
    return last and proved(inequality(outer, goal.args[0], last), goal.op)


def _by_cases(method: Iteration, decay: Decay) -> Theorem | None:
    """For a rate that may be negative, as under the PL inequality with μ > L. Then every point is a solution."""
    goal, sign, wrong = method.goal, rules.assume(f.psd(decay.base)), f.pd(-decay.base)
    first = by_power(goal.args[0], decay.power).get(1, ZERO) if decay.power else ZERO
    outer = method.steps.outer.assuming(wrong)
    none = proved(inequality(outer, first), "zero")
    if (other := proved(inequality(outer, goal.args[0], *filter(None, [none])), goal.op)) is None:
        return None
    telescope = Telescope(Iteration(method.steps.outer.knowing(sign), goal, method.horizon), decay, sign)
    if (found := telescope.first(telescope.by)) is None:
        return None
    cases = rules.discharge(found, sign.conclusion), rules.discharge(other, wrong)
    return inference.by_trichotomy(goal, -decay.base, *cases)


def _by_potentials(method: Iteration) -> Theorem | None:
    options = decays(method)
    # A power that is read as an exponential has been tried as a product.
    if not method.state or "log" in operators_in(options[0].base):
        return None
    if found := method.steps.outer.fuel.try_with_half(_from_the_first_step, method):
        return found
    telescopes = [Telescope(method, decay, sign) for decay in options if (sign := sign_of(method, decay))]
    found = next(filter(None, (each.first(each.by) for each in telescopes)), None)
    return found or (None if telescopes and telescopes[0].decay is options[0] else _by_cases(method, options[0]))


def _is_rate(setting: Setting, goal: Atom) -> bool:
    is_bound = goal.op in ("psd", "pd") and problem.is_usable(goal) and not operators_in(goal) & {"E", "indicator"}
    return is_bound and has_horizon(setting, goal) and bool(heads(goal)) and has_steps(setting)


@method(Effort.ROUTINE, _is_rate, share=0.8)
def by_a_potential(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    def derive() -> list[Theorem]:
        return list(filter(None, [_by_potentials(Iteration(setting, goal, horizons(goal)[0]))]))

    # More effort would only do the same again.
    return next(iter(setting.remembered(("potential", goal), frozenset(setting.variables), derive)), None)

"""The method for a rate or a regret bound that holds for all T."""

from collections.abc import Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.library.induction import ONE, ZERO
from matchproof.theory.library.termwise import exp
from matchproof.theory.search.algebra.monomials import by_power, inside, operators_in
from matchproof.theory.search.analysis.rates import problem, quotients
from matchproof.theory.search.analysis.rates.iteration import Iteration, has_steps
from matchproof.theory.search.analysis.rates.telescoping import Decay, Telescope, decays, inequality, proved, sign_of
from matchproof.theory.search.analysis.sequences.instances import is_term, places, runs_over
from matchproof.theory.search.analysis.sequences.invariants import has_horizon, horizons
from matchproof.theory.search.analysis.sequences.reading import heads, terms_with
from matchproof.theory.search.analysis.sequences.steps import Steps, settled, without_induction
from matchproof.theory.search.analysis.setting import Effort, Method, Setting, method
from matchproof.theory.sizes import SCALAR


def _from_the_first_step(method: Iteration) -> Theorem | None:
    """The goal as its own invariant from step 1, for a bound on the last iterate."""
    goal, outer = method.goal, method.steps.outer
    if operators_in(goal) & {"series", "product", "exp"}:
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
    if not method.state or any(a.op == "exp" and "log" in operators_in(a) for a in inside(method.goal)):
        return None
    varies, fuel = method.k in method.step_size.free, method.steps.outer.fuel
    if varies and (found := fuel.try_with_half(_from_the_first_step, method)):
        return found
    telescopes = [Telescope(method, decay, sign) for decay in options if (sign := sign_of(method, decay))]
    found = next(filter(None, (each.first(each.by) for each in telescopes)), None)
    if not found and not (telescopes and telescopes[0].decay is options[0]):
        return _by_cases(method, options[0])
    return found or (None if varies else _from_the_first_step(method))


def _is_rate(setting: Setting, goal: Atom) -> bool:
    is_bound = goal.op in ("psd", "pd") and problem.is_usable(goal) and not operators_in(goal) & {"E", "indicator"}
    return is_bound and has_horizon(setting, goal) and bool(heads(goal)) and has_steps(setting)


def _is_bare(setting: Setting, goal: Atom) -> bool:
    """Whether the steps give only a method and its classes of functions, to which those for sequences add nothing."""
    universals = [p for p in setting.known if runs_over(p, "natural")]
    bounds = (q for p in universals for q in getattr(p.args[0], "args", ()) if isinstance(q, Atom) and q.op == "psd")
    has_numbers = any(is_term(atom) and atom.shape == SCALAR for p in (goal, *universals) for atom in inside(p))
    has_recursion = any(len({position for _, position in places(q)}) > 1 for q in bounds)
    has_roots = any(a.op == "series" and operators_in(a) & {"root", "max"} and heads(a) for a in goal.args[0].atoms)
    return bool(setting.facts("convex", "smooth")) and not (has_numbers or has_recursion or has_roots)


@method(Effort.ROUTINE, _is_rate, share=0.8)
def by_a_potential(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    def derive() -> list[Theorem]:
        return list(filter(None, [_by_potentials(Iteration(setting, goal, horizons(goal)[0]))]))

    # More effort would only do the same again.
    return next(iter(setting.remembered(("potential", goal), frozenset(setting.variables), derive)), None)


by_a_potential_alone = Method(
    by_a_potential.prove, Effort.ROUTINE, lambda *both: _is_rate(*both) and _is_bare(*both), 1
)


def _enough_steps(setting: Setting, goal: Atom) -> Iterator[tuple[Theorem, Poly]]:
    """Each known T ≥ c·log(B/ε) for a goal that bounds step T by ε, with B/ε·exp(−T/c)."""
    is_bound = goal.op in ("psd", "pd") and not operators_in(goal) & {"exp", "product"} and has_horizon(setting, goal)
    for known in setting.facts("psd", "pd") if is_bound else ():
        logs = [atom for atom in known.poly.atoms if atom.op == "log" and atom.args[0].free & goal.free]
        if len(logs) == 1 and horizons(goal)[0] in known.poly.atoms:
            parts = by_power(known.poly, logs[0])
            yield known, logs[0].args[0] * exp(quotients.quotient(parts.get(0, ZERO), parts.get(1, ONE)))


@method(Effort.ROUTINE, lambda setting, goal: any(_enough_steps(setting, goal)), share=0.8)
def after_enough_steps(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Proves an error of ε after c·log(B/ε) steps from the rate B·exp(−T/c)."""
    enough, share = next(_enough_steps(setting, goal))
    error = terms_with(goal.args[0], enough.poly.free.__contains__)
    error -= terms_with(error, lambda atom: heads(atom) or quotients.is_unknown(atom))
    rate = quotients.simplified(error * share)
    inner = setting.branch()
    del inner.known[enough.conclusion]
    found = inner.prove(f.psd(goal.args[0] - error + rate), effort)
    rest = found and settled(without_induction(setting), f.build(goal.op, [error - rate]), effort)
    return found and rest and inference.added([found, rest])

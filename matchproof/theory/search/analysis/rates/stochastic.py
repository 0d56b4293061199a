"""Rates of stochastic methods, whose steps are the rows of one random matrix.

The potential is found as if each assumption on a mean held of its body. Its inequalities, less the multiples of those
bodies that they need, then hold at every outcome, and their means give the goal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, require
from matchproof.theory.library import expectation, induction, inference
from matchproof.theory.library.expectation import Mean, Space, combination, same
from matchproof.theory.library.induction import ONE, ZERO, at
from matchproof.theory.library.replacement import RELATIONS, replaced
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.analysis.probability.context import SETTLED, Means, chance_in, with_instances
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.rates import solver
from matchproof.theory.search.analysis.rates.averages import by_jensen
from matchproof.theory.search.analysis.rates.iteration import Iteration
from matchproof.theory.search.analysis.rates.processes import Rows, as_one_mean, in_series, sure_of_all, times
from matchproof.theory.search.analysis.rates.quotients import coefficients, lowest
from matchproof.theory.search.analysis.rates.telescoping import Telescope, decays, inequality, proved, sign_of
from matchproof.theory.search.analysis.rates.templates import Template
from matchproof.theory.search.analysis.sequences.instances import literal_count, places, runs_over
from matchproof.theory.search.analysis.sequences.invariants import has_horizon, horizons
from matchproof.theory.search.analysis.sequences.reading import terms_with
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


@dataclass(frozen=True)
class OnAverage:
    """A term in the sequences that is not negative on average, or is zero.

    `sign` says so of the value of `mean`. The term is its body, or exceeds that by what `excess` says is not negative.
    """

    term: Poly
    mean: Mean
    sign: Theorem
    excess: Theorem | None = None


class Process:
    """The steps of one random matrix. Its `setting` has sequences for the rows, and no mean."""

    def __init__(self, means: Means, space: Space, horizon: Atom) -> None:
        self.means, self.space, self.rows = means, space, Rows(space[0][0])
        steps = Steps(means.setting, horizon.poly)
        self.k, self.count, self.sure = steps.k, horizon.poly, sure_of_all(means, space, steps)
        self.at_first = list(self._assumed(steps.outer, ZERO))
        self.at_each = list(self._assumed(with_instances(steps.inner, [self.k.poly]), self.k.poly))
        stated = [(f.build(each.sign.conclusion.op, [each.term])) for each in (*self.at_first, *self.at_each)]
        within = lambdas.below(self.k.poly, self.count)
        # What the search for a potential may suppose, and no proof may use.
        self.supposed = [f.forall(self.k, f.implication(within, p)) if self.k in p.free else p for p in stated]
        self.setting = means.setting.branch()
        self.setting.known = {p: t for p, t in means.setting.known.items() if not operators_in(p) & {"E", "integrable"}}
        self.setting = self.setting.assuming(*map(self.rows.read, self.sure), *self.supposed)

    def _assumed(self, setting: Setting, step: Poly) -> Iterator[OnAverage]:
        """What is known of the means at this step."""
        for known in (t for t in setting.facts(*RELATIONS) if t.poly.shape == SCALAR and not chance_in(t.conclusion)):
            if mean := as_one_mean(self.means.within(setting), self.space, known.poly):
                term = self.rows.read(mean.body)
                positions = {position for _, position in places(term)}
                if step in positions and (step.free or positions == {step}):
                    yield OnAverage(term, mean, inference.weakened(known))

    def _pointwise(self, wanted: Template, *more: Theorem) -> Template:
        kept = [each for each in wanted.premises if each.hypotheses.isdisjoint(self.supposed)]
        return replace(wanted, premises=[*more, *kept])

    def _less_a_mean(self, wanted: Template, known: Sequence[OnAverage]) -> OnAverage | None:
        """The wanted inequality on average, if at each outcome it exceeds a combination of the known terms."""
        sides = [[rules.assume(f.psd(each.term * sign)) for sign in (1, -1)] for each in known]
        sides = [both[: 1 + (each.sign.conclusion.op == "zero")] for each, both in zip(known, sides, strict=True)]
        supposing = self._pointwise(wanted, *(side for both in sides for side in both))
        if (factors := solver.multipliers(wanted.setting, wanted.poly, supposing.premises)) is None:
            return None
        rest, parts, signs, gaps = wanted.poly, [], [inference.zero_is_psd(SCALAR)], []
        for each, both in zip(known, sides, strict=True):
            factor = lowest(sum((factors.get(t, ZERO) * sign for t, sign in zip(both, (1, -1), strict=False)), ZERO))
            if not factor.terms:
                continue
            rest -= factor * each.term
            parts.append((times(factor), each.mean))
            if both[1:]:
                signs.append(inference.as_inequality(inference.scaled_equation(each.sign, factor)))
            elif sign := solver.prove(wanted.setting, f.psd(factor), self._pointwise(wanted).premises):
                signs.append(inference.times(sign, each.sign))
                gaps += [inference.times(sign, each.excess)] if each.excess else []
            else:
                return None
        if (found := proved(replace(self._pointwise(wanted), poly=rest))) is None:
            return None
        mean = combination(self.space, parts, ZERO) if parts else expectation.itself((), ZERO)
        return OnAverage(wanted.poly, mean, inference.added(signs), inference.added([found, *gaps]))

    def _summed(self, potential: Poly, step: OnAverage, reached: Poly) -> OnAverage:
        """V(0) − V(T) is at least the sum of what the steps exceed. No other mean need exist."""
        k, count, taken = self.k, self.count, induction.series(self.k, self.rows.read(step.mean.body), self.k.poly)
        excess = step.excess and induction.telescoped(k, -potential - taken, step.excess, count)
        return OnAverage(reached, in_series(k, count, step.mean), induction.summed(k, step.sign, count), excess)

    def _at_the_start(self, method: Iteration, first: Poly) -> Mean | None:
        """The mean of a term in the first rows, which is a constant if the start is sure."""
        value = replaced(first, {term: x.poly for term, x in method.starts.items()})
        if places(value):
            return self.means.mean(self.space, self.rows.written(first))
        equal = proved(self._pointwise(inequality(method.steps.outer, first - value)), "zero")
        constant = expectation.itself((), value)
        return expectation.congruent(self.rows.restored(equal), constant, self.sure, self.space) if equal else None

    def _contracted(self, telescope: Telescope, potential: Poly, step: OnAverage) -> OnAverage | None:
        """By induction on the means, each of which exists since the potential lies between a constant and the last."""
        k, space, method = self.k, self.space, telescope.method
        floor = terms_with(coefficients(potential).get(ONE, ZERO), method.gradient_bound.atoms.__contains__)
        low = proved(self._pointwise(inequality(method.steps.inner, method.following(potential) - floor)))
        now = self.rows.written(potential)
        if not low or not step.excess or not (first := self._at_the_start(method, at(potential, k, ZERO))):
            return None

        def gap(count: Poly, *premises: Theorem) -> Mean:
            last = expectation.itself(space, at(now, k, count), *premises)
            return combination(space, [(times(telescope.factor(count)), first), (times(-ONE), last)])

        def holds(count: Poly) -> Atom:
            body = at(now, k, count)
            bound = telescope.factor(count) * first.value - expectation.mean_of(space, body)
            return f.both(expectation.integrable(space, body), f.psd(bound))

        before, falls, low = rules.assume(holds(k.poly)), self.rows.restored(step.excess), self.rows.restored(low)
        parts = [(times(telescope.rate.poly), expectation.itself(space, now, before)), (times(-ONE), step.mean)]
        squares = inference.times(falls, inference.added([falls, low, low]))
        exists = expectation.dominated(low.poly, squares, combination(space, parts, -floor), self.sure)
        after = expectation.itself(space, method.following(now), exists.mapped(lambda x: x + floor).exists)
        lower = expectation.monotone(falls, combination(space, [*parts, (times(-ONE), after)]), self.sure)
        more = inference.added([lower, step.sign, inference.times(telescope.rate, inference.parts(before)[-1])])
        start = inference.as_inequality(inference.scaled_equation(first.equation, -1))
        base, following = tautology(holds(ZERO), [first.exists, start]), holds(k.poly + ONE)
        last = induction.induction(k, before.conclusion, base, tautology(following, [after.exists, more]), self.count)
        return OnAverage(telescope.invariant(potential, self.count), gap(self.count, last), inference.parts(last)[-1])

    def by(self, telescope: Telescope, potential: Poly) -> OnAverage | None:
        """The goal of the telescope on average, by this potential."""
        goal, reached = telescope.method.goal.args[0], telescope.invariant(potential, self.count)
        hypothesis = rules.assume(f.psd(reached))
        end = telescope.end(goal, hypothesis)
        if solver.multipliers(end.setting, goal, end.premises) is None:
            return None
        if (step := self._less_a_mean(telescope.step(potential), self.at_each)) is None:
            return None
        is_linear = telescope.decay.power
        whole = self._contracted(telescope, potential, step) if is_linear else self._summed(potential, step, reached)
        end = replace(end, premises=[each for each in end.premises if each is not hypothesis])
        return whole and self._less_a_mean(end, [whole, *self.at_first])

    def prove(self, whole: Mean, horizon: Atom) -> Theorem | None:
        """That the value of this mean is not negative."""
        goal = f.psd(self.rows.read(whole.body))
        gain = by_jensen(self.setting, goal)
        method = Iteration(self.setting, f.psd(goal.args[0] - gain.poly) if gain else goal, horizon)
        require(method.k is self.k and method.state, "there are no steps")
        for decay in decays(method):
            telescope = Telescope(method, decay, sign) if (sign := sign_of(method, decay)) else None
            if telescope and (found := telescope.first(partial(self.by, telescope))) and found.excess:
                excess = self.rows.restored(inference.added([found.excess, *filter(None, [gain])]))
                rest = combination(self.space, [(same, whole), (times(-ONE), found.mean)])
                return inference.added([expectation.monotone(excess, rest, self.sure), found.sign])
        return None


def _is_stochastic(setting: Setting, goal: Atom) -> bool:
    if goal.op != "psd" or goal.args[0].shape != SCALAR or SETTLED in setting.tried or "E" not in operators_in(goal):
        return False
    steps = (p for p in setting.known if runs_over(p, "natural") and literal_count(p) is None)
    has_rows = any({"E", "unit"} <= operators_in(p) for p in steps)
    return has_rows and has_horizon(setting, goal) and "indicator" not in operators_in(goal)


@method(Effort.ROUTINE, _is_stochastic, share=0.8)
def by_a_potential_on_average(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    def derive() -> list[Theorem]:
        means, horizon = Evaluator(setting), horizons(goal)[0]
        laws = next(atom for atom in inside(goal) if atom.op == "E").args[1:]
        space = tuple((means.draw(law), law) for law in laws)
        whole = as_one_mean(means, space, goal.args[0]) if len(space) == 1 else None
        found = Process(means, space, horizon).prove(whole, horizon) if whole else None
        return [found] if found else []

    return next(iter(setting.remembered(("on average", goal), frozenset(setting.variables), derive)), None)

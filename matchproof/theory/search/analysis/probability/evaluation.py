"""The normal form of a mean: linear in the means of the smallest parts that are known to have one."""

from contextlib import suppress
from functools import partial
from typing import Self

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, chain, product
from matchproof.theory.library import expectation, inference
from matchproof.theory.library.expectation import Linear, Mean, Space, same
from matchproof.theory.library.replacement import RELATIONS
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.probability import (
    certainty,
    copies,
    integrability,
    named,
    rewriting,
    splitting,
    terms,
)
from matchproof.theory.search.analysis.probability.context import (
    Means,
    Outcome,
    chance_in,
    values_in,
    with_instances,
)
from matchproof.theory.search.analysis.probability.terms import Variables, means_in, monomials, narrowed, parts
from matchproof.theory.search.analysis.setting import Setting

# The ways to take the mean of a single term, in the order in which they are tried.
STEPS = (
    splitting.over_positions,
    copies.of_copies,
    named.of_a_named_law,
    splitting.of_a_core,
    splitting.of_two_factors,
)


def means_for(setting: Setting, goal: Atom | Poly) -> "Evaluator":
    """The means of a setting, which knows at the positions in the goal what it knows of means at all."""
    means = Evaluator(setting := with_instances(setting, values_in(goal)))
    # If X and X + Y have means then so has Y, which its size would not show.
    for theorem in setting.facts("integrable"):
        space, body = means.opened(theorem.conclusion)
        if len(space) > 1 and len(body.terms) > 1 and all(law.atoms[0].op != "iid" for _, law in space):
            means.mean(space, body)
    alone = [each.exists for each in means.leftovers if len(narrowed(each.space, each.body)) == 1]
    return Evaluator(setting.knowing(*alone)) if alone else means


class Evaluator(Means):
    """An assumed equation that gives the value of one mean is part of the normal form."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.values: dict[Atom, Theorem] = {}
        # What was left of a body once the parts with a mean of their own were taken out.
        self.leftovers: list[Mean] = []
        self._means: dict[object, Mean | None] = {}
        self._steps: dict[Atom, Theorem | None] = {}
        self._read: set[Atom] = set()

    def within(self, setting: Setting) -> Self:
        child = super().within(setting)
        child.leftovers = []
        if len(setting.known) > len(self.setting.known):
            child.values, child._read = dict(self.values), set(self._read)
            child._means = {key: mean for key, mean in self._means.items() if mean}
            child._steps = {atom: step for atom, step in self._steps.items() if step}
        return child

    def outcome(self, space: Space) -> Outcome:
        if space not in self.memo:
            self.memo[space] = certainty.outcome(self, space)
        return self.memo[space]

    def dominated(self, space: Space, body: Poly) -> Mean | None:
        if known := self.setting.known.get(expectation.integrable(space, body)):
            return expectation.itself(space, body, known)
        if (atom := body.lone_atom) and atom.op == "indicator":
            return expectation.chance(space, atom.args[0])
        if (space, body) not in self.memo:
            self.memo[space, body] = integrability.at_a_glance(self, space, body)
            self.memo[space, body] = self.memo[space, body] or integrability.dominated(self, space, body)
        return self.memo[space, body]

    def _read_equations(self) -> None:
        waiting = [
            t for t in self.setting.facts("zero") if t.conclusion not in self._read and not chance_in(t.conclusion)
        ]
        self._read.update(t.conclusion for t in waiting)
        for theorem in (t for t in waiting if means_in(t.poly)):
            poly = (equation := self.restated(theorem)).poly
            for atom in sorted(
                (a for a in poly.atoms if a.op == "E" and a.shape == poly.shape), key=lambda a: -len(repr(a))
            ):
                c = poly.terms.get(next(iter(atom.poly.terms)))
                if c and atom not in inside(poly - atom.poly * c):
                    self.values[atom] = inference.scaled_equation(equation, 1 / c)
                    break

    def restated(self, theorem: Theorem) -> Theorem:
        """A known relation, or one at every position, with its means in normal form."""
        p = theorem.conclusion
        if p.op == "forall" and p.detail.sort == "index":
            i, inner = self.indexed(p.detail.dims[0])
            inner = self.within(inner.setting.branch())
            inner._read.update(inner.setting.known.keys() - self.setting.known.keys())
            return rules.generalise(inner.restated(rules.instantiate(theorem, i.poly)), i)
        if p.op == "and":
            each = [self.restated(part) for part in inference.parts(theorem)]
            return inference.by_logic(f.both(*(part.conclusion for part in each)), each)
        relation = p.args[0] if p.op == "not" else p
        step = self.normal(relation.args[0]) if relation.op in RELATIONS else None
        return inference.transferred(theorem, step, -1) if step else theorem

    def normal(self, poly: Poly) -> Theorem | None:
        self._read_equations()
        steps = []
        while found := next(((atom, step) for atom in means_in(poly) if (step := self._step(atom))), None):
            self.fuel.burn(10 + 3 * len(poly.terms))
            steps.append(terms.replacing(poly, *found))
            poly -= steps[-1].poly
        return inference.chained(steps) if steps else None

    def _step(self, atom: Atom) -> Theorem | None:
        if atom not in self._steps and atom not in self.values:
            self._steps[atom] = None
            try:
                with suppress(Refusal):
                    step = self._first_step(atom)
                    self._steps[atom] = step if step and step.poly.terms else None
            except BaseException:
                del self._steps[atom]
                raise
        return self.values.get(atom) or self._steps[atom]

    def _first_step(self, atom: Atom) -> Theorem | None:
        if atom.op == "E":
            mean = self.mean(*self.opened(atom))
            return mean.equation if mean else None
        if atom.op == "sum":
            i, inner = self.indexed(atom.detail.dims[0])
            step = inner.normal(f.substitute(atom.args[0], {atom.detail: i.poly}))
            return step and _tidied(atom.poly, rules.sum_terms(step, i))
        if atom.op == "series":
            k, within = splitting.counted(self, atom)
            term = lambdas.applied(atom.args[0], k.poly)
            if step := within.normal(term):
                series = partial(lambdas.series, atom.args[0])
                return expectation.in_series(
                    k, atom.args[1], series, expectation.itself((), term).rewritten(step)
                ).equation
        return None

    def mean(self, space: Space, body: Poly, exists: Theorem | None = None) -> Mean | None:
        space = narrowed(space, body)
        if (key := (space, body)) not in self._means or (exists and not self._means[key]):
            self.fuel.burn(30 + 20 * len(body.terms))
            found = self._of_a_sum(space, body, exists) if space else expectation.itself((), body)
            self.fuel.burn(30 * len(found.value.terms) if found else 0)
            self._means[key] = found and found.rewritten(summation.simplified(found.value))
        if found := self._means[key]:
            self._means[key] = found.rewritten(self.normal(found.value))
        return self._means[key]

    def _of_a_sum(self, space: Space, body: Poly, exists: Theorem | None) -> Mean | None:
        random = terms.variables(space)
        if len(body.terms) == 1 and _bare(body, random)[1] == body:
            return self._of_a_term(space, body, exists)
        fixed, found, groups = terms.fixed_part(body, random), list[tuple[Linear, Mean]](), dict[Poly, Poly]()
        for term in monomials(body - fixed):
            linear, core = _bare(term, random)
            if mean := self.mean(space, core):
                found.append((linear, mean))
            else:
                factor, rest = terms.split(term * (1 / (c := parts(term)[0])), random)
                groups[factor] = groups.get(factor, body * 0) + rest * c
        # Terms that have no mean of their own may have one together.
        left = body * 0
        for factor, group in groups.items():
            c = min(group.terms.items())[1]
            if len(group.terms) > 1 and (mean := self.dominated(narrowed(space, group), group * (1 / c))):
                found.append((partial(Poly.__mul__, factor * c), self._basic(mean)))
            else:
                left += factor * group
        if left.terms:
            if not (whole := expectation.itself(space, body, exists) if exists else self.dominated(space, body)):
                return None
            c, others = min(left.terms.items())[1], [(_negated(linear), mean) for linear, mean in found]
            rest_ = expectation.combination(space, [(same, whole), *others], -fixed).mapped(lambda x: x * (1 / c))
            self.leftovers.append(self._basic(expectation.itself(space, rest_.body, rest_.exists)))
            found.append((lambda x: x * c, self.leftovers[-1]))
        return expectation.combination(space, found, fixed)

    def _basic(self, mean: Mean) -> Mean:
        if atom := mean.value.lone_atom:
            self._steps.setdefault(atom, None)
        return mean

    def _of_a_term(self, space: Space, term: Poly, exists: Theorem | None) -> Mean | None:
        def whole() -> Mean | None:
            return expectation.itself(space, term, exists) if exists else self.dominated(space, term)

        if step := self.normal(term) or rewriting.simpler(self, space, term):
            new, sure = term - step.poly, self.outcome(space).sure
            if not (mean := self.mean(space, new)) and (own := whole()):
                mean = self.mean(
                    space, new, expectation.congruent(inference.scaled_equation(step, -1), own, sure).exists
                )
            return mean and expectation.congruent(step, mean, sure, space)
        for method in STEPS:
            with suppress(Refusal):
                if mean := method(self, space, term):
                    return mean
        return splitting.in_turn(self, space, term, whole) or ((own := whole()) and self._basic(own))


def _negated(linear: Linear) -> Linear:
    return lambda x: -linear(x)


def _tidied(poly: Poly, step: Theorem) -> Theorem:
    return inference.chained([step, more]) if (more := summation.simplified(poly - step.poly)) else step


def _bare(term: Poly, random: Variables) -> tuple[Linear, Poly]:
    """A single term as a multiple of one whose scalars are random, and whose word is too if it has one."""
    factor, rest = terms.split(term, random)
    _, scalars, word = parts(rest)
    if any(letter.free & random for letter in word):
        return partial(Poly.__mul__, factor), rest
    return partial(Poly.__mul__, factor * chain(word, term.shape[0])), product(scalars)

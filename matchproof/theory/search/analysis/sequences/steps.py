"""Induction and summation over the steps k < T, for any method that has an invariant or a termwise inequality.

    steps = Steps(setting, T)                  # steps.k is a new natural variable
    steps.inner                                # knows k < T and, at k, each `forall` over natural numbers
    steps.prove(invariant, effort)             # the invariant, a proposition in k, with T for k
    steps.throughout(invariant, effort)        # the invariant for all k ≤ T
    steps.summed(theorem)                      # Σ of a relation that was proved in steps.inner
    steps.telescoped(potential, theorem)       # V(T) − V(0) ≥ 0, from V(k + 1) − V(k) ≥ 0

For weights, multiply the theorem by a weight that is not negative (`inference.times`), and put it into the potential.
A potential may hold partial sums, `steps.so_far(term)`, whose recursion is free. `induction.contracted` takes a rate.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import below
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, product
from matchproof.theory.library import induction, inference
from matchproof.theory.library.induction import ONE, ZERO, at, following
from matchproof.theory.library.replacement import RELATIONS
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, operators_in, quotient
from matchproof.theory.search.analysis.sequences import instances
from matchproof.theory.search.analysis.sequences.reading import discount_in, heads, rate_in
from matchproof.theory.search.analysis.sequences.rewritten import with_values
from matchproof.theory.search.analysis.sequences.signs import ITERATED
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR

# In `Setting.tried`, this keeps the methods that start an induction from starting another inside it.
UNDER_WAY = ("induction",)
# Amounts of fuel for one step.
BRIEF, SHORT, LONG = 5_000, 8_000, 25_000
# Proves the invariant at k + 1 in a setting that knows it at k.
Step = Callable[[Setting, Atom], Theorem | None]


def without_induction(setting: Setting, *theorems: Theorem) -> Setting:
    """A branch that knows these too, and starts no induction."""
    inner = setting.knowing(*theorems)
    inner.tried.add(UNDER_WAY)
    return inner


def _at_the_time_of(setting: Setting, goal: Atom) -> Setting:
    """For a goal about step k or about the first steps: a branch without the facts about other times."""
    inner, read = setting.at_positions(goal), instances.places(goal)
    is_step = any(x.sort == "natural" for x in goal.free)
    for p in list(inner.known) if is_step or (read and "size" not in operators_in(goal)) else ():
        others = [position for head, position in instances.places(p) if (head, position) not in read]
        if p.op != "forall" and any(not at.free and (is_step or at.atoms) for at in others) and heads(p):
            del inner.known[p]
    return inner


def settled(setting: Setting, goal: Atom, effort: Effort, most: int = SHORT) -> Theorem | None:
    """As `prove`, but a routine search ends with at `most` so much of a thorough one, which a small step may need."""
    if not effort or goal.op not in RELATIONS:
        return setting.prove(goal, effort)
    fuel, inner = setting.fuel, _at_the_time_of(setting, goal)
    found = fuel.try_with(min(fuel.left * 2 // 3, BRIEF), inner.prove, goal, Effort.ROUTINE)
    allowed = min(fuel.left, most) if effort is Effort.ROUTINE else fuel.left * 3 // 4
    found = found or fuel.try_with(allowed, with_values, inner, goal, Effort.THOROUGH)
    return found or (setting.prove(goal, effort) if effort is Effort.THOROUGH else None)


class Steps:
    """The steps from k to k + 1, for start ≤ k < count."""

    def __init__(self, setting: Setting, count: Poly, start: Poly = ZERO) -> None:
        self.outer, self.count, self.start = without_induction(setting), count, start
        self.k, inner = self.outer.introducing(f.NATURAL)
        begun = [f.psd(self.k.poly - start)] * bool(start.terms)
        self.inner = inner.assuming(below(self.k.poly, count), *begun).at_positions(self.k)

    @property
    def facts(self) -> list[Theorem]:
        """The known relations that read a sequence at k or later."""
        return [t for t in self.inner.facts(*RELATIONS) if any(self.k in at.free for _, at in instances.places(t.poly))]

    def so_far(self, term: Poly) -> Poly:
        """The sum of the term over the steps before k."""
        return induction.series(self.k, term, self.k.poly)

    def summed(self, termwise: Theorem) -> Theorem:
        return induction.summed(self.k, termwise, self.count)

    def telescoped(self, potential: Poly, step: Theorem) -> Theorem:
        return induction.telescoped(self.k, potential, step, self.count)

    def base(self, invariant: Atom, effort: Effort) -> Theorem | None:
        return self.outer.fuel.try_with_half(settled, self.outer, at(invariant, self.k, self.start), effort)

    def throughout(self, invariant: Atom, effort: Effort, step: Step | None = None) -> Theorem | None:
        """The `forall` that says that the invariant holds from the start up to the count itself."""
        self.outer.fuel.burn(30)
        if (base := self.base(invariant, effort)) is None:
            return None
        if step:
            found = step(self.inner.assuming(invariant), following(invariant, self.k))
        else:
            found = self.step(invariant, effort)
        return found and induction.at_each_step(self.k, invariant, base, found, self.count, self.start)

    def prove(self, invariant: Atom, effort: Effort, step: Step | None = None) -> Theorem | None:
        """The invariant at the count, which must evidently be at least the start."""
        every = self.throughout(invariant, effort, step)
        return every and instances.instance(self.outer, every, self.count)

    def step(self, invariant: Atom, effort: Effort) -> Theorem | None:
        """The invariant at k + 1, under the hypothesis that it holds at k."""
        found = self.by_difference(invariant, effort)
        return found or settled(self.inner.assuming(invariant), following(invariant, self.k), effort)

    def by_difference(self, invariant: Atom, effort: Effort) -> Theorem | None:
        """As `step` for a relation G, from G(k + 1) − ρ·G(k) ≥ 0, which needs no hypothesis on G(k)."""
        fuel, rates = self.inner.fuel, dict.fromkeys(self._rates(invariant) if invariant.op in RELATIONS else ())
        proofs = (fuel.try_with(fuel.left * 4 // 5, self._at_rate, invariant, rate, effort) for rate in rates)
        return next(filter(None, proofs), None)

    def _rates(self, invariant: Atom) -> Iterator[Poly]:
        """Factors ρ with which G(k + 1) − ρ·G(k) loses a product, a sum or a recursive term that G is linear in."""
        now, then = invariant.args[0], following(invariant.args[0], self.k)
        moving = [a for a in all_atoms(now) if a.op in ITERATED and self.k in a.args[1].free]
        for atom in sorted((a for a in moving if a.shape == SCALAR), key=lambda a: a.op):
            before, after = (by_power(each, atom).get(1) for each in (now, then))
            if before and after and (rate := _ratio(after, before)):
                yield rate
                break
        rates = [rate for t in self.facts if (rate := rate_in(t.poly, self.k)) and heads(t.poly) & heads(now)]
        yield from rates[:2] or [rate for t in self.facts if (rate := discount_in(t.poly, self.k))][:1]
        if not rates:
            yield ONE

    def _at_rate(self, invariant: Atom, rate: Poly, effort: Effort) -> Theorem | None:
        so_far = rules.assume(invariant)
        gain = following(so_far.poly, self.k) - rate * so_far.poly
        if invariant.op == "zero":
            found = settled(self.inner, f.zero(gain), effort)
            return found and inference.plus_zeros(found, [inference.multiple(so_far, rate)])
        sign = settled(self.inner, f.build(invariant.op, [rate]), Effort.ROUTINE)
        found = sign and settled(self.inner, f.psd(gain), effort, LONG)
        return sign and found and inference.added([inference.times(sign, so_far), found])


def _ratio(multiple: Poly, poly: Poly) -> Poly | None:
    """The scalar by which the polynomial is multiplied, if one of its terms shows that."""
    (scalars, word), c = max(poly.terms.items(), key=lambda term: len(term[0][0]))
    parts = [(quotient(s, scalars), d) for (s, w), d in multiple.terms.items() if w == word]
    rate = sum((product(rest) * Fraction(d / c) for rest, d in parts if rest is not None), ZERO)
    return rate if rate * poly == multiple else None

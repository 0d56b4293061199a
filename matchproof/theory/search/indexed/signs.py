"""Cheap side conditions: signs by proof, and guesses at them by samples."""

from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import inference, termwise
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.context import Context


def _cheaply(context: Context, goal: Atom) -> Theorem | None:
    found = context.prove(goal, 0) or (context.prove(goal, 1) if context.first_time(goal, "cheaply") else None)
    if found:
        context.learn(found)
    return found


def positive(context: Context, x: Poly) -> Theorem | None:
    """x > 0, if it is evident or a sum of known inequalities."""
    return _cheaply(context, f.pd(x))


def nonnegative(context: Context, x: Poly) -> Theorem | None:
    """x ≥ 0, if it is evident or a sum of known inequalities."""
    return _cheaply(context, f.psd(x))


def of_product(context: Context, x: Poly) -> Theorem | None:
    """x ≥ 0, factor by factor."""
    if (whole := context.prove(f.psd(x), 0)) or not x.atoms:
        return whole
    unit, found = factors(x)
    proofs = [inference.gram(factor ** (k // 2)) for factor, k in found if k > 1]
    for factor in (factor for factor, k in found if k % 2):
        if (sign := _of_factor(context, factor) or _of_factor(context, -factor)) is None:
            return None
        unit *= 1 if sign.poly == factor else -1
        proofs.append(sign)
    return inference.weakened(reduce(inference.times, proofs, rules.number(scalar(unit)))) if unit > 0 else None


def _of_factor(context: Context, x: Poly) -> Theorem | None:
    if (found := nonnegative(context, x)) or (atom := x.lone_atom) is None or atom.op != "inv":
        return found
    # y = 1/x has y = yxy, even at x = 0.
    weak = nonnegative(context, atom.args[0])
    penrose = tautology(f.zero(x * x * atom.args[0] - x), [fact("penrose", [atom.args[0]], [])])
    return weak and inference.plus_zeros(inference.congruent(weak, x), [inference.multiple(penrose, -1)])


def where_positive(context: Context, x: Poly) -> Context:
    """A context that assumes x > 0, and knows what follows for its factors and from each `x == 0 or ...`."""
    inner, assumed = context.assuming(f.pd(x)), rules.assume(f.pd(x))
    unit, found = factors(x)
    for factor, _ in found:
        if weak := nonnegative(context, factor) or nonnegative(context, -factor):
            rest = cofactor(unit if weak.poly == factor else -unit, found, factor)
            vanishes = rules.discharge(
                inference.scaled_equation(rules.assume(f.zero(weak.poly)), rest), f.zero(weak.poly)
            )
            inner.learn(inference.by_trichotomy(f.pd(weak.poly), x, termwise.zero_or_positive(weak), vanishes, assumed))
    for disjunction in list(inner.disjunctions):
        first, *others = disjunction.conclusion.args
        if len(others) == 1 and first.op == "zero" and (sign := inner.prove(f.pd(first.args[0]), 0)):
            inner.learn(inference.by_trichotomy(others[0], first.args[0], disjunction, sign))
    return inner


def seems(context: Context, p: Atom) -> bool | None:
    """Whether a proposition holds at the samples. None if it does not, but they miss some of the hypotheses."""
    context.fuel.burn(6 + len(p.args[0].terms))
    return context.samples().suggests(p)


def likely_sign(context: Context, x: Poly) -> int:
    """1 or −1 if the samples suggest that x ≥ 0 or x ≤ 0, and otherwise 0."""
    if x.constant is not None:
        return 1 if x.constant > 0 else -1
    return next((side for side in (1, -1) if seems(context, f.psd(x * side))), 0)

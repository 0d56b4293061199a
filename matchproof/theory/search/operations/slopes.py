"""Inequalities with exp and log by the mean value theorem."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, scalar
from matchproof.theory.library import inference
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import all_atoms, by_power
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import exponentials
from matchproof.theory.search.operations.exponentials import exp
from matchproof.theory.search.operations.tangents import OPS, exp_log_tactic
from matchproof.theory.search.tactic import Goal
from matchproof.theory.sizes import SCALAR


def _anchors(context: Context, x: Atom, goal: Poly) -> list[Poly]:
    """Points at which an inequality is often tight: the ends of x's range, 0, 1, and the other variables."""
    ends = []
    for theorem in context.inequalities:
        parts = by_power(theorem.poly, x) if theorem.poly.shape == SCALAR else {}
        if parts.keys() == {0, 1} and (slope := parts[1].constant) and x not in parts[0].free:
            ends.append(parts[0] * (-1 / slope))
    others = [y.poly for y in sorted(goal.free) if y is not x and y.shape == SCALAR]
    return list(dict.fromkeys([scalar(0), scalar(1), *others, *ends]))


def _is_algebraic(goal: Poly, x: Atom) -> bool:
    """Whether the sign of the slope is a matter of algebra: no log is left, and at most a common exp."""
    try:
        slope = derivative(goal, x)
    except Refusal:
        return False
    factors = {tuple(atom for atom in scalars if atom.op in OPS) for scalars, _ in slope.terms}
    return len(factors) == 1 and all(atom.op == "exp" for atom in factors.pop())


@exp_log_tactic("implies(x >= 0, log(1 + x) >= 2*x/(2 + x))")
def algebraic_slope(context: Context, goal: Goal) -> Theorem | None:
    return _by_slope(context, goal.poly, strict=goal.strict, algebraic=True)


@exp_log_tactic("implies(x >= 0, exp(x) >= 1 + x + x**2/2)")
def weighted_slope(context: Context, goal: Goal) -> Theorem | None:
    """Proves a + b·exp(p) ≥ 0 from a·exp(−p) + b ≥ 0, whose slope may be the simpler."""
    for atom in (atom for atom in goal.poly.atoms if atom.op == "exp"):
        parts = by_power(goal.poly, atom)
        if parts.keys() == {0, 1} and parts[1].constant:
            inner, p = context.assuming(), atom.args[0]
            if found := _by_slope(inner, parts[0] * exp(-p) + parts[1], strict=goal.strict, algebraic=True):
                inner.learn(fact("exp-sum", [p, -p], []))
                positive = inference.parts(fact("exponential", [p], []))[0]
                return equality.rewritten_to(inner, inference.times(positive, found), goal.poly)
    return None


@exp_log_tactic("exp(x) + exp(-x) >= 2 + x**2")
def any_slope(context: Context, goal: Goal) -> Theorem | None:
    return _by_slope(context, goal.poly, strict=goal.strict, algebraic=False)


def _by_slope(context: Context, goal: Poly, *, strict: bool, algebraic: bool) -> Theorem | None:
    """goal ≥ 0, from a point where it holds, along the variables whose slope is `algebraic` or else the others."""
    inside = frozenset[Atom]().union(*(a.free for a in all_atoms(goal) if a.op in OPS))
    for x in sorted(y for y in inside if y.shape == SCALAR and _is_algebraic(goal, y) == algebraic)[:2]:
        starts = []
        for anchor in _anchors(context, x, goal):
            inner, value = context.assuming(), f.substitute(goal, {x: anchor})
            atoms = [a for a in all_atoms(value) if a.op in OPS]
            inner.learn_laws(value.atoms, 1)
            if all(atom in inner.atoms_with_laws for atom in all_atoms(value) if atom.op in ("log", "inv")):
                exponentials.learn(inner, atoms)
                inner.learn_pending()
                tight = equality.by_rewriting(inner, value)
                start = inference.as_inequality(tight) if tight else inner.prove_cheaply(f.psd(value), 1)
                starts += [(not tight, anchor, start)] if start else []
        for _, anchor, start in sorted(starts, key=lambda item: item[0])[:2]:
            if found := _from_anchor(context, goal, x, anchor, start, strict):
                return found
    return None


def _from_anchor(context: Context, goal: Poly, x: Atom, anchor: Poly, start: Theorem, strict: bool) -> Theorem | None:
    """goal ≥ 0, from that at x = anchor and the mean value theorem on each side."""
    t = context.introducing(x)[0]
    term, relation = f.substitute(goal, {x: t.poly}), f.pd if strict and not inference.is_strict(start) else f.psd

    def on_side(within: Context, side: int, ordered: Theorem) -> Theorem | None:
        low, high = (anchor, x.poly)[::side]
        try:
            needed = rules.rising(t, term * side, low, high, ordered.conclusion.op)
        except Refusal:
            return None
        slope = within.prove(needed, 2)
        return slope and inference.added([rules.mean_value(t, term * side, low, high, ordered, slope), start])

    for side in (1, -1):
        if ordered := context.prove_cheaply(relation((x.poly - anchor) * side), 1):
            return on_side(context, side, ordered)
    proofs = [fact("trichotomy", [x.poly - anchor], [])]
    for side in (1, -1):
        case = relation((x.poly - anchor) * side)
        if (found := on_side(context.assuming(case), side, rules.assume(case))) is None:
            return None
        proofs.append(rules.discharge(found, case))
    apart = context.prove_cheaply(f.negation(f.zero(x.poly - anchor)), 1) if relation is f.pd else proofs[0]
    return apart and rules.tautology(found.conclusion, [*proofs, apart])  # type: ignore[union-attr]

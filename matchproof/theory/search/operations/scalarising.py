"""Tactics that turn a goal at small sizes into goals on real numbers."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.library import inference
from matchproof.theory.library.blocks import Blocks, partition
from matchproof.theory.library.equations import between, transposed
from matchproof.theory.library.positions import position_cases
from matchproof.theory.search.algebra.monomials import operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import stated
from matchproof.theory.search.operations.partitions import split
from matchproof.theory.search.operations.small import WRITTEN_OUT, Entries, has_small, is_small
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic

_FITS = Form.RELATION | Form.INVERTIBLE | Form.NONZERO | Form.NOT_MATRIX_RELATION | Form.FALSE


def _prove(entries: Entries, goal: Atom, effort: int) -> Theorem | None:
    m = stated(goal)
    if m and goal.op == "not" and any(map(is_small, m.shape)):
        inner = entries.assuming(f.TRUE)
        inner.learn(rules.assume(goal.args[0]))
        found = inner.context.prove(f.FALSE, effort)
        return found and tautology(goal, [rules.discharge(found, goal.args[0])])
    if m and goal.op in ("psd", "pd") and is_small(n := m.shape[0]):
        blocks, equal = split(entries, m, partition(1, n - 1))
        found = _by_elimination(entries, goal, blocks, effort)
        return found and inference.plus_zeros(found, [between(1, equal)])
    return entries.prove(goal, effort)


def _by_elimination(entries: Entries, goal: Atom, blocks: Blocks, effort: int) -> Theorem | None:
    """M ⪰ 0 or M ≻ 0, from the sign of its first entry and that of the Schur complement."""
    positive, vanishes = f.pd(blocks.a), f.zero(blocks.a)
    if strict := entries.context.prove(positive, effort if goal.op == "pd" else 1):
        entries.context.learn(strict)
        return _past_a_pivot(entries, goal, blocks, strict, effort)
    if goal.op == "pd" or (weak := entries.context.prove(f.psd(blocks.a), effort)) is None:
        return None
    if not blocks.a.terms:
        return _past_a_pivot(entries, goal, blocks, weak, effort)
    first = _past_a_pivot(entries.assuming(positive), goal, blocks, rules.assume(positive), effort)
    if first and (second := _past_a_pivot(entries.assuming(vanishes), goal, blocks, weak, effort)):
        cases = rules.discharge(first, positive), rules.discharge(second, vanishes)
        return inference.by_trichotomy(first.conclusion, blocks.a, weak, *cases)
    return None


def _past_a_pivot(entries: Entries, goal: Atom, blocks: Blocks, pivot: Theorem, effort: int) -> Theorem | None:
    """The relation for the blocks, where the first is a number that is positive, or else zero."""
    a, b, c, d = blocks.a, blocks.b, blocks.c, blocks.d
    below: Theorem | None
    if inference.is_strict(pivot):
        z, below = blocks.multiplier(inference.invertible(pivot))
        scaled = _prove(entries, inference.restated(goal, d * a - c @ b), effort)
        rest = scaled and inference.times(inference.reciprocal(pivot), scaled)
        cancels = inference.cancellations(inference.invertible(pivot), a)[0]
        rest = rest and inference.plus_zeros(rest, [inference.multiple(cancels, -d)])
    else:
        z, below = c * 0, entries.prove(f.zero(c), effort)
        rest = below and _prove(entries, f.psd(d), effort)
    if below and rest and (symmetric := entries.prove(f.zero(b - c.T), effort)):
        return blocks.semidefinite(z, below, inference.chained([symmetric, transposed(below)]), pivot, rest)
    return None


def _by_positions(context: Context, goal: Goal, positions: dict[Atom, Theorem]) -> Theorem | None:
    """The goal in its entries, at each value of each index that it has."""
    for i in sorted(goal.proposition.free - positions.keys()):
        if i.detail[1] == "index" and is_small(n := i.dims[0]):
            proofs = [position_cases(i, n)]
            for case in proofs[0].conclusion.args:
                if (found := _by_positions(context, goal, positions | {i: rules.assume(case)})) is None:
                    return None
                proofs.append(rules.discharge(found, case))
            return tautology(goal.proposition, proofs)
    entries = Entries(context, positions)
    found = _prove(entries, goal.proposition, goal.effort)
    return found and entries.closed(found)


def _has_small_sizes(context: Context, goal: Goal) -> bool:
    if goal.effort < 2 or WRITTEN_OUT in context.done or context.open_goals:
        return False
    return has_small(goal.proposition) or any(map(has_small, context.hypotheses))


def _names_entries(context: Context, goal: Goal) -> bool:
    return "basis" in operators_in(goal.proposition) and _has_small_sizes(context, goal)


@tactic(_FITS, Cost.FREE, "det(block([[a, b], [c, x]])) == a*x - b*c", when=_names_entries, half_fuel=True)
def read_the_entries(context: Context, goal: Goal) -> Theorem | None:
    """Comes first for a goal that is written in entries, on which the methods for whole matrices are wasted."""
    return _by_positions(context, goal, {})


@tactic(
    _FITS,
    Cost.NONLINEAR,
    "sum(ones(3)) == 3*prod(ones(2))",
    when=lambda context, goal: _has_small_sizes(context, goal) and not _names_entries(context, goal),
    half_fuel=True,
)
def write_out_entries(context: Context, goal: Goal) -> Theorem | None:
    return _by_positions(context, goal, {})

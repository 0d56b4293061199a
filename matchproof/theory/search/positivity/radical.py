"""Finds sums of squares that the equations make zero. Each square in one vanishes, and that is a new equation.

This is how AᵀAx = 0 gives Ax = 0, and how most identities of the pseudo-inverse begin.
"""

from fractions import Fraction

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.search.algebra.monomials import has_negative_term
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.positivity import forms, semidefinite
from matchproof.theory.search.positivity.grading import Degree
from matchproof.theory.search.positivity.semidefinite import MARK
from matchproof.theory.search.positivity.squares import Half, Squares
from matchproof.theory.sizes import SCALAR

MAX_ENTRIES = 120
MAX_HALVES = 500
# One new equation can make the next sum of squares vanish.
MAX_ROUNDS = 4


def learn(context: Context, goal: Poly, reach: int) -> bool:
    """Learns such equations, and says whether there were any. `reach` is how far beyond the known words it looks."""
    state = ("radical", reach, goal if reach else None, len(context.equations), len(context.inequalities))
    equations = [t.poly for t in related(goal, context.equations) if t not in context.inversions]
    mixed = [t for t in context.inequalities if has_negative_term(t.poly)]
    if not (equations or mixed) or not context.first_time(*state):
        return False
    facts, bounds = [t for t in mixed if t.poly.shape == SCALAR], [t.poly for t in mixed if t.poly.shape != SCALAR]
    pool = Squares(context, scalar(0), [*equations, *bounds, goal], facts, reach + 1)
    classes: dict[Degree, list[Half]] = {}
    for half in pool.candidates(None, 1, paired=False)[: MAX_HALVES * (1 + reach)]:
        is_plain = half.frame.factor.poly.constant == 1
        if is_plain == (half.q.shape != SCALAR or half.frame.centre.poly.shape != SCALAR):
            classes.setdefault(half.degree, []).append(half)
    before = len(context.equations)
    for halves in classes.values():
        for equation in _vanishing(pool, halves, MAX_ENTRIES * (1 + 2 * reach)):
            context.learn(equation)
        if len(context.equations) > before:
            return True
    return False


def _vanishing(pool: Squares, halves: list[Half], limit: int) -> list[Theorem]:
    """The equations from one sum of squares of these halves that reduces to zero."""
    blocks = pool.blocks(halves, limit)[0]
    entries = [pool.entries(block) for block in blocks]
    for (frame, members), own in zip(blocks, entries, strict=True):
        is_cancellable = members[0].q.shape != SCALAR and inference.is_strict(pool.weight(frame))
        for i in range(len(members)) if is_cancellable else ():
            own[i, i] = {**own[i, i], MARK: Fraction(1)}
    squares = semidefinite.solve({MARK: Fraction(1)}, entries, pool.context.fuel) or []
    terms, found = pool.terms(blocks, squares), []
    if not terms:
        return []
    whole = inference.added(terms).poly
    nothing = inference.as_inequality(inference.sum_of_zeros(pool.context.rewriter().reduce(-whole)[1], whole))
    for square, term in zip(squares, terms, strict=True):
        frame, q = blocks[square.block][0], pool.half_of(blocks[square.block], square)
        weight = inference.scaled(square.weight, pool.weight(frame))
        if q.shape != SCALAR and inference.is_strict(weight):
            others = inference.added([inference.weakened(t) for t in (nothing, *terms) if t is not term])
            found.append(forms.vanishing(frame.centre, q, inference.divided(others, weight, -pool.term(frame, q).poly)))
    return found

"""What a known relation on a block matrix says of its blocks: equations, corners, Schur complements and forms."""

from collections.abc import Iterator
from itertools import product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, eye, variable
from matchproof.theory.library import inference
from matchproof.theory.library.blocks import Blocks
from matchproof.theory.library.equations import between, multiplied
from matchproof.theory.library.generic import substituted
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.library.ranks import rank_of_a_factor
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import stated
from matchproof.theory.search.operations.partitions import BlockForm, has_blocks, row_partition, split, square_partition
from matchproof.theory.sizes import SCALAR

MAX_PAIRS = 4
_DEFINED = ("lambda_max", "pinv", "rank", "sqrtm")


def learn(context: Context, goal: Poly, effort: int, *, bounds: bool = False) -> None:
    """Learns the normal form and the blocks of each known relation.

    From effort 2 it also learns the Schur complements that the goal calls for, and its `bounds` on forms.
    """
    form = BlockForm(context, goal)
    while waiting := [t for t in _relations(form) if ("blocks", t.conclusion) not in context.done]:
        context.done.update(("blocks", theorem.conclusion) for theorem in waiting)
        for theorem in waiting:
            _learn_blocks(form, theorem)
    for theorem in list(_relations(form)) if effort > 1 and not has_blocks(goal) else ():
        is_matrix = theorem.conclusion.op in ("psd", "pd") and theorem.poly.shape != SCALAR
        if is_matrix and theorem.poly.free & goal.free and context.first_time(theorem.conclusion, goal, bounds):
            for blocks, known in _corners(form, theorem):
                if blocks.b.terms and not goal.free.isdisjoint(blocks.b.free):
                    _learn_complements(form, blocks, known)
                    if bounds:
                        _learn_forms(form, blocks, known)


def learn_ranks(form: BlockForm, m: Poly) -> None:
    """Learns that the rank is at least that of each row or column of blocks, and at most the sum of those."""
    rows, columns, (left, right) = row_partition(m), row_partition(m.T), map(eye, m.shape)
    cuts = [[(x.T, right) for x in (rows.j, rows.k)]] if rows else []
    cuts += [[(left, x) for x in (columns.j, columns.k)]] if columns else []
    for cut in cuts:
        pieces = [form.value(p @ m @ q) for p, q in cut]
        in_place = [p.T @ piece @ q.T for (p, q), piece in zip(cut, pieces, strict=True)]
        form.context.learn(form.normal(fact("rank-sum", in_place, [])))
        for (p, q), piece in zip(cut, pieces, strict=True):
            form.context.learn(form.normal(rank_of_a_factor(p, m, q)))
            learn_ranks(form, piece)


def _relations(form: BlockForm) -> Iterator[Theorem]:
    context = form.context
    for theorem in (*context.equations, *context.inequalities, *context.denials):
        p = theorem.conclusion
        is_about_blocks = stated(p) and (has_blocks(p) or not p.free.isdisjoint(form.definitions))
        # What holds of any blocks, as MᵀM ⪰ 0 does, says nothing new of them.
        is_news = is_about_blocks and (theorem.hypotheses or not operators_in(p).isdisjoint(_DEFINED))
        if is_news and theorem not in context.inversions:
            yield theorem


def _corners(form: BlockForm, theorem: Theorem) -> Iterator[tuple[Blocks, Theorem]]:
    """The blocks of an inequality with each corner as the pivot, and the inequality for the matrix of them."""
    if parts := square_partition(theorem.poly):
        blocks, equal = split(form, theorem.poly, parts)
        known = inference.plus_zeros(theorem, [between(-1, equal)])
        yield from ((blocks, known), (blocks.swapped, known))


def _learn_blocks(form: BlockForm, theorem: Theorem) -> None:
    context, op = form.context, theorem.conclusion.op
    if (normal := form.normal(theorem)) is not theorem:
        context.learn(normal)
    elif op == "zero" and (rows := row_partition(theorem.poly)):
        for part in (rows.j, rows.k):
            context.learn(form.normal(multiplied(part.T, theorem)))
    elif op == "zero" and (columns := row_partition(theorem.poly.T)):
        for part in (columns.j, columns.k):
            context.learn(form.normal(multiplied(1, theorem, part)))
    elif op in ("psd", "pd"):
        corners = list(_corners(form, theorem))
        for blocks, known in corners:
            context.learn(blocks.compressed(known, blocks.b * 0))
        for blocks, known in corners:
            if blocks.b.terms and (invertible := form.invertible(blocks.a)):
                context.learn(blocks.schur(known, invertible))


def _learn_complements(form: BlockForm, blocks: Blocks, known: Theorem) -> None:
    """Learns the form of the matrix at [−RB; I], for each inverse R in the goal that can stand for the pivot's."""
    context, goal, m = form.context, form.goal, blocks.a.shape[0]
    for atom in (a for a in inside(goal) if a.op in ("inv", "pinv") and a.shape == (m, m)):
        if atom.poly != f.inverse(blocks.a):
            found = blocks.compressed(known, -atom.poly @ blocks.b)
            context.learn_laws([atom], 1)
            context.learn(equality.rewritten_to(context, found, blocks.d - blocks.c @ atom.poly @ blocks.b) or found)
        if atom.poly == f.inverse(blocks.a, "pinv"):
            _learn_range(form, blocks, known)


def _learn_range(form: BlockForm, blocks: Blocks, known: Theorem) -> None:
    """Learns that the kernel of the pivot is in that of the block below it, since the form vanishes there."""
    q = blocks.parts.j @ (blocks.a**0 - f.inverse(blocks.a, "pinv") @ blocks.a)
    if vanishes := form.prove(f.zero(-(q.T @ known.poly @ q).trace()), 1):
        found = fact("null-form", [known.poly, q], [inference.weakened(known), inference.as_inequality(vanishes)])
        form.context.learn(form.normal(multiplied(blocks.parts.k.T, found)))


def _learn_forms(form: BlockForm, blocks: Blocks, known: Theorem) -> None:
    """Learns the form at [±I; I] and at pairs of the goal's vectors, and the Cauchy-Schwarz inequality for those."""
    context, goal, (m, n), parts = form.context, form.goal, blocks.b.shape, blocks.parts
    if goal.shape != SCALAR:
        for sign in (1, -1) if m == n else ():
            context.learn(blocks.compressed(known, eye(m) * sign))
        return
    vectors = [x.poly for x in context.variables if x in goal.free] + [eye(1)]
    vectors += [q for q in context.stated_terms if not has_blocks(q)]
    pairs = [(u, v) for u, v in product(dict.fromkeys(vectors), repeat=2) if (u.shape, v.shape) == ((m, 1), (n, 1))]
    for u, v in pairs[:MAX_PAIRS] or [(eye(m), eye(n))] * (m == n):
        x, y = parts.j @ u, parts.k @ v
        context.fuel.burn(4 * len(x.terms) * len(y.terms) * len(known.poly.terms))
        for sign in (1, -1):
            context.learn(form.normal(inference.form(known, x + y * sign)))
        if len(x.terms) == len(y.terms) == 1:
            context.learn(form.normal(_cauchy_schwarz(known, x, y)))


def _cauchy_schwarz(known: Theorem, x: Poly, y: Poly) -> Theorem:
    """The lemma, derived of one letter for the matrix. Its derivation has products of eight traces."""
    g = f.fresh(variable("", known.poly.shape), known.poly.free | x.free | y.free)
    general = lemma("cauchy-schwarz", [g.poly, x, y], [rules.assume(f.psd(g.poly))])
    found = substituted(rules.discharge(general, f.psd(g.poly)), [(g, known.poly)])
    return tautology(f.substitute(general.conclusion, {g: known.poly}), [found, inference.weakened(known)])

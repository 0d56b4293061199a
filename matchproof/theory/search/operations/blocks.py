"""Tactics for block matrices: equations block by block, definiteness by Schur complements, and kernels."""

from collections.abc import Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, variable
from matchproof.theory.library import inference
from matchproof.theory.library.blocks import Blocks, Partition
from matchproof.theory.library.equations import between, transposed
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import stated
from matchproof.theory.search.operations import principal
from matchproof.theory.search.operations.partitions import (
    BlockForm,
    has_blocks,
    row_partition,
    split,
    square_partition,
)
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic

ANY_RELATION = Form.RELATION | Form.INVERTIBLE | Form.NONZERO | Form.NOT_MATRIX_RELATION


def _in_sight(context: Context, goal: Goal) -> bool:
    return has_blocks(goal.proposition) or any(map(has_blocks, context.hypotheses))


def _is_known_of_blocks(context: Context, goal: Goal) -> bool:
    return goal.effort > 0 and (_in_sight(context, goal) or any(map(has_blocks, context.atoms_with_laws)))


def _is_structured(atom: Atom) -> bool:
    return not operators_in(atom).isdisjoint(("above", "kron"))


def _is_partitioned(context: Context, goal: Goal) -> bool:
    return has_blocks(goal.proposition) and bool(row_partition(goal.poly) or row_partition(goal.poly.T))


@tactic(
    ANY_RELATION | Form.FALSE,
    Cost.FREE,
    "implies(is_psd(block([[A, B], [B.T, C]])), is_psd(C))",
    when=_is_known_of_blocks,
)
def learn_about_blocks(context: Context, goal: Goal) -> None:
    """Learns what each known relation on a block matrix says of its blocks."""
    principal.learn(
        context, stated(goal.proposition) or eye(1), goal.effort, bounds=goal.proposition.op in ("psd", "pd")
    )


@tactic(
    Form.MATRIX_EQUATION,
    Cost.FREE,
    "inv(block([[0, P], [Q, 0]])) == block([[0, inv(Q)], [inv(P), 0]])",
    when=lambda _, goal: goal.effort and _is_structured(goal.proposition),
    half_fuel=True,
)
def multiply_through(context: Context, goal: Goal) -> Theorem | None:
    """Proves M⁻¹R = Z for a matrix M of blocks or Kronecker products from R = MZ, or the transpose of that."""
    for poly in (goal.poly, goal.poly.T):
        for atom in (a for a in poly.atoms if a.op == "inv" and a.dims[0] == poly.shape[0] != 1 and _is_structured(a)):
            m, own = atom.args[0], {(s, w[1:]): c for (s, w), c in poly.terms.items() if w[:1] == (atom,)}
            r = Poly(poly.shape, own)
            z = atom.poly @ r - poly
            invertible = own and atom not in (*inside(r), *inside(z)) and context.prove(f.negation(f.zero(f.det(m))), 1)
            if invertible and (found := context.prove(f.zero(r - m @ z), goal.effort)):
                whole = rules.combine(
                    [between(atom.poly, found), between(1, inference.cancellations(invertible, m)[0], z)]
                )
                return whole if poly is goal.poly else transposed(whole)
    return None


@tactic(ANY_RELATION, Cost.FREE, "det(block([[A, B], [0, C]])) == det(A)*det(C)", when=_in_sight)
def block_normal_form(context: Context, goal: Goal) -> Theorem | None:
    form = BlockForm(context, goal.poly)
    return form.step(goal.poly) and form.prove(goal.proposition, goal.effort)


@tactic(Form.MATRIX_EQUATION, Cost.FREE, "block([[eye(n), 0], [0, eye(n)]]) == eye(2*n)", when=_is_partitioned)
def block_by_block(context: Context, goal: Goal) -> Theorem | None:
    m = goal.poly if row_partition(goal.poly) else goal.poly.T
    parts = row_partition(m)
    assert parts is not None
    upper = context.prove(f.zero(parts.j.T @ m), goal.effort)
    if upper and (lower := context.prove(f.zero(parts.k.T @ m), goal.effort)):
        whole = parts.joined(m, upper, lower)
        return whole if m is goal.poly else transposed(whole)
    return None


def _blocks(form: BlockForm, m: Poly) -> tuple[Blocks, Theorem] | None:
    parts = square_partition(m)
    return split(form, m, parts) if parts else None


def _symmetric_multipliers(form: BlockForm, blocks: Blocks, effort: int) -> Iterator[tuple[Poly, Theorem]]:
    """The multipliers of elimination, and CA⁺ if the pseudo-inverse of the pivot has been written."""
    yield from form.multipliers(blocks)
    pseudo = f.inverse(blocks.a, "pinv")
    if any(atom in inside(h) for atom in pseudo.atoms for h in form.context.hypotheses):
        z = blocks.c @ pseudo
        if found := form.context.prove(f.zero(blocks.c - z @ blocks.a), effort):
            yield z, found


def _by_pivot(form: BlockForm, goal: Goal, blocks: Blocks) -> Theorem | None:
    context, effort = form.context, goal.effort
    if (pivot := context.prove(goal.about(blocks.a), effort)) is None:
        return None
    for z, below in _symmetric_multipliers(form, blocks, effort):
        beside = context.prove(f.zero(blocks.b - blocks.a @ z.T), max(effort, 1))
        if beside and (rest := context.prove(goal.about(blocks.d - z @ blocks.b), effort)):
            return blocks.semidefinite(z, below, beside, pivot, rest)
    return None


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.LINEAR,
    "is_pd(block([[P, A], [A.T, Q + A.T @ inv(P) @ A]]))",
    when=_is_partitioned,
    half_fuel=True,
)
def schur_test(context: Context, goal: Goal) -> Theorem | None:
    """Proves the relation for one corner, and for its Schur complement."""
    form = BlockForm(context, goal.poly)
    if (found := _blocks(form, goal.poly)) is None:
        return None
    proof = first_of(_by_pivot(form, goal, each) for each in form.pivots(found[0]))
    return proof and inference.plus_zeros(proof, [between(1, found[1])])


def _two_parts(context: Context, parts: Partition) -> tuple[Atom, Atom, Atom, Context]:
    """New vectors u and v for the two parts and w for the whole, and a context that has the first two."""
    u, inner = context.introducing(variable("", (parts.j.shape[1], 1)))
    v, inner = inner.introducing(variable("", (parts.k.shape[1], 1)))
    return u, v, inner.introducing(variable("", (parts.j.shape[0], 1)))[0], inner


def _at_the_parts(theorem: Theorem, parts: Partition, u: Atom, v: Atom, w: Atom) -> Theorem:
    """What holds of any u and v, for the two parts of w."""
    for x, part in ((u, parts.j), (v, parts.k)):
        if x in theorem.conclusion.free:
            theorem = rules.instantiate(rules.generalise(theorem, x), part.T @ w.poly)
    return theorem


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.THOROUGH,
    "is_psd(block([[A.T @ A, A.T @ B], [B.T @ A, B.T @ B]]))",
    when=lambda context, goal: not goal.strict and _is_partitioned(context, goal),
    half_fuel=True,
)
def form_of_two_parts(context: Context, goal: Goal) -> Theorem | None:
    """Proves the quadratic form non-negative at [u; v]."""
    m = goal.poly
    if (found := _blocks(BlockForm(context, m), m)) is None or not (symmetric := context.prove(f.zero(m - m.T), 2)):
        return None
    blocks, equal = found
    u, v, w, inner = _two_parts(context, blocks.parts)
    x, y = u.poly, v.poly
    if proof := inner.prove(f.psd(x.T @ (blocks.a @ x + blocks.b @ y) + y.T @ (blocks.c @ x + blocks.d @ y)), 2):
        each = inference.plus_zeros(_at_the_parts(proof, blocks.parts, u, v, w), [between(w.poly.T, equal, w.poly)])
        return fact("quadratic-form", [m], [symmetric, rules.generalise(each, w)])
    return None


@tactic(
    Form.INVERTIBLE,
    Cost.NONLINEAR,
    "det(block([[0, P], [Q, A]])) != 0",
    when=lambda _, goal: has_blocks(goal.proposition),
    half_fuel=True,
)
def kernel_of_two_parts(context: Context, goal: Goal) -> Theorem | None:
    """Proves that only [0; 0] is sent to zero."""
    m = goal.poly.atoms[0].args[0]
    rows, columns = row_partition(m), row_partition(m.T)
    if not (rows and columns):
        return None
    u, v, w, inner = _two_parts(context, columns)
    in_kernel = f.zero(m @ (columns.j @ u.poly + columns.k @ v.poly))
    inner = inner.assuming(in_kernel)
    principal.learn(inner, u.poly, 2)
    for x, y in ((u, v), (v, u)):
        if found := inner.prove(f.zero(x.poly), 2):
            inner.learn(found)
            if other := inner.prove(f.zero(y.poly), 2):
                both = tautology(f.both(f.zero(u.poly), f.zero(v.poly)), [found, other])
                return _injective(m, columns, rules.discharge(both, in_kernel), u, v, w)
            break
    return None


def _injective(m: Poly, parts: Partition, theorem: Theorem, u: Atom, v: Atom, w: Atom) -> Theorem:
    in_kernel = rules.assume(f.zero(m @ w.poly))
    in_parts = rules.combine([between(1, in_kernel), between(m, parts.whole, w.poly)])
    known = [_at_the_parts(theorem, parts, u, v, w), in_parts]
    upper, lower = (tautology(f.zero(part.T @ w.poly), known) for part in (parts.j, parts.k))
    each = rules.discharge(parts.joined(w.poly, upper, lower), in_kernel.conclusion)
    return fact("injective", [m], [rules.generalise(each, w)])


@tactic(
    Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "rank(block([[A, B]])) <= rank(A) + rank(B)",
    when=lambda _, goal: has_blocks(goal.proposition),
    half_fuel=True,
)
def ranks_of_blocks(context: Context, goal: Goal) -> Theorem | None:
    form, before = BlockForm(context, goal.poly), len(context.known)
    for atom in goal.poly.atoms:
        if atom.op == "rank" and context.first_time(atom, "blocks"):
            principal.learn_ranks(form, atom.args[0])
    return context.prove(goal.proposition, 1) if len(context.known) > before else None

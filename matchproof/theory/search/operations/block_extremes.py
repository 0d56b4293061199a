"""Steps for the largest eigenvalue of a block matrix, and for the largest entry of a stacked vector."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, eye
from matchproof.theory.library import eigenvalues, inference, operator_norms, positions, small
from matchproof.theory.library.blocks import Blocks, Partition
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.eigenvalues import largest
from matchproof.theory.library.equations import between
from matchproof.theory.library.inference import added, by_logic, plus_zeros
from matchproof.theory.library.matrix_roots import order_of_squares
from matchproof.theory.search.algebra.summation import Step
from matchproof.theory.search.normalising import Normaliser


def _as(form: Normaliser, theorem: Theorem, poly: Poly) -> Theorem | None:
    """The relation for this polynomial, if that is equal to the theorem's own."""
    equal = form.prove(f.zero(poly - theorem.poly), 1)
    return equal and plus_zeros(theorem, [between(1, equal)])


def _at_most_the_larger(x: Poly, y: Poly) -> list[Theorem]:
    known = fact("maximum", [x, y], [])
    return [by_logic(f.psd(f.maximum(x, y) - each), [known]) for each in (x, y)]


def largest_eigenvalue(form: Normaliser, m: Poly, blocks: Blocks) -> Step:
    """The step for a symmetric matrix that is block diagonal, or that has only blocks off the diagonal."""
    if m != m.T:
        return None
    if not blocks.b.terms:
        return _block_diagonal(form, m, blocks)
    return None if blocks.a.terms or blocks.d.terms else _dilation(form, m, blocks)


def _block_diagonal(form: Normaliser, m: Poly, blocks: Blocks) -> Step:
    corners, top = (blocks, blocks.swapped), largest(m)
    larger = f.maximum(largest(blocks.a), largest(blocks.d))
    rooms = _at_most_the_larger(largest(blocks.a), largest(blocks.d))
    caps, floors = [], []
    for each, room in zip(corners, rooms, strict=True):
        cap = added([eigenvalues.ceiling(each.a), eigenvalues.times_identity(room, each.a)])
        caps.append(inference.congruent(cap, each.parts.j.T))
        corner = _as(form, inference.congruent(eigenvalues.ceiling(m), each.parts.j), each.a**0 * top - each.a)
        floors += [eigenvalues.eigenvalue_bound([each.a, top], [corner])] if corner else []
    if len(floors) < 2 or (bound := _as(form, added(caps), m**0 * larger - m)) is None:
        return None
    return operator_norms.equal(small.above_maximum(top, *floors), eigenvalues.eigenvalue_bound([m, larger], [bound]))


def _dilation(form: Normaliser, m: Poly, blocks: Blocks) -> Step:
    """λmax([0 B; Bᵀ 0]) = ‖B‖. The square is block diagonal, and changing the sign of one part negates the matrix."""
    (j, k), top, one = (blocks.parts.j, blocks.parts.k), largest(m), m**0
    # Of B and Bᵀ, the one that was written without a transpose.
    (b, left, right) = (blocks.b, j, k) if repr(blocks.b) < repr(blocks.c) else (blocks.c, k, j)
    sign, cap = operator_norms.gram_ceiling(b)
    norm, ceiling = sign.poly, eigenvalues.ceiling(m)
    other_sign, other_cap = operator_norms.gram_ceiling(b.T)
    same = operator_norms.opnorm_transpose([b], [])
    other_cap = plus_zeros(other_cap, [inference.multiple(same, -(norm + other_sign.poly) * eye(b.shape[0]))])
    squares = _as(
        form, added([inference.congruent(cap, right.T), inference.congruent(other_cap, left.T)]), one * norm**2 - m @ m
    )
    mirrored = _as(form, inference.congruent(ceiling, j @ j.T - k @ k.T), one * top + m)
    corner = _as(form, inference.congruent(ceiling, right), eye(b.shape[1]) * top)
    if not (squares and mirrored and corner):
        return None
    product = fact("commuting-product", [ceiling.poly, mirrored.poly], [ceiling, mirrored, rules.number(m * 0)])
    if (gram := _as(form, inference.congruent(product, right), eye(b.shape[1]) * top**2 - b.T @ b)) is None:
        return None
    above = operator_norms.opnorm_bound([b, top], [eigenvalues.of_identity(corner), gram])
    bound = order_of_squares([one * norm, m], [eigenvalues.times_identity(sign, m), squares])
    return operator_norms.equal(above, eigenvalues.eigenvalue_bound([m, norm], [bound]))


def largest_entry(form: Normaliser, v: Poly, parts: Partition) -> Step:
    """max([x; y]) = max(max x, max y)."""
    top, sides = f.opaque("max_entry", v), (parts.j, parts.k)
    pieces = [form.value(side.T @ v) for side in sides]
    if not all(piece.terms for piece in pieces):
        return None
    tops = [f.opaque("max_entry", piece) for piece in pieces]
    i, j = positions.two_indices(pieces[0].shape[0], pieces[1].shape[0], v, *form.context.variables)
    k, larger = new_index(v.shape[0], v, i, j, *form.context.variables), f.maximum(*tops)
    known, caps, floors = fact("positions", [i.poly, j.poly], []), [], []
    for side, piece, own, index, room in zip(sides, pieces, tops, (i, j), _at_most_the_larger(*tops), strict=True):
        definition, entry = fact("largest-entry", [piece], []), index.poly.T @ piece
        every = by_logic(f.forall(index, f.psd(own - entry)), [definition])
        cap = _as(form, added([room, rules.instantiate(every, index.poly)]), larger - index.poly.T @ side.T @ v)
        if not (cap and (floor := _as(form, positions.below_largest(v, side, index, known), top - entry))):
            return None
        attained = rules.assume(f.zero(entry - own))
        caps.append(cap)
        floors.append(
            positions.by_witness(definition, index, attained.conclusion, plus_zeros(floor, [between(1, attained)]))
        )
    gap, attained = larger - k.poly.T @ v, rules.assume(f.zero(k.poly.T @ v - top))
    below = plus_zeros(positions.in_blocks(k, i, j).everywhere(f.psd(gap), gap, caps), [between(1, attained)])
    below = positions.by_witness(fact("largest-entry", [v], []), k, attained.conclusion, below)
    return operator_norms.equal(small.above_maximum(top, *floors), below)

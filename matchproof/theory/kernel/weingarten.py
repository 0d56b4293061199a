"""Moments of a uniform frame to order four.

E ∏ₖ U[iₖ, jₖ] = Σ Wg(p, q) over the pairings p that match the rows and q that match the columns, where Wg is the
pseudo-inverse of the Gram matrix of the pairings. At order four that matrix has the eigenvalue d(d + 2) on
constants and d(d − 1) on the rest; 1/0 = 0 makes the formula right at d = 1 too.
"""

from fractions import Fraction
from itertools import pairwise

from matchproof.theory.kernel.functions import inverse, is_polynomial
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, eye, product, require, scalar, size, total
from matchproof.theory.sizes import SCALAR, Shape

# An end is an occurrence of U and its side: 0 for rows, 1 for columns. The term's own ends are occurrence −1.
End = tuple[int, int]
_ROWS, _COLUMNS = (-1, 0), (-1, 1)
Strands = dict[End, tuple[End, Poly]]
_PARTNERS: dict[int, list[tuple[int, ...]]] = {0: [()], 2: [(1, 0)], 4: [(1, 0, 3, 2), (2, 3, 0, 1), (3, 2, 1, 0)]}


def moment(u: Atom, term: Poly) -> Poly:
    require(u.shape != SCALAR and all(is_polynomial(atom, u) for atom in term.atoms), "E is known only for polynomials")
    d, parts = size(u.dims[0]), []
    for (scalars, word), c in term.terms.items():
        strands = _strands(u, [s.args for s in scalars if u in s.free], word, term.shape)
        order = len(strands) // 2 - 1
        require(order <= 4 or order % 2, "Haar moments above order four are not expanded")
        pairings = _PARTNERS.get(order, [])
        every = total(term.shape, (_joined(strands, p, q) for p in pairings for q in pairings))
        if order == 4:
            even, same = every * Fraction(1, 3), total(term.shape, (_joined(strands, p, p) for p in pairings))
            every = even * inverse(d + scalar(2)) + (same - even) * inverse(d - scalar(1))
        parts.append(every * (inverse(d) if order else 1) * product(s for s in scalars if u not in s.free) * c)
    return total(term.shape, parts)


def _strands(u: Atom, cycles: list[Word], word: Word, shape: Shape) -> Strands:
    """The matrices between the frames of a term, cut at each U. Each runs from one end to another."""
    strands: Strands = {}
    count = 0
    for letters, is_cycle in (*((cycle, True) for cycle in cycles), (word, False)):
        # A stop is a position, the end on its left, the end on its right, and the size on its right.
        stops = []
        for k, letter in enumerate(letters):
            if u in letter.free:
                side = int(letter is not u)
                stops.append((k, (count, side), (count, 1 - side), letter.dims[1]))
                count += 1
        if is_cycle:
            stops.append((stops[0][0] + len(letters), *stops[0][1:]))
        else:
            stops = [(-1, _ROWS, _ROWS, shape[0]), *stops, (len(letters), _COLUMNS, _COLUMNS, shape[1])]
        for (start, _, source, n), (stop, target, _, _) in pairwise(stops):
            between = chain((letters * 2)[start + 1 : stop], n)
            strands[source], strands[target] = (target, between), (source, between.T)
    return strands


def _joined(strands: Strands, rows: tuple[int, ...], columns: tuple[int, ...]) -> Poly:
    """The term with paired ends joined: one open path, times loops, which are traces."""
    left, result = dict(strands), scalar(1)
    while left:
        start = end = min(left)
        path = eye(left[end][1].shape[0])
        while end in left:
            (k, side), between = left.pop(end)
            del left[k, side]
            path, end = path @ between, ((rows, columns)[side][k] if k >= 0 else k, side)
        result = result * (path if start[0] < 0 else path.trace())
    return result

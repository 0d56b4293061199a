"""The Lipschitz constant of a map that is made of layers: matrices, entrywise functions and Lipschitz maps."""

from collections.abc import Iterator
from functools import reduce
from operator import add

from matchproof.theory.kernel import lambdas
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, flipped, product
from matchproof.theory.library import inference, lipschitz, magnitudes, operator_norms
from matchproof.theory.library.norm_bounds import Bound, Norm
from matchproof.theory.library.record import over
from matchproof.theory.library.replacement import opened
from matchproof.theory.search.analysis.functions import criteria, parts
from matchproof.theory.search.analysis.functions.curvature import Segment
from matchproof.theory.search.analysis.setting import Effort


def _as_row(atom: Atom, w: Atom) -> Word:
    word = atom.args if atom.op == "trace" and atom.args[0].dims[0] == 1 else (atom,)
    return word if w in word[-1].free else flipped(word)


def _readings(e: Poly, w: Atom) -> Iterator[tuple[Poly, Word] | None]:
    """Each term that moves, as a fixed number times a word that ends in its one moving letter. None if it is not so."""
    for (scalars, word), c in sorted(e.terms.items()):
        fixed, moving = product(a for a in scalars if w not in a.free) * c, [a for a in scalars if w in a.free]
        if len(moving) == 1 and not word:
            word, moving = _as_row(moving[0], w), []
        if places := [k for k, letter in enumerate(word) if w in letter.free] or moving:
            yield (fixed, word) if places == [len(word) - 1] and not moving else None


def stretch(on: Segment, e: Poly) -> Bound | None:
    """A bound on ‖e(x) − e(y)‖ that is a multiple of ‖x − y‖."""
    on.setting.fuel.burn(100)
    bounds = []
    for reading in _readings(e, on.w):
        if reading is None or (found := _of_letter(on, reading[1][-1])) is None:
            return None
        c, (*letters, _) = reading
        for letter in reversed(letters):
            found = (
                _of_a_row(letter.poly, found)
                if letter.dims[0] == 1
                else Bound.by_itself(Norm.OPERATOR, letter.poly) @ found
            )
        side = next((k for k in (c, -c) if on.nonnegative(k, Effort.EVIDENT)), None)
        sides = [
            magnitudes.at_most_magnitude(k) if side is None else on.nonnegative(side - k, Effort.EVIDENT)
            for k in (c, -c)
        ]
        bounds.append(found.scaled(c, *filter(None, sides)))
    return reduce(add, bounds) if bounds else None


def _of_a_row(row: Poly, found: Bound) -> Bound:
    """The bound on an inner product with a fixed vector."""
    ways = [operator_norms.inner_product_bound([row.T * side, found.term], []) for side in (1, -1)]
    whole = operator_norms.frobenius_below(
        row @ found.term, inference.times(*map(Norm.FROBENIUS.sign, (row.T, found.term))), inference.times(*ways)
    )
    return Bound(
        Norm.FROBENIUS,
        row @ found.term,
        inference.added([whole, inference.times(Norm.FROBENIUS.sign(row.T), found.theorem)]),
    )


def _layer(letter: Atom, w: Atom) -> tuple[Poly, Poly] | None:
    """The function and its argument, for a value of a map or an entrywise function of a vector."""
    if letter.op == "apply":
        return over(letter.args[1].shape, letter.args[0]), letter.args[1]
    if letter.op != "sum" or letter.dims != letter.detail.dims:
        return None
    i, term = opened(letter)
    for outer, entry in parts.compositions(product(next(iter(term.terms))[0]), i):
        if (
            (u := parts.coefficient(entry, i)) is not None
            and w not in outer.free
            and term == lambdas.applied(outer, i.poly.T @ u) * i.poly
        ):
            return outer, u
    return None


def _of_letter(on: Segment, letter: Atom) -> Bound | None:
    first, second, _ = on.values(letter.poly)
    if letter is on.w:
        return Bound.by_itself(Norm.FROBENIUS, first - second)
    if (layer := _layer(letter, on.w)) is None or (inner := stretch(on, layer[1])) is None:
        return None
    (outer, u), condition = layer, criteria.lipschitz_constant(on.setting, layer[0])
    if not condition or not (sign := on.nonnegative(bound := condition.conclusion.args[1])):
        return None
    rule = lipschitz.distance if letter.op == "apply" else lipschitz.entry_by_entry
    found: Theorem = rule(outer, bound, *on.values(u)[:2], condition, sign)
    return Bound(Norm.FROBENIUS, first - second, inference.added([found, inference.times(sign, inner.theorem)]))

"""Sums of squares for a commutative polynomial in which some variables are non-negative."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import semidefinite
from matchproof.theory.search.positivity.grading import units
from matchproof.theory.search.positivity.semidefinite import Entries

Powers = tuple[int, ...]
Terms = dict[Powers, Fraction]

MAX_POINTS = 400
MAX_BLOCK = 40


def _points(terms: Terms, signed: Sequence[bool], fuel: Fuel) -> Iterator[Powers]:
    """Non-negative monomials within the bounds and the hyperplanes of the Newton polytope."""
    first, totals = next(iter(terms)), [sum(powers) for powers in terms]
    points: list[Powers] = [()]
    for column, is_signed in zip(zip(*terms, strict=True), signed, strict=True):
        options = [k for k in range(min(column), max(column) + 1) if is_signed or k % 2 == 0]
        points = [(*point, k) for point in points for k in options if sum(point) + k <= max(totals)]
        fuel.burn(len(points) // 100)
        if len(points) > 100 * MAX_POINTS:
            return
    weights = units([[a - b for a, b in zip(powers, first, strict=True)] for powers in terms], len(first))
    for point in points:
        gap = [a - b for a, b in zip(point, first, strict=True)]
        if sum(point) >= min(totals) and not any(sum(map(int.__mul__, gap, weight)) for weight in weights):
            yield point


def squares(
    terms: Terms, signed: Sequence[bool], strict: list[Powers] | None, fuel: Fuel
) -> list[tuple[Fraction, Powers, Terms]]:
    """A sum of weight·monomial·half² for the polynomial. If `strict` lists monomials, one of them is a term alone."""
    classes: dict[Powers, list[Powers]] = {}
    for point in _points(terms, signed, fuel):
        classes.setdefault(tuple(k % 2 for k in point), []).append(tuple(k // 2 for k in point))
    if sum(map(len, classes.values())) > MAX_POINTS or any(len(halves) > MAX_BLOCK for halves in classes.values()):
        return []
    blocks: list[Entries] = [
        {
            (i, j): {tuple(map(sum, zip(odd, a, b, strict=True))): Fraction(1 + (i < j))}
            for j, b in enumerate(halves)
            for i, a in enumerate(halves[: j + 1])
        }
        for odd, halves in classes.items()
    ]
    found = semidefinite.solve(terms, blocks, fuel, None if strict is None else [{p: Fraction(1)} for p in strict])
    members = list(classes.items())
    return [
        (s.weight, members[s.block][0], {members[s.block][1][i]: c for i, c in s.vector.items()})
        if s.block < len(members)
        else (s.weight, (strict or [])[s.block - len(members)], {})
        for s in found or ()
    ]

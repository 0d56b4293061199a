"""Solves a programme in floats at a few values of its parameters, to drop false goals and idle premises early."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from math import prod
from random import Random

import numpy as np

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.search.analysis.rates.programme import Programme
from matchproof.theory.search.analysis.rates.ring import Terms
from matchproof.theory.search.positivity import facial, semidefinite

SAMPLES = 3
DRAWS = 400


def _points(programme: Programme) -> Iterator[dict[int, float]]:
    """Values of the parameters at which each sign holds with some room."""
    random = Random(0)

    def value(terms: Terms) -> float:
        return sum(float(c) * prod(point.get(k, 1) for k in m) for m, c in terms.items())

    for _ in range(DRAWS):
        point = {k: 2 ** random.uniform(-3.5, 3.5) * random.choice((1, 1, 1, -1)) for k in programme.parameters}
        for k, terms in reversed(programme.relations.items()):
            if k in point:
                point[k], degree = 1, max(m.count(k) for m in terms)
                parts = ({m: c for m, c in terms.items() if m.count(k) == n} for n in range(degree, -1, -1))
                point[k] = max((x.real for x in np.roots([*map(value, parts)]) if not x.imag), default=np.nan)
        if np.isfinite([*point.values()]).all() and all(value(programme.terms[s]) > 0.02 for s in programme.signs):
            yield point


def needed(programme: Programme) -> set[Theorem] | None:
    """The premises that the samples use; all if no sample is found. None if one has no solution."""
    target, fuel, used = {semidefinite.MARK: Fraction(1)}, programme.elimination.fuel, []
    fuel.burn(50)
    for point in islice(_points(programme), SAMPLES):
        fixed = programme.at({k: Fraction(x) for k, x in point.items()})
        blocks = fixed.blocks(0) or []
        faces = semidefinite.pruned(target, semidefinite.whole(fixed.entries(blocks)))
        if (found := facial.sparsest(target, faces, fuel)) is None:
            return None
        used += [blocks[face.block].fact for face in found[0]]
    return {theorem for fact in used or programme.facts if fact for theorem in fact.theorems}

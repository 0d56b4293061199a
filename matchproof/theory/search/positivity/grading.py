"""Dimensional analysis. Units that make every known fact homogeneous leave a proof homogeneous too."""

from collections import Counter
from collections.abc import Iterable, Sequence

from flint import fmpz_mat

from matchproof.theory.kernel.terms import Atom, Monomial, Poly

# The exponents of the units, as the digits of one integer, so that degrees add as numbers do.
Degree = int
_DIGIT = 2**32


def _counts(atoms: Iterable[Atom]) -> Counter[Atom]:
    counts = Counter[Atom]()
    for atom in atoms:
        if atom.op in ("trace", "T"):
            counts.update(_counts(atom.args))
        elif atom.op != "size":
            counts[min(atom, atom.T)] += 1
    return counts


def units(differences: Sequence[Sequence[int]], n: int) -> list[list[int]]:
    """A basis of the weights that are orthogonal to each difference of exponents."""
    basis, nullity = fmpz_mat([list(row) for row in differences] or [[0] * n]).nullspace()
    return [[int(basis[i, k]) for i in range(n)] for k in range(nullity)]


class Grading:
    """The degree of each monomial, in units that make all these polynomials homogeneous."""

    def __init__(self, polys: Iterable[Poly]) -> None:
        terms = [[_counts(scalars + word) for scalars, word in poly.terms] for poly in polys]
        atoms = sorted({atom for counts in terms for count in counts for atom in count})
        rows = {tuple(count[a] - counts[0][a] for a in atoms) for counts in terms for count in counts[1:]}
        weights = units(sorted(rows), len(atoms)) if atoms else []
        self._of = {a: sum(weight[k] * _DIGIT**j for j, weight in enumerate(weights)) for k, a in enumerate(atoms)}

    def of_monomial(self, monomial: Monomial) -> Degree:
        return sum(k * self._of.get(atom, 0) for atom, k in _counts(monomial[0] + monomial[1]).items())

    def __call__(self, poly: Poly) -> Degree:
        return self.of_monomial(next(iter(poly.terms), ((), ())))

"""Real algebraic numbers that are known by their polynomial, as the eigenvalues of a rational matrix are."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from flint import arb, ctx, fmpq_poly, fmpz, fmpz_poly


@dataclass(frozen=True)
class IsolatedRoot:
    """The real root at this position, from the least, of an irreducible polynomial with these integer coefficients."""

    coefficients: tuple[int, ...]
    position: int

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @cached_property
    def polynomial(self) -> fmpq_poly:
        return fmpq_poly(list(self.coefficients))

    @property
    def ball(self) -> arb:
        return _real_roots(self.coefficients, ctx.prec)[self.position]

    @property
    def height(self) -> tuple[int, int]:
        """An n that makes n times the root an algebraic integer, and a bound of at least 1 on its conjugates."""
        lead, *rest = (fmpz(abs(c)) for c in reversed(self.coefficients))
        # Fujiwara's bound is twice the largest k-th root of the k-th coefficient after the leading 1.
        return int(lead), 2 * max(int((c // lead + 1).root(k)) + 1 for k, c in enumerate(rest, 1))

    def power(self, polynomial: fmpq_poly, k: int) -> fmpq_poly:
        """The polynomial of least degree whose value at the root is that of this one to the k. Neither may be zero."""
        if k < 0:
            _, polynomial, _ = polynomial.xgcd(self.polynomial)
        return polynomial ** abs(k) % self.polynomial


def real_roots(irreducible: fmpq_poly) -> list[IsolatedRoot]:
    """Its real roots, from the least. Multiples of one polynomial give equal roots."""
    coefficients = tuple(map(int, (irreducible / irreducible.leading_coefficient()).numer().coeffs()))
    return [IsolatedRoot(coefficients, k) for k in range(len(_real_roots(coefficients, ctx.prec)))]


@lru_cache(maxsize=256)
def _real_roots(coefficients: tuple[int, ...], precision: int) -> list[arb]:
    # Arb's balls are disjoint, and a root is real only if its imaginary part is exactly zero.
    with ctx.workprec(precision):
        roots = fmpz_poly(list(coefficients)).complex_roots()
    return sorted((z.real for z, _ in roots if z.imag == 0), key=arb.mid)

"""Brings terms to lowest terms, as if no denominator were zero. This serves guesses, and proves nothing."""

from collections import Counter
from collections.abc import Callable
from math import prod

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.terms import Atom, Poly, product, total
from matchproof.theory.library.induction import ONE, ZERO
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.algebra.monomials import by_power, inside
from matchproof.theory.sizes import SCALAR


def is_unknown(atom: Atom) -> bool:
    """Whether it is an inner product or a function's value, or a root or a sum of those, and so is no coefficient."""
    if atom.op == "apply":
        return not f.has_sort(atom.args[1], "natural")
    if atom.op in ("series", "root"):
        return any(map(is_unknown, inside(atom)[1:]))
    return atom.op in ("trace", "gradient")


def _without_squared_roots(poly: Poly) -> Poly:
    def power(atom: Atom, n: int) -> Poly:
        whole, rest = divmod(n, atom.detail) if atom.op == "root" else (0, n)
        return atom.poly**rest * (atom.args[0] ** whole if whole else ONE)

    parts = (prod((power(*each) for each in Counter(s).items()), start=ONE * c) for (s, _), c in poly.terms.items())
    return total(SCALAR, parts)


def _fraction(poly: Poly) -> tuple[Poly, Poly]:
    """A numerator and a denominator, neither of which holds a reciprocal."""
    if (atom := max((a for a in poly.atoms if a.op == "inv"), default=None)) is None:
        return poly, ONE
    parts = by_power(poly, atom)
    above = total(SCALAR, (part * atom.args[0] ** (max(parts) - n) for n, part in parts.items()))
    (a, b), (c, d) = _fraction(above), _fraction(atom.args[0] ** max(parts))
    return a * d, b * c


def _factored(poly: Poly) -> dict[Poly, int]:
    """A number and the irreducible factors of a scalar, each with its exponent, which is negative in a denominator."""
    (a, above), (b, below) = (factors(_without_squared_roots(each)) for each in _fraction(poly))
    found = {ONE * (a / b if b else 0): 1} | dict(above)
    for factor, n in below:
        found[factor] = found.get(factor, 0) - n
    # T/√T is √T.
    for root in [each.atoms[0] for each, n in found.items() if n < 0 and each.lone_atom and each.atoms[0].op == "root"]:
        if found.get(root.args[0], 0) > 0:
            found[root.args[0]] -= 1
            found[root.poly] += root.detail
    return found


def lowest(poly: Poly, keeps: Callable[[Poly], object] = lambda _: True) -> Poly:
    """The scalar in lowest terms, with only those of its factors that it `keeps`."""
    kept = ((each if n > 0 else f.inverse(each)) ** abs(n) for each, n in _factored(poly).items() if keeps(each))
    return prod(kept, start=ONE)


def quotient(a: Poly, b: Poly) -> Poly:
    return lowest(a * f.inverse(b))


def coefficients(poly: Poly) -> dict[Poly, Poly]:
    """The coefficient, in lowest terms, of each product of unknowns in a scalar."""
    found: dict[Poly, Poly] = {}
    for (scalars, _), c in sorted(poly.terms.items()):
        key = product(a for a in scalars if is_unknown(a))
        found[key] = found.get(key, ZERO) + product(a for a in scalars if not is_unknown(a)) * c
    return {key: short for key, c in found.items() if (short := lowest(c)).terms}


def simplified(poly: Poly) -> Poly:
    """The scalar with each coefficient in lowest terms."""
    return total(SCALAR, (key * c for key, c in coefficients(_without_squared_roots(poly)).items()))


def cleared(poly: Poly, atom: Atom) -> Poly:
    """The scalar times each denominator that holds this atom."""
    powers = Counter[Poly]()
    for c in coefficients(poly).values():
        powers |= Counter({factor: -n for factor, n in _factored(c).items() if atom in inside(factor)})
    return simplified(prod(powers.elements(), start=poly))

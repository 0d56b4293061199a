"""Inverses that depend on a large x. Each is bounded, and is R∞ + B/x with B a polynomial in itself."""

from dataclasses import dataclass

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, eye
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search import equality
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR


@dataclass(frozen=True)
class Resolvent:
    """An inverse R, with the theorems R = R∞ + B/x and ‖R‖² ≤ C."""

    atom: Atom
    expansion: Theorem
    bound: Theorem


def powers(m: Poly, x: Atom) -> dict[int, Poly] | None:
    """The coefficient of each power of x, if x stands nowhere else."""
    (reciprocal,), found = f.inverse(x.poly).atoms, dict[int, Poly]()
    for (scalars, word), c in m.terms.items():
        rest = Poly(m.shape, {(tuple(s for s in scalars if s not in (x, reciprocal)), word): c})
        k = scalars.count(x) - scalars.count(reciprocal)
        found[k] = found[k] + rest if k in found else rest
    found = {k: part for k, part in found.items() if part.terms}
    return None if not found or any(x in part.free for part in found.values()) else found


def multiple_of_identity(m: Poly) -> Poly | None:
    """c, if the matrix is c·I."""
    return None if any(word for _, word in m.terms) else Poly(SCALAR, m.terms)


def _power(x: Atom, k: int) -> Poly:
    return (x.poly if k >= 0 else f.inverse(x.poly)) ** abs(k)


def _definite(context: Context, m: Poly) -> Theorem | None:
    found = context.prove(f.pd(m), 1)
    if not found and context.related_atoms(m, "rank") and m.terms:
        found = context.prove(f.pd(m), 2)
    if found:
        context.remember(found)
    return found


def _equation(context: Context, atom: Atom, value: Poly) -> Theorem | None:
    gap = atom.poly - value
    return context.prove(f.zero(gap), 1) or equality.by_inverse(context, gap, atom) or context.prove(f.zero(gap), 3)


def rescaled(context: Context, atom: Atom, x: Atom) -> Theorem | None:
    """inv(M) = inv(M/xᵏ)/xᵏ, for the k that leaves a definite constant term and makes the inverse bounded."""
    parts = powers(atom.args[0], x) if atom.op == "inv" else None
    if not parts:
        return None
    top = max(parts)
    k = top if _definite(context, parts[top]) else top - 1
    is_plain = parts.keys() == {0, 1} and (k == 0 or multiple_of_identity(parts[1]))
    if k == 0 or is_plain:
        return None
    other = f.inverse(sum((part * _power(x, j - k) for j, part in parts.items()), atom.poly * 0))
    context.learn_laws(other.atoms, 2)
    return _equation(context, atom, other * _power(x, -k))


def expand(context: Context, atom: Atom, x: Atom) -> Resolvent | None:
    """The expansion of an inverse and its bound, if it has one of the known forms."""
    parts = powers(atom.args[0], x) if atom.op == "inv" else None
    if not parts:
        return None
    m, r, one, small = atom.args[0], atom.poly, eye(atom.dims[0]), f.inverse(x.poly)
    p, q = parts.get(0, m * 0), parts.get(1)
    definite = _definite(context, p)
    floor = p if definite else one
    context.learn_laws(f.inverse(floor).atoms, 1)
    slope = multiple_of_identity(q) if q and parts.keys() <= {0, 1} else None
    if slope and context.prove(f.pd(slope), 1):
        expansion = (one - p @ r) * f.inverse(slope) * small
    elif definite and max(parts) == 0:
        expansion = f.inverse(p) - f.inverse(p) @ (m - p) @ r
    elif definite and q and parts.keys() == {0, 1} and (c := multiple_of_identity(p)):
        # R(c + xQ) = I gives RK = K/c on ker Q, and RQQ⁺ = (I − cR)Q⁺/x on its range.
        pseudo = f.inverse(q, "pinv")
        context.learn(fact("penrose", [q], []))
        expansion = (one - q @ pseudo) * f.inverse(c) + (one - r * c) @ pseudo * small
    elif definite and q and parts.keys() == {0, 1}:
        # With W = (QP⁻¹Q)⁺QP⁻¹, R∞ = P⁻¹(I − QW) has QR∞ = 0. So R − R∞ = RQW = (I − RP)W/x.
        w = f.inverse(q @ f.inverse(p) @ q, "pinv") @ q @ f.inverse(p)
        context.learn(fact("penrose", [q @ f.inverse(p) @ q], []))
        if vanishes := context.prove(f.zero(q @ f.inverse(p) @ (one - q @ w)), 2):
            context.learn(vanishes)
        expansion = f.inverse(p) @ (one - q @ w) + (one - r @ p) @ w * small
    else:
        return None
    bound = _bound(context, atom, floor)
    equation = bound and _equation(context, atom, expansion)
    return Resolvent(atom, equation, bound) if equation and bound else None


def _bound(context: Context, atom: Atom, floor: Poly) -> Theorem | None:
    """‖M⁻¹‖ ≤ ‖F⁻¹‖, where the atom is M⁻¹ and M ⪰ F ≻ 0."""
    m, r, c = atom.args[0], atom.poly, multiple_of_identity(floor)
    definite, above = context.prove(f.pd(c or floor), 1), context.prove_cheaply(f.psd(m - floor), 2)
    if definite is None or above is None:
        return None
    if c:
        return fact("inverse-bound", [m, c], [definite, above])
    own = inference.reciprocal(inference.added([definite, above]))
    both = inference.added([inference.reciprocal(definite), own])
    bound = inference.trace_of_product(lemma("inverse-reverses-order", [floor, m], [definite, above]), both)
    if r == r.T:
        return bound
    # The bound is on tr(R²), and R is symmetric by an assumption and not by its type.
    symmetric = fact("psd-is-symmetric", [r], [inference.weakened(own)])
    return inference.plus_zeros(bound, [(r, symmetric, m**0, eye(1))])

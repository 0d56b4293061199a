"""Clears scalar denominators, with the cofactors that justify it."""

from collections.abc import Callable
from dataclasses import dataclass

from matchproof.theory.kernel.rules import Multiple, Theorem
from matchproof.theory.kernel.terms import Atom, Poly, total
from matchproof.theory.library import inference
from matchproof.theory.search import signs
from matchproof.theory.search.algebra import monomials
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR


@dataclass(frozen=True)
class Cleared:
    """With y = inv(p):  poly = yᵏ·numerator + back,  and  numerator = pᵏ·poly + forth."""

    k: int
    numerator: Poly
    back: Multiple
    forth: Multiple


def outermost(context: Context, poly: Poly, among: Callable[[Atom], object] | None = None) -> Atom | None:
    """A scalar inverse that no other one in the polynomial contains, `among` those that pass a test."""
    return max(filter(among, (atom for atom in poly.atoms if atom in context.inverses)), default=None)


def is_of_a_sum(inverse: Atom) -> bool:
    return len(inverse.args[0].terms) > 1


def is_not_of_a_variable(inverse: Atom) -> bool:
    return (base := inverse.args[0].lone_atom) is None or base.op != "var"


def clear(context: Context, poly: Poly, y: Atom, *, even: bool = False) -> Cleared:
    """The polynomial with the inverse y cleared, by the least power that will do, or the least even one."""
    p, by_power = y.args[0], monomials.by_power(poly, y)
    k = max(by_power)
    k += even and k % 2

    def geometric(m: int) -> Poly:
        """((yp)ᵐ − 1) / (yp − 1)"""
        return total(SCALAR, ((y.poly * p) ** j for j in range(m)))

    numerator = total(poly.shape, (part * p ** (k - j) for j, part in by_power.items()))
    back = total(poly.shape, (part * (y.poly**j * geometric(k - j)) for j, part in by_power.items()))
    forth = total(poly.shape, (part * (p ** (k - j) * geometric(j)) for j, part in by_power.items()))
    context.fuel.burn((len(poly.terms) + len(numerator.terms) + len(back.terms) + len(forth.terms)) // 2)
    equation = context.inverses[y]
    return Cleared(k, numerator, inference.multiple(equation, -back), inference.multiple(equation, -forth))


def cleared(context: Context, theorem: Theorem) -> Theorem:
    """The inequality times each of its denominators that is evidently positive."""
    if (key := ("cleared", theorem)) not in context.derived:
        while y := outermost(context, theorem.poly, lambda y: signs.evident(context, y.args[0], strict=True)):
            step, positive = clear(context, theorem.poly, y), signs.evident(context, y.args[0], strict=True)
            assert positive is not None
            for _ in range(step.k):
                theorem = inference.times(positive, theorem)
            theorem = inference.plus_zeros(theorem, [step.forth])
        context.derived[key] = theorem
    return context.derived[key]


def was_changed(context: Context, theorem: Theorem) -> bool:
    """Whether `cleared` has found a denominator in this inequality."""
    return context.derived.get(("cleared", theorem), theorem) is not theorem


def by_numerator(
    context: Context,
    poly: Poly,
    rewriter: Rewriter,
    method: Callable[[Poly], Theorem | None],
    *,
    strict: bool,
    among: Callable[[Atom], bool] | None = None,
    depth: int = 0,
) -> Theorem | None:
    """An inequality, by the method's proof for its numerator once it is reduced and its denominators are cleared."""
    poly, multiples = rewriter.reduce(poly)
    y = outermost(context, poly, among) if depth < 12 else None
    if y is None:
        found = method(poly)
        return found and inference.plus_zeros(found, multiples)
    step = clear(context, poly, y, even=signs.of_atom(context, y) is None)
    found = by_numerator(context, step.numerator, rewriter, method, strict=strict, among=among, depth=depth + 1)
    if found is None:
        return None
    found = inference.times(signs.of_monomial(context, ((y,) * step.k, ()), 1), found)
    return inference.plus_zeros(found, [step.back, *multiples]) if inference.is_strict(found) or not strict else None

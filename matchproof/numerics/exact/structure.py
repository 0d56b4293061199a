"""Tells from its form that a matrix is symmetric, or positive semidefinite.

Balls cannot show that two irrational entries are equal, nor dual numbers that two functions are. But XᵀAX is symmetric
whenever A is. An answer of False means only that the form does not show it.
"""

from collections.abc import Iterator

from flint import fmpq

from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr


def is_symmetric(at: Scope, node: Expr) -> bool:
    """Whether the form of a square matrix, which has a value in this scope, shows it to be symmetric."""
    return _has_form(at, node, semidefinite=False)


def is_semidefinite(at: Scope, node: Expr) -> bool:
    return _has_form(at, node, semidefinite=True)


def _has_form(at: Scope, node: Expr, *, semidefinite: bool) -> bool:
    def has(*parts: Expr) -> bool:
        return all(_has_form(at, part, semidefinite=semidefinite) for part in parts)

    op, args, value = node.op, node.args, at.value(node)
    if node.shape == SCALAR or all(isinstance(x, fmpq) for x in value.flat):
        try:
            if semidefinite:
                return all(at.is_positive(block) for block in at.congruent_blocks(value, node.dims))
            return node.shape == SCALAR or at.is_zero(value - value.T)
        except Undecided:
            return False
    # A second Fréchet derivative is symmetric wherever it exists.
    if op == "sqrtm" or (not semidefinite and (op == "diag" or node.unfolded.op == "hessian")):
        return True
    match op:
        case "T" | "inv" | "pinv" | "provided" | "**":
            return has(args[0])
        case "*" | "/" | "kron" if all(arg.dims[0] == arg.dims[1] for arg in args):
            return has(*args)
        case "+" | "-" | "neg" if op == "+" or not semidefinite:
            return has(*args) or (op == "+" and not semidefinite and _mirrors(at, *args))
        case "sum":
            return all(_has_form(case, args[0], semidefinite=semidefinite) for case in at.cases(node.value))
        case "@":
            factors = list(_factors(node, False))
            while len(factors) > 1 and _is_transpose(at, factors[0], factors[-1]):
                factors = factors[1:-1]
            return len(factors) <= 1 and has(*(factor for factor, _ in factors))
    return False


# A factor of a product, and whether it is transposed.
Factor = tuple[Expr, bool]


def _factors(node: Expr, is_transposed: bool) -> Iterator[Factor]:
    if node.op == "T":
        yield from _factors(node.args[0], not is_transposed)
    elif node.op == "@":
        for arg in node.args[:: -1 if is_transposed else 1]:
            yield from _factors(arg, is_transposed)
    else:
        yield node, is_transposed


def _mirrors(at: Scope, a: Expr, b: Expr) -> bool:
    """Whether one product is the transpose of the other, factor by factor."""
    left, right = list(_factors(a, False)), list(_factors(b, False))[::-1]
    return len(left) == len(right) and all(_is_transpose(at, x, y) for x, y in zip(left, right, strict=True))


def _is_transpose(at: Scope, a: Factor, b: Factor) -> bool:
    (x, x_is_transposed), (y, y_is_transposed) = a, b
    return _is_same(x, y) and (x_is_transposed != y_is_transposed or (x.dims[0] == x.dims[1] and is_symmetric(at, x)))


def _is_same(a: Expr, b: Expr) -> bool:
    if a is b:
        return True
    is_alike = (a.op, a.shape, a.value, len(a.args)) == (b.op, b.shape, b.value, len(b.args))
    return is_alike and all(map(_is_same, a.args, b.args))

"""Derivatives and Gaussian means of terms. Both are computed when a tree is translated."""

from fractions import Fraction
from math import prod

from matchproof.theory.kernel import functions
from matchproof.theory.kernel.functions import (
    both,
    build,
    fresh,
    inverse,
    is_linear_in_each,
    is_polynomial,
    pd,
    rebuilt,
    substitute,
    summed,
)
from matchproof.theory.kernel.terms import (
    Atom,
    Poly,
    Refusal,
    Word,
    chain,
    flipped,
    product,
    require,
    scalar,
    total,
    variable,
)
from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR

MAX_ORDER = 8


def regular(term: Poly | Atom, moving: frozenset[Atom], *, smooth: bool) -> Atom:
    """A condition that is enough for the term to be continuous, or smooth, in these variables near their values."""
    if term.free.isdisjoint(moving):
        return both()
    if isinstance(term, Poly):
        return both(*(regular(atom, moving, smooth=smooth) for atom in term.atoms))
    needs = [regular(arg, moving, smooth=smooth) for arg in term.args]
    if term.op in ("var", "root"):
        return both(*needs, *(map(pd, term.args) if smooth else ()))
    operator = OPERATORS.get(term.op)
    if operator and (condition := operator.smooth if smooth else operator.continuous or operator.smooth):
        return both(*needs, condition(functions, *term.args))
    raise Refusal(f"{term.op} is not known to be regular")


def derivative(term: Poly, x: Atom) -> Poly:
    """The derivative in the scalar x. It is right wherever the term is `regular`."""
    parts = []
    for (scalars, word), c in term.terms.items():
        for k, atom in enumerate(scalars):
            if x in atom.free:
                others = product(scalars[:k] + scalars[k + 1 :]) * c
                parts.append(others * _of_atom(atom, x) * chain(word, term.shape[0]))
        parts += [product(scalars) * part * c for part in _of_word(word, x)]
    return total(term.shape, parts)


def _of_word(word: Word, x: Atom) -> list[Poly]:
    return [
        chain(word[:k], letter.dims[0]) @ _of_atom(letter, x) @ chain(word[k + 1 :], letter.dims[1])
        for k, letter in enumerate(word)
        if x in letter.free
    ]


def _of_atom(atom: Atom, x: Atom) -> Poly:
    match atom.op:
        case "var":
            return scalar(1)
        case "T":
            return _of_atom(atom.args[0], x).T
        case "trace":
            return total(SCALAR, (part.trace() for part in _of_word(atom.args, x)))
        case "sum":
            return summed(atom.detail, derivative(atom.args[0], x))
        case "root":
            return atom.poly * inverse(atom.args[0]) * derivative(atom.args[0], x) * Fraction(1, atom.detail)
    op, args, operator = atom.op, atom.args, OPERATORS.get(atom.op)
    if operator and is_linear_in_each(operator):
        varied = ([*args[:k], derivative(arg, x), *args[k + 1 :]] for k, arg in enumerate(args))
        return total(atom.dims, (build(op, each) for each in varied))
    if operator and operator.derivative:
        return operator.derivative(functions, *args, *(derivative(arg, x) for arg in args))
    raise Refusal(f"the kernel does not differentiate {op}")


def gaussian_mean(x: Atom, body: Poly, mean: Poly, covariance: Poly) -> Poly:
    """E of a polynomial in x ~ N(mean, covariance), by Isserlis' theorem. The covariance must be symmetric."""
    require(x not in mean.free | covariance.free, "a law cannot depend on its own variable")
    require(all(is_polynomial(atom, x) for atom in body.atoms), "E is known only for polynomials")
    body = substitute(body, {x: mean + x.poly})
    if x.shape == SCALAR:
        # E x²ᵏ = (2k − 1)!! σ²ᵏ
        parts = []
        for (scalars, word), c in body.terms.items():
            if (order := scalars.count(x)) % 2 == 0:
                rest = product(s for s in scalars if s is not x) * chain(word, body.shape[0])
                parts.append(rest * covariance ** (order // 2) * (c * prod(range(1, order, 2))))
        return total(body.shape, parts)
    # Capped as pᵀ·body·q, each term is a product of 1×1 words, and x stands only at their ends.
    avoid = body.free | covariance.free | {x}
    p = fresh(variable("p", (body.shape[0], 1)), avoid, "p")
    q = fresh(variable("q", (body.shape[1], 1)), avoid, "q")
    capped = _paired(p.poly.T @ body @ q.poly, x, covariance)
    return total(body.shape, (_uncapped(scalars, p, q) * c for (scalars, _), c in capped.terms.items()))


def _without(atom: Atom, x: Atom) -> list[Poly]:
    """For each end of a 1×1 word at which x stands, the row r with word = r @ x."""
    if atom is x:
        return [scalar(1)]
    words = (atom.args, flipped(atom.args)) if atom.op == "trace" else ()
    return [chain(word[:-1], 1) for word in words if word[-1] is x]


def _gradient(term: Poly, x: Atom) -> Poly:
    """The row ∂term/∂x of a scalar polynomial."""
    rows = (
        product(scalars[:k] + scalars[k + 1 :]) * row * c
        for (scalars, _), c in term.terms.items()
        for k, atom in enumerate(scalars)
        for row in _without(atom, x)
    )
    return total((1, x.dims[0]), rows)


def _paired(term: Poly, x: Atom, covariance: Poly) -> Poly:
    """The mean of a scalar at centre 0: E f = Σₖ (Δᵏf)(0) / (2ᵏ k!), where Δ = Σᵢⱼ Cᵢⱼ ∂ᵢ∂ⱼ."""
    y, z = (fresh(x, term.free | covariance.free | {x}, stem) for stem in ("y", "z"))
    result = Poly(SCALAR, {})
    for k in range(1, MAX_ORDER // 2 + 2):
        result += rebuilt(term, lambda atom: atom.poly * int(x not in atom.free))
        # With g = (∂f/∂x) y, the Hessian H has ∂g/∂x = yᵀH, and Δf = tr(HC).
        row = _gradient(_gradient(term, x) @ y.poly, x)
        pieces = (_uncapped(scalars, y, z) * c for (scalars, _), c in (row @ z.poly).terms.items())
        term = (total(covariance.shape, pieces) @ covariance).trace() * Fraction(1, 2 * k)
    require(not term.terms, f"moments above order {MAX_ORDER} are not expanded")
    return result


def _uncapped(scalars: Word, p: Atom, q: Atom) -> Poly:
    """M, given pᵀMq as a product of scalars in which p and q each stand once."""
    rest = product(s for s in scalars if s.free.isdisjoint((p, q)))
    (left,), (right,) = ([s for s in scalars if end in s.free] for end in (p, q))
    if left is right:
        word = left.args if left.args[-1] is q else flipped(left.args)
        return rest * chain(word[1:-1], p.dims[0])
    return rest * (_without(left, p)[0].T @ _without(right, q)[0])

"""Derivatives of terms, which are computed when a tree is translated."""

from fractions import Fraction

from matchproof.theory.kernel import functions, lambdas
from matchproof.theory.kernel.functions import both, build, inverse, is_linear_in_each, pd, summed
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, Word, chain, product, require, scalar, total, variable
from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR


def regular(term: Poly | Atom, moving: frozenset[Atom], *, smooth: bool) -> Atom:
    """A condition that is enough for the term to be continuous, or differentiable, near the variables' values."""
    if term.free.isdisjoint(moving):
        return both()
    if isinstance(term, Poly):
        return both(*(regular(atom, moving, smooth=smooth) for atom in term.atoms))
    if term.op == "sum":
        return functions.forall(term.detail, regular(term.args[0], moving, smooth=smooth))
    if term.op == "series" and term.args[1].free.isdisjoint(moving):
        k = functions.fresh(functions.NATURAL, term.free | moving)
        each = regular(lambdas.applied(term.args[0], k.poly), moving, smooth=smooth)
        return functions.forall(k, functions.implication(lambdas.below(k.poly, term.args[1]), each))
    if term.op in ("apply", "gradient"):
        return both(regular(term.args[1], moving, smooth=smooth), lambdas.differentiable(_outer(term, moving)))
    needs = [regular(arg, moving, smooth=smooth) for arg in term.args]
    if term.op in ("var", "root"):
        return both(*needs, *(map(pd, term.args) if smooth else ()))
    operator = OPERATORS.get(term.op)
    if operator and (condition := operator.smooth if smooth else operator.continuous or operator.smooth):
        return both(*needs, condition(functions, *term.args))
    raise Refusal(f"{term.op} is not known to be regular")


def _outer(atom: Atom, moving: frozenset[Atom]) -> Poly:
    """A function's value or gradient, as a function of the point."""
    require(atom.args[0].free.isdisjoint(moving), "the function itself cannot move")
    y = functions.fresh(variable("", atom.args[1].shape), atom.free)
    return lambdas.function(y, build(atom.op, [atom.args[0], y.poly]))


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
        case "series" if x not in atom.args[1].free:
            k = functions.fresh(functions.NATURAL, atom.free)
            each = derivative(lambdas.applied(atom.args[0], k.poly), x)
            return lambdas.series(lambdas.function(k, each), atom.args[1])
        case "apply" | "gradient":
            return lambdas.slope(_outer(atom, frozenset([x])), atom.args[1], derivative(atom.args[1], x))
        case "root":
            return atom.poly * inverse(atom.args[0]) * derivative(atom.args[0], x) * Fraction(1, atom.detail)
    op, args, operator = atom.op, atom.args, OPERATORS.get(atom.op)
    if operator and is_linear_in_each(operator):
        varied = ([*args[:k], derivative(arg, x), *args[k + 1 :]] for k, arg in enumerate(args))
        return total(atom.dims, (build(op, each) for each in varied))
    if operator and operator.derivative:
        return operator.derivative(functions, *args, *(derivative(arg, x) for arg in args))
    raise Refusal(f"the kernel does not differentiate {op}")

"""Settles a `forall` that bounds a mean by exp, log or a root of its variable, as a bound on all tails does.

Those functions rise, so each is peeled off and its argument is compared instead. Where both sides have an
exponential, rational bounds take its place. A result is the set of all signs or truth values that the values in the
scope may give. Undecided means that some term may be undefined.
"""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from itertools import product
from operator import eq, ge, gt, le, lt, ne

from flint import arb, fmpq

from matchproof.numerics.exact import finite
from matchproof.numerics.exact.field import Number, Undecided, Undefined
from matchproof.numerics.exact.polynomial import Polynomial
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr

_RELATIONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}
_ANY = frozenset((-1, 0, 1))
# Bounds on exp and log are taken on this grid, and only of numbers below this size.
_GRID, _LARGEST = 2**40, 1_000
# An exponential has one bound from above up to each of these.
_TOPS = (1, 4, 8, 16)

Signs = frozenset[int]


def applies(node: Expr) -> bool:
    """Whether a `forall` has a mean in it, and its variable under exp, log or a root."""
    parts = [*node.walk()]
    is_bent = any(part.op in ("exp", "log", "sqrt") and node.value.name in part.free for part in parts)
    return is_bent and any(part.op == "E" for part in parts)


def holds(cases: Iterable[Scope], body: Expr) -> bool | None:
    """Whether the body holds in all these cases, each of which has a value. None if that is not settled."""
    settled: bool | None = True
    for case in cases:
        try:
            found = _truths(case, body)
        except Undefined:
            return None
        except Undecided:
            found = {True, False}
        if found == {False}:
            return False
        settled = settled if found == {True} else None
    return settled


def _truths(at: Scope, node: Expr) -> set[bool]:
    at.meter.spent += 2
    op, args = node.op, node.args
    if op in _RELATIONS and args[0].shape == SCALAR:
        return {_RELATIONS[op](sign, 0) for sign in _compared(at, args[0], args[1])}
    if op == "not":
        return {not truth for truth in _truths(at, args[0])}
    if op == "forall" and node.value.kind != "index":
        # Unknowns stand for more values than the type has, which can show only that it is true.
        return _truths(at.generic(node.value), args[0]) | {True}
    if op in ("and", "or", "implies", "forall"):
        parts = [(case, args[0]) for case in at.cases(node.value)] if op == "forall" else [(at, arg) for arg in args]
        ends, found = op in ("or", "implies"), set[bool]()
        for k, (case, part) in enumerate(parts):
            own = {truth != (op == "implies" and not k) for truth in _truths(case, part)}
            if own == {ends}:
                return own
            found |= own
        return found
    return {at.holds(node)}


def _compared(at: Scope, left: Expr, right: Expr) -> Signs:
    """The signs that one scalar less another may have."""
    if (c := _exactly(at, right)) is not None:
        return _against(at, left, c)
    if (c := _exactly(at, left)) is not None:
        return _times(-1, _against(at, right, c))
    found = []
    for side in (1, -1):
        with suppress(Undecided):
            extreme = side * at.sign(_bound(at, left, side) - _bound(at, right, -side))
            found.append(frozenset(sign for sign in _ANY if side * sign <= extreme))
    return _ANY.intersection(*found) if found else _plus(_sign(at, left), _times(-1, _sign(at, right)))


def _bound(at: Scope, node: Expr, side: int) -> Number:
    """A rational bound on an exponential or on its mean under finite laws: from above for side 1, and else below."""
    at.meter.spent += 10
    if (w := _exactly(at, node)) is not None:
        return w
    if node.op == "E" and all(map(finite.is_finite, node.args[1:])):
        return sum((weight * _bound(case, node.args[0], side) for weight, case in _cases(at, node)), at.number(0))
    if node.op != "exp" or (w := _exactly(at, node.args[0])) is None:
        raise Undecided("only exponentials and their means are bounded")
    if side < 0:
        return _taylor(w)
    if at.sign(w + 1) < 0:
        return at.reciprocal(1 - w + w * w * fmpq(1, 2))
    # The remainder over w⁴ is the integral of (1 − u)³·exp(uw)/6 over 0 ≤ u ≤ 1, which rises with w.
    for top in map(fmpq, _TOPS):
        if at.sign(w - top) <= 0:
            return _taylor(w) + w * w * w * w * ((_ends(arb(top).exp())[1] - _taylor(top)) / top**4)
    raise Undecided("an exponential has no bound")


def _taylor(w: Number) -> Number:
    """Taylor's cubic, which is below exp everywhere."""
    return 1 + w + w * w * fmpq(1, 2) + w * w * w * fmpq(1, 6)


def _ends(x: arb) -> tuple[fmpq, fmpq]:
    """Fractions strictly below and above a ball."""
    scaled = x * _GRID
    return fmpq(scaled.lower().fmpq().floor() - 1, _GRID), fmpq(scaled.upper().fmpq().ceil() + 1, _GRID)


def _cases(at: Scope, mean: Expr) -> Iterable[tuple[Number, Scope]]:
    for law in mean.args[1:]:
        finite.require_parameters(at, law)
    return finite.cases(at, mean.args[0], mean.args[1:])


def _exactly(at: Scope, node: Expr) -> Number | None:
    """The value of a scalar, if it has one throughout the scope. That of a probability may rest on these rules."""
    try:
        return at.value(node)[0, 0]
    except Undecided:
        if node.op != "E" or node.args[0].op != "indicator" or not all(map(finite.is_finite, node.args[1:])):
            return None
    total = at.number(0)
    for weight, case in _cases(at, node):
        if len(truths := _truths(case, node.args[0].args[0])) > 1:
            return None
        total = total + weight * at.number(int(True in truths))
    return total


def _times(factor: int, signs: Signs) -> Signs:
    return frozenset(factor * sign for sign in signs)


def _plus(first: Signs, second: Signs) -> Signs:
    pairs = [*product(first, second)]
    return _ANY if any(a * b < 0 for a, b in pairs) else frozenset(a or b for a, b in pairs)


def _sign_of_number(at: Scope, x: Number) -> Signs:
    try:
        return frozenset([at.sign(x)])
    except Undecided:
        if not isinstance(x, Polynomial):
            raise
    # A sum of squares of monomials, with weights of one sign, has that sign or is zero.
    terms = {monomial: sign for monomial, c in x.terms.items() if (sign := at.sign(c))}
    is_even = all(count % 2 == 0 for monomial in terms for count in Counter(monomial).values())
    return frozenset([0, *terms.values()]) if is_even else _ANY


def _sign(at: Scope, node: Expr) -> Signs:
    return _against(at, node, at.number(0))


def _against(at: Scope, node: Expr, c: Number) -> Signs:
    """The signs that a scalar less c may have."""
    at.meter.spent += 2
    if (value := _exactly(at, node)) is not None:
        return _sign_of_number(at, value - c)
    op, args = node.op, node.args
    if op == "norm":
        at.value(args[0])
        return _ANY
    if any(arg.shape != SCALAR for arg in args):
        raise Undecided("only scalars are compared by their signs")
    if op in ("exp", "log", "sqrt"):
        return _through(at, op, args[0], c)
    if op in ("max", "min"):
        each = (_against(at, arg, c) for arg in args)
        return reduce(lambda a, b: frozenset(map(max if op == "max" else min, product(a, b))), each)
    if op == "neg":
        return _times(-1, _against(at, args[0], -c))
    if op in ("+", "-", "*", "/"):
        return _of_two(at, op, args[0], args[1], c)
    raise Undecided(f"'{op}' is not compared by its signs")


def _of_two(at: Scope, op: str, left: Expr, right: Expr, c: Number) -> Signs:
    a, b = _exactly(at, left), _exactly(at, right)
    if op in ("+", "-"):
        side = 1 if op == "+" else -1
        if b is not None:
            return _against(at, left, c - b * at.number(side))
        if a is not None:
            return _times(side, _against(at, right, (c - a) * at.number(side)))
        return _plus(_against(at, left, c), _times(side, _sign(at, right)))
    if b is not None:
        factor, other = b if op == "*" else at.reciprocal(b), left
    elif a is not None and op == "*":
        factor, other = a, right
    else:
        raise Undecided("a product is compared by its signs only if one factor is exact")
    if side := at.sign(factor):
        return _times(side, _against(at, other, c * at.reciprocal(factor)))
    # The other factor must still be defined.
    _sign(at, other)
    return _sign_of_number(at, -c)


def _through(at: Scope, op: str, x: Expr, c: Number) -> Signs:
    """The signs that exp(x), log(x) or sqrt(x) less c may have."""
    if not _sign(at, x) <= {"exp": _ANY, "log": {1}, "sqrt": {0, 1}}[op]:
        raise Undecided("an argument is not known to lie in the domain")
    if op != "log" and at.sign(c) < (op == "exp"):
        return frozenset([1])
    if op == "sqrt":
        return _against(at, x, c * c)
    if not at.sign(c - at.number(int(op == "exp"))):
        return _against(at, x, at.number(int(op == "log")))
    if not isinstance(c, fmpq) or abs(c) > _LARGEST:
        return _ANY
    # The inverse function at c is irrational, and lies strictly between these two fractions.
    low, high = _ends(arb(c).log() if op == "exp" else arb(c).exp())
    if -1 not in _against(at, x, at.number(high)):
        return frozenset([1])
    return frozenset([-1]) if 1 not in _against(at, x, at.number(low)) else _ANY

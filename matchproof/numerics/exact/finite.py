"""The outcomes of the laws that have finitely many: a law of the point, coins, signs, categories, and their copies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod

import numpy as np

from matchproof.numerics.exact import copies
from matchproof.numerics.exact.field import Matrix, Number, Undecided, Undefined, filled, mapped
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.tree import Expr, conditions_of_law

MAX_OUTCOMES = 6_000

# A weight that is not zero, and a value.
Outcome = tuple[Number, Matrix]

_FAULTS = {
    "normal": "the covariance of {} is not positive semidefinite",
    "bernoulli": "the probability of {} is not between 0 and 1",
    "uniform": "the interval of {} is empty",
    "categorical": "the probabilities of {} are not in the simplex",
}


def original(law: Expr) -> Expr:
    """The law of one copy."""
    return original(law.args[0]) if law.op == "iid" else law


def is_finite(law: Expr) -> bool:
    return original(law).op in ("law", "bernoulli", "rademacher", "categorical")


def require_parameters(at: Scope, law: Expr) -> None:
    """Raises Undefined if the parameters of a named law are bad."""
    law = original(law)
    for arg in law.args if law.op != "law" else ():
        at.value(arg)
    if not all(map(at.holds, conditions_of_law(law))):
        raise Undefined(_FAULTS[law.op].format(law.value.name))


def count_of_copies(at: Scope, law: Expr) -> int:
    return int(at.value(law.args[1])[0, 0])


def cases(at: Scope, body: Expr, laws: Sequence[Expr]) -> Iterator[tuple[Number, Scope]]:
    """Weights and scopes, whose weighted sum of the body is its mean under these finite laws."""
    each = [_outcomes(at, law, body) for law in laws]
    _require_few(prod(map(len, each)))
    for chosen in product(*each):
        at.meter.spent += 2
        values = {law.value.name: value for law, (_, value) in zip(laws, chosen, strict=True)}
        yield prod((weight for weight, _ in chosen), start=at.number(1)), at.binding(values)


def _require_few(outcomes: int) -> None:
    if outcomes > MAX_OUTCOMES:
        raise Undecided(f"a mean has more than {MAX_OUTCOMES:,} outcomes")


def _outcomes(at: Scope, law: Expr, body: Expr | None) -> list[Outcome]:
    one = at.number(1)
    match law.op:
        case "law":
            given = at.values[law.args[0].value.name]
            return [(at.number(w), mapped(at.number, x)) for w, x in zip(given.weights, given.atoms, strict=True)]
        case "bernoulli":
            p = at.value(law.args[0])[0, 0]
            return [(w, filled(1, 1, at.number(k))) for k, w in enumerate((one - p, p)) if at.sign(w)]
        case "categorical":
            p = at.value(law.args[0])
            return [(w, at.unit(len(p), k)) for k, w in enumerate(p.flat) if at.sign(w)]
        case "rademacher":
            rows, n = [(one / 2, filled(1, 1, side)) for side in (-one, one)], at.dims(law.dims)[0]
        case _:
            assert law.op == "iid"
            is_row = law.args[0].dims[1] == 1
            rows = [(w, x.T if is_row else x) for w, x in _outcomes(at, law.args[0], None)]
            n, body = count_of_copies(at, law), body if is_row else None
    return _of_copies(at, rows, n, in_any_order=body is not None and n > 1 and copies.is_symmetric(body, law.value))


def _of_copies(at: Scope, rows: list[Outcome], n: int, *, in_any_order: bool) -> list[Outcome]:
    """The outcomes of n copies above each other. `in_any_order` lets one order stand for all, with their weight."""
    k, found = len(rows), []
    _require_few(count := comb(n + k - 1, n) if in_any_order else k**n)
    at.meter.spent += count * (2 + n // 8)
    for chosen in combinations_with_replacement(range(k), n) if in_any_order else product(range(k), repeat=n):
        counts = Counter(chosen)
        orders = factorial(n) // prod(map(factorial, counts.values())) if in_any_order else 1
        weight = prod((at.integer_power(rows[j][0], times) for j, times in counts.items()), start=at.number(orders))
        found.append((weight, np.concatenate([rows[j][1] for j in chosen])))
    return found

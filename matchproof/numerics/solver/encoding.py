"""A claim at fixed sizes as formulas of real algebra, one for each case of the ranks and degrees in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

import numpy as np

from matchproof.numerics.exact.field import Matrix, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.polynomial import terms_of
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.solver.algebra import Algebra, Unknowns
from matchproof.numerics.solver.formulas import CannotEncode, Formula, compared, every, negated, some, vanishing
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import length
from matchproof.theory.tree import ANALYSIS, SYMMETRIC_TYPES, UNSCALABLE_TYPES, Expr, Variable

MAX_ENTRIES, MAX_AUXILIARY, MAX_SIZE = 40, 24, 6

Goal = Literal["false", "undefined", "admissible"]
# Where a condition is defined and true, and where it is defined and false.
Truth = tuple[Formula, Formula]


@dataclass(frozen=True)
class Case:
    """`formula` speaks of x0, x1, …. `entries` holds for each entry of a variable its name there, or a number."""

    formula: Formula
    unknowns: int
    entries: dict[str, Matrix]


class _Encoder(Algebra):
    """Also reads the terms that are defined only where a condition holds."""

    def _compute(self, node: Expr) -> Any:
        if node.op != "provided":
            return super()._compute(node)
        if self.field.moving:
            raise CannotEncode("under a limit or a derivative, the type of an argument is not encoded")
        start = len(self.field.needs)
        self.field.needs[start:] = [_truth(self, node.args[1])[0]]
        return self.value(node.args[0])


def cases(claim: Claim, sizes: dict[str, int], goal: Goal, meter: Meter) -> Iterator[Case]:
    """Cases, one of which a point satisfies exactly when it meets the goal. Raises Undecided with no encoding."""
    counting = ("series", "product", "position", "unit_at")
    if claim.is_abstract or any(node.op in ANALYSIS and node.op not in counting for node in claim.nodes):
        raise CannotEncode("functions, sequences and laws are not encoded")
    dims = {v: Point(sizes, {}).dims(v) for v in claim.variables}
    count = sum(rows * columns for v, (rows, columns) in dims.items() if v.kind != "index")
    lengths = [*map(max, dims.values()), *(length(size, sizes) for size in claim.compound_sizes)]
    if count > MAX_ENTRIES or max(lengths, default=1) > MAX_SIZE:
        raise CannotEncode("there are too many unknowns")
    indices = [v for v in claim.variables if v.kind == "index"]
    for positions in product(*(range(dims[v][0]) for v in indices)):
        path: list[int] = []
        while True:
            field = Unknowns(count + MAX_AUXILIARY, path)
            at = _Encoder(field, sizes, {}, meter)
            at.values.update({v.name: at.units(v)[k] for v, k in zip(indices, positions, strict=True)})
            at.values.update({v.name: _entries(field, v, dims[v]) for v in claim.variables if v.kind != "index"})
            formula = _goal(at, claim, goal)
            entries = {v.name: mapped(lambda x: str(getattr(x, "top", x)), at.values[v.name]) for v in claim.variables}
            yield Case(every(*field.facts, formula), field.used, entries)
            path = [*path, *[0] * (len(field.splits) - len(path))]
            for branches in reversed(field.splits.values()):
                if path[-1] + 1 < branches:
                    path[-1] += 1
                    break
                path.pop()
            if not path:
                break


def _entries(field: Unknowns, variable: Variable, dims: tuple[int, int]) -> Matrix:
    matrix = np.empty(dims, dtype=object)
    for i, j in np.ndindex(dims):
        matrix[i, j] = matrix[j, i] if j < i and variable.kind in SYMMETRIC_TYPES else field.fresh()
    return matrix


def _goal(at: Algebra, claim: Claim, goal: Goal) -> Formula:
    admissible, excluded = _in_turn(_truth(at, condition) for condition in claim.conditions)
    if goal == "admissible":
        return admissible
    true, false = _truth(at, claim.show) if admissible else (False, False)
    if goal == "false":
        return every(admissible, false)
    if every(*at.field.needs) is True:
        return False
    return every(negated(excluded), some(negated(admissible), negated(some(true, false))))


def _in_turn(parts: Iterable[Truth]) -> Truth:
    """A conjunction that is read from left to right and stops early."""
    true: Formula = True
    false: Formula = False
    for holds, fails in parts:
        true, false = every(true, holds), some(false, every(true, fails))
        if true is False:
            break
    return true, false


def _swapped(truth: Truth) -> Truth:
    return truth[1], truth[0]


def _truth(at: Algebra, node: Expr) -> Truth:
    parts = (_truth(at, arg) for arg in node.args)
    if node.op in ("forall", "exists") and node.value.kind == "index":
        parts = (_truth(case, node.args[0]) for case in at.cases(node.value))
    elif node.op in ("forall", "exists"):
        return _atom(at, node)
    match node.op:
        case "and" | "forall":
            return _in_turn(parts)
        case "or":
            return _swapped(_in_turn(map(_swapped, parts)))
        case "exists":
            witnessed, missed = (some(*side) for side in zip(*parts, strict=True))
            return witnessed, every(negated(witnessed), missed)
        case "not":
            return _swapped(next(parts))
        case "implies":
            return _swapped(_in_turn((next(parts), _swapped(next(parts)))))
        case "iff":
            (p, not_p), (q, not_q) = parts
            return some(every(p, q), every(not_p, not_q)), some(every(p, not_q), every(not_p, q))
    return _atom(at, node)


def _atom(at: Algebra, node: Expr) -> Truth:
    start = len(at.field.needs)
    formula = _relation(at, node)
    defined = every(*at.field.needs[start:])
    return every(defined, formula), every(defined, negated(formula))


def _relation(at: Algebra, node: Expr) -> Formula:
    if node.op in ("forall", "exists"):
        # A polynomial that vanishes on a set with an interior has no terms.
        if node.op == "exists" or node.value.kind in UNSCALABLE_TYPES or node.args[0].op not in ("==", "forall"):
            raise CannotEncode(f"'{node.op}' over {node.value.name} is not a polynomial identity")
        return _relation(at.generic(node.value), node.args[0])
    a, b = at.value(node.args[0]), at.value(node.args[-1])
    match node.op:
        case "==" | "!=":
            equal = vanishing(c for x in (a - b).flat for c in terms_of(x).values())
            return equal if node.op == "==" else negated(equal)
        case "is_psd" | "is_pd":
            return at.positive(a, strictly=node.op == "is_pd")
        case "<" | "<=" | ">" | ">=":
            return compared((a - b if ">" in node.op else b - a)[0, 0], node.op.replace("<", ">"))
    raise CannotEncode(f"{node.op} is not encoded")

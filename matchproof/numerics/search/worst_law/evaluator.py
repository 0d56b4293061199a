"""A claim under finite laws as smooth gaps in floats, at many points at once.

A value has up to five axes: the outcomes of a mean, the points of a difference stencil, the starts, and a matrix.
Each event is fixed as true or false in each outcome, and its comparisons become gaps that must keep their signs.
So a probability is smooth in the weights, and an atom can come to rest on a threshold.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from math import prod
from typing import Any

import numpy as np

from matchproof.numerics.descent.evaluator import SLOPES, STENCIL, Clock, as_float
from matchproof.numerics.exact import copies
from matchproof.numerics.exact.convexity import is_plain_call
from matchproof.numerics.exact.field import Undecided, unknown_operator
from matchproof.numerics.search.worst_law.outcomes import Outcomes, jointly, lifted
from matchproof.theory.operators import OPERATORS, hints_of
from matchproof.theory.operators.stacks import Stack, least_eigenvalue, norm
from matchproof.theory.sizes import SCALAR, extent
from matchproof.theory.tree import COMPARISONS, PROPERTIES, Expr, conditions_of_law

# What is asked of a gap: to be at least zero, above zero, or zero.
WEAK, STRICT, ZERO = range(3)
_UNREAD = ("normal", "haar", "uniform", "limit", "diff", "rank", *PROPERTIES)
_COMPARED = (*COMPARISONS, "is_psd", "is_pd")
_TIE, _TRUE = 1e-8, np.ones((1, 1), dtype=bool)


@lru_cache(maxsize=256)
def is_readable(root: Expr) -> bool:
    """Whether this evaluator can read the tree."""
    return not any(
        node.op in _UNREAD
        or (node.op in ("forall", "exists") and node.value.kind != "index")
        or (node.op == "gradient" and not is_plain_call(node.args[0], node.value))
        for node in root.walk()
    )


@dataclass
class Reading:
    """What the scopes of one evaluation share. `events` lasts from one evaluation to the next.

    `sure` gives the events that have one truth value in all outcomes. `gaps` has each gap with what is asked of it.
    In `moved` of every six starts, the threshold of an event is first put on a random outcome.
    """

    sizes: dict[str, int]
    sure: dict[Expr, bool]
    moved: int
    events: dict[Any, Stack]
    rng: np.random.Generator
    clock: Clock
    gaps: list[tuple[Stack, Any]] = field(default_factory=list)


class Scope:
    """A law's value is its weights and atoms, a random variable's its `Outcomes`, and a sequence's its terms."""

    def __init__(self, reading: Reading, values: dict[str, Any], outer: Scope | None = None, place: Any = ()) -> None:
        self.reading, self.outer, self.bound = reading, outer, frozenset(values)
        self.values: dict[str, Any] = outer.values | values if outer else values
        self.place: Any = (outer.place, place) if outer else ()
        self.memo: dict[Expr, Stack] = {}

    def value(self, node: Expr) -> Stack:
        if self.outer and self.bound.isdisjoint(node.free):
            return self.outer.value(node)
        if node not in self.memo:
            if self.reading.clock.is_late:
                raise Undecided("the work ran out")
            self.memo[node] = self._compute(node)
            self.reading.clock.count(self.memo[node], hints_of(node.op).cost or 0.006)
        return self.memo[node]

    def _compute(self, node: Expr) -> Any:
        args, (rows, columns) = node.args, extent(node.dims, self.reading.sizes)
        if (operator := OPERATORS.get(node.op)) and operator.floats:
            return operator.floats(*map(self.value, args))
        match node.op:
            case "var":
                found = self.values[node.value.name]
                return found.values if isinstance(found, Outcomes) else found
            case "number" | "size":
                return np.full((1, 1), as_float(node.value) if node.op == "number" else self.reading.sizes[node.value])
            case "eye" | "zeros":
                return np.eye(rows, columns) * (node.op == "eye")
            case "basis":
                return np.eye(rows)[:, [node.value]]
            case "unit_at":
                return 1.0 * (np.arange(rows)[:, None] == self.value(args[0]))
            case "position":
                return np.arange((unit := self.value(args[0])).shape[-2])[None] @ unit
            case "term":
                positions = self.value(args[1])[..., 0, 0].astype(int)
                return self.values[args[0].value.name].take(positions, axis=0, mode="clip")
            case "sum" if (z := copies.rows_read(node.value, args[0])) and self._are_rows(z):
                return self._sum_over_copies(node, self.values[z.value.name])
            case "sum" | "series":
                return sum((case.value(args[0]) for case in self._cases(node)), np.zeros((rows, columns)))
            case "product":
                return reduce(lambda below, case: case.value(args[0]) @ below, self._cases(node), np.eye(rows))
            case "apply" | "gradient":
                f = self.values[(node if node.op == "apply" else args[0]).args[0].value.name]
                value, slope = f.floats((x := self.value(args[1]))[..., 0])
                self.reading.clock.count(x, 0.1, calls=10)
                return value[..., None] if node.op == "apply" else slope
            case "derivative":
                x, step = self.value(args[1]), 1e-3 * self.value(args[2])
                near = (Scope(self.reading, {node.value.name: x + k * step}, self, (node, k)) for k in STENCIL)
                return sum(1e3 * slope * case.value(args[0]) for slope, case in zip(SLOPES, near, strict=True))
            case "provided":
                return self.value(args[0])
            case "indicator":
                return 1.0 * self._event(node)
            case "E":
                return self._mean(node) if args[1:] else self.value(args[0])
        raise unknown_operator(node.op)

    def _cases(self, binder: Expr) -> Iterator[Scope]:
        """The scopes in which an index or a natural number takes each value."""
        x = binder.value
        if x.kind == "index":
            values = np.eye(extent(x.shape, self.reading.sizes)[0])[..., None]
        else:
            values = np.arange(self.value(binder.args[1]).max(), dtype=float)[:, None, None]
        return (Scope(self.reading, {x.name: value}, self, k) for k, value in enumerate(values))

    def _mean(self, node: Expr) -> Stack:
        body, *laws = node.args
        each = [*jointly([self._outcomes(law, body) for law in laws])]
        inner = Scope(self.reading, {law.value.name: one for law, one in zip(laws, each, strict=True)}, self, node)
        weighted = prod((one.weights for one in each), start=inner.value(body))
        self.reading.clock.count(weighted, 0.03, calls=4 * len(laws))
        return weighted.sum(axis=0)

    def _outcomes(self, law: Expr, body: Expr | None) -> Outcomes:
        n = extent(law.dims, self.reading.sizes)[0]
        in_any_order = body is not None and copies.is_symmetric(body, law.value)
        match law.op:
            case "law":
                return Outcomes.of(*self.values[law.args[0].value.name])
            case "rademacher":
                return Outcomes.of(lifted(np.full(2, 0.5)), lifted(np.array([-1.0, 1])), n, in_any_order=in_any_order)
            case "iid":
                one, is_row = self._outcomes(law.args[0], None), law.args[0].dims[1] == 1
                rows, n = one.values.mT if is_row else one.values, int(self.value(law.args[1]).item())
                return Outcomes.of(one.weights, rows, n, in_any_order=in_any_order and is_row)
        for condition in conditions_of_law(law) if law.op == "bernoulli" else ():
            self.require(condition)
        p = self.value(law.args[0]) + np.zeros((1, 1, 1, 1))
        if law.op == "bernoulli":
            return Outcomes.of(np.stack([1 - p, p]), lifted(np.array([0.0, 1])))
        return Outcomes.of(np.moveaxis(p, -2, 0)[..., None], np.eye(n)[:, None, None, :, None])

    def _are_rows(self, z: Expr) -> bool:
        found = self.values[z.value.name]
        return isinstance(found, Outcomes) and found.atoms.shape[-2] == 1

    def _sum_over_copies(self, node: Expr, z: Outcomes) -> Any:
        """A sum that reads its index only in z[i], with one term for each atom."""
        picks, total = _picks(node), 0
        for k, atom in enumerate(z.atoms):
            case = Scope(self.reading, {node.value.name: None}, self, k)
            case.memo = dict.fromkeys(picks, atom.mT)
            total = total + lifted(z.counts[:, k]) * case.value(node.args[0])
        return total

    def _event(self, node: Expr) -> Stack:
        """The truth of an indicator in each outcome, which is chosen at the first evaluation."""
        reading, key = self.reading, (node, self.place)
        if node in reading.sure:
            reading.events[key] = np.full((1, 1), reading.sure[node])
        elif key not in reading.events:
            margin = self._margin(node.args[0])
            if margin.ndim == 5 and len(margin) > 1 and (starts := margin.shape[2]) > 1:
                ranks = reading.rng.integers(1, len(margin), size=margin[:1].shape)
                levels = np.take_along_axis(np.sort(margin, axis=0), ranks, 0)
                margin = margin - (levels - _TIE) * (np.arange(starts) % 6 < reading.moved)[:, None, None]
            reading.events[key] = margin >= 0
        self.require(node.args[0], reading.events[key], is_inner=True)
        return reading.events[key]

    def _parts(self, node: Expr) -> tuple[bool, list[tuple[Scope, Expr, bool]]]:
        """Whether a compound condition needs all its parts or one, and each with its scope and the truth it needs."""
        if node.op in ("forall", "exists", "every", "some"):
            return node.op in ("forall", "every"), [(case, node.args[0], True) for case in self._cases(node)]
        if node.op == "iff":
            return True, [(self, Expr("implies", pair), True) for pair in (node.args, node.args[::-1])]
        negated = node.op in ("not", "implies")
        return node.op == "and", [(self, arg, k > 0 or not negated) for k, arg in enumerate(node.args)]

    def _gap(self, node: Expr) -> Stack:
        """What is positive where a comparison holds, or for an equation the difference of its sides."""
        a, *b = map(self.value, node.args)
        return least_eigenvalue(a + a.mT) if not b else b[0] - a if "<" in node.op else a - b[0]

    def _margin(self, node: Expr) -> Stack:
        """How far the condition holds, at the centre of the stencil."""
        if node.op in _COMPARED:
            gap = self._gap(node)
            gap = gap[..., :1, :, :, :] if gap.ndim > 3 else gap
            gap = -norm(gap) if node.op == "==" else norm(gap) if node.op == "!=" else gap
            return gap + (_TIE if node.op in ("==", "<=", ">=", "is_psd") else -_TIE)
        needs_all, parts = self._parts(node)
        margins = (at._margin(part) * (1 if truth else -1) for at, part, truth in parts)
        return reduce(np.minimum if needs_all else np.maximum, margins, _TRUE * (np.inf if needs_all else -np.inf))

    def require(self, node: Expr, truth: Stack = _TRUE, where: Stack = _TRUE, *, is_inner: bool = False) -> None:
        """Adds the gaps that give the condition this truth value. Where one part is enough, the nearest is taken."""
        self.reading.clock.count(truth, calls=3)
        if node.op in ("==", "!="):
            is_positive = not is_inner and any(arg.shape == SCALAR and arg.kinds == {"positive"} for arg in node.args)
            gap, is_equal = self._relative_gap(node) if is_positive else self._gap(node), truth == (node.op == "==")
            self._add(gap, where & is_equal, ZERO)
            self._add(norm(gap), where & ~is_equal, STRICT)
        elif node.op in _COMPARED:
            gap = self._gap(node) if is_inner or not node.args[1:] else self._relative_gap(node)
            self._add(np.where(truth, gap, -gap), where, 1 * (truth == (node.op in ("<", ">", "is_pd"))))
        elif (found := self._parts(node))[1]:
            needs_all, parts = found
            takes_all, nearest = truth == needs_all, 0
            if not takes_all.all():
                margins = np.broadcast_arrays(*(at._margin(part) * (1 if wanted else -1) for at, part, wanted in parts))
                nearest = (np.argmin if needs_all else np.argmax)(margins, axis=0)
            for k, (at, part, wanted) in enumerate(parts):
                at.require(part, truth == wanted, where & (takes_all | (nearest == k)), is_inner=is_inner)

    def _relative_gap(self, node: Expr) -> Stack:
        """The log ratio of the terms that help a comparison to those that harm it, which is free of scale."""
        high, low = node.args if ">" in node.op else node.args[::-1]
        pulls = [sign * self.value(term) for sign, term in (*_terms(high, 1), *_terms(low, -1))]
        up, down = (sum((np.maximum(side * pull, 0) for pull in pulls), np.zeros((1, 1))) for side in (1, -1))
        self.reading.clock.count(up, calls=2 + len(pulls))
        return np.where((up > 0) & (down > 0), np.log(up / down), up - down)

    def _add(self, gap: Stack, where: Stack, asked: Any) -> None:
        if where.any():
            self.reading.gaps.append((np.where(where, gap, 0), asked * where))


def _terms(node: Expr, sign: int) -> list[tuple[int, Expr]]:
    """The terms of a sum with their signs. A variance counts as one, so that moving the mean changes nothing."""
    if node.written.op not in ("+", "-") or node.op != node.written.op:
        return [(sign, node)]
    return _terms(node.args[0], sign) + _terms(node.args[1], sign if node.op == "+" else -sign)


@lru_cache(maxsize=256)
def _picks(total: Expr) -> list[Expr]:
    """The nodes z[i] in a sum over i."""
    return [n for n in total.args[0].walk() if n.args[1:] and n.args[1].op == "var" and n.args[1].value == total.value]

"""Writes out a condition at given sizes: one rule for each step and each index, with the values that it reads."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import eq, ge, gt, le, lt, ne

from matchproof.numerics.exact import naturals
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.search.worst_case import rules
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import length
from matchproof.theory.tree import COUNTED, Expr, Variable, is_count

MAX_RULES, MAX_TERMS = 6_000, 5_000
_ORDERS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}

# A variable and -1, or a sequence and a position.
Slot = tuple[str, int]
# The value of each index that a condition stands under.
Case = dict[Variable, int]


@dataclass(frozen=True, eq=False)
class Rule:
    """One case of a condition, and the nodes in it that read each slot."""

    condition: Expr
    case: Case
    reads: dict[Slot, frozenset[Expr]]

    @property
    def sides(self) -> tuple[Expr, Expr] | None:
        """Those of the equation that it is read as, if any."""
        return rules.equation(self.condition)

    def formula(self, slot: Slot) -> Expr | None:
        """The value that it gives to the slot outright."""
        return self.sides and rules.isolated(*self.sides, self.reads.get(slot, frozenset()))


class Cases:
    """`lengths` says how many terms of each sequence the claim reads."""

    def __init__(self, claim: Claim, sizes: dict[str, int]) -> None:
        self._sizes, self._names, self._visited = sizes, {v.name for v in claim.variables}, 0
        reach = naturals.lengths(claim.whole, sizes)
        self.lengths = {v.name: reach.get(v.name, 1) for v in claim.variables if v.kind == "sequence"}
        if sum(self.lengths.values()) > MAX_TERMS:
            raise Undecided("the sequences are too long")

    def _count(self, node: Expr, case: Case) -> int:
        """The value of a count or a position. An index that has none takes its last."""
        match node.op:
            case "+" | "*" | "**":
                a, b = (self._count(arg, case) for arg in node.args)
                return a + b if node.op == "+" else a * b if node.op == "*" else int(a**b)
            case "position" if node.args[0].value not in case:
                return length(node.args[0].dims[0], self._sizes) - 1
            case "position" | "provided":
                return self._count(node.args[0], case)
            case "var":
                return case[node.value]
        return self._sizes[node.value] if node.op == "size" else int(node.value)

    def of(self, node: Expr, case: Case) -> Iterator[Rule]:
        op, args, self._visited = node.op, node.args, self._visited + 1
        if self._visited > MAX_RULES:
            raise Undecided("the assumptions have too many cases")
        if op == "and":
            yield from (rule for arg in args for rule in self.of(arg, case))
        elif (op == "every" or (op == "forall" and node.value.kind == "index")) and not rules.equation(node):
            count = self._count(args[1], case) if op == "every" else length(node.value.sizes[0], self._sizes)
            yield from (rule for k in range(count) for rule in self.of(args[0], case | {node.value: k}))
        elif op == "implies" and args[0].op in _ORDERS and all(map(is_count, args[0].args)):
            if _ORDERS[args[0].op](*(self._count(side, case) for side in args[0].args)):
                yield from self.of(args[1], case)
        else:
            yield Rule(node, case, self.reads(node, case))

    def reads(self, node: Expr, case: Case) -> dict[Slot, frozenset[Expr]]:
        """The nodes that read each slot. Of the terms that a series runs over, only the last is listed."""
        found: dict[Slot, frozenset[Expr]] = {}
        for part, binders in _mentions(node):
            inner = case
            for binder in binders:
                inner = inner | {binder.value: self._count(binder.args[1], inner) - 1}
            is_term = part.op == "term"
            name, t = (part.args[0].value.name, self._count(part.args[1], inner)) if is_term else (part.value.name, -1)
            if 0 <= t < self.lengths[name] if is_term else name in self._names:
                found[name, t] = found.get((name, t), frozenset()) | {part}
        return found


@lru_cache(maxsize=1024)
def _mentions(node: Expr) -> tuple[tuple[Expr, tuple[Expr, ...]], ...]:
    """The free variables and the terms in a node, each with the counted binders that it stands under."""
    if node.op in ("term", "var"):
        return ((node, ()),)
    found = []
    for arg in node.args:
        for part, binders in _mentions(arg):
            if part.op == "term" or part.value.name in node.free:
                found.append((part, (node, *binders) if node.op in COUNTED and part.op == "term" else binders))
    return tuple(dict.fromkeys(found))

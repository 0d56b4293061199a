"""Orders a claim's assumptions, at given sizes, as steps that each set a value from earlier ones.

Each equation is given one unknown. Equations that need each other are solved together. An inequality bounds the last
of its unknowns, if that is free. What is left is only checked.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import prod
from operator import eq, ge, gt, le, lt, ne

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact import naturals
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.search.assumptions import conjuncts
from matchproof.numerics.search.worst_case import rules
from matchproof.numerics.search.worst_case.functions import Class
from matchproof.numerics.search.worst_case.knobs import Recipe
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import SCALAR, extent, length
from matchproof.theory.tree import COUNTED, Expr, Variable, is_count, type_conditions

MAX_RULES, MAX_TERMS, MAX_DEPTH = 6_000, 5_000, 150
_ORDERS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}
_LINEAR = ("real", "vector", "matrix")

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


@dataclass(frozen=True)
class Assign:
    slot: Slot
    value: Expr
    case: Case


@dataclass(frozen=True)
class Solve:
    """Finds values of the unknowns at which, after the inner steps, the gaps are zero."""

    unknowns: list[Slot]
    inner: list[Assign]
    gaps: list[tuple[Expr, Case]]


@dataclass(frozen=True)
class Bound:
    """Moves a value to the nearest at which the gap is not negative or, if it is tight, zero."""

    slot: Slot
    gap: Expr
    degree: int
    rule: Rule
    is_tight: bool


Step = Class | Assign | Solve | Bound


class Plan:
    """`free` are the slots that get their first value from knobs, and `zero` the variables that are put at the origin.

    The terms in `searched` meet the conditions of a line search, and are sought near a gradient step.
    """

    def __init__(self, claim: Claim, recipe: Recipe, clock: Clock) -> None:
        self._recipe, self._sizes, self.variables = recipe, recipe.sizes, {v.name: v for v in claim.variables}
        reach = naturals.lengths(claim.whole, recipe.sizes)
        self.lengths = {v.name: reach.get(v.name, 1) for v in claim.variables if v.kind == "sequence"}
        if sum(self.lengths.values()) > MAX_TERMS:
            raise Undecided("the sequences are too long")
        conditions = conjuncts(claim.assumptions)
        classes, met = rules.classes(claim.variables, conditions)
        centres = [f.centre.value.name for f in classes if f.centre and f.centre.value.kind in ("real", "vector")]
        # Most claims stay the same when all points are moved alike, but not one that fixes a point.
        is_fixed = any(node.op == "zeros" for c in conditions if c not in met for node in c.walk())
        self.zero = centres[:1] if centres and recipe.pick("at the origin", (True,) * (1 if is_fixed else 6) + (False,) * (1 + 2 * is_fixed)) else []
        # A minimiser over a set need not be the centre, and those of two functions that are added need not be the same.
        is_shared = len(classes) > 1 or any(node.op == "implies" for c in met for node in c.walk())
        if met and not recipe.pick("centred", (True,) * (2 if is_shared else 12) + (False,)):
            classes, met = [replace(f, centre=None, is_fixed=False) for f in classes], set()
        self._classes = {(f.variable.name, -1): f for f in classes}
        implied = [Expr("<=", (f.convex, f.smooth)) for f in classes if f.convex and f.smooth and f.convex.free]
        self._rules: list[Rule] = []
        parts = dict[Expr, list[Rule]]()
        for condition in (*implied, *(c for c in conditions if c not in met and not rules.is_of_class(c))):
            start = len(self._rules)
            self._unroll(condition, {})
            parts[condition] = self._rules[start:]
        clock.microseconds += 300 + 60 * len(self._rules)
        self._owned = self._matching()
        self.steps: list[Step] = []
        self.free: list[Slot] = []
        self.searched: set[Slot] = set()
        self._order()
        assigned = {self._owned[step.slot][0] for step in self.steps if isinstance(step, Assign)}
        is_convex = all(f.convex for f in classes)
        sure = {c for c, cases in parts.items() if assigned.issuperset(cases) and rules.is_sure(c)}
        sure |= {c for c in met if is_convex and len(classes) == 1 and rules.is_minimum(c)}
        moved = {name for name, _ in self._owned} | {step.slot[0] for step in self.steps if isinstance(step, Bound)}
        typed = (c for v in claim.variables if v.name in moved for c in type_conditions(v))
        self.checks = [*typed, *(c for c in (*implied, *conditions) if c not in sure and not rules.is_of_class(c))]

    def _count(self, node: Expr, case: Case) -> int:
        """The value of a count or a position."""
        match node.op:
            case "+" | "*" | "**":
                a, b = (self._count(arg, case) for arg in node.args)
                return a + b if node.op == "+" else a * b if node.op == "*" else int(a**b)
            case "position" | "provided":
                return self._count(node.args[0], case)
            case "var":
                return case[node.value] if node.value in case else length(node.value.sizes[0], self._sizes) - 1
        return self._sizes[node.value] if node.op == "size" else int(node.value)

    def _unroll(self, node: Expr, case: Case) -> None:
        op, args = node.op, node.args
        if len(self._rules) > MAX_RULES:
            raise Undecided("the assumptions have too many cases")
        if op == "and":
            for arg in args:
                self._unroll(arg, case)
        elif (op == "every" or (op == "forall" and node.value.kind == "index")) and not rules.equation(node):
            count = self._count(args[1], case) if op == "every" else length(node.value.sizes[0], self._sizes)
            for k in range(count):
                self._unroll(args[0], case | {node.value: k})
        elif op == "implies" and args[0].op in _ORDERS and all(map(is_count, args[0].args)):
            if _ORDERS[args[0].op](*(self._count(side, case) for side in args[0].args)):
                self._unroll(args[1], case)
        else:
            self._rules.append(Rule(node, case, self._reads(node, case)))

    def _reads(self, condition: Expr, case: Case) -> dict[Slot, frozenset[Expr]]:
        """Of the terms that a series runs over, only the last is listed."""
        found: dict[Slot, frozenset[Expr]] = {}
        for node, binders in _mentions(condition):
            inner = case
            for binder in binders:
                inner = inner | {binder.value: self._count(binder.args[1], inner) - 1}
            if node.op == "term":
                slot = node.args[0].value.name, self._count(node.args[1], inner)
            else:
                slot = node.value.name, -1
            if slot[0] in self.variables and (node.op == "var" or 0 <= slot[1] < self.lengths[slot[0]]):
                found[slot] = found.get(slot, frozenset()) | {node}
        return found

    def _formula(self, rule: Rule, slot: Slot) -> Expr | None:
        sides = rules.equation(rule.condition)
        return sides and rules.isolated(*sides, rule.reads.get(slot, frozenset()))

    def _is_implicit(self, rule: Rule) -> bool:
        """Whether it is an equation that does not give its latest term. It may give its first."""
        latest = [slot for slot in rule.reads if slot[1] == max(t for _, t in rule.reads) > 0]
        return bool(rules.equation(rule.condition)) and bool(latest) and not any(self._formula(rule, slot) for slot in latest)

    def _matching(self) -> dict[Slot, list[Rule]]:
        """The equations that set each slot. One that stands alone on a side is preferred, and then the latest."""
        constants = {name for f in self._classes.values() for part in f.parts for name in part.free}
        is_short = max([0, *self.lengths.values()]) <= 20
        time = self._recipe.pick("time", (1, 1, 1, -1)) if is_short and any(map(self._is_implicit, self._rules)) else 1
        offers = []
        for rule in self._rules:
            sides, kinds = rules.equation(rule.condition), rule.condition.kinds
            for slot, own in rule.reads.items() if sides else ():
                v = self.variables[slot[0]]
                is_held = v.name in constants and not kinds.isdisjoint(("function", "sequence"))
                is_early = any(name == v.name and (t - slot[1]) * time > 0 for name, t in rule.reads)
                is_shared = slot[1] < 0 and bool(rule.case)
                if sides and not (is_held or is_early or is_shared or v.kind in ("function", "index")):
                    rank = 3 if not self._formula(rule, slot) else 0 if sides[0] in own else 2 - (sides[1] in own)
                    is_typed = v.element.kind not in _LINEAR if v.of else v.kind not in _LINEAR
                    offers.append(((rank + 2 * (is_typed and rank > 0), -slot[1] * time), rule, slot, sides))
        owned, used, room = dict[Slot, list[Rule]](), set[Rule](), dict[Slot, int]()
        for _, rule, slot, sides in sorted(offers, key=lambda offer: offer[0]):
            have, need = (prod(extent(s, self._sizes)) for s in (self.variables[slot[0]].shape, sides[0].dims))
            if rule not in used and room.get(slot, have) >= need:
                used.add(rule)
                owned.setdefault(slot, []).append(rule)
                room[slot] = room.get(slot, have) - need
        # One more equation in numbers may set a step size that it reads only through a term, as in a line search.
        for rule in (r for r in self._rules if r not in used and (s := rules.equation(r.condition)) and s[0].shape == SCALAR):
            behind = [other for slot in rule.reads for each in owned.get(slot, ()) for other in each.reads]
            steps = [s for s in behind if s not in owned and s[0] not in constants and self.variables[s[0]].shape == SCALAR and s not in self._classes]
            owned |= {max(steps, key=lambda slot: slot[1]): [rule]} if steps else {}
        return owned

    def _order(self) -> None:
        """Lists the steps, with Tarjan's strongly connected components."""
        states = {name for name, _ in self._owned}
        states |= {name for r in self._rules for name, t in r.reads if (name, t - 1) in r.reads}
        slots = [(name, t) for name in self.variables for t in (range(self.lengths[name]) if name in self.lengths else (-1,))]
        slots.sort(key=lambda s: (s[1], s[1] >= 0 and s[0] not in states, self.variables[s[0]].axes))
        seen, stack, blocks, done = dict[Slot, int](), list[Slot](), list[list[Slot]](), dict[Slot, int]()

        def visit(slot: Slot, depth: int) -> int:
            if depth > MAX_DEPTH:
                raise Undecided("a value depends on too many later ones")
            low = seen[slot] = len(seen)
            stack.append(slot)
            for other in (other for other in self._needs(slot) if other not in done):
                low = min(low, seen[other] if other in seen else visit(other, depth + 1))
            if low == seen[slot]:
                start = stack.index(slot)
                done.update(dict.fromkeys(stack[start:], len(blocks)))
                blocks.append(stack[start:])
                del stack[start:]
            return low

        for slot in (slot for slot in slots if slot not in done):
            visit(slot, 0)
        bounds = dict[Slot, list[Rule]]()
        for rule in (rule for rule in self._rules if rule.reads and not rules.equation(rule.condition)):
            bounds.setdefault(max(rule.reads, key=done.__getitem__), []).append(rule)
        for block in blocks:
            if (slot := block[0]) in self._classes and not block[1:]:
                self.steps.append(self._classes[slot])
            elif slot in self._owned or block[1:]:
                self.steps.append(self._solution(block))
            else:
                self.free.append(slot)
                self.steps += self._bounds(slot, bounds.get(slot, ())) if slot[0] not in self.zero else ()

    def _needs(self, slot: Slot) -> Iterable[Slot]:
        if slot in self._classes:
            return [other for part in self._classes[slot].parts for other in self._reads(part, {})]
        return [other for rule in self._owned.get(slot, ()) for other in rule.reads]

    def _solution(self, block: list[Slot]) -> Step:
        if any(slot in self._classes for slot in block):
            raise Undecided("the constants of a function depend on itself")
        formulas = {slot: self._formula(self._owned[slot][0], slot) for slot in block}
        waiting, unknowns, inner = sorted(block, key=lambda s: (bool(formulas[s]), -s[1])), [], []
        while waiting:
            ready = (s for s in waiting if formulas[s] and {s} == {*waiting}.intersection(self._needs(s)))
            if (slot := next(ready, None)) and (formula := formulas[slot]):
                inner.append(Assign(slot, formula, self._owned[slot][0].case))
            else:
                unknowns.append(slot := waiting[0])
            waiting.remove(slot)
        if not unknowns:
            return inner[0]
        owned = [(slot, rule) for slot in unknowns for rule in self._owned[slot]]
        equations = [(slot, sides, rule.case) for slot, rule in owned if (sides := rules.equation(rule.condition))]
        # Where the solution is hardly unique, knobs say which is taken.
        for slot in dict.fromkeys(s for s, sides, _ in equations if sides[0].shape != self.variables[s[0]].shape):
            is_searched = slot[1] > 0 and "function" in self._owned[slot][0].condition.kinds
            (self.searched.add if is_searched else self.free.append)(slot)
        return Solve(unknowns, inner, [(Expr("-", sides, sides[0].shape), case) for _, sides, case in equations])

    def _bounds(self, slot: Slot, among: Sequence[Rule]) -> Iterator[Bound]:
        for rule in among:
            is_recursion = any(name == slot[0] and t < slot[1] for name, t in rule.reads)
            options = (True, True, True, False) if is_recursion else (False, False, False, True)
            for gap, degree in rules.gaps(rule.condition, rule.reads[slot]):
                op = rule.condition.op
                is_tight = op == "==" or (op in ("<=", ">=") and self._recipe.pick(rule.condition, options))
                yield Bound(slot, gap, degree, rule, is_tight)


@lru_cache(maxsize=1024)
def _mentions(node: Expr) -> tuple[tuple[Expr, tuple[Expr, ...]], ...]:
    """The free variables and the terms in a node, each with the counted binders that it stands under."""
    if node.op in ("term", "var"):
        return ((node, ()),)
    found = [pair for arg in node.args for pair in _mentions(arg)]
    is_counted = node.op in COUNTED
    kept = [(part, binders) for part, binders in found if part.op == "term" or part.value.name in node.free]
    inside = ((part, (node, *binders) if is_counted and part.op == "term" else binders) for part, binders in kept)
    return tuple(dict.fromkeys(inside))

"""Orders a claim's assumptions, at given sizes, as steps that each set a value from earlier ones.

Each equation is given one unknown. Equations that need each other are solved together. An inequality bounds the last
of its unknowns, if that is free. What is left is only checked.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.search.assumptions import conjuncts
from matchproof.numerics.search.worst_case import rules
from matchproof.numerics.search.worst_case.cases import Case, Cases, Rule, Slot
from matchproof.numerics.search.worst_case.functions import Class
from matchproof.numerics.search.worst_case.knobs import Recipe
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import SCALAR, extent
from matchproof.theory.tree import Expr, type_conditions

# The longest chain of values that wait for later ones, and the longest sequence that may be run backwards.
MAX_DEPTH, MAX_BACKWARDS = 150, 20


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
    """Moves a value to the nearest at which the gap is not negative or, if it is tight, zero.

    `alike` lists the positions of all the terms that this same bound is put on, if it never changes.
    """

    slot: Slot
    gap: Expr
    degree: int
    rule: Rule
    is_tight: bool
    alike: list[int]


Step = Class | Assign | Solve | Bound


class Plan:
    """`free` are the slots that get their first value from knobs, and `zero` the variables that are put at the origin.

    The terms in `searched` meet the conditions of a line search. `checks` are the conditions that may still fail.
    """

    def __init__(self, claim: Claim, recipe: Recipe, clock: Clock) -> None:
        self._recipe, self._cases = recipe, Cases(claim, recipe.sizes)
        self.variables, self.lengths = {v.name: v for v in claim.variables}, self._cases.lengths
        self.steps, self.free, self.searched, self.zero = list[Step](), list[Slot](), set[Slot](), list[str]()
        self._alike: dict[object, list[int]] = {}
        classes, met = self._centred(claim)
        self._classes = {(f.variable.name, -1): f for f in classes}
        implied = [rules.ordered(f.convex, f.smooth) for f in classes if f.convex and f.smooth and f.convex.free]
        conditions = [*implied, *(c for c in conjuncts(claim.assumptions) if not rules.is_of_class(c))]
        parts = {c: [*self._cases.of(c, {})] for c in conditions if c not in met}
        self._rules = [rule for cases in parts.values() for rule in cases]
        clock.microseconds += 300 + 60 * len(self._rules)
        self._owned = self._matching()
        self._list_steps()
        solved = {rule for each in self._owned.values() for rule in each}
        sure = {c for c, cases in parts.items() if solved.issuperset(cases) and rules.is_sure(c)}
        sure |= {c for c in met if len(classes) == 1 and classes[0].convex and rules.is_minimum(c)}
        moved = {name for name, _ in self._owned} | {step.slot[0] for step in self.steps if isinstance(step, Bound)}
        typed = (c for v in claim.variables if v.name in moved for c in type_conditions(v))
        self.checks = [*typed, *(c for c in conditions if c not in sure)]

    def _centred(self, claim: Claim) -> tuple[list[Class], set[Expr]]:
        """The classes of the functions, and the conditions that their centres meet. It sets `zero`."""
        conditions, pick = conjuncts(claim.assumptions), self._recipe.pick
        classes, met = rules.classes(claim.variables, conditions)
        centres = [f.centre.value.name for f in classes if f.centre and f.centre.value.kind in ("real", "vector")]
        # Most claims stay the same when all points are moved alike, but not one that fixes a point.
        is_fixed = any(node.op == "zeros" for c in conditions if c not in met for node in c.walk())
        if centres:
            is_zero = pick("at the origin", (True, False, False, False) if is_fixed else (True,) * 6 + (False,))
            self.zero = centres[:is_zero]
        # A minimiser over a set need not be the centre, nor need that of a sum be the centre of each part.
        is_over_a_set = any(node.op == "implies" for c in met for node in c.walk())
        odds = (True, False, False) if is_over_a_set else (True,) * (3 if classes[1:] else 12) + (False,)
        if met and not pick("centred", odds):
            return [replace(f, centre=None, is_fixed=False, is_tilted=True) for f in classes], set()
        return classes, met

    def _matching(self) -> dict[Slot, list[Rule]]:
        """The equations that set each slot. One that stands alone on a side is preferred, and then the latest."""
        equations = {rule: rule.sides for rule in self._rules if rule.sides}
        constants = {name for f in self._classes.values() for part in f.parts for name in part.free}
        bounded = {slot for rule in self._rules if not rule.sides and len(rule.reads) == 1 for slot in rule.reads}
        # An implicit step is often explicit backwards.
        may_turn = max([0, *self.lengths.values()]) <= MAX_BACKWARDS and any(map(_is_implicit, equations))
        time, offers = self._recipe.pick("time", (1, 1, 1, -1)) if may_turn else 1, []
        for rule, (left, right) in equations.items():
            for slot, own in rule.reads.items():
                v = self.variables[slot[0]]
                is_held = v.name in constants and not rule.condition.kinds.isdisjoint(("function", "sequence"))
                is_early = any(name == v.name and (t - slot[1]) * time > 0 for name, t in rule.reads)
                if not (is_held or is_early or (slot[1] < 0 and rule.case) or v.kind in ("function", "index")):
                    rank = 3 if not rule.formula(slot) else 0 if left in own else 2 - (right in own)
                    is_bounded = slot in bounded or (v.of or v.kind) not in ("real", "vector", "matrix")
                    rank += 2 * (rank > 0 and is_bounded)
                    offers.append(((rank, -slot[1] * time), rule, slot))
        owned, room = dict[Slot, list[Rule]](), dict[Slot, int]()
        options = dict[Rule, list[Slot]]()
        for _, rule, slot in sorted(offers, key=lambda offer: offer[0]):
            options.setdefault(rule, []).append(slot)
            shapes = (self.variables[slot[0]].shape, equations[rule][0].dims) if rule in equations else ()
            entries = [prod(extent(shape, self._recipe.sizes)) for shape in shapes]
            if entries and (left_over := room.get(slot, entries[0]) - entries[1]) >= 0:
                del equations[rule]
                owned[slot], room[slot] = [*owned.get(slot, ()), rule], left_over
        # An equation that got no slot takes that of one which has another to go to.
        for rule in [*equations]:
            taken = (
                slot for slot in options.get(rule, ()) if len(owned.get(slot, ())) == 1 and self._fills(rule, slot)
            )
            moves = ((s, to) for s in taken for to in options[owned[s][0]] if to not in owned and self._fills(rule, to))
            if move := next(moves, None):
                del equations[rule]
                owned[move[0]], owned[move[1]] = [rule], owned[move[0]]
        # One more equation may set a step size that it reads only through a term, as in a line search.
        for rule in (rule for rule, sides in equations.items() if sides[0].shape == SCALAR):
            behind = (other for slot in rule.reads for each in owned.get(slot, ()) for other in each.reads)
            loose = (s for s in behind if s not in owned and s not in self._classes and s[0] not in constants)
            if steps := [slot for slot in loose if self.variables[slot[0]].shape == SCALAR]:
                owned[max(steps, key=lambda slot: slot[1])] = [rule]
        return owned

    def _fills(self, rule: Rule, slot: Slot) -> bool:
        return rule.sides is not None and rule.sides[0].shape == self.variables[slot[0]].shape

    def _needs(self, slot: Slot) -> Iterable[Slot]:
        if slot in self._classes:
            return [other for part in self._classes[slot].parts for other in self._cases.reads(part, {})]
        return [other for rule in self._owned.get(slot, ()) for other in rule.reads]

    def _blocks(self) -> list[list[Slot]]:
        """The slots that need each other, by Tarjan's method. Each block comes after those that it needs."""
        states = {name for name, _ in self._owned}
        states |= {name for rule in self._rules for name, t in rule.reads if (name, t - 1) in rule.reads}
        slots = [(name, -1) for name in self.variables if name not in self.lengths]
        slots += [(name, t) for name, count in self.lengths.items() for t in range(count)]
        slots.sort(key=lambda s: (s[1], s[1] >= 0 and s[0] not in states, self.variables[s[0]].axes))
        seen, stack, blocks, done = dict[Slot, int](), list[Slot](), list[list[Slot]](), set[Slot]()

        def visit(slot: Slot, depth: int) -> int:
            if depth > MAX_DEPTH:
                raise Undecided("a value depends on too many later ones")
            low = seen[slot] = len(seen)
            stack.append(slot)
            for other in (other for other in self._needs(slot) if other not in done):
                low = min(low, seen[other] if other in seen else visit(other, depth + 1))
            if low == seen[slot]:
                blocks.append(stack[stack.index(slot) :])
                done.update(blocks[-1])
                del stack[-len(blocks[-1]) :]
            return low

        for slot in (slot for slot in slots if slot not in done):
            visit(slot, 0)
        return blocks

    def _list_steps(self) -> None:
        blocks, bounds = self._blocks(), dict[Slot, list[Rule]]()
        turns = {slot: k for k, block in enumerate(blocks) for slot in block}
        for rule in (rule for rule in self._rules if rule.reads and not rule.sides):
            bounds.setdefault(max(rule.reads, key=turns.__getitem__), []).append(rule)
        for block in blocks:
            if (slot := block[0]) in self._classes and not block[1:]:
                self.steps.append(self._classes[slot])
            elif slot in self._owned or block[1:]:
                self.steps.append(self._solution(block))
            else:
                self.free.append(slot)
                self.steps += self._bounds(slot, bounds.get(slot, ())) if slot[0] not in self.zero else ()

    def _solution(self, block: list[Slot]) -> Step:
        if any(slot in self._classes for slot in block):
            raise Undecided("the constants of a function depend on itself")
        formulas = {slot: self._owned[slot][0].formula(slot) for slot in block}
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
        equations = [(rule.sides, rule.case) for slot in unknowns for rule in self._owned[slot] if rule.sides]
        # Where the solution is hardly unique, knobs say which is taken.
        for slot in (slot for slot in unknowns if not self._fills(self._owned[slot][0], slot)):
            is_searched = slot[1] > 0 and "function" in self._owned[slot][0].condition.kinds
            (self.searched.add if is_searched else self.free.append)(slot)
        return Solve(unknowns, inner, [(Expr("-", sides, sides[0].shape), case) for sides, case in equations])

    def _bounds(self, slot: Slot, among: Sequence[Rule]) -> Iterator[Bound]:
        is_steady = slot[1] >= 0
        for rule in among:
            op, own = rule.condition.op, rule.reads[slot]
            is_recursion = any(name == slot[0] and t < slot[1] for name, t in rule.reads)
            options = (True,) * 5 + (False,) if is_recursion else (False, False, False, True)
            for gap, degree in rules.gaps(rule.condition, own):
                is_tight = op == "==" or (op in ("<=", ">=") and self._recipe.pick(rule.condition, options))
                is_steady = is_steady and rules.is_steady(gap, own)
                indices = (k for index, k in rule.case.items() if index.kind == "index")
                alike = self._alike.setdefault((gap, *indices), []) if is_steady else []
                alike += [slot[1]] * is_steady
                yield Bound(slot, gap, degree, rule, is_tight, alike)


def _is_implicit(rule: Rule) -> bool:
    """Whether an equation does not give its latest term outright."""
    latest = [slot for slot in rule.reads if slot[1] == max(t for _, t in rule.reads) > 0]
    return bool(latest) and not any(map(rule.formula, latest))

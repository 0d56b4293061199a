"""Finds the constant that a claim should have had: solved for in an equation, bisected in an inequality."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Context
from fractions import Fraction
from math import ceil, e, floor, log, log10, sqrt

from matchproof.checking.advice import formulas, hypotheses, statements
from matchproof.checking.advice.formulas import Edit, Formula
from matchproof.checking.advice.trials import GLANCE, SEARCH, Trials
from matchproof.checking.verdict import Sharpness
from matchproof.numerics.exact.field import Undecided, Undefined
from matchproof.numerics.exact.point import LargePoint, Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.printer import POWER, PRODUCT, RELATION, SUM

BISECTIONS = 8
# How near, as a share of the constant, a failure must lie for the constant to be called the best.
NEAR, NEARER = Fraction(1, 100), Fraction(1, 1000)
_IRRATIONAL = {"sqrt(2)": sqrt(2), "sqrt(3)": sqrt(3), "exp(1)": e, "log(2)": log(2)}
_IRRATIONAL |= {f"1/{text}": 1 / value for text, value in _IRRATIONAL.items()}


@dataclass(frozen=True)
class Site:
    """A literal, or else a term whose factor is an unwritten 1."""

    formula: Formula
    node: ast.expr
    literal: Fraction | None
    # Other places where the same was written, which change with it.
    copies: tuple[ast.expr, ...] = ()

    @property
    def start(self) -> Fraction:
        return Fraction(1) if self.literal is None else self.literal

    @property
    def is_bound(self) -> bool:
        """A whole side or a whole term may pass through 0. A factor that did would lose its term."""
        parent = self.formula.parents.get(self.node)
        return self.literal is not None and parent is not None and formulas.binding(parent) in (RELATION, SUM)

    @property
    def is_plain(self) -> bool:
        """Whether it is a 0, or the 1 of 1 - x or of an assumption x <= 1. Those are seldom where the slip is."""
        is_side = self.formula.section == "show" and isinstance(self.formula.parents.get(self.node), ast.Compare)
        return self.literal == 0 or (self.literal in (1, -1) and self.is_bound and not is_side)

    def _edit(self, change: str, text: str) -> Edit:
        return replace(self.formula.edit(change, text), may_equate=self.formula.section != "assume")

    def times(self, factor: str) -> Edit:
        term = self.formula.text(self.node, PRODUCT)
        scaled = term + factor[1:] if factor.startswith("1/") and factor[2].isalpha() else f"{factor}*{term}"
        return self._edit(f"add a factor {factor}", self.formula.replacing(self.node, scaled))

    def becoming(self, new: str) -> Edit:
        text = self.formula.replacing_all((node, new) for node in (self.node, *self.copies))
        return self._edit(f"replace {self.formula.text(self.node)} by {new}", text)

    def at(self, value: Fraction) -> Edit:
        if self.literal is None:
            return self.times(_written(value))
        text = self.formula.replacing_all(self._rewritten(node, value) for node in (self.node, *self.copies))
        return self._edit(f"replace {self.formula.text(self.node)} by {_written(value)}", text)

    def _rewritten(self, node: ast.expr, value: Fraction) -> tuple[ast.expr, str]:
        formula, parent = self.formula, self.formula.parents.get(node)
        if isinstance(parent, ast.BinOp) and value == _neutral(parent, node):
            return parent, formula.text(parent.right if parent.left is node else parent.left, formulas.binding(parent))
        is_numerator = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Div) and parent.left is node
        if isinstance(parent, ast.BinOp) and is_numerator and "/" in _written(value):
            return parent, f"{value.numerator}/({value.denominator}*{formula.text(parent.right, POWER)})"
        return node, _written(value)


def _neutral(parent: ast.BinOp, operand: ast.expr) -> int | None:
    """The value at which the operand need not be written."""
    on_the_right = {ast.Sub: 0, ast.Div: 1} if operand is parent.right else {}
    return {ast.Add: 0, ast.Mult: 1, ast.Mod: 1, **on_the_right}.get(type(parent.op))


def _written(value: Fraction) -> str:
    decimal = f"{Context(prec=8).divide(value.numerator, value.denominator).normalize(Context()):g}".replace("+", "")
    is_long = value.denominator > 32 or abs(value) >= 10**6
    return decimal if is_long and Fraction(decimal) == value else str(value)


def _magnitude(value: Fraction) -> int:
    """The place of the first digit. The value may be beyond the range of floats."""
    return floor(log10(abs(value.numerator)) - log10(value.denominator))


def _literal(formula: Formula, node: ast.AST | None) -> Fraction | None:
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        value = _literal(formula, node.operand)
        return value and -value
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
        top, bottom = formula.source.number(node.left), formula.source.number(node.right)
        return top / bottom if top is not None and bottom else None
    return formula.source.number(node) if node else None


def literals(formula: Formula) -> Iterator[Site]:
    """The numbers that a formula has as values. Those in a part that is repeated come first, all together."""
    inner: set[ast.AST] = set()
    alike: dict[tuple[Fraction, str], list[ast.expr]] = {}
    for node in formula.values:
        if node not in inner and (value := _literal(formula, node)) is not None:
            inner |= set(ast.walk(node))
            alike.setdefault((value, formula.key_of(formula.parents.get(node, node))), []).append(node)
    for (value, _), nodes in alike.items():
        yield from [Site(formula, nodes[0], value, tuple(nodes[1:]))] * (len(nodes) > 1)
        yield from (Site(formula, node, value) for node in nodes)


def written(places: list[Formula]) -> list[Site]:
    return [site for formula in places for site in literals(formula)]


def limits_on_variables(claim: Claim) -> list[Site]:
    """The numbers in assumptions that bound a variable or a product of some, as the 3 of η*L <= 3 does."""

    def is_limit(site: Site) -> bool:
        formula = site.formula
        pairs = (pair for a, _, b in formulas.links(formula) for pair in ((a, b), (b, a)))
        limits = (limit for bounded, limit in pairs if all(map(formula.source.name, formulas.factors(bounded))))
        return any(site.node in ast.walk(limit) for limit in limits)

    return [site for site in written(formulas.assumptions(claim)) if is_limit(site) and not site.is_plain]


def _has_coefficient(formula: Formula, term: ast.expr) -> bool:
    if isinstance(term, ast.BinOp) and formulas.binding(term) == PRODUCT:
        return _has_coefficient(formula, term.left) or _has_coefficient(formula, term.right)
    return _literal(formula, term) is not None


def _summands(node: ast.expr) -> list[ast.expr]:
    return formulas.terms(node) if formulas.binding(node) == SUM else []


def scalable(claim: Claim) -> list[Site]:
    """What could have lost a factor: the terms on the right of a comparison, that whole side, and those on the left.

    In an equation, a term may lie at any depth. In an inequality one of so many is apt to serve by accident.
    """
    show, *definitions = formulas.statement(claim)
    parts = []
    for left, right in formulas.comparisons(show):
        whole = [right] * (_literal(show, left) is None)
        parts += [(show, node) for node in (*_summands(right), *whole, *_summands(left))]
    if formulas.is_equation(claim):
        parts += [(each, term) for each in (show, *definitions) for node in each.values for term in _summands(node)]
    sites = {node: Site(formula, node, None) for formula, node in parts if _literal(formula, node) is None}
    return list(sites.values())


def factors(claim: Claim) -> list[Site]:
    """The places where a number could go. Where a coefficient is written, that literal serves instead."""
    return [site for site in scalable(claim) if not _has_coefficient(site.formula, site.node)]


def is_neat(value: Fraction) -> bool:
    """Whether a constant is one that a slip is likely to have lost."""
    return 0 < abs(value.numerator) * value.denominator <= 16


def irrational(site: Site, value: Fraction) -> Iterator[Edit]:
    """Edits with the well-known constants that lie near a threshold in the statement."""
    for text, near in _IRRATIONAL.items() if site.formula.section != "assume" else ():
        if abs(value / Fraction(near) - 1) <= 3 * NEAR:
            yield site.times(text) if site.literal is None else site.becoming(text)


def _residuals(claim: Claim, point: Point) -> list[Fraction]:
    left, right = claim.show.args
    return [Fraction(str(x)) for x in exactly(point, Meter(), lambda at: at.value(left) - at.value(right)).flat]


def solutions(site: Site, trials: Trials) -> Iterator[Edit]:
    """Edits that solve an equation for the constant by a secant, exact if it is affine; then near values."""
    start = site.start
    values = [start + 1, start - 1, 2 * start, start / 2]
    # Irrational values are no fractions, and end the attempt.
    with suppress(Undefined, Undecided, ValueError):
        moved = trials.parsed(site.at(start + 1).table) if trials.claim.show.op == "==" else None
        point = trials.failure(trials.claim)
        pairs = zip(_residuals(trials.claim, point), _residuals(moved, point), strict=True) if moved and point else ()
        roots = {start - a / (b - a) for a, b in pairs if a != b}
        values = [root for root in roots if len(roots) == 1 and abs(root.numerator) * root.denominator < 10**4] + values
    return (site.at(value) for value in dict.fromkeys(values) if value or site.is_bound)


def _roundest(a: Fraction, b: Fraction) -> Fraction:
    """A number between the two, ends included, that a person would write."""
    low, high = sorted((a, b))
    if low <= 0 <= high:
        return Fraction(0)
    middle = (low + high) / 2
    # A very small number is written as a decimal, as a large one is; the rest as fractions.
    first = _magnitude(middle)
    for digits in range(first, 0 if first >= -4 else first - 12, -1):
        if low <= (value := round(middle, -digits)) <= high:
            return value
    if abs(middle) < 1:
        return 1 / _roundest(1 / low, 1 / high)
    denominator = 1
    while not low <= middle.limit_denominator(denominator) <= high:
        denominator += 1 + denominator // 16
    return middle.limit_denominator(denominator)


def _within(value: Fraction, step: Fraction) -> Fraction:
    """A short decimal that is most of a step from the value."""
    unit = Fraction(10) ** (_magnitude(step) - 1)
    return (floor if step > 0 else ceil)((value + step) / unit) * unit


def _ladder(site: Site, direction: int) -> list[Fraction]:
    """Round values, ever farther from the one that failed."""
    start = site.start
    values = {Fraction(floor(start) + 1), Fraction(ceil(start) - 1)}
    scaled = (start * Fraction(k) ** power for k in (2, 5, 32) for power in (1, -1))
    values |= {_roundest(x * Fraction(4, 5), x * Fraction(6, 5)) for x in scaled}
    if site.is_bound:
        values |= {Fraction(k) for k in (-16, -1, 0, 1, 16)}
    allowed = (x for x in values if (x - start) * direction > 0 and (site.is_bound or x * start > 0))
    return sorted(allowed, key=lambda x: abs(x - start))


class Threshold:
    """The value nearest to a failing constant at which no failure is found."""

    def __init__(self, site: Site, trials: Trials) -> None:
        self.site, self.trials = site, trials
        self.failures: dict[Fraction, tuple[Claim, Point]] = {}

    def _survives(self, value: Fraction, work: int = GLANCE) -> bool:
        candidate = self.trials.parsed(self.site.at(value).table)
        if candidate and (point := self.trials.failure(candidate, work)):
            self.failures[value] = candidate, point
            return False
        return candidate is not None

    @property
    def grows(self) -> bool:
        """Whether it took a large size to refute some value, which suggests that the best one depends on the size."""
        moved = (point for value, (_, point) in self.failures.items() if value != self.site.start)
        return any(isinstance(point, LargePoint) for point in moved)

    def _bracket(self) -> tuple[Fraction, Fraction] | None:
        for direction in (1, -1):
            bad = self.site.start
            for value in _ladder(self.site, direction):
                # The long search goes to large sizes, where no constant can stand in for a size.
                if self._survives(value) and self._survives(value, SEARCH):
                    return bad, value
                bad = value
        return None

    def candidates(self) -> Iterator[tuple[Fraction, Edit]]:
        """The sharpest first. Just short of the threshold the search can miss, so rounder values follow."""
        if (bracket := self._bracket()) is None:
            return
        bad, good = bracket
        survivors = [good]
        for _ in range(BISECTIONS):
            if abs(good - bad) <= NEAR * abs(good):
                break
            middle = _roundest(bad + (good - bad) / 4, good - (good - bad) / 4)
            if self._survives(middle):
                survivors.append(good := middle)
            else:
                bad = middle
        away = (1 if good > bad else -1) * abs(good)
        snapped = [_roundest(bad, good + share * away) for share in (NEAR, 10 * NEAR)]
        # If the author's own constant is the threshold, the fault lies elsewhere.
        for value in dict.fromkeys([*snapped, survivors[0]]) if snapped[0] != self.site.start else ():
            if self._survives(value, SEARCH):
                yield value, replace(self.site.at(value), needs_proof=self.grows)
            elif value in self.failures:
                yield from ((value, edit) for edit in self._at_the_edge(value))

    def _at_the_edge(self, value: Fraction) -> Iterator[Edit]:
        """The threshold itself may fail only for want of a strict assumption, or of an equality in the statement."""
        edit, (claim, _) = self.site.at(value), self.failures[value]
        for further in (*statements.non_strict(claim), *hypotheses.stricter(claim)):
            is_elsewhere = further.change.startswith("make") != (self.site.formula.section == "assume")
            first = edit.change if is_elsewhere or self.site.formula.section == "define" else edit.change.split(":")[0]
            yield replace(further, change=f"{first}, and {further.change}")

    def sharpness(self, value: Fraction) -> tuple[str, Sharpness] | None:
        """What shows that a proved value cannot be moved back: the nearest value at which the claim fails."""
        self.trials.grant(3 * SEARCH)
        self._survives(self.site.start)
        back = (1 if self.site.start > value else -1) * (abs(value) or 1)
        if not self._survives(_within(value, NEAR * back), SEARCH):
            self._survives(_within(value, NEARER * back))
        beyond = [x for x in self.failures if (x - value) * back > 0]
        if not beyond:
            return None
        nearest = min(beyond, key=lambda x: abs(x - value))
        claim, point = self.failures[nearest]
        evidence = f"with {_written(nearest)} the claim fails at an exact point"
        if share := next((share for share in (NEARER, NEAR) if abs(nearest - value) <= share * abs(value)), None):
            evidence = f"{_written(value)} is the best constant to within {float(100 * share):g}%: {evidence}"
        return evidence, Sharpness(claim.table, point.as_json(claim))

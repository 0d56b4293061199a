"""The places in a claim where a constant is written, or could be."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Context
from fractions import Fraction

from matchproof.checking.advice import formulas
from matchproof.checking.advice.formulas import Edit, Formula
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.printer import POWER, PRODUCT, RELATION, SUM
from matchproof.theory.tree import mentions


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
        return self.literal == 0 or (self.literal in (1, -1) and self.is_bound and not self.is_side)

    @property
    def is_side(self) -> bool:
        """Whether it is a whole side of a comparison in the statement."""
        return self.formula.section == "show" and isinstance(self.formula.parents.get(self.node), ast.Compare)

    def _edit(self, change: str, text: str) -> Edit:
        return replace(self.formula.edit(change, text), may_equate=self.formula.section != "assume")

    def times(self, factor: str) -> Edit:
        term = self.formula.text(self.node, PRODUCT)
        scaled = term + factor[1:] if factor.startswith("1/") and not factor[2].isdigit() else f"{factor}*{term}"
        if term.startswith("-") and self.formula.function(self.formula.parents.get(self.node)) == "exp":
            scaled = term + factor[1:] if factor.startswith("1/") else f"-{factor}*{term[1:]}"
        return self._edit(f"add a factor {factor}", self.formula.replacing(self.node, scaled))

    def becoming(self, new: str) -> Edit:
        text = self.formula.replacing_all((node, new) for node in (self.node, *self.copies))
        return self._edit(f"replace {self.formula.text(self.node)} by {new}", text)

    def at(self, value: Fraction) -> Edit:
        if self.literal is None:
            return self.times(numeral(value))
        text = self.formula.replacing_all(self._rewritten(node, value) for node in (self.node, *self.copies))
        return self._edit(f"replace {self.formula.text(self.node)} by {numeral(value)}", text)

    def _rewritten(self, node: ast.expr, value: Fraction) -> tuple[ast.expr, str]:
        formula, parent = self.formula, self.formula.parents.get(node)
        if isinstance(parent, ast.BinOp) and value == _neutral(parent, node):
            return parent, formula.text(parent.right if parent.left is node else parent.left, formulas.binding(parent))
        is_numerator = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Div) and parent.left is node
        if isinstance(parent, ast.BinOp) and is_numerator and "/" in numeral(value):
            return parent, f"{value.numerator}/({value.denominator}*{formula.text(parent.right, POWER)})"
        return node, numeral(value)


def _neutral(parent: ast.BinOp, operand: ast.expr) -> int | None:
    """The value at which the operand need not be written."""
    on_the_right = {ast.Sub: 0, ast.Div: 1} if operand is parent.right else {}
    return {ast.Add: 0, ast.Mult: 1, ast.Mod: 1, **on_the_right}.get(type(parent.op))


def numeral(value: Fraction) -> str:
    decimal = f"{Context(prec=8).divide(value.numerator, value.denominator).normalize(Context()):g}".replace("+", "")
    is_long = value.denominator > 32 or abs(value) >= 10**6
    return decimal if is_long and Fraction(decimal) == value else str(value)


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


def of_steps(claim: Claim) -> list[Site]:
    """The numbers in the assumptions on sequences, such as a step size that is written out."""
    pairs = zip(formulas.assumptions(claim), claim.assumptions, strict=False)
    return [site for site in written([each for each, tree in pairs if mentions(tree, "sequence")]) if not site.is_plain]


def of_bound(claim: Claim) -> list[Site]:
    """The places for the constant of a rate or a tail bound: coefficients before terms, and the right side first."""
    places = formulas.statement(claim)
    left = {node for side, _ in formulas.comparisons(places[0]) for node in ast.walk(side)}
    # The exponent of a tail bound, and the constant of a condition on a function.
    calls = places[0].calls("exp", "smooth", "lipschitz", "strongly_convex")
    inner = (Site(places[0], call.args[-1], None) for call in calls if not _has_coefficient(places[0], call.args[-1]))
    found = [*(site for site in written(places) if not site.is_plain), *inner, *factors(claim)]
    return sorted(found, key=lambda site: (site.node in left, site.is_bound and not site.is_side))


def factors(claim: Claim) -> list[Site]:
    """The places where a number could go. Where a coefficient is written, that literal serves instead."""
    return [site for site in scalable(claim) if not _has_coefficient(site.formula, site.node)]

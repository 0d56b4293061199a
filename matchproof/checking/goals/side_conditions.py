"""What the kernel asks before it takes a tree to be defined, as trees that can be printed and evaluated.

This follows `Meaning.defined`, and nothing rests on it: a condition is shown only if it has the kernel's meaning.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cache

from matchproof.checking.forms import form
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.meaning import MAX_ROOT
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.language.printer import Unprintable
from matchproof.theory.language.shapes import make, written_as
from matchproof.theory.operators import OPERATORS
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import (
    LAWS,
    Expr,
    Function,
    as_size,
    conditions_of_law,
    even_power_of_norm,
    is_count,
    number,
    size_as_number,
)

_ZERO = number(0)


def distinct(conditions: list[Expr]) -> list[Expr]:
    found: dict[Hashable, Expr] = {}
    for condition in conditions:
        found.setdefault(form(condition), condition)
    return list(found.values())


def _joined(conditions: list[Expr]) -> Expr:
    first, *others = distinct(conditions)
    return Expr("and", (first, *others)) if others else first


def _at(node: Expr, name: str, point: Expr) -> Expr:
    """The tree with a variable replaced."""

    @cache
    def moved(part: Expr) -> Expr:
        if name not in part.free:
            return part
        if part.op == "var":
            return point
        return replace(part, args=tuple(map(moved, part.args)), label=None, sugar=part.sugar and moved(part.sugar))

    return moved(node)


def unbound(condition: Expr) -> Expr:
    """The condition, less each `forall` over a size whose variable it does not use."""
    if condition.op == "every" and condition.args[1:] and (condition.args[1].constant or as_size(condition.args[1])):
        inner = unbound(condition.args[0])
        return condition if condition.value.name in inner.free else inner
    return condition


def _surely(condition: Expr, laws: tuple[Expr, ...]) -> Expr:
    """That the condition has probability 1, if it is on one of these random variables."""
    if not (used := [law for law in laws if law.value.name in condition.free]):
        return condition
    mean = Expr("E", (Expr("indicator", (condition,), SCALAR), *used), SCALAR)
    return make("==", written_as(mean, "prob", (condition,)), number(1))


def _differentiable(gradient: Expr) -> Expr:
    """That the function of a gradient is differentiable. This can be printed only if the function has a name."""
    body, x = gradient.args[0], gradient.value
    node = Expr("differentiable", (body,), None, x)
    named = Function(body.args[0].value.name, (x,), body) if body.op == "apply" else None
    return written_as(node, "differentiable", (), named) if named else node


def _factors(node: Expr) -> list[Expr]:
    k = node.args[1].constant if node.op == "**" and not even_power_of_norm(node) else None
    if k is not None and k.denominator == 1 and k > 0:
        return _factors(node.args[0])
    return [*_factors(node.args[0]), *_factors(node.args[1])] if node.op == "*" else [node]


def _term(atom: Atom, arguments: dict[Atom, Expr]) -> Expr:
    if atom in arguments:
        return arguments[atom]
    if atom.op == "trace" and len(atom.args) == 2 and atom.args[0].T is atom.args[1]:
        return make("**", make("norm", arguments[min(atom.free)]), number(2))
    inside = atom.args[0].lone_atom if atom.op in ("det", "diag") else atom.args[0] if atom.op == "T" else None
    if inside is None:
        raise Unprintable
    return make(atom.op, _term(inside, arguments))


def _condition(p: Atom, arguments: dict[Atom, Expr]) -> Expr:
    """The tree of an operator's domain, which compares one term with another or with zero."""
    if p.op in ("and", "or"):
        return Expr(p.op, tuple(_condition(part, arguments) for part in p.args))
    relation = p.args[0] if p.op == "not" and p.args[0].op == "zero" else p
    poly: Poly = relation.args[0]
    if relation.op not in ("zero", "psd", "pd") or sorted(poly.terms.values()) not in ([1], [-1], [-1, 1]):
        raise Unprintable
    sides = {c: _term((scalars + word)[0], arguments) for (scalars, word), c in poly.terms.items()}
    left, right = (next((side for c, side in sides.items() if c == sign), _ZERO) for sign in (1, -1))
    if relation.op == "zero":
        return make("==" if p is relation else "!=", left, right)
    if poly.shape == SCALAR:
        return make(">=" if p.op == "psd" else ">", left, right)
    return make(f"is_{p.op}", left if right is _ZERO else make("neg", right))


def _of_operator(node: Expr, *, is_varying: bool) -> list[Expr]:
    operator = OPERATORS[node.op]
    if (domain := operator.smooth if is_varying else operator.domain) is None:
        return []
    # A sign stays outside, so that lambda_min(A) asks about A and not about -A.
    is_negated = [arg.written.op == "neg" and not arg.label for arg in node.args]
    arguments = {variable(f"x{k}", arg.dims): arg.args[0] if is_negated[k] else arg for k, arg in enumerate(node.args)}
    needed = domain(f, *(-x.poly if is_negated[k] else x.poly for k, x in enumerate(arguments)))
    return [_condition(part, arguments) for part in (needed.args if needed.op == "and" else [needed])]


@dataclass(frozen=True)
class Domain:
    """With `any_base`, a power to a size needs no positive base. `smooth` is as in `Meaning`."""

    any_base: bool = True
    smooth: frozenset[str] = frozenset()

    def conditions(self, node: Expr) -> list[Expr]:
        """The side conditions of a tree, inner ones first. That a limit or a mean exists is not among them."""
        match node.op:
            case "and" | "or" | "implies":
                needed: list[Expr] = []
                for arg in reversed(node.args):
                    reached = Expr("not", (arg,)) if node.op == "or" else arg
                    needed = self.conditions(arg) + ([Expr("implies", (reached, _joined(needed)))] if needed else [])
                return needed
            case "sum" | "forall" | "exists":
                needed = self.conditions(node.args[0])
                is_bound = node.value.kind != "index" or any(node.value.name in each.free for each in needed)
                return [Expr("forall", (_joined(needed),), None, node.value)] if needed and is_bound else needed
            case "series" | "product" | "every" | "some":
                needed = self.conditions(node.args[0])
                return [Expr("every", (_joined(needed), *node.args[1:]), None, node.value)] if needed else []
            case "E":
                needed = [each for arg in (*node.args[1:], node.args[0]) for each in self.conditions(arg)]
                return [_surely(each, node.args[1:]) for each in needed]
            case "gradient" | "convex" | "smooth" | "lipschitz" | "differentiable" | "subgradient":
                inside = self.conditions(node.args[0])
                needed = [each for arg in node.args[1:] for each in self.conditions(arg)]
                needed += [Expr("forall", (_joined(inside),), None, node.value)] if inside else []
                if node.op in ("convex", "smooth", "lipschitz"):
                    return [*needed, make(">=", node.args[1], _ZERO)]
                return needed + [_differentiable(node)] * (node.op == "gradient")
            case "limit":
                return []
            case "diff":
                return self._varying(node).conditions(node.args[0])
            case "derivative":
                body, point, _ = node.args
                inside = [_at(each, node.value.name, point) for each in self._varying(node).conditions(body)]
                return [*self.conditions(point), *inside]
            case "provided":
                value, asked = node.args
                return [
                    *self.conditions(asked),
                    *(asked.args if asked.op == "and" else [asked]),
                    *self.conditions(value),
                ]
        if squared := even_power_of_norm(node):
            return self.conditions(squared[0])
        return [*(each for arg in node.args for each in self.conditions(arg)), *self._own(node)]

    def _varying(self, node: Expr) -> "Domain":
        return replace(self, smooth=self.smooth | {node.value.name})

    def _own(self, node: Expr) -> list[Expr]:
        is_varying = not self.smooth.isdisjoint(node.free)
        if node.op == "/":
            return [make("!=", factor, _ZERO) for factor in _factors(node.args[1]) if not factor.constant]
        if node.op == "**":
            base, k = node.args[0], node.args[1].constant
            if self.any_base and k is None and is_count(node.args[1]):
                return [make("!=", base, _ZERO)] * is_varying
            if k is not None and k.denominator == 1:
                return [make("!=", base if base.shape == SCALAR else make("det", base), _ZERO)] * (k < 0)
            is_root = k is not None and k > 0 and k.denominator <= MAX_ROOT
            return [make(">=" if is_root and not is_varying else ">", base, _ZERO)]
        if node.op == "normal":
            covariance = node.args[1]
            return [make(">=", covariance, _ZERO) if covariance.shape == SCALAR else make("is_psd", covariance)]
        if node.op in LAWS:
            return conditions_of_law(node)
        if node.op == "unit_at":
            place, end = node.args[0], size_as_number(node.dims[0])
            return [written_as(make("<=", make("+", place, number(1)), end), "<", (place, end))]
        if node.op not in OPERATORS or (node.op == "det" and node.args[0].shape == SCALAR):
            return []
        return _of_operator(node, is_varying=is_varying)

"""Translates trees into terms, and says what must hold for a tree to be defined."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.functions import TRUE, both, either, implication, negation, pd, psd, zero
from matchproof.theory.kernel.means import UNKNOWN, frame_mean, gaussian_mean, has_every_moment
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, eye, require, scalar, size, variable
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.record import everywhere
from matchproof.theory.sizes import SCALAR, Shape, Size, substituted
from matchproof.theory.tree import (
    COMPARISONS,
    SYMMETRIC_TYPES,
    Expr,
    Variable,
    as_size,
    even_power_of_norm,
    type_conditions,
)

MAX_ROOT = 12
_ROUGH = "the kernel does not differentiate through {}"
# What is no operator, and is defined wherever its arguments are.
_TOTAL = ("number", "size", "var", "eye", "zeros", "basis", "haar", "is_psd", "is_pd", "not", "iff", *COMPARISONS)


def _sort(declared: Variable) -> str:
    return "symmetric" if declared.kind in SYMMETRIC_TYPES else "index" if declared.kind == "index" else "any"


def _unknown(node: Expr) -> Refusal:
    return Refusal(f"the kernel does not know {node.op}")


@dataclass(frozen=True)
class Meaning:
    """`values` gives each free name its term; `sizes` renames sizes; `smooth` names what is being differentiated."""

    values: Mapping[str, Poly]
    sizes: Mapping[Size, Size] = field(default_factory=dict)
    smooth: frozenset[str] = frozenset()
    memo: dict[Expr, Any] = field(default_factory=dict)
    # Whether c**n, with n a size, is read as det(c·Iₙ), which allows any c. Otherwise it is exp(n·log c), for c > 0.
    any_base: bool = False

    @staticmethod
    def of(
        variables: Sequence[Variable], sizes: Mapping[Size, Size] | None = None, *, any_base: bool = False
    ) -> Meaning:
        """The meaning in which each name is a variable."""
        bare = Meaning({}, sizes or {}, any_base=any_base)
        return replace(bare, values={v.name: variable(v.name, bare.shape(v.shape), _sort(v)).poly for v in variables})

    def shape(self, shape: Shape) -> Shape:
        return substituted(shape[0], self.sizes), substituted(shape[1], self.sizes)

    def under(self, declared: Variable) -> tuple[Atom, Meaning]:
        """A new variable for a binder, and the meaning of its body."""
        avoid = frozenset[Atom]().union(*(value.free for value in self.values.values()))
        x = f.fresh(variable("", self.shape(declared.shape), _sort(declared)), avoid, f"{declared.name}'")
        return x, replace(self, values={**self.values, declared.name: x.poly}, memo={})

    def __call__(self, node: Expr) -> Any:
        """The term or proposition. It agrees with the tree wherever `defined` holds."""
        if node not in self.memo:
            self.memo[node] = self._proposition(node) if node.shape is None else self._term(node)
        return self.memo[node]

    def _proposition(self, node: Expr) -> Atom:
        if node.op in ("forall", "exists"):
            x, inner = self.under(node.value)
            typed, body = both(*map(inner, type_conditions(node.value))), inner(node.args[0])
            if node.op == "forall":
                return f.forall(x, implication(typed, body))
            return negation(f.forall(x, implication(typed, negation(body))))
        args = [self(arg) for arg in node.args]
        a, b = args[0], args[-1]
        match node.op:
            case "and" | "or" | "not":
                return f.build(node.op, args)
            case "==" | "!=":
                return zero(a - b) if node.op == "==" else negation(zero(a - b))
            case ">=" | "<=" | ">" | "<":
                return (psd if "=" in node.op else pd)(a - b if ">" in node.op else b - a)
            case "is_psd" | "is_pd":
                return psd(a) if node.op == "is_psd" else pd(a)
            case "implies":
                return implication(a, b)
            case "iff":
                return both(implication(a, b), implication(b, a))
        raise _unknown(node)

    def _term(self, node: Expr) -> Poly:
        shape = self.shape(node.dims)
        match node.op:
            case "number":
                return scalar(node.value)
            case "size":
                return size(self.sizes.get(node.value, node.value))
            case "var":
                return self.values[node.value.name]
            case "eye" | "zeros":
                return eye(shape[0]) if node.op == "eye" else Poly(shape, {})
            case "basis":
                return f.basis(node.value, shape[0])
            case "sum" | "limit" | "diff":
                x, inner = self.under(node.value)
                if node.op == "diff":
                    return f.substitute(derivative(inner(node.args[0]), x), {x: self.values[node.value.name]})
                return f.build(node.op, [inner(node.args[0])], x)
            case "derivative":
                return self._derivative(node)
            case "provided":
                return self(node.args[0])
            case "E":
                return self._mean(node)
            case "**":
                return self._power(node)
            case "/":
                return self(node.args[0]) * self._reciprocal(node.args[1])
        if (operator := OPERATORS.get(node.op)) is None:
            raise _unknown(node)
        args = [self(arg) for arg in node.args]
        return operator.term(f, *args) if operator.term else f.opaque(node.op, *args)

    def _derivative(self, node: Expr) -> Poly:
        """The slope of t ↦ body(x + t·direction) at t = 0, taken at the point. `defined` has the body smooth there."""
        (x, inner), (point, direction) = self.under(node.value), map(self, node.args[1:])
        body = inner(node.args[0])
        t = f.fresh(variable("", SCALAR), body.free | direction.free)
        slope = derivative(f.substitute(body, {x: x.poly + t.poly * direction}), t)
        return f.substitute(slope, {x: point, t: scalar(0)})

    def _factors(self, node: Expr) -> list[Poly]:
        """Scalars whose product is the node. Inverting them one by one keeps denominators small."""
        k = node.args[1].constant if node.op == "**" and not even_power_of_norm(node) else None
        if k is not None and k.denominator == 1 and k > 0:
            return self._factors(node.args[0]) * int(k)
        return self._factors(node.args[0]) + self._factors(node.args[1]) if node.op == "*" else [self(node)]

    def _reciprocal(self, node: Expr) -> Poly:
        return reduce(Poly.__mul__, map(f.inverse, self._factors(node)))

    def _power(self, node: Expr) -> Poly:
        if squared := even_power_of_norm(node):
            return (self(squared[0]).T @ self(squared[0])).trace() ** squared[1]
        base, k = self(node.args[0]), node.args[1].constant
        if self.any_base and (n := as_size(node.args[1])):
            return f.det(base * eye(substituted(n, self.sizes)))
        if k is None or k.denominator > MAX_ROOT:
            return f.opaque("exp", self(node.args[1]) * f.opaque("log", base))
        base = base if k.denominator == 1 else f.root(base, k.denominator)
        return (base if k >= 0 else f.inverse(base)) ** abs(k.numerator)

    def _random(self, node: Expr) -> tuple[list[Atom], Meaning]:
        variables, inner = [], self
        for law in node.args[1:]:
            x, inner = inner.under(law.value)
            variables.append(x)
        return variables, inner

    def _mean(self, node: Expr) -> Poly:
        variables, inner = self._random(node)
        body = inner(node.args[0])
        require(has_every_moment(body, frozenset(variables)), UNKNOWN)
        for x, law in sorted(zip(variables, node.args[1:], strict=True), key=lambda pair: pair[1].op == "haar"):
            require(law.op in ("normal", "haar"), f"the kernel does not know the law {law.op}")
            body = frame_mean(x, body) if law.op == "haar" else gaussian_mean(x, body, *map(self, law.args))
        return body

    def defined(self, node: Expr) -> Atom:
        """A condition that is enough for the tree to be defined. `0*inv(A)` still asks for an inverse."""
        varying = not self.smooth.isdisjoint(node.free)
        require(not (varying and node.op == "limit"), _ROUGH.format(node.op))
        match node.op:
            case "and" | "or" | "implies":
                needed = TRUE
                for arg in reversed(node.args):
                    reached = negation(self(arg)) if node.op == "or" else self(arg)
                    needed = both(self.defined(arg), implication(reached, needed))
                return needed
            case "sum" | "forall" | "exists":
                x, inner = self.under(node.value)
                typed = both(*map(inner, type_conditions(node.value)))
                return f.forall(x, implication(typed, inner.defined(node.args[0])))
            case "limit":
                x, inner = self.under(node.value)
                return both(f.eventually(x, inner.defined(node.args[0])), f.converges(x, inner(node.args[0])))
            case "diff":
                return replace(self, smooth=self.smooth | {node.value.name}).defined(node.args[0])
            case "derivative":
                x, inner = self.under(node.value)
                smooth = replace(inner, smooth=self.smooth | {node.value.name}).defined(node.args[0])
                return both(*map(self.defined, node.args[1:]), f.substitute(smooth, {x: self(node.args[1])}))
            case "provided":
                return both(self.defined(node.args[1]), self._nearby(self(node.args[1])), self.defined(node.args[0]))
            case "E":
                variables, inner = self._random(node)
                needed = inner.defined(node.args[0])
                require(needed.free.isdisjoint(variables), UNKNOWN)
                return both(*map(self.defined, node.args[1:]), needed)
        if squared := even_power_of_norm(node):
            return self.defined(squared[0])
        return both(*map(self.defined, node.args), self._domain(node, varying))

    def _nearby(self, condition: Atom) -> Atom:
        """A condition that is enough for this one to hold near the values of what is being differentiated."""
        moving = sorted(frozenset[Atom]().union(*(self.values[name].free for name in self.smooth)))
        always = reduce(lambda body, x: f.forall(x, body), moving, condition)
        is_sign = condition.op in ("psd", "pd") and condition.args[0].shape == SCALAR
        return either(pd(condition.args[0]), always) if is_sign and always is not condition else always

    def _moves(self, term: Poly) -> bool:
        return any(term.free & self.values[name].free for name in self.smooth)

    def _domain(self, node: Expr, varying: bool) -> Atom:
        """What the operation itself needs. Under `diff` the condition is open, so it also holds nearby."""
        if node.op == "/":
            factors = self._factors(node.args[1])
            return both(*(negation(zero(factor)) for factor in factors if not factor.constant))
        if node.op == "**":
            base, k = node.args[0], node.args[1].constant
            if self.any_base and as_size(node.args[1]):
                return negation(zero(self(base))) if varying else TRUE
            if k is not None and k.denominator == 1:
                return TRUE if k >= 0 else negation(zero(f.det(self(base))))
            is_root = k is not None and k > 0 and k.denominator <= MAX_ROOT
            return (psd if is_root and not varying else pd)(self(base))
        if node.op == "normal":
            return self._nearby(psd(self(node.args[1])))
        if node.op in _TOTAL:
            return TRUE
        if (operator := OPERATORS.get(node.op)) is None:
            raise _unknown(node)
        # A determinant needs an inverse only where Jacobi's formula is used.
        if node.op == "det":
            varying = varying and node.args[0].shape != SCALAR and self._moves(self(node))
        if (condition := operator.smooth if varying else operator.domain) is None:
            raise Refusal(_ROUGH.format(node.op))
        return TRUE if condition is everywhere else condition(f, *map(self, node.args))


def goal(
    claim: Claim,
    *,
    steps: Sequence[int] = (),
    given: Sequence[int] = (),
    absurd: bool = False,
    any_base: bool = False,
    sizes: Mapping[Size, Size] | None = None,
) -> Atom:
    """What a certificate must prove: each condition is defined where it is reached, and then the chosen steps
    and the statement are defined and true. If `absurd`, that the conditions never hold together."""
    meaning = Meaning.of(claim.variables, sizes, any_base=any_base)
    conclusion = either()
    if not absurd:
        parts = [*(claim.steps[k] for k in steps), claim.show]
        conclusion = both(*(p for part in parts for p in (meaning.defined(part), meaning(part))))
    for k in given:
        cited = claim.given[k].statement
        require(cited is not None and not absurd, "this citation states nothing that may be assumed")
        assert cited is not None
        require(not restates(meaning(cited), meaning(claim.show)), "the statement itself is never assumed")
        conclusion = implication(implication(meaning.defined(cited), meaning(cited)), conclusion)
    for condition in reversed(claim.conditions):
        conclusion = both(meaning.defined(condition), implication(meaning(condition), conclusion))
    return conclusion


def restates(cited: Atom, statement: Atom) -> bool:
    """Whether every clause of the statement is one of the citation, up to sides, positive factors and negations."""
    offered, wanted = (_canonical(p, True) for p in (cited, statement))
    return _clauses(wanted, "and") <= _clauses(offered, "and")


def _clauses(form: tuple[str, Any], op: str) -> frozenset[Any]:
    return form[1] if form[0] == op else frozenset([form])


def _canonical(p: Atom, truth: bool) -> tuple[str, Any]:
    """That p has this truth value, as a key that rearranging it does not change."""
    if p.op == "not":
        return _canonical(p.args[0], not truth)
    if p.op in ("and", "or"):
        op = "and" if (p.op == "and") == truth else "or"
        parts = frozenset[Any]().union(*(_clauses(_canonical(q, truth), op) for q in p.args))
        return next(iter(parts)) if len(parts) == 1 else (op, parts)
    if p.op == "forall":
        return p.op, (truth, p.detail, _canonical(p.args[0], True))
    a = p.args[0] * (1 / p.args[0].content)
    if p.op == "zero":
        return p.op, (truth, frozenset([a, -a]))
    if a.shape == SCALAR and not truth:
        return "pd" if p.op == "psd" else "psd", (True, -a)
    return p.op, (truth, a)

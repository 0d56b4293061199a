"""Translates trees into terms, and says what must hold for a tree to be defined."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from matchproof.theory import tree
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, laws
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.functions import TRUE, both, either, implication, negation, pd, psd, zero
from matchproof.theory.kernel.means import UNKNOWN, frame_mean, gaussian_mean, has_every_moment
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, eye, require, scalar, size, variable
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.record import everywhere
from matchproof.theory.sizes import SCALAR, Shape, Size, substituted
from matchproof.theory.tree import COUNTED, LAWS, PROPERTIES, Expr, Variable, as_size, even_power_of_norm, is_count

MAX_ROOT = 12
# How c**n may be read, for a whole number n: as exp(n·log c) for c > 0, as det(c·Iₙ), or as a product of n factors.
POWERS = ("exp", "det", "product")
_ROUGH = "the kernel does not differentiate through {}"
_SLOPES = ("diff", "derivative")
_ROUGH_NODES = ("limit", "indicator", "bernoulli", "uniform", "categorical")
# What is no operator, and is defined wherever its arguments are.
_TOTAL = {"number", "size", "var", "eye", "zeros", "basis", "is_psd", "is_pd", "not", "iff", *tree.COMPARISONS}
_TOTAL |= {"apply", "term", "position", "indicator"}
# The binders whose body is read at every value of the variable.
_OVER_ALL = ("sum", "forall", "exists", "gradient", *COUNTED, *PROPERTIES)


def _sort(declared: Variable) -> str:
    if declared.of:
        return f"{'law' if declared.kind == 'law' else 'function'} {_sort(declared.element)}"
    if declared.kind in tree.SYMMETRIC_TYPES:
        return "symmetric"
    return declared.kind if declared.kind in ("index", "natural") else "any"


def _unknown(node: Expr) -> Refusal:
    return Refusal(f"the kernel does not know {node.op}")


@dataclass(frozen=True)
class Meaning:
    """`values` gives each free name its term; `sizes` renames sizes; `smooth` names what is being differentiated."""

    values: Mapping[str, Poly]
    sizes: Mapping[Size, Size] = field(default_factory=dict)
    smooth: frozenset[str] = frozenset()
    memo: dict[Any, Any] = field(default_factory=dict)
    powers: str = "exp"
    # Whether a mean that may not exist is taken to, as in `assume` and `show`. Otherwise `defined` asks for it.
    grants_means: bool = False

    @staticmethod
    def of(variables: Sequence[Variable], sizes: Mapping[Size, Size] | None = None, *, powers: str = "exp") -> Meaning:
        """The meaning in which each name is a variable."""
        require(powers in POWERS, "no power is read in this way")
        bare = Meaning({}, sizes or {}, powers=powers)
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

    def _opened(self, binder: Expr) -> tuple[Atom, Meaning, Atom]:
        """As `under`, and the condition that the variable is one of those that the binder runs over."""
        x, inner = self.under(binder.value)
        counts = [lambdas.below(x.poly, self(count)) for count in binder.args[1:]] if binder.op in COUNTED else []
        return x, inner, both(*map(inner, tree.type_conditions(binder.value)), *counts)

    def _function(self, binder: Expr) -> Poly:
        x, inner = self.under(binder.value)
        return lambdas.function(x, inner(binder.args[0]))

    def _proposition(self, node: Expr) -> Atom:
        if node.op in ("forall", "exists", "every", "some"):
            x, inner, typed = self._opened(node)
            if node.op in ("forall", "every"):
                return f.forall(x, implication(typed, inner(node.args[0])))
            return negation(f.forall(x, implication(typed, negation(inner(node.args[0])))))
        if node.op == "subgradient":
            return lambdas.subgradient(self(node.args[1]), self._function(node), self(node.args[2]))
        if node.op in PROPERTIES:
            return f.build(node.op, [self._function(node), *map(self, node.args[1:])])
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
                return f.iff(a, b)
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
            case "series" | "product" | "gradient":
                return f.build(node.op, [self._function(node), self(node.args[1])])
            case "apply" | "term":
                return lambdas.applied(*map(self, node.args))
            case "position" | "indicator" | "normal" | "bernoulli" | "uniform" | "categorical":
                return f.build(node.op, [*map(self, node.args)])
            case "unit_at":
                return lambdas.unit(self(node.args[0]), shape[0])
            case "haar" | "rademacher":
                return f.build("haar", [Poly(shape, {})]) if node.op == "haar" else laws.rademacher(shape[0])
            case "iid":
                return laws.iid(self(node.args[0]), substituted(tree.count_of_copies(node), self.sizes))
            case "provided" | "law":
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
            return f.squared_norm(self(squared[0])) ** squared[1]
        base, k = self(node.args[0]), node.args[1].constant
        if self.powers == "product" and k is None and is_count(node.args[1]):
            return lambdas.power(base, self(node.args[1]))
        if self.powers == "det" and (n := as_size(node.args[1])):
            return f.det(base * eye(substituted(n, self.sizes)))
        if k is None or k.denominator > MAX_ROOT:
            return f.opaque("exp", self(node.args[1]) * f.opaque("log", base))
        base = base if k.denominator == 1 else f.root(base, k.denominator)
        return (base if k >= 0 else f.inverse(base)) ** abs(k.numerator)

    def random(self, node: Expr) -> tuple[list[tuple[Atom, Poly]], Meaning]:
        """The random variables of a mean with their laws, and the meaning of its body."""
        space, inner = [], self
        for law in node.args[1:]:
            x, inner = inner.under(law.value)
            space.append((x, self(law)))
        return space, inner

    def _mean(self, node: Expr) -> Poly:
        """From the moments of normal and Haar laws where they give it, and then it exists. Otherwise as an atom."""
        space, inner = self.random(node)
        with suppress(Refusal):
            require(all(law.op in ("normal", "haar") for law in node.args[1:]), UNKNOWN)
            require(has_every_moment(body := inner(node.args[0]), laws.variables(space)), UNKNOWN)
            for x, law in sorted(((x, law.atoms[0]) for x, law in space), key=lambda pair: pair[1].op == "haar"):
                body = frame_mean(x, body) if law.op == "haar" else gaussian_mean(x, body, *law.args)
            return body
        self.memo["exists", node] = laws.integrable(space, inner(node.args[0]))
        return laws.mean(space, inner(node.args[0]))

    def _exists(self, mean: Expr) -> Atom:
        """That a mean exists, which is noted when its term is made."""
        self(mean)
        return self.memo.get(("exists", mean), TRUE)

    def finite(self, node: Expr) -> Atom:
        """That each mean which may not exist does so wherever it is reached, but for those under a limit or slope."""
        if node.op in ("limit", *_SLOPES) or not tree.may_lack_means(node):
            return TRUE
        if node.op in ("and", "or", "implies"):
            return self._in_turn(node, self.finite, self.defined)
        if node.op == "provided":
            return both(self.finite(node.args[1]), implication(self(node.args[1]), self.finite(node.args[0])))
        if node.op in _OVER_ALL:
            x, inner, typed = self._opened(node)
            return both(*map(self.finite, node.args[1:]), f.forall(x, implication(typed, inner.finite(node.args[0]))))
        if node.op != "E":
            return both(*map(self.finite, node.args))
        space, inner = self.random(node)
        within = laws.surely(space, inner.finite(node.args[0]))
        return both(*map(self.finite, node.args[1:]), within, implication(self.defined(node), self._exists(node)))

    def _in_turn(self, node: Expr, need: Callable[[Expr], Atom], *passed: Callable[[Expr], Atom]) -> Atom:
        """What each part of an `and`, `or` or `implies` needs, where those before it let it be reached."""
        needed = TRUE
        for arg in reversed(node.args):
            reached = both(*(each(arg) for each in passed), negation(self(arg)) if node.op == "or" else self(arg))
            needed = both(need(arg), implication(reached, needed))
        return needed

    def defined(self, node: Expr) -> Atom:
        """A condition that is enough for the tree to be defined. `0*inv(A)` still asks for an inverse."""
        varying = not self.smooth.isdisjoint(node.free)
        require(not (varying and node.op in _ROUGH_NODES), _ROUGH.format(node.op))
        # A function with no formula may jump, and so may its slope. That counts even where its value cancels.
        may_jump = varying and node.op in ("apply", "gradient", *_SLOPES) and tree.mentions(node, "function")
        return both(self._needs(node, varying), regular(self(node), self._moving, smooth=True) if may_jump else TRUE)

    def _needs(self, node: Expr, varying: bool) -> Atom:
        if node.op in _OVER_ALL:
            x, inner, typed = self._opened(node)
            needs = [*map(self.defined, node.args[1:]), f.forall(x, implication(typed, inner.defined(node.args[0])))]
            needs += [psd(self(node.args[1]))] if node.op in ("convex", "smooth", "lipschitz") else []
            return both(*needs, lambdas.differentiable(self._function(node)) if node.op == "gradient" else TRUE)
        match node.op:
            case "and" | "or" | "implies":
                return self._in_turn(node, self.defined)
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
                space, inner = self.random(node)
                needed, exists = inner.defined(node.args[0]), self._exists(node)
                parts = [laws.surely(space, p) for p in (needed.args if needed.op == "and" else [needed])]
                require(not varying or (exists is TRUE and both(*parts) is needed), _ROUGH.format("mean"))
                is_granted = self.grants_means and tree.may_lack_means(node)
                return both(*map(self.defined, node.args[1:]), *parts, TRUE if is_granted else exists)
        if squared := even_power_of_norm(node):
            return self.defined(squared[0])
        return both(*map(self.defined, node.args), self._domain(node, varying))

    @property
    def _moving(self) -> frozenset[Atom]:
        """The variables that are being differentiated."""
        return frozenset[Atom]().union(*(self.values[name].free for name in self.smooth))

    def _nearby(self, condition: Atom) -> Atom:
        """A condition that is enough for this one to hold near the values of what is being differentiated."""
        always = reduce(lambda body, x: f.forall(x, body), sorted(self._moving), condition)
        is_sign = condition.op in ("psd", "pd") and condition.args[0].shape == SCALAR
        return either(pd(condition.args[0]), always) if is_sign and always is not condition else always

    def _domain(self, node: Expr, varying: bool) -> Atom:
        """What the operation itself needs. Under `diff` the condition is open, so it also holds nearby."""
        if node.op == "/":
            factors = self._factors(node.args[1])
            return both(*(negation(zero(factor)) for factor in factors if not factor.constant))
        if node.op == "**":
            base, k = node.args[0], node.args[1].constant
            if self.powers == "product" and k is None and is_count(node.args[1]):
                return TRUE
            if self.powers == "det" and as_size(node.args[1]):
                return negation(zero(self(base))) if varying else TRUE
            if k is not None and k.denominator == 1:
                return TRUE if k >= 0 else negation(zero(f.det(self(base))))
            is_root = k is not None and k > 0 and k.denominator <= MAX_ROOT
            return (psd if is_root and not varying else pd)(self(base))
        if node.op in LAWS:
            return self._nearby(both(*map(self, tree.conditions_of_law(node))))
        if node.op == "unit_at":
            return lambdas.below(self(node.args[0]), size(self.shape(node.dims)[0]))
        if node.op in _TOTAL:
            return TRUE
        if (operator := OPERATORS.get(node.op)) is None:
            raise _unknown(node)
        # A determinant needs an inverse only where Jacobi's formula is used.
        if node.op == "det":
            varying = node.args[0].shape != SCALAR and not self._moving.isdisjoint(self(node).free)
        if (condition := operator.smooth if varying else operator.domain) is None:
            raise Refusal(_ROUGH.format(node.op))
        return TRUE if condition is everywhere else condition(f, *map(self, node.args))

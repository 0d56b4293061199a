"""Bounds on a function from its tree: exact for quadratics and for pieces along one linear form, and then by rules."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import add

import numpy as np
from flint import fmpq

from matchproof.numerics.exact import bounds, elimination, finite, naturals, profiles
from matchproof.numerics.exact.bounds import Bounds
from matchproof.numerics.exact.field import Matrix, NeedsSymbols, Number, Undecided, filled, is_plain_zero, multiplied
from matchproof.numerics.exact.polynomial import NoPolynomial, terms_of
from matchproof.numerics.exact.rational import Germ
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.record import everywhere
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, Variable

# Rising smooth functions: bounds on the slope, on the curvature from below and above, and the least sign.
_ATOMS: dict[str, tuple[Fraction | None, Fraction, Fraction | None, int]] = {
    "exp": (None, Fraction(0), None, 1),
    "sigmoid": (Fraction(1, 4), Fraction(-963, 10_000), Fraction(963, 10_000), 1),
    "tanh": (Fraction(1), Fraction(-77, 100), Fraction(77, 100), -1),
}
_ENTRYWISE = {"relu": 1, "abs": 1, "tanh": 1, "softplus": 1, "sigmoid": Fraction(1, 4)}
MAX_EXPONENTIALS = 64


class Composition:
    """Reads trees as functions of x. Its methods take `scope`, or one inside it. Undecided means maybe not total."""

    def __init__(self, at: Scope, x: Variable) -> None:
        self.at, self.x, self.scope = at, x, at.generic(x)
        self._places = {next(iter(entry.terms))[0]: k for k, entry in enumerate(self.scope.values[x.name].flat, 1)}
        self._zero = filled(len(self._places), len(self._places), at.number(0))

    def _form(self, value: Number) -> Matrix | None:
        """The symmetric M with value = (1, x)ᵀM(1, x)/2, if it is a quadratic in x alone."""
        form = filled(len(self._places) + 1, len(self._places) + 1, self.at.number(0))
        for monomial, c in terms_of(value).items():
            if not is_plain_zero(c):
                if len(monomial) > 2 or not self._places.keys() >= set(monomial):
                    return None
                place = (*map(self._places.get, monomial), 0, 0)[:2]
                form[place] = form[place] + c
        return form + form.T

    def _jacobian(self, values: Iterable[Number]) -> Matrix | None:
        """That of affine entries. None for any others."""
        rows = []
        for form in map(self._form, values):
            if form is None or not self.at.is_zero(form[1:, 1:]):
                return None
            rows.append(form[[0], 1:])
        return np.vstack(rows)

    def _polynomial(self, scope: Scope, node: Expr) -> Matrix | None:
        try:
            return scope.value(node)
        except NeedsSymbols:
            raise
        except Undecided:
            return None

    def affine(self, scope: Scope, node: Expr) -> Matrix | None:
        value = self._polynomial(scope, node)
        return None if value is None else self._jacobian(value.flat)

    def _of_quadratic(self, value: Matrix) -> Bounds | None:
        at, form = self.at, self._form(value[0, 0]) if value.size == 1 else None
        sign = -1 if form is None or not at.is_positive(form) else int(at.sign(self._least(form)) > 0)
        if (jacobian := self._jacobian(value.flat)) is not None:
            return Bounds(self._zero, self._zero, bounds.gain(at, jacobian), True, sign)
        return None if form is None else Bounds(form[1:, 1:], form[1:, 1:], None, True, sign)

    def _least(self, form: Matrix) -> Number:
        """The least value of a quadratic that is never negative."""
        inverse = elimination.pinv(self.at.field, form[1:, 1:])
        return (form[0, 0] - multiplied(form[:1, 1:], inverse, form[1:, :1])[0, 0]) * fmpq(1, 2)

    def of(self, scope: Scope, node: Expr) -> Bounds:
        self.at.meter.spent += 4 + self._zero.size // 2
        try:
            value = scope.value(node)
        except NeedsSymbols:
            raise
        except Undecided as error:
            is_cut = isinstance(error, NoPolynomial) and node.shape == SCALAR and node.op != "apply"
            with suppress(Undecided):
                if is_cut and (found := self._of_ridge(scope, node, error.argument)):  # type: ignore[attr-defined]
                    return found
            return self._by_rule(scope, node)
        if found := self._of_quadratic(value):
            return found
        with suppress(Undecided):
            return replace(self._by_rule(scope, node), is_differentiable=True)
        return Bounds(is_differentiable=True)

    def _of_ridge(self, scope: Scope, node: Expr, argument: Number) -> Bounds | None:
        """The bounds of a continuous function of one linear form, with quadratic pieces. `argument` suggests it."""
        at, x, row = self.at, scope.values[self.x.name], self._jacobian([argument])
        if row is None or not all(isinstance(c, fmpq) for c in row.flat) or not any(c != 0 for c in row.flat):
            return None
        form = row.reshape(x.shape)
        across, along = form / (form * form).sum(), (form * x).sum()
        found = profiles.profile(scope, node, self.x.name, lambda s: x + at.scaled(across, s - along))
        slopes = [profiles.slope(value) for _, value in found.pieces]
        bends = [profiles.slope(slope)[0, 0] for slope in slopes]
        if not all(isinstance(c, fmpq) for c in bends) or not all(joint.is_continuous for joint in found.joints):
            return None
        kinks, square, lipschitz = [joint.kinks[0] for joint in found.joints], row.T * row, None
        if bends[0] == 0 == bends[-1]:
            # An affine slope is steepest at an end of its piece.
            ends = [slopes[0][0, 0], slopes[-1][0, 0]]
            for k, joint in enumerate(found.joints):
                near = (s[0, 0] for s in slopes[k : k + 2])
                ends += [s.top(t) / s.bottom(t) if isinstance(s, Germ) else s for s in near for t in joint.place.ends]
            lipschitz = bounds.gain(at, row) * max(map(abs, ends))
        lower, upper = (square * min(bends), square * max(bends))
        exact = Bounds(None if -1 in kinks else lower, None if 1 in kinks else upper, lipschitz, not any(kinks))
        with suppress(Undecided):
            exact = replace(exact, least_sign=self._by_rule(scope, node).least_sign)
        return exact

    def _entries(self, scope: Scope, node: Expr) -> list[Bounds]:
        """The bounds of each entry of a vector of quadratics, or of one that is built entry by entry."""
        if (value := self._polynomial(scope, node)) is not None:
            return [self._of_quadratic(filled(1, 1, x)) or Bounds(is_differentiable=True) for x in value.flat]
        body = node.args[0] if node.op == "sum" else node
        if node.op == "sum" and body.op == "*" and body.args[1].op == "var" and body.args[1].value == node.value:
            return [self.of(case, body.args[0]) for case in scope.cases(node.value)]
        return [self.of(scope, node).through(self.at.number(1))] * scope.dims(node.dims)[0]

    def _by_rule(self, scope: Scope, node: Expr) -> Bounds:
        at, op, args, minus = self.at, node.op, node.args, self.at.number(-1)
        fixed = [self.x.name not in arg.free for arg in args]
        if node.sugar and node.sugar.op in _ENTRYWISE and node.shape != SCALAR:
            is_smooth = node.sugar.op not in ("relu", "abs")
            factor = at.number(_ENTRYWISE[node.sugar.op])
            return self.of(scope, node.sugar.args[0]).through(factor, is_differentiable=is_smooth)
        if (weighted := self._weighted(scope, node)) is not None:
            parts = (self.of(case, term).times(at, weight) for weight, case, term in weighted)
            return reduce(add, parts, Bounds(self._zero, self._zero, at.number(0), True, 0))
        match op:
            case "*" | "@" if any(fixed):
                factor = scope.value(args[not fixed[0]])
                # A varying multiple of a matrix moves by its Frobenius norm.
                gain = bounds.gain(at, factor if op == "@" else factor.reshape(-1, 1))
                return self.of(scope, args[fixed[0]]).through(gain)
            case "max" | "max_entry":
                each = [self.of(scope, arg) for arg in args] if op == "max" else self._entries(scope, args[0])
                return bounds.maximum(at, each)
            case "min":
                return bounds.maximum(at, [self.of(scope, arg).times(at, minus) for arg in args]).times(at, minus)
            case "entry" if len(args) == 2:
                return self._entries(scope, args[0])[at.position(scope.value(args[1]))]
            case "abs" | "norm" if args[0].shape == SCALAR:
                return bounds.absolute(at, self.of(scope, args[0]))
            case "norm" | "sqrt":
                return self._of_root(scope, node)
            case "apply":
                f, inner = at.values[args[0].value.name], self.affine(scope, args[1])
                outer = bounds.of_member(at, f, at.identity(f.dims[0]) if inner is None else inner)
                if inner is not None:
                    return outer
                return self.of(scope, args[1]).through(outer.lipschitz, is_differentiable=outer.is_differentiable)
            case "logsumexp" if (jacobian := self.affine(scope, args[0])) is not None:
                return bounds.of_log_sum_exp(at, [row[:, None] for row in jacobian])
            case "softmax":
                return self.of(scope, args[0]).through(at.number(Fraction(1, 2)))
            case "log" if found := self.of_logarithm(scope, args[0]):
                return found
            case "exp" | "sigmoid" | "tanh":
                return self._of_atom(scope, args[0], *_ATOMS[op])
            case "**" if node.shape == SCALAR and (k := args[1].constant) is not None and k >= 1:
                base = self.of(scope, args[0])
                size = bounds.absolute(at, base) if k % 2 == 0 else base
                if size.least_sign >= 0:
                    lower = self._zero if size.is_convex(at) else None
                    return Bounds(lower, None, None, base.is_differentiable, size.least_sign)
        return self._by_domain(scope, node)

    def _weighted(self, scope: Scope, node: Expr) -> Iterable[tuple[Number, Scope, Expr]] | None:
        """The node as a sum of fixed multiples of terms, each in its scope. None if it is no such sum."""
        one, op, args = self.at.number(1), node.op, node.args
        is_factor = [arg.shape == SCALAR and self.x.name not in arg.free for arg in args]
        match op:
            case "+" | "-" | "neg":
                return [*((one, scope, arg) for arg in args[:-1]), (one if op == "+" else -one, scope, args[-1])]
            case "*" if any(is_factor):
                return [(scope.value(args[not is_factor[0]])[0, 0], scope, args[is_factor[0]])]
            case "/" if is_factor[1]:
                return [(scope.reciprocal(scope.value(args[1])[0, 0]), scope, args[0])]
            case "sum" | "series":
                cases = scope.cases(node.value) if op == "sum" else naturals.cases(scope, node)
                return ((one, case, args[0]) for case in cases)
            case "E" if all(finite.is_finite(law) and self.x.name not in law.free for law in args[1:]):
                for law in args[1:]:
                    finite.require_parameters(scope, law)
                return ((weight, case, args[0]) for weight, case in finite.cases(scope, args[0], args[1:]))
        return None

    def _by_domain(self, scope: Scope, node: Expr) -> Bounds:
        """Only that the function is total, and perhaps differentiable."""
        if (operator := OPERATORS.get(node.op)) is None:
            raise Undecided(f"a function with '{node.op}' is not known to be defined everywhere")
        parts = [self.of(scope, arg) for arg in node.args]
        is_smooth = operator.smooth is everywhere
        if node.op == "**":
            k = node.args[1].constant
            is_smooth = (k is not None and k >= 0 and k.denominator == 1) or parts[0].least_sign > 0
            is_total = is_smooth or (parts[0].least_sign == 0 and (k or 0) > 0)
        elif node.op in ("/", "log"):
            is_total = is_smooth = parts[-1].least_sign > 0
        else:
            is_total = operator.domain is everywhere
        if not is_total:
            raise Undecided("a function is not known to be defined everywhere")
        sign = min(part.least_sign for part in parts) if node.op in ("*", "/") and node.shape == SCALAR else -1
        return Bounds(is_differentiable=is_smooth and all(part.is_differentiable for part in parts), least_sign=sign)

    def _of_root(self, scope: Scope, node: Expr) -> Bounds:
        """√q is the norm of an affine map, for a quadratic q that is never negative. Its Hessian is below q″/(2√q)."""
        at, value, is_norm = self.at, self._polynomial(scope, node.args[0]), node.op == "norm"
        form = None if value is None else self._form((value * value).sum() if is_norm else value[0, 0])
        if form is None or not at.is_positive(form):
            inner = self.of(scope, node.args[0])
            if is_norm:
                return replace(inner.through(at.number(1), is_differentiable=False), least_sign=0)
            if inner.least_sign < 0:
                raise Undecided("a function is not known to be defined everywhere")
            return Bounds(is_differentiable=inner.is_differentiable and inner.least_sign > 0, least_sign=0)
        square, least = form[1:, 1:] * fmpq(1, 2), self._least(form)
        upper = at.scaled(square, at.reciprocal(bounds.root(at, least))) if at.sign(least) else None
        slope = bounds.root(at, at.largest_eigenvalue(square, SCALAR))
        return Bounds(self._zero, upper, slope, upper is not None, at.sign(least))

    def _of_atom(
        self, scope: Scope, argument: Expr, slope: Fraction | None, low: Fraction, high: Fraction | None, sign: int
    ) -> Bounds:
        at, inner = self.at, self.of(scope, argument)
        found = replace(inner.through(None if slope is None else at.number(slope)), least_sign=sign)
        if (row := self.affine(scope, argument)) is None:
            return replace(found, lower=self._zero if low >= 0 and inner.is_convex(at) else None)
        lower, upper = (None if c is None else at.scaled(row.T * row, at.number(c)) for c in (low, high))
        return replace(found, lower=lower, upper=upper)

    def of_logarithm(self, scope: Scope, node: Expr) -> Bounds | None:
        """The bounds of log(node), if that is a positive sum of exponentials of quadratics with one curvature."""
        forms = [self._form(exponent) for exponent in self._exponents(scope, node) or ()]
        kept = [form for form in forms if form is not None]
        if not kept or len(kept) < len(forms) or not all(self.at.is_zero((f - kept[0])[1:, 1:]) for f in kept[1:]):
            return None
        curvature, found = kept[0][1:, 1:], bounds.of_log_sum_exp(self.at, [form[1:, :1] for form in kept])
        return found if self.at.is_zero(curvature) else found + Bounds(curvature, curvature, None, True)

    def _exponents(self, scope: Scope, node: Expr) -> list[Number] | None:
        """Polynomials pₖ with node = Σ cₖ·exp(pₖ) and each cₖ > 0, if the form shows that."""
        if self.x.name not in node.free:
            return [self.at.number(0)] if self.at.sign(scope.value(node)[0, 0]) > 0 else None
        if node.op == "exp":
            value = self._polynomial(scope, node.args[0])
            return None if value is None else [value[0, 0]]
        found: list[Number] = []
        for weight, case, term in self._weighted(scope, node) or ():
            exponents = self._exponents(case, term) if self.at.sign(weight) > 0 else None
            if not exponents or len(found := found + exponents) > MAX_EXPONENTIALS:
                return None
        return found

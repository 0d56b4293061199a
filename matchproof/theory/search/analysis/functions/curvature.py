"""How far a formula lies below its chords, from the same of its parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import starmap
from typing import Any, Self

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, scalar, variable
from matchproof.theory.library import calculus, convexity, elementary, inference, magnitudes, smoothness
from matchproof.theory.library.calculus import HALF, ONE, ZERO
from matchproof.theory.library.inference import added, multiple, plus_zeros, times, weakened
from matchproof.theory.library.norm_bounds import Bound
from matchproof.theory.library.positions import by_witness
from matchproof.theory.library.seminorms import least_upper_bound
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.functions import criteria, known, parts
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR

# The moduli that are tried for an outer function, such as 1/4 for the logistic loss.
MODULI = tuple(scalar(-Fraction(c)) for c in ("0", "1/10", "1/4", "1/2", "1", "2"))


@dataclass(frozen=True)
class Sag:
    """That s·e(x) + (1 − s)·e(y) − e(sx + (1 − s)y) ≥ s(1 − s)/2·Q, where the form Q is in v = x − y."""

    theorem: Theorem
    form: Poly


@dataclass(frozen=True)
class Segment:
    """Formulas in the variable w, between arbitrary x and y. The setting assumes 0 ≤ s ≤ 1."""

    setting: Setting
    w: Atom
    v: Atom
    x: Atom
    y: Atom
    s: Atom

    @classmethod
    def of(cls, setting: Setting, like: Atom) -> Self:
        names = []
        for each in (like, like, like, like, f.REAL):
            name, setting = setting.introducing(each)
            names.append(name)
        return cls(setting.assuming(f.psd(name.poly), f.psd(ONE - name.poly)), *names)

    @property
    def weights(self) -> list[Theorem]:
        return [rules.assume(f.psd(weight)) for weight in (self.s.poly, ONE - self.s.poly)]

    @property
    def points(self) -> tuple[Poly, Poly, Poly]:
        return self.x.poly, self.y.poly, self.s.poly * self.x.poly + (ONE - self.s.poly) * self.y.poly

    def values(self, e: Any) -> list[Any]:
        """The term at x, at y and between them."""
        return [f.substitute(e, {self.w: point}) for point in self.points]

    def instances(self, theorem: Theorem) -> list[Theorem]:
        return [elementary.substituted(theorem, {self.w: point}) for point in self.points]

    def linear(self, u: Poly) -> Poly:
        """u(v) − u(0)."""
        return f.substitute(u, {self.w: self.v.poly}) - f.substitute(u, {self.w: self.v.poly * 0})

    def second(self, q: Poly) -> Poly:
        """The second derivative of a quadratic along v."""
        return self.linear(q + f.substitute(q, {self.w: -self.w.poly}))

    def across(self, theorem: Theorem) -> Theorem:
        """A theorem on v, at x − y."""
        return elementary.substituted(theorem, {self.v: self.x.poly - self.y.poly})

    def back(self, theorem: Theorem) -> Theorem:
        """The theorem with x and y exchanged."""
        return elementary.substituted(theorem, {self.x: self.y.poly, self.y: self.x.poly})

    def nonnegative(self, poly: Poly, effort: Effort = Effort.ROUTINE) -> Theorem | None:
        return criteria.nonnegative(self.setting, poly, effort)

    def relaxed(self, sag: Sag | None, form: Poly, effort: Effort = Effort.ROUTINE) -> Sag | None:
        """The same with a form that is no larger."""
        if sag is None or sag.form == form:
            return sag
        spare = self.nonnegative(sag.form - form, effort)
        return (
            Sag(added([sag.theorem, calculus.halved(elementary.product([*self.weights, self.across(spare)]))]), form)
            if spare
            else None
        )

    def below(self, e: Poly) -> Sag | None:
        """The sag of a scalar, by the rules that build convex functions."""
        self.setting.fuel.burn(20 + 10 * len(e.terms))
        quadratic, others = parts.split(e, self.w, 2)
        if not others:
            return Sag(inference.zero_is_psd(SCALAR), self.second(quadratic))
        if step := summation.simplified(e - quadratic):
            found = self.below(e - step.poly)
            zeros = map(multiple, self.instances(step), (self.s.poly, ONE - self.s.poly, -ONE))
            return found and Sag(plus_zeros(found.theorem, list(zeros)), found.form)
        return next(filter(None, self._ways(e, quadratic, others)), None)

    def _and(self, first: Sag | None, rest: Poly) -> Sag | None:
        second = first and self.below(rest)
        return first and second and Sag(added([first.theorem, second.theorem]), first.form + second.form)

    def _ways(self, e: Poly, quadratic: Poly, others: dict[Poly, Poly]) -> Iterator[Sag | None]:
        for theorem in self.setting.facts("convex"):
            if lambdas.parameter(function := theorem.conclusion.args[0]).dims == self.w.dims:
                body = lambdas.applied(function, self.w.poly)
                own = parts.split(body, self.w, 2)[1]
                if own and len(body.terms) > 1 and all(others.get(part) == c for part, c in own.items()):
                    yield self._and(self._by_chord(theorem, self.w.poly), e - body)
        if general := parts.general_term(self.setting, others):
            inner = replace(self, setting=general.setting)
            found = inner.below(general.term)
            found = found and (inner._without_labels(found, general.k) or found)
            whole = found and Sag(general.summed(found.theorem), general.total(found.form))
            yield self._and(whole, e - general.total(general.term))
            return
        (part, c), *_ = others.items()
        is_bent = parts.has_kinks(e, self.w) and any(not each.lone_atom for each in others)
        if is_bent and (len(others) > 1 or quadratic.terms):
            yield self._composed(e)
        yield self._and(self._multiple(part, c), e - part * c)
        if len(others) > 1 and not is_bent:
            yield self._and(self._composed(e - quadratic), quadratic)

    def _without_labels(self, sag: Sag, k: Atom) -> Sag | None:
        """The sag without a factor such as yₖ² in its form, if that is at most 1."""
        labels, rest = parts.common_factor(sag.form, self.v, lambda atom: k in atom.free)
        small = labels != ONE and self.nonnegative(ONE - labels)
        return replace(self, setting=self.setting.knowing(small)).relaxed(sag, rest) if small else None

    def _multiple(self, part: Poly, c: Poly) -> Sag | None:
        for side in (1, -1):
            if sign := self.nonnegative(c * side, Effort.EVIDENT):
                found = (side > 0 and self._of_atom(part)) or self._composed(part * side) or self._plainly(part * side)
                return found and Sag(times(sign, found.theorem), sign.poly * found.form)
        return None

    def _plainly(self, e: Poly) -> Sag | None:
        """For a norm or an eigenvalue of a matrix, which the prover for matrices knows."""
        if not any(atom.op in ("lambda_max", "sqrtm") for atom in inside(e)):
            return None
        a, b, middle = self.values(e)
        found = self.nonnegative(self.s.poly * a + (ONE - self.s.poly) * b - middle, Effort.THOROUGH)
        return Sag(found, ZERO) if found else None

    def _of_atom(self, part: Poly) -> Sag | None:
        if found := parts.matrix_norm(part, self.w):
            norm, none = found[0], inference.zero_is_psd(SCALAR)
            ends = zip(self.values(found[1]), self.weights, strict=False)
            first, second = (Bound.by_itself(norm, end).scaled(t.poly, none, added([t, t])) for end, t in ends)
            return Sag((first + second).theorem, ZERO)
        atom, *others = part.atoms
        if others:
            return None
        if part != atom.poly:
            return self._power(atom.poly, len(next(iter(part.terms))[0]))
        if atom.op == "root" and atom.detail == 2 and (line := self.on_the_line(atom.args[0])):
            return Sag(convexity.root_chord(*line[0], self.s.poly, *line[1], *self.weights), ZERO)
        return self._maximum(atom) if atom.op == "max" else self._largest(atom) if atom.op == "max_entry" else None

    def on_the_line(self, q: Poly) -> tuple[list[Poly], list[Theorem]] | None:
        """The terms and the premises of `convexity.root_chord`, for a quadratic that is never negative."""
        if parts.degree(q, self.w) != 2 or not (sign := self.nonnegative(q)):
            return None
        if (leading := self.nonnegative(self.second(q) * HALF)) is None:
            return None
        t, leading = convexity.T, self.across(leading)
        line = rules.generalise(
            elementary.substituted(sign, {self.w: t.poly * self.x.poly + (ONE - t.poly) * self.y.poly}), t
        )
        return [leading.poly, *self.values(q)[:2]], [leading, line]

    def _under(self, sag: Sag, gaps: list[Theorem]) -> Theorem:
        """That a piece, between x and y, is below the chord of a function that is above it by these gaps."""
        return weakened(added([sag.theorem, *map(times, self.weights, gaps)]))

    def _maximum(self, atom: Atom) -> Sag | None:
        sags = [self.below(arg) for arg in atom.args]
        forms = [sag.form for sag in sags if sag]
        if len(forms) < len(sags):
            return None
        form = forms[0] if forms[0] == forms[1] else ZERO if ZERO in forms else -f.maximum(-forms[0], -forms[1])
        bounds = []
        for sag, piece, other in zip(sags, atom.args, atom.args[::-1], strict=True):
            if (sag := self.relaxed(sag, form)) is None:
                return None
            bounds.append(self._under(sag, self.instances(magnitudes.at_most_maximum(piece, other))[:2]))
        a, b = (self.values(arg)[2] for arg in atom.args)
        return Sag(least_upper_bound([a, b, bounds[0].poly + a], bounds), form)

    def _largest(self, atom: Atom) -> Sag | None:
        (vector,) = atom.args
        i, inner = self.setting.introducing(variable("", vector.shape, "index"))
        here = replace(self, setting=inner)
        sag = here.below(i.poly.T @ vector)
        if (sag := sag if sag and i not in sag.form.free else here.relaxed(sag, ZERO)) is None:
            return None
        middle = self.values(vector)[2]
        attained = rules.assume(f.zero(i.poly.T @ middle - f.opaque("max_entry", middle)))
        bound = self._under(sag, self.instances(magnitudes.below_largest(vector, i.poly))[:2])
        found = plus_zeros(bound, [multiple(attained)])
        return Sag(by_witness(magnitudes.largest_entry(middle)[1], i, attained.conclusion, found), sag.form)

    def _power(self, u: Poly, k: int) -> Sag | None:
        """A power of a convex function that is not negative."""
        if not (sign := self.nonnegative(u)) or not (inner := self.relaxed(self.below(u), ZERO)):
            return None
        *ends, middle = self.instances(sign)
        tangents = (
            times(w, elementary.power_tangent(end, middle, k)) for w, end in zip(self.weights, ends, strict=True)
        )
        return Sag(
            added([*tangents, elementary.product([elementary.number(k), *[middle] * (k - 1), inner.theorem])]), ZERO
        )

    def _by_chord(self, convex: Theorem, u: Poly) -> Sag:
        function, c = convex.conclusion.args
        found = convexity.chord(function, c, *self.values(u)[:2], self.s.poly, convex, *self.weights)
        return Sag(found, c * f.squared_norm(self.linear(u)))

    def by_tangents(self, tangents: criteria.Tangents, u: Poly) -> Sag:
        a, b, _ = self.values(u)
        middle = self.s.poly * a + (ONE - self.s.poly) * b
        ends = [tangents.at(middle, end - middle) for end in (a, b)]
        return Sag(added(list(map(times, self.weights, ends))), tangents.c * f.squared_norm(self.linear(u)))

    def _outer(self, outer: Poly, u: Poly, moduli: tuple[Poly, ...]) -> Sag | None:
        """The sag of the outer function between u(x) and u(y). The form is right if u is affine or the form is zero."""
        for c, convex in known.conditions(self.setting, "convex", outer):
            if len(moduli) > 1 or not c.terms:
                return self._by_chord(convex, u)
            if sign := self.setting.prove(f.psd(c)):
                return self._by_chord(convexity.weaker_modulus(outer, c, ZERO, convex, sign), u)
        for side in (1, -1) if len(moduli) > 1 else ():
            for bound, smooth in known.conditions(self.setting, "smooth", function := calculus.multiplied(outer, side)):
                if sign := self.setting.prove(f.psd(bound)):
                    rule = smoothness.weakly_convex if side > 0 else smoothness.weakly_concave
                    return self._by_chord(rule(function, bound, smooth, sign), u)
        found = (
            None
            if known.functions_in(outer)
            else criteria.tangents(self.setting, outer, criteria.likely_moduli(outer, moduli), Effort.THOROUGH)
        )
        return self.by_tangents(found, u) if found else None

    def _composed(self, e: Poly) -> Sag | None:
        if (common := parts.common_factor(e, self.w))[0] != ONE and (
            sign := self.nonnegative(common[0], Effort.EVIDENT)
        ):
            sag = self._composed(common[1])
            return sag and Sag(times(sign, sag.theorem), sign.poly * sag.form)
        found = parts.compositions(e, self.w)
        if found and parts.degree(found[0][1], self.w) == 1 and (sag := self._outer(*found[0], MODULI)):
            return sag
        bent = [(outer, u) for outer, u in found if u.shape == SCALAR and parts.degree(u, self.w) > 1]
        return next(filter(None, starmap(self._monotone, bent)), None)

    def _monotone(self, outer: Poly, u: Poly) -> Sag | None:
        """A convex function that rises, of a convex one; or one that falls, of a concave one."""
        a, b, middle = self.values(u)
        for side in (1, -1):
            if inner := self.relaxed(self.below(u * side), ZERO):
                low, high, ordered = criteria.two_points(self.setting, outer)
                rise = lambdas.applied(outer, high.poly) - lambdas.applied(outer, low.poly)
                in_order = f.psd((high.poly - low.poly) * side)
                rises = replace(self, setting=ordered.assuming(in_order)).nonnegative(rise, Effort.THOROUGH)
                if not rises or not (sag := self._outer(outer, u, (ZERO,))):
                    return None
                values = {low: middle, high: self.s.poly * a + (ONE - self.s.poly) * b}
                there = elementary.substituted(rules.discharge(rises, in_order), values)
                return Sag(
                    added([sag.theorem, rules.tautology(there.conclusion.args[-1], [there, inner.theorem])]), ZERO
                )
        return None

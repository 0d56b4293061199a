"""How much a formula changes between two points, from the same of its parts."""

from dataclasses import dataclass, replace

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import calculus, convexity, inference, lipschitz, magnitudes, operator_norms
from matchproof.theory.library.calculus import HALF, ONE, ZERO
from matchproof.theory.library.inference import added, multiple, plus_zeros, times, weakened
from matchproof.theory.library.norm_bounds import Bound
from matchproof.theory.library.positions import by_witness
from matchproof.theory.library.seminorms import least_upper_bound
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.analysis.functions import criteria, parts
from matchproof.theory.search.analysis.functions.curvature import Segment
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR


def norm(u: Poly) -> Poly:
    return f.root(f.squared_norm(u), 2)


@dataclass(frozen=True)
class Change:
    """That e(x) − e(y) is at most the bound, which is in v = x − y and is the same at −v."""

    theorem: Theorem
    bound: Poly


@dataclass(frozen=True)
class Changes:
    """`wanted` is the constant of the goal. If `by_lengths`, each ⟨a, v⟩ is bounded by ‖a‖·‖v‖ at once."""

    on: Segment
    wanted: Poly
    by_lengths: bool

    def within(self, setting: Setting) -> "Changes":
        return replace(self, on=replace(self.on, setting=setting))

    def of(self, e: Poly) -> Change | None:
        on = self.on
        on.setting.fuel.burn(20 + 10 * len(e.terms))
        if step := summation.simplified(e):
            found = self.of(e - step.poly)
            zeros = map(multiple, on.instances(step), (-1, 1))
            return found and Change(plus_zeros(found.theorem, list(zeros)), found.bound)
        affine, others = parts.split(e, on.w, 1)
        if not others:
            return self._affine(affine)
        if general := parts.general_term(on.setting, others):
            found = self.within(general.setting).of(general.term)
            whole = found and Change(general.summed(found.theorem), general.total(found.bound))
            return self._and(whole, e - general.total(general.term))
        if (len(others) > 1 or on.w in affine.free) and (found := self._composed(e, affine_only=True)):
            return found
        (part, c), *_ = others.items()
        found = (part.lone_atom and self._of_atom(part.atoms[0])) or self._composed(part)
        return self._and(found and self._multiple(found, c), e - part * c)

    def _and(self, first: Change | None, rest: Poly) -> Change | None:
        second = first and self.of(rest)
        return first and second and Change(added([first.theorem, second.theorem]), first.bound + second.bound)

    def _affine(self, e: Poly) -> Change:
        on, linear = self.on, self.on.linear(e)
        if not linear.terms:
            return Change(inference.zero_is_psd(SCALAR), ZERO)
        if self.by_lengths and (a := parts.coefficient(linear, on.v)) is not None:
            return Change(on.across(operator_norms.inner_product_bound([a, on.v.poly], [])), norm(a) * norm(on.v.poly))
        return Change(on.across(magnitudes.at_most_magnitude(linear)), magnitudes.magnitude(linear))

    def _multiple(self, found: Change, c: Poly) -> Change:
        ways = [found.theorem, self.on.back(found.theorem)]
        for side, way in zip((1, -1), ways, strict=True):
            if sign := self.on.nonnegative(c * side, Effort.EVIDENT):
                return Change(times(sign, way), sign.poly * found.bound)
        halves = map(times, map(magnitudes.at_most_magnitude, (-c, c)), ways)
        return Change(calculus.halved(added(list(halves))), magnitudes.magnitude(c) * found.bound)

    def _of_atom(self, atom: Atom) -> Change | None:
        if found := parts.matrix_norm(atom.poly, self.on.w):
            (kind, m), (a, b, _) = found, self.on.values(found[1])
            return Change((Bound.by_itself(kind, a - b) + Bound.by_itself(kind, b)).theorem, kind.of(self.on.linear(m)))
        if atom.op == "root" and atom.detail == 2 and (line := self.on.on_the_line(atom.args[0])):
            return Change(convexity.root_change(*line[0], *line[1]), f.root(self.on.second(atom.args[0]) * HALF, 2))
        return self._maximum(atom) if atom.op == "max" else self._largest(atom) if atom.op == "max_entry" else None

    def raised(self, found: Change | None, bound: Poly, effort: Effort = Effort.ROUTINE) -> Change | None:
        """The same with a bound that is no smaller."""
        if found is None or found.bound == bound:
            return found
        length = operator_norms.frobenius_root(self.on.v.poly)[0]
        powers = by_power(bound - found.bound, length.poly.atoms[0])
        if list(powers) == [1] and self.on.v not in (factor := powers[1]).free:
            spare = self.on.nonnegative(factor, effort)
            spare = spare and times(spare, length)
        else:
            spare = self.on.nonnegative(bound - found.bound, effort)
        return Change(added([found.theorem, self.on.across(spare)]), bound) if spare else None

    def _maximum(self, atom: Atom) -> Change | None:
        pieces = [self.of(arg) for arg in atom.args]
        bounds = [each.bound for each in pieces if each]
        if len(bounds) < len(pieces):
            return None
        different = list(dict.fromkeys(b for b in bounds if b.terms))
        raised = [self.raised(each, self.wanted * norm(self.on.v.poly)) for each in pieces] if different[1:] else [None]
        bound = (
            different[0] if not different[1:] else raised[0].bound if raised[0] and all(raised) else f.maximum(*bounds)
        )
        below = []
        for each, piece, other in zip(pieces, atom.args, atom.args[::-1], strict=True):
            if (found := self.raised(each, bound)) is None:
                return None
            below.append(
                weakened(added([found.theorem, self.on.instances(magnitudes.at_most_maximum(piece, other))[1]]))
            )
        a, b = (self.on.values(arg)[0] for arg in atom.args)
        return Change(least_upper_bound([a, b, below[0].poly + a], below), bound)

    def _largest(self, atom: Atom) -> Change | None:
        (vector,), on = atom.args, self.on
        i, inner = on.setting.introducing(variable("", vector.shape, "index"))
        here = self.within(inner)
        if (found := here.raised(here.of(i.poly.T @ vector), self.wanted * norm(on.v.poly))) is None:
            return None
        first = on.values(vector)[0]
        attained = rules.assume(f.zero(i.poly.T @ first - f.opaque("max_entry", first)))
        whole = added([found.theorem, on.instances(magnitudes.below_largest(vector, i.poly))[1]])
        whole = plus_zeros(whole, [multiple(attained)])
        return Change(by_witness(magnitudes.largest_entry(first)[1], i, attained.conclusion, whole), found.bound)

    def _composed(self, e: Poly, *, affine_only: bool = False) -> Change | None:
        on = self.on
        if (common := parts.common_factor(e, on.w))[0] != ONE:
            whole = self._composed(common[1], affine_only=affine_only)
            return whole and self._multiple(whole, common[0])
        for outer, u in parts.compositions(e, on.w)[:1]:
            is_affine = parts.degree(u, on.w) == 1
            inner = self.of(u) if u.shape == SCALAR and (is_affine or not affine_only) else None
            condition = (inner or is_affine) and criteria.lipschitz_constant(on.setting, outer)
            if not condition or not (sign := on.nonnegative(bound := condition.conclusion.args[1])):
                return None
            a, b, _ = on.values(u)
            found = lipschitz.change(outer, bound, a, b, condition, sign)
            if inner is None:
                return Change(found, bound * norm(on.linear(u)))
            ways = [inner.theorem, self.on.back(inner.theorem)]
            length = operator_norms.frobenius_below(a - b, calculus.halved(added(ways)), times(*ways))
            return Change(added([found, times(sign, length)]), bound * inner.bound)
        return None

"""The value of each function in generators: exp is split over sums, and log, roots and reciprocals over factors."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from math import floor

from flint import fmpz

from matchproof.theory import sizes
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, eye
from matchproof.theory.library import determinants, elementary, inference, powers
from matchproof.theory.library.elementary import ONE, ZERO, Exponential, exp, exp_of_sum, log
from matchproof.theory.library.inference import chained, multiple
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.reals import quotients
from matchproof.theory.search.reals.functions import arguments, is_function
from matchproof.theory.search.reals.scope import MAX_POWER, Scope
from matchproof.theory.sizes import SCALAR

MAX_ORDER = 12
# Larger numbers are not factored.
MAX_FACTORED = 10**15

# A positive or non-negative factor, with its power.
Powers = list[tuple[Theorem, int]]


def value(scope: Scope, atom: Atom) -> Theorem | None:
    """atom − value = 0, or None for an unknown or a generator."""
    if atom not in scope.values:
        scope.values[atom] = None
        try:
            step = _STEPS[atom.op](scope, atom) if is_function(atom) else scope.definitions.get(atom)
            if step and step.poly.terms:
                rest = quotients.expanded(scope, atom.poly - step.poly)
                whole = inference.plus_zeros(step, rest.multiples)
                scope.values[atom] = whole if whole.poly.terms else None
                scope.fuel.burn(25)
        except BaseException:
            del scope.values[atom]
            raise
    return scope.values[atom]


def _generator(scope: Scope, term: Poly) -> Poly:
    """The term, whose functions are from now on left as they are."""
    for atom in term.atoms:
        scope.values.setdefault(atom, None)
    return term


def _power(x: Poly, k: int) -> Poly:
    return x**k if k >= 0 else f.inverse(x) ** -k


def _cases(x: Poly, *alternatives: Atom) -> Theorem:
    return inference.by_trichotomy(f.either(*alternatives), x)


def _by_sign(x: Poly) -> Theorem:
    return _cases(x, f.psd(x), f.pd(-x))


def _by_zero(x: Poly) -> Theorem:
    return _cases(x, f.negation(f.zero(x)), f.zero(x))


def _unsplit(scope: Scope, atom: Atom, waits_for: Poly | None) -> Theorem:
    """That a function which cannot be split equals the same function of its argument's normal form."""
    argument, equal = quotients.in_partial_fractions(scope, atom.args[0])
    for each in _generator(scope, f.build(atom.op, [argument], atom.detail)).atoms if waits_for else ():
        scope.unsettled[each] = _by_zero(waits_for or ZERO)
    return inference.equal_values(lambda hole: f.build(atom.op, [hole], atom.detail), equal, atom.args[0])


def _may_vanish(scope: Scope, whole: quotients.Quotient) -> Poly | None:
    """A factor that is not known to differ from zero."""
    return next((p for p in quotients.factored(whole)[1] if not scope.nonzero(p)), None)


def _reciprocal(scope: Scope, p: Poly) -> Poly | None:
    """1/p for an irreducible p, by generators that are positive if its sign is known. None if it may be zero."""
    for side in (1, -1):
        if f.inverse(p * side).lone_atom in scope.relations:
            return f.inverse(p * side) * side
    sign = scope.signed(p)
    if (invertible := elementary.nonzero(sign) if sign else scope.nonzero(p)) is None:
        return None
    if (atom := p.lone_atom) and atom.op == "root" and atom in scope.relations:
        return p ** (atom.detail - 1) * f.inverse(atom.args[0])
    if sign and atom and sign.poly != p:
        # The kernel writes 1/(−x) as −(1/x), so this generator is negative.
        invertible = inference.by_trichotomy(f.negation(f.zero(p)), p, sign)
        sign = None
    base = sign.poly if sign else p
    y = f.inverse(base).atoms[0]
    scope.values[y], scope.relations[y] = None, fact("inverse", [base], [invertible])
    if sign:
        scope.known[f.pd(y.poly)] = inference.reciprocal(sign)
    return y.poly if base == p else -y.poly


def _of_inverse(scope: Scope, atom: Atom) -> Theorem | None:
    (x,) = atom.args
    whole = quotients.quotient(scope, x)
    if not whole.top.terms:
        return _unsplit(scope, atom, None)
    unit, exponents = quotients.factored(whole)
    found = ONE * (1 / unit)
    for p, k in exponents.items():
        if (part := _reciprocal(scope, p) if k > 0 else p) is None:
            return _unsplit(scope, atom, p)
        found *= part ** abs(k)
    undoes = None if found == atom.poly else quotients.vanishes(scope, x * found - ONE)
    return undoes and elementary.inverse_value(x, found, undoes)


def _exp_of_term(scope: Scope, monomial: Monomial, c: Fraction) -> Exponential:
    base = Poly(SCALAR, {monomial: Fraction(1)})
    atom, k = base.lone_atom, c.denominator
    is_power = atom and atom.op == "log" and k <= MAX_ORDER and abs(c.numerator) <= MAX_POWER
    if atom and is_power and (positive := scope.positive(atom.args[0])):
        return (Exponential.of_log(positive) if k == 1 else Exponential.of_root(positive, k)) ** c.numerator
    unit = scope.unit(monomial, c)
    _generator(scope, exp(base * unit))
    return Exponential.itself(base * unit) ** int(c / unit)


def _of_exp(scope: Scope, atom: Atom) -> Theorem | None:
    argument, equal = quotients.in_partial_fractions(scope, atom.args[0])
    split = exp_of_sum([_exp_of_term(scope, monomial, c) for monomial, c in sorted(argument.terms.items())]).equation
    return chained([inference.equal_values(exp, equal, atom.args[0]), split]) if equal.poly.terms else split


def _signed_factors(scope: Scope, whole: quotients.Quotient, *, strict: bool) -> tuple[Powers, Poly]:
    """The factors of known sign, primes among them, and the product of the others."""
    unit, exponents = quotients.factored(whole)
    found, rest = Powers(), ONE if unit > 0 else -ONE
    for n, side in ((abs(unit.numerator), 1), (unit.denominator, -1)):
        primes = fmpz(n).factor() if n < MAX_FACTORED else [(n, 1)]
        found += [(elementary.number(int(p)), int(k) * side) for p, k in primes]
    for p, k in exponents.items():
        if sign := scope.signed(p, strict=strict or k < 0):
            found.append((sign, k))
            rest = rest if sign.poly == p or k % 2 == 0 else -rest
        else:
            rest *= _power(p, k)
    return found, rest


def _as_exponential(scope: Scope, positive: Theorem) -> Exponential:
    """A positive factor as the exp of its logarithm."""
    atom = positive.poly.lone_atom
    if atom and atom.op == "exp":
        return Exponential.itself(atom.args[0])
    if atom and atom.op == "root" and (inner := scope.positive(atom.args[0])):
        return Exponential.of_root(inner, atom.detail)
    _generator(scope, log(positive.poly))
    return Exponential.of_log(positive)


def _of_log(scope: Scope, atom: Atom) -> Theorem | None:
    (x,) = atom.args
    whole = quotients.quotient(scope, x)
    if not whole.top.terms:
        return _unsplit(scope, atom, None)
    signed, rest = _signed_factors(scope, whole, strict=True)
    if rest != ONE:
        if (positive := scope.positive(rest)) is None:
            return _unsplit(scope, atom, _may_vanish(scope, whole))
        signed.append((positive, 1))
    split = exp_of_sum([_as_exponential(scope, sign) ** k for sign, k in signed])
    if split.exponent == atom.poly or (equal := quotients.vanishes(scope, x - split.value)) is None:
        return None
    gap = rules.combine([multiple(equal), multiple(split.equation, -1)])
    return chained([inference.equal_values(log, gap, x), elementary.log_of_exp(split.exponent)])


def _root_generator(scope: Scope, domain: Theorem, k: int) -> Poly:
    root = f.root(domain.poly, k).atoms[0]
    if root not in scope.relations:
        sign, power = inference.parts(rules.root(inference.weakened(domain), k))
        if inference.is_strict(domain):
            sign = inference.from_powers(sign, ZERO, k, inference.plus_zeros(domain, [multiple(power)]))
        scope.values[root], scope.relations[root], scope.known[sign.conclusion] = None, power, sign
    return root.poly


def _fractional_power(scope: Scope, sign: Theorem, exponent: Fraction) -> Poly:
    atom, part = sign.poly.lone_atom, exponent - floor(exponent)
    if atom and atom.op == "exp":
        return exp(atom.args[0] * exponent)
    if atom and atom.op == "root" and (inner := scope.signed(atom.args[0], strict=False)):
        return _fractional_power(scope, inner, exponent / atom.detail)
    whole = _power(sign.poly, floor(exponent))
    if not part:
        return whole
    k = scope.unit(sign.poly, Fraction(1, part.denominator)).denominator
    return whole * _root_generator(scope, sign, k) ** int(part * k)


def _of_root(scope: Scope, atom: Atom) -> Theorem | None:
    (x,), k = atom.args, atom.detail
    whole, found = quotients.quotient(scope, x), ZERO
    if whole.top.terms:
        signed, rest = _signed_factors(scope, whole, strict=False)
        found = ONE
        if rest != ONE:
            if (domain := scope.positive(rest) or scope.nonnegative(rest)) is None:
                # x·y ≥ 0 with x ≥ 0 says nothing of y.
                if domain := scope.nonnegative(whole.value):
                    _root_generator(scope, domain, k)
                return _unsplit(scope, atom, None) if not domain else _same_root(atom, whole)
            found = _root_generator(scope, domain, k)
            for p, j in quotients.factored(whole)[1].items():
                if j >= k and not scope.signed(p, strict=False):
                    scope.unsettled[found.atoms[0]] = _by_sign(p)
        for sign, j in signed:
            found *= _fractional_power(scope, sign, Fraction(j, k))
    if found == atom.poly:
        return None
    power, level = quotients.vanishes(scope, found**k - x), scope.nonnegative(found)
    return power and level and elementary.root_value(x, k, level, power)


def _same_root(atom: Atom, whole: quotients.Quotient) -> Theorem:
    equal = inference.sum_of_zeros(whole.multiples, ZERO)
    return inference.equal_values(lambda hole: f.root(hole, atom.detail), equal, atom.args[0])


def _of_absolute_value(scope: Scope, atom: Atom) -> Theorem | None:
    """|xy| = |x|·|y|, since both are the root of (xy)². The absolute value of one factor is a generator."""
    x, whole = atom.args[0], quotients.quotient(scope, atom.args[0])
    sign, square = elementary.absolute(x)
    signed, rest = _signed_factors(scope, whole, strict=False)
    found = reduce(Poly.__mul__, (_power(each.poly, k) for each, k in signed), ONE)
    for p, k in factors(rest)[1]:
        found *= f.maximum(p, -p) ** k
    if found == atom.poly:
        scope.relations[atom], scope.known[sign.conclusion] = square, sign
        return None
    level, power = scope.nonnegative(found), quotients.vanishes(scope, found * found - x * x)
    if not (level and power):
        return None
    roots = elementary.root_value(x * x, 2, level, power), elementary.root_value(x * x, 2, sign, square)
    return rules.combine([multiple(roots[0]), multiple(roots[1], -1)])


def _of_maximum(scope: Scope, atom: Atom) -> Theorem | None:
    for x, y in (atom.args, atom.args[::-1]):
        if found := scope.known.get(f.zero(atom.poly - x)):
            return found
        if ordered := scope.nonnegative(x - y):
            return elementary.larger(ordered, x)
    scope.unsettled[atom] = _by_sign(atom.args[0] - atom.args[1])
    return _of_absolute_value(scope, atom) if atom.args[0] == -atom.args[1] else None


def _of_sign(scope: Scope, atom: Atom) -> Theorem | None:
    """The value of (−1)ⁿ, by the terms of the size or in the case at hand."""
    n = atom.args[0].shape[0]
    (names, c), *others = sizes.terms(n)
    if rest := [(names, c - 1)] * (c > 1) + others:
        return powers.sign_of_sum(sizes.from_terms([(names, 1)]), sizes.from_terms(rest))
    cases = powers.either_sign(n)
    if not (found := next(filter(None, map(scope.known.get, cases.conclusion.args)), None)):
        scope.unsettled[atom] = cases
    return found


def _of_power(scope: Scope, atom: Atom) -> Theorem | None:
    base, one = arguments(atom)[0], eye(atom.args[0].shape[0])
    if base.constant in (1, -1):
        return determinants.of_identity(one.shape[0]) if base == ONE else _of_sign(scope, atom)
    if sign := scope.signed(base):
        return fact("det-scale", [sign.poly, one if sign.poly == base else -one], [sign])
    if equal := scope.known.get(f.zero(base)) or quotients.vanishes(scope, base):
        same = inference.equal_values(lambda hole: f.det(hole * one), equal, base)
        return chained([same, powers.power_of_zero(one.shape[0])])
    scope.unsettled[atom] = (
        _by_zero(base) if scope.nonnegative(base) else _cases(base, f.pd(base), f.pd(-base), f.zero(base))
    )
    return None


_STEPS: dict[str, Callable[[Scope, Atom], Theorem | None]] = {
    "inv": _of_inverse,
    "exp": _of_exp,
    "log": _of_log,
    "root": _of_root,
    "max": _of_maximum,
    "det": _of_power,
    "pi": lambda scope, atom: None,
}

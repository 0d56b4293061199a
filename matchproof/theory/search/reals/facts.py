"""Brings what is known into normal form, and draws the consequences that get rid of a root, an exp or a log."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import lcm

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, product
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.inference import added, multiple, plus_zeros, scaled_multiples
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import has_negative_term
from matchproof.theory.search.reals import quotients
from matchproof.theory.search.reals.functions import grouped, linear_in, sides, varying
from matchproof.theory.search.reals.scope import Scope


def evident(scope: Scope, poly: Poly, *, strict: bool) -> Theorem | None:
    """poly ≥ 0 or > 0, if that is known or each of its terms has a sign at hand."""
    if found := scope.known.get(f.pd(poly)) or (None if strict else scope.known.get(f.psd(poly))):
        return found
    if has_negative_term(poly) or not poly.terms:
        return None if strict or poly.terms else elementary.number(0)
    signs = {atom: scope.sign_of(atom) for atom in poly.atoms}
    terms = [(c, Counter(scalars)) for (scalars, _), c in poly.terms.items()]
    if any(k % 2 and not signs[atom] for _, powers in terms for atom, k in powers.items()):
        return None

    def is_strict(atom: Atom) -> bool:
        sign = signs[atom]
        return inference.is_strict(sign) if sign else f.negation(f.zero(atom.poly)) in scope.known

    def power(atom: Atom, k: int) -> list[Theorem]:
        if sign := signs[atom]:
            return [sign] * k
        nonzero = scope.known.get(f.negation(f.zero(atom.poly)))
        return [elementary.square_of_nonzero(atom.poly, nonzero) if nonzero else inference.gram(atom.poly)] * (k // 2)

    if strict and not any(all(map(is_strict, powers)) for _, powers in terms):
        return None
    scope.fuel.burn(sum(3 + 2 * powers.total() for _, powers in terms))
    parts = ((c, elementary.product(t for item in powers.items() for t in power(*item))) for c, powers in terms)
    return added([inference.scaled(c, monomial) for c, monomial in parts])


def depth(theorem: Theorem) -> tuple[int, bool]:
    """A sort key that puts a fact after those that can give the signs of its functions' arguments."""
    p = theorem.conclusion
    return (100, False) if p.op == "or" else (p.args[0].depth - (p.op == "not"), p.op != "not")


def learn_all(scope: Scope, theorems: Iterable[Theorem]) -> None:
    theorems = sorted(theorems, key=depth)
    for theorem in theorems:
        scope.known.setdefault(theorem.conclusion, theorem)
    for theorem in theorems:
        for each in _without_maxima(theorem):
            if found := learn(scope, each):
                for consequence in _consequences(scope, found):
                    learn(scope, consequence)


def _without_maxima(theorem: Theorem) -> list[Theorem]:
    """The two inequalities that a bound above a maximum stands for; or else the theorem."""
    for atom in varying(theorem.poly, "max") if theorem.conclusion.op in ("psd", "pd") else ():
        if (line := linear_in(theorem.poly, atom)) and (c := line[0].constant or 0) < 0:
            law = fact("maximum", atom.args, [])
            bounds = (inference.scaled(Fraction(-c), tautology(f.psd(atom.poly - x), [law])) for x in atom.args)
            return [each for bound in bounds for each in _without_maxima(added([theorem, bound]))]
    return [theorem]


def learn(scope: Scope, theorem: Theorem) -> Theorem | None:
    """Keeps a relation or a disjunction. Returns the new fact in normal form, if there is one."""
    p = theorem.conclusion
    scope.fuel.burn(10)
    if p.op == "or":
        return _learn_choice(scope, theorem)
    if p.op == "not":
        _learn_nonzero(scope, theorem, quotients.quotient(scope, p.args[0].args[0]))
        return None
    found = _lowest_terms(scope, theorem)
    poly, relation = found.poly, found.conclusion.op
    if relation == "psd" and (nonzero := scope.known.get(f.negation(f.zero(poly)))):
        found = inference.by_trichotomy(f.pd(poly), poly, found, nonzero)
    if (c := poly.constant) is not None:
        if c < 0 or (relation == "pd" and not c) or (relation == "zero" and c):
            scope.known[f.FALSE] = inference.by_trichotomy(f.FALSE, poly, found, rules.number(poly * c.numerator))
        return None
    if any(each.conclusion is found.conclusion for each in scope.facts):
        return None
    if relation != "zero" and not poly.lone_atom and _follows_from_signs(scope, found):
        return None
    scope.facts.append(found)
    scope.known[found.conclusion] = found
    if relation == "zero" and len(poly.terms) == 2 and (c := poly.terms.get(((), ()))):
        # No factor of a product that equals a number is zero.
        term, scale = poly - elementary.ONE * c, -1 / c
        undoes = inference.scaled_equation(found, scale)
        _learn_nonzero(
            scope, elementary.invertible(term, elementary.ONE * scale, undoes), quotients.quotient(scope, term)
        )
    scope.failures.clear()
    scope.tried.clear()
    return found


def _follows_from_signs(scope: Scope, theorem: Theorem) -> bool:
    signs = [[scope.sign_of(atom) for atom in scalars] for scalars, _ in theorem.poly.terms]
    is_strict = any(all(sign and inference.is_strict(sign) for sign in term) for term in signs)
    return not has_negative_term(theorem.poly) and all(map(all, signs)) and is_strict >= inference.is_strict(theorem)


def _lowest_terms(scope: Scope, theorem: Theorem) -> Theorem:
    """The relation for its numerator, less the factors that are plainly positive."""
    whole = quotients.quotient(scope, theorem.poly, signed=True)
    theorem = plus_zeros(theorem, scaled_multiples(whole.multiples, -1))
    scale, (unit, found) = whole.scale(scope), factors(whole.top)
    rest = elementary.ONE * ((unit > 0) - (unit < 0))
    for factor, k in found:
        if (len(found) > 1 or k > 1) and (positive := evident(scope, factor, strict=True)):
            scale = elementary.product([scale, *[positive] * k])
        else:
            rest *= factor**k
    scale = inference.scaled(abs(unit) or Fraction(1), scale)
    if scale.poly == elementary.ONE:
        return theorem
    if theorem.conclusion.op == "zero":
        return fact("cancel", [scale.poly, rest], [elementary.nonzero(scale), theorem])
    return inference.divided(theorem, scale, rest)


def _learn_nonzero(scope: Scope, theorem: Theorem, whole: quotients.Quotient) -> None:
    """Learns that no factor of the numerator is zero."""
    unit, found = factors(whole.top)
    if not unit:
        scope.known[f.FALSE] = tautology(f.FALSE, [theorem, inference.sum_of_zeros(whole.multiples, whole.top)])
    for factor, _ in found:
        for side in (1, -1):
            vanishes = f.zero(factor * side)
            rest = cofactor(unit, found, factor) * product(whole.bottom) * side
            zero = rules.combine([multiple(rules.assume(vanishes), rest), *whole.multiples])
            nonzero = tautology(f.negation(vanishes), [theorem, rules.discharge(zero, vanishes)])
            scope.known[nonzero.conclusion] = nonzero
            if weak := scope.known.get(f.psd(factor * side)):
                learn(scope, inference.by_trichotomy(f.pd(weak.poly), weak.poly, weak, nonzero))
        scope.denials.append(nonzero)


def _learn_choice(scope: Scope, theorem: Theorem) -> Theorem | None:
    """Learns the one alternative that is not ruled out, or else keeps the disjunction."""
    ruled_out, left = [theorem], []
    for part in theorem.conclusion.args:
        x = (part.args[0] if part.op == "not" else part).args[0]
        against = [scope.known.get(f.negation(part)), scope.known.get(f.pd(-x)) if part.op != "not" else None]
        against += [scope.known.get(f.pd(x) if part.op == "zero" else f.psd(-x))] * (part.op in ("zero", "pd"))
        if reason := next(filter(None, against), None):
            ruled_out.append(inference.by_trichotomy(f.negation(part), x, reason))
        else:
            left.append(part)
    if len(left) == 1:
        return learn(scope, tautology(left[0], ruled_out))
    if not any(part in scope.known for part in left):
        scope.choices.append(theorem)
    return None


def _consequences(scope: Scope, theorem: Theorem) -> Iterator[Theorem]:
    """For A ≥ B: the same of their logs or their powers, if that is simpler. For a sum of logs: the same of its exp."""
    poly, relation = theorem.poly, theorem.conclusion.op
    larger, smaller = sides(poly)
    is_product = any(len(grouped(side, lambda atom: atom.op == "exp")) == 1 for side in (larger, smaller))
    if varying(poly, "exp") and is_product and (low := scope.positive(smaller)):
        yield (
            inference.equal_values(elementary.log, theorem, larger)
            if relation == "zero"
            else elementary.log_rises(low, theorem)
        )
    if relation == "zero":
        return
    roots = [atom for atom in poly.atoms if atom.op == "root"]
    if varying(poly, "root") and len(poly.terms) <= 4 and (low := scope.nonnegative(smaller)):
        powers = elementary.powers_rise(low, theorem, lcm(*(root.detail for root in roots)))
        if sum(atom.op == "root" for atom in quotients.quotient(scope, powers.poly).top.atoms) < len(roots):
            yield powers
    if varying(poly, "log") and all(len(s) < 2 and all(a.op == "log" for a in s) for s, _ in poly.terms):
        yield added([theorem, elementary.exp_above_line(poly)])

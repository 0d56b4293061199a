"""Replaces logs or exps by tangents, at points taken from the goal and the facts. This covers Jensen's inequality."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import islice

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, total
from matchproof.theory.library import elementary, scalars
from matchproof.theory.library.elementary import ONE, exp, log
from matchproof.theory.library.inference import added, times
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.reals.functions import (
    atoms_in,
    by_exps,
    exponent,
    grouped,
    linear_in,
    unknowns,
    unknowns_of,
)
from matchproof.theory.search.reals.scope import Goal, Scope, first
from matchproof.theory.sizes import SCALAR

MAX_ATTEMPTS = 5
MAX_POWER = 4

# A weight, an argument, and the point of the tangent.
Tangent = tuple[Poly, Poly, Poly]


def _coefficients(poly: Poly) -> dict[Atom, Poly]:
    """The coefficient of each log that stands alone in some terms."""
    return {key[0]: c for key, c in grouped(poly, lambda atom: atom.op == "log").items() if len(key) == 1}


def _ratio(a: Poly, b: Poly) -> Fraction | None:
    """The number a/b, if it is one."""
    monomial, c = next(iter(b.terms.items()))
    ratio = a.terms.get(monomial, Fraction(0)) / c
    return ratio if ratio and a == b * ratio else None


def _joined(logs: dict[Atom, Poly], weight: Poly) -> tuple[Poly, Poly]:
    """(P, Q) such that those logs whose coefficients are whole multiples of the weight add up to weight·log(P/Q)."""
    found = [ONE, ONE]
    for atom, c in logs.items():
        if (k := _ratio(c, weight)) and k.denominator == 1 and abs(k) <= MAX_POWER:
            found[k < 0] *= atom.args[0] ** int(abs(k))
    return found[0], found[1]


def _log_tangents(scope: Scope, poly: Poly) -> Iterator[list[Tangent]]:
    """Lists of (w, x, a), each for w·(log a − log x) ≥ w·(1 − x/a)."""
    logs = _coefficients(poly)
    signed = {atom: side for atom, c in logs.items() if unknowns_of(atom) and (side := scope.points.sign(c))}
    weights = dict.fromkeys(logs[atom] * side for atom, side in signed.items())
    joined = [(w, *_joined(logs, w)[::-1]) for w in weights]
    joined = [each for each in joined if not any((_ratio(each[0], w) or 0) > 1 for w in weights)]
    yield from [joined] * (len(joined) > 1)
    known = [_coefficients(theorem.poly) for theorem in scope.facts]
    anchors = [ONE, *(atom.args[0] for each in (logs, *known) for atom in each)]
    anchors += [p * f.inverse(q) for each in known for c in each.values() for p, q in [_joined(each, c)]]

    def together(chosen: list[Atom]) -> Iterator[list[Tangent]]:
        """Tangents at one point, to logs of one sign: where the other logs cancel, at their mean, or at an anchor."""
        weight = total(SCALAR, (logs[atom] for atom in chosen))
        top, bottom = _joined({atom: c for atom, c in logs.items() if atom not in chosen}, -weight)
        mean = total(SCALAR, (logs[atom] * atom.args[0] for atom in chosen)) * f.inverse(weight)
        # Against a linear term, the tangent may have its slope, or half of it.
        x = chosen[0].args[0].lone_atom if len(chosen) == 1 else None
        line = linear_in(poly - weight * chosen[0].poly, x) if x else None
        balanced = [weight * f.inverse(line[0]) * -k for k in (1, 2)] if line and x not in unknowns(weight) else []
        for a in dict.fromkeys([top * f.inverse(bottom), *[mean] * (len(chosen) > 1), *balanced, *anchors]):
            terms = ((logs[atom], atom.args[0]) for atom in chosen if atom.args[0] != a)
            if found := [(c, a, x) if signed[chosen[0]] > 0 else (-c, x, a) for c, x in terms]:
                yield found

    for side in (-1, 1):
        own = [atom for atom in signed if signed[atom] == side]
        for chosen in (own, [atom for atom in own if logs[atom].atoms]) if len(own) > 1 else ():
            yield from islice(together(chosen), 3) if len(chosen) > 1 else ()
    yield from ([each] for each in joined)
    for atom in sorted(signed, key=signed.__getitem__):
        yield from together([atom])


def _exp_tangents(scope: Scope, poly: Poly) -> Iterator[list[Tangent]]:
    """Lists of (w, x, a), each for w·eˣ ≥ w·eᵃ·(1 + x − a)."""
    plain, inner = [(c, exponent(exps)) for exps, c in by_exps(poly).items()], atoms_in(poly)

    def absorbed(c: Poly, x: Poly) -> tuple[Poly, Poly]:
        """The same product c·eˣ, with each factor whose log is in use moved into the exponent."""
        unit, found = factors(c)
        moved = [(p, k) for p, k in found if log(p).atoms[0] in inner]
        rest = reduce(Poly.__mul__, (p**k for p, k in found if (p, k) not in moved), ONE * unit)
        return rest, x + total(SCALAR, (log(p) * k for p, k in moved))

    for terms in (plain, [absorbed(*term) for term in plain]) if len(plain) > 1 else ():
        for _, a in terms:
            others = [(w, x, a) for w, x in terms if x != a and scope.points.sign(w) > 0]
            yield from [others] * (len(others) > 1)
            yield from ([each] for each in others)


def _log_gap(x: Poly, a: Poly) -> Poly:
    return x * f.inverse(a) - ONE - log(x) + log(a)


def _exp_gap(x: Poly, a: Poly) -> Poly:
    return exp(x) - exp(a) * (ONE + x - a)


def _log_bound(scope: Scope, x: Poly, a: Poly) -> Theorem | None:
    top, bottom = scope.positive(x), scope.positive(a)
    return top and bottom and elementary.log_tangent(top, bottom)


def _exp_bound(scope: Scope, x: Poly, a: Poly) -> Theorem | None:
    return scalars.exp_tangent.derive(x, a)


def by_tangents(scope: Scope, goal: Goal) -> Theorem | None:
    """Takes off the goal the gaps between some functions and their tangents, and proves the rest."""

    def options() -> Iterator[tuple[Poly, list[Tangent], bool]]:
        seen = set()
        for is_log, lists in ((True, _log_tangents(scope, goal.poly)), (False, _exp_tangents(scope, goal.poly))):
            for tangents in lists:
                rest = goal.poly - total(SCALAR, (w * (_log_gap if is_log else _exp_gap)(x, a) for w, x, a in tangents))
                scope.fuel.burn(5 + len(rest.terms) // 2)
                if rest not in seen and scope.points.allow(rest):
                    seen.add(rest)
                    yield rest, tangents, is_log

    def attempt(rest: Poly, tangents: list[Tangent], is_log: bool) -> Theorem | None:
        proofs = [scope.prove(goal.about(rest, guess=True))]
        for w, x, a in tangents if proofs[0] else ():
            weight, bound = (
                scope.prove(Goal(w, False, goal.level - 1)),
                (_log_bound if is_log else _exp_bound)(scope, x, a),
            )
            proofs.append(weight and bound and times(weight, bound))
        return added(list(filter(None, proofs))) if all(proofs) else None

    return first(scope.fuel.try_with_half(attempt, *option) for option in islice(options(), MAX_ATTEMPTS))

"""Guesses the values of an unknown at which a goal is tightest. Nothing here needs a proof."""

from collections.abc import Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library.elementary import ONE, ZERO, exp, log
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.reals import polynomials, quotients
from matchproof.theory.search.reals.functions import atoms_in, exponent, grouped, linear_in, unknowns, unknowns_of
from matchproof.theory.search.reals.scope import Scope

MAX_DEPTH = 3


def solutions(scope: Scope, poly: Poly, x: Atom, depth: int = 0) -> Iterator[Poly]:
    """Values of x at which the polynomial may vanish, found by undoing one function after another."""
    groups = grouped(poly, lambda atom: x in unknowns_of(atom))
    if line := linear_in(poly, x):
        yield -line[1] * f.inverse(line[0])
    elif len(groups) == 1 and depth < MAX_DEPTH and (atom := poly.lone_atom) and atom.op == "log":
        yield from solutions(scope, atom.args[0] - ONE, x, depth + 1)
    elif len(groups) == 2 and depth < MAX_DEPTH:
        (low, b), (high, a) = groups.items()
        ratio, atom = -b * f.inverse(a), high[0]
        if not low and atom.op in ("log", "root") and len(high) == 1:
            rest = atom.args[0] - (exp(ratio) if atom.op == "log" else ratio**atom.detail)
        elif not low and set(high) == {x} and scope.points.sign(ratio) > 0:
            yield from (f.root(ratio, len(high)) * side for side in (1, -1))
            return
        elif all(each.op == "exp" or each is x for each in low + high) and scope.points.sign(ratio) > 0:
            exps = [exponent(tuple(each for each in key if each is not x)) for key in (low, high)]
            rest = exps[1] - exps[0] + log(x.poly) * (high.count(x) - low.count(x)) - log(ratio)
        else:
            return
        yield from solutions(scope, quotients.quotient(scope, rest).top, x, depth + 1)


def zeros(scope: Scope, term: Poly, x: Atom) -> list[Poly]:
    """Values of x at which a factor of the term's numerator vanishes."""
    found = factors(quotients.quotient(scope, term).top)[1]
    changing = (
        p for p, _ in found if x in unknowns(p) and (linear_in(p, x) or not scope.points.sign(p) or len(p.terms) < 4)
    )
    return [value for p in changing for value in solutions(scope, p, x)]


def usual(scope: Scope, poly: Poly, x: Atom) -> list[Poly]:
    """The ends of x's range; 0, 1 and the other unknowns; and where an exp is 1, a log is 0, or two of them agree."""
    facts = [theorem.poly for theorem in scope.facts if x in unknowns(theorem.poly)]
    found = [value for each in facts for value in solutions(scope, each, x)]
    found += [ZERO, ONE, *(y.poly for y in sorted(unknowns(poly) - {x}))]
    if unknowns(poly) == {x} and not all(unknowns(each) == {x} and linear_in(each, x) for each in facts):
        bounds = ((side, polynomials.lower_bound(scope, x.poly * side)) for side in (1, -1))
        found += [x.poly - bound.poly * side for side, bound in bounds if bound]
    logs = [atom.args[0] for atom in atoms_in(poly) if atom.op == "log"]
    powers = [exponent(key) for key in grouped(poly, lambda atom: atom.op == "exp")]
    for values in ([ONE, *logs[:4]], powers[:4]):
        gaps = (a - b for k, a in enumerate(values) for b in values[:k])
        found += [value for gap in gaps if linear_in(gap, x) for value in solutions(scope, gap, x)]
    return found

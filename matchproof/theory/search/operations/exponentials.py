"""The laws of exp and log as equations: each is split over the sums and products in its argument."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial, reduce
from math import gcd, lcm

from flint import fmpz

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.search import denominators, equality
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR

MAX_POWER = 12
log = partial(f.opaque, "log")
exp = partial(f.opaque, "exp")


def learn(context: Context, atoms: Iterable[Atom]) -> None:
    """Learns how each exp and log among the atoms splits."""
    atoms = list(atoms)
    arguments = [atom.args[0] for atom in atoms if atom.op == "exp"]
    # One base for each monomial, of which every multiple in sight is a whole power.
    bases: dict[Monomial, Fraction] = {}
    for monomial, c in (term for argument in arguments for term in argument.terms.items()):
        old = bases.get(monomial, Fraction(1) if any(s.op == "log" for s in monomial[0]) else abs(c))
        bases[monomial] = Fraction(gcd(old.numerator, c.numerator), lcm(old.denominator, c.denominator))
    for argument in arguments:
        _split_exp(context, argument, bases)
    for atom in atoms:
        if atom.op == "log" and (positive := context.prove_cheaply(f.pd(atom.args[0]), 2)):
            _split_log(context, positive)
            value, multiples = context.rewriter().reduce(positive.poly)
            if multiples:
                context.learn(inference.equal_values(log, rules.combine(multiples), positive.poly))
                context.learn_laws(value.atoms, 1)
                _split_log(context, inference.plus_zeros(positive, inference.scaled_multiples(multiples, -1)))


def _split_exp(context: Context, argument: Poly, bases: dict[Monomial, Fraction]) -> None:
    if sum(abs(c / bases[m]) for m, c in argument.terms.items()) > MAX_POWER:
        return
    partial_sum = scalar(0)
    context.learn(fact("exp-sum", [argument, scalar(0)], []))
    for monomial, c in argument.terms.items():
        base = Poly(SCALAR, {monomial: bases[monomial]})
        if c < 0:
            context.learn(fact("exp-sum", [base, -base], []))
        for _ in range(int(abs(c / bases[monomial]))):
            step = base if c > 0 else -base
            context.learn(fact("exp-sum", [partial_sum, step], []))
            partial_sum += step


def _product(context: Context, positives: list[Theorem]) -> Theorem:
    """The product of positive numbers. Learns that its log is the sum of theirs."""

    def times(a: Theorem, b: Theorem) -> Theorem:
        context.learn(fact("log-product", [a.poly, b.poly], [a, b]))
        return inference.times(a, b)

    return reduce(times, positives, rules.number(scalar(1)))


def _primes(n: int) -> list[Theorem]:
    """That each prime factor is positive; or the number itself, if it is large or has many."""
    found = fmpz(n).factor() if n < 10**12 else [(n, 1)]
    small = sum(k for _, k in found) <= MAX_POWER
    return [rules.number(scalar(int(p))) for p, k in (found if small else [(n, 1)]) for _ in range(k)]


def _split_log(context: Context, positive: Theorem) -> None:
    """Learns log x as a sum and difference of logs, by the positive factors of its numerator and denominators."""
    if not context.first_time(positive.poly, "log"):
        return
    top, bottoms = positive.poly, list[Theorem]()
    while (y := denominators.outermost(context, top)) and (below := context.prove_cheaply(f.pd(y.args[0]), 1)):
        step = denominators.clear(context, top, y)
        top, bottoms = step.numerator, bottoms + [below] * step.k
    unit, found = factors(top)
    tops = []
    for factor, k in found:
        if sign := context.prove_cheaply(f.pd(factor), 1) or context.prove_cheaply(f.pd(-factor), 1):
            tops += [sign] * k
        else:
            tops += filter(None, [context.prove_cheaply(f.pd(factor**k), 1)])
    left = _product(context, [positive, *bottoms, *_primes(unit.denominator)])
    right = _product(context, [*tops, *_primes(abs(unit.numerator))])
    if same := equality.same_value(context, "log", left.poly, right.poly):
        context.learn(same)
    for part in (*tops, *bottoms):
        if (atom := part.poly.lone_atom) and atom.op == "exp":
            context.learn(fact("exp-sum", [atom.args[0], scalar(0)], []))
        elif atom and atom.op == "root":
            power = _product(context, [part] * atom.detail)
            same = equality.same_value(context, "log", power.poly, atom.args[0])
            if same and (inner := equality.rewritten_to(context, power, atom.args[0])):
                context.learn(same)
                _split_log(context, inner)
        elif not atom:
            _split_log(context, part)


def _learn_logarithm(context: Context, equation: Theorem) -> None:
    """Learns the log of an equation between two positive products."""
    sides = [Poly(SCALAR, {m: abs(c)}) for m, c in sorted(equation.poly.terms.items(), key=lambda term: -term[1])]
    if len(sides) == 2 and sides[0] - sides[1] == equation.poly:
        context.learn_laws(equation.poly.atoms, 1)
        positive = [found for side in sides if (found := context.prove(f.pd(side), 0))]
        if len(positive) == 2:
            for side in positive:
                _split_log(context, side)
            context.learn(inference.equal_values(log, equation, sides[0]))


def learn_related(context: Context, poly: Poly) -> None:
    """Learns the laws for each exp and log near the polynomial, and the logs of equations between determinants."""
    learn(context, context.related_atoms(poly, "exp", "log"))
    if any(atom.op == "log" for atom in poly.atoms):
        for equation in [t for t in context.equations if any(atom.op == "det" for atom in t.poly.atoms)]:
            _learn_logarithm(context, equation)

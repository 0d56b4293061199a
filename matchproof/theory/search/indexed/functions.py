"""The laws of exp, log, abs and roots as steps towards a normal form. Each step is an equation old − new = 0.

Logarithms, absolute values and roots are split over products, and the exponentials in a product are merged.
"""

from collections.abc import Callable
from fractions import Fraction

from flint import fmpz

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Word, product, scalar
from matchproof.theory.library import elementary, inference, magnitudes, termwise
from matchproof.theory.library.coordinates import new_hole
from matchproof.theory.library.inference import chained, scaled_equation
from matchproof.theory.library.termwise import exp, log
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import excess
from matchproof.theory.search.algebra.summation import Step, plain
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import signs
from matchproof.theory.search.indexed.positions import is_index, is_magnitude, with_atoms

MAX_POWER = 8
PRIMES = (2, 3, 5, 7, 11, 13)


def splits(x: Poly) -> list[tuple[Poly, Poly]]:
    """Ways to write x as a product of two, with its content or one irreducible factor first."""
    if not x.atoms:
        return []
    if x.content != 1:
        return [(scalar(x.content), x * (1 / x.content))]
    unit, found = factors(x)
    return [(g, cofactor(unit, found, g)) for g, _ in found] if sum(k for _, k in found) > 1 else []


def _signed_split(context: Context, x: Poly, sign: Callable[[Context, Poly], Step]) -> tuple[Theorem, Theorem] | None:
    """The signs of two factors whose product is x."""
    for g, rest in splits(x):
        for side in (1, -1):
            if (first := sign(context, g * side)) and (second := sign(context, rest * side)):
                return first, second
    return None


def _exp(context: Context, atom: Atom) -> Step:
    (x,) = atom.args
    if not x.terms:
        return termwise.exp_of_zero()
    for (scalars, _), c in x.terms.items():
        is_root = len(scalars) == 1 and scalars[0].op == "log" and c.denominator == 2
        if is_root and (base := signs.positive(context, scalars[0].args[0])):
            half = scalars[0].poly * magnitudes.HALF
            square = chained([scaled_equation(termwise.exp_of_sum(half, half), -1), termwise.exp_of_log(base)])
            root = _root_of_power(elementary.exp_positive(half), square, base.poly, 2)
            return chained([termwise.exp_of_sum(half, x - half), scaled_equation(root, -exp(x - half))])
        is_power = len(scalars) == 1 and scalars[0].op == "log" and c.denominator == 1 and abs(c) <= MAX_POWER
        if is_power and (base := signs.positive(context, scalars[0].args[0])):
            one, undone = scalars[0].poly, termwise.exp_of_log(base)
            if c > 0:
                return chained([termwise.exp_of_sum(one, x - one), scaled_equation(undone, exp(x - one))])
            # exp(x + log u) = u·exp(x), divided by u
            raised = chained([termwise.exp_of_sum(one, x), scaled_equation(undone, exp(x))])
            return chained(
                [scaled_equation(raised, -f.inverse(base.poly)), scaled_equation(inference.cancelled(base), -exp(x))]
            )
    return None


def _log(context: Context, atom: Atom) -> Step:
    (x,) = atom.args
    if (c := x.constant) is not None:
        return _log_of_number(c) if c > 0 else None
    if (inner := x.lone_atom) is None:
        pair = _signed_split(context, x, signs.positive)
        return pair and termwise.log_of_product(*pair)
    if inner.op == "exp":
        return elementary.log_of_exp(inner.args[0])
    if inner.op not in ("inv", "root") or (base := signs.positive(context, inner.args[0])) is None:
        return None
    if inner.op == "inv":
        whole = inference.equal_values(log, inference.cancelled(base), base.poly * x)
        split = termwise.log_of_product(base, inference.reciprocal(base))
        return chained([scaled_equation(split, -1), whole, termwise.log_of_one()])
    k, root = inner.detail, magnitudes.root_sign(base, inner.detail)
    steps, power = [scaled_equation(inference.equal_values(log, magnitudes.root_power(base, k), x**k), -1)], root
    for _ in range(k - 1):
        steps.append(termwise.log_of_product(power, root))
        power = inference.times(power, root)
    return scaled_equation(chained(steps), Fraction(-1, k))


def _log_of_number(c: Fraction) -> Step:
    def of_product(a: Fraction, b: int) -> Theorem:
        return termwise.log_of_product(rules.number(scalar(a)), rules.number(scalar(b)))

    if c == 1:
        return termwise.log_of_one()
    if c.denominator != 1:
        return scaled_equation(of_product(c, c.denominator), -1)
    prime = next((p for p in PRIMES if c % p == 0 and p < c < 2**MAX_POWER), None)
    return of_product(c / prime, prime) if prime else None


def _max(context: Context, atom: Atom) -> Step:
    x, y = atom.args
    if not is_magnitude(atom):
        ordered = signs.nonnegative(context, x - y) or signs.nonnegative(context, y - x)
        return ordered and magnitudes.larger(x if ordered.poly == x - y else y, ordered)
    if pairs := splits(x):
        return magnitudes.magnitude_of_product(*pairs[0])
    sign = signs.nonnegative(context, x) or signs.nonnegative(context, y)
    return sign and magnitudes.magnitude_of_signed(sign)


def _root(context: Context, atom: Atom) -> Step:
    (x,), k = atom.args, atom.detail
    if (c := x.constant) is not None:
        value = _rational_root(c, k) if c >= 0 else None
        return None if value is None else _root_of_power(elementary.number(value), rules.number(x * 0), x, k)
    unit, found = factors(x)
    if unit == 1 and len(found) == 1 and found[0][1] == k:
        g = found[0][0]
        if k == 2:
            return _root_of_power(magnitudes.magnitude_sign(g), magnitudes.magnitude_square(g), x, k)
        sign = signs.nonnegative(context, g)
        return sign and _root_of_power(sign, rules.number(x * 0), x, k)
    for g, power in found if k == 2 else ():
        if power >= 2 and (rest := signs.nonnegative(context, _without_square(unit, found, g))):
            return magnitudes.root_of_product(inference.gram(g), rest, k)
    pair = _signed_split(context, x, signs.nonnegative)
    return pair and magnitudes.root_of_product(*pair, k)


def _without_square(unit: Fraction, found: list[tuple[Poly, int]], g: Poly) -> Poly:
    return cofactor(unit, [(h, k - (h is g)) for h, k in found], g)


def _rational_root(c: Fraction, k: int) -> Fraction | None:
    value = Fraction(*(int(fmpz(n).root(k)) for n in (c.numerator, c.denominator)))
    return value if value**k == c else None


def _root_of_power(y: Theorem, power: Theorem, x: Poly, k: int) -> Theorem:
    """ᵏ√x = y from y ≥ 0 and yᵏ − x = 0."""
    raised = y
    for _ in range(k - 1):
        raised = inference.times(raised, y)
    sign, back = inference.plus_zeros(raised, [inference.multiple(power, -1)]), scaled_equation(power, -1)
    return magnitudes.equal_by_powers(
        magnitudes.root_sign(sign, k), y, k, chained([magnitudes.root_power(sign, k), back])
    )


def _inverse(context: Context, atom: Atom) -> Step:
    if (inner := atom.args[0].lone_atom) is None or inner.op != "exp":
        return None
    x = inner.args[0]
    one = chained([termwise.exp_of_sum(x, -x), scaled_equation(termwise.exp_of_zero(), -1)])
    return chained(
        [scaled_equation(one, atom.poly), scaled_equation(inference.cancelled(elementary.exp_positive(x)), exp(-x))]
    )


# The step for each scalar function, once its arguments are in normal form.
OF_ATOM: dict[str, Callable[[Context, Atom], Step]] = {
    "exp": _exp, "log": _log, "max": _max, "root": _root, "inv": _inverse,
}  # fmt: skip


def of_product(context: Context, scalars: Word, *, is_summed: bool) -> tuple[Theorem, Word] | None:
    """A step for some factors of a product, and those factors. Outside a sum, a power of one exponential stays."""
    exponentials = [atom for atom in (scalars if is_summed else dict.fromkeys(scalars)) if atom.op == "exp"]
    if len(exponentials) > 1:
        a, b = exponentials[:2]
        return scaled_equation(termwise.exp_of_sum(a.args[0], b.args[0]), -1), (a, b)
    for atom in dict.fromkeys(scalars):
        count = scalars.count(atom)
        if atom.op == "inv" and (base := atom.args[0].lone_atom) and base in scalars:
            context.learn_laws([atom], 1)
            if atom in context.inverses:
                return context.inverses[atom], (atom, base)
        elif count > 1 and is_magnitude(atom):
            return magnitudes.magnitude_square(atom.args[0]), (atom, atom)
        elif atom.op == "root" and count >= atom.detail and (sign := signs.nonnegative(context, atom.args[0])):
            return magnitudes.root_power(sign, atom.detail), (atom,) * atom.detail
        elif atom.op == "trace" and (step := _beside_delta(atom, excess(scalars, (atom,)))):
            return step, scalars
    return None


def _beside_delta(delta: Atom, others: Word) -> Step:
    """The step for eᵢᵀeᵢ = 1, or else the one that puts i for j beside Kronecker's delta eᵢᵀeⱼ."""
    ends = sorted(plain(letter) for letter in delta.args)
    if len(ends) != 2 or not all(map(is_index, ends)):
        return None
    (i, j), rest = ends, product(others)
    if i is j:
        return scaled_equation(fact("unit-vector", [i.poly], []), rest)
    if j not in rest.free:
        return None
    hole, same, apart = new_hole(j.dims, rest, i), f.zero(j.poly - i.poly), f.zero(delta.poly)
    moved = rules.equals_for_equals(rules.assume(same), j.poly, hole, with_atoms(rest, {j: hole.poly}))
    cases = [scaled_equation(moved, delta.poly), scaled_equation(rules.assume(apart), moved.poly)]
    proofs = map(rules.discharge, cases, (same, apart))
    return tautology(cases[0].conclusion, [fact("unit-vectors", [j.poly, i.poly], []), *proofs])

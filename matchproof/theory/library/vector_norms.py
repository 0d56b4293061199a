"""The 1-norm, the 2-norm and the maximum norm of a vector."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.library.averages import VECTOR, at_new_index
from matchproof.theory.library.coordinates import new_index, pick
from matchproof.theory.library.generic import proves_once, without_witnesses
from matchproof.theory.library.inference import added, from_powers, gram, multiple, plus_zeros, times
from matchproof.theory.library.magnitudes import at_most_magnitude, magnitude, magnitude_sign, magnitude_square


def _magnitudes(x: Poly, i: Atom) -> tuple[Poly, Theorem]:
    """The vector |x|, and that its entry at i is |xᵢ|."""
    j = new_index(x.shape[0], x, i)
    term = magnitude(j.poly.T @ x)
    return f.summed(j, term * j.poly), pick(j, term, i.poly)


def _below_norm(x: Poly, i: Atom) -> Theorem:
    """‖x‖∞ − |xᵢ| ≥ 0"""
    v, entry = _magnitudes(x, i)
    return plus_zeros(magnitudes.below_largest(v, i.poly), [multiple(entry)])


def _squares(x: Poly, i: Atom) -> Theorem:
    """xᵀx = Σᵢ xᵢ²"""
    return fact("trace-in-coordinates", [x @ x.T], [])


@proves_once(let={"x": VECTOR, "y": VECTOR}, show="abs(sum(x[i]*y[i], i, n)) <= norm(x, 1)*norm(y, oo)")
def holder(x: Poly, y: Poly) -> Theorem:
    """Hölder's inequality for the 1-norm and the maximum norm"""
    i, (xi, yi) = at_new_index(x, y)
    # 2(|x|M − xy) = (|x| + x)(M − y) + (|x| − x)(M + y)
    room = [added([_below_norm(y, i), at_most_magnitude(side)]) for side in (yi, -yi)]
    parts = [at_most_magnitude(side) for side in (-xi, xi)]
    twice = [added(list(map(times, parts, room[::side]))) for side in (1, -1)]
    above, below = (inference.scaled(magnitudes.HALF, rules.sum_terms(each, i)) for each in twice)
    return magnitudes.magnitude_at_most(f.summed(i, xi * yi), above, below)


@proves_once(let={"x": VECTOR}, show="norm(x, oo) <= norm(x) <= norm(x, 1) <= sqrt(n)*norm(x)")
def norm_comparison(x: Poly) -> list[Theorem]:
    """The maximum norm, the 2-norm and the 1-norm rise in this order, and the last by at most √n"""
    i, (xi,) = at_new_index(x)
    energy, count = inference.weakened(gram(x)), inference.traced(inference.identity(x.shape[0]))
    length, squared = (
        magnitudes.root_sign(energy, 2),
        inference.chained([magnitudes.root_power(energy, 2), _squares(x, i)]),
    )
    size, square = magnitude_sign(xi), magnitude_square(xi)

    entry = from_powers(
        length, size.poly, 2, plus_zeros(termwise.below_sum(i, gram(xi)), [multiple(squared), multiple(square, -1)])
    )
    v, picked = _magnitudes(x, i)
    attained = rules.assume(f.zero(i.poly.T @ v - f.opaque("max_entry", v)))
    largest = plus_zeros(entry, [multiple(attained), multiple(picked, -1)])
    first = without_witnesses(largest, magnitudes.largest_entry(v)[1], [i], [attained.conclusion])

    spread = rules.sum_terms(plus_zeros(times(size, termwise.below_sum(i, size)), [multiple(square)]), i)
    second = from_powers(rules.sum_terms(size, i), length.poly, 2, plus_zeros(spread, [multiple(squared, -1)]))

    minor = inference.as_inequality(inference.scaled_equation(square, -1))
    schwarz = termwise.cauchy_schwarz(i, inference.weakened(inference.identity(1)), gram(xi), size.poly, minor)
    zeros = [multiple(squared, count.poly), multiple(magnitudes.root_power(count, 2), length.poly**2)]
    bound = times(magnitudes.root_sign(count, 2), length)
    return [first, second, from_powers(bound, f.summed(i, size.poly), 2, plus_zeros(schwarz, zeros))]


@proves_once(let={"x": VECTOR}, show="norm(x, 1) <= n*norm(x, oo)")
def one_norm_by_maximum(x: Poly) -> Theorem:
    """The 1-norm is at most n times the maximum norm"""
    i, _ = at_new_index(x)
    return rules.sum_terms(_below_norm(x, i), i)

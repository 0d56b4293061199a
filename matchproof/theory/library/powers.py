"""Derived steps on a power cⁿ with a size as exponent and any base, which the kernel writes as det(c·Iₙ)."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, eye, scalar
from matchproof.theory.library import determinants, inference
from matchproof.theory.library.blocks import partition
from matchproof.theory.library.equations import between
from matchproof.theory.library.inference import multiple, plus_zeros
from matchproof.theory.sizes import Size


def power_of_zero(n: Size) -> Theorem:
    """det(0·Iₙ) = 0, since the zero matrix has no inverse."""
    nothing = eye(n) * 0
    vanishes = f.zero(f.det(nothing))
    undoes = inference.cancellations(rules.assume(f.negation(vanishes)), nothing)[0]
    absurd = inference.contradiction(inference.traced(plus_zeros(inference.identity(n), [multiple(undoes)])))
    return tautology(vanishes, [rules.discharge(absurd, f.negation(vanishes))])


def either_sign(n: Size) -> Theorem:
    """That (−1)ⁿ is 1 or −1."""
    sign, one = f.det(-eye(n)), scalar(1)
    square = rules.combine(
        [multiple(determinants.of_identity(n)), multiple(determinants.of_product(-eye(n), -eye(n)), -1)]
    )
    gaps = [sign - one, sign + one]
    neither = [f.negation(f.zero(gap)) for gap in gaps]
    nonzero = fact("nonzero-product", gaps, list(map(rules.assume, neither)))
    absurd = rules.discharge(rules.discharge(nonzero, neither[0]), neither[1])
    return tautology(f.either(*map(f.zero, gaps)), [square, absurd])


def sign_of_sum(m: Size, n: Size) -> Theorem:
    """(−1)ᵐ⁺ⁿ − (−1)ᵐ·(−1)ⁿ = 0, since −I is the product of the reflections in two parts."""
    parts = partition(m, n)
    p, of_p = parts.first_row_determinant(-eye(m), Poly((m, n), {}))
    q, of_q = parts.swapped.first_row_determinant(-eye(n), Poly((n, m), {}))
    product = rules.combine([multiple(parts.whole, -2), between(parts.j * 4, parts.jk, parts.k.T)])
    steps = [(determinants.of_equal(p @ q, product), scalar(-1)), (of_p, f.det(q)), (of_q, f.det(-eye(m)))]
    return plus_zeros(determinants.of_product(p, q), [multiple(*step) for step in steps])

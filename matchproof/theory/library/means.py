"""Lemmas that compare means and products of a few numbers."""

from fractions import Fraction
from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import elementary, inference
from matchproof.theory.library.elementary import ONE, Exponential, exp, log
from matchproof.theory.library.exponentials import exp_convex
from matchproof.theory.library.generic import proves_once
from matchproof.theory.library.inference import added, gram, multiple, plus_zeros, reciprocal, scaled, times
from matchproof.theory.library.scalars import exp_tangent

XY = {"x": "real", "y": "real"}
XYZ, SIGNS = {**XY, "z": "real"}, ["x >= 0", "y >= 0", "z >= 0"]


def _mean_above_root(signs: tuple[Theorem, ...], powers: Theorem) -> Theorem:
    """That the mean of n numbers is at least the root of their product, from the same for the n-th powers."""
    n, product = len(signs), elementary.product(signs)
    root, defining = inference.parts(rules.root(product, n))
    mean = scaled(Fraction(1, n), added(signs))
    return inference.from_powers(mean, root.poly, n, plus_zeros(powers, [multiple(defining, -1)]))


@proves_once(let={**XY, "c": "real"}, assume=["c > 0"], show="x*y <= c*x**2/2 + y**2/(2*c)")
def young(x: Poly, y: Poly, c: Poly, positive: Theorem) -> Theorem:
    """Young's inequality, with a weight"""
    square = times(reciprocal(positive), gram(c * x - y))
    return scaled(Fraction(1, 2), plus_zeros(square, [multiple(inference.cancelled(positive), x * y * 2 - c * x * x)]))


@proves_once(
    let={**XY, "p": "real", "q": "real"},
    assume=["x > 0", "y > 0", "p > 0", "q > 0", "1/p + 1/q == 1"],
    show="x*y <= x**p/p + y**q/q",
)
def young_for_powers(x: Poly, y: Poly, p: Poly, q: Poly, *premises: Theorem) -> Theorem:
    """Young's inequality for conjugate exponents"""
    # Each power lies above the tangent of exp at log(xy).
    whole = Exponential.of_log(premises[0]) * Exponential.of_log(premises[1])
    point, pairs = whole.exponent, ((log(x), premises[2]), (log(y), premises[3]))
    tangents = [times(reciprocal(k), exp_tangent([k.poly * level, point], [])) for level, k in pairs]
    zeros = [multiple(inference.cancelled(k), exp(point) * level) for level, k in pairs]
    return plus_zeros(
        added(tangents), [*zeros, multiple(premises[4], exp(point) * (ONE - point)), multiple(whole.equation)]
    )


@proves_once(let=XY, assume=SIGNS[:2], show="sqrt(x*y) <= (x + y)/2")
def am_gm_two(x: Poly, y: Poly, *signs: Theorem) -> Theorem:
    """The geometric mean of two numbers is at most their arithmetic mean"""
    return _mean_above_root(signs, gram((x - y) * Fraction(1, 2)))


@proves_once(let=XYZ, assume=SIGNS, show="(x*y*z)**(1/3) <= (x + y + z)/3")
def am_gm_three(x: Poly, y: Poly, z: Poly, *signs: Theorem) -> Theorem:
    """The geometric mean of three numbers is at most their arithmetic mean"""
    # (x + y + z)³ − 27xyz = ½ Σ (x + y + 7z)(x − y)²
    turns = (signs[k:] + signs[:k] for k in range(3))
    terms = [times(added([a, b, scaled(Fraction(7), c)]), gram(a.poly - b.poly)) for a, b, c in turns]
    return _mean_above_root(signs, scaled(Fraction(1, 54), added(terms)))


@proves_once(
    let={**XY, "t": "real"}, assume=["x > 0", "y > 0", "t >= 0", "t <= 1"], show="x**t*y**(1 - t) <= t*x + (1 - t)*y"
)
def weighted_am_gm(x: Poly, y: Poly, t: Poly, *premises: Theorem) -> Theorem:
    """A weighted geometric mean is at most the arithmetic mean with the same weights"""
    weights = (t, ONE - t)
    zeros = [multiple(Exponential.of_log(sign).equation, -w) for sign, w in zip(premises, weights, strict=False)]
    split = Exponential.itself(t * log(x)) * Exponential.itself(weights[1] * log(y))
    return plus_zeros(exp_convex([log(x), log(y), t], premises[2:]), [*zeros, multiple(split.equation)])


@proves_once(
    let={**XY, "a": "real", "b": "real"}, assume=["a > 0", "b > 0"], show="(x + y)**2/(a + b) <= x**2/a + y**2/b"
)
def engel(x: Poly, y: Poly, a: Poly, b: Poly, *positive: Theorem) -> Theorem:
    """The Cauchy-Schwarz inequality in Engel's form, or Titu's lemma"""
    # With t = (x + y)/(a + b), the gap is (x − at)²/a + (y − bt)²/b.
    t, pairs = (x + y) * f.inverse(a + b), list(zip((x, y), positive, strict=True))
    squares = [times(reciprocal(w), gram(top - w.poly * t)) for top, w in pairs]
    zeros = [multiple(inference.cancelled(w), top * t * 2 - w.poly * t * t) for top, w in pairs]
    return plus_zeros(added(squares), [*zeros, multiple(inference.cancelled(added(positive)), -(x + y) * t)])


@proves_once(let=XYZ, assume=SIGNS, show="x*(x - y)*(x - z) + y*(y - z)*(y - x) + z*(z - x)*(z - y) >= 0")
def schur_inequality(x: Poly, y: Poly, z: Poly, *signs: Theorem) -> list[Theorem]:
    """Schur's inequality"""
    proofs = [fact("trichotomy", [gap], []) for gap in (x - y, y - z, z - x)]
    for a, b, c in permutations(signs):
        # For a ≥ b ≥ c the sum is (a − b)²(a + b − c) + c(a − c)(b − c).
        upper, lower = rules.assume(f.psd(a.poly - b.poly)), rules.assume(f.psd(b.poly - c.poly))
        terms = [
            elementary.product(each) for each in ([upper, upper, added([a, lower])], [c, added([upper, lower]), lower])
        ]
        proofs.append(elementary.discharged(added(terms), [upper.conclusion, lower.conclusion]))
    return proofs

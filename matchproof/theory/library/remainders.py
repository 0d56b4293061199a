"""The inequalities between numbers behind Chernoff's method. Most bound a remainder of exp by its second slope."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import derivative
from matchproof.theory.kernel.rules import Theorem, assume
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import calculus, elementary, inference, termwise
from matchproof.theory.library.elementary import ONE, ZERO, exp, exp_positive, log, number, product
from matchproof.theory.library.exponentials import exp_convex
from matchproof.theory.library.inference import added, equal_values, gram, multiple, plus_zeros, times, weakened
from matchproof.theory.library.once import once
from matchproof.theory.library.replacement import replaced
from matchproof.theory.sizes import SCALAR

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
_T, _END = (variable(f"along:{k}", SCALAR) for k in range(2))


def remainder(x: Poly) -> Poly:
    return exp(x) - ONE - x


def _evaluated(theorem: Theorem) -> Theorem:
    """The theorem with 1 for exp(0), and 0 for log(1)."""
    for term, equation in ((exp(ZERO), termwise.exp_of_zero()), (log(ONE), termwise.log_of_one())):
        template = replaced(theorem.poly, {term.atoms[0]: _END.poly})
        theorem = inference.transferred(theorem, rules.equals_for_equals(equation, term, _END, template), -1)
    return theorem


def _above_the_tangent(term: Poly, curvature: Theorem, *smooth: Theorem) -> Theorem:
    """φ(1) − φ(0) − φ′(0) ≥ 0 for a term φ in `_T`, from φ″ ≥ 0, which may assume `_T` > 0, and what makes φ smooth."""
    slope, end = derivative(term, _T), {_T: _END.poly}
    rises = elementary.mean_value(_T, slope, ZERO, weakened(assume(f.pd(_END.poly))), [weakened(curvature), *smooth])
    gap = f.substitute(term, end) - _END.poly * f.substitute(slope, {_T: ZERO})
    return _evaluated(calculus.rise(_END, gap, rises, *(elementary.substituted(each, end) for each in smooth)))


def _mixture(weight: Theorem, rest: Theorem, x: Poly, y: Poly) -> Theorem:
    """(1 − p)·eˣ + p·eʸ > 0, from p ≥ 0 and 1 − p ≥ 0."""
    none, some = map(assume, (cases := termwise.zero_or_positive(weight)).conclusion.args)
    at_zero = plus_zeros(exp_positive(x), [multiple(none, exp(y) - exp(x))])
    return termwise.by_cases(cases, [at_zero, added([times(some, exp_positive(y)), times(rest, exp_positive(x))])])


@once
def _two_points(p: Poly, x: Poly, y: Poly) -> Theorem:
    """exp((1 − p)x + py + (y − x)²/8) − (1 − p)eˣ − peʸ ≥ 0, from p ≥ 0 and 1 − p ≥ 0."""
    t, weights = _T.poly, (assume(f.psd(p)), assume(f.psd(ONE - p)))
    positive, width = _mixture(*weights, t * x, t * y), y - x
    whole, over = positive.poly, f.inverse(positive.poly)
    exponent = t * (x + p * width) + (t * width) ** 2 * Fraction(1, 8)
    # The second slope is the square of (y − x)·(A − B)/(2A + 2B), for the two parts A and B of the mixture.
    square = gram(width * over * (whole - p * exp(t * y) * 2) * HALF)
    rest = over * derivative(derivative(whole, _T), _T) - width**2 * (ONE + over * whole) * Fraction(1, 4)
    curvature = plus_zeros(square, [multiple(inference.cancelled(positive), rest)])
    logs = _above_the_tangent(exponent - log(whole), curvature, positive, elementary.nonzero(positive))
    end = _mixture(*weights, x, y)
    return plus_zeros(termwise.exponentiated(log(end.poly), logs), [multiple(termwise.exp_of_log(end))])


def _share(x: Poly, a: Poly, b: Poly) -> tuple[Theorem, Theorem, Theorem]:
    """p ≥ 0, 1 − p ≥ 0 and (b − a)p − (x − a) = 0 for p = (x − a)/(b − a), assuming a ≤ x ≤ b. If a = b then p is 0."""
    above, below, over = assume(f.psd(x - a)), assume(f.psd(b - x)), f.inverse(b - a)
    none, some = map(assume, (cases := termwise.zero_or_positive(added([above, below]))).conclusion.args)
    at_start = termwise.squeezed(above, plus_zeros(below, [multiple(none, -1)]))
    cancels, positive = inference.cancelled(some), inference.reciprocal(some)
    pairs = (
        (inference.as_inequality(inference.scaled_equation(at_start, over)), times(positive, above)),
        (
            plus_zeros(number(1), [multiple(at_start, -over)]),
            plus_zeros(times(positive, below), [multiple(cancels, -1)]),
        ),
        (inference.scaled_equation(at_start, cancels.poly), inference.scaled_equation(cancels, x - a)),
    )
    weight, rest, equation = (termwise.by_cases(cases, pair) for pair in pairs)
    return weight, rest, equation


def chord(s: Poly, x: Poly, a: Poly, b: Poly) -> Poly:
    """The value at x of the line that meets exp(s·x) at a and at b."""
    return exp(s * a) + (x - a) * f.inverse(b - a) * (exp(s * b) - exp(s * a))


@once
def below_the_chord(s: Poly, x: Poly, a: Poly, b: Poly) -> Theorem:
    """chord − exp(sx) ≥ 0, from x − a ≥ 0 and b − x ≥ 0."""
    weight, rest, equation = _share(x, a, b)
    moved = equal_values(exp, inference.scaled_equation(equation, s), s * (x + equation.poly))
    return plus_zeros(exp_convex([s * b, s * a, weight.poly], [weight, rest]), [multiple(moved)])


@once
def above_the_chord(s: Poly, x: Poly, a: Poly, b: Poly) -> Theorem:
    """exp(sx + s²(b − a)²/8) − chord ≥ 0, from x − a ≥ 0 and b − x ≥ 0."""
    weight, rest, equation = _share(x, a, b)
    exponent = s * (x + equation.poly) + (s * (b - a)) ** 2 * Fraction(1, 8)
    moved = equal_values(exp, inference.scaled_equation(equation, s), exponent)
    return plus_zeros(_two_points(weight.poly, s * a, s * b, weight, rest), [multiple(moved, -1)])


@once
def below_the_parabola(s: Poly, x: Poly, b: Poly) -> Theorem:
    """x²·remainder(sb)/b² − remainder(sx) ≥ 0, from s ≥ 0, b − x ≥ 0 and b > 0."""
    at, positive = _T.poly * s, assume(f.pd(b))
    ordered = termwise.exponentiated(at * x, product(map(assume, (f.pd(_T.poly), f.psd(s), f.psd(b - x)))))
    found = _above_the_tangent(x * x * remainder(at * b) - b * b * remainder(at * x), times(gram(s * x * b), ordered))
    square = times(positive, positive)
    return plus_zeros(
        times(inference.reciprocal(square), found), [multiple(inference.cancelled(square), remainder(s * x))]
    )


@once
def below_half_the_square(x: Poly) -> Theorem:
    """x²/2 − remainder(x) ≥ 0, from −x ≥ 0."""
    at = _T.poly * x
    ordered = _evaluated(termwise.exponentiated(at, times(assume(f.pd(_T.poly)), assume(f.psd(-x)))))
    return _above_the_tangent(at * at * HALF - remainder(at), times(gram(x), ordered))


@once
def _below_the_geometric_series(x: Poly) -> Theorem:
    """x²/2 − (1 − x/3)·remainder(x) ≥ 0"""
    at = _T.poly * x
    curvature = product([number(THIRD), gram(x), _evaluated(termwise.above_tangent(ZERO, at))])
    return _above_the_tangent(at * at * HALF - (ONE - at * THIRD) * remainder(at), curvature)


def parameter(d: Poly, level: Poly) -> Poly:
    """The λ at which Chernoff's method shows that a deviation d has a probability of at most exp(−level)."""
    return level * f.inverse(d) * 2


@once
def gaussian_exponent(d: Poly, level: Poly, v: Poly) -> Theorem:
    """dλ − vλ²/2 − level ≥ 0 at the `parameter`, from d > 0, level > 0 and d² − 2v·level ≥ 0."""
    cancels = inference.cancelled(assume(f.pd(d)))
    found = product([assume(f.pd(level)), gram(f.inverse(d)), assume(f.psd(d * d - v * level * 2))])
    return plus_zeros(found, [multiple(cancels, -level * cancels.poly)])


def bernstein_gap(d: Poly, level: Poly, a: Poly, b: Poly) -> Poly:
    return d * d - level * (a * b * b + b * d * THIRD) * 2


@once
def bernstein_exponent(d: Poly, level: Poly, a: Poly, b: Poly) -> Theorem:
    """dλ − a·remainder(bλ) − level ≥ 0 at the `parameter`, from d > 0, level > 0, b² > 0 and `bernstein_gap` ≥ 0."""
    y, equation = b * parameter(d, level), inference.scaled_equation(inference.cancelled(assume(f.pd(d))), level * 2)
    parts = [
        times(elementary.exp_above_line(y), assume(f.psd(bernstein_gap(d, level, a, b)))),
        times(gram(d), _below_the_geometric_series(y)),
    ]
    # With dλ = 2·level, they add up to 2·level·b²·(level − a·remainder(bλ)).
    rest = b * d * remainder(y) * THIRD + b * b * (equation.poly + level * 4) * HALF
    factor = product([number(2), assume(f.pd(level)), assume(f.pd(b * b))])
    found = inference.divided(plus_zeros(added(parts), [multiple(equation, -rest)]), factor, level - a * remainder(y))
    return plus_zeros(found, [multiple(equation)])


def at_the_best_parameter(t: Atom, each: Theorem, v: Theorem, level: Theorem, radius: Theorem, gap: Theorem) -> Theorem:
    """r − d ≥ 0, from level − dt + vt²/2 ≥ 0 for any t > 0, v ≥ 0, level ≥ 0, r ≥ 0 and r² − 2v·level ≥ 0."""
    d = -f.substitute(derivative(each.poly, t), {t: ZERO})
    wrong, leading = assume(f.pd(d - radius.poly)), weakened(inference.scaled(HALF, v))
    cases = inference.by_trichotomy(f.either(f.pd(t.poly), f.psd(-t.poly)), t.poly)
    otherwise = added([level, times(assume(f.psd(-t.poly)), added([wrong, radius])), times(leading, gram(t.poly))])
    small = calculus.discriminant(t, weakened(termwise.by_cases(cases, [each, otherwise])), leading)
    return inference.refuting_by_sum(wrong.conclusion, elementary.powers_rise(radius, wrong, 2), small, gap)

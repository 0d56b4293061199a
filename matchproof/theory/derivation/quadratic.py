"""The minimiser of a quadratic loss, and its limit as a weight grows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from matchproof.theory.derivation.bridge import Bridge, NoClosedForm, spelling, terms, text
from matchproof.theory.kernel.functions import is_polynomial
from matchproof.theory.kernel.terms import Atom, Poly, flipped
from matchproof.theory.sizes import SCALAR


@dataclass(frozen=True)
class Quadratic:
    """The gradient is hessian·w − pull or, if `from_right`, w·hessian − pull."""

    loss: Any
    gradient: Any
    hessian: Any
    pull: Any
    from_right: bool = False


def degree(scalars: tuple[Atom, ...], w: Atom) -> int:
    return sum(w in letter.free for atom in scalars for letter in (atom.args if atom.op == "trace" else (atom,)))


def _obstacle(atoms: Iterable[Atom], w: Atom) -> Atom | None:
    """The outermost atom that holds w and is no product."""
    atom = next((atom for atom in atoms if not is_polynomial(atom, w)), None)
    return _obstacle(atom.args, w) if atom and atom.op in ("T", "trace") else atom


def summands(bridge: Bridge, poly: Poly, w: Atom) -> list[tuple[Any, Any]]:
    """A scalar polynomial as pairs: a factor free of w, and the part that holds w."""
    if obstacle := _obstacle(poly.atoms, w):
        cause = f"it is not a polynomial in {w} that is written with dot, @ and trace"
        raise NoClosedForm(f"{cause}: {w} stands inside {spelling(obstacle)}")
    pairs = []
    for (scalars, _), c in poly.terms.items():
        factor = bridge.poly(Poly(SCALAR, {(tuple(s for s in scalars if w not in s.free), ()): c}))
        words = [s.args for s in scalars if w in s.free]
        if w.shape == SCALAR:
            pairs.append((factor, bridge.atom(w) ** len(words)))
            continue
        if len(words) == 2 and w.dims[1] == 1:
            # (wᵀa)(bᵀw) is one word, wᵀ(abᵀ)w.
            first, second = (word if word[-1] is w else flipped(word) for word in words)
            words = [flipped(first) + second]
        pairs.append((factor, sp.Mul(*(sp.Trace(bridge.word(word)) for word in words))))
    return pairs


def differentiate(bridge: Bridge, loss: Poly, w: Atom) -> Quadratic:
    pairs, unknown = summands(bridge, loss, w), bridge.atom(w)
    if (found := max((degree(scalars, w) for scalars, _ in loss.terms), default=0)) != 2:
        raise NoClosedForm(f"it has degree {found} in {w}, and must be quadratic")
    whole = sp.Add(*(factor * part for factor, part in pairs))
    if w.shape == SCALAR:
        gradient = sp.diff(whole, unknown)
        return Quadratic(whole, gradient, sp.diff(gradient, unknown), -gradient.subs(unknown, 0))
    if any(isinstance(part, sp.Mul) for _, part in pairs):
        raise NoClosedForm(f"it multiplies two traces of {w}")
    # Term by term: SymPy 1.14 differentiates a sum of traces to 0.
    nothing = sp.ZeroMatrix(*unknown.shape)
    gradient = bridge.tidy(sum((factor * part.diff(unknown) for factor, part in pairs if part.has(unknown)), nothing))
    pull = sum(
        (-c * sp.MatMul(*factors) for c, factors in terms(gradient) if not sp.MatMul(*factors).has(unknown)),
        nothing,
    )
    linear = [(c, factors) for c, factors in terms(gradient) if sp.MatMul(*factors).has(unknown)]
    for end, rest, n in ((-1, slice(None, -1), unknown.rows), (0, slice(1, None), unknown.cols)):
        if all(factors[end] == unknown for _, factors in linear):
            hessian = sp.MatAdd(*(c * sp.MatMul(sp.Identity(n), *factors[rest]) for c, factors in linear))
            return Quadratic(whole, gradient, hessian.doit(), pull.doit(), from_right=end == 0)
    raise NoClosedForm(f"its gradient multiplies {w} from both sides, which gives a Sylvester equation")


def _content(matrix: Any) -> Any:
    return sp.gcd([c.as_content_primitive()[0] for c, _ in terms(matrix)] or [1])


def _system(quadratic: Quadratic) -> tuple[Any, Any]:
    """The Hessian and the pull, without their common numerical factor."""
    h, b = quadratic.hessian, quadratic.pull
    if not h.is_Matrix:
        return h, b
    return sp.expand(h / _content(h)).doit(), sp.expand(b / _content(h)).doit()


def minimiser(bridge: Bridge, quadratic: Quadratic, *, invertible: bool) -> Any:
    h, b = _system(quadratic)
    if not h.is_Matrix:
        return sp.factor(b / h)
    solve = bridge.matrix(f"{'inv' if invertible else 'pinv'}({text(h)})", h.shape, symmetric=True)
    return (b * solve if quadratic.from_right else solve * b).doit()


def limit(bridge: Bridge, quadratic: Quadratic, weight: Any) -> Any:
    """The limit of the minimiser, for a Hessian that is invertible at large weights."""
    h, b = _system(quadratic)
    if not h.is_Matrix:
        return _finite_limit(b / h, weight)
    b = bridge.tidy(b.T) if quadratic.from_right else b
    found = _by_spectrum(bridge, h, b, weight) or [_by_orders(bridge, h, b, weight)]
    whole = sum(found, sp.ZeroMatrix(*b.shape))
    return bridge.tidy(whole.T if quadratic.from_right else whole)


def _finite_limit(expression: Any, weight: Any) -> Any:
    value = sp.limit(expression, weight, sp.oo)
    if value.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit, sp.sign):
        raise NoClosedForm("SymPy finds no finite limit")
    return value


def _onto_range(bridge: Bridge, q: Any) -> tuple[Any, Any]:
    pseudo = bridge.matrix(f"pinv({text(q)})", q.shape, symmetric=True)
    return pseudo, q * pseudo


def _by_spectrum(bridge: Bridge, h: Any, b: Any, weight: Any) -> list[Any] | None:
    """The limit where H = αI + βQ: H⁻¹ acts on an eigenvalue q of Q as 1/(α + βq), and q = 0 is a case apart."""
    one = sp.Identity(h.rows)
    alpha = sp.Add(*(c for c, factors in terms(h) if factors == [one]))
    others = [(c, sp.MatMul(*factors)) for c, factors in terms(h) if factors != [one]]
    if not others:
        return [_finite_limit(c / alpha, weight) * sp.MatMul(*factors) for c, factors in terms(b)]
    beta, q = others[0][0], sp.Dummy("q", positive=True)
    if alpha == 0 or any(sp.cancel(c / beta).has(weight) for c, _ in others):
        return None
    pseudo, projector = _onto_range(bridge, sp.MatAdd(*(sp.cancel(c / beta) * m for c, m in others)).doit())
    found = []
    start = list(others[0][1].args) if len(others) == 1 else []
    for c, factors in terms(b):
        if start and factors[: len(start)] == start and factors[len(start) :]:
            c, factors = c * q, factors[len(start) :]
        try:
            on_kernel, on_range = (_finite_limit((c / (alpha + beta * q)).subs(q, at), weight) for at in (0, q))
        except NoClosedForm:
            return None
        factor, power = on_range.as_coeff_exponent(q)
        if factor.has(q) or power not in (0, -1):
            return None
        acts = [on_kernel * (one - projector), factor * (pseudo if power else projector)]
        found += [part * sp.MatMul(*factors) for part in acts]
    return found


def _by_orders(bridge: Bridge, h: Any, b: Any, weight: Any) -> Any:
    """The limit where H = P + λQ and b = b₀ + λb₁: order λ gives Qw = b₁, and order 1 KPw = Kb₀ on the kernel of Q."""

    def orders(expression: Any) -> list[Any]:
        if any(sp.diff(c, weight, 2) != 0 for c, _ in terms(expression)):
            raise NoClosedForm(f"the gradient is not affine in {weight}")
        nothing = sp.ZeroMatrix(*expression.shape)
        return [
            sum((sp.diff(c, weight, k).subs(weight, 0) * sp.MatMul(*m) for c, m in terms(expression)), nothing).doit()
            for k in (0, 1)
        ]

    (p, q), (b0, b1) = orders(h), orders(b)
    if q.is_ZeroMatrix and not b1.is_ZeroMatrix:
        raise NoClosedForm("the minimiser grows without bound")
    q, b1 = (sp.expand(part / _content(q)).doit() for part in (q, b1))
    kernel = sp.Identity(h.rows) - _onto_range(bridge, q)[1]
    # The two equations live in complementary subspaces, so their sum says as much as both.
    return bridge.matrix(f"inv({text((q + kernel * p).doit())})", h.shape, symmetric=False) * (b1 + kernel * b0)

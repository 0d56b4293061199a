"""SymPy derives the allocation results from the loss of one direction: slope, KKT point, limit and Hessian."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from matchproof.theory.derivation import Derived, Line
from matchproof.theory.derivation.bridge import line, text
from matchproof.theory.language.spelling import renamed

_ONE_DIRECTION = {"s": "positive", "v": "real", "mu": "positive", "lam": "positive"}
_ASSUMES = {
    "source_assumes": "S and A are diagonal in one basis, and every nuisance direction has a positive penalty.",
    "we_assume": "Half the squared error, and a fixed identity decoder.",
}


def _factor(derivative: Any) -> str:
    """The number and the power of λ in front, for a title."""
    front = sp.numer(derivative).subs({symbol: 1 for symbol in derivative.free_symbols if symbol.name != "lam"})
    return text(front).replace("*lam", "λ").replace("**2", "²").replace("-", "−")


def derive() -> Iterator[Derived]:
    s, a, lam, mu, nu, c, r, total = sp.symbols("s a lam mu nu c r Z", positive=True)
    v, w = sp.symbols("v w", real=True)
    loss = (w - v) ** 2 / 2 + lam * mu * w**2
    (best,) = sp.solve(sp.diff(loss, w), w)
    drift = s * best**2
    slope, curvature = sp.diff(drift, mu), sp.diff(drift, mu, 2)
    start = (line("The loss of one direction", loss), line("Its minimiser", best), line("Its drift", drift))

    # Stationarity: every slope equals −ν. With y = 1 + 2λμ > 0 the cubic has one admissible root.
    y = sp.Symbol("y", positive=True)
    (mu_of_y,) = sp.solve(sp.denom(best) - y, mu)
    (root,) = sp.solve(sp.simplify(slope.subs(s, a**3 / v**2).subs(mu, mu_of_y)) + nu, y)
    share = mu_of_y.subs(y, root)
    # The share is affine in a, so its sum over r directions needs only Z = Σa.
    spent = sp.diff(share, a) * total + share.subs(a, 0) * r
    (multiplier,) = sp.solve(spent - c, nu)
    point = sp.factor(sp.simplify(share.subs(nu, multiplier)))
    far = sp.limit(point, lam, sp.oo)
    kkt = (
        line("With a³ = s v², the slope equals −ν at", share),
        line("With Z the sum of all a, the budget c fixes ν", multiplier),
        line("The KKT point", point),
    )

    def claim(name: str, corrects: str, title: str, *lines: Line, **table: Any) -> Derived:
        source = "Theorem 4.1(ii)" if name.startswith("a2") else "Theorem 4.11(ii)"
        about = {"title": title, "source": source, "role": "corrected", "corrects": corrects}
        symbols = dict.fromkeys(map(str, (s, a, lam, mu, nu, c, r, total, v, w)), "real")
        return Derived(name, about | _ASSUMES | table, (*start, *lines), symbols)

    yield claim(
        "a2-slope-derived",
        "a2-slope",
        f"The slope has the factor {_factor(slope)}",
        line("The slope", slope),
        reading="The derivative of one direction's drift in its penalty μ.",
        let=_ONE_DIRECTION,
        show=f"diff({text(drift)}, mu) == {text(slope)}",
    )
    yield claim(
        "a2-kkt",
        "a2-cube-root",
        "At the KKT point every direction has the same slope",
        *kkt,
        reading="The slope on the right depends on no one direction. This is the case where all are active.",
        let=_ONE_DIRECTION | dict.fromkeys(("a", "Z", "r", "c"), "positive"),
        assume=["s*v**2 == a**3", f"mu == {text(point)}"],
        show=f"diff({text(drift)}, mu) == {text(-multiplier)}",
    )
    point_i, far_i = (renamed(text(formula), {"a": "a[i]"}) for formula in (point, far))
    yield claim(
        "a2-kkt-limit",
        "a2-cube-root",
        "The KKT point spends the budget and tends to the cube-root rule",
        *kkt,
        line("Its limit as λ grows", far),
        reading="At a small λ this point can have negative entries. Water-filling then takes its place.",
        let={"a": "vector(r)", "c": "positive", "lam": "positive"},
        define={"Z": "sum(a[j], j, r)", "mu_i": point_i},
        assume=["forall(i, r, a[i] > 0)"],
        show=f"sum(mu_i, i, r) == c and forall(i, r, limit(mu_i, lam, oo) == {far_i})",
    )
    order = sp.limit(lam**2 * curvature, lam, sp.oo)
    yield claim(
        "b2-hessian-derived",
        "b2-hessian",
        f"The curvature has the factor {_factor(curvature)}, and is of order λ⁻²",
        line("The second derivative", curvature),
        reading="The order is that at a fixed μ, which is what a fixed trace gives.",
        let=_ONE_DIRECTION,
        define={"H": text(curvature)},
        show=f"diff(diff({text(drift)}, mu), mu) == H and limit(lam**2*H, lam, oo) == {text(order)}",
    )

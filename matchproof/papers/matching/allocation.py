"""SymPy derives the allocation results from the loss of one direction: slope, KKT point, limit and Hessian."""

from collections.abc import Iterator
from typing import Any

import sympy as sp

from matchproof.theory.derivation import Derived, Line
from matchproof.theory.derivation.bridge import line, text
from matchproof.theory.language.spelling import renamed


def derive() -> Iterator[Derived]:
    """The formulas of the claims in claims/worked_by_sympy.toml, each with its working."""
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

    def claim(name: str, *lines: Line, **formulas: Any) -> Derived:
        symbols = dict.fromkeys(map(str, (s, a, lam, mu, nu, c, r, total, v, w)), "real")
        return Derived(name, formulas, (*start, *lines), symbols)

    yield claim("a2-slope-derived", line("The slope", slope), show=f"diff({text(drift)}, mu) == {text(slope)}")
    yield claim(
        "a2-kkt",
        *kkt,
        assume=["s*v**2 == a**3", f"mu == {text(point)}"],
        show=f"diff({text(drift)}, mu) == {text(-multiplier)}",
    )
    point_i, far_i = (renamed(text(formula), {"a": "a[i]"}) for formula in (point, far))
    yield claim(
        "a2-kkt-limit",
        *kkt,
        line("Its limit as λ grows", far),
        define={"Z": "sum(a[j], j, r)", "mu_i": point_i},
        show=f"sum(mu_i, i, r) == c and forall(i, r, limit(mu_i, lam, oo) == {far_i})",
    )
    order = sp.limit(lam**2 * curvature, lam, sp.oo)
    yield claim(
        "b2-hessian-derived",
        line("The second derivative", curvature),
        define={"H": text(curvature)},
        show=f"diff(diff({text(drift)}, mu), mu) == H and limit(lam**2*H, lam, oo) == {text(order)}",
    )

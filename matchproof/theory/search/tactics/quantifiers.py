"""Tactics for quantifiers, and values for their variables: minimisers of a quadratic, solutions of an equation."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, total
from matchproof.theory.library import inference
from matchproof.theory.search import equality, signs
from matchproof.theory.search.algebra.monomials import around, by_power, excess, row_before, without_last_letter
from matchproof.theory.search.context import Context
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.search.witnesses import with_witness
from matchproof.theory.sizes import SCALAR


def _quadratic(poly: Poly, z: Atom) -> tuple[Poly, Poly] | None:
    """(M, b) with M symmetric, if the scalar is zᵀMz + 2bᵀz + c."""
    if z.shape == SCALAR:
        parts = by_power(poly, z)
        fits = max(parts, default=0) == 2 and not any(z in part.free for part in parts.values())
        return (parts[2], parts.get(1, poly * 0) * Fraction(1, 2)) if fits else None
    n, square, linear = z.dims[0], [], []
    for (scalars, _), c in poly.terms.items():
        own, rest = [s for s in scalars if z in s.free], product(s for s in scalars if z not in s.free) * (c / 2)
        rows = [row for s in own if (row := row_before(s, z))]
        if len(own) > 2 or len(rows) < len(own):
            return None
        if len(rows) == 2 or (rows and rows[0][0] is z.T):
            square.append(rest * (chain(rows[0], 1).T @ chain(rows[1], 1) if rows[1:] else chain(rows[0][1:], n)))
        elif rows:
            linear.append(rest * chain(rows[0], 1).T)
    m, b = total((n, n), square), total((n, 1), linear)
    return None if z in m.free | b.free or not m.terms else (m + m.T, b)


def learn_instances(context: Context, universal: Theorem) -> None:
    """Learns a `forall` at the terms that the author wrote and, if it is quadratic, at its minimum in each variable."""
    names, body, inner = list[Atom](), universal.conclusion, context
    while body.op == "forall" and body.detail.detail[1] == "any":
        z, body, inner = inner.opening(body)
        names.append(z)
    if len(names) == 1:
        for value in [q for q in context.stated_terms if q.shape == names[0].shape][:4]:
            context.learn(rules.instantiate(universal, value))
    if body.op not in ("psd", "pd") or body.args[0].shape != SCALAR or len(names) > 2:
        return
    for z in (z for z in names if z.dims[1] == 1):
        if (found := _quadratic(body.args[0], z)) is None:
            continue
        m, b = found
        op = "inv" if equality.invertible(context, m) else "pinv"
        for value in dict.fromkeys([-f.inverse(m, op) @ b, b * 0]):
            instance = reduce(rules.instantiate, [value if y is z else y.poly for y in names], universal)
            _learn_form(context, instance, [y for y in names if y is not z])
    if len(names) == 1:
        _learn_form(context, rules.instantiate(universal, names[0].poly), names)


def _learn_form(context: Context, theorem: Theorem, left: list[Atom]) -> None:
    """Learns an instance. If a variable is `left` in it, learns that the matrix of its form is semidefinite."""
    if not left:
        context.learn(theorem)
        return
    (y,) = left
    m = _quadratic(theorem.poly, y) if y.shape != SCALAR and y.dims[1] == 1 else None
    if m and theorem.conclusion is f.psd(y.poly.T @ m[0] @ y.poly):
        context.learn(fact("quadratic-form", [m[0]], [rules.number(m[0] * 0), rules.generalise(theorem, y)]))


def _gradient(poly: Poly, u: Atom) -> Poly | None:
    """G, if the scalar is tr(GᵀU) and terms without U."""
    parts = []
    for (scalars, _), c in poly.terms.items():
        if own := [s for s in scalars if u in s.free]:
            rest = next(around(own[0].args, (u,)), None) if len(own) == 1 and own[0].op == "trace" else None
            if rest is None or any(u in letter.free for letter in rest):
                return None
            parts.append(chain(rest, u.dims[0]).T * product(excess(scalars, (own[0],))) * c)
    return total(u.dims, parts) if parts else None


def learn_vanishing_gradient(context: Context, universal: Theorem) -> None:
    """Learns G = 0 where tr(Gᵀ(U − Z)) is zero, or is not negative, for every U. Take U = Z − G."""
    u = f.fresh(universal.conclusion.detail, frozenset(context.variables))
    body = context.normal(rules.instantiate(universal, u.poly).poly)
    if (g := _gradient(body, u)) is None:
        return
    for z in (u.poly * 0, *(x.poly for x in context.variables if x.shape == u.shape)):
        if body == (g.T @ (u.poly - z)).trace():
            at = rules.instantiate(universal, z - g)
            at = inference.as_inequality(at) if at.conclusion.op == "zero" else at
            if energy := equality.rewritten_to(context, at, -(g.T @ g).trace()):
                one = inference.identity(u.dims[0])
                context.learn(fact("null-form", [one.poly, g], [inference.weakened(one), energy]))
            return


def learn_order_of_gains(context: Context, universal: Theorem) -> None:
    """Learns a²AᵀA ⪰ b²BᵀB from a‖Au‖ ≥ b‖Bu‖ for every u, which is how an operator norm is spelt out."""
    u = f.fresh(universal.conclusion.detail, frozenset(context.variables))
    each = rules.instantiate(universal, u.poly)
    norms = [atom for atom in each.poly.atoms if u in atom.free]
    if each.conclusion.op != "psd" or u.dims[1] != 1 or [(a.op, a.detail) for a in norms] != [("root", 2)] * 2:
        return
    inner = context.branch()
    for (x,), q in (pair for pair in context.quantified_terms if [x.dims for x in pair[0]] == [u.dims]):
        inner.learn(inference.traced(inference.gram(f.substitute(q, {x: u.poly}))))
    inner.learn_laws(norms, 1)
    smaller = Poly(SCALAR, {m: -c for m, c in each.poly.terms.items() if c < 0})
    if len(each.poly.terms) != 2 or (low := signs.evident(inner, smaller, strict=False)) is None:
        return
    squared = inference.times(each, inference.added([each, low, low]))
    for norm in norms:
        if not ((c := by_power(squared.poly, norm).get(2)) and (sign := inner.prove(f.psd(norm.args[0]), 1))):
            return
        squared = inference.plus_zeros(squared, [inference.multiple(inference.parts(rules.root(sign, 2))[1], -c)])
    _learn_form(context, squared, [u])


def _witnesses(context: Context, x: Atom, body: Atom) -> Iterator[Poly]:
    """Values of x at which the body may hold."""
    body = inference.de_morgan(body.args[0]) if body.op == "not" and body.args[0].op == "or" else body
    if body.op == "forall" and body.detail.detail[1] == "index":
        body = f.substitute(body.args[0], {body.detail: f.basis(0, body.detail.dims[0])})
    for equation in (p.args[0] for p in (body.args if body.op == "and" else [body]) if p.op == "zero"):
        # Mx + c = 0 is solved by x = −M⁺c, if at all.
        own = {(s, w): c for (s, w), c in equation.terms.items() if (x in s if x.shape == SCALAR else w[-1:] == (x,))}
        rest = equation - Poly(equation.shape, own)
        m = by_power(equation, x).get(1) if x.shape == SCALAR else without_last_letter(equation - rest, x)
        if m and x not in m.free | rest.free and rest.shape[1] == x.dims[1]:
            yield -f.inverse(m, "inv" if m.constant else "pinv") @ rest
    # The columns of a matrix at the positions in sight, such as an eigenvector.
    indices = [i for i in context.variables if i.detail[1] == "index" and x.dims[1] == 1 != x.dims[0]]
    yield from (a.poly @ i.poly for i in indices for a in sorted(body.free) if a.dims == (x.dims[0], i.dims[0]))
    yield from (q for q in (*context.stated_terms, *(y.poly for y in context.variables)) if q.shape == x.shape)
    yield from (x.poly * 0, x.poly**0) if x.dims[0] == x.dims[1] else [x.poly * 0]


@tactic(Form.FORALL, Cost.FREE, "forall(x, x**2 >= 0)")
def arbitrary_value(context: Context, goal: Goal) -> Theorem | None:
    x, body, inner = context.opening(goal.proposition)
    found = inner.prove(body, goal.effort)
    return found and rules.generalise(found, x)


@tactic(Form.EXISTS, Cost.THOROUGH, "exists(u, P @ u == v)")
def guess_a_witness(context: Context, goal: Goal) -> Theorem | None:
    universal = goal.proposition.args[0]
    x, wanted = universal.detail, f.negation(universal.args[0])
    sort = x.detail[1]
    for value in list(dict.fromkeys(_witnesses(context, x, wanted)))[:5] if sort != "index" else ():
        fits = sort == "any" or value == value.T
        if fits and (found := context.assuming().prove(f.substitute(wanted, {x: value}), 2)):
            instance = rules.discharge(rules.instantiate(rules.assume(universal), value), universal)
            return tautology(goal.proposition, [found, instance])
    return None


def _promise(context: Context) -> Theorem | None:
    """A known `exists`. One over values, and not over positions, waits for a thorough search."""
    promises = (denial for denial in context.denials if denial.conclusion.args[0].op == "forall")
    return next((t for t in promises if context.thorough or t.conclusion.args[0].detail.detail[1] == "index"), None)


@tactic(
    Form.ANY,
    Cost.FREE,
    "implies(exists(u, A @ u == v), A @ pinv(A) @ v == v)",
    when=lambda context, goal: goal.effort >= 2 and _promise(context),
)
def name_a_witness(context: Context, goal: Goal) -> Theorem | None:
    """Proves the goal with a name for the value that a known `exists` promises."""
    known = _promise(context)
    return known and with_witness(context, known, lambda inner, _: inner.prove(goal.proposition, goal.effort))

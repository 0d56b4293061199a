"""Tactics that split an inequality into the part that holds one vector and the rest, as bias and variance."""

from collections.abc import Iterator
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search import restating
from matchproof.theory.search.algebra.monomials import operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import StatedForm
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR

MAX_BOUNDS = 3


def _with(poly: Poly, z: Atom) -> Poly:
    """The terms that hold the variable."""
    return Poly(poly.shape, {(s, w): c for (s, w), c in poly.terms.items() if any(z in a.free for a in s + w)})


def _vectors(poly: Poly) -> list[Atom]:
    return [z for z in sorted(poly.free) if z.dims[1] == 1 != z.dims[0] and z.detail[1] == "any"]


def _free_form(context: Context, goal: Goal) -> Poly | None:
    """The goal's terms in a vector of which nothing is assumed, if they are a quadratic form and not all."""
    if goal.strict or not context.thorough or not restating.is_main(context, goal):
        return None
    for z in (z for z in _vectors(goal.poly) if not any(z in p.free for p in context.hypotheses)):
        own = _with(goal.poly, z)
        if own != goal.poly and f.substitute(own, {z: z.poly * 2}) == own * 4:
            return own
    return None


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.FREE,
    "dot(u, inv(S + eye(n)) @ u) + trace(S @ inv(S + eye(n))) <= dot(u, u) + trace(S)",
    when=_free_form,
)
def form_and_rest(context: Context, goal: Goal) -> Theorem | None:
    """Proves the two apart. Nothing is lost, since the vector may be zero or as long as one likes."""
    own = _free_form(context, goal)
    assert own is not None
    first = context.prove(f.psd(own), goal.effort)
    second = first and context.prove(f.psd(goal.poly - own), goal.effort)
    return first and second and inference.added([first, second])


def _seminorms(context: Context, goal: Goal) -> Iterator[tuple[Atom, StatedForm]]:
    """The root of a stated form with an inverse in it, if the goal bounds that by a few terms."""
    is_due = context.thorough and restating.is_main(context, goal) and not goal.strict
    for root in goal.poly.atoms if is_due and 2 < len(goal.poly.terms) <= MAX_BOUNDS + 1 else ():
        if root.op == "root" and root.detail == 2 and goal.poly.terms.get(((root,), ())) == -1:
            form = context.stated_forms.get(root.args[0] * (1 / root.args[0].content))
            if form and form.value == root.args[0] and "inv" in operators_in(form.half):
                yield root, form


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.FREE,
    "norm(inv(S + eye(n)) @ (u + S @ v)) <= norm(u) + norm(v)",
    when=lambda context, goal: any(_seminorms(context, goal)),
)
def triangle_by_vectors(context: Context, goal: Goal) -> Theorem | None:
    """Proves ‖x + y‖ ≤ a + b from ‖x‖ ≤ a and ‖y‖ ≤ b, where x has the terms in one vector."""
    root, form = next(_seminorms(context, goal))
    bound = goal.poly + root.poly
    shares = (dict(some) for k in range(1, len(bound.terms)) for some in combinations(bound.terms.items(), k))
    for a, z in ((Poly(SCALAR, share), z) for share in shares for z in _vectors(form.half)[:2]):
        x, b = _with(form.half, z), bound - a
        y = form.half - x
        gaps = [f.psd(c * c - (v.T @ form.centre @ v).trace()) for v, c in ((x, a), (y, b))]
        if any(map(context.fails_on_samples, gaps)):
            continue
        context.learn_laws(goal.poly.atoms, 2)
        if (squares := context.by_lemma("bounded-sum", form.centre, x, y, a, b)) is None:
            return None
        sign, power = context.prove(f.psd(bound), 2), context.prove(f.zero(root.args[0] - root.poly**2), 1)
        return sign and power and inference.from_powers(sign, root.poly, 2, inference.transferred(squares, power, 1))
    return None

"""Tactics for Kronecker products and vec."""

from itertools import product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, total
from matchproof.theory.library import determinants, inference, kronecker
from matchproof.theory.library.equations import between
from matchproof.theory.library.kronecker import vec
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import stated
from matchproof.theory.search.operations.kronecker import KroneckerForm, factors, has_products
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR

ANY_RELATION = Form.RELATION | Form.INVERTIBLE | Form.NONZERO | Form.NOT_MATRIX_RELATION
MAX_FACTORS = 4


def _in_goal(context: Context, goal: Goal) -> bool:
    return has_products(goal.proposition)


def _as_matrix(v: Poly) -> Poly | None:
    """X with vec(X) = v once both are in normal form, if each term of the vector is a vec or a product of columns."""
    parts = []
    for (scalars, word), c in v.terms.items():
        pair = factors(word[0]) if len(word) == 1 and v.shape[1] == 1 else None
        if not pair and (len(word) != 1 or word[0].op != "vec"):
            return None
        parts.append((pair[1] @ pair[0].T if pair else word[0].args[0]) * Poly(SCALAR, {(scalars, ()): c}))
    return total(parts[0].shape, parts) if len({part.shape for part in parts}) == 1 else None


@tactic(
    ANY_RELATION | Form.FALSE,
    Cost.FREE,
    "implies(kron(eye(n), A) @ vec(B) == vec(C), A @ B == C)",
    when=lambda context, goal: goal.effort and any(map(has_products, context.hypotheses)),
)
def learn_about_products(context: Context, goal: Goal) -> None:
    """Learns the normal form of each assumption, and X = 0 from vec(X) = 0."""
    for theorem in [t for t in (*context.assumed, *context.denials) if has_products(t.conclusion)]:
        if (poly := stated(theorem.conclusion)) and ("products", theorem.conclusion) not in context.done:
            context.done.add(("products", theorem.conclusion))
            form = KroneckerForm(context, poly)
            normal = form.normal(theorem)
            if normal.conclusion.op == "zero" and (x := _as_matrix(normal.poly)):
                equal = form.vanishes(vec(x) - normal.poly)
                normal = kronecker.unstacked(x, inference.chained([equal, normal])) if equal else normal
            context.learn(normal)


@tactic(ANY_RELATION, Cost.FREE, "vec(A @ B @ C) == kron(C.T, A) @ vec(B)", when=_in_goal)
def kronecker_normal_form(context: Context, goal: Goal) -> Theorem | None:
    form = KroneckerForm(context, goal.poly)
    return form.step(goal.poly) and form.prove(goal.proposition, goal.effort)


@tactic(Form.MATRIX_EQUATION, Cost.LINEAR, "implies(A + B == C, vec(A) + vec(B) == vec(C))", when=_in_goal)
def unstack(context: Context, goal: Goal) -> Theorem | None:
    """Proves vec(X) = 0 from X = 0."""
    x = _as_matrix(goal.poly)
    equal = x and KroneckerForm(context, goal.poly).vanishes(goal.poly - vec(x))
    found = x and equal and context.prove(f.zero(x), goal.effort)
    return inference.chained([equal, inference.equal_values(vec, found, x)]) if x and equal and found else None


@tactic(Form.INVERTIBLE, Cost.FREE, "implies(det(A) != 0, det(kron(A, P)) != 0)", when=_in_goal)
def invertible_factors(context: Context, goal: Goal) -> Theorem | None:
    m = goal.poly.atoms[0].args[0]
    form = KroneckerForm(context, m)
    if (found := form.as_product(m)) and (formula := form.inverse(*found[:2])):
        return inference.transferred(formula[0], determinants.of_equal(m, found[2]), 1)
    return None


def signs_near(context: Context, matrices: list[Poly]) -> list[Theorem]:
    """The signs of these matrices, and the known bounds between them."""
    free = frozenset[Atom]().union(*(x.free for x in matrices))
    shape = matrices[0].shape
    own = (context.prove(f.pd(x), 0) or context.prove(f.psd(x), 1) for x in dict.fromkeys(matrices))
    bounds = [t for t in context.inequalities if t.poly.shape == shape and len(t.poly.terms) > 1 and t.poly.free & free]
    return [*filter(None, own), *bounds][:MAX_FACTORS]


@tactic(Form.INEQUALITY, Cost.FREE, "is_pd(kron(P, eye(n)) + kron(eye(n), S))", when=_in_goal)
def learn_signs_of_products(context: Context, goal: Goal) -> None:
    """Learns the sign of the Kronecker product of any two semidefinite matrices that bear on the goal's factors."""
    pairs = [pair for atom in inside(goal.poly) if (pair := factors(atom)) and pair[0].shape == pair[0].T.shape]
    form = KroneckerForm(context, goal.poly)
    for shapes in dict.fromkeys((a.shape, b.shape) for a, b in pairs if b.shape == b.T.shape):
        own = [(a, b) for a, b in pairs if (a.shape, b.shape) == shapes]
        if context.first_time("products", *own):
            context.learn_laws([atom for pair in own for factor in pair for atom in factor.atoms], 1)
            for left, right in product(*(signs_near(context, [pair[k] for pair in own]) for k in (0, 1))):
                context.learn(form.normal(kronecker.signed(left, right)))


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.NONLINEAR,
    "is_psd(kron(A @ A.T + A + A.T + eye(n), S))",
    when=_in_goal,
    half_fuel=True,
)
def signs_of_factors(context: Context, goal: Goal) -> Theorem | None:
    if (found := KroneckerForm(context, goal.poly).as_product(goal.poly)) and found[0].shape == found[0].T.shape:
        for sign in (1, -1):
            first = context.prove(goal.about(found[0] * sign), goal.effort)
            if first and (second := context.prove(goal.about(found[1] * sign), goal.effort)):
                return inference.plus_zeros(kronecker.signed(first, second), [between(1, found[2])])
    return None

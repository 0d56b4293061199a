"""Tactics for x ≠ 0 and det(M) ≠ 0."""

from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.search import equality
from matchproof.theory.search.algebra import scaling
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import determinants
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.search.tactics import logic
from matchproof.theory.sizes import SCALAR


def _matrix(goal: Goal) -> Poly:
    return goal.poly.atoms[0].args[0]


@tactic(Form.INVERTIBLE, Cost.FREE, "det(P + S) != 0")
def definite(context: Context, goal: Goal) -> Theorem | None:
    found = context.prove_cheaply(f.pd(_matrix(goal)), min(goal.effort, 2))
    return found and inference.invertible(found)


@tactic(
    Form.INVERTIBLE,
    Cost.FREE,
    "implies(det(A/n + B) != 0, det(2*A + 2*n*B) != 0)",
    when=lambda context, _: context.invertibles,
)
def multiple_of_an_invertible(context: Context, goal: Goal) -> Theorem | None:
    """Finds the matrix, up to its sign and a positive factor, among those known to be invertible."""
    m = _matrix(goal)
    factor, plain = scaling.primitive(m, context.inequality)
    for known in context.invertibles:
        other = _matrix(Goal(known.conclusion, 0))
        its_factor, its_plain = scaling.primitive(other, context.inequality)
        if its_plain in (plain, -plain):
            c = m**0 * factor * f.inverse(its_factor) * (1 if its_plain == plain else -1)
            context.learn_laws([atom for atom in (c @ m - other).atoms if atom.shape == SCALAR], 0)
            rest, multiples = Rewriter(context.inverses, context.fuel).reduce(c @ m - other)
            if not rest.terms:
                # det(M) = 0 would make det(C)·det(M) = det(CM) zero.
                product = inference.parts(fact("det-product", [c, m], []))[0]
                same = inference.equal_values(f.det, inference.sum_of_zeros(multiples, m), c @ m)
                vanishes = inference.scaled_equation(rules.assume(f.zero(goal.poly)), f.det(c))
                absurd = inference.chained([vanishes, product, inference.scaled_equation(same, -1)])
                return tautology(goal.proposition, [rules.discharge(absurd, f.zero(goal.poly)), known])
    return None


@tactic(Form.NONZERO, Cost.FREE, "implies(x != 0 and y > 0, x*y != 0)")
def sign_or_factors(context: Context, goal: Goal) -> Theorem | None:
    """Proves the number positive, or negative, or a product of non-zero factors."""
    x = goal.poly
    for effort in sorted({0, min(goal.effort, 2)}):
        if found := context.prove(f.pd(x), effort) or context.prove(f.pd(-x), effort):
            return inference.by_trichotomy(goal.proposition, x, found)
        if found := _by_factors(context, x, effort):
            return found
    return None


@tactic(Form.INVERTIBLE, Cost.FREE, "implies(det(A) > 1, det(A) != 0)")
def bounded_determinant(context: Context, goal: Goal) -> Theorem | None:
    """Treats a determinant as any other number, if some known relation holds it."""
    if not any(goal.poly.atoms[0] in t.poly.atoms for t in (*context.equations, *context.inequalities)):
        return None
    return sign_or_factors.prove(context, Goal(goal.proposition, min(goal.effort, 1)))


@tactic(Form.INVERTIBLE, Cost.THOROUGH, "implies(a >= 0 and b >= 0 and a + b > 0, det(a*P + b*Q) != 0)")
def definite_by_cases(context: Context, goal: Goal) -> Theorem | None:
    m = _matrix(goal)
    found = context.prove_cheaply(f.pd(m), 3) if m == m.T and logic.has_cases(context, f.pd(m)) else None
    return found and inference.invertible(found)


@tactic(Form.INVERTIBLE, Cost.THOROUGH, "implies(det(A) != 0 and det(B) != 0, det(A @ B) != 0)")
def value_or_kernel(context: Context, goal: Goal) -> Theorem | None:
    """Works the determinant out from others, or proves that M is definite, or that M or Mᵀ has no kernel."""
    x, m, inner = goal.poly, _matrix(goal), context.branch()
    determinants.learn_equations(inner, list(dict.fromkeys([*x.atoms, *context.related_atoms(x, "det")])))
    if found := _by_value(inner, x):
        return found
    if m == m.T and (found := context.prove(f.pd(m), 2)):
        return inference.invertible(found)
    if (found := context.by_lemma("injective", m)) or m == m.T or not (found := context.by_lemma("injective", m.T)):
        return found
    inner.learn(found)
    return _by_value(inner, x)


def _by_value(context: Context, x: Poly) -> Theorem | None:
    """x ≠ 0, since it equals a product of non-zero factors or its vanishing would make one of those vanish."""
    other = _by_factors(context, context.normal(x), 1)
    inner = context.assuming(f.zero(x))
    for known in [other] if other else [t for t in context.known.values() if t.conclusion.op == "not"]:
        denied = known.conclusion.args[0]
        if denied.op == "zero" and (found := equality.by_rewriting(inner, denied.args[0])):
            return tautology(f.negation(f.zero(x)), [rules.discharge(found, f.zero(x)), known])
    return None


def _by_factors(context: Context, x: Poly, effort: int) -> Theorem | None:
    """x ≠ 0, since none of its factors is zero."""
    if not x.terms:
        return None
    unit, found = factors(x)
    parts = [factor for factor, k in found for _ in range(k)]
    proofs = []
    for part in parts:
        proof = context.known.get(f.negation(f.zero(part)))
        if proof is None and (proof := context.known.get(f.negation(f.zero(-part)))):
            unit = -unit
        proof = proof or (context.prove(f.negation(f.zero(part)), effort) if len(parts) > 1 else None)
        if proof is None:
            return None
        proofs.append(proof)
    start = inference.by_trichotomy(f.negation(f.zero(scalar(unit))), scalar(unit), rules.number(scalar(abs(unit))))
    return reduce(_product, proofs, start)


def _product(a: Theorem, b: Theorem) -> Theorem:
    return fact("nonzero-product", [t.conclusion.args[0].args[0] for t in (a, b)], [a, b])

"""Tactics for M = 0."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, product
from matchproof.theory.library import inference
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import all_atoms, excess, letters
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import determinants, exponentials, ranks
from matchproof.theory.search.positivity import radical
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.search.tactics import consequences, logic
from matchproof.theory.sizes import SCALAR


@tactic(Form.EQUATION, Cost.FREE, "(x + y)**2 == x**2 + 2*x*y + y**2")
def same_normal_form(context: Context, goal: Goal) -> Theorem | None:
    return None if goal.poly.terms else rules.number(goal.poly)


@tactic(Form.EQUATION, Cost.LINEAR, "implies(A @ A == A, A**3 == A)")
def rewriting(context: Context, goal: Goal) -> Theorem | None:
    return equality.by_rewriting(context, goal.poly)


@tactic(Form.SCALAR_EQUATION, Cost.NONLINEAR, "implies(x*y == 0 and x > 0, y == 0)")
def cancel_a_factor(context: Context, goal: Goal) -> Theorem | None:
    """Cancels q ≠ 0 from a known equation q·goal = 0."""
    poly = goal.poly
    for equation in dict.fromkeys([*context.equations, *(rule.equation for rule in context.rewriter().rules)]):
        if equation.poly.shape != SCALAR or not set(poly.atoms) <= set(equation.poly.atoms):
            continue
        unit, found = factors(equation.poly)
        for factor, _ in found:
            ratio = poly.terms.get(next(iter(factor.terms)), 0) / next(iter(factor.terms.values()))
            if ratio and factor * ratio == poly:
                q = cofactor(unit / ratio, found, factor)
                if is_nonzero := context.prove(f.negation(f.zero(q)), 1):
                    return fact("cancel", [q, poly], [is_nonzero, equation])
    return None


@tactic(Form.MATRIX_EQUATION, Cost.NONLINEAR, "implies(exp(x)*(A @ u - y*u) == 0, A @ u == y*u)")
def cancel_a_multiple(context: Context, goal: Goal) -> Theorem | None:
    """Cancels a product q ≠ 0 of numbers from an assumed equation q·goal = 0."""
    poly = goal.poly
    for equation in (t for t in context.assumed if t.conclusion.op == "zero" and t.poly.shape == poly.shape):
        for (scalars, word), c in list(poly.terms.items())[:1] if len(equation.poly.terms) == len(poly.terms) else ():
            ratios = (product(excess(s, scalars)) * (k / c) for (s, w), k in equation.poly.terms.items() if w == word)
            q = next((q for q in ratios if q * poly == equation.poly), None)
            if q and (is_nonzero := context.prove_cheaply(f.negation(f.zero(q)), 2)):
                return fact("cancel", [q, poly], [is_nonzero, equation])
    return None


def _by_bounds(context: Context, poly: Poly, effort: int) -> Theorem | None:
    """A scalar is zero if it is both ≤ 0 and ≥ 0. A matrix GQ is zero if tr(QᵀGQ) ≤ 0 with G ⪰ 0."""
    if poly.shape == SCALAR:
        below = context.prove(f.psd(-poly), effort)
        above = below and context.prove(f.psd(poly), effort)
        return inference.by_trichotomy(f.zero(poly), poly, below, above) if below and above else None
    # G is a semidefinite letter that starts every word, or else the identity.
    options = [(inference.identity(poly.shape[0]), poly)]
    first = {word[:1] for _, word in poly.terms}
    start = first.pop() if len(first) == 1 else ()
    if start and start[0].dims[0] == start[0].dims[1] and (known := context.inequality(start[0].poly)):
        options.insert(0, (known, Poly(poly.shape, {(s, word[1:]): c for (s, word), c in poly.terms.items()})))
    for centre, q in options:
        energy = (q.T @ centre.poly @ q).trace()
        vanishes = context.prove(f.zero(-energy), 1)
        if bound := (vanishes and inference.as_inequality(vanishes)) or context.prove(f.psd(-energy), effort):
            return fact("null-form", [centre.poly, q], [inference.weakened(centre), bound])
    return None


@tactic(Form.EQUATION, Cost.NONLINEAR, "implies(A.T @ A == 0, A == 0)")
def linear_bounds(context: Context, goal: Goal) -> Theorem | None:
    """Bounds the size of the goal, or of its transpose, by zero."""
    poly = goal.poly
    if (found := _by_bounds(context, poly, 1)) or poly == poly.T:
        return found
    found = _by_bounds(context, poly.T, 1)
    return found and fact("transpose-zero", [poly.T], [found])


@tactic(Form.EQUATION, Cost.THOROUGH, "implies(x == y, exp(x) == exp(y))")
def rewriting_by_consequences(context: Context, goal: Goal) -> Theorem | None:
    consequences.learn(context, goal.poly)
    return equality.by_rewriting(context, goal.poly)


@tactic(Form.EQUATION, Cost.THOROUGH, "det(eye(n) + A @ B) == det(eye(n) + B @ A)")
def learn_identities(context: Context, goal: Goal) -> None:
    """Learns the identities of det, rank, exp and log, and the inverse of each definite matrix, which cancels it."""
    poly = goal.poly
    if any(atom.op == "det" for p in (poly, context.normal(poly)) for atom in all_atoms(p)):
        determinants.learn_equations(context, context.related_atoms(poly, "det"))
    ranks.learn_traces(context, poly)
    exponentials.learn_related(context, poly)
    for definite in [t.poly for t in context.inequalities if inference.is_strict(t) and t.poly.shape != SCALAR]:
        if all(atom.op != "inv" for atom in definite.atoms):
            context.learn_laws(f.inverse(definite).atoms, 0)


@tactic(Form.EQUATION, Cost.THOROUGH, "implies(A @ B == eye(n), B @ A == eye(n))")
def one_sided_inverse(context: Context, goal: Goal) -> Theorem | None:
    """Rewrites with the inverse of a square matrix that is known to have one on one side."""
    assumed = (t.poly for t in context.equations if t not in context.inversions)
    factors = {atom for poly in assumed if ((), ()) in poly.terms and len(poly.terms) == 2 for atom in poly.atoms}
    for letter in (a for a in letters(goal.poly) if a in factors and a.op == "var" and a.dims[0] == a.dims[1] != 1):
        if invertible := context.prove(f.negation(f.zero(f.det(letter.poly))), 2):
            context.learn(invertible)
            context.learn_pending()
            if found := context.prove_cheaply(goal.proposition, 1):
                return found
    return None


@tactic(Form.EQUATION, Cost.THOROUGH, "rank(A.T @ A) == rank(A)")
def completion(context: Context, goal: Goal) -> Theorem | None:
    """Takes turns to complete the equations and to find new ones in sums of squares that vanish."""
    poly = goal.poly
    for reach in (*[0] * radical.MAX_ROUNDS, 1, 1):
        context.learn_pending()
        context.complete(poly)
        equality.learn_equal_values(context, poly)
        found = equality.by_rewriting(context, poly)
        if not found and context.first_time(poly, len(context.equations)):
            found = first_of(equality.by_inverse(context, poly, atom) for atom in poly.atoms if atom.op == "inv")
            found = found or context.prove_cheaply(goal.proposition, 2) or equality.by_penrose(context, poly)
        if found:
            return found
        radical.learn(context, poly, reach)
    return equality.by_rewriting(context, poly)


@tactic(Form.EQUATION, Cost.THOROUGH, "implies(x >= 0, sqrt(x**2) == x)")
def thorough_bounds(context: Context, goal: Goal) -> Theorem | None:
    return _by_bounds(context, goal.poly, 2)


@tactic(
    Form.SCALAR_EQUATION,
    Cost.THOROUGH,
    "implies(A @ u == 0 and u != 0, det(A) == 0)",
    when=lambda _, goal: goal.poly.lone_atom,
)
def assume_nonzero(context: Context, goal: Goal) -> Theorem | None:
    return logic.by_contradiction(context, goal.proposition)

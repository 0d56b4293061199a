"""Tactics for M ⪰ 0 and M ≻ 0."""

from functools import partial

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.library import inference
from matchproof.theory.search import denominators, equality, signs
from matchproof.theory.search.algebra.monomials import all_atoms, is_rank_one, words
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.operations import ranks, roots
from matchproof.theory.search.positivity import cone, forms, radical, schwarz, slack, squares
from matchproof.theory.search.tactic import Cost, Form, Goal, first_proof, form_of, tactic
from matchproof.theory.search.tactics import consequences, logic, spectral
from matchproof.theory.sizes import SCALAR

# Limits on the unknowns of a semidefinite programme.
SMALL, LARGE = (60, 300), (1200,)


@tactic(Form.INEQUALITY, Cost.FREE, "is_pd(P + A.T @ S @ A)")
def evident_sign(context: Context, goal: Goal) -> Theorem | None:
    return signs.evident(context, goal.poly, strict=goal.strict)


@tactic(Form.INEQUALITY, Cost.LINEAR, "implies(x > y and y > 1, x + y > 2)")
def linear_programme(context: Context, goal: Goal) -> Theorem | None:
    """Adds up known inequalities. From effort 2 it does so again for each factor of the goal's numerator."""
    poly, strict = goal.poly, goal.strict
    signs.learn_from_bounds(context, poly.atoms if len(poly.terms) > 1 or len(poly.atoms) > 1 else ())
    # Rewriting and clearing denominators each hide structure that the other needs, so each is tried in turn.
    plain, full = Rewriter(context.inverses, context.fuel), context.rewriter()
    facts = [theorem for theorem in context.inequalities if not theorem.poly.lone_atom]
    equations = [theorem for theorem in context.equations if theorem.poly.shape == SCALAR]
    # A later pass comes to the same goal with the same facts, in a context of its own.
    stated = frozenset(theorem.conclusion for theorem in (*context.inequalities, *context.equations, *context.denials))
    failed, failures = (poly, strict, stated, frozenset(context.inverses), len(full.rules)), context.failures.keys
    if (failed, min(goal.effort, 2)) in failures:
        return None
    congruences = list(cone.congruences(context, poly))
    if (failed, 1) not in failures:
        found = cone.search(context, poly, [*facts, *context.undivided, *congruences, *equations], plain, strict=strict)
        if not found and full.rules:
            found = cone.search(context, poly, [*context.inequalities, *congruences], full, strict=strict)
        if found:
            return found
        failures.add((failed, 1))
    if goal.effort == 1:
        return None
    facts = [denominators.cleared(context, theorem) for theorem in (*context.inequalities, *congruences)]

    def by_numerator(rewriter: Rewriter) -> Theorem | None:
        def method(top: Poly) -> Theorem | None:
            known = [denominators.cleared(context, rewriter.reduced(theorem)) for theorem in facts]
            search = partial(cone.search, context, facts=known, rewriter=rewriter, strict=strict)
            is_new = top != poly or any(denominators.was_changed(context, t) for t in context.inequalities)
            return signs.by_factors(context, top, search, strict=strict) or (search(top) if is_new else None)

        return denominators.by_numerator(context, poly, rewriter, method, strict=strict)

    found = by_numerator(plain) or (by_numerator(full) if full.rules else None)
    if not found:
        failures.add((failed, 2))
    return found


@tactic(Form.INEQUALITY, Cost.THOROUGH, "dot(u, v) <= norm(u)*norm(v)")
def retry_with_consequences(context: Context, goal: Goal) -> Theorem | None:
    """Learns the costly consequences of what is known, and tries the cheap tactics again."""
    before = len(context.known)
    consequences.learn(context, goal.poly)
    if goal.poly.shape == SCALAR:
        roots.learn_squares(context, goal.poly)
    return context.retry_cheaply(goal.proposition) if len(context.known) > before else None


@tactic(Form.INEQUALITY, Cost.THOROUGH, "rank(A) >= 0")
def learn_projectors(context: Context, goal: Goal) -> None:
    """Learns each rank as the trace of a projector, and what vanishing squares say of the pseudo-inverses."""
    ranks.learn_traces(context, goal.poly)
    for _ in range(radical.MAX_ROUNDS if context.related_atoms(goal.poly, "pinv") else 0):
        context.learn_pending()
        if not radical.learn(context, goal.poly, 0):
            break


def _rests_on_a_nonzero_matrix(context: Context, goal: Goal) -> bool:
    denied = (denial.conclusion.args[0] for denial in context.denials)
    return goal.strict and context.is_outermost and any(p.op == "zero" and 1 not in p.args[0].shape for p in denied)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.THOROUGH,
    "implies(A @ B != 0, norm(A)**2 > 0)",
    when=_rests_on_a_nonzero_matrix,
    half_fuel=True,
)
def else_a_matrix_vanishes(context: Context, goal: Goal) -> Theorem | None:
    return logic.by_contradiction(context, goal.proposition)


def _is_easier_denied(context: Context, goal: Goal) -> bool:
    """Whether a hypothesis has a function in it, which is easier as a goal; or a form that fails would be zero."""
    functions = any(atom.op in squares.FUNCTIONS for p in context.hypotheses for atom in all_atoms(p))
    return context.is_outermost and (functions or (goal.strict and bool(words(goal.poly))))


@tactic(Form.SCALAR_INEQUALITY, Cost.THOROUGH, "implies(exp(x) <= exp(y), x <= y)", when=_is_easier_denied)
def contraposition(context: Context, goal: Goal) -> Theorem | None:
    return logic.by_contradiction(context, goal.proposition)


def _scalar_facts(context: Context, theorems: list[Theorem]) -> list[Theorem]:
    """The scalar inequalities among these, reduced and without denominators."""
    rewriter = context.rewriter()
    scalars = [t for t in theorems if t.poly.shape == SCALAR and rewriter.normal(t.poly).constant is None]
    return [denominators.cleared(context, rewriter.reduced(theorem)) for theorem in scalars]


def _by_squares(context: Context, poly: Poly, limits: tuple[int, ...], strict: bool) -> Theorem | None:
    facts = [t for t in _scalar_facts(context, context.inequalities) if not t.poly.lone_atom]
    method = partial(squares.prove, context, unreduced=poly, facts=facts, limits=limits, strict=strict)
    among = denominators.is_not_of_a_variable
    return denominators.by_numerator(context, poly, context.rewriter(), method, strict=strict, among=among)


def _by_factors(context: Context, goal: Goal, poly: Poly) -> Theorem | None:
    return signs.by_factors(context, poly, lambda factor: context.prove(goal.about(factor), 2), strict=goal.strict)


def _has_traces_and_functions(context: Context, goal: Goal) -> bool:
    reduced = context.normal(goal.poly)
    return bool(words(reduced)) and any(atom.op in ("det", "exp") for atom in reduced.atoms)


@tactic(
    Form.SCALAR_INEQUALITY, Cost.THOROUGH, "exp(x)*trace(S)**2 >= exp(x)*trace(S @ S)", when=_has_traces_and_functions
)
def factor_out_functions(context: Context, goal: Goal) -> Theorem | None:
    return equality.rewritten_to(context, _by_factors(context, goal, context.normal(goal.poly)), goal.poly)


def _is_linear(context: Context, goal: Goal) -> bool:
    """Whether the goal is a matrix, or has traces and no product of them. Sums of squares suit such a goal best."""
    return goal.poly.shape != SCALAR or bool(words(p := context.normal(goal.poly)) and not forms.products_of_traces(p))


@tactic(Form.INEQUALITY, Cost.THOROUGH, "is_psd(A @ A.T + A + A.T + eye(n))", when=_is_linear)
def sum_of_squares(context: Context, goal: Goal) -> Theorem | None:
    return _by_squares(context, goal.poly, SMALL, goal.strict)


@tactic(Form.SCALAR_INEQUALITY, Cost.THOROUGH, "x**4 + y**4 + 2 >= 4*x*y")
def scalar_unknowns(context: Context, goal: Goal) -> Theorem | None:
    """Takes each atom as an unknown number, with Cauchy-Schwarz to relate the traces."""

    def method(top: Poly) -> Theorem | None:
        facts = _scalar_facts(context, context.inequalities)
        facts += _scalar_facts(context, schwarz.among_traces(context, top, related(top, facts)))
        equations = [rule.equation for rule in context.rewriter().rules if not rule.lead[1]]
        found = cone.search(context, top, facts, context.rewriter(), strict=goal.strict)
        found = found or slack.prove(context, top, [*facts, *equations], strict=goal.strict)
        if found or not words(top):
            return found
        for bound in schwarz.against_a_vector(context, top):
            if rest := context.prove(goal.about(top - bound.poly), 2):
                return inference.added([bound, rest])
        return _by_factors(context, goal, top)

    return denominators.by_numerator(context, goal.poly, context.rewriter(), method, strict=goal.strict)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.THOROUGH,
    "implies(x**2 + y**2 <= 1, x + y <= 2)",
    when=lambda context, goal: not _is_linear(context, goal),
)
def nonlinear_sum_of_squares(context: Context, goal: Goal) -> Theorem | None:
    return _by_squares(context, goal.poly, SMALL, goal.strict)


@tactic(
    Form.MATRIX_INEQUALITY, Cost.THOROUGH, "implies(det(A) != 0, is_pd(A.T @ P @ A))", when=lambda _, goal: goal.strict
)
def semidefinite_and_invertible(context: Context, goal: Goal) -> Theorem | None:
    return context.by_lemma("psd-invertible", goal.poly)


def _has_vectors(context: Context, goal: Goal) -> bool:
    return not goal.strict and any(is_rank_one(w) or w[0].dims[0] == 1 for w in words(context.normal(goal.poly)))


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.THOROUGH,
    "implies(dot(u, inv(P) @ u) <= 1, is_psd(P - outer(u, u)))",
    when=_has_vectors,
)
def quadratic_form(context: Context, goal: Goal) -> Theorem | None:
    return context.by_lemma("quadratic-form", goal.poly)


# These run twice, if `retry_with_vanishing_squares` finds new equations.
SOLVERS = (
    factor_out_functions,
    spectral.trace_by_eigenvalues,
    spectral.eigenvalues,
    sum_of_squares,
    scalar_unknowns,
    nonlinear_sum_of_squares,
    semidefinite_and_invertible,
    quadratic_form,
)


@tactic(
    Form.INEQUALITY,
    Cost.THOROUGH,
    "implies(A.T @ A @ u == 0, dot(v, A @ u) >= 0)",
    when=lambda _, goal: words(goal.poly),
)
def retry_with_vanishing_squares(context: Context, goal: Goal) -> Theorem | None:
    if not radical.learn(context, goal.poly, 0):
        return None
    solvers = (each for each in SOLVERS if form_of(goal.proposition) in each.fits)
    return context.retry_cheaply(goal.proposition) or first_proof(context, goal, solvers)


@tactic(Form.INEQUALITY, Cost.THOROUGH, "implies(a + b > 0 and is_psd((a + b)*(A + A.T)), is_psd(A + A.T))")
def multiplied_sum_of_squares(context: Context, goal: Goal) -> Theorem | None:
    """Writes the goal times an assumed positive number as a sum of squares, which the goal alone may not be."""
    positives = [t for t in context.assumed if inference.is_strict(t) and t.poly.shape == SCALAR]
    for positive in [t for t in positives if not t.poly.lone_atom][:2]:
        if found := _by_squares(context, goal.poly * positive.poly, SMALL, goal.strict):
            return inference.divided(found, positive, goal.poly)
    return None


@tactic(Form.INEQUALITY, Cost.THOROUGH, "x**4 + y**4 + z**4 + 1 >= 4*x*y*z")
def large_sum_of_squares(context: Context, goal: Goal) -> Theorem | None:
    return _by_squares(context, goal.poly, LARGE, goal.strict)

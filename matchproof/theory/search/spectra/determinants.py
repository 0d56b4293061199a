"""Tactics that relate a determinant to the extreme eigenvalues."""

from itertools import product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, variable
from matchproof.theory.library import inference, singular_values
from matchproof.theory.library.eigenvalues import largest
from matchproof.theory.library.equations import picked
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search.algebra.monomials import words
from matchproof.theory.search.context import Context
from matchproof.theory.search.spectra import laws, reading
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR


def _learn_power(context: Context, c: Poly, one: Poly) -> None:
    """Learns det(c·I) = cⁿ."""
    if scaled := context.by_lemma("det-scale", c, one, effort=1):
        context.learn(scaled)
        context.learn(inference.parts(fact("det-product", [one, one], []))[-1])


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "det(P) <= lambda_max(P)**n",
    when=lambda context, goal: laws.in_sight(context) and any(atom.op == "det" for atom in reading.numbers(goal.poly)),
)
def learn_determinant_bounds(context: Context, goal: Goal) -> Theorem | None:
    """Learns that a determinant lies between the powers of any bounds on the eigenvalues."""
    before, matrices = len(context.known), [atom.args[0] for atom in reading.numbers(goal.poly) if atom.op == "det"]
    for m in matrices:
        root = Norm.OPERATOR.of(m)
        if root.atoms[0] in context.atoms_with_laws and context.first_time("determinant", m):
            context.learn(singular_values.determinant_below_opnorm([m], []))
            _learn_power(context, root, m**0)
    for m, centre in product(matrices, [t for t in context.inequalities if t.poly.shape != SCALAR]):
        if centre.poly.shape != m.shape or not context.first_time("determinant", m, centre):
            continue
        for low, high in ((m, m + centre.poly), (m - centre.poly, m)):
            level = low if high is m else high
            if level.terms and not words(level) and (found := context.by_lemma("det-monotone", low, high, effort=1)):
                context.learn(found)
                _learn_power(context, Poly(SCALAR, level.terms), m**0)
    return context.prove_cheaply(goal.proposition, 1) if len(context.known) > before else None


def _is_singular(context: Context, goal: Goal) -> bool:
    atom = goal.poly.lone_atom
    return bool(atom and atom.op == "det" and atom.args[0] == atom.args[0].T and laws.in_sight(context))


@tactic(Form.SCALAR_EQUATION, Cost.NONLINEAR, "det(S - lambda_min(S)*eye(n)) == 0", when=_is_singular, half_fuel=True)
def an_eigenvalue_vanishes(context: Context, goal: Goal) -> Theorem | None:
    m = goal.poly.atoms[0].args[0]
    for side in (1, -1):
        if vanishes := context.prove(f.zero(largest(m * side)), 2):
            shift = inference.scaled_equation(vanishes, m**0 * side)
            root = picked(singular_values.characteristic_root([m * side], []), f.det(m - shift.poly))
            return inference.chained([inference.equal_values(f.det, shift, m), root])
    return None


def _singular(context: Context, goal: Goal) -> list[Theorem]:
    """The assumptions det(M) = 0 that have no vector of the kernel yet, where spectra are in sight."""
    equations = (t for t in context.assumed if t.conclusion.op == "zero" and ("kernel", t) not in context.done)
    found = [t for t in equations if (atom := t.poly.lone_atom) and atom.op == "det"]
    return found if found and laws.in_sight(context) and not context.open_goals else []


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "implies(det(S - c*eye(n)) == 0, c <= lambda_max(S))",
    when=_singular,
    half_fuel=True,
)
def name_a_null_vector(context: Context, goal: Goal) -> Theorem | None:
    singular = _singular(context, goal)[0]
    m = singular.poly.atoms[0].args[0]
    x, inner = context.introducing(variable("", (m.shape[0], 1)))
    inner.done.add(("kernel", singular))
    hypotheses = [f.zero(m @ x.poly), f.negation(f.zero(x.poly))]
    if (found := inner.assuming(*hypotheses).prove(goal.proposition, 2)) is None:
        return None
    injective = f.forall(x, f.implication(hypotheses[0], f.zero(x.poly)))
    invertible = rules.discharge(fact("injective", [m], [rules.assume(injective)]), injective)
    return without_witnesses(found, tautology(f.negation(injective), [invertible, singular]), [x], hypotheses)

"""Tactics for relations between numbers that hold eigenvalues and norms."""

from collections.abc import Iterator
from itertools import product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import eigenvalues, inference, operator_norms
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import by_power, words
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.spectra import abstraction, extremes, forms, laws, reading
from matchproof.theory.search.spectra.abstraction import Problem
from matchproof.theory.search.spectra.calculus import Calculus
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.sizes import SCALAR

# How many of the weaker goals get the thorough tactics.
MAX_THOROUGH = 3


def _is_about_spectra(context: Context, goal: Goal) -> bool:
    """Whether the goal, or an assumption that bears on it, has an eigenvalue or a root; and no deep search is on."""
    if not laws.in_sight(context) or len(context.open_goals) > 1 or goal.proposition in context.open_goals:
        return False
    if goal.poly.constant is not None:
        return False
    return any(map(reading.is_spectral, (goal.poly, *(t.poly for t in related(goal.poly, context.assumed)))))


def _by_each_argument(context: Context, goal: Atom, atom: Atom) -> Theorem | None:
    """The goal, with each argument of a maximum in its place."""
    proofs = [fact("maximum", atom.args, [])]
    for value in atom.args:
        case = f.zero(atom.poly - value)
        step = abstraction.substitution(goal.args[0], atom, rules.assume(case))
        if step is None or (found := inequality(context, inference.restated(goal, goal.args[0] - step.poly))) is None:
            return None
        proofs.append(rules.discharge(inference.transferred(found, step, 1), case))
    return tautology(goal, proofs)


def inequality(context: Context, goal: Atom) -> Theorem | None:
    """A scalar inequality, by eigenvectors and the calculus of norms."""
    poly, thorough = goal.args[0], not context.open_goals
    for atom in (a for a in poly.atoms if a.op == "max" and (reading.is_spectral(a) or any(map(words, a.args)))):
        if reading.directions(context, poly, atom) == {-1}:
            return _by_each_argument(context, goal, atom)
    if found := extremes.prove(context, goal, [], thorough=False):
        return found
    calculus = Calculus(context, poly)
    facts, start = calculus.facts(), inference.restated(goal, calculus.start)
    if facts and (found := _by_facts(calculus.context, start, facts, False)):
        return calculus.concluded(found)
    # The calculus seldom helps with one matrix alone, and otherwise seldom needs the thorough tactics.
    is_alone = sum(x.shape != SCALAR for x in poly.free) == 1
    if thorough and is_alone and (found := extremes.prove(context, goal, [], thorough=True)):
        return found
    given = [atom for atom in calculus.seen if -1 not in reading.directions(calculus.context, calculus.start, atom)]
    waiting = [(calculus.context, start, tuple[Theorem, ...]())] if facts else []
    for reduction in calculus.reductions():
        inner, weaker = calculus.context_for(reduction), inference.restated(goal, reduction.poly)
        if found := _by_facts(inner, weaker, facts, False):
            return calculus.concluded(found, reduction.gaps)
        if reading.is_spectral(reduction.poly) and (
            found := extremes.prove(inner, weaker, facts, thorough=False, given=given)
        ):
            return calculus.concluded(found, reduction.gaps)
        waiting.append((inner, weaker, reduction.gaps))
    if (
        thorough
        and not is_alone
        and (found := context.fuel.try_with_half(extremes.prove, context, goal, [], thorough=True))
    ):
        return found
    for inner, weaker, gaps in waiting[:MAX_THOROUGH] if thorough else ():
        if found := (
            extremes.prove(inner, weaker, facts, thorough=True, given=given)
            if gaps
            else _by_facts(inner, weaker, facts, True)
        ):
            return calculus.concluded(found, gaps)
    return None


def _by_facts(context: Context, goal: Atom, facts: list[Theorem], thorough: bool) -> Theorem | None:
    """The goal from the known relations between numbers and these, with each norm as an unknown."""
    poly = goal.args[0]
    facts = forms.with_domains(context, poly, [*forms.scalar_facts(context, poly), *facts])
    atoms = (atom for p in (goal, *(t.conclusion for t in facts)) for atom in reading.numbers(abstraction.poly_of(p)))
    closed = frozenset(atom for atom in dict.fromkeys(atoms) if atom.op == "root" and reading.normed(context, atom))
    return abstraction.prove(context, Problem(goal, facts, closed=closed), thorough=thorough)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "opnorm(A @ B - C) <= opnorm(A)*opnorm(B) + opnorm(C)",
    when=_is_about_spectra,
)
def eigenvectors_and_norms(context: Context, goal: Goal) -> Theorem | None:
    return inequality(context, goal.proposition)


@tactic(Form.SCALAR_EQUATION, Cost.NONLINEAR, "lambda_max(inv(P)) == 1/lambda_min(P)", when=_is_about_spectra)
def spectral_bounds_on_both_sides(context: Context, goal: Goal) -> Theorem | None:
    below = context.prove_cheaply(f.psd(-goal.poly), 2)
    above = below and context.prove_cheaply(f.psd(goal.poly), 2)
    return operator_norms.equal(above, below) if below and above else None


def _bounded_matrices(context: Context, poly: Poly) -> Iterator[tuple[Atom, Poly, Poly]]:
    """(t, k, c) such that the scalar is c − k·t, where t is a largest eigenvalue or an operator norm."""
    for atom in reversed(poly.atoms):
        parts, norm = by_power(poly, atom), reading.normed(context, atom)
        is_extreme = atom.op == "lambda_max" or (norm and norm.norm is Norm.OPERATOR)
        if is_extreme and max(parts) == 1 and reading.directions(context, poly, atom) == {-1}:
            yield atom, -parts[1], parts.get(0, poly * 0)


def _by_loewner_order(context: Context, goal: Goal, atom: Atom, k: Poly, c: Poly) -> Theorem | None:
    if (slope := context.prove_cheaply(f.pd(k), 1)) is None:
        return None
    context.learn_laws(f.inverse(k).atoms, 1)
    level, norm = c * f.inverse(k), reading.normed(context, atom)
    if norm is None:
        cap = context.prove(goal.about(atom.args[0] ** 0 * level - atom.args[0]), 2)
        found = cap and eigenvalues.below(atom.args[0], cap)
    elif norm.is_symmetric:
        proofs = [operator_norms.opnorm_of_symmetric([norm.term], [])]
        for m in (norm.term, -norm.term):
            if (cap := context.prove(goal.about(m**0 * level - m), 2)) is None:
                return None
            case = rules.assume(f.zero(atom.poly - eigenvalues.largest(m)))
            proofs.append(rules.discharge(inference.transferred(eigenvalues.below(m, cap), case, -1), case.conclusion))
        found = tautology(goal.about(level - atom.poly), proofs)
    else:
        found = None if goal.strict else context.by_lemma("opnorm-bound", norm.term, level)
    return found and equality.rewritten_to(context, inference.times(slope, found), goal.poly)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.THOROUGH,
    "opnorm(A @ inv(A.T @ A + eye(n)) @ A.T) <= 1",
    when=lambda context, goal: context.is_outermost and laws.in_sight(context),
    half_fuel=True,
)
def loewner_order(context: Context, goal: Goal) -> Theorem | None:
    """Bounds a largest eigenvalue or an operator norm by the same bound on its matrix, which any tactic may prove."""
    return first_of(_by_loewner_order(context, goal, *each) for each in list(_bounded_matrices(context, goal.poly))[:2])


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "det(P) <= lambda_max(P)**n",
    when=lambda context, goal: laws.in_sight(context) and any(atom.op == "det" for atom in reading.numbers(goal.poly)),
)
def learn_determinant_bounds(context: Context, goal: Goal) -> Theorem | None:
    """Learns that a determinant lies between the powers of any bounds on the eigenvalues."""
    before, matrices = len(context.known), [atom.args[0] for atom in reading.numbers(goal.poly) if atom.op == "det"]
    for m, centre in product(matrices, [t for t in context.inequalities if t.poly.shape != SCALAR]):
        if centre.poly.shape != m.shape or not context.first_time("determinant", m, centre):
            continue
        for low, high in ((m, m + centre.poly), (m - centre.poly, m)):
            level = low if high is m else high
            if level.terms and not words(level) and (found := context.by_lemma("det-monotone", low, high, effort=1)):
                context.learn(found)
                if scaled := context.by_lemma("det-scale", Poly(SCALAR, level.terms), m**0, effort=1):
                    context.learn(scaled)
                    context.learn(inference.parts(fact("det-product", [m, m], []))[-1])
    return context.prove_cheaply(goal.proposition, 1) if len(context.known) > before else None

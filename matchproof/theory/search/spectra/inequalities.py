"""Tactics for relations between numbers that hold eigenvalues and norms."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import eigenvalues, inference, operator_norms
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search import equality
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, operators_in, words
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed.positions import within
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.spectra import abstraction, discs, entries, extremes, forms, laws, reading
from matchproof.theory.search.spectra.abstraction import Problem
from matchproof.theory.search.spectra.calculus import Calculus, of_powers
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
    poly = goal.args[0]
    for atom in (a for a in poly.atoms if a.op == "max" and (reading.is_spectral(a) or any(map(words, a.args)))):
        if reading.directions(context, poly, atom) == {-1}:
            return _by_each_argument(context, goal, atom)
    return first_of(_attempts(context, goal, thorough=not context.open_goals))


def _attempts(context: Context, goal: Atom, *, thorough: bool) -> Iterator[Theorem | None]:
    """The result of each method in turn. The calculus suits lengths, and seldom helps with one matrix alone."""
    poly, by_eigenvectors = goal.args[0], partial(extremes.prove, context, goal, [])
    has_lengths = any(atom.op == "root" and words(atom.args[0]) for atom in poly.atoms)
    is_alone = sum(x.shape != SCALAR for x in poly.free) == 1
    if not has_lengths:
        yield by_eigenvectors(thorough=False)
    calculus = Calculus(context, poly)
    facts, start = calculus.facts(), inference.restated(goal, calculus.start)
    if facts:
        yield calculus.concluded(_by_facts(calculus.context, start, facts, thorough=False))
    if thorough and is_alone:
        yield by_eigenvectors(thorough=True)
    given = [atom for atom in calculus.seen if -1 not in reading.directions(calculus.context, calculus.start, atom)]
    waiting = []
    for reduction in calculus.reductions():
        inner, weaker = calculus.context_for(reduction), inference.restated(goal, reduction.poly)
        yield calculus.concluded(_by_facts(inner, weaker, facts, thorough=False), reduction.gaps)
        method = partial(extremes.prove, inner, weaker, facts, given=given)
        yield calculus.concluded(method(thorough=False), reduction.gaps)
        waiting.append((method, reduction.gaps))
        if thorough and has_lengths and len(waiting) == 1:
            yield calculus.concluded(context.fuel.try_with_half(method, thorough=True), reduction.gaps)
    if has_lengths:
        yield by_eigenvectors(thorough=False)
    if not thorough:
        return
    if facts:
        yield calculus.concluded(context.fuel.try_with_half(_by_facts, calculus.context, start, facts, thorough=True))
    if not is_alone:
        yield context.fuel.try_with_half(by_eigenvectors, thorough=True)
    for method, gaps in waiting[has_lengths:MAX_THOROUGH]:
        yield calculus.concluded(method(thorough=True), gaps)


def _by_facts(context: Context, goal: Atom, facts: list[Theorem], *, thorough: bool) -> Theorem | None:
    """The goal from the known relations between numbers and these, with each norm as an unknown."""
    poly = goal.args[0]
    facts = [*forms.scalar_facts(context, poly), *facts]
    atoms = (atom for p in (goal, *(t.conclusion for t in facts)) for atom in reading.numbers(reading.poly_of(p)))
    closed = frozenset(atom for atom in dict.fromkeys(atoms) if atom.op == "root" and reading.normed(context, atom))
    facts = forms.with_domains(context, poly, facts, closed)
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
    below = context.prove(f.psd(-goal.poly), 2)
    above = below and context.prove(f.psd(goal.poly), 2)
    return operator_norms.equal(above, below) if below and above else None


def _bounded_matrices(context: Context, poly: Poly) -> Iterator[tuple[Atom, Poly, Poly]]:
    """(t, k, c) such that the scalar is c − k·t, where t is a largest eigenvalue or an operator norm."""
    for atom in reversed(poly.atoms):
        parts, norm = by_power(poly, atom), reading.normed(context, atom)
        is_extreme = atom.op == "lambda_max" or (norm and norm.norm is Norm.OPERATOR)
        if is_extreme and max(parts) == 1 and reading.directions(context, poly, atom) == {-1}:
            yield atom, -parts[1], parts.get(0, poly * 0)


def _by_loewner_order(
    context: Context, goal: Goal, atom: Atom, k: Poly, c: Poly, *, by_rows: bool = False
) -> Theorem | None:
    if (slope := context.prove_cheaply(f.pd(k), 1)) is None:
        return None
    context.learn_laws(f.inverse(k).atoms, 1)
    level, norm = c * f.inverse(k), reading.normed(context, atom)
    if by_rows:
        found = entries.opnorm_by_rows(context, norm.term, level) if norm else None
        if not norm and (cap := entries.semidefinite_by_rows(context, atom.args[0] ** 0 * level - atom.args[0])):
            found = eigenvalues.below(atom.args[0], cap)
    elif norm is None:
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
    "lambda_max(diag(softmax(u)) - outer(softmax(u), softmax(u))) <= 1/2",
    when=lambda context, goal: not context.open_goals and laws.in_sight(context) and "diag" in operators_in(goal.poly),
    half_fuel=True,
)
def loewner_order_of_diagonals(context: Context, goal: Goal) -> Theorem | None:
    """The same at once for a matrix with a diagonal part, which the tactics on sums read best."""
    return loewner_order.prove(context, goal)


def _is_largest_sum(atom: Atom) -> bool:
    return atom.op == "max_entry" and any(x.op == "sum" and x.shape == SCALAR for x in within(atom))


def _has_entries(context: Context, goal: Goal) -> bool:
    """Whether an assumption, or the bound itself, sums a row or a column of the goal's matrix."""
    if (goal.strict and goal.poly.shape == SCALAR) or context.open_goals:
        return False
    sums = [p for p in context.hypotheses if {"forall", "sum"} <= operators_in(p)]
    sums += [x for p in (goal.proposition, *context.hypotheses) for x in all_atoms(p) if _is_largest_sum(x)]
    return any(1 not in x.dims for p in sums for x in p.free & goal.poly.free)


@tactic(
    Form.INEQUALITY,
    Cost.NONLINEAR,
    "implies(forall(i, n, sum(abs(S[i, j]), j, n) <= c), lambda_max(S) <= c)",
    when=_has_entries,
    half_fuel=True,
)
def row_and_column_sums(context: Context, goal: Goal) -> Theorem | None:
    """Bounds a spectrum by the sums of the rows and columns, as Gershgorin and Schur do."""
    poly = goal.poly
    if poly.shape == SCALAR:
        bounded = list(_bounded_matrices(context, poly))
        return _by_loewner_order(context, goal, *bounded[0], by_rows=True) if len(bounded) == 1 else None
    weak = entries.semidefinite_by_rows(context, poly) if all(len(word) < 2 for _, word in poly.terms) else None
    if not (weak and goal.strict):
        return weak
    invertible = discs.invertible_by_rows(context, poly)
    return invertible and fact("psd-invertible", [poly], [weak, invertible])


def _raised_eigenvalues(context: Context, goal: Goal) -> list[Atom]:
    """The largest eigenvalues that need a bound from below, in a goal that has sums."""
    tops = [atom for atom in goal.poly.atoms if atom.op == "lambda_max"] if not context.open_goals else []
    has_sums = tops and any("sum" in operators_in(p) for p in (goal.proposition, *context.hypotheses))
    return [atom for atom in tops if has_sums and (goal.poly - atom.poly * _slope(goal, atom)).atoms.count(atom) == 0]


def _slope(goal: Goal, atom: Atom) -> Fraction:
    return max(goal.poly.terms.get(((atom,), ()), Fraction(0)), Fraction(0))


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "lambda_min(diag(S @ ones(n)) - S) <= 0",
    when=_raised_eigenvalues,
    half_fuel=True,
)
def mean_of_the_rows(context: Context, goal: Goal) -> Theorem | None:
    """Bounds a largest eigenvalue from below by the Rayleigh quotient of a constant vector."""
    atom = _raised_eigenvalues(context, goal)[0]
    (m,), n = atom.args, inference.traced(inference.identity(atom.args[0].shape[0]))
    if (symmetric := context.prove_cheaply(f.zero(m - m.T), 1)) is None:
        return None
    i = new_index(m.shape[0], m)
    form = inference.form(eigenvalues.ceiling(m, symmetric), f.summed(i, i.poly))
    form = reading.simplified(inference.scaled(_slope(goal, atom), form))
    rest = goal.poly * n.poly - form.poly
    found = None if atom in rest.atoms else context.prove_cheaply(goal.about(rest), 2)
    return found and inference.divided(inference.added([found, form]), n, goal.poly)


def _by_frobenius(context: Context, atom: Atom) -> Theorem | None:
    """That an operator norm is at most the Frobenius norm, or a largest eigenvalue the trace."""
    if norm := reading.normed(context, atom):
        return reading.simplified(operator_norms.opnorm_below_norm([norm.term], []))
    (m,), one = atom.args, inference.weakened(inference.identity(atom.args[0].shape[0]))
    sign = context.prove_cheaply(f.psd(m), 1)
    return sign and reading.simplified(eigenvalues.below(m, fact("below-trace", [one.poly, m], [one, sign])))


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.THOROUGH,
    "implies(forall(i, n, S[i, i] <= 1), lambda_max(S) <= n)",
    when=lambda context, goal: (
        context.is_outermost
        and laws.in_sight(context)
        and (context.universals or any(map(summation.has_sum, goal.poly.atoms)))
    ),
    half_fuel=True,
)
def sum_of_all_eigenvalues(context: Context, goal: Goal) -> Theorem | None:
    """Bounds the largest eigenvalue by the sum of all, which the entries give."""
    for atom in goal.poly.atoms:
        is_extreme = atom.op == "lambda_max" or (
            atom.op == "root" and reading.is_spectral(atom) and reading.normed(context, atom)
        )
        parts = by_power(goal.poly, atom)
        if is_extreme and len(parts.keys() - {0}) == 1 and (slope := reading.nonnegative(context, -parts[max(parts)])):
            if (bound := _by_frobenius(context, atom)) is None:
                continue
            gap = inference.times(slope, of_powers(bound, context.inequality(atom.poly), max(parts)))
            if found := context.prove(goal.about(goal.poly - gap.poly), 2):
                return inference.added([found, gap])
    return None

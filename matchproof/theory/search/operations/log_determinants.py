"""Inequalities between determinants and traces, by the tangents that lie above the log-determinant."""

from collections.abc import Iterator
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Poly, chain, scalar, size, total, variable
from matchproof.theory.library import determinants, eigenvalues, inference
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.determinants import log
from matchproof.theory.library.generic import substituted
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import by_power, inside, operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations.diagonals import is_diagonal
from matchproof.theory.search.operations.multiplicative import LogarithmForm, has_determinant
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.sizes import SCALAR

# (w ≥ 0, M ≻ 0) for a term ±w·log det(M)
Weighted = tuple[Theorem, Theorem]


def _logarithms(poly: Poly) -> dict[Poly, Poly]:
    """The coefficient of log x, for each x in which the polynomial is linear."""
    parts = ((atom.args[0], by_power(poly, atom)) for atom in poly.atoms if atom.op == "log")
    return {x: powers[1] for x, powers in parts if max(powers) == 1}


def _sides(context: Context, logs: dict[Poly, Poly]) -> tuple[list[Weighted], list[Weighted]]:
    """The log-determinants that are added, and those that are taken away."""
    sides: tuple[list[Weighted], list[Weighted]] = [], []
    for x, weight in logs.items():
        m = context.prove_cheaply(f.pd(x.lone_atom.args[0]), 2) if x.lone_atom and x.lone_atom.op == "det" else None
        if m and (sign := first_of(context.prove_cheaply(f.psd(weight * s), 1) for s in (1, -1))):
            sides[sign.poly != weight].append((sign, m))
    return sides


def _diagonals(context: Context, poly: Poly) -> Iterator[Weighted]:
    """The diagonal matrix for each sum of logarithms, which is its log-determinant."""
    for atom in (a for a in poly.atoms if a.op == "sum"):
        term = atom.args[0].lone_atom
        if term and term.op == "log":
            m = f.diag(f.summed(atom.detail, term.args[0] * atom.detail.poly))
            if definite := context.prove_cheaply(f.pd(m), 2):
                yield inference.identity(1), definite


def _scales(context: Context, logs: dict[Poly, Poly], weight: Poly) -> Iterator[Theorem]:
    """c > 0 such that the logarithms of numbers hold −weight·log c; then 1."""
    factors = []
    for x, own in logs.items():
        k = next((k for k in (1, -1, 2, -2) if not context.normal(own + weight * k).terms), 0)
        if k and not any(atom.op == "det" for atom in x.atoms) and (positive := context.prove_cheaply(f.pd(x), 2)):
            factors += [positive if k > 0 else inference.reciprocal(positive)] * abs(k)
    if factors:
        yield reduce(inference.times, factors)
    yield inference.identity(1)


def _by_tangents(form: LogarithmForm, goal: Goal, poly: Poly) -> Theorem | None:
    """The relation for the polynomial, less the tangents at a multiple of the one matrix whose logarithm is added."""
    context, logs = form.context, _logarithms(poly)
    added, taken = _sides(context, logs)
    added = added or list(_diagonals(context, poly))
    if len(added) > 1 or len({m.poly.shape for _, m in added + taken}) != 1:
        return None
    one = inference.identity((added + taken)[0][1].poly.shape[0])
    centre, taken = added[0][1] if added else one, taken or [(added[0][0], one)]
    context.learn_laws([*f.inverse(centre.poly).atoms, *poly.atoms], 1)
    weight = total(SCALAR, (w.poly for w, _ in taken)) * size(one.poly.shape[0])
    for c in _scales(context, logs, weight):
        tangents = [inference.times(w, determinants.scaled_tangent(c, m, centre)) for w, m in taken]
        bound = form.normal(inference.added(tangents))
        context.learn_laws(bound.poly.atoms, 1)
        rest = context.normal(poly - bound.poly)
        is_gone = all(is_diagonal(atom.args[0]) for atom in inside(rest) if atom.op == "det")
        if is_gone and (found := context.prove(goal.about(rest), 2)):
            return equality.rewritten_to(context, inference.added([found, bound]), poly)
    return None


def _in_logarithms(form: LogarithmForm, goal: Goal, poly: Poly) -> Theorem | None:
    """The relation for a polynomial in logarithms, by tangents once the logarithms are split."""
    step = form.step(poly)
    found = _by_tangents(form, goal, form.value(poly))
    return found and inference.plus_zeros(found, [inference.multiple(step)] if step else [])


def _by_logarithms(context: Context, goal: Goal) -> Theorem | None:
    """Compares two positive products by their logarithms, since a − b ≥ b(log a − log b)."""
    form, poly = LogarithmForm(context.branch()), goal.poly
    if any(atom.op == "log" for atom in poly.atoms):
        return _in_logarithms(form, goal, poly)
    a, b = (Poly(SCALAR, {m: c * side for m, c in poly.terms.items() if c * side > 0}) for side in (1, -1))
    above = context.prove_cheaply(f.pd(a), 2)
    below = above and context.prove_cheaply(f.pd(b), 2)
    if not (above and below and (found := _in_logarithms(form, goal, log(a) - log(b)))):
        return None
    whole = inference.times(below, inference.added([found, fact("log-det", [a, b], [above, below])]))
    cancels = inference.cancellations(inference.invertible(below), b)[0]
    return inference.plus_zeros(whole, [inference.multiple(cancels, -a)])


@tactic(Form.SCALAR_INEQUALITY, Cost.NONLINEAR, "det(P)**(1/n) <= trace(P)/n", when=has_determinant, half_fuel=True)
def determinant_tangents(context: Context, goal: Goal) -> Theorem | None:
    """Takes tangents. A semidefinite matrix whose determinant is taken away is definite, or else that is zero."""
    if not context.first_time("tangents", goal.proposition, context.thorough):
        return None
    taken = (atom for (scalars, _), c in goal.poly.terms.items() if c < 0 for atom in scalars if atom.op == "det")
    for atom in dict.fromkeys(taken):
        m = atom.args[0]
        if not context.prove_cheaply(f.pd(m), 1) and (weak := context.prove_cheaply(f.psd(m), 1)):
            singular, inner = f.zero(atom.poly), context.assuming(f.pd(m))
            for consequence in (inference.traced, determinants.positive):
                inner.learn(consequence(rules.assume(f.pd(m))))
            if "diag" in operators_in(goal.poly):
                i = new_index(m.shape[0], m)
                entry = eigenvalues.at_unit(rules.assume(f.pd(m)), i.poly, fact("unit-vector", [i.poly], []))
                inner.learn(rules.generalise(entry, i))
            first = determinant_tangents.prove(inner, goal)
            if not (first and (second := context.assuming(singular).prove_cheaply(goal.proposition, 2))):
                return None
            definite = fact("psd-invertible", [m], [weak, rules.assume(f.negation(singular))])
            cases = [(definite, f.negation(singular)), (second, singular)]
            cases.append((first if goal.strict else inference.weakened(first), f.pd(m)))
            return tautology(goal.proposition, [rules.discharge(*case) for case in cases])
    return _by_logarithms(context, goal)


def _products_and_determinants(context: Context, goal: Goal) -> list[tuple[Poly, Poly]]:
    """Each diagonal matrix under a determinant, with a matrix of its variables whose determinant is in the goal."""
    matrices = [atom.args[0] for atom in inside(goal.poly) if atom.op == "det"] if not context.open_goals else []
    pairs = ((d, a) for d in matrices if is_diagonal(d) for a in matrices if a.shape == d.shape and not is_diagonal(a))
    return [(d, a) for d, a in pairs if a.free and a.free <= d.free]


def _by_lengths(context: Context, d: Poly, a: Poly) -> list[Theorem]:
    """det(A)² ≤ det(D) or ±det(A) ≤ det(D), if D holds the squared lengths of the rows of A or those lengths."""
    i, gram = new_index(a.shape[0], a), a @ a.T
    lengths = f.diag(f.summed(i, (i.poly.T @ gram @ i.poly) * i.poly))
    k = next((k for k in (1, 2) if not context.fails_on_samples(f.zero(d**k - lengths))), 0)
    same = context.prove_cheaply(f.zero(d**k - lengths), 2) if k else None
    if not (same and (sign := context.prove_cheaply(f.psd(d), 2))):
        return []
    name = variable("gram'", a.shape, "symmetric")
    general = f.det(f.diag(f.summed(i, (i.poly.T @ name.poly @ i.poly) * i.poly))) - f.det(name.poly)
    if (bound := type(context)([name], context.fuel).assuming(f.psd(name.poly)).prove(f.psd(general), 2)) is None:
        return []
    bound = substituted(rules.discharge(bound, f.psd(name.poly)), [(name, gram)])
    bound = inference.by_logic(f.psd(f.det(lengths) - f.det(gram)), [bound, inference.gram(a.T)])
    zeros = [(determinants.of_equal(d**k, same), scalar(1)), (determinants.of_product(a, a.T), scalar(1))]
    zeros += [(determinants.of_transpose(a), f.det(a)), *[(determinants.of_product(d, d), scalar(-1))] * (k - 1)]
    bound = inference.plus_zeros(bound, [inference.multiple(*each) for each in zeros])
    if k == 1:
        return [bound]
    return [inference.from_powers(determinants.nonnegative(sign), f.det(a) * s, 2, bound) for s in (1, -1)]


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "abs(det(A)) <= prod(norm(A[i]), i, n)",
    when=_products_and_determinants,
    half_fuel=True,
)
def lengths_of_rows(context: Context, goal: Goal) -> Theorem | None:
    """Bounds a determinant by the lengths of the rows or of the columns, as Hadamard does."""
    for d, a in _products_and_determinants(context, goal):
        is_new = context.first_time("lengths", d, a)
        if is_new and (bounds := _by_lengths(context, d, a) or _by_lengths(context, d, a.T)):
            inner = context.branch()
            for theorem in (*bounds, determinants.of_transpose(a)):
                inner.learn(theorem)
            return inner.prove_cheaply(goal.proposition, 2)
    return None


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.LINEAR,
    "implies(0 <= a <= 1, is_pd(a*P + (1 - a)*Q))",
    when=lambda _, goal: goal.strict and len(goal.poly.terms) == 3,
)
def mixture(context: Context, goal: Goal) -> Theorem | None:
    """Proves tA + (1 − t)B definite, where neither weight alone is known to be positive."""
    m = goal.poly
    words = list(dict.fromkeys(word for _, word in m.terms))
    if len(words) != 2:
        return None
    t, s = (Poly(SCALAR, {(x, ()): c for (x, w), c in m.terms.items() if w == word}) for word in words)
    a, b = (chain(word, m.shape[0]) for word in words)
    return context.by_lemma("definite-mixture", a, b, t, effort=1) if t + s == scalar(1) else None

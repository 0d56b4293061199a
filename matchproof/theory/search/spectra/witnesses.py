"""Tactics for `exists` whose witness is an eigenvector, a matrix root, or the basis of the spectral theorem."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, eye, variable
from matchproof.theory.library import eigenvalues, inference, matrices
from matchproof.theory.library.equations import between
from matchproof.theory.library.generic import opened, without_witnesses
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.context import Context
from matchproof.theory.search.spectra import diagonals
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.search.tactics import quantifiers
from matchproof.theory.sizes import SCALAR


def _inner_atoms(p: Atom) -> list[Atom]:
    """The atoms of a proposition, those under its quantifiers too."""
    atoms = all_atoms(p)
    return [*atoms, *(a for atom in atoms if atom.op == "forall" for a in _inner_atoms(atom.args[0]))]


def _bound(goal: Goal) -> list[Atom]:
    return [atom.detail for atom in _inner_atoms(goal.proposition) if atom.op == "forall"]


def _is_first(context: Context, goal: Goal) -> bool:
    return context.is_outermost and any(x.shape != SCALAR and x.detail[1] != "index" for x in _bound(goal))


def _offering(context: Context, goal: Goal, values: list[Poly]) -> Theorem | None:
    context.stated_terms[:0] = values
    return quantifiers.guess_a_witness.prove(context, goal)


def _symmetric_matrices(context: Context, goal: Goal) -> list[Poly]:
    """The free symmetric variables of the goal, and the Gram matrices of the others."""
    free = [x for x in sorted(goal.proposition.free) if 1 not in x.dims]
    return [x.poly if x is x.T else x.T.poly @ x.poly for x in free]


def _at_eigenvector(context: Context, goal: Goal, m: Poly) -> Theorem | None:
    u, inner = context.introducing(variable("", (m.shape[0], 1)))
    hypotheses = eigenvalues.eigenpair(m, u.poly, eigenvalues.largest(m))
    inner = inner.assuming(*hypotheses)
    inner.learn(matrices.unit_is_nonzero([u.poly], [rules.assume(hypotheses[0])]))
    found = _offering(inner, goal, [u.poly, eigenvalues.largest(m)])
    return found and without_witnesses(found, eigenvalues.top_eigenvector(m), [u], hypotheses)


@tactic(
    Form.EXISTS,
    Cost.THOROUGH,
    "exists(u, u != 0 and S @ u == lambda_min(S)*u)",
    when=_is_first,
    half_fuel=True,
)
def an_extreme_eigenvector(context: Context, goal: Goal) -> Theorem | None:
    free = goal.proposition.free
    tops = [atom.args[0] for atom in _inner_atoms(goal.proposition) if atom.op == "lambda_max" and atom.free <= free]
    if not tops and any(x.shape == SCALAR for x in _bound(goal)):
        tops = _symmetric_matrices(context, goal)[:1]
    return first_of(_at_eigenvector(context, goal, m) for m in dict.fromkeys(tops) if m == m.T)


def _in_eigenbasis(context: Context, goal: Goal, m: Poly) -> Theorem | None:
    n, exists = m.shape[0], fact("spectral-theorem", [m], [rules.number(m * 0)])
    frame, inner = context.introducing(variable("", m.shape))
    values, inner = inner.introducing(variable("", (n, 1)))
    u, d = frame.poly, f.diag(values.poly)
    has_values = f.negation(opened(exists.conclusion.args[0], [u]).args[1])
    columns, diagonalised = rules.assume(f.zero(u.T @ u - eye(n))), rules.assume(f.zero(m @ u - u @ d))
    inner = inner.assuming(columns.conclusion, diagonalised.conclusion)
    inner.learn(rows := eigenvalues.orthogonal_rows([u], [columns]))
    inner.learn(rules.combine([between(1, diagonalised, u.T), between(-m, rows)]))
    for centre in [t for t in context.inequalities if t.poly.shape == m.shape]:
        turned = inference.congruent(centre, u)
        diagonals.learn_entries(inner, inner.rewriter().reduced(turned))
    if (found := _offering(inner, goal, [u, u.T, values.poly, d])) is None:
        return None
    found = without_witnesses(found, rules.assume(has_values), [values], [diagonalised.conclusion])
    return without_witnesses(found, exists, [frame], [columns.conclusion, has_values])


@tactic(
    Form.EXISTS,
    Cost.THOROUGH,
    "exists(A, exists(u, A.T @ A == eye(n) and S == A @ diag(u) @ A.T))",
    when=lambda context, goal: _is_first(context, goal) and any(a.op == "diag" for a in _inner_atoms(goal.proposition)),
    half_fuel=True,
)
def an_eigenbasis(context: Context, goal: Goal) -> Theorem | None:
    return first_of(_in_eigenbasis(context, goal, m) for m in _symmetric_matrices(context, goal)[:2])


@tactic(
    Form.EXISTS,
    Cost.THOROUGH,
    "exists(A, A.T @ A == S)",
    when=lambda context, goal: _is_first(context, goal) and 1 not in _bound(goal)[0].dims,
    half_fuel=True,
)
def a_matrix_root(context: Context, goal: Goal) -> Theorem | None:
    shape = _bound(goal)[0].shape
    signed = [m for m in _symmetric_matrices(context, goal) if m.shape == shape and context.prove(f.psd(m), 1)]
    roots = [f.opaque("sqrtm", m) for m in signed[:2]]
    inverses = [f.inverse(root) for root, m in zip(roots, signed, strict=False) if context.prove(f.pd(m), 0)]
    return _offering(context.branch(), goal, [*roots, *inverses]) if roots else None

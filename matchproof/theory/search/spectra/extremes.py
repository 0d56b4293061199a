"""Proves an inequality with a name for the eigenvector of each largest eigenvalue that must be bounded from above.

A bound from below needs no name: λmax(M)·I − M is semidefinite, and so gives a fact at each vector in sight.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import eigenvalues, inference, operator_norms
from matchproof.theory.library.eigenvalues import between, largest
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.search.algebra.monomials import leading
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.spectra import abstraction, eigenpairs, forms, reading
from matchproof.theory.search.spectra.abstraction import Problem, poly_of
from matchproof.theory.search.spectra.eigenpairs import Eigenpair
from matchproof.theory.sizes import SCALAR

MAX_EIGENVECTORS = 4


@dataclass(frozen=True)
class Witness:
    """An eigenpair at which a largest eigenvalue is attained, with the `value` λmax(M) − uᵀMu = 0."""

    pair: Eigenpair
    exists: Theorem
    hypotheses: list[Atom]
    value: Theorem


def _of_pivot(context: Context, m: Poly) -> Witness | None:
    """The witness among the eigenvectors of a simpler matrix, of which M is a function."""
    is_plain = bool(m.terms) and not leading(m)[0]
    pair = eigenpairs.of_function(context, m, but_not=eigenpairs.core(m) if is_plain else None)
    if pair is None or (commuting := pair.commuting(m)) is None:
        return None
    context.fuel.burn(60)
    attained = f.zero(pair.u.T @ m @ pair.u - largest(m))
    exists = eigenvalues.common_eigenvector([m, pair.pivot], commuting)
    return Witness(pair, exists, [*pair.hypotheses, attained], inference.scaled_equation(rules.assume(attained), -1))


def _own(context: Context, m: Poly) -> Witness | None:
    if (symmetric := context.prove_cheaply(f.zero(m - m.T), 1)) is None:
        return None
    pair = Eigenpair(context, m, largest(m))
    value = rules.combine([between(-pair.u.T, pair.eigen), inference.multiple(pair.unit, -largest(m))])
    return Witness(pair, eigenvalues.top_eigenvector(m, symmetric), pair.hypotheses, value)


def _symmetric_norms(context: Context, polys: list[Poly]) -> dict[Atom, Poly]:
    """Each operator norm of a symmetric matrix in these scalars, with that matrix."""
    atoms = dict.fromkeys(atom for poly in polys for atom in reading.numbers(poly))
    return {atom: found.term for atom in atoms if (found := reading.normed(context, atom)) and found.is_symmetric}


def attained(context: Context, goal: Poly) -> list[Atom]:
    """The largest eigenvalues, and the operator norms of symmetric matrices, of which an upper bound may be needed."""
    assumed = [t for t in related(goal, context.assumed) if t.poly.shape == SCALAR]
    found = []
    for poly, side in ((goal, -1), *((t.poly, 0 if t.conclusion.op == "zero" else 1) for t in assumed)):
        norms = _symmetric_norms(context, [poly])
        outside = reading.replaced(poly, {root: variable(repr(root), SCALAR).poly for root in norms})
        for atom in (*norms, *(a for a in reading.numbers(outside) if a.op == "lambda_max")):
            if (not side or side in reading.directions(context, poly, atom)) and _is_entangled(context, atom, goal):
                found.append(atom)
    return list(dict.fromkeys(found))


def _is_entangled(context: Context, atom: Atom, goal: Poly) -> bool:
    """Whether something is known of the atom's matrix besides what the atom itself says."""
    top = atom if atom.op == "lambda_max" else atom.args[0].atoms[0]
    (m,) = top.args
    if not any(word for _, word in m.terms):
        return False
    if context.universals or len(m.terms) > 1 or any(a.op not in ("var", "T") for a in m.atoms):
        return True
    others = [goal, *(t.poly for t in (*context.inequalities, *context.equations) if t.poly.shape != SCALAR)]
    own = {top, *f.root(top.poly, 2).atoms}
    return any(
        a.free & m.free and a not in own for p in others for a in p.atoms if p is goal or own.isdisjoint(p.atoms)
    )


def prove(
    context: Context, goal: Atom, facts: list[Theorem], *, thorough: bool, given: Collection[Atom] = ()
) -> Theorem | None:
    """A scalar inequality, from what is known and these facts. The `given` norms need no upper bound."""
    waiting = [atom for atom in attained(context, poly_of(goal)) if atom not in given]
    return _by_cases(context, Problem(goal, facts), waiting[:MAX_EIGENVECTORS], thorough)


def _by_cases(context: Context, problem: Problem, waiting: list[Atom], thorough: bool) -> Theorem | None:
    """The goal, with each waiting norm taken for the size of one extreme eigenvalue and then of the other."""
    root = next((atom for atom in waiting if atom.op == "root"), None)
    if root is None:
        return _with_witnesses(context, problem, waiting, thorough)
    m = _symmetric_norms(context, [root.poly])[root]

    def case(side: Poly, equation: Theorem) -> Theorem | None:
        inner = context.branch()
        inner.learn_laws(largest(side).atoms, 1)
        others = list(dict.fromkeys(largest(side).atoms[0] if atom is root else atom for atom in waiting))
        return _by_cases(inner, replace(problem, values=[*problem.values, (root, equation)]), others, thorough)

    context.fuel.burn(30)
    for side in (m, -m):
        if sign := context.prove_cheaply(f.psd(side), 1):
            return case(side, operator_norms.opnorm_of_semidefinite([side], [sign]))
    proofs = [operator_norms.opnorm_of_symmetric([m], [])]
    for side in (m, -m):
        equation = f.zero(root.poly - largest(side))
        if (found := case(side, rules.assume(equation))) is None:
            return None
        proofs.append(rules.discharge(found, equation))
    return tautology(problem.goal, proofs)


def _with_witnesses(context: Context, problem: Problem, atoms: list[Atom], thorough: bool) -> Theorem | None:
    goal, values, witnesses = poly_of(problem.goal), list(problem.values), []
    for atom in sorted(atoms, reverse=True):
        m, witness = atom.args[0], _of_pivot(context, atom.args[0])
        x = None if witness else reading.gram_factor(context, m)
        if x and len(x.terms) + sum(len(w) for _, w in x.terms) > 2 and (witness := _of_pivot(context, x @ x.T)):
            values.append((atom, operator_norms.gram_eigenvalues([x.T], [])))
            atom = largest(x @ x.T).atoms[0]
        if witness := witness or _own(context, m):
            context = witness.pair.context
            witnesses.append(witness)
            values.append((atom, witness.value))
    facts = [*forms.scalar_facts(context, goal), *problem.facts]
    norms = _symmetric_norms(context, [goal, *(poly_of(t.conclusion) for t in facts)])
    squares = [
        (root.args[0].atoms[0], inference.scaled_equation(operator_norms.operator_root(m)[1], -1))
        for root, m in norms.items()
    ]
    given = Problem(problem.goal, facts, [*squares, *values], frozenset(norms))
    found = abstraction.prove(
        context, forms.Forms(context, goal, [w.pair for w in witnesses]).problem(given), thorough=thorough
    )
    for witness in reversed(witnesses):
        found = found and without_witnesses(found, witness.exists, witness.pair.names, witness.hypotheses)
    return found

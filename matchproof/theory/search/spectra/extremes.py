"""Proves an inequality with a name for the eigenvector of each largest eigenvalue that must be bounded from above.

A bound from below needs no name: λmax(M)·I − M is semidefinite, and so gives a fact at each vector in sight.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import eigenvalues, inference, operator_norms
from matchproof.theory.library.eigenvalues import largest
from matchproof.theory.library.equations import between
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.magnitudes import equal_by_powers
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search.algebra.monomials import leading
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.spectra import abstraction, eigenpairs, forms, reading
from matchproof.theory.search.spectra.abstraction import Problem
from matchproof.theory.search.spectra.eigenpairs import Eigenpair
from matchproof.theory.search.spectra.reading import poly_of
from matchproof.theory.sizes import SCALAR

MAX_EIGENVECTORS = 4


@dataclass(frozen=True)
class Witness:
    """An eigenpair at which an atom is attained. Each of the `values` is an equation atom − value = 0.

    Where there are two, they are assumed, and `either` says that one of them holds.
    """

    atom: Atom
    pair: Eigenpair
    exists: Theorem
    hypotheses: list[Atom]
    values: list[Theorem]
    either: Theorem | None = None


def _at_pair(pair: Eigenpair, m: Poly) -> Witness | None:
    """The witness of λmax(M) among the eigenvectors of a pivot, of which M is a function."""
    if (commuting := pair.commuting(m)) is None:
        return None
    pair.context.fuel.burn(60)
    attained = f.zero(pair.u.T @ m @ pair.u - largest(m))
    exists, value = eigenvalues.common_eigenvector([m, pair.pivot], commuting), rules.assume(attained)
    return Witness(
        largest(m).atoms[0], pair, exists, [*pair.hypotheses, attained], [inference.scaled_equation(value, -1)]
    )


def _of_simpler(context: Context, m: Poly) -> Witness | None:
    is_plain = bool(m.terms) and not leading(m)[0]
    pair = eigenpairs.of_function(context, m, but_not=eigenpairs.core(m) if is_plain else None)
    return _at_pair(pair, m) if pair else None


def _own(context: Context, m: Poly) -> Witness | None:
    if (symmetric := context.prove_cheaply(f.zero(m - m.T), 1)) is None:
        return None
    pair = Eigenpair(context, m, largest(m))
    value = rules.combine([between(-pair.u.T, pair.eigen), inference.multiple(pair.unit, -largest(m))])
    return Witness(largest(m).atoms[0], pair, eigenvalues.top_eigenvector(m, symmetric), pair.hypotheses, [value])


def _of_eigenvalue(context: Context, m: Poly) -> Witness | None:
    """The witness of λmax(M). Of the two Gram matrices of X, the other may be the one with a simpler pivot."""
    if found := _of_simpler(context, m):
        return found
    x = reading.gram_factor(context, m)
    if x and not x.lone_atom and (found := _of_simpler(context, x @ x.T)):
        value = inference.chained([operator_norms.gram_eigenvalues([x.T], []), *found.values])
        return replace(found, atom=largest(m).atoms[0], values=[value])
    return _own(context, m)


def _of_norm(context: Context, root: Atom, m: Poly) -> Witness | None:
    """The witness of ‖M‖ for a symmetric M: with Mu = s·u where λmax(M²) is attained, the norm is s or −s."""
    pair = eigenpairs.of_function(context, m) or Eigenpair(
        context, eigenpairs.core(m) if eigenpairs.core(m).terms else m
    )
    if (image := pair.image(m)) is None or (found := _at_pair(pair, m @ m)) is None:
        return None
    (s, equation), (size, square), u = image, operator_norms.operator_root(m), pair.u
    zeros = [between((m @ u + u * s).T, equation), inference.multiple(pair.unit, s * s)]
    same = rules.combine([*zeros, *map(inference.multiple, (square, *found.values))])
    for side in (1, -1):
        if sign := context.prove(f.psd(m * side), 0):
            zeros = [between(-u.T * side, equation), inference.multiple(pair.unit, -s * side)]
            value = equal_by_powers(size, inference.plus_zeros(inference.form(sign, u), zeros), 2, same)
            return replace(found, atom=root, values=[value])
    cases = [f.zero(size.poly - s), f.zero(size.poly + s)]
    neither = rules.fact("nonzero-product", [p.args[0] for p in cases], [rules.assume(f.negation(p)) for p in cases])
    either = tautology(f.either(*cases), [reduce(rules.discharge, map(f.negation, cases), neither), same])
    return replace(found, atom=root, values=list(map(rules.assume, cases)), either=either)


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
    # An eigenvalue inside the matrix of another may bear either way.
    factors = (x for top in reading.numbers(goal) if top.op == "lambda_max" for x in top.args[0].atoms)
    found += [top for x in factors if x.shape == SCALAR for top in reading.numbers(x.poly) if top.op == "lambda_max"]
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
    context: Context, goal: Atom, facts: list[Theorem], *, thorough: bool, given: Collection[Atom] | None = None
) -> Theorem | None:
    """A scalar inequality, from what is known and these facts.

    Where some norms are `given`, those need no upper bound, and nothing is asked about what is under a Frobenius norm.
    """
    poly, witnesses = poly_of(goal), list[Witness]()
    waiting = [atom for atom in attained(context, poly) if atom not in (given or ())][:MAX_EIGENVECTORS]
    if given is not None and not waiting and not any(atom.op == "trace" for atom in poly.atoms):
        return None
    for atom in sorted(waiting, reverse=True):
        m = _symmetric_norms(context, [atom.poly]).get(atom)
        if witness := _of_norm(context, atom, m) if m else _of_eigenvalue(context, atom.args[0]):
            context = witness.pair.context
            witnesses.append(witness)
    problem = _problem(context, goal, [*forms.scalar_facts(context, poly), *facts], witnesses, given is not None)
    found = _by_cases(context, problem, witnesses, thorough)
    for witness in reversed(witnesses):
        found = found and without_witnesses(found, witness.exists, witness.pair.names, witness.hypotheses)
    return found


def _problem(context: Context, goal: Atom, facts: list[Theorem], witnesses: list[Witness], blind: bool) -> Problem:
    """The problem at the first value of each witness. One that is `blind` keeps each Frobenius norm closed."""
    polys = [poly_of(p) for p in (goal, *(theorem.conclusion for theorem in facts))]
    norms, roots = _symmetric_norms(context, polys), (x for p in polys for x in reading.numbers(p) if x.op == "root")
    lengths = [x for x in roots if blind and (found := reading.normed(context, x)) and found.norm is Norm.FROBENIUS]
    squares = [(root.args[0].atoms[0], operator_norms.operator_root(m)[1]) for root, m in norms.items()]
    values = [(atom, inference.scaled_equation(square, -1)) for atom, square in squares]
    values += [(witness.atom, witness.values[0]) for witness in witnesses]
    at_eigenvectors = forms.Forms(context, polys[0], [witness.pair for witness in witnesses])
    return at_eigenvectors.problem(Problem(goal, facts, values, frozenset([*norms, *lengths])))


def _by_cases(context: Context, problem: Problem, witnesses: list[Witness], thorough: bool) -> Theorem | None:
    """The goal of the problem, at each value of each witness."""
    if not witnesses:
        return abstraction.prove(context, problem, thorough=thorough)
    (first, *later), proofs = witnesses, []
    for case in first.values:
        values = [(atom, case if equation is first.values[0] else equation) for atom, equation in problem.values]
        if (found := _by_cases(context, replace(problem, values=values), later, thorough)) is None:
            return None
        if first.either is None:
            return found
        proofs.append(rules.discharge(found, case.conclusion))
    return first.either and tautology(problem.goal, [first.either, *proofs])

"""The semidefinite matrices whose quadratic forms may bear on a goal."""

from collections.abc import Iterator
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference, matrices, matrix_roots, operator_norms
from matchproof.theory.library.eigenvalues import times_identity
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search.algebra.monomials import all_atoms, words
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.positivity import forms
from matchproof.theory.search.spectra import reading
from matchproof.theory.search.spectra.eigenpairs import core
from matchproof.theory.sizes import SCALAR


def in_sight(context: Context, goal: Poly, near: Poly, pivots: list[Poly]) -> list[Theorem]:
    """Those known to be semidefinite that share variables with `near`, and what they say of the goal's letters."""
    definite = [t for p, t in context.known.items() if p.op == "pd"]
    traces = [atom for atom in goal.atoms if atom.op == "trace" and atom.args[0].dims[0] != 1]
    below = [t for atom in traces for t in forms.below_trace(context, atom)]
    known = related(near, [t for t in (*context.inequalities, *definite, *below) if t.poly.shape != SCALAR])
    found = [*known, *_of_functions(context, [goal, *pivots], known), *_of_symmetric_parts(context, goal)]
    return list({t.poly: t for t in sorted(found, key=inference.is_strict) if t.poly.atoms}.values())


def _of_functions(context: Context, polys: list[Poly], known: list[Theorem]) -> Iterator[Theorem]:
    """Bounds on each inverse and root that these hold beside other matrices, from those on its argument."""
    mixed = (p for atom in all_atoms(polys[0]) for p in atom.args if atom.op == "lambda_max")
    beside = [
        p for p in (*polys, *mixed) if len({x for w in words(p) for a in w for x in a.free if x.shape != SCALAR}) > 1
    ]
    for letter in dict.fromkeys(a for p in beside for word in words(p) for a in word if a.op in ("inv", "sqrtm")):
        (m,) = letter.args
        for centre in (t for t in known if t.poly.shape == m.shape):
            for low, high in ((m - centre.poly, m), (m, m + centre.poly)):
                level = low if high is m else high
                if level.terms and not any(word for _, word in level.terms):
                    context.fuel.burn(40)
                    yield from filter(None, [_ordered(context, letter, low, high, inference.weakened(centre))])


def _ordered(context: Context, letter: Atom, low: Poly, high: Poly, ordered: Theorem) -> Theorem | None:
    """The order between the letter and the same function of the multiple of the identity among `low` and `high`."""
    is_floor = low != letter.args[0]
    c, relation = Poly(SCALAR, (low if is_floor else high).terms), f.pd if letter.op == "inv" else f.psd
    if (sign := context.prove_cheaply(relation(c), 1)) is None:
        return None
    if (floor := times_identity(sign, low) if is_floor else context.prove(relation(low), 0)) is None:
        return None
    if letter.op == "inv":
        return matrices.inverse_reverses_order([low, high], [floor, ordered])
    found = matrix_roots.root_monotone([low, high], [inference.weakened(floor), ordered])
    value = matrix_roots.root_of_number(sign, low.shape[0])
    return inference.plus_zeros(found, [inference.multiple(value, 1 if is_floor else -1)])


def _of_symmetric_parts(context: Context, goal: Poly) -> Iterator[Theorem]:
    """2‖A‖·I ⪰ ±(A + Aᵀ), for each square matrix under a norm, if the goal has an eigenvalue too."""
    atoms = reading.numbers(goal)
    norms = [found for atom in atoms if (found := reading.normed(context, atom)) and found.norm is Norm.OPERATOR]
    for a in (each.term for each in norms if any(atom.op == "lambda_max" for atom in goal.atoms)):
        if a.shape == a.T.shape and a != a.T:
            context.fuel.burn(40)
            yield from (operator_norms.opnorm_above_symmetric_part([side], []) for side in (a, -a))


def secants(context: Context, known: list[Theorem], traces: list[Atom]) -> Iterator[Theorem]:
    """(b − A)(A − a) ⪰ 0 for bounds a ⪯ A ⪯ b, and that times A⁻¹, where the traces hold A² or A⁻¹."""
    seen = {atom.args[k : k + length] for atom in traces for k in range(len(atom.args)) for length in (1, 2)}
    for upper, lower in combinations(known, 2):
        a = core(upper.poly)
        if not a.lone_atom or a.shape != lower.poly.shape or words(upper.poly + lower.poly):
            continue
        inverse = context.known.get(f.pd(f.inverse(a))) if tuple(f.inverse(a).atoms) in seen else None
        if (inverse or (a.lone_atom,) * 2 in seen) and (product := forms.commuting(context, upper, lower)):
            context.fuel.burn(30)
            yield from filter(None, [product, inverse and forms.commuting(context, product, inverse)])

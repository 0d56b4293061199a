"""What is learnt about a largest eigenvalue and a matrix root, and what bounds on them say in the Loewner order."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, eye, scalar
from matchproof.theory.library import eigenvalues, inference, matrices, matrix_roots, operator_norms, singular_values
from matchproof.theory.library.eigenvalues import times_identity
from matchproof.theory.library.equations import transposed
from matchproof.theory.library.inference import added, times
from matchproof.theory.library.norm_bounds import Bound, Norm
from matchproof.theory.search import signs
from matchproof.theory.search.algebra.monomials import by_power, words
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import roots
from matchproof.theory.search.spectra import reading
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR


def _undone(context: Context, a: Poly) -> tuple[Poly, Theorem] | None:
    """L and LA = I, if the matrix is an inverse or is known to have one."""
    is_inverse = a.lone_atom and a.lone_atom.op == "inv"
    m = a.atoms[0].args[0] if is_inverse else a
    if m.shape != m.T.shape or m.shape == SCALAR:
        return None
    for side in (m, m.T):
        if invertible := context.known.get(f.negation(f.zero(f.det(side)))):
            left, right = inference.cancellations(invertible, side)
            left, right = (left, right) if side is m else (transposed(right), transposed(left))
            return (m, right) if is_inverse else (f.inverse(m), left)
    return None


def _sign(context: Context, m: Poly, effort: int) -> Theorem | None:
    """M ≻ 0 if that takes little effort, or else M ⪰ 0."""
    factor = reading.gram_factor(context, m)
    if factor and (undone := _undone(context, factor)):
        return singular_values.definite_gram([factor, undone[0]], [undone[1]])
    effort = 0 if factor and len(factor.terms) > 1 else effort
    weak = context.prove(f.psd(m), 0) or (factor and inference.gram(factor)) or context.prove_cheaply(f.psd(m), effort)
    return weak and (context.prove(f.pd(m), 0) or context.prove_cheaply(f.pd(m), min(effort, 1)) or weak)


def eigenvalue(context: Context, atom: Atom, effort: int) -> bool:
    """Learns that λmax(M)·I − M is semidefinite, and the sign of the eigenvalue if M has one."""
    (m,) = atom.args
    if (symmetric := context.prove(f.zero(m - m.T), effort)) is None:
        return False
    context.fuel.burn(20)
    cap = eigenvalues.ceiling(m, symmetric)
    if not any(word for _, word in m.terms):
        at_most = eigenvalues.below(m, inference.zero_is_psd(m.shape))
        context.learn(operator_norms.equal(eigenvalues.of_identity(cap), at_most))
    if positive := _sign(context, m, min(effort, 1)):
        context.learn(eigenvalues.of_identity(added([cap, positive])))
    elif negative := _sign(context, -m, min(effort, 1)):
        context.learn(eigenvalues.below(m, negative))
    context.learn(cap)
    return True


def matrix_root(context: Context, atom: Atom, effort: int) -> bool:
    """Learns that √M is semidefinite, or definite with M, and squares to M."""
    (m,) = atom.args
    if (sign := _sign(context, m, effort) or context.prove(f.psd(m), effort)) is None:
        return False
    context.fuel.burn(20)
    context.remember(sign)
    if inference.is_strict(sign):
        context.learn(matrix_roots.root_definite([m], [sign]))
    for theorem in matrix_roots.root_of(sign):
        context.learn(theorem)
    if m.shape == SCALAR:
        premises = [inference.weakened(sign), inference.weakened(sign), rules.number(scalar(0))]
        context.learn(matrix_roots.root_eigenvector([m, scalar(1), m], premises))
    return True


def in_sight(context: Context, goal: Goal | None = None) -> bool:
    """Whether an eigenvalue or a matrix root has been met."""
    return any(atom.op in reading.SPECTRAL for atom in context.atoms_with_laws)


def _may_bound_matrices(context: Context, goal: Goal) -> bool:
    """Whether spectra are in sight, or a Loewner order is to follow from an assumption on a norm."""
    is_order = goal.poly.shape != SCALAR and goal.proposition.op != "zero"
    return in_sight(context) or (is_order and any(atom.op == "root" for t in context.assumed for atom in t.poly.atoms))


@tactic(
    Form.RELATION,
    Cost.LINEAR,
    "implies(opnorm(S - P) < lambda_min(P), det(S) != 0)",
    when=_may_bound_matrices,
)
def learn_loewner_bounds(context: Context, goal: Goal) -> None:
    """Learns what the norms in sight, and the bounds on norms and eigenvalues, say of the matrices."""
    learn_bounds(context)


def learn_bounds(context: Context) -> None:
    if not context.first_time("loewner", len(context.atoms_with_laws), len(context.stated_terms), len(context.denials)):
        return
    for atom in sorted(atom for atom in context.atoms_with_laws if atom.op in ("lambda_max", "root")):
        if atom.op == "lambda_max":
            _learn_from_bounds(context, atom)
            x = reading.gram_factor(context, atom.args[0])
            if x and x != x.T and eigenvalues.largest(x @ x.T).atoms[0] in context.atoms_with_laws:
                context.learn(operator_norms.gram_eigenvalues([x], []))
        elif (found := reading.normed(context, atom)) and found.norm is Norm.OPERATOR:
            _learn_of_norm(context, atom, found)
    _learn_of_larger_norms(context)
    learn_frames(context)
    _learn_full_ranks(context)
    for root in sorted(atom for atom in context.atoms_with_laws if atom.op == "root"):
        if f.pd(root.args[0]) in context.known and reading.is_spectral(root):
            roots.learn_sign(context, root)


def _upper_bounds(context: Context, atom: Atom) -> list[tuple[Theorem, Theorem]]:
    """(k ≥ 0, c − k·atom ≥ 0) from each new assumption of that form in which c has no eigenvalue or trace."""
    found = []
    for theorem in context.assumed:
        parts = by_power(theorem.poly, atom) if theorem.poly.shape == SCALAR else {}
        if max(parts, default=0) != 1 or (key := ("bound", atom, theorem)) in context.done:
            continue
        rest = parts.get(0, scalar(0))
        if reading.is_spectral(rest) or reading.is_spectral(parts[1]) or words(rest):
            continue
        is_equation = theorem.conclusion.op == "zero"
        for side in (1, -1) if is_equation else (1,):
            if slope := signs.evident(context, parts[1] * -side, strict=False):
                context.done.add(key)
                context.fuel.burn(20)
                bound = inference.as_inequality(inference.scaled_equation(theorem, side)) if is_equation else theorem
                found.append((slope, bound))
    return found


def _learn_bound(context: Context, bound: Theorem) -> None:
    """Learns a bound on a matrix and, if that is whitened as R⁻ᵀAR⁻¹ is, the bound on A itself."""
    context.learn(bound)
    ends = {word[-1] for _, word in bound.poly.terms if len(word) > 2 and word[0] is word[-1].T}
    for letter in (letter for letter in ends if len(ends) == 1 and letter.op == "inv"):
        context.learn(context.rewriter().reduced(inference.congruent(bound, letter.args[0])))


def _learn_from_bounds(context: Context, atom: Atom) -> None:
    (m,) = atom.args
    if (cap := context.known.get(f.psd(atom.poly * eye(m.shape[0]) - m))) is None:
        return
    for slope, bound in _upper_bounds(context, atom):
        _learn_bound(context, below := added([times(slope, cap), times_identity(bound, m)]))
        level = -(bound.poly + slope.poly * atom.poly)
        sign = signs.evident(context, level, strict=True) or signs.evident(context, level, strict=False)
        if sign and slope.poly.constant:
            context.learn(added([below, times_identity(sign, m)]))
            context.learn(added([bound, sign]))


def _learn_of_norm(context: Context, atom: Atom, found: reading.Normed) -> None:
    a = found.term
    if ("norm", atom) not in context.done:
        context.done.add(("norm", atom))
        context.fuel.burn(30)
        for side in (a, -a) if found.is_symmetric else ():
            context.learn(operator_norms.opnorm_above_symmetric([side], []))
    sign, cap = operator_norms.gram_ceiling(a)
    if (nonzero := context.known.get(f.negation(f.zero(a)))) and f.pd(atom.poly) not in context.known:
        _learn_positive(context, atom, a, nonzero)
    for slope, bound in _upper_bounds(context, atom):
        # c² − k²·AᵀA = (c − k‖A‖)(c + k‖A‖) + k²(‖A‖² − AᵀA)
        scaled = times(slope, sign)
        context.learn(level := added([bound, scaled]))
        if found.is_symmetric:
            for side in (a, -a):
                above = operator_norms.opnorm_above_symmetric([side], [])
                _learn_bound(context, added([times(slope, above), times_identity(bound, a)]))
        else:
            context.learn(
                added([times_identity(times(bound, added([level, scaled])), a), times(times(slope, slope), cap)])
            )


def _learn_of_larger_norms(context: Context) -> None:
    """Learns that a symmetric matrix lies between ± its Frobenius norm or its nuclear norm, if that is in sight."""
    for atom in sorted(atom for atom in context.atoms_with_laws if atom.op in ("root", "trace")):
        found = reading.normed(context, atom) if ("norm", atom) not in context.done else None
        if found and found.norm and found.term == found.term.T and found.term.shape != SCALAR:
            context.done.add(("norm", atom))
            context.fuel.burn(60)
            larger = Bound.by_itself(found.norm, found.term).in_norm(Norm.OPERATOR).theorem
            for side in (found.term, -found.term):
                context.learn(added([operator_norms.opnorm_above_symmetric([side], []), times_identity(larger, side)]))


def _learn_positive(context: Context, atom: Atom, a: Poly, nonzero: Theorem) -> None:
    one = inference.identity(a.shape[0])
    energy = matrices.positive_form([one.poly, a], [one, nonzero])
    whole = added([inference.traced(eigenvalues.ceiling(a.T @ a)), energy])
    context.learn(
        inference.divided(whole, inference.traced(inference.identity(a.shape[1])), eigenvalues.largest(a.T @ a))
    )
    roots.learn_sign(context, atom)


def _learn_full_ranks(context: Context) -> None:
    """Learns that the Gram matrix of a matrix of full rank is definite, and its pseudo-inverse by that."""
    for atom in dict.fromkeys(a for t in context.assumed for a in t.poly.atoms if a.op == "rank"):
        (a,) = atom.args
        for side, name in ((a, "full-column-rank"), (a.T, "full-row-rank")):
            gram, pseudo = side.T @ side, f.inverse(side, "pinv")
            if not (definite := context.known.get(f.pd(gram)) or context.by_lemma(name, a, effort=1)):
                continue
            context.learn(definite)
            if eigenvalues.largest(-gram).atoms[0] in context.atoms_with_laws:
                context.learn(eigenvalues.below(-gram, definite))
            if not context.atoms_with_laws.isdisjoint([*pseudo.atoms, *pseudo.T.atoms]):
                context.learn_laws(f.inverse(gram).atoms, 0)
                context.learn(singular_values.pseudo_inverse_of_full_rank([side], [inference.invertible(definite)]))


def learn_frames(context: Context) -> None:
    """Learns UUᵀ = I or UUᵀ ⪯ I from each assumption UᵀU = I."""
    for equation in [t for t in context.assumed if t.conclusion.op == "zero" and ("frame", t) not in context.done]:
        context.done.add(("frame", equation))
        if (n := equation.poly.shape[0]) != equation.poly.shape[1] or not (c := equation.poly.terms.get(((), ()))):
            continue
        equation = inference.scaled_equation(equation, -1 / c)
        if (u := reading.gram_factor(context, equation.poly + eye(n))) and 1 not in u.shape:
            context.fuel.burn(20)
            context.learn((eigenvalues.orthogonal_rows if u.shape[0] == n else eigenvalues.bessel)([u], [equation]))

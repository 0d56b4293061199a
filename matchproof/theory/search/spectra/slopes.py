"""Bounds the spectrum of a Jacobian or a Hessian, whose rows are scaled by the slopes of an activation."""

from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, eye, flipped, product, scalar, total, variable
from matchproof.theory.library import eigenvalues, inference, operator_norms
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.generic import substituted
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import excess, operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.spectra import abstraction, reading
from matchproof.theory.search.spectra.eigenpairs import core
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.sizes import SCALAR


def _scaled_rows(letter: Atom) -> tuple[Poly, Poly] | None:
    """A diagonal D and a word Y such that the letter is DY."""
    if letter.op == "diag":
        return letter.poly, eye(letter.dims[0])
    i = new_index(letter.dims[0], letter)
    j = new_index(letter.dims[1], letter, i)
    (scalars, _), *others = (entry := summation.simpler(i.poly.T @ letter.poly @ j.poly)).terms or [((), ())]
    moving = [atom for atom in scalars if j in atom.free]
    if others or len(moving) != 1 or moving[0].op != "trace":
        return None
    word = next((w[1:-1] for w in (moving[0].args, flipped(moving[0].args)) if (w[0], w[-1]) == (i.T, j)), None)
    if word is None or any(x.free & {i, j} for x in word):
        return None
    weight = product(excess(scalars, tuple(moving))) * entry.terms[scalars, ()]
    return f.diag(f.summed(i, weight * i.poly)), chain(word, i.dims[0])


def _has_slopes(letter: Atom) -> bool:
    return 1 not in letter.dims and {"sum", "exp"} <= operators_in(letter)


def _factored(m: Poly) -> tuple[Poly, Poly, Poly] | None:
    """L, D and R such that the terms with slopes add up to LDR, with D diagonal."""
    found: dict[tuple[Poly, Poly], list[Poly]] = {}
    for (scalars, word), c in m.terms.items():
        for k, letter in ((k, x) for k, x in enumerate(word) if _has_slopes(x)):
            left, right = chain(word[:k], m.shape[0]), chain(word[k + 1 :], m.shape[1])
            if rows := _scaled_rows(letter):
                d, right = rows[0], rows[1] @ right
            elif columns := _scaled_rows(letter.T):
                d, left = columns[0], left @ columns[1].T
            else:
                return None
            found.setdefault((left, right), []).append(d * product(scalars) * c)
    if len(found) != 1:
        return None
    (((left, right), parts),) = found.items()
    return left, total(parts[0].shape, parts), right


def _within_unit(context: Context, d: Poly) -> tuple[Poly, list[Theorem]] | None:
    """c, and that the diagonal matrix over c lies between 0 and I. A variance is at most 1/4, and a probability 1."""
    unit = core(d)
    scalars, word = next(iter(unit.terms))
    factor = total(SCALAR, (product(excess(s, scalars)) * k for (s, w), k in d.terms.items() if w == word))
    factor *= 1 / unit.terms[scalars, word]
    for side in (1, -1) if factor * unit == d else ():
        if sign := context.prove_cheaply(f.psd(unit * side), 1):
            for c in (Fraction(1, 4), Fraction(1)):
                if cap := context.prove_cheaply(f.psd(unit**0 * c - sign.poly), 1):
                    return factor * side * c, [inference.scaled(1 / c, each) for each in (sign, cap)]
    return None


def _matrices(context: Context, goal: Goal) -> list[tuple[Atom, Poly]]:
    """Each largest eigenvalue and operator norm in the goal whose matrix has slopes, with that matrix."""
    found = []
    for atom in goal.poly.atoms if not context.open_goals else ():
        if atom.op in ("lambda_max", "root") and {"lambda_max", "exp", "sum"} <= operators_in(atom):
            norm = reading.normed(context, atom)
            if atom.op == "lambda_max" or (norm and norm.norm is Norm.OPERATOR):
                found.append((atom, norm.term if norm else atom.args[0]))
    return found


def _by_name(context: Context, goal: Goal, atom: Atom, m: Poly) -> Theorem | None:
    if (factors := _factored(m)) is None or (within := _within_unit(context, factors[1])) is None:
        return None
    (left, d, right), (c, (sign, cap)) = factors, within
    plain = Poly(m.shape, {(s, w): k for (s, w), k in m.terms.items() if not any(map(_has_slopes, w))})
    if (same := context.prove_cheaply(f.zero(m - plain - left @ d @ right), 2)) is None:
        return None
    measure = eigenvalues.largest if atom.op == "lambda_max" else Norm.OPERATOR.of
    step = abstraction.substitution(goal.poly, atom, inference.equal_values(measure, same, m))
    name = variable("slopes'", d.shape, "symmetric")
    general = plain + left @ name.poly @ right * c
    # ‖D‖ ≤ 1, since I − D² = (I − D)² + 2D(I − D).
    mixed = rules.fact("commuting-product", [sign.poly, cap.poly], [sign, cap, rules.number(d * 0)])
    premises = [inference.weakened(inference.identity(1)), inference.added([inference.gram(cap.poly), mixed, mixed])]
    known = [sign, cap, operator_norms.opnorm_bound([sign.poly, scalar(1)], premises)]
    hypotheses = [f.psd(x) for x in (name.poly, d**0 - name.poly, scalar(1) - Norm.OPERATOR.of(name.poly))]
    inner = context.branch()
    inner.variables = [*inner.variables, name]
    inner.stated_terms.append(general)
    wanted = goal.about(reading.replaced(goal.poly, {atom: measure(general)}))
    if step is None or (found := inner.assuming(*hypotheses).prove(wanted, 2)) is None:
        return None
    found = substituted(reduce(rules.discharge, hypotheses, found), [(name, sign.poly)])
    return inference.transferred(inference.by_logic(goal.about(goal.poly - step.poly), [found, *known]), step, 1)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "opnorm(A @ diag(sigmoid(u)) @ B) <= opnorm(A)*opnorm(B)",
    when=_matrices,
    half_fuel=True,
)
def name_the_slopes(context: Context, goal: Goal) -> Theorem | None:
    """Proves the goal for any matrix between 0 and I in place of the diagonal matrix of slopes."""
    return first_of(_by_name(context, goal, *each) for each in _matrices(context, goal))

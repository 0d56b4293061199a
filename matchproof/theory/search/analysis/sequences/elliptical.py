"""The elliptical potential: sums of xᵀV⁻¹x, where each step adds xxᵀ to V, are bounded by the growth of log det V."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.lambdas import applied
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import determinants, elementary, inference, termwise
from matchproof.theory.library.equations import multiplied, trace_of
from matchproof.theory.library.induction import ONE, ZERO, at, following
from matchproof.theory.library.inference import chained, equal_values, times
from matchproof.theory.library.termwise import log
from matchproof.theory.search.algebra.monomials import all_atoms, inside
from matchproof.theory.search.analysis.sequences.reading import heads
from matchproof.theory.search.analysis.sequences.recursions import bounds_on_sums
from matchproof.theory.search.analysis.sequences.rewritten import as_numbers
from matchproof.theory.search.analysis.sequences.signs import laws
from matchproof.theory.search.analysis.sequences.steps import SHORT, UNDER_WAY, Steps, settled
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def _is_width(atom: Atom) -> bool:
    """Whether it is xᵀV⁻¹x."""
    return atom.op == "trace" and len(atom.args) == 3 and atom.args[1].op == "inv" and atom.args[0] is atom.args[2].T


def _sum_of_widths(setting: Setting, goal: Atom) -> Atom | None:
    sums = (atom for atom in all_atoms(goal) if atom.op == "series" and any(map(_is_width, inside(atom))))
    return next(sums, None) if goal.op in ("psd", "pd") and UNDER_WAY not in setting.tried else None


def _log_growth(definite: Theorem, x: Poly, update: Theorem) -> Theorem:
    """log det V′ − log det V − log(1 + xᵀV⁻¹x) = 0, from V ≻ 0 and V′ − V − xxᵀ = 0."""
    v = definite.poly
    later = update.poly + v + x @ x.T
    factor = inference.added([inference.identity(1), inference.congruent(inference.reciprocal(definite), x)])
    product = determinants.determinant_lemma([v, x, x.T], [inference.invertible(definite)])
    same = equal_values(log, chained([equal_values(f.det, update, later), product]), f.det(later))
    return chained([same, termwise.log_of_product(determinants.positive(definite), factor)])


def _below_logarithm(inner: Setting, term: Poly, width: Poly, sign: Theorem) -> Theorem | None:
    """c·log(1 + u) − term ≥ 0, with c = 1 or 2."""
    small = settled(inner, f.psd(ONE - width), Effort.ROUTINE) if term == width else None
    goals = (f.psd(log(ONE + width) * c - term) for c in (1, 2))
    proofs = (inner.fuel.try_with(SHORT, as_numbers, inner, goal, [*filter(None, (sign, small))]) for goal in goals)
    return next(filter(None, proofs), None)


def _first_volume(outer: Setting, first: Poly) -> tuple[Theorem, Theorem] | None:
    """tr V − nλ = 0 and log det V − n·log λ = 0, where V = λI."""
    n, equations = first.shape[0], (t.poly for t in outer.facts("zero") if t.poly.shape == first.shape)
    value = next((first - each for each in equations if first.lone_atom in each.atoms), first)
    same = None if any(word for _, word in value.terms) else outer.prove(f.zero(first - value))
    if same is None or (positive := outer.prove(f.pd(Poly(SCALAR, value.terms)))) is None:
        return None
    logs = [determinants.log_of_scaled(positive, inference.identity(n)), determinants.log_of_identity(n)]
    return trace_of(same), chained([equal_values(lambda m: log(f.det(m)), same, first), *logs])


def _volume_bound(steps: Steps, v: Poly, x: Poly, update: Theorem, last: Theorem) -> Theorem | None:
    """n·log(U/n) − n·log λ − log det V(T) + log det V(0) ≥ 0, where V(0) = λI and U bounds the trace of V(T)."""
    if (first := _first_volume(steps.outer, at(v, steps.k, ZERO))) is None:
        return None
    grown = steps.telescoped(v.trace() - steps.so_far(x.T @ x), trace_of(update))
    lengths = bounds_on_sums(steps, steps.facts, grown.poly)[:1]
    room = inference.added([inference.as_inequality(multiplied(-1, chained([grown, first[0]]))), *lengths])
    share = inference.reciprocal(n := inference.traced(inference.identity(v.shape[0])))
    rises = elementary.log_rises(times(share, inference.traced(last)), times(share, room))
    whole = inference.added([times(n, rises), determinants.det_trace([last.poly], [last])])
    return inference.plus_zeros(whole, [inference.multiple(first[1])])


@method(Effort.ROUTINE, _sum_of_widths, share=0.7)
def elliptical_potential(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    if (whole := _sum_of_widths(setting, goal)) is None:
        return None
    steps = Steps(setting, whole.args[1])
    k, inner, term = steps.k, steps.inner, applied(whole.args[0], steps.k.poly)
    width = next(filter(_is_width, all_atoms(term)), None)
    x, v = (width.args[2].poly, width.args[1].args[0]) if width else (ZERO, ZERO)
    update = inner.prove(f.zero(following(v, k) - v - x @ x.T), Effort.ROUTINE)
    if width is None or update is None or (definite := inner.prove(f.pd(v), Effort.ROUTINE)) is None:
        return None
    # The normal form takes the sign out of min(1, u).
    term = term if inner.prove(f.psd(term), Effort.ROUTINE) else -term
    if (
        bound := _below_logarithm(inner, term, width.poly, inference.congruent(inference.reciprocal(definite), x))
    ) is None:
        return None
    c = (bound.poly + term).content
    step = inference.plus_zeros(bound, [inference.multiple(_log_growth(definite, x, update), c)])
    potential = steps.telescoped(log(f.det(v)) * c - steps.so_far(term), step)
    ends = [steps.outer.prove(f.pd(at(v, k, end)), Effort.ROUTINE) for end in (ZERO, steps.count)]
    signs = [determinants.positive(end) for end in ends if end]
    if (
        ends[1]
        and signs[-1].poly.atoms[0] not in inside(goal)
        and (most := _volume_bound(steps, v, x, update, ends[1]))
    ):
        potential, signs = inference.added([potential, inference.scaled(c, most)]), []
    signs += [t for t in setting.facts("psd", "pd") if t.poly.shape == SCALAR and not heads(t.poly)]
    return as_numbers(setting, goal, [potential, *signs, *laws(setting, [goal])])

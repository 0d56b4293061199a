"""Bounds on a series of matrices or vectors: by its terms or, if it is geometric, by S(k + 1) = b + M·S(k)."""

from collections.abc import Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import applied
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, eye, product, variable
from matchproof.theory.library import elementary, induction, inference
from matchproof.theory.library.induction import ONE, ZERO, at, following
from matchproof.theory.library.inference import by_logic
from matchproof.theory.library.norm_bounds import Bound, Norm
from matchproof.theory.library.replacement import moved, replaced
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.analysis.sequences.rewritten import as_numbers
from matchproof.theory.search.analysis.sequences.signs import base_of
from matchproof.theory.search.analysis.sequences.steps import UNDER_WAY, without_induction
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR


def _ratio(series: Atom) -> Poly | None:
    """M, if each term is the one before it times M on the left."""
    k = induction.new_natural(series)
    term = applied(series.args[0], k.poly)
    ratio = eye(term.shape[0])
    for scalars, word in term.terms:
        for base in filter(None, map(base_of, (*scalars, *word[:1]))):
            ratio = ratio * base if base.shape == SCALAR else base @ ratio
    return ratio if following(term, k) == ratio @ term else None


def _only_series(setting: Setting, goal: Atom) -> Atom | None:
    if goal.op not in ("psd", "pd") or UNDER_WAY in setting.tried:
        return None
    found = [atom for atom in all_atoms(goal) if atom.op == "series"]
    return found[0] if len(found) == 1 and found[0].shape != SCALAR and _ratio(found[0]) else None


def _on_norms(setting: Setting, template: Atom, first: Poly, ratio: Poly, x: Poly) -> Iterator[Theorem]:
    """‖b + M·x‖ ≤ ‖b‖ + ‖M‖·‖x‖ in the norm of the template, the signs of those norms, and the norms of 0 and I."""
    for norm in (each for each in Norm if each.of(x).lone_atom in all_atoms(template)):
        b, m, rest = Bound.by_itself(norm, first), Bound.by_itself(Norm.OPERATOR, ratio), Bound.by_itself(norm, x)
        yield (b + m @ rest).theorem
        yield from (each.norm.sign(each.term) for each in (b, m, rest))
        for gap in (-norm.of(x * 0), *[ONE - norm.of(first)] * (not first.free and norm is Norm.OPERATOR)):
            yield from filter(None, [setting.plainly(f.psd(gap), Effort.ROUTINE, [])])


def _as_numbers(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """A plain proof, at first with a real variable for each norm."""
    known = setting.facts("psd", "pd")
    return as_numbers(setting, goal, known, ("root",)) or setting.plainly(goal, effort)


@method(Effort.ROUTINE, _only_series, share=0.8)
def from_the_first_term(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Shows that the goal holds of 0 and is kept by S ↦ b + M·S, as the bound 1/(1 − ‖A‖) on Σ Aᵏ is."""
    if (series := _only_series(setting, goal)) is None or (ratio := _ratio(series)) is None:
        return None
    x, outer = without_induction(setting).introducing(variable("", series.dims))
    k = outer.introducing(f.NATURAL)[0]
    term, template = applied(series.args[0], k.poly), replaced(goal, {series: x.poly})
    first, so_far = at(term, k, ZERO), induction.series(k, term, k.poly)
    outer = outer.knowing(*_on_norms(setting, template, first, ratio, x.poly))
    if (base := _as_numbers(outer, at(template, x, first * 0), effort)) is None:
        return None
    if (kept := _as_numbers(outer.assuming(template), at(template, x, first + ratio @ x.poly), effort)) is None:
        return None
    invariant = at(template, x, so_far)
    kept = by_logic(
        at(kept.conclusion, x, so_far), [elementary.substituted(kept, {x: so_far}), rules.assume(invariant)]
    )
    # b + M·S(k) − S(k + 1) is the same for every k, so it is zero.
    gap = first + ratio @ so_far - so_far - term
    j = induction.new_natural(k, series)
    same = induction.telescoped(j, at(gap, k, j.poly), rules.number(term * 0), k.poly)
    step = moved(kept, same, first + ratio @ so_far, x, template)
    return induction.induction(k, invariant, base, step, series.args[1])


def _norms_of_series(setting: Setting, goal: Atom) -> list[tuple[Norm, Atom]]:
    """The series of matrices whose operator or nuclear norm the goal bounds from above."""
    if goal.op not in ("psd", "pd") or goal.args[0].shape != SCALAR or UNDER_WAY in setting.tried:
        return []
    falling = [product(scalars) for (scalars, _), c in goal.args[0].terms.items() if c < 0]
    found = (atom for atom in all_atoms(goal) if atom.op == "series" and 1 not in atom.dims)
    return [(norm, atom) for atom in found for norm in (Norm.OPERATOR, Norm.NUCLEAR) if norm.of(atom.poly) in falling]


@method(Effort.ROUTINE, _norms_of_series, share=0.5)
def by_the_norms_of_the_terms(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Uses ‖Σ M‖ ≤ Σ ‖M‖."""
    norm, series = _norms_of_series(setting, goal)[0]
    k = setting.introducing(f.NATURAL)[0]
    term = applied(series.args[0], k.poly)
    if (empty := setting.plainly(f.psd(-norm.of(term * 0)), Effort.ROUTINE, [])) is None:
        return None
    so_far = induction.series(k, term, k.poly)
    invariant = f.psd(induction.series(k, norm.of(term), k.poly) - norm.of(so_far))
    step = (Bound(norm, so_far, rules.assume(invariant)) + Bound.by_itself(norm, term)).theorem
    whole = induction.induction(k, invariant, empty, step, series.args[1])
    whole = inference.scaled(-goal.args[0].terms[next(iter(norm.of(series.poly).terms))], whole)
    found = setting.prove(f.build(goal.op, [goal.args[0] - whole.poly]), effort)
    return found and inference.added([found, whole])

"""Other forms of a goal: series as sums over positions, powers as exponentials, and an extreme term as some term."""

from collections.abc import Iterator
from functools import lru_cache

from matchproof.theory.kernel import analysis, lambdas, rules
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.lambdas import below
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, size
from matchproof.theory.library import induction, inference, rewriting, series, termwise
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.equations import difference
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.inference import by_logic
from matchproof.theory.library.replacement import RELATIONS, opened, replaced
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, inside, operators_in
from matchproof.theory.search.analysis.sequences import instances, signs
from matchproof.theory.search.analysis.sequences.rewritten import plainly_by, restated
from matchproof.theory.search.analysis.sequences.signs import ITERATED, general_term
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR, Size


def _size_of(atom: Atom) -> Size | None:
    """n, for a series or a scalar product whose count is the size n. A power has none."""
    count = atom.args[1].lone_atom if atom.op in ITERATED and not signs.base_of(atom) else None
    return count.detail if count and count.op == "size" and (atom.op == "series" or atom.shape == SCALAR) else None


def _own_position(atom: Atom) -> Theorem | None:
    unit = atom.args[0].lone_atom if atom.op == "position" else None
    if unit is None or unit.op != "unit":
        return None
    return induction.position_of_unit(unit.args[0], unit.detail, rules.assume(below(unit.args[0], size(unit.detail))))


@lru_cache(maxsize=1_000)
def as_sum(atom: Atom) -> Theorem | None:
    """A series or a product whose count is a size, less the same over the positions of that size, is zero."""
    if (n := _size_of(atom)) is None:
        return None
    i = new_index(n, atom)
    term = lambdas.applied(atom.args[0], lambdas.position(i.poly))
    ordered = inference.parts(analysis.in_order(i, term))[atom.op == "product"]
    whole = f.summed(i, term) if atom.op == "series" else f.over_all(i, term)
    back = rewriting.rewritten(whole - ordered.poly, _own_position)
    return difference(rules.number(atom.poly * 0), ordered, *filter(None, [back]))


def _has_positions(goal: Atom) -> bool:
    return any(a.op == "position" and not a.free <= goal.free for a in inside(goal))


def _sizes(goal: Atom) -> list[Size]:
    found = [_size_of(atom) for atom in all_atoms(goal)]
    found += [atom.args[0].shape[0] for atom in inside(goal) if atom.op == "position" and not atom.free <= goal.free]
    return list(dict.fromkeys(filter(None, found)))


def _for_each_position(setting: Setting, goal: Atom, n: Size) -> Iterator[Theorem]:
    """What is known of step k, as `forall`s over an index of this size."""
    i, inner = setting.introducing(new_index(n))
    k = lambdas.position(i.poly)
    for universal in setting.facts("forall"):
        if instances.runs_over(universal.conclusion, "natural") and (found := instances.instance(inner, universal, k)):
            yield from (rules.generalise(part, i) for part in inference.parts(found))
    terms = [f.zero(lambdas.applied(atom.args[0], k)) for atom in all_atoms(goal) if _size_of(atom) == n]
    if any(k.atoms[0] in term.args[0].atoms or operators_in(term) & {"inv", "root"} for term in terms):
        yield rules.generalise(induction.nonnegative(k), i)
    yield from (rules.generalise(law, i) for law in signs.laws(inner, terms) if i in law.conclusion.free)


@method(Effort.ROUTINE, lambda _, goal: goal.op in RELATIONS and _sizes(goal), share=0.4)
def over_positions(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Hands the series to the prover for sums, which has Cauchy-Schwarz, Jensen's inequality and maxima."""
    each = [theorem for n in _sizes(goal) for theorem in _for_each_position(setting, goal, n)]
    return plainly_by(as_sum, setting, goal, effort, each)


def _counted_sums(setting: Setting, goal: Atom) -> list[Atom]:
    """The sums over positions whose vectors some known `forall` reads at a computed position."""
    sums = [atom for atom in all_atoms(goal) if atom.op == "sum"] if goal.op in RELATIONS else []
    universals = [p for p in setting.known if sums and instances.runs_over(p, "natural")]
    read = {atom.detail for p in universals for atom in inside(p) if atom.op == "unit"}
    return [atom for atom in sums if atom.detail.dims[0] in read and atom in goal.args[0].atoms]


@method(Effort.ROUTINE, _counted_sums)
def one_after_another(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Takes sums over positions as series, which allow induction."""
    values = {atom: inference.parts(analysis.in_order(*opened(atom)))[0] for atom in _counted_sums(setting, goal)}
    wanted, same = rewriting.restated(goal, values.get)
    found = setting.prove(wanted, effort)
    return found and by_logic(goal, [found, *same])


def _products(setting: Setting, goal: Atom) -> list[Atom]:
    """The scalar products in sight, if they stand beside an exponential or a logarithm."""
    relations = [goal, *(t.conclusion for t in setting.facts(*RELATIONS))]
    atoms = dict.fromkeys(atom for p in relations for atom in all_atoms(p)) if goal.op in RELATIONS else {}
    products = [atom for atom in atoms if atom.op == "product" and atom.shape == SCALAR]
    return products if any(atom.op in ("exp", "log") for atom in atoms) else []


@method(Effort.ROUTINE, _products, share=0.5)
def products_by_exponentials(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Uses Π c ≤ exp Σ(c − 1), or else cⁿ = exp(n·log c)."""
    bounds, values = [], {}
    for atom in _products(setting, goal):
        k, term, inner = general_term(setting, atom)
        if sign := inner.prove(f.pd(term)) or inner.prove(f.psd(term), Effort.ROUTINE):
            bounds += [series.product_below_exp(k, sign, atom.args[1]), series.product_sign(k, sign, atom.args[1])]
        if k not in term.free and (positive := setting.prove(f.pd(term))):
            values[atom] = series.power_by_logarithm(positive, atom.args[1])
    found = setting.fuel.try_with_half(setting.knowing(*bounds).plainly, goal, effort) if bounds else None
    return found or (plainly_by(values.get, setting, goal, effort) if values else None)


@lru_cache(maxsize=5_000)
def _mixed_exponent(atom: Atom) -> Theorem | None:
    """exp(a + b) = exp(a)·exp(b), where just the part a holds a size, and b a natural variable."""
    terms = atom.args[0].terms if atom.op == "exp" else {}
    sized = Poly(SCALAR, {m: c for m, c in terms.items() if any(a.op == "size" for a in m[0])})
    counted = (
        [any(x.sort == "natural" for x in part.free) for part in (sized, atom.args[0] - sized)] if sized.terms else []
    )
    return termwise.exp_of_sum(sized, atom.args[0] - sized) if counted == [False, True] else None


@method(Effort.ROUTINE, lambda _, goal: goal.op in RELATIONS and any(map(_mixed_exponent, inside(goal))), share=0.7)
def horizon_out_of_the_sum(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Writes Σ ρ^(T − t)·b as ρ^T·Σ ρ^(−t)·b, which has a recursion in T."""
    wanted, same = rewriting.restated(goal, _mixed_exponent)
    found = setting.prove(wanted, effort) if same else None
    return found and by_logic(goal, [found, *same])


def _largest_term(goal: Atom) -> Atom | None:
    atoms = goal.args[0].atoms if goal.op in ("psd", "pd") and goal.args[0].shape == SCALAR else []
    return next((atom for atom in atoms if atom.op == "max_entry" and _has_positions(atom)), None)


@method(Effort.ROUTINE, lambda _, goal: _largest_term(goal), share=0.7)
def best_step(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Bounds the least of the first T terms from above, or the largest from below, by some one of them."""
    if (top := _largest_term(goal)) is None or not setting.prove(f.psd(by_power(goal.args[0], top).get(1, -top.poly))):
        return None
    v, (k, inner) = top.args[0], setting.introducing(f.NATURAL)
    i, within = new_index(v.shape[0], v), below(k.poly, size(v.shape[0]))
    every = by_logic(f.forall(i, f.psd(top.poly - i.poly.T @ v)), [fact("largest-entry", [v], [])])
    each = rules.instantiate(every, i.poly)
    each = inference.transferred(each, step, -1) if (step := summation.simplified(each.poly)) else each
    at_k = induction.at_position(rules.generalise(each, i), k.poly, rules.assume(within))
    at_k = restated(at_k, _own_position)
    holds = replaced(goal, {top: top.poly - at_k.poly})
    if (some := setting.prove(f.negation(f.forall(k, f.implication(within, f.negation(holds)))), effort)) is None:
        return None
    found = inner.assuming(holds).knowing(at_k).plainly(goal, Effort.ROUTINE)
    return found and without_witnesses(found, some, [k], [within, holds])

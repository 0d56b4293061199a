"""What is learnt about sums and maxima over positions: their signs, their bounds, and the sums of known terms."""

from functools import lru_cache

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, eye, product
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.search import signs
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.summation import plain
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions
from matchproof.theory.search.indexed import signs as cheap
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.sizes import SCALAR, Size

# The mark of a context that looks into one sum. Each new row would bring another, without end.
_INSIDE = "inside a sum"


def learn_sum(context: Context, universal: Theorem) -> None:
    """Learns the sum of what holds at each index, and an equation between entries as one between vectors."""
    context.fuel.burn(10)
    for theorem in _summed(universal):
        context.done.add(("universal", theorem.conclusion))
        context.learn(theorem)


@lru_cache(maxsize=2_000)
def _summed(universal: Theorem) -> list[Theorem]:
    i, found = new_index(universal.conclusion.detail.dims[0], universal), []
    for term in inference.parts(rules.instantiate(universal, i.poly)):
        inner = term.conclusion
        if inner.op in ("zero", "psd", "pd"):
            found.append(rules.sum_terms(term, i))
        if inner.op in ("psd", "pd") and len(term.poly.terms) == 1:
            found.append(rules.term_below_sum(inference.weakened(term), i))
        elif inner.op == "zero" and term.poly.shape[1] == 1:
            row = fact("transpose-zero", [term.poly], [term])
            found.append(rules.sum_terms(rules.combine([(i.poly, row, eye(row.poly.shape[1]), None)]), i))
        elif inner.op == "forall" and positions.is_index(inner.detail) and inner.args[0].op == "zero":
            j = new_index(inner.detail.dims[0], term, i)
            if (entry := rules.instantiate(term, j.poly)).poly.shape == SCALAR:
                placed = inference.scaled_equation(entry, i.poly @ j.poly.T)
                found.append(rules.sum_terms(rules.sum_terms(placed, j), i))
    return found


def _at_new_index(context: Context, n: Size) -> tuple[Atom, Context]:
    """A new index, in a context with no other atom waiting for its laws."""
    i, inner = context.introducing(index_over(n))
    inner.pending_atoms = []
    return i, inner


def _learn_each(context: Context, i: Atom, theorem: Theorem) -> None:
    """Learns a theorem at every position, without adding it up."""
    universal = rules.generalise(theorem, i)
    context.done.add(("universal", universal.conclusion))
    context.learn(universal)


def _evident(context: Context, poly: Poly, effort: int) -> Theorem | None:
    """poly > 0 or else poly ≥ 0, from the signs of its atoms."""
    context.learn_laws(poly.atoms, effort)
    if effort:
        context.done.add(_INSIDE)
        for atom in poly.atoms:
            cheap.of_atom(context, atom)
    for atom in filter(positions.is_magnitude, poly.atoms):
        context.learn(magnitudes.magnitude_sign(atom.args[0]))
    return context.prove(f.pd(poly), 0) or context.prove(f.psd(poly), 0)


def _learn_sign(context: Context, i: Atom, inner: Context, term: Poly, effort: int) -> bool:
    """Learns the sign of a sum, if its term has an evident one."""
    if (sign := _evident(inner, term, effort)) is None:
        return False
    below, whole = termwise.below_sum(i, sign), rules.sum_terms(sign, i)
    if not inference.is_strict(sign) and len(term.terms) == 1:
        # Positive numbers, with weights whose sum is positive.
        scalars = next(iter(term.terms))[0]
        strict = tuple(s for s in scalars if signs.strictness(inner, ((s,), ()), 1))
        weight = product(s for s in scalars if s not in strict)
        if strict and (some := _positive_total(context, i, weight)):
            one = inference.times(signs.of_monomial(inner, (strict, ()), 1), rules.assume(f.pd(weight)))
            whole = termwise.from_positive_term(i, weight, some, inference.added([one, below]))
    context.learn(whole)
    _learn_each(context, i, sign)
    _learn_each(context, i, below)
    return True


def _positive_total(context: Context, i: Atom, weight: Poly) -> Theorem | None:
    whole = f.summed(i, weight)
    step = summation.simplified(whole)
    found = cheap.positive(context, whole - step.poly if step else whole)
    return inference.transferred(found, step, 1) if found and step else found


def law(context: Context, atom: Atom, effort: int) -> bool:
    """Learns the sign of a sum whose terms have one, and that it is then at least each."""
    if _INSIDE in context.done or atom.shape != SCALAR or context.fails_on_samples(f.psd(atom.poly)):
        return True
    i, inner = _at_new_index(context, atom.detail.dims[0])
    return _learn_sign(context, i, inner, positions.openings(atom, i)[0], min(effort, 1))


def law_of_product(context: Context, atom: Atom, effort: int) -> bool:
    """Learns the same for a product of vectors and matrices on each of whose entries something is known."""
    if ends := positions.delta_ends(atom):
        context.learn(termwise.delta_cases(*ends))
        for side in termwise.delta_bounds(*ends):
            context.learn(side)
        return True
    if not (universals := positions.over_positions(context)) or atom.args[0].dims[0] != 1:
        return not universals or atom.args[0].dims[0] != 1
    letters = [plain(letter) for letter in atom.args if not summation.is_unit(plain(letter))]
    is_covered = all(any(letter.free <= t.conclusion.free for t in universals) for letter in letters)
    is_covered &= not any(positions.holds(letter, "sum") for letter in letters)
    if (
        _INSIDE in context.done
        or not (is_covered and positions.cuts(atom))
        or context.fails_on_samples(f.psd(atom.poly))
    ):
        return True
    i, inner = _at_new_index(context, positions.ranges(atom)[0])
    return _learn_sign(context, i, inner, positions.openings(atom, i)[0], min(effort, 1))


def law_of_maximum(context: Context, atom: Atom, effort: int) -> bool:
    """Learns that max(v) is at least each entry, and the signs that pass from one to the other."""
    (v,) = atom.args
    context.learn(magnitudes.largest_entry(v)[0])
    if _INSIDE in context.done:
        return True
    i, inner = _at_new_index(context, v.shape[0])
    entry, bound = i.poly.T @ v, magnitudes.below_largest(v, i.poly)
    if step := summation.simplified(entry):
        entry, bound = entry - step.poly, inference.transferred(bound, step, 1)
    if below := context.prove(f.pd(-atom.poly), 0) or context.prove(f.psd(-atom.poly), 0):
        context.learn(rules.generalise(inference.added([bound, below]), i))
    elif sign := _evident(inner, entry, 0):
        context.learn(inference.added([bound, sign]))
    return True

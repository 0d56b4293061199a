"""Rewrites a term or a proposition by a rule for atoms, with a proof. It goes inside sums, series and products."""

from collections.abc import Callable, Iterator

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.functions import has_sort
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import induction
from matchproof.theory.library.coordinates import new_hole
from matchproof.theory.library.inference import chained
from matchproof.theory.library.replacement import RELATIONS, Equivalence, equivalence, of_relation, opened, replaced

# An equation atom − value = 0, or None to look inside the atom.
Rule = Callable[[Atom], Theorem | None]


def kept(atom: Atom) -> Theorem:
    """What a rule returns to leave an atom, and all that is in it, as it is."""
    return rules.number(atom.poly * 0)


def _is_closed_off(atom: Atom) -> bool:
    return isinstance(atom.detail, Atom) or atom.op in ("E", "indicator")


def _equations(term: Atom | Poly, rule: Rule) -> Iterator[tuple[Atom, Theorem]]:
    if isinstance(term, Atom) and (found := rule(term) or _termwise(term, rule)):
        yield term, found
    elif isinstance(term, Poly) or not _is_closed_off(term):
        for part in term.atoms if isinstance(term, Poly) else term.args:
            yield from _equations(part, rule)


def _termwise(atom: Atom, rule: Rule) -> Theorem | None:
    if atom.op not in ("sum", "series", "product"):
        return None
    k, term = opened(atom if atom.op == "sum" else atom.args[0].atoms[0])
    if (step := rewritten(term, rule)) is None:
        return None
    if atom.op == "product":
        return induction.multiplied(k, term, step, atom.args[1])
    return rules.sum_terms(step, k) if atom.op == "sum" else induction.summed(k, step, atom.args[1])


def rewritten(poly: Poly, rule: Rule) -> Theorem | None:
    """poly − new = 0, or None if nothing changes. The rule is not applied again to what it gives."""
    equations, steps = dict(_equations(poly, rule)), []
    for atom, equation in equations.items():
        if equation.poly.terms:
            is_count = atom.sort == "natural" and has_sort(atom.poly - equation.poly, "natural")
            hole = induction.new_natural(poly, equation.poly) if is_count else new_hole(atom.dims, poly, equation.poly)
            template = replaced(poly, {atom: hole.poly}, lambda each: each in equations or _is_closed_off(each))
            steps.append(rules.equals_for_equals(equation, atom.poly, hole, template))
            poly -= steps[-1].poly
    return chained(steps) if steps else None


def restated(p: Atom, rule: Rule) -> tuple[Atom, list[Theorem]]:
    """The rewritten proposition, and the theorem, if one is needed, that makes the two equivalent by logic."""

    def of_part(part: Atom) -> Equivalence:
        return of_relation(part, rewritten(part.args[0], rule) if part.op in RELATIONS else None)

    _, new, same = equivalence(p, of_part)
    return new, [same] if same else []

"""Takes the traces, norms and sums in a scalar goal for unknown numbers, so that the methods for numbers apply."""

from collections.abc import Sequence
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.search import restating, signs
from matchproof.theory.search.context import Context
from matchproof.theory.search.tactics.logic import has_cases
from matchproof.theory.sizes import SCALAR

# The functions of scalars that the methods for real numbers read.
FUNCTIONS = ("exp", "log", "root", "max", "inv")


def _is_function(atom: Atom, whole: Sequence[Atom]) -> bool:
    return atom.op in FUNCTIONS and atom.shape == SCALAR and atom not in whole


def unknowns(poly: Poly, whole: Sequence[Atom] = ()) -> list[Atom]:
    """The atoms of a scalar that are no functions of others, at any depth. Those to be kept `whole` count as such."""
    inside = (arg for atom in poly.atoms if _is_function(atom, whole) for arg in atom.args)
    found = [atom for atom in poly.atoms if not _is_function(atom, whole)]
    return list(dict.fromkeys([*found, *(atom for arg in inside for atom in unknowns(arg, whole))]))


def compound(poly: Poly, whole: Sequence[Atom] = ()) -> list[Atom]:
    """The unknowns that are more than a name."""
    return [atom for atom in unknowns(poly, whole) if atom.args]


def replaced(poly: Poly, values: dict[Atom, Poly], whole: Sequence[Atom] = ()) -> Poly:
    """A scalar with some of its unknowns or functions replaced."""

    def of(atom: Atom) -> Poly:
        if atom in values or not _is_function(atom, whole):
            return values.get(atom, atom.poly)
        return f.build(atom.op, [f.rebuilt(arg, of) for arg in atom.args], atom.detail)

    return f.rebuilt(poly, of)


def by_naming(context: Context, goal: Atom, known: Sequence[Theorem], whole: Sequence[Atom] = ()) -> Theorem | None:
    """A scalar inequality, from the `known` relations and the signs of its unknowns, whatever numbers those are."""
    polys = [goal.args[0], *(theorem.poly for theorem in known)]
    atoms = list(dict.fromkeys(atom for poly in polys for atom in unknowns(poly, whole)))
    context.learn_laws(atoms, 1)
    known = [*filter(None, map(partial(signs.of_atom, context), atoms)), *known]
    values: dict[Atom, Poly] = {}
    for atom in (atom for atom in atoms if atom.args):
        values[f.fresh(variable("", SCALAR), frozenset([*context.variables, *values]), "u'")] = atom.poly
    names = {value.atoms[0]: x.poly for x, value in values.items()}

    def named(p: Atom) -> Atom:
        return f.build(p.op, [replaced(p.args[0], names, whole)])

    inner, given = context.blank(), context.branch()
    inner.variables += values
    inner.stated_terms, inner.stated_forms = [], {}
    inner = inner.assuming(*dict.fromkeys(named(theorem.conclusion) for theorem in known))
    inner.learn_laws(named(goal).args[0].atoms, 1)
    found = inner.prove(named(goal), 3 if has_cases(inner, named(goal)) else 2)
    for theorem in known:
        given.remember(theorem)
    return found and restating.instance(found, values, given)

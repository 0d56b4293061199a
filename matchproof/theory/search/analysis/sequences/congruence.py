"""Equal arguments give equal values, which the variables that stand for those values would not show."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library.inference import multiple
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.positivity import exact

_VALUES = ("apply", "gradient", "series", "product", "unit")


@lru_cache(maxsize=20_000)
def _weights(gap: Poly, zeros: tuple[Poly, ...]) -> list[Fraction] | None:
    """Numbers with which the zeros add up to the gap."""
    if not all(any(m in zero.terms for zero in zeros) for m in gap.terms):
        return None
    rows = exact.echelon(gap.terms, [zero.terms for zero in zeros])
    return exact.corrected([Fraction(0)] * len(zeros), rows) if rows else None


def _equal(first: Atom, second: Atom, equations: Sequence[Theorem]) -> Theorem | None:
    gap = first.args[-1] - second.args[-1]
    fitting = [each for each in equations if each.poly.shape == gap.shape]
    if not (weights := _weights(gap, tuple(each.poly for each in fitting))):
        return None
    same = rules.combine([multiple(each, c) for each, c in zip(fitting, weights, strict=True) if c])
    sort = "any" if first.op in ("apply", "gradient") else "natural"
    hole = f.fresh(variable("", gap.shape, sort), first.free | second.free)
    template = f.build(first.op, [*first.args[:-1], hole.poly], first.detail)
    return rules.equals_for_equals(same, first.args[-1], hole, template)


def _by_substitution(atoms: Sequence[Atom], equations: Sequence[Theorem]) -> Iterator[Theorem]:
    """That each mean keeps its value when a variable is replaced by another that is known to equal it."""
    for equation in (each for each in equations if len(each.poly.terms) == 2):
        for x, y in permutations((x for x in sorted(equation.poly.free) if x.sort == "any"), 2):
            if x.dims == y.dims and equation.poly == x.poly - y.poly:
                hole = f.fresh(x, frozenset([x, y]).union(*(atom.free for atom in atoms)))
                for atom in (a for a in atoms if x in a.free):
                    yield rules.equals_for_equals(equation, x.poly, hole, f.substitute(atom.poly, {x: hole.poly}))


def congruences(goal: Atom, premises: Sequence[Theorem]) -> list[Theorem]:
    """g(a) − g(b) = 0 for the values in sight, wherever a − b is a combination of the premises' equations."""
    equations = [each for each in premises if each.conclusion.op == "zero"]
    if not equations:
        return []
    atoms = {a for p in (goal, *(each.conclusion for each in premises)) for a in all_atoms(p) if a.op in _VALUES}
    groups: dict[object, list[Atom]] = {}
    for atom in sorted(atoms):
        groups.setdefault((atom.op, atom.args[:-1], atom.detail, atom.args[-1].shape), []).append(atom)
    # Inner values come first, since outer ones may be equal by them.
    pairs = sorted((pair for group in groups.values() for pair in combinations(group, 2)), key=lambda pair: pair[1].key)
    given, settled = len(equations), set[Atom]()
    for first, second in pairs:
        if second not in settled and (found := _equal(first, second, equations)):
            equations.append(found)
            settled.add(second)
    return [*equations[given:], *_by_substitution(sorted(a for a in all_atoms(goal) if a.op == "E"), equations[:given])]

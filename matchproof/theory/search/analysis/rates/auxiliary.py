"""Instances of known `forall`s at points that no step reaches, but that the usual proofs compare with."""

from collections.abc import Iterator
from itertools import combinations, product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search.analysis.rates.problem import is_usable
from matchproof.theory.search.analysis.rates.ring import Ring
from matchproof.theory.search.analysis.setting import Setting
from matchproof.theory.sizes import SCALAR


def _universals(setting: Setting) -> list[Theorem]:
    return [each for each in setting.facts("forall") if each.conclusion.detail.sort == "any"]


def short_steps(setting: Setting) -> Iterator[Theorem]:
    """Each `forall` over the length of a step along a vector, as in a line search, at 1/L for each `smooth(f, L)`."""
    for universal, smooth in product(_universals(setting), setting.facts("smooth")):
        function, bound = smooth.conclusion.args
        is_length = universal.conclusion.detail.shape == SCALAR != function.atoms[0].detail.shape
        if is_length and (found := setting.instance(universal, f.inverse(bound))):
            yield found


def _vertex(poly: Poly, u: Atom) -> Poly | None:
    """−b/(2a), for a‖u‖² + ⟨b, u⟩ + c."""
    ring = Ring([poly])
    if [atom for atom in ring.atoms if u in atom.free] != [u]:
        return None
    x = ring.variable(ring.places[u])
    a, rest = divmod(ring.of(poly), x * x)
    b = divmod(rest, x)[0]
    return ring.term(-b) * f.inverse(ring.term(2 * a)) if a and b else None


def tightest_sums(setting: Setting) -> Iterator[Theorem]:
    """The sum of two bounds for all u, such as a tangent and a parabola above, where it is a quadratic and least."""
    stated = [each for each in _universals(setting) if (p := each.conclusion.args[0]).op == "psd" and is_usable(p)]
    for pair in combinations(stated, 2):
        first, second = (each.conclusion for each in pair)
        if first.detail.shape == second.detail.shape:
            setting.fuel.burn(3)
            u = f.fresh(first.detail, first.free | second.free)
            a, b = (f.substitute(p.args[0].args[0], {p.detail: u.poly}) for p in (first, second))
            if point := _vertex(a + b, u):
                yield inference.added([rules.instantiate(each, point) for each in pair])

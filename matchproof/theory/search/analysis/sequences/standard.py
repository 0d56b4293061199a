"""The usual bounds on Σ 1/(t + 1), Σ 1/√(t + 1) and Σ 1/(t + 1)², for goals in which such a sum is only a part."""

from collections.abc import Iterator
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.lambdas import applied
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library.induction import ONE
from matchproof.theory.library.termwise import log
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort, Setting


def _bounds(k: Poly) -> dict[Poly, tuple[Poly, Poly]]:
    """For each summand, a lower and an upper bound on the sum of its first k ≥ 1 terms."""
    share, root_share, root = f.inverse(k + ONE), f.inverse(f.root(k + ONE, 2)), f.root(k, 2)
    harmonic = log(k + ONE), ONE + log(k)
    return {
        share: harmonic,
        root_share * root_share: harmonic,
        root_share: (root, root * 2),
        share * share: (ONE, ONE * 2 - f.inverse(k)),
    }


def _of_sum(setting: Setting, atom: Atom) -> Iterator[Theorem]:
    steps = Steps(setting, atom.args[1], ONE)
    term = applied(atom.args[0], steps.k.poly)
    if ends := _bounds(steps.k.poly).get(term):
        gaps = steps.so_far(term) - ends[0], ends[1] - steps.so_far(term)
        yield from filter(None, (steps.prove(f.psd(gap), Effort.ROUTINE) for gap in gaps))


def is_standard(atom: Atom) -> bool:
    k = f.NATURAL.poly
    return atom.op == "series" and applied(atom.args[0], k) in _bounds(k)


def standard_bounds(setting: Setting, *terms: Atom | Poly) -> list[Theorem]:
    """Those for the sums in these terms."""
    atoms = dict.fromkeys(atom for term in terms for atom in all_atoms(term) if is_standard(atom))
    return [t for a in atoms for t in setting.remembered(("standard", a), frozenset(), partial(_of_sum, setting, a))]

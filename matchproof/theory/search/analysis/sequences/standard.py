"""The usual bounds on Σ 1/(t + 1), Σ 1/√(t + 1) and Σ 1/(t + 1)², for goals in which such a sum is only a part."""

from functools import cache

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import applied, below
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library.induction import ONE, ZERO
from matchproof.theory.library.termwise import log
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.search.fuel import Fuel

FUEL = 200_000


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


@cache
def _for_any_count(kind: type[Setting], summand: Poly) -> list[Theorem]:
    """Both bounds, as `forall`s over the count. They are the same for every claim, so they have fuel of their own."""
    n, blank = kind(Fuel(FUEL), []).introducing(f.NATURAL)
    steps = Steps(blank.assuming(nonempty := below(ZERO, n.poly)), n.poly, ONE)
    term = applied(summand, steps.k.poly)
    low, high = _bounds(steps.k.poly)[term]
    proofs = (steps.prove(f.psd(gap), Effort.ROUTINE) for gap in (steps.so_far(term) - low, high - steps.so_far(term)))
    return [rules.generalise(rules.discharge(proof, nonempty), n) for proof in proofs if proof]


def is_standard(atom: Atom) -> bool:
    k = f.NATURAL.poly
    return atom.op == "series" and applied(atom.args[0], k) in _bounds(k)


def standard_bounds(setting: Setting, *terms: Atom | Poly) -> list[Theorem]:
    """Those for the sums in these terms."""
    atoms = dict.fromkeys(atom for term in terms for atom in all_atoms(term) if is_standard(atom))
    found = (setting.instance(t, a.args[1]) for a in atoms for t in _for_any_count(type(setting), a.args[0]))
    return list(filter(None, found))

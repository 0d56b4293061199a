"""Writes an abstract term that depends on an index as an entry of the vector of all its values.

That vector is one abstract term. So Σᵢ pᵢ·f(xᵢ) becomes Σᵢ pᵢ·vᵢ, which the prover for sums can open.
"""

from functools import lru_cache

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.library import rewriting
from matchproof.theory.library.coordinates import new_index, pick
from matchproof.theory.library.equations import between, multiplied, transposed
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.abstraction import is_abstract, outermost
from matchproof.theory.sizes import SCALAR


def _indices(atom: Atom) -> list[Atom]:
    return [x for x in inside(atom) if x in atom.free and x.sort == "index"]


def _entry(atom: Atom) -> Theorem:
    """That the scalar or vector is an entry or a row of the stack of its values."""
    if not (indices := _indices(atom)) or atom.dims[1] != 1:
        return rewriting.kept(atom)
    i = indices[0]
    j = new_index(i.dims[0], atom)
    row = f.substitute(atom, {i: j.poly}).T
    picked, stack = multiplied(-1, pick(j, row, i.poly)), f.summed(j, j.poly @ row).lone_atom
    if atom.shape != SCALAR:
        return transposed(picked)
    return rules.combine([between(1, picked), between(i.poly.T, _entry(stack))]) if stack else picked


@lru_cache(maxsize=5_000)
def hides_an_index(p: Atom) -> bool:
    """Whether a sum or a `forall` over an index is abstract, and the proposition has no other abstract part."""
    binders = [atom for atom in outermost(p) if not is_abstract(atom)]
    parts = (atom for binder in binders for atom in inside(binder) if atom.op == "forall")
    is_stated = not any(is_abstract(atom) for atom in inside(p) if atom.shape is None)
    return is_stated and bool(binders) and all(atom.detail.sort == "index" for atom in (*binders, *parts))


@lru_cache(maxsize=5_000)
def with_entries(p: Atom) -> tuple[Atom, list[Theorem]]:
    """The proposition in terms of entries, and what makes the two equivalent by logic."""
    if not any(atom.op == "var" and atom.sort == "index" for atom in inside(p)):
        return p, []
    return rewriting.restated(p, lambda atom: _entry(atom) if is_abstract(atom) else None)

"""Replaces values of functions, terms of sequences and means by variables, and puts them back into a theorem."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library.generic import substituted
from matchproof.theory.library.inference import by_logic

TERMS = ("apply", "gradient", "series", "product", "position", "unit", "indicator", "E")
CONDITIONS = ("convex", "smooth", "lipschitz", "differentiable", "integrable")


def is_abstract(atom: Atom) -> bool:
    """Whether the prover for matrices knows nothing of this atom."""
    return atom.op in TERMS or atom.op in CONDITIONS or (atom.op == "var" and atom.sort == "natural")


@lru_cache(maxsize=50_000)
def outermost(term: Atom | Poly) -> tuple[Atom, ...]:
    """The abstract atoms that stand in no other. A binder counts as one if such an atom holds its variable."""
    if isinstance(term, Atom) and is_abstract(term):
        return (term,)
    inside = tuple(
        dict.fromkeys(a for part in (term.atoms if isinstance(term, Poly) else term.args) for a in outermost(part))
    )
    is_bound = isinstance(term, Atom) and isinstance(term.detail, Atom) and any(term.detail in a.free for a in inside)
    return (term,) if isinstance(term, Atom) and is_bound else inside


def is_plain(p: Atom) -> bool:
    """Whether variables for its abstract terms make the proposition one about matrices alone."""
    return all(atom.shape for atom in outermost(p))


class Abstraction:
    """One variable for each abstract term, the same throughout a proof."""

    def __init__(self) -> None:
        self.names: dict[Atom, Atom] = {}
        self.values: dict[Atom, Poly] = {}
        self._made: dict[Atom | Poly, Any] = {}

    def name(self, atom: Atom) -> Atom:
        if atom not in self.names:
            sort = atom.sort if atom.sort in ("symmetric", "index") else "any"
            self.names[atom] = variable(f"§{len(self.names):03}", atom.dims, sort)
            self.values[self.names[atom]] = atom.poly
        return self.names[atom]

    def __call__(self, term: Atom | Poly) -> Any:
        """The term, or the proposition that `is_plain`, with the variables."""
        if term not in self._made:
            self._made[term] = f.rebuilt(term, self) if isinstance(term, Poly) else self._of_atom(term)
        return self._made[term]

    def _of_atom(self, atom: Atom) -> Any:
        if not (inside := outermost(atom)):
            return atom.poly if atom.shape else atom
        return self.name(atom).poly if inside == (atom,) else f.build(atom.op, [*map(self, atom.args)], atom.detail)

    def restored(self, theorem: Theorem, goal: Atom, premises: Sequence[Theorem]) -> Theorem:
        """The goal, from a theorem that proves its abstraction from those of the premises."""
        used = [premise for premise in premises if self(premise.conclusion) in theorem.hypotheses]
        if any(x in self.values for p in (theorem.conclusion, *theorem.hypotheses) for x in p.free):
            whole = reduce(rules.discharge, dict.fromkeys(self(premise.conclusion) for premise in used), theorem)
            whole = substituted(whole, [(x, self.values[x]) for x in sorted(whole.conclusion.free) if x in self.values])
        else:
            whole = reduce(rules.discharge, [p.conclusion for p in used if p.rule != "assume"], theorem)
            used = [premise for premise in used if premise.rule != "assume"]
        return by_logic(goal, [whole]) if not used else rules.tautology(goal, [whole, *used])

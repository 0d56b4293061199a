"""Equations between a sum and traces with an inverse in them, whose words the one form for sums would take apart."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, total
from matchproof.theory.library import inference
from matchproof.theory.search.algebra.monomials import excess, letters, rotations_at
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, mentions, tactic
from matchproof.theory.sizes import SCALAR, Size


def _fits(context: Context, goal: Goal) -> bool:
    kinds = {letter.op for letter in letters(goal.poly)}
    return goal.effort >= 2 and "diag" in kinds and bool(kinds & {"inv", "pinv"} and mentions("sum")(context, goal))


@tactic(
    Form.SCALAR_EQUATION,
    Cost.FREE,
    "trace(diag(u) @ pinv(diag(u)) @ diag(u)) == sum(u[i], i, n)",
    when=_fits,
    half_fuel=True,
)
def along_a_diagonal(context: Context, goal: Goal) -> Theorem | None:
    """Writes each trace as the sum of a diagonal, and proves the general term."""
    n = next(atom.detail.dims[0] for atom in goal.poly.atoms if atom.op == "sum")
    # A trace has one diagonal for each place where its cycle is cut.
    cuts = max(len(_as_matrices(atom, n)) for atom in goal.poly.atoms)
    return first_of(_one_sum(context, goal.poly, n, cut) for cut in range(cuts))


def _one_sum(context: Context, poly: Poly, n: Size, cut: int) -> Theorem | None:
    i, inner = context.introducing(index_over(n))
    terms, opened = [], []
    for (scalars, _), c in poly.terms.items():
        chosen = next((s for s in scalars if s.op == "sum" and s.detail.shape == i.shape), None)
        if (chosen := chosen or next((s for s in scalars if _as_matrices(s, n)), None)) is None:
            return None
        factor = product(excess(scalars, (chosen,))) * c
        if matrices := _as_matrices(chosen, n):
            matrix = matrices[cut % len(matrices)]
            terms.append(factor * (i.poly.T @ matrix @ i.poly))
            opened.append(inference.multiple(fact("trace-in-coordinates", [matrix], []), factor))
        else:
            terms.append(factor * f.substitute(chosen.args[0], {chosen.detail: i.poly}))
    general = inner.prove(f.zero(total(SCALAR, terms)), 1)
    return general and inference.plus_zeros(rules.sum_terms(general, i), opened)


def _as_matrices(atom: Atom, n: Size) -> list[Poly]:
    """The n×n matrices whose trace is the atom."""
    return [chain(word, n) for word in rotations_at(atom.args, n)] if atom.op == "trace" else []

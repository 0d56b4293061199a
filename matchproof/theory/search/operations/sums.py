"""Sums over an index: adding up what holds for each term, and proving a statement term by term."""

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, size, total
from matchproof.theory.library import inference
from matchproof.theory.search.algebra.monomials import excess, rotations_at
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, mentions, tactic
from matchproof.theory.sizes import SCALAR, Size


def learn_sum(context: Context, universal: Theorem) -> None:
    """Learns the sum of what holds at each index."""
    bound, body = universal.conclusion.detail, universal.conclusion.args[0]
    i = f.fresh(bound, universal.conclusion.free.union(*(h.free for h in universal.hypotheses)))
    for term in inference.parts(rules.instantiate(universal, i.poly)) if body.op != "forall" else ():
        if term.conclusion.op in ("zero", "psd", "pd"):
            context.learn(rules.sum_terms(term, i))
            if term.conclusion.op != "zero" and len(term.poly.terms) == 1:
                below = rules.term_below_sum(inference.weakened(term), i)
                context.done.add(("universal", below.conclusion))
                context.learn(below)


def law(context: Context, atom: Atom, effort: int) -> bool:
    """Learns the sign of a sum whose terms have one."""
    if atom.shape == SCALAR and not context.inequality(atom.poly):
        i, term, inner = context.opening(atom)
        if found := inner.prove(f.pd(term), 0) or inner.prove(f.psd(term), 0):
            context.learn(rules.sum_terms(found, i))
    return True


@tactic(
    Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "sum(u[i]**2, i, n) == dot(u, u)",
    when=mentions("sum"),
)
def term_by_term(context: Context, goal: Goal) -> Theorem | None:
    """Writes the goal as one sum, and proves the relation for its general term."""
    n = next(atom.detail.dims[0] for atom in goal.poly.atoms if atom.op == "sum")
    # A trace has one diagonal for each place where its cycle is cut. Trying them all is cheap only for an equation.
    cuts = max(len(_as_matrices(atom, n)) for atom in goal.poly.atoms) if goal.proposition.op == "zero" else 1
    return first_of(_one_sum(context, goal, n, cut) for cut in range(max(cuts, 1)))


def _one_sum(context: Context, goal: Goal, n: Size, cut: int) -> Theorem | None:
    """The goal, from its general term. `cut` chooses which diagonal stands for a trace."""
    poly = goal.poly
    i, inner = context.introducing(index_over(n))
    terms, outer = [], context.branch()
    for (scalars, _), c in poly.terms.items():
        chosen = next((s for s in scalars if s.op == "sum" and s.detail.shape == i.shape), None)
        if chosen:
            term = f.substitute(chosen.args[0], {chosen.detail: i.poly})
        elif matrices := next(filter(None, (_as_matrices(s, n) for s in scalars)), None):
            matrix = matrices[cut % len(matrices)]
            chosen, term = matrix.trace().atoms[0], i.poly.T @ matrix @ i.poly
            outer.learn(fact("trace-in-coordinates", [matrix], []))
        else:
            term = f.inverse(size(n))
        terms.append(product(excess(scalars, (chosen,) if chosen else ())) * term * c)
    general = inner.prove(goal.about(total(SCALAR, terms)), goal.effort)
    if general is None:
        return None
    whole = rules.sum_terms(general, i)
    gap = outer.prove(f.zero(poly - whole.poly), 1)
    return gap and inference.plus_zeros(whole, [inference.multiple(gap)])


def _as_matrices(atom: Atom, n: Size) -> list[Poly]:
    """The n×n matrices whose trace is the atom."""
    return [chain(word, n) for word in rotations_at(atom.args, n)] if atom.op == "trace" else []

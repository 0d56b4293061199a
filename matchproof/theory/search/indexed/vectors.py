"""Steps that read the entries in a goal as one entry of a vector."""

from dataclasses import replace
from itertools import pairwise

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, chain, flipped, product, total
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, excess, row_before
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import leaves, positions, terms
from matchproof.theory.search.indexed.bounds import moving_part
from matchproof.theory.search.indexed.normal_form import normalised
from matchproof.theory.search.indexed.problem import Problem


def _vector(poly: Poly, k: Atom) -> Poly | None:
    """v, if the terms with this index add up to vₖ."""
    parts = []
    for (scalars, _), c in poly.terms.items():
        if own := [s for s in scalars if k in s.free]:
            if len(own) > 1 or not (row := row_before(own[0], k)) or k in chain(row, 1).free:
                return None
            parts.append(chain(row, 1).T * product(excess(scalars, (own[0],))) * c)
    return total(k.dims, parts)


def _vectors(problem: Problem) -> list[tuple[Atom, Poly]]:
    indices = (k for k in sorted(problem.poly.free) if positions.is_index(k))
    return [(k, v) for k in indices if (v := _vector(problem.poly, k))]


def by_length(problem: Problem) -> Theorem | None:
    """Bounds an entry of Ax by the length of that vector, and leaves the rest to the tactics for matrices."""
    for k, v in _vectors(problem) if positions.holds(problem.poly, "root") else ():
        if any(len(word) > 1 for _, word in v.terms) and not positions.holds(v, "sum"):
            i, energy = new_index(k.dims[0], v, k), inference.weakened(inference.gram(v))
            squares = termwise.at(rules.term_below_sum(inference.gram(i.poly.T @ v), i), k.poly)
            zeros = [fact("trace-in-coordinates", [v @ v.T], []), magnitudes.root_power(energy, 2)]
            powers = inference.plus_zeros(squares, list(map(inference.multiple, zeros)))
            bound = inference.from_powers(magnitudes.root_sign(energy, 2), -k.poly.T @ v, 2, powers)
            if problem.may_follow_from(bound.poly):
                inner = problem.context.branch()
                inner.stated_terms.append(-v)
                inner.learn(energy)
                rest = leaves.by_other_tactics(replace(problem, context=inner, poly=problem.poly - bound.poly))
                return rest and inference.added([rest, bound])
    return None


def through_the_resolvent(problem: Problem) -> Theorem | None:
    """Writes yₖ beside (Rx)ₖ as (RMy)ₖ, where R is the inverse of M, so that both are sums with the weights Rₖⱼ."""
    for k, v in _vectors(problem):
        for r in dict.fromkeys(word[0] for _, word in v.terms if word[0].op == "inv"):
            others = Poly(v.shape, {(s, word): c for (s, word), c in v.terms.items() if word[0] is not r})
            invertible = problem.context.prove(f.negation(f.zero(f.det(r.args[0]))), 0)
            if others.terms and invertible:
                cancels = inference.cancellations(invertible, r.args[0])[0]
                return problem.after(rules.combine([(-k.poly.T, cancels, others, None)]))
    return None


def by_assumed_order(problem: Problem) -> Theorem | None:
    """Bounds a form in a vector by a known inequality between matrices, to meet a sum over the entries."""
    context, poly = problem.context, problem.poly
    orders = [t for t in context.inequalities if t.hypotheses and 1 not in t.poly.shape and len(t.poly.terms) > 1]
    vectors = dict.fromkeys([*context.stated_terms, *(x.poly for x in sorted(poly.free))])
    for order in orders if any(atom.op == "sum" for atom in poly.atoms) else ():
        for q in (q for q in vectors if q.shape == (order.poly.shape[0], 1)):
            bound = inference.congruent(order, q)
            shared = [m for m, c in bound.poly.terms.items() if poly.terms.get(m) == c]
            if 2 * len(shared) >= len(bound.poly.terms) and problem.may_follow_from(bound.poly):
                return problem.after(bound)
    return None


def _is_tied(context: Context, poly: Poly, k: Atom) -> bool:
    """Whether a hypothesis has Px, with P square and x a vector of the goal that has an entry at this index."""
    atoms = [atom for p in context.hypotheses for atom in positions.within(p)]
    words = [a.args for a in atoms if a.op == "trace"] + [
        w for a in atoms if a.op == "zero" for _, w in a.args[0].terms
    ]
    pairs = (pair for word in words for each in (word, flipped(word)) for pair in pairwise(each))
    own = {x for x in poly.free if x.dims == k.dims and not positions.is_index(x)}
    return any(x in own and a.op == "var" and a.dims == (k.dims[0], k.dims[0]) for a, x in pairs)


def at_the_worst_position(problem: Problem) -> Theorem | None:
    """The maximum principle: proves a goal on the entries of a fixed point where it is tightest."""
    context, poly = problem.context, problem.poly
    indices = [k for k in sorted(poly.free) if positions.is_index(k)]
    is_plain = not any(positions.ranges(a) or a.op == "max_entry" for a in all_atoms(poly))
    if len(indices) != 1 or len(set(problem.path)) > 1 or not (is_plain and _is_tied(context, poly, k := indices[0])):
        return None
    if problem.relation == "zero":
        return terms.from_both_sides(problem)
    v = summation.simpler(f.summed(k, -moving_part(poly, k) * k.poly))
    return problem.after(normalised(context, magnitudes.below_largest(v, k.poly)))


def by_lengths_of_rows(problem: Problem) -> Theorem | None:
    """Learns 2|aᵀb| ≤ aᵀa + bᵀb and Cauchy-Schwarz for an inner product of rows, for the scalar search."""
    context = problem.context
    inner, known = (
        context.branch(),
        {a for t in context.inequalities for a in all_atoms(t.poly)}.union(all_atoms(problem.poly)),
    )
    for atom in (a for a in problem.poly.atoms if positions.cuts(a) and a.args[0].dims[0] == 1):
        for k in range(1, len(atom.args)) if any(map(positions.is_index, atom.free)) else ():
            a, b = chain(atom.args[:k], 1).T, chain(atom.args[k:], 1)
            if a != b and all((v.T @ v).lone_atom in known for v in (a, b)):
                one = inference.weakened(inference.identity(a.shape[0]))
                for theorem in (
                    inference.gram(a + b),
                    inference.gram(a - b),
                    lemma("cauchy-schwarz", [one.poly, a, b], [one]),
                ):
                    inner.learn(theorem)
    return leaves.if_enough(replace(problem, context=inner)) if len(inner.known) > len(context.known) else None

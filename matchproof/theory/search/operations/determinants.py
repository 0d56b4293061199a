"""Relations between the determinants in a goal: products, Sylvester's exchange, order and concavity."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import permutations, product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, chain, eye
from matchproof.theory.kernel.terms import product as product_of
from matchproof.theory.library import inference
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import all_atoms, excess
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import exponentials
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.sizes import SCALAR

MAX_MATRICES = 30


def law(context: Context, atom: Atom, effort: int) -> bool:
    """Learns the sign of the determinant of a semidefinite matrix."""
    (m,) = atom.args
    weak = context.prove(f.psd(m), 0) or context.prove_cheaply(f.psd(m), min(effort, 1))
    if weak:
        sign = inference.parts(fact("det-monotone", [m, m], [weak, inference.zero_is_psd(m.shape)]))[0]
        strict = context.prove(f.pd(m), 0) or context.prove_cheaply(f.pd(m), min(effort, 1))
        invertible = inference.invertible(strict) if strict else context.known.get(f.negation(f.zero(atom.poly)))
        context.learn(inference.by_trichotomy(f.pd(atom.poly), atom.poly, sign, invertible) if invertible else sign)
    return bool(weak)


def factorisations(m: Poly) -> Iterator[tuple[Poly, Poly]]:
    """(L, R) with m = LR, where L or R is a word that every term shares."""
    for side in (m, m.T) if len(m.terms) > 1 else (m,):
        words = [word for _, word in side.terms]
        for k in range(1, min(map(len, words), default=0) + (len(words) > 1)):
            if len({word[:k] for word in words}) == 1:
                left = chain(words[0][:k], 1)
                right = Poly((left.shape[1], side.shape[1]), {(s, w[k:]): c for (s, w), c in side.terms.items()})
                yield (left, right) if side is m else (right.T, left.T)


def _scaled(context: Context, m: Poly) -> Iterator[Poly]:
    """m less a positive scalar factor, if it has one. Learns how that scales the determinant."""
    common = next(iter(m.terms), ((), ()))[0]
    for scalars, _ in m.terms:
        common = excess(common, excess(common, scalars))
    factor = product_of(common) * m.content
    if factor.constant != 1 and (positive := context.prove_cheaply(f.pd(factor), 1)):
        rest = Poly(m.shape, {(excess(s, common), w): c / m.content for (s, w), c in m.terms.items()})
        context.learn(fact("det-scale", [factor, rest], [positive]))
        yield rest


def _updates(context: Context, m: Poly) -> Iterator[Poly]:
    """N, I + N⁻¹LR and I + RN⁻¹L for each way to write m as N + LR. Learns Sylvester's identity for the last two."""
    terms = [Poly(m.shape, {monomial: c}) for monomial, c in m.terms.items()]
    for base in dict.fromkeys([*terms, *(m - term for term in terms)]) if 1 < len(terms) <= 4 else ():
        if equality.invertible(context, base):
            context.learn_laws(f.inverse(base).atoms, 1)
            update = context.normal(f.inverse(base) @ (m - base))
            yield from (base, eye(m.shape[0]) + update)
            for left, right in factorisations(update):
                context.learn(fact("det-exchange", [left, right], []))
                yield eye(right.shape[0]) + right @ left


def learn_equations(context: Context, atoms: list[Atom]) -> None:
    """Learns the identities between these determinants and those of their factors."""
    matrices = [atom.args[0] for atom in atoms]
    matrices += [m for op, *parts in context.stated_splits if op == "@" for m in parts if m.shape[0] == m.shape[1]]
    assumed = (t.poly for t in context.equations if t not in context.inversions and len(t.poly.terms) == 2)
    matrices += [chain(w, 1) for p in assumed if p.shape[0] == p.shape[1] != 1 for _, w in p.terms if len(w) > 1]
    for m in list(matrices):
        matrices += [eye(m.shape[0]), *_updates(context, m)]
    for m in (matrices := list(dict.fromkeys(matrices))):
        if len(matrices) < MAX_MATRICES and m.shape != SCALAR:
            factors = [p for pair in factorisations(m) if pair[0].shape == m.shape and len(m.terms) == 1 for p in pair]
            inverted = m.lone_atom.args if m.lone_atom and m.lone_atom.op == "inv" else ()
            matrices += [p for p in dict.fromkeys([*_scaled(context, m), *factors, *inverted]) if p not in matrices]
    context.pending_atoms = [atom for atom in context.pending_atoms if atom.op != "det"]
    context.learn_pending()
    normal, same, found = context.rewriter().normal, partial(equality.same_value, context, "det"), []
    first = {normal(m): m for m in reversed(matrices)}
    for m in matrices:
        found += inference.parts(fact("det-product", [m, eye(m.shape[0])], []))
        found += [equal] if (other := first[normal(m)]) != m and (equal := same(m, other)) else []
    for m, n in product(first.values(), repeat=2):
        context.fuel.burn(2)
        if m.shape == n.shape != SCALAR and 1 not in (m.constant, n.constant) and (whole := first.get(normal(m @ n))):
            found += filter(None, [inference.parts(fact("det-product", [m, n], []))[0], same(m @ n, whole)])
    for theorem in found:
        context.learn(theorem)
    # The signs of the new determinants are costly, and are found only if a logarithm needs them.
    context.pending_atoms = [atom for atom in context.pending_atoms if atom.op != "det"]


def _learn_inequalities(context: Context, goal: Poly) -> list[Theorem]:
    """Learns that det is monotone. If the goal has a log, learns and returns the tangents above log det too."""
    atoms, logs = context.related_atoms(goal, "det"), [atom.args[0] for atom in goal.atoms if atom.op == "log"]
    levels, tangents = [x for x in logs if not any(atom.op == "det" for atom in x.atoms)], []
    matrices = dict.fromkeys(m for atom in atoms for m in (atom.args[0], eye(atom.args[0].shape[0])))
    # A tangent at c·I, for each other log c, is what compares a determinant with a mean.
    matrices |= dict.fromkeys(eye(atom.args[0].shape[0]) * c for atom in atoms for c in levels)
    signed = {m: sign for m in matrices if (sign := context.prove_cheaply(f.pd(m), 1) or context.prove(f.psd(m), 2))}
    for (m, low), (n, high) in permutations(signed.items(), 2):
        if m.shape == n.shape and (rise := context.prove_cheaply(f.psd(n - m), 2)):
            context.learn(fact("det-monotone", [m, n], [inference.weakened(low), rise]))
        if logs and m.shape == n.shape and inference.is_strict(low) and inference.is_strict(high):
            tangents.append(fact("log-det", [m, n], [low, high]))
            context.learn(tangents[-1])
    for m in matrices:
        context.learn(inference.parts(fact("det-product", [m, m], []))[-1])
    return tangents


def _less_a_tangent(context: Context, goal: Goal, tangent: Theorem) -> Theorem | None:
    """The goal, from what is left of it once the multiple of a tangent that leaves no logarithm is taken off."""
    poly, own = context.normal(goal.poly), context.normal(tangent.poly)
    term = next((m for m in own.terms if any(atom.op == "log" for atom in m[0])), None)
    c = poly.terms.get(term, Fraction(0)) / own.terms[term] if term else Fraction(0)
    if c <= 0 or any(atom.op == "log" for atom in (poly - own * c).atoms):
        return None
    rest = context.prove(goal.about(poly - own * c), 2)
    return rest and equality.rewritten_to(context, inference.added([rest, inference.scaled(c, tangent)]), goal.poly)


def _has_new_determinants(context: Context, goal: Goal) -> bool:
    return any(atom.op == "det" for atom in all_atoms(goal.poly)) and context.first_time("determinants")


@tactic(Form.SCALAR_INEQUALITY, Cost.THOROUGH, "det(P + S) >= det(P)", when=_has_new_determinants)
def determinant_inequalities(context: Context, goal: Goal) -> Theorem | None:
    """Tries again with the order and concavity of the determinants, and then with their identities too."""
    poly = goal.poly
    tangents = _learn_inequalities(context, poly)
    equality.learn_equal_values(context, poly)
    by_tangents = (context.fuel.try_with_half(_less_a_tangent, context, goal, tangent) for tangent in tangents)
    if found := context.retry_cheaply(goal.proposition) or first_of(by_tangents):
        return found
    learn_equations(context, context.related_atoms(poly, "det"))
    exponentials.learn_related(context, poly)
    equality.learn_equal_values(context, poly)
    return context.retry_cheaply(goal.proposition)

"""Scalar inequalities between the traces of a goal: forms that are non-negative, and Cauchy-Schwarz."""

from collections.abc import Iterator
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, total
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import has_negative_term, row_before
from matchproof.theory.search.context import Context
from matchproof.theory.search.positivity import forms
from matchproof.theory.sizes import SCALAR

MAX_PAIRS = 12


def inequality(centre: Theorem, x: Poly, y: Poly) -> Theorem:
    """Cauchy-Schwarz for X and Y in a known semidefinite form."""
    return lemma("cauchy-schwarz", [centre.poly, x, y], [inference.weakened(centre)])


def _traces(poly: Poly) -> set[Atom]:
    return {atom for atom in poly.atoms if atom.op == "trace"}


def among_traces(context: Context, goal: Poly, facts: list[Theorem]) -> list[Theorem]:
    """The forms and the instances of Cauchy-Schwarz that speak only of traces in the goal or in the facts."""
    normal = context.rewriter().normal
    allowed = _traces(normal(goal)).union(*(_traces(normal(theorem.poly)) for theorem in facts))
    if not allowed:
        return []
    sources = [goal, total(SCALAR, (atom.poly for atom in sorted(allowed)))]
    centres = [theorem for _, theorem in forms.centres(context, goal)]
    halves = [q for q in forms.halves(context, sources, [t.poly for t in centres], None, 1) if q.shape != SCALAR]
    centres = [*map(inference.identity, dict.fromkeys(q.shape[0] for q in halves)), *centres]
    found: dict[Poly, Theorem] = {}
    pairs: dict[Poly, tuple[Theorem, Poly, Poly]] = {}
    for centre in centres:
        inside = {}
        for q in (q for q in halves if q.shape[0] == centre.poly.shape[0]):
            context.fuel.burn(2)
            if (own := normal((q.T @ centre.poly @ q).trace())).terms and _traces(own) <= allowed:
                inside[q] = own
                if own * (1 / own.content) not in found:
                    found[own * (1 / own.content)] = inference.form(centre, q)
        for x, y in combinations(inside, 2) if len(centre.poly.terms) == 1 else ():
            context.fuel.burn(2)
            if x.shape == y.shape and _traces(cross := normal((x.T @ centre.poly @ y).trace())) <= allowed:
                gap = normal(inside[x] * inside[y] - cross * cross)
                if has_negative_term(gap):
                    pairs.setdefault(gap * (1 / gap.content), (centre, x, y))
    return [*found.values(), *(inequality(*pair) for pair in list(pairs.values())[:MAX_PAIRS])]


def against_a_vector(context: Context, goal: Poly) -> Iterator[Theorem]:
    """c times Cauchy-Schwarz for q and z, wherever the goal holds −c·(qᵀz)² for a vector z."""
    for z in (a for a in sorted(goal.free) if a.dims[1] == 1 and a.shape != SCALAR):
        part = Poly(SCALAR, {m: c for m, c in goal.terms.items() if sum(z in s.free for s in m[0]) == 2})
        unit, found = factors(-part)
        root = next((factor for factor, power in found if power == 2 and z in factor.free), None)
        row = root and _row(root, z)
        sign = row and context.prove(f.psd(cofactor(unit, [pair for pair in found if pair[0] is not root], part)), 1)
        if not row or not sign:
            continue
        rest = {atom for atom in goal.atoms if atom not in part.atoms}
        for centre in (inference.identity(z.dims[0]), *(t for t in context.inequalities if inference.is_strict(t))):
            if centre.poly.shape[0] == z.dims[0] and _traces(z.poly.T @ centre.poly @ z.poly) <= rest:
                context.learn_laws(f.inverse(centre.poly).atoms, 1)
                yield inference.times(sign, inequality(centre, f.inverse(centre.poly) @ row.T, z.poly))


def _row(linear: Poly, z: Atom) -> Poly | None:
    """r, if the scalar is r @ z."""
    rows = []
    for (scalars, _), c in linear.terms.items():
        own = [s for s in scalars if z in s.free]
        word = row_before(own[0], z) if len(own) == 1 else None
        if word is None or z in (row := chain(word, 1)).free:
            return None
        rows.append(row * product(s for s in scalars if s is not own[0]) * c)
    return total((1, z.dims[0]), rows)

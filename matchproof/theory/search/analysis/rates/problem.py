"""Turns a hypothesis and premises into the facts of a programme."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search.algebra.monomials import all_atoms, by_power
from matchproof.theory.search.analysis.rates import magnitudes, roles
from matchproof.theory.search.analysis.rates.elimination import Elimination, Evident, Fact, is_value
from matchproof.theory.search.analysis.rates.ring import Ring, has_vectors, is_readable
from matchproof.theory.search.analysis.sequences.congruence import congruences
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR


def is_usable(p: Atom) -> bool:
    """Whether it is an equation or a scalar inequality in scalars, vectors and their inner products."""
    is_relation = p.op == "zero" or (p.op in ("psd", "pd") and p.args[0].shape == SCALAR)
    return is_relation and is_readable(p.args[0])


def has_values(poly: Poly) -> bool:
    return any(map(is_value, poly.atoms))


def evidence(setting: Setting, premises: Sequence[Theorem]) -> Evident:
    """The function that proves the sign of a term in parameters, or of a squared norm, if that takes little work."""
    known = setting.known | {each.conclusion: each for each in premises}
    scalars = [each for p, each in known.items() if is_usable(p) and not has_values(each.poly)]

    @cache
    def evident(p: Atom) -> Theorem | None:
        poly = p.args[0]
        if found := known.get(p) or known.get(f.pd(poly)):
            return found if p.op == "pd" else inference.weakened(found)
        if has_vectors(poly):
            vector = magnitudes.vector_of(poly) if p.op == "psd" else None
            return (
                inference.weakened(inference.traced(inference.gram(vector)))
                if vector
                else setting.plainly(p, Effort.EVIDENT, [])
            )
        if (atom := poly.lone_atom) and atom.op == "root" and (inside := evident(f.build(p.op, [atom.args[0]]))):
            sign, power = inference.parts(rules.root(inference.weakened(inside), atom.detail))
            return inference.from_powers(sign, poly * 0, atom.detail, inference.transferred(inside, power, 1))
        if len(poly.terms) == 1 and (
            roots := [a for a in poly.atoms if a.op == "inv" and a.args[0].atoms[0].op == "root"]
        ):
            rest = by_power(poly, roots[0]).get(1)
            if rest and (below := evident(f.pd(roots[0].args[0]))) and (above := evident(f.build(p.op, [rest]))):
                return inference.times(inference.reciprocal(below), above)
        found = setting.plainly(p, Effort.EVIDENT, scalars)
        if not found and any(atom.op in ("apply", "series", "product") for atom in all_atoms(poly)):
            found = setting.prove(p)
        return found

    return evident


def variants(hypothesis: Theorem, premises: Sequence[Theorem], evident: Evident) -> Iterator[list[Theorem]]:
    """The theorems for each attempt, the hypothesis first: with norms squared away if they can be, then with norms."""
    theorems = [hypothesis, *premises, *congruences(hypothesis.conclusion, premises)]
    theorems = list({each.conclusion: each for each in theorems if is_usable(each.conclusion)}.values())
    if all(atom.op != "max" for atom in hypothesis.poly.atoms):
        theorems = [
            part for each in theorems for part in magnitudes.without_a_maximum(each) if is_usable(part.conclusion)
        ]
    theorems += magnitudes.laws_of_maxima([each.poly for each in theorems])
    normed = [each for each in theorems if each.conclusion.op != "zero" and magnitudes.norms(each.poly)]
    bounds = [each for each in normed if each is hypothesis or magnitudes.is_bound(each)]
    squares = {each: found for each in bounds if (found := magnitudes.squared(each, evident))}
    rest = [each for each in theorems if each not in normed]
    if hypothesis in squares or hypothesis not in normed:
        first = squares.get(hypothesis, hypothesis)
        yield [first, *(each for each in [*rest, *squares.values()] if each is not first)]
    if hypothesis in normed or len(squares) < len(normed):
        atoms = magnitudes.norms(*(each.poly for each in [*bounds, *normed]))[: magnitudes.MAX_NORMS]
        kept = [each for each in theorems if each not in normed or set(magnitudes.norms(each.poly)) <= set(atoms)]
        if kept[0] is hypothesis:
            yield [*kept, *squares.values(), *magnitudes.laws_of_norms(atoms, evident)]


def reduced(theorems: Sequence[Theorem], setting: Setting, evident: Evident) -> tuple[Elimination, list[Fact]]:
    """The rules from the equations, and the facts from the inequalities and from the equations that give no rule."""
    ring = Ring(each.poly for each in theorems)
    weights = roles.weights(ring, (m for each in theorems for m in ring.monomials(each.poly)))
    equations = [each for each in theorems if each.conclusion.op == "zero"]
    elimination = Elimination(ring, equations, weights, evident, setting.fuel)
    inequalities = [each for each in theorems if each.conclusion.op != "zero"]
    for each in elimination.left:
        if each.poly.shape == SCALAR:
            inequalities += [inference.as_inequality(inference.scaled_equation(each, sign)) for sign in (1, -1)]
    facts = [elimination.fact(each) for each in [*inequalities, *(sign for _, sign in elimination.positives)]]
    readable = [each for each in facts if ring.is_readable(each.terms)]
    return elimination, readable if facts[0] in readable else []


def relevant(ring: Ring, facts: Sequence[Fact]) -> list[Fact]:
    """The facts less those that would only bring in more parameters."""
    signed = {k for k in roles.lower_bounds(facts) if not is_value(ring.atoms[k])}
    valued = [each for each in facts if not all(map(signed.issuperset, each.terms))]
    inside = {k for each in [facts[0], *valued] for m in each.terms for k in m}
    # A parameter that two bounds share, as L does in μ ≤ L and ηL ≤ 1, joins the others.
    links = Counter(k for own in ({k for m in each.terms for k in m} for each in facts) if len(own) > 1 for k in own)
    inside |= {k for k, count in links.items() if count > 1}
    return [each for each in facts if all(len(m) < 2 or inside.issuperset(m) for m in each.terms)]

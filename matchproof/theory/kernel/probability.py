"""The foundations of probability. Each says which means must exist: one that does not is 0, and obeys no law."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import laws, means
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.functions import both, forall, has_sort, iff, implication, pd, psd, substitute, zero
from matchproof.theory.kernel.laws import Space, indicator, integrable, mean, surely, variables
from matchproof.theory.kernel.rules import axiom, plain
from matchproof.theory.kernel.terms import NAMED_LAWS, Atom, Poly, require, scalar, size, variable


def always(space: Space, p: Atom) -> Atom:
    """The proposition that p holds at every value of the variables, each of which must range over its law's values."""
    require(all(has_sort(law, f"law {x.detail[1]}") for x, law in space), "a variable does not fit its law")
    return reduce(lambda inside, pair: forall(pair[0], inside), reversed(space), p)


def has_mean(space: Space, term: Poly, value: Poly) -> Atom:
    return both(integrable(space, term), zero(mean(space, term) - value))


def alike(space: Space, term: Poly, other_space: Space, other: Poly) -> Atom:
    """The proposition that two terms have the same mean, or that neither has one."""
    together = iff(integrable(space, term), integrable(other_space, other))
    return both(together, zero(mean(space, term) - mean(other_space, other)))


def _parameters(law: Poly, op: str) -> tuple[Poly, ...]:
    require(law.lone_atom and law.atoms[0].op == op, f"expected the law {op}")
    return law.atoms[0].args


@axiom
def indicator_values(p: Atom) -> Atom:
    """An indicator is 1 where its condition holds, and 0 elsewhere"""
    return both(implication(p, zero(indicator(p) - scalar(1))), f.either(p, zero(indicator(p))))


@axiom
def linearity(space: Space, template: Poly, parts: Sequence[tuple[Atom, Poly]]) -> Atom:
    """Means that exist pass through an affine function"""
    terms = {plain(hole): term for hole, term in parts}
    require(variables(space).isdisjoint(template.free), "a coefficient cannot be random")
    require(means.is_affine(template, frozenset(terms)), "the function is not affine")
    value = substitute(template, {hole: mean(space, term) for hole, term in terms.items()})
    each = both(*(integrable(space, term) for term in terms.values()))
    return implication(each, has_mean(space, substitute(template, terms), value))


@axiom
def mean_of_sum(space: Space, i: Atom, term: Poly) -> Atom:
    """Means that exist add up over positions"""
    require(i not in variables(space).union(*(law.free for _, law in space)), "the index must be new")
    each = forall(i, integrable(space, term))
    return implication(each, has_mean(space, f.summed(i, term), f.summed(i, mean(space, term))))


@axiom
def monotonicity(space: Space, sure: Atom, p: Atom) -> Atom:
    """An equation or inequality that holds almost surely holds of the mean"""
    require(p.op in ("zero", "psd", "pd"), "expected an equation or an inequality")
    exists, holds = integrable(space, p.args[0]), f.build(p.op, [mean(space, p.args[0])])
    conclusion = {"zero": both(exists, holds), "psd": holds, "pd": implication(exists, holds)}[p.op]
    return implication(both(surely(space, sure), always(space, implication(sure, p))), conclusion)


@axiom
def vanishing(space: Space, term: Poly) -> Atom:
    """What is not negative and has the mean zero is almost surely zero"""
    return implication(both(surely(space, psd(term)), has_mean(space, term, term * 0)), surely(space, zero(term)))


@axiom
def domination(space: Space, sure: Atom, term: Poly, bound: Poly) -> Atom:
    """What is almost surely no larger in norm than something with a mean has a mean"""
    smaller = always(space, implication(sure, psd(f.squared_norm(bound) - f.squared_norm(term))))
    return implication(both(surely(space, sure), smaller, integrable(space, bound)), integrable(space, term))


@axiom
def fubini(outer: Space, inner: Space, term: Poly) -> Atom:
    """The theorems of Fubini and Tonelli, on independent variables"""
    whole, sections = [*outer, *inner], surely(outer, integrable(inner, term))
    in_turn = both(sections, has_mean(outer, mean(inner, term), mean(whole, term)))
    finite = both(sections, integrable(outer, mean(inner, f.root(f.squared_norm(term), 2))))
    return both(implication(integrable(whole, term), in_turn), implication(finite, integrable(whole, term)))


@axiom
def copies(rest: Space, z: Atom, law: Poly, parts: Sequence[tuple[Atom, Poly]], template: Poly) -> Atom:
    """Copies at different positions are independent, and each has the original law"""
    (original,), places = _parameters(law, "iid"), [i for _, i in parts]
    random = variables([*rest, (z, law), *((hole, original) for hole, _ in parts)])
    require(z not in template.free, "a template cannot read the other copies")
    require(all(has_sort(i, "index") and random.isdisjoint(i.free) for i in places), "a position is a fixed index")
    term = substitute(template, {plain(hole): laws.copy(z.poly, original, i) for hole, i in parts})
    same = alike([*rest, (plain(z), law)], term, [*rest, *((hole, original) for hole, _ in parts)], template)
    return implication(both(*(zero(i.T @ j) for i, j in combinations(places, 2))), same)


@axiom
def product_of_copies(z: Atom, law: Poly, i: Atom, x: Atom, term: Poly) -> Atom:
    """The mean of a product with one factor for each copy is the product of the means"""
    (original,) = _parameters(law, "iid")
    require(z not in term.free and i not in law.free, "a factor reads one copy, and the law no index")
    whole = f.over_all(i, substitute(term, {plain(x): laws.copy(plain(z).poly, original, i.poly)}))
    each = [(x, original)]
    return implication(forall(i, integrable(each, term)), has_mean([(z, law)], whole, f.over_all(i, mean(each, term))))


@axiom
def named_mean(x: Atom, law: Poly, term: Poly) -> Atom:
    """Any mean under a Bernoulli or categorical law, and the moments of a normal or Haar law"""
    require(law.lone_atom and law.atoms[0].op in NAMED_LAWS, "expected a named law")
    op, (p, *others), one = law.atoms[0].op, law.atoms[0].args, scalar(1)
    if op == "bernoulli":
        valid = both(psd(p), psd(one - p))
        value = p * substitute(term, {x: one}) + (one - p) * substitute(term, {x: scalar(0)})
    elif op == "categorical":
        i = f.fresh(variable("", p.shape, "index"), p.free | term.free)
        valid = both(forall(i, psd(p.T @ i.poly)), zero(f.summed(i, p.T @ i.poly) - one))
        value = f.summed(i, (p.T @ i.poly) * substitute(term, {x: i.poly}))
    else:
        require(op in ("normal", "haar") and means.has_every_moment(term, frozenset([plain(x)])), means.UNKNOWN)
        valid = psd(others[0] if op == "normal" else size(p.shape[0]) - size(p.shape[1]))
        value = means.gaussian_mean(x, term, p, *others) if op == "normal" else means.frame_mean(x, term)
    return implication(valid, has_mean([(x, law)], term, value))


@axiom
def uniform_mean(x: Atom, law: Poly, primitive: Poly, low: Poly, high: Poly) -> Atom:
    """The fundamental theorem of calculus, for a mean under a uniform law"""
    (a, b), slope, moving = _parameters(law, "uniform"), derivative(primitive, plain(x)), frozenset([x])
    require(x not in low.free | high.free, "the ends must be fixed numbers")
    inside = both(psd(x.poly - low), psd(high - x.poly))
    smooth = implication(inside, both(regular(primitive, moving, smooth=True), regular(slope, moving, smooth=False)))
    rise = (substitute(primitive, {x: high}) - substitute(primitive, {x: low})) * f.inverse(b - a)
    ordered = both(pd(b - a), psd(low - a), psd(high - low), psd(b - high))
    return implication(both(ordered, forall(x, smooth)), has_mean([(x, law)], indicator(inside) * slope, rise))


@axiom
def normal_image(rest: Space, x: Atom, law: Poly, a: Poly, b: Poly, y: Atom, term: Poly) -> Atom:
    """An affine image of a normal law is normal, and a normal scalar with a positive variance takes no one value"""
    centre, covariance = _parameters(law, "normal")
    new = laws.NAMED["normal"](a @ centre + b, spread := a @ covariance @ a.T)
    require(x not in term.free and variables([*rest, (x, law), (y, new)]).isdisjoint(a.free | b.free), "bad image")
    same = alike([*rest, (plain(x), law)], substitute(term, {plain(y): a @ x.poly + b}), [*rest, (y, new)], term)
    no_atom = implication(pd(spread), zero(mean([(x, law)], indicator(zero(a @ x.poly + b)))))
    return implication(psd(covariance), both(same, no_atom))

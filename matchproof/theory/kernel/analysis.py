"""The foundations of whole numbers and of functions: induction, definitions, the chain rule and Fermat's theorem."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas
from matchproof.theory.kernel.calculus import derivative, regular
from matchproof.theory.kernel.functions import both, forall, has_sort, iff, implication, psd, substitute, zero
from matchproof.theory.kernel.lambdas import applied, below, function, gradient, parameter, position, unit
from matchproof.theory.kernel.rules import axiom, plain
from matchproof.theory.kernel.terms import Atom, Poly, eye, require, scalar, size, variable
from matchproof.theory.sizes import SCALAR


@axiom
def induction(k: Atom, p: Atom) -> Atom:
    """Induction on the natural numbers"""
    require(k.op == "var" and k.detail[1] == "natural", "induction needs a natural variable")
    step = forall(k, implication(p, substitute(p, {k: k.poly + scalar(1)})))
    return implication(both(substitute(p, {k: scalar(0)}), step), forall(k, p))


@axiom
def whole_numbers(a: Poly, b: Poly) -> Atom:
    """A natural number is not negative, and none lies between two that follow each other"""
    require(has_sort(a, "natural") and has_sort(b, "natural"), "this needs natural numbers")
    return both(psd(a), f.either(psd(a - b), below(a, b)))


@axiom
def numbering(index: Poly, k: Poly) -> Atom:
    """The positions in a vector of size n are numbered by 0, 1, …, n − 1"""
    require(has_sort(index, "index"), "this needs an index")
    n, i = index.shape[0], f.fresh(variable("", index.shape, "index"), k.free)
    numbered = f.exists(i, both(zero(i.poly - unit(k, n)), zero(position(i.poly) - k)))
    return both(below(position(index), size(n)), implication(below(k, size(n)), numbered))


@axiom
def in_order(i: Atom, term: Poly) -> Atom:
    """A sum or a product over positions may be taken one position after another"""
    whole, n, k = f.summed(i, term), i.dims[0], f.fresh(f.NATURAL, term.free)
    each = function(k, substitute(term, {i: unit(k.poly, n)}))
    products = [f.over_all(i, term) - lambdas.multiplied(each, size(n))] if term.shape == SCALAR else []
    return both(*map(zero, [whole - lambdas.series(each, size(n)), *products]))


@axiom
def definition(p: Atom) -> Atom:
    """The definition of a convex, a smooth or a Lipschitz function"""
    require(p.op in ("convex", "smooth", "lipschitz"), "this has no definition")
    (term, c), x, y = p.args, *(f.fresh(parameter(p.args[0]), p.free, stem) for stem in "xy")
    distance, at_x, at_y = f.squared_norm(x.poly - y.poly), applied(term, x.poly), applied(term, y.poly)
    if p.op == "lipschitz":
        return iff(p, forall(x, forall(y, psd(c * c * distance - f.squared_norm(at_x - at_y)))))
    if p.op == "smooth":
        gap = gradient(term, x.poly) - gradient(term, y.poly)
        bound = eye(term.shape[0]) * c * c * distance - (f.squared_norm(gap) if term.shape == SCALAR else gap.T @ gap)
        return iff(p, both(lambdas.differentiable(term), forall(x, forall(y, psd(bound)))))
    s = (weight := f.fresh(f.REAL, p.free, "s")).poly
    rest = scalar(1) - s
    chord = s * at_x + rest * at_y - c * s * rest * distance * Fraction(1, 2)
    is_below = psd(chord - applied(term, s * x.poly + rest * y.poly))
    return iff(p, forall(x, forall(y, forall(weight, implication(both(psd(s), psd(rest)), is_below)))))


@axiom
def supporting_hyperplane(term: Poly, point: Poly) -> Atom:
    """A convex function has a subgradient at each point"""
    g = f.fresh(parameter(term), term.free | point.free)
    return implication(lambdas.convex(term, scalar(0)), f.exists(g, lambdas.subgradient(g.poly, term, point)))


@axiom
def chain_rule(term: Poly, point: Poly, direction: Poly) -> Atom:
    """A function that is made of differentiable parts is differentiable, with the slope that the chain rule gives"""
    avoid = term.free | point.free | direction.free
    x, t = f.fresh(parameter(term), avoid, "x"), f.fresh(f.REAL, avoid, "t")
    body = applied(term, x.poly)
    computed = substitute(derivative(substitute(body, {x: x.poly + t.poly * direction}), t), {x: point, t: scalar(0)})
    conclusion = both(lambdas.differentiable(term), zero(lambdas.slope(term, point, direction) - computed))
    return implication(forall(x, regular(body, frozenset([x]), smooth=True)), conclusion)


@axiom
def second_order(term: Poly, slope: Poly, c: Poly) -> Atom:
    """A function that stays within c‖y − x‖² of a tangent at each x is differentiable, with that tangent's slope"""
    x, y = (f.fresh(parameter(term), term.free | slope.free | c.free, stem) for stem in "xy")
    step, g = y.poly - x.poly, applied(slope, x.poly)
    error = applied(term, y.poly) - applied(term, x.poly) - (g.T @ step).trace()
    close = forall(x, forall(y, both(*(psd(c * f.squared_norm(step) + error * sign) for sign in (1, -1)))))
    return implication(close, both(lambdas.differentiable(term), forall(x, zero(gradient(term, x.poly) - g))))


@axiom
def fermat(t: Atom, term: Poly) -> Atom:
    """Fermat's theorem: a function that is least at the left end of [0, 1] has no negative slope there"""
    require(plain(t).shape == term.shape == SCALAR, "this needs a real function of a real variable")
    start = {t: scalar(0)}
    least = forall(t, implication(both(psd(t.poly), psd(scalar(1) - t.poly)), psd(term - substitute(term, start))))
    smooth = substitute(regular(term, frozenset([t]), smooth=True), start)
    return implication(both(smooth, least), psd(substitute(derivative(term, t), start)))


@axiom
def linearisation(term: Poly, point: Poly, direction: Poly, c: Poly) -> Atom:
    """The definition of the derivative: for each c > 0, the tangent errs by at most c·t at some step t > 0"""
    t = (step := f.fresh(f.REAL, term.free | point.free | direction.free | c.free, "t")).poly
    error = applied(term, point + t * direction) - applied(term, point) - t * lambdas.slope(term, point, direction)
    close = f.exists(step, both(f.pd(t), psd(c * c * t * t - f.squared_norm(error))))
    require(c.shape == SCALAR, "the bound is a number")
    return implication(both(lambdas.differentiable(term), f.pd(c)), close)

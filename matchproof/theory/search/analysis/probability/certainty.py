"""Collects what holds almost surely: by assumption, by the type of a law, and on the support of a named one."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, laws, probability, rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Refusal
from matchproof.theory.library import expectation, inference, termwise
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.elementary import ONE, ZERO, number
from matchproof.theory.library.expectation import Space, chance, indicator_bounds, indicator_value
from matchproof.theory.search.analysis.probability.context import Means, Outcome, chance_in
from matchproof.theory.search.analysis.probability.rewriting import of_indicator
from matchproof.theory.search.analysis.probability.terms import replacing, variables
from matchproof.theory.search.analysis.setting import Effort

# A condition, and a way to prove that it holds almost surely.
Certain = tuple[Atom, Callable[[], Theorem]]
MAX_COPIES = 4


def outcome(means: Means, space: Space) -> Outcome:
    sure = {p: cache(proof) for p, proof in _certain(means, space)}
    setting = means.setting.branch()
    setting.variables += [x for x, _ in space]
    setting = setting.assuming(*sure)
    for universal in setting.facts("forall"):
        if (i := universal.conclusion.detail).sort == "index" and universal.conclusion.free & variables(space):
            for place in places(means, i.dims[0]):
                setting.learn(rules.instantiate(universal, place))
    return Outcome(space, sure, setting)


def places(means: Means, n: object) -> list[Poly]:
    """The indices of this size that the setting has, and every position if there are only a few."""
    known = [i.poly for i in means.setting.variables if i.sort == "index" and i.dims[0] == n]
    return known + ([f.basis(k, n) for k in range(n)] if isinstance(n, int) and n <= MAX_COPIES else [])


def fitted(atom: Atom, space: Space) -> Iterator[tuple[Space, Poly]]:
    """The body of a mean, at each choice among these variables that have its laws."""
    term, *wanted = atom.args
    for own in permutations([pair for pair in space if pair[1] in wanted], len(wanted)):
        if [law for _, law in own] == wanted and variables(own).isdisjoint(atom.free):
            body = term
            for x, _ in own:
                body = lambdas.applied(body, x.poly)
            yield own, body


def _certain(means: Means, space: Space) -> Iterator[Certain]:
    for theorem in means.setting.facts("zero", "psd", "forall"):
        yield from _assumed(theorem, space)
    for x, law in space:
        if (op := law.atoms[0].op) == "iid":
            yield from _of_copies(means, x, law)
        elif op == "categorical":
            yield f.pd(law.atoms[0].args[0].T @ x.poly), partial(_has_weight, means, x, law)
        elif op == "uniform":
            yield from _of_uniform(means, x, law)
        elif op == "bernoulli" or (
            op == "image" and [each.atoms[0].op for each in law.atoms[0].args[1:]] == ["bernoulli"]
        ):
            yield from _of_two_values(means, x, law)


def _assumed(theorem: Theorem, space: Space) -> Iterator[Certain]:
    p = theorem.conclusion
    if p.op == "forall" and p.detail.sort == "index" and (p.args[0].op == "forall" or chance_in(p.args[0])):
        i = new_index(p.detail.dims[0], theorem)
        for q, proof in _assumed(rules.instantiate(theorem, i.poly), space):
            yield f.forall(i, q), partial(_everywhere, space, i, q, proof)
    elif found := chance_in(p):
        for own, body in fitted(found[0], space):
            q = body.atoms[0].args[0]
            yield q if found[1] else f.negation(q), partial(_as_sure, own, q, theorem, found[1])


def _everywhere(space: Space, i: Atom, p: Atom, proof: Callable[[], Theorem]) -> Theorem:
    return expectation.at_every_position(space, i, p, proof())


def _as_sure(space: Space, p: Atom, theorem: Theorem, value: int) -> Theorem:
    """That p or its negation holds almost surely, from any way to say that its probability is 1 or 0."""
    if theorem.conclusion is laws.surely(space, p):
        return theorem
    mean = chance(space, p)
    c = theorem.poly.terms[(mean.value.atoms[0],), ()]
    if theorem.conclusion.op == "zero":
        equation = inference.scaled_equation(theorem, 1 / c)
    else:
        bound = expectation.monotone(indicator_bounds(p)[value], mean.mapped(lambda x: ONE - x if value else x))
        sides = [inference.scaled(1 / abs(c), theorem), bound]
        equation = termwise.squeezed(*(sides if value else sides[::-1]))
    if value:
        return equation
    opposite = of_indicator(f.negation(p), ONE - mean.body, [p])
    return expectation.congruent(opposite, mean.rewritten(equation).mapped(lambda x: ONE - x)).equation


def _of_copies(means: Means, z: Atom, law: Poly) -> Iterator[Certain]:
    original, n = law.atoms[0].args[0], law.atoms[0].detail
    x = means.draw(original, frozenset([z]))
    for p, proof in _certain(means, ((x, original),)):
        i = new_index(n, p, law)
        q = f.substitute(p, {x: laws.copy(z.poly, original, i.poly)})

        def of_a_copy(p: Atom = p, q: Atom = q, i: Atom = i, proof: Callable[[], Theorem] = proof) -> Theorem:
            rule = probability.copies((), z, law, [(x, i.poly)], laws.indicator(p))
            mean = chance(((x, original),), p).rewritten(proof())
            return expectation.alike(((z, law),), laws.indicator(q), rule, mean).equation

        yield f.forall(i, q), partial(_everywhere, ((z, law),), i, q, of_a_copy)


def _of_uniform(means: Means, x: Atom, law: Poly) -> Iterator[Certain]:
    a, b = law.atoms[0].args
    p = f.both(f.psd(x.poly - a), f.psd(b - x.poly))

    def proof() -> Theorem:
        assert ordered
        known = [probability.uniform_mean(x, law, x.poly, a, b), ordered, inference.weakened(ordered), number(0)]
        mean = expectation.Mean(((x, law),), laws.indicator(p), (b - a) * f.inverse(b - a), tuple(known))
        return mean.rewritten(inference.cancelled(ordered) if mean.value != ONE else None).equation

    if ordered := means.setting.prove(f.pd(b - a)):
        yield p, proof


def _has_weight(means: Means, x: Atom, law: Poly) -> Theorem:
    """That the index which is drawn almost surely has a positive weight."""
    (i, inner), weights = means.indexed(x.dims[0]), law.atoms[0].args[0]
    body, weight = laws.indicator(f.pd(weights.T @ x.poly)), weights.T @ i.poly
    found = means.holds(probability.named_mean(x, law, body))
    each = inner.setting.prove(f.zero(weight * laws.indicator(f.pd(weight)) - weight), Effort.ROUTINE)
    if not (found and each and (whole := means.setting.prove(f.zero(f.summed(i, weight) - ONE), Effort.ROUTINE))):
        raise Refusal("the law may have a bad parameter")
    return expectation.stated(((x, law),), body, found).rewritten(rules.sum_terms(each, i)).rewritten(whole).equation


def _of_two_values(means: Means, x: Atom, law: Poly) -> Iterator[Certain]:
    """That a variable with two values lies between them, and at one of them."""
    is_image = law.atoms[0].op == "image"
    low, high = (lambdas.applied(law.atoms[0].args[0], b) if is_image else b for b in (ZERO, ONE))
    if law.shape != ONE.shape or not (width := (high - low).constant) or width < 0:
        return
    p = f.both(f.psd(x.poly - low), f.psd(high - x.poly), f.zero((x.poly - low) * (high - x.poly)))

    def proof() -> Theorem:
        space, body = means.opened(expectation.mean_of(((x, law),), laws.indicator(p)).atoms[0])
        if not (found := means.holds(probability.named_mean(*space[0], body))):
            raise Refusal("the law may have a bad parameter")
        mean, numbers = (
            expectation.stated(space, body, found),
            [number(0), rules.number(ZERO), inference.weakened(number(width))],
        )
        for each in (f.substitute(p, {x: end}) for end in (low, high)):
            is_one = indicator_value(each, 1, tautology(each, numbers))
            mean = mean.rewritten(replacing(mean.value, laws.indicator(each).atoms[0], is_one))
        return mean.equation

    yield p, proof

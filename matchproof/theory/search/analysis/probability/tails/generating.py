"""Bounds the mean of an exponential, by the structure of its exponent."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import laws, probability, rules
from matchproof.theory.kernel.means import is_affine
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, product, total
from matchproof.theory.library import cumulants, elementary, events, expectation, inference, magnitudes, termwise
from matchproof.theory.library.cumulants import Cumulant
from matchproof.theory.library.elementary import ZERO, Exponential, exp, log, number
from matchproof.theory.library.expectation import Mean, Space
from matchproof.theory.library.inference import added, multiple, plus_zeros
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, excess, inside, operators_in
from matchproof.theory.search.analysis.probability import certainty, copies, named, terms
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.probability.tails.comparing import as_exponential, is_mean_of, shown, tidied
from matchproof.theory.search.analysis.probability.tails.ranges import ceiling
from matchproof.theory.search.analysis.probability.terms import fixed_part, means_in, monomials, narrowed, variables
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR

# A bound for s·X, from a fixed s and a random X that has no parts to take apart.
Leaf = Callable[[Evaluator, Space, Poly, Poly], Cumulant | None]


def factored(random: terms.Variables, exponent: Poly) -> tuple[Poly, Poly]:
    """The fixed factor that all the random terms share, and the rest of those."""
    each = [terms.parts(term) for term in monomials(exponent) if term.free & random]
    fixed = tuple(s for s in each[0][1] if s.free.isdisjoint(random))
    shared = reduce(lambda common, other: excess(common, excess(common, other[1])), each, fixed)
    rest = total(SCALAR, (product(excess(scalars, shared)) * c for c, scalars, _ in each))
    c = rest.content * (1 if min(rest.terms.items())[1] > 0 else -1)
    return product(shared) * c, rest * (1 / c)


def is_assumed(setting: Setting) -> bool:
    """Whether something is known of the mean of an exponential at all values of a parameter."""
    universals = (a for p in setting.known for a in inside(p) if a.op == "forall" and a.detail.sort == "any")
    return any(is_mean_of(atom, "exp") for each in universals for atom in inside(each))


def _instances(theorem: Theorem, values: list[Poly]) -> Iterator[Theorem]:
    """What a theorem says at these values. The premises of an implication become hypotheses."""
    p = theorem.conclusion
    if p.op == "forall":
        for value in (
            x for x in values if x.shape == p.detail.shape and (f.sort_of(x) == "index") == (p.detail.sort == "index")
        ):
            with suppress(Refusal):
                yield from _instances(rules.instantiate(theorem, value), values)
    elif p.op == "and":
        yield from (each for part in inference.parts(theorem) for each in _instances(part, values))
    elif p.op == "or" and p.args:
        yield from _instances(
            tautology(p.args[-1], [theorem, *(rules.assume(f.negation(q)) for q in p.args[:-1])]), values
        )
    else:
        yield theorem


def _known(means: Evaluator, space: Space, exponent: Poly) -> list[Theorem]:
    """What is assumed of the means of exponentials, at the parameters that could give this one."""
    known = [t for p, t in means.setting.known.items() if {"exp", "lambda"} <= operators_in(p)]
    s, x = factored(variables(space), exponent)[0], space[0][0]
    values = [s, -s, *(atom.poly for atom in all_atoms(exponent) if summation.is_unit(atom))]
    if known and x.shape != SCALAR and x.dims[1] == 1 and is_affine(exponent, variables(space[:1])):
        values += [row.T] if (row := named.row_of(exponent, x)) else []
    means.fuel.burn(40 * len(known))
    return [each for theorem in known for each in _instances(theorem, values)]


def _with_a_mean(space: Space, exponent: Poly, known: list[Theorem]) -> Iterator[tuple[Poly, Mean]]:
    """Exponents that differ from this one by a fixed term, and whose exponentials are known to have a mean."""
    for theorem in (t for t in known if t.conclusion.op == "integrable"):
        for _, body in certainty.fitted(theorem.conclusion, space):
            own = body.atoms[0].args[0] if body.lone_atom and body.atoms[0].op == "exp" else ZERO
            if (own - exponent).free.isdisjoint(variables(space)):
                yield own, expectation.itself(space, body, theorem)


def _assumed(means: Evaluator, space: Space, exponent: Poly) -> Cumulant | None:
    known = _known(means, space, exponent)
    for own, mean in _with_a_mean(space, exponent, known):
        for theorem in (t for t in known if t.conclusion.op in ("zero", "psd", "pd")):
            for value in (mean.value, log(mean.value)):
                c = theorem.poly.terms.get((tuple(value.atoms), ()), 0)
                if c < 0 or (c and theorem.conclusion.op == "zero"):
                    gap = (
                        inference.scaled(-1 / c, theorem)
                        if theorem.conclusion.op != "zero"
                        else inference.as_inequality(inference.scaled_equation(theorem, -1 / c))
                    )
                    if mean.value.atoms[0] not in inside(gap.poly + value) and (
                        found := _from_a_bound(means, own, mean, value, gap)
                    ):
                        return found.shifted(exponent - own)
    return None


def _from_a_bound(means: Evaluator, exponent: Poly, mean: Mean, value: Poly, gap: Theorem) -> Cumulant | None:
    """From c − value ≥ 0, where the value is the mean or its logarithm."""
    positive = expectation.monotone(cumulants.exp_positive(exponent), mean)
    if value != mean.value:
        below = plus_zeros(termwise.exponentiated(value, gap), [multiple(termwise.exp_of_log(positive))])
        return cumulants.of_a_mean(exponent, mean, below, Exponential.itself(value + gap.poly))
    top = (
        as_exponential(means, value + gap.poly) if "exp" in operators_in(value + gap.poly) and gap.poly.terms else None
    )
    return cumulants.of_a_mean(exponent, mean, gap, top or Exponential.of_log(added([positive, gap])))


def _of_a_normal(means: Evaluator, space: Space, exponent: Poly) -> Cumulant | None:
    if not (found := means.holds(probability.named_mean(*space[0], exp(exponent)))):
        return None
    mean = expectation.stated(space, exp(exponent), found)
    return cumulants.of_a_mean(exponent, mean, number(0), Exponential.itself(mean.value.atoms[0].args[0]))


def _of_copies(means: Evaluator, space: Space, exponent: Poly, leaf: Leaf) -> Cumulant | None:
    ((z, law),) = space
    (i, inner), original = means.indexed(law.atoms[0].detail), law.atoms[0].args[0]
    x, found = means.draw(original, exponent.free), copies.as_sum(exponent, z, i)
    term = found and copies.with_holes(found[0], z, {x: laws.copy(z.poly, original, i.poly)})
    if not (found and term) or z in term.free or x not in term.free:
        return None
    each = of_a_mean(inner, expectation.mean_of(((x, original),), exp(term)).atoms[0], leaf)
    return each and cumulants.of_copies(z, law, i, x, term, each).of_equal(found[1])


def _at_any_position(means: Evaluator, i: Atom, each: Cumulant) -> Cumulant:
    """The bound, with what depends on the position replaced by a known ceiling."""
    facts = means.setting.at_positions(i.poly).facts("zero", "psd", "pd")
    known = [gap for t in facts if i in t.poly.free and t.poly.shape == SCALAR for gap in _upper_bounds(means, t)]
    for term in (term for term in monomials(each.bound) if i in term.free):
        factor, own = terms.split(term, frozenset([i]))
        gap = next((t for t in known if i not in (t.poly + own).free), None)
        if gap and (sign := means.setting.prove(f.psd(factor))):
            each = each.raised(inference.times(sign, gap))
    return each


def _upper_bounds(means: Evaluator, theorem: Theorem) -> list[Theorem]:
    """The inequalities that a relation gives, and the square of each that bounds a root."""
    is_equation = theorem.conclusion.op == "zero"
    found = (
        [inference.as_inequality(inference.scaled_equation(theorem, k)) for k in (1, -1)] if is_equation else [theorem]
    )
    for gap in list(found):
        root = next((a for a in gap.poly.atoms if a.op == "root" and a not in (gap.poly + a.poly).atoms), None)
        if root and (sign := means.setting.prove(f.psd(root.args[0]))):
            square = elementary.powers_rise(magnitudes.root_sign(sign, root.detail), gap, root.detail)
            found.append(plus_zeros(square, [multiple(magnitudes.root_power(sign, root.detail))]))
    return found


def _of_a_maximum(means: Evaluator, space: Space, exponent: Poly, top: Atom, leaf: Leaf) -> Cumulant | None:
    if top.op == "max_entry":
        (i, inner), exists = means.indexed(top.args[0].shape[0]), magnitudes.largest_entry(top.args[0])[1]
        step = terms.replacing(exponent, top, inference.scaled_equation(rules.assume(events.witness(exists, i)), -1))
        each = cumulant(inner, space, exponent - step.poly, leaf)
        each = each and _at_any_position(inner, i, each)
        return cumulants.of_some_position(i, exists, step, each) if each and i not in each.bound.free else None
    cases = tautology(f.either(*(f.zero(top.poly - side) for side in top.args)), [rules.fact("maximum", top.args, [])])
    steps = [terms.replacing(exponent, top, rules.assume(case)) for case in cases.conclusion.args]
    a = cumulant(means, space, exponent - steps[0].poly, leaf)
    b = a and cumulant(means, space, exponent - steps[1].poly, leaf)
    if not (a and b and (gap := shown(means, f.psd(a.bound - b.bound), Effort.EVIDENT))):
        return None
    return cumulants.of_either(exponent, cases, steps, [a, b.raised(gap)])


def _by_its_form(means: Evaluator, space: Space, exponent: Poly, leaf: Leaf) -> Iterator[Cumulant | None]:
    random, (s, x) = variables(space), factored(variables(space), exponent)
    yield _assumed(means, space, exponent)
    if len(groups := terms.connected(term.free & random for term in monomials(exponent))) > 1:
        part = total(SCALAR, (term for term in monomials(exponent) if term.free & groups[0]))
        a = cumulant(means, space, part, leaf)
        b = a and cumulant(means, space, exponent - part, leaf)
        yield a and b and cumulants.of_independent(a, b)
        return
    op = space[0][1].atoms[0].op if len(space) == 1 else None
    if op == "normal" and is_affine(exponent, random):
        yield _of_a_normal(means, space, exponent)
    top = x.lone_atom
    if top and top.op == "max_entry":
        yield _of_a_maximum(means, space, exponent, top, leaf)
        return
    if op == "iid" and any(space[0][0] in atom.free and atom.op != "max" for atom in exponent.atoms):
        yield _of_copies(means, space, exponent, leaf)
    if op != "iid" or "sum" not in operators_in(x):
        yield leaf(means, space, s, x)
    if top and top.op == "max":
        yield _of_a_maximum(means, space, exponent, top, leaf)


def cumulant(means: Evaluator, space: Space, exponent: Poly, leaf: Leaf) -> Cumulant | None:
    """A bound on the mean of exp(exponent). It may assume the conditions that an assumption puts on its parameter."""
    shift, space = fixed_part(exponent, variables(space)), narrowed(space, exponent)
    if not space:
        return None
    if step := summation.simplified(exponent - shift):
        found = _assumed(means, space, exponent - shift)
        found = found or (
            (found := cumulant(means, space, exponent - shift - step.poly, leaf)) and found.of_equal(step)
        )
    else:
        found = next(filter(None, _by_its_form(means, space, exponent - shift, leaf)), None)
    if not found:
        return None
    means.fuel.burn(150)
    found = found.shifted(shift)
    step = tidied(means, found.bound)
    return found.raised(inference.as_inequality(inference.scaled_equation(step, -1))) if step.poly.terms else found


def of_a_mean(means: Evaluator, atom: Atom, leaf: Leaf) -> Cumulant | None:
    """A bound on the mean of an exponential, or on the one that an `integrable` speaks of."""
    space, body = means.opened(atom)
    return cumulant(means, space, body.atoms[0].args[0], leaf)


def _in_a_range(means: Evaluator, space: Space, x: Poly) -> tuple[Mean, Theorem, Theorem] | None:
    """The mean of x, x − a ≥ 0 and b − x ≥ 0."""
    below = ceiling(means, space, x)
    if not (below and (above := ceiling(means, space, -x))):
        return None
    mean = means.mean(space, x, cumulants.between(space, above, below, x, means.outcome(space).sure).exists)
    return mean and (mean, above, below)


def hoeffding(means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    found = _in_a_range(means, space, x)
    return found and cumulants.by_hoeffding(s, *found, means.outcome(space).sure)


def poisson(means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    """The bound of the multiplicative form, for a bounded variable that is not negative."""
    if not (found := _in_a_range(means, space, x)) or found[1].poly != x:
        return None
    return cumulants.by_the_chord(s, *found, means.outcome(space).sure)


def _spread(means: Evaluator, square: Mean) -> Theorem:
    """v − E(X²) ≥ 0, for an assumed bound v, or else for that mean itself."""
    for theorem in means.setting.facts("psd", "pd"):
        if (
            means_in(square.value)
            and means_in(theorem.poly)
            and not any(is_mean_of(a, "exp", "indicator") for a in means_in(theorem.poly))
        ):
            gap = means.restated(theorem)
            if gap.poly.shape == SCALAR and not means_in(gap.poly + square.value):
                return gap
    return number(0)


def _bennett(is_centred: bool, means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    sign = means.setting.prove(f.psd(s)) or means.setting.prove(f.psd(-s))
    x = x if sign and sign.poly == s else -x
    if not (sign and (below := ceiling(means, space, x)) and (mean := means.mean(space, x))):
        return None
    centre, sure = mean.value if is_centred else ZERO, means.outcome(space).sure
    if not (square := means.mean(space, (x - centre) ** 2)):
        return None
    # Where the mean is not known, the width of the range stands for the distance from the mean to its end.
    step = tidied(means, below.poly + x - centre)
    below = plus_zeros(below, [multiple(step, -1)])
    if means_in(below.poly + x - centre) and (above := ceiling(means, space, -x)):
        below = added([below, expectation.monotone(above, mean.mapped((above.poly - x).__add__), sure)])
    b = below.poly + x - centre
    if not (positive := shown(means, f.pd(b)) if b.terms else number(0)):
        return None
    shifted = mean.mapped((-centre).__add__)
    return cumulants.by_bennett(sign, shifted, square, below, positive, _spread(means, square), sure).shifted(
        sign.poly * centre
    )


def itself(means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    """The logarithm of the mean as its own bound, if the claim writes that mean."""
    for own, mean in _with_a_mean(space, s * x, _known(means, space, s * x)):
        found = _from_a_bound(means, own, mean, mean.value, number(0))
        return found and found.shifted(s * x - own)
    return None


def leaves(degree: int) -> list[Leaf]:
    """The bounds for a bounded variable. Those by the variance come first if moments of this degree are in sight."""
    by_range, by_variance = [hoeffding, poisson], [partial(_bennett, True), partial(_bennett, False)]
    return [*by_variance, *by_range] if degree > 1 else [*by_range, *by_variance]

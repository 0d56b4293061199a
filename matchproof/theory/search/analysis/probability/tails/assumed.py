"""Reads bounds on the means of exponentials off the assumptions."""

import itertools
from collections.abc import Iterator
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.means import is_affine
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Poly, product, total
from matchproof.theory.library import cumulants, expectation, inference, termwise
from matchproof.theory.library.cumulants import Cumulant
from matchproof.theory.library.elementary import ZERO, Exponential, exp_positive, log, number
from matchproof.theory.library.expectation import Mean, Space
from matchproof.theory.library.inference import added, multiple, plus_zeros
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, excess, inside, operators_in
from matchproof.theory.search.analysis.probability import certainty, named, terms
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.probability.tails.comparing import (
    as_exponential,
    body_of,
    inequalities,
    is_mean_of,
)
from matchproof.theory.search.analysis.probability.terms import monomials, variables
from matchproof.theory.search.analysis.setting import Setting
from matchproof.theory.sizes import SCALAR


def factored(random: terms.Variables, exponent: Poly) -> tuple[Poly, Poly]:
    """The fixed factor that all the random terms share, and the rest of those."""
    each = [terms.parts(term) for term in monomials(exponent) if term.free & random]
    fixed = tuple(s for s in each[0][1] if s.free.isdisjoint(random))
    shared = reduce(lambda common, other: excess(common, excess(common, other[1])), each, fixed)
    rest = total(SCALAR, (product(excess(scalars, shared)) * c for c, scalars, _ in each))
    c = rest.content * (1 if min(rest.terms.items())[1] > 0 else -1)
    return product(shared) * c, rest * (1 / c)


def at_every_parameter(setting: Setting) -> bool:
    """Whether something is known of the mean of an exponential under a `forall` over values."""
    universals = (a for p in setting.known for a in inside(p) if a.op == "forall" and a.detail.sort == "any")
    return any(is_mean_of(atom, "exp") for each in universals for atom in inside(each))


def parameters(setting: Setting) -> list[Poly]:
    """The parameters at which the claim writes a moment generating function, with either sign."""
    if at_every_parameter(setting):
        return []
    declared = frozenset(setting.variables)
    calls = (body_of(a).lone_atom for p in setting.known for a in inside(p) if a.op == "integrable")
    found = (factored(a.free - declared, a.args[0])[0] for a in calls if a and a.op == "exp" and a.free - declared)
    return [*dict.fromkeys(s * sign for s in found for sign in (1, -1))]


def _instances(theorem: Theorem, values: list[Poly]) -> Iterator[Theorem]:
    """What a theorem says at these values. The premises of an implication become hypotheses."""
    p = theorem.conclusion
    if p.op == "forall":
        for x in values:
            if x.shape == p.detail.shape and f.has_sort(x, p.detail.sort):
                yield from _instances(rules.instantiate(theorem, x), values)
    elif p.op == "and":
        yield from (each for part in inference.parts(theorem) for each in _instances(part, values))
    elif p.op == "or" and p.args:
        premises = [rules.assume(f.negation(q)) for q in p.args[:-1]]
        yield from _instances(tautology(p.args[-1], [theorem, *premises]), values)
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


def _from_a_bound(means: Evaluator, exponent: Poly, mean: Mean, value: Poly, gap: Theorem) -> Cumulant:
    """From c − value ≥ 0, where the value is the mean or its logarithm."""
    positive, c = expectation.monotone(exp_positive(exponent), mean), value + gap.poly
    if value != mean.value:
        below = plus_zeros(termwise.exponentiated(value, gap), [multiple(termwise.exp_of_log(positive))])
        return cumulants.of_a_mean(exponent, mean, below, Exponential.itself(c))
    top = as_exponential(means, c) if any(atom.op == "exp" for atom in c.atoms) else None
    return cumulants.of_a_mean(exponent, mean, gap, top or Exponential.of_log(added([positive, gap])))


def bound(means: Evaluator, space: Space, exponent: Poly) -> Cumulant | None:
    """An assumed bound on the mean of exp(exponent), or on its logarithm."""
    known = _known(means, space, exponent)
    for own, mean in _with_a_mean(space, exponent, known):
        gaps = [gap for t in known if mean.value.atoms[0] in inside(t.conclusion) for gap in inequalities(t)]
        for gap, value in itertools.product(gaps, (mean.value, log(mean.value))):
            c = gap.poly.terms.get((tuple(value.atoms), ()))
            if c and c < 0 and mean.value.atoms[0] not in inside(gap.poly - value * c):
                return _from_a_bound(means, own, mean, value, inference.scaled(-1 / c, gap)).shifted(exponent - own)
    return None


def itself(means: Evaluator, space: Space, s: Poly, x: Poly) -> Cumulant | None:
    """The logarithm of the mean of exp(sx) as its own bound, if the claim writes that mean."""
    for own, mean in _with_a_mean(space, s * x, _known(means, space, s * x)):
        return _from_a_bound(means, own, mean, mean.value, number(0)).shifted(s * x - own)
    return None

"""Splits the mean of a single term: over positions, from its fixed letters, and into independent factors."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, flipped, product
from matchproof.theory.library import expectation, independence
from matchproof.theory.library.coordinates import new_hole
from matchproof.theory.library.expectation import Linear, Mean, Space
from matchproof.theory.search.algebra.monomials import excess, rotations
from matchproof.theory.search.analysis.probability import named, terms
from matchproof.theory.search.analysis.probability.context import (
    Means,
    values_in,
    with_instances,
)
from matchproof.theory.search.analysis.probability.terms import Variables, means_in, narrowed, parts
from matchproof.theory.sizes import SCALAR

MAX_CORES = 10


def counted(means: Means, series: Atom) -> tuple[Atom, Means]:
    """A new index for a series, and the means of a setting in which it is one of those that are summed."""
    k, setting = means.setting.introducing(f.NATURAL)
    setting = setting.assuming(lambdas.below(k.poly, series.args[1]))
    return k, means.within(with_instances(setting, values_in(lambdas.applied(series.args[0], k.poly))))


def over_positions(means: Means, space: Space, term: Poly) -> Mean | None:
    """Takes a sum or a series that is a factor of the term outside the mean."""
    random = terms.variables(space)
    for atom, linear in terms.occurrences(term):
        if atom.op == "sum" and atom.free & random:
            (i, inner), hole = means.indexed(atom.detail.dims[0]), new_hole(atom.dims, term)
            general = f.substitute(atom.args[0], {atom.detail: i.poly})
            if not (each := inner.mean(space, linear(general))):
                return None
            return expectation.congruent(
                rules.sum_inside(i, general, hole, linear(hole.poly)), expectation.summed(i, each)
            )
        if atom.op == "series" and atom.free & random and random.isdisjoint(atom.args[1].free):
            k, inner = counted(means, atom)
            each = inner.mean(space, linear(lambdas.applied(atom.args[0], k.poly)))
            body = lambda m: linear(lambdas.series(atom.args[0], m))  # noqa: B023, E731
            return each and expectation.in_series(
                k, atom.args[1], body, Mean(space, each.body, each.value, each.premises)
            )
    return None


def _trimmed(word: Word, random: Variables) -> Iterator[tuple[Poly, Word, Poly]]:
    """Each way to take fixed letters off the ends of a word, as those and what is between them, shortest first."""
    places = [k for k, letter in enumerate(word) if letter.free & random]
    cuts = itertools.product(range(places[0] + 1), range(places[-1] + 1, len(word) + 1))
    for a, b in sorted(cuts, key=lambda cut: cut[1] - cut[0]):
        yield chain(word[:a], word[a].dims[0]), word[a:b], chain(word[b:], word[b - 1].dims[1])


def _between(left: Poly, right: Poly, x: Poly) -> Poly:
    return left @ x @ right


def _traced(left: Poly, right: Poly, x: Poly) -> Poly:
    return (left @ x @ right).trace()


def _alternations(word: Word, random: Variables) -> int:
    """How often the random variables change along a word. With one change it splits into independent factors."""
    return len(list(itertools.groupby(filter(None, (letter.free & random for letter in word))))) - 1


def _cores(term: Poly, random: Variables) -> Iterator[tuple[Linear, Poly]]:
    """Ways to write a term as a linear function of a core with fewer fixed letters, as aᵀx·bᵀx is of xxᵀ."""
    _, scalars, word = parts(term)
    traces = [atom for atom in scalars if atom.op == "trace"]
    # A leg is a scalar row @ column with a fixed row, and a column that starts and ends with random letters.
    legs = [
        (atom, *next(_trimmed(w, random))[:2])
        for atom in traces
        for w in (atom.args, flipped(atom.args))
        if w[0].dims[0] == 1 and w[-1].free & random and w[0].free.isdisjoint(random)
    ]
    others = product(excess(scalars, tuple(leg[0] for leg in legs)))
    if word:
        left, middle, _ = next(_trimmed(word, random))
        if len(legs) == 1 and term.shape[1] == 1 == middle[-1].dims[1]:
            yield partial(_between, left, legs[0][1].T), others * chain(middle, 1) @ chain(legs[0][2], 1).T
        for left, middle, right in _trimmed(word, random):
            if middle != word:
                yield partial(_between, left, right), product(scalars) * chain(middle, 1)
        if (term.shape[1] != 1, repr(term)) > (term.shape[0] != 1, repr(term.T)):
            yield (lambda x: x.T), term.T
    elif len(legs) == 2:
        (_, a, u), (_, b, v) = legs
        yield partial(_between, a, b.T), others * chain(u, 1) @ chain(v, 1).T
    elif len(traces) == 1:
        turns = {each[1]: each for w in rotations(traces[0].args) for each in _trimmed(w, random)}
        for middle in sorted(turns, key=lambda w: (len(w), _alternations(w, random), w)):
            if (core := chain(middle, 1)).shape != SCALAR:
                yield partial(_traced, *turns[middle][::2]), product(excess(scalars, (traces[0],))) * core


def of_a_core(means: Means, space: Space, term: Poly) -> Mean | None:
    cores = itertools.islice(_cores(term, terms.variables(space)), MAX_CORES)
    return next((mean.mapped(linear) for linear, core in cores if (mean := means.mean(space, core))), None)


def of_two_factors(means: Means, space: Space, term: Poly) -> Mean | None:
    """Splits a product of independent factors."""
    (_, scalars, word), random = parts(term), terms.variables(space)
    groups = terms.connected([*(atom.free & random for atom in scalars), *(atom.free & random for atom in word)])
    for group in groups if len(groups) > 1 else ():
        own = tuple(atom for atom in scalars if atom.free & group)
        k = max((k + 1 for k, letter in enumerate(word) if letter.free & group), default=0)
        if k < len(word) or not word:
            first = product(own) * chain(word[:k], 1)
            second = product(excess(scalars, own)) * chain(word[k:], 1)
            is_apart = random.isdisjoint(first.free & second.free)
            if is_apart and (a := means.mean(space, first)) and (b := means.mean(space, second)):
                means.fuel.burn(200)
                return independence.of_a_product(*(replace(each, space=narrowed(space, each.body)) for each in (a, b)))
    return None


def in_turn(means: Means, space: Space, term: Poly, whole: Callable[[], Mean | None]) -> Mean | None:
    """Takes the mean over one variable first, if what is left has no mean that depends on the others."""
    for pair in sorted(space, key=lambda pair: pair[1].atoms[0].op == "var") if len(space) > 1 else ():
        outcome = means.outcome(outer := tuple(other for other in space if other != pair))
        given = means.memo.setdefault(("given", outer), means.within(outcome.setting))
        if not (inside_ := given.mean((pair,), term)) or any(
            a.free & terms.variables(outer) for a in means_in(inside_.value)
        ):
            continue
        if not (outside := means.mean(outer, inside_.value)):
            continue
        exists = (own := whole()) and own.exists
        if (
            not exists
            and pair[1].atoms[0].op in named.FINITE
            and (size := given.mean((pair,), expectation.size_of(term)))
        ):
            total_ = means.mean(outer, size.value)
            exists = total_ and expectation.tonelli(inside_, size, total_, outer, outcome.sure)
        if exists:
            return expectation.fubini(exists, inside_, outside, outer, outcome.sure)
    return None

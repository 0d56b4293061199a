"""Upper bounds on a norm or a trace by the norms of its parts. Each is proved only if it turns out to be used."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial, reduce
from itertools import islice
from itertools import product as choices
from operator import add, matmul, mul

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Poly, chain, eye, product, scalar, total
from matchproof.theory.library import inference, nuclear_norms, operator_norms, singular_values
from matchproof.theory.library.norm_bounds import Bound, Norm
from matchproof.theory.search import signs
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import letters
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations.determinants import factorisations
from matchproof.theory.search.spectra import decomposition, entries, reading
from matchproof.theory.search.spectra.decomposition import Factors, Products, Summand
from matchproof.theory.search.spectra.eigenpairs import matrix_rules
from matchproof.theory.search.spectra.reading import Normed
from matchproof.theory.sizes import SCALAR

# What it costs to bring in a norm that is not in sight.
UNSEEN = 1.5
MAX_SUMS, MAX_TERMS = 5, 10


@dataclass(frozen=True)
class Estimate:
    """An upper bound, the norms in it that were not in sight, and a way to prove it."""

    value: Poly
    unseen: tuple[Normed, ...]
    prove: Callable[[], Theorem]


@dataclass(frozen=True)
class _Factor:
    """A bound on one factor of a product."""

    norm: Norm
    value: Poly
    unseen: tuple[Normed, ...]
    prove: Callable[[], Bound]


class Estimates:
    """Bounds by the norms that are `seen`, and by those of their letters."""

    def __init__(self, context: Context, seen: Sequence[Normed], goal: Poly) -> None:
        self.context, self.seen, self.goal = context, list(seen)[:MAX_TERMS], goal
        self.rewriter = Rewriter(context.inverses, context.fuel, *matrix_rules(context))

    @cached_property
    def _wide(self) -> Products:
        terms = [each.term for each in self.seen]
        parts = [a.poly for term in (*terms, self.goal) for a in letters(term)]
        polys = (*terms, self.goal, *(rule.equation.poly for rule in self.rewriter.rules[:4]))
        written = {a for poly in polys for _, word in poly.terms for a in word}
        is_traced = any(atom.op == "trace" for atom in self.goal.atoms)
        costs = dict.fromkeys(terms, 0.0)
        for term in (*(t.T for t in terms), *parts):
            if term not in costs and -term not in costs and (is_traced or written.intersection(term.atoms)):
                costs[term] = 0.0 if term.T in terms or self._is_contraction(term) else UNSEEN
        return Products(costs, self.rewriter)

    @cached_property
    def _narrow(self) -> Products:
        return Products({term: cost for term, cost in self._wide.costs.items() if not cost}, self.rewriter)

    def _is_contraction(self, a: Poly) -> bool:
        """Whether AᵀA rewrites to a projector."""
        g = self.rewriter.normal(a.T @ a)
        return g.constant == 1 or (a.shape[1] != 1 and not self.rewriter.normal(g @ g - g).terms)

    def _has_trace(self, a: Poly) -> bool:
        return a == a.T and set(a.trace().atoms) <= set(self.goal.atoms)

    def _contraction(self, norm: Norm, a: Poly) -> Bound:
        gap = eye(a.shape[1]) - a.T @ a
        cap = inference.plus_zeros(inference.gram(gap), self.rewriter.reduce(gap - gap @ gap)[1])
        premises = [inference.weakened(inference.identity(1)), inference.weakened(cap)]
        return Bound(norm, a, operator_norms.opnorm_bound([a, scalar(1)], premises))

    def _options(self, a: Poly) -> list[_Factor]:
        """A bound on each norm of a factor."""
        if a.shape[0] == 1:
            return [_Factor(x.norm, x.value, x.unseen, partial(_transposed, x.prove)) for x in self._options(a.T)]
        found = []
        for norm in [Norm.FROBENIUS] if a.shape[1] == 1 else Norm:
            if (
                Normed(norm, a) in self.seen
                or Normed(norm, -a) in self.seen
                or (norm is Norm.FROBENIUS and not a.atoms)
            ):
                found.append(_Factor(norm, norm.of(a), (), partial(Bound.by_itself, norm, a)))
            elif Normed(norm, a.T) in self.seen:
                found.append(_Factor(norm, norm.of(a.T), (), partial(_transposed, partial(Bound.by_itself, norm, a.T))))
            elif (norm is Norm.OPERATOR or a.shape[1] == 1) and self._is_contraction(a):
                found.append(_Factor(norm, scalar(1), (), partial(self._contraction, norm, a)))
            elif norm is Norm.NUCLEAR and self._has_trace(a) and (sign := signs.evident(self.context, a, strict=False)):
                found.append(_Factor(norm, a.trace(), (), partial(_by_trace, sign)))
            else:
                found.append(_Factor(norm, norm.of(a), (Normed(norm, a),), partial(Bound.by_itself, norm, a)))
        return found

    def _hoelder(self, factors: Factors, norm: Norm) -> list[tuple[_Factor, ...]]:
        """The best choices of a norm for each factor by which the product is bounded in this norm."""

        def price(chosen: tuple[_Factor, ...]) -> tuple[float, int]:
            return sum(1 + (x.norm is Norm.NUCLEAR) / 2 for x in chosen if x.unseen), sum(x.norm for x in chosen)

        enough = [chosen for chosen in choices(*map(self._options, factors)) if sum(x.norm for x in chosen) >= norm]
        best = min(map(price, enough), default=(0, 0))
        return sorted((chosen for chosen in enough if price(chosen)[0] == best[0]), key=price)[:2]

    def _magnitude(self, c: Poly) -> tuple[Theorem, Theorem]:
        """k − c ≥ 0 and k + c ≥ 0, where k is |c|."""
        nothing = inference.zero_is_psd(SCALAR)
        if sign := reading.nonnegative(self.context, c * 2):
            return nothing, sign
        if sign := reading.nonnegative(self.context, c * -2):
            return sign, nothing
        unit = c * (1 / c.content)
        largest, defining = f.maximum(unit, -unit), fact("maximum", sorted([unit, -unit], key=repr), [])
        upper, lower = (inference.by_logic(f.psd(largest - x), [defining]) for x in (unit, -unit))
        return inference.scaled(c.content, upper), inference.scaled(c.content, lower)

    def _of_sum(self, target: Poly, norm: Norm, summands: list[Summand]) -> Iterator[Estimate]:
        self.context.fuel.burn(15 * len(summands))
        magnitudes = [self._magnitude(c) for c, _ in summands]
        for chosen in islice(choices(*(self._hoelder(factors, norm) for _, factors in summands)), 3):
            parts = [(c, k, factors) for (c, _), k, factors in zip(summands, magnitudes, chosen, strict=True)]
            value = total(SCALAR, (reduce(mul, (x.value for x in factors), k[0].poly + c) for c, k, factors in parts))
            unseen = tuple(dict.fromkeys(each for factors in chosen for x in factors for each in x.unseen))
            yield Estimate(value, unseen, partial(self._proved, target, norm, parts))

    def _proved(
        self, target: Poly, norm: Norm, parts: list[tuple[Poly, tuple[Theorem, Theorem], tuple[_Factor, ...]]]
    ) -> Theorem:
        if target.shape != SCALAR:
            whole = reduce(add, (reduce(matmul, _fitted(factors, norm)).scaled(c, *k) for c, k, factors in parts))
            gap = self.rewriter.reduce(target - whole.term)[1]
            return (whole.rewritten(rules.combine(gap)) if gap else whole).theorem
        found, terms = [], []
        for c, k, factors in parts:
            bounds = _fitted(factors, norm)
            cut = next((j + 1 for j, bound in enumerate(bounds) if bound.norm is Norm.FROBENIUS), len(bounds))
            left = reduce(matmul, bounds[:cut]).scaled(c, *k)
            found.append(left.trace(reduce(matmul, bounds[cut:]) if bounds[cut:] else None))
            terms.append(reduce(matmul, (bound.term for bound in bounds)).trace() * c)
        return inference.plus_zeros(inference.added(found), self.rewriter.reduce(total(SCALAR, terms) - target)[1])

    def of(self, target: Poly, norm: Norm = Norm.NUCLEAR, *, widely: bool) -> list[Estimate]:
        """Bounds on a norm of a matrix or a vector, or on a scalar that is a sum of traces. Sought `widely`, they may
        hold norms that are not in sight."""
        sums = list(islice((self._wide if widely else self._narrow).sums(target), MAX_SUMS))
        if target.shape != SCALAR and widely:
            sums += [
                [(scalar(1), pair)]
                for pair in factorisations(target)
                if len(target.terms) > 1 and pair[0].shape[1] != 1 and any(map(summation.has_sum, target.atoms))
            ]
            divisors = sorted(
                (x.term for x in self.seen if x.term not in (target, -target)), key=lambda k: -len(k.terms)
            )
            for order in (divisors, [*divisors, *(a.poly for a in letters(target) if a.dims[1] == 1)]):
                sums += filter(None, [decomposition.divided(target, order)])
        found = [each for summands in sums if summands for each in self._of_sum(target, norm, summands)]
        found += self._by_other_norms(Normed(norm, target)) if target.shape != SCALAR else []
        if target.shape != SCALAR and (norm is Norm.OPERATOR or target.shape[1] == 1) and self._is_contraction(target):
            found.append(Estimate(scalar(1), (), lambda: self._contraction(norm, target).theorem))
        if widely and (shorter := entries.nonexpansive(self.context, target)):
            (bound,) = self._options(shorter[0])
            found.append(Estimate(bound.value * shorter[1], bound.unseen, partial(_after, *shorter[1:], bound)))
        found = [each for each in found if widely or not each.unseen]
        return list({each.value: each for each in reversed(found)}.values())[::-1]

    def _by_other_norms(self, own: Normed) -> Iterator[Estimate]:
        """Bounds by the norms of the term's transpose, by its larger norms, and by its smaller ones and its rank."""
        a = own.term
        if a.shape[1] == 1:
            return
        if a != a.T and Normed(own.norm, a.T) in self.seen:
            yield Estimate(own.norm.of(a.T), (), lambda: Bound.by_itself(own.norm, a.T).T.theorem)
        for other in self._options(a):
            if other.norm > own.norm and not other.unseen:
                yield Estimate(other.value, other.unseen, partial(_by_larger, own, other))
            elif other.norm < own.norm:
                for low in self._ranks(a):
                    level = low.poly + singular_values.rank(a)
                    factor = level if own.norm - other.norm == 2 or level.constant == 1 else f.root(level, 2)
                    yield Estimate(other.value * factor, other.unseen, partial(_by_rank, own, other, low))

    def _ranks(self, a: Poly) -> Iterator[Theorem]:
        """rank(A) ≤ r, for each r that the goal suggests."""
        atoms = reading.numbers(self.goal)
        levels = [x.args[0] for x in atoms if x.op == "root" and not reading.normed(self.context, x)]
        levels += [x.poly for x in atoms if x.op in ("size", "rank", "max", "var") and x in self.goal.atoms]
        inner, (word, *others) = self.context.branch(), [word for _, word in a.terms] or [()]
        cut = next((k for k, letter in enumerate(word) if k and letter.dims[0] == 1), 0)
        if not (levels or cut):
            return
        inner.fuel.burn(60)
        inner.learn(singular_values.rank_below_sizes([a], []))
        if any(atom.op == "rank" for theorem in inner.assumed for atom in theorem.poly.atoms):
            _learn_ranks_of_parts(inner, a)
        if cut and not others:
            column = Poly((a.shape[0], 1), {(s, w[:cut]): c for (s, w), c in a.terms.items()})
            inner.learn(fact("rank-product", [column, chain(word[cut:], 1)], []))
            inner.learn(singular_values.rank_below_sizes([column], []))
            if low := inner.prove_cheaply(f.psd(scalar(1) - singular_values.rank(a)), 1):
                yield low
                return
        for level in dict.fromkeys([*levels, *(-x for x in levels if x.atoms and x.atoms[-1].op == "max")]):
            effort = 3 if any(x.op == "max" for x in level.atoms) else 1
            if low := inner.prove_cheaply(f.psd(level - singular_values.rank(a)), effort):
                yield low


def _learn_ranks_of_parts(context: Context, a: Poly) -> None:
    """Learns that the rank is at most the sum, over the terms, of the least rank of a letter."""
    rest = a
    for (scalars, word), c in a.terms.items():
        term = Poly(a.shape, {(scalars, word): c})
        if (rest := rest - term).terms:
            context.learn(fact("rank-sum", [term, rest], []))
        right = chain(word, a.shape[1])
        context.learn(fact("rank-product", [eye(a.shape[0]) * product(scalars) * c, right], []))
        for k in range(len(word) - 1):
            context.learn(fact("rank-product", [word[k].poly, chain(word[k + 1 :], 1)], []))


def _transposed(prove: Callable[[], Bound]) -> Bound:
    return prove().T


def _by_trace(sign: Theorem) -> Bound:
    same = nuclear_norms.nuclear_of_semidefinite([sign.poly], [inference.weakened(sign)])
    return Bound(Norm.NUCLEAR, sign.poly, inference.as_inequality(inference.scaled_equation(same, -1)))


def _after(slope: Fraction, theorem: Theorem, bound: _Factor) -> Theorem:
    return inference.added([theorem, inference.scaled(slope, bound.prove().theorem)])


def _by_larger(own: Normed, other: _Factor) -> Theorem:
    return other.prove().in_norm(own.norm).theorem


def _by_rank(own: Normed, other: _Factor, low: Theorem) -> Theorem:
    level, bound = inference.weakened(inference.added([low, singular_values.rank_sign([own.term], [])])), other.prove()
    is_one = level.poly.constant == 1
    sign, square = (level, rules.number(scalar(0))) if is_one else inference.parts(rules.root(level, 2))
    found, low = bound.theorem, inference.plus_zeros(low, [inference.multiple(square)])
    for lemma in (singular_values.norm_by_rank, nuclear_norms.nuclear_by_rank)[other.norm : own.norm]:
        found = inference.added([lemma([own.term, sign.poly], [sign, low]), inference.times(sign, found)])
    return inference.plus_zeros(found, [inference.multiple(square, -other.value)] * (own.norm - other.norm == 2))


def _fitted(factors: Sequence[_Factor], norm: Norm) -> list[Bound]:
    """The bounds on the factors, in norms whose product is just this norm."""
    found, left = [], int(norm)
    for factor in factors:
        found.append(factor.prove().in_norm(Norm(min(factor.norm, left))))
        left -= found[-1].norm
    return found

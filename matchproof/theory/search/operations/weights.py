"""Gradients and Hessians of sums, as Xᵀw and Xᵀdiag(w)X: goals on them come down to the general weight wᵢ."""

from collections.abc import Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, Word, chain, product, total
from matchproof.theory.library import inference
from matchproof.theory.library.coordinates import new_hole
from matchproof.theory.library.equations import between, transposed
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.algebra.summation import Step, plain
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.normalising import Normaliser
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR


def _is_nested(atom: Atom) -> bool:
    """Whether this is a sum of matrices, with another among its letters."""
    words = (word for _, word in atom.args[0].terms) if atom.op == "sum" else ()
    return any(plain(letter).op == "sum" for word in words for letter in word)


def _count(poly: Poly) -> int:
    return repr(poly).count("sum(")


class _Exchanged(Normaliser):
    """Exchanges two sums of matrices where the outer one is then a product, as in Σⱼ (Σᵢ Xᵢⱼwᵢeᵢ)eⱼᵀ = diag(w)X."""

    def concerns(self, atom: Atom) -> bool:
        return any(map(_is_nested, inside(atom)))

    def of_pair(self, a: Atom, b: Atom) -> Step:
        return None

    def of_atom(self, atom: Atom) -> Step:
        if not _is_nested(atom):
            return None
        j, term = self.opened(atom)
        ((scalars, word),) = term.terms
        k = next(k for k, letter in enumerate(word) if plain(letter).op == "sum")
        i, core = self.opened(plain(word[k]), j, atom)
        hole = new_hole(core.shape, term)
        middle = hole.poly if word[k].op == "sum" else hole.poly.T
        template = product(scalars) * chain(word[:k], middle.shape[0]) @ middle @ chain(word[k + 1 :], middle.shape[1])
        each = f.substitute(template, {hole: core})
        steps = [rules.sum_terms(rules.sum_inside(i, core, hole, template), j), rules.exchange_sums(j, i, each)]
        self.context.fuel.burn(40)
        exchanged = f.summed(i, f.summed(j, each))
        simpler = summation.simplified(exchanged)
        is_better = simpler and _count(exchanged - simpler.poly) < _count(atom.poly)
        return inference.chained([*steps, simpler]) if simpler and is_better else None


@tactic(
    Form.MATRIX_EQUATION | Form.MATRIX_INEQUALITY | Form.INVERTIBLE,
    Cost.FREE,
    "sum(outer(stack(u[i]*A[i, j], i, n), unit(j)), j, n) == diag(u) @ A",
    when=lambda _, goal: "sum" in operators_in(goal.proposition) and summation.simplified(goal.poly) is None,
)
def exchange_sums_of_matrices(context: Context, goal: Goal) -> Theorem | None:
    form = _Exchanged(context)
    return form.step(goal.poly) and form.prove(goal.proposition, goal.effort)


def _is_weights(letter: Atom) -> bool:
    """Whether the letter is a diagonal matrix, or a vector that is given by its entries."""
    words = [word for _, word in letter.args[0].terms] if letter.op == "sum" else []
    return letter.op == "diag" or words == [(letter.detail,)]


def _frames(m: Poly) -> list[tuple[Word, Atom, Word]]:
    """(L, W, R) for the first letter W of weights in each term."""
    places = ((word, next((k for k, x in enumerate(word) if _is_weights(x)), None)) for _, word in m.terms)
    return sorted((word[:k], word[k], word[k + 1 :]) for word, k in places if k is not None)


def _grouped(m: Poly) -> Iterator[tuple[Poly, Poly, Poly]]:
    """(L, W, R) with no term in common, where the terms LWR are those of M that have these two ends."""
    left = dict(m.terms)
    for before, weights, after in _frames(m):
        middles: dict[Monomial, Poly] = {}
        for (scalars, word), c in left.items():
            middle = word[len(before) : len(word) - len(after)]
            is_diagonal = all(x.op == "diag" for x in middle) and weights.op == "diag"
            is_vector = bool(middle) and weights.op != "diag" and middle[-1].dims[1] == 1
            if (*before, *middle, *after) == word and (is_diagonal or is_vector):
                middles[scalars, word] = product(scalars) * chain(middle, weights.dims[0]) * c
        if middles:
            left = {term: c for term, c in left.items() if term not in middles}
            yield chain(before, weights.dims[0]), total(weights.dims, middles.values()), chain(after, weights.dims[1])


def _has_weights(context: Context, goal: Goal) -> bool:
    return any(map(_is_weights, goal.poly.atoms))


@tactic(
    Form.MATRIX_EQUATION,
    Cost.NONLINEAR,
    "A.T @ diag(sigmoid(u)) @ B + A.T @ diag(sigmoid(-u)) @ B == A.T @ B",
    when=_has_weights,
    half_fuel=True,
)
def equal_weights(context: Context, goal: Goal) -> Theorem | None:
    """Proves that the weights add to zero between each pair of ends."""
    groups, multiples = list(_grouped(goal.poly)), []
    if total(goal.poly.shape, (left @ weights @ right for left, weights, right in groups)) != goal.poly:
        return None
    for left, weights, right in groups:
        i, inner = context.introducing(index_over(weights.shape[0]))
        column = weights.T @ i.poly
        step = summation.simplified(column, fully=True)
        entry = Poly(SCALAR, {(s, ()): c for (s, _), c in (column - step.poly if step else column).terms.items()})
        if (found := inner.prove_cheaply(f.zero(entry), 2)) is None:
            return None
        each = inference.scaled_equation(found, 1 if column.shape == SCALAR else i.poly)
        each = inference.chained([each, step]) if step else each
        if each.poly != column:
            return None
        multiples.append(
            between(left, transposed(lemma("by-columns", [weights.T], [rules.generalise(each, i)])), right)
        )
    return rules.combine(multiples)


def _by_independent_columns(context: Context, weights: Poly, x: Poly) -> Theorem | None:
    """XᵀWX ≻ 0, if W ≻ 0 and XᵀX is invertible."""
    invertible = context.prove_cheaply(f.negation(f.zero(f.det(x.T @ x))), 2)
    if not (invertible and (definite := context.prove_cheaply(f.pd(weights), 2))):
        return None
    undoes = inference.cancellations(invertible, x.T @ x)[0]
    return lemma("definite-congruence", [weights, x, f.inverse(x.T @ x) @ x.T], [definite, undoes])


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.NONLINEAR,
    "is_pd(A.T @ diag(exp(u) - u) @ A + P)",
    when=_has_weights,
    half_fuel=True,
)
def signed_weights(context: Context, goal: Goal) -> Theorem | None:
    """Proves that the weights between X and its transpose are non-negative, and then the relation for the rest."""
    squares = []
    for left, weights, right in _grouped(goal.poly):
        if goal.strict and left == right.T and left @ weights @ right == goal.poly != weights:
            return _by_independent_columns(context, weights, right)
        if left == right.T and weights != goal.poly and (sign := context.prove_cheaply(f.psd(weights), 2)):
            squares.append(inference.congruent(sign, right))
    rest = squares and context.prove(goal.about(goal.poly - inference.added(squares).poly), goal.effort)
    return inference.added([rest, *squares]) if rest else None

"""Diagonal matrices are invertible, inverted and definite entry by entry."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.library.inverses import inverse_is
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.algebra.summation import Step
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.normalising import Normaliser
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic


def is_diagonal(m: Poly) -> bool:
    letters = [letter for _, word in m.terms for letter in word]
    return bool(letters) and all(x.op == "diag" or (x.op == "inv" and is_diagonal(x.args[0])) for x in letters)


def _general_entry(context: Context, m: Poly) -> tuple[Atom, Poly, Context]:
    """A new index, the diagonal entry there, and a context that has it, with the diagonals of definite matrices."""
    i, inner = context.introducing(index_over(m.shape[0]))
    for known in context.inequalities:
        if inference.is_strict(known) and known.poly.shape == m.shape and known.poly.free <= m.free:
            nonzero = lemma("unit-is-nonzero", [i.poly], [fact("unit-vector", [i.poly], [])])
            inner.learn(lemma("positive-form", [known.poly, i.poly], [known, nonzero]))
    inner.learn_laws([i], 0)
    return i, inner.normal(summation.simpler(i.poly.T @ m @ i.poly, fully=True)), inner


def _inverted(context: Context, m: Poly) -> tuple[Theorem, Theorem] | None:
    """That the matrix is invertible, and its inverse."""
    i, entry, inner = _general_entry(context, m)
    if (nonzero := inner.prove_cheaply(f.negation(f.zero(entry)), 2)) is None:
        return None
    inner.learn(nonzero)
    value = f.diag(f.summed(i, f.inverse(entry) * i.poly))
    gap = value @ m - m**0
    column = inner.prove_cheaply(f.zero(gap @ i.poly), 2)
    return inverse_is(m, value, lemma("by-columns", [gap], [rules.generalise(column, i)])) if column else None


def _is_inverse(atom: Atom) -> bool:
    return atom.op == "inv" and is_diagonal(atom.args[0])


class DiagonalForm(Normaliser):
    def concerns(self, atom: Atom) -> bool:
        return any(map(_is_inverse, inside(atom)))

    def of_pair(self, a: Atom, b: Atom) -> Step:
        return None

    def of_atom(self, atom: Atom) -> Step:
        found = _inverted(self.context, atom.args[0]) if _is_inverse(atom) else None
        return found and found[1]


@tactic(
    Form.RELATION | Form.INVERTIBLE | Form.NONZERO,
    Cost.NONLINEAR,
    "trace(inv(diag(exp(u)))) == sum(1/exp(u[i]), i, n)",
    when=lambda _, goal: "diag" in operators_in(goal.proposition) and any(map(_is_inverse, inside(goal.poly))),
    half_fuel=True,
)
def invert_diagonals(context: Context, goal: Goal) -> Theorem | None:
    form = DiagonalForm(context)
    return form.step(goal.poly) and form.prove(goal.proposition, goal.effort)


def _raised_products(context: Context, goal: Goal) -> list[tuple[Atom, Fraction]]:
    """The products that the goal adds, each with its coefficient, if it takes a sum away."""
    if context.open_goals or not any(atom.op == "sum" for atom in goal.poly.atoms):
        return []
    terms = ((scalars[0], c) for (scalars, _), c in goal.poly.terms.items() if len(scalars) == 1 and c > 0)
    return [(atom, c) for atom, c in terms if atom.op == "det" and is_diagonal(atom.args[0])]


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.LINEAR,
    "prod(1 + u[i]**2, i, n) >= sum(2*u[i] - 1, i, n)",
    when=lambda context, goal: goal.effort > 1 and _raised_products(context, goal),
    half_fuel=True,
)
def product_above_a_sum(context: Context, goal: Goal) -> Theorem | None:
    """Bounds a product from below, if its factors lie on one side of 1."""
    atom, c = _raised_products(context, goal)[0]
    if (diagonal := summation.as_diagonal(atom.args[0])) is None:
        return None
    v, equation = diagonal
    if (bound := first_of(context.by_lemma(name, v) for name in ("product-above-sum", "weierstrass"))) is None:
        return None
    bound = inference.scaled(c, inference.transferred(bound, inference.equal_values(f.det, equation, atom.args[0]), 1))
    rest = context.prove_cheaply(goal.about(goal.poly - bound.poly), 2)
    return rest and inference.added([rest, bound])


@tactic(
    Form.INVERTIBLE,
    Cost.LINEAR,
    "implies(forall(i, n, u[i] != 0), det(diag(u)) != 0)",
    when=lambda _, goal: is_diagonal(goal.poly.atoms[0].args[0]),
)
def nonzero_diagonal(context: Context, goal: Goal) -> Theorem | None:
    found = _inverted(context, goal.poly.atoms[0].args[0])
    return found and found[0]


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.LINEAR,
    "implies(forall(i, n, u[i] < 1), is_pd(eye(n) - diag(u)))",
    when=lambda _, goal: is_diagonal(goal.poly),
)
def signed_diagonal(context: Context, goal: Goal) -> Theorem | None:
    m = goal.poly
    i, entry, inner = _general_entry(context, m)
    if (sign := inner.prove_cheaply(goal.about(entry), max(goal.effort, 2))) is None:
        return None
    v = f.summed(i, entry * i.poly)
    gap = m - f.diag(v)
    inner.learn(sign)
    weak = inner.prove_cheaply(f.psd(i.poly.T @ v), 1)
    if not (weak and (column := inner.prove_cheaply(f.zero(gap @ i.poly), 2))):
        return None
    equal = lemma("by-columns", [gap], [rules.generalise(column, i)])
    found = inference.plus_zeros(fact("diagonal-psd", [v], [rules.generalise(weak, i)]), [inference.multiple(equal)])
    if not goal.strict:
        return found
    inverse = _inverted(context, m)
    return inverse and fact("psd-invertible", [m], [found, inverse[0]])

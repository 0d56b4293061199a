"""The normal form in which a determinant is split over products, and a logarithm too if that is asked for."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, scalar
from matchproof.theory.library import determinants, inference, small
from matchproof.theory.library.determinants import log
from matchproof.theory.library.elementary import root_value
from matchproof.theory.library.equations import difference, multiplied, picked
from matchproof.theory.library.matrices import left_inverse
from matchproof.theory.library.scalars import positive_square
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import excess, is_rank_one, operators_in
from matchproof.theory.search.algebra.summation import Step
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import Normaliser, joined, stated
from matchproof.theory.search.operations.determinants import factorisations
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic

# Set in a context whose determinants are split already.
_SPLIT = "determinants are split"


def has_determinant(context: Context, goal: Goal) -> bool:
    return "det" in operators_in(goal.proposition)


def scalar_factor(m: Poly) -> tuple[Poly, Poly]:
    """(c, N) with M = cN, where c is the monomial that the terms share. It is negative if they all are."""
    common = reduce(lambda a, b: excess(a, excess(a, b)), (scalars for scalars, _ in m.terms))
    c = m.content * (-1 if all(k < 0 for k in m.terms.values()) else 1)
    return product(common) * c, Poly(m.shape, {(excess(s, common), w): k / c for (s, w), k in m.terms.items()})


def square_factors(m: Poly) -> Iterator[tuple[Poly, Poly]]:
    return ((left, right) for left, right in factorisations(m) if left.shape == m.shape)


def _square_root(x: Poly) -> Poly | None:
    """The atom of which this is the square."""
    return x.atoms[0].poly if len(x.atoms) == 1 and x == x.atoms[0].poly ** 2 else None


class DeterminantForm(Normaliser):
    def concerns(self, atom: Atom) -> bool:
        return "det" in operators_in(atom)

    def of_pair(self, a: Atom, b: Atom) -> Step:
        return None

    def positive(self, m: Poly) -> Theorem | None:
        return self.context.prove_cheaply(f.pd(m), 1)

    def of_atom(self, atom: Atom) -> Step:
        if atom.op == "root" and atom.detail == 2 and (y := _square_root(atom.args[0])):
            sign, equal = small.absolute(y)
            return root_value(y * y, 2, sign, multiplied(-1, equal))
        if atom.op != "det" or not (m := atom.args[0]).terms:
            return None
        if m.constant == 1:
            return determinants.of_identity(m.shape[0])
        for rule in (self._scaled, self._of_letter, self._of_product, self._similar, self._updated):
            if step := rule(m):
                return step
        return determinants.of_transpose(m.T) if f.det(m.T).atoms[0] < atom else None

    def _scaled(self, m: Poly) -> Step:
        c, rest = scalar_factor(m)
        if c.constant == 1:
            return None
        if positive := self.positive(c):
            return fact("det-scale", [c, rest], [positive])
        return determinants.of_product(m**0 * c, rest) if rest.constant != 1 else None

    def _of_letter(self, m: Poly) -> Step:
        letter, x = m.lone_atom, f.det(m)
        if letter and letter.op == "inv" and (invertible := equality.invertible(self.context, letter.args[0])):
            base = letter.args[0]
            cancels = determinants.of_equal(m @ base, inference.cancellations(invertible, base)[0])
            one = difference(
                inference.chained([cancels, determinants.of_identity(m.shape[0])]), determinants.of_product(m, base)
            )
            return multiplied(-1, left_inverse([f.det(base), x], [invertible, one]))
        if letter and letter.op == "sqrtm" and (known := self.context.by_lemma("matrix-root", *letter.args, effort=1)):
            base = letter.args[0]
            root = inference.by_logic(f.psd(m), [known])
            squares = difference(
                determinants.of_equal(m @ m, picked(known, m @ m - base)), determinants.of_product(m, m)
            )
            return multiplied(-1, root_value(f.det(base), 2, determinants.nonnegative(root), squares))
        return None

    def _of_product(self, m: Poly) -> Step:
        return next((determinants.of_product(*pair) for pair in square_factors(m)), None)

    def _similar(self, m: Poly) -> Step:
        """The step from cI + XMY to X(cI + M)Y, where XY = I."""
        shift = Poly(m.shape, {term: c for term, c in m.terms.items() if not term[1]})
        ends = {(word[0], word[-1]) if len(word) > 1 else None for _, word in (m - shift).terms}
        if not shift.terms or len(ends) != 1 or (pair := ends.pop()) is None or pair[0].shape != m.shape:
            return None
        x, y = (letter.poly for letter in pair)
        self.context.learn_laws(pair, 1)
        if y.shape != m.shape or (undone := self.context.prove_cheaply(f.zero(x @ y - m**0), 1)) is None:
            return None
        middle = shift + Poly(m.shape, {(s, w[1:-1]): c for (s, w), c in (m - shift).terms.items()})
        return determinants.of_similar(m, multiplied(-shift, undone), x, middle, y, undone)

    def _updated(self, m: Poly) -> Step:
        """The determinant lemma, for the last term of rank one."""
        update = max((term for term in m.terms if is_rank_one(term[1])), default=None)
        if update is None or len(m.terms) == 1:
            return None
        scalars, word = update
        cut = next(k for k, letter in enumerate(word) if k and letter.dims[0] == 1)
        u, v = chain(word[:cut], 1) * product(scalars) * m.terms[update], chain(word[cut:], 1)
        invertible = equality.invertible(self.context, m - u @ v)
        return invertible and determinants.determinant_lemma([m - u @ v, u, v], [invertible])

    def learn_assumptions(self) -> None:
        """Learns the normal form of what is assumed, and the determinant of each equation between two products."""
        context = self.context
        for theorem in [*context.assumed, *context.denials]:
            if (poly := stated(theorem.conclusion)) is None:
                continue
            if theorem.conclusion.op == "zero" and poly.shape[0] == poly.shape[1] != 1 and len(poly.terms) == 2:
                first = max(poly.terms)
                theorem = determinants.of_equal(Poly(poly.shape, {first: poly.terms[first]}), theorem)
            context.learn(normal := self.normal(theorem))
            if normal.conclusion.op == "zero" and (x := normal.poly.atoms[:1]) and x[0].op == "det":
                self._learn_signs(x[0].poly, normal)

    def _learn_signs(self, x: Poly, equation: Theorem) -> None:
        """Learns x = 1 or x = −1, if the equation is x² = 1."""
        if equation.poly == x * x - scalar(1):
            roots = x - scalar(1), x + scalar(1)
            apart = [f.negation(f.zero(each)) for each in roots]
            never = reduce(rules.discharge, apart, fact("nonzero-product", roots, [*map(rules.assume, apart)]))
            self.context.learn(tautology(f.either(*map(f.zero, roots)), [never, equation]))


class LogarithmForm(DeterminantForm):
    def concerns(self, atom: Atom) -> bool:
        return not operators_in(atom).isdisjoint(("det", "log"))

    def of_atom(self, atom: Atom) -> Step:
        if atom.op != "log":
            return super().of_atom(atom)
        (x,) = atom.args
        if x.constant == 1:
            return determinants.log_of_one()
        if (inner := x.lone_atom) and inner.op == "exp":
            return determinants.log_of_exponential(inner.args[0])
        if inner and inner.op == "inv":
            return (positive := self.positive(inner.args[0])) and determinants.log_of_reciprocal(positive)
        if x.constant and x.constant > 0 and x.constant.numerator == 1:
            return determinants.log_of_reciprocal(rules.number(f.inverse(x)))
        if inner and inner.op == "root" and inner.detail == 2 and (positive := self.positive(x)):
            squared = self.context.prove_cheaply(f.zero(x * x - inner.args[0]), 1)
            twice = squared and difference(
                inference.equal_values(log, squared, x * x), determinants.log_of_product(positive, positive)
            )
            return twice and inference.scaled_equation(twice, Fraction(1, 2))
        if (y := _square_root(x)) and not self.positive(y):
            return self._of_square(y)
        for a, b in _two_factors(x):
            if (first := self.positive(a)) and (second := self.positive(b)):
                return determinants.log_of_product(first, second)
        return None

    def _of_square(self, y: Poly) -> Step:
        """log(y²) = 2·log|y|."""
        (sign, equal), nonzero = small.absolute(y), self.context.prove_cheaply(f.negation(f.zero(y)), 1)
        if nonzero is None:
            return None
        square = inference.plus_zeros(positive_square([y], [nonzero]), [inference.multiple(equal, -1)])
        positive = inference.from_powers(sign, y * 0, 2, square)
        return joined(inference.equal_values(log, equal, y * y), determinants.log_of_product(positive, positive))


def _two_factors(x: Poly) -> Iterator[tuple[Poly, Poly]]:
    if not x.terms or x.lone_atom:
        return
    c, rest = scalar_factor(x)
    if 1 not in (c.constant, rest.constant):
        yield c, rest
    elif len(x.terms) == 1:
        (((scalars, _), k),) = x.terms.items()
        if scalars:
            yield scalars[0].poly, product(scalars[1:]) * k
            if len(scalars) > 2 and scalars[0] is scalars[1]:
                yield product(scalars[:2]), product(scalars[2:]) * k
        elif k.denominator > 1:
            yield scalar(k.numerator), scalar(Fraction(1, k.denominator))


@tactic(
    Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY | Form.NONZERO,
    Cost.NONLINEAR,
    "sqrt(det(A.T @ A)) == abs(det(A))",
    when=has_determinant,
    half_fuel=True,
)
def split_determinants(context: Context, goal: Goal) -> Theorem | None:
    if not context.first_time("split determinants", goal.proposition, context.thorough) or _SPLIT in context.done:
        return None
    form = (LogarithmForm if "log" in operators_in(goal.proposition) else DeterminantForm)(context.branch())
    form.context.done.add(_SPLIT)
    before = len(context.known)
    form.learn_assumptions()
    is_new = form.step(goal.poly) or len(form.context.known) > before
    return form.prove(goal.proposition, goal.effort) if is_new else None


@tactic(Form.INVERTIBLE, Cost.LINEAR, "implies(det(A) != 0, det(-A.T @ inv(P)) != 0)")
def invertible_parts(context: Context, goal: Goal) -> Theorem | None:
    """Proves each factor invertible: a number, a square matrix, a transpose or an inverse."""
    m = goal.poly.atoms[0].args[0]
    if not m.terms:
        return None

    def invertible(x: Poly) -> Theorem | None:
        return context.prove_cheaply(f.negation(f.zero(f.det(x))), goal.effort)

    if turned := context.known.get(f.negation(f.zero(f.det(m.T)))):
        return inference.transferred(turned, determinants.of_transpose(m), -1)
    if (letter := m.lone_atom) and letter.op in ("inv", "T"):
        base = m.T if letter.op == "T" else letter.args[0]
        if (found := invertible(base)) is None:
            return None
        if letter.op == "T":
            return inference.transferred(found, determinants.of_transpose(base), 1)
        return determinants.has_left_inverse([m, base], [inference.cancellations(found, base)[1]])
    c, rest = scalar_factor(m)
    if c.constant != 1 and (number := invertible(c)) and (found := invertible(rest)):
        cancels = inference.scaled_equation(inference.cancellations(number, c)[0], m**0)
        return determinants.nonzero_product(
            m**0 * c, rest, determinants.has_left_inverse([m**0 * c, m**0 * f.inverse(c)], [cancels]), found
        )
    for left, right in square_factors(m):
        if (first := invertible(left)) and (second := invertible(right)):
            return determinants.nonzero_product(left, right, first, second)
    return None

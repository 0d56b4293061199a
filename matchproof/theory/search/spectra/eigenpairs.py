"""A unit eigenvector of a symmetric matrix, at which each function of that matrix is a number."""

from collections.abc import Iterable, Iterator, Sequence

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Multiple, Theorem, fact
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, chain, variable
from matchproof.theory.library import eigenvalues, inference, matrices, matrix_roots
from matchproof.theory.library.equations import between
from matchproof.theory.search import equality
from matchproof.theory.search.algebra import rewriting
from matchproof.theory.search.algebra.monomials import all_atoms, excess, leading
from matchproof.theory.search.algebra.rewriting import Rewriter, Rule, matches
from matchproof.theory.search.context import Context
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.sizes import SCALAR, Shape

_FUNCTIONS = ("inv", "sqrtm")


def matrix_rules(context: Context) -> list[Theorem]:
    """The known rules that rewrite a word or a trace, and so leave norms and eigenvalues alone."""

    def fits(rule: Rule) -> bool:
        return bool(rule.lead[1]) or [atom.op for atom in rule.lead[0]] == ["trace"]

    return [rule.equation for rule in context.rewriter().rules if fits(rule)]


class Evaluator(Rewriter):
    """Rewrites by equations Lu = s·u, even where s outranks the trace that they shorten, and then by others."""

    def __init__(self, fuel: Fuel, eigen: Sequence[Theorem], others: Sequence[Theorem]) -> None:
        super().__init__({}, fuel, *eigen, *others)
        self._shortening = [rule for rule in self.rules[: len(eigen)] if len(rule.longest) == 1 < len(rule.lead[1])]

    def _step(self, monomial: Monomial, shape: Shape) -> tuple[Multiple, Poly] | None:
        for step in matches(monomial, shape, self._shortening):
            if monomial in (expansion := rewriting.value(step)).terms:
                self.fuel.burn(2)
                return step, expansion
        return super()._step(monomial, shape)


def core(m: Poly) -> Poly:
    """The matrix less its multiple of the identity, and less any scalar factor."""
    terms = {monomial: c for monomial, c in m.terms.items() if monomial[1]}
    common = next(iter(terms), ((), ()))[0]
    for scalars, _ in terms:
        common = excess(common, excess(common, scalars))
    rest = Poly(m.shape, {(excess(scalars, common), word): c for (scalars, word), c in terms.items()})
    return rest * (1 / rest.terms[leading(rest)]) if terms else rest


def _matrix_variables(m: Poly) -> frozenset[Atom]:
    return frozenset(x for _, word in m.terms for letter in word for x in letter.free if x.shape != SCALAR)


def pivots(context: Context, m: Poly) -> Iterator[Poly]:
    """Symmetric matrices of which this one may be a function, the simplest first."""
    inner = [a.args[0] for a in all_atoms(m) if a.op in _FUNCTIONS and a.shape == m.shape]
    starts = [chain(word[:k], 1) for poly in (m, *inner) for _, word in poly.terms for k in (1, 2) if word]
    found = [core(p) for p in (*starts, *inner, *context.stated_terms) if p.shape == m.shape and p == p.T]
    wanted = _matrix_variables(m)
    fitting = [p for p in dict.fromkeys(found) if p.terms and _matrix_variables(p) == wanted]
    yield from sorted(
        fitting, key=lambda p: (any(a.op in _FUNCTIONS for a in p.atoms if a.shape != SCALAR), len(repr(p)))
    )[:3]


class Eigenpair:
    """A name u with uᵀu = 1 and Pu = a·u, where P is the pivot and a is a new name unless it is given.

    `equations` rewrite words that end in u, and `facts` are what is known of the numbers that they leave.
    """

    def __init__(self, context: Context, pivot: Poly, value: Poly | None = None) -> None:
        u, context = context.introducing(variable("", (pivot.shape[0], 1)))
        self.names = [u]
        if value is None:
            a, context = context.introducing(variable("", SCALAR))
            self.names, value = [u, a], a.poly
        self.context, self.pivot, self.u = context, pivot, u.poly
        self.hypotheses = eigenvalues.eigenpair(pivot, self.u, value)
        self.unit, self.eigen = map(rules.assume, self.hypotheses)
        self.nonzero = matrices.unit_is_nonzero([self.u], [self.unit])
        self._known = matrix_rules(context)
        self._rule = Rewriter({}, context.fuel, *self._known, self.unit).reduced(self.eigen)
        self.equations, self.facts = [self.unit, *[self._rule] * bool(self._rule.poly.terms)], list[Theorem]()
        self._seen = set[Atom]()
        self.rewriter = Evaluator(context.fuel, self.equations, self._known)
        context.fuel.burn(25)
        self._learn_consequents()

    def _learn_consequents(self) -> None:
        """Learns what a known `forall` says of u, where it speaks only of unit vectors or of non-zero ones."""
        for implication in [t for t in self.context.disjunctions if self.names[0] in t.conclusion.free]:
            inner = self.context.assuming(self.hypotheses[0])
            inner.learn(self.nonzero)
            *denied, consequent = implication.conclusion.args
            premises = [inner.prove_cheaply(f.negation(p), 2) for p in denied]
            if all(premises):
                self.context.learn(rules.tautology(consequent, [implication, *filter(None, premises)]))

    @property
    def plain_equations(self) -> list[Theorem]:
        """The equations that need no scalar factor to apply, and so rewrite all that they bear on."""
        return [t for t in self.equations if t is not self._rule or not leading(t.poly)[0]]

    def extend(self, polys: Iterable[Poly]) -> None:
        """Finds the eigenvalue of each inverse and root in these matrices that has u as an eigenvector."""
        atoms = {a for poly in polys for a in all_atoms(poly) if a.op in _FUNCTIONS and a.shape == self.pivot.shape}
        for letter in sorted(atoms - self._seen):
            self._seen.add(letter)
            if self.image(letter.poly) is None and (equation := self._of_function(letter)):
                self.equations.append(equation)
                self.rewriter = Evaluator(self.context.fuel, self.equations, self._known)

    def _of_function(self, letter: Atom) -> Theorem | None:
        (m,) = letter.args
        if (found := self.image(m)) is None:
            return None
        self.context.fuel.burn(25)
        value, equation = found
        if letter.op == "inv" and (invertible := equality.invertible(self.context, m)):
            whole = eigenvalues.inverse_eigenvector([m, self.u, value], [invertible, equation, self.nonzero])
            nonzero, inverted = inference.parts(whole)
            self.facts.append(nonzero)
            return inverted
        if letter.op == "sqrtm" and (semidefinite := self.context.prove_cheaply(f.psd(m), 1)):
            zeros = [between(-self.u.T, equation), inference.multiple(self.unit, -value)]
            self.facts.append(inference.plus_zeros(inference.form(semidefinite, self.u), zeros))
            return matrix_roots.root_eigenvector([m, self.u, value], [semidefinite, self.facts[-1], equation])
        return None

    def image(self, m: Poly) -> tuple[Poly, Theorem] | None:
        """The number s with Mu = s·u, and that equation."""
        rest = self.rewriter.normal(m @ self.u)
        value = Poly(SCALAR, {(scalars, ()): c for (scalars, _), c in rest.terms.items()})
        if any(word != (self.names[0],) for _, word in rest.terms) or self.names[0] in value.free:
            return None
        return value, inference.sum_of_zeros(self.rewriter.reduce(m @ self.u)[1], self.u)

    def for_all(self, theorem: Theorem) -> Theorem:
        """That the theorem holds of every eigenpair of the pivot."""
        return eigenvalues.for_each_eigenpair(theorem, self.hypotheses, *self.names)

    def vanishing(self, m: Poly) -> Theorem | None:
        """M = 0, if the rules send Mu to zero."""
        if not m.terms:
            return rules.number(m)
        if (found := self.image(m)) is None or found[0].terms:
            return self.context.prove_cheaply(f.zero(m), 1)
        self.context.fuel.burn(40)
        return eigenvalues.zero_at_eigenvectors(m, self.pivot, self.for_all(found[1]))

    def commuting(self, m: Poly) -> list[Theorem] | None:
        """M = Mᵀ and PM = MP."""
        symmetric = self.vanishing(m - m.T)
        commute = symmetric and self.vanishing(self.pivot @ m - m @ self.pivot)
        return [symmetric, commute] if symmetric and commute else None

    def at_each(self, m: Poly, form: Theorem) -> Theorem | None:
        """M ⪰ 0 from uᵀMu ≥ 0, and the same with >."""
        if (commuting := self.commuting(m)) is None:
            return None
        equations = [commuting[0], rules.number(m * 0), commuting[1]]
        shared = inference.by_logic(f.both(*(equation.conclusion for equation in equations)), equations)
        name = "spectral-pd" if inference.is_strict(form) else "spectral-psd"
        return fact(name, [m, self.pivot], [shared, self.for_all(form)])


def of_function(context: Context, m: Poly, *, but_not: Poly | None = None) -> Eigenpair | None:
    """An eigenpair of a pivot of which the matrix is a function."""
    normal = Rewriter({}, context.fuel, *matrix_rules(context)).normal(m)
    for pivot in dict.fromkeys([*pivots(context, normal), *pivots(context, m)]):
        if pivot != but_not:
            pair = Eigenpair(context, pivot)
            pair.extend([m, normal])
            if pair.image(m):
                return pair
    return None

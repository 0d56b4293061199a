"""Reads a random matrix, whose rows are the steps of a method, as sequences; and means of it as their bodies."""

from functools import cache, partial
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, product, scalar, variable
from matchproof.theory.library import elementary, expectation, induction
from matchproof.theory.library.expectation import Linear, Mean, Space, Sure
from matchproof.theory.library.induction import ZERO
from matchproof.theory.library.replacement import replaced
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.analysis.probability import lifting, splitting
from matchproof.theory.search.analysis.probability.context import Means
from matchproof.theory.search.analysis.sequences.reading import terms_with
from matchproof.theory.search.analysis.sequences.steps import Steps


def times(factor: Poly) -> Linear:
    return partial(Poly.__mul__, factor)


def as_one_mean(means: Means, space: Space, poly: Poly) -> Mean | None:
    """The mean whose value is this scalar, if that is linear in scalar means over the space and in their series."""
    parts = list[tuple[Linear, Mean]]()
    fixed = poly - terms_with(poly, lambda atom: "E" in operators_in(atom))
    for (scalars, _), c in (poly - fixed).terms.items():
        atom, *others = (a for a in scalars if "E" in operators_in(a))
        mean = lifting.as_written(means, atom) if atom.op == "E" else None
        if atom.op == "series":
            k, within = splitting.counted(means, atom)
            each = as_one_mean(within, space, lambdas.applied(atom.args[0], k.poly))
            mean = each and in_series(k, atom.args[1], each)
        if others or mean is None or mean.space != space:
            return None
        parts.append((times(product(a for a in scalars if a is not atom) * c), mean))
    return expectation.combination(space, parts, fixed) if parts else None


def in_series(k: Atom, count: Poly, each: Mean) -> Mean:
    return expectation.in_series(k, count, partial(induction.series, k, each.body), each)


def sure_of_all(means: Means, space: Space, steps: Steps) -> Sure:
    """What holds almost surely, with one `forall` for each condition that does so at each step."""
    k, found = steps.k, dict(means.outcome(space).sure)
    for p, proof in means.within(steps.inner).outcome(space).sure.items():
        if k in p.free:
            every = f.forall(k, f.implication(lambdas.below(k.poly, steps.count), p))
            found[every] = cache(lambda p=p, proof=proof: expectation.at_every_step(space, k, steps.count, p, proof()))
    return found


class Rows:
    """Sequences for the rows of a random matrix X: one for X[k], and one for each later block such as X[T + 1 + k]."""

    def __init__(self, matrix: Atom) -> None:
        self.matrix, self.sequences = matrix, dict[Poly, Atom]()

    def _term(self, position: Poly) -> Poly:
        sizes = terms_with(position, lambda atom: atom.op == "size")
        is_block = sizes.terms and position.free
        start = sizes + scalar(position.terms.get(((), ()), 0)) if is_block else ZERO
        new = variable(f"rows:{len(self.sequences)}", (self.matrix.dims[1], 1), "function any")
        return lambdas.applied(self.sequences.setdefault(start, new).poly, position - start)

    def read(self, term: Any) -> Any:
        """The term or proposition in the sequences. Row k is Xᵀeₖ, so X becomes the identity and eₖ a term."""
        rows, columns = self.matrix.dims
        units = (a for a in inside(term) if a.op in ("unit", "basis") and a.dims == (rows, 1))
        values = {a: self._term(a.args[0] if a.op == "unit" else scalar(a.detail)) for a in units}
        return replaced(term, values | {self.matrix: eye(columns)})

    @property
    def _values(self) -> dict[Atom, Poly]:
        k = induction.new_natural()
        units = {x: lambdas.unit(k.poly + start, self.matrix.dims[0]) for start, x in self.sequences.items()}
        return {x: lambdas.function(k, self.matrix.poly.T @ unit) for x, unit in units.items()}

    def written(self, term: Poly) -> Poly:
        """The term in the rows again."""
        return f.substitute(term, self._values)

    def restored(self, theorem: Theorem) -> Theorem:
        """The theorem about the rows again, and so are its hypotheses."""
        values = self._values
        assumed = [rules.assume(f.substitute(p, values)) for p in sorted(theorem.hypotheses) if p.free & values.keys()]
        return tautology(f.substitute(theorem.conclusion, values), [elementary.substituted(theorem, values), *assumed])

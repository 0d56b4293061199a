"""The normal form at small sizes that are numbers, where every matrix is written out in its entries."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import TypeGuard

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import MAX_LEIBNIZ, Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, total, variable
from matchproof.theory.library import coordinates, determinants, inference, small
from matchproof.theory.library.blocks import definite_congruence
from matchproof.theory.library.elementary import root_value
from matchproof.theory.library.equations import between, multiplied, transposed
from matchproof.theory.library.inverses import inverse_is
from matchproof.theory.library.matrices import positive_form
from matchproof.theory.library.positions import units, written_out
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.algebra.summation import Step
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import Normaliser, stated
from matchproof.theory.sizes import SCALAR, Size

LARGEST = 6
# Set in a context whose matrices are written out already.
WRITTEN_OUT = "written out"


def is_small(n: Size) -> TypeGuard[int]:
    return isinstance(n, int) and 1 < n <= LARGEST


@lru_cache(maxsize=20_000)
def has_small(atom: Atom) -> bool:
    return any(is_small(n) for each in inside(atom) for n in each.shape or ())


def _is_entry(atom: Atom) -> bool:
    ops = [(letter.T if letter.op == "T" else letter).op for letter in atom.args] if atom.op == "trace" else []
    return ops.count("var") == 1 and 0 < ops.count("basis") == len(ops) - 1


class Entries(Normaliser):
    """Works in a context of its own, where each entry is a real variable and only what holds of those is known."""

    def __init__(self, outer: Context, positions: dict[Atom, Theorem]) -> None:
        inner = type(outer)(list(outer.variables), outer.fuel)
        inner.thorough, inner.open_goals = outer.thorough, outer.open_goals
        inner.done.add(WRITTEN_OUT)
        super().__init__(inner)
        # eᵢ − eₖ = 0 for each index whose value is known, and entry − x = 0 for each new variable x.
        self.positions, self.names = positions, dict[Atom, Theorem]()
        for premise in outer.premises:
            self.learn(premise)

    def concerns(self, atom: Atom) -> bool:
        return has_small(atom)

    def of_pair(self, a: Atom, b: Atom) -> Step:
        if a.T.op == b.op == "basis":
            return rules.coordinates(a.T.detail, b.detail, b.dims[0])
        is_plain = "basis" in (a.T.op, b.op) or not self.positions.keys().isdisjoint((a.T, b))
        return multiplied(a.poly, written_out(n), b.poly) if is_small(n := b.dims[0]) and not is_plain else None

    def of_whole(self, atom: Atom) -> Step:
        return rules.every_term(*self.opened(atom)) if atom.op == "sum" and is_small(atom.detail.dims[0]) else None

    def of_atom(self, atom: Atom) -> Step:
        if atom.op == "var":
            return self.positions.get(atom)
        if _is_entry(atom) and atom.free <= set(self.context.variables):
            return self._named(atom)
        if not atom.args or not is_small(n := atom.args[0].shape[0]):
            return None
        m = atom.args[0]
        match atom.op:
            case "trace" if len(atom.args) == 1:
                return rules.combine([(eye(n), written_out(n), m.poly, eye(1))])
            case "diag":
                return coordinates.diagonal_as_sum([m], [])
            case "max_entry":
                return small.largest_entry(m, n)
            case "det" if n <= MAX_LEIBNIZ:
                self.context.fuel.burn(n**n)
                return rules.leibniz(m)
            case "inv" if n < MAX_LEIBNIZ:
                return self._inverse(m, n)
            case "lambda_max" if n < MAX_LEIBNIZ:
                return self._largest_eigenvalue(m, n)
        return None

    def _named(self, entry: Atom) -> Theorem:
        x = f.fresh(variable("", SCALAR), frozenset([*self.context.variables, *self.names]), "e'")
        self.context.variables.append(x)
        self.names[x] = rules.assume(f.zero(entry.poly - x.poly))
        return self.names[x]

    def closed(self, theorem: Theorem) -> Theorem:
        """The theorem without the hypotheses that name entries."""
        for x, naming in self.names.items():
            if naming.conclusion in theorem.hypotheses:
                every = rules.generalise(rules.discharge(theorem, naming.conclusion), x)
                named = rules.instantiate(every, naming.poly + x.poly)
                theorem = tautology(theorem.conclusion, [named, rules.number(x.poly * 0)])
        return theorem

    def _entries(self, m: Poly, n: int) -> list[list[Poly]]:
        return [[self.value(row.T @ m @ column) for column in units(n)] for row in units(n)]

    def _inverse(self, m: Poly, n: int) -> Step:
        """Cramer's rule."""
        adjugate, determinant = small.adjugate(self._entries(m, n))
        nonzero = self.context.prove_cheaply(f.negation(f.zero(determinant)), 2)
        scaled = nonzero and self.prove(f.zero(adjugate @ m - eye(n) * determinant), 0)
        if not (nonzero and scaled):
            return None
        self.context.learn(nonzero)
        cancels, reciprocal = inference.cancellations(nonzero, determinant)[0], f.inverse(determinant)
        undoes = rules.combine([inference.multiple(scaled, reciprocal), inference.multiple(cancels, eye(n))])
        return inverse_is(m, adjugate * reciprocal, undoes)[1]

    def _largest_eigenvalue(self, m: Poly, n: int) -> Step:
        """The formula at size 2. At any other, learns that λI − M is semidefinite and singular."""
        if (symmetric := self.prove(f.zero(m - m.T), 1)) is None:
            return None
        bound, singular = small.largest_root(m, symmetric)
        if n > 2:
            self.learn(bound)
            self.learn(singular)
            return None
        (a, b), (_, d) = self._entries(m, n)
        excess = self.normal(inference.traced(bound))
        square = (a - d) ** 2 + b * b * 4
        known = inference.scaled_equation(self.normal(singular), 4)
        gap = self.context.prove(f.zero(excess.poly**2 - square - known.poly), 1)
        found = gap and root_value(square, 2, inference.weakened(excess), inference.chained([gap, known]))
        return found and inference.scaled_equation(found, Fraction(-1, 2))

    def learn(self, theorem: Theorem) -> None:
        """Takes what the theorem says of the entries as a hypothesis of the inner context."""
        context = self.context
        for each in self._consequences(theorem):
            if each.conclusion not in context.known:
                known = len(context.equations), len(context.inequalities)
                context.hypotheses.append(each.conclusion)
                context.premises.append(each)
                context.learn(each)
                context.assumed += [*context.equations[known[0] :], *context.inequalities[known[1] :]]
                context.tried.clear()

    def _consequences(self, theorem: Theorem) -> Iterator[Theorem]:
        p = theorem.conclusion
        if not has_small(p):
            yield theorem
        elif p.op == "and":
            yield from (each for part in inference.parts(theorem) for each in self._consequences(part))
        elif p.op == "not" and p.args[0].op in ("and", "or"):
            yield from self._consequences(tautology(inference.de_morgan(p.args[0]), [theorem]))
        elif p.op == "or":
            cases = [_together(list(self._consequences(rules.assume(case)))) for case in p.args]
            yield tautology(f.either(*(t.conclusion for t in cases)), [theorem, *map(rules.discharge, cases, p.args)])
        elif p.op == "forall" and p.detail.detail[1] == "index" and is_small(n := p.detail.dims[0]):
            yield from (each for e in units(n) for each in self._consequences(rules.instantiate(theorem, e)))
        elif (m := stated(p)) and (is_small(m.shape[0]) or is_small(m.shape[1])):
            yield from (each for part in self._of_matrix(theorem, m) for each in self._consequences(part))
        else:
            yield self.normal(theorem)

    def _of_matrix(self, theorem: Theorem, m: Poly) -> Iterator[Theorem]:
        """The rows of an equation, the principal minors of an inequality, and the norm of what is not zero."""
        p, n = theorem.conclusion, m.shape[0]
        if p.op == "zero" and is_small(n):
            yield from (multiplied(e.T, theorem) for e in units(n))
        elif p.op == "zero":
            yield transposed(theorem)
        elif p.op == "not" and p.args[0].op == "zero":
            yield positive_form([eye(n), m], [inference.identity(n), theorem])
        elif p.op != "not" and is_small(n):
            yield fact("psd-is-symmetric", [m], [inference.weakened(theorem)])
            for k in range(1, min(n, MAX_LEIBNIZ - 1) + 1):
                for rows in combinations(units(n), k):
                    yield self._minor(theorem, total((n, k), (e @ x.T for e, x in zip(rows, units(k), strict=True))))

    def _minor(self, theorem: Theorem, q: Poly) -> Theorem:
        """The sign of det(QᵀMQ), where the columns of Q are coordinate vectors."""
        if not inference.is_strict(theorem):
            return determinants.nonnegative(inference.congruent(theorem, q))
        orthonormal = self.prove(f.zero(q.T @ q - eye(q.shape[1])), 0)
        assert orthonormal is not None
        return determinants.positive(definite_congruence([theorem.poly, q, q.T], [theorem, orthonormal]))

    def prove(self, goal: Atom, effort: int) -> Theorem | None:
        """A scalar relation by its normal form, and an equation entry by entry."""
        m = stated(goal)
        if goal.op != "zero" or m is None or not any(map(is_small, m.shape)):
            return super().prove(goal, effort)
        if not is_small(n := m.shape[0]):
            found = self.prove(f.zero(m.T), effort)
            return found and transposed(found)
        multiples = [between(1, written_out(n), m)]
        for e in units(n):
            if (row := self.prove(f.zero(e.T @ m), effort)) is None:
                return None
            multiples.append(between(e, row))
        return rules.combine(multiples)


def _together(theorems: list[Theorem]) -> Theorem:
    return tautology(f.both(*(theorem.conclusion for theorem in theorems)), theorems)

"""What is known at one place in a proof."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import inference
from matchproof.theory.search.algebra import scaling, summation
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.sizes import SCALAR, Size


@dataclass(frozen=True)
class StatedForm:
    """QᵀGQ or its trace, as the author wrote it: G is the `centre` and Q the `half`."""

    centre: Poly
    half: Poly
    is_traced: bool

    @cached_property
    def value(self) -> Poly:
        whole = self.half.T @ self.centre @ self.half
        return whole.trace() if self.is_traced else whole


class Failures:
    """Attempts that failed anywhere in one search. All branches share them, so a key must say what was known."""

    def __init__(self) -> None:
        self.keys: set[object] = set()


class Knowledge:
    """The theorems that hold under some hypotheses, sorted by their form. A branch never changes its parent."""

    def __init__(self, variables: list[Atom], fuel: Fuel) -> None:
        self.variables, self.fuel = variables, fuel
        # What is taken to hold, and the theorems that say so.
        self.hypotheses: list[Atom] = []
        self.premises: list[Theorem] = []
        # The equations and inequalities that the hypotheses state outright.
        self.assumed: list[Theorem] = []
        self.known: dict[Atom, Theorem] = {}
        self._strongest: dict[Poly, Theorem] = {}
        self.equations: list[Theorem] = []
        self.inequalities: list[Theorem] = []
        # Scalar relations as they were before a positive factor was divided out. A goal may be a plain sum of them.
        self.undivided: list[Theorem] = []
        self.denials: list[Theorem] = []
        # The denials that say det(M) ≠ 0.
        self.invertibles: list[Theorem] = []
        self.disjunctions: list[Theorem] = []
        self.universals: list[Theorem] = []
        # The equations that only define an inverse.
        self.inversions: set[Theorem] = set()
        # Vectors and matrices as the author wrote them, and the factors and summands of those under det and rank.
        self.stated_terms: list[Poly] = []
        self.stated_splits: list[tuple[str, Poly, Poly]] = []
        # The value that the statement gives each limit.
        self.stated_limits: dict[Atom, Poly] = {}
        # What stands under a norm inside quantifiers, with the variables that they bind.
        self.quantified_terms: list[tuple[tuple[Atom, ...], Poly]] = []
        # Each quadratic form by its value, up to a positive number.
        self.stated_forms: dict[Poly, StatedForm] = {}
        # For a scalar atom inv(p): the theorem p·inv(p) = 1.
        self.inverses: dict[Atom, Theorem] = {}
        # Atoms of facts whose own laws have not been looked up yet, and those whose laws have.
        self.pending_atoms: list[Atom] = []
        self.atoms_with_laws: set[Atom] = set()
        # For tactics, under keys of their own: theorems that are costly to derive again, steps that need never be
        # repeated, and attempts that need not be until something new is assumed.
        self.derived: dict[object, Theorem] = {}
        self.done: set[object] = set()
        self.tried: set[object] = set()
        self.failures = Failures()

    def first_time(self, *key: object) -> bool:
        """Whether this key is new since the last assumption. From now on it is not."""
        is_new = key not in self.tried
        self.tried.add(key)
        return is_new

    def branch(self) -> Self:
        """A copy that can learn more, and leaves this as it is."""
        child = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set):
                setattr(child, name, copy(value))
        return child

    def assuming(self, *hypotheses: Atom) -> Self:
        """A branch in which these hold too, and in which all that was tried may be tried again."""
        child = self.branch()
        child.tried = set()
        child.hypotheses += map(with_simple_sums, hypotheses)
        for hypothesis in hypotheses:
            child.premises.append(rules.assume(hypothesis))
            child.learn(child.premises[-1])
        child.assumed += [*child.equations[len(self.equations) :], *child.inequalities[len(self.inequalities) :]]
        return child

    def introducing(self, like: Atom) -> tuple[Atom, Self]:
        """A new variable, and a context in which every known `forall` applies to it."""
        # Atoms are sorted by their text, so two variables of different shapes must not share a name.
        stem = "i" if like.detail[1] == "index" else "x'"
        x = f.fresh(like, frozenset(self.variables), stem, sum(y.detail[0].startswith(stem) for y in self.variables))
        child = self.branch()
        child.variables.append(x)
        for universal in self.universals:
            child._apply(universal, x)
        return x, child

    def opening(self, binder: Atom) -> tuple[Atom, Any, Self]:
        """A new variable for a binder, the binder's body at that variable, and the context that has it."""
        x, child = self.introducing(binder.detail)
        return x, f.substitute(binder.args[0], {binder.detail: x.poly}), child

    def state(self, form: StatedForm) -> None:
        self.stated_forms.setdefault(form.value * (1 / form.value.content), form)

    def remember(self, theorem: Theorem) -> None:
        """Keeps a theorem at hand, and draws nothing from it."""
        self.known[theorem.conclusion] = theorem
        if theorem.conclusion.op == "pd" or (theorem.conclusion.op == "psd" and theorem.poly not in self._strongest):
            self._strongest[theorem.poly] = theorem

    def learn(self, theorem: Theorem) -> None:
        """Keeps a theorem and its immediate consequences, and lists it by its form."""
        p = theorem.conclusion
        if p in self.known:
            return
        self.remember(theorem)
        self.fuel.burn(2)
        relation = p.args[0] if p.op == "not" else p
        if relation.op in ("zero", "psd", "pd") and (step := summation.simplified(relation.args[0])):
            self.learn(inference.transferred(theorem, step, -1))
            return
        is_scalable = p.op in ("zero", "psd", "pd") or (p.op == "not" and relation.op == "zero")
        if is_scalable and (found := scaling.positive_factor(relation.args[0], self.inequality)):
            self.learn(scaling.divided(theorem, *found))
            self.pending_atoms += found[0].poly.atoms
            self.undivided += [theorem] * (p is relation and theorem.poly.shape == SCALAR)
            return
        match p.op:
            case "and":
                for part in inference.parts(theorem):
                    self.learn(part)
            case "or":
                self.disjunctions.append(theorem)
            case "not":
                self._learn_denial(theorem, p.args[0])
            case "forall":
                self.universals.append(theorem)
                for x in self.variables:
                    self._apply(theorem, x)
            case "zero" if theorem.poly.terms:
                self.equations.append(theorem)
            case "psd" | "pd":
                self._learn_inequality(theorem)
        if p.op in ("zero", "psd", "pd"):
            self.pending_atoms += theorem.poly.atoms

    def _learn_denial(self, theorem: Theorem, denied: Atom) -> None:
        if denied.op in ("and", "or"):
            self.learn(tautology(inference.de_morgan(denied), [theorem]))
        elif opposite := inference.opposite_order(denied):
            self.learn(inference.by_trichotomy(opposite, denied.args[0], theorem))
        else:
            self.denials.append(theorem)
            if denied.op == "zero" and (atom := denied.args[0].lone_atom) and atom.op == "det":
                self.pending_atoms += f.inverse(atom.args[0]).atoms
                self.invertibles.append(theorem)

    def _learn_inequality(self, theorem: Theorem) -> None:
        poly = theorem.poly
        if poly.content != 1:
            self.learn(inference.scaled(1 / poly.content, theorem))
            return
        self.inequalities.append(theorem)
        if poly.shape == SCALAR and theorem.conclusion.op == "psd" and (other := self.known.get(f.psd(-poly))):
            self.learn(inference.by_trichotomy(f.zero(poly), poly, theorem, other))
        is_reciprocal = poly.shape == SCALAR and poly.lone_atom and poly.lone_atom.op == "inv"
        if is_reciprocal and inference.is_strict(theorem):
            self.learn(inference.reciprocal(theorem))
        if poly != poly.T:
            self.learn(fact("psd-is-symmetric", [poly], [inference.weakened(theorem)]))

    def _apply(self, universal: Theorem, x: Atom) -> None:
        bound = universal.conclusion.detail
        if bound.shape == x.shape and (bound.detail[1] == x.detail[1] or bound.detail[1] == "any"):
            self.fuel.burn(2)
            self.learn(_instance(universal, x))

    def related_atoms(self, goal: Poly, *ops: str) -> list[Atom]:
        """The atoms of these operators in the goal and in what is known about its variables."""
        polys = (goal, *(theorem.poly for theorem in related(goal, (*self.equations, *self.inequalities))))
        return list(dict.fromkeys(atom for poly in polys for atom in all_atoms(poly) if atom.op in ops))

    def inequality(self, poly: Poly) -> Theorem | None:
        """The strongest known inequality on exactly this polynomial."""
        return self._strongest.get(poly)


@lru_cache(maxsize=5_000)
def _instance(universal: Theorem, x: Atom) -> Theorem:
    return rules.instantiate(universal, x.poly)


def related(goal: Poly, theorems: Iterable[Theorem]) -> list[Theorem]:
    """The theorems that a chain of shared variables joins to the goal; all of them if the goal has no variable."""
    waiting, reach = list(theorems), goal.free
    while reach and (more := reach.union(*(t.poly.free for t in waiting if t.poly.free & reach))) != reach:
        reach = more
    return [theorem for theorem in waiting if theorem.poly.free <= reach or not reach]


def with_simple_sums(p: Atom) -> Atom:
    """The proposition as it is learnt: with the sums of its relations in their one form."""
    if p.op in ("not", "and", "or"):
        return f.build(p.op, [with_simple_sums(part) for part in p.args])
    return f.build(p.op, [summation.simpler(p.args[0])]) if p.op in ("zero", "psd", "pd") else p


def index_over(n: Size) -> Atom:
    return variable("", (n, 1), "index")

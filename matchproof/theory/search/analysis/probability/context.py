"""What is known of means at one place in a proof, and all that a step on means may ask for."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import calculus, expectation, inference
from matchproof.theory.library.expectation import Mean, Space, Sure
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.analysis.probability.terms import as_square, means_in
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import Size

MAX_VALUES = 6
# Marks a setting whose means are all in normal form.
SETTLED = "means are settled"


def is_random(x: Atom) -> bool:
    return x.detail[0].startswith("ω")


def has_open_mean(setting: Setting, term: Atom | Poly) -> bool:
    """Whether the term has a mean to work on. In a pointwise proof, one that holds no random variable is a constant."""
    found = means_in(term) if SETTLED not in setting.tried else ()
    return bool(found) and (
        not any(map(is_random, setting.variables)) or any(is_random(x) for a in found for x in a.free)
    )


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arbitrary values of the random variables. The setting assumes of them all that is `sure`."""

    space: Space
    sure: Sure
    setting: Setting

    def sign(self, term: Poly) -> Theorem | None:
        """term ≥ 0, if it is a square or that is evident."""
        if square := as_square(term):
            return inference.scaled(square[0], calculus.square(square[1]))
        return self.setting.prove(f.psd(term))


class Means(ABC):
    """The means of one setting. `evaluation.means_for` makes one."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.fuel = setting, setting.fuel
        # For the steps, under keys of their own: what holds in just this setting.
        self.memo: dict[object, Any] = {}
        self._laws: dict[Poly, int] = {}

    @abstractmethod
    def mean(self, space: Space, body: Poly, exists: Theorem | None = None) -> Mean | None:
        """The mean with its value in normal form, if it can be shown to exist or `exists` says so."""

    @abstractmethod
    def normal(self, poly: Poly) -> Theorem | None:
        """poly − other = 0, where the other has each mean in normal form. None if nothing changes."""

    @abstractmethod
    def outcome(self, space: Space) -> Outcome:
        """The place for pointwise proofs about these variables."""

    @abstractmethod
    def dominated(self, space: Space, body: Poly) -> Mean | None:
        """That the body has a mean, if that is known or its size shows it. The value is left as it is."""

    def within(self, setting: Setting) -> Self:
        """The means of a setting that knows more."""
        child = copy(self)
        child.setting, child.memo = setting, {}
        return child

    def indexed(self, n: Size) -> tuple[Atom, Self]:
        """A new index, and the means of a setting that knows at it what is known of means at every position."""
        if ("index", n) not in self.memo:
            i, setting = self.setting.introducing(variable("", (n, 1), "index"))
            self.memo["index", n] = i, self.within(with_instances(setting, [i.poly]))
        return self.memo["index", n]

    def draw(self, law: Poly, avoid: frozenset[Atom] = frozenset()) -> Atom:
        """A variable for a value of this law. Each mean gets the same one, so that their bodies can be compared."""
        stem = f"ω{sum(map(is_random, self.setting.variables))}.{self._laws.setdefault(law, len(self._laws))}."
        names = (variable(f"{stem}{k}", law.shape, f.sort_of(law).removeprefix("law ")) for k in count())
        return next(x for x in names if x not in avoid)

    def opened(self, atom: Atom) -> tuple[Space, Poly]:
        """The variables and the body of a mean, or of the proposition that one exists."""
        (body, *laws), space = atom.args, dict[Atom, Poly]()
        for law in laws:
            space[x := self.draw(law, atom.free.union(space))] = law
            body = lambdas.applied(body, x.poly)
        return tuple(space.items()), body

    def averaged(self, space: Space, pointwise: Theorem) -> Theorem | None:
        """The mean of a pointwise equation or inequality, in normal form, if that mean exists."""
        if (mean := self.mean(space, pointwise.poly)) is None:
            return None
        self.fuel.burn(60)
        return expectation.monotone(
            pointwise, Mean(space, mean.body, mean.value, mean.premises), self.outcome(space).sure
        )

    def holds(self, rule: Theorem) -> Theorem | None:
        """The conclusion of a rule for a named law, if its conditions on the parameters hold."""
        return self.setting.detached(rule) or self.setting.detached(rule, Effort.ROUTINE)


def chance_in(p: Atom) -> tuple[Atom, int] | None:
    """A probability, and its value, if the proposition says no more than that this is 0 or 1."""
    if p.op not in ("zero", "psd") or len(atoms := p.args[0].atoms) != 1 or (atom := atoms[0]).op != "E":
        return None
    body, c = atom.args[0], p.args[0].terms.get(((atom,), ()))
    while body.lone_atom and body.atoms[0].op == "lambda":
        body = body.atoms[0].args[0]
    value = (atom.poly - p.args[0] * (1 / c)).constant if c else None
    is_certain = c and value in (0, 1) and (p.op == "zero" or (c > 0) == value)
    return (atom, int(value == 1)) if is_certain and body.lone_atom and body.atoms[0].op == "indicator" else None


def values_in(term: Atom | Poly) -> list[Poly]:
    """The positions and the variables in a term, at which what is known of all may bear on it."""
    found = [
        atom.args[-1] for atom in inside(term) if atom.op in ("unit", "apply") and f.has_sort(atom.args[-1], "natural")
    ]
    found += [atom.poly for atom in inside(term) if atom.op in ("basis", "var")]
    return [value for value in dict.fromkeys(found) if value.free <= term.free]


def with_instances(setting: Setting, values: Iterable[Poly]) -> Setting:
    """A branch that knows at these values what is known of means at all."""
    setting, values = setting.branch(), list(values)
    waiting = [each for each in setting.facts("forall") if operators_in(each.conclusion) & {"E", "integrable"}]
    while waiting:
        x, body = (universal := waiting.pop(0)).conclusion.detail, universal.conclusion.args[0]
        fitting = [value for value in values if value.shape == x.shape and f.has_sort(value, x.sort)]
        fitting = [v for v in fitting if x.sort != "any" or f.sort_of(v) == "any"]
        for value in fitting[:MAX_VALUES] if not (x.sort == "index" and chance_in(body)) else ():
            found = setting.instance(universal, value)
            for part in inference.parts(found) if found else ():
                if (drawn := setting.detached(part) or part).conclusion not in setting.known:
                    setting.learn(drawn)
                    waiting += [drawn] * (drawn.conclusion.op == "forall")
    return setting

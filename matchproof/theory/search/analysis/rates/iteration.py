"""Reads a first-order method from what is known of step k: its iterates, its step size and its comparator."""

from collections.abc import Iterator
from functools import cached_property

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, product
from matchproof.theory.library.induction import ONE, ZERO, following
from matchproof.theory.library.replacement import RELATIONS, replaced
from matchproof.theory.search.algebra.monomials import by_power, inside, operators_in
from matchproof.theory.search.analysis.rates.quotients import is_unknown, quotient
from matchproof.theory.search.analysis.rates.ring import inner_factors
from matchproof.theory.search.analysis.sequences.instances import is_term, literal_count, places, runs_over
from matchproof.theory.search.analysis.sequences.reading import heads, terms_ahead, terms_with
from matchproof.theory.search.analysis.sequences.steps import Steps
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR


def is_function_value(atom: Atom) -> bool:
    return atom.op == "apply" and atom.shape == SCALAR and not is_term(atom)


def has_steps(setting: Setting) -> bool:
    """Whether a known `forall` over any number of steps holds a vector or a function."""
    universals = [p for p in setting.known if runs_over(p, "natural") and literal_count(p) is None]
    terms = (a for p in universals for a in inside(p) if a.op in ("apply", "gradient"))
    return any((a.shape != SCALAR and a.dims[1] == 1) or not is_term(a) for a in terms)


def _constraints(steps: Steps) -> Iterator[Theorem | None]:
    """That each bound which a step gives of its result, as a projection does, holds of all steps if of the first."""
    for known in steps.inner.facts("psd", "pd"):
        if {position for _, position in places(known.poly)} == {steps.k.poly + ONE}:
            bound = replaced(known.conclusion, {steps.k: steps.k.poly - ONE})
            if bound not in steps.inner.known:
                yield steps.throughout(bound, Effort.EVIDENT, lambda inner, goal: inner.known.get(goal))


def _linear_parts(poly: Poly) -> dict[Atom | None, dict[Atom, Poly]]:
    """For each u, the factor of each v in ⟨v, u⟩ and of each f(u). Those of the terms of a vector are under None."""
    found: dict[Atom | None, dict[Atom, Poly]] = {}
    for (scalars, word), c in poly.terms.items():
        for unknown in [*word, *filter(is_unknown, scalars), *filter(is_term, reversed(scalars))][:1]:
            pair, point = inner_factors(unknown), unknown.args[1].lone_atom if is_function_value(unknown) else None
            for own, partner in [pair, pair[::-1]] if pair[1:] else [(unknown, point)]:
                group = found.setdefault(partner, {})
                group[own] = group.get(own, ZERO) + product(a for a in scalars if a is not unknown) * c
    return found


class Iteration:
    """The steps k < T that lead to a goal. `steps.inner` knows nothing of the first step or of the last."""

    def __init__(self, setting: Setting, goal: Atom, horizon: Atom) -> None:
        self.goal, self.horizon, self.steps = goal, horizon, Steps(setting, horizon.poly)
        if constraints := list(filter(None, _constraints(self.steps))):
            self.steps = Steps(setting.knowing(*constraints), horizon.poly)
        self.k = self.steps.k
        # A point that is given by a sum over the steps before it moves on with that sum.
        sums = [t.poly for t in self.steps.inner.facts("zero") if "series" in operators_in(t.poly)]
        self.steps.inner = inner = self.steps.inner.at_positions(*map(self.following, sums))
        read = {p: {position for _, position in places(p)} for p in inner.known if not runs_over(p, "natural")}
        self.facts = [p for p, positions in read.items() if self.k.poly in positions]
        looks_ahead = any(position == horizon.poly + ONE for _, position in places(goal))
        for p in (p for p, positions in read.items() if positions and p not in self.facts):
            if self.k not in p.free or (self.k.poly + ONE * 2 in read[p] and not looks_ahead):
                del inner.known[p]
        self.atoms = inside(f.both(*self.facts))
        terms = [a for a in self.atoms if is_term(a) and self.k in a.free]
        points = [a.args[1] for a in inside(goal) if a.op in ("apply", "gradient") and not is_term(a)]
        wanted = set[object]().union(*map(heads, points)) or heads(goal)
        # What a step reads of the sequences that it moves on. The iterate, at which the goal looks, comes first.
        self.state = [a for a in terms if self.following(a.poly).lone_atom in terms]
        self.state.sort(key=lambda a: (a.shape == SCALAR, a.args[0] not in wanted, len(a.args[1].terms), a))

    def following(self, term: Poly) -> Poly:
        return following(term, self.k)

    def at_k(self, term: Poly) -> Poly:
        """The term with k for T."""
        return replaced(term, {self.horizon: self.k.poly})

    @cached_property
    def starts(self) -> dict[Atom, Atom]:
        """The variable x0 for each first term x[0] that is known to be one."""
        equations = (p.args[0] for p in self.steps.outer.known if p.op == "zero" and len(p.args[0].terms) == 2)
        pairs = (sorted(poly.atoms, key=is_term) for poly in equations if len(poly.atoms) == 2)
        return {first: x for x, first in pairs if x.op == "var" and is_term(first) and not first.args[1].terms}

    @property
    def iterate(self) -> Atom:
        return self.state[0]

    @cached_property
    def comparator(self) -> Poly | None:
        """The point with which the goal, or else what is known, compares the iterates. It is no start or average."""
        known, shape = self.steps.outer.known, self.iterate.shape
        named = {a for p in known if p.op == "zero" and places(p) for a in p.args[0].atoms}
        options = [x for p in (self.goal, *known) for x in sorted(p.free) if x.sort == "any" and x.shape == shape]
        if shape == SCALAR:
            options = [x for x in options if any(x.poly in a.args[1:] for p in (self.goal, *known) for a in inside(p))]
        return next((x.poly for x in options if x not in named), None)

    @cached_property
    def distance(self) -> Poly | None:
        """‖x − z‖² for the iterate and the comparator."""
        return self.comparator and f.squared_norm(self.iterate.poly - self.comparator)

    def at_rest(self, term: Poly) -> Poly:
        """The term with the comparator for each point of the method, and zero if there is no comparator."""
        points = [a.args[1].lone_atom for a in inside(term) if a.op in ("apply", "gradient") and not is_term(a)]
        points += [self.iterate, self.following(self.iterate.poly).lone_atom]
        own = [a for a in points if a and is_term(a) and a.shape == self.iterate.shape]
        return replaced(term, dict.fromkeys(own, self.comparator)) if self.comparator else term * 0

    def centred(self, term: Poly) -> Poly:
        """The scalar less those of its terms that are fixed at the comparator, as f(x) − f(z) is for f(x)."""
        rest = self.at_rest(term)
        return term - terms_with(rest - terms_with(rest, lambda a: is_unknown(a) and heads(a)), is_unknown)

    def _step_sizes(self, poly: Poly) -> Iterator[tuple[Atom, Poly]]:
        """g and η for each part x − η·g or ⟨x − η·g, u⟩, and f(u) and η for each ⟨x, u⟩ − η·f(u)."""
        state = [*self.state, *(self.following(a.poly).atoms[0] for a in self.state)]
        for partner, group in _linear_parts(poly).items():
            if self.iterate in group and not (partner and heads(partner)):
                moves = (a for a in group if a not in state and (heads(a) or is_function_value(a)))
                yield from ((a, quotient(-group[a], group[self.iterate])) for a in moves)

    @cached_property
    def _step(self) -> tuple[Atom | None, Poly]:
        polys = [a.args[0] for a in self.atoms if a.op in (*RELATIONS, "root")]
        polys += [a.args[1] for a in self.atoms if a.op == "apply" and not is_term(a)]
        # Any other inequality, such as that of strong convexity, may hold a part that only looks like a step.
        polys.sort(key=lambda poly: poly.shape == SCALAR and not terms_ahead(poly, self.k).terms)
        found = [each for poly in polys for each in self._step_sizes(poly) if each[1] not in (ONE, -ONE)]
        return min(found, key=lambda each: each[0].op != "gradient") if found else (None, ONE)

    @property
    def step_size(self) -> Poly:
        """The factor of the gradient in step k, and 1 if none is seen."""
        eta = self._step[1]
        for poly in (p.args[0] for p in self.facts if p.op == "zero" and p.args[0].shape == SCALAR):
            # A sequence of step sizes may have a formula.
            if (name := eta.lone_atom) and (parts := by_power(poly, name)).keys() == {0, 1} and not heads(parts[0]):
                eta = quotient(-parts[0], parts[1])
        return eta if any(c > 0 for c in eta.terms.values()) else -eta

    @property
    def squared_gradient(self) -> Poly:
        """‖g‖² for the vector along which step k goes, and 0 if none is seen."""
        g = self._step[0]
        return f.squared_norm(g.poly) if g and not is_function_value(g) else ZERO

    @cached_property
    def gradient_bound(self) -> Poly:
        """G², for a known bound G on the norm of a gradient or of its noise; the sum, if there are several."""
        found = []
        for poly in (p.args[0] for p in self.facts if p.op in ("psd", "pd") and p.args[0].shape == SCALAR):
            bound = poly - (norm := terms_with(poly, heads))
            is_distance = {a for a in inside(norm) if is_term(a)} == {self.iterate}
            is_distance &= "gradient" not in operators_in(norm)
            if terms_with(norm, is_unknown).terms and not is_distance and not terms_with(bound, is_unknown).terms:
                found.append(bound * bound if any(a.op == "root" and heads(a) for a in norm.atoms) else bound)
        slopes = (known.conclusion.args for known in self.steps.inner.facts("lipschitz"))
        return sum([each for each in found if each.terms] or [c * c for g, c in slopes if g.shape == SCALAR], ZERO)

"""Chooses sizes, functions and a number of atoms, and solves for the rest."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact import finite
from matchproof.numerics.exact.draws import Palette
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.assumptions import conjuncts
from matchproof.numerics.search.points import Sampler
from matchproof.numerics.search.worst_law.evaluator import is_readable
from matchproof.numerics.search.worst_law.rounding import exact_points
from matchproof.numerics.search.worst_law.system import CHARTS, System, sure_events
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators.stacks import Stack
from matchproof.theory.sizes import terms
from matchproof.theory.tree import Expr, Variable, has_mean, mentions

# Numbers of copies, and the largest other size of each round in turn.
COPIES = (1, 2, 3, 4, 6, 10, 16, 25, 40, 64, 100, 160, 256)
_LARGEST = (1, 2, 2, 3, 3, 4, 2, 3, 4, 5, 3, 6)
MAX_DIMENSION, MAX_ATOMS = 70, 8
# The most work for one solution, and for making it exact.
SOLVING, ROUNDING = 12_000, 100_000


def _is_held(condition: Expr) -> bool:
    """Whether it is met by exact draws alone, after which its variables stay as they are."""
    return not is_readable(condition) or (mentions(condition, "function", "sequence") and not has_mean(condition))


def _opened(show: Expr) -> Iterator[tuple[Expr, list[Variable]]]:
    """The parts of a statement that floats can read, each with the variables of the `forall`s that stood around it."""
    for part in conjuncts((show,)):
        if part.op == "forall" and part.value.kind in CHARTS:
            yield from ((body, [part.value, *bound]) for body, bound in _opened(part.args[0]))
        elif is_readable(part):
            yield part, []


def _solution(system: System, starts: Stack) -> Stack | None:
    """The parameters of a solution, whose events the system then keeps."""
    if (found := system.solved(starts)) is None:
        return None
    system.keep(found[0])
    return found[1]


class LawSearch:
    """`spent` is its part of the work."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.spent, self._rounds = claim, 0, 0
        pieces = conjuncts(claim.assumptions)
        held = {name for c in pieces if _is_held(c) for name in c.free}
        self._conditions = tuple(c for c in pieces if not _is_held(c) and not (c.free <= held and not has_mean(c)))
        self._drawn = tuple(c for c in pieces if _is_held(c) or (c.free <= held and not has_mean(c)))
        self._sampler = Sampler(replace(claim, assumptions=self._drawn, steps=(claim.whole,)))
        used = {name for c in (*pieces, claim.show) for name in c.free} - held
        movable = (v for v in claim.variables if (v.of if v.kind == "law" else v.kind) in CHARTS)
        self._unknowns, self._links = [v for v in movable if v.name in used], [*_opened(claim.show)]
        equations = (node for c in self._conditions for node in c.walk() if node.op == "==")
        self._equations = [e for e in equations if has_mean(e) and not sure_events([e])]
        sides = {name for v in claim.variables for size in v.sizes for names, _ in terms(size) for name in names}
        self._counts = [name for name in claim.sizes if name not in sides]

    @staticmethod
    def suits(claim: Claim) -> bool:
        return any(finite.is_finite(law) for node in claim.nodes if node.op == "E" for law in node.args[1:])

    def points(self, palette: Palette, meter: Meter, *, any_point: bool) -> Generator[Point]:
        """The points of one round, at which the statement seems to fail. With `any_point` it need not."""
        self._rounds += 1
        meter.spent += 100
        if (point := self._start(palette, meter, is_small=any_point)) is None:
            return
        link, bound = (None, []) if any_point or not self._links else palette.pick(self._links)
        conditions = (*self._conditions, *([Expr("not", (link,))] if link else []))
        copies = max([point.sizes[name] for name in self._counts], default=1)
        rng = np.random.default_rng(palette.choose(2**32))
        system = System(
            conditions, point, self._unknowns + bound, self._atoms(point, copies, palette), rng, Clock(SOLVING)
        )
        if system.dimension > MAX_DIMENSION or not (link or any_point):
            return
        count = max(min(6_000 // (system.dimension + 1) // (copies + system.dimension), 24), 6)
        clock = system.clock
        try:
            with np.errstate(all="ignore"):
                if (parameters := _solution(system, system.starts(count))) is None:
                    return
                meter.spent += clock.work
                clock = system.clock = Clock(ROUNDING)
                # With fewer atoms, the equations may have no rational solution.
                simpler, has_equations = self._simplified(system, parameters), bool(self._equations)
                for found in chain(
                    exact_points(*simpler, has_equations=has_equations, gently=False),
                    exact_points(system, parameters, has_equations=has_equations, gently=True),
                ):
                    yield Point(found.sizes, point.values | {v.name: found.values[v.name] for v in self._unknowns})
        except (Undecided, np.linalg.LinAlgError, OverflowError):
            return
        finally:
            meter.spent += clock.work

    def _atoms(self, point: Point, copies: int, palette: Palette) -> int:
        """A worst law has few atoms: about one for each equation that it must meet."""
        side = max([1, *(max(point.dims(v)) for v in self._unknowns if v.of)])
        most = 2 if copies > 12 else 3 if copies > 3 else MAX_ATOMS
        options = (2, 3, side + 1, side + 2, side + max(len(self._equations), 2)) if side < 4 else (3, side, side + 1)
        return min(palette.pick(options), most)

    def _simplified(self, system: System, parameters: Stack) -> tuple[System, Stack]:
        """A solution nearby with fewer atoms and copies."""
        while system.atoms > 2 and any(v.of for v in system.unknowns):
            smaller = replace(system, atoms=system.atoms - 1, events={}, moves_thresholds=False)
            starts = np.array([system.without(parameters, k) for k in range(system.atoms)])
            if (found := _solution(smaller, starts)) is None:
                break
            system, parameters = smaller, found
        for name in self._counts:
            for n in (n for n in COPIES[:2:-1] if n < system.point.sizes[name]):
                smaller = replace(
                    system,
                    point=replace(system.point, sizes=system.point.sizes | {name: n}),
                    events={},
                    moves_thresholds=True,
                )
                if (found := _solution(smaller, np.tile(parameters, (min(n, 24), 1)))) is None:
                    break
                system, parameters = smaller, found
        return system, parameters

    def _start(self, palette: Palette, meter: Meter, *, is_small: bool) -> Point | None:
        """A point that meets the conditions which floats cannot. Large numbers of copies come up only after a while."""
        largest = _LARGEST[self._rounds % (5 if is_small else len(_LARGEST))]
        if (sizes := self._sampler.sizes(palette, largest, meter)) is None:
            return None
        if self._counts and not is_small:
            name = palette.pick(self._counts)
            larger = sizes | {name: palette.pick(COPIES[: 2 + self._rounds])}
            on_sizes = tuple(c for c in self.claim.conditions if not c.free and not has_mean(c))
            sizes = larger if outcome(on_sizes, None, Point(larger, {}), meter).status is Status.HOLDS else sizes
        point = self._sampler.draw_at(sizes, palette, meter)
        return point if outcome(self._drawn, None, point, meter).status is Status.HOLDS else None

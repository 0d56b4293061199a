"""Conditions on atoms, weights and numbers, and a damped Newton's method that meets them from many starts at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from matchproof.numerics.descent.evaluator import Clock
from matchproof.numerics.exact.field import doubles
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.values import FiniteLaw, Terms
from matchproof.numerics.search.worst_law.evaluator import STRICT, ZERO, Reading, Scope
from matchproof.numerics.search.worst_law.outcomes import lifted
from matchproof.theory.operators.stacks import Stack
from matchproof.theory.tree import Expr, Variable

# The step of a difference quotient. Gaps are measured as distances between parameters: a strict one needs ROOM,
# and any other is met within TOLERANCE.
STEP, ROOM, TOLERANCE = 1e-7, 1e-4, 1e-11
MAX_STEPS, PATIENCE = 20, 3


def _shares(logs: Stack, axis: int) -> Stack:
    return np.exp(logs) / np.exp(logs).sum(axis=axis, keepdims=True)


# A value of each type from free parameters. Those of large numbers are about their logarithms.
CHARTS: dict[str, Callable[[Stack], Stack]] = {
    **dict.fromkeys(("real", "vector", "matrix"), np.sinh),
    "positive": np.exp,
    "symmetric": lambda a: np.sinh((a + a.mT) / 2),
    "psd": lambda a: a @ a.mT,
    "pd": lambda a: a @ a.mT + 1e-3 * np.eye(a.shape[-1]),
    "simplex": lambda a: _shares(a, -2),
    "stochastic": lambda a: _shares(a, -1),
}


def _in_floats(value: Any) -> Any:
    if isinstance(value, FiniteLaw):
        return lifted(np.array(value.weights, float)), np.stack([*map(doubles, value.atoms)])[:, None, None]
    if isinstance(value, Terms):
        return np.stack([*map(doubles, value.terms)])
    return doubles(value) if isinstance(value, np.ndarray) else value


def sure_events(conditions: Sequence[Expr]) -> dict[Expr, bool]:
    """The indicators whose probability is assumed to be 1 or 0."""
    found: dict[Expr, bool] = {}
    for node in conditions:
        if node.op in ("and", "forall", "every"):
            found |= sure_events(node.args if node.op == "and" else node.args[:1])
        elif node.op in ("==", "<=", ">="):
            for (chance, other), less in ((node.args, "<="), (node.args[::-1], ">=")):
                is_chance = chance.op == "E" and chance.args[0].op == "indicator"
                if is_chance and other.constant in ((0, 1) if node.op == "==" else (node.op != less,)):
                    found[chance.args[0]] = bool(other.constant)
    return found


@dataclass
class System:
    """The `unknowns` move, each law among them with this many `atoms`. All else is as in the point."""

    conditions: tuple[Expr, ...]
    point: Point
    unknowns: list[Variable]
    atoms: int
    rng: np.random.Generator
    clock: Clock
    events: dict[Any, Stack] = field(default_factory=dict)
    room: float = ROOM
    moves_thresholds: bool = True

    def __post_init__(self) -> None:
        self._fixed = {name: _in_floats(value) for name, value in self.point.values.items()}
        self._sure = sure_events(self.conditions)
        # Thresholds that are moved one by one seldom fit together.
        events = {node for c in self.conditions for node in c.walk() if node.op == "indicator"} - self._sure.keys()
        self._moved = (5 if len(events) < 2 else 3 if len(events) == 2 else 1) * self.moves_thresholds
        entries = ((v, int(np.prod(self.point.dims(v)))) for v in self.unknowns)
        self._ends = np.cumsum([0, *(self.atoms * (n + 1) if v.of else n for v, n in entries)])
        self.dimension = int(self._ends[-1])

    def values(self, parameters: Stack) -> dict[str, Any]:
        """The value of each unknown, from parameters of shape (stencil, starts, dimension)."""
        found: dict[str, Any] = {}
        for v, start, end in zip(self.unknowns, self._ends, self._ends[1:], strict=False):
            own, shape = parameters[..., start:end], (*parameters.shape[:2], *self.point.dims(v))
            if v.of:
                own = np.moveaxis(own.reshape(*shape[:2], self.atoms, -1), 2, 0)
                found[v.name] = _shares(own[..., :1, None], 0), CHARTS[v.of](own[..., 1:].reshape(-1, *shape))
            else:
                found[v.name] = CHARTS[v.kind](own.reshape(shape))
        self.clock.count(parameters, 0.02, calls=2 * len(found))
        return found

    def starts(self, count: int) -> Stack:
        """Random parameters. In each third start, atom k of a random vector is near a spike at entry k."""
        found = self.rng.standard_normal((count, self.dimension)) * self.rng.choice([0.5, 1, 1.5], (count, 1))
        for v, start, end in zip(self.unknowns, self._ends, self._ends[1:], strict=False):
            if v.of == "vector" and (n := self.point.dims(v)[0]) > 2:
                spikes = np.hstack([np.zeros((self.atoms, 1)), 1.5 * np.eye(self.atoms, n) - 0.3])
                found[::3, start:end] = found[::3, start:end] / 10 + spikes.ravel()
        return found

    def without(self, parameters: Stack, atom: int) -> Stack:
        """The parameters of one start, less those of this atom of each law."""
        blocks = zip(self.unknowns, np.split(parameters, self._ends[1:-1]), strict=True)
        return np.concatenate([np.delete(x.reshape(self.atoms, -1), atom, 0).ravel() if v.of else x for v, x in blocks])

    def keep(self, start: int) -> None:
        """Gives all starts the events of this one."""
        self.events = {key: x[..., [start % x.shape[-3]], :, :] if x.ndim > 2 else x for key, x in self.events.items()}

    def _linearised(self, parameters: Stack, more: Callable[[dict[str, Any]], Stack] | None) -> tuple[Stack, ...]:
        """For each start: the gaps as distances, their gradients, and what is asked of them."""
        near = parameters + STEP * np.eye(self.dimension + 1, self.dimension, -1)[:, None]
        reading, values = (
            Reading(self.point.sizes, self._sure, self._moved, self.events, self.rng, self.clock),
            self.values(near),
        )
        scope = Scope(reading, self._fixed | values)
        for condition in self.conditions:
            scope.require(condition)
        columns: tuple[list[Stack], list[Stack]] = [np.zeros((*near.shape[:2], 1))], [np.zeros((1, len(parameters), 1))]
        for gap, asked in [*reading.gaps, *([(more(values)[..., None], np.array(ZERO))] if more else [])]:
            for column, x, points in zip(columns, (gap, asked), (len(near), 1), strict=True):
                shape = (len(gap) if gap.ndim == 5 else 1, points, len(parameters), *gap.shape[-2:])
                column.append(np.broadcast_to(x, shape).transpose(1, 2, 0, 3, 4).reshape(*shape[1:3], -1))
        gaps, asked = (np.concatenate(column, axis=-1) for column in columns)
        self.clock.count(gaps, 0.05, calls=30 + 3 * len(reading.gaps))
        slopes = ((gaps[1:] - gaps[0]) / STEP).transpose(1, 2, 0)
        lengths = np.sqrt((slopes * slopes).sum(axis=-1)) + 1e-3
        return gaps[0] / lengths, slopes / lengths[..., None], asked[0]

    def solved(
        self, parameters: Stack, more: Callable[[dict[str, Any]], Stack] | None = None
    ) -> tuple[int, Stack] | None:
        """A start that comes to meet the conditions, and where it ends.

        `more` gives further numbers that must vanish. With it, earlier starts are preferred, and so are waited for.
        """
        found, before, idle = None, parameters, 0
        least, wanted = np.full(len(parameters), np.inf), len(parameters)
        for _ in range(MAX_STEPS):
            gaps, slopes, asked = self._linearised(parameters, more)
            is_zero, is_lost = asked == ZERO, ~np.isfinite(gaps + slopes.sum(axis=-1)).all(axis=-1)
            gaps[is_lost], slopes[is_lost] = -1, 0
            gaps = gaps - 2 * self.room * (asked == STRICT)
            faults = np.abs(np.where(is_zero, gaps, np.minimum(gaps, 0)))
            is_met = (faults <= np.where(asked == STRICT, self.room, TOLERANCE)).all(axis=-1)
            if is_met[:wanted].any():
                wanted = int(is_met.argmax())
                found = wanted, parameters[wanted]
            fault = (np.minimum(faults, 30) ** 2).sum(axis=-1)
            idle = 0 if (fault < 0.7 * least)[:wanted].any() else idle + 1
            if idle >= PATIENCE or not self.dimension or (found and not (more and wanted)):
                break
            least = np.minimum(least, fault)
            moved = parameters + self._step(np.clip(gaps, -30, np.where(is_zero, 30, np.inf)), slopes, is_zero, fault)
            # A start that left the domain goes half the way back.
            parameters, before = (
                np.where(is_lost[:, None], *pair) for pair in (((before + parameters) / 2, moved), (before, parameters))
            )
        return found

    def _step(self, gaps: Stack, slopes: Stack, is_zero: Stack, fault: Stack) -> Stack:
        """About the least step that mends the linearised gaps. It is damped by their size, and so stays below 4."""
        damping = (0.02 * fault + 1e-12)[:, None, None] * np.eye(self.dimension)
        step, is_active = np.zeros((len(gaps), self.dimension, 1)), is_zero
        for turn in range(4):
            is_active = (is_active if turn % 2 else is_zero) | (gaps + (slopes @ step)[..., 0] < 0)
            rows = (slopes * is_active[..., None]).mT
            step = np.linalg.solve(rows @ slopes + damping, -rows @ gaps[..., None])
        self.clock.count(damping, 0.08, calls=16)
        return step[..., 0]

"""A function with its marks: a curve along the line that holds them, or else contours in the plane nearest to them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from matchproof.numerics.exact.family import Floats, Member
from matchproof.numerics.exact.field import mapped
from matchproof.reports.figures import COLOURS, INK
from matchproof.reports.pictures.marks import Mark, marks
from matchproof.reports.pictures.scene import LARGEST, Picture, Scene, brief, label, picture
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Function

# Points along a curve and along a side of a plane, and the most entries of a value that get a curve.
CURVE, SIDE, MOST_CURVES = 161, 33, 3
_WORDS = {"iterates": "[t]", "minimiser": ", a minimiser", "atoms": ", at each atom"}

# The values of a function, with a row for each row of points.
Heights = Callable[[Floats], Floats]


@dataclass(frozen=True)
class _View:
    """The line or plane through `origin`, with a row of `axes` for each direction."""

    origin: Floats
    axes: Floats
    # Whether the axes are the function's own, and whether some mark lies off them.
    is_whole: bool
    is_projected: bool = False

    @staticmethod
    def of(places: Floats) -> "_View":
        d, moves = places.shape[1], places - places[0]
        _, spread, directions = np.linalg.svd(moves, full_matrices=False)
        rank = int((spread > 1e-9 * spread[0]).sum())
        if d == 1 or (d == 2 and rank != 1):
            return _View(np.zeros(d), np.eye(d), is_whole=True)
        axes = directions[: min(rank, 2)] if rank else np.eye(d)[:2]
        return _View(places[0], axes * np.where(axes @ moves[-1] < 0, -1, 1)[:, None], False, rank > 2)

    def coordinates(self, places: Floats) -> Floats:
        return (places - self.origin) @ self.axes.T

    def steps(self, found: list[Mark], count: int) -> Floats:
        """Evenly spaced coordinates around the marks, with a column for each axis."""
        spots = self.coordinates(np.concatenate([mark.places for mark in found] or [self.origin[None]]))
        margin = 0.3 * np.ptp(spots, axis=0).max() or max(1, abs(spots).max() / 2)
        return np.linspace(spots.min(axis=0) - margin, spots.max(axis=0) + margin, count)


def _by_formula(scene: Scene, function: Function, places: Floats) -> Floats:
    """The values of a function of `define`, with NaN where it has none."""
    name = function.parameters[0].name
    columns = (mapped(lambda x: Fraction(f"{x:.9g}"), place[:, None]) for place in places)
    values = (scene.value(function.body, **{name: x}) for x in columns)
    return np.array([[np.nan] if value is None else value for value in values])


def _functions(scene: Scene) -> Iterator[tuple[str, int, Heights]]:
    """Each function's name, the size of its argument, and its values. Those of `define` come first."""
    for function in scene.claim.functions:
        x, *others = function.parameters
        if not others and x.kind in ("real", "vector") and function.body.shape == SCALAR:
            yield function.name, scene.point.dims(x)[0], partial(_by_formula, scene, function)
    for name, f in scene.point.values.items():
        if isinstance(f, Member):
            yield name, f.dims[0], partial(lambda f, places: f.floats(places)[0], f)


def _styles(found: list[Mark]) -> Iterator[tuple[Mark, dict[str, Any]]]:
    """Marks that coincide stay visible, since later ones are hollow and larger."""
    for k, (mark, colour, shape) in enumerate(zip(found, cycle(COLOURS), cycle("osD^vP"))):
        words = mark.name + _WORDS.get(mark.kind, "") + ", and the slope there" * (mark.slope is not None)
        dashes = ":" if mark.kind == "iterates" else "--" if mark.kind == "chord" or mark.slope is not None else ""
        style = {"color": colour, "label": words, "marker": shape, "markersize": 5 + 3 * bool(k), "linestyle": dashes}
        style |= {"fillstyle": "none" if k else "full", "markeredgewidth": 1.3, "linewidth": 1, "zorder": 3}
        yield mark, style | ({"marker": "*", "markersize": 12, "fillstyle": "none"} if mark.kind == "minimiser" else {})


def _plot(axes: Axes, mark: Mark, spots: Floats, style: dict[str, Any]) -> None:
    if mark.kind == "chord":
        axes.plot(*spots[1:-1].T, "o", color=style["color"], zorder=3)
    axes.plot(*(spots[[0, -1]] if mark.kind == "chord" else spots).T, **style)
    for t, rise in {len(spots) - 1: -14, 0: 7}.items() if mark.kind == "iterates" else ():
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "color": style["color"]}
        ground = {"facecolor": "white", "edgecolor": "none", "pad": 0.5, "alpha": 0.8}
        axes.annotate(f"{mark.name}[{t}]", spots[t], (0, rise), fontsize=8.5, bbox=ground, **place)


def _curve(name: str, heights: Heights, found: list[Mark], view: _View, axes: Axes) -> None:
    steps = view.steps(found, CURVE)
    # The marks are on the curve, also at a kink.
    steps = np.sort(np.concatenate([steps, *(view.coordinates(mark.places) for mark in found)]), axis=0)
    curves = heights(view.origin + steps @ view.axes).T[:MOST_CURVES]
    for k, (curve, dashes) in enumerate(zip(curves, ("-", "--", "-."), strict=False)):
        axes.plot(steps, curve, dashes, color=INK, linewidth=1.3, label=f"entry {k}" if curves[1:].size else None)
    axes.margins(0, 0.14)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim(), ylabel=name)
    axes.set_xlabel("its argument" if view.is_whole else f"distance along the line, from {brief(view.origin)}")
    for mark, style in _styles(found):
        spots = np.column_stack([view.coordinates(mark.places), heights(mark.places)[:, 0]])
        _plot(axes, mark, spots, style)
        if mark.slope is not None and len(curves) == 1:
            ends = spots[0, 0] + np.ptp(steps) * np.array([-0.6, 0.6])
            line = spots[0, 1] + (ends - spots[0, 0]) * (view.axes[0] @ mark.slope)
            axes.plot(ends, line, "--", color=style["color"], linewidth=1)


def _contours(heights: Heights, found: list[Mark], view: _View, axes: Axes) -> None:
    steps = view.steps(found, SIDE)
    grid = np.stack(np.meshgrid(*steps.T), axis=-1)
    levels = heights(view.origin + grid.reshape(-1, 2) @ view.axes)[:, 0].reshape(SIDE, SIDE)
    if np.isfinite(levels).any() and np.nanmin(levels) < np.nanmax(levels):
        even = np.unique(np.nanquantile(levels, np.linspace(0.04, 0.9, 7)))
        lines = axes.contour(*steps.T, levels, even, colors="#777777", linewidths=0.7, linestyles="solid")
        axes.clabel(lines, fmt=brief, fontsize=7.5)
    names = ("entry 0", "entry 1") if view.is_whole else ("one direction in the plane", "the other")
    axes.set(xlabel=names[0], ylabel=names[1], xlim=steps[[0, -1], 0], ylim=steps[[0, -1], 1])
    longest = max((np.linalg.norm(mark.slope) for mark in found if mark.slope is not None), default=0)
    for mark, style in _styles(found):
        _plot(axes, mark, spots := view.coordinates(mark.places), style)
        if mark.slope is not None and longest:
            tip = spots[0] + view.axes @ mark.slope / longest * np.ptp(steps, axis=0).min() / 5
            axes.annotate("", tip, spots[0], arrowprops={"arrowstyle": "->", "color": style["color"]})


def _described(mark: Mark, name: str, heights: Heights) -> str:
    ends = mark.places[[0, -1]]
    first, last = (f"{brief(x)}, where {name} is {brief(y)}" for x, y in zip(ends, heights(ends), strict=True))
    match mark.kind:
        case "iterates":
            return f"The iterates go from {mark.name}[0] = {first}, to {mark.name}[{len(mark.places) - 1}] = {last}."
        case "chord":
            return f"The condition fails on the chord from {first}, to {last}."
        case "atoms":
            return f"It is marked at {mark.name}, for each of {len(mark.places)} atoms."
    slope = "" if mark.slope is None else f" and its slope is {brief(mark.slope)}"
    return f"{'The minimiser' if mark.kind == 'minimiser' else 'The point'} {mark.name} is at {first}{slope}."


def drawn(scene: Scene) -> Iterator[Picture]:
    """The functions that have marks or, if none has, those of the point."""
    every = [(key, d, heights, marks(scene, key)) for key, d, heights in _functions(scene)]
    for key, d, heights, found in [each for each in every if each[3]] or every:
        name = label(key)
        places = np.concatenate([mark.places for mark in found] or [np.zeros((1, d))])
        view, values = _View.of(places), heights(places)
        is_curve = len(view.axes) == 1
        if not (abs(values) < LARGEST).all() or not (found or key in scene.point.values):
            continue
        if is_curve:
            title = f"The function {name}" + ", on the line through the marked points" * (not view.is_whole)
        else:
            through = "nearest to" if view.is_projected else "through"
            title = f"Contours of {'entry 0 of ' * (values.shape[1] > 1)}{name}"
            title += f", in a plane {through} the marked points" * (not view.is_whole)
        draw = partial(_curve, name, heights, found, view) if is_curve else partial(_contours, heights, found, view)
        scene.shown |= {mark.name for mark in found if mark.kind == "iterates"}
        yield picture(title, " ".join([f"{title}.", *(_described(mark, name, heights) for mark in found)]), draw)

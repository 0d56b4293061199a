"""A finite law: its atoms and weights, and those of each quantity that an event compares with a threshold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from matchproof.numerics.exact import finite
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.family import Floats
from matchproof.numerics.exact.field import filled
from matchproof.reports.figures import COLOURS, INK
from matchproof.reports.pictures.scene import Picture, Scene, brief, flat, label, picture, rounded
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import COMPARISONS, Expr

# With more atoms than this, their weights are not written out.
FEW_ATOMS = 8


@dataclass(frozen=True)
class _Event:
    """A comparison with a threshold, and the atoms at which it holds."""

    name: str
    threshold: str
    level: float
    atoms: frozenset[float]


def _weight(w: Fraction | float) -> str:
    near = Fraction(w).limit_denominator(1000)
    return str(near) if abs(near - Fraction(w)) <= 1e-12 * w else brief(float(w))


def _stems(name: str, weights: dict[float, float], event: _Event | None, axes: Axes) -> None:
    inside = event.atoms if event else weights.keys()
    for is_inside in (True, False):
        if atoms := [x for x in weights if (x in inside) == is_inside]:
            colour, heights = COLOURS[bool(event) and is_inside], [weights[x] for x in atoms]
            words = ("the event holds" if is_inside else "it does not") if event else None
            axes.vlines(atoms, 0, heights, color=colour, linewidth=1.5)
            face = colour if is_inside else "white"
            axes.plot(atoms, heights, "o", color=colour, markerfacecolor=face, label=words, zorder=3)
    for x, w in weights.items() if len(weights) <= FEW_ATOMS else ():
        axes.annotate(_weight(w), (x, w), (5, 4), textcoords="offset points", fontsize=8.5)
    if event:
        axes.axvline(event.level, linestyle="--", color=INK, linewidth=1, label=event.threshold, zorder=1)
    else:
        mean = sum(x * w for x, w in weights.items())
        axes.axvline(mean, linestyle=":", color=INK, linewidth=1, label=f"the mean, {brief(mean)}", zorder=1)
    axes.margins(x=0.15)
    if len(places := {*weights, *([event.level] if event else [])}) == 1:
        axes.set_xlim(min(places) - (width := max(1, abs(min(places)))), min(places) + width)
    axes.set(xlabel=name, ylabel="probability", ylim=(0, 1.2 * max(weights.values())))


def _listed(atoms: Sequence[Floats | float], weights: list[float]) -> str:
    if len(atoms) > FEW_ATOMS:
        return f"It has {len(atoms)} atoms."
    pairs = (f"{brief(x)} with probability {_weight(w)}" for x, w in zip(atoms, weights, strict=True))
    return f"It is {'; '.join(pairs)}."


def _of_scalar(name: str, weights: dict[float, float], event: _Event | None = None) -> Picture:
    title = f"The law of {name}"
    description = f"{title}. {_listed(sorted(weights), [weights[x] for x in sorted(weights)])}"
    if event:
        chance = f"{event.name} has probability {_weight(sum(weights[x] for x in sorted(event.atoms)))}"
        title, description = f"The event {chance}", f"{description} The event {chance}."
    return picture(title, description, partial(_stems, name, weights, event))


def _scatter(name: str, atoms: Floats, weights: list[float], axes: Axes) -> None:
    merged = defaultdict[tuple[float, float], float](float)
    for atom, w in zip(atoms, weights, strict=True):
        merged[atom[0], atom[1]] += w
    areas = [20 + 300 * w for w in merged.values()]
    axes.scatter([x for x, _ in merged], [y for _, y in merged], areas, color=COLOURS[0], alpha=0.75)
    for (spot, w), area in zip(merged.items(), areas, strict=True) if len(merged) <= FEW_ATOMS else ():
        axes.annotate(_weight(w), spot, (3 + area**0.5 / 2, -3), textcoords="offset points", fontsize=8.5)
    mean = np.array(weights) @ atoms[:, :2]
    axes.plot(*mean, "+", color=INK, markersize=9, label=f"the mean, {brief(mean)}")
    axes.margins(0.25)
    axes.set(xlabel=f"{name}[0]", ylabel=f"{name}[1]")


def _events(scene: Scene) -> Iterator[tuple[Expr, Picture]]:
    """For each probability in the statement that compares a quantity with a threshold: the quantity, and its law."""
    for mean in (node for node in scene.claim.show.walk() if node.written.op == "prob" and scene.is_closed(node)):
        event, laws = mean.written.args[0], mean.args[1:]
        sides = sorted(event.args, key=scene.is_closed) if event.op in COMPARISONS else []
        if not (sides and laws and all(map(finite.is_finite, laws)) and sides[0].shape == SCALAR):
            continue

        def outcomes(at: Evaluator, x: Expr = sides[0], mean: Expr = mean) -> list[tuple[float, float, bool]]:
            return [
                (rounded(case.value(x))[0], rounded(filled(1, 1, w))[0], case.holds(mean.written.args[0]))
                for w, case in finite.cases(at, x, mean.args[1:])
            ]

        if (level := scene.value(sides[1])) is not None and (found := scene.ask(outcomes)):
            weights = dict.fromkeys((x for x, _, _ in found), 0.0)
            for x, w, _ in found:
                weights[x] += w
            threshold = " = ".join(dict.fromkeys((scene.name(sides[1]), brief(level))))
            inside = frozenset(x for x, _, holds in found if holds)
            # Atoms that only floats merge could lie on both sides of the threshold.
            if not any(x in inside and not holds for x, _, holds in found):
                shown = _Event(scene.name(event), threshold, level[0], inside)
                yield sides[0], _of_scalar(scene.name(sides[0]), weights, shown)


def drawn(scene: Scene) -> Iterator[Picture]:
    """The laws of the point that no event shows as they are, and then the events."""
    events = list(_events(scene))
    for law in (law for law in scene.claim.laws if law.op == "law" and law.value.kind != "index"):
        given, name = scene.point.values[law.args[0].value.name], label(law.value.name)
        atoms, weights = np.array([*map(flat, given.atoms)]), [*map(float, given.weights)]
        if atoms.shape[1] == 1 and not any(x.op == "var" and x.value == law.value for x, _ in events):
            yield _of_scalar(name, {x: sum(np.compress(atoms[:, 0] == x, weights)) for x in atoms[:, 0]})
        elif atoms.shape[1] > 1 and law.value.axes == 1:
            title = f"The law of {'the first two entries of ' * (atoms.shape[1] > 2)}{name}"
            yield picture(title, f"{title}. {_listed([*atoms], weights)}", partial(_scatter, name, atoms, weights))
    yield from (shown for _, shown in events)

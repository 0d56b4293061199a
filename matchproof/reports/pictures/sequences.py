"""The first terms of the sequences that no function shows."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from matchproof.numerics.exact.family import Floats
from matchproof.reports.figures import COLOURS
from matchproof.reports.pictures.scene import Picture, Scene, brief, flat, label, picture

# A longer vector is drawn by its norm, and a longer sequence with no markers.
FEW_ENTRIES, FEW_TERMS, MOST_LINES = 2, 40, 6


def _lines(scene: Scene) -> Iterator[tuple[str, Floats]]:
    for v in scene.claim.variables:
        if v.kind == "sequence" and v.of != "index" and (name := label(v.name)) not in scene.shown:
            terms = np.array([*map(flat, scene.point.values[v.name].terms)])
            if terms.shape[1] == 1:
                yield f"{name}[t]", terms[:, 0]
            elif v.axes == 1 and terms.shape[1] <= FEW_ENTRIES:
                yield from ((f"{name}[t][{k}]", entries) for k, entries in enumerate(terms.T))
            else:
                yield f"norm({name}[t])", np.linalg.norm(terms, axis=1)


def drawn(scene: Scene) -> Iterator[Picture]:
    lines = list(_lines(scene))[:MOST_LINES]

    def draw(axes: Axes) -> None:
        for k, ((name, terms), colour, shape) in enumerate(zip(lines, cycle(COLOURS), cycle("osD^vP"))):
            (line,) = axes.plot(terms, shape * (len(terms) <= FEW_TERMS) + "-", color=colour, linewidth=1)
            line.set(fillstyle="none" if k else "full", label=name if lines[1:] else None)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="t", ylabel="" if lines[1:] else lines[0][0])

    if any(len(terms) > 1 for _, terms in lines):
        runs = (f"{name} goes from {brief(x[0])} at t = 0 to {brief(x[-1])} at t = {len(x) - 1}." for name, x in lines)
        yield picture("The first terms", " ".join(["The first terms.", *runs]), draw)

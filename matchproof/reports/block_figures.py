"""The figures of training: the arms' scores, their curves, and sample predictions."""

import base64
import io
import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import imread

from matchproof.deep.runner.results import BlockResult, PartResult
from matchproof.numerics.statistics import Interval
from matchproof.reports.figures import drawn

DIAGNOSTICS = ("TDI", "D_N/D_S")
_COLOURS = ("#333333", "#0072b2", "#009e73", "#d55e00", "#e69f00", "#cc79a7", "#7a5195", "#56b4e9", "#999999")
_MARKERS = "soD^v<>PX*hdp"

# For each arm, its interval and each seed's score.
Scores = Mapping[str, tuple[Interval, list[float]]]


def _arms(arms: Sequence[str], panels: Mapping[str, Scores]) -> str:
    """A panel for each label, with a row for each arm: its mean, its interval, and a tick for each seed."""

    def draw(figure: Figure) -> None:
        for axes, label in zip(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels, strict=True):
            for name, (found, seeds) in panels[label].items():
                k, colour = arms.index(name), _COLOURS[1] if name == "matched" else "#666666"
                axes.plot(seeds, [k + 0.28] * len(seeds), "|", color="#999999", markersize=5)
                bar = [[found.mean - found.low], [found.high - found.mean]]
                axes.errorbar(found.mean, k, xerr=bar, fmt="o", ms=4, color=colour, capsize=2)
            # Projection's D_N is zero but for rounding, which must not stretch a logarithmic axis.
            every = [x for name, (_, seeds) in panels[label].items() if name != "projection" for x in seeds]
            every = [x for x in every if math.isfinite(x)]
            if every and min(every) > 0 and max(every) > 30 * min(every):
                axes.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(min(every))), linscale=0.8)
                axes.set_xlim(left=-min(every) / 5)
            else:
                axes.locator_params(axis="x", nbins=4)
            axes.set_xlabel(textwrap.fill(label, 20))
            axes.grid(axis="y", color="#eeeeee")
            axes.set_yticks(range(len(arms)), arms)
            axes.set_ylim(len(arms) - 0.4, -0.6)

    return drawn(9.6, 0.9 + 0.27 * len(arms), draw)


def of_block(block: BlockResult) -> str:
    """The arms of an experiment in memory, on each of its metrics."""

    def scores(metric: str) -> Scores:
        seeds = {arm: [run.metrics[metric] for run in block.runs if run.arm == arm] for arm in block.arms}
        return {arm: (found[metric], seeds[arm]) for arm, found in block.arms.items()}

    return _arms(list(block.arms), {label: scores(metric) for metric, label in block.metrics.items()})


def of_part(part: PartResult) -> str:
    """The arms of a part of a block, on the headline, the clean score and the diagnostics."""
    wanted = dict.fromkeys((part.headline, "shifted", "clean", *DIAGNOSTICS))
    metrics = [m for m in wanted if any(m in arm.metrics for arm in part.arms.values())] or [part.headline]
    arms = {name: arm for name, arm in part.arms.items() if not arm.metrics or set(metrics) & set(arm.metrics)}

    def scores(metric: str) -> Scores:
        measured = ((name, arm) for name, arm in arms.items() if metric in arm.metrics)
        return {name: (arm.metrics[metric], [run[metric] for run in arm.runs.values()]) for name, arm in measured}

    return _arms(list(arms), {part.label(metric): scores(metric) for metric in metrics})


def _styles(part: PartResult) -> Iterator[tuple[str, dict[str, object]]]:
    for k, name in enumerate(part.arms):
        style = {"color": _COLOURS[k % len(_COLOURS)], "marker": _MARKERS[k % len(_MARKERS)], "markersize": 4}
        line = {"linewidth": 2 if name == "matched" else 1, "linestyle": "-" if k < len(_COLOURS) else "--"}
        yield name, style | line


def of_curves(part: PartResult) -> str | None:
    """The score along the shift, and the task's loss in training."""

    def sweep(axes: Axes) -> None:
        assert part.sweep
        label, levels = part.sweep
        for name, style in _styles(part):
            if set(levels) <= set(found := part.arms[name].metrics):
                axes.plot(list(levels.values()), [found[m].mean for m in levels], label=name, **style)  # type: ignore[arg-type]
        axes.set(xlabel=label, ylabel=part.measure)

    def losses(axes: Axes) -> None:
        for name, style in _styles(part):
            if curve := (arm := part.arms[name]).curve:
                steps = (np.arange(len(curve)) + 0.5) * arm.steps / len(curve)
                axes.plot(steps, curve, label=name, markevery=4, **style)  # type: ignore[arg-type]
        axes.set(xlabel="step", ylabel="the task's loss in training")

    panels = [sweep] * bool(part.sweep) + [losses] * any(arm.curve for arm in part.arms.values())

    def draw(figure: Figure) -> None:
        for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            panel(axes)
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", fontsize=8.5)

    return drawn(9.6 if len(panels) > 1 else 6.6, 3.3, draw) if panels else None


def of_samples(part: PartResult) -> str | None:
    """The rows of sample predictions that are pictures."""
    rows = {name: cells for name, cells in part.samples.items() if "png" in cells[0]}
    if not rows:
        return None
    pictures = {name: [imread(io.BytesIO(base64.b64decode(c["png"]))) for c in cells] for name, cells in rows.items()}
    first = next(iter(pictures.values()))

    def draw(figure: Figure) -> None:
        for line, (name, row) in zip(
            figure.subplots(len(rows), len(first), squeeze=False), pictures.items(), strict=True
        ):
            for k, (axes, picture) in enumerate(zip(line, row, strict=True), 1):
                axes.imshow(picture, interpolation="none")
                axes.set(xticks=[], yticks=[], frame_on=False)
                if row is first:
                    axes.set_title(str(k), fontsize=9.5)
            line[0].set_ylabel(name.replace(", ", ",\n"))

    height, width = first[0].shape[:2]
    return drawn(7.2, 0.3 + len(rows) * 1.35 * height / width, draw)

"""The scoreboard of a paper's blocks, and each block in full."""

import math
from collections.abc import Iterator

from matchproof.deep.runner.results import Experiment, PartResult
from matchproof.numerics.statistics import TRAINING_ALARM
from matchproof.reports import model
from matchproof.reports.content import training
from matchproof.reports.content.links import counted, number, slug
from matchproof.reports.model import Badge, Block, Fields, Figure, Fold, Line, Link, Paragraph, Section, Styled, Table
from matchproof.reports.phrases import change
from matchproof.reports.record import Scoreboard

_HOW = (
    "Each row goes from plain training to the matched arm. The gain is matched's advantage, whichever way the score "
    f"runs. Within a block, all intervals hold together with probability {1 - TRAINING_ALARM:.0%} (Bonferroni); they "
    "allow for the seeds and for the draw of the test rows."
)


def _anchor(block: str) -> str:
    return f"block-{slug(block)}"


def _scores(board: Scoreboard) -> list[Block]:
    found, rows = {experiment.block: experiment for experiment in board.results}, list[list[Line]]()
    for block in (block for block in board.titles if block in found):
        for part in found[block].parts:
            name = Link(_anchor(block), f"{block} {part.name}".strip()), Styled("note", f" {found[block].scale}")
            rows.append([name, part.paper, change(part), number(part.gain), *(Badge(a.word) for a in part.answers)])
    head = ("Block, scale", "The paper", "Ours", "Gain", "Beats plain?", "Beats the controls?", "Beats augmentation?")
    blocks: list[Block] = [Paragraph(("The paper's predictions: ", counted(board.outcomes)))]
    if board.is_recorded:
        text = "These results were recorded for this release, and not made by this command. Each block gives its own."
        blocks.insert(0, Paragraph(text, "note"))
    blocks += [Table(head, rows, (6, 9, 9, 13, 10, 10, 10)), Paragraph(f"{_HOW} {board.caveat}", "note")]
    if absent := [block for block in board.titles if block not in found]:
        blocks.append(Paragraph(f"Not run in this folder: {', '.join(absent)}."))
    if all(each.scale != "paper" for each in found.values()):
        on_gpu = any(not each.device.startswith("cpu") for each in found.values())
        blocks.append(Paragraph(f"Not run: the paper's scale{'' if on_gpu else ', and any GPU'}."))
    return blocks


def _arms(part: PartResult) -> Iterator[Block]:
    def rounded(value: float | None) -> str:
        return "failed" if value is None or math.isnan(value) else f"{value:.3g}"

    metrics = list(dict.fromkeys(metric for arm in part.arms.values() for metric in arm.metrics))
    for start in range(0, len(metrics), 3):
        some = metrics[start : start + 3]
        rows: list[list[Line]] = [
            [name, *(number(arm.metrics[m]) if m in arm.metrics else "" for m in some)]
            for name, arm in part.arms.items()
        ]
        yield Table(("Arm", *map(part.label, some)), rows)
    tuning = [
        (
            name,
            f"{arm.knob} {arm.strength:g}" * bool(arm.knob),
            "; ".join(f"{strength:g}: {rounded(score)}" for strength, score in arm.trials),
            f"{arm.steps:,}" * bool(arm.steps),
            f"{arm.seconds:.1f}",
        )
        for name, arm in part.arms.items()
    ]
    yield Table(("Arm", "Chosen", "On validation rows", "Steps", "Seconds"), tuning, (6, 6, 9, 2, 3))


def _samples(part: PartResult, stem: str) -> Iterator[Block]:
    from matchproof.reports import block_figures

    if part.samples:
        yield Paragraph((Styled("strong", "Sample predictions."), " Test rows at fixed places, for the first seed."))
    if pictures := block_figures.of_samples(part):
        yield Figure(f"{stem}-samples", pictures, "Test pictures, and what the arms make of them.")
    if texts := {name: [c["text"] for c in cells] for name, cells in part.samples.items() if "text" in cells[0]}:
        rows = [(str(k), *row) for k, row in enumerate(zip(*texts.values(), strict=True), 1)]
        widths = [min(max(map(len, (name[:13], *cells))), 30) + 2 for name, cells in texts.items()]
        yield Table(("Row", *(name[0].upper() + name[1:] for name in texts)), rows, (5, *widths))


def _part(part: PartResult, stem: str, *, drawn: bool) -> Iterator[Block]:
    """One part of a block: its answers, data and figures. `stem` starts the figures' names."""
    rows = [(a.question, [Paragraph((Badge(a.word), " ", a.reason))]) for a in part.answers]
    yield Fields(rows, "wide")
    yield from (Paragraph(caution, "alert") for caution in part.cautions)
    sizes = f"{part.sizes['training']:,} training rows and {part.sizes['test']:,} test rows"
    credit = f"Credit: {part.credit.rstrip('.')}. Guessing scores {part.chance:.3g}."
    spaces = " and ".join(f"rank {rank or d:g} in {d:,g} dimensions" for d, rank, _ in part.nuisance.values())
    yield Paragraph(f"Data: {part.data}; {sizes}. {credit}{f' Σ has {spaces}.' * bool(spaces)}", "note")
    if drawn:
        from matchproof.reports import block_figures

        yield Figure(f"{stem}-arms", block_figures.of_part(part), "Each arm's scores. The tables give the figures.")
        how = "Means with uncorrected 95% intervals; ticks are seeds. Lower TDI (over σ²) or D_N/D_S is less drift."
        yield Paragraph(how, "note")
        if curves := block_figures.of_curves(part):
            yield Figure(f"{stem}-curves", curves, "Each arm's mean score along the shift, and its loss in training.")
        yield from _samples(part, stem)
        yield Fold("Every arm's figures, tuning and cost.", list(_arms(part)))


def _block(experiment: Experiment, title: str, *, drawn: bool) -> Section:
    anchor = _anchor(experiment.block)
    made = f" on {experiment.hardware} ({experiment.device}): {experiment.minutes:.1f} minutes of one core or device."
    blocks: list[Block] = [
        Paragraph(experiment.protocol),
        Paragraph((Styled("code", experiment.command), made), "note"),
    ]
    for k, part in enumerate(experiment.parts, 1):
        own = f"{anchor}-{slug(part.name)}"
        inner = list(_part(part, f"{anchor}-{k}" if experiment.parts[1:] else anchor, drawn=drawn))
        blocks += [Section(own, part.name[0].upper() + part.name[1:], inner)] if part.name else inner
    table = training.predictions(experiment.findings, "Advantage", experiment.parts)
    outcomes = counted(finding.outcome for finding in experiment.findings)
    blocks.append(table if drawn else Fold(("Its predictions: ", outcomes), [table]))
    departures = model.Listing([[Paragraph(text)] for text in experiment.departures])
    blocks.append(Fold(f"The {len(experiment.departures)} departures from the paper's protocol.", [departures]))
    return Section(anchor, f"{experiment.block}: {title}", blocks, "card")


def section(board: Scoreboard) -> Section:
    known = (each for each in board.results if each.block in board.titles)
    cards = [_block(each, board.titles[each.block], drawn=not board.is_recorded) for each in known]
    return Section("scoreboard", board.name.capitalize(), [*_scores(board), *cards])

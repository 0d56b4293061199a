"""An experiment that was trained in memory: its answers in plain words, then its predictions and arms."""

from collections.abc import Iterator, Sequence

from matchproof.deep.runner.results import BlockResult, Comparison, PartResult
from matchproof.numerics.statistics import TRAINING_ALARM
from matchproof.reports.content.links import number, slug
from matchproof.reports.model import Badge, Block, Fields, Figure, Line, Paragraph, Section, Styled, Table
from matchproof.reports.phrases import measure


def predictions(comparisons: Sequence[Comparison], difference: str, parts: Sequence[PartResult] = ()) -> Table:
    """A row for each prediction. `difference` heads the column of intervals."""

    def row(c: Comparison) -> tuple[Line, ...]:
        text = (c.prediction.text, Styled("note", f" ({c.remark})") if c.remark else ())
        return Badge(c.outcome), text, c.prediction.source, measure(c, parts), number(c.difference)

    return Table(("Outcome", "Prediction", "From", "Measure", difference), [*map(row, comparisons)], (5, 8, 3, 5, 7))


def _answers(block: BlockResult) -> Section:
    blocks: list[Block] = []
    for answer in block.answers:
        blocks.append(Paragraph((f"{answer.question} ", Badge(answer.word)), "lead"))
        blocks.append(Paragraph(answer.reason))
    blocks += [Paragraph(caution, "alert") for caution in block.cautions]
    if block.preflight:
        rows = [(name.capitalize(), [Paragraph(text)]) for name, text in block.preflight]
        blocks.append(Section("preflight", "Before training", [Fields(rows)], "card"))
    return Section("answers", "Answers", blocks)


def _block(block: BlockResult, k: int) -> Section:
    from matchproof.reports.block_figures import of_block

    seeds = len({run.seed for run in block.runs})
    arms = [(arm, *(number(found[metric]) for metric in block.metrics)) for arm, found in block.arms.items()]
    means = f"Means over {seeds} paired seeds with 95% intervals; ticks are single seeds. Trained on {block.device}. "
    blocks: list[Block] = [
        Figure(f"training-{k}", of_block(block), "Each arm's accuracy and drift. The tables give the figures."),
        Paragraph(block.protocol, "note"),
        Paragraph(f"{means}Lower TDI and D_N/D_S mean less drift.", "note"),
        predictions(block.comparisons, "Paired difference"),
        Paragraph(f"These intervals hold together with probability {1 - TRAINING_ALARM:.0%} (Bonferroni).", "note"),
        Table(("Arm", *block.metrics.values()), arms),
    ]
    return Section(f"block-{slug(block.block)}", block.block, blocks, "card")


def sections(blocks: Sequence[BlockResult]) -> Iterator[Section]:
    yield from (_answers(block) for block in blocks if block.answers)
    if blocks:
        yield Section("training", "Training", [_block(block, k) for k, block in enumerate(blocks, 1)])

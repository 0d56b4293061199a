"""Simulations and training runs."""

from collections.abc import Iterator

from matchproof.deep.runner.results import BlockResult
from matchproof.numerics.statistics import TRAINING_ALARM
from matchproof.numerics.studies import Finding, Study
from matchproof.reports.content import answers
from matchproof.reports.content.links import Links, slug
from matchproof.reports.model import Badge, Block, Figure, Fold, Line, Paragraph, Section, Styled, Table
from matchproof.reports.phrases import interval, measure
from matchproof.reports.record import Record


def finding_line(finding: Finding) -> Line:
    measured = (" Measured: ", Styled("number", interval(finding.measured)), ".") if finding.measured else ()
    return Badge(finding.outcome), f" {finding.text.rstrip('.')}.", measured


def _study(study: Study, record: Record, links: Links) -> Section:
    from matchproof.reports import figures

    anchor = f"study-{slug(study.id)}"
    blocks: list[Block] = []
    if study.panels or study.bars:
        blocks.append(Figure(anchor, figures.of_study(study), f"{study.title}. The findings give the figures."))
    blocks += [Paragraph(study.method, "note"), *(Paragraph(finding_line(finding)) for finding in study.findings)]
    if study.table:
        blocks.append(Table(study.table[0], study.table[1:]))
    named = {claim for finding in study.findings for claim in finding.claims}
    if claims := [Paragraph(links.judged(result)) for result in record.results if result.claim.id in named]:
        blocks.append(Fold("The claims that this bears on.", claims))
    return Section(anchor, study.title, blocks, "card")


def _block(block: BlockResult, k: int) -> Section:
    from matchproof.reports import figures

    anchor, seeds = f"block-{slug(block.block)}", len({run.seed for run in block.runs})
    predictions = [
        (
            Badge(c.outcome),
            c.prediction.text,
            c.prediction.source,
            measure(c),
            Styled("number", interval(c.difference)),
        )
        for c in block.comparisons
    ]
    arms: list[list[Line]] = [
        [arm, *(Styled("number", interval(found[m])) for m in block.metrics)] for arm, found in block.arms.items()
    ]
    means = f"Means over {seeds} paired seeds with 95% intervals; ticks are single seeds. Trained on {block.device}. "
    blocks: list[Block] = [
        Figure(f"training-{k}", figures.of_block(block), "Each arm's accuracy and drift. The tables give the figures."),
        Paragraph(block.protocol, "note"),
        Paragraph(f"{means}Lower TDI and D_N/D_S mean less drift.", "note"),
        Table(("Outcome", "Prediction", "From", "Measure", "Paired difference"), predictions, (4, 8, 4, 4, 6)),
        Paragraph(
            f"These intervals hold together with probability {100 * (1 - TRAINING_ALARM):g}% (Bonferroni).", "note"
        ),
        Table(("Arm", *block.metrics.values()), arms),
    ]
    return Section(anchor, block.block, blocks, "card")


def sections(record: Record, links: Links) -> Iterator[Section]:
    if record.studies:
        how = "A measurement never proves or refutes a claim. Each outcome judges the sentence beside it."
        studies = [_study(study, record, links) for study in record.studies]
        yield Section("measurements", "Measurements", [Paragraph(how, "note"), *studies])
    yield from (answers.section(block) for block in record.blocks if block.answers)
    if record.blocks:
        yield Section("training", "Training", [_block(block, k) for k, block in enumerate(record.blocks, 1)])

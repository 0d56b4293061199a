"""What the recipe found, in plain words."""

from matchproof.deep.runner.results import BlockResult
from matchproof.reports.model import Badge, Block, Fields, Paragraph, Section


def section(block: BlockResult) -> Section:
    blocks: list[Block] = []
    for answer in block.answers:
        blocks.append(Paragraph((f"{answer.question} ", Badge(answer.word)), "lead"))
        blocks.append(Paragraph(answer.reason))
    blocks += [Paragraph(caution, "alert") for caution in block.cautions]
    if block.preflight:
        rows = [(name.capitalize(), [Paragraph(text)]) for name, text in block.preflight]
        blocks.append(Section("preflight", "Before training", [Fields(rows)], "card"))
    return Section("answers", "Answers", blocks)

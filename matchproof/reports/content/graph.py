"""The dependency graph as SVG. It carries its colours for paper; the page's style sheet overrides them by class."""

import math
import textwrap
from collections.abc import Sequence
from itertools import pairwise

from markupsafe import escape

from matchproof.checking.standing import CORE, DEPENDS, Standing
from matchproof.reports import layout
from matchproof.reports.content.links import Links
from matchproof.reports.model import TONES, Badge, plain

WIDTH, HEIGHT, COLUMN, ROW, MARGIN = 196, 66, 236, 78, 5
LABEL_LENGTH, NAME_LENGTH = 28, 32
# Letters times font size, for a bold label to stay in its box even in a wide font.
LABEL_ROOM = 280
# A larger graph could not be read.
MAX_NODES, MAX_ARROWS = 150, 400
# TeX cannot measure a much larger picture.
MAX_PIXELS = 10_000
_FONTS = "Helvetica, Arial, Liberation Sans, Libertinus Serif, sans-serif"
# A box has room for about thirty letters.
_SHORT = {CORE: "core proved", DEPENDS: "depends on reading"}
_PROOFS = {"invalid": "; proof gap", "slip": "; proof slip", "valid": "; proof valid"}
_GREY, _RED = "#6e7781", f"#{TONES['bad'].ink}"


def _corner(cell: layout.Cell) -> tuple[int, int]:
    return MARGIN + cell[0] * COLUMN, MARGIN + cell[1] * ROW


def _arrow(cells: list[layout.Cell], *, is_tainted: bool) -> str:
    points = [(x, y + HEIGHT // 2) for x, y in map(_corner, cells)]
    path = f"M{points[0][0] + WIDTH} {points[0][1]}"
    for (x0, y0), (x1, y1) in pairwise(points):
        middle = (x0 + WIDTH + x1) // 2 - 3
        path += f"H{x0 + WIDTH}C{middle} {y0} {middle} {y1} {x1 - 7} {y1}"
    (x, y), dashes = points[-1], ' stroke-dasharray="5 3"' * is_tainted
    return (
        f'<g class="arrow{" tainted" * is_tainted}" color="{_RED if is_tainted else _GREY}">'
        f'<path d="{path}" fill="none" stroke="currentColor" stroke-width="1.4"{dashes}/>'
        f'<path d="M{x} {y}l-8 -4v8z" fill="currentColor"/></g>'
    )


def _node(standing: Standing, cell: layout.Cell, anchor: str) -> str:
    entry, badge, is_marked = standing.entry, Badge(standing.statement), bool(standing.rests_on_refuted)
    tone, (x, y) = TONES[badge.tone], _corner(cell)
    status = _SHORT.get(standing.statement, standing.statement) + _PROOFS.get(standing.proof, "")
    lines = textwrap.wrap(plain(entry.name), NAME_LENGTH, max_lines=2, placeholder="…")
    name = "".join(
        f'<text x="8" y="{30 + 13 * k}" font-size="11.5">{escape(line)}</text>' for k, line in enumerate(lines)
    )
    label = plain(standing.label)
    label = label if len(label) <= LABEL_LENGTH else f"{label[: LABEL_LENGTH - 1]}…"
    label += " ‡" * is_marked
    size = min(13, LABEL_ROOM // max(len(label), 1))
    about = f"{', '.join(filter(None, (standing.label, entry.name)))}: {standing.phrase}."
    about = plain(about + f" Rests on {', '.join(standing.rests_on_refuted)}, failing wholly or in part." * is_marked)
    border = f'stroke="{_RED}" stroke-width="2" stroke-dasharray="5 3"' if is_marked else f'stroke="#{tone.ink}"'
    return (
        f'<a href="#{anchor}" class="{badge.tone}{" marked" * is_marked}" aria-label="{escape(about)}">'
        f'<title>{escape(about)}</title><g transform="translate({x} {y})" fill="#{tone.ink}">'
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="5" fill="#{tone.fill}" {border}/>'
        f'<text x="8" y="16" font-size="{size}" font-weight="bold">{escape(label)}</text>'
        # Typst sets a whole text in the font that has its sign, which may be too wide.
        f'{name}<text x="8" y="59" font-size="11.5">{tone.sign}</text>'
        f'<text x="22" y="59" font-size="11.5" font-weight="bold">{status}</text></g></a>'
    )


def uses(standings: Sequence[Standing]) -> dict[str, list[str]]:
    """For each of these results, those among them that it rests on."""
    sources = {standing.entry.source for standing in standings}
    return {one.entry.source: [used for used in one.entry.rests_on if used in sources] for one in standings}


def drawable(standings: Sequence[Standing]) -> Sequence[Standing]:
    """The results to draw: all if they are few, or else those with an arrow, or else none."""
    arrows = [(used, source) for source, below in uses(standings).items() for used in below]
    ends = {source for arrow in arrows for source in arrow}
    if len(arrows) > MAX_ARROWS or len(ends) > MAX_NODES:
        return []
    return standings if len(standings) <= MAX_NODES else [one for one in standings if one.entry.source in ends]


def svg(standings: Sequence[Standing], links: Links) -> str:
    by_source, placed = {standing.entry.source: standing for standing in standings}, layout.place(uses(standings))
    tainted = {source for source, one in by_source.items() if one.has_failed or one.rests_on_refuted}
    arrows = [_arrow(cells, is_tainted=start in tainted) for (start, _), cells in placed.paths.items()]
    nodes = [_node(one, placed.cells[source], links.of_result(one)) for source, one in by_source.items()]
    left, top = (max(along) for along in zip(*map(_corner, placed.cells.values()), strict=True))
    width, height = left + WIDTH + MARGIN, top + HEIGHT + MARGIN
    shrink = math.ceil(max(width, height) / MAX_PIXELS)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width // shrink}" height="{height // shrink}" '
        f'viewBox="0 0 {width} {height}" style="--width: {width}px" '
        f'font-family="{_FONTS}">{"".join(arrows)}{"".join(nodes)}</svg>'
    )

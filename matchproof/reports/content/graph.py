"""The dependency graph as SVG. It carries its colours for paper; the page's style sheet overrides them by class."""

import textwrap
from collections.abc import Sequence
from itertools import pairwise

from markupsafe import escape

from matchproof.checking.standing import CORE, DEPENDS, Standing
from matchproof.reports import layout
from matchproof.reports.content.links import Links
from matchproof.reports.model import TONES, Badge

WIDTH, HEIGHT, COLUMN, ROW, MARGIN = 196, 66, 236, 78, 5
NAME_LENGTH = 32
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
    lines = textwrap.wrap(entry.name, NAME_LENGTH, max_lines=2, placeholder="…")
    name = "".join(
        f'<text x="8" y="{30 + 13 * k}" font-size="11.5">{escape(line)}</text>' for k, line in enumerate(lines)
    )
    about = f"{standing.label}, {entry.name}: {standing.phrase}."
    about += f" Rests on {', '.join(standing.rests_on_refuted)}, refuted wholly or in part." * is_marked
    border = f'stroke="{_RED}" stroke-width="2" stroke-dasharray="5 3"' if is_marked else f'stroke="#{tone.ink}"'
    return (
        f'<a href="#{anchor}" class="{badge.tone}{" marked" * is_marked}" aria-label="{escape(about)}">'
        f'<title>{escape(about)}</title><g transform="translate({x} {y})" fill="#{tone.ink}">'
        f'<rect width="{WIDTH}" height="{HEIGHT}" rx="5" fill="#{tone.fill}" {border}/>'
        f'<text x="8" y="16" font-size="13" font-weight="bold">{escape(standing.label)}{" ‡" * is_marked}</text>'
        # Typst sets a whole text in the font that has its sign, which may be too wide.
        f'{name}<text x="8" y="59" font-size="11.5">{tone.sign}</text>'
        f'<text x="22" y="59" font-size="11.5" font-weight="bold">{status}</text></g></a>'
    )


def svg(standings: Sequence[Standing], links: Links) -> str:
    by_source = {standing.entry.source: standing for standing in standings}
    placed = layout.place({key: [s for s in one.entry.rests_on if s in by_source] for key, one in by_source.items()})
    tainted = {source for source, one in by_source.items() if one.is_fallen or one.rests_on_refuted}
    arrows = [_arrow(cells, is_tainted=start in tainted) for (start, _), cells in placed.paths.items()]
    nodes = [_node(one, placed.cells[source], links.of_result(one)) for source, one in by_source.items()]
    left, top = (max(along) for along in zip(*map(_corner, placed.cells.values()), strict=True))
    width, height = left + WIDTH + MARGIN, top + HEIGHT + MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{_FONTS}">{"".join(arrows)}{"".join(nodes)}</svg>'
    )

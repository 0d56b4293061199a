"""Places a directed graph with no circles on a grid, so that every arrow points to the right."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import combinations, count, pairwise, product

LEAST_COLUMNS = 5
STARTS = 8
# Of the search for fewer crossings: moves in one sweep, times the cost of judging one.
MAX_WORK = 100_000
# A node, or the place where an arrow from a node crosses a column.
Item = str | tuple[str, int]
Cell = tuple[int, int]


@dataclass(frozen=True)
class Layout:
    """Each node's cell, as (column, row), and each arrow's path: one cell of each column, and no node between."""

    cells: dict[str, Cell]
    paths: dict[tuple[str, str], list[Cell]]


def _components(parents: Mapping[str, Sequence[str]]) -> list[list[str]]:
    groups = {node: {node} for node in parents}
    for node, above in parents.items():
        merged = groups[node].union(*(groups[parent] for parent in above))
        groups |= dict.fromkeys(merged, merged)
    ordered = dict.fromkeys(tuple(other for other in parents if other in groups[node]) for node in parents)
    return sorted(map(list, ordered), key=lambda nodes: len(nodes) == 1)


def _columns(parents: Mapping[str, Sequence[str]]) -> dict[str, int]:
    order, columns = list(TopologicalSorter(parents).static_order()), dict[str, int]()
    for node in order:
        columns[node] = max((columns[parent] + 1 for parent in parents[node]), default=0)
    # A node moves right, up to its nearest child, unless that lengthens more arrows than it shortens.
    for node in reversed(order):
        children = [columns[child] for child in parents if node in parents[child]]
        if len(children) > len(parents[node]):
            columns[node] = min(children) - 1
    return columns


def _rows(layers: list[list[Item]], links: list[tuple[Item, Item]], start: int) -> tuple[int, dict[Item, int]]:
    """The least cost found, and each item's row. One moves at a time, for fewer crossings or flatter arrows."""
    height = max(map(len, layers))
    slots: list[list[Item | None]] = [[*layer, *[None] * (height - len(layer))] for layer in layers]
    shuffle = random.Random(start).shuffle
    for slot in slots if start else ():
        shuffle(slot)
    bundles = [[link for link in links if link[0] in layer] for layer in layers]

    def rows() -> dict[Item, int]:
        return {item: row for layer in slots for row, item in enumerate(layer) if item is not None}

    def cost() -> int:
        row = rows()
        pairs = (pair for bundle in bundles for pair in combinations(bundle, 2))
        crossings = sum((row[a] - row[c]) * (row[b] - row[d]) < 0 for (a, b), (c, d) in pairs)
        return 50 * crossings + sum((row[a] - row[b]) ** 2 for a, b in links)

    best, before = cost(), None
    while best != before:
        before = best
        for layer, i, j in product(slots, range(height), range(height)):
            layer.insert(j, layer.pop(i))
            if (found := cost()) < best:
                best = found
            else:
                layer.insert(i, layer.pop(j))
    return best, rows()


def _arranged(layers: list[list[Item]], links: list[tuple[Item, Item]]) -> dict[Item, int]:
    """Each item's row: by search if that is quick, and otherwise in the order of its parents' rows."""
    height = max(map(len, layers))
    if len(layers) * height**2 * (len(links) ** 2 // len(layers) + len(links)) <= MAX_WORK:
        return min((_rows(layers, links, start) for start in range(STARTS)), key=lambda found: found[0])[1]
    rows: dict[Item, int] = {}
    above = {end: start for start, end in links}
    for layer in layers:
        ordered = sorted(layer, key=lambda item: rows[above[item]] if item in above else height)
        rows |= {item: row for row, item in enumerate(ordered)}
    return rows


def place(parents: Mapping[str, Sequence[str]]) -> Layout:
    """The layout, in which each connected part gets the first rectangle that is free, reading from the top."""
    columns = _columns(parents)
    width = max([LEAST_COLUMNS, *(column + 1 for column in columns.values())])
    cells, routes, taken = dict[Item, Cell](), dict[tuple[str, str], list[Item]](), set[Cell]()
    for nodes in _components(parents):
        own: dict[tuple[str, str], list[Item]] = {
            (parent, node): [parent, *((parent, k) for k in range(columns[parent] + 1, columns[node])), node]
            for node in nodes
            for parent in parents[node]
        }
        items = dict.fromkeys([*nodes, *(item for route in own.values() for item in route)])
        column = {item: columns[item] if isinstance(item, str) else item[1] for item in items}
        layers = [[item for item in items if column[item] == k] for k in range(max(column.values()) + 1)]
        links = list(dict.fromkeys(link for route in own.values() for link in pairwise(route)))
        rows = _arranged(layers, links)
        shape = list(product(range(len(layers)), range(max(rows.values()) + 1)))
        corners = ((left, top) for top in count() for left in range(width - len(layers) + 1))
        left, top = next((x, y) for x, y in corners if taken.isdisjoint((x + i, y + j) for i, j in shape))
        taken |= {(left + i, top + j) for i, j in shape}
        cells |= {item: (left + column[item], top + rows[item]) for item in items}
        routes |= own
    paths = {arrow: [cells[item] for item in route] for arrow, route in routes.items()}
    return Layout({node: cells[node] for node in parents}, paths)

"""A selection of cells, such as t[*, A .. C], and how two selections pair up."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from matchproof.tables.audit.budget import spend
from matchproof.tables.audit.terms import Operation, Term
from matchproof.theory.language.spelling import ExpressionError


@dataclass(frozen=True)
class Axis:
    """The labels of the selected rows or columns. `starred` says that * selected them, in no chosen order."""

    labels: tuple[str, ...] = ("",)
    starred: bool = False


@dataclass(frozen=True)
class Selection:
    """A grid of terms by position. Empty cells have none."""

    terms: dict[tuple[int, int], Term]
    rows: Axis = Axis()
    columns: Axis = Axis()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.labels), len(self.columns.labels)

    def transposed(self) -> "Selection":
        return Selection({(j, i): term for (i, j), term in self.terms.items()}, self.columns, self.rows)

    def each(self, change: Callable[[Term], Term]) -> "Selection":
        spend(len(self.terms))
        return Selection({at: change(term) for at, term in self.terms.items()}, self.rows, self.columns)


def single(term: Term) -> Selection:
    return Selection({(0, 0): term})


def _aligned(left: Axis, right: Axis) -> tuple[Axis, list[tuple[int, int]]]:
    """The axis of the result, and the pair of positions behind each entry. One label pairs with all the others."""
    m, n = len(left.labels), len(right.labels)
    if m == 1 or n == 1:
        return left if n == 1 else right, [(i, j) for i in range(m) for j in range(n)]
    if left.starred and right.starred and left.labels != right.labels:
        # Two tables need not list their methods in the same order.
        names, others = ([label.casefold() for label in axis.labels] for axis in (left, right))
        ours, theirs, place = Counter(names), Counter(others), {x: j for j, x in enumerate(others)}
        shared = [(i, place[x]) for i, x in enumerate(names) if ours[x] == theirs[x] == 1]
        if len(shared) < min(m, n):
            raise ExpressionError("* pairs cells by their labels, and these differ; list them in order, as in A | B")
        return Axis(tuple(left.labels[i] for i, _ in shared), True), shared
    if m != n:
        raise ExpressionError(f"{m} figures cannot be paired with {n}")
    return left, [(k, k) for k in range(m)]


def _paired(left: Selection, right: Selection) -> tuple[Axis, Axis, dict[tuple[int, int], tuple[Term, Term]]]:
    """The axes of the result, and the pair of terms at each position. A row may pair with a column."""
    if min(left.shape) == min(right.shape) == 1 and (left.shape[0] == 1) != (right.shape[0] == 1):
        right = right.transposed() if max(left.shape) > 1 else right
    (rows, down), (columns, across) = _aligned(left.rows, right.rows), _aligned(left.columns, right.columns)
    spend(len(down) * len(across))
    found = {
        (i, j): (left.terms[a, c], right.terms[b, d])
        for i, (a, b) in enumerate(down)
        for j, (c, d) in enumerate(across)
        if (a, c) in left.terms and (b, d) in right.terms
    }
    return rows, columns, found


def pairs(left: Selection, right: Selection) -> Iterator[tuple[Term, Term]]:
    """The pairs of terms to compare. A cell is not paired with itself, so t[Ours, Acc] > t[*, Acc] says Ours leads."""
    return (pair for pair in _paired(left, right)[2].values() if pair[0] != pair[1])


def combined(name: str, left: Selection, right: Selection) -> Selection:
    """The operation `name` on each pair of terms."""
    rows, columns, found = _paired(left, right)
    return Selection({at: Operation(name, pair) for at, pair in found.items()}, rows, columns)


def reduced(name: str, selections: list[Selection]) -> Selection:
    """The mean, sum, min or max of all the terms; but of each row for t[*, A .. C], and column for t[A .. C, *]."""
    selection = selections[0]
    if len(selections) == 1 and min(selection.shape) > 1 and selection.rows.starred != selection.columns.starred:
        if selection.columns.starred:
            return reduced(name, [selection.transposed()]).transposed()
        lines: dict[int, list[Term]] = {}
        for (i, _), term in selection.terms.items():
            lines.setdefault(i, []).append(term)
        return Selection({(i, 0): Operation(name, tuple(terms)) for i, terms in lines.items()}, selection.rows)
    terms = [term for selection in selections for term in selection.terms.values()]
    return single(Operation(name, tuple(terms))) if terms else Selection({})

"""Several cells at once, and how two such selections pair up."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from matchproof.tables.audit.budget import spend
from matchproof.tables.audit.terms import Operation, Term
from matchproof.theory.language.spelling import ExpressionError


@dataclass(frozen=True)
class Axis:
    """`starred` says that it was written as *, and so that its order was not chosen."""

    labels: tuple[str, ...] = ("",)
    starred: bool = False


@dataclass(frozen=True)
class Block:
    """Empty cells are not among the `terms`."""

    terms: dict[tuple[int, int], Term]
    rows: Axis = Axis()
    columns: Axis = Axis()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows.labels), len(self.columns.labels)

    def transposed(self) -> "Block":
        return Block({(j, i): term for (i, j), term in self.terms.items()}, self.columns, self.rows)

    def each(self, change: Callable[[Term], Term]) -> "Block":
        spend(len(self.terms))
        return Block({at: change(term) for at, term in self.terms.items()}, self.rows, self.columns)


def single(term: Term) -> Block:
    return Block({(0, 0): term})


def _aligned(left: Axis, right: Axis) -> tuple[Axis, list[tuple[int, int]]]:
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


def _paired(left: Block, right: Block) -> tuple[Axis, Axis, dict[tuple[int, int], tuple[Term, Term]]]:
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


def pairs(left: Block, right: Block) -> Iterator[tuple[Term, Term]]:
    """A cell is not compared with itself, so t[Ours, Acc] > t[*, Acc] says that Ours leads."""
    return (pair for pair in _paired(left, right)[2].values() if pair[0] != pair[1])


def combined(name: str, left: Block, right: Block) -> Block:
    rows, columns, found = _paired(left, right)
    return Block({at: Operation(name, pair) for at, pair in found.items()}, rows, columns)


def reduced(name: str, blocks: list[Block]) -> Block:
    """One figure; or, for t[*, A .. C], one for each row, and for t[A .. C, *], one for each column."""
    block = blocks[0]
    if len(blocks) == 1 and min(block.shape) > 1 and block.rows.starred != block.columns.starred:
        if block.columns.starred:
            return reduced(name, [block.transposed()]).transposed()
        lines: dict[int, list[Term]] = {}
        for (i, _), term in block.terms.items():
            lines.setdefault(i, []).append(term)
        return Block({(i, 0): Operation(name, tuple(terms)) for i, terms in lines.items()}, block.rows)
    terms = [term for block in blocks for term in block.terms.values()]
    return single(Operation(name, tuple(terms))) if terms else Block({})

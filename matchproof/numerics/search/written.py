"""Simple points with every entry written out: for small ones, and for claims on blocks, `kron` and `vec`."""

from matchproof.numerics.exact import compact
from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.point import LARGEST_WRITTEN_SIZE, Point
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators import OPERATORS, hints_of
from matchproof.theory.sizes import length
from matchproof.theory.tree import Expr, Variable

WRITTEN_RUNGS = (LARGEST_WRITTEN_SIZE, 16, 9)
# The most operations on entries that judging one point may take, and the longest side of any value in it.
MAX_OPERATIONS, MAX_SIDE = 100_000, 1_000


def needs_writing_out(claim: Claim) -> bool:
    """Whether some operator has no value where alike coordinates are hidden."""
    return not all(OPERATORS[node.op].at_large_sizes for node in claim.nodes if node.op in OPERATORS)


def is_affordable(claim: Claim, point: Point) -> bool:
    """Whether the claim can be judged at these sizes with every entry written out."""
    sides = [length(size, point.sizes) for size in claim.compound_sizes]
    if max(point.sizes.values()) > LARGEST_WRITTEN_SIZE or max(sides, default=1) > MAX_SIDE:
        return False
    return sum(_operations(condition, point, {}) for condition in (*claim.conditions, claim.show)) <= MAX_OPERATIONS


def _operations(node: Expr, point: Point, positions: dict[str, int]) -> int:
    """About how many operations on entries the node takes. `positions` counts those of each index that is bound."""
    if isinstance(bound := node.value, Variable) and node.op not in ("var", "normal", "haar"):
        rows, columns = point.extent(bound.shape)
        positions = positions | {bound.name: rows * columns}
    shapes = [point.extent(part.shape) for part in (node, *node.args) if part.shape]
    is_cubic = hints_of(node.op).is_cubic or node.op in ("det", "rank", "is_psd", "is_pd")
    own = max((rows * columns for rows, columns in shapes), default=1)
    own *= min(map(max, shapes)) if node.op == "@" else max(map(min, shapes)) if is_cubic else 1
    for name in node.free & positions.keys():
        own *= positions[name]
    return own + sum(_operations(arg, point, positions) for arg in node.args)


def written_out(claim: Claim, point: Point) -> Point:
    values = {}
    for variable in claim.variables:
        extent = point.extent(variable.shape)
        value = values[variable.name] = point.values[variable.name]
        if value.shape != extent:
            values[variable.name] = exact(compact.first(compact.written(value.tolist(), extent), *extent))
    return Point(point.sizes, values)

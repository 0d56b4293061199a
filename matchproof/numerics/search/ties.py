"""Coincidences between variables that independent draws never make, and at which many claims fail."""

from collections.abc import Iterator, Sequence

from matchproof.numerics.exact.draws import Palette, eye
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.affine import rational_value
from matchproof.numerics.search.lines import movable
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import SYMMETRIC_TYPES, Expr, Variable, use


class Ties:
    """A variable may equal a term of the claim, or lie in the range or the kernel of another variable."""

    def __init__(self, claim: Claim) -> None:
        self._variables, names = claim.variables, {variable.name for variable in claim.variables}
        terms = [
            (v, node)
            for v in movable(claim.variables)
            for node in claim.nodes
            if node.shape == v.shape
            and node.op not in ("var", "normal")
            and node.free
            and node.free <= names - {v.name}
        ]
        # A term with a name is the likelier to matter, as a minimiser does.
        self._terms = terms + [(v, node) for v, node in terms if node.label] * 4

    def drawn(self, point: Point, palette: Palette, meter: Meter) -> tuple[Point, str | None]:
        """The point with one variable tied if that can be done, and its name."""
        if self._variables and palette.choose(3):
            variable = palette.pick(self._variables)
            if tied := next(confined(point, variable, self._variables, palette, meter), None):
                return tied, variable.name
        if self._terms:
            variable, node = palette.pick(self._terms)
            if (value := rational_value(point, node, meter)) is not None:
                return point.updated(variable.name, value), variable.name
        return point, None


def confined(
    point: Point, variable: Variable, others: Sequence[Variable], palette: Palette, meter: Meter
) -> Iterator[Point]:
    """The variable projected on the range of another, and on the complement of that, where these are proper."""
    if variable.kind not in ("vector", "matrix", "symmetric", "psd"):
        return
    spaces = [
        use(other) for other in others if other != variable and other.kind not in ("index", "pd") and not other.of
    ]
    spaces += [Expr("T", (x,), x.dims[::-1]) for x in spaces if x.value.kind == "matrix"]
    spaces = [x for x in spaces if x.dims[0] in variable.shape and x.dims[0] != 1]
    value = point.values[variable.name]
    while spaces:
        x = spaces.pop(palette.choose(len(spaces)))
        size = x.dims[0]
        onto = rational_value(point, Expr("@", (x, Expr("pinv", (x,), x.dims[::-1])), (size, size)), meter)
        if onto is None or onto.trace() in (0, len(onto)):
            continue
        by_rows = variable.shape[0] == size and (variable.shape[1] != size or palette.choose(2) == 0)
        for projector in (onto, eye(len(onto)) - onto)[:: palette.pick((1, -1))]:
            meter.spent += value.size * len(onto)
            if variable.kind in SYMMETRIC_TYPES:
                yield point.updated(variable.name, projector @ value @ projector)
            else:
                yield point.updated(variable.name, projector @ value if by_rows else value @ projector)

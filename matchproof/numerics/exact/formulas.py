"""A function of a point written out: as a tree that can be typeset, as text, and as a report holds it."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

from matchproof.numerics.exact.family import Maximum, Member, Piecewise
from matchproof.numerics.exact.field import Matrix
from matchproof.theory.language import shapes
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.printer import Printer
from matchproof.theory.language.shapes import make
from matchproof.theory.tree import Expr, Variable, entry, number, use

MAX_CHAIN = 40


def _combination(terms: Iterable[tuple[Fraction, Expr | None]]) -> Expr:
    """The sum of these multiples, where None stands for 1."""
    kept, total = [term for term in terms if term[0]], None
    if len(kept) > MAX_CHAIN:
        # A long chain would be too deep to print.
        return make("+", _combination(kept[: len(kept) // 2]), _combination(kept[len(kept) // 2 :]))
    for c, factor in kept:
        top = number(abs(c.numerator))
        part = top if factor is None else factor if top.value == 1 else make("*", top, factor)
        part = part if c.denominator == 1 else make("/", part, number(c.denominator))
        total = make("+" if c > 0 else "-", total, part) if total else part if c > 0 else make("neg", part)
    return total or number(0)


def _component(f: Piecewise, k: int, x: list[Expr]) -> Expr:
    two, terms = number(2), list[tuple[Fraction, Expr | None]]()
    for i, j in combinations_with_replacement(range(len(x)), 2):
        c = f.curvature[i, j]
        terms.append((c / 2, make("**", x[i], two)) if i == j else (c, make("*", x[i], x[j])))
    terms += [*zip(f.slope[:, k], x, strict=True), (f.offset[k, 0], None)]
    for ridge in f.ridges:
        for place, jump, bend in ridge.knots:
            r = make("relu", _combination([*zip(ridge.form.flat, x, strict=True), (-place, None)]))
            terms += [(jump * ridge.direction[k, 0], r), (bend * ridge.direction[k, 0] / 2, make("**", r, two))]
    return _combination(terms)


def tree(f: Member, argument: str = "x") -> Expr:
    """Its value at a variable of this name, whose entries count from 0."""
    d, m = f.dims
    whole = use(Variable(argument, "vector", (d,)))
    x = [whole] if d == 1 else [entry(whole, Expr("basis", shape=(d, 1), value=k)) for k in range(d)]
    if isinstance(f, Maximum):
        return make("max", *(_component(piece, 0, x) for piece in f.pieces))
    assert isinstance(f, Piecewise)
    return _component(f, 0, x) if m == 1 else shapes.block([[_component(f, k, x)] for k in range(m)])


@cache
def _printer() -> Printer:
    return Printer(parse_claim("formula", {"show": "0 == 0"}))


def text(f: Member) -> str:
    """Its value at x, in the claim language."""
    return _printer().text(tree(f))


def _rows(matrix: Matrix) -> list[list[str]]:
    return [[str(x) for x in row] for row in matrix]


def _parts(f: Piecewise) -> dict[str, Any]:
    ridges = [
        {
            "form": [*map(str, ridge.form.flat)],
            "knots": [[*map(str, knot)] for knot in ridge.knots],
            "direction": [*map(str, ridge.direction.flat)],
        }
        for ridge in f.ridges
    ]
    plain = {"curvature": _rows(f.curvature), "slope": _rows(f.slope), "offset": [*map(str, f.offset.flat)]}
    return plain | {"ridges": ridges}


def stored(f: Member) -> dict[str, Any]:
    """Its `formula`, and its parts under the names of their fields."""
    if isinstance(f, Maximum):
        return {"formula": text(f), "pieces": [*map(_parts, f.pieces)]}
    assert isinstance(f, Piecewise)
    return {"formula": text(f), **_parts(f)}

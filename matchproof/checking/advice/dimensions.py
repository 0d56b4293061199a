"""Nearby claims with a size where one was lost: n, its root or its logarithm."""

import ast
from collections.abc import Iterator

from matchproof.checking.advice import constants, formulas
from matchproof.checking.advice.constants import Site
from matchproof.checking.advice.formulas import Edit, Formula
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.printer import SUM

# The weakest come last, so that the first to hold is the sharpest.
_GROWTHS = ("log({})", "sqrt({})", "1/sqrt({})", "{}", "1/{}", "{}^2")


def _written_sizes(formula: Formula, sizes: tuple[str, ...]) -> Iterator[Site]:
    """Where a size is used as a number, with its root or logarithm if it has one."""
    inner: set[ast.AST] = set()
    for node in formula.values:
        is_candidate = formula.source.name(node) in sizes or formula.function(node) in ("sqrt", "log")
        if is_candidate and node not in inner and (tree := formula.tree(node)) and not tree.free:
            inner |= set(ast.walk(node))
            yield from [Site(formula, node, None)] * any(part.op == "size" for part in tree.walk())


def edits(claim: Claim) -> Iterator[Edit]:
    """Edits that put a size in the place of another or of a number, or as a factor, or add its logarithm."""
    places = formulas.statement(claim)
    replaced = [site for formula in places for site in _written_sizes(formula, claim.sizes)]
    replaced += [site for site in constants.written(places) if not site.is_plain]
    show, scaled = places[0], constants.scalable(claim)
    for growth in (each.format(size) for each in _GROWTHS for size in claim.sizes):
        yield from (site.becoming(growth) for site in replaced)
        yield from (site.times(growth) for site in scaled)
        for _, relation, right in formulas.links(show) if growth.startswith("log") else ():
            for sign in "+-" if relation is ast.Eq else "+" if relation in (ast.Lt, ast.LtE) else "-":
                lone = growth if sign == "+" else f"-{growth}"
                text = lone if show.source.number(right) == 0 else f"{show.text(right, SUM)} {sign} {growth}"
                yield show.edit(f"{'add' if sign == '+' else 'subtract'} {growth}", show.replacing(right, text))

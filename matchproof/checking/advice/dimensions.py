"""Nearby claims with a size where one was lost: n, its root or its logarithm. Or with one that is off by one."""

import ast
from collections.abc import Iterator

from matchproof.checking.advice import formulas, sites
from matchproof.checking.advice.formulas import Edit, Formula
from matchproof.checking.advice.sites import Site
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.printer import ATOM, SUM
from matchproof.theory.language.spelling import canonical

# The weakest come last, so that the first to hold is the sharpest.
_GROWTHS = ("log({})", "sqrt({})", "1/sqrt({})", "{}", "1/{}", "{}^2")


def _written_sizes(formula: Formula, sizes: tuple[str, ...]) -> Iterator[Site]:
    """Where a size is used as a number, with its root, power or logarithm if it has one."""
    inner: set[ast.AST] = set()
    for node in formula.values:
        base = node.left if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow) else node
        is_candidate = formula.source.name(base) in sizes or formula.function(node) in ("sqrt", "log")
        if is_candidate and node not in inner and (tree := formula.tree(node)) and not tree.free:
            inner |= set(ast.walk(node))
            yield from [Site(formula, node, None)] * any(part.op == "size" for part in tree.walk())


def _divides(site: Site) -> bool:
    """Whether it is a factor of a denominator, where the fastest growth is the sharpest."""
    quotients = (node for node in site.formula.nodes if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div))
    return any(site.node in formulas.factors(node.right) for node in quotients)


def _logarithms(show: Formula, size: str) -> Iterator[Edit]:
    for _, relation, right in formulas.links(show):
        for sign in "+-" if relation is ast.Eq else "+" if relation in (ast.Lt, ast.LtE) else "-":
            is_alone = show.source.number(right) == 0
            text = (sign.strip("+") if is_alone else f"{show.text(right, SUM)} {sign} ") + f"log({size})"
            yield show.edit(f"{'add' if sign == '+' else 'subtract'} log({size})", show.replacing(right, text))


def _powers(show: Formula, size: str) -> Iterator[Edit]:
    """A factor to the power of a size, as a determinant has it."""
    for _, right in formulas.comparisons(show) if any(show.calls("det", "prod", "logdet")) else ():
        for factor in formulas.factors(right):
            yield Site(show, factor, None).becoming(f"{show.text(factor, ATOM)}^{size}")


def shifts(places: list[Formula], claim: Claim) -> Iterator[Edit]:
    """Edits that put T + 1 or T - 1 for a size or an index T, or T for one of those: at one place, the last first."""
    for formula in places:
        counts = {*map(canonical, claim.sizes), *formula.names.indices}
        for node in sorted(formula.nodes, key=lambda node: -node.col_offset):
            if (name := formula.source.name(node)) is None or canonical(name) not in counts:
                continue
            parent = formula.parents.get(node)
            if isinstance(parent, ast.BinOp) and formulas.binding(parent) == SUM and formula.text(parent.right) == "1":
                changes: list[tuple[ast.expr, str]] = [(parent, name)] * (node is parent.left)
            else:
                changes = [(node, f"{name} + 1"), (node, f"{name} - 1")]
            for old, new in changes:
                yield formula.edit(f"put {new} for {formula.text(old)}", formula.replacing(old, new))


def edits(claim: Claim, *, only_written: bool) -> Iterator[Edit]:
    """Edits that put a size in the place of a written one; or of a number, or as a factor, logarithm or power."""
    places = formulas.statement(claim)
    sizes = [site for formula in places for site in _written_sizes(formula, claim.sizes)]
    numbers = [] if only_written else [site for site in sites.written(places) if not site.is_plain]
    scaled = [] if only_written else [*sites.scalable(claim), *(site for site in numbers if site.is_bound)]
    growths = [each.format(size) for each in _GROWTHS for size in claim.sizes]
    if formulas.is_equation(claim):
        # No equation is sharper than another, and a factor is the likelier loss.
        yield from (site.times(growth) for growth in growths for site in scaled)
        scaled = []
    for growth in (growth for growth in reversed(growths) if "/" not in growth):
        yield from (site.becoming(growth) for site in sizes if _divides(site))
    sizes = [site for site in sizes if not _divides(site)]
    for growth in growths:
        yield from (site.becoming(growth) for site in (*sizes * ("/" not in growth), *numbers))
        yield from (site.times(growth) for site in scaled)
    for size in () if only_written else claim.sizes:
        yield from _logarithms(places[0], size)
        yield from _powers(places[0], size)

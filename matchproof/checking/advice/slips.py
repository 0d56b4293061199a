"""Nearby claims with one slip of the pen undone: a sign, a power, a transpose, a function, an order, a factor."""

import ast
from collections.abc import Callable, Iterator
from itertools import combinations, product

from matchproof.checking.advice import formulas, sites
from matchproof.checking.advice.formulas import Edit, Formula
from matchproof.checking.advice.statements import negative
from matchproof.theory.language.claim import Claim, texts
from matchproof.theory.language.printer import ATOM, PRODUCT, SIGN, SUM
from matchproof.theory.language.spelling import canonical, read
from matchproof.theory.sizes import SCALAR, Shape
from matchproof.theory.tree import SYMMETRIC_TYPES

# A kind of slip gives, for one part of a formula, the words for each change and the text to put there.
Changes = Iterator[tuple[str, str]]
Slip = Callable[[Formula, ast.expr], Changes]

# What each function is taken for, the nearest first.
_CONFUSED = {
    "lambda_max": ("lambda_min", "opnorm", "trace"),
    "lambda_min": ("lambda_max", "opnorm"),
    "opnorm": ("norm", "nuclear", "lambda_min"),
    "nuclear": ("norm", "opnorm"),
    "norm": ("opnorm", "nuclear"),
    "trace": ("nuclear", "lambda_max", "lambda_min"),
    "max": ("min",),
    "min": ("max",),
}
_ORDERS = {"1": ("2", "oo"), "2": ("1", "oo"), "oo": ("2", "1")}
_SYMMETRIC_CALLS = ("dot", "max", "min", "hadamard", "norm", "iff")
# Done to every use of a variable, these only restrict its sign.
_SUBSTITUTIONS = ("add a square", "add a square root", "take an absolute value")
# More pairs than this are not tried.
MOST_PAIRS = 10


def _shape(formula: Formula, node: ast.expr) -> Shape | None:
    """The shape of a part. One that needs its binder is taken for a scalar, as most entries are."""
    return tree.shape if (tree := formula.tree(node)) else SCALAR


def _is_square(formula: Formula, node: ast.expr) -> bool:
    return (shape := _shape(formula, node)) is not None and shape[0] == shape[1] != 1


def _is_relation(formula: Formula, difference: ast.BinOp) -> bool:
    """The minus of is_psd(B - A) or of b - a > 0 is the relation itself: with a plus, nothing would be compared."""
    parent = formula.parents.get(difference)
    if isinstance(parent, ast.Compare) and not isinstance(parent.ops[0], ast.Eq):
        return any(formula.source.number(side) == 0 for side in (parent.left, *parent.comparators))
    return formula.function(parent) in ("is_psd", "is_pd")


def _sign(formula: Formula, node: ast.expr) -> Changes:
    parent = formula.parents.get(node)
    is_right = isinstance(parent, ast.Compare) and node is parent.comparators[-1]
    is_sum = isinstance(parent, ast.BinOp) and formulas.binding(parent) == SUM and not _is_relation(formula, parent)
    is_first_term = is_sum and parent is not None and node is formulas.terms(parent)[0]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        yield "flip a sign", formula.rejoined(node, "-")
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
        if len(formulas.terms(node)) > 2 or not _is_relation(formula, node):
            yield "flip a sign", formula.rejoined(node, "+")
        if not _is_relation(formula, node):
            yield "flip a sign", negative(formula, node)
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield "flip a sign", formula.text(node.operand, SIGN)
    elif formula.function(parent) in ("exp", "sigmoid", "softplus", "softmax") or is_right or is_first_term:
        yield "flip a sign", negative(formula, node)


def _roots(formula: Formula, node: ast.expr) -> Iterator[str]:
    """The root of a term: without its coefficient, if it has one, and then with it."""
    coefficient, *others = formulas.factors(node)
    if others and formula.source.number(coefficient) and "/" not in formula.text(node):
        yield f"{formula.text(coefficient)}*sqrt({'*'.join(formula.text(other, SIGN) for other in others)})"
    yield f"sqrt({formula.text(node)})"


def _power(formula: Formula, node: ast.expr) -> Changes:
    parent = formula.parents.get(node)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        k, base = formula.source.number(node.right), formula.text(node.left, ATOM)
        whole = (tree := formula.tree(node.right)) and tree.constant
        for exponent in dict.fromkeys((k - 1, k + 1, k / 2, 2 * k) if k else (whole - 1, whole + 1) if whole else ()):
            if exponent and exponent.denominator == 1:
                raised = f"{base}^{exponent}" if exponent > 0 else f"{base}^({exponent})"
                yield "change an exponent", formula.text(node.left) if exponent == 1 else raised
    elif isinstance(node, ast.Call) and formula.function(node) in ("sqrt", "sqrtm"):
        yield "drop a square root", formula.text(node.args[0])
    elif formula.source.number(node) is None and _shape(formula, node) == SCALAR:
        is_product, is_side = formulas.binding(node) == PRODUCT, isinstance(parent, ast.Compare)
        is_factor = parent is not None and formulas.binding(parent) == PRODUCT
        if is_side or (is_factor and not is_product):
            yield from (("add a square root", text) for text in _roots(formula, node))
        if is_side:
            yield "take the reciprocal", f"1/{formula.text(node, SIGN)}"
        if is_side or not (is_product or (isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Pow))):
            yield "add a square", f"{formula.text(node, ATOM)}^2"
    elif formula.source.name(node) and _is_square(formula, node):
        yield "add a square", f"{formula.text(node)}^2"


def _function(formula: Formula, node: ast.expr) -> Changes:
    if not isinstance(node, ast.Call) or (function := formula.function(node)) is None:
        return
    inside = ", ".join(map(formula.text, node.args))
    if function == "norm" and ((shape := _shape(formula, node.args[0])) is None or shape[1] == 1):
        order = canonical(formula.text(node.args[1])).replace("inf", "oo") if node.args[1:] else "2"
        for other in _ORDERS.get(order, ()):
            yield "take another norm", f"norm({formula.text(node.args[0])}{f', {other}' * (other != '2')})"
        return
    yield from ((f"put {other} for {function}", f"{other}({inside})") for other in _CONFUSED.get(function, ()))
    if function == "max" and len(node.args) == 1:
        yield "put the largest absolute value for max", f"norm({inside}, oo)"


def _kind(formula: Formula, node: ast.expr) -> str | None:
    """The type of a part that is a variable."""
    variable = formula.names.variables.get(canonical(formula.source.name(node) or ""))
    return variable.kind if variable else None


def _transpose(formula: Formula, node: ast.expr) -> Changes:
    is_bare = formula.source.name(node) and not isinstance(formula.parents.get(node), ast.Attribute)
    if isinstance(node, ast.Attribute) and _is_square(formula, node):
        yield "drop a transpose", formula.text(node.value)
    elif is_bare and _kind(formula, node) not in SYMMETRIC_TYPES and _is_square(formula, node):
        yield "add a transpose", f"{formula.text(node)}.T"


def _inverse(formula: Formula, node: ast.expr) -> Changes:
    is_free = formula.function(formula.parents.get(node)) not in ("inv", "is_psd", "is_pd")
    if isinstance(node, ast.Call) and formula.function(node) == "inv":
        yield "drop an inverse", formula.text(node.args[0])
    elif is_free and (formula.source.name(node) or formulas.binding(node) == SUM) and _is_square(formula, node):
        yield "add an inverse", f"inv({formula.text(node)})"


def _matrix_factors(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        return [*_matrix_factors(node.left), node.right]
    return [node]


def _order(formula: Formula, node: ast.expr) -> Changes:
    parent = formula.parents.get(node)
    if isinstance(node, ast.Call) and len(node.args) == 2 and formula.function(node) not in _SYMMETRIC_CALLS:
        if set(node.args) <= set(formula.values):
            a, b = map(formula.text, node.args)
            yield "swap two arguments", f"{formula.text(node.func)}({b}, {a})"
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
        if not (isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.MatMult)):
            texts = [formula.text(factor, PRODUCT) for factor in _matrix_factors(node)]
            yield "reverse a product", " @ ".join(reversed(texts))
            for k in range(len(texts) - 1) if len(texts) > 2 else ():
                yield "swap two factors", " @ ".join([*texts[:k], texts[k + 1], texts[k], *texts[k + 2 :]])
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.Mult):
        is_quotient, left = isinstance(node.op, ast.Div), formula.text(node.left, SIGN)
        yield (
            "multiply, not divide" if is_quotient else "divide, not multiply",
            formula.rejoined(node, "/*"[is_quotient]),
        )
        yield "invert a ratio" if is_quotient else "divide, not multiply", f"{formula.text(node.right, PRODUCT)}/{left}"


def _operation(formula: Formula, node: ast.expr) -> Changes:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        yield "multiply, not add", f"{formula.text(node.left, PRODUCT)}*{formula.text(node.right, PRODUCT)}"
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        yield "add, not multiply", f"{formula.text(node.left, SUM)} + {formula.text(node.right, SUM)}"


def _dropped(formula: Formula, node: ast.expr) -> Changes:
    """A factor too many, an absolute value too few, or a bracket that closes too late."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        for factor, rest in [(node.right, node.left), *[(node.left, node.right)] * isinstance(node.op, ast.Mult)]:
            if formula.source.number(factor) is None and _shape(formula, factor) == SCALAR:
                yield f"drop the factor {formula.text(factor)}", formula.text(rest)
        if isinstance(node.op, ast.Div) and formula.source.name(node.left):
            yield f"drop the factor {formula.text(node.left)}", f"1/{formula.text(node.right, SIGN)}"
    inside = node.args[0] if isinstance(node, ast.Call) and formula.function(node) in ("log", "exp", "sqrt") else None
    if isinstance(node, ast.Call) and isinstance(inside, ast.BinOp) and formulas.binding(inside) == SUM:
        sign, call = "+" if isinstance(inside.op, ast.Add) else "-", formula.text(node.func)
        yield "move a bracket", f"{call}({formula.text(inside.left)}) {sign} {formula.text(inside.right, PRODUCT)}"
    if _kind(formula, node) == "real" or isinstance(node, ast.Subscript):
        yield "take an absolute value", f"abs({formula.text(node)})"


def _moment(formula: Formula, node: ast.expr) -> Changes:
    """A mean that was not taken off, or an absolute value in the wrong place."""
    function, text = formula.function(node), formula.text(node)
    inner = node.args[0] if isinstance(node, ast.Call) and len(node.args) == 1 else None
    if canonical(formula.source.name(node) or "") in formula.names.laws:
        yield "take off the mean", f"{text} - E({text})"
    elif inner and function == "var":
        yield "take the second moment", f"E({formula.text(inner, ATOM)}^2)"
    elif inner and function == "E" and formula.source.name(inner):
        yield "take an absolute value", f"E(abs({formula.text(inner)}))"
    elif isinstance(inner, ast.Call) and function == "abs" and formula.function(inner) == "E":
        yield "take the absolute value first", f"E(abs({formula.text(inner.args[0])}))"
    elif inner and function == "abs" and isinstance(formula.parents.get(node), ast.Compare):
        yield "take one side only", formula.text(inner)


def _name(formula: Formula, node: ast.expr) -> Changes:
    variables = formula.names.variables
    if own := variables.get(canonical(formula.source.name(node) or "")):
        for other in variables.values():
            if other is not own and (other.kind, other.sizes) == (own.kind, own.sizes):
                yield f"put {other.name} for {own.name}", other.name


def _is_every_use(formula: Formula, nodes: list[ast.expr]) -> bool:
    """Whether these are all the places where the claim uses one variable."""
    name, table = formula.source.name(nodes[0]), formula.table
    written = [
        table["show"],
        *texts(table, "assume"),
        *table.get("random", {}).values(),
        *table.get("define", {}).values(),
    ]
    uses = (atom for text in written for atom in read("", str(text)).atoms.values() if atom == name)
    return bool(_kind(formula, nodes[0])) and len([*uses]) == len(nodes)


def _applied(slip: Slip, claim: Claim, *, in_pairs: bool = False) -> Iterator[Edit]:
    """Each change: wherever its part is repeated, then in one place, and `in_pairs` also along with another."""
    for formula in formulas.statement(claim):
        alike: dict[tuple[str, str, str], list[ast.expr]] = {}
        # Slips are mostly on the right.
        for node in sorted(formula.values, key=lambda node: -(node.end_col_offset or 0)):
            for words, text in slip(formula, node):
                alike.setdefault((words, formula.key_of(node), text), []).append(node)
        singles = [(words, (node, text)) for (words, _, text), nodes in alike.items() for node in nodes]
        for (words, _, text), nodes in alike.items():
            for group in [nodes] * (len(nodes) > 1) + [[node] for node in nodes]:
                if not (words in _SUBSTITUTIONS and _is_every_use(formula, group)):
                    edited = formula.replacing_all((node, text) for node in group)
                    yield formula.edit(words + " throughout" * (len(group) > 1), edited)
        pairs = [(a, b) for a, b in combinations(singles, 2) if a[1][0] is not b[1][0]] if in_pairs else []
        pairs.sort(key=lambda pair: abs(pair[0][1][0].col_offset - pair[1][1][0].col_offset))
        for (first, one), (second, other) in pairs[:MOST_PAIRS]:
            words = f"{first} in two places" if first == second else f"{first}, and {second}"
            yield formula.edit(words, formula.replacing_all([one, other]))


def _lost_factors(claim: Claim) -> Iterator[Edit]:
    scalars = [v.name for v in claim.variables if v.kind in ("real", "positive")]
    terms = sites.scalable(claim)
    geometric = ["1/(1 - {})"] * (not claim.is_about_matrices)
    for shape, name in product(("{}", "1/{}", "{}^2", "1/{}^2", *geometric), scalars):
        # A factor that is there already has the wrong power, which is another slip.
        lacking = (site for site in terms if name not in map(site.formula.source.name, formulas.factors(site.node)))
        yield from (site.times(shape.format(name)) for site in lacking)


def signs(claim: Claim) -> Iterator[Edit]:
    return _applied(_sign, claim)


def moments(claim: Claim) -> Iterator[Edit]:
    return _applied(_moment, claim) if claim.laws and not claim.is_about_matrices else iter(())


def edits(claim: Claim) -> Iterator[Edit]:
    """Every slip. Those that are least likely to make a claim true by accident come first."""
    yield from _applied(_function, claim, in_pairs=True)
    yield from _applied(_transpose, claim, in_pairs=True)
    yield from _applied(_power, claim)
    yield from _applied(_order, claim)
    yield from _applied(_inverse, claim, in_pairs=True)
    yield from signs(claim)
    yield from _lost_factors(claim)
    yield from _applied(_dropped, claim)
    yield from _applied(_operation, claim) if formulas.is_equation(claim) else ()
    yield from _applied(_name, claim)

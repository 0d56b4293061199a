"""Each kind of rewording: a random change to a claim that keeps its truth and its domain, or None if none applies."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from random import Random

from matchproof.theory.language.claim import defined_name, texts
from matchproof.theory.language.spelling import canonical, renamed
from matchproof.theory.tree import COMPARISONS, CONNECTIVES, UNSCALABLE_TYPES, Expr, Variable
from rewording.formulas import LISTS, SECTIONS, Wording, called, names, operands, parse, write

NAMES = [*"abchkmpqrsuvwzABCGHKMNPQRUVWZ", "alpha", "beta", "theta", "Omega", "Psi", "x0", "y_new", "zeta"]
FACTORS = (Fraction(2), Fraction(3), Fraction(10), Fraction(1, 2), Fraction(1, 4))
_SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_FLIPPED = str.maketrans("<>", "><")
# The operators that are defined wherever their arguments are.
_TOTAL = {
    *("number", "size", "var", "eye", "zeros", "basis", "entry", "+", "-", "neg", "*", "@", "T", "trace", "det"),
    *("rank", "pinv", "norm", "abs", "max", "min", "exp", "diag", "sum", "forall", "exists", "is_psd", "is_pd"),
    *COMPARISONS,
    *CONNECTIVES,
}
# The types that say more than a shape: the type of that shape, and the rest as assumptions.
_SPELLED_OUT = {
    "positive": ("real", ["{x} > 0"]),
    "symmetric": ("matrix({m}, {n})", ["{x} == {x}.T"]),
    "psd": ("matrix({m}, {n})", ["is_psd({x})"]),
    "pd": ("matrix({m}, {n})", ["is_pd({x})"]),
    "orthonormal": ("matrix({m}, {n})", ["{x}.T @ {x} == eye({n})"]),
    "simplex": ("vector({m})", ["forall({i}, {m}, {x}[{i}] >= 0)", "sum({x}[{i}], {i}, {m}) == 1"]),
}


def rename(old: Wording, rng: Random) -> Wording | None:
    """Gives variables, sizes and abbreviations new names, which sort in another order."""
    if len(old.own_names) > len(NAMES):
        return None
    new = dict(zip(old.own_names, rng.sample(NAMES, len(old.own_names)), strict=True))
    functions = {canonical(defined_name(key)) for key in old.table.get("define", {}) if "(" in key}

    def of(text: str) -> str:
        root = parse(text)
        calls = [part.func for part in operands(root) if isinstance(part, ast.Call) and called(part) in functions]
        for part in (*operands(root), *calls):
            if isinstance(part, ast.Name):
                part.id = new.get(canonical(part.id), part.id)
        return write(root)

    table = {key: {renamed(x, new): of(str(text)) for x, text in old.table.get(key, {}).items()} for key in SECTIONS}
    # A type with no sizes is a bare name, which a variable may share.
    table["let"] = {renamed(x, new): of(text) if "(" in text else text for x, text in old.table.get("let", {}).items()}
    lists = {key: list(map(of, texts(old.table, key))) for key in LISTS}
    return replace(old.with_keys(**table, **lists, show=of(old.table["show"])), changes=(*old.changes, new))


def inline(old: Wording, rng: Random) -> Wording | None:
    """Writes out one abbreviation, or all of them."""
    keys = [key for key in old.table.get("define", {}) if "(" not in key]
    for key in keys if rng.random() < 0.5 else rng.sample(keys, min(len(keys), 1)):
        old = _substituted(old, key, str(old.table["define"][key]))
        old = old.with_keys(define={name: text for name, text in old.table["define"].items() if name != key})
    return old


def _substituted(old: Wording, name: str, text: str) -> Wording:
    return old.with_parts(
        lambda part: text if isinstance(part, ast.Name) and names(part) == {canonical(name)} else None
    )


def _compound_parts(old: Wording, rng: Random) -> Iterator[tuple[str, Expr]]:
    """The terms of the statement and the assumptions that could have a name, in random order."""
    parts = [part for _, part in old.parts("assume", "show") if isinstance(part, ast.BinOp | ast.Call)]
    types = [part for _, call in old.parts("assume", "show") for part in _sizes_in(call)]
    for part in rng.sample(parts, len(parts)):
        is_size = any(write(part) == write(size) for size in types)
        if not is_size and (tree := old.tree(part)) and tree.shape and tree.free:
            yield write(part), tree


def _sizes_in(node: ast.expr) -> list[ast.expr]:
    arguments = node.args if called(node) in ("eye", "zeros", "ones") and isinstance(node, ast.Call) else []
    return [part for argument in arguments for part in operands(argument)]


def _named(old: Wording, text: str, key: str) -> Wording:
    new = old.with_parts(lambda part: key if write(part) == text else None, ("assume", "show"))
    return new.with_keys(define={**old.table.get("define", {}), key: text})


def abbreviate(old: Wording, rng: Random) -> Wording | None:
    """Gives a part a name."""
    return next((_named(old, text, old.new_name("part")) for text, _ in _compound_parts(old, rng)), None)


def as_function(old: Wording, rng: Random) -> Wording | None:
    """Makes a part the value of a function at one of its variables."""
    plain = {v.name for v in _free_variables(old) if v.kind != "index"}
    for text, tree in _compound_parts(old, rng):
        if tree.free <= plain:
            return _named(old, text, f"{old.new_name('phi')}({rng.choice(sorted(tree.free))})")
    return None


def _free_variables(old: Wording) -> list[Variable]:
    return [v for v in old.claim.variables if canonical(v.name) not in old.bound]


def _factor(old: Wording, rng: Random) -> tuple[Fraction, str | None]:
    """A positive number, or 1 and a size to divide by."""
    is_size = old.claim.sizes and rng.random() < 0.5
    return (Fraction(1), rng.choice(old.claim.sizes)) if is_size else (rng.choice(FACTORS), None)


def _times(text: str, c: Fraction, size: str | None) -> str:
    return text if text == "0" else f"({text})/{size or c.denominator}" if c <= 1 else f"{c}*({text})"


def _relation(old: Wording, rng: Random, *calls: str) -> ast.expr | None:
    """A comparison or one of these calls: in the statement as often as in all the assumptions together."""
    found = [
        [part for _, part in old.parts(key) if isinstance(part, ast.Compare) or called(part) in calls]
        for key in ("assume", "show")
    ]
    return rng.choice(rng.choice([each for each in found if each])) if any(found) else None


def _links(node: ast.Compare) -> list[tuple[ast.expr, str, ast.expr]]:
    sides = [node.left, *node.comparators]
    return [(sides[k], _SIGNS[type(op)], sides[k + 1]) for k, op in enumerate(node.ops)]


def rescale_sides(old: Wording, rng: Random) -> Wording | None:
    """Multiplies both sides of a relation by a positive number, or divides them by a size."""
    node, factor = _relation(old, rng, "is_psd", "is_pd"), _factor(old, rng)
    if isinstance(node, ast.Call):
        return old.with_part(node.args[0], _times(write(node.args[0]), *factor))
    if not isinstance(node, ast.Compare):
        return None
    sides = [node.left, *node.comparators]
    return old.with_parts(lambda part: _times(write(part), *factor) if part in sides else None)


def rescale_variable(old: Wording, rng: Random) -> Wording | None:
    """Puts c·x or x/n for a variable x."""
    used = set().union(*map(names, old.formulas.values()))
    fitting = [v.name for v in _free_variables(old) if v.kind not in UNSCALABLE_TYPES and canonical(v.name) in used]
    if not fitting:
        return None
    x, factor = rng.choice(fitting), _factor(old, rng)
    return replace(_substituted(old, x, _times(x, *factor)), changes=(*old.changes, (x, *factor)))


def move_terms(old: Wording, rng: Random) -> Wording | None:
    """Takes a term or a whole side of a comparison across, and may turn the comparison round."""

    def moved(a: ast.expr, sign: str, b: ast.expr) -> str:
        if write(a) == "0" or (write(b) != "0" and rng.random() < 0.5):
            a, sign, b = b, sign.translate(_FLIPPED), a
        if isinstance(a, ast.BinOp) and isinstance(a.op, ast.Add | ast.Sub) and rng.random() < 0.7:
            term = f"{'-' if isinstance(a.op, ast.Add) else '+'} ({write(a.right)})"
            return f"{write(a.left)} {sign} {'' if write(b) == '0' else f'({write(b)})'} {term}".replace("  + ", " ")
        return f"0 {sign} -({write(a)})" if write(b) == "0" else f"({write(a)}) - ({write(b)}) {sign} 0"

    node = _relation(old, rng)
    if not isinstance(node, ast.Compare):
        return None
    return old.with_part(node, " and ".join(moved(*link) for link in _links(node)))


def _with_sums(old: Wording, node: ast.expr, i: str, j: str) -> list[str]:
    """The ways to write an inner product, a squared norm, a trace or a product with indices."""
    match node:
        case ast.Call(ast.Name("dot"), [u, v]) | ast.BinOp(ast.Attribute(u), ast.MatMult(), v):
            kind = "transposed"
        case ast.BinOp(ast.Call(ast.Name("norm"), [u]), ast.Pow(), ast.Name("2")):
            kind, v = "square", u
        case ast.Call(ast.Name("trace"), [u]):
            kind, v = "trace", u
        case ast.BinOp(u, ast.MatMult(), v):
            kind = "product"
        case _:
            return []
    left, right = old.tree(u), old.tree(v)
    if not (left and right and left.shape and right.shape) or 1 in (left.shape[0], right.shape[0]):
        return []
    (m, n), a, b = left.shape, f"({write(u)})", f"({write(v)})"
    if kind == "trace":
        return [f"sum({a}[{i}, {i}], {i}, {m})"]
    if kind == "square" and n == 1:
        return [f"sum({a}[{i}]^2, {i}, {m})", f"dot({a}, {a})"]
    if kind == "square":
        return [f"sum(sum({a}[{i}, {j}]^2, {j}, {n}), {i}, {m})", f"trace({a}.T @ {a})"]
    if kind == "product":
        return [f"stack(dot({a}[{i}], {b}), {i}, {m})"] if right.shape[1] == 1 else []
    if n == 1:
        return [f"sum({a}[{i}]*{b}[{i}], {i}, {m})"] if right.shape[1] == 1 else []
    return [f"sum({b}[{i}]*{a}[{i}], {i}, {m})" if right.shape[1] == 1 else f"sum(outer({a}[{i}], {b}[{i}]), {i}, {m})"]


def _without_sums(old: Wording, node: ast.expr) -> list[str]:
    """The ways to write a sum of entries, of their squares or of their products with no index."""
    if called(node) != "sum" or not isinstance(node, ast.Call) or len(node.args) != 3:
        return []
    term, i, n = node.args

    def whole(entry: ast.expr) -> str | None:
        if not isinstance(entry, ast.Subscript) or write(entry.slice) != write(i):
            return None
        tree = old.tree(entry.value)
        is_fixed = tree and tree.shape and tree.shape[1] == 1 and not tree.free & names(i)
        return write(entry.value) if is_fixed else None

    match term:
        case ast.BinOp(a, ast.Mult(), b) if whole(a) and whole(b):
            return [f"dot({whole(a)}, {whole(b)})"]
        case ast.BinOp(a, ast.Pow(), ast.Name("2")) if whole(a):
            return [f"norm({whole(a)})^2"]
    return [f"dot(ones({write(n)}), {whole(term)})"] if whole(term) else []


def sums_and_dots(old: Wording, rng: Random) -> Wording | None:
    """Writes a product as a sum over an index, or such a sum as a product."""
    parts = [part for _, part in old.parts("define", "assume", "show")]
    for part in rng.sample(parts, len(parts)):
        if found := _with_sums(old, part, old.new_name("i"), old.new_name("j")) or _without_sums(old, part):
            return old.with_part(part, rng.choice(found))
    return None


def _is_total(tree: Expr) -> bool:
    def is_defined(node: Expr) -> bool:
        k = node.args[1].constant if node.op in ("/", "**") else None
        return node.op in _TOTAL or bool(k and (node.op == "/" or (k > 0 and k.denominator == 1)))

    return all(map(is_defined, tree.walk()))


def reorder(old: Wording, rng: Random) -> Wording | None:
    """Shuffles the declarations, and each run of assumptions that are defined everywhere."""
    assume = []
    pairs = zip(texts(old.table, "assume"), old.claim.assumptions, strict=True)
    for is_total, run in groupby(pairs, key=lambda pair: _is_total(pair[1])):
        lines = [text for text, _ in run]
        assume += rng.sample(lines, len(lines)) if is_total else lines
    let = list(old.table.get("let", {}).items())
    return old.with_keys(let=dict(rng.sample(let, len(let))), assume=assume)


def type_as_assumption(old: Wording, rng: Random) -> Wording | None:
    """Says in `assume` what a type said."""
    fitting = [v for v in _free_variables(old) if v.kind in _SPELLED_OUT]
    if not fitting:
        return None
    x = rng.choice(fitting)
    kind, conditions = _SPELLED_OUT[x.kind]
    kind = "symmetric({n})" if x.kind in ("psd", "pd") and rng.random() < 0.5 else kind
    kind, *conditions = (
        t.format(x=x.name, m=x.shape[0], n=x.shape[1], i=old.new_name("i")) for t in (kind, *conditions)
    )
    return old.with_keys(let={**old.table["let"], x.name: kind}, assume=[*conditions, *texts(old.table, "assume")])


KINDS: dict[str, Callable[[Wording, Random], Wording | None]] = {
    "rename": rename,
    "inline": inline,
    "abbreviate": abbreviate,
    "abbreviate as a function": as_function,
    "rescale both sides": rescale_sides,
    "rescale a variable": rescale_variable,
    "move terms": move_terms,
    "sum and dot": sums_and_dots,
    "reorder": reorder,
    "type as assumption": type_as_assumption,
}

"""Makes nodes from checked arguments, or says why their shapes do not fit."""

from dataclasses import replace

from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.arithmetic import MAX_CONSTANT_DIGITS
from matchproof.theory.operators.degrees import growth
from matchproof.theory.operators.shapes import ShapeError, is_square, need
from matchproof.theory.operators.sugar import SUGAR
from matchproof.theory.sizes import SCALAR, Size, least, terms
from matchproof.theory.tree import COMPARISONS, CONNECTIVES, Expr

MAX_DEGREE = 100_000
# The most that a size may be when each name in it is 1, and the most names in one of its products.
MAX_SIZE, MAX_SIZE_DEGREE = 64, 8

# How many arguments each function takes, of those whose arguments are plain expressions.
FUNCTIONS = {
    **{name: operator.arity for name, operator in OPERATORS.items() if operator.spellings},
    **{name: sugar.arity for name, sugar in SUGAR.items()},
    **dict.fromkeys(("is_psd", "is_pd"), range(1, 2)),
    **dict.fromkeys(("implies", "iff"), range(2, 3)),
}


def make(op: str, *args: Expr) -> Expr:
    """The node of an operator, a relation or a connective. Sugar is expanded here, and nowhere else."""
    if op in CONNECTIVES:
        return logical(op, *args)
    numeric(op, *args)
    if op in COMPARISONS:
        return _compare(op, *args)
    if op in ("is_psd", "is_pd"):
        need(is_square(args[0]), f"{op} needs a square matrix", *args)
        return Expr(op, args)
    if op == "·":
        a, b = args
        return make("*" if SCALAR in (a.shape, b.shape) else "dot" if a.dims[1] == b.dims[1] == 1 else "@", a, b)
    if op in SUGAR:
        expanded = SUGAR[op].expansion(make, *args)
        return replace(expanded, sugar=Expr(op, args, expanded.shape))
    if op not in OPERATORS:
        raise ShapeError(f"'{op}' has no shape rule")
    return Expr(op, args, OPERATORS[op].shape(*args))


def logical(op: str, *args: Expr) -> Expr:
    for arg in args:
        need(arg.shape is None, f"'{op}' needs conditions", arg)
    return Expr(op, args)


def numeric(op: str, *args: Expr) -> None:
    """Raises ShapeError if an argument is a condition."""
    for arg in args:
        hint = "write iff(a, b) for an equivalence" if op == "==" else ""
        sign = {"T": ".T", "neg": "-"}.get(op, op)
        need(arg.shape is not None, f"'{sign}' needs numbers, vectors or matrices", arg, hint=hint)


def _compare(op: str, a: Expr, b: Expr) -> Expr:
    if op in ("==", "!="):
        if b.constant == 0 and a.shape != SCALAR:
            b = Expr("zeros", shape=a.shape)
        elif a.constant == 0 and b.shape != SCALAR:
            a = Expr("zeros", shape=b.shape)
        need(a.shape == b.shape, f"'{op}' needs equal shapes", a, b)
    else:
        difference = "B - A" if "<" in op else "A - B"
        hint = f"for the Loewner order A {op} B write is_psd({difference})"
        hint += "" if "=" in op else f", or is_pd({difference}) if it is strict"
        if 1 in (a.dims[1] if a.shape != SCALAR else 0, b.dims[1] if b.shape != SCALAR else 0):
            hint = f"for entries write forall(i, n, u[i] {op} v[i])"
        need(a.shape == b.shape == SCALAR, f"'{op}' compares scalars", a, b, hint=hint)
    return Expr(op, (a, b))


def check_size(size: Size) -> Size:
    """The size, unless it is too large to search at."""
    if least(size) > MAX_SIZE:
        raise ShapeError(f"the size {size!s:.60} is too large: with each name at 1, a size may be at most {MAX_SIZE}")
    if len(terms(size)[0][0]) > MAX_SIZE_DEGREE:
        raise ShapeError(f"a size may multiply at most {MAX_SIZE_DEGREE} names")
    return size


def check_growth(x: Expr) -> None:
    """Raises ShapeError if the value is vast, as products and powers that are each small can make it."""
    if x.constant is not None and growth(x) > MAX_CONSTANT_DIGITS:
        raise ShapeError(f"this number is too large to compute: it has over {MAX_CONSTANT_DIGITS:,} digits")
    if growth(x) > MAX_DEGREE:
        raise ShapeError(f"this is too large to compute: multiplied out, its degree or digits pass {MAX_DEGREE:,}")
    for size in x.shape or ():
        check_size(size)

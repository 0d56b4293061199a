"""The shape rules: each builds a node from checked arguments, or says why it cannot."""

from matchproof.theory.language.tree import SCALAR, Expr, Shape, digits

MAX_EXPONENT = 1000
MAX_MATRIX_POWER = 32
MAX_CONSTANT_DIGITS = 31_000
MAX_DEGREE = 100_000

# The least and the most arguments of each function whose arguments are plain expressions.
FUNCTIONS = {
    **dict.fromkeys(("inv", "pinv", "trace", "det", "rank", "norm", "diag", "is_psd", "is_pd"), (1, 1)),
    **dict.fromkeys(("sqrt", "exp", "log", "abs"), (1, 1)),
    **dict.fromkeys(("dot", "outer", "covers", "implies", "iff"), (2, 2)),
    **dict.fromkeys(("min", "max"), (2, 100)),
}
_ROOT = "for a matrix root, declare R as psd and assume R @ R == A"


class ShapeError(Exception):
    """The arguments do not fit the operation."""


def describe(shape: Shape | None) -> str:
    if shape is None:
        return "a condition"
    if shape == SCALAR:
        return "a scalar"
    return f"a vector({shape[0]})" if shape[1] == 1 else f"a {shape[0]}×{shape[1]} matrix"


def _need(holds: bool, what: str, *args: Expr, hint: str = "") -> None:
    if not holds:
        found = " and ".join(describe(arg.shape) for arg in args)
        raise ShapeError(f"{what}, but got {found}" + (f"; {hint}" if hint else ""))


def logical(op: str, *args: Expr) -> Expr:
    for arg in args:
        _need(arg.shape is None, f"'{op}' needs conditions", arg)
    return Expr(op, args)


def numeric(op: str, *args: Expr) -> None:
    for arg in args:
        hint = "write iff(a, b) for an equivalence" if op == "==" else ""
        _need(arg.shape is not None, f"'{op}' needs numbers, vectors or matrices", arg, hint=hint)


def transpose(x: Expr) -> Expr:
    numeric(".T", x)
    return Expr("T", (x,), (x.dims[1], x.dims[0]))


def compare(op: str, a: Expr, b: Expr) -> Expr:
    numeric(op, a, b)
    if op in ("==", "!="):
        if b.constant == 0 and a.shape != SCALAR:
            b = Expr("zeros", shape=a.shape)
        elif a.constant == 0 and b.shape != SCALAR:
            a = Expr("zeros", shape=b.shape)
        _need(a.shape == b.shape, f"'{op}' needs equal shapes", a, b)
    else:
        difference = "B - A" if "<" in op else "A - B"
        hint = f"for the Loewner order A {op} B write is_psd({difference})"
        hint += "" if "=" in op else f", or is_pd({difference}) if it is strict"
        if 1 in (a.dims[1] if a.shape != SCALAR else 0, b.dims[1] if b.shape != SCALAR else 0):
            hint = f"for entries write forall(i, n, u[i] {op} v[i])"
        _need(a.shape == b.shape == SCALAR, f"'{op}' compares scalars", a, b, hint=hint)
    return Expr(op, (a, b))


def binary(op: str, a: Expr, b: Expr) -> Expr:
    numeric(op, a, b)
    if op == "·":
        if SCALAR in (a.shape, b.shape):
            return binary("*", a, b)
        return call("dot", a, b) if a.dims[1] == b.dims[1] == 1 else binary("@", a, b)
    if op in ("+", "-"):
        hint = "write c*eye(n) for a multiple of the identity" if SCALAR in (a.shape, b.shape) else ""
        if op == "-" and b.op == "number" and b.value == 1 and hint:
            hint += ", or A^-1 for the inverse"
        _need(a.shape == b.shape, f"'{op}' needs equal shapes", a, b, hint=hint)
    elif op == "*":
        hint = "write @ for the matrix product, or dot(u, v)"
        _need(SCALAR in (a.shape, b.shape), "'*' multiplies by a scalar", a, b, hint=hint)
        return Expr(op, (a, b), b.shape if a.shape == SCALAR else a.shape)
    elif op == "/":
        _need(b.shape == SCALAR, "'/' divides by a scalar", b, hint="write @ inv(...)")
    elif op == "@":
        hint = "write u.T @ ... or dot(u, v)" if a.dims[1] == 1 else ""
        hint = "write * to multiply by a scalar" if SCALAR in (a.shape, b.shape) else hint
        _need(a.dims[1] == b.dims[0], "'@' needs matching inner sizes", a, b, hint=hint)
        return Expr(op, (a, b), (a.dims[0], b.dims[1]))
    elif op == "**":
        _check_power(a, b)
    else:
        raise ShapeError(f"'{op}' has no shape rule")
    return Expr(op, (a, b), a.shape)


def _check_power(base: Expr, exponent: Expr) -> None:
    _need(exponent.shape == SCALAR, "an exponent is a scalar", exponent)
    k = exponent.constant
    if k is not None and abs(k) > MAX_EXPONENT:
        raise ShapeError(f"an exponent may be at most {MAX_EXPONENT} in size")
    if k is not None and base.constant is not None and digits(base.constant) * abs(k) > MAX_CONSTANT_DIGITS:
        raise ShapeError(f"this power is too large to compute: it has over {MAX_CONSTANT_DIGITS:,} digits")
    if base.shape != SCALAR:
        hint = "write norm(x)^2 for the sum of squares" if k == 2 else ""
        _need(base.dims[0] == base.dims[1], "'**' needs a scalar or a square matrix", base, hint=hint)
        if k is None or k.denominator != 1 or abs(k) > MAX_MATRIX_POWER:
            hint = f"; {_ROOT}" if k is not None and k.denominator == 2 else ""
            raise ShapeError(f"a matrix power needs a literal integer exponent, {MAX_MATRIX_POWER} at most{hint}")


def check_growth(x: Expr) -> None:
    """Products and powers can each be small and still, one inside another, make a vast value."""
    if x.constant is not None and x.degree > MAX_CONSTANT_DIGITS:
        raise ShapeError(f"this number is too large to compute: it has over {MAX_CONSTANT_DIGITS:,} digits")
    if x.degree > MAX_DEGREE:
        raise ShapeError(f"this is too large to compute: multiplied out, its degree or digits pass {MAX_DEGREE:,}")


def call(name: str, *args: Expr) -> Expr:
    if name in ("implies", "iff"):
        return logical(name, *args)
    numeric(name, *args)
    x, y = args[0], args[-1]
    rows, columns = x.dims
    shape: Shape | None = SCALAR
    if name in ("inv", "trace", "det", "is_psd", "is_pd"):
        _need(rows == columns, f"{name} needs a square matrix", x)
        shape = {"inv": x.shape, "is_psd": None, "is_pd": None}.get(name, SCALAR)
    elif name == "pinv":
        shape = (columns, rows)
    elif name == "diag":
        _need(columns == 1, "diag needs a vector", x, hint="write A[i, i] for a diagonal entry")
        shape = (rows, rows)
    elif name == "dot":
        hint = "write @ for the matrix product"
        _need(x.shape == y.shape and columns == 1, "dot needs two vectors of one size", x, y, hint=hint)
    elif name == "outer":
        _need(columns == y.dims[1] == 1, "outer needs two vectors", x, y)
        shape = (rows, y.dims[0])
    elif name == "covers":
        _need(rows == y.dims[0], "covers needs the same number of rows on both sides", x, y)
        shape = None
    elif name in ("sqrt", "exp", "log", "abs", "min", "max"):
        for arg in args:
            _need(
                arg.shape == SCALAR,
                f"{name} needs scalars",
                arg,
                hint=_ROOT if name == "sqrt" and rows == columns else "",
            )
    elif name not in ("rank", "norm"):
        raise ShapeError(f"'{name}' has no shape rule")
    return Expr(name, args, shape)

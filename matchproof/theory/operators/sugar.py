"""Calls that only abbreviate. The parser expands them, so that no evaluator, solver or prover needs a case."""

from collections.abc import Callable

from matchproof.theory.operators.readers import POWER, PRODUCT, RELATION, Printed, Typesetter
from matchproof.theory.operators.record import TWO, Latex, Sugar, infix, named
from matchproof.theory.operators.shapes import ShapeError, is_square, need, need_vector, of_scalars
from matchproof.theory.operators.spectra import eigenvalue_named, norm_named
from matchproof.theory.sizes import SCALAR, Size
from matchproof.theory.tree import Expr, entry, number, over_positions, size_as_number, with_type

Make = Callable[..., Expr]


def _dot(make: Make, u: Expr, v: Expr) -> Expr:
    hint = "write @ for the matrix product"
    need(u.shape == v.shape and u.dims[1] == 1, "dot needs two vectors of one size", u, v, hint=hint)
    return make("@", make("T", u), v)


def _dot_latex(tex: Typesetter, node: Expr) -> Printed:
    return tex.juxtaposed(tex.raised(node.args[0], r"\top"), tex.operand(node.args[1], PRODUCT)), PRODUCT


def _outer(make: Make, u: Expr, v: Expr) -> Expr:
    need(u.dims[1] == v.dims[1] == 1, "outer needs two vectors", u, v)
    return make("@", u, make("T", v))


def _outer_latex(tex: Typesetter, node: Expr) -> Printed:
    return tex.juxtaposed(tex.operand(node.args[0], PRODUCT), tex.raised(node.args[1], r"\top")), PRODUCT


def _covers(make: Make, a: Expr, s: Expr) -> Expr:
    """AA⁺ projects on the range of A."""
    need(a.dims[0] == s.dims[0], "covers needs the same number of rows on both sides", a, s)
    return make("==", make("@", make("@", a, make("pinv", a)), s), s)


def _covers_latex(tex: Typesetter, node: Expr) -> Printed:
    return rf"{tex.call('range', node.args[0])} \supseteq {tex.call('range', node.args[1])}", RELATION


def stacked(make: Make, size: Size, term: Callable[[Expr], Expr], *beside: Expr) -> Expr:
    """The vector with this entry at each position: Σᵢ term(i)·eᵢ."""
    return over_positions("sum", size, lambda i: make("*", term(i), i), *beside)


def _total(v: Expr, term: Callable[[Expr], Expr], name: str) -> Expr:
    """The sum of a function of each entry of a vector."""
    need_vector(name, v)
    return term(v) if v.shape == SCALAR else over_positions("sum", v.dims[0], lambda i: term(entry(v, i)), v)


def _hadamard(make: Make, a: Expr, b: Expr) -> Expr:
    need(a.shape == b.shape, "hadamard needs equal shapes", a, b)
    rows, columns = a.dims
    if rows == 1:
        return make("*", a, b) if columns == 1 else make("T", _hadamard(make, make("T", a), make("T", b)))
    if columns == 1:
        return stacked(make, rows, lambda i: make("*", entry(a, i), entry(b, i)), a, b)

    def row(i: Expr) -> Expr:
        entries = stacked(make, columns, lambda j: make("*", entry(a, i, j), entry(b, i, j)), a, b, i)
        return _outer(make, i, entries)

    return over_positions("sum", rows, row, a, b)


def _diagonal(make: Make, a: Expr) -> Expr:
    need(is_square(a), "diagonal needs a square matrix", a, hint="write diag(v) for the matrix with v on its diagonal")
    return make("*", number(1), a) if a.shape == SCALAR else stacked(make, a.dims[0], lambda i: entry(a, i, i), a)


def _smallest_entry(make: Make, v: Expr) -> Expr:
    need_vector("min of one argument", v)
    return make("neg", make("max_entry", make("neg", v)))


def _smallest_eigenvalue(make: Make, a: Expr) -> Expr:
    need(is_square(a), "lambda_min needs a square matrix", a)
    return make("neg", make("lambda_max", make("neg", a)))


def _p_norm(make: Make, v: Expr, p: Expr) -> Expr:
    hint = "write norm(A) for the Frobenius norm, opnorm(A) for the largest singular value, or nuclear(A)"
    need(v.dims[1] == 1, "norm with an order needs a vector", v, hint=hint)
    if p.op == "oo":
        return make("max_entry", make("abs", v))
    if p.constant is None or p.constant < 1:
        raise ShapeError("the order of a norm is oo or a number from 1, as in norm(v, 1)")
    if p.constant in (1, 2):
        return make("norm", v) if p.constant == 2 else _total(v, lambda x: make("abs", x), "norm")
    return make("**", _total(v, lambda x: make("**", make("abs", x), p), "norm"), number(1 / p.constant))


def _p_norm_latex(tex: Typesetter, node: Expr) -> Printed:
    return norm_named(r"\infty" if node.args[1].op == "oo" else tex.latex(node.args[1]))(tex, node)


def _entropy(make: Make, p: Expr) -> Expr:
    value = make("neg", _total(p, lambda x: make("xlogy", x, x), "entropy"))
    return with_type(value, "simplex", p, "the argument of entropy")


def _relative_entropy(make: Make, p: Expr, q: Expr) -> Expr:
    need(p.shape == q.shape and p.dims[1] == 1, "kl needs two vectors of one size", p, q)

    def term(i: Expr) -> Expr:
        return make("-", make("xlogy", entry(p, i), entry(p, i)), make("xlogy", entry(p, i), entry(q, i)))

    value = over_positions("sum", p.dims[0], term, p, q)
    value = with_type(value, "simplex", q, "the second argument of kl")
    return with_type(value, "simplex", p, "the first argument of kl")


def _relative_entropy_latex(tex: Typesetter, node: Expr) -> Printed:
    return r"\operatorname{KL}" + tex.bracketed(r" \parallel ".join(map(tex.latex, node.args))), POWER


def _of_scalar(name: str, expansion: Callable[[Make, Expr], Expr]) -> Sugar:
    """A function of a scalar, which takes a vector entry by entry."""

    def checked(make: Make, x: Expr) -> Expr:
        of_scalars(name)(x)
        return expansion(make, x)

    return Sugar(name=name, spellings=(name,), expansion=checked, latex=named(name), is_entrywise=True)


def _hyperbolic(sign: str) -> Callable[[Make, Expr], Expr]:
    return lambda make, x: make("/", make(sign, make("exp", x), make("exp", make("neg", x))), number(2))


def _called(name: str, expansion: Callable[..., Expr], latex: Latex | None = None, arity: range = range(1, 2)) -> Sugar:
    return Sugar(name=name, spellings=(name,), arity=arity, expansion=expansion, latex=latex or named(name))


_RECORDS = (
    _called("dot", _dot, _dot_latex, TWO),
    _called("outer", _outer, _outer_latex, TWO),
    _called("covers", _covers, _covers_latex, TWO),
    _called("hadamard", _hadamard, infix(r"\odot"), TWO),
    _called("diagonal", _diagonal),
    _called("logdet", lambda make, a: make("log", make("det", a))),
    _called("entropy", _entropy),
    _called("kl", _relative_entropy, _relative_entropy_latex, TWO),
    _called("mean", lambda make, v: make("/", _total(v, lambda x: x, "mean"), size_as_number(v.dims[0]))),
    Sugar(
        name="entry_sum",
        spellings=("sum",),
        expansion=lambda _, v: _total(v, lambda x: x, "sum of one argument"),
        latex=named("sum"),
    ),
    Sugar(name="min_entry", spellings=("min",), expansion=_smallest_entry, latex=named("min")),
    Sugar(name="p_norm", spellings=("norm",), arity=TWO, expansion=_p_norm, latex=_p_norm_latex),
    Sugar(
        name="lambda_min",
        spellings=("lambda_min", "λ_min"),
        expansion=_smallest_eigenvalue,
        latex=eigenvalue_named("min"),
    ),
    _of_scalar("relu", lambda make, x: make("max", x, number(0))),
    _of_scalar("softplus", lambda make, x: make("log", make("+", number(1), make("exp", x)))),
    _of_scalar("cosh", _hyperbolic("+")),
    _of_scalar("sinh", _hyperbolic("-")),
)
SUGAR = {record.name: record for record in _RECORDS}

"""The typed tree that every method reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from itertools import count
from math import log10
from typing import Any

from matchproof.theory.sizes import SCALAR, Shape, Size, plus, terms, times

# How many sizes each type takes.
TYPES = {
    "real": 0,
    "positive": 0,
    "vector": 1,
    "matrix": 2,
    "symmetric": 1,
    "psd": 1,
    "pd": 1,
    "orthonormal": 2,
    "simplex": 1,
    "stochastic": 2,
    "index": 1,
}
SYMMETRIC_TYPES = ("symmetric", "psd", "pd")
VECTOR_TYPES = ("vector", "simplex", "index")
# The types that a positive multiple of a value does not have.
UNSCALABLE_TYPES = ("index", "orthonormal", "simplex", "stochastic")
# The kinds of variable whose value is no matrix.
ABSTRACT_KINDS = ("function", "sequence", "law")
# Conditions on a function, and what runs over the natural numbers below a count.
PROPERTIES = ("convex", "smooth", "lipschitz", "differentiable", "subgradient")
COUNTED = ("series", "product", "every", "some")
BINDERS = ("sum", "limit", "derivative", "forall", "exists", "gradient", *PROPERTIES, *COUNTED)
LAWS = ("normal", "haar", "law", "iid", "bernoulli", "uniform", "rademacher", "categorical")
# The nodes that no claim about matrices alone has.
ANALYSIS = ("apply", "term", "gradient", "position", "unit_at", "indicator", *COUNTED, *PROPERTIES, *LAWS[2:])
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
CONNECTIVES = ("and", "or", "not", "implies", "iff")


@dataclass(frozen=True)
class Variable:
    """A named value of a type. An index stands for the unit vector that picks its entry.

    An index that is bound and used as a number is a `natural` instead, and keeps any size that it runs to. A
    `function`, a `sequence` and a `law` have the shape of their values, whose type is `of`. A function's first size
    is that of its argument.
    """

    name: str
    kind: str
    sizes: tuple[Size, ...] = ()
    of: str = ""

    @property
    def element(self) -> Variable:
        """A variable for one value of a function, one term of a sequence, or one draw from a law."""
        return Variable(self.name, self.of, self.sizes[self.kind == "function" :])

    @property
    def shape(self) -> Shape:
        if self.of:
            return self.element.shape
        if not self.sizes or self.kind == "natural":
            return SCALAR
        return (self.sizes[0], 1 if self.kind in VECTOR_TYPES else self.sizes[-1])

    @property
    def axes(self) -> int:
        """0 for a scalar, 1 for a vector and 2 for a matrix, whatever the sizes."""
        if self.of or self.kind == "natural":
            return self.element.axes if self.of else 0
        return 1 if self.kind in VECTOR_TYPES else 2 * bool(self.sizes)


@dataclass(frozen=True, eq=False)
class Expr:
    """A node. Conditions have no shape; vectors are n×1 and scalars 1×1.

    `value` is the Fraction of a number, the name of a size, the position of a literal index, or the Variable
    of a `var`, a binder, a `diff` or a law. The arguments of `E` are its body and then the laws it needs.
    `label` is the `define` name that brought the node in, and `sugar` the call that it is the expansion of.

    The arguments of `derivative` are a body, a point and a direction: it is the Fréchet derivative of the body in the
    bound variable, at that point, applied to that direction. `provided` is its first argument where the second, a
    condition, holds, and is undefined elsewhere, for the reason that its `value` gives.

    A binder binds its variable in its first argument, the body. The variable is free in none of the others, which are:

    - for `series`, `product`, `every` and `some`, the count that a natural number stays below. Later factors of a
      product stand on the left. Only the type of a sequence gives an `every` with no count;
    - for `gradient`, which is the transposed Jacobian of the body, the point;
    - for `convex`, the modulus, which may be 0; for `smooth` and `lipschitz`, the constant; for `subgradient`, the
      slope and the point.

    `apply` and `term` take a function or a sequence, and its argument or position. `position` is the number of an
    index, and `unit_at` the index of a number, undefined past the end. `indicator` is 1 or 0, as a condition holds.
    """

    op: str
    args: tuple[Expr, ...] = ()
    shape: Shape | None = None
    value: Any = None
    label: str | None = None
    sugar: Expr | None = None

    @property
    def written(self) -> Expr:
        """The node as its author wrote it. Sugar can be printed or taken as a hint, but not evaluated."""
        return self.sugar or self

    @property
    def unfolded(self) -> Expr:
        """The node as written, but with a call of a user's function replaced by that function's body."""
        written = self.written
        while written.op == "call":
            written = written.sugar or replace(self, sugar=None)
        return written

    @property
    def dims(self) -> Shape:
        assert self.shape is not None, "a condition has no shape"
        return self.shape

    @cached_property
    def free(self) -> frozenset[str]:
        """The names of the variables that the value depends on."""
        names = frozenset[str]().union(*(arg.free for arg in self.args))
        if self.op in ("var", "diff"):
            return names | {self.value.name}
        if self.op in BINDERS:
            return names - {self.value.name}
        if self.op == "E":
            return names - {law.value.name for law in self.args[1:]}
        return names

    @cached_property
    def kinds(self) -> frozenset[str]:
        """The kinds of the variables in it, bound or free."""
        return frozenset([self.value.kind] if self.op == "var" else ()).union(*(arg.kinds for arg in self.args))

    @cached_property
    def weight(self) -> int:
        """The number of nodes once every abbreviation is written out."""
        return 1 + sum(arg.weight for arg in self.args)

    @cached_property
    def depth(self) -> int:
        return 1 + max((arg.depth for arg in self.args), default=0)

    @cached_property
    def constant(self) -> Fraction | None:
        """The value, if this is plain arithmetic on literals."""
        if self.op == "number":
            return self.value
        if self.op not in ("neg", "+", "-", "*", "/", "**"):
            return None
        values = [arg.constant for arg in self.args]
        a, b = values[0], values[-1]
        if a is None or b is None:
            return None
        match self.op:
            case "neg":
                return -a
            case "+":
                return a + b
            case "-":
                return a - b
            case "*":
                return a * b
            case "/":
                return a / b if b else None
        return a ** int(b) if b.denominator == 1 and (a or b >= 0) else None

    def walk(self, *, as_written: bool = False) -> Iterator[Expr]:
        """Every node once, parents first. `as_written` follows sugar and the bodies of functions, not expansions."""
        seen: set[Expr] = set()
        stack = [self]
        while stack:
            node = stack.pop()
            if node not in seen:
                seen.add(node)
                yield node
                shown = node.written if as_written else node
                stack.extend([shown.value.body] if isinstance(shown.value, Function) else [])
                stack.extend(reversed(shown.args))


@dataclass(frozen=True)
class Function:
    """A user's function, as the sugar of a call or of a derivative names it. The body is read at the parameters."""

    name: str
    parameters: tuple[Variable, ...]
    body: Expr


def digits(value: Fraction) -> float:
    return log10(max(abs(value.numerator), value.denominator))


def number(value: int | Fraction) -> Expr:
    return Expr("number", shape=SCALAR, value=Fraction(value))


def size_as_number(size: Size) -> Expr:
    def joined(op: str, parts: Iterable[Expr]) -> Expr:
        return reduce(lambda a, b: Expr(op, (a, b), SCALAR), parts)

    def power(name: str, k: int) -> Expr:
        base = Expr("size", (), SCALAR, name)
        return base if k == 1 else Expr("**", (base, number(k)), SCALAR)

    def product(names: tuple[str, ...], c: int) -> Expr:
        return joined("*", [number(c)] * (c != 1 or not names) + [power(*each) for each in Counter(names).items()])

    return joined("+", (product(*term) for term in terms(size)))


def as_size(node: Expr) -> Size | None:
    """The size that a node is, if it is a sum or product of whole numbers and at least one named size."""

    def of(part: Expr) -> Size | None:
        if part.op in ("size", "number"):
            return part.value if part.op == "size" else int(part.value) if part.value in range(1, 65) else None
        if part.op == "**" and part.args[0].op == "size" and part.args[1].constant in range(1, 9):
            return reduce(times, [part.args[0].value] * int(part.args[1].constant or 0))
        a, b = map(of, part.args) if part.op in ("+", "*") else (None, None)
        return a and b and (plus if part.op == "+" else times)(a, b)

    return of(node) if node.constant is None else None


def is_count(node: Expr) -> bool:
    """Whether the node is a natural number by its form: a sum or product of sizes, indices and whole numbers."""
    if node.op == "number":
        return node.value.denominator == 1 and node.value >= 0
    if node.op in ("+", "*") or (node.op == "**" and node.args[1].op == "number"):
        return all(map(is_count, node.args))
    if node.op == "provided":
        return is_count(node.args[0])
    return node.op in ("size", "position") or (node.op == "var" and node.value.kind == "natural")


def mentions(node: Expr, *kinds: str) -> bool:
    """Whether a variable of one of these kinds stands in the node."""
    return not node.kinds.isdisjoint(kinds)


def has_mean(node: Expr) -> bool:
    return any(part.op == "E" for part in node.walk())


def may_lack_means(node: Expr) -> bool:
    """Whether the node has a law or a function in it. A claim takes such means in `assume` and `show` to exist."""
    return mentions(node, "law", "function")


def count_of_copies(law: Expr) -> Size:
    return as_size(law.args[1]) or int(law.args[1].value)


def use(variable: Variable) -> Expr:
    return Expr("var", shape=variable.shape, value=variable)


def unused_name(stem: str, taken: Collection[str]) -> str:
    """A name that is not taken, and that no user can type."""
    return next(name for k in count() if (name := f"{stem}#{k}") not in taken)


def over_positions(op: str, size: Size, body: Callable[[Expr], Expr], *beside: Expr) -> Expr:
    """The `sum` or `forall` of a body, given its unit vector. The index is free in none of the nodes `beside`."""
    i = Variable(unused_name("i", frozenset[str]().union(*(node.free for node in beside))), "index", (size,))
    inside = body(use(i))
    return Expr(op, (inside,), inside.shape, i)


def entry(x: Expr, *units: Expr) -> Expr:
    return Expr("entry", (x, *units), SCALAR)


def type_conditions(variable: Variable) -> list[Expr]:
    """What a variable's type says of its value, beyond its shape."""
    if variable.kind == "sequence":
        t = Variable(unused_name("t", [variable.name]), "natural")
        term = Expr("term", (use(variable), use(t)), variable.shape)
        return [Expr("every", (each,), None, t) for each in conditions_of_type(variable.of, term)]
    if variable.kind == "law":
        x = replace(variable.element, name=unused_name("x", [variable.name]))
        law = Expr("law", (use(variable),), x.shape, x)
        chances = (Expr("E", (Expr("indicator", (each,), SCALAR), law), SCALAR) for each in type_conditions(x))
        return [Expr("==", (chance, number(1))) for chance in chances]
    return conditions_of_type(variable.kind, use(variable))


def conditions_of_law(law: Expr) -> list[Expr]:
    """What the parameters of a named law must meet."""
    match law.op, law.args:
        case "normal", (_, covariance):
            return [Expr("is_psd", (covariance,))]
        case "bernoulli", (p,):
            return [Expr(">=", (p, number(0))), Expr("<=", (p, number(1)))]
        case "uniform", ends:
            return [Expr("<", ends)]
        case "categorical", (p,):
            return conditions_of_type("simplex", p)
    return []


def conditions_of_type(kind: str, x: Expr) -> list[Expr]:
    """What it takes for a value of the right shape to have this type."""
    rows, columns = x.dims
    transposed = Expr("T", (x,), (columns, rows))

    def non_negative(*row: Expr) -> Expr:
        return over_positions("forall", x.dims[len(row)], lambda j: Expr(">=", (entry(x, *row, j), number(0))), x, *row)

    def adds_to_one(*row: Expr) -> Expr:
        return Expr("==", (over_positions("sum", x.dims[len(row)], lambda j: entry(x, *row, j), x, *row), number(1)))

    match kind:
        case "positive":
            return [Expr(">", (x, number(0)))]
        case "symmetric":
            return [Expr("==", (x, transposed))]
        case "psd" | "pd":
            return [Expr(f"is_{kind}", (x,))]
        case "orthonormal":
            square = (columns, columns)
            return [Expr("==", (Expr("@", (transposed, x), square), Expr("eye", shape=square)))]
        case "simplex":
            return [non_negative(), adds_to_one()]
        case "stochastic":
            return [over_positions("forall", rows, each, x) for each in (non_negative, adds_to_one)]
        case "real" | "vector" | "matrix" | "index" | "natural" | "function":
            return []
    raise ValueError(f"the type {kind} has no meaning")


def provided(value: Expr, conditions: Sequence[Expr], otherwise: str) -> Expr:
    """The value, undefined unless the conditions hold. `otherwise` says what is then at fault."""
    whole = conditions[0] if len(conditions) == 1 else Expr("and", tuple(conditions))
    return Expr("provided", (value, whole), value.shape, otherwise) if conditions else value


def with_type(value: Expr, kind: str, x: Expr, argument: str) -> Expr:
    """The value, undefined unless x has the type. `argument` names x in the reason for that."""
    own = x.value.kind if x.op == "var" else "simplex" if x.op == "softmax" else None
    if own == kind or (own, kind) in (("pd", "psd"), ("pd", "symmetric"), ("psd", "symmetric")):
        return value
    meaning = {"simplex": "in the simplex", "psd": "positive semidefinite", "pd": "positive definite"}.get(kind, kind)
    return provided(value, conditions_of_type(kind, x), f"{argument} is not {meaning}")


def even_power_of_norm(node: Expr) -> tuple[Expr, int] | None:
    """(x, k) if the node is ‖x‖²ᵏ with k ≥ 1, which is a polynomial in x although the norm is not."""
    if node.op == "**" and node.args[0].op == "norm":
        exponent = node.args[1].constant
        if exponent is not None and exponent > 0 and exponent % 2 == 0:
            return node.args[0].args[0], int(exponent) // 2
    return None

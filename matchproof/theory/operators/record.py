"""What one operator owes the system. A reader whose field is None gives no answer for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from matchproof.theory.operators.readers import (
    POWER,
    SUM,
    Bound,
    Kernel,
    Magnitudes,
    Matrix,
    Printed,
    Typesetter,
)
from matchproof.theory.sizes import Shape
from matchproof.theory.tree import Expr

# A function of the `Kernel` and of the terms of the arguments.
InKernel = Callable[..., Any]
Latex = Callable[[Typesetter, Expr], Printed]

TWO, MANY = range(2, 3), range(2, 101)


def everywhere(k: Kernel, *args: Any) -> Any:
    """The condition that always holds."""
    return k.TRUE


def named(function: str) -> Latex:
    """LaTeX as a call, such as tr(A)."""
    return lambda tex, node: (tex.call(function, *node.args), POWER)


def infix(sign: str) -> Latex:
    """LaTeX as a sign between two operands, bracketed wherever the order could be in doubt."""
    return lambda tex, node: (f" {sign} ".join(tex.operand(arg, POWER) for arg in node.args), SUM)


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What guides the searches. A wrong hint can lose a counterexample, and cannot make a wrong verdict."""

    # Microseconds for each entry of a float value, and whether exact work grows with the cube of the size.
    cost: float | None = None
    is_cubic: bool = False
    # Whether the value depends on the orthonormal basis, and whether it jumps where a rank drops.
    reads_coordinates: bool = False
    reads_rank: bool = False
    # Whether the value is rational only where a spectrum is.
    reads_spectrum: bool = False
    # The size of the value if nothing cancelled, where neither linearity nor the value's own norm gives it.
    magnitude: Callable[[Magnitudes, Expr], Matrix | None] | None = None


@dataclass(frozen=True, kw_only=True)
class Operator:
    # The language. `spellings` are the names by which it is called; a sign such as `+` has none.
    name: str
    spellings: tuple[str, ...]
    arity: range = range(1, 2)
    shape: Callable[..., Shape]
    latex: Latex
    # Whether a call on a vector is taken entry by entry. The parser then writes it as a sum of scalar calls.
    is_entrywise: bool = False
    # "linear" in all arguments together, or "multilinear": in each alone.
    linearity: Literal["linear", "multilinear"] | None = None
    # Otherwise its degree as a polynomial, from the node and the degrees of the arguments; and the like for digits.
    degree: Callable[..., float] | None = None
    digits: Callable[..., float] | None = None

    # Values. `exact` gets an `Exact`, the node and the values of the arguments, and raises where it is undefined.
    # `floats` gets stacks of matrices, and there gives NaN or infinity.
    exact: Callable[..., Any]
    floats: Callable[..., Matrix] | None = None
    # From `Errors`, the node and the bounds of the arguments.
    rounding: Callable[..., Bound] | None = None
    # Whether `exact` is right at large sizes, where alike coordinates are hidden; and on z3's unknowns, which have no
    # sign to ask for.
    at_large_sizes: bool = False
    is_algebraic: bool = False

    # The kernel. With no `term` the operator is an opaque atom, known only by its linearity and its `facts`.
    term: InKernel | None = None
    domain: InKernel = everywhere
    # Conditions that also hold nearby, under which it is smooth, and merely continuous.
    smooth: InKernel | None = None
    continuous: InKernel | None = None
    # Of an atom that is not linear: from the arguments, and then their derivatives.
    derivative: InKernel | None = None
    # Claims in TOML, which are trusted. Their variables are real, vector, matrix or index, with plain sizes.
    facts: str = ""

    hints: Hints = Hints()


@dataclass(frozen=True, kw_only=True)
class Sugar:
    """A call that the parser replaces by `expansion`, so that only the typesetter knows it.

    `expansion` gets the function that makes a node from an operator's name and arguments, and then the arguments.
    Two records may share a spelling, if they take different numbers of arguments.
    """

    name: str
    spellings: tuple[str, ...]
    arity: range = range(1, 2)
    expansion: Callable[..., Expr]
    latex: Latex
    is_entrywise: bool = False

"""Excludes a point at which a mean with a law or a function in it does not converge.

That holds for every value of the binders around the mean, also those that an evaluation would not get to.
"""

from contextlib import suppress
from functools import lru_cache

from matchproof.numerics.exact import finite, naturals
from matchproof.numerics.exact.field import Undefined, Unsettled
from matchproof.numerics.exact.scope import Scope
from matchproof.theory.operators import OPERATORS
from matchproof.theory.tree import BINDERS, COUNTED, LAWS, Expr, may_lack_means

_BOUNDED = ("indicator", "sigmoid", "tanh", "softmax")
# What grows at most as a polynomial in its arguments, as every function of a point and its gradient do.
_TAME = ("var", "sum", "series", "product", "apply", "gradient", "abs", "max", "min", "max_entry", "norm", "sqrt")


def _is_tame(node: Expr, random: frozenset[str]) -> bool:
    if random.isdisjoint(node.free) or node.op in _BOUNDED:
        return True
    if node.op in ("/", "**", "provided"):
        other = node.args[1]
        is_fixed = (other.constant or 0) > 0 if node.op == "**" else node.op != "/" or random.isdisjoint(other.free)
        return is_fixed and _is_tame(node.args[0], random)
    is_known = node.op in (*_TAME, "logsumexp") or (node.op in OPERATORS and OPERATORS[node.op].linearity)
    return bool(is_known) and all(_is_tame(arg, random) for arg in node.args)


@lru_cache(maxsize=1024)
def _doubtful(root: Expr) -> tuple[Expr, ...]:
    """The means in the tree that are taken to exist, and whose form does not show that they do."""

    def may_diverge(mean: Expr) -> bool:
        random = frozenset(law.value.name for law in mean.args[1:] if not finite.is_finite(law))
        return may_lack_means(mean) and not _is_tame(mean.args[0], random)

    return tuple(node for node in root.walk() if node.op == "E" and may_diverge(node))


def require(at: Scope, node: Expr) -> None:
    """Raises Excluded if such a mean in the tree diverges where it is reached, and Undecided if it may."""
    if not may_lack_means(node) or not _doubtful(node):
        return
    with suppress(Undefined):
        if node.op in ("and", "or", "implies"):
            for arg in node.args:
                require(at, arg)
                if at.holds(arg) == (node.op == "or"):
                    break
        elif node.op in COUNTED or (node.op in BINDERS and node.value.kind == "index"):
            for case in naturals.cases(at, node) if node.op in COUNTED else at.cases(node.value):
                require(case, node.args[0])
        elif node.op in (*BINDERS, "E", "diff"):
            bound = {part.value.name for part in node.walk() if part.op in (*BINDERS, *LAWS, "diff")}
            for mean in _doubtful(node):
                if mean is not node and not bound.isdisjoint(mean.free):
                    raise Unsettled("a mean is not known to exist for every value of a bound variable")
                with suppress(Undefined):
                    at.value(mean)
        else:
            for arg in node.args:
                require(at, arg)

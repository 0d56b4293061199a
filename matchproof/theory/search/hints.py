"""Structure in a statement as its author wrote it, which expanding the products would hide."""

from collections.abc import Iterator
from dataclasses import replace

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Poly, eye
from matchproof.theory.library import inference
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import BINDERS, Expr, even_power_of_norm

MAX_TERMS = 24
_OPAQUE = (*BINDERS, "E", "diff", "prod", "oo")


def note_terms(context: Context, meaning: Meaning, node: Expr, *, splitting: bool = False) -> None:
    """Records what stands under norm and dot or has a name, and how arguments of det and rank are put together."""
    if node.op in _OPAQUE or node.unfolded.op in _OPAQUE:
        return
    node, terms = node.unfolded, context.stated_terms
    if node.op == "p_norm":
        node = replace(node, op="norm", args=node.args[:1])
    is_split = splitting and node.op in ("@", "+", "-")
    for arg in node.args:
        is_notable = arg.shape not in (None, SCALAR) and (
            arg.label or arg.written.op == "call" or node.op in ("norm", "dot")
        )
        if is_notable and meaning(arg) not in terms and len(terms) < MAX_TERMS:
            terms.append(meaning(arg))
        note_terms(context, meaning, arg, splitting=node.op in ("det", "rank") or is_split)
    if is_split:
        left, right = map(meaning, node.args)
        context.stated_splits.append(("@" if node.op == "@" else "+", left, -right if node.op == "-" else right))


def learn_squares(context: Context, meaning: Meaning, node: Expr) -> None:
    """Learns the signs of the squares, quadratic forms and traces of products that hold a sum."""
    if node.op in _OPAQUE or node.unfolded.op in _OPAQUE:
        return
    for arg in node.unfolded.args:
        learn_squares(context, meaning, arg)
    for centre, q in _as_congruence(meaning, node):
        if len(q.terms) + len(centre.terms) > 2 and (is_psd := context.prove(f.psd(centre), 1)):
            context.learn((inference.form if node.shape == SCALAR else inference.congruent)(is_psd, q))
    if node.op == "trace" and node.args[0].op == "@":
        left, right = map(meaning, node.args[0].args)
        has_sum = len(left.terms) + len(right.terms) > 2 and left.shape == right.shape
        if has_sum and (found := context.by_lemma("trace-of-product", left, right, effort=1)):
            context.learn(found)


def _as_congruence(meaning: Meaning, node: Expr) -> Iterator[tuple[Poly, Poly]]:
    """(G, Q) such that the node is QᵀGQ, or its trace."""
    if (squared := even_power_of_norm(node)) and squared[1] == 1:
        yield eye(squared[0].dims[0]), meaning(squared[0])
    elif node.op == "**" and node.shape == SCALAR and (k := node.args[1].constant) and k > 0 and k % 2 == 0:
        yield eye(1), meaning(node.args[0]) ** int(k // 2)
    elif node.op == "@" or (node.op == "*" and node.shape == SCALAR):
        first, last = node.args
        left, right = meaning(first).T, meaning(last)
        if left == right:
            yield eye(right.shape[0]), right
        elif last.op == "@" and meaning(last.args[1]) == left:
            yield meaning(last.args[0]), left
        elif node.op == "@" and first.op == "@" and right == meaning(first.args[0]).T:
            yield meaning(first.args[1]), right

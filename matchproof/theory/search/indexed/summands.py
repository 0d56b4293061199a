"""What the author's own summands show, which multiplying them out would hide."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference, termwise
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import signs
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.sizes import SCALAR, Size
from matchproof.theory.tree import Expr

MAX_SUMS, MAX_TERMS = 6, 40
_BINDERS = ("forall", "exists", "limit", "E", "diff", "derivative")


def _outermost_sums(node: Expr) -> Iterator[Expr]:
    if node.op == "sum":
        yield from [node] * (node.shape == SCALAR)
    elif node.op not in _BINDERS:
        for arg in node.args:
            yield from _outermost_sums(arg)


def learn(context: Context, meaning: Meaning, nodes: Sequence[Expr]) -> None:
    """Learns the sign of each written sum of a product with a sum among its factors, and Cauchy-Schwarz for these."""
    vectors: dict[Size, list[tuple[Atom, Poly]]] = {}
    for node in list(dict.fromkeys(s for each in nodes for s in _outermost_sums(each)))[:MAX_SUMS]:
        x, inner = meaning.under(node.value)
        vectors.setdefault(x.dims[0], []).append((x, inner(node.args[0])))
    for n, bodies in vectors.items():
        if any(1 < len(body.terms) <= MAX_TERMS for _, body in bodies):
            _learn_over(context, n, bodies)


def _learn_over(context: Context, n: Size, bodies: list[tuple[Atom, Poly]]) -> None:
    i, inner = context.introducing(index_over(n))
    terms = [summation.simpler(f.substitute(body, {x: i.poly})) for x, body in bodies if len(body.terms) <= MAX_TERMS]
    terms = list(dict.fromkeys(term for term in terms if term.terms))
    signed: list[Theorem] = [sign for term in terms if (sign := signs.of_product(inner, term))]
    for sign in (sign for sign in signed if len(sign.poly.terms) > 1):
        context.learn(rules.sum_terms(sign, i))
        for each in (rules.generalise(theorem, i) for theorem in (sign, termwise.below_sum(i, sign))):
            context.done.add(("universal", each.conclusion))
            context.learn(each)
    for a, c in combinations(signed, 2):
        for b in (b for b in terms if len(b.terms) > 1 and b * b == a.poly * c.poly):
            context.learn(termwise.cauchy_schwarz(i, a, c, b, inference.zero_is_psd(SCALAR)))

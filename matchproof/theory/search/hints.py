"""Structure in a statement as its author wrote it, which expanding the products would hide."""

from collections.abc import Iterator
from dataclasses import replace

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, eye
from matchproof.theory.library import inference
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import StatedForm
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import BINDERS, Expr, Variable, even_power_of_norm, use

MAX_TERMS = 24
_OPAQUE = (*BINDERS, "E", "Var", "Cov", "diff", "prod", "oo")
_ARITHMETIC = ("var", "entry", "+", "-", "neg", "*", "/", "@", "T")


def _stacked(entry: Expr, i: Variable) -> Expr | None:
    """The vector with this entry at position i, if the entry is plain arithmetic on entries and rows."""
    moving = [node for node in entry.walk() if i.name in node.free]
    if entry.shape != SCALAR or not moving or any(node.op not in _ARITHMETIC for node in moving):
        return None
    if entry.op == "entry" and [x.value for x in entry.args[1:]] == [i] and i.name not in entry.args[0].free:
        return entry.args[0]
    return Expr("sum", (Expr("*", (entry, use(i)), i.shape),), i.shape, i)


def _plain(node: Expr) -> Expr | None:
    """The node as written, but with a sum of products of entries as a `dot`. None if its parts are under a binder."""
    if node.op == "sum" and node.shape == SCALAR:
        body = node.args[0]
        is_square = body.op == "**" and body.args[1].constant == 2
        factors = (body.args[0],) * 2 if is_square else body.args if body.op == "*" else ()
        vectors = [v for factor in dict.fromkeys(factors) if (v := _stacked(factor, node.value))]
        if factors and len(vectors) == len(set(factors)):
            return Expr("dot", (vectors[0], vectors[-1]), SCALAR)
    if node.op in _OPAQUE or node.unfolded.op in _OPAQUE:
        return None
    node = node.unfolded
    return replace(node, op="norm", args=node.args[:1]) if node.op == "p_norm" else node


def _note_quantified(context: Context, meaning: Meaning, node: Expr, bound: tuple[Atom, ...]) -> None:
    """Records what stands under a norm inside `forall` and `exists`."""
    if node.op in ("forall", "exists"):
        x, meaning = meaning.under(node.value)
        bound += (x,)
    elif node.op in _OPAQUE or node.op == "derivative":
        return
    elif node.op in ("norm", "opnorm", "nuclear") and len(context.quantified_terms) < MAX_TERMS:
        term = meaning(node.args[0])
        context.quantified_terms.append((tuple(x for x in bound if x in term.free), term))
    for arg in node.args:
        _note_quantified(context, meaning, arg, bound)


def note_terms(context: Context, meaning: Meaning, whole: Expr, *, splitting: bool = False) -> None:
    """Records the quadratic forms, what stands under norm and dot or has a name, and how arguments of det and rank
    are put together."""
    if (node := _plain(whole)) is None:
        _note_quantified(context, meaning, whole, ())
        return
    terms, is_split = context.stated_terms, splitting and node.op in ("@", "+", "-")
    for arg in node.args:
        is_notable = arg.shape not in (None, SCALAR) and (
            arg.label or arg.written.op == "call" or node.op in ("norm", "dot", "opnorm", "nuclear")
        )
        if is_notable and (term := summation.simpler(meaning(arg))) not in terms and len(terms) < MAX_TERMS:
            # A vector that was made up from a general term is of use only if it has a closed form.
            terms += [term] * (whole.op != "sum" or not any(map(summation.has_sum, term.atoms)))
        note_terms(context, meaning, arg, splitting=node.op in ("det", "rank") or is_split)
    if is_split:
        left, right = map(meaning, node.args)
        context.stated_splits.append(("@" if node.op == "@" else "+", left, -right if node.op == "-" else right))
    for form in _forms(meaning, whole):
        context.state(form)
    if node.op == "norm":
        context.state(StatedForm(eye(node.args[0].dims[0]), summation.simpler(meaning(node.args[0])), True))


def learn_squares(context: Context, meaning: Meaning, node: Expr) -> None:
    """Learns the signs of the squares, quadratic forms and traces of products that hold a sum."""
    if (plain := _plain(node)) is None:
        return
    for arg in plain.args:
        learn_squares(context, meaning, arg)
    for form in _forms(meaning, node):
        learn_form(context, form)
    if plain.op == "norm" and any(map(summation.has_sum, (half := meaning(plain.args[0])).atoms)):
        context.learn(inference.traced(inference.gram(half)))
    if node.op == "trace" and node.args[0].op == "@":
        left, right = map(meaning, node.args[0].args)
        has_sum = len(left.terms) + len(right.terms) > 2 and left.shape == right.shape
        if has_sum and (found := context.by_lemma("trace-of-product", left, right, effort=1)):
            context.learn(found)


def learn_form(context: Context, form: StatedForm) -> None:
    """Learns the sign of a form that holds a sum, if its centre is semidefinite."""
    if len(form.half.terms) + len(form.centre.terms) > 2 and (found := _sign(context, form, 1)):
        context.learn(found)


def _sign(context: Context, form: StatedForm, effort: int) -> Theorem | None:
    centre = context.prove(f.psd(form.centre), effort)
    return centre and (inference.form if form.is_traced else inference.congruent)(centre, form.half)


@tactic(Form.INEQUALITY, Cost.FREE, "norm(u - a*v + b*w) >= 0", when=lambda _, goal: len(goal.poly.terms) > 1)
def stated_form(context: Context, goal: Goal) -> Theorem | None:
    """Reads the goal as a quadratic form that the author wrote."""
    form = None if goal.strict else context.stated_forms.get(goal.poly * (1 / goal.poly.content))
    found = _sign(context, form, goal.effort) if form else None
    return found and inference.scaled(goal.poly.content / found.poly.content, found)


def _forms(meaning: Meaning, node: Expr) -> Iterator[StatedForm]:
    for centre, half in _as_congruence(meaning, node):
        form = StatedForm(summation.simpler(centre), summation.simpler(half), node.shape == SCALAR)
        yield from [form] * (node.op != "sum" or not any(map(summation.has_sum, form.half.atoms)))


def _as_congruence(meaning: Meaning, node: Expr) -> Iterator[tuple[Poly, Poly]]:
    """(G, Q) such that the node is QᵀGQ, or its trace."""
    if node.op == "sum" and (plain := _plain(node)):
        node = Expr("@", (Expr("T", plain.args[:1], plain.args[0].dims[::-1]), plain.args[1]), SCALAR)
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

"""Goals about U·diag(v)·Uᵀ for a given orthogonal U: in the coordinates Uᵀx only the diagonal matrix is left."""

from functools import reduce
from itertools import pairwise

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import determinants, eigenvalues, inference
from matchproof.theory.library.equations import multiplied
from matchproof.theory.library.generic import substituted
from matchproof.theory.search import restating
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.algebra.summation import Step, plain
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import Normaliser, stated
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic

# Set in a context whose coordinates are changed already.
_TURNED = "in the given basis"


def _frames(context: Context, poly: Poly) -> dict[Atom, Theorem]:
    """UᵀU = I for each square variable that stands before a diagonal matrix, or whose transpose stands after one."""
    words = [a.args for a in inside(poly) if a.op == "trace"]
    polys = [poly, *(arg for a in inside(poly) for arg in a.args if isinstance(arg, Poly))]
    pairs = [pair for word in (*words, *(w for p in polys for _, w in p.terms)) for pair in pairwise(word)]
    beside = sorted({plain(x) for pair in pairs for x in pair if "diag" in (pair[0].op, pair[1].op)})
    square = (u for u in beside if u.op == "var" and u.dims[0] == u.dims[1])
    return {u: t for u in square if (t := context.known.get(f.zero(u.T.poly @ u.poly - u.poly**0)))}


class _Cancelled(Normaliser):
    """Strikes out UᵀU and UUᵀ, and the frame in det(U·N·Uᵀ + cI)."""

    def __init__(self, context: Context, frames: dict[Atom, Theorem]) -> None:
        super().__init__(context)
        self.units = {(u.T, u): columns for u, columns in frames.items()}
        self.units |= {(u, u.T): eigenvalues.orthogonal_rows([u.poly], [columns]) for u, columns in frames.items()}

    def concerns(self, atom: Atom) -> bool:
        return any(u in atom.free for u, _ in self.units)

    def of_whole(self, atom: Atom) -> Step:
        return None

    def of_pair(self, a: Atom, b: Atom) -> Step:
        return self.units.get((a, b))

    def of_atom(self, atom: Atom) -> Step:
        if atom.op != "det":
            return None
        (m,) = atom.args
        shift = Poly(m.shape, {term: c for term, c in m.terms.items() if not term[1]})
        ends = {(word[0], word[-1]) if len(word) > 2 else None for _, word in (m - shift).terms}
        if len(ends) != 1 or (pair := ends.pop()) is None or (undone := self.units.get(pair)) is None:
            return None
        middle = shift + Poly(m.shape, {(s, w[1:-1]): c for (s, w), c in (m - shift).terms.items()})
        return determinants.of_similar(m, multiplied(-shift, undone), pair[0].poly, middle, pair[1].poly, undone)


def _turned(poly: Poly, frames: dict[Atom, Theorem]) -> dict[Atom, Atom]:
    """U for each vector x that has Uᵀ before it."""
    pairs = [pair for a in inside(poly) if a.op == "trace" for pair in pairwise(a.args)]
    pairs += [(b.T, a.T) for a, b in pairs]
    return {x: a.T for a, x in pairs if a.T in frames and x.op == "var" and x.dims[1] == 1 and x.detail[1] == "any"}


def _is_due(context: Context, goal: Goal) -> bool:
    if not restating.is_main(context, goal) or _TURNED in context.done:
        return False
    return bool(_frames(context, goal.poly)) and not any(a.op == "inv" and 1 not in a.dims for a in inside(goal.poly))


@tactic(
    Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY,
    Cost.FREE,
    "implies(A.T @ A == eye(n) and forall(i, n, abs(u[i]) <= 1), norm(A @ diag(u) @ A.T @ v) <= norm(v))",
    when=_is_due,
    half_fuel=True,
)
def in_the_given_basis(context: Context, goal: Goal) -> Theorem | None:
    """Puts Uy for each vector x, and proves the goal if U is then gone from it."""
    frames = _frames(context, goal.poly)
    form, turned, names = _Cancelled(context, frames), _turned(goal.poly, frames), dict[Atom, Atom]()
    for x in turned:
        names[x] = f.fresh(x, frozenset([*context.variables, *names.values()]), x.detail[0] + "'")
    values = {x: turned[x].poly @ y.poly for x, y in names.items()}
    equations = {x: rules.assume(f.zero(x.poly - value)) for x, value in values.items()}

    def step(poly: Poly) -> Theorem:
        steps = [rules.number(poly * 0)]
        for x in (x for x in equations if x in poly.free):
            steps.append(rules.equals_for_equals(equations[x], x.poly, x, poly))
            poly -= steps[-1].poly
        return inference.chained([*steps, *filter(None, [form.step(poly)])])

    def carried(theorem: Theorem) -> Theorem:
        poly = None if theorem.conclusion in (t.conclusion for t in frames.values()) else stated(theorem.conclusion)
        return inference.transferred(theorem, change, -1) if poly and (change := step(poly)).poly.terms else theorem

    whole = step(goal.poly)
    simpler = goal.about(goal.poly - whole.poly)
    if not simpler.free.isdisjoint(frames):
        return None
    premises = [carried(part) for premise in context.premises for part in inference.parts(premise)]
    base = context.branch()
    base.variables = [names.get(x, x) for x in context.variables if x not in frames]
    inner = restating.knowing_only(base, [t for t in premises if t.conclusion.free <= set(base.variables)])
    inner.done.add(_TURNED)
    restating.change_hints(inner, lambda term: form.value(f.substitute(term, values)), simpler)
    inner.stated_terms = [term for term in inner.stated_terms if term.free.isdisjoint(frames)]
    if (found := inner.prove(simpler, goal.effort)) is None:
        return None
    closed = reduce(rules.discharge, (t.conclusion for t in equations.values()), inference.transferred(found, whole, 1))
    closed = substituted(closed, [(y, turned[x].T.poly @ x.poly) for x, y in names.items()])
    back = [multiplied(-1, form.units[u, u.T], x.poly) for x, u in turned.items()]
    return inference.by_logic(goal.proposition, [closed, *back])

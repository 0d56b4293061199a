"""Ranks, and inclusions of ranges."""

from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, eye, variable
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations.determinants import factorisations
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic


def _learn_inequalities(context: Context, atoms: list[Atom]) -> None:
    """Learns the bounds on rank along the products and sums in each argument, and in those of its parts."""
    matrices = [atom.args[0] for atom in atoms]
    for m in matrices:
        products = [*factorisations(m), *((a, b) for op, a, b in context.stated_splits if op == "@" and a @ b == m)]
        sums = [(a, b) for op, a, b in context.stated_splits if op == "+" and a + b == m]
        for n in dict.fromkeys(m.shape):
            context.learn(fact("rank-trace", [eye(n)], []))
        for left, right in (*products, (m, eye(m.shape[1])), (eye(m.shape[0]), m)):
            context.learn(fact("rank-product", [left, right], []))
        for left, right in sums:
            context.learn(fact("rank-sum", [left, right], []))
        parts: list[Poly] = [part for pair in (*products, *sums) for part in pair]
        matrices += [part for part in dict.fromkeys(parts) if part not in matrices and len(matrices) < 12]


def _learn_inclusions(context: Context, atoms: list[Atom]) -> None:
    """Learns rank(S) ≤ rank(M) wherever M covers S, since then S = M·M⁺S."""
    for m, s in permutations([atom.args[0] for atom in atoms], 2):
        is_new = m.shape[0] == s.shape[0] and context.first_time(m, s, "covers")
        if is_new and not context.prove_cheaply(f.psd(_rank(m) - _rank(s)), 1) and (found := _covers(context, m, s)):
            context.learn(fact("rank-product", [m, f.inverse(m, "pinv") @ s], []))
            context.learn(inference.equal_values(_rank, found, found.poly + s))


def _rank(m: Poly) -> Poly:
    return f.build("rank", [m])


def _covers(context: Context, m: Poly, s: Poly) -> Theorem | None:
    """MM⁺S = S, from kernels. That keeps the pseudo-inverse, whose equations are costly to complete, out of it."""
    if m.shape[0] == 1 or context.fails_on_samples(f.zero(m @ f.inverse(m, "pinv") @ s - s)):
        return None
    x, inner = context.with_hypotheses_only().introducing(variable("", (m.shape[0], 1)))
    in_kernel = f.zero(m.T @ x.poly)
    found = inner.assuming(in_kernel).prove(f.zero(s.T @ x.poly), 2)
    return found and lemma("covers-by-kernels", [m, s], [rules.generalise(rules.discharge(found, in_kernel), x)])


def learn_traces(context: Context, goal: Poly) -> None:
    """Learns each rank near the goal as the trace of a projector."""
    for atom in context.related_atoms(goal, "rank"):
        context.learn_laws(f.inverse(atom.args[0], "pinv").atoms, 1)
        context.learn(fact("rank-trace", atom.args, []))


@tactic(Form.EQUATION, Cost.THOROUGH, "covers(S + T, S)", half_fuel=True)
def range_inclusion(context: Context, goal: Goal) -> Theorem | None:
    """Proves a goal that is MM⁺S − S = 0."""
    poly = goal.poly
    for atom in (atom for atom in poly.atoms if atom.op == "pinv" and atom.dims[1] == poly.shape[0]):
        m, s = atom.args[0], -Poly(poly.shape, {term: c for term, c in poly.terms.items() if atom not in term[1]})
        if m @ atom.poly @ s - s == poly:
            return _covers(context, m, s)
    return None


@tactic(Form.SCALAR_INEQUALITY, Cost.THOROUGH, "rank(A @ B) <= rank(A)")
def rank_inequalities(context: Context, goal: Goal) -> Theorem | None:
    if not (atoms := context.related_atoms(goal.poly, "rank")):
        return None
    _learn_inequalities(context, atoms)
    if found := context.prove_cheaply(goal.proposition, 1):
        return found
    atoms = [atom for atom in context.normal(goal.poly).atoms if atom.op == "rank"]
    context.fuel.try_with_half(_learn_inclusions, context, atoms)
    return context.prove_cheaply(goal.proposition, 1)

"""Passes between bounds on the entries of a vector and bounds on its diagonal matrix in the Loewner order."""

from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Monomial, Poly
from matchproof.theory.library import coordinates, eigenvalues, inference
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.spectra import laws, reading
from matchproof.theory.search.spectra.eigenpairs import core
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic


def learn_entries(context: Context, centre: Theorem) -> None:
    """Learns that each diagonal entry is non-negative, if the semidefinite matrix is made of diagonal ones."""
    letters = [letter for _, word in centre.poly.terms for letter in word]
    if letters and all(letter.op == "diag" for letter in letters) and ("entries", centre) not in context.done:
        context.done.add(("entries", centre))
        context.fuel.burn(30)
        i = coordinates.new_index(centre.poly.shape[0], centre)
        unit = fact("unit-vector", [i.poly], [])
        level = Poly((1, 1), {m: c for m, c in centre.poly.terms.items() if not m[1]})
        entry = inference.plus_zeros(eigenvalues.at_unit(centre, i.poly, unit), [inference.multiple(unit, -level)])
        context.learn(rules.generalise(entry, i))


def _levels(context: Context, goal: Poly, v: Poly) -> list[Poly]:
    """Numbers that may bound each entry of the vector: by a known `forall`, or as a largest entry in the goal."""
    found = [atom.poly for atom in all_atoms(goal) if atom.op == "max_entry" and atom.free & v.free]
    found += [Poly((1, 1), {m: c for m, c in goal.terms.items() if not m[1]})] if goal.shape != (1, 1) else []
    i = coordinates.new_index(v.shape[0], v, *context.variables)
    (entry, *others), side = (i.poly.T @ v).atoms, next(iter(v.terms.values()))
    for universal in context.universals if not others else ():
        if universal.conclusion.detail.shape == i.shape and universal.conclusion.detail.detail[1] == "index":
            for p in all_atoms(f.substitute(universal.conclusion.args[0], {universal.conclusion.detail: i.poly})):
                if p.op in ("psd", "pd") and entry in all_atoms(p):
                    level = Poly(
                        p.args[0].shape,
                        {m: c for m, c in p.args[0].terms.items() if all(i not in a.free for a in m[0])},
                    )
                    slope = by_power(p.args[0], entry).get(1, level * 0).constant
                    found += [level] if not slope else [level * (1 / abs(slope))] if slope * side < 0 else []
    return [level for level in dict.fromkeys(found) if level.shape == (1, 1)]


def _weights(m: Poly) -> Poly | None:
    """D, if the matrix has the part c·XᵀDX, where D is diagonal and given by a formula for its entries."""
    terms: dict[Monomial, Fraction] = {
        (s, word[1:2]): c for (s, word), c in m.terms.items() if len(word) == 3 and word[1].op == "diag"
    }
    sizes = {word[0].dims for _, word in terms}
    d = Poly(sizes.pop(), terms) if len(sizes) == 1 else None
    return core(d) if d and "sum" in operators_in(d) else None


def _learn_range(context: Context, d: Poly) -> None:
    """Learns that D or −D is semidefinite, and at most 1/4 like a variance or else at most 1 like a probability."""
    for side in (d, -d):
        if sign := context.prove_cheaply(f.psd(side), 1):
            context.learn(sign)
            caps = (context.prove_cheaply(f.psd(side**0 * c - side), 1) for c in (Fraction(1, 4), Fraction(1)))
            if cap := first_of(caps):
                context.learn(cap)
            return


def _frames(context: Context) -> list[Poly]:
    """Each letter Q that an assumed equation has in a word Q·diag(v)·Qᵀ."""
    known = (word for t in context.assumed if t.conclusion.op == "zero" for _, word in t.poly.terms)
    return [word[0].poly for word in known if len(word) == 3 and word[1].op == "diag" and word[0] is word[2].T]


def _has_turned_diagonals(context: Context, goal: Goal) -> bool:
    """Whether a diagonal matrix stands under an eigenvalue, or beside a matrix that hides its entries."""
    if not any(atom.op == "diag" for atom in context.atoms_with_laws):
        return False
    return laws.in_sight(context) or any(t.conclusion.op == "zero" and 1 not in t.poly.shape for t in context.assumed)


@tactic(
    Form.INEQUALITY,
    Cost.NONLINEAR,
    "implies(A.T @ A == eye(n) and forall(i, n, u[i] <= c), is_psd(c*eye(n) - A @ diag(u) @ A.T))",
    when=_has_turned_diagonals,
    half_fuel=True,
)
def learn_diagonal_bounds(context: Context, goal: Goal) -> Theorem | None:
    before = len(context.known)
    laws.learn_frames(context)
    for atom in sorted(a for a in context.atoms_with_laws if a.op == "diag"):
        for v in (atom.args[0], -atom.args[0]):
            for level in _levels(context, goal.poly, v):
                is_new = context.first_time("diagonal", v, level)
                if is_new and (found := context.by_lemma("diagonal-bound", v, level, effort=1)):
                    context.learn(found)
    for atom in reading.numbers(goal.poly) if goal.poly.shape == (1, 1) else ():
        if atom.op == "lambda_max" and (d := _weights(atom.args[0])) and context.first_time("weights", d):
            _learn_range(context, d)
    for centre in [t for t in context.inequalities if t.poly.shape != (1, 1)]:
        if reading.is_spectral(centre.poly):
            learn_entries(context, centre)
        for q in _frames(context):
            if q.shape[0] == centre.poly.shape[0] and context.first_time("turned", centre, q):
                context.fuel.burn(20)
                learn_entries(context, context.rewriter().reduced(inference.congruent(centre, q)))
    return context.prove_cheaply(goal.proposition, 1) if len(context.known) > before else None

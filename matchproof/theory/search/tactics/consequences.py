"""What a thorough search learns before it starts: consequences too costly to draw for every side condition."""

from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import fact
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search import equality, signs
from matchproof.theory.search.algebra.monomials import all_atoms, words
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.operations import roots
from matchproof.theory.search.positivity import forms
from matchproof.theory.search.tactics import quantifiers
from matchproof.theory.sizes import SCALAR


def learn(context: Context, goal: Poly) -> None:
    for universal in list(context.universals):
        if context.first_time(universal, "instances"):
            quantifiers.learn_instances(context, universal)
    _learn_nonzero_forms(context)
    learn_from_traces(context, goal)
    for atom in all_atoms(f.both(f.zero(goal), *context.hypotheses)):
        if atom.op == "det" and (m := atom.args[0]).shape in ((2, 2), (3, 3)):
            context.learn(fact(f"cayley-hamilton-{m.shape[0]}", [m], []))
    for atom in context.related_atoms(goal, "root"):
        roots.learn_sign(context, atom)
    signs.learn_from_bounds(context, [x for x in context.variables if x in goal.free])
    for atom in context.related_atoms(goal, "inv", "pinv", "det"):
        if context.first_time(atom, "inverse"):
            _learn_inverse(context, atom)
    context.learn_pending()
    equality.learn_equal_values(context, goal)


def learn_from_traces(context: Context, goal: Poly) -> None:
    """Learns bounds on a matrix from those on its trace, and on scalars from those on matrices."""
    for hypothesis in context.hypotheses:
        for atom in all_atoms(hypothesis):
            if atom.op == "trace" and atom.args[0].dims[0] != 1 and context.first_time(atom, "below"):
                for theorem in forms.below_trace(context, atom):
                    context.learn(theorem)
    matrices = [t for t in related(goal, context.inequalities) if t.poly.shape != SCALAR]
    for a, b in combinations(matrices, 2):
        if a.poly.shape == b.poly.shape and (c := a.poly + b.poly).atoms and not words(c):
            size = inference.traced(inference.identity(c.shape[0]))
            context.learn(inference.divided(inference.traced(inference.added([a, b])), size, Poly(SCALAR, c.terms)))
    for theorem in matrices if goal.shape == SCALAR and not any(a.op == "trace" for a in all_atoms(goal)) else ():
        if any(atom.shape == SCALAR for atom in theorem.poly.atoms):
            context.learn(inference.traced(theorem))


def _learn_nonzero_forms(context: Context) -> None:
    for denial in list(context.denials):
        denied = denial.conclusion.args[0]
        if denied.op == "zero" and (q := denied.args[0]).shape != SCALAR:
            centres = [t for t in context.inequalities if t.poly.shape == (q.shape[0],) * 2 != SCALAR]
            for centre in (inference.identity(q.shape[0]), *centres):
                if context.first_time(denial, centre.conclusion):
                    context.learn(forms.at_nonzero(centre, q, denial))


def _learn_inverse(context: Context, atom: Atom) -> None:
    """Learns the sign of a reciprocal, and the inverse of a matrix under det or pinv that turns out to have one."""
    (m,) = atom.args
    if atom.op == "inv" and atom.shape == SCALAR:
        if atom not in context.atoms_with_laws:
            context.learn(fact("penrose", [m], []))
        elif not context.inequality(atom.poly) and (positive := context.prove_cheaply(f.pd(m), 1)):
            context.learn(inference.reciprocal(positive))
    elif atom.op != "inv" and m.shape[0] == m.shape[1] and equality.invertible(context, m):
        context.learn_laws(f.inverse(m).atoms, 1)
    elif atom.op == "pinv":
        _learn_pseudo_inverse(context, atom)


def _learn_pseudo_inverse(context: Context, atom: Atom) -> None:
    (m,) = atom.args
    weak = signs.evident(context, m, strict=False) if m.shape[0] == m.shape[1] else None
    if weak and (found := equality.rewritten_to(context, inference.congruent(weak, atom.poly), atom.poly)):
        context.learn(found)
    if weak and len(m.terms) > 1 and context.inequality(m * (1 / m.content)) is None:
        # Each term of a semidefinite sum vanishes on the kernel of the sum.
        kernel = m**0 - atom.poly @ m
        terms = [inference.scaled(c, signs.of_monomial(context, term, m.shape[0])) for term, c in m.terms.items()]
        for term in terms:
            others = inference.form(inference.added([t for t in terms if t is not term]), kernel)
            if bound := equality.rewritten_to(context, others, -(kernel.T @ term.poly @ kernel).trace()):
                context.learn(forms.vanishing(term, kernel, bound))
    for gram, value in ((m.T @ m, f.inverse(m.T @ m) @ m.T), (m @ m.T, m.T @ f.inverse(m @ m.T))):
        if context.prove(f.negation(f.zero(f.det(gram))), 0):
            context.learn_laws(f.inverse(gram).atoms, 0)
            if found := equality.by_penrose(context, atom.poly - value):
                context.learn(found)

"""What a thorough search learns before it starts: consequences too costly to draw for every side condition."""

from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, chain, eye
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search import equality, signs
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import all_atoms, words
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.operations import roots
from matchproof.theory.search.positivity import forms
from matchproof.theory.search.tactic import first_of
from matchproof.theory.search.tactics import quantifiers
from matchproof.theory.sizes import SCALAR


def learn(context: Context, goal: Poly) -> None:
    for universal in list(context.universals):
        if context.first_time(universal, "instances"):
            quantifiers.learn_instances(context, _squared(context, universal) or universal)
    _learn_nonzero_forms(context)
    _learn_by_cancelling(context)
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


def _squared(context: Context, universal: Theorem) -> Theorem | None:
    """That a ≥ b for all values, from √a ≥ √b for all values."""
    if universal.conclusion.args[0].op != "psd" or universal.conclusion.detail.detail[1] != "any":
        return None
    x, body, inner = context.opening(universal.conclusion)
    (poly,), smaller = body.args, Poly(SCALAR, {m: -c for m, c in body.args[0].terms.items() if c < 0})
    if poly.shape != SCALAR or len(poly.terms) != 2 or not any(atom.op == "root" for atom in poly.atoms):
        return None
    inner.learn_laws(poly.atoms, 2)
    if (low := signs.evident(inner, smaller, strict=False)) is None:
        return None
    each = rules.instantiate(universal, x.poly)
    powers = (inner.known.get(f.zero(r.poly**2 - r.args[0])) for r in poly.atoms if r.op == "root")
    each = Rewriter(inner.inverses, context.fuel, *filter(None, powers)).reduced(
        inference.times(each, inference.added([each, low, low]))
    )
    return rules.generalise(each, x) if x in each.conclusion.free else None


def _learn_by_cancelling(context: Context) -> None:
    """Learns what is left of each known product that is zero, without its factors that are not."""
    if not any(denial.conclusion.args[0].op == "zero" for denial in context.denials):
        return
    for equation in [rule.equation for rule in context.rewriter().rules]:
        poly = equation.poly
        if len(own := {word for _, word in poly.terms}) > 1 or not context.first_time(equation, "cancelled"):
            continue
        if word := own.pop():
            # c·x = 0 gives c·‖x‖² = 0.
            x = chain(word, 1)
            if f.negation(f.zero(x)) not in context.known:
                continue
            equation = rules.combine([(x.T, equation, eye(x.shape[1]), eye(1))])
        unit, found = factors(equation.poly)
        for factor, _ in found if sum(k for _, k in found) > 1 else ():
            sides = (f.negation(f.zero(factor * sign)) for sign in (1, -1))
            nonzero = first_of(context.known.get(p) for p in sides) or context.prove(f.negation(f.zero(factor)), 0)
            if nonzero:
                c = nonzero.conclusion.args[0].args[0]
                rest = cofactor(unit, found, factor) * (1 if c == factor else -1)
                context.learn(fact("cancel", [c, rest], [nonzero, equation]))
                break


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
            for equation in (t for t in context.assumed if t.conclusion.op == "zero" and t.poly.shape == q.shape):
                if any(atom.shape == SCALAR for atom in equation.poly.atoms) and context.first_time(denial, equation):
                    _learn_eigenvalue(context, equation.poly, q, centres)


def _learn_eigenvalue(context: Context, equation: Poly, x: Poly, centres: list[Theorem]) -> None:
    """Learns the forms in which an equation such as Mx = t·x, for x ≠ 0, says something of the number t."""
    ends = dict.fromkeys(chain(word[k:], 1) for _, word in equation.terms for k in range(len(word) - 1))
    for q in (q for q in ends if q.shape == x.shape and x.free <= q.free):
        is_nonzero = context.prove_cheaply(f.negation(f.zero(q)), 0) or _image_is_nonzero(context, q, x)
        for centre in (inference.identity(x.shape[0]), *centres):
            form = forms.at_nonzero(centre, q, is_nonzero) if is_nonzero else inference.form(centre, q)
            context.learn(context.rewriter().reduced(form))


def _image_is_nonzero(context: Context, q: Poly, x: Poly) -> Theorem | None:
    """Mx ≠ 0, where that is the term and M is an invertible letter."""
    ((_, word),) = q.terms
    m, zero = word[0].poly, f.zero(q)
    if m.shape[0] != m.shape[1] or m @ x != q or (invertible := equality.invertible(context, m)) is None:
        return None
    vanishes = rules.discharge(lemma("cancel-left", [m, x], [invertible, rules.assume(zero)]), zero)
    return tautology(f.negation(zero), [vanishes, context.known[f.negation(f.zero(x))]])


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

"""Turns what is known of matrices into facts about numbers, by quadratic forms at the vectors in sight."""

from collections.abc import Iterator, Sequence
from itertools import product as pairs_of

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, flipped, product, total
from matchproof.theory.library import eigenvalues, inference, singular_values
from matchproof.theory.library.equations import between
from matchproof.theory.search import signs
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import letters, rotations
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.operations.kronecker import KroneckerForm, has_products
from matchproof.theory.search.positivity import forms, schwarz
from matchproof.theory.search.spectra import centres, reading
from matchproof.theory.search.spectra.abstraction import Problem
from matchproof.theory.search.spectra.eigenpairs import Eigenpair, Evaluator, matrix_rules
from matchproof.theory.search.spectra.reading import poly_of
from matchproof.theory.search.tactic import Form, form_of
from matchproof.theory.sizes import SCALAR

MAX_TESTS = 16


def scalar_facts(context: Context, goal: Poly) -> list[Theorem]:
    """The known relations between numbers that may bear on the goal, less those that only define a function."""

    def is_definition(theorem: Theorem) -> bool:
        roots = (atom for atom in theorem.poly.atoms if atom.op == "root")
        return any(theorem.poly == root.poly**root.detail - root.args[0] for root in roots)

    known = [t for t in related(goal, (*context.inequalities, *context.equations)) if t.poly.shape == SCALAR]
    facts = [t for t in known if not is_definition(t)]
    for denial in context.denials:
        denied = denial.conclusion.args[0]
        if denied.op == "zero" and (q := denied.args[0]).shape == SCALAR:
            facts.append(denial)
        elif denied.op == "zero":
            facts.append(forms.at_nonzero(inference.identity(q.shape[0]), q, denial))
    return facts


def with_domains(context: Context, goal: Poly, facts: list[Theorem], closed: frozenset[Atom]) -> list[Theorem]:
    """The facts, with the sign of each trace in them and what makes each function in them defined.

    Nothing is said of what is under the `closed` norms.
    """
    domains = {root.args[0] * (1 / root.args[0].content) for root in closed}
    facts = [t for t in facts if t.conclusion.op != "psd" or t.poly not in domains]
    found: list[Theorem | None] = [*facts]
    polys = (goal, *(poly_of(theorem.conclusion) for theorem in facts))
    for atom in dict.fromkeys(a for poly in polys for a in reading.numbers(poly, closed)):
        if atom.op == "inv":
            found.append(context.known.get(f.negation(f.zero(atom.args[0]))))
        elif atom.op == "rank":
            found.append(singular_values.rank_sign(atom.args, []))
        elif atom.op == "trace":
            found.append(signs.of_atom(context, atom))
        elif atom.op == "root" and (norm := reading.normed(context, atom)):
            found.append(norm.norm.sign(norm.term))
            found.append(inference.traced(inference.gram(norm.term)) if norm.norm and atom not in closed else None)
        elif atom.op in ("root", "log"):
            found.append(context.known.get(f.pd(atom.args[0])) or context.known.get(f.psd(atom.args[0])))
    return list(filter(None, found))


def _traces(polys: Sequence[Poly], closed: frozenset[Atom] = frozenset()) -> list[Atom]:
    return list(dict.fromkeys(atom for poly in polys for atom in reading.numbers(poly, closed) if atom.op == "trace"))


class Forms:
    """The facts that known semidefinite matrices give at some eigenvectors, and at the other vectors in sight."""

    def __init__(self, context: Context, goal: Poly, pairs: Sequence[Eigenpair]) -> None:
        self.context, self.goal, self.pairs = context, goal, pairs
        whole = total(SCALAR, [goal, *(pair.pivot.trace() for pair in pairs)])
        self.centres = centres.in_sight(context, goal, whole, [pair.pivot for pair in pairs])
        squares = [t for t in context.equations if len(t.poly.terms) < 4 and any(a.op == "sqrtm" for a in t.poly.atoms)]
        assumed = [t for t in context.assumed if t.conclusion.op == "zero"]
        self.equations = related(whole, [t for t in (*assumed, *squares) if t.poly.shape != SCALAR])
        for pair in pairs:
            pair.extend(t.poly for t in self.centres)
        equations = [t for pair in pairs for t in pair.plain_equations]
        self.rewriter = Evaluator(context.fuel, equations, matrix_rules(context))

    def problem(self, given: Problem) -> Problem:
        """The problem with these facts added, and with each trace in it rewritten."""
        closed, values = given.closed, list(given.values)
        whole = total(SCALAR, [self.goal, *(product(equation.poly.atoms) for _, equation in values)])

        def traces(facts: list[Theorem]) -> list[Atom]:
            return _traces([whole, *(poly_of(theorem.conclusion) for theorem in facts)], closed)

        facts = with_domains(self.context, whole, given.facts, closed)
        facts += [theorem for pair in self.pairs for theorem in self._at_eigenvector(pair, closed)]
        facts += [theorem for pair in self.pairs for theorem in self._at_halves(pair)]
        facts = with_domains(self.context, whole, [*facts, *self._elsewhere(traces(facts))], closed)
        for atom in traces(facts):
            if self.rewriter.normal(atom.poly) != atom.poly:
                values.append((atom, rules.combine(self.rewriter.reduce(atom.poly)[1])))
        return Problem(given.goal, facts, values, closed)

    def _at_eigenvector(self, pair: Eigenpair, norms: frozenset[Atom]) -> Iterator[Theorem]:
        u, n = pair.u, pair.u.shape[0]
        # A symmetric matrix lies between ± its norm, which says more simply what the bound on its square does.
        squares = {atom for root in norms for atom in root.args[0].atoms if atom.op == "lambda_max"}
        simple = [t for t in self.centres if squares.isdisjoint(t.poly.atoms)]
        own = signs.evident(self.context, pair.pivot, strict=False)
        found = [eigenvalues.at_unit(t, u, pair.unit) for t in (*simple, *filter(None, [own])) if t.poly.shape[0] == n]
        for equation in (pair.eigen, *(t for t in self.equations if t.poly.shape[0] == n)):
            if equation.poly.shape[1] in (1, n):
                found.append(rules.combine([between(u.T, equation, u if equation.poly.shape[1] == n else 1)]))
        self.context.fuel.burn(12 * len(found))
        found = [self.rewriter.reduced(theorem) for theorem in found]
        for atom in _traces([theorem.poly for theorem in found]):
            # uᵀw is at most the length of w.
            for word in (w for w in (atom.args, flipped(atom.args)) if w[0] is pair.names[0].T):
                if pair.names[0] not in (w := chain(word[1:], 1)).free:
                    found.append(self.rewriter.reduced(schwarz.inequality(inference.identity(n), u, w)))
        yield from (*found, *pair.facts)

    def _at_halves(self, pair: Eigenpair) -> Iterator[Theorem]:
        """The facts at Qu, where the pivot has a word QᵀGQ: known `forall`s, and the forms of what bears on G."""
        for word in (word for _, word in pair.pivot.terms if len(word) > 1 and word[0] is word[-1].T):
            q, middle = word[-1].poly @ pair.u, frozenset[Atom]().union(*(letter.free for letter in word[1:-1]))
            for universal in self.context.universals:
                bound = universal.conclusion.detail
                if bound.shape == q.shape and bound.detail[1] == "any" and pair.names[0] in universal.conclusion.free:
                    instance = rules.instantiate(universal, q)
                    yield from [instance] if form_of(instance.conclusion) is Form.SCALAR_INEQUALITY else []
            fitting = [t for t in self.centres if t.poly.shape[0] == q.shape[0] != 1 and t.poly.free & middle]
            for centre in (t for t in fitting if word[-1].op == "inv" and all(len(w) < 2 for _, w in t.poly.terms)):
                self.context.fuel.burn(12)
                yield self.rewriter.reduced(inference.form(centre, q))

    def _tests(self, traces: list[Atom]) -> list[Poly]:
        """Vectors and matrices Q at which tr(QᵀGQ) may have only traces that are in sight."""
        found = []
        for pair in self.pairs:
            ends = [chain(word[k:], 1) for _, word in pair.pivot.terms for k in range((len(word) + 1) // 2, len(word))]
            steps = [a.poly for t in self.centres for a in letters(t.poly) if a is not a.T and 1 not in a.dims]
            found += [q @ pair.u for q in (*ends, *steps) if q.shape[1] == pair.u.shape[0]]
        own = [atom for atom in traces if all(pair.names[0] not in atom.free for pair in self.pairs)]
        for word in (w for atom in own for w in (atom.args, flipped(atom.args))):
            found += [chain(word[k:], 1) for k in range(len(word) // 2, len(word))]
        stated = [
            q
            for q in self.context.stated_terms
            if q.shape[1] == 1 and (len(q.terms) > 1 or any(map(summation.has_sum, q.atoms)))
        ]
        known = (word for t in (*self.centres, *self.equations) for _, word in t.poly.terms)
        found += [letter.poly for word in known for letter in word if letter.dims[1] == 1]
        return list(dict.fromkeys([*stated, *found]))[:MAX_TESTS]

    def _weights(self, traces: list[Atom]) -> list[Theorem]:
        """Semidefinite matrices H for which tr(GH) may have only traces that are in sight."""
        cycles = [w for atom in traces if atom.args[0].dims[0] != 1 for w in rotations(atom.args)]
        parts = dict.fromkeys(w[:k] for w in cycles for k in range(1, len(w) + 1) if w[0].dims[0] == w[k - 1].dims[1])
        sizes = dict.fromkeys(w[0].dims[0] for w in cycles)
        return [*map(inference.identity, sizes), *filter(None, (signs.of_word(self.context, w, 1) for w in parts))]

    def _at_products(self, centre: Theorem) -> Iterator[Theorem]:
        """The forms at the Kronecker products of two eigenvectors."""
        for first, second in pairs_of(self.pairs, repeat=2) if has_products(centre.poly) else ():
            if (q := f.opaque("kron", first.u, second.u)).shape[0] == centre.poly.shape[0]:
                found = inference.form(centre, q)
                yield KroneckerForm(self.context, found.poly).normal(found)

    def _elsewhere(self, traces: list[Atom]) -> list[Theorem]:
        """The forms at other vectors and matrices that speak only of these traces."""
        normal = self.rewriter.normal
        allowed = {*traces, *_traces([normal(atom.poly) for atom in traces])}
        tests, weights, found = self._tests(traces), self._weights(traces), []

        def fits(poly: Poly) -> bool:
            self.context.fuel.burn(4)
            own = {atom for atom in normal(poly).atoms if atom.op == "trace"} - allowed
            return all(
                summation.has_sum(atom) and allowed.issuperset(_traces([summation.simpler(atom.poly)])) for atom in own
            )

        for centre in (
            *self.centres,
            *(centres.secants(self.context, self.centres, traces) if tests or weights else ()),
        ):
            g = centre.poly
            found += [
                inference.form(centre, q) for q in tests if q.shape[0] == g.shape[0] and fits((q.T @ g @ q).trace())
            ]
            found += [t for t in self._at_products(centre) if fits(t.poly)]
            fitting = [h for h in weights if h.poly.shape == g.shape and fits((g @ h.poly).trace())]
            found += [inference.trace_of_product(centre, h) for h in fitting]
        self.context.fuel.burn(10 * len(found))
        return [self.rewriter.reduced(theorem) for theorem in found]

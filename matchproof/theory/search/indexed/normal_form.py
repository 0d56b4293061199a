"""One form for terms that are equal by what is known, under sums and maxima too, so that equal sums are one atom."""

from functools import cached_property, partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, product, total
from matchproof.theory.library import inference, termwise
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.inference import chained, scaled_equation
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, by_power, excess, row_before
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.algebra.summation import Step, plain
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import functions, positions, signs
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.sizes import SCALAR, Size

MAX_STEPS = 200
# The operators whose arguments are put in normal form.
_TRANSPARENT = (*functions.OF_ATOM, "max_entry", "diag")


def normal(context: Context, poly: Poly) -> Poly:
    step = NormalForm(context).of(poly)
    return poly - step.poly if step else poly


def normalised(context: Context, theorem: Theorem) -> Theorem:
    """The same relation, for the normal form of its polynomial."""
    step = NormalForm(context).of(theorem.poly)
    return inference.transferred(theorem, step, -1) if step else theorem


def learn_normal_forms(context: Context) -> None:
    """Learns each known scalar relation in normal form too, but for the laws of scalar functions."""
    form = NormalForm(context)
    for theorem in [*context.equations, *context.inequalities]:
        is_wanted = theorem.hypotheses or positions.holds(theorem.poly, "sum", "max_entry")
        is_new = theorem.poly.shape == SCALAR and is_wanted and context.first_time(theorem, "normal form")
        if is_new and (step := form.of(theorem.poly)) and (theorem.poly - step.poly).atoms:
            context.learn(inference.transferred(theorem, step, -1))
            context.done.add(("superseded", theorem))


def definitions(context: Context) -> dict[Atom, Theorem]:
    """x − value = 0, for each variable that a known equation gives outright. No value leads back to its variable."""
    found: dict[Atom, Theorem] = {}
    for equation in context.equations:
        for x in (x for x in reversed(context.variables) if x in equation.poly.atoms and x not in found):
            c = equation.poly.terms.get(next(iter(x.poly.terms))) if x.shape == equation.poly.shape else None
            if c and x.detail[1] == "any":
                reach = (equation.poly - x.poly * c).free
                for _ in found:
                    reach = reach.union(*(found[y].poly.free for y in reach if y in found))
                if x not in reach:
                    found[x] = scaled_equation(equation, 1 / c)
                    break
    return found


def totals(context: Context) -> dict[Atom, Theorem]:
    """Σ − value = 0, for each sum that a known equation gives a value with no sum in it."""
    found: dict[Atom, Theorem] = {}
    for equation in (t for t in context.equations if t.poly.shape == SCALAR):
        atom = next((atom for atom in equation.poly.atoms if atom.op == "sum"), None)
        c = equation.poly.terms.get(((atom,), ())) if atom else None
        if atom and c and atom not in found and not positions.holds(equation.poly - atom.poly * c, "sum"):
            found[atom] = equation if c == 1 else scaled_equation(equation, 1 / c)
    return found


class NormalForm:
    """Steps old − new = 0 in one context. `is_summed` says that the terms stand under a sum."""

    def __init__(self, context: Context, *, is_summed: bool = False) -> None:
        self.context, self.is_summed = context, is_summed
        self.definitions = definitions(context)
        self.totals = {s: t for s, t in totals(context).items() if t.poly.free.isdisjoint(self.definitions)}
        self._inside: dict[Size, tuple[Atom, NormalForm]] = {}

    def of(self, poly: Poly) -> Step:
        """poly − its normal form = 0, or None if it is in that form."""
        steps: list[Theorem] = []
        while len(steps) < MAX_STEPS and (step := self._next(poly)) and step.poly.terms:
            self.context.fuel.burn(8 + len(poly.terms) // 2)
            steps.append(step)
            poly -= step.poly
        whole = chained(steps) if steps else None
        return whole if whole and whole.poly.terms else None

    def _next(self, poly: Poly) -> Step:
        if x := next((x for x in self.definitions if x in poly.free), None):
            return rules.equals_for_equals(self.definitions[x], x.poly, x, poly)
        for atom in poly.atoms:
            if atom.op == "trace" and (step := self._shortened(atom.poly)):
                return summation.replaced(poly, atom.poly, step)
        if step := summation.simplified(poly, fully=True):
            return step
        for atom in dict.fromkeys(plain(x) for a in poly.atoms for x in (a.args if a.op == "trace" else [a])):
            if step := self._cached(atom):
                return summation.replaced(poly, atom.poly, step)
        multiples = []
        for (scalars, word), c in poly.terms.items():
            if found := functions.of_product(self.context, scalars, is_summed=self.is_summed) or self._guarded(scalars):
                multiples.append(inference.multiple(found[0], Poly(poly.shape, {(excess(scalars, found[1]), word): c})))
        return rules.combine(multiples) if multiples else None

    def _cached(self, atom: Atom) -> Step:
        if atom in self.totals:
            return self.totals[atom]
        if atom.op not in (*_TRANSPARENT, "sum", "det") or (atom.op == "inv" and atom.shape != SCALAR):
            return None
        key = ("normal form", atom, self.is_summed)
        is_new = key not in self.context.derived and self.context.first_time(key, *self.totals)
        if is_new and (step := self._of_atom(atom)):
            self.context.derived[key] = step
        return self.context.derived.get(key)

    def _of_atom(self, atom: Atom) -> Step:
        self.context.fuel.burn(3)
        if atom.op == "sum":
            return self._of_sum(atom)
        for k, arg in enumerate(atom.args if atom.op != "det" else ()):
            if step := self.of(arg):
                return inference.equal_values(partial(summation.with_argument, atom, k), step, arg)
        if atom.op == "det":
            return self._of_product(atom)
        return functions.OF_ATOM[atom.op](self.context, atom) if atom.op in functions.OF_ATOM else None

    def _under(self, n: Size) -> tuple[Atom, "NormalForm"]:
        if n not in self._inside:
            self.context.fuel.burn(10)
            i, inner = self.context.introducing(index_over(n))
            self._inside[n] = i, NormalForm(inner, is_summed=True)
        return self._inside[n]

    def _of_sum(self, atom: Atom) -> Step:
        i, inner = self._under(atom.detail.dims[0])
        term = f.substitute(atom.args[0], {atom.detail: i.poly})
        steps = [step] if (step := inner.of(term)) else []
        term -= step.poly if step else term * 0
        steps += _fixed_exponents(i, term) or _linear_in_delta(i, term)
        if steps and (whole := rules.sum_terms(chained(steps), i)).poly.terms:
            return whole
        return (self._exchanged(atom) or self._folded(atom, i, term)) if atom.shape == SCALAR else None

    def _exchanged(self, atom: Atom) -> Step:
        """The step that takes an inner sum or product outside, if the sum over the first index is then known."""
        if not any(positions.holds(t.conclusion, "zero") for t in positions.over_positions(self.context)):
            return None
        j = new_index(atom.detail.dims[0], atom, *self.context.variables)
        ((scalars, _),) = positions.openings(atom, j)[0].terms
        for factor, n in (
            (s, n) for s in dict.fromkeys(scalars) for n in positions.ranges(s)[: 1 if s.op == "sum" else None]
        ):
            i, inner = self._under(n)
            rest = product(excess(scalars, (factor,)))
            for opened in positions.openings(factor, i):
                other = f.summed(j, rest * opened)
                if not inner.totals.keys().isdisjoint(other.atoms) and (value := inner.of(other)):
                    steps = [rules.exchange_sums(j, i, rest * opened), rules.sum_terms(value, i)]
                    if factor.op == "trace" and (closing := summation.simplified(f.summed(i, opened))):
                        steps.append(rules.sum_terms(scaled_equation(closing, -rest), j))
                    return chained(steps)
        return None

    def _folded(self, atom: Atom, i: Atom, term: Poly) -> Step:
        """The step from Σᵢ wᵢaᵢbᵢ to aᵀdiag(w)b, or Σᵢ wᵢMᵢᵢ to tr(diag(w)M), if an inverse cancels the weights."""
        ((scalars, _),) = term.terms
        ends = [s for s in scalars if s.op == "trace" and len(s.args) > 2]
        if not any(plain(letter).op == "inv" for s in ends for letter in s.args):
            return None
        rows = [row for s in ends if (row := row_before(s, i))]
        is_diagonal = len(rows) == len(ends) == 1 and rows[0][0] is i.T
        if not (is_diagonal or len(rows) == len(ends) == 2):
            return None
        weights = f.diag(summation.simpler(f.summed(i, product(excess(scalars, tuple(ends))) * i.poly)))
        if is_diagonal:
            word = (weights @ chain(rows[0][1:], 1)).trace()
        else:
            word = chain(rows[0], 1) @ weights @ chain(rows[1], 1).T
        spread, shorter = summation.simplified(word, fully=True), self._shortened(word)
        if not (spread and shorter) or word - spread.poly != atom.poly:
            return None
        is_gone = all(letter.op != "diag" for s in (word - shorter.poly).atoms for letter in s.args if s.op == "trace")
        return chained([shorter, scaled_equation(spread, -1)]) if is_gone else None

    @cached_property
    def _words(self) -> Rewriter | None:
        """The known equations between matrices, as rules."""
        if all(theorem.poly.shape == SCALAR for theorem in self.context.equations):
            return None
        equations = [rule.equation for rule in self.context.rewriter().rules if rule.lead[1]]
        return Rewriter({}, self.context.fuel, *(t for t in equations if t.poly.free.isdisjoint(self.definitions)))

    def _shortened(self, trace: Poly) -> Step:
        """The step that leaves one shorter word, by the equations between matrices."""
        if len(trace.atoms) != 1 or len(trace.atoms[0].args) < 3 or self._words is None:
            return None
        value = self._words.normal(trace)
        if len(value.terms) > 1 or any(len(a.args) >= len(trace.atoms[0].args) for a in value.atoms):
            return None
        return rules.combine(self._words.reduce(trace)[1])

    def _of_product(self, atom: Atom) -> Step:
        """The step from a product of positive entries to the exponential of a sum."""
        if (found := summation.as_diagonal(atom.args[0])) is None:
            return None
        v, equation = found
        i, inner = self._under(v.shape[0])
        entry, step = i.poly.T @ v, inner.of(i.poly.T @ v)
        if (sign := signs.positive(inner.context, entry - step.poly if step else entry)) is None:
            return None
        whole = termwise.product_by_logs(i, v, inference.transferred(sign, step, 1) if step else sign)
        return chained([inference.equal_values(f.det, equation, atom.args[0]), whole])

    def _guarded(self, scalars: Word) -> tuple[Theorem, Word] | None:
        """The step for x·log(…), where the logarithm splits if x > 0. At x = 0 both sides vanish."""
        for logarithm in (atom for atom in scalars if atom.op == "log"):
            (inside,) = logarithm.args
            if not (functions.splits(inside) or (inside.lone_atom and inside.lone_atom.op in ("inv", "root"))):
                continue
            for x in (x for x in scalars if x.op != "log" and x.free & inside.free):
                weak = None if signs.positive(self.context, x.poly) else signs.nonnegative(self.context, x.poly)
                if weak and self.context.first_time(scalars, x, "guarded"):
                    inner = NormalForm(signs.where_positive(self.context, x.poly), is_summed=self.is_summed)
                    if (step := inner.of(product(scalars))) and 0 not in (parts := by_power(step.poly, x)):
                        rest = total(SCALAR, (part * x.poly ** (k - 1) for k, part in parts.items()))
                        at_zero = scaled_equation(rules.assume(f.zero(x.poly)), rest)
                        self.context.tried.discard((scalars, x, "guarded"))
                        return termwise.by_cases(termwise.zero_or_positive(weak), [at_zero, step]), scalars
        return None


def _linear_in_delta(i: Atom, term: Poly) -> list[Theorem]:
    """The step from f(δ) to f(0) + δ·(f(1) − f(0)), for a Kronecker delta inside a function. It then picks one term."""
    inside = (a for atom in term.atoms if atom.op in functions.OF_ATOM for a in all_atoms(atom))
    delta = next((a for a in inside if i in a.free and positions.delta_ends(a)), None)
    if delta is None or (ends := positions.delta_ends(delta)) is None:
        return []
    cases = termwise.delta_cases(*ends)
    one, none = map(rules.assume, cases.conclusion.args)
    at_one, at_zero = (positions.replacing(term, delta, each) for each in (one, none))
    jump = at_zero.poly - at_one.poly
    proofs = [chained([step, scaled_equation(each, -jump)]) for step, each in ((at_one, one), (at_zero, none))]
    return [termwise.by_cases(cases, proofs)]


def _fixed_exponents(i: Atom, term: Poly) -> list[Theorem]:
    """Steps from exp(aᵢ + c) to exp(aᵢ)·exp(c), whose second factor leaves the sum."""
    steps = []
    for (scalars, word), c in term.terms.items():
        atom = next((atom for atom in scalars if atom.op == "exp" and i in atom.free), None)
        parts = atom.args[0].terms.items() if atom else ()
        fixed = Poly(SCALAR, {m: k for m, k in parts if not any(i in s.free for s in m[0])})
        if atom and fixed.terms:
            rest = Poly(term.shape, {(excess(scalars, (atom,)), word): c})
            steps.append(scaled_equation(termwise.exp_of_sum(atom.args[0] - fixed, fixed), rest))
    return steps

"""Bounds on a spectrum by the sums of the rows and columns, and on a length by the entries of the vector."""

from collections.abc import Iterator
from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, eye, size, variable
from matchproof.theory.library import inference, magnitudes, operator_norms, termwise
from matchproof.theory.library.generic import substituted
from matchproof.theory.library.inference import added, gram, times
from matchproof.theory.library.lemmas import LEMMAS, lemma
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.library.record import instance
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import leading, operators_in
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.spectra import reading
from matchproof.theory.sizes import SCALAR

# What relu, abs, tanh and the sigmoid are made of.
_ACTIVATIONS = ("max", "exp")


def cross_term(context: Context, entry: Poly, p: Poly, q: Poly) -> tuple[Theorem, Theorem]:
    """|a| ≥ 0 and |a|·(p² + q²) − 2apq ≥ 0, where |a| is a itself if that is not negative."""
    if sign := context.prove_cheaply(f.psd(entry), 1):
        return sign, times(sign, gram(p - q))
    halves = [times(magnitudes.at_most_magnitude(entry * -s), gram(p - q * s)) for s in (1, -1)]
    return magnitudes.magnitude_sign(entry), inference.scaled(Fraction(1, 2), added(halves))


def bilinear_bound(context: Context, a: Poly, cap: Poly) -> tuple[Atom, Atom, Theorem] | None:
    """Names y and x with 2·yᵀAx ≤ yᵀCy + xᵀCx, if no row or column of |A| adds up to more than its entry of C.

    C is a number, or else a diagonal matrix: then y is x, and the diagonal entries of A count with their signs.
    """
    (m, n), inner, is_form = a.shape, context, cap.shape != SCALAR
    i, inner = inner.introducing(index_over(m))
    j, inner = inner.introducing(index_over(n))
    x = variable("column'", (n, 1))
    y = x if is_form else variable("row'", (m, 1))
    entry, p, q = summation.simpler(i.poly.T @ a @ j.poly), i.poly.T @ y.poly, j.poly.T @ x.poly
    absolute, term = cross_term(inner, entry, p, q)
    weight, term = absolute.poly, inference.weakened(term)
    row = termwise.at(rules.term_below_sum(term, j), i.poly) if is_form else rules.sum_terms(term, j)
    parts = [rules.sum_terms(row, i)]
    for own, other, coordinate in ((i, j, p), (j, i, q)):
        level = own.poly.T @ cap @ own.poly + f.substitute(weight - entry, {other: own.poly}) if is_form else cap
        room = level - f.summed(other, weight)
        if (bound := inner.prove_cheaply(f.psd(room), 2) or _of_transpose(inner, a, room)) is None:
            return None
        parts.append(rules.sum_terms(times(bound, gram(coordinate)), own))
    context.fuel.burn(200)
    squares = x.poly.T @ cap @ x.poly * 2 if is_form else cap * (y.poly.T @ y.poly + x.poly.T @ x.poly)
    whole = inference.weakened(added(parts))
    gap = context.prove_cheaply(f.zero(squares - y.poly.T @ a @ x.poly * 2 - whole.poly), 2)
    return (y, x, inference.transferred(whole, gap, 1)) if gap else None


def _of_transpose(context: Context, a: Poly, poly: Poly) -> Theorem | None:
    """poly ≥ 0, from the same of the transpose of a variable that is assumed to be symmetric."""
    x = a.lone_atom
    if (
        not x
        or x.op != "var"
        or x is x.T
        or a.shape != a.T.shape
        or not (symmetric := context.prove_cheaply(f.zero(a - a.T), 1))
    ):
        return None
    step = rules.equals_for_equals(symmetric, a, x, poly)
    found = context.prove_cheaply(f.psd(poly - step.poly), 2)
    return found and inference.transferred(found, step, 1)


def semidefinite_by_rows(context: Context, m: Poly) -> Theorem | None:
    """M ⪰ 0, by Gershgorin's theorem."""
    cap = Poly(m.shape, {(s, word): c for (s, word), c in m.terms.items() if all(x.op == "diag" for x in word)})
    symmetric = context.prove_cheaply(f.zero(m - m.T), 1) if cap != m and m.shape != SCALAR else None
    if not symmetric or (found := bilinear_bound(context, cap - m, cap)) is None:
        return None
    _, x, twice = found
    return fact("quadratic-form", [m], [symmetric, rules.generalise(inference.scaled(Fraction(1, 2), twice), x)])


def opnorm_by_rows(context: Context, a: Poly, level: Poly) -> Theorem | None:
    """‖A‖ ≤ c, by Schur's test."""
    positive, u = context.prove_cheaply(f.pd(level), 1), variable("vector'", (a.shape[1], 1))
    if not positive or (found := bilinear_bound(context, a, level)) is None:
        return None
    cap = eye(a.shape[1]) * level**2 - a.T @ a
    form = substituted(found[2], [(found[0], a @ u.poly), (found[1], u.poly * level)])
    each = rules.generalise(inference.divided(form, positive, u.poly.T @ cap @ u.poly), u)
    premises = [inference.weakened(positive), fact("quadratic-form", [cap], [rules.number(cap * 0), each])]
    return operator_norms.opnorm_bound([a, level], premises)


def _under_magnitude(atom: Atom) -> Poly | None:
    """The vector q, if the atom may be the sum or the largest of the |qᵢ|."""
    whole = atom.args[0].lone_atom if atom.op == "max_entry" else atom
    if whole is None or whole.op != "sum" or [x.op for x in whole.args[0].atoms if x.shape == SCALAR] != ["max"]:
        return None
    i = f.fresh(whole.detail, whole.free, "input'")
    a, b = next(x for x in f.substitute(whole.args[0], {whole.detail: i.poly}).atoms if x.op == "max").args
    q = summation.simpler(f.summed(i, a * i.poly))
    return None if a != -b or not q.terms else q * (1 if q.terms[leading(q)] > 0 else -1)


def other_norms(context: Context, atoms: list[Atom]) -> Iterator[tuple[Poly, list[Theorem]]]:
    """Each vector whose 1-norm or maximum norm is among the atoms, and how these compare with its length."""
    for q in dict.fromkeys(filter(None, map(_under_magnitude, atoms))):
        context.fuel.burn(20)
        claim, length = LEMMAS["norm-comparison"].claim, Norm.FROBENIUS.of(q)
        first, second, _ = (p.args[0] for p in instance(claim, [q])(claim.show).args)
        largest, whole = summation.simpler(length - first), summation.simpler(second + length)
        if largest.lone_atom in atoms or whole.lone_atom in atoms:
            context.fuel.burn(300)
            found = inference.parts(lemma("norm-comparison", [q], []))
            yield q, [*found, *(_length_by_largest(context, q, largest) if largest.lone_atom in atoms else ())]


def _length_by_largest(context: Context, q: Poly, largest: Poly) -> list[Theorem]:
    """‖q‖ ≤ √n·‖q‖∞."""
    n, blank = size(q.shape[0]), context.blank()
    sign, energy = blank.prove_cheaply(f.psd(largest), 2), blank.prove_cheaply(f.psd(n * largest**2 - q.T @ q), 2)
    if not (sign and energy):
        return []
    root, square = inference.parts(rules.root(inference.weakened(inference.traced(inference.identity(q.shape[0]))), 2))
    squares = inference.plus_zeros(energy, [inference.multiple(square, largest**2)])
    return [operator_norms.frobenius_below(q, times(root, sign), squares)]


def _of_named_input(letter: Atom, names: dict[Poly, Atom]) -> Poly:
    """The stack φ(z) for a stack φ(w), where z is the name of w. It is added to the `names` if it is new."""
    i = f.fresh(letter.detail, letter.free, "input'")
    term, values = f.substitute(letter.args[0], {letter.detail: i.poly}), {}

    def named(entry: Poly) -> Poly:
        if i not in entry.free:
            return entry
        c = entry.terms[leading(entry)]
        w = summation.simpler(f.summed(i, entry * (1 / c) * i.poly))
        return i.poly.T @ names.setdefault(w, variable(f"input'{len(names)}:", i.dims)).poly * c

    for atom in reading.numbers(term):
        if atom.op in _ACTIVATIONS and not any(reading.is_function(x) for arg in atom.args for x in arg.atoms):
            values[atom] = f.build(atom.op, list(map(named, atom.args)))
    return f.summed(i, reading.replaced(term, values))


def nonexpansive(context: Context, q: Poly) -> tuple[Poly, Fraction, Theorem] | None:
    """w, c and ‖q‖ ≤ c·‖w‖, where q is φ(w), or φ(a) − φ(b) with w = a − b, and φ acts on each entry."""
    if q.shape[1] != 1 or any(scalars or len(word) != 1 or word[0].op != "sum" for scalars, word in q.terms):
        return None
    names = dict[Poly, Atom]()
    general = f.rebuilt(q, lambda letter: _of_named_input(letter, names))
    if len(names) not in (1, 2) or not general.free <= set(names.values()):
        return None
    first, *others = (z.poly for z in names.values())
    gap = first - others[0] if others else first
    blank = type(context)(list(names.values()), context.fuel)
    blank.thorough = True
    # The sigmoid has a slope of at most 1/4.
    is_steep = "exp" not in operators_in(q) or blank.fails_on_samples(f.psd(gap.T @ gap - general.T @ general * 16))
    c = Fraction(1, 1 if is_steep else 4)
    if (key := ("nonexpansive", general)) not in context.derived:
        wanted = gap.T @ gap * c**2 - general.T @ general
        if not (energy := context.fuel.try_with_half(blank.prove, f.psd(wanted), 2)):
            return None
        sign, square = operator_norms.frobenius_root(gap)
        energy = inference.plus_zeros(energy, [inference.multiple(square, c**2)])
        context.derived[key] = operator_norms.frobenius_below(general, inference.scaled(c, sign), energy)
    values = [(z, w) for w, z in names.items()]
    w, found = f.substitute(gap, dict(values)), reading.simplified(substituted(context.derived[key], values))
    step = summation.simplified(wanted := Norm.FROBENIUS.of(w) * c - Norm.FROBENIUS.of(q))
    return (w, c, inference.transferred(found, step, 1)) if step and wanted - step.poly == found.poly else None

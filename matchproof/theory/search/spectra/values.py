"""Tactics that put a simpler value for an eigenvalue or a norm in the goal."""

from functools import partial
from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, eye, flipped, product, total, variable
from matchproof.theory.library import eigenvalues, inference, matrix_roots, nuclear_norms, operator_norms
from matchproof.theory.library.coordinates import new_index
from matchproof.theory.library.equations import between, trace_of
from matchproof.theory.library.magnitudes import magnitude, root_of_maximum
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search import equality
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import excess
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations.partitions import BlockForm, has_blocks, square_partition
from matchproof.theory.search.spectra import abstraction, laws, reading
from matchproof.theory.search.spectra.reading import Normed
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic

_SCALAR_RELATION = Form.SCALAR_EQUATION | Form.SCALAR_INEQUALITY


def _with_values(context: Context, goal: Goal, values: list[tuple[Atom, Theorem]]) -> Theorem | None:
    poly, steps = goal.poly, []
    for atom, equation in values:
        if step := abstraction.substitution(poly, atom, equation):
            steps.append(step)
            poly -= step.poly
    found = context.prove_cheaply(goal.about(poly), goal.effort) if steps else None
    return found and inference.transferred(found, inference.chained(steps), 1)


def _root_in(atom: Atom) -> Atom | None:
    """The matrix root of which the atom is the trace."""
    return atom.args[0] if atom.op == "trace" and [letter.op for letter in atom.args] == ["sqrtm"] else None


def _as_gram(context: Context, m: Poly) -> tuple[Poly, Theorem] | None:
    """X and M − XᵀX = 0, if the matrix is a word QᵀGQ with G semidefinite and a root in Q."""
    word = next(iter(m.terms))[1] if len(m.terms) == 1 else ()
    k = len(word) // 2
    if len(word) % 2 == 0 or m != chain(word, 1) or word[:k] != flipped(word[k + 1 :]):
        return None
    if all(letter.op != "sqrtm" for letter in word[:k]) or not (sign := context.inequality(word[k].poly)):
        return None
    (root, square), q = matrix_roots.root_of(sign), chain(word[k + 1 :], 1)
    return root.poly @ q, rules.combine([between(-q.T, square, q)])


def _weighted(context: Context, root: Atom) -> Theorem | None:
    """√(qᵀGq) as the length of √G·q, if the root of G or of its inverse is in sight."""
    form = context.stated_forms.get(root.args[0])
    if root.detail != 2 or form is None or not form.centre.atoms:
        return None
    for letter in sorted(a for a in context.atoms_with_laws if a.op == "sqrtm" and a.shape == form.centre.shape):
        if form.centre in (letter.args[0], f.inverse(letter.args[0])):
            q = (letter.poly if letter.args[0] == form.centre else f.inverse(letter.poly)) @ form.half
            context.learn_laws(q.atoms, 1)
            if same := equality.by_rewriting(context, root.args[0] - (q.T @ q).trace()):
                context.stated_terms.append(q)
                return inference.equal_values(partial(f.root, order=2), same, root.args[0])
    return None


def _diagonal(m: Poly) -> Poly | None:
    """v, if the matrix is diag(v)."""
    if not m.terms or any([letter.op for letter in word] != ["diag"] for _, word in m.terms):
        return None
    return total((m.shape[0], 1), (word[0].args[0] * product(s) * c for (s, word), c in m.terms.items()))


def _without_frames(context: Context, norm: Normed) -> Theorem | None:
    """That a norm of U·diag(s)·Vᵀ, or of a variable that is assumed to be that, is the norm of diag(s)."""
    a, steps = norm.term, []
    for equation in (t for t in context.assumed if t.conclusion.op == "zero" and t.poly.shape == a.shape):
        if a.lone_atom and len(equation.poly.terms) == 2 and (c := equation.poly.terms.get(((), (a.lone_atom,)))):
            steps = [inference.equal_values(norm.norm.of, value := inference.scaled_equation(equation, 1 / c), a)]
            a -= value.poly
            break
    word = next(iter(a.terms))[1] if len(a.terms) == 1 else ()
    if len(word) != 3 or word[1].op != "diag" or a != chain(word, 1):
        return None
    transpose = nuclear_norms.nuclear_transpose if norm.norm else operator_norms.opnorm_transpose
    for frame, rest in ((word[0].poly, chain(word[1:], 1)), (word[2].T.poly, word[1].poly)):
        if (columns := equality.by_rewriting(context, frame.T @ frame - eye(frame.shape[1]))) is None:
            return None
        # ‖UB‖ = ‖B‖ = ‖Bᵀ‖, since UB and B have one Gram matrix.
        same, whole = rules.combine([between(rest.T, columns, rest)]), frame @ rest
        steps.append(inference.equal_values(partial(_by_gram, norm.norm), same, whole.T @ whole))
        steps.append(inference.scaled_equation(transpose([rest], []), -1))
    context.stated_terms.append(word[1].poly)
    return reading.simplified(inference.chained(steps))


def _by_gram(norm: Norm, gram: Poly) -> Poly:
    if norm is Norm.NUCLEAR:
        return f.opaque("sqrtm", gram).trace()
    return f.root(eigenvalues.largest(gram), 2)


def _root_by_parts(context: Context, m: Poly, factor: Poly | None) -> Poly | None:
    """√M, if M is the square of a diagonal matrix or is block diagonal."""
    if factor and (v := _diagonal(factor)):
        i = new_index(v.shape[0], v)
        return f.diag(summation.simpler(f.summed(i, magnitude(i.poly.T @ v) * i.poly)))
    if not has_blocks(m) or (parts := square_partition(m)) is None:
        return None
    form = BlockForm(context, m)
    if form.value(parts.j.T @ m @ parts.k).terms:
        return None
    return total(m.shape, (q @ f.opaque("sqrtm", form.value(q.T @ m @ q)) @ q.T for q in (parts.j, parts.k)))


def _of_row(context: Context, a: Poly) -> Theorem | None:
    """The operator norm of a row of blocks as that of its transpose, whose Gram matrix is a plain sum."""
    form = BlockForm(context, a)
    if has_blocks(form.value(a @ a.T)) or not has_blocks(form.value(a.T @ a)):
        return None
    for x in (word[0].poly for _, word in a.terms if len(word) == 2):
        same = inference.multiple(operator_norms.gram_eigenvalues([x], []), -eye(x.shape[0]))
        context.learn(inference.plus_zeros(eigenvalues.ceiling(x @ x.T), [same]))
    return inference.scaled_equation(operator_norms.opnorm_transpose([a], []), -1)


def _of_maximum(context: Context, root: Atom) -> Theorem | None:
    """The root of the larger of two eigenvalues as the larger of two norms."""
    larger = root.args[0].lone_atom
    if root.detail != 2 or not larger or larger.op != "max" or not reading.is_spectral(larger):
        return None
    context.learn_laws([atom for x in larger.args for atom in x.atoms], 1)
    x, y = (context.prove_cheaply(f.psd(each), 1) for each in larger.args)
    return root_of_maximum(x, y) if x and y else None


def _simpler(context: Context, atom: Atom) -> Theorem | None:
    """The value of an atom by entries, as a norm, as a trace, or without a scalar factor."""
    inner = atom if atom.op == "lambda_max" else _root_in(atom)
    if (norm := reading.normed(context, atom)) and norm.is_symmetric and (v := _diagonal(norm.term)):
        return reading.simplified(operator_norms.opnorm_of_diagonal([v], []))
    if norm and norm.norm is not Norm.FROBENIUS and (turned := _without_frames(context, norm)):
        return turned
    if norm and norm.norm is Norm.OPERATOR and has_blocks(norm.term) and (row := _of_row(context, norm.term)):
        return row
    if inner is None:
        return (_of_maximum(context, atom) or _weighted(context, atom)) if atom.op == "root" else None
    (m,) = inner.args
    if inner is atom and (v := _diagonal(m)):
        return reading.simplified(eigenvalues.eigenvalue_of_diagonal([v], []))
    x = reading.gram_factor(context, m) if inner is not atom else None
    if x and x == x.T and (trace := context.by_lemma("nuclear-of-semidefinite", x, effort=1)):
        return trace
    if inner is not atom and (root := _root_by_parts(context, m, x)):
        same = context.prove_cheaply(f.zero(inner.poly - root), 2)
        return same and trace_of(same)
    if found := _as_gram(context, m):
        context.stated_terms.append(found[0])
        same = inference.equal_values(partial(f.opaque, inner.op), found[1], m)
        return same if inner is atom else trace_of(same)
    common = next(iter(m.terms), ((), ()))[0]
    for scalars, _ in m.terms:
        common = excess(common, excess(common, scalars))
    rest = Poly(m.shape, {(excess(s, common), w): c / m.content for (s, w), c in m.terms.items()})
    if inner is atom or rest == m or any(x.op == "trace" for x in common) or not reading.gram_factor(context, rest):
        return None
    scaled = context.by_lemma("root-of-multiple", product(common) * m.content, rest, effort=1)
    return scaled and trace_of(scaled)


@tactic(
    _SCALAR_RELATION,
    Cost.NONLINEAR,
    "2*trace(sqrtm(sqrtm(S) @ T @ sqrtm(S))) <= trace(S) + trace(T)",
    when=lambda context, goal: laws.in_sight(context) and not context.open_goals,
    half_fuel=True,
)
def read_as_norms(context: Context, goal: Goal) -> Theorem | None:
    inner = context.branch()
    values = [(atom, found) for atom in reading.numbers(goal.poly) if (found := _simpler(inner, atom))]
    # A trace is then the square of the Frobenius norm of a root.
    for root in [a for x in inner.stated_terms[len(context.stated_terms) :] for a in x.atoms if a.op == "sqrtm"]:
        if (atom := root.args[0].trace().lone_atom) and (sign := inner.prove(f.psd(root.args[0]), 0)):
            values.append((atom, inference.scaled_equation(trace_of(matrix_roots.root_of(sign)[1]), -1)))
    return _with_values(inner, goal, values)


def _extremes(context: Context, poly: Poly) -> list[Atom]:
    """The goal's operator norms and eigenvalues, those with the shortest arguments first."""
    norms = [atom for atom in reading.numbers(poly) if atom.op == "root" and reading.normed(context, atom)]
    rest = reading.replaced(poly, {root: variable(repr(root), (1, 1)).poly for root in norms})
    tops = [atom for atom in reading.numbers(rest) if atom.op == "lambda_max"]
    return sorted([*filter(reading.is_spectral, norms), *tops], key=lambda atom: len(repr(atom)))


@tactic(
    _SCALAR_RELATION,
    Cost.NONLINEAR,
    "opnorm(A.T @ A)*opnorm(B @ B.T) == (opnorm(A)*opnorm(B))**2",
    when=lambda context, goal: (
        laws.in_sight(context) and not context.open_goals and len(_extremes(context, goal.poly)) > 3
    ),
    half_fuel=True,
)
def one_value_at_a_time(context: Context, goal: Goal) -> Theorem | None:
    """Proves first that one eigenvalue or norm is another, its square or its reciprocal, where the samples say so."""
    values = dict[Atom, Theorem]()
    for x, y in permutations(reversed(_extremes(context, goal.poly)), 2):
        if x in values or y in values or x.free != y.free or not context.fails_on_samples(f.psd(-(x.poly**2))):
            continue
        equations = (
            f.zero(x.poly - value) for value in (y.poly, y.poly**2, f.inverse(y.poly), -f.inverse(y.poly), -y.poly)
        )
        if (likely := next((p for p in equations if not context.fails_on_samples(p)), None)) and (
            found := context.prove(likely, 2)
        ):
            values[x] = found
    return _with_values(context, goal, list(values.items()))

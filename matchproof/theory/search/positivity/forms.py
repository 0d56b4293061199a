"""The parts of a sum of squares QᵀGQ: which centres G and which halves Q are worth trying for a goal."""

from collections.abc import Iterator
from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, eye, flipped
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search import equality, signs
from matchproof.theory.search.algebra.monomials import all_atoms, has_negative_term, leading, letters, rotations, words
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.sizes import SCALAR, Size

MAX_HALVES = 260


def at_nonzero(centre: Theorem, q: Poly, nonzero: Theorem) -> Theorem:
    """tr(QᵀGQ) ≥ 0 for Q ≠ 0, strictly if G is definite."""
    is_definite = inference.is_strict(centre)
    return lemma("positive-form", [centre.poly, q], [centre, nonzero]) if is_definite else inference.form(centre, q)


def vanishing(centre: Theorem, q: Poly, bound: Theorem) -> Theorem:
    """GQ = 0 from tr(QᵀGQ) ≤ 0, and Q = 0 if G is definite."""
    name = "definite-null-form" if inference.is_strict(centre) else "null-form"
    return lemma(name, [centre.poly, q], [centre, bound])


def products_of_traces(poly: Poly) -> list[Atom]:
    """The traces that multiply a matrix, a size or another trace, and so act as coefficients."""
    found = (
        atom
        for scalars, word in poly.terms
        for atom in scalars
        if atom.op == "trace" and (poly.shape != SCALAR or sum(s.op in ("trace", "size") for s in scalars) > 1 or word)
    )
    return list(dict.fromkeys(found))


def centres(context: Context, goal: Poly) -> list[tuple[int, Theorem]]:
    """Matrices known to be semidefinite, each with a cost that says how late it should be tried."""
    normal = context.rewriter().normal
    known = related(goal, (*context.inequalities, *context.equations))
    matrices = [t for t in known if t.poly.shape != SCALAR and t.conclusion.op != "zero"]
    inverted = [a.args[0] for a in all_atoms(goal) if a.op == "inv" and a.shape != SCALAR]
    found = [(0, t) for t in matrices] + [(1, t) for m in inverted if (t := context.known.get(f.pd(m)))]
    bounds = [t for t in matrices if has_negative_term(t.poly)]
    products = [p for a, b in combinations(bounds, 2) if (p := commuting(context, a, b))]
    single = [t for t in matrices if t.poly.lone_atom]
    products += [p for a in (*bounds, *products) for b in single if (p := commuting(context, a, b))]
    plain = [t for t in single if t.poly.atoms[0].op == "var"]
    products += [p for a, b in combinations(plain, 2) if (p := commuting(context, a, b))]
    found += [(1, t) for t in products]
    found += [(0, t) for atom in products_of_traces(goal) for t in below_trace(context, atom)]
    distinct: dict[Poly, tuple[int, Theorem]] = {}
    for cost, theorem in sorted(found, key=lambda pair: (pair[0], not inference.is_strict(pair[1]))):
        if (poly := normal(theorem.poly)).terms and poly.constant != 1:
            distinct.setdefault(poly * (1 / poly.content), (cost, theorem))
    return list(distinct.values())


def below_trace(context: Context, atom: Atom) -> Iterator[Theorem]:
    """tr(MN)·M ⪰ MNM, for each way to read the atom as tr(MN) with M and N semidefinite."""
    for word in rotations(atom.args):
        n = word[0].dims[0]
        for k in (k for k, letter in enumerate(word) if letter.dims[0] == n != 1):
            if (m := signs.of_word(context, word[:k], n)) and (rest := signs.of_word(context, word[k:], n)):
                yield fact("below-trace", [m.poly, rest.poly], [inference.weakened(m), inference.weakened(rest)])


def commuting(context: Context, a: Theorem, b: Theorem) -> Theorem | None:
    """The product of two semidefinite matrices, if they commute."""
    p, q = a.poly, b.poly
    commute = equality.by_rewriting(context, p @ q - q @ p) if p.shape == q.shape else None
    return commute and fact("commuting-product", [p, q], [inference.weakened(a), inference.weakened(b), commute])


def _pieces(word: Word, *, cyclic: bool) -> Iterator[tuple[int, Word]]:
    """The ends of a word, or of any rotation. Those longer than half of it cost more."""
    for turned in rotations(word) if cyclic and word[0].dims[0] == word[-1].dims[1] != 1 else [word]:
        for w in (turned, flipped(turned)):
            for k in range(len(w)):
                yield int(2 * k + 1 < len(w)), w[k:]


def halves(
    context: Context, sources: list[Poly], alphabet: list[Poly], columns: Size | None, reach: int
) -> dict[Poly, int]:
    """Reduced halves with their costs: what the author wrote, the ends of words, then these with a letter more."""
    normal = context.rewriter().normal
    seeds = [(0, eye(columns))] if columns else [(0, eye(1))]
    for word in dict.fromkeys(w for source in sources for w in words(source)):
        seeds += [(cost, chain(piece, 1)) for cost, piece in _pieces(word, cyclic=not columns)]
        seeds += [(0, eye(letter.dims[0])) for letter in word if not columns and word[0].dims[0] != 1]
    widths = {q.shape[1] for _, q in seeds} if not columns else {columns}
    free = frozenset[Atom]().union(*(poly.free for poly in (*sources, *alphabet)))
    seeds += [(0, q) for term in context.stated_terms if term.free <= free for q in (term, term.T)]
    extra = sorted({letter for poly in (*sources, *alphabet) for letter in letters(poly)})
    found: dict[Poly, int] = {}
    for level in range(reach + 1):
        fresh = [q for cost, q in seeds if cost == level and q.shape[1] in widths]
        # A column is not multiplied onto a scalar: the goal's own vectors are seeds already.
        grown = [(a, q) for q, cost in found.items() if cost == level - 1 for a in extra if a.dims[1] == q.shape[0]]
        fresh += [a.poly @ q for a, q in grown if columns or q.shape[1] != 1 or a.dims[0] != 1]
        for q in fresh[: 3 * MAX_HALVES]:
            context.fuel.burn(1)
            if len(found) < MAX_HALVES and (q := normal(q)).terms:
                found.setdefault(q * (1 / q.terms[leading(q)]), level)
    return found

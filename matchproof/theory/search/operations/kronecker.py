"""The normal form of Kronecker products and vec, and the tactics that go by it."""

from collections.abc import Iterator
from functools import cached_property, partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, eye, product, total
from matchproof.theory.library import eigenvalues, inference, kronecker, positions
from matchproof.theory.library.coordinates import new_hole
from matchproof.theory.library.determinants import log
from matchproof.theory.library.equations import multiplied, picked
from matchproof.theory.library.kronecker import ONE, kron
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import inside, operators_in
from matchproof.theory.search.algebra.summation import Step, plain, with_argument
from matchproof.theory.search.context import Context
from matchproof.theory.search.normalising import Normaliser, joined
from matchproof.theory.sizes import SCALAR, Size, times


def has_products(term: Atom | Poly) -> bool:
    return not operators_in(term).isdisjoint(("kron", "vec"))


def factors(letter: Atom) -> tuple[Poly, Poly] | None:
    """A and B, if the letter is kron(A, B) or the transpose of kron(Aᵀ, Bᵀ)."""
    if letter.op == "T" and letter.T.op == "kron":
        return letter.T.args[0].T, letter.T.args[1].T
    return (letter.args[0], letter.args[1]) if letter.op == "kron" else None


def _untransposed(letter: Atom) -> Step:
    return fact("kron-transpose", letter.T.args, []) if letter.op == "T" else None


def _backwards(equation: Theorem) -> Theorem:
    return multiplied(-1, equation)


class KroneckerForm(Normaliser):
    """Multiplies factor by factor, and takes a product with vec(X) inside it."""

    def __init__(self, context: Context, goal: Poly) -> None:
        super().__init__(context)
        self.goal = goal

    @cached_property
    def splits(self) -> dict[Size, tuple[Size, Size]]:
        """The two factors of each size that the goal has as a product."""
        found = [(a.args[0].shape[k], a.args[1].shape[k]) for a in inside(self.goal) if a.op == "kron" for k in (0, 1)]
        found += [a.args[0].T.shape for a in inside(self.goal) if a.op == "vec"]
        return {times(*pair): pair for pair in reversed(found) if 1 not in pair}

    def concerns(self, atom: Atom) -> bool:
        return has_products(atom) or any(a.op == "sum" and a.detail.dims[0] in self.splits for a in inside(atom))

    def of_pair(self, a: Atom, b: Atom) -> Step:
        if a.op == "T" and a.T.op == b.op == "vec" and a.T.args[0].shape == b.args[0].shape:
            return kronecker.vec_inner_product([a.T.args[0], b.args[0]], [])
        if plain(a).op == "sum" and has_products(a) and (factors(b) or b.op == "vec"):
            i, term = self.opened(plain(a), b)
            hole = new_hole(term.shape, term, b)
            return rules.sum_inside(i, term, hole, (hole.poly if a.op == "sum" else hole.poly.T) @ b.poly)
        if (left := factors(a)) is None:
            return None
        (p, q), right = left, factors(b)
        first = (step := _untransposed(a)) and multiplied(1, step, b.poly)
        if right and right[0].shape[0] == p.shape[1]:
            second = (step := _untransposed(b)) and multiplied(kron(p, q), step)
            return joined(first, second, kronecker.product(p, q, *right))
        if b.op == "vec" and b.args[0].shape[1] == p.shape[1]:
            return joined(first, _backwards(kronecker.vec_of_product([q, b.args[0], p.T], [])))
        if a.dims[1] == 1:
            return None
        # Beside a factor that is a column, any matrix is a product with 1.
        if q.shape[1] == 1:
            second = multiplied(-kron(p, q), kronecker.one_after(b.poly))
            return joined(first, second, kronecker.product(p, q, b.poly, ONE))
        if p.shape[1] == 1:
            second = multiplied(-kron(p, q), kronecker.one_before(b.poly))
            return joined(first, second, kronecker.product(p, q, ONE, b.poly))
        return None

    def of_atom(self, atom: Atom) -> Step:
        match atom.op:
            case "kron":
                return self._reduced(atom) or _of_product(atom, *atom.args)
            case "vec":
                return self._reduced(atom) or _of_vec(atom.args[0])
            case "T" if (pair := factors(atom)) and pair == atom.T.args:
                return _untransposed(atom)
            case "trace" if len(atom.args) == 1 and (pair := factors(atom.args[0])):
                is_square = pair[0].shape[0] == pair[0].shape[1]
                return fact("kron-trace", atom.args[0].args, []) if is_square else None
            case "sum":
                return self._of_sum(atom)
            case "inv" | "pinv" | "rank" | "sqrtm" | "lambda_max" | "log":
                return self._of_function(atom)
        return None

    def _reduced(self, atom: Atom) -> Step:
        """The step that reduces an argument by the known equations."""
        for k, arg in enumerate(atom.args):
            if not has_products(arg) and arg.free <= set(self.context.variables):
                self.context.learn_laws(arg.atoms, 1)
                if multiples := self.context.rewriter().reduce(arg)[1]:
                    return inference.equal_values(partial(with_argument, atom, k), rules.combine(multiples), arg)
        return None

    def _of_sum(self, atom: Atom) -> Step:
        """The step that takes a sum into the one argument that depends on its index, or makes a double sum of it."""
        i, term = self.opened(atom)
        if i.dims[0] in self.splits:
            return positions.in_pairs(i, *positions.two_indices(*self.splits[i.dims[0]], i, term)).summed(term)
        ((scalars, word),) = term.terms
        if len(word) != 1 or (letter := plain(word[0])).op not in ("kron", "vec"):
            return None
        moving = [k for k, arg in enumerate(letter.args) if i in arg.free]
        if len(moving) != 1:
            return None
        core = product(scalars) * letter.args[moving[0]]
        hole = new_hole(core.shape, term)
        template = with_argument(letter, moving[0], hole.poly)
        return _backwards(rules.sum_inside(i, core, hole, template if letter is word[0] else template.T))

    def as_product(self, m: Poly) -> tuple[Poly, Poly, Theorem] | None:
        """A and B, and that M = kron(A, B)."""
        terms = list(kronecker_terms(m))
        for a, b, c in (term for term in terms if term[2].constant):
            left = total(a.shape, (x * k for x, y, k in terms if y == b))
            right = total(b.shape, (y * k for x, y, k in terms if x == a)) * f.inverse(c)
            if found := self.vanishes(m - kron(left, right)):
                return left, right, found
        if len(terms) == 1 and (found := self.vanishes(m - kron(terms[0][0] * terms[0][2], terms[0][1]))):
            return terms[0][0] * terms[0][2], terms[0][1], found
        return None

    def _of_function(self, atom: Atom) -> Step:
        """The step for a function of a Kronecker product that is known from its values at the factors."""
        (m,) = atom.args
        if atom.op == "log":
            return self._log_determinant(m.lone_atom.args[0]) if m.lone_atom and m.lone_atom.op == "det" else None
        if atom.op == "rank":
            return fact("rank-trace", [m], []) if self.as_product(m) else None
        if (found := self.as_product(m)) is None:
            return None
        a, b, equal = found
        if atom.op == "pinv":
            return self.by_lemma("penrose-unique", m, kron(f.inverse(a, "pinv"), f.inverse(b, "pinv")))
        if a.shape != a.T.shape:
            return None
        if atom.op == "sqrtm":
            return self.by_lemma("root-unique", m, kron(f.opaque("sqrtm", a), f.opaque("sqrtm", b)))
        if atom.op == "lambda_max":
            value = self._eigenvalue(a, b) if (a, b) == (a.T, b.T) else None
            return value and joined(inference.equal_values(eigenvalues.largest, equal, m), value)
        formula = self.inverse(a, b)
        return formula and joined(inference.equal_values(f.inverse, equal, m), formula[1])

    def _eigenvalue(self, a: Poly, b: Poly) -> Step:
        by_lemma = partial(self.context.by_lemma, effort=1)
        if largest := by_lemma("kron-largest-eigenvalue", a, b):
            return largest
        least = by_lemma("kron-least-eigenvalue", -a, b) or by_lemma("kron-least-eigenvalue", a, -b)
        return least and _backwards(least)

    def inverse(self, a: Poly, b: Poly) -> tuple[Theorem, Theorem] | None:
        """That kron(A, B) is invertible, and its inverse."""
        of_a = equality.invertible(self.context, a) if a.shape[0] == a.shape[1] else None
        of_b = of_a and equality.invertible(self.context, b)
        return kronecker.inverse(a, b, of_a, of_b) if of_a and of_b else None

    def _log_determinant(self, m: Poly) -> Step:
        if (found := self.as_product(m)) and found[0].shape[0] == found[0].shape[1]:
            formula = self.context.by_lemma("kron-log-det", *found[:2], effort=1)
            return formula and joined(inference.equal_values(lambda x: log(f.det(x)), found[2], m), formula)
        return None


def kronecker_terms(m: Poly) -> Iterator[tuple[Poly, Poly, Poly]]:
    """(A, B, c) for each term c·kron(A, B) of the matrix whose factors have the shapes of the first."""
    letters = [word for _, word in m.terms if len(word) == 1]
    found: dict[Word, tuple[Poly, Poly]] = {word: pair for word in letters if (pair := factors(word[0]))}
    if not found:
        return
    shapes = [x.shape for x in found[min(found)]]
    if shapes[0][0] == shapes[0][1]:
        found[()] = eye(shapes[0][0]), eye(shapes[1][0])
    for word in dict.fromkeys(w for _, w in m.terms if w in found and [x.shape for x in found[w]] == shapes):
        yield *found[word], Poly(SCALAR, {(s, ()): c for (s, w), c in m.terms.items() if w == word})


def _of_product(atom: Atom, a: Poly, b: Poly) -> Step:
    if SCALAR in (a.shape, b.shape):
        return kronecker.one_before(b) if a.shape == SCALAR else kronecker.one_after(a)
    if a.constant == b.constant == 1:
        return fact("kron-identity", [], [], [a.shape[0], b.shape[0]])
    for u, r in ((a, b), (b, a)):
        if u.shape[1] == r.shape[0] == 1:
            return picked(fact("kron-row-and-column", [u, r], []), atom.poly - u @ r)
    # Of a product and that of the transposes, one is written as the transpose of the other.
    return _backwards(fact("kron-transpose", [a.T, b.T], [])) if kron(a.T, b.T).atoms[0] < atom else None


def _of_vec(x: Poly) -> Step:
    """The step for a column, a row, or a column times a row."""
    word = next(iter(x.terms))[1]
    cuts = [k for k, letter in enumerate(word) if letter.dims[0] == 1] + [len(word)] * (x.shape[1] == 1)
    return kronecker.vec_of_outer([chain(word[: cuts[0]], 1), chain(word[cuts[0] :], 1).T], []) if cuts else None

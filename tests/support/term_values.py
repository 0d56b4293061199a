"""What kernel terms and propositions mean at a point. The arithmetic is the exact evaluator's, not the kernel's."""

from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import permutations, product

import numpy as np

from matchproof.numerics.exact.draws import exact, eye
from matchproof.numerics.exact.eigenvectors import decomposition
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undefined, filled, mapped
from matchproof.numerics.exact.point import Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.kernel.terms import Poly
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, Variable, number, size_as_number, use

GRID = [exact([[Fraction(k, 4)]]) for k in sorted(range(-12, 13), key=abs)]


def name_of(x):
    return f"{x.detail} {x.shape}"


def _variable(x):
    return (
        Variable(name_of(x), "index", x.shape[:1])
        if x.detail[1] == "index"
        else Variable(name_of(x), "matrix", x.shape)
    )


def _product(letters):
    return reduce(lambda a, b: Expr("@", (a, b), (a.shape[0], b.shape[1])), map(tree, letters))


@lru_cache(maxsize=20_000)
def tree(term):
    shape = term.shape
    if isinstance(term, Poly):
        result = Expr("zeros", shape=shape)
        for (scalars, word), c in term.terms.items():
            part = _product(word) if word else Expr("eye", shape=shape)
            for factor in (number(c), *map(tree, scalars)):
                part = Expr("*", (factor, part), shape)
            result = Expr("+", (result, part), shape)
        return result
    match term.op:
        case "var":
            return use(_variable(term))
        case "size":
            return size_as_number(term.detail)
        case "basis":
            return Expr("basis", (), shape, term.detail)
        case "trace":
            return Expr("trace", (_product(term.args),), SCALAR)
        case "root":
            return Expr("**", (tree(term.args[0]), number(Fraction(1, term.detail))), SCALAR)
        case "mean":
            law = Expr("haar", (), term.detail.shape, _variable(term.detail))
            return Expr("E", (tree(term.args[0]), law), shape)
    return Expr(term.op, tuple(map(tree, term.args)), shape, term.detail and _variable(term.detail))


class Total(Evaluator):
    """The kernel's reading: what is undefined is 0."""

    def _compute(self, node):
        with suppress(Undefined):
            if node.op != "E" or np.subtract(*self.dims(node.args[1].shape)) >= 0:
                return super()._compute(node)
        return filled(*self.dims(node.shape), self.field.number(0))


def _instances(at, x, witnesses):
    """`forall` is read over these few values. Each test sees to it that they hold a counterexample, if one exists."""
    rows, columns = at.dims(x.shape)
    if x.detail[1] == "index":
        return at.units(_variable(x))
    # Signed coordinate frames have the Haar moments up to order three.
    choices = product(permutations(range(rows), columns), product((1, -1), repeat=columns))
    fixed = GRID if (rows, columns) == (1, 1) else [eye(rows)[:, order] * signs for order, signs in choices]
    found = [w for w in witnesses if w.shape == (rows, columns)] + [mapped(at.field.number, m) for m in fixed]
    return [m for m in found if x.detail[1] == "any" or at.is_zero(m - m.T)]


def _holds(at, p, witnesses):
    def with_bound(value):
        return _holds(at.binding({name_of(p.detail): value}), p.args[0], witnesses)

    match p.op:
        case "not":
            return not _holds(at, p.args[0], witnesses)
        case "and" | "or":
            return (all if p.op == "and" else any)(_holds(at, part, witnesses) for part in p.args)
        case "forall":
            return all(map(with_bound, _instances(at, p.detail, witnesses)))
        case "eventually":
            with at.field.infinity() as large:
                return with_bound(filled(1, 1, large))
        case "converges":
            with suppress(Undefined):
                Evaluator._compute(at, Expr("limit", (tree(p.args[0]),), p.args[0].shape, _variable(p.detail)))
                return True
            return False
    value = at.value(tree(p.args[0]))
    return at.is_zero(value) if p.op == "zero" else at.is_positive(value, strictly=p.op == "pd")


def ask(point, question):
    """The answer to a question about the total evaluator at the point. May raise Undecided."""
    return exactly(point, Meter(), lambda at: question(Total(at.field, at.sizes, at.values, at.meter)))


def _eigenvectors(at, theorem):
    """What a fact on spectra says exists: the eigenvectors of its matrix, together and singly, and their values."""
    if theorem.rule != "fact" or theorem.arguments[0] not in ("largest-eigenvalue", "spectral-theorem"):
        return []
    values, frame = decomposition(at, at.value(tree(theorem.arguments[1][0])))
    return [frame, np.array([values], dtype=object).T, *np.hsplit(frame, len(frame))]


def judged(theorem, point, witnesses=()):
    """Whether the conclusion holds at the point, or None if a hypothesis fails. A witness is a term or a matrix."""

    def question(at):
        known = [at.value(tree(w)) if isinstance(w, Poly) else mapped(at.field.number, w) for w in witnesses]
        if all(_holds(at, p, known) for p in sorted(theorem.hypotheses)):
            return _holds(at, theorem.conclusion, known + _eigenvectors(at, theorem))
        return None

    return ask(point, question)


def random_point(rng, variables):
    """Entries are small and matrices special, so that premises often hold."""
    sizes = {name: rng.choice([1, 1, 2, 2, 3]) for name in ("d", "r")}
    values = {}
    for x in sorted(variables, key=name_of):
        rows, columns = (sizes.get(n, n) for n in x.shape)
        m = exact([[rng.choice([-2, -1, 0, 0, 1, 1, 2]) for _ in range(columns)] for _ in range(rows)])
        if x.detail[1] == "index":
            m = eye(rows)[:, [rng.randrange(rows)]]
        elif rows == columns > 1:
            m = rng.choice([m + m.T, m @ m.T, m @ m.T, abs(m) * eye(rows), *[m, m] * (x.detail[1] == "any")])
        values[name_of(x)] = m * (rng.random() > 0.08 or x.detail[1] == "index")
    return Point(sizes, values)

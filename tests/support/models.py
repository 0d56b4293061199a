"""What kernel terms mean where they hold functions, sequences and laws. It shares no arithmetic with the kernel.

A value is a matrix of Fractions, and a function is a Python callable. A law is two lists of weighted outcomes. For a
finite law they are the same. Otherwise they are two quadratures, and a mean is known only where they agree.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, reduce
from itertools import combinations, pairwise, permutations, product
from math import isqrt, prod

import numpy as np

from matchproof.theory.kernel.terms import variable
from matchproof.theory.sizes import extent

HALF = Fraction(1, 2)
# `forall` is read over these numbers. They hold each kink of the functions below, and a point close to one.
GRID = (0, 1, -1, HALF, -HALF, 2, -2, Fraction(1, 64))
FAR = 2**40
FUNCTIONS = {
    "line": lambda x: 1 - x,
    "square": lambda x: x * x / 2,
    "cube": lambda x: x**3,
    "abs": abs,
    "relu": lambda x: max(x, 0),
    "huber": lambda x: x * x / 2 if abs(x) <= 1 else abs(x) - HALF,
    "tent": lambda x: -abs(x - 1),
    "step": lambda x: int(x > 0),
}


class Unsettled(Exception):
    """The model cannot tell."""


def matrix(entries, shape=(1, 1)):
    return np.array([Fraction(x) for x in np.ravel(np.array(entries, dtype=object))], dtype=object).reshape(shape)


def identity(n):
    return matrix([int(j == k) for j in range(n) for k in range(n)], (n, n))


def units(n):
    return [identity(n)[:, [k]] for k in range(n)]


def determinant(m):
    signs = ((order, (-1) ** sum(a > b for a, b in combinations(order, 2))) for order in permutations(range(len(m))))
    return sum(sign * prod(m[j, k] for j, k in enumerate(order)) for order, sign in signs)


def is_positive(m, *, strictly=False):
    parts = (rows for k in range(len(m)) for rows in combinations(range(len(m)), k + 1))
    minors = [m[0, 0]] if len(m) == 1 else [determinant(m[np.ix_(rows, rows)]) for rows in parts]
    return bool((m == m.T).all()) and all(x > 0 if strictly else x >= 0 for x in minors)


def finite(*outcomes):
    return [list(outcomes)] * 2


@cache
def _quadrature(nodes, moments):
    """Outcomes at these nodes, whose weights give these moments."""

    def weight(x):
        others = [y for y in nodes if y != x]
        coefficients = reduce(np.convolve, (np.array([-y, 1], dtype=object) for y in others))
        return Fraction(coefficients @ moments) / prod(x - y for y in others)

    return [(weight(x), matrix(x)) for x in nodes]


# 2ᵏ has the chance 2/3ᵏ⁺¹, so the mean is 2 and the square has none. From 8 on, two nodes integrate what is affine.
_HEAD = [(Fraction(2, 3 ** (k + 1)), matrix(2**k)) for k in range(3)]
HEAVY = [_HEAD + _quadrature(nodes, (Fraction(1, 27), Fraction(16, 27))) for nodes in ((8, 16), (32, FAR))]
HEAVY_GRID = (*GRID, 4, 8, 16, 32, FAR)


def independent(laws, combine):
    """The law of a function of one draw from each."""
    draws = (product(*(law[k] for law in laws)) for k in range(2))
    return [[(prod(w for w, _ in each), combine(*(x for _, x in each))) for each in rule] for rule in draws]


def expectation(law):
    """The mean of a law, or None if it has none."""
    near, far = (sum(abs(w * x).sum() for w, x in rule) for rule in law)
    if far > 2**20 * (1 + near):
        return None
    one, other = (sum(w * x for w, x in rule) for rule in law)
    if (one != other).any():
        raise Unsettled
    return one


def _normal(centre, covariance):
    """Exact to degree five, along the columns of an LDLᵀ factorisation. No node is a simple number."""
    if not is_positive(covariance):
        return finite((1, centre))
    laws, columns = [], []
    for k in range(len(centre)):
        if v := covariance[k, k]:
            columns.append(covariance[:, [k]] / v)
            covariance = covariance - v * columns[-1] @ columns[-1].T
            steps = (Fraction(3, 101), Fraction(300, 101))
            laws.append([_quadrature(tuple(h * j for j in (-5, -3, -1, 1, 3)), (1, 0, v, 0, 3 * v * v)) for h in steps])
    return independent(laws, lambda *draws: sum((c * x for c, x in zip(columns, draws, strict=True)), centre))


def _uniform(a, b):
    """Exact for what is a cubic between whole numbers."""
    if not a < b:
        return finite((1, matrix(a)))
    cuts = sorted({a, b, *(Fraction(k) for k in range(-3, 4) if a < k < b)})

    def cell(low, high, parts):
        moments = tuple((high ** (k + 1) - low ** (k + 1)) / (k + 1) / (b - a) for k in range(4))
        return _quadrature(
            tuple(low + (high - low) * Fraction(j, parts) for j in (1, 2, parts - 2, parts - 1)), moments
        )

    return [[each for ends in pairwise(cuts) for each in cell(*ends, parts)] for parts in (5, 11)]


def _haar(rows, columns):
    """Signed coordinate frames, which have the Haar moments up to order three."""
    choices = product(permutations(range(rows), columns), product((1, -1), repeat=columns))
    frames = [identity(rows)[:, order] * signs for order, signs in choices] or [
        matrix([0] * rows * columns, (rows, -1))
    ]
    return finite(*((Fraction(1, len(frames)), frame) for frame in frames))


def _square_root(x):
    root = Fraction(isqrt(max(x.numerator, 0)), isqrt(x.denominator))
    if x > 0 and root * root != x:
        raise Unsettled
    return root


@dataclass(frozen=True)
class Model:
    """`step` is that of the difference quotient which is being taken, if any."""

    sizes: dict
    values: dict
    grid: tuple = GRID
    step: Fraction | None = None

    def at(self, x, value):
        return Model(self.sizes, {**self.values, x: value}, self.grid, self.step)

    def zeros(self, shape):
        return np.full(extent(shape, self.sizes), Fraction(0), dtype=object)

    def value(self, term):
        if term.shape == (1, 1):
            parts = (prod((self._atom(a)[0, 0] for a in atoms), start=c) for (atoms, _), c in term.terms.items())
            return np.array([[sum(parts, Fraction(0))]], dtype=object)
        result = self.zeros(term.shape)
        for (scalars, word), c in term.terms.items():
            factor = prod((self._atom(atom)[0, 0] for atom in scalars), start=c)
            result = result + factor * (reduce(np.matmul, map(self._atom, word)) if word else identity(len(result)))
        return result

    def function(self, term):
        atom = term.lone_atom
        return self.values[atom] if atom.op == "var" else lambda x: self.at(atom.detail, x).value(atom.args[0])

    def _of_draws(self, term, *laws):
        """The law of a function that takes independent draws one after another."""

        def result(*draws):
            model, body = self, term
            for draw in draws:
                if body.lone_atom.op == "var":
                    return model.function(body)(draw)
                model, body = model.at(body.lone_atom.detail, draw), body.lone_atom.args[0]
            return model.value(body)

        return independent([*map(self.law, laws)], result)

    def law(self, term):
        atom = term.lone_atom
        match atom.op:
            case "var":
                return self.values[atom]
            case "image":
                return self._of_draws(*atom.args)
            case "iid":
                n, is_vector = extent((atom.detail, 1), self.sizes)[0], atom.args[0].shape[1] == 1
                return independent(
                    [self.law(atom.args[0])] * n, lambda *x: np.hstack(x).T if is_vector else np.vstack(x)
                )
            case "normal":
                return _normal(*map(self.value, atom.args))
            case "uniform":
                return _uniform(*(self.value(end)[0, 0] for end in atom.args))
            case "haar":
                return _haar(*extent(atom.shape, self.sizes))
        p = list(self.value(atom.args[0]).flat)
        weights, outcomes = ([1 - p[0], p[0]], [matrix(0), matrix(1)]) if atom.op == "bernoulli" else (p, units(len(p)))
        is_valid = min(weights) >= 0 and sum(weights) == 1
        return finite(*zip(weights, outcomes, strict=True)) if is_valid else finite((1, outcomes[0]))

    def slopes(self, term, point):
        """The derivative along each entry of the point, by difference quotients. None if the two sides differ."""
        h = (self.step or Fraction(1, 10**20)) ** 3
        function, found = replace(self, step=h).function(term), []
        for direction in (h * unit.reshape(point.shape) for unit in units(point.size)):
            right, left = ((function(point + side * direction) - function(point)) / h * side for side in (1, -1))
            if (abs(right - left) > h * 10**30).any():
                return None
            found.append([x if self.step else x.limit_denominator(10**9) for x in right.flat])
        return found

    def _atom(self, atom):
        if atom.op == "var" and " " not in atom.sort:
            return self.values[atom]
        op, args, shape = atom.op, atom.args, extent(atom.shape, self.sizes)
        if op == "lambda" or " " in atom.sort:
            return self.zeros(atom.shape)
        match op:
            case "size":
                return matrix(self.sizes[atom.detail])
            case "basis":
                return units(shape[0])[atom.detail]
            case "T":
                return self._atom(args[0]).T
            case "trace":
                return matrix(reduce(np.matmul, map(self._atom, args)).trace())
            case "indicator":
                return matrix(int(self.holds(args[0])))
            case "sum":
                return sum(self.at(atom.detail, i).value(args[0]) for i in self.domain(atom.detail))
            case "mean":
                frames = _haar(*extent(atom.detail.shape, self.sizes))[0]
                return sum(w * self.at(atom.detail, frame).value(args[0]) for w, frame in frames)
            case "E":
                mean = expectation(self._of_draws(*args))
                return self.zeros(atom.shape) if mean is None else mean
            case "apply":
                return self.function(args[0])(self.value(args[1]))
            case "gradient":
                slopes = self.slopes(args[0], self.value(args[1]))
                return self.zeros(atom.shape) if slopes is None else matrix(slopes, shape)
            case "series" | "product":
                terms = [self.function(args[0])(matrix(k)) for k in range(int(self.value(args[1])[0, 0]))]
                if op == "series":
                    return sum(terms, self.zeros(atom.shape))
                return reduce(lambda earlier, later: later @ earlier, terms, identity(shape[0]))
        a, *others = map(self.value, args)
        match op:
            case "position":
                return matrix(sum(k for k, unit in enumerate(units(len(a))) if (a == unit).all()))
            case "unit":
                return matrix([int(k == a[0, 0]) for k in range(shape[0])], shape)
            case "inv" if shape == (1, 1):
                return matrix(a[0, 0] and 1 / a[0, 0])
            case "root" if atom.detail == 2:
                return matrix(_square_root(a[0, 0]))
            case "max":
                return np.maximum(a, others[0])
            case "det":
                return matrix(determinant(a))
            case "diag":
                return identity(len(a)) * a
            case "kron":
                return np.kron(a, others[0])
        raise Unsettled

    def domain(self, x):
        """The values over which a binder of this variable is read."""
        shape = extent(x.shape, self.sizes)
        if x.sort in ("index", "natural"):
            return units(shape[0]) if x.sort == "index" else [matrix(k) for k in range(5)]
        choices = self.grid if shape == (1, 1) else product((0, 1, -1), repeat=prod(shape))
        return [m for m in (matrix(each, shape) for each in choices) if x.sort == "any" or (m == m.T).all()]

    def holds(self, p):
        match p.op:
            case "not":
                return not self.holds(p.args[0])
            case "and" | "or":
                return (all if p.op == "and" else any)(map(self.holds, p.args))
            case "forall":
                return all(self.at(p.detail, x).holds(p.args[0]) for x in self.domain(p.detail))
            case "zero":
                return not self.value(p.args[0]).any()
            case "psd" | "pd":
                return is_positive(self.value(p.args[0]), strictly=p.op == "pd")
            case "integrable":
                return expectation(self._of_draws(*p.args)) is not None
        return self._has_property(p.op, *p.args)

    def _has_property(self, op, term, constant=None):
        function, points = self.function(term), self.domain(term.lone_atom.detail)
        c = constant and self.value(constant)[0, 0]
        if op == "convex":
            less = lambda x: function(x)[0, 0] - c / 2 * (x * x).sum()  # noqa: E731
            return all(less(x) + less(y) >= 2 * less((x + y) / 2) for x, y in combinations(points, 2))
        values = [function(x).reshape(-1, 1) if op == "lipschitz" else self.slopes(term, x) for x in points]
        if op == "differentiable" or any(value is None for value in values):
            return all(value is not None for value in values)
        pairs = combinations(zip(points, values, strict=True), 2)
        gaps = ((np.subtract(a, b).astype(float), (x - y).astype(float)) for (x, a), (y, b) in pairs)
        return all(np.linalg.norm(rise, 2) <= abs(c) * np.linalg.norm(run) + 1e-9 for rise, run in gaps)


def entrywise(name, shape=(1, 1)):
    """A function whose entries are the named one, at the entries of its argument in turn. It keeps symmetry."""
    places = [j + k for j in range(shape[0]) for k in range(shape[1])]
    return lambda x: matrix([FUNCTIONS[name](x.flat[k % x.size]) for k in places], shape)


def random_model(rng, variables):
    """Small values, functions with kinks and jumps, and laws that are finite or have a heavy tail."""
    model, values = Model({"d": rng.choice([1, 2, 2]), "T": rng.choice([1, 2, 3])}, {}), {}
    for x in sorted(variables, key=lambda x: (x.detail, str(x.shape))):
        head, _, of = x.sort.rpartition(" ")
        shape = extent(x.shape, model.sizes)
        choices = model.domain(variable("", x.shape, of))[: 7 if shape == (1, 1) else None]
        if x.sort == "function index":
            values[x] = lambda k, units=choices: units[int(k[0, 0]) % len(units)]
        elif head == "function":
            values[x] = entrywise(rng.choice(list(FUNCTIONS)), shape)
        elif head == "law" and shape == (1, 1) and of == "any" and rng.random() < 0.5:
            values[x], model = HEAVY, replace(model, grid=HEAVY_GRID)
        elif head == "law":
            weights = rng.choice([(1,), (HALF, HALF), (Fraction(1, 4), Fraction(3, 4))])
            values[x] = finite(*((w, rng.choice(choices)) for w in weights))
        else:
            values[x] = rng.choice(choices)
    return replace(model, values=values)

"""Random applications of the rules on whole numbers, functions and laws. Many break a side condition."""

import random
from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, laws
from matchproof.theory.kernel.lambdas import applied, function
from matchproof.theory.kernel.terms import Poly, eye, scalar, size, variable
from matchproof.theory.sizes import SCALAR

VECTOR, SQUARE = ("d", 1), ("d", "d")
ZERO, ONE, HALF = scalar(0), scalar(1), scalar(Fraction(1, 2))
x, y, h = (variable(name, SCALAR) for name in "xyh")
k, i, j, v = variable("k", SCALAR, "natural"), *(variable(n, VECTOR, "index") for n in "ij"), variable("v", VECTOR)
X, Y, H, K, I, J, V = (atom.poly for atom in (x, y, h, k, i, j, v))  # noqa: E741
# A free variable may have a name that the kernel gives to those that it makes.
NAMES = ("a", "a", "#0", "_0", "x0", "y0", "s0", "t0", "ω0:0")
F, G = (variable(name, SCALAR, "function any").poly for name in "fg")
L, M = (variable(name, SCALAR, "law any").poly for name in "LM")


class Formulas(random.Random):
    def pick(self, *options):
        return self.choice(options)

    def mostly(self, right, *wrong):
        return right if self.random() < 0.75 else self.choice(wrong)

    def free(self, shape=SCALAR, sort="any"):
        return variable(self.choice(NAMES), shape, sort).poly

    def constant(self):
        return self.pick(ZERO, ONE, -ONE, scalar(2), self.free(), self.free())

    def count(self):
        parts = [size("T"), self.free(SCALAR, "natural"), lambdas.position(I), ZERO]
        return self.choice(parts) + scalar(self.pick(0, 0, 1, 2))

    def of(self, *parts, depth=1):
        """A scalar in these scalars."""
        if depth == 0:
            return self.choice([*parts, *parts, *parts, self.constant()])
        a, b = (self.of(*parts, depth=self.randrange(depth)) for _ in range(2))
        return self.pick(
            lambda: a,
            lambda: a + b,
            lambda: a - b,
            lambda: a * b,
            lambda: a * a - b,
            lambda: f.maximum(a, b),
            lambda: applied(F, a) + b,
            lambda: laws.indicator(f.pd(a)) * b,
        )()

    def nested(self, *parts, depth=2):
        """A scalar with binders of every kind in it."""
        if depth == 0:
            return self.of(*parts)
        t, z = (self.free(SCALAR, sort).lone_atom for sort in ("natural", "any"))

        def inner(*more):
            return self.nested(*parts, *more, depth=self.randrange(depth))

        return self.pick(
            lambda: lambdas.series(function(t, inner(t.poly)), self.count()),
            lambda: lambdas.multiplied(function(t, inner(t.poly)), self.count()),
            lambda: laws.mean([(z, self.law())], inner(z.poly)),
            lambda: laws.mean([(z, laws.NAMED["bernoulli"](self.choice(parts))), (h, L)], inner(z.poly, H)),
            lambda: lambdas.gradient(function(z, self.of(z.poly, *parts)), self.choice(parts)),
            lambda: lambdas.unit(self.count(), "d").T @ self.free(VECTOR) * inner(),
        )()

    def relation(self, term):
        return self.pick(f.zero, f.psd, f.psd, f.pd)(term)

    def law(self):
        return self.pick(L, L, L, M, laws.NAMED["bernoulli"](self.pick(HALF, self.free())))

    def space(self):
        first, second = (x, self.law()), (y, self.law())
        dependent = (y, laws.NAMED["bernoulli"](X * HALF))
        return self.mostly(self.pick([first], [first], [first, second]), [first, dependent], [first, (x, M)], [])

    def curve(self):
        """A function of a scalar or of a vector."""
        entry = self.pick(*[X] * 6, f.basis(0, "d").T @ V, V.T @ V)
        body = self.pick(applied(F, entry), applied(F, entry), self.of(entry))
        return function(x if x in entry.free else v, body)


class Foundations(Formulas):
    """A method for each rule gives arguments for it."""

    def induction(self):
        n = self.mostly(k, x)
        total = lambdas.series(function(k, K * 2 + ONE), K) if n is k else X * X
        gap = self.pick(total - n.poly * n.poly, n.poly, ONE - n.poly, self.of(n.poly))
        return n, self.relation(gap + self.pick(ZERO, ZERO, -ONE))

    def whole_numbers(self):
        return tuple(self.mostly(self.count(), X, self.count() * HALF, self.count() - ONE) for _ in range(2))

    def numbering(self):
        term = applied(variable("s", VECTOR, "function index").poly, K)
        return self.mostly(self.pick(I, term, f.basis(0, "d")), V, I * 2), self.mostly(self.count(), X, -ONE)

    def in_order(self):
        entry = self.of(V.T @ I, lambdas.position(I), self.free(SCALAR, "natural"))
        return self.mostly(i, v), self.pick(entry, entry, entry * I, self.free(SQUARE) @ I @ I.T)

    def definition(self):
        op = self.pick("convex", "smooth", "lipschitz")
        term = self.curve() if op == "convex" else self.pick(self.curve(), function(x, self.of(X) * self.free(VECTOR)))
        return (self.mostly(f.build(op, [term, self.constant()]), lambdas.differentiable(term), f.psd(X)),)

    def supporting_hyperplane(self):
        # These slopes are among the numbers that `exists` tries.
        body = self.pick(applied(F, X), f.maximum(X, self.free()), X * self.free(), X * X * self.pick(1, -1))
        return function(x, body), self.pick(ZERO, ONE, -ONE)

    def chain_rule(self):
        each = lambdas.series(function(k, applied(G, K) * applied(F, X)), self.count())
        body = self.pick(each, lambdas.gradient(function(y, applied(F, Y)), X), applied(F, applied(F, X)) * X)
        term = self.pick(self.curve(), function(x, body), function(v, V * applied(F, f.basis(0, "d").T @ V)))
        return term, *(self.free(lambdas.parameter(term).shape) for _ in range(2))

    def second_order(self):
        c, own = self.free(), function(x, applied(F, X))
        term, slope = self.pick((X * X * c, X * c * 2), (X * c, c), (applied(F, X), lambdas.gradient(own, X)))
        return function(x, term), function(x, self.mostly(slope, slope + ONE, -slope)), self.pick(ONE, scalar(2), c)

    def fermat(self):
        return self.mostly(x, k), self.of(self.mostly(X, K), depth=2)

    def linearisation(self):
        # The step 1/64, which `exists` tries, is small enough for these bounds.
        return function(x, applied(F, X)), self.free(), self.constant(), self.mostly(self.pick(HALF, ONE), ZERO, V)

    def indicator_values(self):
        return (self.pick(self.relation(self.of(X, Y)), f.either(f.pd(X), f.zero(Y)), f.TRUE, f.FALSE),)

    def linearity(self):
        other, c = variable("other", SCALAR), self.free()
        affine = self.pick(H + other.poly, H * c - other.poly + ONE, H * V + V)
        template = self.mostly(affine, H * other.poly, H * X, H * H, f.maximum(H, c))
        first = self.pick(X * X, self.of(X, Y))
        return self.space(), template, [(h, first), (other, self.pick(X - first, first + X, self.of(X, Y)))]

    def mean_of_sum(self):
        law = self.mostly(L, laws.NAMED["bernoulli"](lambdas.position(I)))
        # The squares cancel in the sum.
        sign = lambdas.position(I) * 2 - size("d") + ONE
        return self.mostly([(x, law)], [(i, laws.NAMED["categorical"](V))]), i, self.of(X, V.T @ I) + X * X * sign

    def _sure(self):
        return self.pick(f.TRUE, f.psd(X), f.psd(X - ONE), f.zero(X * X - X), f.pd(self.free() - X))

    def monotonicity(self):
        if self.random() < 0.1:
            return [(k, laws.image(function(x, scalar(7)), L))], f.TRUE, f.psd(scalar(4) - K)
        term = self.pick(X * X, X * X + ONE, X * X - X, X, self.of(X, Y))
        return self.space(), self._sure(), self.mostly(self.relation(term), f.negation(f.zero(term)))

    def vanishing(self):
        return self.space(), self.pick(X * X, X, self.of(X, Y), X - laws.mean([(x, L)], X))

    def domination(self):
        return self.space(), self._sure(), *(self.pick(X, X * X, ONE, self.of(X, Y)) for _ in range(2))

    def fubini(self):
        inner = self.mostly((y, self.law()), (x, L), (y, laws.NAMED["bernoulli"](X * HALF)))
        centred = Y - laws.mean([(y, inner[1])], Y)
        return [(x, self.law())], [inner], self.pick(self.of(X, Y), X * Y * Y, X * X * centred, X * Y)

    def copies(self):
        shape = self.pick(SCALAR, SCALAR, VECTOR, (1, 2))
        law = laws.iid(variable("L", shape, "law any").poly, "d")
        z, a, b = variable("z", law.shape), variable("p", shape), variable("q", shape)
        first = self.mostly(I, V, I * 2)
        rest = self.mostly(self.pick([], [(y, M)]), [(j, laws.NAMED["categorical"](V))])
        inner = self.mostly((a.poly.T @ b.poly).trace(), (a.poly.T @ a.poly).trace() * (z.poly.T @ z.poly).trace())
        return rest, z, law, [(a, first), (self.mostly(b, b, a), self.pick(I, J, J))], self.of(inner, inner, Y)

    def product_of_copies(self):
        law = laws.iid(self.mostly(self.law(), laws.NAMED["bernoulli"](lambdas.position(I))), "d")
        z = variable("z", VECTOR)
        return z, law, i, x, self.of(X, X, V.T @ I) * self.mostly(ONE, z.poly.T @ J)

    def named_mean(self):
        c, named = self.mostly(self.free(), X), laws.NAMED
        weights = self.pick(V, f.basis(0, "d"), f.summed(i, I) * f.inverse(size("d")))
        return self.pick(
            (x, named["bernoulli"](c), self.of(X)),
            (self.pick(i, i, v), named["categorical"](weights), self.of(self.free(VECTOR).T @ I, lambdas.position(I))),
            (x, named["normal"](c, self.constant()), self.of(X, depth=2)),
            (v, named["haar"](Poly(VECTOR, {})), V @ V.T * self.free()),
            (x, self.pick(L, named["uniform"](ZERO, ONE)), X),
        )

    def uniform_mean(self):
        ends = [scalar(n) for n in sorted(self.randint(-2, 2) for _ in range(4))]
        a, low, high, b = self.mostly(ends, ends[::-1], self.sample(ends, 4), [ends[0], ends[1], X, ends[3]])
        return x, laws.NAMED["uniform"](a, b), self.of(X), low, high

    def normal_image(self):
        spread = self.free(SQUARE)
        if self.random() < 0.8:
            z, law, a = x, laws.NAMED["normal"](self.constant(), self.constant()), self.mostly(self.constant(), X)
        else:
            z, law, a = v, laws.NAMED["normal"](self.free(VECTOR), self.pick(spread, eye("d"))), self.free(VECTOR).T
        rest = self.pick([], [(h, laws.NAMED["bernoulli"](HALF))])
        return rest, z, law, a, self.mostly(self.constant(), H), y, self.pick(Y, Y * Y, Y * H) * self.mostly(ONE, X)

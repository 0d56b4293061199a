"""Random applications of each rule. Many break a side condition, so a rule that forgets one proves something false."""

import random
from functools import cache

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import regular
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Theorem, assume
from matchproof.theory.kernel.terms import Poly, eye, scalar, size, variable
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.search.proof import prove
from matchproof.theory.sizes import SCALAR, plus

SIZES = (1, "d", "d", "r")
x, y, z = (variable(name, SCALAR) for name in "xyz")
X, Y, Z, ONE = x.poly, y.poly, z.poly, scalar(1)


LEMMAS = {
    "trace(A @ A.T) + m >= 1": {"A": "matrix(m, n)"},
    "sum(A[i, j]^2, j, n) <= norm(A[i])^2": {"A": "matrix(m, n)", "i": "index(m)"},
    "is_pd(A.T @ inv(P) @ A + eye(n))": {"A": "matrix(m, n)", "P": "pd(m)"},
}


@cache
def established(show):
    lemma = parse_claim("lemma", {"let": LEMMAS[show], "show": show})
    return rules.Established(lemma, prove(lemma))


def granted(conclusion, *hypotheses):
    """A premise that is valid by construction."""
    return Theorem(conclusion, frozenset(hypotheses), "granted", ())


def instance_of_fact(name, values, sizes):
    claim = rules.facts()[name]
    meaning = Meaning({v.name: value for v, value in zip(claim.variables, values, strict=True)}, sizes)
    return name, values, [assume(meaning(a)) for a in claim.assumptions], [sizes[n] for n in claim.sizes]


class Terms(random.Random):
    def pick(self, *options):
        return self.choice(options)

    def mostly(self, right, *wrong):
        return right if self.random() < 0.75 else self.choice(wrong)

    def shape(self, *, square=False):
        rows = self.choice(SIZES)
        return rows, rows if square else self.choice(SIZES)

    def variable(self, shape):
        sorts = ["any"] * 3 + ["symmetric"] * (shape[0] == shape[1]) + ["index"] * (shape[1] == 1)
        # A free variable may have the name that the kernel gives to bound ones.
        return variable(self.pick("x", "y", "#0"), shape, self.choice(sorts))

    def term(self, shape, depth=1, *, smooth=False):
        rows, columns = shape
        if depth == 0:
            constant = eye(rows) * self.pick(-1, 1, 2) if rows == columns else Poly(shape, {})
            return self.variable(shape).poly if self.random() < 0.85 else constant

        def part(*dims):
            return self.term(dims or shape, self.randrange(depth), smooth=smooth)

        k = self.choice(SIZES)
        i = variable("x", (k, 1), "index")
        options = [
            part,
            lambda: part() + part(),
            lambda: part() - part(),
            lambda: part(rows, k) @ part(k, columns),
            lambda: part(columns, rows).T,
            lambda: part(1, 1) * part(),
            lambda: f.summed(i, part(rows, k) @ i.poly @ part(1, columns)),
        ]
        options += [lambda: f.inverse(part(columns, rows), "pinv")] * (not smooth)
        options += [lambda: f.inverse(part()), lambda: f.diag(part(rows, 1))] * (rows == columns)
        if shape == SCALAR:
            options += [lambda: part(k, k).trace(), lambda: f.det(part(k, k)), lambda: size(k) * part()]
            options += [lambda: f.build("max", [part(), part()]), lambda: f.build("rank", [part(k, "d")])] * (
                not smooth
            )
        return self.choice(options)()

    def relation(self, term):
        return self.choice([f.zero, *[f.psd, f.pd] * (term.shape[0] == term.shape[1])])(term)

    def about(self, v):
        """A square term in the variable."""
        k = self.pick(1, 1, "d")
        left = self.term((k, v.shape[0]), 0) @ v.poly
        return left @ self.pick(left.T, self.term((v.shape[1], k), 0)) + self.term((k, k), 0) * self.pick(0, 1)

    def proposition(self, depth=2):
        if depth == 0:
            return self.pick(f.pd(X), f.psd(Y), f.zero(Z), f.pd(X), f.psd(Y), f.zero(Z), f.TRUE, f.FALSE)
        a, b = (self.proposition(self.randrange(depth)) for _ in range(2))
        return self.pick(f.both(a, b), f.either(a, b), f.negation(a), f.implication(a, b))

    def of_frame(self, u, shape, order):
        """A product of words and traces, with this many factors U in all."""

        def word(rows, columns, count):
            result = eye(rows)
            for letter in (self.pick(u.poly, u.poly.T) for _ in range(count)):
                result = result @ link(result.shape[1], letter.shape[0]) @ letter
            return result @ link(result.shape[1], columns)

        def link(m, n):
            return eye(m) if m == n and self.random() < 0.4 else variable(self.pick("A", "B"), (m, n)).poly

        result = ONE
        while order and self.random() < 0.35:
            count, k = self.randint(1, order), self.choice(SIZES)
            result, order = result * word(k, k, count).trace(), order - count
        return result * word(*shape, order)


class Steps(Terms):
    """A method for each rule gives arguments for it."""

    def assume(self):
        return (self.proposition(),)

    def discharge(self):
        a, b = self.proposition(1), self.proposition(1)
        return granted(f.both(a, b), a, b), self.pick(a, b, self.proposition())

    def tautology(self):
        return self.proposition(), [assume(self.proposition()) for _ in range(self.randrange(3))]

    def _of_any(self, v):
        """A premise about v, which mostly holds of every v."""
        p = self.relation(self.about(v))
        return granted(p, self.mostly(f.forall(v, p), p))

    def generalise(self):
        v = self.variable(self.pick(SCALAR, ("d", 1)))
        return self._of_any(v), v

    def instantiate(self):
        v = self.variable(self.pick(SCALAR, ("d", 1), ("d", "d")))
        typical = {"index": f.zero(v.poly.T @ v.poly - ONE), "any": f.negation(f.forall(y, f.zero(v.poly * (Y - X))))}
        p = f.psd(v.poly @ v.poly) if v.detail[1] == "symmetric" else typical[v.detail[1]]
        value = self.pick(self.variable(v.shape).poly, self.term(v.shape))
        return assume(f.forall(v, self.pick(p, self.relation(self.about(v))))), value

    def fact(self, name=None):
        name = name or self.pick("cancel", "congruence", "pd-scale", "inverse", "unit-vector", "trace-of-product")
        claim = rules.facts()[name]
        sizes = {n: self.choice(SIZES) for n in claim.sizes}
        shapes = [tuple(sizes.get(n, n) for n in v.shape) for v in claim.variables]
        name, values, premises, named = instance_of_fact(
            name, [self.term(s, self.pick(0, 0, 1)) for s in shapes], sizes
        )
        return name, values, [self.mostly(p, p, assume(self.proposition())) for p in premises], named

    def number(self):
        return (self.pick(eye(self.choice(SIZES)) * self.randint(-2, 2), self.term(self.shape())),)

    def _equation(self, shape):
        difference = self.term(shape, 0) * self.pick(X, X - Y, ONE)
        return assume(self.mostly(f.zero(difference), self.relation(difference)))

    def combine(self):
        shape = self.shape()

        def multiple():
            inner, k, outer = self.shape(), self.choice(SIZES), self.pick(None, self.term(shape))
            rows, columns = shape if outer is None else (k, k)
            return self.term((rows, inner[0])), self._equation(inner), self.term((inner[1], columns)), outer

        return ([multiple() for _ in range(self.pick(1, 2))],)

    def equals_for_equals(self):
        v = self.variable(self.shape())
        template = self.pick(
            f.inverse(self.about(v)), f.limit(y, self.about(v) * f.inverse(Y)), v.poly.T, self.about(v)
        )
        return self._equation(v.shape), self.term(v.shape), v, template

    def root(self):
        term = self.term(self.mostly(SCALAR, ("d", "d")), 0)
        return assume(self.mostly(f.psd(term), f.negation(f.zero(term)))), self.pick(2, 3, 1)

    def sum_terms(self):
        i = variable("i", (self.choice(SIZES), 1), self.mostly("index", "any"))
        return self._of_any(i), i

    term_below_sum = sum_terms

    def _index(self, name="i", sizes=SIZES):
        return variable(name, (self.choice(sizes), 1), self.mostly("index", "index", "any"))

    def sum_inside(self):
        i, shape = self._index(), self.shape()
        hole = variable("h", shape, self.mostly("any", "any", "symmetric" if shape[0] == shape[1] else "any"))
        term = self.term((shape[0], i.shape[0])) @ i.poly @ self.term((1, shape[1]))
        left, right = self.term(("d", shape[0])), self.term((shape[1], "d"))
        linear = left @ hole.poly @ right
        additive = self.pick(linear, linear.trace(), hole.poly.T, f.build("kron", [hole.poly, right]))
        scale = i.poly.T @ self.term(i.shape, 0)
        return i, term, hole, self.mostly(additive, linear + eye("d"), linear @ linear, linear * scale, f.det(linear))

    def exchange_sums(self):
        i, j = self._index(), self._index(self.pick("i", "j", "j", "#0"))
        return i, j, f.build("max", [i.poly.T @ self.term((i.shape[0], j.shape[0])) @ j.poly, X]) * self.about(i)

    def one_term(self):
        i = self._index(sizes=("d", "d", 3, 1))
        j, first = variable(self.pick("j", "#0"), i.shape, "index").poly, f.basis(0, i.shape[0])
        return i, self.about(i), self.mostly(self.pick(j, first), i.poly, j * 2, self.term(i.shape, 0))

    def every_term(self):
        i = self._index(sizes=(1, 2, 3, 3, "d"))
        return i, self.about(i)

    def coordinates(self):
        return self.randrange(3), self.randrange(3), self.pick(1, 2, 3, plus("d", 1), "d")

    def leibniz(self):
        n = self.pick(1, 2, 3, 4, "d")
        return (self.term((n, self.mostly(n, 2)), 0),)

    def use(self):
        return established(self.choice(list(LEMMAS))), [self.mostly(self.choice(SIZES), 0), self.pick(2, *SIZES)]

    def _threshold(self):
        return self.mostly(f.pd(X - Y), f.pd(Y - X), f.pd(X * Y), f.pd(X - X * X), f.zero(X - Y), f.pd(X + X * Y))

    def beyond(self):
        above = self._threshold()
        return granted(f.either(above, self.proposition(1)), above), x

    def tends(self):
        shape, above = self.shape(), self._threshold()
        part = self.pick(
            f.inverse(X * Y + Z), X * Y, f.inverse(f.inverse(X) + Y), f.inverse(eye("d") + X * self.term(("d", "d"), 0))
        )
        bound = f.psd(self.mostly(scalar(4), X * X * 4 + ONE) - (part.T @ part).trace())
        bounds = [(part, granted(bound, f.pd(X), f.eventually(x, bound)))] * self.pick(0, 1, 1)
        factor = self.pick(ONE, f.inverse(X), X, *[(part @ self.term(part.shape, 0)).trace()] * 3)
        rest, value = factor * self.term(shape, 0), self.term(shape)
        # x·(1/x) = 1 for x > 0. Under an equation for x, the remainder may be anything.
        equation = granted(f.zero(rest * (X * f.inverse(X) - ONE)), f.pd(X), above)
        if above.op == "zero":
            equation = granted(f.zero(rest * (X - Y)), above)
            return x, value + rest, value, equation, bounds
        return x, value + rest * f.inverse(X), value, equation, bounds

    def continuity(self):
        square = self.pick(SCALAR, ("d", "d"))
        holes = [self.mostly(variable("h", square), variable("h", square, "symmetric"), x), self.pick(y, z, x)]
        parts = []
        for hole in holes + holes[: self.pick(0, 0, 1)]:
            value = self.term(hole.shape, 0) * self.pick(0, 1, 1)
            term = value + self.term(hole.shape, 0) * f.inverse(X)
            claimed = self.mostly(value, value, value, value + eye(hole.shape[0]))
            parts.append((hole, term, claimed, assume(rules.tending(x, term, value))))
        h, c = (hole.poly for hole in holes)
        template = self.pick(
            f.inverse(h), f.inverse(h + c * h**0) @ h, f.inverse(h, "pinv") @ h, f.build("rank", [h]), f.det(h) * c,
            f.build("max", [h.trace(), c]), f.build("log", [c]), h.T * self.pick(X, Y), f.inverse(c) * h, h - h.T,
        )  # fmt: skip
        needed = f.substitute(regular(template, frozenset(holes), smooth=False), {p[0]: p[2] for p in parts})
        return x, template, parts, assume(self.mostly(needed, f.TRUE))

    def mean_value(self):
        m = variable("M", ("d", "d"), "symmetric").poly
        shifted = X - variable("c", SCALAR).poly
        term = self.pick(
            X * Y, X * X, X**3, f.inverse(shifted), m * X, f.inverse(m * X), f.det(m * X), f.build("max", [X, Y]),
            f.build("log", [shifted]), f.build("exp", [X * Y]), f.build("root", [shifted], 2), X * X * f.inverse(X),
            f.build("log", [X * X]), f.build("rank", [shifted]), f.inverse(m * shifted, "pinv"),
        ) * self.pick(1, -1)  # fmt: skip
        low, high = self.mostly((Y, Z), (Y, Y), (X, Z), (scalar(-1), ONE))
        relation = self.pick("psd", "pd")
        ordered = f.build(relation, [self.mostly(high - low, low - high)])
        slope = rules.rising(x, term, low, high, self.mostly(relation, "psd"))
        return x, term, low, high, assume(ordered), assume(slope)

    def _frame(self):
        u = variable("U", self.pick(("d", "r"), ("d", "r"), ("d", 1), ("d", "d"), (1, "r"), (2, 2), SCALAR))
        d, r = map(size, u.shape)
        return u, assume(f.psd(self.mostly(d - r, d, r - d)))

    def _of_frames(self, u, p):
        is_frame = f.zero(u.poly.T @ u.poly - eye(u.shape[1]))
        return granted(p, is_frame, self.mostly(f.forall(u, f.implication(is_frame, p)), p))

    def mean_of_frames(self):
        (u, fits), shape = self._frame(), self.shape(square=True)
        term = self.of_frame(u, shape, self.pick(1, 2, 2)) + eye(shape[0]) * self.pick(0, 1, -1)
        term = self.pick(term, term, u.poly.T @ u.poly)
        return self._of_frames(u, self.relation(term)), u, fits

    def weingarten(self):
        u, fits = self._frame()
        return u, self.of_frame(u, self.shape(), self.pick(0, 1, 2, 3, 4, 4, 4, 4, 5, 6)), fits

    def schur(self):
        u, fits = self._frame()
        projector, m = u.poly @ u.poly.T, variable("M", (u.shape[0],) * 2).poly
        term = self.pick(
            projector, projector**2, projector * X, m @ projector, u.poly @ (u.poly.T @ m @ u.poly) @ u.poly.T, m
        )
        trace = self.pick(size(u.shape[1]), size(u.shape[1]), X, m.trace(), term.trace())
        return u, term, self._of_frames(u, f.zero(term.trace() - trace)), fits

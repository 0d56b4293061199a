"""Random claims about functions, sequences and laws: textbook facts at random terms, with some hypotheses left out."""

import re
from contextlib import suppress

from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.spelling import ExpressionError

LET = {
    "f": "function(d)", "g": "function(d)", "h": "function(d, d)", "phi": "function(1)", "u": "vector(d)",
    "v": "vector(d)", "w": "vector(d)", "A": "matrix(d, d)", "p": "simplex(d)", "c": "real", "r": "real",
    "e": "positive", "L": "positive", "a": "sequence(real)", "b": "sequence(positive)", "x": "sequence(vector(d))",
    "M": "sequence(psd(d))",
}  # fmt: skip
RANDOM = {
    "X": "law(real)", "Y": "law(positive)", "V": "law(vector(d))", "W": "law(vector(2))", "Q": "law(matrix(T + 1, d))",
    "B": "bernoulli(r)", "U": "uniform(c, e)", "R": "rademacher(d)", "I": "categorical(p)", "N": "normal(c, e)",
    "Z": "iid(X, n)", "C": "iid(B, n)", "D": "iid(V, n)",
}  # fmt: skip

# s is a scalar, v a vector, k a count and F a function. t is a term at the position t, and y a vector there.
# S and V are random, and P is an event.
_GRAMMAR = {
    "s": (
        ("c", "r", "e", "L", "0", "1", "2", "-1", "1/2"),
        ("({s} + {s})", "({s}*{s})", "(1 - {s})", "{F}({v})", "dot({v}, {v})", "a[{k}]", "{s}**{k}", "E({S})",
         "Var({S})",
         "prob({P})", "sum({t}, t, T)", "prod({t}, t, T)", "phi({s})", "{k}", "indicator({s} > 0)", "(1/{s})"),
    ),
    "v": (
        ("u", "v", "w", "zeros(d)"),
        ("({v} + {v})", "({v} - e*grad({F}, {v}))", "({s}*{v})", "grad({F}, {v})", "h({v})", "x[{k}]", "E({V})",
         "(A**{k} @ {v})", "(({v} + {v})/2)"),
    ),
    "k": (("T", "T", "0", "1", "n"), ("({k} + 1)", "(2*{k})")),
    "F": (("f", "f", "f", "g"), ("f", "q")),
    "t": (
        ("a[t]", "b[t]", "a[t+1]", "t", "c", "r**t"),
        ("({t} + {t})", "({t}*{t})", "{t}**2", "f({y})", "norm({y})**2", "(1/{t})", "(a[t] - a[t+1])",
         "sum(a[j], j, t)",
         "E(dot(Q[t], u))", "trace(M[t])", "({t}/T)"),
    ),
    "y": (("x[t]", "x[t+1]"), ("({y} - {v})", "grad(f, {y})")),
    "S": (
        ("X", "X", "X", "Y", "W[0]", "W[1]", "B", "U", "N", "Z[0]", "sum(Z)", "mean(Z)", "sum(C)", "u[I]", "I",
         "dot(u, R)"),
        ("({S} + {S})", "({S}*{S})", "({s}*{S})", "({S} - E({S}))", "{S}**2", "abs({S})", "exp({S})", "(1/{S})",
         "phi({S})",
         "log({S})", "f({V})", "dot({V}, {V})", "norm({V})", "indicator({P})", "max(Z)", "relu({S})",
         "sum(Z[i]*Z[i], i, n)",
         "sum(Z[i]*Z[0], i, n)", "prod(Z[i], i, n)"),
    ),
    "V": (("V", "V", "R", "D[0]", "Q[T]", "Q[0]"),
          ("(A @ {V})", "({V} + {V})", "({S}*{v})", "h({V})", "sum(D[i], i, n)")),
    "P": (
        ("X >= c", "X > 0", "Y <= e", "W[0] >= W[1]", "B == 1", "U <= r", "Z[0] >= c"),
        ("{S} >= {s}", "{S} == {S}", "({P} and {P})", "({P} or {P})", "(not {P})", "exists(i, n, Z[i] >= {s})"),
    ),
}  # fmt: skip

# Each is a statement and then its hypotheses. Holes with the same name get the same term.
_FACTS = (
    *(("{s} == {s}",), ("0*E({S}) == 0",), ("{v} == {v}",), ("0 <= prob({P}) <= 1",)),
    ("{F}({v2}) >= {F}({v}) + dot(grad({F}, {v}), {v2} - {v})", "convex({F})", "differentiable({F})"),
    ("{F}({v2}) <= {F}({v}) + dot(grad({F}, {v}), {v2} - {v})", "concave({F})", "differentiable({F})"),
    ("{F}({v2}) <= {F}({v}) + dot(grad({F}, {v}), {v2} - {v}) + {s}/2*norm({v2} - {v})**2", "smooth({F}, {s})"),
    ("dot(grad(f, {v}) - grad(f, {v2}), {v} - {v2}) >= norm(grad(f, {v}) - grad(f, {v2}))**2/L", "convex(f)",
     "smooth(f, L)"),
    ("f({v}) >= f(w) + {s}/2*norm({v} - w)**2", "strongly_convex(f, {s})", "differentiable(f)", "grad(f, w) == 0"),
    ("norm(grad(f, {v}))**2 <= 2*L*(f({v}) - f(w))", "smooth(f, L)", "forall(u, f(w) <= f(u))"),
    ("{F}(r*{v} + (1 - r)*{v2}) <= r*{F}({v}) + (1 - r)*{F}({v2})", "convex({F})", "r >= 0", "r <= 1"),
    ("norm({v}) <= {s}", "lipschitz({F}, {s})", "subgradient({v}, {F}, {v2})"),
    ("norm(h({v}) - h({v2})) <= {s}*norm({v} - {v2})", "lipschitz(h, {s})"),
    ("opnorm(jacobian(h, {v})) <= L", "lipschitz(h, L)", "differentiable(h)"),
    ("convex(q)", "convex(f)", "convex(g)", "c >= 0"),
    ("smooth(q, (1 + c)*L)", "smooth(f, L)", "smooth(g, L)", "c >= 0"),
    ("lipschitz(q, {s})", "lipschitz(f, {s})", "c == 0"),
    ("subgradient(grad({F}, {v}), {F}, {v})", "convex({F})", "differentiable({F})"),
    ("f(x[T]) <= f(x[0])", "smooth(f, L)", "e <= 2/L", "forall(t, T, x[t+1] == x[t] - e*grad(f, x[t]))"),
    ("f(x[T]) - f(w) <= L*norm(x[0] - w)**2/(2*T)", "convex(f)", "smooth(f, L)",
     "forall(t, T, x[t+1] == x[t] - grad(f, x[t])/L)"),
    ("a[T] <= {s}**T*a[0]", "{s} >= 0", "forall(t, T, a[t+1] <= {s}*a[t])"),
    ("a[T] <= a[0] + sum({t}, t, T)", "forall(t, T, a[t+1] <= a[t] + {t})"),
    ("a[T] == a[0]*prod({t}, t, T)", "forall(t, T, a[t+1] == {t}*a[t])"),
    ("a[{k}] >= 0", "a[0] >= 0", "forall(t, {k}, a[t+1] >= a[t])"),
    ("x[T] == A**T @ x[0]", "forall(t, T, x[t+1] == A @ x[t])"),
    ("sum({t}, t, T) <= T*{s}", "forall(t, T, {t} <= {s})"), ("exists(t, T, {t} <= {s}/T)", "sum({t}, t, T) <= {s}"),
    ("exists(t, T + 1, a[t] >= {s})", "a[T] >= {s}"), ("sum({t} + {t2}, t, T) == sum({t}, t, T) + sum({t2}, t, T)",),
    ("sum({t}, t, T)**2 <= T*sum({t}**2, t, T)",), ("prod({t}, t, T) >= 0", "forall(t, T, {t} >= 0)"),
    ("sum({s}**t, t, {k}) == (1 - {s}**{k})/(1 - {s})", "{s} != 1"), ("{s}**{k} <= exp({k}*({s} - 1))", "{s} >= 0"),
    ("is_psd(sum(M[t]*{t}, t, T))", "forall(t, T, {t} >= 0)"), ("sum(u[t+1], t, d) <= sum(abs(u))",),
    ("E({S} + {S2}) == E({S}) + E({S2})",), ("E({S}*{S2}) == E({S})*E({S2})",), ("E({S})**2 <= E({S}**2)",),
    ("Var({S} + {S2}) == Var({S}) + Var({S2})",), ("Cov({S}, {S2})**2 <= Var({S})*Var({S2})",), ("is_psd(Cov({V}))",),
    ("E({S}) == E({S2})", "prob({S} == {S2}) == 1"), ("E({S} - {S2}) <= 0", "prob({S} <= {S2}) == 1"),
    ("phi(E({S})) <= E(phi({S}))", "convex(phi)"), ("f(E({V})) <= E(f({V}))", "convex(f)"),
    ("exp(E({S})) <= E(exp({S}))",),
    ("E(norm({V} - {v})**2) == trace(Cov({V})) + norm(E({V}) - {v})**2",),
    ("E(f(u - e*{V})) <= f(u) + L*e**2/2*E(norm({V})**2)", "smooth(f, L)", "E({V}) == 0"),
    ("prob({S} >= {s}) <= E({S})/{s}", "prob({S} >= 0) == 1", "{s} > 0"),
    ("prob(abs({S} - E({S})) >= {s}) <= Var({S})/{s}**2", "{s} > 0"),
    ("prob({S} >= r) <= exp(-{s}*r)*E(exp({s}*{S}))", "{s} >= 0"),
    ("prob({P} or {P2}) <= prob({P}) + prob({P2})",), ("prob({P} and {P2}) == prob({P})*prob({P2})",),
    ("prob(not {P}) == 1 - prob({P})",), ("prob(max(Z) >= {s}) <= n*prob(X >= {s})",),
    ("Var({S}) <= (r - c)**2/4", "prob(c <= {S} <= r) == 1"),
    ("E(exp({s}*{S})) <= exp({s}**2/2)", "prob(-1 <= {S} <= 1) == 1", "E({S}) == 0"),
    ("prob(mean(Z) - E(X) >= {s}) <= exp(-2*n*{s}**2)", "prob(0 <= X <= 1) == 1", "{s} >= 0"),
    ("prob({S} >= {s}) <= exp(-{s}**2/(2*e))", "forall(r, E(exp(r*{S})) <= exp(r**2*e/2))", "{s} >= 0"),
    ("Var(sum(Z) + {S}) == n*Var(X) + Var({S})",), ("E(Z[0]*{S}) == E(X*{S})",),
    ("E(sum(C)*{s}) == n*r*{s}", "0 <= r <= 1"),
    ("E(dot({v}, R)**2) == norm({v})**2",), ("E({v}[I]) == dot(p, {v})",), ("E(U*{s}) == (c + e)*{s}/2", "c < e"),
    ("E(norm(Q[T])**2) <= E(norm(Q[0])**2)", "forall(t, T, E(norm(Q[t+1])**2) <= r*E(norm(Q[t])**2))", "0 <= r <= 1"),
)  # fmt: skip
_DEFINED = {"q(u)": "f(u) + c*g(u)"}
_HOLE = re.compile(r"\{(\w)\d?\}")


def _term(rng, kind, depth):
    leaves, branches = _GRAMMAR[kind]
    return _HOLE.sub(lambda hole: _term(rng, hole[1], rng.randrange(depth)), rng.choice(branches if depth else leaves))


def _mentioned(declared, text):
    return {key: value for key, value in declared.items() if re.search(rf"\b{key.split('(')[0]}\b", text)}


def random_fact(rng):
    """A fact about random terms, with only the names that it uses. None if the parser refuses it."""
    terms, (fact, *hypotheses) = {}, rng.choice(_FACTS)

    def term(hole):
        text = _term(rng, hole[1], rng.choice((0, 0, 1, 1, 2) if hypotheses else (0, 1, 1, 2)))
        return terms.setdefault(hole[0], text if hole[1] in "Fk" else f"({text})")

    show, *assume = (_HOLE.sub(term, text) for text in (fact, *(h for h in hypotheses if rng.random() < 0.85)))
    define = _mentioned(_DEFINED, text := f"{show} {assume}")
    random = _mentioned(RANDOM, f"{text} {_mentioned(RANDOM, text)}")
    let = _mentioned(LET, f"{text} {define} {random}")
    with suppress(ExpressionError):
        return parse_claim("random", {"let": let, "random": random, "define": define, "assume": assume, "show": show})
    return None

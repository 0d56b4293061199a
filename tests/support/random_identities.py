"""Random claims in the whole language. Most are textbook facts about random terms, which may break their hypotheses."""

import re
from contextlib import suppress

import random_claims

from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.spelling import ExpressionError

LET = random_claims.LET | {
    "Y": "symmetric(d)", "U": "orthonormal(d, d)", "p": "simplex(d)", "q": "simplex(d)", "K": "stochastic(d, d)",
    "l": "index(d)",
}  # fmt: skip
# The heading of each function, and the kind of its value.
FUNCTIONS = {"f(u)": "s", "h(u)": "v", "F(B)": "s", "r(t)": "s", "o(x)": "s", "c(p)": "s", "e(A)": "m"}

# Besides the kinds of `random_claims`: y is mostly symmetric, a mostly semidefinite, and p mostly on the simplex.
_MORE = {
    "s": (
        ("pi", "u[l]", "Y[l, 0]"),
        ("sqrt({s})", "exp({s})", "log({s})", "sigmoid({s})", "tanh({s})", "relu({s})", "softplus({s})", "cosh({s})",
         "sinh({s})", "xlogy({s}, {s})", "(-{s})", "sum({v})", "mean({v})", "max({v})", "min({v})", "prod({v})",
         "prod({v}[i] + {s}, i, d)", "logsumexp({v})", "entropy({p})", "kl({p}, {p})", "norm({v})", "norm({v}, 1)",
         "norm({v}, 3)", "norm({v}, oo)", "opnorm({m})", "nuclear({m})", "lambda_max({y})", "lambda_min({y})",
         "logdet({a})", "rank({m})", "limit({s}/t, t, oo)", "dot(vec({m}), kron({v}, {v}))", "{m}[l, l]",
         "trace(block([[{m}, {v}], [{v}.T, {s}]]))", "norm(vstack({v}, {v}))**2", "E(relu({S}))", "E(exp(g))"),
    ),
    "v": (
        ("p", "ones(d)", "zeros(d)", "unit(l)"),
        ("softmax({v})", "exp({v})", "log({p})", "sqrt({p})", "abs({v})", "relu({v})", "sigmoid({v})", "tanh({v})",
         "hadamard({v}, {v})", "diagonal({m})", "{m}[l]", "stack({v}[i]*{s}, i, d)", "E(hadamard({V}, {V}))"),
    ),
    "m": (("Y", "U", "K", "ones(d, d)"), ("sqrtm({a})", "hadamard({m}, {m})", "{y}", "({m})**2")),
    "y": (("Y", "A", "P", "eye(d)"), ("({m} + {y})", "({y} - {y})", "({s}*{y})", "({y} @ {y})", "diag({v})", "{a}")),
    "a": (("A", "P", "(C @ C.T)", "Y"), ("({a} + {a})", "({s}*{a})", "inv({a})", "diag({p})", "sqrtm({a})", "{y}")),
    "p": (
        ("p", "q", "q", "u", "unit(l)", "(ones(d)/d)"),
        ("softmax({v})", "(K.T @ {p})", "(K @ {p})", "(({p} + {p})/2)", "(x*{p} + (1 - x)*{p})", "K[l]"),
    ),
}  # fmt: skip
_CALLS = {
    "s": ("f({v})", "F({m})", "r({s})", "c({p})", "grad(o, {s})", "hessian(o, {s})", "grad(r, {s})"),
    "v": ("h({v})", "grad(f, {v})"),
    "m": ("e({a})", "grad(F, {m})", "hessian(f, {v})", "jacobian(h, {v})"),
}
# Holes with the same name get the same term. A term equals itself only where it is defined.
_FACTS = (
    *("{s} == {s}", "{v} == {v}", "{m} == {m}", "{s}**2 >= 0", "0*{s} == 0") * 3,
    "exp({s}) >= 1 + {s}", "log(exp({s})) == {s}", "exp(log({s})) == {s}", "sqrt({s})**2 == {s}", "sigmoid({s}) < 1",
    "tanh(-{s}) == -tanh({s})", "cosh({s})**2 - sinh({s})**2 == 1", "relu({s}) - relu(-{s}) == {s}", "3 < pi + {s}**2",
    "softplus({s}) >= {s}", "xlogy({s}, {s2}) == {s}*log({s2})", "log({s}*{s2}) == log({s}) + log({s2})",
    "sum({v}) == dot(ones(d), {v})", "min({v}) <= mean({v}) <= max({v})", "{v}[l] <= max({v})",
    "max({s}*{v}) == {s}*max({v})", "exists(i, d, {v}[i] == min({v}))", "prod(exp({v})) == exp(sum({v}))",
    "prod({v}) == det(diag({v}))", "prod({s}*{v}[i], i, d) == {s}**d*prod({v})", "stack({v}[i], i, d) == {v}",
    "hadamard({v}, {v2}) == diag({v}) @ {v2}", "sum(diagonal({m})) == trace({m})", "{m}[l] == {m}.T @ unit(l)",
    "hadamard({m}, {m2}).T == hadamard({m2}.T, {m}.T)", "sum(sum({m}[i, j], i, d), j, d) == sum({m} @ ones(d))",
    "norm({v}, oo) <= norm({v}) <= norm({v}, 1)", "dot({v}, {v2}) <= norm({v}, 1)*norm({v2}, oo)",
    "sum({p}) == 1", "min({p}) >= 0", "dot({p}, {v}) <= max({v})", "K @ ones(d) == ones(d)", "0 <= entropy({p})",
    "entropy({p}) <= log(d)", "kl({p}, {p2}) >= 0", "kl({p}, {p}) == 0", "entropy({p}) == -dot({p}, log({p}))",
    "sum(softmax({v})) == 1", "softmax({v} + {s}*ones(d)) == softmax({v})", "max({v}) <= logsumexp({v})",
    "log(softmax({v})) == {v} - logsumexp({v})*ones(d)", "lambda_min({y}) <= lambda_max({y})",
    "is_psd(lambda_max({y})*eye(d) - {y})", "dot({v}, {y} @ {v}) >= lambda_min({y})*dot({v}, {v})",
    "lambda_max({y} + {y2}) <= lambda_max({y}) + lambda_max({y2})", "lambda_max({s}*{y}) == {s}*lambda_max({y})",
    "lambda_min({a}) >= 0", "opnorm({a}) == lambda_max({a})", "norm({m} @ {v}) <= opnorm({m})*norm({v})",
    "opnorm({m}) <= norm({m}) <= nuclear({m})", "opnorm(U @ {m}) == opnorm({m}.T)", "opnorm({v}) == norm({v})",
    "nuclear({a}) == trace({a})", "sqrtm({a}) @ sqrtm({a}) == {a}", "sqrtm({a} @ {a}) == {a}", "is_psd(sqrtm({a}))",
    "logdet({a} @ {a2}) == logdet({a}) + logdet({a2})", "det({s}*{m}) == {s}**d*det({m})", "covers({a} + {a2}, {a})",
    "vec({m} @ {m2} @ {m3}) == kron({m3}.T, {m}) @ vec({m2})", "dot(vec({m}), vec({m2})) == trace({m}.T @ {m2})",
    "trace(kron({m}, {m2})) == trace({m})*trace({m2})", "kron({v}, {v2}.T) == outer({v}, {v2})",
    "is_psd(kron({a}, {a2}))", "inv(kron({m}, {m2})) == kron(inv({m}), inv({m2}))",
    "det(block([[{m}, {m2}], [0, {m3}]])) == det({m})*det({m3})", "is_psd(block([[{a}, 0], [0, {a2}]]))",
    "block([[{m}, {m2}]]) @ vstack({v}, {v2}) == {m} @ {v} + {m2} @ {v2}",
    "block([[{s}, {s2}], [{s3}, 1]])[0, 1] == {s2}", "det(block([[{s}, {s2}], [{s3}, 1]])) == {s} - {s2}*{s3}",
    "iff(is_psd(block([[{a}, {v}], [{v}.T, {s}]])), {s} >= dot({v}, inv({a}) @ {v}))",
    "diff(f({v} + x*v), x) == dot(grad(f, {v} + x*v), v)", "hessian(f, {v}) == hessian(f, {v}).T",
    "jacobian(f, {v}) == grad(f, {v}).T", "diff(h(u + x*v), x) == jacobian(h, u + x*v) @ v",
    "grad(o, x) == diff(o(x), x)", "grad(r, t) == diff(r(t), t)", "hessian(o, x) == diff(diff(o(x), x), x)",
    "diff(F(B + x*{m}), x) == trace(grad(F, B + x*{m}).T @ {m})", "r({s}) == r({s})", "c({p}) - c({p}) == 0",
    "E(sum({V})) == sum(E({V}))", "E(kron({V}, {v})) == kron(E({V}), {v})", "E(exp({s}*g)) == exp({s}*x + {s}**2*t/2)",
    "forall(p, dot(p, {v}) <= max({v}))", "implies({s} > 0, r({s}) == r({s}))", "not {s} != {s} or {s2} > 0",
)  # fmt: skip
_ASSUMPTIONS = ("{s} > 0", "{s} != 0", "min({p}) > 0", "min({p2}) > 0", "is_pd({a})", "{y} == {y}.T", "{v} != 0")
_HOLE = re.compile(r"\{(\w)\d?\}")


def _term(rng, kind, depth, calls=True):
    leaves, branches = (sum(parts, ()) for parts in zip(*_grammars(kind), strict=True))
    if depth == 0:
        return rng.choice(leaves)
    text = rng.choice(_CALLS[kind] if calls and kind in _CALLS and rng.random() < 0.15 else branches)
    return _HOLE.sub(lambda hole: _term(rng, hole[1], rng.randrange(depth), calls), text)


def _grammars(kind):
    return [grammar[kind] for grammar in (random_claims.GRAMMAR, _MORE) if kind in grammar]


def _mentioned(declared, text):
    return {key: value for key, value in declared.items() if re.search(rf"\b{key.split('(')[0]}\b", text)}


def random_identity(rng):
    """A fact about random terms, with only the names that it uses. None if the parser refuses it."""
    terms, fact = {}, rng.choice(_FACTS)
    # With one hole, all that there is to test lies in the term.
    depths = (1, 2) if len(set(re.findall(r"\{\w+\}", fact))) == 1 else (0, 0, 0, 1)

    def filled(text):
        return _HOLE.sub(lambda hole: terms.setdefault(hole[0], f"({_term(rng, hole[1], rng.choice(depths))})"), text)

    show = filled(fact)
    assume = [filled(text) for text in _ASSUMPTIONS if _HOLE.search(text)[0] in fact and rng.random() < 0.25]
    define = {key: _term(rng, kind, 2, calls=False) for key, kind in _mentioned(FUNCTIONS, show).items()}
    random = _mentioned(random_claims.RANDOM, f"{show} {define}")
    let = _mentioned(LET, f"{show} {define} {random}")
    with suppress(ExpressionError):
        return parse_claim("random", {"let": let, "random": random, "define": define, "assume": assume, "show": show})
    return None

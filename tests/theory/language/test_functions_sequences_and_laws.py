"""Any function, sequence or law: how a statement is read, printed and typeset, and what is said of a wrong one."""

from itertools import combinations

import pytest
from building import claim
from looks import page_of

from matchproof.reports import model
from matchproof.reports.content.statement import statement
from matchproof.reports.formats.mathml import typst_math
from matchproof.theory.citations import checked_claim
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.language.printer import Printer, read_in
from matchproof.theory.language.spelling import ExpressionError

LET = {
    "c": "real", "y": "real", "u": "vector(d)", "p": "simplex(d)", "A": "matrix(d, d)", "f": "function(d)",
    "g": "function(1)", "G": "function(d, m)", "a": "sequence(real)", "x": "sequence(vector(d))",
    "M": "sequence(pd(d))", "s": "sequence(index(d))",
}  # fmt: skip
RANDOM = {
    "X": "law(real)", "V": "law(vector(d))", "R": "law(matrix(d, m))", "Z": "iid(X, n)", "W": "iid(V, n)",
    "Rs": "iid(R, n)", "ZZ": "iid(Z, m)", "B": "bernoulli(c)", "U": "uniform(0, c)", "r": "rademacher(d)",
    "K": "categorical(p)", "Ks": "iid(K, n)", "P": "law(matrix(T + 1, d))",
}  # fmt: skip
DEFINE = {"h(u)": "norm(A @ u)^2", "q(y)": "y^2"}


def stated(show, **more):
    return claim(show, LET, **{"random": RANDOM, "define": DEFINE, **more})


STATEMENTS = [
    "convex(f)", "concave(f)", "convex(h)", "strongly_convex(f, c)", "strongly_convex(f, 0)", "differentiable(G)",
    "smooth(f, c)", "smooth(f, c + 1)", "smooth(G, c)", "lipschitz(f, c)", "not convex(f) or convex(g)",
    "subgradient(u, f, x[0])", "subgradient(x[0], f, u)", "g(c + 1) > 0", "g(c)^2 > 0", "g(c^2) > 0", "g(f(u)) > 0",
    "grad(f, u) == u", "grad(g, c)^2 > 0", "grad(g, c^2) > 0", "hessian(g, c) > 0", "jacobian(g, c) > 0",
    "jacobian(G, u) @ u == G(u)", "diff(g(y), y) > 0",
    "a[T] > 0", "a[T + 1] > 0", "a[T] + 1 > 0", "a[2*T] > 0", "a[T^2] > 0", "a[T]^2 > 0", "a[10] > 0", "a[s[T]] > 0",
    "x[T][0] > 0", "M[T][0, 0] > 0", "M[T][0] == u", "u[s[0]] > 0", "norm(s[0]) == 1", "norm(unit(s[0])) == 1",
    "forall(t, T, x[t + 1] == x[t] - c*grad(f, x[t]))", "exists(t, T, a[t] > t)", "forall(t, T, a[t] > t)",
    "forall(t, T + 1, a[t] > t)", "forall(t, T, sum(a[k], k, t) > 0)", "forall(t, T, sum(a[k], k, t + 1) > 0)",
    "forall(t, T, forall(k, t, a[k] < a[t]))", "sum(a[t], t, T)*c > 0", "sum(a[t]*c, t, T) > 0",
    "c*prod(a[t], t, T)*c > 0", "c*prod(a[t]*c, t, T) > 0", "prod(a[t], t, T) + 1 > 0", "prod(a[t] + 1, t, T) > 0",
    "sum(i*u[i], i, d) > 0", "sum(norm(unit(i))*i, i, d) > 0", "sum(norm(i)*i, i, d) > 0", "stack(i, i, d) == u",
    "stack(a[i], i, d) == u", "A**T == A", "A.T == A", "(A**T).T == A", "A^N == A", "A^(N + 1) == A", "c**T > 0",
    "forall(t, T, A^t @ u == x[t])",
    "E(X^2) > 0", "E(X)^2 > 0", "Var(X) > 0", "Cov(X) > 0", "Cov(X, B) > 0", "Cov(V) == A", "Cov(V, r) == A",
    "prob(X > 0) > 0", "E(indicator(X > 0)) > 0", "prob(0 <= X <= 1) == 1", "prob(X > 0 and B == 1) > 0",
    "prob(forall(i, n, Z[i] > i)) > 0", "E(sum(Z)) > 0", "E(W[0]) == u", "E(W[0, 0]) > 0", "E(Rs[0]) == E(R)",
    "E(ZZ[0][0]) > 0", "E(U*B) > 0", "E(u[K]) > 0", "E(norm(K)) > 0", "E(norm(unit(K))) > 0", "E(norm(Ks[0])) > 0",
    "E(norm(unit(Ks[0]))) > 0", "E(u[Ks[0]]) > 0", "E(a[K]) > 0", "forall(t, T, prob(P[t + 1] == P[t]) == 1)",
    "E(X*E(X)) > 0", "E(X)*E(X) > 0",
]  # fmt: skip


@pytest.mark.parametrize("show", STATEMENTS)
def test_a_statement_is_printed_as_typed_and_the_kernel_reads_it(show):
    parsed = stated(show)
    assert Printer.of(parsed).text(parsed.show) == show
    meaning = Meaning.of(parsed.variables)
    assert meaning(read_in(parsed, show)) is meaning(parsed.show)
    assert goal(parsed).shape is None


def test_different_statements_look_different():
    looks = {show: "".join(page_of(stated(show, random=named_in(show)))[-1]) for show in STATEMENTS}
    assert [pair for pair in combinations(looks, 2) if looks[pair[0]] == looks[pair[1]]] == []


def named_in(show):
    return RANDOM if any(word in show for word in ("E(", "Var", "Cov", "prob")) else {}


def test_different_declarations_look_different():
    types = ["function(1)", "function(d)", "function(d, d)", "function(d, 1)", "function(1, d)", "vector(d)"]
    types += [f"sequence({of})" for of in ("real", "positive", "vector(d)", "index(d)", "psd(d)", "simplex(d)")]
    laws = ["law(real)", "law(positive)", "law(vector(d))", "iid(X, d)", "iid(Y, d)", "iid(X, d + 1)", "rademacher(d)"]
    laws += ["bernoulli(1/2)", "uniform(0, 1)", "normal(0, 1)", "categorical(ones(d)/d)"]
    originals = {"X": "law(real)", "Y": "law(real)"}
    pages = [page_of(claim("d > 0", {"z": kind, "u": "vector(d)"})) for kind in types]
    pages += [page_of(claim("E(z) == 0", random=originals | {"z": law})) for law in laws]
    assert all(one != other for one, other in combinations(pages, 2))


def test_typst_sets_every_statement():
    typst = pytest.importorskip("typst")
    blocks = [blocks[0] for _, blocks in statement(stated("0 < 1", assume=STATEMENTS)).rows]
    parts = [
        part
        for block in blocks
        if isinstance(block, model.Formulas)
        for item in block.items
        for part in model.inlines(item)
    ]
    assert len(parts) > len(STATEMENTS)
    source = "\n\n".join(f"${typst_math(part.latex)}$" for part in parts)
    assert typst.compile(source.encode()).startswith(b"%PDF")


@pytest.mark.parametrize(
    ("show", "place", "cause"),
    [
        ("f > 0", "f", "is a function, so write f(x)"),
        ("a > 0", "a", "is a sequence, so write a[t]"),
        ("f(c) > 0", "c)", "f needs a vector(d)"),
        ("f(u, u) > 0", "f(", "takes 1 argument, not 2"),
        ("a(0) > 0", "a(", "unknown function 'a'"),
        ("f[0] > 0", "f", "is a function"),
        ("convex(G)", "convex", "scalar value"),
        ("convex(u)", "u)", "needs the name of a function"),
        ("convex(f(u))", "f(", "needs the name of a function"),
        ("smooth(f)", "smooth", "write this as smooth(f, L)"),
        ("smooth(f, u)", "u)", "smooth needs a scalar"),
        ("subgradient(c, f, u)", "c,", "needs a vector(d)"),
        ("grad(G, u) == 0", "grad", "write jacobian(f, x)"),
        ("convex(f) + 1 > 0", "convex", "needs numbers"),
        ("forall(f, convex(f))", "f,", "cannot bind a function"),
        ("a[T - 1] > 0", "T", "there is no t - 1"),
        ("a[1/2] > 0", "1/2", "a position is a whole number"),
        ("a[c] > 0", "c]", "a position is a whole number"),
        ("a[-1] > 0", "-1", "a position is a whole number"),
        ("a[65] > 0", "65", "at most 64"),
        ("a[10^400] > 0", "10", "at most 64"),
        ("a[oo] > 0", "oo", "is finite"),
        ("sum(c^t, t, oo) > 0", "oo", "is finite"),
        ("x[0, 0] > 0", "x", "write x[t] for a term"),
        ("u[d] > 0", "d]", "need not exist"),
        ("sum(a[t], t, T) > a[t]", "t]", "bound elsewhere"),
        ("sum(1, k, 3) > sum(1, i, k)", "k)", "cannot be a size"),
        ("forall(t, T, sum(stack(1, j, t)) == t)", "t))", "cannot be a size"),
        ("forall(t, T, trace(eye(t)) == t)", "t))", "cannot be a size"),
        ("forall(t, T, sum(1, t, t) > 0)", "t, t)", "its own bound"),
        ("forall(t, T, forall(t, a[t] > 0))", "t, a", "is an index here"),
        ("forall(t, T, diff(a[t], t) > 0)", "t) >", "needs a scalar variable"),
        ("limit(a[t], t, oo) == 0", "t]", "a position is a whole number"),
        ("forall(t, T, prod(M[t], t, T) == A)", "prod", "needs a scalar"),
        ("A^T == A", "T", "could be a power or a transpose"),
        ("A**c == A", "A**", "a size, an index or a literal"),
        ("A**(k - 1) == A", "A**", "a size, an index or a literal"),
        ("u**k == u", "u**", "square matrix"),
        ("X > 0", "X", "only inside E, Var, Cov or prob"),
        ("Z[0] > 0", "Z", "only inside E, Var, Cov or prob"),
        ("u[K] > 0", "K", "only inside E, Var, Cov or prob"),
        ("Var(V) > 0", "Var", "write Cov(v)"),
        ("Cov(R) == 0", "Cov", "vector"),
        ("prob(X) > 0", "prob", "needs a condition"),
        ("E(X > 0) > 0", "E", "needs numbers"),
        ("prob(forall(y, X < y^2)) > 0", "prob", "none over values"),
        ("prob(convex(f)) > 0", "prob", "none over values"),
        ("E(Rs) == 0", "Rs", "write Rs[i]"),
        ("E(Z[1]) > 0", "1]", "need not exist"),
        ("E(sum(Z[i], i, m)) > 0", "i]", "runs to m, not to n"),
        ("E(limit(B, c, oo)) > 0", "limit", "the law of 'B' depends on 'c'"),
        ("P(X > 0) > 0", "P(", "unknown function 'P'"),
    ],
)
def test_a_wrong_statement_is_refused_with_its_place_and_cause(show, place, cause):
    with pytest.raises(ExpressionError) as caught:
        stated(show)
    assert cause in caught.value.cause
    assert caught.value.key == "show" and show[caught.value.offset :].startswith(place)


@pytest.mark.parametrize(
    ("key", "text", "cause"),
    [
        ("let", "function", "function(d)"),
        ("let", "function(d, m, n)", "function(d)"),
        ("let", "function(0)", "a size is"),
        ("let", "sequence(real, T)", "sequence(TYPE)"),
        ("let", "sequence(sequence(real))", "not a sequence"),
        ("let", "sequence(function(d))", "not a function"),
        ("let", "sequence(3)", "unknown type"),
        ("let", "law(real)", "goes in random"),
        ("let", "convex(d)", "put convex(f)"),
        ("random", "law", "law(TYPE)"),
        ("random", "law(function(d))", "not a function"),
        ("random", "law(vector)", "vector(n)"),
        ("random", "iid(law(real), n)", "the name of another random variable"),
        ("random", "iid(c, n)", "the name of another random variable"),
        ("random", "iid(z, n)", "refers to itself"),
        ("random", "iid(X, c)", "cannot be a size"),
        ("random", "iid(X, 0)", "a size is"),
        ("random", "bernoulli(u)", "needs a scalar"),
        ("random", "bernoulli(X)", "only inside E"),
        ("random", "bernoulli(E(z))", "refers to itself"),
        ("random", "uniform(0, c > 1)", "needs a scalar"),
        ("random", "categorical(A)", "needs a vector"),
        ("random", "poisson(1)", "unknown law"),
    ],
)
def test_a_wrong_declaration_is_refused(key, text, cause):
    table = {"let": LET, "random": {"X": "law(real)"}}
    with pytest.raises(ExpressionError) as caught:
        claim("0 < 1", **table | {key: table[key] | {"z": text}})
    assert cause in caught.value.cause
    assert caught.value.key == f"{key}.z" and caught.value.offset is not None


@pytest.mark.parametrize(
    ("show", "sizes"),
    [
        ("a[k + l] > c**j", "j k l"),
        ("c**T > 0", "T"),
        ("c**T == c^T", "T"),
        ("sum(a[t]*c**t, t, N) > 0", "N"),
        ("limit(c**k, k, oo) == 0", ""),
        ("c**pi > 0", ""),
        ("sum(1, i, pi) > 0", "pi"),
        ("A^T == A", ""),
    ],
)
def test_an_undeclared_name_in_a_position_or_an_exponent_is_a_size(show, sizes):
    assert set(claim(show, LET).sizes) == {"d", "m", *sizes.split()}


@pytest.mark.parametrize("show", ["c^T > 0", "A^T == A**T", "A^-T == A", "cᵀ > 0", "a[T] > 0 and u^T @ u > 0"])
def test_a_raised_t_that_could_be_read_in_two_ways_is_refused(show):
    with pytest.raises(ExpressionError, match=r"\.T"):
        claim(show, LET)


@pytest.mark.parametrize("name", ["prob", "Var", "Cov", "convex", "smooth", "law", "iid", "function", "indicator"])
def test_a_variable_hides_no_call_and_a_function_does(name):
    random, calls = {"X": "law(real)", "Z": "iid(X, n)"}, "prob(Z[0] > 0) + Var(X) + Cov(X) > indicator(c > 0)"
    parsed = claim(
        f"{name}[0] > 0 and {calls} and convex(f) and smooth(f, 1)", LET | {name: "vector(d)"}, random=random
    )
    assert [node.written.op for node in parsed.show.args] == [">", ">", "convex", "smooth"]
    assert parsed.show.args[0].args[0].op == "entry"
    assert claim(f"{name}(c) > 0", LET, define={f"{name}(y)": "y"}, random=random).show.args[0].written.op == "call"
    assert claim(f"{name}(c) > 0", LET | {name: "function(1)"}, random=random).show.args[0].op == "apply"


def test_a_function_hides_a_call_only_in_its_own_case():
    parsed = claim("Exp(c) > exp(c)", LET | {"Exp": "function(1)"})
    assert [side.op for side in parsed.show.args] == ["apply", "exp"]


def test_a_call_does_not_capture_an_index():
    define = {"total(y)": "sum(y*t, t, T)"}
    parsed = claim("forall(t, T, total(a[t]) == a[t]*sum(k, k, T))", LET, define=define)
    assert Meaning.of(parsed.variables)(parsed.show) is Meaning.of(parsed.variables)(
        read_in(parsed, "forall(t, T, a[t] == a[t])")
    )


def chain(count, size, order=list):
    links = [("X0", "law(real)"), *((f"X{k + 1}", f"iid(X{k}, {size})") for k in range(count))]
    return {"show": "0 < 1", "random": dict(order(links))}


def nest(depth, bound="i{}"):
    opened = "".join(f"forall(i{k + 1}, {bound.format(k)}, " for k in range(depth))
    return {"let": LET, "show": f"forall(i0, T, {opened}a[i{depth}] > 0{')' * (depth + 1)}"}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (chain(5, 64), "too many copies"),
        (chain(20, "n"), "too many copies"),
        (chain(990, 1), "nested too deeply"),
        (chain(990, 1, reversed), "nested too deeply"),
        (nest(190), "too deeply|parts"),
        ({"let": LET, "random": RANDOM, "show": f"{'Var(' * 30}X{')' * 30} > 0"}, "parts|too large"),
        ({"let": LET, "show": f"{'a[s[' * 90}0{']]' * 90} > 0"}, "position|too deeply"),
    ],
)
def test_what_is_too_large_is_refused(table, cause):
    with pytest.raises(ExpressionError, match=cause):
        checked_claim("test", table)


def test_a_deep_nest_of_indices_is_not_read_once_for_each_way_to_type_them():
    table = nest(30, "T")
    table["show"] = table["show"].replace("a[i30]", " + ".join(f"i{k}" for k in range(31)))
    assert sum(node.op == "every" for node in checked_claim("test", table).show.walk()) == 31


@pytest.mark.parametrize(
    "term",
    [
        "sum(sum(sum(sum(sum(a[i + j + k + l + t]*c^i, i, 64), j, 64), k, 64), l, 64), t, 64)",
        "prod(a[t] + a[t + 1], t, 64)",
        "trace((A + M[0])**(T + 60))",
        "a[(T + k + l + j + 1)^4]",
    ],
)
def test_a_citation_is_compared_with_the_statement_without_writing_out_long_sums(term):
    def citing(cited):
        return {"let": LET, "show": f"{term} > 0", "given": [{"name": "", "cite": "", "show": cited}]}

    assert checked_claim("test", citing(f"{term} > 1")).given
    with pytest.raises(ExpressionError, match="restate"):
        checked_claim("test", citing(f"0 < 2*{term}"))


@pytest.mark.parametrize(
    ("show", "cited"),
    [
        ("convex(f)", "strongly_convex(f, 0)"),
        ("forall(t, T, a[t] > 0)", "forall(k, T, 0 < a[k])"),
        ("prob(X > 1) <= E(X)", "E(X) - prob(X > 1) >= 0"),
        ("subgradient(u, f, x[0])", "convex(f) and subgradient(u, f, x[0])"),
    ],
)
def test_a_citation_may_not_restate_the_claim(show, cited):
    with pytest.raises(ExpressionError, match="restate"):
        checked_claim(
            "test", {"let": LET, "random": RANDOM, "show": show, "given": [{"name": "", "cite": "", "yields": cited}]}
        )

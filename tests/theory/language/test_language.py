from fractions import Fraction

import pytest
from building import claim

from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.spelling import ExpressionError

LET = {"A": "psd(d)", "B": "matrix(d, n)", "u": "vector(d)", "v": "vector(d)", "x": "real", "λ": "positive"}
IN_A_LAW = {"let": {"v": "vector(n)", "i": "index(n)", "t": "positive"}, "random": {"x": "normal(v[i], 1/t)"}}


def outline(node):
    return node.op, node.shape, node.value, tuple(map(outline, node.args))


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("x^2 ≥ 0", "x**2 >= 0"),
        ("-x^2 + 2*x^3 ≤ 1", "-(x**2) + 2*(x**3) <= 1"),
        ("2^x^2 ≠ 0", "2**(x**2) != 0"),
        ("x² − 1 > 0", "x**2 - 1 > 0"),
        ("2·lambda·x > 0", "2*λ*x > 0"),
        ("u·v == tr(A)", "dot(u, v) == trace(A)"),
        ("A·v == v", "A @ v == v"),
        ("vᵀ @ A @ v >= 0", "v.T @ A @ v >= 0"),
        ("B^T @ v == 0", "B.T @ v == zeros(n)"),
        ("B == zeros((d, n))", "B == zeros(d, n)"),
        ("  x\u00a0>\n  1.50e0 ", "x > 1.5"),
        ("limit(1/λ, lambda, ∞) == 0", "limit(1/λ, λ, oo) == 0"),
        ("(u.T @ v).T == max(x,0,5)", "(uᵀ @ v)^⊤ == max(x, 0, 5)"),
        ("max(x, 0.5,5, B[0,0]) > min(1,5)", "max(x, 0.5, 5, B[0, 0]) > min(1, 5)"),
        ("forall(i, 3,2*x > 0)", "forall(i, 3, 2*x > 0)"),
        ("Tr(A) >= ln(λ)", "trace(A) >= log(λ)"),
    ],
)
def test_what_people_type_means_what_they_meant(typed, plain):
    assert outline(claim(typed, LET).show) == outline(claim(plain, LET).show)


@pytest.mark.parametrize(
    ("text", "value"),
    [("0.1", Fraction(1, 10)), ("1e-12", Fraction(1, 10**12)), ("1_000.", 1000), ("007", 7), ("2⁻²", Fraction(1, 4))],
)
def test_numbers_are_exact(text, value):
    assert claim(f"{text} == 0").show.args[0].constant == value


def test_types_ignore_case_and_names_keep_their_spelling():
    parsed = claim("λ*trace(Σ′) >= 0", {"lambda": "Positive", "Σ'": "PSD(d)"})
    assert [(v.name, v.kind) for v in parsed.variables] == [("lambda", "positive"), ("Σ'", "psd")]


def test_a_definition_is_read_anew_where_a_binder_changes_a_name():
    parsed = claim("sum(sum(e, i, 2), i, d) == sum(e, i, d)", LET, define={"e": "dot(unit(i), unit(i))"})
    assert [node.shape for node in parsed.show.walk() if node.op == "var"] == [(2, 1)] * 2 + [("d", 1)] * 2


def test_a_variable_that_is_only_bound_is_not_free():
    parsed = claim("limit(y, t, oo) == a", {"a": "real", "t": "positive", "spare": "real"}, define={"y": "a + 1/t"})
    assert [v.name for v in parsed.variables] == ["a", "spare"]


@pytest.mark.parametrize(
    ("show", "cause", "column"),
    [
        ("A * A == A", "write @", 1),
        ("A <= A", "is_psd(B - A)", 1),
        ("u >= v", "forall(i, n", 1),
        ("x > 0 and A + 1 == A", "eye(n)", 11),
        ("B @ v == v", "d×n matrix and a vector(d)", 1),
        ("u @ v > 0", "dot(u, v)", 1),
        ("v > 0", "compares scalars", 1),
        ("v == 1", "equal shapes", 1),
        ("inv(B) == B", "square", 1),
        ("sqrt(A) == A", "scalars", 1),
        ("λ + y > 0", "unknown name 'y'", 5),
        ("A + I == A", "eye(n)", 5),
        ("trac(A) > 0", "did you mean 'trace'", 1),
        ("2x > 0", "operator", 2),
        ("x(x + 1) > 0", "is * or @ missing", 1),
        ("x = 1", "==", 3),
        ("(x > 1", "never closed", 1),
        ("x > ", "incomplete", 5),
        ("x + 1", "expected a condition", 1),
        ("x > 0,5", "0.5", 1),
        ("not x", "needs conditions", 1),
        ("x % 2 == 0", "not part of the language", 3),
        ("limit(x, x, 0) == 0", "only limits at oo", 13),
        ("limit(x, d, oo) == 0", "needs a variable", 10),
        ("diff(x, v) == 0", "scalar variable", 9),
        ("v[3] == 0", "need not exist", 3),
        ("zeros(d + 1)[2] == 0", "need not exist", 14),
        ("A ⊗ A == 0", "write kron(A, B)", 3),
        ("sum(v[i], i, n) == 0", "runs to n, not to d", 7),
        ("eye(d - 1) == A", "a size is", 5),
        ("9**9**9 > 0", "at most 1000", 1),
        ("x > 1e999999", "digits", 5),
        ("__import__('os').system('true') == 0", "not part of the language", 12),
        ("x.real > 0", "only attribute", 2),
        ("[x, x] == v", "lists", 1),
        # These once read as something else.
        ("trace(A, **B) > 0", "a value is missing", 10),
        ("max(x, λ, ^2) > 0", "a value is missing", 11),
        ("A⁻¹ᵀ == A", "(A^k).T", 2),
        ("A^-1.T == A", "(A^k).T", 3),
        ("x²^3 > 0", "(x²)^3", 3),
        ("x^+ - λ > 0", "max(x, 0)", 2),
        ("max(x, 1,000) > 0", "no comma", 9),
        ("max(x, 0,5) > 0", "put a space after the comma", 9),
        ("MIN(2,25*x , λ) > 0", "no comma", 6),
        ("max(λ, min(x, 1,5e3)) > 0", "no comma", 16),
        ("λ^T <= λ", "T is not declared", 3),
        ("(u.T @ v)^T > 0", "for a transpose, write .T", 11),
        ("(1 - x)ᵀ <= 1", "a power or a transpose", 1),
        ("x^- + λ > 0", "max(-x, 0)", 2),
        # As pasted from LaTeX, a PDF or a chat.
        (r"\lambda > 0", "no backslash", 1),
        (r"x \leq 1", "write <=", 3),
        ("A^{-1} == A", "round brackets", 3),
        ("A−1 == A", "A^-1", 1),
        ("x2 >= 0", "x^2", 1),
        ("BT @ v == 0", "B.T", 1),
        ("A + λI == A", "between the factors", 5),
        ("sum(v_i, i, d) > 0", "v[i]", 5),
        ("||v|| > 0", "norm(x)", 1),
        ("A > 0", "is_pd(A - B)", 1),
        ("A^(1/2) == A", "sqrtm(A)", 1),
        ("log^2(λ) > 0", "log(...)", 1),
        ("x > 0 => λ > 0", "implies(p, q)", 7),
        ("x > 0 if x > 1", "in assume", 7),
        ("x ＞ 0", "U+FF1E", 3),
    ],
)
def test_a_bad_expression_gets_its_place_and_cause(show, cause, column):
    with pytest.raises(ExpressionError) as caught:
        claim(show, LET)
    assert cause in caught.value.cause
    assert (caught.value.key, caught.value.offset + 1) == ("show", column)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"shwo": "1 > 0"}, "did you mean 'show'"),
        ({"show": "1 > 0", "assumptions": []}, "did you mean 'assume'"),
        ({}, "missing"),
        ({"loss": "w^2", "minimise": "w"}, "matchproof derive"),
        ({"show": "1 > 0", "let": {"x": "R^d"}}, "vector(n)"),
        ({"show": "1 > 0", "let": {"x": "nonnegative"}}, "in assume"),
        ({"show": "E(v + v) == 2*v", "let": {"E": "psd(d)", "v": "vector(d)"}}, "E is a variable"),
        ({"show": 1}, "string"),
        ({"show": "1 > 0", "expect": "prooved"}, "did you mean 'proved'"),
        ({"show": "1 > 0", "assume": [1]}, "list of strings"),
        ({"show": "1 > 0", "let": "x"}, "table"),
        ({"show": "1 > 0", "let": {"x": "vektor(d)"}}, "did you mean 'vector'"),
        ({"show": "1 > 0", "let": {"x": "matrix(d)"}}, "matrix(m, n)"),
        ({"show": "1 > 0", "let": {"x": "psd(100000)"}}, "from 1 to"),
        ({"show": "1 > 0", "let": {"x": "psd(0)"}}, "from 1 to"),
        ({"show": "1 > 0", "let": {"d": "real", "x": "vector(d)"}}, "cannot be a size"),
        ({"show": "1 > 0", "let": {"x": "real"}, "define": {"x": "1"}}, "twice"),
        ({"show": "1 > 0", "define": {"unused": "nothing"}}, "unknown name"),
        ({"show": "a > 0", "define": {"a": "b", "b": "1"}}, "before it is defined"),
        ({"show": "a > 0", "define": {"a": "a"}}, "before it is defined"),
        ({"show": "n > 0", "random": {"n": "normal(0, 1)"}}, "only inside E"),
        ({"show": "E(m) > 0", "random": {"n": "normal(0, 1)", "m": "normal(n, 1)"}}, "only inside E"),
        ({"show": "1 > 0", "random": {"n": "normal(zeros(d), 1)"}}, "as its mean"),
        ({"show": "A^T == A", "let": {"A": "psd(d)"}, "define": {"T": "2"}}, "a power or a transpose"),
        ({"show": "v^T @ v > 0", "let": {"v": "vector(T)"}}, "a power or a transpose"),
        ({"show": "E(sum(x, i, n)) == 0", **IN_A_LAW}, "put E inside the sum"),
        ({"show": "E(twice) == 0", "define": {"twice": "sum(2*x, i, n)"}, **IN_A_LAW}, "put E inside the sum"),
        ({"show": "E(limit(x^2, t, oo)) == 0", **IN_A_LAW}, "depends on 't', which a limit binds"),
        ({"show": "1 > 0", "given": [{"name": "x"}]}, "cite"),
        ({"show": "(" * 5000 + "1" + ")" * 5000 + " > 0"}, "too deeply"),
        ({"show": "-" * 5000 + "1 > 0"}, "too deeply"),
        ({"show": "a40 > 0", "define": {"a0": "1"} | {f"a{k + 1}": f"a{k} + a{k}" for k in range(40)}}, "parts"),
    ],
)
def test_a_bad_table_gets_its_cause(table, cause):
    with pytest.raises(ExpressionError) as caught:
        parse_claim("test", table)
    assert cause in caught.value.cause

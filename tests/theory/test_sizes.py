"""Sizes that are sums and products: as polynomials, in each method, and at their limits."""

import json

import pytest
from building import claim, searched
from comparisons import agree_at_large_sizes
from hypothesis import given, settings
from hypothesis import strategies as st

import matchproof
from matchproof.checking.replay.points import read_point
from matchproof.checking.replay.stored import NotConfirmed
from matchproof.numerics.exact.draws import exact
from matchproof.numerics.exact.point import LargePoint, Status, judge
from matchproof.reports.typeset import Notation
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.spelling import ExpressionError
from matchproof.theory.search.proof import prove
from matchproof.theory.sizes import length, plus, substituted, times

SIZES = st.recursive(
    st.sampled_from([1, 2, 3, "m", "n"]), lambda s: st.builds(plus, s, s) | st.builds(times, s, s), max_leaves=5
)
AT = {"m": 101, "n": 10**9 + 7}


@settings(derandomize=True, max_examples=60)
@given(SIZES, SIZES, SIZES)
def test_sizes_are_equal_exactly_when_their_values_are(a, b, c):
    assert times(a, plus(b, c)) == plus(times(c, a), times(a, b))
    assert (length(plus(a, b), AT), length(times(a, b), AT)) == (
        length(a, AT) + length(b, AT),
        length(a, AT) * length(b, AT),
    )
    assert length(substituted(a, {"m": b}), AT) == length(a, AT | {"m": length(b, AT)})
    assert (a == b) == (length(a, AT) == length(b, AT))


@pytest.mark.parametrize(
    ("one", "other"),
    [("m + n", "n + m"), ("2*n", "n + n"), ("(m + 1)*n", "n + n·m"), ("n^2", "n*n"), ("1*n", "n"), ("1 + 2", "3")],
)
def test_two_spellings_of_one_size_are_one_shape(one, other):
    assert claim("u == v", {"u": f"vector({one})", "v": f"vector({other})"})


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ("m*n", r"needs equal shapes, but got a vector\(m \+ n\) and a vector\(m\*n\)"),
        ("n - 1", "sums and products"),
        ("n/2", "sums and products"),
        ("0*n", "from 1 to 64"),
        ("n^m", "sums and products"),
        ("n + u", "names a value"),
        ("8*9", "at most 64"),
        ("(a + b)^4*(c + d)^4", "at most 64"),
        ("n^4*n^4*n", "at most 8 names"),
        ("+".join("n" * 3000), "deeply|at most 64"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_no_size_is_refused(size, cause):
    with pytest.raises(ExpressionError, match=cause):
        claim("u == v", {"u": "vector(m + n)", "v": f"vector({size})"})


TRACE = claim("trace(eye(m*n + 2) + A) >= m*n + 2", {"A": "psd(n*m + 2)"})


def test_a_proof_survives_json_and_knows_the_size_as_a_number():
    assert replay(TRACE, json.loads(json.dumps(prove(TRACE)))).inferences


def test_a_counterexample_has_the_least_sizes_and_replays(tmp_path):
    let = {"x": "vector(m + n)"}
    show = "sum(x[i], i, n + m)^2 <= 3*dot(x, x)"
    found = matchproof.check(show, let=let, advice=False)
    stored = json.loads(found.save(tmp_path / "report.json").read_text())["claims"][0]["counterexample"]
    assert found.verdict == "refuted" and stored["m"] + stored["n"] == len(stored["x"]) == 4
    assert judge(claim(show, let), read_point(claim(show, let), stored)).status is Status.FAILS
    with pytest.raises(NotConfirmed, match="sizes from 1 to 1,000"):
        read_point(claim(show, let), stored | {"m": 999, "n": 999})


def test_the_search_keeps_products_small_enough_to_write_out():
    found = searched(claim("k*m*n <= 64 and dot(x, x) >= 0", {"x": "vector(k*m*n)"}), 30_000)
    assert found.false_at is None and found.counts[Status.HOLDS]


def test_hidden_coordinates_count_along_a_compound_size():
    parsed = claim("trace(eye(m + n)) == m + n and det(2*eye(m*n)) == 2^(m*n)")
    for sizes in ({"m": 9, "n": 20}, {"m": 3, "n": 4}, {"m": 1, "n": 2}):
        assert judge(parsed, LargePoint(sizes, {}, parsed.compound_sizes)).status is Status.HOLDS
    term = "inv(eye(m + n) + X @ X.T) @ X @ pinv(A) @ v"
    let = {"X": "matrix(m + n, n + 1)", "A": "symmetric(n + 1)", "v": "vector(n + 1)"}
    assert agree_at_large_sizes(claim(f"{term} == {term}", let), 6) == 6


def test_a_literal_entry_is_never_taken_for_a_hidden_one():
    parsed = claim("sum(v[i], i, n + 5) + v[1] + v[4] == n + 7", {"v": "vector(n + 5)"})
    ones = LargePoint({"n": 100}, {"v": exact([[1]] * 8)}, parsed.compound_sizes)
    assert judge(parsed, ones).status is Status.UNDECIDED
    assert judge(claim("sum(v[i], i, n + 5) + v[1] == n + 6", {"v": "vector(n + 5)"}), ones).status is Status.HOLDS


@pytest.mark.parametrize(
    ("show", "size", "least"),
    [("m*n < 70 or norm(x) < 0", "m*n", 70), ("sum(x[i], i, m + n)^2 <= 500*dot(x, x)", "m + n", 501)],
)
def test_a_claim_that_fails_only_at_a_large_compound_size_is_refuted_there(show, size, least, command, write):
    done = command("check", write(f'[c]\nlet = {{ x = "vector({size})" }}\nshow = "{show}"'), "--json", "--no-advice")
    (entry,) = done.document["claims"]
    assert entry["verdict"] == "refuted" and least <= entry["counterexample"]["x"]["shape"][0] < 2 * least + 10
    assert command("replay", write(done.stdout, "report.json")).returncode == 0


@pytest.mark.parametrize(
    "table",
    [
        'let = { A = "matrix(m, m)" }\nassume = "m >= 7"\nshow = "kron(A, A.T) == kron(A.T, A)"',
        'let = { x = "vector(m*n)" }\nshow = "m*n < 40 or norm(x) < 0"',
        'assume = "m >= 7 and n >= 7"\nshow = "eye(m*n) == 0"',
        'assume = "m <= 20 and n <= 20"\nshow = "is_psd((99 - m*n)*eye(m*n))"',
    ],
)
def test_a_point_on_either_side_of_the_compact_form_replays(table, command, write):
    done = command("check", write(f"[c]\n{table}"), "--json", "--no-advice")
    assert done.document["claims"][0]["verdict"] == "refuted"
    assert command("replay", write(done.stdout, "report.json")).returncode == 0


def test_a_supported_claim_says_how_large_its_products_were():
    let = {"A": "matrix(m, m)", "B": "matrix(n, n)"}
    found = matchproof.check("det(kron(A, B)) == det(A)^n*det(B)^m", let=let, advice=False, timeout=3)
    assert found.verdict == "supported" and "m*n = 1 to" in found.reason


def test_they_are_typeset_with_brackets_where_needed():
    parsed = claim("A == A", {"A": "matrix(m + n, 2*m*n)"})
    assert Notation.of(parsed).membership(parsed.variables[0]) == r"\in \mathbb{R}^{{( m + n )} \times {2} \, m \, n}"

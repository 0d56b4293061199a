"""Nearby claims after a refutation, and unneeded assumptions after a proof."""

import ast
import html
import json
import re
import tomllib
from fractions import Fraction
from unittest.mock import Mock

import pytest
from building import claim, point

from matchproof.checking import advice, batch
from matchproof.checking.advice import formulas, sites, triviality
from matchproof.checking.examination import Examination
from matchproof.checking.verdict import Advice, Evidence, Result
from matchproof.numerics.exact.point import Status, judge
from matchproof.reports import claim_toml, report_json, terminal
from matchproof.reports.record import Record
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.search.failure import NoProof

X, XY = {"x": "real"}, {"x": "real", "y": "real"}
UV = {"u": "vector(d)", "v": "vector(d)"}


def pair(kind):
    return dict.fromkeys("AB", kind)


def advised(show, let, until=lambda _: False, **more):
    """Whatever is offered must stand on its own: parsed afresh, replayed, and true at its point."""
    examination = Examination(claim(show, let, **more), 0, thorough=False)
    for update in examination.run(20_000, 0.001):
        if "proof" in update:
            break
    found = Advice()
    for found in advice.advise(examination):
        if any(map(until, found.suggestions)):
            break
    for offer in filter(None, (*found.suggestions, found.unneeded)):
        offered = parse_claim("offer", tomllib.loads(claim_toml.as_toml(offer.table, "offer"))["offer"])
        checked = replay(offered, offer.proof.certificate)
        assert (checked.absurd, checked.given, len(checked.steps)) == (False, (), len(offered.steps))
        assert judge(offered, point(offered, **offer.admissible_point)).status is Status.HOLDS
    return found


@pytest.mark.parametrize(
    ("show", "let", "more", "changed"),
    [
        ("pinv(A) @ A == eye(d)", {"A": "PSD(d)"}, {}, {"let": {"A": "pd(d)"}}),
        ("inv(A) - inv(B) == inv(A) @ (B - A) @ inv(B)", pair("psd(d)"), {}, {"let": pair("pd(d)")}),
        ("tr(A @ A) ≥ 0", {"A": "matrix(d, d)"}, {}, {"let": {"A": "symmetric(d)"}}),
        ("x + 1/x >= 2", X, {}, {"let": {"x": "positive"}}),
        ("(A+B)^2 == A^2 + 2*A@B + B^2", pair("matrix(d, d)"), {}, {"assume": ["A @ B == B @ A"]}),
        ("(x² − y²)/(x − y) == x + y", XY, {}, {"assume": ["x − y != 0"]}),
        ("x*y == 1", XY, {"assume": "y == 1/x"}, {"assume": ["x != 0", "y == 1/x"]}),
        ("X.T @ (y - X @ w) == 0", {"X": "matrix(n, d)", "y": "vector(n)"},
         {"define": {"w": "inv(Xᵀ @ X) @ Xᵀ @ y"}}, {"assume": ["det(Xᵀ @ X) != 0"]}),
        ("(v·v) > (0)", {"v": "vector(d)"}, {}, {"show": "(v·v) >= (0)"}),
        ("1/x > 0", X, {"assume": "x ≥ 0"}, {"assume": ["x > 0"]}),
        ("u·u + v·v ≤ 2*u·v", UV, {}, {"show": "u·u + v·v >= 2*u·v"}),
        ("is_psd(inv(B) - inv(A))", pair("pd(d)"), {"assume": ["is_psd(B - A)"]}, {"show": "is_psd(inv(A) - inv(B))"}),
        ("A @ A + B == B", pair("symmetric(d)"), {}, {"show": "is_psd(A @ A + B - B)"}),
        ("(x − y)² == s", XY, {"define": {"s": "x² + 2·x·y + y²"}}, {"define": {"s": "x² - 2·x·y + y²"}}),
        ("(A @ B)^T == A^T @ B^T", pair("matrix(d, d)"), {}, {"show": "(A @ B)^T == B^T @ A^T"}),
        ("E(dot(z, z)^2) == tr(S)^2 + tr(S@S)", {"S": "psd(d)"}, {"random": {"z": "normal(0, S)"}},
         {"show": "E(dot(z, z)^2) == tr(S)^2 + 2*tr(S@S)"}),
        ("(x + y)^2 == 3*x^2 + 2*x*y + y^2", XY, {}, {"show": "(x + y)^2 == x^2 + 2*x*y + y^2"}),
        ("E[z·z] == tr(S)", {"m": "vector(d)", "S": "psd(d)"}, {"random": {"z": "normal(m, S)"}},
         {"random": {"z": "normal(0, S)"}}),
        ("(x - y)⁻¹*x == y/(x - y) + 1", XY, {}, {"assume": ["x - y != 0"]}),
        ("diff(x^7, x) == 2*x^6", X, {}, {"show": "diff(x^7, x) == 7*x^6"}),
        ("tr(x*eye(d)) <= x + 1", {"x": "positive"}, {}, {"show": "tr(x*eye(d)) <= d*x + 1"}),
        ("2*x < x + y", XY, {"assume": "x < y + 1"}, {"assume": ["x < y"]}),
    ],
)  # fmt: skip
def test_the_repair_that_a_reader_would_make_is_offered(show, let, more, changed):
    wanted = {"show": show, "let": let, **more, **changed}
    found = advised(show, let, lambda offer: offer.table == wanted, title="Old", expect="holds", **more)
    assert wanted in [offer.table for offer in found.suggestions]


@pytest.mark.parametrize(
    ("show", "let", "more", "best"),
    [
        ("x² + y² ≥ 3·x·y", XY, {}, "x² + y² ≥ 2·x·y"),
        ("x^2 - x >= 0", X, {}, "x^2 - x >= -1/4"),
        ("x <= 2e390", X, {"assume": "x/2 <= 3e390"}, "x <= 6e390"),
        ("x^2 - x > 0", X, {}, "x^2 - x >= -1/4"),
        ("x^2*(1 - x) <= 0.1", {"x": "positive"}, {}, "x^2*(1 - x) <= 4/27"),
        ("norm(u + v)^2 <= u·u + v·v", UV, {}, "norm(u + v)^2 <= 2*(u·u + v·v)"),
        ("(1 − η·a)² ≤ 1", dict.fromkeys("aLη", "positive"), {"assume": ["a ≤ L", "η ≤ 3/L"]}, "η ≤ 2/L"),
    ],
)
def test_a_constant_is_called_the_best_only_beside_an_exact_failure(show, let, more, best):
    found = advised(show, let, lambda offer: best in offer.change, **more).suggestions[-1]
    assert best in found.change
    assert "the best constant" in found.change
    beyond = parse_claim("beyond", found.sharpness.table)
    assert judge(beyond, point(beyond, **found.sharpness.point)).status is Status.FAILS
    assert beyond.table not in (found.table, claim(show, let, **more).table)


def test_an_irrational_threshold_gets_a_true_bound_and_no_false_praise():
    # The threshold is √2 = 1.414...
    offers = advised("x^2 <= 2", {"x": "positive"}, assume="x <= 3").suggestions
    (found,) = (found for found in offers if found.change.startswith("replace 3"))
    bound, beyond = (
        Fraction(table["assume"][0].removeprefix("x <= ")) for table in (found.table, found.sharpness.table)
    )
    assert 1.8 < bound**2 < 2 < beyond**2
    assert ("best" in found.change) == (beyond - bound <= bound / 100)


@pytest.mark.parametrize(
    ("show", "let", "more"),
    [
        ("A @ B == B @ A", pair("matrix(d, d)"), {}),
        ("is_psd(A)", {"A": "symmetric(d)"}, {}),
        ("A @ v == v", {"A": "symmetric(d)", "v": "vector(d)"}, {"assume": "A @ A == A"}),
        ("x^3 != 0", X, {"assume": "x^2 <= 0"}),
        ("x^2 == x^3", {"x": "positive"}, {"assume": "x <= 1"}),
    ],
)
def test_no_offer_is_circular_vacuous_or_about_one_value(show, let, more):
    changes = [found.change for found in advised(show, let, **more).suggestions]
    assert [change for change in changes if change.startswith(("make", "assume", "reverse a product"))] == []


def test_a_special_case_of_an_offer_is_not_offered():
    changes = [found.change for found in advised("A @ A.T == A @ A", {"A": "matrix(d, d)"}).suggestions]
    assert [change for change in changes if change.startswith("make")] == ["make A symmetric(d)"]


def test_an_offer_keeps_only_the_steps_that_it_proves():
    found = advised("x^2 > 0", X, steps=["x > 0", "x*x >= 0"]).suggestions[0]
    assert found.table == {"let": X, "steps": ["x*x >= 0"], "show": "x^2 >= 0"}


def test_unneeded_assumptions_and_types_can_all_go_together():
    let = {"A": "pd(d)", "v": "vector(d)", "c": "positive", "t": "real"}
    found = advised("t*c²*dot(v, A @ v) ≥ 0", let, assume=["0 < t < 1", "v ≠ 0"]).unneeded
    assert found.assumptions[:2] == ("t < 1", "v ≠ 0")
    assert (found.table["assume"], found.table["let"]) == (["0 < t"], let | {"A": "psd(d)", "c": "real"})
    assert len(found.assumptions) == 4


def test_of_two_assumptions_that_each_suffice_only_one_is_unneeded():
    assert advised("x > 0", X, assume=["x > 1", "x > 2"]).unneeded.assumptions == ("x > 1",)


def test_an_assumption_that_only_keeps_the_claim_defined_is_needed():
    assert advised("0*(1/x) == 0", X, assume="x != 0").unneeded is None


@pytest.mark.parametrize(
    "text", ["−(x²+ y)^2 · (x ∗ 3) ≤ ((y))\u200b", "Aᵀ⁻¹ @ A^⊤ . T == A\n @ A", "¬ x>1e−3 ∧ tr( A )/2≠0"]
)
def test_every_part_can_be_put_back_in_its_own_place(text):
    parsed = claim(text, XY | {"A": "matrix(d, d)"})
    show = formulas.statement(parsed)[0]
    exponents = {node.right for node in show.nodes if isinstance(getattr(node, "op", None), ast.Pow)}
    for node in set(show.nodes) - exponents:
        assert show.replacing(node, show.text(node)) == text


@pytest.mark.parametrize(
    ("text", "edited"),
    [("x/2 > y", "x/(3/2) > y"), ("2^x > y", "(3/2)^x > y"), ("x*2 > y", "x*3/2 > y"), ("y - 2 > x²", "y - 3/2 > x²")],
)
def test_an_edit_gets_brackets_only_where_it_needs_them(text, edited):
    (site,) = sites.literals(formulas.statement(claim(text, XY))[0])
    assert site.at(Fraction(3, 2)).table["show"] == edited


@pytest.mark.parametrize(
    ("show", "circular"),
    [("A + B == B + 1*A", True), ("is_psd(A @ (B @ A) - A @ B @ A)", True), ("is_psd(A)", True),
     ("A.T == A", True),
     ("A @ B == B @ A", False), ("A - B == B - A", False), ("1/tr(A) == tr(A)", False)],
)  # fmt: skip
def test_circular_statements(show, circular):
    assert triviality.is_circular(claim(show, pair("psd(d)"))) == circular


def test_advice_changes_no_evidence_and_can_be_left_out():
    claims = [claim("x^2 > 0", X), claim("x^2 >= 0", {"x": "positive"})]
    given, withheld = (batch.check(claims, seed=0, timeout=60, advice=on).results for on in (True, False))
    assert [(r.verdict, r.evidence) for r in given] == [(r.verdict, r.evidence) for r in withheld]
    assert given[0].suggestions
    assert given[1].unneeded
    assert [result.advice for result in withheld] == [Advice(), Advice()]


def test_advice_is_in_every_report(cli, write, tmp_path):
    text = (
        '["<b>"]\nlet = { "σ′" = "real" }\nshow = "2·σ′ − σ′² ≤ 1/2"\n'
        '[wide]\nlet = { x = "real" }\nassume = "x < 3"\nshow = "x^2 >= 0"\n'
    )
    printed = cli("check", write(text), "--out", tmp_path / "out").stdout
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    false, wide = json.loads((tmp_path / "out" / "report.json").read_text(encoding="utf-8"))["claims"]
    offers = [*false["suggestions"], wide["unneeded"]]
    pasted = tomllib.loads(html.unescape("\n".join(re.findall(r"<pre>(.*?)</pre>", page, re.DOTALL))))
    assert list(pasted.values()) == [offer["statement"] for offer in offers]
    assert "<b>" not in page
    assert f"proved if you {offers[0]['change']}" in printed
    assert "also proved without: x < 3" in printed
    assert cli("replay", tmp_path / "out" / "report.json").returncode == 0


def test_only_values_are_constants_to_tune():
    show = "norm(v, 1) + sum(ones(2)) + prod(v[i]^2, i, d) + det(block([[A, 0], [0, 3]])) <= 5*max(stack(v[0], j, 4))"
    found = sites.literals(formulas.statement(claim(show, {"v": "vector(d)", "A": "psd(d)"}))[0])
    assert sorted(site.literal for site in found) == [3, 5]


def test_a_users_function_is_edited_and_never_taken_for_the_one_that_it_hides():
    (found,) = advised("inv(x) == x + x", X, define={"inv(x)": "3*x"}).suggestions
    assert found.table["define"] == {"inv(x)": "2*x"}
    hidden = advised("sqrt(x)*x == x^3", {"x": "positive"}, define={"sqrt(x)": "x^4"}).suggestions
    assert all(repr(offer.table).count("sqrt(") == 2 for offer in hidden)


@pytest.mark.parametrize(
    ("show", "let", "enough"),
    [
        ("dot(p, p) >= 0", {"p": "simplex(n)"}, "vector(n)"),
        ("sum(2*p) == 2", {"p": "simplex(n)"}, "vector(n) with sum(p) == 1"),
        ("forall(i, n, p[i] + 1 > 0)", {"p": "simplex(n)"}, "vector(n) with forall(i, n, p[i] >= 0)"),
        ("trace(P.T @ P) >= 0", {"P": "stochastic(m, n)"}, "matrix(m, n)"),
    ],
)
def test_half_of_a_simplex_may_be_enough(show, let, enough):
    (assumption,) = advised(show, let).unneeded.assumptions
    assert assumption.endswith(f"({enough} is enough)")


def test_a_repair_with_no_proof_is_kept_apart_from_those_with_one(monkeypatch):
    monkeypatch.setattr(advice.trials, "prove", Mock(side_effect=NoProof("withheld")))
    found = advised("x^2 + y^2 >= 3*x*y", XY)
    assert (found.suggestions, found.conjecture.table["show"]) == ((), "x^2 + y^2 >= 2*x*y")
    result = Result(claim("x^2 + y^2 >= 3*x*y", XY), "refuted", "", Evidence(), 0.0, advice=found)
    assert "\n  neither proved nor refuted if you replace 3 by 2" in terminal.of_claim(result)
    (entry,) = json.loads(report_json.dumps(Record("check", 0, (result,))))["claims"]
    assert (entry["suggestions"], entry["conjecture"]["statement"]) == ([], found.conjecture.table)

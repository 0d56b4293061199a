"""What is said of a claim with no proof: the goal that stayed open, and the special cases that are proved."""

import json
from contextlib import suppress
from functools import partial

import pytest
from building import claim
from documents import FORMATS, words_of
from places import CLAIMS, ROOT

from matchproof.checking import advice, batch, examination, workers
from matchproof.checking.advice import parts, special_cases
from matchproof.checking.advice.trials import Trials
from matchproof.checking.goals.obstacle import explained
from matchproof.checking.goals.side_conditions import Domain
from matchproof.checking.replay.evidence import confirm
from matchproof.checking.replay.stored import NotConfirmed
from matchproof.reports import folder, report_json, terminal
from matchproof.reports.record import Record
from matchproof.reports.result import Result
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Refusal
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.language.printer import Printer, read_in
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

LET = {"A": "matrix(n, n)", "S": "symmetric(n)", "u": "vector(n)", "p": "simplex(n)", "x": "real", "y": "real"}
FUEL = 1_500


def failed(parsed):
    """The goals here are false, so that no better prover will close them."""
    with pytest.raises(NoProof) as raised:
        prove(parsed, fuel=FUEL)
    return raised.value


def told(goals):
    return [(goal.status, goal.text, goal.place) for goal in goals]


@pytest.mark.parametrize(
    ("show", "more", "text", "place"),
    [
        ("x^2 >= 0 and x > y and y < 1", {}, "x > y", "part 2 of 3"),
        ("0 <= x^2 <= x", {}, "x^2 <= x", "link 2 of 2"),
        ("iff(x > 1, x > 0)", {}, "implies(x > 0, x > 1)", "the iff from right to left"),
        ("opnorm(A) <= max(u)", {}, "opnorm(A) <= max(u)", ""),
        ("R @ u == u", {"define": {"M": "eye(n) - x*A", "R": "inv(M)"}}, "det(M) != 0", "of the statement"),
        ("x == x", {"assume": ["y > 0", "1/(x*y) > 0"]}, "x != 0", "of assumption 2"),
        ("lambda_min(A) <= 0", {}, "A.T == A", "of the statement"),
        ("sum(log(u)) <= 0", {}, "forall(i, n, u[i] > 0)", "of the statement"),
        ("implies(x < 1, sqrt(x) < 1)", {}, "implies(x < 1, x >= 0)", "of the statement"),
        ("grad(g, u) == u", {"define": {"M": "S + outer(u, u)", "g(u)": "trace(inv(M))"}}, "det(M) != 0", "statement"),
        ("grad(g, u - p) == u", {"define": {"g(u)": "norm(u)"}}, "norm(u - p)^2 > 0", "of the statement"),
        ("g(A) == 1", {"define": {"g(S)": "trace(S)"}}, "A == A.T", "of the statement"),
        ("E(z) == 0", {"random": {"z": "normal(0, S)"}}, "is_psd(S)", "of the statement"),
    ],
)
def test_the_goal_that_is_printed_is_the_one_that_stayed_open(show, more, text, place):
    parsed = claim(show, LET, **more)
    failure = failed(parsed)
    (goal,) = (goal for goal in explained(parsed, failure)[1] if goal.status == "open")
    assert goal.text == text
    assert goal.place.endswith(place)
    assert Meaning.of(parsed.variables)(read_in(parsed, goal.text)) is failure.goal


def test_the_parts_before_the_open_one_were_shown_and_those_after_it_are_tried_alone():
    parsed = claim("1/(1 + x^2) > 0 and implies(x > 0, x > y and x >= 0) and y^2 >= 0", LET)
    goals = explained(parsed, failed(parsed))[1]
    assert [goal.status for goal in goals] == ["shown", "shown", "open", "untried"]
    assert goals[0].only_defined
    *_, last = parts.refined(goals, Trials(parsed, 0, [], work=10**5, fuel=FUEL, failures=5))
    assert told(last[2:]) == [
        ("open", "implies(x > 0, x > y)", "part 2 of 3, part 1 of 2"),
        ("shown", "implies(x > 0, x >= 0)", "part 2 of 3, part 2 of 2"),
        ("shown", "y^2 >= 0", "part 3 of 3"),
    ]


def test_one_half_of_an_equation_may_be_shown():
    parsed = claim("x^2 + y^2 == y^2", LET)
    *_, last = parts.refined(
        explained(parsed, failed(parsed))[1], Trials(parsed, 0, [], work=10**5, fuel=FUEL, failures=5)
    )
    assert [(goal.status, goal.show) for goal in last] == [("open", "x^2 + y^2 <= y^2"), ("shown", "x^2 + y^2 >= y^2")]


def test_a_limit_that_may_not_exist_is_named():
    parsed = claim("1 + limit(x*y, x, oo) == 0", LET)
    (goal,) = explained(parsed, failed(parsed))[1]
    assert (goal.show, goal.only_defined) == ("limit(x*y, x, oo)", True)


@pytest.mark.parametrize(
    ("show", "more", "words"),
    [
        ("diff(E(abs(x*z)), x) <= 3", {"random": {"z": "normal(0, 1)"}}, "it does not differentiate through"),
        ("grad(g, u) == u", {"define": {"g(u)": "max(u)"}}, "with grad(g, u): it does not differentiate through max"),
    ],
)
def test_a_refusal_names_the_part_in_the_users_words(show, more, words):
    parsed = claim(show, LET, **more)
    why, goals = explained(parsed, failed(parsed))
    assert words in why
    assert "_" not in why
    assert goals == ()


@pytest.mark.parametrize("path", [CLAIMS / "known.toml", *sorted((ROOT / "benchmarks/claims/notes").glob("*.toml"))])
def test_side_conditions_read_back_as_those_of_the_kernel(path):
    checked = 0
    for parsed in load(path, parse_claim)[0]:
        meaning, printer = Meaning.of(parsed.variables), Printer.of(parsed)
        with suppress(Refusal):
            wanted = meaning.defined(parsed.show)
            if not any(node.op == "limit" for node in parsed.nodes):
                texts = map(printer.text, Domain(any_base=False).conditions(parsed.show))
                assert f.both(*(meaning(read_in(parsed, text)) for text in texts)) is wanted, parsed.id
                checked += 1
    assert checked > 20


def starved(parsed, work=20_000):
    """The result for a true claim when the prover has no fuel for the claim itself."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(examination, "prove", lambda *given, **_: prove(*given, fuel=0))
        running = examination.Examination(parsed, 0, thorough=False)
        updates = list(running.run(work, 0.001))
    judged = partial(batch._judged, parsed, lemmas={})
    return judged(workers.Done(0, updates))[0], judged(workers.Done(0, [*updates, *advice.advise(running)]))[0]


@pytest.fixture(scope="module")
def results():
    return starved(claim("trace(A @ B @ A @ B) <= trace(A @ A @ B @ B)", dict.fromkeys("AB", "symmetric(d)")))


def test_special_cases_come_after_the_verdict_and_leave_it_alone(results):
    plain, advised = results
    assert (plain.verdict, plain.reason, plain.evidence) == (advised.verdict, advised.reason, advised.evidence)
    assert (plain.verdict, plain.advice.special_cases) == ("supported", ())
    assert "could not show trace(A @ B @ A @ B) <= trace(A @ A @ B @ B)" in terminal.of_claim(plain)
    cases = [found.case for found in advised.advice.special_cases]
    assert (cases[0], cases[2]) == ("d = 1", "A @ B == B @ A")
    assert "\n  proved where d = 1" in terminal.of_claim(advised)


def test_replay_checks_each_special_case(results):
    (entry,) = json.loads(report_json.dumps(Record("check", 0, results[1:])))["claims"]
    assert [goal["status"] for goal in entry["goals"]] == ["open"]
    assert f"checked {len(entry['special_cases'])} special cases" in confirm(entry)[1]
    for change in ({"statement": entry["statement"]}, {"admissible_point": None}, {"certificate": {}}):
        with pytest.raises(NotConfirmed, match="special case 1"):
            confirm(entry | {"special_cases": [entry["special_cases"][0] | change]})


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_says_where_it_is_stuck(results, tmp_path, suffix):
    folder.save(Record("check", 0, results[1:]), tmp_path)
    words = " ".join(words_of(tmp_path, suffix).split())
    assert all(each in words for each in ("Could not show", "Special cases", "where d = 1"))


def test_python_callers_and_notebooks_get_both(results):
    result = Result._of(Record("check", 0, results[1:]))
    assert result.open_goals == (result.statement["show"],)
    assert result.special_cases[0].statement["let"] == dict.fromkeys("AB", "symmetric(1)")
    assert all(each in result._repr_html_() for each in ("Could not show", "where d = 1"))


@pytest.mark.parametrize(
    ("show", "let", "more", "offered", "withheld"),
    [
        ("inv(A + eye(d)) @ (A + eye(d)) == eye(d)", {"A": "psd(d)"}, {}, "det(A + eye(d)) != 0", "A is symmetric"),
        ("trace(A) >= 0", {"A": "psd(d)"}, {"assume": "d >= 2"}, "A is positive definite", "d = 1"),
        ("trace(A) >= 0", {"A": "symmetric(d)"}, {"assume": "is_pd(A)"}, "d = 1", "A is positive definite"),
        ("norm(c*v)^2 == c^2*dot(v, v)", {"v": "vector(2)", "c": "positive"}, {}, "c = 1", "v = zeros(2)"),
    ],
)
def test_no_case_is_empty_or_the_whole_claim_or_about_zero(show, let, more, offered, withheld):
    parsed = claim(show, let, **more)
    with pytest.raises(NoProof) as raised:
        prove(parsed, fuel=0)
    trials, goals = Trials(parsed, 0, [], work=10**6, fuel=FUEL, failures=8), explained(parsed, raised.value)[1]
    cases = [found.case for found in special_cases.proved_cases(trials, goals, trials.usual_points)]
    assert offered in cases
    assert withheld not in cases

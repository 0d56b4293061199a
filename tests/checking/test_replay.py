"""Replay confirms what a report's evidence shows, and nothing else."""

import copy
import json
import os
import re
import sys
from fractions import Fraction

import pytest
import sympy as sp
from places import STORED

from matchproof.checking.replay import _replay
from matchproof.checking.replay.evidence import confirm
from matchproof.checking.replay.points import read_number
from matchproof.checking.replay.stored import NotConfirmed, read_report
from matchproof.errors import InputError
from matchproof.theory.kernel import certificate
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.search.proof import prove

# Written by the first release. Never regenerate them.
TEXT = (STORED / "report-1-check.json").read_text(encoding="utf-8")
ENTRIES = {entry["id"]: entry for entry in json.loads(TEXT)["claims"]}
PROVED, CONDITIONAL, REFUTED = "square-is-psd", "shifted-determinant", "everything-commutes"
VERDICTS = ("proved", "conditional", "supported", "refuted", "ill-posed", "unknown")
GONE = object()


def changed(name, path, value):
    entry = place = copy.deepcopy(ENTRIES[name])
    *way, last = (int(key) if key.lstrip("-").isdigit() else key for key in path.split("."))
    for key in way:
        place = place[key]
    if value is GONE:
        del place[last]
    else:
        place[last] = value
    return entry


def report(*entries):
    return json.dumps({"format_version": 1, "claims": entries})


def test_released_reports_replay_with_no_search_loaded(cli, tmp_path, monkeypatch):
    # Workers inherit this, so the list holds what every process imported.
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    (tmp_path / "report.json").write_text(TEXT)
    done = cli("replay", tmp_path, "--json")
    assert (done.returncode, done.document["ok"]) == (0, True)
    statuses = {entry["id"]: entry["status"] for entry in done.document["claims"]}
    assert statuses == dict.fromkeys(ENTRIES, "confirmed") | {"determinant-of-a-sum": "nothing-to-replay"}
    loaded = set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))
    assert {"matchproof.theory.kernel.certificate", "matchproof.numerics.exact.point"} <= loaded
    search = {"matchproof.theory.search", "matchproof.numerics.search", "matchproof.checking.examination"}
    assert not loaded & {"z3", "clarabel", "torch", "hypothesis", "scipy", *search}


def test_a_released_report_on_the_paper_replays():
    (entry,), _ = read_report(STORED / "report-1-verify.json")
    assert confirm(json.loads(entry.text))[0] == "confirmed"


@pytest.mark.parametrize("name", ENTRIES)
@pytest.mark.parametrize("verdict", VERDICTS)
def test_no_other_verdict_is_confirmed(name, verdict):
    entry = changed(name, "as_expected", GONE) | {"verdict": verdict}
    if verdict == ENTRIES[name]["verdict"] or (ENTRIES[name]["verdict"], verdict) == ("supported", "unknown"):
        assert confirm(entry)[0] == ("nothing-to-replay" if verdict in ("supported", "unknown") else "confirmed")
    else:
        with pytest.raises(NotConfirmed, match=verdict):
            confirm(entry)


@pytest.mark.parametrize(
    ("name", "path", "value", "cause"),
    [
        (PROVED, "statement.show", "is_pd(A @ A)", "certificate: .*proves something else"),
        (PROVED, "statement.let.A", "matrix(d, d)", "proves something else"),
        (PROVED, "statement.show", "is_psd(A @", "statement: show"),
        (PROVED, "statement", GONE, "statement: it is missing"),
        (PROVED, "certificate", GONE, "there is no certificate"),
        (PROVED, "certificate.nodes.5", GONE, "certificate"),
        (PROVED, "certificate.format_version", 99, "format version"),
        (PROVED, "certificate", ENTRIES[CONDITIONAL]["certificate"], "certificate"),
        (PROVED, "evidence.admissible_point", None, "admissible point: it is missing"),
        (PROVED, "evidence.admissible_point", {"d": 2, "A": [["0", "1"], ["0", "0"]]}, "A is not symmetric"),
        (PROVED, "rules.0", GONE, "rules"),
        (PROVED, "expect", "refuted", "expect"),
        (PROVED, "steps.0.status", "unproved", "step 1"),
        (PROVED, "steps", [], "steps"),
        (CONDITIONAL, "given", [], "given: .*A definite matrix"),
        (CONDITIONAL, "given.0.cite", "elsewhere", "given"),
        (CONDITIONAL, "evidence.false_citations.0.false_at.A", [["2"]], "false citation: .* true there"),
        (REFUTED, "statement.show", "C == C", "true there"),
        (REFUTED, "statement.show", "C == 2*C.T", "values: right side"),
        (REFUTED, "statement.assume", ["trace(A) >= 3"], r"'trace\(A\) >= 3' is false"),
        (REFUTED, "counterexample", GONE, "there is no counterexample"),
        (REFUTED, "counterexample.B", [["1", "0"], ["0", "1"]], "true there"),
        (REFUTED, "counterexample.B", [["-1", "0"], ["0", "0"]], "B is not psd"),
        (REFUTED, "counterexample.B", [["2", "0"], ["0", "0"]], "values"),
        (REFUTED, "counterexample.B", [["1", "0"], ["0"]], "B: expected a 2×2 matrix"),
        (REFUTED, "counterexample.d", 3, "A: expected a 3×3 matrix"),
        (REFUTED, "counterexample.d", True, "the size d"),
        (REFUTED, "counterexample.λ", "-1", "λ is not positive"),
        (REFUTED, "counterexample.λ", 1.0, "not an exact string"),
        (REFUTED, "counterexample.λ", GONE, "no value for λ"),
        (REFUTED, "counterexample.x", "1", "not a size or a free variable"),
        (REFUTED, "as_expected", True, "as_expected"),
        (REFUTED, "steps.0.counterexample.B", [["1"]], "step 1: .* true there"),
        (REFUTED, "steps.0.counterexample", None, "step 1"),
        (REFUTED, "steps.1.status", "proved", "step 2"),
        ("no-root-of-two", "counterexample.x", "sqrt(3)", "true there"),
        ("no-root-of-two", "counterexample.x", "1.4142135623730951", "true there"),
        ("entries-are-positive", "counterexample.i", -1, "a position from 0 to 0"),
        ("hat-matrix", "counterexample.X", [["1"]], "true there"),
        ("contradiction", "statement.assume", ["x > 1", "x < 2"], "proves something else"),
    ],
)
def test_a_change_is_refused_and_named(name, path, value, cause):
    with pytest.raises(NotConfirmed, match=cause):
        confirm(changed(name, path, value))


def test_a_suggestion_needs_an_outright_proof_of_its_own_statement():
    def offering(name, **changes):
        entry = ENTRIES[name]
        offer = {key: entry[key] for key in ("statement", "certificate")} | {"change": "another claim"}
        offer["admissible_point"] = entry["evidence"]["admissible_point"]
        return ENTRIES[REFUTED] | {"suggestions": [offer | changes]}

    assert "1 suggestion" in confirm(offering(PROVED))[1]
    wrong = [offering(PROVED, statement=ENTRIES[REFUTED]["statement"]), offering(PROVED, admissible_point=None)]
    wrong.append(offering(PROVED, sharpness={"statement": {"show": "1 < 2"}, "counterexample": {}}))
    for entry in (*wrong, offering(CONDITIONAL), offering("contradiction")):
        with pytest.raises(NotConfirmed, match="suggestion 1"):
            confirm(entry)


@pytest.mark.parametrize(
    "value",
    [sp.sqrt(2), (1 - sp.sqrt(5)) / 2, -sp.cbrt(4) / 3, sp.E, sp.exp(-2), sp.log(3) / 2, Fraction(-(10**900), 7)],
)
def test_a_number_is_read_as_it_was_written(value):
    assert read_number(str(value)) == value


@pytest.mark.parametrize("text", ["", "1/0", "sqrt(-1)", "I", "nan", "oo", "1 < 2", "eye(2)", "9**9**9**9", "print(1)"])
def test_what_is_not_a_real_number_is_refused(text):
    with pytest.raises(NotConfirmed, match="not a real number"):
        read_number(text)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "not valid JSON at line 1"),
        (TEXT[:900], "not valid JSON at line"),
        ("[]", "not a matchproof report"),
        ('{"format_version": 1}', "no list of claims"),
        ('{"format_version": 2, "claims": []}', "upgrade matchproof"),
        (TEXT.replace('"verdict":', '"verdict": "proved", "verdict":'), "'verdict' twice"),
        ("[" * 100_000, "nested too deeply"),
        (b"\x89PNG\x81\x8d", "not text"),
    ],
    ids=range(8),
)
def test_what_is_not_a_report_is_named(write, data, cause):
    with pytest.raises(InputError, match=f"report.json: .*{cause}"):
        read_report(write(data, "report.json"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_a_report_saved_by_a_windows_shell_reads_the_same(write, encoding):
    saved = write(TEXT.replace("\n", "\r\n").encode(encoding), "saved.json")
    assert read_report(saved) == read_report(STORED / "report-1-check.json")


def test_a_report_whose_keys_were_sorted_or_cut_short_says_so():
    entry = ENTRIES[PROVED] | {"certificate": None}
    details = [
        next(_replay(text, 10))[1]
        for text in (
            json.dumps(entry),
            json.dumps(entry, sort_keys=True),
            json.dumps(entry | {"statement": "@{let=; show=is_psd(A @ A)}"}),
        )
    ]
    assert [("jq -S" in detail, "-Depth 100" in detail) for detail in details] == [(0, 0), (1, 0), (0, 1)]


def test_a_missing_report_is_bad_input(cli, tmp_path):
    done = cli("replay", tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{os.sep}report.json: cannot be read" in done.stderr


def test_costly_and_malformed_entries_fail_alone(cli, write):
    def refuted(name, show, n):
        return {"id": name, "verdict": "refuted", "statement": {"show": show}, "counterexample": {"n": n}}

    large = refuted("large", "trace(eye(n)) == 0", 4_000_000)
    sums = "sum(sum(sum(sum(dot(unit(i) + unit(j), unit(k) + unit(l)), i, n), j, n), k, n), l, n)"
    slow = refuted("slow\x1b[2J\nok", f"{sums} == 0", 33)
    entries = [large, slow, 7, changed(PROVED, "steps", 3), ENTRIES[PROVED]]
    done = cli("replay", write(report(*entries), "report.json"), "--timeout", "2")
    lines = done.stdout.splitlines()
    assert done.returncode == 1
    assert [line.split()[0] for line in lines[:5]] == ["FAILED"] * 4 + ["ok"]
    assert ("to 1,000" in lines[0], "time limit" in lines[1], "\x1b" in done.stdout) == (True, True, False)
    assert lines[-1] == "1 confirmed, 4 failed."


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux counts mapped memory")
def test_an_entry_cannot_take_all_the_memory(monkeypatch):
    monkeypatch.setattr(certificate, "replay", lambda *_: bytes(3 * 2**30))
    assert list(_replay(json.dumps(ENTRIES[PROVED]), 10)) == [("failed", "certificate: it needs too much memory")]


def test_an_abbreviation_may_use_a_size_that_only_the_statement_declares():
    statement = {"define": {"half": "n/2"}, "show": "trace(eye(n)) == half"}
    entry = {"id": "a", "verdict": "refuted", "statement": statement, "counterexample": {"n": 1}}
    assert confirm(entry | {"values": {"half": "1/2"}})[0] == "confirmed"
    with pytest.raises(NotConfirmed, match="not its value"):
        confirm(entry | {"values": {"half": "1"}})


def test_a_point_outside_what_a_citation_yields_is_named():
    statement = {"let": {"p": "real"}, "given": [{"name": "A bound", "cite": "", "yields": "p <= 1"}], "show": "p < 0"}
    with pytest.raises(NotConfirmed, match="what 'A bound' yields is false there"):
        confirm({"id": "a", "verdict": "refuted", "statement": statement, "counterexample": {"p": "2"}})


def test_what_a_citation_yields_keeps_a_proof_conditional(cli, write):
    claim = '[a]\nlet = { p = "real" }\ngiven = [{ name = "A bound", cite = "a text", yields = "p <= 1" }]\n'
    report = cli("check", write(claim + 'show = "p < 2"'), "--json").document
    (entry,) = report["claims"]
    assert (entry["verdict"], entry["given"]) == ("conditional", [{"name": "A bound", "cite": "a text"}])
    assert cli("replay", write(json.dumps(report), "report.json")).returncode == 0
    entry |= {"verdict": "proved", "given": []}
    assert "gives the verdict conditional" in cli("replay", write(json.dumps(report), "report.json")).stdout
    assert "the statement itself" in cli("check", write(claim + 'show = "p <= 1"')).stderr


def citing_a_false_result(**more):
    """A forged entry: the kernel accepts its proof, from a citation that fails at x = 0."""
    given = [{"name": "Wrong", "cite": "nobody", "show": "x > 1"}]
    statement = {"let": {"x": "real"}, "given": given, "show": "x > 0", **more}
    entry = {
        "id": "a",
        "verdict": "conditional",
        "statement": statement,
        "given": [{"name": "Wrong", "cite": "nobody"}],
    }
    return entry | {
        "certificate": prove(parse_claim("a", statement), [0]),
        "evidence": {"admissible_point": {"x": "0"}},
    }


def test_a_proof_from_a_citation_that_its_own_evidence_refutes_fails():
    entry = citing_a_false_result()
    assert confirm(entry)[0] == "confirmed"
    entry["evidence"]["false_citations"] = [{"key": "given", "position": 0, "false_at": {"x": "0"}}]
    with pytest.raises(NotConfirmed, match="the proof assumes 'Wrong', which is false"):
        confirm(entry)


def test_so_does_a_proof_of_a_step_that_its_own_evidence_refutes():
    entry = citing_a_false_result(steps=["2*x > 1"]) | {"steps": [{"status": "fails", "counterexample": {"x": "0"}}]}
    with pytest.raises(NotConfirmed, match=r"step 1: .*a cited result is false"):
        confirm(entry)


def test_a_citation_that_restates_the_claim_fails_only_where_the_proof_rests_on_it():
    statement = {"let": {"x": "real"}, "show": "x^2 >= 0"}
    for key in ("show", "yields"):
        statement["given"] = [{"name": "Itself", "cite": "", key: "(0 <= x*x)"}]
        entry = {"id": "a", "statement": statement, "evidence": {"admissible_point": {"x": "0"}}}
        entry["certificate"] = prove(parse_claim("a", statement))
        if key == "show":
            assert confirm(entry | {"verdict": "proved"})[0] == "confirmed"
            continue
        with pytest.raises(NotConfirmed, match="may not restate"):
            confirm(entry | {"verdict": "conditional", "given": [{"name": "Itself", "cite": ""}]})


def test_a_released_unknown_that_counted_as_expected_still_replays():
    entry = {"id": "a", "verdict": "unknown", "as_expected": True, "statement": {"show": "1 > 0"}}
    assert confirm(entry)[0] == "nothing-to-replay"
    with pytest.raises(NotConfirmed, match="as_expected"):
        confirm(entry | {"statement": {"show": "1 > 0", "expect": "holds"}})


@pytest.mark.parametrize(
    ("verdict", "show"),
    [("refuted", "limit(max(0, 1 + c*t), t, oo) == 1"), ("ill-posed", "limit(t*c, t, oo) == 0")],
)
def test_a_failure_that_rests_on_a_hidden_zero_is_not_confirmed(verdict, show):
    statement = {"define": {"c": "log(6) - log(2) - log(3)"}, "show": show}
    with pytest.raises(NotConfirmed, match="true there"):
        confirm({"id": "a", "verdict": verdict, "statement": statement, "counterexample": {}})

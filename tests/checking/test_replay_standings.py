"""Replay derives each standing again, and confirms no other."""

import json

import pytest
from records import disputed_paper, judged, ledger, small_paper, verified

from matchproof.checking.replay import _rederive
from matchproof.reports import report_json


def stored(record):
    return json.loads(report_json.dumps(record))


def faults(report, unconfirmed=()):
    (found,) = _rederive(json.dumps(report), [*map(json.dumps, report["claims"])], set(unconfirmed))
    return " ".join(f"{source}: {fault}" for source, _, fault in found if fault)


def test_an_untouched_report_is_confirmed():
    named = verified(ledger(A="", B="A", C=""), [judged("one", "refuted", source="B")], partial={"A", "B"})
    assert [faults(stored(record)) for record in (small_paper(), disputed_paper(), named)] == [""] * 3


def test_a_ledger_in_the_form_of_the_first_release_is_confirmed():
    report = stored(small_paper())
    for entry in report["ledger"]:
        for key in ("gaps", "slips", "disputed"):
            del entry[key]
    for name in ("statements", "proofs"):
        del report["summary"][name]["depends on the reading"], report["summary"][name]["algebraic core proved"]
    assert faults(report) == ""


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ("ledger.0.statement", "true", "A: statement: the claims give 'refuted in part', not 'true'"),
        ("ledger.0.statement", "partly checked", "A: standing"),
        ("ledger.0.standing", "true", "A: standing"),
        ("ledger.2.proof", "valid", "C: proof"),
        ("ledger.0.failing_clauses", [], "A: failing_clauses"),
        ("ledger.0.claims", ["a-wide", "a-narrow"], "A: claims"),
        ("ledger.1.disputed", [], "B: disputed"),
        ("ledger.2.slips", [], "C: slips"),
        ("ledger.2.unchecked", "Nothing.", "C: unchecked"),
        ("ledger.0.advice", "Trust it.", "A: advice"),
        ("ledger.1.rests_on_refuted", ["A"], "B: rests_on_refuted"),
        ("ledger.1.rests_on", ["A"], "B: rests_on_refuted"),
        ("ledger.1.rests_on", ["C"], "circle"),
        ("ledger.1.rests_on", ["Z"], "no result 'Z'"),
        ("ledger.1.source", "A", "twice"),
        ("ledger", [], "no result 'A'"),
        ("ledger", 7, "malformed"),
        ("claims.0.statement.role", "new", "A: statement"),
        ("claims.0.statement.role", "other", "the claim 'false': role"),
        ("claims.0.statement.source", "B", "A: statement"),
        ("claims.0.verdict", "unknown", "A: statement"),
        ("claims.3.statement.clause", "Another", "B: statement"),
        ("claims.3.statement.read_as", "For large weights", "B: statement"),
        ("summary.statements.true", 3, "summary: the counts of statements"),
        ("summary.verdicts.refuted", 0, "summary: the counts of verdicts"),
    ],
)
def test_a_change_is_refused_and_named(path, value, cause):
    report = place = stored(disputed_paper())
    *way, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in way:
        place = place[key]
    place[last] = value
    assert cause in faults(report)


def test_a_standing_is_no_surer_than_its_claims():
    assert faults(stored(disputed_paper()), ["mended"]) == "C: it needs the claim 'mended', which is not confirmed"


def test_the_command_fails_on_a_standing_alone(command, write):
    report = stored(verified(ledger(T=""), [judged("a", "supported")]))
    assert command("replay", write(json.dumps(report), "report.json")).returncode == 0
    report["ledger"][0]["statement"] = "true"
    done = command("replay", write(json.dumps(report), "report.json"))
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "Standings: 1 failed.")

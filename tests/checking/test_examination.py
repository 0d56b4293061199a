"""The order in which search, proof and z3 take their turns."""

import json

import pytest
from building import claim

from matchproof.checking import batch, examination, workers
from matchproof.checking.examination import Examination
from matchproof.checking.verdict import Proof
from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.reports import content, report_json, terminal
from matchproof.reports.formats import page
from matchproof.reports.record import Record
from matchproof.theory.kernel.certificate import Checked
from matchproof.theory.search.failure import NoProof

WORK = 40_000
SQUARE = claim("norm(A @ v)^2 >= 0", {"A": "matrix(m, n)", "v": "vector(n)"})


def examined(parsed, work=WORK):
    running = Examination(parsed, 0, thorough=False)
    result, fault = batch._judged(parsed, workers.Done(0, list(running.run(work, 0.001))), {})
    return running, result, fault


@pytest.fixture
def attempts(monkeypatch):
    """The prover always fails. This lists the fuel of each attempt."""
    fuels = []

    def fail(*_, fuel, lemmas):
        fuels.append(fuel)
        raise NoProof("could not prove the statement")

    monkeypatch.setattr(examination, "prove", fail)
    return fuels


def test_a_proved_claim_is_spared_the_long_search_and_z3(monkeypatch):
    monkeypatch.delattr(CounterexampleSearch, "solve")
    running, result, _ = examined(SQUARE, 10**6)
    assert result.verdict == "proved"
    assert examination.MODEST.work <= running.search.meter.spent < 2 * examination.MODEST.work
    assert result.evidence.properties.held > 0


def test_a_claim_that_is_plainly_false_is_not_sent_to_the_prover(attempts):
    assert examined(claim("x > 0", {"x": "real"}))[1].verdict == "refuted"
    assert attempts == []


def test_the_search_after_a_proof_exposes_an_unsound_kernel(monkeypatch):
    monkeypatch.setattr(examination, "GLANCE", 0)
    monkeypatch.setattr(examination, "prove", lambda *_, **__: {})
    monkeypatch.setattr(examination, "replayed", lambda *_: Proof({}, Checked(False, (), (), {}, 1)))
    _, result, fault = examined(claim("trace(A @ B @ C) >= 0", dict.fromkeys("ABC", "psd(d)")), 500_000)
    assert result.verdict == "unknown"
    assert "yet the claim fails" in fault


def test_z3_is_evidence_in_every_report_and_never_a_proof(attempts):
    _, result, _ = examined(SQUARE)
    record = Record("check", 0, (result,))
    assert result.verdict == "supported"
    assert attempts == sorted(set(attempts))
    assert {"m": 1, "n": 1} in json.loads(report_json.dumps(record))["claims"][0]["evidence"]["decided_sizes"]
    for report in (terminal.summary(record), page.render(content.compose(record))):
        assert "no counterexample exists at (m, n) = (1, 1)" in report


@pytest.mark.parametrize(("show", "verdict"), [("x < y", "refuted"), ("x > y", "proved")])
def test_z3_finds_the_points_that_the_search_does_not(monkeypatch, show, verdict):
    monkeypatch.setattr(CounterexampleSearch, "run", lambda *_: None)
    monkeypatch.setattr(Examination, "_test_properties", lambda *_: ())
    assert examined(claim(show, {"x": "real", "y": "real"}, assume="x == y + 1"))[1].verdict == verdict


def test_rounded_sides_get_the_digits_that_tell_them_apart():
    values = examined(claim("exp(1) <= 2.718281828459045"))[1].evidence.false_at.values
    assert values["left side"] == "≈2.71828182845904523536029"
    assert examined(claim("exp(1) != exp(1)"))[1].evidence.false_at.values["left side"] == "≈2.71828182846"


def test_support_from_monte_carlo_says_at_which_sizes():
    _, result, _ = examined(claim("E(norm(x)) >= 1/2", random={"x": "normal(0, eye(d))"}))
    assert result.reason.startswith("no proof; consistent with 4 Monte Carlo intervals at d = 1 to 4; true in 1 exact")


def test_a_mean_that_may_not_exist_is_not_sampled():
    _, result, _ = examined(claim("E(x/(x + y)) == 1/2", random=dict.fromkeys("xy", "normal(0, 1)")))
    assert (result.verdict, result.evidence.samples) == ("unknown", ())

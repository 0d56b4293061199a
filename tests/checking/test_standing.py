"""A result's standing follows from the verdicts on its claims."""

import json
from dataclasses import replace

import pytest
from records import judged, ledger, verified

from matchproof.checking.standing import assess
from matchproof.reports import report_json, terminal
from matchproof.theory.language.spelling import ExpressionError


def standing(*results, **about):
    return assess({"T": replace(ledger(T="")["T"], **about)}, results)[0]


def clauses(words, role="printed"):
    """A star marks a claim about an instance."""
    return [
        judged(f"{role}-{k}", word.rstrip("*"), role, **({"instance": "d = 2"} if "*" in word else {}))
        for k, word in enumerate(words.split(), 1)
    ]


@pytest.mark.parametrize(
    ("verdicts", "statement", "phrase"),
    [
        ("proved proved", "true", "true"),
        ("proved conditional", "conditional", "true given cited results"),
        ("proved*", "special case", "proved in a special case"),
        ("conditional*", "special case", "proved in a special case given cited results"),
        ("proved proved*", "special case", "proved with 1 of 2 clauses in a special case"),
        ("proved supported", "supported", "supported"),
        ("proved supported unknown", "undecided", "undecided"),
        ("refuted*", "refuted", "refuted"),
        ("refuted ill-posed", "refuted", "refuted"),
        ("ill-posed", "ill-posed", "ill-posed"),
        ("proved refuted", "refuted in part", "refuted in part"),
        ("unknown refuted", "refuted in part", "refuted in part"),
        ("", "not entered", "not entered"),
    ],
)
def test_a_statement_is_as_strong_as_its_weakest_clause(verdicts, statement, phrase):
    found = standing(*clauses(verdicts))
    assert (found.statement, found.phrase) == (statement, phrase)


@pytest.mark.parametrize(
    ("printed", "steps", "proof", "first"),
    [
        ("proved", "", "not examined", None),
        ("proved", "proved proved", "valid", None),
        ("proved", "proved conditional", "conditional", None),
        ("proved", "proved* proved", "special case", None),
        ("proved", "proved supported", "undecided", None),
        ("proved", "proved refuted proved ill-posed", "invalid", "printed-proof-2"),
        ("refuted", "unknown ill-posed refuted", "invalid", "printed-proof-2"),
        ("refuted", "proved", "steps hold", None),
    ],
)
def test_the_proof_is_judged_apart(printed, steps, proof, first):
    found = standing(*clauses(printed), *clauses(steps, "printed-proof"))
    assert found.statement == standing(*clauses(printed)).statement
    assert (found.proof, found.first_failing_step and found.first_failing_step.claim.id) == (proof, first)


def read(words, clause="The bound", role="printed", source="T"):
    """One clause. Commas part its readings, and each word is a claim."""
    return [
        judged(f"{clause}-{k}-{j}", verdict, role, source, clause=clause, read_as=f"Reading {k}")
        for k, reading in enumerate(words.split(","), 1)
        for j, verdict in enumerate(reading.split(), 1)
    ]


@pytest.mark.parametrize(
    ("readings", "others", "statement", "failing"),
    [
        ("refuted, proved", "", "depends on the reading", 0),
        ("proved, ill-posed, refuted", "proved", "depends on the reading", 0),
        ("refuted, supported", "", "depends on the reading", 0),
        ("refuted, unknown", "", "undecided", 0),
        ("refuted, refuted", "", "refuted", 2),
        ("refuted, proved refuted", "", "refuted", 2),
        ("refuted, refuted", "proved", "refuted in part", 2),
        ("refuted, proved", "refuted", "refuted in part", 1),
        ("proved, proved", "", "true", 0),
        ("proved, supported", "", "supported", 0),
    ],
)
def test_a_clause_is_refuted_only_if_every_reading_is(readings, others, statement, failing):
    found = standing(*read(readings), *clauses(others))
    assert (found.statement, len(found.failing_clauses)) == (statement, failing)


def test_a_reading_saves_only_its_own_clause():
    found = standing(*read("refuted, proved", "One"), *read("refuted, refuted", "Two"))
    assert [clause.name for clause in found.disputed("printed")] == ["One"]
    assert [result.claim.id for result in found.failing_clauses] == ["Two-1-1", "Two-2-1"]
    assert standing(*read("refuted"), *read("proved, proved", role="printed-proof")).statement == "refuted"


def test_what_depends_on_the_reading_marks_nothing_and_needs_no_repair():
    below, above = assess(
        ledger(A="", B="A"), [*read("refuted, proved", source="A"), judged("b", "proved", source="B")]
    )
    assert (below.phrase, below.has_failed, below.unrepaired) == ("depends on the reading", False, ())
    assert above.rests_on_refuted == ()


def test_one_reading_checked_alone_refutes_no_clause():
    (found,) = assess(ledger(T=""), [*read("refuted"), *clauses("refuted")], partial={"T"})
    assert [result.claim.id for result in found.failing_clauses] == ["printed-1"]


@pytest.mark.parametrize(
    ("verdict", "others", "phrase", "unchecked"),
    [
        ("proved", "proved", "algebraic core proved", "The mean."),
        ("conditional", "proved*", "algebraic core proved partly in a special case given cited results", "The mean."),
        ("proved", "refuted", "refuted in part", "The mean."),
        ("proved", "supported", "supported", "The mean."),
        ("supported", "", "supported", ""),
        ("refuted", "", "refuted", ""),
    ],
)
def test_a_proved_core_is_never_called_true(verdict, others, phrase, unchecked):
    found = standing(judged("core", verdict, unchecked="The mean."), *clauses(others))
    assert (found.phrase, found.unchecked) == (phrase, unchecked)


@pytest.mark.parametrize(
    ("correction", "others", "proof", "slips", "gaps"),
    [
        ("proved", "proved", "slip", ["typo"], []),
        ("proved", "refuted", "invalid", ["typo"], ["printed-proof-1"]),
        ("proved", "supported", "undecided", ["typo"], []),
        ("supported", "proved", "invalid", [], ["typo"]),
    ],
)
def test_a_slip_is_no_gap_once_its_correction_is_established(correction, others, proof, slips, gaps):
    typo = judged("typo", "refuted", "printed-proof", slip="The factor is 2.")
    mended = judged("mended", correction, "corrected", corrects="typo")
    found = standing(*clauses("proved"), typo, mended, *clauses(others, "printed-proof"))
    assert (found.proof, [r.claim.id for r in found.slips], [r.claim.id for r in found.gaps]) == (proof, slips, gaps)
    assert found.first_failing_step is typo


def test_a_step_may_depend_on_the_reading():
    found = standing(*clauses("proved"), *read("refuted, proved", role="printed-proof"))
    assert (found.phrase, found.first_failing_step) == ("true, printed proof depends on the reading", None)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"clause": "The bound"}, "needs read_as too"),
        ({"read_as": "Literally"}, "needs clause too"),
        ({"quotes": "its words"}, "expected a table"),
        ({"quotes": {"Lemma 3": 3}}, "expected a table"),
    ],
)
def test_half_a_reading_and_a_quotation_with_no_place_are_refused(keys, cause):
    with pytest.raises(ExpressionError, match=cause):
        judged("bad", "proved", **keys)


def test_our_own_claims_say_nothing_of_the_statement():
    assert standing(*clauses("proved"), *clauses("refuted", "new")).statement == "true"
    assert standing(*clauses("refuted"), *clauses("proved", "corrected")).phrase == "refuted"
    assert standing(*clauses("proved refuted", "new")).statement == "beyond the paper"
    assert standing(*clauses("proved", "printed-proof")).statement == "undecided"


def test_only_an_established_correction_repairs():
    def corrected(verdict, *ids):
        return standing(*clauses("refuted refuted"), judged("c", verdict, "corrected", "Elsewhere", corrects=list(ids)))

    assert corrected("proved", "printed-1", "printed-2").phrase == "refuted, corrected here"
    assert corrected("conditional", "printed-1").phrase == "refuted, corrected in part here"
    assert corrected("supported", "printed-1", "printed-2").phrase == "refuted"
    bad_step = clauses("refuted", "printed-proof")
    assert standing(*clauses("proved*"), *bad_step).phrase == "proved in a special case, printed proof invalid"


def test_a_refuted_result_marks_all_that_rests_on_it_and_changes_no_verdict():
    entries = ledger(A="", B="A", C="BD", D="", E="D")
    verdicts = {"A": "refuted", "B": "proved", "C": "proved", "D": "proved", "E": "proved"}
    results = [judged(source, verdict, source=source) for source, verdict in verdicts.items()]
    found = assess(entries, [*results, judged("step", "refuted", "printed-proof", "D")])
    assert [one.rests_on_refuted for one in found] == [(), ("A",), ("A",), (), ()]
    assert [one.statement for one in found] == ["refuted", *["true"] * 4]


def test_what_is_undefined_is_never_called_refuted():
    found = standing(*clauses("proved ill-posed"))
    assert (found.statement, found.phrase) == ("ill-posed", "ill-posed in part")
    assert standing(*read("refuted, proved"), *clauses("ill-posed")).statement == "ill-posed"
    assert standing(*clauses("proved ill-posed refuted")).statement == "refuted in part"


def test_a_correction_alone_does_not_mean_that_the_paper_is_silent():
    assert standing(*clauses("proved", "corrected")).statement == "not entered"


def test_a_long_chain_carries_its_marks():
    chain = ledger(**{f"R{k}": [f"R{k + 1}"] for k in range(3000)}, R3000="")
    found = assess(chain, [judged(f"false-{k}", "refuted", source=f"R{k}") for k in (1500, 3000)])
    assert [found[k].rests_on_refuted for k in (0, 1500, 3000)] == [("R1500", "R3000"), ("R3000",), ()]


def test_some_of_its_claims_give_a_result_no_standing():
    (found,) = assess({"T": replace(ledger(T="")["T"], advice="Do so.")}, clauses("proved"), partial={"T"})
    assert (found.phrase, found.advice) == ("partly checked", "")


def test_advice_and_what_is_settled_need_their_verdicts():
    about = {"advice": "Do so.", "settled": "This."}
    assert standing(*clauses("proved proved", "new"), **about).advice == "Do so."
    assert standing(*clauses("proved conditional", "new"), **about).advice == ""
    assert (standing(**about).advice, standing(**about).settled) == ("", "")
    assert standing(*clauses("proved refuted", "new"), **about).settled == "This."
    assert standing(*clauses("proved supported", "new"), **about).settled == ""
    assert standing(judged("x", "refuted", "new", expect="proved"), **about).settled == ""


def test_a_long_run_prints_results_and_surprises_and_stores_everything():
    results = [judged(f"quiet-{k}", "proved", source="B") for k in range(40)]
    results += [judged("false", "refuted", source="A"), judged("odd", "supported", "new", "B", expect="proved")]
    record = verified(ledger(A="", B="A"), results)
    text, stored = terminal.summary(record), json.loads(report_json.dumps(record))
    assert text.splitlines()[:3] == ["Part", "  A  refuted", "  B  true ‡"]
    assert "quiet" not in text
    assert "odd  B, new  << expected proved" in text
    assert text.endswith("42 claims: 40 proved, 1 supported, 1 refuted.")
    counts = {"proved": 40, "conditional": 0, "supported": 1, "refuted": 1, "ill-posed": 0, "unknown": 0}
    assert stored["summary"]["verdicts"] == counts
    assert [(one["statement"], one["rests_on_refuted"]) for one in stored["ledger"]] == [
        ("refuted", []),
        ("true", ["A"]),
    ]


@pytest.mark.slow
def test_theorem_g_is_true_and_its_printed_proof_is_not(command, tmp_path):
    done = command("verify", "Theorem 4.2", "a1-sufficiency", "--no-experiment", "--json")
    found = {one["source"]: one for one in done.document["ledger"]}
    assert found["Theorem 4.2"]["standing"] == "true, printed proof invalid, repaired proof here"
    verdicts = {claim["id"]: claim["verdict"] for claim in done.document["claims"]}
    assert verdicts[found["Theorem 4.2"]["first_failing_step"]] == "refuted"
    assert found["Theorem 4.1(i)"]["standing"] == "partly checked"
    assert command("replay", tmp_path / "report").returncode == 0

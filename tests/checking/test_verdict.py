import pytest
from building import claim

from matchproof.checking.verdict import Evidence, Proof, Result, Search, Witness, decide
from matchproof.errors import InternalError
from matchproof.theory.kernel.certificate import Checked

PROOF = Proof({}, Checked(absurd=False, steps=(), given=(), rules={}, inferences=1))


def test_a_proof_and_a_counterexample_is_a_loud_error():
    with pytest.raises(InternalError):
        decide(Evidence(proof=PROOF, admissible_point={}, false_at=Witness({}, {})))


def test_a_proof_with_no_admissible_point_is_not_proved():
    assert decide(Evidence(proof=PROOF))[0] == "unknown"
    assert decide(Evidence(proof=PROOF, admissible_point={}))[0] == "proved"


def test_support_needs_cases_that_were_decided():
    assert decide(Evidence(Search(held=2, undecided=90), admissible_point={}))[0] == "unknown"
    assert decide(Evidence(Search(held=90, undecided=2), admissible_point={}))[0] == "supported"


def test_support_is_never_given_beside_a_point_that_was_not_settled():
    search = Search(held=900, undecided=1, unsettled=1, undecided_because="'exists' over y could not be settled")
    verdict = decide(Evidence(search, admissible_point={}))
    assert verdict == ("unknown", "no proof, and at 1 point 'exists' over y could not be settled")


def test_support_says_how_far_it_reaches():
    sizes = {"sizes": {"m": [1, 2, 3, 8], "n": [1, 2, 3, 8], "d": [2]}, "large_sizes": {"m": 4096, "n": 4096, "d": 2}}
    search = Search(
        held=1200, undecided=3, undecided_because="too close", undecided_sizes={"d": [4, 5, 9, 36, 1000]}, **sizes
    )
    assert decide(Evidence(search, admissible_point={}))[1] == (
        "no proof; true in 1,200 exact cases, at sizes m, n = 1 to 3 or 8 and d = 2, and up to m, n = 4,096 and d = 2 "
        "on simple points; 3 points undecided, at d = 4 to 5 or 3 others up to 1,000 (too close)"
    )


@pytest.mark.parametrize(
    ("expect", "verdict", "fine"),
    [(None, "unknown", False), (None, "supported", True), ("unknown", "unknown", True), (None, "ill-posed", False),
     ("holds", "supported", True), ("holds", "unknown", False),
     ("refuted", "refuted", True), ("refuted", "proved", False), ("supported", "proved", False)],
)  # fmt: skip
def test_expectations(expect, verdict, fine):
    parsed = claim("1 > 0", **({"expect": expect} if expect else {}))
    assert Result(parsed, verdict, "", Evidence(), 0).as_expected == fine

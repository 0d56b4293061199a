"""What passes a limit is refused with its place and cause, and large honest files are read."""

import json
import re
import sys

import oversized
import pytest
from building import claim

from matchproof.checking.replay import _replay
from matchproof.checking.replay.ceilings import limited_time
from matchproof.checking.replay.stored import read_report
from matchproof.errors import InputError
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load

CLAIM_FILES = oversized.EXPRESSIONS | oversized.GROWTH | oversized.FILES
REPORTS = oversized.CERTIFICATES | oversized.EXPANSIONS | oversized.REPORTS
# These differ from a case that is run only in what they cost, which the benchmark measures.
COSTLY = ("long bad", "broken tables", "interleaved", "many keys", "LaTeX", "unclosed", "empty", "returns", "of key")


@pytest.mark.parametrize("name", [name for name in CLAIM_FILES if not any(part in name for part in COSTLY)])
def test_an_oversized_claim_file_is_refused(write, name):
    text, message = CLAIM_FILES[name]
    claims, problems = load(write(text()), parse_claim)
    assert not claims
    assert re.search(f"claims.toml{message}", str(problems[0]))
    assert len(str(problems[0])) < 3000


@pytest.mark.parametrize("name", REPORTS)
def test_an_oversized_or_tampered_report_is_refused(write, name):
    if name in oversized.EXPANSIONS and sys.platform == "win32":
        pytest.skip("there the time limit of the whole claim stops it")
    text, message = REPORTS[name]
    try:
        (entry,), _ = read_report(write(text(), "report.json"))
    except InputError as error:
        assert re.search(f"report.json{message}", str(error))
    else:
        ((status, detail),) = _replay(entry.text, 1 if name in oversized.EXPANSIONS else 10)
        assert status == "failed"
        assert re.search(message, f"{entry.id} {detail}")


def test_replay_stops_a_costly_certificate_and_goes_on_to_the_next(cli, write):
    stored = json.loads(oversized.STORED.read_text(encoding="utf-8"))
    (vast,) = json.loads(oversized.EXPANSIONS["a hard tautology"][0]())["claims"]
    report = write(json.dumps(stored | {"claims": [vast, stored["claims"][0]]}), "report.json")
    assert [entry["status"] for entry in cli("replay", report, "--json").document["claims"]] == ["failed", "confirmed"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no clock of processor time")
def test_the_ceiling_holds_even_if_it_is_reached_inside_a_finaliser():
    class Slow:
        def __del__(self):
            sum(1 for _ in range(10**9))

    with pytest.raises(TimeoutError), limited_time(0.01, TimeoutError()):
        Slow()
        sum(1 for _ in range(10**8))


def test_thousands_of_claims_are_read_and_each_fault_has_its_line(write):
    shows = ("x > 0", "y > 0", 'x" > "0')
    text = "".join(f'[c{k}]\nshow = "{shows[k % 3]}"\n[c{k}.let]\nx = "real"\n' for k in range(3000))
    claims, problems = load(write(text), parse_claim)
    assert [found.id for found in claims] == [f"c{k}" for k in range(0, 3000, 3)]
    assert [(p.id, p.line) for p in problems] == [(f"c{k}", 4 * k + 2) for k in range(3000) if k % 3]


def test_the_limits_leave_room_for_large_honest_claims():
    let = {"A": "psd(64)", "v": "vector(64)", "x": "real"} | {f"y{k}": "positive" for k in range(900)}
    descent = {"w0": "v"} | {f"w{k + 1}": f"(eye(64) - 0.001*x*A) @ w{k}" for k in range(100)}
    parsed = claim("norm(w100)^2 >= 0", let, define=descent, assume=[f"y{k} <= 1" for k in range(900)])
    assert (len(parsed.declared), len(parsed.assumptions)) == (903, 900)
    assert claim("(1 - 1e-12*x)^1000 * trace(A^32)^100 <= 1e400", let).show.op == "<="
    assert claim("(10^400)^75 > 0").show.args[0].constant == 10**30_000

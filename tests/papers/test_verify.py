"""The main job, from the command to the report."""

import json
import re
from collections import Counter
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest
from building import claim

from matchproof.reports import typeset
from matchproof.theory.language.claim import VERDICTS

needs_torch = pytest.mark.skipif(find_spec("torch") is None, reason="needs the deep extra")


@pytest.mark.slow
def test_the_whole_report(cli, tmp_path):
    done = cli("verify", cwd=tmp_path, prelude="from matchproof.papers.matching import verification as v; v.SEEDS = 4")
    assert done.returncode == 0, done.stdout
    report = json.loads((tmp_path / "report" / "report.json").read_text(encoding="utf-8"))
    assert report.keys() >= {"format_version", "versions", "seed", "hardware", "claims"}
    claims = {entry["id"]: entry for entry in report["claims"]}

    assert cli("replay", tmp_path / "report").stdout.splitlines()[-1] == f"{len(claims)} confirmed."
    for entry in claims.values():
        if entry["verdict"] != "refuted":
            assert all(step["status"] == "proved" for step in entry["steps"]), entry["id"]
            assert entry["evidence"]["property_test"]["admissible"] > 0, entry["id"]
    assert report["summary"]["verdicts"] == dict.fromkeys(VERDICTS, 0) | Counter(e["verdict"] for e in claims.values())
    standings = {entry["source"]: entry["standing"] for entry in report["ledger"]}
    assert standings["Theorem 4.2"] == "true, printed proof invalid, repaired proof here"
    assert not any(entry["unrepaired"] for entry in report["ledger"])
    assert "schur" in claims["c-mean"]["rules"]
    assert {f["outcome"] for study in report["studies"] for f in study["findings"]} == {"agrees", "confirmed"}

    page = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert set(re.findall(r'href="#([^"]*)"', page)) <= set(re.findall(r' id="([^"]*)"', page))
    formulas = re.findall(r"<math.*?</math>", page)
    assert len(formulas) > 5 * len(claims)
    assert not any("\\" in "".join(ElementTree.fromstring(formula).itertext()) for formula in formulas)
    assert page.count("<img") == len(report["studies"]) + len(report["blocks"])

    for block in report["blocks"]:
        outcomes = {prediction["id"]: prediction["outcome"] for prediction in block["predictions"]}
        assert set(outcomes.values()) <= {"confirmed", "contradicted", "inconclusive"}
        assert outcomes["matched-beats-plain"] == "confirmed"
        # A control that never learned would be no control.
        assert all(block["arms"][arm]["clean_accuracy"]["low"] > 0.9 for arm in ("plain", "isotropic", "wrong-W"))
    assert [entry["recorded"] for entry in report["scoreboard"]] == [True] * 13 and "recorded for this release" in page
    assert len(report["blocks"]) == (find_spec("torch") is not None)


@pytest.mark.slow
def test_without_torch_the_mathematics_is_done_and_the_rest_is_explained(cli, tmp_path):
    few = (
        "from matchproof.papers.matching import verification as v; v.simulation.PLANS = {}; "
        "every = v.Verification.claims; v.Verification.claims = lambda self: every(self)[:2]"
    )
    done = cli("verify", "--json", cwd=tmp_path, prelude=f"import sys; sys.modules['torch'] = None; {few}")
    assert done.returncode == 0
    assert done.document["claims"]
    assert not done.document["blocks"]
    assert 'pip install ".[deep]"' in done.document["notes"][0]


@pytest.mark.slow
def test_claims_can_be_named(command):
    done = command("verify", "c-mean", "Theorem 4.2", "--json")
    assert [entry["id"] for entry in done.document["claims"]] == [
        "g-necessity",
        "g-step-outside",
        "g-printed-step",
        "g-step-untouched",
        "g-step-drifts",
        "g-repaired-step",
        "c-mean",
    ]


@needs_torch
@pytest.mark.slow
def test_a_block_runs_alone(command, tmp_path):
    done = command("run", "digits", "--seeds", "2", "--device", "cpu", "--json", "--out", tmp_path)
    assert (done.returncode, len(done.document["runs"]), len(done.document["predictions"])) == (0, 14, 9)
    assert "Matched beats plain" in (tmp_path / "index.html").read_text(encoding="utf-8")


@needs_torch
@pytest.mark.slow
def test_a_device_that_is_not_there_is_named(cli):
    done = cli("run", "digits", "--device", "cuda:99")
    assert done.returncode == 2
    assert "'cuda:99' cannot be used" in done.stderr


@pytest.mark.parametrize(
    ("show", "printed"),
    [
        ("a - (b - c) == 0", "a-{(b-c)}=0"),
        ("a*(b + c) == (a*b)**2", "a{(b+c)}={{(ab)}}^{2}"),
        ("(-a)**2 == -a**2", "{{(-a)}}^{2}=-{a}^{2}"),
        ("a*-b == 2*3", r"a{(-b)}={2}\cdot{3}"),
        ("limit(a, a, oo)*b == 0", r"\left(\lim_{a\to\infty}a\right)b=0"),
        ("(c*limit(a, a, oo))*b == 0", r"\left(c\lim_{a\to\infty}a\right)b=0"),
        ("(a > 0 or b > 0) and 0 < c < 1", r"{(a>0\text{or}b>0)}\text{and}0<c<1"),
    ],
)
def test_brackets_keep_the_meaning(show, printed):
    def squeezed(latex):
        return re.sub(r"\\[,;]|\\quad|\s|[{}]", "", latex)

    assert squeezed(typeset.latex(claim(show, dict.fromkeys("abc", "real")).show)) == squeezed(printed)

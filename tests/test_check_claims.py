"""`matchproof.check` and its results, as a script or a notebook uses them."""

import dataclasses
import json
import pickle
import subprocess
import sys
from fractions import Fraction
from html.parser import HTMLParser

import numpy as np
import pytest
from places import ROOT

import matchproof
from matchproof import InputError, check, check_file, read_claims
from matchproof.checking.replay.evidence import confirm
from matchproof.checking.replay.stored import NotConfirmed

PAIR = {"A": "psd(d)", "B": "psd(d)"}
FILE = """
[square]
let = { A = "symmetric(d)" }
show = "is_psd(A @ A)"

[halves]
let = { v = "vector(n)", i = "index(n)", x = "positive" }
assume = "2*x == 1"
show = "v[i] > x"
expect = "refuted"
"""


@pytest.fixture(scope="module")
def refuted():
    title = "<script>alert(1)</script> & $x$"
    return check("A @ B == B @ A", let=PAIR, assume=("trace(A) < 100",), id="<img src=x>", title=title)


def replayed(path):
    return [confirm(entry)[0] for entry in json.loads(path.read_text(encoding="utf-8"))["claims"]]


def test_a_counterexample_is_exact_and_fails_in_numpy_too(refuted):
    assert (refuted.verdict, refuted.as_expected, refuted.counterexample["d"]) == ("refuted", False, 2)
    assert {type(x) for row in refuted.counterexample["A"] for x in row} == {Fraction}
    at = refuted.arrays(dtype=np.float32)
    assert (at["d"], at["A"].shape, at["A"].dtype) == (2, (2, 2), np.float32)
    assert not np.allclose(at["A"] @ at["B"], at["B"] @ at["A"])
    assert repr(refuted).startswith("refuted: A @ B == B @ A")
    assert "at d = 2" in repr(refuted)


def test_advice_can_be_checked_again_and_replays(tmp_path):
    wrong = check("x^2 + y^2 >= 3*x*y", let={"x": "positive", "y": "positive"}, timeout=30)
    suggestion = wrong.suggestions[0]
    assert suggestion.change in repr(wrong)
    assert check(**suggestion.statement, advice=False).verdict == "proved"
    wasteful = check("is_psd(A.T @ A)", let={"A": "matrix(d, d)"}, assume="trace(A) > 1", timeout=30)
    assert wasteful.unneeded == ("trace(A) > 1",)
    assert "trace(A) &gt; 1" in wasteful._repr_html_()
    assert replayed(wrong.save(tmp_path / "wrong.json")) == ["confirmed"]
    (entry,) = json.loads(wasteful.save(tmp_path / "wasteful.json").read_text(encoding="utf-8"))["claims"]
    assert "fewer assumptions" in confirm(entry)[1]
    whole = {key: entry[key] for key in ("statement", "certificate")}
    whole["admissible_point"] = entry["evidence"]["admissible_point"]
    with pytest.raises(NotConfirmed, match="still assumes"):
        confirm(entry | {"unneeded": entry["unneeded"] | whole})


def test_an_irrational_counterexample_stays_exact():
    result = check("x^2 != 2", let={"x": "positive"}, advice=False)
    assert result.counterexample["x"] ** 2 == result.arrays(dtype=object)["x"] ** 2 == 2
    assert result.arrays()["x"] == np.sqrt(2)


def test_only_a_proof_is_true(refuted):
    proved = check("is_psd(A + B)", let=PAIR, advice=False)
    assert (bool(proved), bool(refuted), proved.counterexample) == (True, False, None)
    for verdict in ("conditional", "supported", "ill-posed", "unknown"):
        assert not dataclasses.replace(proved, verdict=verdict)
    with pytest.raises(InputError, match="no counterexample"):
        proved.arrays()


def test_a_result_is_frozen_and_saves_what_was_checked(refuted, tmp_path):
    with pytest.raises(dataclasses.FrozenInstanceError):
        refuted.verdict = "proved"
    copy = pickle.loads(pickle.dumps(refuted))
    assert copy == refuted
    copy.statement["let"]["A"] = "real"
    assert replayed(copy.save(tmp_path / "new" / "one.json")) == ["confirmed"]


def test_the_notebook_display_has_mathematics_and_keeps_text_as_text(refuted):
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), text.append
    parser.feed(refuted._repr_html_())
    assert {"math", "mtable"} <= tags
    assert not tags & {"script", "img"}
    assert {"✗ refuted", "Counterexample", refuted.statement["title"]} <= set(text)


def test_a_file_gives_results_by_id(write, tmp_path):
    path = write(FILE.replace("\n", "\r\n").encode("utf-16"))
    results = check_file(str(path), advice=False)
    assert {name: result.verdict for name, result in results.items()} == {"square": "proved", "halves": "refuted"}
    assert (bool(results), results.as_expected) == (False, True)
    assert results["halves"].counterexample == {"n": 1, "v": [0], "i": 0, "x": Fraction(1, 2)}
    assert results["square"].statement == read_claims(path)["square"]
    assert replayed(results.save(tmp_path / "out")) == ["confirmed"] * 2
    assert (tmp_path / "out" / "index.html").exists()
    assert results._repr_html_().count('<div class="mp-claim') == 2
    assert repr(results).endswith("1 proved, 1 refuted.")


def test_every_fault_in_a_file_is_named(write):
    with pytest.raises(InputError, match=r"(?s)claims.toml:4: \[square\] show.*claims.toml:8: \[halves\] assume"):
        check_file(write(FILE.replace("A @ A", "A * A").replace("==", "=")))


@pytest.mark.parametrize(
    ("show", "keys", "message"),
    [
        ("is_psd(A * B)", {"let": PAIR}, "show column 8: .*write @"),
        ("1 < 2", {"let": {"A": "pds(d)"}}, r"let.A .*unknown type"),
        ("1 < 2", {"let": {"A": np.eye(2)}}, "let.A: expected a string"),
        ("1 < 2", {"let": {1: "real"}}, "not a valid name"),
        ("1 < 2", {"let": ["A"]}, "let: expected a table"),
        ("1 < 2", {"asume": "1 < 2"}, "did you mean 'assume'"),
        ("1 < 2", {"assume": [True]}, "assume: expected a list of strings"),
        (True, {}, "show: expected a string"),
        (None, {}, "show: this key is missing"),
        ("claims.toml", {}, "use check_file"),
        ("1 < 2", {"seed": -1}, "seed must be"),
        ("1 < 2", {"timeout": float("nan")}, "timeout must be"),
        ("1 < 2", {"timeout": "10"}, "timeout must be"),
    ],
)
def test_bad_input_names_the_place_and_the_cause(show, keys, message):
    with pytest.raises(InputError, match=message):
        check(show, **keys)


def test_a_script_needs_no_main_guard_and_the_import_is_light(write):
    script = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
import matchproof
print(sorted({{"numpy", "flint", "sympy", "hypothesis", "torch"}} & set(sys.modules)))
print(matchproof.check("x^2 >= 0", let={{"x": "real"}}, advice=False).verdict)
"""
    done = subprocess.run([sys.executable, write(script, "script.py")], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr, done.returncode) == ("[]\nproved\n", "", 0)


def test_every_public_name_can_be_found():
    assert all(getattr(matchproof, name).__doc__ and name in dir(matchproof) for name in matchproof.__all__)

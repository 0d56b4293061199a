"""`use`: a claim rests on proved claims of its file or paper, and on lemmas of the library."""

import copy
import json

import pytest

from matchproof import InputError, check, check_file, read_claims
from matchproof.checking.replay.evidence import confirm
from matchproof.checking.replay.stored import NotConfirmed
from matchproof.papers import folder
from matchproof.papers.manifest import read_paper
from matchproof.theory.citations import checked_claim
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.rules import Established
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

# The prover does not find the supermodularity of the determinant, so whatever follows from this citation needs it.
FILE = """
[first-user]
let = { P = "pd(k)", Q = "pd(k)" }
define = { R = "P + 2*Q" }
use = ["cited"]
show = "det(P + Q + R) + 2*det(R) >= det(P + R) + det(Q + R)"

[cited]
let = { A = "pd(d)", B = "pd(d)", C = "pd(d)" }
given = [{ name = "A bound", cite = "A book", show = "whole + det(C) >= pairs" }]
define = { whole = "det(A + B + C)", pairs = "det(A + C) + det(B + C)" }
show = "whole + 2*det(C) >= pairs"

[false]
let = { x = "real" }
show = "x^2 >= x"

[from-false]
let = { y = "real" }
use = "false"
show = "exp(y)^2 >= exp(y)"
"""


def written(tmp_path, text):
    (path := tmp_path / "claims.toml").write_text(text, encoding="utf-8")
    return path


def proof_through(lemma, **table):
    """What the kernel makes of a proof that is offered the lemma, or None if there is none."""
    claim = parse_claim("user", {**table, "use": ["lemma"], "lemmas": {"lemma": lemma}})
    (stated,) = claim.lemmas
    try:
        certificate = prove(claim, fuel=3_000, lemmas=[Established(stated, prove(stated, range(len(stated.given))))])
    except NoProof:
        return None
    return replay(claim, certificate)


def assumed(show, let, **rest):
    """A lemma that only a citation gives, so that no proof can do without it."""
    return {
        "let": let,
        "show": show,
        "given": [{"name": "Cited", "cite": "", "show": show.replace(">= 1", ">= 2")}],
    } | rest


OPAQUE = assumed(
    "rank(A @ diag(exp(v)) + x*B) >= 1", {"x": "positive", "v": "vector(n)", "A": "matrix(n, n)", "B": "symmetric(n)"}
)
LET = {"t": "positive", "s": "real", "u": "vector(k)", "M": "matrix(k, k)", "A": "matrix(k, k)", "B": "symmetric(k)"}


@pytest.mark.parametrize(
    "show",
    [
        "rank(M @ diag(exp(u)) + t*B) >= 1",
        "2*rank((t + s^2)*(A + A.T) + (M @ M + B) @ diag(exp(2*u))) > 1",
        "rank(B @ diag(exp(u)) + t*(A @ A.T)) + rank(A @ diag(exp(u)) + t*B) >= 2",
        "sum(rank(M @ diag(exp(u[i]*u)) + t*B), i, k) >= k",
        "rank(kron(M, A) @ diag(exp(vec(M))) + t*eye(k*k)) >= 1",
    ],
)
def test_a_lemma_is_applied_at_other_terms_and_sizes(show):
    assert proof_through(OPAQUE, let=LET, show=show).lemmas == {"lemma": (0,)}


@pytest.mark.parametrize("show", ["rank(M @ diag(exp(u)) + s*B) >= 1", "rank(M @ diag(exp(u)) + t*A) >= 1"])
def test_an_instance_must_have_the_types_of_the_lemma(show):
    assert proof_through(OPAQUE, let=LET, show=show) is None


@pytest.mark.parametrize("key", ["assume", "yields"])
def test_an_instance_must_meet_its_assumptions_and_what_its_citations_yield(key):
    lemma = assumed("rank(x*A) >= 1", {"x": "real", "A": "matrix(n, n)"})
    lemma |= (
        {"assume": "x > n"}
        if key == "assume"
        else {"given": [*lemma["given"], {"name": "Y", "cite": "", "yields": "x > n"}]}
    )
    assert proof_through(lemma, let=LET, show="rank(t*M) >= 1") is None
    assert proof_through(lemma, let=LET, assume="t > 2*k", show="rank(t*M) >= 1").assumes_citations


def test_the_values_go_in_side_by_side():
    lemma = assumed("rank(x*A + y^2*A.T) >= 1", {"x": "real", "y": "real", "A": "matrix(n, n)"})
    assert proof_through(lemma, let=lemma["let"], show="rank(y*A.T + x^2*A) >= 1")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = written(tmp_path_factory.mktemp("use"), FILE)
    results = check_file(path, advice=False)
    results.save(path.parent / "out")
    return (
        path,
        results,
        {entry["id"]: entry for entry in json.loads((path.parent / "out/report.json").read_text())["claims"]},
    )


@pytest.mark.slow
def test_citations_are_inherited_and_a_false_claim_is_no_lemma(report):
    _, results, entries = report
    assert [result.verdict for result in results.values()] == ["conditional", "conditional", "refuted", "refuted"]
    assert entries["first-user"]["given"] == [{"name": "A bound", "cite": "A book"}]
    assert entries["first-user"]["lemmas"] == ["cited"]
    assert "through the lemma 'cited' it rests on: A bound" in str(results["first-user"])
    assert "the lemma 'false' is refuted, so it was not used" in str(results["from-false"])
    assert all(confirm(entry)[0] == "confirmed" for entry in entries.values())


@pytest.mark.slow
def test_replay_sees_through_a_hidden_citation(report):
    for change in ({"verdict": "proved"}, {"given": []}, {"lemmas": []}):
        with pytest.raises(NotConfirmed):
            confirm(report[2]["first-user"] | change)
    entry = copy.deepcopy(report[2]["first-user"])
    del entry["statement"]["lemmas"]["cited"]["given"]
    with pytest.raises(NotConfirmed, match="lemma cited"):
        confirm(entry)


@pytest.mark.slow
def test_one_claim_is_checked_alone_with_the_lemmas_that_it_needs(report):
    assert check(**read_claims(report[0])["first-user"], advice=False).verdict == "conditional"


def test_a_lemma_of_the_library_is_named_in_any_case():
    claim = checked_claim("user", {"show": "0 == 0", "use": ["Cauchy-Schwarz", "cauchy_schwarz"]})
    assert len(claim.from_library) == 2 and not claim.lemmas
    with pytest.raises(InputError, match="did you mean 'cauchy-schwarz'"):
        check("0 == 0", use="cauchy-schwartz")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[a]\nshow = "0 == 0"\nuse = ["a"]', "in a circle: 'a' uses 'a'"),
        ('[a]\nshow = "0 == 0"\nuse = ["b"]\n[b]\nshow = "0 == 0"\nuse = "a"', "'a' uses 'b' uses 'a'"),
        ('[a]\nshow = "0 == 0"\nuse = ["b"]', "'b' is no claim of this file or paper"),
        ('[a]\nshow = "0 == 0"\nuse = ["b"]\n[b]\nshow = "x == 0"', "'b' cannot be read: show: unknown name 'x'"),
        ('[a]\nshow = "0 == 0"\nuse = [3]', "expected a list of strings"),
        ("".join(f'[c{k}]\nshow = "0 == 0"\nuse = ["c{k + 1}"]\n' for k in range(60)), "at most 50 others"),
    ],
)
def test_a_wrong_use_is_bad_input_at_its_line(tmp_path, text, cause):
    first = load(written(tmp_path, text), checked_claim)[1][0]
    assert cause in first.cause and (first.key, first.line) == ("use", 3)


def test_an_id_may_still_hold_the_words_use_and_lemmas(tmp_path):
    claims, problems = load(written(tmp_path, '[a.lemmas.b]\nshow = "0 == 0"\n[a.use]\nshow = "1 > 0"'), checked_claim)
    assert [claim.id for claim in claims] == ["a.lemmas.b", "a.use"] and not problems


def test_in_a_paper_a_lemma_may_be_in_another_file(tmp_path):
    (tmp_path / "claims").mkdir()
    (tmp_path / "paper.toml").write_text('title = "T"\n[results."Lemma 1"]\n')
    (tmp_path / "claims/a.toml").write_text('[user]\nsource = "Lemma 1"\nuse = ["base"]\nshow = "2 > 0"')
    (tmp_path / "claims/b.toml").write_text('[base]\nsource = "Lemma 1"\nshow = "1 > 0"')
    user, base = folder.read_claims(read_paper(tmp_path))
    assert [lemma.fingerprint for lemma in user.lemmas] == [base.fingerprint] != [user.fingerprint]

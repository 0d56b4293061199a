"""Rewordings say what their claims say, and a slice of benchmarks/metamorphic.py keeps its verdicts."""

import subprocess
import sys
from collections import Counter
from importlib import import_module
from random import Random

import pytest
from building import claim
from places import ROOT

from matchproof.numerics.exact.point import Point, Status, judge
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.points import Sampler
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.language.spelling import canonical

BENCHMARKS = ROOT / "benchmarks"
VECTORS = {"u": "vector(d)", "v": "vector(d)"}
# Each is true at some points and false at others, so that a rewording cannot agree with it by luck.
CONTINGENT = [
    claim("dot(u, A @ v) + x <= norm(u)^2 - trace(A)", VECTORS | {"A": "psd(d)", "x": "real"}),
    claim("norm(X)^2 - 1 < norm(X.T @ y)^2 <= 9*trace(X.T @ X)", {"X": "matrix(n, d)", "y": "vector(n)"}),
    claim("sum(u[i]*v[i], i, d) >= sum(p[i]^2, i, d) - sum(u[j], j, d)", VECTORS | {"p": "simplex(d)"}),
    claim("log(x) >= 1/y", {"x": "real", "y": "real"}, assume=["y != 0", "x > -1", "x/y < 5", "x < 9"]),
    claim("is_pd(S - U @ U.T)", {"A": "pd(d)", "U": "orthonormal(d, r)"}, define={"B": "A @ A", "S": "B + A"}),
    claim("diff(g*t, t) > λ", {"t": "real", "λ": "positive"}, define={"g": "t^2 - lambda"}),
    claim("f(u - v) >= f(u) + 0.5", VECTORS, define={"h": "u·v", "f(u)": "h + norm(u)²"}),
    claim("E(dot(z, u)^2) > 2*s", {"u": "vector(d)", "s": "positive"}, random={"z": "normal(u, s*eye(d))"}),
    claim("u - v == 0 or u + v != 0 and dot(u, v) > 0", VECTORS),
]


@pytest.fixture
def rewording(monkeypatch):
    monkeypatch.syspath_prepend(str(BENCHMARKS))
    return import_module("rewording")


def carried(point, wording):
    """The point in the variables of a rewording."""
    sizes, values = dict(point.sizes), dict(point.values)
    for change in wording.changes:
        if isinstance(change, tuple):
            x, c, size = change
            values[x] = values[x] * (sizes[size] if size else 1) / c
        else:
            sizes, values = ({change[canonical(x)]: v for x, v in each.items()} for each in (sizes, values))
    return Point(sizes, values)


def compared(original, wordings, count):
    """How often each status came up, once each rewording has had the same one at each point."""
    sampler, choose, seen = Sampler(original), Random(0).randrange, Counter()
    for point in filter(None, (sampler.draw(sampler.palette(choose), 3, Meter()) for _ in range(count))):
        status = judge(original, point).status
        for wording in wordings:
            found = judge(wording.claim, carried(point, wording)).status
            assert found is status or Status.UNDECIDED in (found, status), (wording.table, point.as_json(original))
            seen[found] += 1
    return seen


@pytest.mark.parametrize("original", CONTINGENT, ids=lambda original: original.table["show"])
def test_a_rewording_holds_fails_and_is_undefined_where_its_claim_does(rewording, original):
    wordings = [wording for seed in range(3) for _, wording in rewording.rewordings(original, seed)]
    seen = compared(original, wordings, 20)
    assert seen[Status.HOLDS] and seen[Status.FAILS] and len(wordings) > 15


def test_every_kind_occurs_and_a_seed_fixes_the_result(rewording):
    first, again = ([pair for each in CONTINGENT for pair in rewording.rewordings(each, 0)] for _ in range(2))
    assert first == again
    assert {kind for kind, _ in first} == {*rewording.KINDS, rewording.COMPOSED}


def test_what_changes_nothing_is_no_rewording(rewording):
    kinds = {kind for kind, _ in rewording.rewordings(claim("x >= 0", {"x": "real"}), 0)}
    assert kinds - {rewording.COMPOSED} == {"rename", "rescale both sides", "rescale a variable", "move terms"}


@pytest.mark.slow
def test_rewordings_of_the_benchmark_agree_with_it(rewording):
    claims = [each for path in sorted((BENCHMARKS / "claims").glob("*.toml")) for each in load(path, parse_claim)[0]]
    seen = Counter()
    for original in Random(0).sample(claims, 30):
        seen += compared(original, [wording for _, wording in rewording.rewordings(original, 0)], 3)
    assert seen[Status.HOLDS] > 200 and seen[Status.FAILS] > 20


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--prover", "--sample", "6"], ["--sample", "2", "--each", "2"]], ids=" ".join)
def test_a_slice_keeps_its_verdicts(options):
    command = [sys.executable, BENCHMARKS / "metamorphic.py", BENCHMARKS / "claims" / "ridge.toml", *options]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert "| **all** |" in printed
    assert "but" not in printed

"""Proof search against replay. Each is timed once a claim, in workers that have not met the claim before."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from matchproof.checking import workers
from matchproof.checking.verdict import Result
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.rules import facts
from matchproof.theory.language.claim import Table, parse_claim
from matchproof.theory.search.proof import prove

# Loading a library is no part of a search.
LIBRARIES = ("sympy", "scipy.optimize", "scipy.sparse", "clarabel", "flint")


def _timed(work: Callable[..., object], table: Table, *stored: str) -> Iterator[float]:
    facts()
    claim, more = parse_claim("timed", table), [json.loads(text) for text in stored]
    start = time.perf_counter()
    work(claim, *more)
    yield time.perf_counter() - start


def _seconds(calls: Sequence[tuple[object, ...]], timeout: float) -> dict[int, float]:
    jobs = [workers.Job(_timed, call, timeout, LIBRARIES) for call in calls]
    return {done.position: done.values[0] for done in workers.run(jobs) if done.values}


def ratios(results: Sequence[Result], timeout: float) -> list[list[str]]:
    """A table over the proved claims, or nothing if there is none."""
    proofs = [(r, r.evidence.proof) for r in results if r.verdict == "proved" and r.evidence.proof]
    searching = _seconds([(prove, r.claim.table) for r, _ in proofs], timeout)
    replaying = _seconds([(replay, r.claim.table, json.dumps(proof.certificate)) for r, proof in proofs], timeout)
    both = searching.keys() & replaying.keys()
    if not both:
        return []
    rows = [[f"against replay, over {len(both)} proved claims", "ratio of total times", "median ratio"]]
    for name, seconds in (("proof search", searching), ("the whole check", [r.seconds for r, _ in proofs])):
        total = sum(seconds[k] for k in both) / sum(replaying[k] for k in both)
        rows.append([name, f"{total:.1f}×", f"{median(seconds[k] / replaying[k] for k in both):.1f}×"])
    return rows

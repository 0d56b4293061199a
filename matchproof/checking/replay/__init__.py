"""Checks a stored report again, with the parser, the kernel and the exact evaluator alone.

A report may come from a stranger, so each entry is read in a process with limited time and memory.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from matchproof.checking import workers
from matchproof.checking.replay.ceilings import limited_memory
from matchproof.checking.replay.stored import Entry, NotConfirmed
from matchproof.errors import InternalError

MAX_DETAIL = 500
# A shorter report is replayed in less time than a second worker takes to start.
BYTES_PER_WORKER = 200_000
# The standings get one claim's time limit, and as much again for each so many bytes of the report.
BYTES_PER_TIMEOUT = 5_000_000
# What stands for a source and a standing when the fault is no one result's.
_WHOLE = ("(the ledger)", "?")


@dataclass(frozen=True)
class Replayed:
    """The outcome for a claim, or for a result: then `id` is its source and `verdict` its standing.

    `status` is confirmed, nothing-to-replay or failed. `detail` says what was checked, or what is wrong.
    """

    id: str
    verdict: str
    status: str
    detail: str


def _cause(error: Exception) -> str:
    """Why nothing was confirmed. Corrupt evidence can fail in any way."""
    if isinstance(error, MemoryError):
        return "could not be replayed: it needs too much memory"
    is_foreseen = isinstance(error, NotConfirmed)
    return str(error) if is_foreseen else f"the entry is malformed ({type(error).__name__}: {error})"


def _replay(text: str, timeout: float) -> Iterator[tuple[str, str]]:
    # Imported here, so that only the workers wait for NumPy and FLINT.
    from matchproof.checking.replay.evidence import confirm

    try:
        with limited_memory():
            found = confirm(json.loads(text), timeout)
    except Exception as error:
        found = "failed", _cause(error)
    yield found[0], found[1][:MAX_DETAIL] + (_resaved(text) if found[0] == "failed" else "")


def _resaved(text: str) -> str:
    """What a tool that rewrites JSON may have done to an entry, if it shows."""
    if '"@{' in text or "System.Object[]" in text:
        return "; PowerShell has cut this report short, so save it with ConvertTo-Json -Depth 100"
    if 0 <= text.find('"as_expected":') < text.find('"id":'):
        return "; the keys of this report were sorted, as by jq -S, but the order of let and define matters"
    return ""


def replay_all(
    entries: list[Entry], timeout: float, progress: Callable[[str], None] = lambda _: None
) -> list[Replayed]:
    outcomes = {}
    jobs = [
        workers.Job(_replay, (entry.text, timeout), timeout, ("matchproof.checking.replay.evidence",))
        for entry in entries
    ]
    for done in workers.run(jobs, most=1 + sum(len(entry.text) for entry in entries) // BYTES_PER_WORKER):
        if done.fault:
            raise InternalError(done.fault)
        status, detail = done.values[0] if done.values else ("failed", f"could not be replayed: {done.stopped}")
        entry = entries[done.position]
        outcomes[done.position] = Replayed(entry.id, entry.verdict, status, detail)
        progress(f"{entry.id}: {status}")
    return [outcomes[k] for k in range(len(entries))]


def _rederive(text: str, claims: list[str], unconfirmed: set[str]) -> Iterator[list[tuple[str, str, str]]]:
    from matchproof.checking.replay.standings import rederive

    try:
        with limited_memory():
            found = rederive(json.loads(text), map(json.loads, claims), unconfirmed)
    except Exception as error:
        found = [(*_WHOLE, _cause(error))]
    yield found


def replay_standings(text: str, entries: list[Entry], outcomes: list[Replayed], timeout: float) -> list[Replayed]:
    """The outcome for each result of the ledger in `text`, given the report's claims and the outcomes for those."""
    claims, unconfirmed = [entry.text for entry in entries], {each.id for each in outcomes if each.status == "failed"}
    seconds = timeout * (1 + (len(text) + sum(map(len, claims))) / BYTES_PER_TIMEOUT)
    (done,) = workers.run([workers.Job(_rederive, (text, claims, unconfirmed), seconds)])
    if done.fault:
        raise InternalError(done.fault)
    found = done.values[0] if done.values else [(*_WHOLE, f"could not be replayed: {done.stopped}")]
    return [
        Replayed(source, standing, "failed" if fault else "confirmed", fault[:MAX_DETAIL] or "follows from its claims")
        for source, standing, fault in found
    ]

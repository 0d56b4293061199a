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


@dataclass(frozen=True)
class Replayed:
    """`status` is confirmed, nothing-to-replay or failed. `detail` says what was checked, or what is wrong."""

    id: str
    verdict: str
    status: str
    detail: str


def _replay(text: str, timeout: float) -> Iterator[tuple[str, str]]:
    # Imported here, so that only the workers wait for NumPy and FLINT.
    from matchproof.checking.replay.evidence import confirm

    try:
        with limited_memory():
            found = confirm(json.loads(text), timeout)
    except NotConfirmed as error:
        found = "failed", str(error)
    except MemoryError:
        found = "failed", "could not be replayed: it needs too much memory"
    except Exception as error:  # Corrupt evidence can fail in any way, and none of them confirms it.
        found = "failed", f"the entry is malformed ({type(error).__name__}: {error})"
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

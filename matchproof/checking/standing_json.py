"""Standings as report.json holds them. The report writes this form, and replay derives it again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from matchproof.checking.clauses import Clause
from matchproof.checking.standing import PROOFS, STATEMENTS, Standing
from matchproof.checking.verdict import Result
from matchproof.theory.language.claim import VERDICTS


def _clause(clause: Clause, role: str) -> dict[str, Any]:
    readings = [
        {"read_as": reading.words, "verdicts": {result.claim.id: result.verdict for result in reading.results}}
        for reading in clause.readings
    ]
    return {"clause": clause.name, "role": role, "readings": readings}


def of_standing(standing: Standing) -> dict[str, Any]:
    entry, step = standing.entry, standing.first_failing_step
    about = {"status": entry.status, "advice": standing.advice, "settled": standing.settled}
    about |= {"model": entry.model, "still_open": entry.still_open, "unchecked": standing.unchecked}
    disputed = [_clause(clause, role) for role in ("printed", "printed-proof") for clause in standing.disputed(role)]
    return {
        "source": entry.source,
        "name": entry.name,
        "part": entry.part,
        "standing": standing.phrase,
        "statement": standing.statement,
        "proof": standing.proof,
        "failing_clauses": [result.claim.id for result in standing.failing_clauses],
        "first_failing_step": step and step.claim.id,
        "gaps": [result.claim.id for result in standing.gaps],
        "slips": [result.claim.id for result in standing.slips],
        "disputed": disputed,
        "repairs": [result.claim.id for result in standing.repairs],
        "unrepaired": [result.claim.id for result in standing.unrepaired],
        "rests_on": list(entry.rests_on),
        "rests_on_refuted": list(standing.rests_on_refuted),
        "claims": [result.claim.id for result in standing.results],
    } | {key: text for key, text in about.items() if text}


def summary(results: Iterable[Result], standings: Sequence[Standing]) -> dict[str, dict[str, int]]:
    """How often each verdict occurs and, for a paper, each standing."""

    def counted(words: Iterable[str], every: Iterable[str]) -> dict[str, int]:
        return dict.fromkeys(every, 0) | Counter(words)

    found = {"verdicts": counted((result.verdict for result in results), VERDICTS)}
    if standings:
        found["statements"] = counted((standing.statement for standing in standings), STATEMENTS)
        found["proofs"] = counted((standing.proof for standing in standings), PROOFS)
    return found
